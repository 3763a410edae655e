//go:build !js

package main

import (
	"bytes"
	"encoding/binary"
	"go/version"
	"log"
	"runtime"
	"slices"
	"strings"
)

// Go's runtime carries a table of functions. It needs part of that to grow stacks, collect garbage and recover.
// The rest only serves to print a crash, and is over a tenth of a download: names, files, lines, arguments and inlined calls.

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

// The other tables and the data that the runtime needs, numbered as in internal/abi.
// WebAssembly has no preemption by signals, and recover finds its frame without knowing what was inlined.
const (
	stackMapTable = 1

	argumentPointersData = 0
	localPointersData    = 1
	stackObjectsData     = 2
	openDefersData       = 4
)

// noData is the offset of data that a function does not have.
const noData = 1<<32 - 1

// dataAddressAt has the place of gofunc in runtime.moduledata, which starts with the addresses of the pcHeader and of
// the names. It lists the releases whose runtimes have been checked against this file.
var dataAddressAt = map[string]int{"go1.26": 320, "go1.27": 344}

// sharedName stands for the names that are dropped. The runtime parses one when a value's method is called on nil.
const sharedName = "weft.(*type).function"

// A functionTable is a view of the table in a program's memory.
type functionTable struct {
	names, files, values []byte
	records              [][]byte
	// data starts with the functions' data, such as their maps of pointers, and runs on past them. It is nil for
	// a release that has not been checked.
	data []byte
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
	addresses := binary.LittleEndian.AppendUint64(nil, uint64(start))
	moduleData := bytes.Index(memory, binary.LittleEndian.AppendUint64(addresses, uint64(start+word(header, namesAt))))
	if moduleData < 0 {
		return nil, errUnknownLayout
	}
	if at, isChecked := dataAddressAt[version.Lang(runtime.Version())]; isChecked {
		t.data = memory[word(memory, moduleData+at):]
	}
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

// shrink clears what only a crash would print, and packs the rest.
func (t *functionTable) shrink() {
	if t.data == nil {
		log.Printf("note: the bundler does not know the runtime of %s, so the download will be larger than it need be", runtime.Version())
		return
	}
	t.shrinkNames()
	t.shrinkValues()
	t.shrinkData()
	clear(t.files)
}

// shrinkNames keeps the names of the runtime's own functions, since it knows some of them by name.
func (t *functionTable) shrinkNames() {
	// An offset of zero means no name.
	names := []byte("\x00" + sharedName + "\x00")
	for _, record := range t.records {
		if name := t.name(record); strings.HasPrefix(name, "runtime.") || strings.HasPrefix(name, "reflect.") {
			setWord(record, nameAt, len(names))
			names = append(append(names, name...), 0)
		} else {
			setWord(record, nameAt, 1)
		}
	}
	clear(t.names)
	copy(t.names, names)
}

func (t *functionTable) shrinkValues() {
	// An offset of zero means no table. Functions share tables that happen to be equal.
	values, newOffsets := []byte{0}, map[int]int{0: 0}
	keep := func(record []byte, at int) {
		offset := word(record, at)
		if _, known := newOffsets[offset]; !known {
			newOffsets[offset] = len(values)
			values = append(values, t.values[offset:][:tableLength(t.values[offset:])]...)
		}
		setWord(record, at, newOffsets[offset])
	}
	for _, record := range t.records {
		for _, at := range [...]int{fileTableAt, lineTableAt, firstFileAt, firstLineAt} {
			setWord(record, at, 0)
		}
		keep(record, stackTableAt)
		for table := range word(record, otherTableCountAt) {
			if at := otherTablesAt + 4*table; table == stackMapTable {
				keep(record, at)
			} else {
				setWord(record, at, 0)
			}
		}
	}
	clear(t.values)
	copy(t.values, values)
}

// shrinkData packs the data without alignment, which WebAssembly does not need.
func (t *functionTable) shrinkData() {
	// Each piece ends where the next starts. Nothing says where the last one ends, so it stays in place.
	starts := t.dataStarts()
	last := starts[len(starts)-1]
	var data []byte
	newOffsets := map[int]int{last: last, noData: noData}
	for _, record := range t.records {
		for kind := range int(record[dataCountAt]) {
			at := dataAt(record, kind)
			offset := word(record, at)
			if kind != argumentPointersData && kind != localPointersData && kind != stackObjectsData && kind != openDefersData {
				offset = noData
			}
			if _, known := newOffsets[offset]; !known {
				newOffsets[offset] = len(data)
				piece, _ := slices.BinarySearch(starts, offset)
				data = append(data, t.data[offset:starts[piece+1]]...)
			}
			setWord(record, at, newOffsets[offset])
		}
	}
	clear(t.data[:last])
	copy(t.data, data)
}

// dataStarts lists the offsets of all pieces of data, in order.
func (t *functionTable) dataStarts() (starts []int) {
	for _, record := range t.records {
		for kind := range int(record[dataCountAt]) {
			if offset := word(record, dataAt(record, kind)); offset != noData {
				starts = append(starts, offset)
			}
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// dataAt is the place in a record that holds the offset of one kind of data.
func dataAt(record []byte, kind int) int {
	return otherTablesAt + 4*(word(record, otherTableCountAt)+kind)
}

// tableLength measures pairs of a change in value and a change in address, up to a value that does not change.
func tableLength(table []byte) int {
	rest := table
	for isFirst := true; isFirst || rest[0] != 0; isFirst = false {
		rest = skipNumber(skipNumber(rest))
	}
	return len(table) - len(rest)
}
