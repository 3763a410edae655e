//go:build cgo

package shaders_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/weft/internal/shader/random"
)

var (
	// Mesa 22's lavapipe gets about one program in ten wrong, and none of the default ones.
	firstSeed = flag.Uint64("seed", 11, "the first random program")
	seeds     = flag.Uint64("seeds", 10, "how many random programs to run")
	shrinking = flag.Bool("shrink", false, "shorten a program on which two devices differ, and print it")
)

func TestRandomProgramsAgree(t *testing.T) {
	var jobs []job
	for i := range *seeds {
		jobs = append(jobs, random.New(*firstSeed+i))
	}
	all := devices()
	reference, want := all[0], all[0].run(t, jobs)
	for _, d := range all[1:] {
		for i, got := range d.run(t, jobs) {
			problem := difference(want[i], got)
			if problem == "" {
				continue
			}
			t.Errorf("seed %d, on %s and on %s: %s", *firstSeed+uint64(i), reference.name, d.name, problem)
			if *shrinking {
				t.Log(shrink(jobs[i], func(j job) bool {
					a, b := reference.run(t, []job{j})[0], d.run(t, []job{j})[0]
					return a.Failure == "" && (b.Failure == "") == (got.Failure == "") && difference(a, b) != ""
				}))
			}
		}
	}
}

func difference(a, b result) string {
	if a.Failure != "" || b.Failure != "" {
		return fmt.Sprintf("the failures are %q and %q", a.Failure, b.Failure)
	}
	if slices.Max(a.Output) == 0 {
		return "nothing was written"
	}
	for i := range a.Output {
		if a.Output[i] != b.Output[i] {
			return fmt.Sprintf("word %d is %#x and %#x", i, a.Output[i], b.Output[i])
		}
	}
	return ""
}

// shrink removes statements for as long as the program still fails.
func shrink(j job, fails func(job) bool) string {
	lines := strings.Split(j.Source, "\n")
	for before := 0; len(lines) != before; {
		before = len(lines)
		for first := 0; first < len(lines); first++ {
			if end := statementEnd(lines, first); end > first {
				shorter := slices.Concat(lines[:first], lines[end:])
				if j.Source = strings.Join(shorter, "\n"); fails(j) {
					lines = shorter
					first--
				}
			}
		}
	}
	return strings.Join(lines, "\n")
}

// statementEnd is the line after those whose braces match from first on, or first if there are none.
func statementEnd(lines []string, first int) int {
	depth := 0
	for i, line := range lines[first:] {
		for _, c := range line {
			switch c {
			case '{':
				depth++
			case '}':
				if depth--; depth < 0 {
					return first
				}
			}
		}
		if depth == 0 {
			return first + i + 1
		}
	}
	return first
}
