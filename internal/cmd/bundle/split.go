//go:build !js

package main

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
)

// A part imports the program's memory, globals and table, and puts its functions into their slots of the table,
// which are empty until then. Each side calls the other through the table. All data stays in the main file.

// importedFrom is the name under which js/bridge.ts offers the program's exports.
const importedFrom = "main"

// goSignature is that of every Go function. Only assembly and exported functions have others.
const goSignature = 0

// split moves the packages' code out of the program, and returns it as a part.
func (p *program) split(packages []string) (part module, err error) {
	moved, err := p.movable(packages)
	if err != nil {
		return part, err
	}
	// The table's name has the program's hash in it, so that a part of another build does not link.
	tableName := fmt.Sprintf("table-%.8x", sha256.Sum256(p.bytes()))
	if part, err = p.gather(moved); err != nil {
		return part, err
	}
	part[typeSection], part[importSection] = p.module[typeSection], p.share(tableName)

	var code list
	for i, f := range p.functions {
		if moved[i] {
			const noLocals = 0
			f.body = slices.Concat([]byte{noLocals, opLocalGet, 0}, p.callThroughTable(i), []byte{opEnd})
		}
		code.add(sized(f.body))
	}
	p.module[codeSection] = code.bytes()
	p.module[elementSection] = p.fillSlots(func(i int) (int, bool) { return p.imports + i, !moved[i] })
	return part, nil
}

// gather makes the sections that define the moved functions.
func (p *program) gather(moved []bool) (part module, err error) {
	indices := map[int]int{}
	for i := range p.functions {
		if moved[i] {
			indices[i] = len(indices)
		}
	}
	var signatures, code list
	for i, f := range p.functions {
		if !moved[i] {
			continue
		}
		body, err := p.relink(f, indices)
		if err != nil {
			return part, err
		}
		signatures.add(number(f.signature))
		code.add(sized(body))
	}
	part[functionSection], part[codeSection] = signatures.bytes(), code.bytes()
	part[elementSection] = p.fillSlots(func(i int) (int, bool) { return indices[i], moved[i] })
	return part, nil
}

// relink rewrites the calls of a moved function. indices has the place in the part of each that is there.
func (p *program) relink(f function, indices map[int]int) (body []byte, err error) {
	calls, err := callsIn(f.body)
	if err != nil {
		return nil, err
	}
	done := 0
	for _, c := range calls {
		if c.indirect {
			continue
		}
		callee := c.callee - p.imports
		if callee < 0 || f.signature != goSignature {
			return nil, fmt.Errorf("%s cannot move to a part, since it is imported or exported", f.name)
		}
		body = append(body, f.body[done:c.start]...)
		if index, isMoved := indices[callee]; isMoved {
			body = append(append(body, opCall), number(index)...)
		} else {
			body = append(body, p.callThroughTable(callee)...)
		}
		done = c.end
	}
	return append(body, f.body[done:]...), nil
}

func (p *program) callThroughTable(i int) []byte {
	const table = 0
	return slices.Concat(i32Const(p.firstSlot+i), []byte{opCallIndirect}, number(p.functions[i].signature), []byte{table})
}

// fillSlots makes a section with a segment for each run of functions that a module holds. indexOf gives their indices in it.
func (p *program) fillSlots(indexOf func(function int) (index int, held bool)) []byte {
	var elements, run list
	end := func(next int) {
		if run.count > 0 {
			elements.add(placeAt(p.firstSlot+next-run.count), run.bytes())
		}
		run = list{}
	}
	for i := range p.functions {
		if index, held := indexOf(i); held {
			run.add(number(index))
		} else {
			end(i)
		}
	}
	end(len(p.functions))
	return elements.bytes()
}

// share exports the program's table and globals, and returns the section that imports them with its memory.
func (p *program) share(tableName string) []byte {
	const ofFunctions, noMaximum, anySize, mutable = 0x70, 0, 0, 1
	var imports list
	exports := readList(p.module[exportSection])
	imports.add(sized(importedFrom), sized("mem"), []byte{memoryKind, noMaximum, anySize})
	imports.add(sized(importedFrom), sized(tableName), []byte{tableKind, ofFunctions, noMaximum, anySize})
	exports.add(sized(tableName), []byte{tableKind, 0})
	count, globals := cutNumber(p.module[globalSection])
	for i := range count {
		name, valueType := "global-"+strconv.Itoa(i), globals[0]
		imports.add(sized(importedFrom), sized(name), []byte{globalKind, valueType, mutable})
		exports.add(sized(name), []byte{globalKind}, number(i))
		// After the type come its mutability, and a constant instruction with its operand and an end.
		globals = skipNumber(globals[3:])[1:]
	}
	p.module[exportSection] = exports.bytes()
	return imports.bytes()
}
