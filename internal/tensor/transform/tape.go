// Package transform differentiates functions of tensors, and maps them over samples. What it makes is
// ordinary nodes: they fuse, and an outer transform takes them in turn.
//
// The caller's code runs between the calls here, never inside one:
//
//	tape, parameters := Begin(given)
//	tape.Close(f(parameters))
//	pass := tape.Gradient()
//	for pending := pass.Run(); pending != nil; pending = pass.Resume(backward(pending)) {}
//	gradients := pass.Finish()
package transform

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Tape is one run of a function, from which its derivatives can be had until the tape ends.
type Tape struct {
	trace *ir.Trace
	// parameters are the first on the trace.
	parameters []*ir.Node
	results    []*ir.Node
	ended      bool
}

// Begin returns stand-ins for the parameters. Other uses of the parameters themselves are not differentiated.
func Begin(given []*ir.Node) (*Tape, []*ir.Node) {
	for _, x := range given {
		if !x.DType.IsFloat() {
			ir.Refuse("only f32 and f16 tensors have gradients, and one of shape %v is %s: cast it, or keep it out of what is differentiated", x.Shape, x.DType)
		}
	}
	t := &Tape{trace: ir.NewTrace(), parameters: make([]*ir.Node, len(given))}
	for i, x := range given {
		t.parameters[i] = primitive.Identity(x)
		t.trace.Add(t.parameters[i])
	}
	return t, t.parameters
}

// Close takes the function's results.
func (t *Tape) Close(results []*ir.Node) {
	t.trace.Close()
	t.results = results
	for _, n := range results {
		t.trace.Retain(n)
	}
}

// Results returns the function's results. The caller must release them.
func (t *Tape) Results() []*ir.Node { return held(t.results) }

// End frees what the tape holds. Later calls do nothing.
func (t *Tape) End() {
	t.trace.End()
	t.ended = true
}

// Ended reports whether the tape can give no more derivatives.
func (t *Tape) Ended() bool { return t.ended }

// Gradient starts the pass that gives the gradient of the first result, which has one element, by each parameter.
func (t *Tape) Gradient() *Pass {
	if len(t.results) == 0 {
		ir.Refuse("the function must return a tensor")
	}
	value := t.results[0]
	if value.Size != 1 || !value.DType.IsFloat() {
		ir.Refuse("the function must return a float tensor of one element, not %s of shape %v", value.DType, value.Shape)
	}
	cotangents := make([]*ir.Node, len(t.results))
	cotangents[0] = primitive.Full(value.Shape, 1, value.DType)
	return t.Pull(cotangents)
}

// Pull starts the pass that takes a cotangent for each result, and gives one for each parameter. nil is zero.
func (t *Tape) Pull(cotangents []*ir.Node) *Pass {
	checkMatch("cotangent", cotangents, "result", t.results)
	p := &Pass{}
	p.pull(t, cotangents, p.conclude)
	return p
}

// Push starts the pass that takes a tangent for each parameter, and gives one for each result. nil is zero.
func (t *Tape) Push(tangents []*ir.Node) *Pass {
	checkMatch("tangent", tangents, "argument", t.parameters)
	p := &Pass{}
	p.push(t, tangents, p.conclude)
	return p
}

func checkMatch(noun string, given []*ir.Node, ownerNoun string, owners []*ir.Node) {
	if len(given) != len(owners) {
		ir.Refuse("there are %d %ss for %d %ss", len(given), noun, len(owners), ownerNoun)
	}
	for i, n := range given {
		if n != nil && !ir.SameShape(n.Shape, owners[i].Shape) {
			ir.Refuse("a %s has shape %v, and its %s has %v", noun, n.Shape, ownerNoun, owners[i].Shape)
		}
	}
}

func held(nodes []*ir.Node) []*ir.Node {
	for _, n := range nodes {
		if n != nil {
			n.Hold()
		}
	}
	return nodes
}

func release(nodes []*ir.Node) {
	for _, n := range nodes {
		if n != nil {
			n.Release()
		}
	}
}

func zerosLike(n *ir.Node) *ir.Node { return primitive.Full(n.Shape, 0, n.DType) }
