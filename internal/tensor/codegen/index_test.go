package codegen

import (
	"go/ast"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// machine runs a kernel's index arithmetic, whose WGSL is also Go's syntax.
type machine struct {
	*testing.T
	kernel *Kernel
	values map[string]uint32
}

// run executes the kernel's statements, and then returns the value of an expression.
func (m machine) run(expression string) uint32 {
	for line := range strings.Lines(string(m.kernel.text)) {
		name, code, _ := strings.Cut(strings.TrimPrefix(line, "  let "), " = ")
		m.values[name] = m.valueOf(strings.TrimSuffix(code, ";\n"))
	}
	return m.valueOf(expression)
}

func (m machine) valueOf(code string) uint32 {
	if code == "0u" {
		return 0
	}
	parsed, err := parser.ParseExpr(code)
	if err != nil {
		m.Fatalf("%s: %v", code, err)
	}
	return m.evaluate(parsed)
}

func (m machine) evaluate(e ast.Expr) uint32 {
	switch e := e.(type) {
	case *ast.Ident:
		return m.values[e.Name]
	case *ast.ParenExpr:
		return m.evaluate(e.X)
	case *ast.SelectorExpr: // given.numbers[quad].lane
		quad, _ := strconv.Atoi(e.X.(*ast.IndexExpr).Index.(*ast.BasicLit).Value)
		return m.kernel.numbers[4*quad+strings.Index("xyzw", e.Sel.Name)]
	case *ast.BinaryExpr:
		switch x, y := m.evaluate(e.X), m.evaluate(e.Y); e.Op {
		case token.ADD:
			return x + y
		case token.SUB:
			return x - y
		case token.MUL:
			return x * y
		case token.QUO:
			return x / y
		case token.SHR:
			return x >> y
		}
	}
	m.Fatalf("cannot evaluate %#v", e)
	return 0
}

func TestReciprocalsAreExact(t *testing.T) {
	const greatest = 1<<15 - 1
	for divisor := uint32(1); divisor <= greatest+1; divisor++ {
		k := Kernel{ArithmeticBound: true}
		k.quotient("x", greatest, int(divisor))
		factor, shift := k.numbers[0], k.numbers[1]
		// The error grows with x, and would show first just below a multiple.
		for below := divisor - 1; below < greatest+divisor; below += divisor {
			for _, x := range []uint32{min(below, greatest), min(below+1, greatest)} {
				if got := x * factor >> shift; got != x/divisor {
					t.Fatalf("%d / %d gave %d", x, divisor, got)
				}
			}
		}
	}
}

// randomSize mostly has small factors, so that sizes often divide each other and terms cancel.
func randomSize(random *rand.Rand) int {
	size := 1
	for range random.IntN(4) {
		size *= []int{2, 2, 3, 4, 5, 7, 16}[random.IntN(7)]
	}
	return size
}

func TestDigitAgreesWithDivision(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		var terms []Term
		for _, name := range []string{"i", "j", "k", "lane"}[:1+random.IntN(4)] {
			terms = append(terms, Term{Factor: randomSize(random), Name: name, Bound: randomSize(random)})
		}
		k, stride, size := &Kernel{ArithmeticBound: random.IntN(2) == 0}, randomSize(random), randomSize(random)
		digit := k.Digit(NewIndex(terms...), stride, size)
		code := k.sum(digit)
		for range 8 {
			m, flat := machine{t, k, map[string]uint32{}}, 0
			for _, term := range terms {
				// Half the values are the greatest, where a carry would show.
				value := min(random.IntN(2*term.Bound), term.Bound-1)
				m.values[term.Name], flat = uint32(value), flat+term.Factor*value
			}
			if got, want := m.run(code), flat/stride%size; int(got) != want {
				t.Fatalf("%v / %d %% %d at %v gave %d, want %d", terms, stride, size, m.values, got, want)
			}
			// Later digits rely on the bounds.
			for _, term := range digit {
				if int(m.values[term.Name]) >= term.Bound {
					t.Fatalf("%v / %d %% %d at %v passes the bound of %v", terms, stride, size, m.values, term)
				}
			}
		}
	}
}

func TestDigitsOfAnIndexsOwnAxesNeedNoCode(t *testing.T) {
	k, at := &Kernel{}, Dims{5, 6, 7}.index()
	for name, digit := range map[string][]Term{"i": k.Digit(at, 42, 5), "j": k.Digit(at, 7, 6), "k": k.Digit(at, 1, 7)} {
		if got := k.sum(digit); got != name || len(k.text) > 0 {
			t.Errorf("%s is %s, after %q", name, got, k.text)
		}
	}
}
