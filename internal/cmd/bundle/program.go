//go:build !js

package main

// A program is a module that Go's linker wrote, taken apart.
type program struct {
	module
	functions []function
	// imports counts the imported functions, whose indices come before those of the program's own.
	imports int
	// firstSlot is where the functions start in the module's table, which holds them all in order.
	firstSlot int
}

type function struct {
	name      string
	signature int
	body      []byte
}

// readProgram also makes the program smaller and faster.
func readProgram(file []byte) (*program, error) {
	m, err := readModule(file)
	if err != nil {
		return nil, err
	}
	memory, err := readMemory(m[dataSection])
	if err != nil {
		return nil, err
	}
	table, err := findFunctionTable(memory)
	if err != nil {
		return nil, err
	}
	p := &program{module: m, imports: readList(m[importSection]).count}
	if p.firstSlot, _, err = cutPlace(readList(m[elementSection]).entries); err != nil {
		return nil, err
	}
	count, signatures := cutNumber(m[functionSection])
	bodies := readList(m[codeSection]).entries
	names := table.namesBySlot()
	for i := range count {
		f := function{name: names[p.firstSlot+i]}
		f.signature, signatures = cutNumber(signatures)
		f.body, bodies = cutSized(bodies)
		if f.body, err = rewrite(f.body, straightenJumps, shorten); err != nil {
			return nil, err
		}
		p.functions = append(p.functions, f)
	}
	table.shrink()
	p.module[dataSection] = writeMemory(memory)
	return p, nil
}
