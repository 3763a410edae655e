// Package wasm writes functions of the second flat stage as a WebAssembly module.
package wasm

import (
	"encoding/binary"
	"errors"

	"example.com/weft/internal/shader/flat"
)

// Module describes what to write. It imports its memory as "env"."memory".
type Module struct {
	// Shared is set if that memory is shared between threads.
	Shared bool
	// ForWazero avoids what that engine compiles wrongly or slowly.
	ForWazero bool
	// Import, if set, names a function of "env" from an i32 to an i32. That is then function 0.
	Import string
	// Functions each take, as their first parameter, the address that Pool's offsets are from.
	Functions []*flat.Function
	// Export names the last function.
	Export string
	// Pool returns the offset of a wide constant. Browsers load one faster than they build it.
	Pool func(lanes [4]uint32) int
}

// The limits that browsers set on one function.
const (
	maxFunctionBytes = 7_654_321
	maxLocals        = 50_000
)

// ErrTooLarge says that engines would refuse a function.
var ErrTooLarge = errors.New("a function is too large for WebAssembly")

const (
	customSection   = 0
	typeSection     = 1
	importSection   = 2
	functionSection = 3
	exportSection   = 7
	codeSection     = 10

	functionForm = 0x60
	functionKind = 0
	memoryKind   = 2
	maxPages     = 65536
	// The flags of a memory's limits.
	onlyMinimum       = 0
	sharedWithMaximum = 3
)

// valueType is WebAssembly's code for a type.
type valueType byte

const (
	i32  valueType = 0x7f
	f32  valueType = 0x7d
	v128 valueType = 0x7b
)

func typeOf(kind flat.Kind, wide bool) valueType {
	switch {
	case wide:
		return v128
	case kind == flat.Float:
		return f32
	default:
		return i32
	}
}

func appendNumber(out []byte, n int) []byte { return binary.AppendUvarint(out, uint64(n)) }

func appendSized(out, content []byte) []byte {
	return append(appendNumber(out, len(content)), content...)
}

// section is a counted list of entries.
type section struct {
	count   int
	entries []byte
}

func (s *section) add(entry ...byte) {
	s.count++
	s.entries = append(s.entries, entry...)
}

func (s *section) appendList(out []byte) []byte {
	return append(appendNumber(out, s.count), s.entries...)
}

func (s *section) appendTo(out []byte, id byte) []byte {
	return appendSized(append(out, id), s.appendList(nil))
}

func importName(name string) []byte {
	return appendSized(appendSized(nil, []byte("env")), []byte(name))
}

func signature(f *flat.Function) []byte {
	out := appendNumber([]byte{functionForm}, len(f.Parameters))
	for _, parameter := range f.Parameters {
		out = append(out, byte(typeOf(parameter.Kind, parameter.Wide)))
	}
	if f.Result == nil {
		return append(out, 0)
	}
	return append(out, 1, byte(typeOf(f.Result.Kind, f.Result.Wide)))
}

// Encode returns the module's bytes. Each function has a type of its own, with the same number.
func (m *Module) Encode() ([]byte, error) {
	var types, imports, functions, exports, hints, code section
	if m.Shared {
		imports.add(appendNumber(append(importName("memory"), memoryKind, sharedWithMaximum, 0), maxPages)...)
	} else {
		imports.add(append(importName("memory"), memoryKind, onlyMinimum, 0)...)
	}
	if m.Import != "" {
		types.add(functionForm, 1, byte(i32), 1, byte(i32))
		imports.add(append(importName(m.Import), functionKind, 0)...)
	}
	for _, f := range m.Functions {
		number := appendNumber(nil, types.count)
		functions.add(number...)
		types.add(signature(f)...)
		body, err := m.encodeFunction(f)
		if err != nil {
			return nil, err
		}
		code.add(appendSized(nil, body.code)...)
		hints.add(body.hints.appendList(number)...)
	}
	exports.add(appendNumber(append(appendSized(nil, []byte(m.Export)), functionKind), types.count-1)...)

	out := []byte("\x00asm\x01\x00\x00\x00")
	out = types.appendTo(out, typeSection)
	out = imports.appendTo(out, importSection)
	out = functions.appendTo(out, functionSection)
	out = exports.appendTo(out, exportSection)
	out = appendSized(append(out, customSection), hints.appendList(appendSized(nil, []byte("metadata.code.branch_hint"))))
	return code.appendTo(out, codeSection), nil
}
