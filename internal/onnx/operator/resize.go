package operator

import (
	"math"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

var resamplingOperators = []operator{
	{name: "AffineGrid", inputs: span{2, 2}, attributes: "align_corners", run: affineGrid},
	{
		name: "GridSample", inputs: span{2, 2}, run: gridSample,
		attributes: "align_corners mode=nearest|linear|bilinear|cubic|bicubic padding_mode=zeros|border|reflection",
	},
	{name: "NonMaxSuppression", inputs: span{2, 5}, attributes: "center_point_box=0|1", run: nonMaxSuppression, traits: settled},
	{
		name: "Resize", inputs: span{2, 4}, run: resize, traits: settled,
		attributes: "antialias axes coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|" +
			"asymmetric|tf_half_pixel_for_nn|tf_crop_and_resize cubic_coeff_a exclude_outside extrapolation_value " +
			"keep_aspect_ratio_policy=stretch|not_larger|not_smaller mode=nearest|linear|cubic " +
			"nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil",
	},
	{
		name: "RoiAlign", inputs: span{3, 3}, run: roiAlign,
		attributes: "coordinate_transformation_mode=half_pixel|output_half_pixel mode=avg|max output_height output_width sampling_ratio spatial_scale",
	},
	{name: "Upsample", inputs: span{1, 2}, attributes: "mode=nearest|linear|bilinear scales", run: resize, traits: settled},
}

// scaling is how one axis is resized. Its numbers are f32 as in ONNX Runtime, whose ties nearest must share.
type scaling struct {
	from, to int
	scale    float32
	// start and end bound the crop, as fractions of the axis.
	start, end float32
	// transformation is the coordinate_transformation_mode.
	transformation string
	// width is the new size before it was cut to a whole number.
	width float32
}

// isOldResize reports whether the node has scales alone, and no choice of coordinates.
func (c *call) isOldResize() bool { return c.operator.name == "Upsample" || c.opset < 11 }

// scalings has one for each axis.
func (c *call) scalings() []scaling {
	const roi, sizes = 1, 3
	x, scalesInput, transformation := c.value(0), 2, c.text("coordinate_transformation_mode", "half_pixel")
	if c.isOldResize() {
		scalesInput, transformation = 1, "asymmetric"
	}
	crops := transformation == "tf_crop_and_resize"
	c.read(scalesInput, sizes)
	all, axes := make([]scaling, len(x.Shape)), c.integers("axes")
	for axis, size := range x.Shape {
		all[axis] = scaling{from: size, to: size, width: float32(size), scale: 1, end: 1, transformation: transformation}
	}
	if axes == nil {
		axes = axesFrom(0, len(all))
	}
	axes = listedAxes(x, axes, len(axes))
	if c.isFilled(sizes) {
		c.require(len(c.ints(sizes)) == len(axes), sizes)
		c.scaleToSizes(all, axes, c.ints(sizes))
	} else {
		scales := c.reals("scales")
		if scales == nil {
			scales = c.floats(scalesInput)
		}
		requireSetting(len(scales) == len(axes), "the number of scales", len(scales))
		for i, axis := range axes {
			s := &all[axis]
			s.scale = float32(scales[i])
			s.width = s.scale * float32(s.from)
			requireSetting(s.scale > 0 && s.width <= ir.MaxSize, "a scale", scales[i])
			s.to = int(s.width)
		}
	}
	if crops && c.isFilled(roi) {
		bounds := c.floats(roi)
		c.require(len(bounds) == 2*len(axes), roi)
		for i, axis := range axes {
			all[axis].start, all[axis].end = float32(bounds[i]), float32(bounds[len(axes)+i])
		}
	}
	return all
}

func (c *call) scaleToSizes(all []scaling, axes, sizes []int) {
	least, greatest := float32(math.Inf(1)), float32(0)
	for i, axis := range axes {
		s := &all[axis]
		s.to, s.width = sizes[i], float32(sizes[i])
		s.scale = s.width / float32(s.from)
		least, greatest = min(least, s.scale), max(greatest, s.scale)
	}
	common := least
	switch c.text("keep_aspect_ratio_policy", "stretch") {
	case "stretch":
		return
	case "not_smaller":
		common = greatest
	}
	for _, axis := range axes {
		s := &all[axis]
		s.scale, s.to = common, int(math.Round(float64(common*float32(s.from))))
		s.width = float32(s.to)
	}
}

// source is where a result lies among the sources.
func (s *scaling) source(result int) float32 {
	at, last := float32(result), float32(s.from-1)
	centred := (at+0.5)/s.scale - 0.5
	switch s.transformation {
	case "half_pixel":
		return centred
	case "half_pixel_symmetric":
		return float32(s.from)/2*(1-float32(s.to)/(s.scale*float32(s.from))) + centred
	case "pytorch_half_pixel":
		if s.to == 1 {
			return 0
		}
		return centred
	case "align_corners":
		if s.to == 1 {
			return 0
		}
		return at * last / (s.width - 1)
	case "asymmetric":
		return at / s.scale
	case "tf_half_pixel_for_nn":
		return (at + 0.5) / s.scale
	case "tf_crop_and_resize":
		if s.to == 1 {
			return 0.5 * (s.start + s.end) * last
		}
		return float32(s.start*last) + at*(s.end-s.start)*last/float32(s.to-1)
	}
	panic("no transformation " + s.transformation)
}

// sampling gives source in whole numbers, or nil if the resampling kernel cannot do this axis.
func (s *scaling) sampling() *primitive.Sampling {
	const longest = 1 << 25
	if s.width != float32(s.to) || s.scale != float32(s.to)/float32(s.from) || s.to == 1 || max(s.from, s.to) > longest {
		return nil
	}
	switch s.transformation {
	case "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel":
		return &primitive.Sampling{Size: s.to, Step: 2 * s.from, Offset: s.from - s.to, Divisor: 2 * s.to}
	case "asymmetric":
		return &primitive.Sampling{Size: s.to, Step: s.from, Divisor: s.to}
	case "align_corners":
		if s.from > 1 {
			return &primitive.Sampling{Size: s.to, Step: s.from - 1, Divisor: s.to - 1}
		}
	}
	return nil
}

func resize(c *call) {
	all, mode := c.scalings(), c.text("mode", "nearest")
	x, shape := c.tensor(0), make([]int, len(all))
	for axis, s := range all {
		c.require(s.from > 0 || s.to == 0, 0)
		shape[axis] = s.to
	}
	if ir.SizeOf(shape) == 0 {
		c.give(ops.Zeros(shape, x.DType))
		return
	}
	if mode != "nearest" {
		x = asF32(x)
	}
	samplings := make([]*primitive.Sampling, len(all))
	for axis := range all {
		switch s := &all[axis]; {
		case s.scale == 1 && s.start == 0 && s.end == 1:
		case mode == "nearest":
			x = c.nearest(x, axis, s)
		case mode != "cubic" && (s.scale > 1 || !c.flag("antialias")) && s.sampling() != nil:
			samplings[axis] = s.sampling()
		default:
			x = c.interpolated(x, axis, s, mode == "cubic")
		}
	}
	x = primitive.Resample(x, samplings, primitive.Linear, false)
	if t := c.in[0].Type; mode != "nearest" && !isFloat(t) {
		least, greatest := boundsOf(t)
		x = clamp(primitive.Round.Of(x), least, greatest)
	}
	for axis := range all {
		x = c.extrapolated(x, axis, &all[axis])
	}
	c.give(x)
}

// extrapolated fills the results of a crop that lie outside the sources.
func (c *call) extrapolated(x *ir.Node, axis int, s *scaling) *ir.Node {
	if s.start == 0 && s.end == 1 {
		return x
	}
	inside := known(onnx.Bool, []int{s.to}, func(i int) int { return truth(s.source(i) >= 0 && s.source(i) <= float32(s.from-1)) })
	return where(along(c.nodeOf(inside), axis, len(x.Shape)), x, primitive.Cast(number(c.real("extrapolation_value", 0)), x.DType))
}

func (c *call) nearest(x *ir.Node, axis int, s *scaling) *ir.Node {
	mode := c.text("nearest_mode", "round_prefer_floor")
	if c.isOldResize() {
		mode = "floor"
		if s.scale < 1 {
			mode = "ceil"
		}
	}
	copies := max(s.to/s.from, 1)
	repeats := s.to == copies*s.from
	sources := known(onnx.Int32, []int{s.to}, func(i int) int {
		at := float64(s.source(i))
		switch mode {
		case "round_prefer_floor":
			at = math.Ceil(at - 0.5)
		case "round_prefer_ceil":
			at = math.Floor(at + 0.5)
		case "floor":
			at = math.Floor(at)
		case "ceil":
			at = math.Ceil(at)
		}
		source := min(max(int(at), 0), s.from-1)
		repeats = repeats && source == i/copies
		return source
	})
	if repeats {
		return ops.Repeat(x, c.device, []int{copies}, axis)
	}
	return ops.Gather(x, c.nodeOf(sources), axis)
}

// cubicWeight is Keys's kernel, at a distance of 0 or more.
func cubicWeight(distance, a float64) float64 {
	switch {
	case distance <= 1:
		return ((a+2)*distance-(a+3))*distance*distance + 1
	case distance < 2:
		return a * (((distance-5)*distance+8)*distance - 4)
	}
	return 0
}

// interpolated resizes an axis by a table of the sources and weights of each result.
func (c *call) interpolated(x *ir.Node, axis int, s *scaling, cubic bool) *ir.Node {
	radius, stretch, a, excludes := 1.0, 1.0, c.real("cubic_coeff_a", -0.75), c.flag("exclude_outside")
	if cubic {
		radius = 2
	}
	if c.flag("antialias") {
		stretch = max(1/float64(s.scale), 1)
	}
	taps := 2 * int(min(math.Ceil(radius*stretch), ir.MaxSize))
	shape := []int{taps, s.to}
	sources, weights := known(onnx.Int32, shape, func(int) int { return 0 }), make([]float64, taps*s.to)
	totals := make([]float64, s.to)
	for i := range weights {
		at := float64(s.source(i % s.to))
		source := int(math.Floor(at)) - taps/2 + 1 + i/s.to
		distance := math.Abs(float64(source)-at) / stretch
		switch sources.numbers[i] = min(max(source, 0), s.from-1); {
		case excludes && sources.numbers[i] != source:
		case cubic:
			weights[i] = cubicWeight(distance, a)
		default:
			weights[i] = max(1-distance, 0)
		}
		totals[i%s.to] += weights[i]
	}
	shares := known(onnx.Float32, ir.Join(shape, ir.Ones(len(x.Shape)-1-axis)), func(i int) int {
		return floatBits(weights[i] / totals[i%s.to])
	})
	return ops.Sum(weighed(ops.Gather(x, c.upload(sources), axis), c.upload(shares)), []int{axis}, false)
}

// weighed multiplies so that a value without weight adds nothing, even if it is not finite.
func weighed(values, weights *ir.Node) *ir.Node {
	return mul(where(both(equal(weights, number(0)), primitive.LogicalNot.Of(primitive.IsFinite.Of(values))), number(0), values), weights)
}
