package operator

import (
	"math"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// oldBroadcast has the attributes that came before NumPy's rules.
const oldBroadcast = "axis broadcast"

var elementwiseOperators = []operator{
	{name: "Abs", inputs: span{1, 1}, run: unary, function: primitive.Abs},
	{name: "Acos", inputs: span{1, 1}, run: unary, function: primitive.Arccos},
	{name: "Acosh", inputs: span{1, 1}, run: unary, function: primitive.Arccosh},
	{name: "Add", inputs: span{2, 2}, attributes: oldBroadcast, run: combine, function: primitive.Add, traits: blind},
	{name: "And", inputs: span{2, 2}, attributes: oldBroadcast, run: combine, function: primitive.LogicalAnd, traits: blind},
	{name: "Asin", inputs: span{1, 1}, run: unary, function: primitive.Arcsin},
	{name: "Asinh", inputs: span{1, 1}, run: unary, function: primitive.Arcsinh},
	{name: "Atan", inputs: span{1, 1}, run: unary, function: primitive.Arctan},
	{name: "Atanh", inputs: span{1, 1}, run: unary, function: primitive.Arctanh},
	{name: "BitShift", inputs: span{2, 2}, attributes: "*direction=LEFT|RIGHT", run: bitShift},
	{name: "BitwiseAnd", inputs: span{2, 2}, run: combine, function: primitive.BitwiseAnd},
	{name: "BitwiseNot", inputs: span{1, 1}, run: unary, function: primitive.BitwiseNot},
	{name: "BitwiseOr", inputs: span{2, 2}, run: combine, function: primitive.BitwiseOr},
	{name: "BitwiseXor", inputs: span{2, 2}, run: combine, function: primitive.BitwiseXor},
	{name: "Ceil", inputs: span{1, 1}, run: unary, function: primitive.Ceil},
	{name: "Clip", inputs: span{1, 3}, attributes: "max min", run: clip},
	{name: "Cos", inputs: span{1, 1}, run: unary, function: primitive.Cos},
	{name: "Cosh", inputs: span{1, 1}, run: unary, function: primitive.Cosh},
	{name: "Div", inputs: span{2, 2}, attributes: oldBroadcast, run: combine, function: primitive.Div, traits: blind},
	{name: "Equal", inputs: span{2, 2}, attributes: oldBroadcast, run: combine, function: primitive.Equal, traits: blind},
	{name: "Erf", inputs: span{1, 1}, run: unary, function: primitive.Erf},
	{name: "Exp", inputs: span{1, 1}, run: unary, function: primitive.Exp},
	{name: "Floor", inputs: span{1, 1}, run: unary, function: primitive.Floor},
	{name: "Greater", inputs: span{2, 2}, attributes: oldBroadcast, run: combineReversed, function: primitive.Less, traits: blind},
	{name: "GreaterOrEqual", inputs: span{2, 2}, run: combineReversed, function: primitive.LessEqual, traits: blind},
	{name: "IsInf", inputs: span{1, 1}, attributes: "detect_negative detect_positive", run: isInf},
	{name: "IsNaN", inputs: span{1, 1}, run: isNaN},
	{name: "Less", inputs: span{2, 2}, attributes: oldBroadcast, run: combine, function: primitive.Less, traits: blind},
	{name: "LessOrEqual", inputs: span{2, 2}, run: combine, function: primitive.LessEqual, traits: blind},
	{name: "Log", inputs: span{1, 1}, run: unary, function: primitive.Log},
	{name: "Max", inputs: span{1, many}, run: combine, function: primitive.Maximum, traits: blind},
	{name: "Mean", inputs: span{1, many}, run: mean},
	{name: "Min", inputs: span{1, many}, run: combine, function: primitive.Minimum, traits: blind},
	{name: "Mod", inputs: span{2, 2}, attributes: "fmod=0|1", run: combine, function: primitive.Mod},
	{name: "Mul", inputs: span{2, 2}, attributes: oldBroadcast, run: combine, function: primitive.Mul, traits: blind},
	{name: "Neg", inputs: span{1, 1}, run: unary, function: primitive.Negative, traits: blind},
	{name: "Not", inputs: span{1, 1}, run: unary, function: primitive.LogicalNot, traits: blind},
	{name: "Or", inputs: span{2, 2}, attributes: oldBroadcast, run: combine, function: primitive.LogicalOr, traits: blind},
	{name: "Pow", inputs: span{2, 2}, attributes: oldBroadcast, run: combine, function: primitive.Pow},
	{name: "Reciprocal", inputs: span{1, 1}, run: reciprocal},
	{name: "Round", inputs: span{1, 1}, run: unary, function: primitive.Round},
	{name: "Sign", inputs: span{1, 1}, run: unary, function: primitive.Sign},
	{name: "Sin", inputs: span{1, 1}, run: unary, function: primitive.Sin},
	{name: "Sinh", inputs: span{1, 1}, run: unary, function: primitive.Sinh},
	{name: "Sqrt", inputs: span{1, 1}, run: unary, function: primitive.Sqrt},
	{name: "Sub", inputs: span{2, 2}, attributes: oldBroadcast, run: combine, function: primitive.Sub, traits: blind},
	{name: "Sum", inputs: span{1, many}, run: combine, function: primitive.Add},
	{name: "Tan", inputs: span{1, 1}, run: unary, function: primitive.Tan},
	{name: "Where", inputs: span{3, 3}, run: choose, traits: blind},
	{name: "Xor", inputs: span{2, 2}, attributes: oldBroadcast, run: combine, function: primitive.LogicalXor},
	{name: microsoft + "BiasAdd", inputs: span{3, 3}, run: combine, function: primitive.Add},
}

func unary(c *call) {
	f, x := c.operator.function, c.value(0)
	if c.folds(x.Shape) {
		if folded := foldUnary(f, x); folded != nil {
			c.giveValue(folded)
			return
		}
	}
	c.giveWrapped(f.Of(c.tensor(0)))
}

func combine(c *call) {
	c.alignOldBroadcast()
	c.giveValue(c.combineAll(c.operator.function))
}

func combineReversed(c *call) {
	c.alignOldBroadcast()
	c.in[0], c.in[1] = c.in[1], c.in[0]
	c.giveValue(c.combineAll(c.operator.function))
}

// alignOldBroadcast reshapes a second input whose axes start at a given one of the first.
func (c *call) alignOldBroadcast() {
	if c.flag("broadcast") && c.node.Attribute("axis") != nil {
		a, b := c.value(0), c.value(1)
		after := len(a.Shape) - len(b.Shape) - a.axis(c.integer("axis", 0))
		c.require(after >= 0, 1)
		c.in[1] = b.reshaped(ir.Join(b.Shape, ir.Ones(after)))
	}
}

func (c *call) combineAll(f primitive.Function) *Value {
	result := c.value(0)
	for input := 1; input < len(c.in); input++ {
		c.require(f == primitive.Pow || c.value(input).Type == result.Type, input)
		result = c.binary(f, result, c.value(input))
	}
	return result
}

func mean(c *call) {
	c.giveValue(c.binary(primitive.Div, c.combineAll(primitive.Add), c.like(float64(len(c.in)))))
}

// like makes a number of the first input's type.
func (c *call) like(value float64) *Value {
	t := c.value(0).Type
	return scalar(t, fromFloat(t, value))
}

func reciprocal(c *call) { c.giveValue(c.binary(primitive.Div, c.like(1), c.value(0))) }

func bitShift(c *call) {
	f := primitive.LeftShift
	if c.text("direction", "") == "RIGHT" {
		f = primitive.RightShift
	}
	c.giveValue(c.combineAll(f))
}

func clip(c *call) {
	x := c.value(0)
	bound := func(f primitive.Function, input int, name string) {
		if c.has(input) {
			x = c.binary(f, x, c.value(input).reshaped(nil))
		} else if c.node.Attribute(name) != nil {
			x = c.binary(f, x, c.like(c.real(name, 0)))
		}
	}
	bound(primitive.Maximum, 1, "min")
	bound(primitive.Minimum, 2, "max")
	c.giveValue(x)
}

func isComparison(f primitive.Function) bool {
	return f == primitive.Equal || f == primitive.Less || f == primitive.LessEqual
}

// binary applies a function as ONNX defines it. The result has the type of a, or is bool.
func (c *call) binary(f primitive.Function, a, b *Value) *Value {
	t, truncates := a.Type, f == primitive.Mod && c.flag("fmod")
	if isComparison(f) {
		t = onnx.Bool
	}
	if a.isKnown() && b.isKnown() {
		if shape := broadcastShape(a.Shape, b.Shape); foldable(shape, a, b) {
			return foldBinary(f, t, a.broadcast(shape), b.broadcast(shape), truncates)
		}
	}
	if t.Bits() == 64 && !isFloat(t) {
		checkFits(f, a, b)
	}
	if f == primitive.Pow {
		return c.typed(t, c.power(a, b))
	}
	var result *ir.Node
	switch x, y := c.nodeOf(a), c.nodeOf(b); {
	case f == primitive.Div && x.DType == ir.I32:
		result = withSigns(primitive.FloorDivide, x, y, mul(primitive.Sign.Of(x), primitive.Sign.Of(y)))
	case f == primitive.Div && x.DType == ir.U32:
		result = primitive.FloorDivide.Of(x, y)
	case truncates && x.DType != ir.U32:
		result = withSigns(primitive.Mod, x, y, primitive.Sign.Of(x))
	default:
		result = f.Of(x, y)
	}
	return c.typed(t, wrap(t, result))
}

// withSigns applies a function to the sizes of its operands, so that a quotient is cut towards zero.
func withSigns(f primitive.Function, x, y, signs *ir.Node) *ir.Node {
	// The size of the least i32 fits only u32.
	sizes := ir.U32
	if x.DType.IsFloat() {
		sizes = x.DType
	}
	return mul(primitive.Cast(f.Of(primitive.Cast(abs(x), sizes), primitive.Cast(abs(y), sizes)), x.DType), signs)
}

// power takes an exponent of any type. The commonest ones are far less code than the general case.
func (c *call) power(base, exponent *Value) *ir.Node {
	x := c.nodeOf(base)
	if len(exponent.numbers) == 1 && isFloat(base.Type) {
		x = primitive.Reshape(x, broadcastShape(x.Shape, exponent.Shape))
		switch exponent.float(0) {
		case 0.5:
			return primitive.Sqrt.Of(x)
		case 2:
			return primitive.Square(x)
		case 3:
			return mul(primitive.Square(asF32(x)), asF32(x))
		}
	}
	y := c.nodeOf(exponent)
	if !isFloat(base.Type) && !isFloat(exponent.Type) {
		return wrap(base.Type, primitive.Pow.Of(x, primitive.Cast(y, x.DType)))
	}
	inexact := primitive.Pow.Of(asF32(x), asF32(y))
	if isFloat(base.Type) {
		return inexact
	}
	// A power that should be whole must not be cut to the integer below it.
	isWhole := both(equal(y, primitive.Floor.Of(y)), lessEqual(number(0), y))
	return wrap(base.Type, where(isWhole, primitive.Pow.Of(x, primitive.Cast(y, x.DType)), primitive.Cast(inexact, x.DType)))
}

func choose(c *call) {
	condition, yes, no := c.value(0), c.value(1), c.value(2)
	c.require(yes.Type == no.Type, 2)
	shape := broadcastShape(condition.Shape, broadcastShape(yes.Shape, no.Shape))
	if !c.folds(shape) {
		c.giveAs(yes.Type, where(c.tensor(0), c.tensor(1), c.tensor(2)))
		return
	}
	condition, yes, no = condition.broadcast(shape), yes.broadcast(shape), no.broadcast(shape)
	c.giveValue(known(yes.Type, shape, func(i int) int {
		if condition.numbers[i] != 0 {
			return yes.numbers[i]
		}
		return no.numbers[i]
	}))
}

func isNaN(c *call) { c.giveAs(onnx.Bool, primitive.IsNaN.Of(c.tensor(0))) }

func isInf(c *call) {
	x := c.tensor(0)
	found := primitive.IsInf.Of(x)
	if c.integer("detect_negative", 1) == 0 {
		found = both(found, ops.NotEqual(x, number(math.Inf(-1))))
	}
	if c.integer("detect_positive", 1) == 0 {
		found = both(found, ops.NotEqual(x, number(math.Inf(1))))
	}
	c.giveAs(onnx.Bool, found)
}
