package operator

import (
	"math"
	"slices"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Exporters write some operations out as several nodes. The step that ends such a pattern is replaced
// by one that computes all of it, and the others are pruned unless something else needs them.

var (
	foldBatchNormOperator = operator{name: "fold", run: foldBatchNorm, traits: precomputed}
	affineOperator        = operator{name: "affine", run: affine}
	writtenNormOperator   = operator{name: "norm", run: writtenNorm}
	writtenGeluOperator   = operator{name: "gelu", run: activation}
	dynamicStepsOperator  = operator{name: "steps", run: dynamicSteps}
)

// fused returns the step to take in place of s, which may be s.
func (r *preparer) fused(s *step) *step {
	var replacement *step
	switch s.operator.name {
	case "BatchNormalization":
		replacement = r.fusedBatchNorm(s)
	case "Cast":
		replacement = r.fusedIntegerSums(s)
	case "ConvInteger", "MatMulInteger":
		r.takeDynamicSteps(s)
	case "Div":
		replacement = r.fusedNorm(s, s.inputs[0], s.inputs[1])
	case "Mul":
		for i := 0; i < 2 && replacement == nil; i++ {
			replacement = r.fusedNorm(s, s.inputs[i], r.inverted(s.inputs[1-i]))
		}
		if replacement == nil {
			replacement = r.fusedGelu(s)
		}
	case "MatMul":
		if replacement = r.fusedAttention(s); replacement == nil {
			r.leaveWeightsUnrounded(s)
		}
	case "Conv", "Gemm":
		r.leaveWeightsUnrounded(s)
	}
	if replacement == nil {
		return s
	}
	return replacement
}

// replacing makes a step with the name and outputs of another.
func replacing(s *step, o *operator, inputs []slot, attributes ...*onnx.Attribute) *step {
	node := *s.node
	node.Attributes = attributes
	return &step{node: &node, operator: o, opset: s.opset, inputs: inputs, outputs: s.outputs}
}

func intAttribute(name string, value int) *onnx.Attribute {
	return &onnx.Attribute{Name: name, Kind: onnx.IntAttribute, Int: int64(value)}
}

// madeBy returns the step that gives a slot, if it is of some operator.
func (r *preparer) madeBy(at slot, name string) *step {
	// The oldest opsets have other rules for broadcasting.
	if s := r.makers[at]; s != nil && s.operator.name == name && s.opset >= 7 {
		return s
	}
	return nil
}

// scalarAt returns the number in a slot, or NaN if it is not one known number.
func (r *preparer) scalarAt(at slot) float64 {
	if v := r.constants[at]; v != nil && len(v.numbers) == 1 && len(v.Shape) <= 1 {
		return v.float(0)
	}
	return math.NaN()
}

// with finds a step of an operator that commutes, one of whose two inputs passes a test.
func (r *preparer) with(at slot, name string, test func(slot) bool) (passed, other slot) {
	if s := r.madeBy(at, name); s != nil {
		for i, input := range s.inputs {
			if test(input) {
				return input, s.inputs[1-i]
			}
		}
	}
	return omitted, omitted
}

// near makes a test for a number, as exact as f16 would have it.
func (r *preparer) near(value float64) func(slot) bool {
	return func(at slot) bool {
		found := r.scalarAt(at)
		return math.Abs(found-value) <= 1e-6*value || !math.IsNaN(found) && found == roundNumber(onnx.Float16, value) && r.constants[at].Type == onnx.Float16
	}
}

// maxRescaled bounds the filters that a batch norm is folded into, since the file's own are kept too. Larger ones have
// long sums, beside which it costs nothing to scale each result as it is stored.
const maxRescaled = 1 << 16

// fusedBatchNorm turns the statistics into a factor and a shift, and those into the weights of a
// convolution before it. They are steps of their own, so an evaluation with other weights does them again.
func (r *preparer) fusedBatchNorm(s *step) *step {
	if isTraining(s) || len(s.outputs) == 0 {
		return nil
	}
	fold := replacing(s, &foldBatchNormOperator, slices.Clone(s.inputs[1:]), s.node.Attributes...)
	fold.outputs = []slot{r.newSlot(), r.newSlot()}
	replacement := replacing(s, &affineOperator, slices.Concat(s.inputs[:1], fold.outputs))
	if conv := r.madeBy(s.inputs[0], "Conv"); conv != nil && r.uses[s.inputs[0]] == 1 && s.integer("spatial", 1) == 1 {
		// Weights that are packed, or that are computed as they are read, stay so.
		filters := r.constants[conv.inputs[1]]
		if filters != nil && filters.Node != nil && !primitive.IsPacked(filters.Node) && filters.size() <= maxRescaled {
			fold.inputs = append(fold.inputs, conv.inputs[1:]...)
			replacement.node, replacement.operator, replacement.inputs[0] = conv.node, conv.operator, conv.inputs[0]
		}
	}
	r.add(fold)
	r.applyRenames(replacement.inputs)
	return replacement
}

// fusedIntegerSums finds a product of quantised tensors that is only wanted as floats, and so need not be exact.
func (r *preparer) fusedIntegerSums(s *step) *step {
	to := s.typeOr("to", onnx.Undefined)
	for _, name := range []string{"MatMulInteger", "ConvInteger"} {
		if sums := r.madeBy(s.inputs[0], name); sums != nil && r.uses[s.inputs[0]] == 1 && isFloat(to) && to.Bits() >= 32 {
			replacement := replacing(sums, sums.operator, sums.inputs, append(slices.Clone(sums.node.Attributes), intAttribute("to", int(to)))...)
			replacement.outputs = s.outputs
			return replacement
		}
	}
	return nil
}

// takeDynamicSteps has a product take a tensor that is quantised on the fly as floats, already less its zero
// point. One kernel then serves all the products that read it.
func (r *preparer) takeDynamicSteps(s *step) {
	const zero = 2
	source := r.madeBy(s.inputs[0], "DynamicQuantizeLinear")
	if source == nil || len(s.inputs) <= zero || len(source.outputs) <= zero || s.inputs[0] != source.outputs[0] ||
		s.inputs[zero] != source.outputs[zero] || slices.Contains(source.outputs, omitted) {
		return
	}
	steps := replacing(source, &dynamicStepsOperator, slices.Concat(source.inputs, source.outputs[1:]))
	steps.outputs = []slot{r.newSlot()}
	r.add(steps)
	s.inputs[0], s.inputs[zero] = steps.outputs[0], omitted
	r.applyRenames(s.inputs)
}

// leaveWeightsUnrounded has a product take f32 where its weights are dequantised to f16. With that rounding
// they would cost too much to compute as they are read, and would be stored.
func (r *preparer) leaveWeightsUnrounded(s *step) {
	source := r.madeBy(s.inputs[1], "DequantizeLinear")
	if source == nil || r.lazy[s.inputs[1]] == nil || r.lazy[s.inputs[1]].Node.DType != ir.F16 {
		return
	}
	wide := replacing(source, source.operator, source.inputs, intAttribute("output_dtype", int(onnx.Float32)))
	// Of two attributes with one name, the first counts.
	wide.node.Attributes, wide.outputs = append(wide.node.Attributes, source.node.Attributes...), []slot{r.newSlot()}
	r.add(wide)
	s.inputs[1] = wide.outputs[0]
	r.applyRenames(s.inputs)
}

// inverted returns x if a slot is 1 / x.
func (r *preparer) inverted(at slot) slot {
	if s := r.madeBy(at, "Reciprocal"); s != nil {
		return s.inputs[0]
	}
	if s := r.madeBy(at, "Div"); s != nil && r.scalarAt(s.inputs[0]) == 1 {
		r.settle(r.relied, s.inputs[0])
		return s.inputs[1]
	}
	return omitted
}

// meanOf returns what a slot is the mean of, over some known axes that it keeps.
func (r *preparer) meanOf(at slot) (x slot, axes []int) {
	s := r.madeBy(at, "ReduceMean")
	if s == nil || s.integer("keepdims", 1) != 1 {
		return omitted, nil
	}
	if axes = s.integers("axes"); len(s.inputs) > 1 && r.constants[s.inputs[1]] != nil {
		axes = r.constants[s.inputs[1]].numbers
		r.settle(r.relied, s.inputs[1])
	}
	if len(axes) == 0 {
		return omitted, nil
	}
	return s.inputs[0], axes
}

// fusedNorm finds x / sqrt(mean(x²) + epsilon), where x may be y - mean(y).
func (r *preparer) fusedNorm(s *step, x, divisor slot) *step {
	root := r.madeBy(divisor, "Sqrt")
	if root == nil {
		return nil
	}
	epsilon, mean := r.with(root.inputs[0], "Add", func(at slot) bool { return r.scalarAt(at) >= 0 })
	squares, axes := r.meanOf(mean)
	power, product := r.madeBy(squares, "Pow"), r.madeBy(squares, "Mul")
	switch {
	case power != nil && power.inputs[0] == x && r.scalarAt(power.inputs[1]) == 2:
		r.settle(r.relied, power.inputs[1])
	case product == nil || product.inputs[0] != x || product.inputs[1] != x:
		return nil
	}
	r.settle(r.relied, epsilon)
	centred := false
	if difference := r.madeBy(x, "Sub"); difference != nil {
		if y, own := r.meanOf(difference.inputs[1]); y == difference.inputs[0] && slices.Equal(own, axes) {
			x, centred = y, true
		}
	}
	axesSlot := r.newSlot()
	r.keepConstant(axesSlot, list(axes))
	return replacing(s, &writtenNormOperator, []slot{x, axesSlot, epsilon}, intAttribute("centred", truth(centred)))
}

// fusedGelu finds the product of x, 1/2 and 1 + erf(x / √2), in any order.
func (r *preparer) fusedGelu(s *step) *step {
	for i, input := range s.inputs {
		inner := r.madeBy(input, "Mul")
		if inner == nil {
			continue
		}
		factors := []slot{inner.inputs[0], inner.inputs[1], s.inputs[1-i]}
		at := slices.IndexFunc(factors, r.near(0.5))
		if at < 0 {
			continue
		}
		half := factors[at]
		factors = slices.Delete(factors, at, at+1)
		for j, x := range factors {
			if r.isOnePlusErf(factors[1-j], x) {
				r.settle(r.relied, half)
				replacement := replacing(s, &writtenGeluOperator, []slot{x})
				replacement.node.Operator = "Gelu"
				return replacement
			}
		}
	}
	return nil
}

func (r *preparer) isOnePlusErf(at, x slot) bool {
	one, term := r.with(at, "Add", r.near(1))
	erf := r.madeBy(term, "Erf")
	if erf == nil {
		return false
	}
	scale, scaled := r.with(erf.inputs[0], "Mul", r.near(1/math.Sqrt2))
	if quotient := r.madeBy(erf.inputs[0], "Div"); quotient != nil && r.near(math.Sqrt2)(quotient.inputs[1]) {
		scaled, scale = quotient.inputs[0], quotient.inputs[1]
	}
	if scaled != x {
		return false
	}
	r.settle(r.relied, one, scale)
	return true
}
