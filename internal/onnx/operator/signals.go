package operator

import (
	"math"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

const windowing = "output_datatype=type periodic"

var signalOperators = []operator{
	{name: "BlackmanWindow", inputs: span{1, 1}, attributes: windowing, run: blackmanWindow},
	{name: "DFT", inputs: span{1, 3}, attributes: "axis inverse onesided", run: dft},
	{name: "HammingWindow", inputs: span{1, 1}, attributes: windowing, run: hammingWindow},
	{name: "HannWindow", inputs: span{1, 1}, attributes: windowing, run: hannWindow},
	{name: "MelWeightMatrix", inputs: span{5, 5}, attributes: "output_datatype=type", run: melWeightMatrix},
	{name: "STFT", inputs: span{2, 4}, attributes: "onesided", run: stft},
}

func blackmanWindow(c *call) { c.giveCosineWindow(0.42, -0.5, 0.08) }
func hammingWindow(c *call)  { c.giveCosineWindow(25.0/46, -21.0/46) }
func hannWindow(c *call)     { c.giveCosineWindow(0.5, -0.5) }

// giveCosineWindow takes a weight for each harmonic, from the constant one on.
func (c *call) giveCosineWindow(weights ...float64) {
	size := c.oneInt(0, 0)
	period := size
	if c.integer("periodic", 1) == 0 {
		period--
	}
	t := c.typeOr("output_datatype", onnx.Float32)
	c.giveValue(known(t, []int{size}, func(i int) int {
		sum := 0.0
		for harmonic, weight := range weights {
			sum += weight * math.Cos(2*math.Pi*float64(harmonic*i)/float64(period))
		}
		return fromFloat(t, sum)
	}))
}

func melWeightMatrix(c *call) {
	c.read(0, 1, 2, 3, 4)
	bands, length, rate := c.oneInt(0, 0), c.oneInt(1, 0), float64(c.oneInt(2, 0))
	requireSetting(rate > 0 && length > 0, "the sample rate", rate)
	// The mel scale is this logarithm, times a constant that cancels.
	const knee = 700
	low, high := math.Log1p(c.oneFloat(3, 0)/knee), math.Log1p(c.oneFloat(4, 0)/knee)
	corner := func(index int) float64 {
		hertz := knee * math.Expm1(low+float64(index)*(high-low)/float64(bands+2))
		return math.Floor(float64(length+1) * hertz / rate)
	}
	t := c.typeOr("output_datatype", onnx.Float32)
	c.giveValue(known(t, []int{length/2 + 1, bands}, func(i int) int {
		bin, left, peak, right := float64(i/bands), corner(i%bands), corner(i%bands+1), corner(i%bands+2)
		weight := 0.0
		switch {
		case bin == peak:
			weight = 1
		case bin > left && bin < peak:
			weight = (bin - left) / (peak - left)
		case bin > peak && bin < right:
			weight = (right - bin) / (right - peak)
		}
		return fromFloat(t, weight)
	}))
}

// signal returns the first input as f32, whose last axis has a real number or a complex one.
func (c *call) signal() *ir.Node {
	x := asF32(c.ranked(0, 2, many))
	parts := x.Shape[len(x.Shape)-1]
	c.require(parts == 1 || parts == 2, 0)
	return x
}

func asComplex(signal *ir.Node) *ir.Node { return primitive.Part(signal, len(signal.Shape)-1, 0, 2) }

func spectrum(signal *ir.Node, axis int, oneSided bool) *ir.Node {
	last := len(signal.Shape) - 1
	if oneSided && signal.Shape[last] == 1 {
		return ops.RFFT(primitive.Reshape(signal, signal.Shape[:last]), axis)
	}
	whole := ops.FFTAlong(asComplex(signal), axis)
	if oneSided {
		return primitive.Part(whole, axis, 0, signal.Shape[axis]/2+1)
	}
	return whole
}

func dft(c *call) {
	c.read(1, 2)
	x, axis := c.signal(), c.integer("axis", 1)
	if c.opset >= 20 {
		axis = c.oneInt(2, -2)
	}
	axis = x.Axis(axis)
	requireSetting(axis < len(x.Shape)-1, "axis", axis)
	if c.flag("inverse") && c.flag("onesided") {
		c.give(ops.ExpandDims(ops.IRFFT(asComplex(x), c.oneInt(1, ops.Absent), axis), -1))
		return
	}
	x = primitive.Part(x, axis, 0, c.oneInt(1, x.Shape[axis]))
	if c.flag("inverse") {
		c.give(ops.IFFTAlong(asComplex(x), axis))
	} else {
		c.give(spectrum(x, axis, c.flag("onesided")))
	}
}

func stft(c *call) {
	const step, window, frameLength = 1, 2, 3
	c.read(step, frameLength)
	// PyTorch leaves out the last axis of a real signal.
	if x := c.value(0); len(x.Shape) == 2 {
		c.in[0] = x.reshaped(ir.Join(x.Shape, []int{1}))
	}
	x := c.signal()
	c.require(len(x.Shape) == 3, 0)
	length, stride := x.Shape[1], c.oneInt(step, 0)
	if c.has(window) {
		length = c.value(window).size()
	}
	length = c.oneInt(frameLength, length)
	requireSetting(stride > 0 && stride <= ir.MaxSize, "frame_step", stride)
	requireSetting(length > 0 && length <= x.Shape[1], "frame_length", length)
	starts := mul(primitive.Counting((x.Shape[1]-length)/stride+1, 1), number(stride))
	frames := ops.Gather(x, add(starts, primitive.Counting(length)), 1)
	if c.has(window) {
		frames = mul(frames, asF32(c.sized(window, length, 1)))
	}
	c.give(spectrum(frames, 2, c.integer("onesided", 1) != 0))
}
