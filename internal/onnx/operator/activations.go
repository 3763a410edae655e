package operator

import (
	"math"
	"strings"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

var activationOperators = []operator{
	{name: "Celu", inputs: span{1, 1}, attributes: "alpha", run: activation},
	{name: "Dropout", inputs: span{1, 3}, moreOutputs: 1, attributes: "is_test=1 ratio seed", run: dropout, traits: settled, unsupported: dropoutThatTrains},
	{name: "Elu", inputs: span{1, 1}, attributes: "alpha", run: activation},
	{name: "Gelu", inputs: span{1, 1}, attributes: "approximate=none|tanh", run: activation},
	{name: "HardSigmoid", inputs: span{1, 1}, attributes: "alpha beta", run: activation},
	{name: "HardSwish", inputs: span{1, 1}, run: activation},
	{name: "Hardmax", inputs: span{1, 1}, attributes: "axis", run: hardmax},
	{name: "LeakyRelu", inputs: span{1, 1}, attributes: "alpha", run: activation},
	{name: "LogSoftmax", inputs: span{1, 1}, attributes: "axis", run: logSoftmax},
	{name: "Mish", inputs: span{1, 1}, run: activation},
	{name: "PRelu", inputs: span{2, 2}, run: pRelu},
	{name: "Relu", inputs: span{1, 1}, run: unary, function: primitive.Relu},
	{name: "Selu", inputs: span{1, 1}, attributes: "alpha gamma", run: selu},
	{name: "Shrink", inputs: span{1, 1}, attributes: "bias lambd", run: shrink},
	{name: "Sigmoid", inputs: span{1, 1}, run: unary, function: primitive.Sigmoid},
	{name: "Softmax", inputs: span{1, 1}, attributes: "axis", run: softmax, traits: blind},
	{name: "Softplus", inputs: span{1, 1}, run: unary, function: primitive.Softplus},
	{name: "Softsign", inputs: span{1, 1}, run: activation},
	{name: "SwiGLU", inputs: span{2, 2}, attributes: "alpha", run: swiGLU},
	{name: "Swish", inputs: span{1, 1}, attributes: "alpha", run: activation},
	{name: "Tanh", inputs: span{1, 1}, run: unary, function: primitive.Tanh},
	{name: "ThresholdedRelu", inputs: span{1, 1}, attributes: "alpha", run: activation},
	{name: microsoft + "BiasGelu", inputs: span{2, 2}, run: activation},
	{name: microsoft + "BiasSplitGelu", inputs: span{2, 2}, run: biasSplitGelu},
	{name: microsoft + "FastGelu", inputs: span{1, 2}, run: activation},
	{name: microsoft + "Gelu", inputs: span{1, 1}, run: activation},
	{name: microsoft + "QuickGelu", inputs: span{1, 1}, attributes: "alpha", run: activation},
}

// activation adds a second input first, which is a bias.
func activation(c *call) {
	x, name := c.wide(0), c.node.Operator
	if c.has(1) {
		x = add(x, c.wide(1))
	}
	if c.text("approximate", "") == "tanh" {
		name = "FastGelu"
	}
	c.give(activate(name, x, c.real))
}

// activate applies a function that an operator, or an attribute of one, names. It asks for each
// parameter that the function has, "alpha" before "beta".
func activate(name string, x *ir.Node, parameter func(name string, otherwise float64) float64) *ir.Node {
	zero, one := number(0), number(1)
	switch strings.ToLower(name) {
	case "affine":
		return add(times(x, parameter("alpha", 1)), number(parameter("beta", 0)))
	case "celu":
		alpha := parameter("alpha", 1)
		return elu(x, times(x, 1/alpha), alpha)
	case "clip":
		return clamp(x, parameter("alpha", math.Inf(-1)), parameter("beta", math.Inf(1)))
	case "elu":
		return elu(x, x, parameter("alpha", 1))
	case "fastgelu":
		return ops.Gelu(x, true)
	case "gelu", "biasgelu":
		return ops.Gelu(x, false)
	case "hardsigmoid":
		return hardSigmoid(x, parameter("alpha", 0.2), parameter("beta", 0.5))
	case "hardswish":
		return mul(x, hardSigmoid(x, 1.0/6, 0.5))
	case "leakyrelu":
		return ops.LeakyRelu(x, number(parameter("alpha", 0.01)))
	case "mish":
		return mul(x, primitive.Tanh.Of(primitive.Softplus.Of(x)))
	case "quickgelu":
		return mul(x, primitive.Sigmoid.Of(times(x, parameter("alpha", 1.702))))
	case "relu":
		return primitive.Relu.Of(x)
	case "scaledtanh":
		alpha := parameter("alpha", 1)
		return times(primitive.Tanh.Of(times(x, parameter("beta", 1))), alpha)
	case "sigmoid":
		return primitive.Sigmoid.Of(x)
	case "softplus":
		return primitive.Softplus.Of(x)
	case "softsign":
		return div(x, add(abs(x), one))
	case "swish":
		return mul(x, primitive.Sigmoid.Of(times(x, parameter("alpha", 1))))
	case "tanh":
		return primitive.Tanh.Of(x)
	case "thresholdedrelu":
		return where(less(number(parameter("alpha", 1)), x), x, zero)
	}
	panic("no activation " + name)
}

func elu(x, exponent *ir.Node, alpha float64) *ir.Node {
	return where(less(number(0), x), x, times(primitive.Expm1.Of(exponent), alpha))
}

func hardSigmoid(x *ir.Node, alpha, beta float64) *ir.Node {
	return clamp(add(mul(x, number(alpha)), number(beta)), 0, 1)
}

func selu(c *call) {
	x := c.wide(0)
	c.give(times(elu(x, x, c.real("alpha", 1.6732632423543772)), c.real("gamma", 1.0507009873554805)))
}

func pRelu(c *call) {
	x, slope := c.tensor(0), c.tensor(1)
	if c.opset < 7 && len(slope.Shape) == 1 && len(x.Shape) > 1 {
		slope = along(slope, 1, len(x.Shape))
	}
	c.give(where(less(x, number(0)), mul(x, slope), x))
}

func shrink(c *call) {
	x := c.wide(0)
	shrunk := sub(x, mul(primitive.Sign.Of(x), number(c.real("bias", 0))))
	c.give(where(less(number(c.real("lambd", 0.5)), abs(x)), shrunk, number(0)))
}

func swiGLU(c *call) {
	c.require(ir.SameShape(c.value(0).Shape, c.value(1).Shape), 1)
	c.give(mul(activate("Swish", c.wide(0), c.real), c.wide(1)))
}

func biasSplitGelu(c *call) {
	halves := ops.Split(add(c.wide(0), c.wide(1)), ops.Cuts{Sections: 2}, -1)
	c.give(mul(halves[0], ops.Gelu(halves[1], false)))
}

// dropoutThatTrains leaves it to the run to refuse a mode or a ratio that is an input of the model.
func dropoutThatTrains(s *step, fixed []*Value) string {
	const ratio, mode = 1, 2
	isNonzero := func(input int) bool {
		return fixed[input] != nil && len(fixed[input].numbers) == 1 && fixed[input].float(0) != 0
	}
	if len(fixed) > mode && isNonzero(mode) && (s.inputs[ratio] == omitted || isNonzero(ratio)) {
		return "Dropout that trains (export the model for inference)"
	}
	return ""
}

func dropout(c *call) {
	if c.oneInt(2, 0) != 0 && c.oneFloat(1, 0.5) != 0 {
		ir.Refuse("dropout is not supported in training mode: export the model for inference")
	}
	x, mask := c.value(0), onnx.Bool
	if c.opset < 10 {
		mask = x.Type
	}
	c.giveValue(x)
	c.giveAs(mask, ops.Ones(x.Shape, ir.Bool))
}

// softmaxAxes has only the given axis, or before opset 13 all from that one on.
func (c *call) softmaxAxes(x *ir.Node) []int {
	if c.opset >= 13 {
		return []int{x.Axis(c.integer("axis", -1))}
	}
	return axesFrom(x.Axis(c.integer("axis", min(1, len(x.Shape)-1))), len(x.Shape))
}

func softmax(c *call) {
	x := c.tensor(0)
	c.give(ops.Softmax(x, c.softmaxAxes(x)))
}

func logSoftmax(c *call) {
	x := c.tensor(0)
	c.give(ops.LogSoftmax(x, c.softmaxAxes(x)))
}

func hardmax(c *call) {
	x := c.tensor(0)
	axes := c.softmaxAxes(x)
	first, end := axes[0], axes[0]+len(axes)
	place := primitive.Counting(ir.Join(x.Shape[first:end], ir.Ones(len(x.Shape)-end))...)
	c.give(equal(ops.ArgMax(x, axes, true), place))
}
