package primitive

import "example.com/weft/internal/tensor/ir"

// Slide says how a window slides along one axis. Tap t of result j is the source at j*Stride + t*Dilation - Before,
// which may be outside.
type Slide struct {
	Sources, Results               int
	Size, Stride, Dilation, Before int
}

// Reach is how many sources lie from a window's first tap to its last.
func (s Slide) Reach() int { return (s.Size-1)*s.Dilation + 1 }

// Window slides over the last two axes of [batch, channels, height, width].
type Window [2]Slide

// patches views x as [batch, channels, window's height and width, results' height and width].
func (w Window) patches(x *ir.Node, fill float64) *ir.Node {
	planes, area := x.Shape[:2], x.Shape[2:]
	x = BroadcastTo(Reshape(x, ir.Join(planes, []int{1, 1}, area)), ir.Join(planes, []int{w[0].Size, w[1].Size}, area))
	for i, s := range w {
		shear := Shear{Axis: 4 + i, Size: s.Results, Step: s.Stride, Offset: -s.Before, Fill: fill}
		if s.Size > 1 {
			shear.Other, shear.OtherStep = 2+i, s.Dilation
		}
		x = shear.Of(x)
	}
	return x
}

// Max takes the greatest value of each window.
func (w Window) Max(x *ir.Node) *ir.Node {
	return Max.Over(w.patches(x, x.DType.Format().Least), []int{2, 3}, false)
}

// Sum adds up each window of f32.
func (w Window) Sum(x *ir.Node) *ir.Node {
	return Sum.Over(w.patches(x, 0), []int{2, 3}, false)
}

// Correlate weighs each window by filters of [outputs, channels/groups, height, width]. Both have one type, which
// is its own [ir.Format.Summed].
func (w Window) Correlate(x, filters *ir.Node, groups int) *ir.Node {
	batch, f := x.Shape[0], filters.Shape
	shape := []int{batch, f[0], w[0].Results, w[1].Results}
	product := Matmul{Batch: batch * groups, Rows: f[0] / groups, Depth: ir.Product(f[1:]), Columns: shape[2] * shape[3]}
	return product.Of(BroadcastTo(filters, ir.Join([]int{batch}, f)), w.patches(x, 0), shape)
}
