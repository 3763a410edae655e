package transform

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// custom is an alias whose derivative the caller gives.
type custom struct {
	ir.NoParameters
	arguments []*ir.Node
	backward  any
}

func (*custom) Name() string { return "customGrad" }

// Custom returns result as a function of arguments. backward is the face's own function, and comes
// back to it in a [Pending]. result must have been made from the arguments with their gradients stopped.
func Custom(result *ir.Node, arguments []*ir.Node, backward any) *ir.Node {
	if len(result.OpenTraces()) > 0 {
		ir.Refuse("forward uses a differentiated tensor that is not one of its arguments, and backward cannot give " +
			"that one's gradient: pass it as an argument, or use its stopGradient()")
	}
	n := ir.NewUntraced(&custom{arguments: arguments, backward: backward}, result.Type, primitive.StopGradient(result)).AsAlias()
	for _, argument := range arguments {
		n.DependOn(argument)
	}
	traces := n.OpenTraces()
	if len(traces) == 0 {
		return result
	}
	for _, trace := range traces {
		for _, argument := range arguments {
			trace.Retain(argument)
		}
	}
	return n
}

// Pending is a custom operation that waits for its derivative.
type Pending struct {
	Backward         any
	gradient, result *ir.Node
	arguments        []*ir.Node
}

// Tensors lists what the backward function gets: the gradient, the result, and then the arguments.
func (p *Pending) Tensors() []*ir.Node {
	return append([]*ir.Node{p.gradient, p.result}, p.arguments...)
}

// Resume takes the gradients of the pending operation's arguments, where nil is zero, and goes on as
// [Differentiation.Start] does.
func (d *Differentiation) Resume(gradients []*ir.Node) *Pending {
	arguments := d.trace.Tape[d.left-1].Op.(*custom).arguments
	if len(gradients) != len(arguments) {
		ir.Refuse("backward returned %d gradients for %d arguments", len(gradients), len(arguments))
	}
	for i, gradient := range gradients {
		if gradient != nil && !ir.SameShape(gradient.Shape, arguments[i].Shape) {
			ir.Refuse("backward returned shape %v for an argument of shape %v", gradient.Shape, arguments[i].Shape)
		}
		d.accumulate(arguments[i], gradient)
	}
	d.left--
	return d.advance()
}
