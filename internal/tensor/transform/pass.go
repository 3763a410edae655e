package transform

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Pass computes derivatives from a tape, by one backward walk or several. It pauses wherever it needs one
// of the caller's own backward functions.
type Pass struct {
	walk *backward
	// next takes the walk's gradients, and either starts another walk or concludes.
	next func(gradients []*ir.Node)
	// pending is what the caller was last asked for.
	pending *Pending
	// dual is the tape of a backward walk, if the pass has one.
	dual *Tape
	// held has all that the pass keeps alive, and results are among them.
	held, results []*ir.Node
}

func (p *Pass) hold(nodes []*ir.Node) []*ir.Node {
	p.held = append(p.held, held(nodes)...)
	return nodes
}

func (p *Pass) conclude(results []*ir.Node) { p.results = p.hold(results) }

func (p *Pass) pull(t *Tape, cotangents []*ir.Node, next func([]*ir.Node)) {
	p.walk, p.next = newBackward(t, cotangents), next
}

// push needs no rules of its own. A backward walk is linear in its cotangents, so differentiating it by
// them transposes it, and that is the forward derivative. The cotangents' values drop out, and with them
// the whole first walk, which is never computed.
func (p *Pass) push(t *Tape, tangents []*ir.Node, next func([]*ir.Node)) {
	p.hold(tangents)
	zeros := make([]*ir.Node, len(t.results))
	for i, result := range t.results {
		zeros[i] = primitive.Full(result.Shape, 0, result.DType.OrFloat())
	}
	dual, cotangents := Begin(zeros)
	p.dual = dual
	p.pull(t, cotangents, func(gradients []*ir.Node) {
		dual.Close(gradients)
		p.pull(dual, tangents, next)
	})
}

// Run goes on until it meets a custom operation. It returns nil at the end.
func (p *Pass) Run() *Pending {
	for p.walk != nil {
		if p.pending = p.walk.advance(); p.pending != nil {
			return p.pending
		}
		gradients := p.hold(p.walk.ofParameters())
		p.walk.end()
		p.walk = nil
		p.next(gradients)
	}
	return nil
}

// Resume takes the gradients of the pending operation's arguments, where nil is zero, and goes on as Run does.
func (p *Pass) Resume(gradients []*ir.Node) *Pending {
	if p.dual != nil && p.dual.trace.Open() {
		p.pending.checkLinear(gradients, p.dual.trace)
	}
	gradients = p.pending.gradients(gradients)
	p.walk.passCustom(gradients)
	release(gradients)
	return p.Run()
}

// Finish returns the derivatives, and ends the pass. The caller must release them.
func (p *Pass) Finish() []*ir.Node {
	results := held(p.results)
	p.End()
	return results
}

// End frees what the pass holds. Later calls do nothing.
func (p *Pass) End() {
	if p.walk != nil {
		p.walk.end()
	}
	if p.dual != nil {
		p.dual.End()
	}
	release(p.held)
	*p = Pass{}
}
