package operator

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

const (
	sliding    = "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID dilations pads strides"
	convolving = sliding + " group kernel_shape"
	pooling    = sliding + " ceil_mode *kernel_shape"
)

var windowOperators = []operator{
	{name: "AveragePool", inputs: span{1, 1}, attributes: pooling + " count_include_pad", run: averagePool},
	{name: "Col2Im", inputs: span{3, 3}, attributes: "dilations pads strides", run: col2Im},
	{name: "Conv", inputs: span{2, 3}, attributes: convolving, run: conv},
	{name: "ConvTranspose", inputs: span{2, 3}, attributes: convolving + " output_padding output_shape", run: convTranspose},
	{name: "DeformConv", inputs: span{3, 5}, attributes: "dilations group kernel_shape offset_group pads strides", run: deformConv},
	{name: "GlobalAveragePool", inputs: span{1, 1}, run: globalAveragePool},
	{name: "GlobalLpPool", inputs: span{1, 1}, attributes: "p", run: globalLpPool},
	{name: "GlobalMaxPool", inputs: span{1, 1}, run: globalMaxPool},
	{name: "LpPool", inputs: span{1, 1}, attributes: pooling + " p", run: lpPool},
	{name: "MaxPool", inputs: span{1, 1}, moreOutputs: 1, attributes: pooling + " storage_order=0|1", run: maxPool},
	{name: "MaxUnpool", inputs: span{2, 3}, attributes: "*kernel_shape pads strides", run: maxUnpool},
	{
		name: microsoft + "FusedConv", inputs: span{2, 4}, run: fusedConv,
		attributes: convolving + " *activation=Relu|LeakyRelu|Sigmoid|HardSigmoid|Tanh|Clip activation_params",
	},
}

// slide says how a window slides along one axis.
type slide struct {
	primitive.Slide
	after int
}

// still is the slide along an axis that has no window.
func still(size int) slide {
	return slide{Slide: primitive.Slide{Sources: size, Results: size, Size: 1, Stride: 1, Dilation: 1}}
}

// perAxis returns an attribute with some number of values, none of which is below the default.
func (c *call) perAxis(name string, count, otherwise int) []int {
	const most = 1 << 15
	values := c.integers(name)
	for missing := values == nil; missing && len(values) < count; {
		values = append(values, otherwise)
	}
	requireSetting(len(values) == count, name, values)
	for _, value := range values {
		requireSetting(value >= otherwise && value <= most, name, values)
	}
	return values
}

// windows reads the attributes of a window of some sizes. It leaves the sources and results to the caller.
func (c *call) windows(sizes []int) []slide {
	rank := len(sizes)
	strides, dilations, pads := c.perAxis("strides", rank, 1), c.perAxis("dilations", rank, 1), c.perAxis("pads", 2*rank, 0)
	stated := c.integers("kernel_shape")
	requireSetting(ir.SizeOf(sizes) > 0 && (stated == nil || ir.SameShape(stated, sizes)), "kernel_shape", stated)
	slides := make([]slide, rank)
	for i, size := range sizes {
		slides[i].Slide = primitive.Slide{Size: size, Stride: strides[i], Dilation: dilations[i]}
		if c.text("auto_pad", "NOTSET") == "NOTSET" {
			slides[i].Before, slides[i].after = pads[i], pads[rank+i]
		}
	}
	return slides
}

func (c *call) padsToSame() bool {
	mode := c.text("auto_pad", "")
	return mode == "SAME_UPPER" || mode == "SAME_LOWER"
}

// share divides some padding between the ends of an axis.
func (c *call) share(s *slide, padding int) {
	if s.Before = padding / 2; c.text("auto_pad", "") != "SAME_UPPER" {
		s.Before = padding - padding/2
	}
	s.after = padding - s.Before
}

// slides fits a window of some sizes to the axes after the channels.
func (c *call) slides(shape, sizes []int) []slide {
	c.require(len(sizes) > 0 && len(shape) == 2+len(sizes), 0)
	slides := c.windows(sizes)
	for i := range slides {
		s := &slides[i]
		s.Sources = shape[2+i]
		if c.padsToSame() {
			c.share(s, max((codegen.CeilDiv(s.Sources, s.Stride)-1)*s.Stride+s.Reach()-s.Sources, 0))
		}
		room := s.Before + s.Sources + s.after - s.Reach()
		// With ceil_mode a last window may hang over the padding, unless it would start past the input.
		if last := codegen.CeilDiv(room, s.Stride) * s.Stride; c.flag("ceil_mode") && room > -s.Stride && last < s.Before+s.Sources {
			room = last
		}
		if room < 0 {
			ir.Refuse("a window of %v does not fit shape %v", sizes, shape)
		}
		s.Results = room/s.Stride + 1
	}
	return slides
}

