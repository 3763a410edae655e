package operator

import (
	"math"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

const (
	reducing  = "axes keepdims noop_with_empty_axes"
	arguments = "axis keepdims select_last_index"
)

// The function of a reduction, if it is set, is the one that folds it on the CPU.
var reductionOperators = []operator{
	{name: "ArgMax", inputs: span{1, 1}, attributes: arguments, run: argExtreme},
	{name: "ArgMin", inputs: span{1, 1}, attributes: arguments, run: argExtreme},
	{name: "CumProd", inputs: span{2, 2}, attributes: "exclusive reverse", run: cumProd},
	{name: "CumSum", inputs: span{2, 2}, attributes: "exclusive reverse", run: cumSum, traits: blindToFirst},
	{name: "ReduceL1", inputs: span{1, 2}, attributes: reducing, run: reduce},
	{name: "ReduceL2", inputs: span{1, 2}, attributes: reducing, run: reduce},
	{name: "ReduceLogSum", inputs: span{1, 2}, attributes: reducing, run: reduce},
	{name: "ReduceLogSumExp", inputs: span{1, 2}, attributes: reducing, run: reduce},
	{name: "ReduceMax", inputs: span{1, 2}, attributes: reducing, run: foldOrReduce, function: primitive.Maximum},
	{name: "ReduceMean", inputs: span{1, 2}, attributes: reducing, run: reduce},
	{name: "ReduceMin", inputs: span{1, 2}, attributes: reducing, run: foldOrReduce, function: primitive.Minimum},
	{name: "ReduceProd", inputs: span{1, 2}, attributes: reducing, run: foldOrReduce, function: primitive.Mul},
	{name: "ReduceSum", inputs: span{1, 2}, attributes: reducing, run: foldOrReduce, function: primitive.Add},
	{name: "ReduceSumSquare", inputs: span{1, 2}, attributes: reducing, run: reduce},
	{name: "TopK", inputs: span{1, 2}, moreOutputs: 1, attributes: "axis k largest sorted", run: topK},
	{name: "Unique", inputs: span{1, 1}, moreOutputs: 3, attributes: "axis sorted", run: unique},
}

// reducedAxes is nil for all of them.
func (c *call) reducedAxes() (axes []int, keepDims bool) {
	switch axes = c.intsOr(1, "axes"); {
	case len(axes) > 0:
	case c.flag("noop_with_empty_axes"):
		axes = []int{}
	default:
		axes = nil
	}
	return axes, c.integer("keepdims", 1) != 0
}

func foldOrReduce(c *call) {
	x := c.value(0)
	axes, keepDims := c.reducedAxes()
	if !c.folds(x.Shape) || x.size() == 0 {
		reduce(c)
		return
	}
	var shape []int
	for axis, chosen := range (ir.Type{Shape: x.Shape}).Axes(axes) {
		if chosen {
			total := c.taken(x, axis, 0, 1, 1)
			for place := 1; place < x.Shape[axis]; place++ {
				total = c.binary(c.operator.function, total, c.taken(x, axis, place, 1, 1))
			}
			x = total
		}
		if !chosen || keepDims {
			shape = append(shape, x.Shape[axis])
		}
	}
	c.giveValue(x.reshaped(shape))
}

func reduce(c *call) {
	axes, keepDims := c.reducedAxes()
	t, x := c.value(0).Type, c.tensor(0)
	if isFloat(t) {
		x = asF32(x)
	}
	sum := func(terms *ir.Node) *ir.Node { return ops.Sum(terms, axes, keepDims) }
	least, greatest := boundsOf(t)
	// An empty axis gives the bound of the type.
	extreme := func(of func(*ir.Node, []int, bool) *ir.Node, bound float64) *ir.Node {
		if x.Size == 0 {
			return primitive.Full(sum(x).Shape, bound, x.DType)
		}
		return of(x, axes, keepDims)
	}
	switch c.operator.name {
	case "ReduceL1":
		c.giveWrapped(sum(abs(x)))
	case "ReduceL2":
		c.give(ops.Norm(x, axes, 2, keepDims))
	case "ReduceLogSum":
		c.give(primitive.Log.Of(sum(x)))
	case "ReduceLogSumExp":
		c.give(extreme(ops.LogSumExp, least))
	case "ReduceMax":
		c.give(extreme(ops.Max, least))
	case "ReduceMean":
		total := sum(x)
		if count := x.Size / max(total.Size, 1); isFloat(t) {
			c.give(div(total, number(count)))
		} else {
			c.give(withSigns(primitive.FloorDivide, total, primitive.Full(nil, float64(count), ir.I32), primitive.Sign.Of(total)))
		}
	case "ReduceMin":
		c.give(extreme(ops.Min, greatest))
	case "ReduceProd":
		c.giveWrapped(ops.Prod(x, axes, keepDims))
	case "ReduceSum":
		c.giveWrapped(sum(x))
	case "ReduceSumSquare":
		c.giveWrapped(sum(primitive.Square(x)))
	}
}

// boundsOf gives the least and the greatest value that a type has on the GPU.
func boundsOf(t onnx.Type) (least, greatest float64) {
	if isFloat(t) {
		return math.Inf(-1), math.Inf(1)
	}
	if t.Bits() < 32 && t != onnx.Bool {
		return rangeOf(t)
	}
	f := elements[t].dtype.Format()
	return f.Least, f.Greatest
}

func argExtreme(c *call) {
	x, find := c.tensor(0), ops.ArgMax
	axis, keepDims := x.Axis(c.integer("axis", 0)), c.integer("keepdims", 1) != 0
	if c.operator.name == "ArgMin" {
		find = ops.ArgMin
	}
	if c.flag("select_last_index") {
		c.giveAs(onnx.Int64, sub(number(x.Shape[axis]-1), find(primitive.Reverse(x, axis), []int{axis}, keepDims)))
	} else {
		c.giveAs(onnx.Int64, find(x, []int{axis}, keepDims))
	}
}

func cumSum(c *call) {
	axis := c.value(0).axis(c.oneInt(1, 0))
	c.giveWrapped(ops.RunningSums(c.tensor(0), axis, c.flag("exclusive"), c.flag("reverse")))
}

// cumProd has each element take in twice as many of those before it in every turn.
func cumProd(c *call) {
	axis, direction := c.value(0).axis(c.oneInt(1, 0)), -1
	if c.flag("reverse") {
		direction = 1
	}
	x := c.tensor(0)
	earlier := func(gap int) *ir.Node {
		return primitive.Shear{Axis: axis, Size: x.Shape[axis], Step: 1, Offset: direction * gap, Fill: 1}.Of(x)
	}
	if c.flag("exclusive") {
		x = earlier(1)
	}
	for gap := 1; gap < x.Shape[axis]; gap *= 2 {
		x = mul(x, earlier(gap))
	}
	c.giveWrapped(x)
}

// topK always sorts, which is one of the orders that sorted = 0 allows.
func topK(c *call) {
	k, axis := c.oneInt(1, c.integer("k", -1)), c.integer("axis", -1)
	x := c.tensor(0)
	keys := x
	switch {
	case c.integer("largest", 1) != 0:
	case x.DType.IsFloat():
		keys = primitive.Negative.Of(x)
	default:
		keys = primitive.BitwiseNot.Of(x)
	}
	_, found := ops.TopK(keys, k, axis)
	c.give(ops.TakeAlongAxis(x, found, axis))
	c.giveAs(onnx.Int64, found)
}

// unique sorts the slices by one element after another, from the last. Only their number is read back.
func unique(c *call) {
	x := c.tensor(0)
	if c.node.Attribute("axis") == nil {
		x = shaped(x, x.Size)
	}
	axis := x.Axis(c.integer("axis", 0))
	length, width := x.Shape[axis], ir.Product(ir.Replace(x.Shape, axis))
	checkTurns(width)
	rows := shaped(movedAxis(primitive.StopGradient(x), axis, 0), length, width)
	c.keep(x, rows)
	order := primitive.Counting(length)
	for column := width - 1; column >= 0; column-- {
		keys := ops.Gather(shaped(primitive.Part(rows, 1, column, 1), length), order, 0)
		order = ops.Gather(order, ops.ArgSort(keys, 0, false, ops.Absent), 0)
		c.keep(order)
	}
	sorted, place := ops.Gather(rows, order, 0), primitive.Counting(length)
	differs := ops.Any(ops.NotEqual(sorted, primitive.Part(sorted, 0, -1, length)), []int{1}, false)
	isFirst := primitive.LogicalOr.Of(differs, equal(place, number(0)))
	starts, total := ops.Compact(place, isFirst)
	count := c.readResult(total)

	starts = primitive.Part(starts, 0, 0, count)
	firsts := ops.Gather(order, starts, 0)
	counts := sub(primitive.Shear{Size: count, Step: 1, Offset: 1, Fill: float64(length)}.Of(starts), starts)
	inverse := ops.Scatter(place, order, sub(ops.Cumsum(isFirst, 0), number(1)), 0)
	if c.integer("sorted", 1) == 0 {
		byFirst := ops.ArgSort(firsts, 0, false, ops.Absent)
		firsts, counts = ops.Gather(firsts, byFirst, 0), ops.Gather(counts, byFirst, 0)
		inverse = ops.Gather(ops.ArgSort(byFirst, 0, false, ops.Absent), inverse, 0)
	}
	c.give(ops.Gather(x, firsts, axis))
	for _, n := range ir.List(firsts, inverse, counts) {
		c.giveAs(onnx.Int64, n)
	}
}
