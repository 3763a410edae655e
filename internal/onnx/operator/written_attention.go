package operator

import (
	"slices"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// Package primitive finds the plainest written attention too, but not across casts or several masks, nor
// across the cut of a deep graph.

var writtenAttentionOperator = operator{name: "attention", run: writtenAttention, traits: blind}

// The inputs of writtenAttention. The guard is the zero that takes the place of the softmax's NaN, if the file has one.
const (
	writtenQueries = iota
	writtenKeys
	writtenValues
	writtenGuard
	// Each adjustment then has an operand, and a condition that may be left out.
	writtenAdjustments
)

// adjustment is something that is done to the scores before their softmax.
type adjustment int

const (
	multiplyScores adjustment = iota
	divideScores
	addToScores
	fillWhereTrue
	fillWhereFalse
)

// writtenScores is a product, and the adjustments that follow it.
type writtenScores struct {
	product     *step
	adjustments []int64
	operands    []slot
}

// uncast sees through casts to floats of 16 bits or more, whose rounding a fused kernel does without.
func (r *preparer) uncast(at slot) slot {
	for s := r.madeBy(at, "Cast"); s != nil; s = r.madeBy(at, "Cast") {
		if to := s.typeOr("to", onnx.Undefined); !isFloat(to) || to.Bits() < 16 {
			break
		}
		at = s.inputs[0]
	}
	return at
}

// fusedAttention finds softmax(q·k, scaled and masked)·v.
func (r *preparer) fusedAttention(s *step) *step {
	const mostAdjustments = 5
	weights, zero := r.uncast(s.inputs[0]), omitted
	if guard := r.madeBy(weights, "Where"); guard != nil && r.scalarAt(guard.inputs[1]) == 0 {
		if test := r.madeBy(guard.inputs[0], "IsNaN"); test != nil && test.inputs[0] == guard.inputs[2] {
			weights, zero = r.uncast(guard.inputs[2]), guard.inputs[1]
		}
	}
	softmax := r.madeBy(weights, "Softmax")
	if softmax == nil {
		return nil
	}
	scores := r.scoresIn(softmax.inputs[0], mostAdjustments)
	if scores == nil {
		return nil
	}
	r.settle(r.relied, zero)
	inputs := slices.Concat(scores.product.inputs, []slot{s.inputs[1], zero}, scores.operands)
	kinds := &onnx.Attribute{Name: "adjustments", Kind: onnx.IntsAttribute, Ints: scores.adjustments}
	replacement := replacing(s, &writtenAttentionOperator, inputs, append(slices.Clone(softmax.node.Attributes), kinds)...)
	replacement.opset = softmax.opset
	return replacement
}

// scoresIn returns nil unless a slot is a product after at most some number of adjustments.
func (r *preparer) scoresIn(at slot, most int) *writtenScores {
	at = r.uncast(at)
	if product := r.madeBy(at, "MatMul"); product != nil {
		return &writtenScores{product: product}
	}
	s := r.makers[at]
	if s == nil || s.opset < 7 || most == 0 {
		return nil
	}
	// form says which inputs of the step are what.
	type form struct {
		kind            adjustment
		scores, operand int
	}
	var forms []form
	condition := omitted
	switch s.operator.name {
	case "Mul":
		forms = []form{{multiplyScores, 0, 1}, {multiplyScores, 1, 0}}
	case "Div":
		forms = []form{{divideScores, 0, 1}}
	case "Add":
		forms = []form{{addToScores, 0, 1}, {addToScores, 1, 0}}
	case "Where":
		forms, condition = []form{{fillWhereTrue, 2, 1}, {fillWhereFalse, 1, 2}}, s.inputs[0]
	}
	for _, f := range forms {
		if found := r.scoresIn(s.inputs[f.scores], most-1); found != nil {
			found.adjustments, found.operands = append(found.adjustments, int64(f.kind)), append(found.operands, s.inputs[f.operand], condition)
			return found
		}
	}
	return nil
}

// writtenAttention takes the fused kernel where the shapes and the adjustments allow it.
func writtenAttention(c *call) {
	q, k, v := c.tensor(writtenQueries), c.tensor(writtenKeys), c.tensor(writtenValues)
	t, rank := c.in[writtenValues].Type, len(q.Shape)
	if rank > 1 && len(k.Shape) == rank && len(v.Shape) == rank && q.DType.IsFloat() && c.softmaxAxes(q)[0] == rank-1 &&
		ir.SameShape(q.Shape[:rank-2], k.Shape[:rank-2]) && ir.SameShape(q.Shape[:rank-2], v.Shape[:rank-2]) {
		if scale, bias, fuses := c.scaleAndBias(ir.Replace(q.Shape, rank-1, k.Shape[rank-1])); fuses {
			c.giveAs(t, ops.Attention(q, primitive.SwapAxes(k, -1, -2), v, false, bias, scale))
			return
		}
	}
	scores := ops.Matmul(asF32(q), asF32(k))
	for i, kind := range c.integers("adjustments") {
		scores = c.adjusted(scores, adjustment(kind), writtenAdjustments+2*i)
	}
	weights := ops.Softmax(scores, c.softmaxAxes(scores))
	if c.has(writtenGuard) {
		weights = where(primitive.IsNaN.Of(weights), number(0), weights)
	}
	c.giveAs(t, ops.Matmul(weights, asF32(v)))
}

func (c *call) adjusted(x *ir.Node, kind adjustment, input int) *ir.Node {
	switch operand := c.wide(input); kind {
	case multiplyScores:
		return mul(x, operand)
	case divideScores:
		return div(x, operand)
	case addToScores:
		return add(x, operand)
	case fillWhereTrue:
		return where(c.tensor(input+1), operand, x)
	case fillWhereFalse:
		return where(c.tensor(input+1), x, operand)
	}
	panic("no such adjustment")
}

// scaleAndBias turns the adjustments into a factor for the scores, and something to add to them, which may be nil.
func (c *call) scaleAndBias(shape []int) (scale, bias *ir.Node, fuses bool) {
	// Adding a fill that is this low to a score gives the fill itself.
	const absorbing = -1e30
	factor := scalar(onnx.Float32, floatBits(1))
	for i, number := range c.integers("adjustments") {
		kind, input := adjustment(number), writtenAdjustments+2*i
		operand := c.inF32(input)
		if !fitsWithin(operand.Shape, shape) || c.has(input+1) && !fitsWithin(c.value(input+1).Shape, shape) {
			return nil, nil, false
		}
		switch scales := kind == multiplyScores || kind == divideScores; {
		case scales && (operand.size() != 1 || bias != nil):
			return nil, nil, false
		case kind == multiplyScores:
			factor = c.binary(primitive.Mul, factor, operand)
		case kind == divideScores:
			factor = c.binary(primitive.Div, factor, operand)
		case kind == addToScores && bias == nil:
			bias = c.wide(input)
		case kind != addToScores && (len(operand.numbers) != 1 || !(operand.float(0) <= absorbing)):
			return nil, nil, false
		case bias == nil:
			bias = c.adjusted(ops.Zeros(nil, ir.F32), kind, input)
		default:
			bias = c.adjusted(bias, kind, input)
		}
	}
	return shaped(c.nodeOf(factor)), bias, true
}

// inF32 keeps a single known number known.
func (c *call) inF32(input int) *Value {
	if v := c.value(input); len(v.numbers) == 1 {
		return scalar(onnx.Float32, floatBits(v.float(0))).reshaped(v.Shape)
	}
	return Tensor(onnx.Float32, c.wide(input))
}

// fitsWithin reports whether a shape broadcasts to another.
func fitsWithin(shape, whole []int) bool {
	joint, fits := primitive.BroadcastShapes(shape, whole)
	return fits && ir.SameShape(joint, whole)
}
