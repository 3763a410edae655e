package ops

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// divides reports whether some channels fall into equal groups.
func divides(groups, channels int) bool {
	return groups >= 1 && groups <= ir.MaxSize && channels%groups == 0
}

// Conv2D correlates [batch, channels, height, width] with [outputs, channels/groups, height, width].
func Conv2D(x, filters *ir.Node, stride Pair, padding Padding, dilation Pair, groups int) *ir.Node {
	f := filters.Shape
	if len(f) != 4 || len(x.Shape) != 4 || !divides(groups, f[0]) || f[1]*groups != x.Shape[1] {
		ir.Refuse("shapes %v and %v are not [batch, channels, height, width] and "+
			"[outputs, channels/groups, height, width] for %d groups", x.Shape, f, groups)
	}
	w, _ := fit(x, Pair{f[2], f[3]}, stride, dilation, padding, false)
	return correlate(x, filters, w, groups)
}

func correlate(x, filters *ir.Node, w primitive.Window, groups int) *ir.Node {
	dtype := primitive.CommonType(x, filters)
	return primitive.Cast(w.Correlate(summable(primitive.Cast(x, dtype)), summable(primitive.Cast(filters, dtype)), groups), dtype)
}

// Conv1D correlates [batch, channels, length] with [outputs, channels/groups, length]. It takes the padding of the height.
func Conv1D(x, filters *ir.Node, stride int, padding Padding, dilation, groups int) *ir.Node {
	f := filters.Shape
	if len(f) != 3 || len(x.Shape) != 3 || !divides(groups, f[0]) || f[1]*groups != x.Shape[1] {
		ir.Refuse("shapes %v and %v are not [batch, channels, length] and [outputs, channels/groups, length] for %d groups", x.Shape, f, groups)
	}
	y := Conv2D(ExpandDims(x, 3), ExpandDims(filters, 3), Pair{stride, 1}, padding, Pair{dilation, 1}, groups)
	return primitive.Reshape(y, y.Shape[:3])
}

// ConvTranspose2D is the transpose of Conv2D with the same filters, which are [channels, outputs/groups, height, width].
// The padding is taken off the result, and outputPadding is added after it.
func ConvTranspose2D(x, filters *ir.Node, stride Pair, padding Padding, outputPadding, dilation Pair, groups int) *ir.Node {
	f := filters.Shape
	if len(f) != 4 || len(x.Shape) != 4 || !divides(groups, f[0]) || f[0] != x.Shape[1] {
		ir.Refuse("shapes %v and %v are not [batch, channels, height, width] and "+
			"[channels, outputs/groups, height, width] for %d groups", x.Shape, f, groups)
	}
	w := slide(x, Pair{f[2], f[3]}, stride, dilation, padding)
	for i := range w {
		s := &w[i]
		if outputPadding[i] < 0 || outputPadding[i] >= max(s.Stride, s.Dilation) {
			ir.Refuse("the output padding must be 0 or more, and less than the stride or the dilation")
		}
		s.Results = s.Sources
		s.Sources = (s.Results-1)*s.Stride + s.Reach() - s.Before - padding.After[i]
		if padding.Same {
			s.Sources, s.Before = s.Results*s.Stride, max(s.Reach()-s.Stride, 0)/2
		}
		if s.Sources += outputPadding[i]; s.Sources < 1 || s.Results < 1 {
			ir.Refuse("nothing is left of shape %v once the padding is taken off", x.Shape)
		}
	}
	return byPhases(x, filters, w, groups)
}

// byPhases transposes a correlation without multiplying by the zeros between strides. The results whose places are
// equal modulo the stride are a phase. Each phase is a correlation with some of the taps, and so is a channel of one.
func byPhases(x, filters *ir.Node, w primitive.Window, groups int) *ir.Node {
	batch, inputs, outputs := x.Shape[0], x.Shape[1]/groups, filters.Shape[1]
	var dense primitive.Window
	for i, s := range w {
		spread, dilation := s.Dilation, 1
		if s.Stride == 1 {
			spread, dilation = 1, s.Dilation
		}
		taps, skipped := codegen.CeilDiv((s.Size-1)*spread+1, s.Stride), s.Before/s.Stride
		filters = primitive.Shear{Axis: 2 + i, Size: taps * s.Stride, Step: 1, Divisor: spread}.Of(filters)
		dense[i] = primitive.Slide{
			Sources: s.Results, Results: codegen.CeilDiv(s.Before+s.Sources, s.Stride) - skipped,
			Size: taps, Stride: 1, Dilation: dilation, Before: (taps-1)*dilation - skipped,
		}
	}
	down, across := w[0].Stride, w[1].Stride
	filters = primitive.Reshape(filters, []int{groups, inputs, outputs, dense[0].Size, down, dense[1].Size, across})
	filters = primitive.Transpose(Flip(filters, []int{3, 5}), []int{0, 2, 4, 6, 1, 3, 5})
	filters = primitive.Reshape(filters, []int{groups * outputs * down * across, inputs, dense[0].Size, dense[1].Size})

	height, width := dense[0].Results, dense[1].Results
	y := primitive.Reshape(correlate(x, filters, dense, groups), []int{batch * groups * outputs, down, across, height, width})
	y = primitive.Reshape(primitive.Transpose(y, []int{0, 3, 1, 4, 2}), []int{batch, groups * outputs, height * down, width * across})
	for i, s := range w {
		y = primitive.Part(y, 2+i, s.Before%s.Stride, s.Sources)
	}
	return y
}
