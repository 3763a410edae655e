//go:build !js

package main

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// Go's runtime carries a table of functions. It needs part of that to grow stacks, collect garbage and recover.
// The rest only serves to print a crash, and is over a tenth of a download: names, files, lines and arguments.

// tableStart is how runtime.pcHeader has begun since Go 1.20, for wasm.
var tableStart = []byte{0xf1, 0xff, 0xff, 0xff, 0, 0, 1, 8}

// Places in runtime.pcHeader, whose members take 8 bytes. All but the first hold the offset of a part.
const (
	functionCountAt = 8
	namesAt         = 32
	unitsAt         = 40
	valuesAt        = 56
	functionsAt     = 64
)

// Places in runtime._func, whose members take 4 bytes. Those that name a table hold its offset among the values.
// The other tables are followed by the offsets of the function's data.
const (
	entryAt           = 0
	nameAt            = 4
	stackTableAt      = 16
	fileTableAt       = 20
	lineTableAt       = 24
	otherTableCountAt = 28
	firstFileAt       = 32
	firstLineAt       = 36
	dataCountAt       = 43 // one byte
	otherTablesAt     = 44
)

// The other tables and the data that can go, numbered as in internal/abi. WebAssembly has no preemption by signals.
const (
	preemptionTable    = 0
	liveArgumentsTable = 3
	argumentsData      = 5
	liveArgumentsData  = 6
)

// sharedName stands for the names that are dropped. The runtime parses one when a value's method is called on nil.
const sharedName = "weft.(*type).function"

// A functionTable is a view of the table in a program's memory.
type functionTable struct {
	names, files, values []byte
	records              [][]byte
}

func word(in []byte, at int) int { return int(binary.LittleEndian.Uint32(in[at:])) }

func setWord(in []byte, at, value int) { binary.LittleEndian.PutUint32(in[at:], uint32(value)) }

func findFunctionTable(memory []byte) (*functionTable, error) {
	start := bytes.Index(memory, tableStart)
	if start < 0 {
		return nil, errUnknownLayout
	}
	header := memory[start:]
	part := func(from, to int) []byte { return header[word(header, from):word(header, to)] }
	t := &functionTable{names: part(namesAt, unitsAt), files: part(unitsAt, valuesAt), values: part(valuesAt, functionsAt)}
	functions := header[word(header, functionsAt):]
	for i := range word(header, functionCountAt) {
		// Each entry of the list is a function's address, and then the offset of its record.
		t.records = append(t.records, functions[word(functions, 8*i+4):])
	}
	return t, nil
}

func (t *functionTable) name(record []byte) string {
	name, _, _ := bytes.Cut(t.names[word(record, nameAt):], []byte{0})
	return string(name)
}

// namesBySlot finds a function's name by its slot in the module's table, which Go takes for its address.
func (t *functionTable) namesBySlot() map[int]string {
	names := map[int]string{}
	for _, record := range t.records {
		names[word(record, entryAt)] = t.name(record)
	}
	return names
}

// shrink clears what only a crash would print. The runtime knows some of its own functions by name, so those keep theirs.
func (t *functionTable) shrink() {
	// An offset of zero means no name, or no table.
	names, values := []byte("\x00"+sharedName+"\x00"), []byte{0}
	// Functions share tables that happen to be equal.
	newOffsets := map[int]int{0: 0}
	for _, record := range t.records {
		if name := t.name(record); strings.HasPrefix(name, "runtime.") || strings.HasPrefix(name, "reflect.") {
			setWord(record, nameAt, len(names))
			names = append(append(names, name...), 0)
		} else {
			setWord(record, nameAt, 1)
		}
		for _, at := range shrinkRecord(record) {
			offset := word(record, at)
			if _, known := newOffsets[offset]; !known {
				newOffsets[offset] = len(values)
				values = append(values, t.values[offset:][:tableLength(t.values[offset:])]...)
			}
			setWord(record, at, newOffsets[offset])
		}
	}
	clear(t.names)
	copy(t.names, names)
	clear(t.files)
	clear(t.values)
	copy(t.values, values)
}

// shrinkRecord returns the places in the record that may still name a table.
func shrinkRecord(record []byte) (tables []int) {
	for _, at := range [...]int{fileTableAt, lineTableAt, firstFileAt, firstLineAt} {
		setWord(record, at, 0)
	}
	tables = append(tables, stackTableAt)
	at := otherTablesAt
	for table := range word(record, otherTableCountAt) {
		if table == preemptionTable || table == liveArgumentsTable {
			setWord(record, at, 0)
		}
		tables = append(tables, at)
		at += 4
	}
	const noData = -1
	for data := range int(record[dataCountAt]) {
		if data == argumentsData || data == liveArgumentsData {
			setWord(record, at+4*data, noData)
		}
	}
	return tables
}

// tableLength measures pairs of a change in value and a change in address, up to a value that does not change.
func tableLength(table []byte) int {
	rest := table
	for isFirst := true; isFirst || rest[0] != 0; isFirst = false {
		rest = skipNumber(skipNumber(rest))
	}
	return len(table) - len(rest)
}
