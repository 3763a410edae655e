//go:build cgo

package shaders_test

import (
	"os"
	"strings"
	"testing"
)

// cornerFrame makes a kernel of each program. Adding input[0], which is zero, keeps that binding in use.
const cornerFrame = `
@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;
var<private> me: u32;
var<private> noted: u32;
fn note(x: u32) {
  output[me * 16 + noted] = x + input[0];
  noted++;
}
@compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {
  me = i;
  run(i);
}`

func TestCornersOfTheLanguage(t *testing.T) {
	text, err := os.ReadFile("testdata/corners.txt")
	ok(t, err)
	var names []string
	var jobs []job
	for _, part := range strings.Split(string(text), "\n-- ")[1:] {
		name, source, _ := strings.Cut(part, " --\n")
		names = append(names, name)
		jobs = append(jobs, job{Source: source + cornerFrame, Input: []uint32{0, 1, 2}, OutputWords: 8 * 16, Workgroups: [3]int{1, 1, 1}})
	}
	all := devices()
	reference, want := all[0], all[0].run(t, jobs)
	for _, d := range all[1:] {
		for i, got := range d.run(t, jobs) {
			if problem := difference(want[i], got); problem != "" {
				t.Errorf("%s, on %s and on %s: %s", names[i], reference.name, d.name, problem)
			}
		}
	}
}
