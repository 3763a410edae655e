package tensor

import (
	"math"

	"example.com/weft/internal/graph"
)

func (t *Tensor) reduce(name string, axes []int) *Tensor {
	return t.derive(name, func(_ *call, x *node) *node { return graph.Reduce(name, x, orAll(axes), false) })
}

// Sum adds up the axes, or all of them if none is given. So do the other reductions.
func (t *Tensor) Sum(axes ...int) *Tensor { return t.reduce("sum", axes) }

// Prod multiplies along axes.
func (t *Tensor) Prod(axes ...int) *Tensor { return t.reduce("prod", axes) }

// Mean averages along axes.
func (t *Tensor) Mean(axes ...int) *Tensor { return t.reduce("mean", axes) }

// Max takes the greatest value along axes, or NaN.
func (t *Tensor) Max(axes ...int) *Tensor { return t.reduce("max", axes) }

// Min takes the least value along axes, or NaN.
func (t *Tensor) Min(axes ...int) *Tensor { return t.reduce("min", axes) }

// ArgMax gives the first place of Max, as a flat index within the axes.
func (t *Tensor) ArgMax(axes ...int) *Tensor { return t.reduce("argmax", axes) }

// ArgMin gives the first place of Min, as a flat index within the axes.
func (t *Tensor) ArgMin(axes ...int) *Tensor { return t.reduce("argmin", axes) }

// Any reports whether some value along axes is true.
func (t *Tensor) Any(axes ...int) *Tensor { return t.reduce("any", axes) }

// All reports whether every value along axes is true.
func (t *Tensor) All(axes ...int) *Tensor { return t.reduce("all", axes) }

// LogSumExp is the logarithm of the sum of exponentials along axes, without overflow.
func (t *Tensor) LogSumExp(axes ...int) *Tensor { return t.reduce("logsumexp", axes) }

// Variance is the mean squared deviation along axes, with ddof taken off the count.
func (t *Tensor) Variance(ddof int, axes ...int) *Tensor {
	return t.derive("variance", func(_ *call, x *node) *node { return graph.Variance(x, orAll(axes), false, ddof) })
}

func orLast(axes []int) []int {
	if len(axes) == 0 {
		return []int{-1}
	}
	return axes
}

// Softmax makes the values along axes, by default the last, positive with a sum of 1.
func (t *Tensor) Softmax(axes ...int) *Tensor {
	return t.derive("softmax", func(_ *call, x *node) *node { return graph.Softmax(x, orLast(axes)) })
}

// LogSoftmax is the logarithm of Softmax, without its underflow.
func (t *Tensor) LogSoftmax(axes ...int) *Tensor {
	return t.derive("logSoftmax", func(_ *call, x *node) *node { return graph.LogSoftmax(x, orLast(axes)) })
}

// LayerNorm gives the values along axes, by default the last, a mean of 0 and a variance of 1.
func (t *Tensor) LayerNorm(epsilon float64, axes ...int) *Tensor {
	return t.derive("layerNorm", func(_ *call, x *node) *node { return graph.LayerNorm(x, orLast(axes), epsilon) })
}

// Cumsum gives running sums along an axis.
func (t *Tensor) Cumsum(axis int) *Tensor {
	return t.derive("cumsum", func(_ *call, x *node) *node { return graph.Cumsum(x, axis) })
}

// Order is the direction of a sort.
type Order bool

// The directions.
const (
	Ascending  Order = false
	Descending Order = true
)

// Sort sorts along an axis. It is stable, and NaN is the greatest value.
func (t *Tensor) Sort(axis int, order Order) *Tensor {
	return t.derive("sort", func(_ *call, x *node) *node { return graph.Sort(x, axis, bool(order), false) })
}

// ArgSort gives the places that Sort takes its values from.
func (t *Tensor) ArgSort(axis int, order Order) *Tensor {
	return t.derive("argsort", func(_ *call, x *node) *node { return graph.Sort(x, axis, bool(order), true) })
}

// TopK gives the k greatest values along an axis, greatest first, and their places.
func (t *Tensor) TopK(k, axis int) (values, indices *Tensor) {
	return t.deriveTwo("topk", func(_ *call, x *node) (*node, *node) { return graph.TopK(x, k, axis) })
}

// Compact moves the elements where mask is true to the front of a flat tensor of t's size, with zeros
// after them, and counts them.
func (t *Tensor) Compact(mask *Tensor) (values, count *Tensor) {
	return t.deriveTwo("compact", func(c *call, x *node) (*node, *node) { return graph.Compact(x, c.use(mask)) })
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
	return t.derive("histogram", func(c *call, x *node) *node {
		var weights *node
		if o.Weights != nil {
			weights = c.use(o.Weights)
		}
		if o.Range == [2]float64{} {
			o.Range[0] = math.NaN()
		}
		return graph.Histogram(x, o.Bins, o.Range[0], o.Range[1], weights)
	})
}
