// Command go doubles three numbers on the GPU. It builds unchanged natively and for GOOS=js.
package main

import (
	"context"
	"fmt"
	"log"

	"example.com/weft/gpu"
)

const source = `
	struct Params { factor: f32 }
	@group(0) @binding(0) var<storage, read_write> x: array<f32>;
	@group(0) @binding(1) var<uniform> params: Params;
	@compute @workgroup_size(64)
	fn main(@builtin(global_invocation_id) id: vec3u) { x[id.x] *= params.factor; }`

type params struct{ Factor float32 }

func double(ctx context.Context, d *gpu.Device, data []float32) ([]float32, error) {
	scale, err := d.Compile(ctx, source)
	if err != nil {
		return nil, err
	}
	x, err := gpu.Upload(ctx, d, data)
	if err != nil {
		return nil, err
	}
	args := gpu.Args{"x": x, "params": params{Factor: 2}}
	if err := d.Dispatch(ctx, scale, args, gpu.Threads(x.Len())); err != nil {
		return nil, err
	}
	return gpu.Readback[float32](ctx, x)
}

func main() {
	ctx := context.Background()
	d, err := gpu.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	doubled, err := double(ctx, d, []float32{1, 2, 3})
	if _ = d.Close(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(doubled)
}
