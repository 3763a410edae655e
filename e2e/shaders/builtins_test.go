//go:build cgo

package shaders_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// A scalar is a type, with the values to try. Every value of every type is a float64 too.
type scalar struct {
	name string
	// decode and encode turn a word of a buffer into the type, and back, in WGSL.
	decode, encode string
	edges          []float64
	format         *format
}

func (s *scalar) word(x float64) uint32 {
	if s.format != nil {
		return math.Float32bits(float32(x))
	}
	return uint32(int64(x))
}

func (s *scalar) value(word uint32) float64 {
	switch {
	case s.format != nil:
		return float64(math.Float32frombits(word))
	case s.name == "i32":
		return float64(int32(word))
	}
	return float64(word)
}

// trying is the same type with other values.
func (s *scalar) trying(edges ...float64) *scalar {
	other := *s
	other.edges = edges
	return &other
}

func floats(name string, f *format, magnitudes ...float64) *scalar {
	s := &scalar{name: name, decode: name + "(bitcast<f32>(%s))", encode: "bitcast<u32>(f32(%s))", format: f}
	for _, x := range append(magnitudes, 0, f.smallest(), 0.001, 0.1, 0.5-f.ulp(0.25), 0.5, 1-f.ulp(0.5), 1, 1.5, 2.5, 3.14, 10, 100.5, f.largest) {
		s.edges = append(s.edges, f.nearest(x), -f.nearest(x))
	}
	return s
}

var (
	boolean = &scalar{"bool", "bool(%s)", "u32(%s)", []float64{0, 1}, nil}
	u32     = &scalar{"u32", "%s", "%s", []float64{0, 1, 2, 3, 7, 16, 31, 32, 33, 127, 128, 255, 256, 65535, 65536, 1<<24 + 1, 0x12345678, 0x80ff7f01, 1<<31 - 1, 1 << 31, 1<<32 - 2, 1<<32 - 1}, nil}
	i32     = &scalar{"i32", "i32(%s)", "u32(%s)", []float64{0, 1, -1, 2, -2, 3, -7, 31, 32, 127, 128, -128, -129, 65535, -65536, 1<<24 + 1, -0x12345678, 1<<31 - 1, 1 - 1<<31, -1 << 31}, nil}
	f32     = floats("f32", single, 1e-20, 80, 1<<23-0.5, 1<<31, 1<<32)
	f16     = floats("f16", half, 1023.5, 2047)
)

// A shape is a scalar, a vector or a matrix.
type shape struct {
	*scalar
	columns, rows int
}

func (s *scalar) one() shape         { return shape{s, 1, 1} }
func (s *scalar) vector(n int) shape { return shape{s, 1, n} }

func (s shape) size() int { return s.columns * s.rows }

func (s shape) String() string {
	switch {
	case s.columns > 1:
		return fmt.Sprintf("mat%dx%d<%s>", s.columns, s.rows, s.name)
	case s.rows > 1:
		return fmt.Sprintf("vec%d<%s>", s.rows, s.name)
	}
	return s.name
}

func (s shape) accessor(i int) string {
	switch {
	case s.columns > 1:
		return fmt.Sprintf("[%d][%d]", i/s.rows, i%s.rows)
	case s.rows > 1:
		return fmt.Sprintf("[%d]", i)
	}
	return ""
}

// An operation is an expression of the arguments a, b, c and d.
type operation struct {
	expression string
	result     shape
	arguments  []shape
	// want gives what each scalar of the result may be.
	want func(arguments [][]float64) []interval
}

func (o operation) String() string { return fmt.Sprint(o.expression, " of ", o.arguments) }

// A family is the operations of one kernel.
type family struct {
	name       string
	operations []operation
}

func (f *family) add(expression string, result shape, want func([][]float64) []interval, arguments ...shape) {
	f.operations = append(f.operations, operation{expression, result, arguments, want})
}

var typeMark = regexp.MustCompile(`\bT\b`)

// each adds an operation on scalars, and on vectors of them. T stands for the result's type.
func (f *family) each(expression string, result *scalar, want func(x []float64) interval, arguments ...*scalar) {
	for _, width := range []int{1, 2 + len(f.operations)/2%3} {
		var shapes []shape
		for _, argument := range arguments {
			shapes = append(shapes, argument.vector(width))
		}
		f.add(typeMark.ReplaceAllString(expression, result.vector(width).String()), result.vector(width), componentwise(width, want), shapes...)
	}
}

// componentwise repeats a scalar argument for each component.
func componentwise(width int, want func(x []float64) interval) func([][]float64) []interval {
	return func(arguments [][]float64) (results []interval) {
		for i := range width {
			var x []float64
			for _, argument := range arguments {
				x = append(x, argument[i%len(argument)])
			}
			results = append(results, want(x))
		}
		return results
	}
}

// rows is how many sets of arguments each operation gets. That is every pair of edges.
const rows = 1472