// taps views an axis as two: the taps of a window, and its results.
func (s slide) taps(x *ir.Node, axis int, fill float64) *ir.Node {
	return sheared(x, axis, s.Size, primitive.Shear{Size: s.Results, Step: s.Stride, Offset: -s.Before, OtherStep: s.Dilation, Fill: fill})
}

// spread is the transpose of taps, for an axis of results: each tap has the result that it takes to each source.
func (s slide) spread(x *ir.Node, axis int) *ir.Node {
	return sheared(x, axis, s.Size, primitive.Shear{Size: s.Sources, Step: 1, Offset: s.Before, OtherStep: -s.Dilation, Divisor: s.Stride})
}

// sheared repeats an axis along a new one before it, and shears it by that.
func sheared(x *ir.Node, axis, copies int, shear primitive.Shear) *ir.Node {
	shear.Axis, shear.Other = axis+1, axis
	return shear.Of(primitive.BroadcastTo(ops.ExpandDims(x, axis), ir.Replace(x.Shape, axis, copies, x.Shape[axis])))
}

// planar has the window of package ops, for one or two axes.
func planar(slides []slide) (stride ops.Pair, padding ops.Padding, dilation ops.Pair) {
	stride, dilation = ops.Pair{1, 1}, ops.Pair{1, 1}
	for i, s := range slides {
		stride[i], dilation[i], padding.Before[i], padding.After[i] = s.Stride, s.Dilation, max(s.Before, 0), max(s.after, 0)
	}
	return stride, padding, dilation
}

// correlate convolves along any number of axes. Beyond two, the first one's taps become channels, and its results a batch.
func correlate(x, filters *ir.Node, slides []slide, groups int) *ir.Node {
	// A convolution views a copy of x for each tap, and a view's elements must be few enough to number.
	const mostParts = 64
	if copies := x.Size * ir.Product(filters.Shape[2:]); copies > ir.MaxSize && copies/mostParts < ir.MaxSize && slides[0].Results > 1 {
		half := slides[0].Results / 2
		return ops.Concat(ir.List(correlateRows(x, filters, slides, groups, 0, half), correlateRows(x, filters, slides, groups, half, slides[0].Results)), 2)
	}
	if len(slides) > 2 {
		f := filters.Shape
		return throughDepth(slides[0].taps(x, 2, 0), func(x *ir.Node) *ir.Node {
			return correlate(x, primitive.Reshape(filters, ir.Join([]int{f[0], f[1] * f[2]}, f[3:])), slides[1:], groups)
		})
	}
	stride, padding, dilation := planar(slides)
	if len(slides) == 1 {
		return ops.Conv1D(x, filters, stride[0], padding, dilation[0], groups)
	}
	return ops.Conv2D(x, filters, stride, padding, dilation, groups)
}

// correlateRows gives only the results from first up to end along the first axis that slides.
func correlateRows(x, filters *ir.Node, slides []slide, groups, first, end int) *ir.Node {
	whole, part := slides[0], slides[0]
	part.Results, part.Before, part.after = end-first, 0, 0
	part.Sources = (part.Results-1)*part.Stride + part.Reach()
	x = primitive.Part(x, 2, first*whole.Stride-whole.Before, part.Sources)
	return correlate(x, filters, append([]slide{part}, slides[1:]...), groups)
}

// throughDepth applies a convolution to [batch, channels, taps, depth, ...] as [batch × depth, channels × taps, ...].
func throughDepth(x *ir.Node, convolve func(*ir.Node) *ir.Node) *ir.Node {
	batch, depth := x.Shape[0], x.Shape[3]
	y := convolve(primitive.Reshape(movedAxis(x, 3, 1), ir.Join([]int{batch * depth, x.Shape[1] * x.Shape[2]}, x.Shape[4:])))
	return movedAxis(primitive.Reshape(y, ir.Replace(y.Shape, 0, batch, depth)), 1, 2)
}

