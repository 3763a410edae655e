//go:build !js

package main

import (
	"encoding/binary"
	"errors"
	"slices"
)

// The binary format of WebAssembly, as far as Go's linker writes it.

const wasmHeader = "\x00asm\x01\x00\x00\x00"

// The IDs of sections.
const (
	customSection = iota
	typeSection
	importSection
	functionSection
	tableSection
	memorySection
	globalSection
	exportSection
	startSection
	elementSection
	codeSection
	dataSection
	sectionCount
)

// The kinds of imports and exports.
const (
	tableKind  = 1
	memoryKind = 2
	globalKind = 3
)

var errUnknownLayout = errors.New("the linker has laid out the program in an unknown way")

// A module has the contents of each section by its ID, which is also their order in a file.
type module [sectionCount][]byte

// readModule leaves out custom sections, which only name the toolchain.
func readModule(file []byte) (m module, err error) {
	for rest := file[len(wasmHeader):]; len(rest) > 0; {
		id := rest[0]
		if id >= sectionCount {
			return m, errUnknownLayout
		}
		m[id], rest = cutSized(rest[1:])
	}
	m[customSection] = nil
	return m, nil
}

func (m *module) bytes() []byte {
	file := []byte(wasmHeader)
	for id, contents := range m {
		if contents != nil {
			file = appendSized(append(file, byte(id)), contents)
		}
	}
	return file
}

// A list builds a section, which is a count and then that many entries.
type list struct {
	count   int
	entries []byte
}

func readList(section []byte) list {
	count, entries := cutNumber(section)
	return list{count, slices.Clip(entries)}
}

func (l *list) add(parts ...[]byte) {
	l.count++
	for _, part := range parts {
		l.entries = append(l.entries, part...)
	}
}

func (l *list) bytes() []byte { return append(number(l.count), l.entries...) }

func number(n int) []byte { return binary.AppendUvarint(nil, uint64(n)) }

func sized[T string | []byte](contents T) []byte { return appendSized(nil, []byte(contents)) }

func appendSized(to, contents []byte) []byte {
	return append(binary.AppendUvarint(to, uint64(len(contents))), contents...)
}

// i32Const is the instruction that gives n, which is not negative.
func i32Const(n int) []byte {
	code := append([]byte{opI32Const}, number(n)...)
	const sign, more = 0x40, 0x80
	if last := len(code) - 1; code[last]&sign != 0 {
		code[last] |= more
		code = append(code, 0)
	}
	return code
}

// placeAt starts a segment that fills memory 0, or table 0, from the given place.
func placeAt(place int) []byte { return slices.Concat([]byte{0}, i32Const(place), []byte{opEnd}) }

func cutPlace(segment []byte) (place int, rest []byte, err error) {
	place, rest = cutNumber(segment[2:])
	if segment[0] != 0 || segment[1] != opI32Const || rest[0] != opEnd {
		return 0, nil, errUnknownLayout
	}
	return place, rest[1:], nil
}

func cutNumber(from []byte) (number int, rest []byte) {
	value, size := binary.Uvarint(from)
	return int(value), from[size:]
}

// skipNumber takes a signed number too.
func skipNumber(from []byte) []byte {
	return from[slices.IndexFunc(from, func(b byte) bool { return b < 0x80 })+1:]
}

// cutSized takes a length and that many bytes. Appending to them leaves the rest alone.
func cutSized(from []byte) (contents, rest []byte) {
	length, rest := cutNumber(from)
	return slices.Clip(rest[:length]), rest[length:]
}
