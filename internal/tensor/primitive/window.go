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

// shape is that of the results, with some channels.
func (w Window) shape(x *ir.Node, channels int) []int {
	return []int{x.Shape[0], channels, w[0].Results, w[1].Results}
}

const (
	// fewTurns is how many times a thread may wait for memory before it pays to share its work.
	fewTurns = 32
	// maxWindowTaps bounds the terms that one thread adds up.
	maxWindowTaps = 8 * maxSerial
)

// suitsOneThread reports whether a thread should take all of a window's taps, in some channels of x. It waits for
// memory in each of its turns, which pays only if they are few, or if there are enough windows to keep the GPU busy.
func (w Window) suitsOneThread(x *ir.Node, channels int) bool {
	if x.Size == 0 {
		return false
	}
	taps, tapsATurn := channels*w[0].Size*w[1].Size, w[0].walk(toResults).tapsATurn()
	windows := ir.SizeOf(w.shape(x, x.Shape[1]/channels))
	return taps <= fewTurns*tapsATurn || taps <= maxWindowTaps && windows*tapsATurn >= busyThreads/4
}

// Max takes the greatest value of each window.
func (w Window) Max(x *ir.Node) *ir.Node { return w.pool(x, greatest, Max, x.DType.Format().Least) }

// Sum adds up each window of f32.
func (w Window) Sum(x *ir.Node) *ir.Node { return w.pool(x, summed, Sum, 0) }

func (w Window) pool(x *ir.Node, t tapping, fold Fold, fill float64) *ir.Node {
	shape := w.shape(x, x.Shape[1])
	if !w.suitsOneThread(x, 1) {
		return fold.Over(w.patches(x, fill), []int{2, 3}, false)
	}
	p := sliding{Window: w, tapping: t, batch: shape[0] * shape[1], groups: 1, inputs: 1, outputs: 1, exact: t == greatest && x.Traced()}
	return p.of(shape, x)
}

// Correlate weighs each window by filters of [outputs, channels/groups, height, width]. Both have one type, which
// is its own [ir.Format.Summed].
func (w Window) Correlate(x, filters *ir.Node, groups int) *ir.Node {
	// More outputs a group than this fill the tiles of a matrix product well enough.
	const fewOutputs = 16
	batch, f := x.Shape[0], filters.Shape
	shape, outputs := w.shape(x, f[0]), f[0]/groups
	// With very few, threads share the channels out instead.
	inParts := outputs <= fewOutputs/2 && f[2]*f[3] > 1 && w.suitsOneThread(x, 1)
	if inParts || outputs <= fewOutputs && w.suitsOneThread(x, f[1]) {
		return sliding{Window: w, tapping: weighted, batch: batch, groups: groups, inputs: f[1], outputs: outputs}.of(shape, x, filters)
	}
	product := Matmul{Batch: batch * groups, Rows: outputs, Depth: ir.Product(f[1:]), Columns: shape[2] * shape[3]}
	return product.Of(BroadcastTo(filters, ir.Join([]int{batch}, f)), w.patches(x, 0), shape)
}
