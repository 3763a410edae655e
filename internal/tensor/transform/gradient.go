// Package transform differentiates functions of tensors. Gradients are ordinary nodes: they fuse, and
// an outer differentiation records them in turn.
package transform

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Differentiation is one call of grad. The caller's code runs between its methods, never inside one:
//
//	d, parameters := Begin(given)
//	for pending := d.Start(f(parameters)); pending != nil; pending = d.Resume(backward(pending)) {}
//	value, gradients := d.Finish()
type Differentiation struct {
	trace *ir.Trace
	// parameters are the first on the tape.
	parameters []*ir.Node
	value      *ir.Node
	// gradients holds the sum so far for each node of the tape, or nil.
	gradients []*ir.Node
	// left counts the nodes of the tape that it has not yet passed.
	left int
}

// Begin returns stand-ins for the parameters. Other uses of the parameters themselves are not differentiated.
func Begin(given []*ir.Node) (*Differentiation, []*ir.Node) {
	for _, x := range given {
		if !x.DType.IsFloat() {
			ir.Refuse("only f32 and f16 tensors have gradients, and one of shape %v is %s", x.Shape, x.DType)
		}
	}
	d := &Differentiation{trace: ir.NewTrace()}
	for _, x := range given {
		parameter := primitive.Identity(x)
		d.trace.Add(parameter)
		d.parameters = append(d.parameters, parameter)
	}
	return d, d.parameters
}

// Start runs the backward pass from a result of one element. It stops at a custom operation, and
// returns nil at the end.
func (d *Differentiation) Start(value *ir.Node) *Pending {
	if value.Size != 1 || !value.DType.IsFloat() {
		ir.Refuse("the function must return a float tensor of one element, not %s of shape %v", value.DType, value.Shape)
	}
	return d.startWith(value, primitive.Full(value.Shape, 1, value.DType))
}

func (d *Differentiation) startWith(value, gradient *ir.Node) *Pending {
	d.trace.Close()
	d.trace.Retain(value)
	d.value, d.left = value, len(d.trace.Tape)
	d.gradients = make([]*ir.Node, d.left)
	d.accumulate(value, gradient)
	return d.advance()
}

func (d *Differentiation) accumulate(n, gradient *ir.Node) {
	if gradient == nil || !n.In(d.trace) {
		return
	}
	gradient = primitive.Cast(gradient, n.DType)
	place := d.trace.Find(n)
	earlier := d.gradients[place]
	if earlier == nil {
		d.gradients[place] = gradient.Hold()
		return
	}
	d.gradients[place] = primitive.Add.Of(earlier, gradient).Hold()
	earlier.Release()
}

func (d *Differentiation) advance() *Pending {
	for ; d.left > len(d.parameters); d.left-- {
		n := d.trace.Tape[d.left-1]
		results := d.gradientsOfResults(d.left - 1)
		if results == nil {
			continue
		}
		switch op := n.Primitive().(type) {
		case ir.Result:
			// Its tuple takes the gradient.
		case *custom:
			return &Pending{Backward: op.backward, gradient: results[0], result: n, arguments: op.arguments}
		case ir.Differentiable:
			for input, in := range n.Inputs {
				if in.In(d.trace) {
					d.accumulate(in, op.Gradient(n, input, results))
				}
			}
		case ir.Composite:
			d.passDefinition(n, op, results[0])
		case opaque:
			ir.Refuse("the gradient would have to pass through a buffer or an optimiser that was given a differentiated " +
				"tensor: wrap the dispatch in customGrad, or pass it tensor.stopGradient() if no gradient is meant")
		default:
			panic("transform: " + op.Name() + " has neither a gradient nor a definition")
		}
	}
	return nil
}

// gradientsOfResults takes a place on the tape. It returns nil if no result has a gradient.
func (d *Differentiation) gradientsOfResults(place int) []*ir.Node {
	tuple, several := d.trace.Tape[place].Op.(*ir.Tuple)
	if !several {
		if d.gradients[place] == nil {
			return nil
		}
		return d.gradients[place : place+1]
	}
	gradients, found := make([]*ir.Node, len(tuple.Results)), false
	for i, result := range tuple.Results {
		if own := d.trace.Find(result); own >= 0 && d.gradients[own] != nil {
			gradients[i], found = d.gradients[own], true
		}
	}
	if !found {
		return nil
	}
	return gradients
}

// passDefinition differentiates a composite's definition in its place.
func (d *Differentiation) passDefinition(n *ir.Node, op ir.Composite, gradient *ir.Node) {
	var traced []*ir.Node
	for _, in := range n.Inputs {
		if in.In(d.trace) {
			traced = append(traced, in)
		}
	}
	inner, standIns := Begin(traced)
	defer inner.End()
	inputs := make([]*ir.Node, len(n.Inputs))
	for i, in := range n.Inputs {
		inputs[i] = in
		if in.In(d.trace) {
			inputs[i], standIns = standIns[0], standIns[1:]
		}
	}
	inner.startWith(op.Define(n.Type, inputs), gradient)
	for i, in := range traced {
		d.accumulate(in, inner.gradients[i])
	}
}

// Finish returns the function's value and then the gradient of each parameter, and ends the
// differentiation. The caller must release them.
func (d *Differentiation) Finish() []*ir.Node {
	results := []*ir.Node{d.value.Hold()}
	for i, parameter := range d.parameters {
		gradient := d.gradients[i]
		if gradient == nil {
			gradient = primitive.Full(parameter.Shape, 0, parameter.DType)
		}
		results = append(results, gradient.Hold())
	}
	d.End()
	return results
}

// End frees what the differentiation holds. Later calls do nothing.
func (d *Differentiation) End() {
	for _, gradient := range d.gradients {
		if gradient != nil {
			gradient.Release()
		}
	}
	d.gradients = nil
	d.trace.End()
}
