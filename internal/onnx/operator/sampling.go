package operator

import (
	"math"
	"strings"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// neighbours are the elements of an axis that some samples are made of, as [batch, taps, samples].
type neighbours struct{ places, weights *ir.Node }

// neighboursOf takes coordinates of [batch, 1, samples]. The places are whole floats, and may be outside the axis.
func neighboursOf(at *ir.Node, mode string) neighbours {
	if mode == "nearest" {
		return neighbours{primitive.Round.Of(at), ops.Ones(at.Shape, ir.F32)}
	}
	below := primitive.StopGradient(primitive.Floor.Of(at))
	if mode == "linear" {
		isAbove, fraction := primitive.Counting(2, 1), sub(at, below)
		return neighbours{add(below, isAbove), where(isAbove, fraction, sub(number(1), fraction))}
	}
	const a = -0.75
	found := add(below, sub(primitive.Counting(4, 1), number(1)))
	distance := abs(sub(found, at))
	near := add(mul(sub(times(distance, a+2), number(a+3)), primitive.Square(distance)), number(1))
	far := times(sub(mul(add(mul(sub(distance, number(5)), distance), number(8)), distance), number(4)), a)
	return neighbours{found, where(lessEqual(distance, number(1)), near, far)}
}

// weighedTaps gives [batch, channels, taps, samples] of x, with neighbours for each axis after the channels.
// images says which of x's batch each of the result's is taken from. Places outside count as zeros.
func weighedTaps(x, images *ir.Node, axes []neighbours) *ir.Node {
	batch, samples := axes[0].places.Shape[0], axes[0].places.Shape[2]
	index, weights, inside := ops.Zeros([]int{1, 1, 1}, ir.I32), ops.Ones([]int{1, 1, 1}, ir.F32), ops.Ones([]int{1, 1, 1}, ir.Bool)
	for i, axis := range axes {
		// Each tap so far meets each of this axis.
		cross := func(f primitive.Function, earlier, own *ir.Node) *ir.Node {
			all := f.Of(ops.ExpandDims(earlier, 2), ops.ExpandDims(own, 1))
			return shaped(all, batch, all.Shape[1]*all.Shape[2], samples)
		}
		size, place := x.Shape[2+i], asI32(axis.places)
		index = cross(primitive.Add, mul(index, number(size)), place)
		weights, inside = cross(primitive.Mul, weights, axis.weights), cross(primitive.LogicalAnd, inside, isBelow(place, size))
	}
	plane := add(mul(along(images, 0, 4), number(x.Shape[1])), places(x.Shape[1], 1, 4))
	flat := add(mul(plane, number(ir.Product(x.Shape[2:]))), ops.ExpandDims(index, 1))
	return mul(primitive.Take(x, where(ops.ExpandDims(inside, 1), flat, number(-1)), 0), ops.ExpandDims(weights, 1))
}

func gridSample(c *call) {
	x, mode := asF32(c.ranked(0, 3, many)), strings.TrimPrefix(c.text("mode", "linear"), "bi")
	rank, grid := len(x.Shape), c.wide(1)
	c.require(len(grid.Shape) == rank && grid.Shape[0] == x.Shape[0] && grid.Shape[rank-1] == rank-2, 1)
	shape := ir.Join(x.Shape[:2], grid.Shape[1:rank-1])
	axes := make([]neighbours, rank-2)
	for i, size := range x.Shape[2:] {
		// The grid lists the last axis first.
		at := shaped(primitive.Part(grid, rank-1, rank-3-i, 1), shape[0], 1, ir.Product(shape[2:]))
		low, high := c.gridBounds(size)
		at = add(times(add(at, number(1)), (high-low)/2), number(low))
		if mode == "cubic" {
			axes[i] = neighboursOf(at, mode)
			axes[i].places = c.padded(axes[i].places, size)
		} else {
			axes[i] = neighboursOf(c.padded(at, size), mode)
		}
	}
	c.give(primitive.Reshape(ops.Sum(weighedTaps(x, primitive.Counting(shape[0]), axes), []int{2}, false), shape))
}

// gridBounds gives the coordinates that -1 and 1 stand for.
func (c *call) gridBounds(size int) (low, high float64) {
	if c.flag("align_corners") {
		return 0, float64(size - 1)
	}
	return -0.5, float64(size) - 0.5
}

// padded brings coordinates within an axis, unless zeros lie outside it.
func (c *call) padded(at *ir.Node, size int) *ir.Node {
	mode := c.text("padding_mode", "zeros")
	if mode == "zeros" {
		return at
	}
	if low, high := c.gridBounds(size); mode == "reflection" && high > low {
		period := 2 * (high - low)
		turns := primitive.Round.Of(div(sub(at, number(low)), number(period)))
		at = add(abs(sub(sub(at, number(low)), times(turns, period))), number(low))
	}
	return clamp(at, 0, size-1)
}

func affineGrid(c *call) {
	sizes := c.ints(1)
	theta, rank := asF32(c.ranked(0, 3, 3)), len(sizes)-2
	c.require(rank > 0 && ir.SameShape(theta.Shape, []int{sizes[0], rank, rank + 1}), 0)
	column := func(index int) *ir.Node {
		return primitive.Reshape(primitive.Part(theta, 2, index, 1), ir.Join(sizes[:1], ir.Ones(rank), []int{rank}))
	}
	grid := column(rank)
	for i, size := range sizes[2:] {
		low, high := c.gridBounds(size)
		at := sub(times(sub(asF32(places(size, 1+i, rank+2)), number(low)), 2/max(high-low, 1)), number(1))
		grid = add(grid, mul(at, column(rank-1-i)))
	}
	c.give(grid)
}

// deformConv samples each tap of each window where its offsets have moved it, and then takes one product.
func deformConv(c *call) {
	const offsets, bias, mask = 2, 3, 4
	x, filters := asF32(c.ranked(0, 3, many)), asF32(c.ranked(1, 3, many))
	slides, groups, sets := c.slides(x.Shape, filters.Shape[2:]), c.count("group", 1), c.count("offset_group", 1)
	batch, channels, rank, taps := x.Shape[0], x.Shape[1], len(slides), ir.Product(filters.Shape[2:])
	c.require(channels == groups*filters.Shape[1] && channels%sets == 0 && filters.Shape[0]%groups == 0, 1)
	var results []int
	for _, s := range slides {
		results = append(results, s.Results)
	}
	// The channels that share offsets count as an image of their own.
	images, area := batch*sets, ir.Product(results)
	moves, axes := asF32(c.sized(offsets, images, taps, rank, area)), make([]neighbours, rank)
	for i, s := range slides {
		usual := add(mul(places(s.Size, i, 2*rank), number(s.Dilation)), mul(places(s.Results, rank+i, 2*rank), number(s.Stride)))
		moved := primitive.Reshape(primitive.Part(moves, 2, i, 1), ir.Join([]int{images}, filters.Shape[2:], results))
		axes[i] = neighboursOf(shaped(add(moved, sub(usual, number(s.Before))), images, 1, taps*area), "linear")
	}
	x = primitive.Reshape(x, ir.Join([]int{images, channels / sets}, x.Shape[2:]))
	samples := ops.Sum(weighedTaps(x, primitive.Counting(images), axes), []int{2}, false)
	if c.has(mask) {
		samples = mul(samples, asF32(c.sized(mask, images, 1, taps*area)))
	}
	depth := filters.Shape[1] * taps
	y := ops.Matmul(shaped(filters, groups, filters.Shape[0]/groups, depth), shaped(samples, batch, groups, depth, area))
	c.give(c.withBias(primitive.Reshape(y, ir.Join([]int{batch, filters.Shape[0]}, results)), bias))
}

// roiAlign gives each bin as many samples as the largest needs, and masks the rest.
func roiAlign(c *call) {
	ratio := c.integer("sampling_ratio", 0)
	if ratio <= 0 {
		c.read(1)
	}
	x, boxes := asF32(c.ranked(0, 4, 4)), asF32(c.ranked(1, 2, 2))
	c.require(boxes.Shape[1] == 4, 1)
	count, scale, bins := boxes.Shape[0], c.real("spatial_scale", 1), [2]int{c.count("output_height", 1), c.count("output_width", 1)}
	centred := c.opset >= 16 && c.text("coordinate_transformation_mode", "half_pixel") == "half_pixel"

	// The samples are laid out as [box, down a bin, across a bin, bins down, bins across].
	var coordinates, used [2]*ir.Node
	taken := number(1)
	for i := range bins {
		corner := func(column int) *ir.Node { return along(times(primitive.Part(boxes, 1, column, 1), scale), 0, 5) }
		start := corner(1 - i)
		length := sub(corner(3-i), start)
		if centred {
			start = sub(start, number(0.5))
		} else {
			length = maximum(length, number(1))
		}
		own, most := c.samplesInBin(ratio, 1-i, bins[i], centred)
		sample := asF32(places(most, 1+i, 5))
		within := add(places(bins[i], 3+i, 5), div(add(sample, number(0.5)), maximum(own, number(1))))
		coordinates[i], used[i] = add(start, mul(within, div(length, number(bins[i])))), less(sample, own)
		taken = mul(taken, own)
	}
	counted := both(used[0], used[1])
	shape := broadcastShape(coordinates[0].Shape, coordinates[1].Shape)
	samples := ir.Product(shape[1:])
	axes := make([]neighbours, 2)
	for i, at := range coordinates {
		size := x.Shape[2+i]
		at = shaped(primitive.BroadcastTo(at, shape), count, 1, samples)
		axes[i] = neighboursOf(clamp(at, 0, size-1), "linear")
		axes[i].weights = where(both(lessEqual(number(-1), at), lessEqual(at, number(size))), axes[i].weights, number(0))
	}
	terms := weighedTaps(x, asI32(c.sized(2, count)), axes)
	terms = primitive.Reshape(terms, ir.Join(terms.Shape[:3], shape[1:]))
	counted = primitive.Reshape(primitive.BroadcastTo(counted, shape), ir.Join([]int{count, 1, 1}, shape[1:]))
	taken = primitive.Reshape(taken, []int{taken.Size, 1, 1, 1})
	if c.text("mode", "avg") == "avg" {
		c.give(div(ops.Sum(where(counted, terms, number(0)), []int{2, 3, 4}, false), maximum(taken, number(1))))
	} else {
		// ONNX takes the greatest weighed tap, and not the greatest sample.
		c.give(where(less(number(0), taken), ops.Max(where(counted, terms, number(math.Inf(-1))), []int{2, 3, 4}, false), number(0)))
	}
}

// samplesInBin counts the samples along one side of each box's bins, and gives the most, or 1.
func (c *call) samplesInBin(ratio, column, bins int, centred bool) (own *ir.Node, most int) {
	if ratio > 0 {
		return primitive.Full(nil, float64(ratio), ir.F32), ratio
	}
	boxes, scale := c.value(1), float32(c.real("spatial_scale", 1))
	most = 1
	counts := known(boxes.Type, boxes.Shape[:1], func(box int) int {
		length := float32(float32(boxes.float(4*box+2+column))*scale) - float32(float32(boxes.float(4*box+column))*scale)
		if !centred {
			length = max(length, 1)
		}
		count := max(math.Ceil(float64(length/float32(bins))), 0)
		c.require(count <= ir.MaxSize, 1)
		most = max(most, int(count))
		return floatBits(count)
	})
	return along(asF32(c.nodeOf(counts)), 0, 5), most
}
