package operator

import (
	"math"
	"slices"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

var shapeOperators = []operator{
	{name: "DepthToSpace", inputs: span{1, 1}, attributes: "*blocksize mode=DCR|CRD", run: depthToSpace},
	{name: "Expand", inputs: span{2, 2}, run: expand, traits: spreading | blindToFirst},
	{name: "Flatten", inputs: span{1, 1}, attributes: "axis", run: flatten, traits: blindToFirst},
	{name: "Identity", inputs: span{1, 1}, run: identity, traits: blindToFirst},
	{name: "Reshape", inputs: span{1, 2}, attributes: "allowzero shape", run: reshape, traits: blindToFirst},
	{name: "Shape", inputs: span{1, 1}, attributes: "end start", run: shapeOf, traits: measuring},
	{name: "Size", inputs: span{1, 1}, run: sizeOf, traits: measuring},
	{name: "SpaceToDepth", inputs: span{1, 1}, attributes: "*blocksize", run: spaceToDepth},
	{name: "Squeeze", inputs: span{1, 2}, attributes: "axes", run: squeeze, traits: blindToFirst},
	{name: "Tile", inputs: span{2, 2}, run: tile, traits: spreading | blindToFirst},
	{name: "Transpose", inputs: span{1, 1}, attributes: "perm", run: transpose, traits: blindToFirst},
	{name: "Unsqueeze", inputs: span{1, 2}, attributes: "axes", run: unsqueeze, traits: blindToFirst},
}

func identity(c *call) { c.giveValue(c.in[0]) }

func shapeOf(c *call) {
	shape := c.value(0).Shape
	start, count := sliceOf(len(shape), c.integer("start", 0), c.integer("end", math.MaxInt64), 1)
	c.giveValue(list(shape[start : start+count]))
}

func sizeOf(c *call) { c.giveValue(scalar(onnx.Int64, c.value(0).size())) }

func reshape(c *call) {
	x, asked := c.value(0), c.intsOr(1, "shape")
	shape := ir.Join(asked)
	for axis, size := range shape {
		if size == 0 && !c.flag("allowzero") {
			shape[axis] = x.Shape[x.axis(axis)]
		}
	}
	if free := slices.Index(shape, -1); free >= 0 {
		shape[free] = 1
		if rest := ir.SizeOf(shape); rest > 0 {
			shape[free] = x.size() / rest
		} else {
			// The axes without elements say nothing, so the size follows from the others.
			shape[free] = productOfPositive(x.Shape) / productOfPositive(shape)
		}
	}
	if ir.SizeOf(shape) != x.size() {
		ir.Refuse("shape %v cannot become %v", x.Shape, asked)
	}
	c.giveValue(x.reshaped(shape))
}

func productOfPositive(shape []int) int {
	product := 1
	for _, size := range shape {
		product *= max(size, 1)
	}
	return product
}

func flatten(c *call) {
	x, axis := c.value(0), c.integer("axis", 1)
	if axis != len(x.Shape) {
		axis = x.axis(axis)
	}
	c.giveValue(x.reshaped([]int{ir.Product(x.Shape[:axis]), ir.Product(x.Shape[axis:])}))
}

func squeeze(c *call) {
	x, axes := c.value(0), c.intsOr(1, "axes")
	if len(axes) == 0 {
		axes = nil
	}
	var shape []int
	for axis, chosen := range (ir.Type{Shape: x.Shape}).Axes(axes) {
		if !chosen || axes == nil && x.Shape[axis] != 1 {
			shape = append(shape, x.Shape[axis])
		} else {
			requireSetting(x.Shape[axis] == 1, "axes", axes)
		}
	}
	c.giveValue(x.reshaped(shape))
}

func unsqueeze(c *call) {
	x, axes := c.value(0), ir.Join(c.intsOr(1, "axes"))
	shape, rest := ir.Ones(len(x.Shape)+len(axes)), x.Shape
	for axis, isNew := range (ir.Type{Shape: shape}).Axes(axes) {
		if !isNew {
			shape[axis], rest = rest[0], rest[1:]
		}
	}
	c.giveValue(x.reshaped(shape))
}

func transpose(c *call) {
	x, order := c.value(0), c.integers("perm")
	if !c.folds(x.Shape) {
		c.give(ops.Transpose(c.tensor(0), order))
		return
	}
	shape := ops.Transpose(ops.Zeros(x.Shape, ir.I32), order).Shape
	own, strides := stridesOf(x.Shape), make([]int, len(shape))
	for axis := range strides {
		if order == nil {
			strides[axis] = own[len(own)-1-axis]
		} else {
			strides[axis] = own[x.axis(order[axis])]
		}
	}
	c.giveValue(x.strided(shape, strides, 0))
}

func expand(c *call) {
	x := c.value(0)
	c.giveValue(c.expanded(x, broadcastShape(x.Shape, c.ints(1))))
}

func (c *call) expanded(x *Value, shape []int) *Value {
	if c.folds(shape) && !isFloat(x.Type) {
		return x.broadcast(shape)
	}
	result := Tensor(x.Type, primitive.BroadcastTo(c.nodeOf(x), shape))
	if c.folds(shape) {
		result.numbers = x.broadcast(shape).numbers
	}
	return result
}

func tile(c *call) {
	x, counts := c.value(0), c.ints(1)
	c.require(len(counts) == len(x.Shape), 1)
	// Each axis gets one before it, along which it repeats.
	var spaced, repeated, shape []int
	for axis, size := range x.Shape {
		spaced, repeated, shape = append(spaced, 1, size), append(repeated, counts[axis], size), append(shape, counts[axis]*size)
	}
	c.giveValue(c.expanded(x.reshaped(spaced), repeated).reshaped(shape))
}

func depthToSpace(c *call) {
	x, block := c.ranked(0, 4, 4), c.count("blocksize", 0)
	batch, channels, height, width := x.Shape[0], x.Shape[1]/block/block, x.Shape[2], x.Shape[3]
	if c.text("mode", "DCR") == "DCR" {
		x = permuted(shaped(x, batch, block, block, channels, height, width), 0, 3, 4, 1, 5, 2)
	} else {
		x = permuted(shaped(x, batch, channels, block, block, height, width), 0, 1, 4, 2, 5, 3)
	}
	c.give(shaped(x, batch, channels, height*block, width*block))
}

func spaceToDepth(c *call) {
	x, block := c.ranked(0, 4, 4), c.count("blocksize", 0)
	batch, channels, height, width := x.Shape[0], x.Shape[1], x.Shape[2]/block, x.Shape[3]/block
	x = permuted(shaped(x, batch, channels, height, block, width, block), 0, 3, 5, 1, 2, 4)
	c.give(shaped(x, batch, channels*block*block, height, width))
}
