package tensor_test

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestSmallProductsTakeOneDispatchSweep(t *testing.T) {
	r := open(t)
	// Each is batch, rows, depth and columns. They reach each tile, with ragged edges and depths of any length.
	for i, size := range [][4]int{
		{7, 150, 45, 130}, {3, 97, 70, 200}, {1, 130, 200, 301}, {2, 33, 515, 36}, {1, 9, 24, 70}, {1, 70, 61, 12},
		{1, 1, 576, 192}, {2, 1, 333, 250}, {1, 300, 260, 1},
	} {
		batch, rows, depth, columns := size[0], size[1], size[2], size[3]
		a, b, bias := r.integers(-3, 3, batch, rows, depth), r.integers(-3, 3, batch, depth, columns), r.integers(-3, 3, columns)
		left, right := r.of(a), r.of(b)
		if i%2 == 1 {
			left = r.of(a.transposed(0, 2, 1)).Transpose(0, 2, 1)
		}
		if i%3 == 1 {
			right = r.of(b.transposed(0, 2, 1)).Transpose(0, 2, 1)
		}
		y := left.Matmul(right).Add(r.of(bias))
		if kernels := r.kernels(y); kernels != 1 && !r.onCPU() {
			t.Errorf("%v took %d dispatches", size, kernels)
		}
		r.exact(fmt.Sprint(size), y, generate([]int{batch, rows, columns}, func(at []int) float64 {
			return floats.Dot(a.line([]int{at[0], at[1], 0}, 2), b.line([]int{at[0], 0, at[2]}, 1)) + bias.at(at[2])
		}))
	}
}

// The last turn of the shared axis is padded, and the padding must not meet the last place's value.
func TestAnInfinityAtTheEndOfASmallProduct(t *testing.T) {
	r := open(t)
	a, b := r.integers(1, 3, 20, 41), r.integers(1, 3, 41, 20)
	a.data[40], b.data[len(b.data)-1] = inf, inf
	r.exact("the product", r.of(a).Matmul(r.of(b)), product(a, b))
}
