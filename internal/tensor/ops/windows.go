package ops

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Pair is a size for the height, and one for the width.
type Pair = [2]int

// window says how a window slides over the last two axes.
type window struct{ size, stride, padding, dilation Pair }

// over views [batch, channels, height, width] as [batch, channels, window's height and width,
// output's height and width].
func (w window) over(x *ir.Node, fill float64) *ir.Node {
	const most = 1 << 15
	if len(x.Shape) != 4 {
		ir.Refuse("expected [batch, channels, height, width], not shape %v", x.Shape)
	}
	var places Pair
	for i := range places {
		if min(w.size[i], w.stride[i], w.dilation[i]) < 1 || w.padding[i] < 0 || max(w.size[i], w.stride[i], w.dilation[i], w.padding[i]) > most {
			ir.Refuse("size, stride and dilation must be from 1 to %d, and padding from 0", most)
		}
		room := x.Shape[2+i] + 2*w.padding[i] - (w.size[i]-1)*w.dilation[i] - 1
		if room < 0 {
			ir.Refuse("a window of %v does not fit shape %v", w.size[:], x.Shape)
		}
		places[i] = room/w.stride[i] + 1
	}
	planes, area := x.Shape[:2], x.Shape[2:]
	x = primitive.BroadcastTo(primitive.Reshape(x, ir.Join(planes, []int{1, 1}, area)), ir.Join(planes, w.size[:], area))
	for i, count := range places {
		shear := primitive.Shear{Axis: 4 + i, Size: count, Step: w.stride[i], Offset: -w.padding[i], Fill: fill}
		if w.size[i] > 1 {
			shear.Other, shear.OtherStep = 2+i, w.dilation[i]
		}
		x = shear.Of(x)
	}
	return x
}

// Conv2D correlates [batch, channels, height, width] with [outputs, channels/groups, height, width].
func Conv2D(x, filters *ir.Node, stride, padding, dilation Pair, groups int) *ir.Node {
	f := filters.Shape
	if len(f) != 4 || len(x.Shape) != 4 || groups < 1 || groups > ir.MaxSize || f[0]%groups != 0 || f[1]*groups != x.Shape[1] {
		ir.Refuse("shapes %v and %v are not [batch, channels, height, width] and "+
			"[outputs, channels/groups, height, width] for %d groups", x.Shape, f, groups)
	}
	dtype := primitive.CommonType(x, filters)
	x, filters = summable(primitive.Cast(x, dtype)), summable(primitive.Cast(filters, dtype))
	patches := window{size: Pair{f[2], f[3]}, stride: stride, padding: padding, dilation: dilation}.over(x, 0)
	batch, area := x.Shape[0], patches.Shape[4:]
	product := primitive.Matmul{Batch: batch * groups, Rows: f[0] / groups, Depth: ir.Product(f[1:]), Columns: ir.Product(area)}
	forEachImage := primitive.BroadcastTo(filters, ir.Join([]int{batch}, f))
	return primitive.Cast(product.Of(forEachImage, patches, ir.Join([]int{batch, f[0]}, area)), dtype)
}

// pooled takes a stride that may be [Absent], which means the size.
func pooled(x *ir.Node, size, stride, padding Pair, fill float64) *ir.Node {
	if stride[0] == Absent {
		stride = size
	}
	return window{size: size, stride: stride, padding: padding, dilation: Pair{1, 1}}.over(x, fill)
}

// MaxPool2D takes the greatest value of each window.
func MaxPool2D(x *ir.Node, size, stride, padding Pair) *ir.Node {
	return Max(pooled(x, size, stride, padding, x.DType.Format().Least), []int{2, 3}, false)
}

// AvgPool2D averages each window. Padding counts as zeros.
func AvgPool2D(x *ir.Node, size, stride, padding Pair) *ir.Node {
	return Mean(pooled(x, size, stride, padding, 0), []int{2, 3}, false)
}
