package typing_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
	"example.com/weft/internal/shader/typing"
)

func check(source string, options typing.Options) (*typed.Module, error) {
	file, err := syntax.Parse(source, syntax.Options{Debug: true})
	if err != nil {
		return nil, err
	}
	return typing.Check(file, options)
}

func mustCheck(t *testing.T, source string, options typing.Options) *typed.Module {
	t.Helper()
	module, err := check(source, options)
	if err != nil {
		t.Fatalf("%v, in %s", err, source)
	}
	return module
}

func kernel(body string) string { return "@compute @workgroup_size(1) fn main() { " + body + " }" }

func showType(t *typed.Type) string {
	switch t.Kind {
	case typed.Vector, typed.Matrix, typed.Array:
		return fmt.Sprint(t.Count, "*", showType(t.Element))
	case typed.Struct:
		return t.Name
	}
	return []string{"bool", "i32", "u32", "f32", "f16"}[t.Kind]
}

func showConstant(c *typed.Constant) string {
	if c.Bits == nil {
		return showType(c.Type) + ":0"
	}
	var parts []string
	for _, bits := range c.Bits {
		switch {
		case c.Type.Kind == typed.Struct || c.Type.Scalar() == typed.I32:
			parts = append(parts, fmt.Sprint(int32(bits)))
		case c.Type.Scalar() >= typed.F32:
			parts = append(parts, fmt.Sprint(math.Float32frombits(bits)))
		default:
			parts = append(parts, fmt.Sprint(bits))
		}
	}
	return showType(c.Type) + ":" + strings.Join(parts, ",")
}

