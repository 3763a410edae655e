package shader_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/weft/internal/shader"
	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
	"example.com/weft/internal/shader/verdicts"
)

func TestVerdicts(t *testing.T) {
	for _, p := range verdicts.All() {
		_, err := shader.Check(p.Source, shader.Options{})
		if e, refused := errors.AsType[*typed.Error](err); refused != (p.ErrorLine != 0) || refused && e.Line != p.ErrorLine {
			t.Errorf("%s\nwant an error on line %d, and got %v", p.Name, p.ErrorLine, err)
		}
	}
}

func TestMessagesSayWhatToChange(t *testing.T) {
	for text, want := range map[string]string{
		"f = u;":                          "the value assigned to 'f' must be f32, not u32; convert it with f32(...)",
		"f = f * u;":                      "'*' cannot stand between f32 and u32; convert one of them, as with f32(...)",
		"let count = 1; i = cuont;":       "there is no name 'cuont'; did you mean 'count'?",
		"workGroupBarrier();":             "there is no function 'workGroupBarrier'; did you mean 'workgroupBarrier'?",
		"var a: float;":                   "there is no type 'float'; WGSL has 'f32'",
		"ro[0] = 1;":                      "'ro' is read-only; declare it with <storage, read_write>",
		"let a = 1; a = 2;":               "'a', declared on line 9, cannot be changed: only a 'var' can",
		"u = arrayLength(uni);":           "'arrayLength' takes a pointer, not vec4<u32>; put & before the variable",
		"f = sqrt(i);":                    "'sqrt' cannot take (i32); it takes (T), where T is a scalar or a vector of f32 or f16",
		"if v > v {}":                     "a condition must be bool, not vec3<bool>; use all() or any()",
		"_ = 1h;":                         "f16 needs 'enable f16;' at the top of the source",
		"var<immediate> a: u32; § _ = a;": "'var<immediate>' needs a browser's GPU, and is not available on this device",
	} {
		_, err := shader.Check(verdicts.New("", text).Source, shader.Options{})
		if e, ok := errors.AsType[*typed.Error](err); !ok || e.Message != want {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestAnExtensionThatTheDeviceLacks(t *testing.T) {
	_, err := shader.Check(verdicts.New("", "enable f16; §").Source, shader.Options{Lacks: []string{"f16"}})
	if err == nil || err.Error() != "1:8: this device lacks the extension 'f16'" {
		t.Errorf("got %v", err)
	}
}

// lines repeats a format, whose %[1]d is the number of the repeat, and %[2]s the next number.
func lines(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format+"%.0[2]s\n", i, fmt.Sprint(i+1))
	}
	return text.String()
}

func TestShortSourcesOfHugeThingsAreRefused(t *testing.T) {
	for name, text := range map[string]string{
		"a constant that doubles":  "const a0 = 1;" + lines(28, "const a%[2]s = array(a%[1]d, a%[1]d);") + "§",
		"a chain of declarations":  lines(5000, "const a%[1]d = a%[2]s;") + "const a5000 = 1; §",
		"a chain of calls":         "fn g0() {}" + lines(5000, "fn g%[2]s() { g%[1]d(); }") + "§ g5000();",
		"variables times branches": lines(5000, "var a%[1]d = 0;") + strings.Repeat("if b {}", 5000),
	} {
		_, err := shader.Check(verdicts.New("", text).Source, shader.Options{})
		if e, ok := errors.AsType[*typed.Error](err); !ok || e.Problem != syntax.PastLimit {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, p := range verdicts.All() {
		if _, text, _ := strings.Cut(p.Name, ": "); p.ErrorLine == 0 {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		module, err := shader.Check(verdicts.New("", text).Source, shader.Options{Debug: true})
		if _, ours := errors.AsType[*typed.Error](err); ours == (module != nil) {
			t.Fatalf("got %v and %v", module, err)
		}
	})
}

func BenchmarkKernelOf200Lines(b *testing.B) {
	source := verdicts.New("", lines(40, `let a%[1]d = vec3f(f32(lid), v.xy * 0.5) + m * vec2(f, %[1]d);
		for (var k = 0u; k < uni.x; k++) { rw[k * 4 + lid] += u32(clamp(dot(a%[1]d, v), 0, 255)) >> 1; } workgroupBarrier();`)).Source
	b.ReportAllocs()
	for b.Loop() {
		if _, err := shader.Check(source, shader.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
