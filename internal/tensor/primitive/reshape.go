package primitive

import "example.com/weft/internal/tensor/ir"

// Kernels use flat indices, so a reshape has no code: it is an alias.
type reshape struct{ ir.NoParameters }

// Reshape gives the same elements another shape, which must have as many.
func Reshape(x *ir.Node, shape []int) *ir.Node {
	if ir.SameShape(shape, x.Shape) {
		return x
	}
	t := ir.TypeOf(x.DType, shape)
	if t.Size != x.Size {
		ir.Refuse("shape %v cannot become %v", x.Shape, shape)
	}
	if c := x.Constant(); c != nil {
		return ir.New(c, t)
	}
	return newAlias(reshape{}, t, x)
}

// Identity returns a new node with x's value.
func Identity(x *ir.Node) *ir.Node { return newAlias(reshape{}, x.Type, x) }

// StopGradient returns x as a constant for every trace.
func StopGradient(x *ir.Node) *ir.Node {
	if !x.Traced() {
		return x
	}
	return ir.NewUntraced(stopGradient{}, x.Type, x).AsAlias()
}

// No trace has its node, so it needs no derivative.
type stopGradient struct{ ir.NoParameters }

func (stopGradient) Name() string { return "stopGradient" }

func (stopGradient) Vectorize(_ *ir.Node, s Samples) *ir.Node { return StopGradient(s.Input(0)) }

func (reshape) Name() string { return "reshape" }

func (reshape) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	return Reshape(of[0], n.Inputs[0].Shape)
}

func (reshape) Vectorize(n *ir.Node, s Samples) *ir.Node {
	return Reshape(s.Input(0), s.Shape(n.Shape))
}
