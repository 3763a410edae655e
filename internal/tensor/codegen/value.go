// Package codegen writes the WGSL of kernels: the index arithmetic and the expressions that fused
// primitives become, and the modules that templates make with them. It needs no device.
//
// A template is a .wgsl file whose function work calls generated functions to load and store elements.
// Sizes and numbers reach a kernel in its uniform, never in its text, so a new length needs no new shader.
package codegen

import "example.com/weft/internal/tensor/ir"

// Target is what kernels may assume of a device.
type Target struct {
	// Threads is the size of most workgroups: 256, or 128 where the device allows no more.
	Threads        int
	WorkgroupBytes int
	StorageBuffers int
	// MaxBytes is the size of the largest buffer that can be bound.
	MaxBytes  int
	Subgroups bool
	// MatrixSide, unless it is 0, is that of the f16 matrices that a subgroup of Lanes threads multiplies at once.
	MatrixSide, Lanes int
	// Software is set for an adapter that runs on the CPU.
	Software bool
	// CPUThreads is 0, unless that adapter is Weft's own CPU device.
	CPUThreads int
}

// Value is a node of a graph that is being compiled. Unlike an [ir.Node], it belongs to one goroutine.
type Value struct {
	ir.Type
	Op     ir.Primitive
	Inputs []*Value
	// Alias marks a value with the elements of its one input, in the same order.
	Alias bool
	// Defines names the composites that the value is the result of, for [Launch.Operations].
	Defines []string
	// Buffer is set once the kernels that store the value have been written.
	Buffer *Buffer
	// Constant is the number that the value repeats, if it does.
	Constant *Constant

	// name is the value's WGSL at the index where it was last needed.
	at   *Index
	name string
}

// AppendOperations adds the name of v's primitive, and those of the composites that it stands for.
func (v *Value) AppendOperations(names []string) []string {
	names = append(names, v.Op.Name())
	for _, name := range v.Defines {
		if name != v.Op.Name() {
			names = append(names, name)
		}
	}
	return names
}

// Constant is a number of the graph.
type Constant struct {
	// Index counts among the numbers that each run supplies. It is Fixed for one that never changes.
	Index int
	// Bits is the value of a fixed one.
	Bits uint32
}

// Fixed is the Index of a [Constant] that comes from a primitive's definition.
const Fixed = -1

// Buffer is memory that kernels bind.
type Buffer struct {
	// ID counts among the buffers of a plan.
	ID    int
	Bytes int
}

// Fused is a primitive whose elements are computed where they are needed.
type Fused interface {
	// Cost is roughly how much code one element takes, where an addition takes 1.
	Cost(v *Value) int
	// Access says how the elements of an input are read.
	Access(v *Value, input int) Access
	// Emit writes the element of v at an index, and returns its name.
	Emit(k *Kernel, v *Value, at *Index) string
}

// Access is how a fused primitive reads an input.
type Access uint8

// The kinds of access.
const (
	InPlace  Access = iota // at the same flat index
	Moved                  // at another index
	Repeated               // at another index, and each element many times
)

// View is a fused primitive that only moves the elements of its first input. Storing it gains
// nothing that storing that input would not, and it may be far larger.
type View interface {
	Fused
	// OnlyMoves marks it as one.
	OnlyMoves()
}

// Relocating is a [View] all of whose elements are its input's.
type Relocating interface {
	// Source returns where in its input an element is.
	Source(k *Kernel, v *Value, at *Index) *Index
	// Run says which axis of v is its input's last. It is zero if that is v's last too, or none is.
	Run(v *Value) Run
}

// Run is an axis of a value along which its elements are neighbours in memory.
type Run struct{ Stride, Length int }

// Launched is a primitive that needs kernels of its own.
type Launched interface {
	// Fusion says what may be fused into those kernels. It returns false if there are none for this
	// value on this target, and the primitive's definition is then compiled instead.
	Fusion(v *Value, target *Target) (Fusion, bool)
	// Lower adds the kernels that compute v. It has a result for each of v's own; where there are
	// several, one that nothing needs is nil.
	Lower(b *Builder, v *Value, results []*Result)
}

// Fusion is what a launched primitive's kernels can take in. A template repeats its loads and stores,
// so the more it unrolls, the lower its budgets.
type Fusion struct {
	// Before is the cost that may be fused into the load of each input, and After that which may be
	// fused into the store.
	Before, After int
	// Inputs says how the inputs' elements are read: Moved or Repeated.
	Inputs Access
	// Exact is set if several kernels read the first input, and must all see the same bits. Only views
	// are then fused into its load.
	Exact bool
	// Apart is set if each input is read by a kernel of its own.
	Apart bool
	// Bindings is how many buffers one of the kernels binds beside those of the inputs and one result.
	Bindings int
}

// MaxCost is the budget of a kernel that does not repeat its loads or stores.
const MaxCost = 256

// Result says where a kernel's values go. They stand for Anchor in the elementwise expression Root,
// whose values are stored in Out.
type Result struct{ Out, Root, Anchor *Value }

// Into stores values as they are.
func Into(out *Value) *Result { return &Result{out, out, out} }

// Transposed reports whether v is read from memory that is contiguous along its last axis but one.
func (v *Value) Transposed() bool { return v.runsDownColumns(v.run(lookThrough)) }

func (v *Value) runsDownColumns(run Run) bool {
	_, _, columns := v.Matrices()
	return run.Stride == columns
}

// lookThrough is how many elementwise operations and aliases may hide a view from run.
const lookThrough = 4

func (v *Value) run(depth int) Run {
	if v.Buffer != nil || depth == 0 {
		return Run{}
	}
	switch op := v.Op.(type) {
	case Relocating:
		return op.Run(v)
	case Fused:
		for i, in := range v.Inputs {
			if run := in.run(depth - 1); op.Access(v, i) == InPlace && run.Length > 0 {
				return run
			}
		}
	}
	if v.Alias {
		return v.Inputs[0].run(depth - 1)
	}
	return Run{}
}
