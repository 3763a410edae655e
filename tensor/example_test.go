package tensor_test

import (
	"context"
	"fmt"
	"log"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

func Example() {
	ctx := context.Background()
	d, err := gpu.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = d.Close() }()

	x := tensor.From(d, []float32{1, 2, 3, 4}, 2, 2)
	loss := func(p ...*tensor.Tensor) *tensor.Tensor { return p[0].Matmul(x).Relu().Sum() }
	gradient := tensor.Grad(loss, tensor.Ones(d, tensor.F32, 1, 2))[0]
	fmt.Println(tensor.Readback[float32](ctx, gradient))
	// Output: [3 7] <nil>
}
