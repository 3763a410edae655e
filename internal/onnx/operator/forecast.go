package operator

import (
	"slices"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// maxForecastNodes bounds the nodes that one forecast looks at, so that a long chain costs no more than a short one.
const maxForecastNodes = 64

// A forecast says what the GPU will have in a tensor of integers that are made of counts and constants alone.
// It takes no memory for the elements.
type forecast struct {
	bounds bounds
	at     func(index int) int
	// work counts the operations of a call of at.
	work int
}

// forecastOf returns nil if the CPU cannot tell.
func forecastOf(v *Value) *forecast {
	if isFloat(v.Type) || v.size() == 0 {
		return nil
	}
	if !v.isKnown() {
		return (&forecaster{nodesLeft: maxForecastNodes}).of(v.Node)
	}
	b := bounds{least: float64(slices.Min(v.numbers)), greatest: float64(slices.Max(v.numbers))}
	if !b.within(elements[v.Type].dtype) {
		// Such a number is refused with a message of its own, or else marks an end.
		return nil
	}
	return &forecast{bounds: b, at: func(i int) int { return v.numbers[i] }, work: 1}
}

type forecaster struct{ nodesLeft int }

func (r *forecaster) of(n *ir.Node) *forecast {
	if r.nodesLeft--; r.nodesLeft < 0 || n.DType.IsFloat() || n.Memory != nil {
		return nil
	}
	if c := n.Constant(); c != nil {
		return forecastOfConstant(c, n.DType)
	}
	if primitive.IsCounting(n) {
		return &forecast{bounds: bounds{greatest: float64(n.Size - 1)}, at: func(i int) int { return i }, work: 1}
	}
	if f, isFunction := n.Op.(primitive.Function); isFunction && len(n.Inputs) == 2 {
		return r.ofFunction(f, n)
	}
	if !n.Alias && !primitive.IsCast(n) && !primitive.IsView(n) {
		return nil
	}
	x := r.of(n.Inputs[0])
	switch {
	case x == nil:
		return nil
	case primitive.IsView(n):
		return x.strided(n.Shape, primitive.StridesOfView(n))
	}
	return x.keptIn(n.DType)
}

func forecastOfConstant(c *ir.Constant, dtype ir.DType) *forecast {
	if c.Argument != nil || c.Word != ir.WholeNumber || !dtype.Holds(c.Value) {
		return nil
	}
	return &forecast{bounds: bounds{least: c.Value, greatest: c.Value}, at: func(int) int { return int(c.Value) }, work: 1}
}

func (r *forecaster) ofFunction(f primitive.Function, n *ir.Node) *forecast {
	x, y := r.of(n.Inputs[0]), r.of(n.Inputs[1])
	if x == nil || y == nil {
		return nil
	}
	exact := exactly(f, y.bounds)
	if exact == nil {
		return nil
	}
	wide := &forecast{
		bounds: exact.over(x.bounds, y.bounds),
		at:     func(i int) int { return foldIntegers(f, x.at(i), y.at(i), false) },
		work:   x.work + y.work + 1,
	}
	return wide.keptIn(n.DType)
}

// strided views the elements: a step along each axis of a shape moves by its stride.
func (x *forecast) strided(shape, strides []int) *forecast {
	return &forecast{bounds: x.bounds, at: func(i int) int { return x.at(stridedIndex(i, shape, strides)) }, work: x.work + len(shape)}
}

// keptIn converts the elements as the GPU does, which wraps those that the type does not hold.
func (x *forecast) keptIn(dtype ir.DType) *forecast {
	if x.bounds.within(dtype) {
		return x
	}
	at := func(i int) int {
		switch dtype {
		case ir.Bool:
			return truth(x.at(i) != 0)
		case ir.U32:
			return int(uint32(x.at(i)))
		case ir.I32:
			return int(int32(x.at(i)))
		}
		panic("no forecast for " + dtype.String())
	}
	return &forecast{bounds: bounds{least: dtype.Format().Least, greatest: dtype.Format().Greatest}, at: at, work: x.work + 1}
}