// withBias adds an input, if it is there, to each channel.
func (c *call) withBias(y *ir.Node, input int) *ir.Node {
	if !c.has(input) {
		return y
	}
	return add(y, along(c.sized(input, y.Shape[1]), 1, len(y.Shape)))
}

func (c *call) correlated(x, filters *ir.Node) *ir.Node {
	return correlate(x, filters, c.slides(x.Shape, filters.Shape[2:]), c.count("group", 1))
}

func (c *call) convolved() *ir.Node {
	return c.withBias(c.correlated(c.tensor(0), c.ranked(1, 3, many)), 2)
}

func conv(c *call) { c.give(c.convolved()) }

func fusedConv(c *call) {
	y, parameters := c.convolved(), c.reals("activation_params")
	if c.has(3) {
		y = add(y, c.tensor(3))
	}
	c.give(activate(c.text("activation", ""), asF32(y), func(_ string, otherwise float64) float64 { return next(&parameters, otherwise) }))
}

// next takes the first of some values, if any is left.
func next(values *[]float64, otherwise float64) float64 {
	if len(*values) == 0 {
		return otherwise
	}
	first := (*values)[0]
	*values = (*values)[1:]
	return first
}

func convTranspose(c *call) {
	x, filters := c.tensor(0), c.ranked(1, 3, many)
	c.require(len(x.Shape) == len(filters.Shape), 0)
	slides, asked := c.windows(filters.Shape[2:]), c.integers("output_shape")
	requireSetting(asked == nil || len(asked) == len(slides) || len(asked) == len(x.Shape), "output_shape", asked)
	for i, extra := range c.perAxis("output_padding", len(slides), 0) {
		s := &slides[i]
		s.Results = x.Shape[2+i]
		full := (s.Results-1)*s.Stride + s.Reach() + extra
		switch {
		case asked != nil:
			s.Sources = asked[len(asked)-len(slides)+i]
			c.share(s, max(full-s.Sources, 0))
		case c.padsToSame():
			s.Sources = min(s.Results*s.Stride, full)
			c.share(s, full-s.Sources)
		default:
			s.Sources = full - s.Before - s.after
		}
		s.after -= extra
	}
	c.give(c.withBias(transposedCorrelation(x, filters, slides, c.count("group", 1)), 2))
}

// transposedCorrelation takes the results of some slides to their sources.
func transposedCorrelation(x, filters *ir.Node, slides []slide, groups int) *ir.Node {
	switch f := filters.Shape; len(slides) {
	case 1:
		y := transposedCorrelation(ops.ExpandDims(x, 3), ops.ExpandDims(filters, 3), []slide{slides[0], still(1)}, groups)
		return primitive.Reshape(y, y.Shape[:3])
	case 2:
		stride, padding, dilation := planar(slides)
		y := ops.ConvTranspose2D(x, filters, stride, padding, ops.Pair{}, dilation, groups)
		// No tap reaches what is added here.
		return primitive.Part(primitive.Part(y, 2, 0, slides[0].Sources), 3, 0, slides[1].Sources)
	default:
		filters = primitive.Reshape(primitive.SwapAxes(filters, 1, 2), ir.Join([]int{f[0] * f[2], f[1]}, f[3:]))
		return throughDepth(slides[0].spread(x, 2), func(x *ir.Node) *ir.Node { return transposedCorrelation(x, filters, slides[1:], groups) })
	}
}

func col2Im(c *call) {
	c.read(1, 2)
	x, image, block := c.ranked(0, 3, 3), c.ints(1), c.ints(2)
	slides := c.slides(ir.Join(x.Shape[:2], image), block)
	shape := ir.Join([]int{x.Shape[0], x.Shape[1] / ir.Product(block)}, block)
	for _, s := range slides {
		shape = append(shape, s.Results)
	}
	x = primitive.Reshape(x, shape)
	for i, s := range slides {
		x = primitive.Shear{
			Axis: 2 + len(slides) + i, Size: s.Sources, Step: 1, Offset: s.Before, Other: 2 + i, OtherStep: -s.Dilation, Divisor: s.Stride,
		}.Of(x)
	}
	c.giveWrapped(ops.Sum(x, axesFrom(2, 2+len(slides)), false))
}
