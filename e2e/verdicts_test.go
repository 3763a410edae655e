//go:build !js

package e2e_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"

	"example.com/weft/e2e/harness"
	"example.com/weft/internal/shader"
	"example.com/weft/internal/shader/typed"
	"example.com/weft/internal/shader/verdicts"
)

var seed = flag.Uint64("seed", 1, "the seed of the generated WGSL programs")

// verdict is what Chromium's compiler says of a program.
type verdict struct {
	// Message is empty if it is valid. Line is 0 for an error in making its pipeline.
	Message string
	Line    int
	// Untested is set if it needs f16, and the adapter lacks that.
	Untested bool
}

func askChromium(t *testing.T, programs []verdicts.Program) (answers []verdict) {
	t.Helper()
	browser, err := harness.FindChromium()
	ok(t, err)
	var sources []string
	for _, p := range programs {
		sources = append(sources, p.Source)
	}
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir("testdata")))
	mux.HandleFunc("/programs.json", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(sources) })
	var report json.RawMessage
	ok(t, harness.Script{
		Browser: browser, Files: mux, Module: "/verdicts.js", Output: os.Stdout, OnReport: func(r json.RawMessage) { report = r },
	}.Run(t.Context()))
	ok(t, json.Unmarshal(report, &answers))
	if len(answers) != len(programs) {
		t.Fatalf("got %d verdicts on %d programs", len(answers), len(programs))
	}
	return answers
}

// The compiler's own tests hold it to the same table.
func TestChromiumConfirmsTheTableOfVerdicts(t *testing.T) {
	programs := verdicts.All()
	for i, got := range askChromium(t, programs) {
		p := programs[i]
		if !got.Untested && ((got.Message == "") != (p.ErrorLine == 0) || got.Line != 0 && got.Line != p.ErrorLine) {
			t.Errorf("%s\nthe table has line %d, and Chromium %d: %s", p.Name, p.ErrorLine, got.Line, got.Message)
		}
	}
}

// agreeWithChromium checks that Weft's compiler accepts the same programs, and that some are of each kind.
func agreeWithChromium(t *testing.T, texts []string) {
	t.Helper()
	var programs []verdicts.Program
	for _, text := range texts {
		programs = append(programs, verdicts.New("generated", text))
	}
	valid := 0
	for i, theirs := range askChromium(t, programs) {
		_, err := shader.Check(programs[i].Source, shader.Options{})
		if (err == nil) != (theirs.Message == "") {
			first, _, _ := strings.Cut(theirs.Message, "\n")
			t.Errorf("%s\nWeft: %v\nChromium: %s", programs[i].Name, err, first)
		}
		if err == nil {
			valid++
		}
	}
	if t.Logf("%d of %d programs are valid", valid, len(programs)); valid < len(programs)/20 || valid == len(programs) {
		t.Error("the programs are too much alike to show anything")
	}
}

func pick[T any](r *rand.Rand, list ...T) T { return list[r.IntN(len(list))] }

// forms lists operators, constructors and built-in functions, with a $ for each operand.
func forms() (list []string) {
	for op := range strings.FieldsSeq("+ - * / % & | ^ << >> == != < > <= >= && ||") {
		list = append(list, "(($) "+op+" ($))")
	}
	list = append(list, "(-($))", "(!($))", "(~($))")
	for count, names := range []string{
		1: `abs acos acosh all any asin asinh atan atanh ceil cos cosh countLeadingZeros countOneBits countTrailingZeros
			degrees determinant exp exp2 firstLeadingBit firstTrailingBit floor fract inverseSqrt length log log2 normalize
			quantizeToF16 radians reverseBits round saturate sign sin sinh sqrt tan tanh transpose trunc
			pack4x8snorm pack4x8unorm pack2x16snorm pack2x16unorm pack2x16float pack4xI8 pack4xU8 pack4xI8Clamp pack4xU8Clamp
			unpack4x8snorm unpack4x8unorm unpack2x16snorm unpack2x16unorm unpack2x16float unpack4xI8 unpack4xU8
			bool i32 u32 f32 vec2 vec3f vec3i vec4u mat2x2 mat2x3f bitcast<u32> bitcast<f32> bitcast<vec3i> bitcast<vec2u>`,
		2: "atan2 cross distance dot dot4I8Packed dot4U8Packed ldexp max min pow reflect step vec2 vec3 vec4f mat2x3",
		3: "clamp extractBits faceForward fma mix refract select smoothstep",
		4: "insertBits",
	} {
		for name := range strings.FieldsSeq(names) {
			list = append(list, name+"("+strings.Repeat("$, ", count)+")")
		}
	}
	return append(list, "frexp($).exp", "frexp($).fract", "modf($).whole", "modf($).fract")
}

