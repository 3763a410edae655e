package tensor

import (
	"context"
	"runtime"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
)

// Variable holds a tensor that can be replaced. A recording reads it afresh at each replay, and advances it.
// It is safe for concurrent use.
type Variable struct {
	runtime *run.Runtime
	state   *run.Variable
}

// NewVariable starts from a tensor, which it leaves as it is. That sets its type and shape for good.
func NewVariable(value *Tensor) (*Variable, error) {
	if err := value.Err(); err != nil {
		return nil, err
	}
	v := &Variable{runtime: value.runtime}
	if err := do(v.runtime, "variable", func(c *call) { v.state = c.NewVariable(c.use(value)) }); err != nil {
		return nil, err
	}
	runtime.AddCleanup(v, (*run.Variable).Dispose, v.state)
	return v, nil
}

// Value returns the present value as a new tensor, in scope if that is not nil. It keeps that value
// whatever is assigned later.
func (v *Variable) Value(scope *Scope) *Tensor {
	return build(v.runtime, "value", func(c *call) *ir.Node {
		c.scope = scope
		return v.state.Value()
	})
}

// Assign queues the work that computes a new value. If that is a [Tensor.Update] of the present one, it
// writes only the block that changes.
func (v *Variable) Assign(ctx context.Context, value Operand) error {
	err := doOn(ctx, v.runtime, "assign", func(c *call) { v.state.Assign(c.use(value)) })
	return refusing(ctx, v.runtime, err)
}

// Close frees the variable. The tensors that it has given stay valid.
func (v *Variable) Close() error {
	v.state.Dispose()
	return nil
}
