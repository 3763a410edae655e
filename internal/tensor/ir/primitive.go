package ir

import (
	"encoding/binary"
	"math"
)

// Primitive is an operation that the compiler knows, with its parameters. It never changes.
//
// Each pass asks for its own rule through a further interface: [Differentiable] here, Vectorizable in
// package primitive, and Fused or Launched in package codegen.
// Where a primitive lacks a rule, the pass works on its [Composite] definition instead, and where it
// lacks that too, the pass panics.
type Primitive interface {
	// Name is unique among the primitives.
	Name() string
	// AppendParameters adds every parameter to a graph's key. Nodes that agree in name, parameters,
	// type and inputs share their kernels.
	AppendParameters(Key) Key
}

// Differentiable is a primitive with a rule for the backward pass.
type Differentiable interface {
	// Gradient returns the gradient of one of n's inputs, given that of each of its results. Where
	// there are several results, some of those may be nil. nil is zero.
	Gradient(n *Node, input int, ofResults []*Node) *Node
}

// Composite is a primitive that can be written with others.
type Composite interface {
	// Define returns the same value as n, made from these inputs in place of n's own.
	Define(n Type, inputs []*Node) *Node
}

// Foreign is a primitive with several results that no plan can compute: package run does that itself.
type Foreign interface{ Foreign() }

// Key identifies the structure of a graph.
type Key []byte

// Int adds a number.
func (k Key) Int(n int) Key {
	return binary.AppendUvarint(k, uint64(n))
}

// Ints adds a list.
func (k Key) Ints(list []int) Key {
	k = k.Int(len(list))
	for _, n := range list {
		k = k.Int(n)
	}
	return k
}

// Float adds a number by its bits.
func (k Key) Float(f float64) Key { return k.Int(int(math.Float64bits(f))) }

// Bool adds a flag.
func (k Key) Bool(b bool) Key {
	if b {
		return append(k, 1)
	}
	return append(k, 0)
}

// Text adds a string.
func (k Key) Text(s string) Key { return append(k.Int(len(s)), s...) }

// NoParameters is embedded by a primitive that has none.
type NoParameters struct{}

// AppendParameters implements [Primitive].
func (NoParameters) AppendParameters(k Key) Key { return k }

// Tuple stands for a primitive with several results. Its node has no value: each result is a node
// of its own, whose one input is the tuple.
type Tuple struct {
	Primitive
	Results []*Node
}

// Result picks one of a [Tuple]'s results.
type Result struct{ Index int }

// Name implements [Primitive].
func (Result) Name() string { return "result" }

// AppendParameters implements [Primitive].
func (r Result) AppendParameters(k Key) Key { return k.Int(r.Index) }

// NewTuple returns the results of a primitive that has several. None may be empty.
func NewTuple(op Primitive, types []Type, inputs ...*Node) []*Node {
	// The tuple is traced if any of its results can be.
	widest := types[0]
	for _, t := range types {
		if t.DType > widest.DType {
			widest = t
		}
	}
	tuple := &Tuple{Primitive: op}
	whole := New(tuple, widest, inputs...)
	for i, t := range types {
		result := New(Result{i}, t, whole)
		tuple.Results = append(tuple.Results, result)
		// The derivative may need any of them.
		for l := whole.traces; l != nil; l = l.rest {
			l.trace.Retain(result)
		}
	}
	return tuple.Results
}

// Primitive returns n's operation, seeing through a [Tuple].
func (n *Node) Primitive() Primitive {
	if tuple, ok := n.Op.(*Tuple); ok {
		return tuple.Primitive
	}
	return n.Op
}
