package transform_test

import (
	"strings"
	"testing"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/tensor/transform"
)

// bare is a primitive with no rules.
type bare struct{ ir.NoParameters }

func (bare) Name() string { return "bare" }

// negation has only a definition.
type negation struct{ bare }

func (negation) Define(_ ir.Type, inputs []*ir.Node) *ir.Node {
	return primitive.Negative.Of(inputs[0])
}

func gradientOf(op ir.Primitive) *ir.Node {
	d, parameters := transform.Begin([]*ir.Node{ir.Stored(ir.TypeOf(ir.F32, nil), nil)})
	d.Start(ir.New(op, parameters[0].Type, parameters[0]))
	return d.Finish()[1]
}

func TestAPrimitiveWithoutAGradientFailsLoudly(t *testing.T) {
	defer func() {
		if message, _ := recover().(string); !strings.Contains(message, "bare has neither a gradient nor a definition") {
			t.Errorf("got %q", message)
		}
	}()
	gradientOf(bare{})
}

func TestADefinitionSuppliesTheGradient(t *testing.T) {
	gradient := gradientOf(negation{})
	if gradient.Op != primitive.Negative || gradient.Inputs[0].Constant().Value != 1 {
		t.Errorf("the gradient is %+v, want -1", gradient)
	}
}
