// Package verdicts holds small WGSL programs, each known to be valid or to have an error on a certain line.
// Only tests import it: those of the compiler, and one that has Chromium confirm every verdict.
//
// A program is a line of a file here. What stands before a § is at module scope, and the rest is the body
// of the entry point. A line is broken after each semicolon and brace, and » marks the one with the error.
// A program that starts with ! is whole, and gets neither the prelude nor an entry point.
package verdicts

import (
	"embed"
	"fmt"
	"strings"
)

//go:embed *.txt
var files embed.FS

// Program is a module with one compute entry point.
type Program struct {
	// Name says where it is written.
	Name   string
	Source string
	// ErrorLine is 0 if it is valid.
	ErrorLine int
}

const prelude = `struct Pair { a: f32, b: vec3i } struct Tail { count: atomic<u32>, items: array<f32> }
@group(0) @binding(0) var<storage, read_write> rw: array<u32>; @group(0) @binding(1) var<storage> ro: array<u32>;
@group(0) @binding(2) var<uniform> uni: vec4u; @group(0) @binding(3) var<storage, read_write> tail: Tail;
var<workgroup> wg: u32; var<private> pv: u32;
`

const entry = `
@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) lid: u32, @builtin(workgroup_id) wid: vec3u) {
var i = 1i; var u = 1u; var f = 1f; var b = true; var v = vec3f(); var m = mat2x3f();
`

var lineBreaks = strings.NewReplacer(";", ";\n", "{", "{\n", "}", "}\n")

// New expands a program that is written as in the files.
func New(name, text string) Program {
	source, isWhole := strings.CutPrefix(lineBreaks.Replace(text), "!")
	if !isWhole {
		declarations, body, found := strings.Cut(source, "§")
		if !found {
			declarations, body = "", source
		}
		source = declarations + "\n" + prelude + entry + body + "\n}"
		if strings.Contains(text, "subgroup") || strings.Contains(text, "quad") {
			source = "enable subgroups;\n" + source
		}
	}
	p := Program{Name: name + ": " + text, Source: source}
	if before, after, found := strings.Cut(source, "»"); found {
		p.Source, p.ErrorLine = before+after, 1+strings.Count(before, "\n")
	}
	return p
}

// All returns the programs of the files.
func All() (programs []Program) {
	// Embedded files cannot fail to be read.
	entries, _ := files.ReadDir(".")
	for _, file := range entries {
		text, _ := files.ReadFile(file.Name())
		for i, line := range strings.Split(string(text), "\n") {
			if line != "" && !strings.HasPrefix(line, "#") {
				programs = append(programs, New(fmt.Sprintf("%s:%d", file.Name(), i+1), line))
			}
		}
	}
	return programs
}
