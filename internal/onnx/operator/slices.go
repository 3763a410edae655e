package operator

import (
	"math"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

var sliceOperators = []operator{
	{name: "CenterCropPad", inputs: span{2, 2}, attributes: "axes", run: centerCropPad},
	{name: "Concat", inputs: span{1, many}, attributes: "*axis", run: concat, traits: blind},
	{name: "Pad", inputs: span{1, 4}, attributes: "mode=constant|reflect|edge|wrap pads value", run: pad, traits: blindToFirst},
	{name: "ReverseSequence", inputs: span{2, 2}, attributes: "batch_axis=0|1 time_axis=0|1", run: reverseSequence},
	{name: "Slice", inputs: span{1, 5}, attributes: "axes ends starts", run: slice, traits: blindToFirst},
	{name: "Split", inputs: span{1, 2}, moreOutputs: many, attributes: "axis num_outputs split", run: split},
	{name: "Trilu", inputs: span{1, 2}, attributes: "upper", run: trilu, traits: blindToFirst},
	{name: microsoft + "Trilu", inputs: span{1, 2}, attributes: "upper", run: trilu},
}

// sliceOf clamps a range to an axis of some size, and counts its elements.
func sliceOf(size, start, end, step int) (first, count int) {
	if step < 0 && (end == math.MaxInt32 || end == math.MaxInt64) {
		// Exporters write this for "to the end" in either direction.
		end = math.MinInt32
	}
	if start < 0 {
		start += size
	}
	if end < 0 {
		end += size
	}
	if step > 0 {
		start, end = min(max(start, 0), size), min(max(end, 0), size)
		return start, max(codegen.CeilDiv(end-start, step), 0)
	}
	start, end = min(max(start, 0), size-1), min(max(end, -1), size-1)
	return start, max(codegen.CeilDiv(start-end, -step), 0)
}

// taken takes count elements of an axis, all of which are there.
func (c *call) taken(x *Value, axis, first, count, step int) *Value {
	if x.isKnown() {
		if shape := ir.Replace(x.Shape, axis, count); ir.Product(shape) <= MaxFolded {
			strides := stridesOf(x.Shape)
			offset := first * strides[axis]
			strides[axis] *= step
			return x.strided(shape, strides, offset)
		}
	}
	return Tensor(x.Type, primitive.Shear{Axis: axis, Size: count, Step: step, Offset: first}.Of(c.nodeOf(x)))
}

// listedAxes checks the axes that some values are given for. Without a list they are the first ones.
func listedAxes(x *Value, axes []int, count int) []int {
	if len(axes) == 0 {
		axes = axesFrom(0, count)
	}
	requireSetting(len(axes) == count, "axes", axes)
	ir.Type{Shape: x.Shape}.Axes(axes)
	checked := make([]int, count)
	for i, axis := range axes {
		checked[i] = x.axis(axis)
	}
	return checked
}

func slice(c *call) {
	c.read(1, 2, 3, 4)
	x, starts, ends, steps := c.value(0), c.intsOr(1, "starts"), c.intsOr(2, "ends"), c.intsOr(4, "")
	if steps == nil {
		steps = ir.Ones(len(starts))
	}
	requireSetting(len(ends) == len(starts), "ends", ends)
	requireSetting(len(steps) == len(starts), "steps", steps)
	for i, axis := range listedAxes(x, c.intsOr(3, "axes"), len(starts)) {
		requireSetting(steps[i] != 0, "steps", steps)
		size := x.Shape[axis]
		step := min(max(steps[i], -size-1), size+1)
		first, count := sliceOf(size, starts[i], ends[i], step)
		x = c.taken(x, axis, first, count, step)
	}
	c.giveValue(x)
}

func split(c *call) {
	x, sizes, parts := c.value(0), c.intsOr(1, "split"), len(c.outputs)
	axis := x.axis(c.integer("axis", 0))
	if len(sizes) == 0 {
		sizes = evenSizes(x.Shape[axis], codegen.CeilDiv(x.Shape[axis], parts), parts)
	}
	requireSetting(len(sizes) == parts && c.integer("num_outputs", parts) == parts, "split", sizes)
	c.out = append(c.out, c.parts(x, axis, sizes)...)
}

// evenSizes cuts a length into some parts of one size, apart from those at the end.
func evenSizes(length, size, parts int) []int {
	sizes := make([]int, parts)
	for i := range sizes {
		sizes[i] = min(size, length)
		length -= sizes[i]
	}
	return sizes
}

func (c *call) parts(x *Value, axis int, sizes []int) []*Value {
	parts, first := make([]*Value, len(sizes)), 0
	for i, size := range sizes {
		requireSetting(size >= 0 && size <= x.Shape[axis]-first, "split", sizes)
		parts[i] = c.taken(x, axis, first, size, 1)
		first += size
	}
	requireSetting(first == x.Shape[axis], "split", sizes)
	return parts
}

func concat(c *call) {
	for input := range c.in {
		c.value(input)
	}
	c.giveValue(c.joined(c.in, c.integer("axis", 0)))
}

// joined takes at least one part.
func (c *call) joined(parts []*Value, axis int) *Value {
	// Empty parts are often of the wrong shape, and other runtimes let that pass.
	filled := make([]*Value, 0, len(parts))
	for _, part := range parts {
		if part.size() > 0 {
			filled = append(filled, part)
		}
	}
	if len(filled) == 0 {
		filled = parts
	}
	first := filled[0]
	axis = first.axis(axis)
	shape, folds := ir.Replace(first.Shape, axis, 0), true
	for _, part := range filled {
		if part.Type != first.Type || len(part.Shape) != len(shape) ||
			!ir.SameShape(part.Shape[:axis], shape[:axis]) || !ir.SameShape(part.Shape[axis+1:], shape[axis+1:]) {
			ir.Refuse("%s of shape %v and %s of shape %v differ in more than axis %d", first.Type.String(), first.Shape, part.Type.String(), part.Shape, axis)
		}
		shape[axis], folds = shape[axis]+part.Shape[axis], folds && part.isKnown()
	}
	if !folds || ir.SizeOf(shape) > MaxFolded {
		nodes := make([]*ir.Node, len(filled))
		for i, part := range filled {
			nodes[i] = c.nodeOf(part)
		}
		return Tensor(first.Type, ops.Concat(nodes, axis))
	}
	result := &Value{Type: first.Type, Shape: shape, numbers: make([]int, 0, ir.Product(shape))}
	for outer := 0; len(result.numbers) < cap(result.numbers); outer++ {
		for _, part := range filled {
			run := ir.Product(part.Shape[axis:])
			result.numbers = append(result.numbers, part.numbers[outer*run:][:run]...)
		}
	}
	return result
}

// stacked joins at least one part along a new axis.
func (c *call) stacked(parts []*Value, axis int) *Value {
	raised := make([]*Value, len(parts))
	for i, part := range parts {
		at := ir.Type{Shape: part.Shape}.AxisAmong(axis, len(part.Shape)+1)
		raised[i] = part.reshaped(ir.Join(part.Shape[:at], []int{1}, part.Shape[at:]))
	}
	return c.joined(raised, axis)
}

func pad(c *call) {
	c.read(1, 3)
	v, pads, axes := c.value(0), c.intsOr(1, "pads"), c.intsOr(3, "")
	if len(axes) == 0 {
		axes = axesFrom(0, len(v.Shape))
	}
	requireSetting(len(pads) == 2*len(axes), "pads", pads)
	// Negative widths cut, and that comes first.
	widths := make([]int, 2*len(v.Shape))
	for i, axis := range listedAxes(v, axes, len(axes)) {
		before, after, size := pads[i], pads[len(axes)+i], v.Shape[axis]
		left := size + min(before, 0) + min(after, 0)
		requireSetting(min(before, after) >= -size && left >= 0, "pads", pads)
		v = c.taken(v, axis, max(-before, 0), left, 1)
		widths[2*axis], widths[2*axis+1] = max(before, 0), max(after, 0)
	}
	x, mode := c.nodeOf(v), primitive.PadConstant
	switch c.text("mode", "constant") {
	case "reflect":
		mode = primitive.PadReflect
	case "edge":
		mode = primitive.PadEdge
	case "wrap":
		mode = primitive.PadWrap
	}
	switch {
	case mode != primitive.PadConstant || !c.has(2) || c.value(2).size() == 0:
		c.give(ops.PadWith(x, widths, mode, c.real("value", 0)))
	case c.value(2).isKnown():
		c.give(ops.Pad(x, widths, c.value(2).reshaped(nil).narrowed(0)))
	default:
		c.give(where(ops.Pad(ops.Ones(x.Shape, ir.Bool), widths, 0), ops.Pad(x, widths, 0), c.sized(2)))
	}
}

func centerCropPad(c *call) {
	sizes := c.ints(1)
	x := c.tensor(0)
	for i, axis := range listedAxes(c.value(0), c.integers("axes"), len(sizes)) {
		x = primitive.Part(x, axis, (x.Shape[axis]-sizes[i])/2, sizes[i])
	}
	c.give(x)
}

func trilu(c *call) {
	diagonal := c.oneInt(1, 0)
	if c.integer("upper", 1) != 0 {
		c.give(ops.Triu(c.tensor(0), diagonal))
	} else {
		c.give(ops.Tril(c.tensor(0), diagonal))
	}
}

func reverseSequence(c *call) {
	x, batchAxis, timeAxis := c.ranked(0, 2, many), c.integer("batch_axis", 1), c.integer("time_axis", 0)
	requireSetting(batchAxis != timeAxis, "time_axis", timeAxis)
	rank := len(x.Shape)
	lengths, time := along(asI32(c.sized(1, x.Shape[batchAxis])), batchAxis, rank), places(x.Shape[timeAxis], timeAxis, rank)
	sources := where(less(time, lengths), sub(sub(lengths, number(1)), time), time)
	c.give(ops.TakeAlongAxis(x, primitive.Reshape(sources, ir.Join(x.Shape[:2], ir.Ones(rank-2))), timeAxis))
}
