// Package random writes seeded WGSL programs whose results every device must agree on, to the bit.
//
// A program has no race, no endless loop, no access out of bounds and no result that WGSL leaves open. Its floats
// are whole numbers from -16 to 16 between operations, so all their arithmetic is exact.
// Each invocation mixes what it computes into a hash, in order, so a wrong value or a wrong order shows in the output.
//
// Any line, or run of lines, whose braces match may be removed without making a race or an endless loop.
package random

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Program is a kernel with its arguments. Its storage buffers in group 0 are "input" at binding 0, "output"
// at 1, and "cells" at 2, which has a fixed size of at most [CellBytes]. The last two must start as zeros.
type Program struct {
	Source      string
	Input       []uint32
	OutputWords int
	Workgroups  [3]int
}

// CellBytes is room enough for any program's cells.
const CellBytes = 1 << 20

const (
	inputWords = 61
	// squares is the length of the table SQUARES.
	squares = 13
)

type generator struct {
	*rand.Rand
	out   strings.Builder
	names int
	wild  bool
	// invocations is the size of a workgroup.
	invocations int
	structs     []*dataType
	// globals are the variables and constants at module scope, as one invocation may use them.
	globals   []variable
	tile      *dataType
	functions []*function
	// current is the function that is being written.
	current *function
	scope
}

// New returns the program of a seed.
func New(seed uint64) Program { return generate(seed, false) }

// Wild returns a program whose indices go out of bounds, by a little and by a lot. It ends, but has no one right result.
func Wild(seed uint64) Program { return generate(seed, true) }

func generate(seed uint64, wild bool) Program {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), wild: wild}
	size := pick(g, [][3]int{{1, 1, 1}, {3, 1, 1}, {4, 1, 1}, {7, 1, 1}, {16, 1, 1}, {33, 1, 1}, {3, 5, 1}, {4, 4, 1}, {2, 3, 3}, {1, 2, 5}, {8, 2, 2}}...)
	p := Program{Workgroups: [3]int{g.between(1, 3), g.between(1, 2), g.between(1, 2)}}
	g.invocations = size[0] * size[1] * size[2]
	all := g.invocations * p.Workgroups[0] * p.Workgroups[1] * p.Workgroups[2]
	for range inputWords {
		p.Input = append(p.Input, pick(g, g.Uint32(), g.Uint32(), g.Uint32N(40), -g.Uint32N(40), pick(g, edges...)))
	}
	g.declareGlobals(all)
	g.out.WriteString(library)
	for range g.between(2, 5) {
		g.declareHelper()
	}
	for range g.between(1, 2) {
		g.declareCooperative()
	}
	g.declareEntry(size)
	p.Source, p.OutputWords = g.out.String(), len(sharedAtomics)+all
	return p
}

var edges = []uint32{0, 1, 31, 32, 1<<31 - 1, 1 << 31, 1<<32 - 1}

// sharedAtomics are operations whose order makes no difference. Each has a counter of its own.
var sharedAtomics = []string{"atomicAdd", "atomicSub", "atomicMax", "atomicOr", "atomicXor"}

const library = `fn note(x: u32) { hash = (hash ^ x) * 16777619u + (hash >> 15u); }
fn tame1(x: f32) -> f32 { return x - 32 * round(x * 0.03125); }
fn tame2(x: vec2f) -> vec2f { return x - 32 * round(x * 0.03125); }
fn tame3(x: vec3f) -> vec3f { return x - 32 * round(x * 0.03125); }
fn tame4(x: vec4f) -> vec4f { return x - 32 * round(x * 0.03125); }
`

func (g *generator) declareGlobals(all int) {
	g.declareStruct()
	cell := g.declareStruct()
	g.tile = g.anyType()
	g.line("struct Cell { posted: u32, own: atomic<u32>, data: %s }", cell)
	g.line("struct Output { counters: array<atomic<u32>, %d>, hashes: array<u32> }", len(sharedAtomics))
	g.line("@group(0) @binding(0) var<storage, read> input: array<u32>;")
	g.line("@group(0) @binding(1) var<storage, read_write> output: Output;")
	g.line("@group(0) @binding(2) var<storage, read_write> cells: array<Cell, %d>;", all)
	g.line("override SIZE = %du;", g.invocations)
	g.line("var<workgroup> tile: array<%s, SIZE>;", g.tile)
	g.line("var<workgroup> counters: array<atomic<i32>, %d>;", len(sharedAtomics))
	g.line("var<workgroup> decision: u32; var<workgroup> row: array<u32, SIZE>;")
	g.line("const SQUARES = array(0u, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144);")
	g.line("var<private> hash: u32; var<private> me: u32; var<private> lane: u32;")
	g.globals = []variable{{text: "cells[me].data", of: cell, space: "storage"}}
	for range 2 {
		constant, private := variable{text: g.newName("TABLE"), of: array(g.anyType(), g.between(2, 4))}, variable{text: g.newName("kept"), of: g.anyType(), space: "private"}
		g.line("const %s = %s;", constant.text, g.literal(constant.of))
		g.line("var<private> %s: %s = %s;", private.text, private.of, g.literal(private.of))
		constant.constant = true
		g.globals = append(g.globals, constant, private)
	}
	g.globals = append(g.globals, variable{text: "output.hashes[who]", of: u32, space: "storage"})
	if g.wild {
		for range 3 {
			g.globals = append(g.globals,
				variable{text: "output.hashes[" + g.ramp(2) + "]", of: u32, space: "storage"},
				variable{text: "cells[" + g.ramp(2) + "].data", of: cell, space: "storage"},
				variable{text: "tile[" + g.ramp(2) + "]", of: g.tile, space: "workgroup"},
				variable{text: "input[" + g.ramp(2) + "]", of: u32})
		}
	}
}

func (g *generator) declareEntry(size [3]int) {
	g.current, g.scope = &function{}, scope{}
	g.line("@compute @workgroup_size(%d, %d, %d) fn main(@builtin(local_invocation_index) index: u32, @builtin(local_invocation_id) local: vec3u, "+
		"@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u) { "+
		"let number = group.x + groups.x * (group.y + groups.y * group.z); lane = index; me = number * SIZE + index; %s", size[0], size[1], size[2], ownNumbers)
	g.line("note(dot(id, vec3u(1, 100, 10000)) + dot(local, vec3u(3, 5, 7)));")
	for _, f := range g.functions {
		if f.cooperative {
			g.line("note(%s(input[number] + number));", f.name)
		}
	}
	g.line("{ workgroupBarrier();")
	for i := range sharedAtomics {
		g.line("note(u32(atomicLoad(&counters[%d])));", i)
	}
	g.note(variable{text: "tile[lane]", of: g.tile})
	g.note(ownRow)
	g.line("}")
	for _, v := range g.globals {
		if !v.constant {
			g.note(v)
		}
	}
	g.line("output.hashes[me] = hash + arrayLength(&output.hashes); }")
}

func (g *generator) line(format string, args ...any) { fmt.Fprintf(&g.out, format+"\n", args...) }

func (g *generator) newName(start string) string {
	g.names++
	return fmt.Sprint(start, g.names)
}

func (g *generator) between(first, last int) int { return first + g.IntN(last-first+1) }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }
