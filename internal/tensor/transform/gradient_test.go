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
	tape, parameters := transform.Begin(ir.List(ir.Stored(ir.TypeOf(ir.F32, nil), nil)))
	tape.Close(ir.List(ir.New(op, parameters[0].Type, parameters[0])))
	pass := tape.Gradient()
	pass.Run()
	return pass.Finish()[0]
}

func mapped(op ir.Primitive) *ir.Node {
	mapping, samples := transform.BeginMapping(ir.List(ir.Stored(ir.TypeOf(ir.F32, []int{3}), nil)), []int{0})
	return mapping.Finish(ir.List(ir.New(op, samples[0].Type, samples[0])), []int{0})[0]
}

func TestAPrimitiveWithoutARuleForVmapFailsLoudly(t *testing.T) {
	defer func() {
		if message, _ := recover().(string); !strings.Contains(message, "bare has neither a rule for vmap nor a definition") {
			t.Errorf("got %q", message)
		}
	}()
	mapped(bare{})
}

func TestADefinitionSuppliesTheRuleForVmap(t *testing.T) {
	if all := mapped(negation{}); all.Op != primitive.Negative || all.Size != 3 || all.OfSample {
		t.Errorf("got %+v, want the negative of all three", all)
	}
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
