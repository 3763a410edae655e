package tensor

import (
	"cmp"
	"slices"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// PadMode says what [Tensor.PadWith] puts beyond the ends of an axis.
type PadMode uint8

// The modes, with what each makes of 1 2 3 for widths of two. The zero value pads with zeros.
const (
	PadEdge    = PadMode(primitive.PadEdge)    // 1 1 1 2 3 3 3
	PadReflect = PadMode(primitive.PadReflect) // 3 2 1 2 3 2 1
	PadWrap    = PadMode(primitive.PadWrap)    // 2 3 1 2 3 1 2
)

// PadWith is [Tensor.Pad] with the tensor's own elements. The widths may be greater than their axes.
func (t *Tensor) PadWith(mode PadMode, widths ...[2]int) *Tensor {
	return derive(t, "pad", func(c *call) *ir.Node { return ops.PadWith(c.use(t), flatWidths(widths), ops.PadMode(mode), 0) })
}

// Interpolation says how [Tensor.Resize] makes a value from the elements near it.
type Interpolation uint8

// The interpolations.
const (
	Linear  = Interpolation(primitive.Linear)
	Nearest = Interpolation(primitive.Nearest)
	Cubic   = Interpolation(primitive.Cubic)
)

// ResizeOptions set up [Tensor.Resize].
type ResizeOptions struct {
	// Axes says which axes the sizes are for. If it is empty, there is a size for every axis.
	Axes   []int
	Method Interpolation
	// NoAntialias keeps an axis that shrinks from being smoothed first, which Nearest never does.
	NoAntialias bool
}

// Resize gives axes new sizes. Each element stands for a cell, and lies at its centre.
func (t *Tensor) Resize(sizes []int, o ResizeOptions) *Tensor {
	antialias := ops.Absent
	if o.NoAntialias {
		antialias = 0
	}
	return derive(t, "resize", func(c *call) *ir.Node {
		return ops.Resize(c.use(t), slices.Clone(sizes), orAll(o.Axes), ops.Interpolation(o.Method), antialias)
	})
}

// ConvOptions set up [Tensor.Conv2D]. Pairs are height, then width. A zero Stride, Dilation or Groups means 1.
type ConvOptions struct {
	Stride, Padding, Dilation [2]int
	Groups                    int
	// UnevenPadding, in place of Padding, has the widths before and after the height, and then the width.
	UnevenPadding [2][2]int
	// SamePadding, in place of Padding, pads so that a size becomes size / stride, rounded up. An odd one goes after.
	SamePadding bool
}

// orOnes is for a pair whose zero value means 1.
func orOnes(pair [2]int) [2]int { return cmp.Or(pair, [2]int{1, 1}) }

// paddingOf takes the three ways to ask for padding.
func paddingOf(even [2]int, uneven [2][2]int, same bool) ops.Padding {
	hasEven, hasUneven := even != [2]int{}, uneven != [2][2]int{}
	if hasEven && hasUneven || same && (hasEven || hasUneven) {
		ir.Refuse("the options ask for more than one kind of padding")
	}
	if hasEven {
		return ops.Padding{Before: even, After: even}
	}
	return ops.Padding{Before: ops.Pair{uneven[0][0], uneven[1][0]}, After: ops.Pair{uneven[0][1], uneven[1][1]}, Same: same}
}

// Conv2D correlates t, as [batch, channels, height, width], with filters, as
// [outputs, channels/groups, height, width].
func (t *Tensor) Conv2D(filters *Tensor, o ConvOptions) *Tensor {
	return derive(t, "conv2d", func(c *call) *ir.Node {
		padding := paddingOf(o.Padding, o.UnevenPadding, o.SamePadding)
		return ops.Conv2D(c.use(t), c.use(filters), orOnes(o.Stride), padding, orOnes(o.Dilation), cmp.Or(o.Groups, 1))
	})
}

// ConvTranspose2D is the transpose of [Tensor.Conv2D] with the same options and filters, which here are
// [channels, outputs/groups, height, width]. So the padding is taken off the result, and SamePadding multiplies
// a size by its stride. outputPadding adds rows and columns after the result, since Conv2D takes several sizes to one.
func (t *Tensor) ConvTranspose2D(filters *Tensor, o ConvOptions, outputPadding [2]int) *Tensor {
	return derive(t, "convTranspose2d", func(c *call) *ir.Node {
		padding := paddingOf(o.Padding, o.UnevenPadding, o.SamePadding)
		return ops.ConvTranspose2D(c.use(t), c.use(filters), orOnes(o.Stride), padding, outputPadding, orOnes(o.Dilation), cmp.Or(o.Groups, 1))
	})
}

// Conv1DOptions set up [Tensor.Conv1D]. A zero Stride, Dilation or Groups means 1.
type Conv1DOptions struct {
	Stride, Dilation, Groups int
	// Padding has the widths before and after.
	Padding [2]int
	// SamePadding is as in [ConvOptions].
	SamePadding bool
}

// Conv1D correlates t, as [batch, channels, length], with filters, as [outputs, channels/groups, length].
func (t *Tensor) Conv1D(filters *Tensor, o Conv1DOptions) *Tensor {
	return derive(t, "conv1d", func(c *call) *ir.Node {
		padding := paddingOf([2]int{}, [2][2]int{o.Padding}, o.SamePadding)
		return ops.Conv1D(c.use(t), c.use(filters), cmp.Or(o.Stride, 1), padding, cmp.Or(o.Dilation, 1), cmp.Or(o.Groups, 1))
	})
}

// PoolOptions set up pooling. Pairs are height, then width. A zero Stride means Size, and a zero Dilation 1.
type PoolOptions struct {
	Size, Stride, Padding, Dilation [2]int
	// UnevenPadding and SamePadding are as in [ConvOptions].
	UnevenPadding [2][2]int
	SamePadding   bool
	// CeilMode keeps a last window that hangs over the end, unless it would start past the input.
	CeilMode bool
	// ExcludePadding leaves the padding out of an average. A maximum always does.
	ExcludePadding bool
}

// MaxPool2D takes the greatest value of each window of [batch, channels, height, width].
func (t *Tensor) MaxPool2D(o PoolOptions) *Tensor {
	return derive(t, "maxPool2d", func(c *call) *ir.Node {
		padding := paddingOf(o.Padding, o.UnevenPadding, o.SamePadding)
		return ops.MaxPool2D(c.use(t), o.Size, cmp.Or(o.Stride, o.Size), padding, orOnes(o.Dilation), o.CeilMode)
	})
}

// AvgPool2D averages each window. Padding counts as zeros, unless it is excluded.
func (t *Tensor) AvgPool2D(o PoolOptions) *Tensor {
	return derive(t, "avgPool2d", func(c *call) *ir.Node {
		padding := paddingOf(o.Padding, o.UnevenPadding, o.SamePadding)
		return ops.AvgPool2D(c.use(t), o.Size, cmp.Or(o.Stride, o.Size), padding, orOnes(o.Dilation), o.CeilMode, o.ExcludePadding)
	})
}
