package transform

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// backward is a walk along a closed tape, from its results to its parameters.
type backward struct {
	*Tape
	// gradients holds the sum so far for each node of the trace, or nil.
	gradients []*ir.Node
	// left counts the nodes of the trace that it has not yet passed.
	left int
}

func newBackward(t *Tape, cotangents []*ir.Node) *backward {
	b := &backward{Tape: t, gradients: make([]*ir.Node, len(t.trace.Tape)), left: len(t.trace.Tape)}
	for i, result := range t.results {
		b.accumulate(result, cotangents[i])
	}
	return b
}

func (b *backward) accumulate(n, gradient *ir.Node) {
	if gradient == nil || !n.In(b.trace) {
		return
	}
	gradient = primitive.Cast(gradient, n.DType)
	place := b.trace.Find(n)
	earlier := b.gradients[place]
	if earlier == nil {
		b.gradients[place] = gradient.Hold()
		return
	}
	b.gradients[place] = primitive.Add.Of(earlier, gradient).Hold()
	earlier.Release()
}

// advance stops at a custom operation, and returns nil at the end.
func (b *backward) advance() *Pending {
	for ; b.left > len(b.parameters); b.left-- {
		n := b.trace.Tape[b.left-1]
		results := b.gradientsOfResults(b.left - 1)
		if results == nil {
			continue
		}
		switch op := n.Primitive().(type) {
		case ir.Result:
			// Its tuple takes the gradient.
		case *custom:
			return op.pending(n, results[0])
		case ir.Differentiable:
			for input, in := range n.Inputs {
				if in.In(b.trace) {
					b.accumulate(in, op.Gradient(n, input, results))
				}
			}
		case ir.Composite:
			b.passDefinition(n, op, results[0])
		case opaque:
			ir.Refuse("the gradient would have to pass through a buffer, a variable or an optimiser that was given a differentiated " +
				"tensor: wrap the dispatch in customGrad, or pass it tensor.stopGradient() if no gradient is meant")
		case sample:
			n.CheckHasValue()
		default:
			panic("transform: " + op.Name() + " has neither a gradient nor a definition")
		}
	}
	return nil
}

// gradientsOfResults takes a place on the trace. It returns nil if no result has a gradient.
func (b *backward) gradientsOfResults(place int) []*ir.Node {
	tuple, several := b.trace.Tape[place].Op.(*ir.Tuple)
	if !several {
		if b.gradients[place] == nil {
			return nil
		}
		return b.gradients[place : place+1]
	}
	gradients, found := make([]*ir.Node, len(tuple.Results)), false
	for i, result := range tuple.Results {
		if own := b.trace.Find(result); own >= 0 && b.gradients[own] != nil {
			gradients[i], found = b.gradients[own], true
		}
	}
	if !found {
		return nil
	}
	return gradients
}

// passDefinition differentiates a composite's definition in its place.
func (b *backward) passDefinition(n *ir.Node, op ir.Composite, gradient *ir.Node) {
	var traced []*ir.Node
	for _, in := range n.Inputs {
		if in.In(b.trace) {
			traced = append(traced, in)
		}
	}
	tape, standIns := Begin(traced)
	defer tape.End()
	inputs := make([]*ir.Node, len(n.Inputs))
	for i, in := range n.Inputs {
		inputs[i] = in
		if in.In(b.trace) {
			inputs[i], standIns = standIns[0], standIns[1:]
		}
	}
	tape.Close([]*ir.Node{op.Define(n.Type, inputs)})
	inner := newBackward(tape, []*ir.Node{gradient})
	defer inner.end()
	inner.advance()
	for i, in := range traced {
		b.accumulate(in, inner.gradients[i])
	}
}

// passCustom takes the gradients of the arguments of the custom operation that the walk stopped at.
func (b *backward) passCustom(gradients []*ir.Node) {
	for i, argument := range b.trace.Tape[b.left-1].Op.(*custom).arguments {
		b.accumulate(argument, gradients[i])
	}
	b.left--
}

// ofParameters returns the gradient of each parameter, once the walk is over.
func (b *backward) ofParameters() []*ir.Node {
	gradients := make([]*ir.Node, len(b.parameters))
	for i, parameter := range b.parameters {
		if gradients[i] = b.gradients[i]; gradients[i] == nil {
			gradients[i] = zerosLike(parameter)
		}
	}
	return gradients
}

func (b *backward) end() {
	release(b.gradients)
	b.gradients = nil
}
