package graph

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// unroller expands the lines of a template that are marked in one of two ways:
//
//	for (var i = 0u; i < COUNT; i++) { // unroll
//	var name: array<array<f32, 4>, COUNT>; // unroll
//
// The loop is repeated in place: an array stays in registers only if every index is a constant, and
// compilers cannot be relied on to see to that. The array becomes a variable for each element, so its
// indices must be the counters of such loops. NVIDIA's compiler gives those better registers still.
type unroller struct {
	out *strings.Builder
	// values has the template's constants, and the counters of the loops being repeated.
	values map[string]int
	arrays []string
}

func (u *unroller) write(lines []string) {
	for at := 0; at < len(lines); at++ {
		line, marked := strings.CutSuffix(lines[at], " // unroll")
		code := strings.TrimLeft(line, " ")
		switch words := strings.Split(code, " "); {
		case !marked:
			u.out.WriteString(u.renamed(line) + "\n")
		case words[0] == "var":
			name := strings.TrimSuffix(words[1], ":")
			if !slices.Contains(u.arrays, name) {
				u.arrays = append(u.arrays, name)
			}
			u.declare(name, words[2][strings.LastIndex(words[2], "<")+1:len(words[2])-1], words[3:])
		default:
			first, closer := at+1, line[:len(line)-len(code)]+"}"
			for lines[at] != closer {
				at++
			}
			for i := range u.value(words[7]) {
				u.values[words[2]] = i
				fmt.Fprintf(u.out, "{ let %s = %du;\n", words[2], i)
				u.write(lines[first:at])
				u.out.WriteString("}\n")
			}
		}
	}
}

// value reads a name or a literal, with any punctuation after it.
func (u *unroller) value(word string) int {
	word = strings.TrimRight(word, ">,;")
	value, named := u.values[word]
	if !named {
		value, _ = strconv.Atoi(strings.TrimSuffix(word, "u")) // a template's own literal
	}
	return value
}

// declare takes the array's lengths as they are written: innermost first.
func (u *unroller) declare(name, element string, lengths []string) {
	if len(lengths) == 0 {
		fmt.Fprintf(u.out, "var %s = %s();\n", name, element)
		return
	}
	for i := range u.value(lengths[len(lengths)-1]) {
		u.declare(name+"_"+strconv.Itoa(i), element, lengths[:len(lengths)-1])
	}
}

// renamed replaces the elements of unrolled arrays by their variables.
func (u *unroller) renamed(line string) string {
	for _, name := range u.arrays {
		for before, rest, found := strings.Cut(line, name+"["); found; before, rest, found = strings.Cut(line, name+"[") {
			line = before + name
			for more := true; more; rest, more = strings.CutPrefix(rest, "[") {
				var counter string
				counter, rest, _ = strings.Cut(rest, "]")
				line += "_" + strconv.Itoa(u.value(counter))
			}
			line += rest
		}
	}
	return line
}
