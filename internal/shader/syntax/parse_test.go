package syntax_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/weft/internal/shader/syntax"
)

// show writes an expression with all its structure visible.
func show(e syntax.Expr) string {
	switch e := e.(type) {
	case *syntax.Name:
		if e.Template == nil {
			return e.Name
		}
		return e.Name + "{" + showAll(e.Template) + "}"
	case *syntax.BoolLiteral:
		return fmt.Sprint(e.Value)
	case *syntax.IntLiteral:
		return strings.TrimRight(fmt.Sprintf("int:%d%c", e.Value, e.Suffix), "\x00")
	case *syntax.FloatLiteral:
		return strings.TrimRight(fmt.Sprintf("float:%v%c", e.Value, e.Suffix), "\x00")
	case *syntax.Text:
		return e.Value
	case *syntax.Unary:
		return "(" + e.Op + show(e.X) + ")"
	case *syntax.Binary:
		return "(" + show(e.X) + " " + e.Op + " " + show(e.Y) + ")"
	case *syntax.Call:
		return show(e.Callee) + "(" + showAll(e.Args) + ")"
	case *syntax.Index:
		return show(e.X) + "[" + show(e.Index) + "]"
	case *syntax.Member:
		return show(e.X) + "." + e.Name
	}
	return "?"
}

func showAll(list []syntax.Expr) string {
	var parts []string
	for _, e := range list {
		parts = append(parts, show(e))
	}
	return strings.Join(parts, ", ")
}

func TestExpressions(t *testing.T) {
	for source, want := range map[string]string{
		"a + b * c - d":               "((a + (b * c)) - d)",
		"a--b":                        "(a - (-b))",
		"-*p.x[i]":                    "(-(*p.x[i]))",
		"a < b || c > d":              "((a < b) || (c > d))",
		"a << b < c":                  "((a << b) < c)",
		"a & b & c":                   "((a & b) & c)",
		"f(a < b, (c > d))":           "f((a < b), (c > d))",
		"f(a<b, c>(d))":               "f(a{b, c}(d))",
		"array<vec2<f32>,(a>>b),>()":  "array{vec2{f32}, (a >> b)}()",
		"array<array<f32, a<<b>>()":   "array{array{f32, (a << b)}}()",
		"a<(b>=c)":                    "(a < (b >= c))",
		"a /* x /* y */ z */ + é𐐀_1":  "(a + é𐐀_1)",
		"f(0, 12u, 0xFi, 0X1f, true)": "f(int:0, int:12u, int:15i, int:31, true)",
		"f(1., .5, 01.5e1f, 2h, 1e2)": "f(float:1, float:0.5, float:15f, float:2h, float:100)",
		"f(0x1p4f, 0x.8, 0x1.f)":      "f(float:16f, float:0.5, float:1.9375)",
	} {
		file, err := syntax.Parse("const x = "+source+";", syntax.Options{})
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if got := show(file.Decls[0].(*syntax.Variable).Value); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestErrorsHaveTheirPlace(t *testing.T) {
	for source, want := range map[string]string{
		"const a = 1\r\nconst b = 2;":   "2:1: expected ';', but found 'const'",
		"/*😀*/ $":                       `1:8: the character "$" has no meaning in WGSL`,
		"\uFEFF\u2028 /* /* */":         "2:2: this comment has no closing */",
		"const a = b & c | d;":          "1:17: mixing '&' and '|' needs parentheses",
		"fn f() { let target = 1; }":    "1:14: expected a name, but found 'target', which is a reserved word",
		"const a = 007;":                "1:11: the number 007 cannot start with a zero",
		"const a = 0x8000000000000000;": "1:11: 0x8000000000000000 is not a number that fits in 64 bits",
		"fn f() {":                      "1:9: expected '}', but the text ends",
	} {
		if _, err := syntax.Parse(source, syntax.Options{}); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", source, err, want)
		}
	}
}

const debugged = `// Each @print( ) is a statement.
fn f() {
	// @print("a \"b\"", x, y + z)
	let a = g( /* @print("in a block comment") */
	); //@assert(a < b, "c", d)
	// @printer is a comment
	// @assert(ok)
}`

func TestDebugComments(t *testing.T) {
	for debug, want := range map[bool]string{
		false: "let;",
		true:  `3:5 ? "" a "b", x, (y + z);let;5:7 (a < b) "a < b" c, d;7:5 ok "ok" ;`,
	} {
		file, err := syntax.Parse(debugged, syntax.Options{Debug: debug})
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, s := range file.Decls[0].(*syntax.Function).Body.List {
			switch s := s.(type) {
			case *syntax.Debug:
				got += fmt.Sprintf("%d:%d %s %q %s;", s.Line, s.Column, show(s.Condition), s.Source, showAll(s.Args))
			case *syntax.Variable:
				got += s.Keyword + ";"
			}
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	const broken = "fn f() {\n// @print(\"a)\n}"
	if _, err := syntax.Parse(broken, syntax.Options{}); err != nil {
		t.Error(err)
	}
	if _, err := syntax.Parse(broken, syntax.Options{Debug: true}); err == nil || !strings.HasPrefix(err.Error(), "2:11:") {
		t.Errorf("got %v", err)
	}
}

func TestAMisplacedDebugCommentIsRefused(t *testing.T) {
	for _, source := range []string{
		"\n// @print(1)\nfn f() {}", "fn f() {}\n// @assert(false)", "fn f() { g(\n// @print(1)\n);\n// @print(2)\n}",
		"fn f() { switch 1 {\n// @print(1)\ndefault {} } }",
	} {
		if _, err := syntax.Parse(source, syntax.Options{}); err != nil {
			t.Error(err)
		}
		if _, err := syntax.Parse(source, syntax.Options{Debug: true}); err == nil || !strings.HasPrefix(err.Error(), "2:4: @print and @assert") {
			t.Errorf("%q gives %v", source, err)
		}
	}
}

func TestLimits(t *testing.T) {
	deep := func(part string) string { return strings.Repeat(part, syntax.MaxNesting+1) }
	for i, source := range []string{
		strings.Repeat(" ", syntax.MaxSourceBytes+1),
		"const a = " + deep("("),
		"const a = " + deep("- "),
		"const a = 1" + deep("+1"),
		"const a = b" + deep(".x"),
		"alias a = " + deep("array<") + "f32" + deep(">"),
		"fn f() " + deep("{"),
		"fn f() {" + deep("if a {} else "),
	} {
		_, err := syntax.Parse(source, syntax.Options{})
		if e, ok := errors.AsType[*syntax.Error](err); !ok || e.Problem != syntax.PastLimit {
			t.Errorf("source %d: got %v", i, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(debugged)
	f.Add("enable f16; struct S { @size(8) a: array<vec2<f32>, 0x2> } fn f() { loop { continuing { break if 1.e3f > .5; } } }")
	f.Add("@id(1) override a = 1; fn f() { for (var i = 0; i < 2; i++) { switch i { case 1, default: { _ = i; } } } }")
	f.Fuzz(func(t *testing.T, source string) {
		file, err := syntax.Parse(source, syntax.Options{Debug: true})
		if (file == nil) == (err == nil) {
			t.Fatalf("got %v and %v", file, err)
		}
	})
}
