package codegen

import (
	"slices"
	"strconv"
	"strings"
)

// unroll writes code without its comments and indentation, and expands the lines that are marked in
// one of two ways:
//
//	for (var i = 0u; i < COUNT; i++) { // unroll
//	var name: array<array<f32, 4>, COUNT>; // unroll
//
// The loop is repeated in place: an array stays in registers only if every index is a constant, and
// compilers cannot be relied on to see to that. The array becomes a variable for each element, so its
// indices must be the counters of such loops. NVIDIA's compiler gives those better registers still.
//
// A loop that is marked "// keep" stays a loop, so that there is less to compile: it starts from a zero
// that the compiler cannot see. One of a single turn is no loop at all, since even that slows a kernel.
//
// counts has the values of the names that COUNT may be.
func unroll(out *strings.Builder, code string, counts map[string]int) {
	u := unroller{out: out, counts: counts}
	u.write(strings.Split(code, "\n"))
}

type unroller struct {
	out *strings.Builder
	// counts also has the counters of the loops being repeated.
	counts map[string]int
	// arrays has the name of each unrolled array, followed by "[".
	arrays []string
}

func (u *unroller) write(lines []string) {
	for at := 0; at < len(lines); at++ {
		line, marked := strings.CutSuffix(lines[at], " // unroll")
		line, kept := strings.CutSuffix(line, " // keep")
		code := strings.TrimLeft(line, " ")
		switch {
		case code == "" || strings.HasPrefix(code, "//"):
		case kept && u.turns(code) > 1:
			u.out.WriteString(strings.Replace(code, "= 0u;", "= given.zero;", 1) + "\n")
		case !marked && !kept:
			u.out.WriteString(u.renamed(code))
			u.out.WriteByte('\n')
		case strings.HasPrefix(code, "var "):
			u.declareArray(code)
		default:
			indent := line[:len(line)-len(code)]
			body := lines[at+1:]
			body = body[:slices.Index(body, indent+"}")]
			u.repeat(code, body)
			at += len(body) + 1
		}
	}
}

func between(text, before, after string) string {
	_, text, _ = strings.Cut(text, before)
	text, _, _ = strings.Cut(text, after)
	return text
}

func (u *unroller) repeat(head string, body []string) {
	counter := between(head, "var ", " ")
	for i := range u.turns(head) {
		u.counts[counter] = i
		u.out.WriteString("{ let " + counter + " = " + strconv.Itoa(i) + "u;\n")
		u.write(body)
		u.out.WriteString("}\n")
	}
}

func (u *unroller) turns(head string) int {
	if !strings.Contains(head, " = 0u; ") || !strings.Contains(head, "++) {") {
		panic("codegen: a marked loop must count from 0 in ones: " + head)
	}
	return u.count(between(head, "< ", ";"))
}

// count reads a name or a literal.
func (u *unroller) count(word string) int {
	if value, named := u.counts[word]; named {
		return value
	}
	value, err := strconv.Atoi(strings.TrimSuffix(word, "u"))
	if err != nil {
		panic("codegen: cannot unroll by " + word)
	}
	return value
}

func (u *unroller) declareArray(declaration string) {
	name := between(declaration, "var ", ":")
	if !slices.Contains(u.arrays, name+"[") {
		u.arrays = append(u.arrays, name+"[")
	}
	// What follows the innermost "<" is the element's type, and then the lengths from the inside out.
	parts := strings.Split(declaration[strings.LastIndex(declaration, "<")+1:], ", ")
	u.declare(name, parts[0], parts[1:])
}

func (u *unroller) declare(name, element string, lengths []string) {
	if len(lengths) == 0 {
		u.out.WriteString("var " + name + " = " + element + "();\n")
		return
	}
	outermost := len(lengths) - 1
	for i := range u.count(strings.TrimRight(lengths[outermost], ">;")) {
		u.declare(name+"_"+strconv.Itoa(i), element, lengths[:outermost])
	}
}

// renamed replaces the elements of unrolled arrays by their variables.
func (u *unroller) renamed(line string) string {
	for _, opening := range u.arrays {
		for {
			start := strings.Index(line, opening)
			if start < 0 {
				break
			}
			bracket := start + len(opening) - 1
			renamed, rest := line[:bracket], line[bracket:]
			for strings.HasPrefix(rest, "[") {
				var counter string
				counter, rest, _ = strings.Cut(rest[1:], "]")
				renamed += "_" + strconv.Itoa(u.count(counter))
			}
			line = renamed + rest
		}
	}
	return line
}
