package dialect_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/weft/internal/shader/dialect"
	"example.com/weft/internal/shader/random"
	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typing"
)

// What the programs compute is tested on devices, in gpu and in e2e/shaders.

func write(t *testing.T, source string, options dialect.Options) (*dialect.Program, error) {
	t.Helper()
	// This leaves out the analysis of uniformity, which the dialect need not pass.
	file, err := syntax.Parse(source, syntax.Options{})
	if err != nil {
		t.Fatal(err)
	}
	module, err := typing.Check(file, typing.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return dialect.Write(module, options)
}

func TestWhatIsWrittenIsWGSL(t *testing.T) {
	for seed := range uint64(50) {
		program, err := write(t, random.New(seed).Source, dialect.Options{})
		if err == nil {
			_, err = write(t, program.Source, dialect.Options{})
		}
		if err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func TestAnUnguardedShaderDoesOnlyWhatItSays(t *testing.T) {
	const source = `@group(0) @binding(0) var<storage, read_write> x: array<i32>;
		fn positive(i: i32) -> bool { return x[i] > 0; }
		@compute @workgroup_size(1) fn main() {
			let pair = array(x[0], x[1]); let second = 1u;
			x[2] = i32(f32((pair[second] / x[3] % x[4]) << u32(x[5]))) + i32(x[6] > 0 && positive(7));
		}`
	guarded, _ := write(t, source, dialect.Options{})
	plain, _ := write(t, source, dialect.Options{Unguarded: true})
	for _, work := range []string{"select(", "clamp(", "31u", "if "} {
		if !strings.Contains(guarded.Source, work) || strings.Contains(plain.Source, work) {
			t.Errorf("%q should be in the first and not the second:\n%s\n%s", work, guarded.Source, plain.Source)
		}
	}
	if strings.Contains(plain.Source, "var ") {
		t.Errorf("a known index has put an array in memory:\n%s", plain.Source)
	}
}

func TestCopiesOfFunctionsAreBounded(t *testing.T) {
	const levels = 16
	var parameters, passed []string
	for i := range levels {
		parameters, passed = append(parameters, fmt.Sprintf("p%d: ptr<private, u32>", i)), append(passed, fmt.Sprint("p", i))
	}
	list := strings.Join(parameters, ", ")
	// Each level passes one of two variables in another place, which doubles the ways to call the next.
	source := "var<private> a: u32; var<private> b: u32; fn f0(" + list + ") {}\n"
	for i := range levels {
		rest := strings.Join(passed[:levels-1], ", ")
		source += fmt.Sprintf("fn f%d(%s) { f%d(&a, %s); f%[3]d(&b, %[4]s); }\n", i+1, list, i, rest)
	}
	source += fmt.Sprintf("@compute @workgroup_size(1) fn main() { f%d(%s); }", levels, strings.Repeat("&a, ", levels))
	if _, err := write(t, source, dialect.Options{}); err == nil || !strings.Contains(err.Error(), "copies") {
		t.Errorf("got %v", err)
	}
}
