package tensor

import (
	"context"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
)

// faced lets package onnx take and give tensors.
type faced = run.Faced[face]

// Only package run calls the field's method, which a linter cannot see.
var _ = Tensor{}.faced

type face struct{}

func (face) Runtime(d *engine.Device, op string) (*run.Runtime, error) {
	return runtimeOf((*gpu.Device)(d), op)
}

func (face) Call(ctx context.Context, r *run.Runtime, op string, f func(run.Call)) error {
	return doOn(ctx, r, op, func(c *call) { f(c) })
}

func (c *call) Node(operand any) *ir.Node { return c.use(operand) }

func (c *call) Tensors(nodes ...*ir.Node) []any {
	tensors := make([]any, len(nodes))
	for i, t := range c.give(nodes...) {
		tensors[i] = t
	}
	return tensors
}
