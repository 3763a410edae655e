package run

import (
	"context"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
)

// Faced is embedded by the public tensor type. That is how other public packages reach a tensor's node,
// and it adds no public method to the type. F is a type without fields.
type Faced[F Face] struct{}

func (Faced[F]) face() Face {
	var f F
	return f
}

// FaceOf takes a value of the public tensor type.
func FaceOf(tensor interface{ face() Face }) Face { return tensor.face() }

// Face makes calls as the public package of tensors does.
type Face interface {
	// Runtime returns the runtime of a device, which may be nil.
	Runtime(d *engine.Device, op string) (*Runtime, error)
	// Call is [Runtime.Do] on the context's stream.
	Call(ctx context.Context, r *Runtime, op string, f func(Call)) error
}

// AwaitRelief is for a face whose work would pile up ahead of the GPU. It is called outside Do.
func (r *Runtime) AwaitRelief(ctx context.Context, op string) error {
	d := r.device
	// A service cannot wait for its own stage.
	if _, inService := d.StageOf(ctx); engine.Inline || inService || !d.Congested() {
		return nil
	}
	relieved := make(chan error, 1)
	d.WhenRelieved(op, func(err error) { relieved <- err })
	select {
	case err := <-relieved:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Call converts between public tensors and nodes, during one call.
type Call interface {
	// Node takes a tensor or a number.
	Node(operand any) *ir.Node
	// Tensors gives nodes out. They are in the scope of the first tensor that Node took, if that has one.
	Tensors(nodes ...*ir.Node) []any
}
