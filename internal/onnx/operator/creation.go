package operator

import (
	"math"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// A mode of rounding is only for a type that is not supported.
const castAttributes = "round_mode saturate"

// typesWithBits numbers those whose bits the GPU has as they are: float32, bool, and integers of up to 32 bits.
const typesWithBits = "1|2|3|4|5|6|9|12|21|22|25|26"

var creationOperators = []operator{
	{name: "Bernoulli", inputs: span{1, 1}, attributes: "dtype=type seed", run: bernoulli, traits: random},
	{name: "BitCast", inputs: span{1, 1}, attributes: "*to=" + typesWithBits, run: bitCast},
	{name: "Cast", inputs: span{1, 1}, attributes: "*to=type " + castAttributes, run: cast, traits: blind},
	{name: "CastLike", inputs: span{2, 2}, attributes: castAttributes, run: cast, traits: blind},
	{name: "Constant", attributes: "sparse_value value value_float value_floats value_int value_ints", run: constant},
	{name: "ConstantOfShape", inputs: span{1, 1}, attributes: "value", run: constantOfShape, traits: spreading},
	{name: "EyeLike", inputs: span{1, 1}, attributes: "dtype=type k", run: eyeLike, traits: measuring},
	{name: "Multinomial", inputs: span{1, 1}, attributes: "dtype=type sample_size seed", run: multinomial, traits: random},
	{name: "OneHot", inputs: span{3, 3}, attributes: "axis", run: oneHot, traits: settled},
	{name: "RandomNormal", attributes: "dtype=type mean scale seed *shape", run: randomNormal, traits: random},
	{name: "RandomNormalLike", inputs: span{1, 1}, attributes: "dtype=type mean scale seed", run: randomNormal, traits: random},
	{name: "RandomUniform", attributes: "dtype=type high low seed *shape", run: randomUniform, traits: random},
	{name: "RandomUniformLike", inputs: span{1, 1}, attributes: "dtype=type high low seed", run: randomUniform, traits: random},
	{name: "Range", inputs: span{3, 3}, run: arange, traits: spreading},
}

func cast(c *call) {
	like := onnx.Undefined
	if c.has(1) {
		like = c.value(1).Type
	}
	x, to := c.value(0), c.typeOr("to", like)
	c.in = c.in[:1]
	switch {
	case to == x.Type:
		c.giveValue(x)
	case c.folds(x.Shape):
		c.giveValue(known(to, x.Shape, func(i int) int {
			if !isFloat(x.Type) && !isFloat(to) && to != onnx.Bool {
				return wrapNumber(to, x.numbers[i])
			}
			if least, greatest := rangeOf(to); c.saturates(to) {
				return fromFloat(to, min(max(x.float(i), least), greatest))
			}
			return fromFloat(to, x.float(i))
		}))
	default:
		c.giveAs(to, c.converted(c.tensor(0), to))
	}
}

func bitCast(c *call) {
	from, to := c.value(0).Type, c.typeOr("to", onnx.Undefined)
	c.require(from.Bits() == to.Bits() && (from == onnx.Float32 || !isFloat(from)), 0)
	if from.Bits() < 32 {
		c.giveAs(to, wrap(to, asI32(c.tensor(0))))
	} else {
		c.giveAs(to, primitive.WithBits(primitive.Bits(c.tensor(0)), c.dtypeOf(to)))
	}
}

func (c *call) saturates(t onnx.Type) bool {
	return isFloat(t) && t.Bits() == 8 && c.integer("saturate", 1) != 0
}

// converted rounds or wraps x to the values that a type has.
func (c *call) converted(x *ir.Node, to onnx.Type) *ir.Node {
	switch {
	case to.Bits() >= 32 || to == onnx.Bool || c.dtypeOf(to) == ir.F16:
		return x
	case !isFloat(to):
		return wrap(to, asI32(x))
	case c.saturates(to):
		least, greatest := rangeOf(to)
		return roundNarrow(to, clamp(asF32(x), least, greatest))
	}
	return roundNarrow(to, asF32(x))
}

func constant(c *call) {
	switch {
	case c.has(0):
		c.giveValue(c.in[0])
	case c.node.Attribute("value_int") != nil:
		c.giveValue(scalar(onnx.Int64, c.integer("value_int", 0)))
	case c.node.Attribute("value_ints") != nil:
		c.giveValue(list(c.integers("value_ints")))
	case c.node.Attribute("value_float") != nil:
		c.giveValue(scalar(onnx.Float32, floatBits(c.real("value_float", 0))))
	case c.node.Attribute("value_floats") != nil:
		values := c.reals("value_floats")
		c.giveValue(known(onnx.Float32, []int{len(values)}, func(i int) int { return floatBits(values[i]) }))
	}
}

func constantOfShape(c *call) {
	value := scalar(onnx.Float32, 0)
	if c.has(1) {
		value = c.value(1).reshaped(nil)
	}
	c.giveValue(c.expanded(value, c.ints(0)))
}

func eyeLike(c *call) {
	x := c.value(0)
	c.require(len(x.Shape) == 2, 0)
	diagonal := sub(primitive.Counting(x.Shape[1]), primitive.Counting(x.Shape[0], 1))
	c.giveAs(c.typeOr("dtype", x.Type), equal(diagonal, number(min(max(c.integer("k", 0), -x.Shape[0]), x.Shape[1]))))
}

func oneHot(c *call) {
	depth := int(c.oneFloat(1, 0))
	requireSetting(depth > 0, "depth", depth)
	labels, values := asI32(c.tensor(0)), c.sized(2, 2)
	labels = where(less(labels, number(0)), add(labels, number(depth)), labels)
	isLabel := ops.OneHot(labels, depth, c.integer("axis", -1), ir.Bool)
	c.giveAs(c.in[2].Type, where(isLabel, primitive.Part(values, 0, 1, 1), primitive.Part(values, 0, 0, 1)))
}

func arange(c *call) {
	c.read(0, 1, 2)
	t, start, limit, step := c.value(0).Type, c.oneFloat(0, 0), c.oneFloat(1, 0), c.oneFloat(2, 0)
	var distance float64
	if isFloat(t) {
		distance = roundNumber(t, limit-start)
	} else {
		distance = float64(c.oneInt(1, 0) - c.oneInt(0, 0))
	}
	count := max(math.Ceil(distance/step), 0)
	if step == 0 || !(count <= ir.MaxSize) {
		ir.Refuse("there is no range from %v to %v in steps of %v", start, limit, step)
	}
	switch shape := []int{int(count)}; {
	case isFloat(t):
		c.giveAs(t, add(mul(asF32(primitive.Counting(shape...)), number(step)), number(start)))
	case c.folds(shape):
		c.giveValue(known(t, shape, func(i int) int { return c.oneInt(0, 0) + i*c.oneInt(2, 0) }))
	default:
		ends := known(t, []int{2}, func(i int) int { return c.oneInt(0, 0) + i*(shape[0]-1)*c.oneInt(2, 0) })
		if !ends.fitsGPU() {
			ir.Refuse("the range from %v to %v does not fit the 32 bits that the GPU has", ends.numbers[0], ends.numbers[1])
		}
		c.giveAs(t, ops.Arange(start, limit, step, ir.I32))
	}
}

func (c *call) seed() *ir.Node {
	if c.node.Attribute("seed") == nil {
		return nil
	}
	return number(int(math.Float32bits(float32(c.real("seed", 0)))))
}

// drawn is the type and shape of some random values.
func (c *call) drawn() (onnx.Type, []int) {
	if c.has(0) {
		return c.typeOr("dtype", c.value(0).Type), c.value(0).Shape
	}
	return c.typeOr("dtype", onnx.Float32), c.integers("shape")
}

func randomNormal(c *call) {
	t, shape := c.drawn()
	c.giveAs(t, add(times(ops.Normal(shape, c.seed(), ir.F32), c.real("scale", 1)), number(c.real("mean", 0))))
}

func randomUniform(c *call) {
	t, shape := c.drawn()
	low := c.real("low", 0)
	c.giveAs(t, add(times(ops.Uniform(shape, c.seed(), c.dtypeOf(t)), c.real("high", 1)-low), number(low)))
}

func bernoulli(c *call) {
	t, shape := c.drawn()
	c.giveAs(t, less(ops.Uniform(shape, c.seed(), ir.F32), c.wide(0)))
}

func multinomial(c *call) {
	logits := ops.ExpandDims(c.ranked(0, 2, 2), 1)
	c.giveAs(c.typeOr("dtype", onnx.Int32), ops.Categorical(logits, -1, c.seed(), []int{logits.Shape[0], c.count("sample_size", 1)}))
}
