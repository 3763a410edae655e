package graph

import (
	"math"
	"math/bits"
)

// Matmul multiplies matrices as NumPy's matmul does: a vector counts as a matrix, and batches broadcast.
func Matmul(a, b *Node) *Node {
	g, left, right := a.graph, a.shape, b.shape
	if len(left) == 0 || len(right) == 0 || left[len(left)-1] != right[max(len(right)-2, 0)] {
		g.Refuse("shapes %v and %v cannot be multiplied", left, right)
	}
	switch {
	case len(right) == 1:
		return Squeeze(Matmul(a, ExpandDims(b, 1)), []int{-1})
	case len(left) == 1:
		return Squeeze(Matmul(ExpandDims(a, 0), b), []int{-2})
	case len(right) == 2 && len(left) > 2:
		rows := left[:len(left)-1]
		return Reshape(Matmul(Reshape(a, []int{product(rows), right[0]}), b), join(rows, right[1:], nil))
	}
	dtype := commonType([]*Node{a, b})
	m, k, n := left[len(left)-2], left[len(left)-1], right[len(right)-1]
	g.checkBatches(left, right)
	batch := broadcastShape(g, left[:len(left)-2], right[:len(right)-2])
	a = BroadcastTo(summable(Cast(a, dtype)), join(batch, []int{m, k}, nil))
	b = BroadcastTo(summable(Cast(b, dtype)), join(batch, []int{k, n}, nil))
	if !dtype.isFloat() || min(m, n) == 1 || k == 0 {
		// With a vector, each element of the matrix is used once, so tiles would gain nothing.
		return Cast(Reduce("sum", Apply("mul", ExpandDims(a, -1), ExpandDims(b, -3)), []int{-2}, false), dtype)
	}
	return Cast(g.node(matmul, F32, join(batch, []int{m, n}, nil), a, b), dtype)
}

// checkBatches is there so that the error shows both shapes whole.
func (g *Graph) checkBatches(left, right []int) {
	for i := 3; i <= min(len(left), len(right)); i++ {
		if x, y := left[len(left)-i], right[len(right)-i]; x != y && x != 1 && y != 1 {
			g.Refuse("the batch axes of shapes %v and %v do not broadcast", left, right)
		}
	}
}

// Window says how a window slides over the last two axes. Each field is for height, then width.
type Window struct{ Size, Stride, Padding, Dilation [2]int }

// windows views [batch, channels, height, width] as [batch, channels, window's height and width,
// output's height and width].
func windows(x *Node, w Window, fill float64) *Node {
	if len(x.shape) != 4 {
		x.graph.Refuse("expected [batch, channels, height, width], not shape %v", x.shape)
	}
	var places [2]int
	for i := range places {
		if min(w.Size[i], w.Stride[i], w.Dilation[i]) < 1 || w.Padding[i] < 0 || max(w.Size[i], w.Stride[i], w.Dilation[i], w.Padding[i]) > 1<<15 {
			x.graph.Refuse("size, stride and dilation must be from 1 to 32768, and padding from 0")
		}
		room := x.shape[2+i] + 2*w.Padding[i] - (w.Size[i]-1)*w.Dilation[i] - 1
		if room < 0 {
			x.graph.Refuse("a window of %v does not fit shape %v", w.Size[:], x.shape)
		}
		places[i] = room/w.Stride[i] + 1
	}
	x = BroadcastTo(Reshape(x, join(x.shape[:2], []int{1, 1}, x.shape[2:])), join(x.shape[:2], w.Size[:], x.shape[2:]))
	for i, size := range places {
		x = sheared(x, size, fill, 4+i, w.Stride[i], -w.Padding[i], 1, 2+i, w.Dilation[i])
	}
	return x
}

// Conv2D correlates [batch, channels, height, width] with [outputs, channels/groups, height, width].
// w.Size is ignored.
func Conv2D(x, filters *Node, w Window, groups int) *Node {
	f := filters.shape
	if len(f) != 4 || len(x.shape) != 4 || groups < 1 || groups > maxSize || f[0]%groups != 0 || f[1]*groups != x.shape[1] {
		x.graph.Refuse("shapes %v and %v are not [batch, channels, height, width] and "+
			"[outputs, channels/groups, height, width] for %d groups", x.shape, f, groups)
	}
	w.Size = [2]int{f[2], f[3]}
	patches := windows(x, w, 0)
	batch, depth, area := x.shape[0], product(f[1:]), patches.shape[4:]
	products := Matmul(Reshape(filters, []int{groups, f[0] / groups, depth}), Reshape(patches, []int{batch, groups, depth, product(area)}))
	return Reshape(products, join([]int{batch, f[0]}, area, nil))
}

// Pool2D takes the "max" or the "mean" of each window. Padding counts as zeros in a mean.
func Pool2D(name string, x *Node, w Window) *Node {
	fill := 0.0
	if name == "max" {
		fill = [...]float64{I32: math.MinInt32, F16: math.Inf(-1), F32: math.Inf(-1)}[x.dtype]
	}
	return Reduce(name, windows(x, w, fill), []int{2, 3}, false)
}

// FFT transforms complex numbers, held as [..., length, 2] with the real part first.
func FFT(x *Node, inverse bool) *Node {
	rank := len(x.shape)
	if rank < 2 || x.shape[rank-1] != 2 || bits.OnesCount(uint(x.shape[rank-2])) != 1 {
		x.graph.Refuse("expected [..., length, 2] with a length that is a power of two, not shape %v", x.shape)
	}
	wide, dtype := floats(x)
	if !inverse {
		return Cast(transformed(wide, -1), dtype)
	}
	return Cast(Apply("mul", transformed(wide, 1), x.graph.Number(1/float64(x.shape[rank-2]))), dtype)
}

// maxPoints is the longest transform that fits workgroup memory.
func (g *Graph) maxPoints() int {
	return 2048 << flag(g.device.Info().Limits.MaxComputeWorkgroupStorageSize >= 32<<10)
}

func transformed(x *Node, direction float64) *Node {
	g, length := x.graph, x.shape[len(x.shape)-2]
	if length == 1 {
		return x
	}
	if length <= g.maxPoints() {
		n := g.node(fourier, F32, x.shape, x)
		n.value = direction
		return n
	}
	// A long transform is one down the columns of a matrix, a twist, and one along its rows.
	rows := 1 << (bits.Len(uint(length)) / 2)
	columns := length / rows
	y := transformed(swapped(Reshape(x, []int{x.size / 2 / length, rows, columns, 2}), 1, 2), direction)
	angle := Apply("mul", Cast(Apply("mul", g.counting(columns, 1, 1), g.counting(rows, 1)), F32), g.Number(direction*2*math.Pi/float64(length)))
	y = formula("add(mul(a, cos(c)), mul(mul(b, sin(c)), sub(mul(d, 2), 1)))", y, Flip(y, []int{-1}), angle, g.counting(2))
	return Reshape(swapped(transformed(swapped(y, 1, 2), direction), 1, 2), x.shape)
}
