package wgsl_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"example.com/weft/gpu/wgsl"
	reader "example.com/weft/internal/wgsl"
)

const mainFn = "\n@compute @workgroup_size(1) fn main() {}"

func readEntry(source, name string, constants map[string]float64) (*wgsl.Entry, error) {
	m, err := wgsl.Parse(source)
	if err != nil {
		return nil, err
	}
	return m.Entry(name, constants)
}

func mustEntry(t testing.TB, source, name string, constants map[string]float64) *wgsl.Entry {
	t.Helper()
	e, err := readEntry(source, name, constants)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// structS returns the type that the declarations call S.
func structS(t testing.TB, declarations string) *wgsl.Type {
	t.Helper()
	return mustEntry(t, declarations+"@group(0) @binding(0) var<storage> bound: S;"+mainFn, "", nil).Bindings[0].Type
}

func TestLayout(t *testing.T) {
	for source, want := range map[string]string{
		"struct S { a: vec3f, b: f32, c: u32 }":                                                  "0 12 16 size 32 align 16",
		"struct S { a: f32, b: vec3<f32> }":                                                      "0 16 size 32 align 16",
		"struct S { a: f16, b: vec3h, c: mat3x3h }":                                              "0 8 16 size 40 align 8",
		"struct S { a: mat3x3f, b: mat4x2f, c: mat2x3<f32>, }":                                   "0 48 80 size 112 align 16",
		"struct S { @size(20) a: u32, @align(32) b: atomic<i32> }":                               "0 32 size 64 align 32",
		"struct S { a: u32, b: array<T, N * 2> } struct T { v: vec2f, w: f32 } const N = 1 + 1;": "0 8 size 72 align 8",
		"alias V = vec3<F>; alias F = f32; struct S { a: array<V,2>, b: F }":                     "0 32 size 48 align 16",
		"struct vec3f { x: f32 } struct S { a: f32, b: vec3f }":                                  "0 4 size 8 align 4",
		"/* a /* nested */ struct S {} */ struct S { n: u32, // }\n items: array<vec4f> }":       "0 16 size 16 align 16",
		"struct S { a: array<array<u32,2>,(8>>1)>, größe: f32 }":                                 "0 32 size 36 align 4",
	} {
		s := structS(t, source)
		got := ""
		for _, m := range s.Members {
			got += fmt.Sprint(m.Offset, " ")
		}
		if got += fmt.Sprint("size ", s.Size, " align ", s.Align); got != want {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestConstantExpressions(t *testing.T) {
	const shared = `const v = vec3(2, 3, 4); const list = array(5u, 6, 7); struct P { a: f32, b: vec2i }
		const p = P(7, vec2(8, 9)); const big: u32 = 0xFFFFFFFF; const m = mat2x2f(1, 2, 3, 4);`
	for expression, want := range map[string]int{
		"1 + 2 * 3": 7, "(1u << 4) - 0x3": 13, "7 / 2": 3, "u32(7.0 / 2.0 * 2)": 7, "-7 % 4 + 10": 7, "0x1f": 31,
		"v.y * v[2]": 12, "(v * 2).zyx.x": 8, "list[1]": 6, "p.b.y": 9, "u32(p.a / 2 * 2)": 7, "big + 3u": 2,
		"max(3, min(9, 5))": 5, "clamp(99, 1, 6)": 6, "select(1, 2, v.x < 3 && !false)": 2, "dot(v, v)": 29,
		"u32(ceil(log2(1000.0)))": 10, "u32(pow(2, 5))": 32, "countOneBits(255u)": 8, "firstLeadingBit(64u)": 6,
		"i32(1e1f)": 10, "u32(0x1p3)": 8, "abs(-3i)": 3, "~big + 1": 1, "bitcast<u32>(1f) >> 23": 127,
		"array<u32, 1000000000>()[7] + 1": 1, "u32(m[1].x)": 3, "vec4u(v.xy, 1, 9).w": 9, "u32(all(v > vec3(1)))": 1,
		strings.Repeat("1 + ", 5000) + "1": 5001,
	} {
		if got := structS(t, shared+"alias S = array<u32, ("+expression+")>;").Len; got != want {
			t.Errorf("%.60s = %d, want %d", expression, got, want)
		}
	}
}

func TestUsedBindings(t *testing.T) {
	const shared = `@group(0) @binding(0) var<storage> a: u32; @group(1) @binding(0) var<uniform> b: u32;
		@group(0) @binding(0) var<storage> c: u32; struct T { a: u32 }
		fn viaHelper() -> u32 { return b; } fn shadowed(a: u32) -> u32 { return a; }
		@compute @workgroup_size(1) fn other() { _ = c; }`
	for body, want := range map[string]string{
		"": "", "_ = a;": "a", "_ = viaHelper();": "b", "_ = shadowed(1);": "", "let a = 1; _ = a;": "",
		"let a = a;": "a", "{ var<function> a: u32; } _ = a;": "a", "var t: T; _ = t.a;": "", "// a\n/* b */": "",
		"for (var a = 0; a < 1; a++) { _ = a; }": "", "for (var a = 0; a < 1; a++) {} _ = a;": "a",
		"loop { let b = 1; continuing { break if b > 0; } }": "", "let viaHelper = 1; _ = viaHelper;": "",
		"if (1 < a) { _ = b > 2; }": "ab",
	} {
		got := ""
		for _, b := range mustEntry(t, shared+"@compute @workgroup_size(1) fn main() {"+body+"}", "main", nil).Bindings {
			if b.Used {
				got += b.Name
			}
		}
		if got != want {
			t.Errorf("%q uses %q, want %q", body, got, want)
		}
	}
}

func TestOverrides(t *testing.T) {
	const source = `@id(7) override width: u32 = 8; override height = width / 2; override gain: f32;
		var<workgroup> tile: array<f32, width * height>;
		@compute @workgroup_size(width, height) fn main() { tile[0] = gain; workgroupBarrier(); }`
	e := mustEntry(t, source, "", map[string]float64{"width": 16, "gain": 0.5})
	if e.WorkgroupSize != [3]int{16, 8, 1} || e.WorkgroupBytes != 512 || !e.Cooperative {
		t.Errorf("got %+v", e)
	}
	if p, _ := reader.Rewrite(e, reader.Variant{}); !reflect.DeepEqual(p.Constants, map[string]float64{"7": 16, "gain": 0.5}) {
		t.Errorf("constants are %v", p.Constants)
	}
	for want, constants := range map[string]map[string]float64{
		"'gain' has no default": nil, `no override "gian"`: {"gian": 1}, "cannot hold -1": {"gain": 1, "7": -1},
		"cannot hold 1.5": {"gain": 1, "width": 1.5}, "cannot hold 1e+40": {"gain": 1e40},
	} {
		_, err := readEntry(source, "", constants)
		wantProblem(t, err, wgsl.BadArgument, want)
	}
}

func TestAnOverridesTypeNeedsNoValue(t *testing.T) {
	const shared = `override n: u32 = 1; const v = vec2(1, 2); struct P { a: f32, b: vec2u } const list = array(P(), P());`
	for expression, want := range map[string]string{
		"1.0 / f32(n - 1)": "f32", "tanh(0.5)": "f32", "sqrt(4)": "f32", "abs(-4)": "i32", "n << 2": "u32", "1 << n": "i32",
		"1 + 2 * n": "u32", "sinh(1.0) > 1": "bool", "v.x + 0.5": "f32", "list[n].b.x": "u32", "select(1, 2, n > 0)": "i32",
		"pack4x8unorm(vec4f())": "u32", "unpack4xI8(n).x": "i32", "frexp(1.5f).exp": "i32", "modf(1.5h).fract": "f16",
		"determinant(mat2x2(1, 2, 3, 4))": "f32", "ldexp(1, i32(n))": "f32", "extractBits(-5, n, n)": "i32",
		"bitcast<vec2h>(n).y": "f16", "!true": "bool", strings.Repeat("1 + ", 5000) + "n": "u32",
	} {
		source := shared + "override x = " + expression + ";" + mainFn
		mustEntry(t, source, "", nil)
		_, err := readEntry(source, "", map[string]float64{"x": 1e300})
		wantProblem(t, err, wgsl.BadArgument, "'x' is "+want+",")
	}
	_, err := readEntry("override a = b; override b = a;"+mainFn, "", nil)
	wantProblem(t, err, wgsl.BadSource, "depends on itself")
	_, err = readEntry("override a = u32(tanh(9.0)); @compute @workgroup_size(a) fn main() {}", "", nil)
	wantProblem(t, err, wgsl.BadSource, "cannot evaluate 'tanh'")
}

func TestOnlySampledTexturesAreFiltered(t *testing.T) {
	const shared = `@group(0) @binding(0) var a: texture_2d<f32>; @group(0) @binding(1) var b: texture_2d<f32>;
		@group(0) @binding(2) var s: sampler; const red = 0;
		fn load(t: texture_2d<f32>) -> vec4f { return textureLoad(t, vec2u(), 0); }
		fn sample(at: vec2f, b: texture_2d<f32>) -> vec4f { return textureSampleLevel(b, s, at, 0); }
		fn both(x: texture_2d<f32>, y: texture_2d<f32>) -> vec4f { return load(x) + sample(vec2<f32>(1, 2), y); }`
	for body, want := range map[string]string{
		"_ = load(a); _ = s;": "", "_ = load(a) + sample(vec2f(), b);": "b", "_ = both(b, (a));": "a",
		"_ = textureGather(red, a, s, vec2f());": "a", "let c = 1; _ = textureGather(c, b, s, load(a).xy);": "b",
		"let t = a; { let t: texture_2d<f32> = b; _ = load(t); } let u = t; _ = sample(vec2f(), u);": "a",
		"_ = sample(sample(vec2f(), a).xy, b);":                                                      "ab",
	} {
		got := ""
		for _, b := range mustEntry(t, shared+"@compute @workgroup_size(1) fn main() {"+body+"}", "", nil).Bindings {
			if b.Filtered {
				got += b.Name
			}
		}
		if got != want {
			t.Errorf("%q filters %q, want %q", body, got, want)
		}
	}
}

func wantProblem(t *testing.T, err error, problem wgsl.Problem, text string) {
	t.Helper()
	var e *wgsl.Error
	if !errors.As(err, &e) || e.Problem != problem || !strings.Contains(e.Error(), text) {
		t.Errorf("got %.200v, want problem %d with %q", err, problem, text)
	}
}

func TestMistakesHaveAPosition(t *testing.T) {
	for source, want := range map[string]string{
		"\uFEFFstruct S {\r\n  a: f32\r\n  b: f32 }":          "3:3: expected '}'",
		"/* 😀 */ @group(0) @binding(0) var<uniform> u: Nope;": "1:48: 'Nope' is not a type",
		"\n/* open":              "2:1: this comment is never closed",
		"fn f() { let x = (1; }": "1:22: expected ')'",
		"var<uniform> u: f32;":   "needs both @group and @binding",
		"alias A = A; @group(0) @binding(0) var<uniform> u: A;": "depends on itself",
		"const a = 1; const a = 2;":                             "1:20: 'a' is declared twice",
	} {
		_, err := readEntry(source+mainFn, "", nil)
		wantProblem(t, err, wgsl.BadSource, want)
	}
	if got := wgsl.Line("\uFEFFa\r\nb\u2028c", 2) + wgsl.Line("a\r\nb\u2028c", 3); got != "bc" {
		t.Errorf("lines are %q", got)
	}
}

func TestLimits(t *testing.T) {
	var constants, structs strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&constants, "const c%d = c%d;", i, i+1)
		fmt.Fprintf(&structs, "struct S%d { a: S%d }", i, i+1)
	}
	for _, source := range []string{
		strings.Repeat(" ", wgsl.MaxSourceBytes),
		"const a = " + strings.Repeat("(", 100000),
		"const a = " + strings.Repeat("- ", 100000),
		"fn f() " + strings.Repeat("{", 100000),
		"alias A = " + strings.Repeat("array<", 1000) + "f32" + strings.Repeat(",1>", 1000) + ";",
		constants.String() + "const c5000 = 1; @group(c0) @binding(0) var<uniform> u: f32;",
		structs.String() + "alias S5000 = f32; @group(0) @binding(0) var<uniform> u: S0;",
	} {
		_, err := readEntry(source+mainFn, "", nil)
		wantProblem(t, err, wgsl.PastLimit, "")
	}
}

// BenchmarkRead shows that time is linear in the source: MB/s should not fall with size.
func BenchmarkRead(b *testing.B) {
	for _, functions := range []int{100, 1000, 10000} {
		var source strings.Builder
		source.WriteString("@compute @workgroup_size(1) fn main() { step0(); }")
		for i := range functions {
			fmt.Fprintf(&source, `const n%[1]d = %[1]d + 1; struct S%[1]d { a: vec3f, b: array<f32, n%[1]d> }
				@group(0) @binding(%[1]d) var<storage> v%[1]d: S%[1]d;
				fn step%[1]d() { for (var i = 0; i < 4; i++) { let x = v%[1]d.b[i]; } step%[2]d(); }`, i, i+1)
		}
		b.Run(fmt.Sprint(source.Len()/1000, "KB"), func(b *testing.B) {
			b.SetBytes(int64(source.Len()))
			for b.Loop() {
				mustEntry(b, source.String(), "", nil)
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`enable f16; override n: u32 = 4; override k = n * 2; override z = tanh(f32(k)); var<private> p: f32 = z; const v = vec3(1, 2, 3); alias T = texture_2d<f32>;
		struct In { @builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) i: u32 }
		struct S { @size(32) a: mat2x2f, @align(16) b: array<atomic<u32>, max(v.y, array(1, 2)[1]) << 1>, c: array<f16> }
		@group(0) @binding(0) var<storage, read_write> s: S; @group(1) @binding(u32(dot(v, v))) var t: T;
		@compute @workgroup_size(n, select(1, 2, k > 3)) fn main(in: In) {
			for (var<function> i = 0u; i < arrayLength(&s.c); i++) { @diagnostic(off, x) { let t = textureGather(p, t, t); } } }`)
	f.Fuzz(func(t *testing.T, source string) {
		m, err := wgsl.Parse(source)
		if err != nil {
			return
		}
		structs, _ := m.Structs()
		for _, s := range structs {
			for _, member := range s.Members {
				if member.Offset+member.Type.Size > s.Size {
					t.Fatalf("%s.%s lies outside its struct", s, member.Name)
				}
			}
		}
		if e, err := m.Entry("", nil); err == nil {
			_, _ = reader.Rewrite(e, reader.Variant{Grid: true, Excess: map[string]int{"s": 1}})
			if p, _ := reader.Rewrite(e, reader.Variant{}); p.Source != strings.TrimPrefix(source, "\uFEFF") {
				t.Fatal("the plain variant changed the source")
			}
		}
	})
}
