package tensor

// The operations whose Go signatures differ from their JavaScript ones, and the types that operations take.
// The others are generated into operations.go.

import (
	"slices"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// KeepDims, among the axes of a reduction, keeps the reduced axes with size 1: x.Mean(-1, KeepDims).
const KeepDims = ops.Absent + 1

// reduced takes KeepDims out of a reduction's axes.
func reduced(axes []int) []int {
	return orAll(slices.DeleteFunc(slices.Clone(axes), func(axis int) bool { return axis == KeepDims }))
}

// orAll turns an empty list into nil, which means all the axes.
func orAll(axes []int) []int {
	if len(axes) == 0 {
		return nil
	}
	return slices.Clone(axes)
}

func orLast(axes []int) []int {
	if len(axes) == 0 {
		return []int{-1}
	}
	return axes
}

// Order is the direction of a sort.
type Order bool

// The directions.
const (
	Ascending  Order = false
	Descending Order = true
)

// Unbounded, as a start or stop of [Tensor.Slice], means as far as the axis goes.
const Unbounded = ops.Absent

// Slice takes every step-th element of an axis from start up to stop, as Python does.
func (t *Tensor) Slice(axis, start, stop, step int) *Tensor {
	return derive(t, "slice", func(c *call) *ir.Node { return ops.SliceAxis(c.use(t), axis, start, stop, step) })
}

// Index takes one place of an axis, and drops the axis. For a recording's number, use [Tensor.Gather].
func (t *Tensor) Index(axis, at int) *Tensor {
	return derive(t, "index", func(c *call) *ir.Node { return ops.Index(c.use(t), axis, primitive.Int(at)) })
}

// Pad adds value before and after each axis, as many times as that axis's widths say.
func (t *Tensor) Pad(value float64, widths ...[2]int) *Tensor {
	return derive(t, "pad", func(c *call) *ir.Node { return ops.Pad(c.use(t), flatWidths(widths), value) })
}

func flatWidths(widths [][2]int) (flat []int) {
	for _, pair := range widths {
		flat = append(flat, pair[:]...)
	}
	return flat
}

// HistogramOptions set up [Tensor.Histogram].
type HistogramOptions struct {
	Bins int
	// Range is the lower edge of the first bin and the upper edge of the last, which is included.
	// The zero value means the range of the data.
	Range [2]float64
	// Weights, if set, are summed in place of counting.
	Weights *Tensor
}

// Histogram counts the elements in each of some equal bins.
func (t *Tensor) Histogram(o HistogramOptions) *Tensor {
	var edges []float64
	if o.Range != [2]float64{} {
		edges = o.Range[:]
	}
	return derive(t, "histogram", func(c *call) *ir.Node { return ops.Histogram(c.use(t), o.Bins, edges, c.useIfSet(o.Weights)) })
}
