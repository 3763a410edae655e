// Package primitive has the operations that the compiler knows, a file each, beside their WGSL. A file
// has the primitive's parameters, the function that makes its node, its derivative, its batching
// and its lowering.
//
// The functions here panic with an [ir.Refusal] to refuse their arguments.
package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// A node is made only through one of these, so a primitive that lacks a rule does not compile.
type (
	fused interface {
		ir.Primitive
		ir.Differentiable
		Vectorizable
		codegen.Fused
	}
	launched interface {
		ir.Primitive
		ir.Differentiable
		Vectorizable
		codegen.Launched
	}
	tuple interface {
		ir.Primitive
		ir.Differentiable
		TupleVectorizable
		codegen.Launched
	}
	// A composite's derivative, batching and lowering follow from its definition, wherever it has none of
	// its own.
	composite interface {
		ir.Primitive
		ir.Composite
	}
	alias interface {
		ir.Primitive
		ir.Differentiable
		Vectorizable
	}
)

// These are generic because WebAssembly looks up each conversion from one interface to another.

func newFused[P fused](op P, t ir.Type, inputs ...*ir.Node) *ir.Node { return ir.New(op, t, inputs...) }

func newLaunched[P launched](op P, t ir.Type, inputs ...*ir.Node) *ir.Node {
	return ir.New(op, t, inputs...)
}

func newTuple(op tuple, types []ir.Type, inputs ...*ir.Node) []*ir.Node {
	return ir.NewTuple(op, types, inputs...)
}

func newComposite[P composite](op P, t ir.Type, inputs ...*ir.Node) *ir.Node {
	return ir.New(op, t, inputs...)
}

func newAlias[P alias](op P, t ir.Type, input *ir.Node) *ir.Node {
	return ir.New(op, t, input).AsAlias()
}

const (
	// busyGroups is about how many workgroups keep a large GPU busy.
	busyGroups = 1024
	// longWork is the multiplications that take a large GPU a third of a millisecond, which soon repays a longer compile.
	longWork = 6 << 30
	// maxSerial bounds a thread's run of additions, and so their rounding error.
	maxSerial = 1024
)

// Grouping sees a tensor as three axes, of which an operation works along the middle one.
type Grouping struct{ Outer, Length, Inner int }

// AppendParameters implements [ir.Primitive].
func (g Grouping) AppendParameters(k ir.Key) ir.Key { return k.Int(g.Outer).Int(g.Length).Int(g.Inner) }

// whole is the shape of the three axes.
func (g Grouping) whole() []int { return []int{g.Outer, g.Length, g.Inner} }

// folded is that shape with the middle axis reduced.
func (g Grouping) folded() []int { return []int{g.Outer, 1, g.Inner} }
