package primitive

import "example.com/weft/internal/tensor/ir"

// Vectorizable is a primitive with a rule for vmap.
type Vectorizable interface {
	// Vectorize returns n's value for every sample, along a new first axis.
	Vectorize(n *ir.Node, s Samples) *ir.Node
}

// TupleVectorizable is [Vectorizable] for a primitive with several results.
type TupleVectorizable interface {
	VectorizeAll(n *ir.Node, s Samples) []*ir.Node
}

// Samples stands for a node's inputs, over some samples. At least one of the inputs varies.
type Samples struct {
	Count int
	// Inputs have the samples along a new first axis where Varies says so. The others are the node's own.
	Inputs []*ir.Node
	Varies []bool
}

// Shape puts the samples' axis before a shape.
func (s Samples) Shape(shape []int) []int { return ir.Join([]int{s.Count}, shape) }

// Type is that of n's value for every sample.
func (s Samples) Type(n *ir.Node) ir.Type { return ir.TypeOf(n.DType, s.Shape(n.Shape)) }

// Input returns an input with the samples' axis, whether it varies or not.
func (s Samples) Input(i int) *ir.Node {
	if s.Varies[i] {
		return s.Inputs[i]
	}
	return BroadcastTo(s.Inputs[i], s.Shape(s.Inputs[i].Shape))
}

// All returns every [Samples.Input].
func (s Samples) All() []*ir.Node {
	all := make([]*ir.Node, len(s.Inputs))
	for i := range all {
		all[i] = s.Input(i)
	}
	return all
}

// Grouping sees the samples as more of a grouping's outer axis.
func (s Samples) Grouping(g Grouping) Grouping {
	g.Outer *= s.Count
	return g
}

// Indices takes an input of flat indices into one sample of some size, and returns indices into all of
// them. One that was outside its sample is still outside.
func (s Samples) Indices(input, size int) *ir.Node {
	indices := s.Input(input)
	sample := Counting(s.Shape(ir.Ones(len(indices.Shape) - 1))...)
	flat := Add.Of(Cast(indices, ir.I32), Mul.Of(sample, Int(size)))
	return Where.Of(Less.Of(Cast(indices, ir.U32), Int(size)), flat, Int(-1))
}