// literals has numbers of each type, with those at its edges.
var literals = [][]string{
	{"true", "false"},
	{"0", "1", "2", "-1", "-7", "31", "200", "4294967295", "9223372036854775807"},
	{"0i", "1i", "3i", "-1i", "-200i", "2147483647i", "i32(-2147483648)"},
	{"0u", "1u", "5u", "16u", "31u", "32u", "0x8040FF7Fu", "4294967295u"},
	{"0.0", "0.5", "1.0", "-0.25", "2.5", "-3.0", "1e300"},
	{"0f", "0.75f", "1f", "-0.5f", "1.5f", "-7f", "3e38f"},
}

// randomCall fills a form with constants. Most share their type and shape, so that many calls are valid.
func randomCall(r *rand.Rand, form string, wrap func(string) string) string {
	shapes := []string{"$", "$", "vec2($, $)", "vec3($, $, $)", "vec4($, $, $, $)", "mat2x2($, $, $, $)", "mat2x3($, $, $, $, $, $)"}
	scalars, shape := pick(r, literals...), pick(r, shapes...)
	return fill(form, func() string {
		operand := fill(shape, func() string { return pick(r, scalars...) })
		if r.IntN(3) == 0 {
			scalars = pick(r, literals...)
		}
		if r.IntN(4) == 0 {
			shape = pick(r, shapes...)
		}
		return wrap(operand)
	})
}

func fill(form string, next func() string) string {
	parts := strings.Split(form, "$")
	for i := range parts[1:] {
		parts[i] += next()
	}
	return strings.Join(parts, "")
}

func inKernel(body string) string { return "!@compute @workgroup_size(1) fn main() { " + body + " }" }

func TestChromiumAgreesOnSignatures(t *testing.T) {
	r := rand.New(rand.NewPCG(*seed, 1))
	var texts []string
	for _, form := range forms() {
		for range 25 * strings.Count(form, "$") {
			lets := ""
			call := randomCall(r, form, func(constant string) string {
				if r.IntN(2) == 0 {
					return constant
				}
				name := fmt.Sprint("a", len(lets))
				lets += "let " + name + " = " + constant + "; "
				return name
			})
			texts = append(texts, inKernel(lets+"let x = "+call+";"))
		}
	}
	agreeWithChromium(t, texts)
}

// Each constant that Weft evaluates goes to Chromium with assertions of its type and value.
func TestChromiumAgreesOnConstants(t *testing.T) {
	r := rand.New(rand.NewPCG(*seed, 2))
	var texts []string
	for _, form := range forms() {
		// Invalid calls are the most, so only the first few of them are kept.
		for tries, valid := 0, 0; tries < 2000 && valid < 20; tries++ {
			call := randomCall(r, form, func(constant string) string { return constant })
			body := "let x = " + call + ";"
			if module, err := shader.Check(inKernel(body)[1:], shader.Options{}); err == nil {
				valid++
				texts = append(texts, inKernel("const x = "+call+"; "+assertions(module.Entry.Body[0].(*typed.Let).Initial.(*typed.Constant))))
			} else if tries < 4 || !strings.Contains(err.Error(), "cannot") && tries < 100 {
				texts = append(texts, inKernel(body))
			}
		}
	}
	agreeWithChromium(t, texts)
}

