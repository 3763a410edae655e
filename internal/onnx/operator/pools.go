package operator

import (
	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

func (c *call) poolSlides(x *ir.Node) []slide {
	return c.slides(x.Shape, c.perAxis("kernel_shape", max(len(x.Shape)-2, 0), 1))
}

// pooled takes maxima or sums. Those are separable, so only the last two axes of a small window are pooled together.
func pooled(x *ir.Node, slides []slide, pool func(primitive.Window, *ir.Node) *ir.Node) *ir.Node {
	const mostTaps = 64
	shape := ir.Join(x.Shape)
	for axis := len(shape) - 1; axis >= 2; axis-- {
		window := primitive.Window{slides[axis-2].Slide, still(ir.Product(shape[axis+1:])).Slide}
		shape[axis] = window[0].Results
		if axis == len(shape)-1 && axis > 2 && slides[axis-2].Size*slides[axis-3].Size <= mostTaps {
			axis--
			window = primitive.Window{slides[axis-2].Slide, window[0]}
			shape[axis] = window[0].Results
		}
		x = pool(window, shaped(x, shape[0], ir.Product(shape[1:axis]), window[0].Sources, window[1].Sources))
	}
	return primitive.Reshape(x, shape)
}

func averagePool(c *call) { c.give(c.averaged(c.wide(0))) }

func (c *call) averaged(x *ir.Node) *ir.Node {
	slides := c.poolSlides(x)
	counts, whole := number(1), 1
	for i, s := range slides {
		// What hangs over the padding never counts.
		first, end := s.Before, s.Before+s.Sources
		if c.flag("count_include_pad") {
			first, end = 0, end+s.after
		}
		if first == 0 && (s.Results-1)*s.Stride+s.Reach() <= end {
			whole *= s.Size
			continue
		}
		start := mul(places(s.Results, 2+i, len(x.Shape)), number(s.Stride))
		tapsBefore := func(place int) *ir.Node {
			return clamp(primitive.FloorDivide.Of(sub(number(place+s.Dilation-1), start), number(s.Dilation)), 0, s.Size)
		}
		counts = mul(counts, sub(tapsBefore(end), tapsBefore(first)))
	}
	sums := pooled(x, slides, primitive.Window.Sum)
	if counts.Weak {
		return div(sums, number(whole))
	}
	return div(sums, times(counts, float64(whole)))
}

func lpPool(c *call) {
	x, p := c.wide(0), float64(c.count("p", 2))
	c.give(primitive.Pow.Of(pooled(ops.Pow(abs(x), number(p)), c.poolSlides(x), primitive.Window.Sum), number(1/p)))
}

func maxPool(c *call) {
	x := c.tensor(0)
	slides := c.poolSlides(x)
	c.give(pooled(x, slides, primitive.Window.Max))
	if !c.wants(1) {
		return
	}
	greatest, found := primitive.StopGradient(x), primitive.Counting(x.Shape...)
	for i, s := range slides {
		axis := 2 + i
		values := s.taps(greatest, axis, x.DType.Format().Least)
		greatest = ops.Max(values, []int{axis}, false)
		isLess := less(values, ops.ExpandDims(greatest, axis))
		found = ops.Min(where(isLess, number(ir.MaxSize), s.taps(found, axis, ir.MaxSize)), []int{axis}, false)
	}
	if c.flag("storage_order") {
		order := []int{0, 1}
		for axis := len(x.Shape) - 1; axis >= 2; axis-- {
			order = append(order, axis)
		}
		found = primitive.Take(permuted(primitive.Counting(permuted(x, order...).Shape...), order...), found, 0)
	}
	c.giveAs(onnx.Int64, found)
}

func maxUnpool(c *call) {
	c.read(2)
	x := c.ranked(0, 3, many)
	shape := ir.Join(x.Shape)
	for i, s := range c.windows(c.perAxis("kernel_shape", len(shape)-2, 1)) {
		shape[2+i] = (shape[2+i]-1)*s.Stride + s.Size - s.Before - s.after
	}
	y := ops.Scatter(ops.Zeros([]int{ir.SizeOf(shape)}, x.DType), c.sized(1, x.Size), shaped(x, x.Size), 0)
	y = primitive.Reshape(y, shape)
	if c.has(2) {
		c.require(len(c.ints(2)) == len(shape), 2)
		for axis, size := range c.ints(2) {
			c.require(size >= shape[axis], 2)
			y = primitive.Part(y, axis, 0, size)
		}
	}
	c.give(y)
}

// spatialAxes lists the axes of the first input that follow its channels.
func (c *call) spatialAxes() []int {
	rank := len(c.value(0).Shape)
	c.require(rank >= 2, 0)
	return axesFrom(2, rank)
}

func globalAveragePool(c *call) { c.give(ops.Mean(c.tensor(0), c.spatialAxes(), true)) }
func globalMaxPool(c *call)     { c.give(ops.Max(c.tensor(0), c.spatialAxes(), true)) }

func globalLpPool(c *call) {
	c.give(ops.Norm(c.tensor(0), c.spatialAxes(), float64(c.count("p", 2)), true))
}
