package primitive

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/weft/internal/tensor/ir"
)

// apply gives f as many operands of one type as its code names.
func apply(f Function, dtype ir.DType) *ir.Node {
	var operands []*ir.Node
	for i := range maxOperands {
		if strings.Contains(functions[f].code.of(dtype), "$"+strconv.Itoa(i)) {
			operands = append(operands, ir.Stored(ir.TypeOf(dtype, []int{3}), nil))
		}
	}
	return f.Of(operands...)
}

func TestEveryFunctionHasANameOfItsOwnAndCode(t *testing.T) {
	named := map[string]Function{}
	for f := range functionCount {
		entry := functions[f]
		if entry.name == "" || entry.class == 0 || entry.cost <= 0 {
			t.Fatalf("function %d has the entry %+v", f, entry)
		}
		// A name is all that tells functions apart in a graph's key.
		if other, taken := named[entry.name]; taken {
			t.Errorf("functions %d and %d are both called %s", other, f, entry.name)
		}
		named[entry.name] = f
		for dtype := range ir.F32 + 1 {
			refused := dtype.IsFloat() && (entry.class == bitwise || entry.class == shifting)
			if !refused && entry.code.of(f.operandType(dtype)) == "" {
				t.Errorf("%s has no code for %s", entry.name, dtype)
			}
		}
	}
}

func TestEveryFloatFunctionHasAGradient(t *testing.T) {
	flat := []Function{FloorDivide, Sign, Floor, Ceil, Round, Trunc, share}
	for f := range functionCount {
		if class := functions[f].class; class == comparison || class == placing || class == logical || class == bitwise || class == shifting {
			continue
		}
		for _, dtype := range []ir.DType{ir.F16, ir.F32} {
			n := apply(f, dtype)
			for i, in := range n.Inputs {
				if !in.DType.IsFloat() {
					continue
				}
				gradient := f.Gradient(n, i, []*ir.Node{ir.Stored(n.Type, nil)})
				if isZero := gradient == nil; isZero != slices.Contains(flat, f) {
					t.Errorf("%s: the gradient of operand %d is zero: %t", f.Name(), i, isZero)
				} else if !isZero && !ir.SameShape(gradient.Shape, in.Shape) {
					t.Errorf("%s: the gradient of operand %d has shape %v", f.Name(), i, gradient.Shape)
				}
			}
		}
	}
}

func TestAFunctionWithoutARuleTakesNoOthers(t *testing.T) {
	for _, f := range []Function{IsNaN, Less, Threefry} {
		t.Run(f.Name(), func(t *testing.T) {
			defer func() {
				if message, _ := recover().(string); !strings.Contains(message, f.Name()+" has no gradient") {
					t.Errorf("got %q", message)
				}
			}()
			n := apply(f, ir.U32)
			f.Gradient(n, 0, []*ir.Node{n})
		})
	}
}
