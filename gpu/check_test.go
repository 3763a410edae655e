package gpu_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/weft/gpu"
)

// plantedHead is the five lines ahead of each planted body.
const plantedHead = `struct Table { at: array<vec4f, 4>, four: u32 }
@group(0) @binding(0) var<storage, read> x: array<f32>; @group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<uniform> table: Table; @group(0) @binding(3) var<storage, read_write> sum: atomic<u32>;
var<workgroup> tile: array<f32, 8>; var<workgroup> count: atomic<u32>; var<workgroup> one: f32; var<private> own: array<f32, 4>;
@compute @workgroup_size(8) fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) i: u32, @builtin(workgroup_id) group: vec3u) {
`

// A planted bug is a body in which «wrong|right» has the bug and its mend. The finding is on the body's last line.
type planted struct {
	name, body string
	// mentions are parts of the message.
	mentions []string
}

var plantedBugs = []planted{
	{"a read past a buffer", "y[id.x] = x[id.x« + 1|»];", []string{"reads x[16]", "length of x is 16", "(15, 0, 0)"}},
	{"a write past a buffer", "y[id.x« + 3|»] = 1;", []string{"writes y[16]", "(13, 0, 0)"}},
	{"a negative index", "y[id.x] = x[«i32(id.x) - 1|max(i32(id.x) - 1, 0)»];", []string{"x[-1]", "(0, 0, 0)"}},
	{"past a uniform's array", "y[id.x] = table.at[i« + 0|% 4»].x;", []string{"table.at[4]", "(4, 0, 0)"}},
	{"past a workgroup's array", "tile[«id.x|i»] = 1;", []string{"tile[8]", "(8, 0, 0)"}},
	{"past a private array", "own[table.four« + 0| - 1»] = 1;", []string{"own[4]"}},
	{"past a function's array", "var a: array<f32, 3>;\nfor (var k = 0; k «<=|<» 3; k++) { a[k] = 1; }", []string{"a[3]"}},
	{"past a vector", "var v = vec3f();\ny[id.x] = v[i % «4|3»];", []string{"v[3]"}},
	{"past a matrix", "var m = mat2x2f();\ny[id.x] = m[i % «3|2»].x;", []string{"m[2]"}},
	{"past the end through a pointer", "let p = &y;\n(*p)[id.x« * 2|»] = 1;", []string{"y[16]"}},

	{"two writes in one subgroup", "y[«id.x / 2|id.x»] = f32(id.x);", []string{"race", "y[0]", "(0, 0, 0)", "(1, 0, 0)"}},
	{"two writes in one workgroup", "if (i == 0 || i == 7) {\ny[«group.x|id.x»] = f32(i); }", []string{"race", "(0, 0, 0)", "(7, 0, 0)"}},
	{"two writes in two workgroups", "y[«i|id.x»] = f32(id.x);", []string{"race", "(0, 0, 0)", "(8, 0, 0)"}},
	{"a sum without atomics", "«y[0] += 1|atomicAdd(&sum, 1)»;", []string{"race", "y[0]"}},
	{"a read of another workgroup's write", "y[id.x] = 1;\nstorageBarrier();\nlet v = y[«i|id.x ^ 1»];", []string{"race", "line 6"}},
	{"a write of what another workgroup read", "let v = y[«i + 8|id.x»];\nstorageBarrier();\nif (group.x == 1) { y[id.x] = v + 1; }",
		[]string{"race", "line 6"}},
	{"one workgroup variable, many writers", "«|if (i == 0)» { one = f32(i); }", []string{"race", "writes one"}},
	{"no barrier after a write", "tile[i] = x[id.x];\n«|workgroupBarrier();»\ny[id.x] = tile[7 - i];", []string{"race", "tile[4]", "line 6"}},
	{"no barrier after a read", "tile[i] = 1;\nworkgroupBarrier();\nlet v = tile[7 - i];\n«|workgroupBarrier();»\ntile[i] = v;",
		[]string{"race", "tile[3]", "line 8"}},
	{"no barrier in a reduction", "tile[i] = 1;\nworkgroupBarrier();\n" +
		"for (var s = 4u; s > 0; s /= 2) { if (i < s) { tile[i] += tile[i + s]; } «|workgroupBarrier();» }", []string{"race", "tile[2]"}},
	{"a storage barrier for workgroup memory", "tile[i] = 1;\n«storage|workgroup»Barrier();\ny[id.x] = tile[7 - i];",
		[]string{"race", "tile[7]", "line 6"}},
	{"a workgroup barrier for storage", "y[id.x] = 1;\n«workgroup|storage»Barrier();\ntile[i] = y[id.x ^ 7];",
		[]string{"race", "y[7]", "line 6"}},

	{"a NaN", "y[id.x] = sqrt(x[id.x]« - 1|»);", []string{"NaN in y[0]", "(0, 0, 0)"}},
	{"an infinity", "y[id.x] = 1 / (x[id.x] - «9|0.5»);", []string{"infinity in y[9]", "(9, 0, 0)"}},
	{"an assertion", "atomicAdd(&count, 1);\n// @assert(id.x «<|<=» 15)", []string{"assert", "(15, 0, 0)"}},
}

