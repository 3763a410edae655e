//go:build !js

package main

import (
	"bytes"
	"encoding/binary"
)

// Go's runtime carries a table with the file and the line of each instruction, and needs it only to print
// a crash. It is 6% of a download. Without it a crash still names its functions.

// tableStart is how runtime.pcHeader has begun since Go 1.20, for wasm. A later layout has another start, and is left alone.
var tableStart = []byte{0xf1, 0xff, 0xff, 0xff, 0, 0, 1, 8}

// Places in runtime.pcHeader, whose members take 8 bytes.
const (
	functionCountAt = 8
	valuesAt        = 56
	functionsAt     = 64
)

// Places in runtime._func, whose members take 4 bytes. Those that name a table hold its offset among the values.
const (
	stackTableAt      = 16
	fileTableAt       = 20
	lineTableAt       = 24
	otherTableCountAt = 28
	firstFileAt       = 32
	firstLineAt       = 36
	otherTablesAt     = 44
)

// dropLines sets the files and the lines to zero, which the runtime reads as unknown.
func dropLines(segments []segment) {
	var memory []byte
	for _, s := range segments {
		memory = append(memory, make([]byte, max(s.address+len(s.data)-len(memory), 0))...)
		copy(memory[s.address:], s.data)
	}
	if start := bytes.Index(memory, tableStart); start >= 0 {
		dropLinesOf(memory[start:])
	}
	for _, s := range segments {
		copy(s.data, memory[s.address:])
	}
}

func dropLinesOf(table []byte) {
	number := func(in []byte, at int) int { return int(binary.LittleEndian.Uint32(in[at:])) }
	values, functions := table[number(table, valuesAt):number(table, functionsAt)], table[number(table, functionsAt):]
	// Functions share tables that happen to be equal, so what is needed is copied rather than the rest cleared.
	needed := make([]byte, len(values))
	keep := func(offset int) {
		if offset > 0 {
			copy(needed[offset:], values[offset:][:tableLength(values[offset:])])
		}
	}
	for i := range number(table, functionCountAt) {
		// Each entry of the list is a function's address, and then the offset of its record.
		function := functions[number(functions, 8*i+4):]
		keep(number(function, stackTableAt))
		for other := range number(function, otherTableCountAt) {
			keep(number(function, otherTablesAt+4*other))
		}
		for _, at := range [...]int{fileTableAt, lineTableAt, firstFileAt, firstLineAt} {
			clear(function[at:][:4])
		}
	}
	copy(values, needed)
}

// tableLength measures pairs of a change in value and a change in address, up to a value that does not change.
func tableLength(table []byte) int {
	rest := table
	for isFirst := true; isFirst || rest[0] != 0; isFirst = false {
		_, rest = cutNumber(rest)
		_, rest = cutNumber(rest)
	}
	return len(table) - len(rest)
}
