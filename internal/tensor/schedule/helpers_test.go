package schedule_test

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/tensor/schedule"
)

// target has WebGPU's default limits.
var target = &codegen.Target{Threads: 256, WorkgroupBytes: 16 << 10, StorageBuffers: 8, MaxBytes: 128 << 20}

var add, mul = primitive.Add.Of, primitive.Mul.Of

type noMemory struct{}

func (noMemory) Dispose() {}

func inputOf(dtype ir.DType, shape ...int) *ir.Node {
	return ir.Stored(ir.TypeOf(dtype, shape), noMemory{})
}

func input(shape ...int) *ir.Node { return inputOf(ir.F32, shape...) }

func walk(roots ...*ir.Node) *schedule.Graph {
	for _, root := range roots {
		root.Hold()
	}
	var g schedule.Graph
	g.Walk(schedule.Request{Roots: roots})
	return &g
}

// stencil reads each step's result at two places, so fusing all its steps would double the code with each.
func stencil(steps int) *ir.Node {
	u := input(64)
	for range steps {
		shifted := ops.Pad(ops.SliceAxis(mul(u, ir.Number(0.3)), 0, 0, -1, 1), []int{1, 0}, 0)
		u = add(mul(u, ir.Number(0.7)), shifted)
	}
	return u
}

func stack(count int) *ir.Node {
	x, parts := input(count, 4), make([]*ir.Node, count)
	for i := range parts {
		parts[i] = mul(ops.Index(x, 0, primitive.Int(i)), ir.Number(2))
	}
	return ops.Stack(parts, 0)
}

func sumOfInputs(count int) *ir.Node {
	sum := input(64)
	for range count - 1 {
		sum = add(sum, input(64))
	}
	return sum
}
