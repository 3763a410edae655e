//go:build !js

package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
)

// Go's linker starts a new data segment after each run of a few zeros, which makes some 50,000 of them.
// Zeros compress to nearly nothing and the segments' addresses do not, so joining them saves 7% of a download.

// longestGap is the longest run of zeros that is written out.
const longestGap = 64

const (
	wasmHeaderSize   = 8
	dataSection      = 11
	dataCountSection = 12
	opEnd            = 0x0b
)

// segmentStart means "in memory 0, at the address i32.const".
var segmentStart = []byte{0x00, 0x41}

var errUnknownLayout = errors.New("the linker has laid out the data in an unknown way")

type segment struct {
	address int
	// header is all that comes before the data's length.
	header, data []byte
}

// shrinkData returns a module that fills its memory from fewer segments, and without line numbers.
func shrinkData(module []byte) ([]byte, error) {
	joined := slices.Clone(module[:wasmHeaderSize])
	for rest := module[wasmHeaderSize:]; len(rest) > 0; {
		id := rest[0]
		var section []byte
		section, rest = cutSized(rest[1:])
		switch id {
		case dataCountSection:
			return nil, errUnknownLayout
		case dataSection:
			segments, err := readSegments(section)
			if err != nil {
				return nil, err
			}
			dropLines(segments)
			section = writeSegments(joinNeighbours(segments))
		}
		joined = appendSized(append(joined, id), section)
	}
	return joined, nil
}

func joinNeighbours(segments []segment) (joined []segment) {
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Compare(a.address, b.address) })
	for _, next := range segments {
		if len(joined) > 0 {
			last := &joined[len(joined)-1]
			if gap := next.address - last.address - len(last.data); gap <= longestGap {
				last.data = append(append(last.data, make([]byte, gap)...), next.data...)
				continue
			}
		}
		joined = append(joined, next)
	}
	return joined
}

func readSegments(section []byte) ([]segment, error) {
	count, rest := cutNumber(section)
	segments := make([]segment, count)
	for i := range segments {
		expression, ok := bytes.CutPrefix(rest, segmentStart)
		address, after := cutNumber(expression)
		if !ok || after[0] != opEnd {
			return nil, errUnknownLayout
		}
		after = after[1:]
		segments[i] = segment{address: address, header: rest[:len(rest)-len(after)]}
		segments[i].data, rest = cutSized(after)
	}
	return segments, nil
}

func writeSegments(segments []segment) []byte {
	section := binary.AppendUvarint(nil, uint64(len(segments)))
	for _, s := range segments {
		section = appendSized(append(section, s.header...), s.data)
	}
	return section
}

func cutNumber(from []byte) (number int, rest []byte) {
	value, size := binary.Uvarint(from)
	return int(value), from[size:]
}

// cutSized takes a length and that many bytes. Appending to them leaves the rest alone.
func cutSized(from []byte) (contents, rest []byte) {
	length, rest := cutNumber(from)
	return slices.Clip(rest[:length]), rest[length:]
}

func appendSized(to, contents []byte) []byte {
	return append(binary.AppendUvarint(to, uint64(len(contents))), contents...)
}
