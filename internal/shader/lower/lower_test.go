package lower_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/weft/internal/shader"
	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/lower"
	"example.com/weft/internal/shader/typed"
)

func lowered(t *testing.T, declarations, body string, options lower.Options) (*lower.Program, error) {
	t.Helper()
	module, err := shader.Check(declarations+`
		@group(0) @binding(0) var<storage, read_write> y: array<f32>;
		@compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {`+body+"}", shader.Options{Debug: options.Check})
	if err != nil {
		t.Fatal(err)
	}
	return lower.Lower(module, options)
}

func count(list []*flat.Value, op flat.Op) (n int) {
	flat.Walk(list, func(v *flat.Value) {
		if v.Op == op {
			n++
		}
	})
	return n
}

func TestWhatIsLeftOfAKernel(t *testing.T) {
	for _, c := range []struct {
		name, declarations, body string
		op                       flat.Op
		want                     int
	}{
		{"unused components", "", "y[i] = (vec4f(y[0], 1, 2, 3) * f32(i)).x;", flat.FMul, 1},
		{"inlined calls", "fn twice(x: f32) -> f32 { return 2 * x; }", "y[i] = twice(twice(y[i]));", flat.FMul, 2},
		{"fixed indices", "", "var a: array<f32, 4>; let n = 1; a[n] = f32(i); y[i] = a[1] + a[2];", flat.Load, 0},
		{"other indices", "", "var a: array<f32, 4>; a[i] = 1; y[i] = a[1] + a[2];", flat.Load, 2},
		{"a constant table", "const table = array(1f, 2f, 3f);", "y[i] = table[i];", flat.Store, 1},
		{"checks that are off", "", "y[i] = 1;\n// @assert(i < 8)\n", flat.Record, 0},
	} {
		program, err := lowered(t, c.declarations, c.body, lower.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := count(program.Body, c.op); got != c.want {
			t.Errorf("%s: %d instructions of the operation %d, want %d", c.name, got, c.op, c.want)
		}
	}
}

func TestAVariableIsReadInALoopOnlyIfThatMayChangeIt(t *testing.T) {
	const declarations = "var<private> own: f32; fn grow(p: ptr<function, f32>) { *p += 1; } fn touch() { own += 1; }"
	for inLoop, want := range map[string]int{
		"y[n] = sqrt(v);":                                 0,
		"y[n] = sqrt(v); if (n == 3) { v = 2; }":          1,
		"y[n] = sqrt(v); grow(&v);":                       1,
		"y[n] = sqrt(own); touch();":                      1,
		"y[n] = sqrt(v); loop { v += 1; break; }":         1,
		"y[n] = sqrt(v); switch n { default { v = 3; } }": 1,
	} {
		program, err := lowered(t, declarations, "var v = y[9]; for (var n = 0; n < 8; n++) {"+inLoop+"}", lower.Options{})
		if err != nil {
			t.Fatal(err)
		}
		got := 0
		flat.Walk(program.Body, func(v *flat.Value) {
			if v.Op == flat.Loop {
				got += count(v.Body, flat.Sqrt)
			}
		})
		if got != want {
			t.Errorf("%s: the loop takes %d roots, want %d", inLoop, got, want)
		}
	}
}

func TestEachCheckHasASite(t *testing.T) {
	program, err := lowered(t, "", "y[i] += 1;\n// @print(i)\n", lower.Options{Check: true, Finite: true})
	if err != nil {
		t.Fatal(err)
	}
	var kinds []lower.SiteKind
	for _, site := range program.Sites {
		kinds = append(kinds, site.Kind)
	}
	want := []lower.SiteKind{lower.ReadOutOfBounds, lower.Reading, lower.WriteOutOfBounds, lower.Writing, lower.NotFinite, lower.Printing}
	if !slices.Equal(kinds, want) {
		t.Errorf("the sites are %v, want %v", kinds, want)
	}
}

func TestLimits(t *testing.T) {
	var doubling strings.Builder
	doubling.WriteString("fn g0(x: f32) -> f32 { return x * x + 1; }\n")
	for n := range 40 {
		fmt.Fprintf(&doubling, "fn g%d(x: f32) -> f32 { return g%d(g%[2]d(x)); }\n", n+1, n)
	}
	for want, c := range map[string]struct{ declarations, body string }{
		"too large":         {doubling.String(), "y[i] = g40(y[i]);"},
		"more than 256 KiB": {"", "var a: array<f32, 60000>; var b: array<f32, 60000>; y[i] = a[i] + b[i];"},
	} {
		_, err := lowered(t, c.declarations, c.body, lower.Options{})
		if refusal, ok := errors.AsType[*typed.Error](err); !ok || !strings.Contains(refusal.Message, want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
