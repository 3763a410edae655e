// Package tensor is lazy, fused, differentiable tensors on the buffers of package gpu.
//
// Operations have NumPy's names, broadcasting and negative axes. They only build a graph: nothing runs
// until [Readback], [Evaluate] or a dispatch needs a value, and then chains fuse into few kernels.
//
// An operation never fails by itself. A tensor carries its first error to [Tensor.Err], to all that is
// made from it, and to its readback.
//
// Tensors are immutable and safe for concurrent use. Memory is freed by [Tensor.Close], by [Scope], or
// some time after a tensor has become garbage.
package tensor

import (
	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
)

// DType is the type of a tensor's elements.
type DType uint8

// The element types.
const (
	Bool = DType(ir.Bool) // a u32 that is 0 or 1 in memory
	U32  = DType(ir.U32)
	I32  = DType(ir.I32)
	F16  = DType(ir.F16) // only where the adapter has "shader-f16"
	F32  = DType(ir.F32)
)

func (t DType) String() string { return ir.DType(min(t, F32)).String() }

func (t DType) check() ir.DType {
	if t > F32 {
		ir.Refuse("there is no element type %d", int(t))
	}
	return ir.DType(t)
}

// Tensor is an immutable array on a device.
type Tensor struct {
	lazy
	faced
	*hold
	err   error
	scope *Scope
}

// hold keeps a tensor's node alive. It is apart from the tensor so that it can be released once that is garbage.
type hold struct {
	runtime *run.Runtime
	node    *ir.Node
	// closed is guarded by the runtime's lock.
	closed bool
}

func (h *hold) release() {
	h.runtime.Free(func() {
		if !h.closed {
			h.closed = true
			h.runtime.Release(h.node)
		}
	})
}

// Operand is a [*Tensor], or a float64, float32 or int. A number takes its type from the tensor that it meets.
type Operand any

// Err returns the first error in making the tensor.
func (t *Tensor) Err() error {
	if t == nil || t.hold == nil && t.err == nil {
		return engine.Errorf(gpu.ErrArgument, "tensor", "expected a tensor, got nil")
	}
	return t.err
}

// Shape returns the size of each axis, or nil if the tensor has an error.
func (t *Tensor) Shape() []int {
	if t.Err() != nil {
		return nil
	}
	return append([]int{}, t.node.Shape...)
}

// DType returns the type of the elements, or F32 if the tensor has an error.
func (t *Tensor) DType() DType {
	if t.Err() != nil {
		return F32
	}
	return DType(t.node.DType)
}

// Clone returns another tensor with t's value, which is closed by itself. It is in t's scope. A clone of
// an optimiser's parameter is a snapshot, which a recorded function may use.
func (t *Tensor) Clone() *Tensor {
	return derive(t, "clone", func(c *call) *ir.Node { return c.Clone(c.use(t)) })
}

// Close gives up the tensor. What was made from it stays valid. Closing it again does nothing.
func (t *Tensor) Close() error {
	if t.Err() == nil {
		t.release()
	}
	return nil
}