// variant returns the source with the first or the second choice of each «wrong|right».
func (p planted) variant(mended bool) string {
	source := plantedHead
	for rest := p.body; rest != ""; {
		plain, choices, _ := strings.Cut(rest, "«")
		choices, rest, _ = strings.Cut(choices, "»")
		choice, right, _ := strings.Cut(choices, "|")
		if mended {
			choice = right
		}
		source += plain + choice
	}
	return source + "\n}"
}

func TestPlantedBugsAreFoundAndTheirTwinsPass(t *testing.T) {
	d := open(t, gpu.Check(gpu.CheckOptions{NonFinite: true})).Device
	x := []float32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
	table := struct {
		At   [4]gpu.Vec4
		Four uint32
	}{Four: 4}
	for _, bug := range plantedBugs {
		t.Run(bug.name, func(t *testing.T) {
			r := rig{t, d}
			run := func(k *gpu.Kernel) error {
				r.run(k, gpu.Args{"x": x, "y": alloc[float32](r, 16), "table": table, "sum": alloc[uint32](r, 1)}, gpu.Workgroups(2))
				return r.Synchronize(t.Context())
			}
			r.ok(run(r.compile(bug.variant(true))))

			k := r.compile(bug.variant(false), gpu.Label("planted"))
			err := run(k)
			r.fails(err, gpu.ErrCheck, bug.mentions...)
			var found *gpu.Error
			if errors.As(err, &found); found.Kernel != "planted" || found.Line != 6+strings.Count(bug.body, "\n") {
				t.Errorf("it is placed in %q at line %d: %v", found.Kernel, found.Line, err)
			}
			if again := run(k); again == nil || again.Error() != err.Error() {
				t.Errorf("first %v, and then %v", err, again)
			}
		})
	}
}

func TestAFindingKeepsItsPlaceInARewrittenKernel(t *testing.T) {
	r := open(t, gpu.Check(gpu.CheckOptions{}))
	const source = `@group(0) @binding(0) var<storage, read> none: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;
@compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3u) { let n = arrayLength(&none); y[id.x + n] = 1; }`
	// So many workgroups would be folded into rows on a GPU.
	const length = 140_000
	k, none := r.compile(source), alloc[uint32](r, 0)
	for _, grid := range []gpu.Grid{gpu.Threads(length + 1), gpu.ThreadsFrom(upload(r, []uint32{length + 1}))} {
		r.run(k, gpu.Args{"none": none, "y": alloc[uint32](r, length)}, grid)
		err := r.Synchronize(t.Context())
		r.fails(err, gpu.ErrCheck, "(140000, 0, 0)", "arrayLength(&none); y[id.x + n]")
		var found *gpu.Error
		errors.As(err, &found)
		if at := strings.Split(source, "\n")[found.Line-1][found.Column-1:]; !strings.HasPrefix(strings.TrimPrefix(at, "y"), "[id.x + n]") {
			t.Errorf("it points at %q", at)
		}
	}
}

func TestPaddingIsOutOfBounds(t *testing.T) {
	r := open(t, gpu.Check(gpu.CheckOptions{}))
	k := r.compile(`enable f16;
		@group(0) @binding(0) var<storage, read_write> y: array<f16>;
		@compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) { y[id.x] = 1; }`)
	for _, length := range []int{4, 3, 1, 0} {
		y := alloc[gpu.Float16](r, length)
		r.run(k, gpu.Args{"y": y}, gpu.Threads(length))
		r.ok(r.Synchronize(t.Context()))
		r.run(k, gpu.Args{"y": y}, gpu.Threads(length+1))
		r.fails(r.Synchronize(t.Context()), gpu.ErrCheck, fmt.Sprint("the length of y is ", length))
		r.ok(y.Close())
	}
}

func TestPrintingIsCapped(t *testing.T) {
	var lines []gpu.Printed
	r := open(t, gpu.Check(gpu.CheckOptions{OnPrint: func(p gpu.Printed) { lines = append(lines, p) }}))
	k := r.compile(`@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
		// @print("twice", 2 * id.x)
	}`, gpu.Label("count"))
	const threads = 100_000
	r.run(k, nil, gpu.Threads(threads))
	r.ok(r.Synchronize(t.Context()))
	if want := (gpu.Printed{Kernel: "count", Line: 2, Invocation: [3]uint32{5}, Text: "twice 10"}); !slices.Contains(lines, want) {
		t.Fatalf("%d lines lack %v", len(lines), want)
	}
	if last := lines[len(lines)-1]; len(lines) > threads/10 || last.Line != 0 || !strings.Contains(last.Text, "more lines") {
		t.Errorf("the last of %d lines is %v", len(lines), last)
	}
}

func TestABufferThatOnlyACommentUsesIsExplained(t *testing.T) {
	r := open(t, gpu.Check(gpu.CheckOptions{}))
	source := "@group(0) @binding(0) var<storage> x: u32; @compute @workgroup_size(1) fn main() {\n// @assert(x == 1)\n"
	r.fails(errorOf(r.Compile(t.Context(), source+"}")), gpu.ErrCompile, "_ = &x;")
	r.run(r.compile(source+"_ = &x; }"), gpu.Args{"x": uint32(1)}, gpu.Threads(1))
	r.ok(r.Synchronize(t.Context()))
}
