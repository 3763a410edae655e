package operator

import (
	"math"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

const scatterReductions = "reduction=none|add|mul|max|min"

var indexingOperators = []operator{
	{name: "Compress", inputs: span{2, 2}, attributes: "axis", run: compress},
	{name: "Gather", inputs: span{2, 2}, attributes: "axis", run: gather, traits: blindToFirst},
	{name: "GatherElements", inputs: span{2, 2}, attributes: "axis", run: gatherElements},
	{name: "GatherND", inputs: span{2, 2}, attributes: "batch_dims", run: gatherND},
	{name: "NonZero", inputs: span{1, 1}, run: nonZero},
	{name: "Scatter", inputs: span{3, 3}, attributes: "axis", run: scatterElements},
	{name: "ScatterElements", inputs: span{3, 3}, attributes: "axis " + scatterReductions, run: scatterElements},
	{name: "ScatterND", inputs: span{3, 3}, attributes: scatterReductions, run: scatterND, traits: blind},
	{name: "TensorScatter", inputs: span{2, 3}, attributes: "axis mode=linear|circular", run: tensorScatter},
}

// checkPlaces refuses known indices that are outside an axis. On the GPU those pick NaN or 0, and set nothing.
func (c *call) checkPlaces(input int, shape []int, axis int) {
	c.require(!isFloat(c.value(input).Type), input)
	for _, place := range c.in[input].numbers {
		checkPlace(place, shape, axis)
	}
}

func checkPlace(place int, shape []int, axis int) {
	if place < -shape[axis] || place >= shape[axis] {
		ir.Refuse("index %d is outside axis %d of shape %v", place, axis, shape)
	}
}

func gather(c *call) {
	x, indices := c.value(0), c.value(1)
	axis := x.axis(c.integer("axis", 0))
	c.checkPlaces(1, x.Shape, axis)
	shape, size := ir.Replace(x.Shape, axis, indices.Shape...), x.Shape[axis]
	switch count, inner := len(indices.numbers), ir.Product(x.Shape[axis+1:]); {
	case c.folds(shape):
		c.giveValue(known(x.Type, shape, func(i int) int {
			place := (indices.numbers[i/inner%count] + size) % size
			return x.numbers[(i/inner/count*size+place)*inner+i%inner]
		}))
	case count == 1:
		c.giveValue(c.taken(x, axis, (indices.numbers[0]+size)%size, 1, 1).reshaped(shape))
	default:
		c.give(ops.Gather(c.tensor(0), c.indices(1), axis))
	}
}

// elementIndices gives the flat index in the first input of each of the places in the second.
func (c *call) elementIndices() *ir.Node {
	x, indices := c.value(0), c.indices(1)
	axis := x.axis(c.integer("axis", 0))
	c.require(len(indices.Shape) == len(x.Shape), 1)
	c.checkPlaces(1, x.Shape, axis)
	base := primitive.Counting(x.Shape...)
	for other, size := range indices.Shape {
		if other == axis {
			size = 1
		} else {
			c.require(size <= x.Shape[other], 1)
		}
		base = primitive.Part(base, other, 0, size)
	}
	return primitive.FlatIndices(indices, base, x.Shape, axis)
}

// outside is what an index that is outside x picks, as in package ops.
func outside(x *ir.Node) float64 {
	if x.DType.IsFloat() {
		return math.NaN()
	}
	return 0
}

func gatherElements(c *call) {
	x := c.tensor(0)
	c.give(primitive.Take(x, c.elementIndices(), outside(x)))
}

// rowIndices sees the first input as a matrix, and gives the row that each tuple of the second names,
// or the number of rows if it names none.
func (c *call) rowIndices(batchAxes int) (matrix, rows *ir.Node, rowShape []int) {
	x, tuples := c.tensor(0), asI32(c.indices(1))
	last := len(tuples.Shape) - 1
	c.require(batchAxes >= 0 && batchAxes <= last && batchAxes+tuples.Shape[last] <= len(x.Shape), 1)
	c.require(ir.SameShape(x.Shape[:batchAxes], tuples.Shape[:batchAxes]), 1)
	width := tuples.Shape[last]
	for i, place := range c.in[1].numbers {
		checkPlace(place, x.Shape, batchAxes+i%width)
	}
	indexed, rowShape := x.Shape[:batchAxes+width], x.Shape[batchAxes+width:]
	rows = primitive.Counting(ir.Join(x.Shape[:batchAxes], ir.Ones(last+1-batchAxes))...)
	inside := ops.Ones(ir.Replace(tuples.Shape, last, 1), ir.Bool)
	for i, size := range indexed[batchAxes:] {
		place := primitive.Part(tuples, last, i, 1)
		place = where(less(place, number(0)), add(place, number(size)), place)
		rows, inside = add(mul(rows, number(size)), place), both(inside, isBelow(place, size))
	}
	rows = primitive.Reshape(where(inside, rows, number(ir.Product(indexed))), tuples.Shape[:last])
	return shaped(x, ir.Product(indexed), ir.Product(rowShape)), rows, rowShape
}

// isBelow reports whether integers are from 0 up to a size.
func isBelow(place *ir.Node, size int) *ir.Node {
	return less(primitive.Cast(place, ir.U32), number(size))
}

func gatherND(c *call) {
	matrix, rows, rowShape := c.rowIndices(c.integer("batch_dims", 0))
	c.give(primitive.Reshape(ops.Gather(matrix, rows, 0), ir.Join(rows.Shape, rowShape)))
}

func scatterElements(c *call) {
	x, indices := c.tensor(0), c.elementIndices()
	c.require(ir.SameShape(c.value(2).Shape, indices.Shape), 2)
	c.scatter(shaped(x, x.Size, 1), where(less(indices, number(0)), number(x.Size), indices))
}

func scatterND(c *call) {
	matrix, rows, rowShape := c.rowIndices(0)
	c.require(ir.SameShape(c.value(2).Shape, ir.Join(rows.Shape, rowShape)), 2)
	c.scatter(matrix, rows)
}

// scatter gives the first input, which is seen as a matrix, with the third sent to some of its rows.
func (c *call) scatter(matrix, rows *ir.Node) {
	c.require(c.value(2).Type == c.value(0).Type, 2)
	rows, updates := shaped(rows, rows.Size), c.sized(2, rows.Size, matrix.Shape[1])
	switch c.text("reduction", "none") {
	case "none":
		matrix = ops.Scatter(matrix, rows, updates, 0)
	case "add":
		matrix = ops.ScatterAdd(matrix, rows, updates, 0)
	case "mul":
		matrix = scatterMul(matrix, rows, updates)
	case "max":
		matrix = ops.ScatterMax(matrix, rows, updates, 0)
	case "min":
		matrix = ops.ScatterMin(matrix, rows, updates, 0)
	}
	c.giveWrapped(primitive.Reshape(matrix, c.in[0].Shape))
}

// scatterMul sorts the factors by their rows. Each then takes in twice as many of those before it in every
// turn, until the last of a row has the product of all.
func scatterMul(matrix, rows, factors *ir.Node) *ir.Node {
	count := rows.Size
	rows, factors = ops.SortKeyVal(rows, factors, 0, false, ops.Absent)
	for gap := 1; gap < count; gap *= 2 {
		earlier := primitive.Shear{Size: count, Step: 1, Offset: -gap, Fill: -1}.Of(rows)
		factors = where(along(equal(rows, earlier), 0, 2), mul(factors, primitive.Part(factors, 0, -gap, count)), factors)
	}
	return mul(matrix, ops.Scatter(ops.Ones(matrix.Shape, factors.DType), rows, factors, 0))
}

func tensorScatter(c *call) {
	cache, update := c.ranked(0, 2, many), c.tensor(1)
	axis, rank := cache.Axis(c.integer("axis", -2)), len(cache.Shape)
	c.require(axis > 0 && len(update.Shape) == rank && ir.SameShape(ir.Replace(cache.Shape, axis), ir.Replace(update.Shape, axis)), 1)
	source := shaped(primitive.Counting(cache.Shape[axis]), ir.Replace(ir.Ones(rank), axis, -1)...)
	if c.has(2) {
		source = sub(source, along(asI32(c.sized(2, cache.Shape[0])), 0, rank))
	}
	if c.text("mode", "linear") == "circular" {
		source = primitive.Mod.Of(source, number(cache.Shape[axis]))
	}
	c.give(where(isBelow(source, update.Shape[axis]), ops.TakeAlongAxis(update, source, axis), cache))
}

// truePlaces lists the flat indices at which an input is not zero. Only their number is read back.
func (c *call) truePlaces(input int) *Value {
	v := c.value(input)
	if v.isKnown() || v.size() == 0 {
		var found []int
		for i := range v.numbers {
			if v.float(i) != 0 {
				found = append(found, i)
			}
		}
		return list(found)
	}
	// Old exporters count by asking where a tensor of ones is not zero.
	if same := v.Node.Constant(); same != nil && same.Argument == nil && same.Value == 1 {
		return Tensor(onnx.Int64, primitive.Counting(v.size()))
	}
	found, count := ops.Compact(primitive.Counting(v.Shape...), v.Node)
	return Tensor(onnx.Int64, primitive.Part(found, 0, 0, c.readResult(count)))
}

func nonZero(c *call) {
	shape, found := c.value(0).Shape, c.truePlaces(0)
	if len(shape) == 0 {
		shape = []int{1}
	}
	rows := make([]*Value, len(shape))
	for axis, stride := range stridesOf(shape) {
		quotient := c.binary(primitive.Div, found, scalar(onnx.Int64, stride))
		rows[axis] = c.binary(primitive.Mod, quotient, scalar(onnx.Int64, shape[axis]))
	}
	c.giveValue(c.stacked(rows, 0))
}

func compress(c *call) {
	x := c.value(0)
	if c.node.Attribute("axis") == nil {
		x = x.reshaped([]int{x.size()})
	}
	c.require(len(c.value(1).Shape) == 1, 1)
	// A condition may be shorter than the axis, and is cut if it is longer.
	c.in[1] = c.taken(c.in[1], 0, 0, min(c.in[1].size(), x.Shape[x.axis(c.integer("axis", 0))]), 1)
	c.in[0], c.in[1] = x, c.truePlaces(1)
	gather(c)
}