// argumentsAt combines edges in order in the first components, as far as the rows reach, and at random in the others.
func (o operation) argumentsAt(row int, source *rand.Rand) (arguments [][]float64) {
	combinations := 1
	for _, a := range o.arguments {
		combinations *= len(a.edges)
	}
	for _, a := range o.arguments {
		values := make([]float64, a.size())
		for i := range values {
			values[i] = a.edges[source.IntN(len(a.edges))]
		}
		if combinations <= rows {
			values[0], row = a.edges[row%len(a.edges)], row/len(a.edges)
		}
		arguments = append(arguments, values)
	}
	return arguments
}

// A mode says which arguments a compiler can tell to be the same for a whole workgroup. It has an index for the even ones and for the odd.
type mode struct {
	name      string
	indices   [2]string
	workgroup int
}

var (
	varying = mode{"varying", [2]string{"id.x", "id.x"}, 64}
	uniform = mode{"uniform", [2]string{"group.x", "group.x"}, 1}
	mixed   = mode{"mixed", [2]string{"id.x", "group.x"}, 1}
)

// kernel applies each operation to one row. Both buffers have a run of rows for each scalar.
func (f *family) kernel(m mode) (source string, outputs int) {
	var body strings.Builder
	inputs := 0
	for _, o := range f.operations {
		body.WriteString("{\n")
		for i, a := range o.arguments {
			var scalars []string
			for range a.size() {
				scalars = append(scalars, fmt.Sprintf(a.decode, fmt.Sprintf("input[%d + %s]", inputs*rows, m.indices[i%2])))
				inputs++
			}
			fmt.Fprintf(&body, "let %c = %s(%s);\n", 'a'+i, a, strings.Join(scalars, ", "))
		}
		fmt.Fprintf(&body, "let result: %s = %s;\n", o.result, o.expression)
		for i := range o.result.size() {
			fmt.Fprintf(&body, "output[%d + id.x] = %s;\n", outputs*rows, fmt.Sprintf(o.result.encode, "result"+o.result.accessor(i)))
			outputs++
		}
		body.WriteString("}\n")
	}
	if strings.Contains(body.String(), "f16") {
		source = "enable f16;\n"
	}
	return source + fmt.Sprintf(`@group(0) @binding(0) var<storage, read> input: array<u32>;
		@group(0) @binding(1) var<storage, read_write> output: array<u32>;
		@compute @workgroup_size(%d) fn main(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u) {
		%s}`, m.workgroup, &body), outputs
}

// A trial has an operation's arguments for each row, and what they may give.
type trial struct {
	operation
	given   [rows][][]float64
	allowed [rows][]interval
}

func (f *family) trials() (trials []*trial, input []uint32) {
	source := rand.New(rand.NewPCG(1, 2))
	for _, o := range f.operations {
		t := &trial{operation: o}
		for row := range rows {
			t.given[row] = o.argumentsAt(row, source)
			t.allowed[row] = o.want(t.given[row])
		}
		for i, a := range o.arguments {
			for component := range a.size() {
				for row := range rows {
					input = append(input, a.word(t.given[row][i][component]))
				}
			}
		}
		trials = append(trials, t)
	}
	return trials, input
}

// judge describes the first wrong result, if there is one.
func (t *trial) judge(output []uint32) string {
	bounded := false
	for row, allowed := range t.allowed {
		for i, want := range allowed {
			if got := t.result.value(output[i*rows+row]); !want.holds(got) {
				return fmt.Sprintf("for %v, scalar %d is %v, outside %v", t.given[row], i, got, want)
			}
			bounded = bounded || want != anything
		}
	}
	if !bounded {
		return "nothing was checked"
	}
	return ""
}

func TestBuiltinsAtTheirEdges(t *testing.T) {
	for _, d := range devices() {
		t.Run(d.name, func(t *testing.T) {
			families := []*family{integerFamily(i32), integerFamily(u32), floatFamily(f32), geometryFamily(f32), conversionFamily(f32), packingFamily()}
			if d.isCPU {
				families = append(families, floatFamily(f16), geometryFamily(f16), conversionFamily(f16))
			}
			checkFamilies(t, d, families)
		})
	}
}

// checkFamilies runs all their kernels in one go, which saves starting a browser for each.
func checkFamilies(t *testing.T, d device, families []*family) {
	var jobs []job
	var judges []func(result)
	for _, f := range families {
		trials, input := f.trials()
		for _, m := range d.modes {
			source, outputs := f.kernel(m)
			jobs = append(jobs, job{Source: source, Input: input, OutputWords: outputs * rows, Workgroups: [3]int{rows / m.workgroup, 1, 1}})
			judges = append(judges, func(r result) { judgeAll(t, f.name+", "+m.name, trials, r) })
		}
	}
	for i, r := range d.run(t, jobs) {
		judges[i](r)
	}
}

func judgeAll(t *testing.T, name string, trials []*trial, r result) {
	if r.Failure != "" {
		t.Errorf("%s: %s", name, r.Failure)
		return
	}
	for _, trial := range trials {
		if problem := trial.judge(r.Output); problem != "" {
			t.Errorf("%s: %s: %s", name, trial.operation, problem)
		}
		r.Output = r.Output[trial.result.size()*rows:]
	}
}
