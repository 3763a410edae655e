package ops

import (
	"math"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Zeros is [primitive.Full] of 0.
func Zeros(shape []int, dtype ir.DType) *ir.Node { return primitive.Full(shape, 0, dtype) }

// Ones is [primitive.Full] of 1.
func Ones(shape []int, dtype ir.DType) *ir.Node { return primitive.Full(shape, 1, dtype) }

// Arange counts from start up to but not including stop.
func Arange(start, stop, step float64, dtype ir.DType) *ir.Node {
	count := math.Ceil((stop - start) / step)
	if step == 0 || math.IsNaN(count) || math.IsInf(step, 0) || count > ir.MaxSize {
		ir.Refuse("there is no range from %v to %v in steps of %v", start, stop, step)
	}
	count = max(count, 0)
	place := primitive.Counting(int(count))
	if dtype.IsFloat() {
		return primitive.Cast(evenly(place, start, step), dtype)
	}
	// Refuses a last value that does not fit.
	primitive.Full(nil, start+max(count-1, 0)*step, dtype)
	// The product wraps round, so a step need not fit i32 itself.
	const wrap = 1 << 32
	step -= wrap * math.Floor(step/wrap+0.5)
	offset := primitive.Mul.Of(place, primitive.Full(nil, step, ir.I32))
	return primitive.Add.Of(primitive.Cast(offset, dtype), primitive.Full(nil, start, dtype))
}

func evenly(place *ir.Node, start, step float64) *ir.Node {
	return primitive.Add.Of(primitive.Mul.Of(primitive.Cast(place, ir.F32), ir.Number(step)), ir.Number(start))
}

// Linspace gives count evenly spaced values from start to stop, both included.
func Linspace(d Device, start, stop float64, count int, dtype ir.DType) *ir.Node {
	t, last := ir.TypeOf(dtype, []int{count}), max(count-1, 1)
	step := (stop - start) / float64(last)
	if dtype.IsFloat() {
		place := primitive.Counting(count)
		isLast := primitive.Equal.Of(place, primitive.Int(last))
		return primitive.Cast(primitive.Where.Of(isLast, ir.Number(stop), evenly(place, start, step)), dtype)
	}
	// Which side of a whole number a value falls on takes NumPy's own 64-bit arithmetic to tell.
	var convert ir.Constant
	return d.Generate(t, func(place int) uint32 {
		value := float64(float64(place)*step) + start
		if place == last {
			value = stop
		}
		if dtype != ir.Bool {
			value = math.Floor(value)
		}
		return convert.Bits(value, dtype)
	})
}

// Eye has ones on its diagonal. It is square if columns is [Absent].
func Eye(rows, columns int, dtype ir.DType) *ir.Node {
	if columns == Absent {
		columns = rows
	}
	return primitive.Cast(primitive.Equal.Of(primitive.Counting(rows, 1), primitive.Counting(columns)), dtype)
}
