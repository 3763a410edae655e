package ops

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Pair is a size for the height, and one for the width.
type Pair = [2]int

// Padding says what a window may cover beyond the height and the width.
type Padding struct {
	Before, After Pair
	// Same asks for as much as gives size / stride results, rounded up. An odd one goes after.
	Same bool
}

// maxWindow bounds each number that describes a window.
const maxWindow = 1 << 15

// slide checks how a window slides over [batch, channels, height, width]. It leaves the results for the caller to count.
func slide(x *ir.Node, size, stride, dilation Pair, padding Padding) (w primitive.Window) {
	if len(x.Shape) != 4 {
		ir.Refuse("expected [batch, channels, height, width], not shape %v", x.Shape)
	}
	for i := range w {
		before, after := padding.Before[i], padding.After[i]
		if min(size[i], stride[i], dilation[i]) < 1 || min(before, after) < 0 || max(size[i], stride[i], dilation[i], before, after) > maxWindow {
			ir.Refuse("size, stride and dilation must be from 1 to %d, and padding from 0", maxWindow)
		}
		w[i] = primitive.Slide{Sources: x.Shape[2+i], Size: size[i], Stride: stride[i], Dilation: dilation[i], Before: before}
	}
	return w
}

// fit is slide with the results counted. With ceilMode a last window may hang over the padding, unless it would
// start past the input. fit also returns the height and the width with their padding.
func fit(x *ir.Node, size, stride, dilation Pair, padding Padding, ceilMode bool) (w primitive.Window, padded Pair) {
	w = slide(x, size, stride, dilation, padding)
	for i := range w {
		s := &w[i]
		padded[i] = s.Before + s.Sources + padding.After[i]
		if padding.Same {
			padded[i] = max((s.Sources-1)/s.Stride*s.Stride+s.Reach(), s.Sources)
			s.Before = (padded[i] - s.Sources) / 2
		}
		room := padded[i] - s.Reach()
		if ceilMode && !padding.Same {
			if last := (room + s.Stride - 1) / s.Stride * s.Stride; room > -s.Stride && last < s.Before+s.Sources {
				room = last
			}
		}
		if room < 0 || padding.Same && s.Sources == 0 {
			ir.Refuse("a window of %v does not fit shape %v", size[:], x.Shape)
		}
		s.Results = room/s.Stride + 1
	}
	return w, padded
}

// pooling is fit for a stride that may be [Absent], which means the size.
func pooling(x *ir.Node, size, stride, dilation Pair, padding Padding, ceilMode bool) (primitive.Window, Pair) {
	if stride[0] == Absent {
		stride = size
	}
	return fit(x, size, stride, dilation, padding, ceilMode)
}

// MaxPool2D takes the greatest value of each window.
func MaxPool2D(x *ir.Node, size, stride Pair, padding Padding, dilation Pair, ceilMode bool) *ir.Node {
	w, _ := pooling(x, size, stride, dilation, padding, ceilMode)
	return w.Max(x)
}

// AvgPool2D averages each window. Padding counts as zeros, unless it is excluded. What hangs over the padding never counts.
func AvgPool2D(x *ir.Node, size, stride Pair, padding Padding, dilation Pair, ceilMode, excludePadding bool) *ir.Node {
	w, padded := pooling(x, size, stride, dilation, padding, ceilMode)
	sums, counts := w.Sum(primitive.Cast(x, ir.F32)), primitive.Int(size[0]*size[1])
	if excludePadding || ceilMode {
		if !excludePadding {
			for i := range w {
				w[i].Sources, w[i].Before = padded[i], 0
			}
		}
		counts = w.Sum(primitive.Full([]int{1, 1, w[0].Sources, w[1].Sources}, 1, ir.F32))
	}
	return likeFloat(primitive.Div.Of(sums, counts), x)
}