func assertions(c *typed.Constant) (text string) {
	scalar := []string{"bool", "i32", "u32", "f32"}[c.Type.Scalar()]
	for i := range c.Type.Scalars() {
		x, bits := "x", uint32(0)
		switch c.Type.Kind {
		case typed.Vector:
			x = fmt.Sprintf("x[%d]", i)
		case typed.Matrix:
			x = fmt.Sprintf("x[%d][%d]", i/c.Type.Element.Count, i%c.Type.Element.Count)
		}
		if c.Bits != nil {
			bits = c.Bits[i]
		}
		if f := float64(math.Float32frombits(bits)); scalar == "f32" {
			text += fmt.Sprintf("const_assert abs(%s - f32(%e)) <= %e; ", x, f*(1-1e-6), 1e-5*math.Abs(f)+1e-6)
		} else {
			text += fmt.Sprintf("const_assert %s == %s(%du); ", x, scalar, bits)
		}
	}
	return text
}

// flowMaker writes random control flow with one barrier in it.
type flowMaker struct {
	*rand.Rand
	inHelper bool
}

func (m flowMaker) value() string {
	values := []string{"1u", "uni.x", "u", "u", "w.x", "w.y", "*p", "(u + w.x)", "ro[u]", "lid"}
	if !m.inHelper {
		values = append(values, "wid.x", "g(&u, w.x)")
	}
	return pick(m.Rand, values...)
}

// block writes statements, the last of which may be one of the jumps.
func (m flowMaker) block(depth int, jumps ...string) string {
	text := ""
	for range m.IntN(3) {
		text += m.statement(depth, jumps) + " ?"
	}
	if len(jumps) > 0 && m.IntN(3) == 0 {
		text += pick(m.Rand, jumps...)
	}
	return text
}

func (m flowMaker) statement(depth int, jumps []string) string {
	if depth == 0 || m.IntN(3) == 0 {
		return pick(m.Rand, "u = $;", "u += $;", "w.x = $;", "w = vec2($);", "*p = $;")
	}
	inner := func(more ...string) string { return m.block(depth-1, append(more, jumps...)...) }
	inLoop := func() string { return inner("break;", "continue;") }
	switch m.IntN(6) {
	case 0:
		return "if $ > 0 { " + inner() + " } else { " + inner() + " }"
	case 1:
		return "switch $ { case 1 { " + inner("break;") + " } default { " + inner("break;") + " } }"
	case 2:
		return "for (; $ > 0; u = $) { " + inLoop() + " }"
	case 3:
		return "loop { " + inLoop() + " continuing { " + m.block(depth-1) + " break if $ > 0; } }"
	case 4:
		return "loop { " + m.statement(depth-1, jumps) + " ? if $ > 0 { break; } " + inLoop() + " }"
	}
	return "if $ > 0 && $ > 0 { " + inner() + " }"
}

func TestChromiumAgreesOnUniformity(t *testing.T) {
	r := rand.New(rand.NewPCG(*seed, 3))
	var texts []string
	for range 2000 {
		inHelper, inMain := flowMaker{r, true}, flowMaker{r, false}
		helper := fill(inHelper.statement(2, []string{"return $;"})+" ? return $;", inHelper.value)
		main := fill(inMain.statement(2, []string{"return;"})+inMain.statement(3, []string{"return;"})+" ?", inMain.value)
		// The barrier takes the place of one of the question marks.
		parts := strings.Split("fn g(p: ptr<function, u32>, lid: u32) -> u32 { var u = 0u; var w = vec2u(); "+helper+
			" } § var w = vec2u(); let p = &u; "+main, "?")
		parts[r.IntN(len(parts)-1)] += pick(r, "workgroupBarrier();", "if u > 0 { workgroupBarrier(); }", "if w.y > *p { workgroupBarrier(); }")
		texts = append(texts, strings.Join(parts, ""))
	}
	agreeWithChromium(t, texts)
}
