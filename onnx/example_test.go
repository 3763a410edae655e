package onnx_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"example.com/weft/gpu"
	"example.com/weft/onnx"
	"example.com/weft/tensor"
)

func Example() {
	ctx := context.Background()
	d, err := gpu.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = d.Close() }()
	file := linear()

	model, err := onnx.Load(ctx, d, bytes.NewReader(file), onnx.LoadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = model.Close() }()
	outputs, err := model.Run(ctx, onnx.Inputs{"x": tensor.From(d, []float32{2, 1}, 1, 2), "b": 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Readback[float32](ctx, outputs["y"]))
	// Output: [6 1] <nil>
}
