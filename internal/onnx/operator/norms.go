package operator

import (
	"slices"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// Statistics are always taken in f32, whatever stash_type asks for.
const normalising = "axis epsilon stash_type"

var normOperators = []operator{
	{name: "BatchNormalization", inputs: span{5, 5}, moreOutputs: 2, attributes: "epsilon is_test=1 momentum spatial training_mode", run: trainingBatchNorm},
	{name: "GroupNormalization", inputs: span{3, 3}, attributes: "epsilon *num_groups stash_type", run: groupNormalization},
	{name: "InstanceNormalization", inputs: span{3, 3}, attributes: "epsilon", run: instanceNormalization},
	{name: "LRN", inputs: span{1, 1}, attributes: "alpha beta bias *size", run: lrn},
	{name: "LayerNormalization", inputs: span{2, 3}, moreOutputs: 2, attributes: normalising, run: layerNormalization},
	{name: "LpNormalization", inputs: span{1, 1}, attributes: "axis p=1|2", run: lpNormalization},
	{name: "MeanVarianceNormalization", inputs: span{1, 1}, attributes: "axes", run: meanVarianceNormalization},
	{name: "RMSNormalization", inputs: span{2, 2}, attributes: normalising, run: rmsNormalization},
	{name: "SimplifiedLayerNormalization", inputs: span{2, 2}, moreOutputs: 1, attributes: normalising, run: rmsNormalization},
	{name: microsoft + "EmbedLayerNormalization", inputs: span{7, 9}, moreOutputs: 2, attributes: "epsilon mask_index_type", run: embedLayerNormalization},
	{name: microsoft + "GroupNorm", inputs: span{3, 3}, attributes: "*activation=0|1 channels_last epsilon *groups", run: groupNorm},
	{name: microsoft + "SkipLayerNormalization", inputs: span{3, 5}, moreOutputs: 3, attributes: "epsilon", run: skipLayerNormalization},
	{name: microsoft + "SkipSimplifiedLayerNormalization", inputs: span{3, 4}, moreOutputs: 3, attributes: "epsilon", run: skipSimplifiedLayerNormalization},
}

func (c *call) epsilon() float64 { return c.real("epsilon", 1e-5) }

// skipEpsilon has the default of Microsoft's operators.
func (c *call) skipEpsilon() float64 { return c.real("epsilon", 1e-12) }

func isTraining(s *step) bool {
	return s.flag("training_mode") || len(s.outputs) > 1 && slices.Max(s.outputs[1:]) != omitted
}

// foldBatchNorm takes a scale, a bias, a mean and a variance, and gives a factor and a shift. If filters
// and perhaps their bias follow, it gives new ones in place of those.
func foldBatchNorm(c *call) {
	shape := c.value(0).Shape
	factor := div(c.wide(0), primitive.Sqrt.Of(add(asF32(c.sized(3, shape...)), number(c.epsilon()))))
	offset := primitive.Negative.Of(asF32(c.sized(2, shape...)))
	if c.has(5) {
		offset = add(offset, asF32(c.sized(5, shape...)))
	}
	t, scaled := onnx.Float32, factor
	if c.has(4) {
		filters := c.ranked(4, 3, many)
		c.require(filters.Shape[0] == factor.Size, 0)
		t, scaled = c.in[4].Type, mul(asF32(filters), along(factor, 0, len(filters.Shape)))
	}
	c.giveAs(t, scaled)
	c.giveAs(t, add(mul(offset, factor), asF32(c.sized(1, shape...))))
}

// perChannel returns an input as f32 that broadcasts along the axes of x from its channels on.
func (c *call) perChannel(input int, x *ir.Node) *ir.Node {
	values := c.wide(input)
	if len(x.Shape) == 1 && values.Size == 1 {
		return values
	}
	rank := len(values.Shape)
	c.require(rank > 0 && rank < len(x.Shape) && ir.SameShape(values.Shape, x.Shape[1:1+rank]), input)
	return primitive.Reshape(values, ir.Join(values.Shape, ir.Ones(len(x.Shape)-1-rank)))
}

// byChannels multiplies by the second input, and adds the third.
func (c *call) byChannels(x *ir.Node) *ir.Node {
	return add(mul(x, c.perChannel(1, x)), c.perChannel(2, x))
}

func affine(c *call) { c.give(c.byChannels(c.wide(0))) }

// trainingBatchNorm is the only form that is left once patterns have been fused.
func trainingBatchNorm(c *call) {
	x, axes, momentum := c.wide(0), append([]int{0}, c.spatialAxes()...), c.real("momentum", 0.9)
	c.give(c.byChannels(ops.LayerNorm(x, axes, c.epsilon())))
	for i, own := range ir.List(ops.Mean(x, axes, false), ops.Variance(x, axes, 0, false)) {
		c.giveAs(c.value(3+i).Type, add(times(c.wide(3+i), momentum), times(own, 1-momentum)))
	}
}

func instanceNormalization(c *call) {
	c.give(c.byChannels(ops.LayerNorm(c.wide(0), c.spatialAxes(), c.epsilon())))
}

// inGroups normalises groups of channels, with a scale and a bias for each channel or, as in opset 18, for each group.
func (c *call) inGroups(x *ir.Node, groups int) *ir.Node {
	c.require(len(x.Shape) >= 2 && x.Shape[1]%groups == 0, 0)
	y := ops.LayerNorm(shaped(x, x.Shape[0], groups, ir.Product(x.Shape[1:])/groups), []int{2}, c.epsilon())
	if c.value(1).size() != groups {
		y = primitive.Reshape(y, x.Shape)
	}
	return primitive.Reshape(c.byChannels(y), x.Shape)
}

func groupNormalization(c *call) { c.give(c.inGroups(c.wide(0), c.count("num_groups", 0))) }

func groupNorm(c *call) {
	channels := 1
	if c.integer("channels_last", 1) != 0 {
		channels = -1
	}
	y := c.inGroups(movedAxis(c.wide(0), channels, 1), c.count("groups", 0))
	if c.flag("activation") {
		y = ops.Silu(y)
	}
	c.give(movedAxis(y, 1, channels))
}

// scaled multiplies by one input, and adds another if that is there.
func (c *call) scaled(y *ir.Node, scale, bias int) *ir.Node {
	y = mul(y, primitive.BroadcastTo(c.wide(scale), y.Shape))
	if c.has(bias) {
		y = add(y, primitive.BroadcastTo(c.wide(bias), y.Shape))
	}
	return y
}

// giveStatistics gives the mean and the inverse of the standard deviation, where they are wanted.
func (c *call) giveStatistics(x *ir.Node, axes []int, epsilon float64, centred bool) {
	if !c.wants(1) && !c.wants(2) {
		c.out = append(c.out, nil, nil)
		return
	}
	mean, spread := ops.Mean(x, axes, true), ops.Variance(x, axes, 0, true)
	if !centred {
		mean, spread = ops.Zeros(mean.Shape, ir.F32), ops.Mean(primitive.Square(x), axes, true)
	}
	c.giveAs(onnx.Float32, mean)
	c.giveAs(onnx.Float32, ops.Rsqrt(add(spread, number(epsilon))))
}

func (c *call) trailingAxes(x *ir.Node) []int {
	return axesFrom(x.Axis(c.integer("axis", -1)), len(x.Shape))
}

func layerNormalization(c *call) {
	x := c.wide(0)
	axes := c.trailingAxes(x)
	c.give(c.scaled(ops.LayerNorm(x, axes, c.epsilon()), 1, 2))
	c.giveStatistics(x, axes, c.epsilon(), true)
}

func rmsNormalization(c *call) {
	x := c.wide(0)
	axes := c.trailingAxes(x)
	c.giveAs(c.value(1).Type, c.scaled(ops.RMSNorm(x, axes, c.epsilon()), 1, 2))
	if c.wants(1) {
		c.giveAs(onnx.Float32, ops.Rsqrt(add(ops.Mean(primitive.Square(x), axes, true), number(c.epsilon()))))
	}
}

// writtenNorm takes a tensor, its axes and an epsilon.
func writtenNorm(c *call) {
	norm := ops.RMSNorm
	if c.flag("centred") {
		norm = ops.LayerNorm
	}
	axes, epsilon := c.ints(1), c.oneFloat(2, 0)
	c.give(norm(c.tensor(0), axes, epsilon))
}

// skipped adds the second input to the first, and a bias if that is there.
func (c *call) skipped(bias int) *ir.Node {
	x := c.tensor(0)
	if c.has(bias) {
		x = add(x, c.tensor(bias))
	}
	return add(x, primitive.BroadcastTo(c.tensor(1), x.Shape))
}

func skipLayerNormalization(c *call) {
	sum, axes := c.skipped(4), []int{-1}
	c.give(c.scaled(ops.LayerNorm(asF32(sum), axes, c.skipEpsilon()), 2, 3))
	c.giveStatistics(asF32(sum), axes, c.skipEpsilon(), true)
	c.give(sum)
}

func skipSimplifiedLayerNormalization(c *call) {
	sum, axes := c.skipped(3), []int{-1}
	c.give(c.scaled(ops.RMSNorm(asF32(sum), axes, c.skipEpsilon()), 2, 4))
	c.giveStatistics(asF32(sum), axes, c.skipEpsilon(), false)
	c.give(sum)
}

func embedLayerNormalization(c *call) {
	const words, segments, wordTable, positionTable, segmentTable, scale, bias, mask, positions = 0, 1, 2, 3, 4, 5, 6, 7, 8
	tokens := c.ranked(words, 2, 2)
	position := primitive.Counting(tokens.Shape[1])
	if c.has(positions) {
		position = c.indices(positions)
	} else {
		c.require(c.ranked(positionTable, 2, 2).Shape[0] >= position.Size, words)
	}
	sum := add(ops.Gather(c.wide(wordTable), tokens, 0), ops.Gather(c.wide(positionTable), position, 0))
	if c.has(segments) {
		sum = add(sum, ops.Gather(c.wide(segmentTable), c.indices(segments), 0))
	}
	lengths := ops.Zeros(tokens.Shape[:1], ir.I32)
	if c.has(mask) {
		lengths = ops.Sum(equal(c.sized(mask, tokens.Shape...), number(1)), []int{1}, false)
	}
	t := c.value(wordTable).Type
	c.giveAs(t, c.scaled(ops.LayerNorm(sum, []int{-1}, c.skipEpsilon()), scale, bias))
	c.giveAs(onnx.Int32, lengths)
	c.giveAs(t, sum)
}

func lpNormalization(c *call) {
	x := c.wide(0)
	norm := ops.Norm(x, []int{c.integer("axis", -1)}, float64(c.integer("p", 2)), true)
	c.give(div(x, where(equal(norm, number(0)), number(1), norm)))
}

func meanVarianceNormalization(c *call) {
	x, axes := c.wide(0), c.integers("axes")
	if axes == nil {
		axes = []int{0, 2, 3}
	}
	c.give(div(sub(x, ops.Mean(x, axes, true)), add(ops.Std(x, axes, 0, true), number(1e-9))))
}

func lrn(c *call) {
	x, size := asF32(c.ranked(0, 2, many)), c.count("size", 0)
	channels := still(x.Shape[1])
	channels.Size, channels.Before = size, (size-1)/2
	sums := ops.Sum(channels.taps(primitive.Square(x), 1, 0), []int{1}, false)
	base := add(times(sums, c.real("alpha", 1e-4)/float64(size)), number(c.real("bias", 1)))
	c.give(mul(x, primitive.Pow.Of(base, number(-c.real("beta", 0.75)))))
}
