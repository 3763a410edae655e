package tensor

import (
	"cmp"

	"example.com/weft/internal/graph"
)

// Matmul multiplies matrices. A vector counts as a matrix, and batches broadcast.
func (t *Tensor) Matmul(y *Tensor) *Tensor {
	return t.derive("matmul", func(c *call, x *node) *node { return graph.Matmul(x, c.use(y)) })
}

// ConvOptions set up [Tensor.Conv2D]. Pairs are height, then width. A zero Stride, Dilation or Groups means 1.
type ConvOptions struct {
	Stride, Padding, Dilation [2]int
	Groups                    int
}

// Conv2D correlates t, as [batch, channels, height, width], with filters, as
// [outputs, channels/groups, height, width].
func (t *Tensor) Conv2D(filters *Tensor, o ConvOptions) *Tensor {
	w := graph.Window{Stride: cmp.Or(o.Stride, ones), Padding: o.Padding, Dilation: cmp.Or(o.Dilation, ones)}
	return t.derive("conv2d", func(c *call, x *node) *node { return graph.Conv2D(x, c.use(filters), w, cmp.Or(o.Groups, 1)) })
}

var ones = [2]int{1, 1}

// PoolOptions set up pooling. Pairs are height, then width. A zero Stride means Size.
type PoolOptions struct{ Size, Stride, Padding [2]int }

func (o PoolOptions) window() graph.Window {
	return graph.Window{Size: o.Size, Stride: cmp.Or(o.Stride, o.Size), Padding: o.Padding, Dilation: ones}
}

// MaxPool2D takes the greatest value of each window of [batch, channels, height, width].
func (t *Tensor) MaxPool2D(o PoolOptions) *Tensor {
	return t.derive("maxPool2d", func(_ *call, x *node) *node { return graph.Pool2D("max", x, o.window()) })
}

// AvgPool2D averages each window. Padding counts as zeros.
func (t *Tensor) AvgPool2D(o PoolOptions) *Tensor {
	return t.derive("avgPool2d", func(_ *call, x *node) *node { return graph.Pool2D("mean", x, o.window()) })
}

// FFT transforms complex numbers held as [..., length, 2], real part first. The length is a power of two.
func (t *Tensor) FFT() *Tensor {
	return t.derive("fft", func(_ *call, x *node) *node { return graph.FFT(x, false) })
}

// IFFT inverts FFT.
func (t *Tensor) IFFT() *Tensor {
	return t.derive("ifft", func(_ *call, x *node) *node { return graph.FFT(x, true) })
}