// show writes a part of the typed form in a few letters.
func show(node any) string {
	switch n := node.(type) {
	case nil:
		return "-"
	case []typed.Statement:
		return "{" + showAll(n, "; ") + "}"
	case *typed.Constant:
		return showConstant(n)
	case *typed.Name:
		return n.Value.Name
	case *typed.Address:
		return "&" + n.Variable.Name
	case *typed.Load:
		return "load(" + show(n.Pointer) + ")"
	case *typed.Index:
		return show(n.Base) + "[" + show(n.Index) + "]"
	case *typed.Field:
		return fmt.Sprint(show(n.Base), ".", n.Member)
	case *typed.Swizzle:
		return fmt.Sprint(show(n.Base), ".", n.Components)
	case *typed.Binary:
		return fmt.Sprintf("(%s %s %s)", show(n.Left), n.Operator, show(n.Right))
	case *typed.Construct:
		return showType(n.Type) + "(" + showAll(n.Arguments, ", ") + ")"
	case *typed.Convert:
		return show(n.Operand) + " as " + showType(n.Type)
	case *typed.Builtin:
		return n.Name + "(" + showAll(n.Arguments, ", ") + ")"
	case *typed.Let:
		return "let " + n.Value.Name + " = " + show(n.Initial)
	case *typed.Var:
		return "var " + n.Variable.Name + " = " + show(n.Initial)
	case *typed.Store:
		return fmt.Sprintf("%s %s= %s", show(n.Pointer), n.Operator, show(n.Value))
	case *typed.Evaluate:
		return show(n.Expression)
	case *typed.Block:
		return show(n.Body)
	case *typed.If:
		return "if " + show(n.Condition) + " " + show(n.Then) + show(n.Else)
	case *typed.Loop:
		return "loop " + show(n.Body) + show(n.Continuing) + show(n.BreakIf)
	case *typed.Print:
		return fmt.Sprintf("assert %s %q %q %s", show(n.Condition), n.Source, n.Parts[0].Text, show(n.Parts[1].Value))
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", node), "*typed.")
}

func showAll[T any](list []T, separator string) string {
	var parts []string
	for _, node := range list {
		parts = append(parts, show(node))
	}
	return strings.Join(parts, separator)
}

func TestTypedForm(t *testing.T) {
	const globals = "enable f16; struct S { a: f32, v: vec3f } var<private> s: S; var<private> i: u32; const table = array(1, 2);"
	for _, test := range [][2]string{
		{"s.a *= 2;", "&s.0 *= f32:2"},
		{"let p = &s; (*p).v.y = p.a;", "let p = &s; p.1[i32:1] = load(p.0)"},
		{"i++; i <<= 1;", "&i += u32:1; &i <<= u32:1"},
		{"_ = clamp(s.a, 0, 1);", "clamp(load(&s.0), f32:0, f32:1)"},
		{"_ = 1 << i; _ = select(1, 2.5, i > 0);", "(i32:1 << load(&i)); select(f32:1, f32:2.5, (load(&i) > u32:0))"},
		{"_ = vec4(s.v.zx, 1, f32(i));", "4*f32(load(&s.1).[2 0], f32:1, load(&i) as f32)"},
		{"const k = table[1]; var h: f16 = k; _ = table[i];", "var h = f16:2; 2*i32:1,2[load(&i)]"},
		{"s.v.zx = vec2(1, 2);", "{let vector = &s.1; let components = 2*f32:1,2; vector[i32:2] = components[i32:0]; vector[i32:0] = components[i32:1]}"},
		{"s.v.zxy = s.v;", "{let vector = &s.1; let components = load(&s.1); vector = components.[1 2 0]}"},
		{"s.v.zx.y = 1;", "&s.1[i32:0] = f32:1"},
		{"for (var k = 0u; k < i; k++) { continue; i = 1; }", "{var k = u32:0; loop {if (load(&k) < load(&i)) {}{Break}; Continue}{&k += u32:1}-}"},
		{"loop { return; let a = 1; continuing { _ = a; } }", "loop {Return}{}-"},
		{"// @assert(i<2, \"i\", 1.5)\n", `assert (load(&i) < u32:2) "i<2" "i" f32:1.5`},
	} {
		if got := showAll(mustCheck(t, globals+kernel(test[0]), typing.Options{}).Entry.Body, "; "); got != test[1] {
			t.Errorf("%s\n got %s\nwant %s", test[0], got, test[1])
		}
	}
}

func TestLayout(t *testing.T) {
	module := mustCheck(t, `enable f16;
		struct Inner { h: vec3h, m: mat2x3f }
		struct S { a: f32, @size(20) b: vec3f, @align(64) c: u32, inner: array<Inner, 2>, rest: array<vec3u> }
		@group(1) @binding(2) var<storage> s: S;`+kernel("_ = &s;"), typing.Options{})
	v := module.Globals[0]
	var got []int
	for _, member := range v.Type.Members {
		got = append(got, member.Offset)
	}
	got = append(got, v.Type.Align, v.Type.Members[3].Type.Stride, v.Type.Members[4].Type.Stride, v.Group, v.Binding)
	if want := []int{0, 16, 64, 80, 176, 64, 48, 16, 1, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

const pipelines = `
	@compute @workgroup_size(side, 2) fn a() { tile[0] = same[0] + helper(); }
	@compute @workgroup_size(1) fn b() { _ = 1 / divisor; }
	@compute @workgroup_size(1) fn c() { _ = textureLoad(picture, vec2(0), 0); }
	@fragment fn draw() -> @location(0) vec4f { discard; return textureLoad(picture, vec2(0), 0); }
	fn helper() -> f32 { return start; }
	@group(0) @binding(0) var picture: texture_2d<f32>;
	var<workgroup> tile: array<f32, side * side>;
	var<workgroup> same: array<f32, 9>;
	var<private> start = f32(side) / 2;
	@id(7) override side = 8 / divisor;
	override divisor: i32;`

func TestOverridesAreSettled(t *testing.T) {
	for _, constants := range []map[string]float64{{"7": 3}, {"side": 3, "divisor": 0}} {
		module := mustCheck(t, pipelines, typing.Options{Entry: "a", Constants: constants})
		tile, same, start := module.Globals[0], module.Globals[1], module.Globals[2]
		if module.WorkgroupSize != [3]int{3, 2, 1} || tile.Type != same.Type || show(start.Initial) != "f32:1.5" {
			t.Errorf("%v: got %v, %v and %s", constants, module.WorkgroupSize, tile.Type, show(start.Initial))
		}
		if len(module.Globals) != 3 || len(module.Functions) != 2 || module.Functions[1] != module.Entry {
			t.Errorf("got %v and %v", module.Globals, module.Functions)
		}
	}
}

func TestFaultsOfAPipeline(t *testing.T) {
	type constants = map[string]float64
	for _, test := range []struct {
		options typing.Options
		problem syntax.Problem
		want    string
	}{
		{typing.Options{}, syntax.BadArgument, "choose an entry point among [a, b, c]"},
		{typing.Options{Entry: "draw"}, syntax.BadArgument, `there is no compute entry point "draw"`},
		{typing.Options{Entry: "a"}, syntax.BadArgument, "12:11: the override 'divisor' has no default"},
		{typing.Options{Entry: "a", Constants: constants{"divisor": 9}}, syntax.BadSource, "2:27: @workgroup_size must be at least 1"},
		{typing.Options{Entry: "b", Constants: constants{"divisor": 0}}, syntax.BadSource, "3:47: this divides an integer by zero"},
		{typing.Options{Entry: "b", Constants: constants{"divisor": 0.5}}, syntax.BadArgument, "override 'divisor' is i32, which cannot hold 0.5"},
		{typing.Options{Entry: "b", Constants: constants{"size": 1}}, syntax.BadArgument, `there is no override "size"; the source has [side, divisor]`},
		{typing.Options{Entry: "c"}, syntax.PastLimit, "4:43: 'textureLoad' needs a browser's GPU"},
	} {
		_, err := check(pipelines, test.options)
		if e, ok := errors.AsType[*syntax.Error](err); !ok || e.Problem != test.problem || !strings.HasPrefix(e.Error(), test.want) {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}
