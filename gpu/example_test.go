package gpu_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"example.com/weft/gpu"
)

// Go structs are padded as WGSL requires, and errors have codes.
func Example() {
	ctx := context.Background()
	d, err := gpu.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = d.Close() }()

	type Particle struct {
		Position gpu.Vec3
		Mass     float32
		ID       uint32
	}
	particles, err := gpu.Upload(ctx, d, []Particle{{gpu.Vec3{1, 2, 3}, 0.5, 7}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(particles.Size())
	fmt.Println(gpu.Readback[Particle](ctx, particles))

	_, err = d.Compile(ctx, "fn main( {}")
	fmt.Println(errors.Is(err, gpu.ErrCompile))
	// Output:
	// 32
	// [{[1 2 3] 0.5 7}] <nil>
	// true
}
