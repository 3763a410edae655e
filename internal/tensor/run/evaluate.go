package run

import (
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/schedule"
)

// Evaluate queues the work that computes some nodes. They keep their values while they are held.
func (r *Runtime) Evaluate(nodes ...*ir.Node) {
	if c := r.capture(); c != nil {
		c.evaluate(nodes)
	} else {
		r.evaluate(nodes, false)
	}
}

// underlying sees through aliases, which need no memory of their own.
func underlying(n *ir.Node) *ir.Node {
	for {
		if n.Pending != nil {
			n.Pending.Settle()
		}
		if n.Memory != nil || !n.Alias {
			return n
		}
		n = n.Inputs[0]
	}
}

// evaluate is as [schedule.Request] says.
func (r *Runtime) evaluate(nodes []*ir.Node, partial bool) {
	roots := r.roots[:0]
	for _, n := range nodes {
		n.CheckHasValue()
		root := underlying(r.borrow(n))
		if root.Size == 0 && root.Memory == nil {
			root.Store(r.reserve(root.Type))
			r.must(r.stream.Clear(memoryOf(root)))
		}
		if root.Memory == nil {
			roots = append(roots, root)
		}
	}
	if len(roots) > 0 {
		r.graph.Walk(schedule.Request{Roots: roots, Partial: partial})
		if len(r.graph.Foreign) > 0 {
			r.dispatchAll(r.graph.Foreign)
			r.evaluate(nodes, partial)
			return
		}
		r.evaluateGraph(roots, partial)
		r.graph.Reset()
	}
	for _, n := range nodes {
		n.Depth = 0
	}
	clear(roots)
	r.roots = roots
}

// operandsOf returns the memory of a graph's inputs, and the bits of its constants.
func operandsOf(g *schedule.Graph) (inputs []*engine.Buffer, constants []uint32) {
	inputs = make([]*engine.Buffer, len(g.Inputs))
	for i, n := range g.Inputs {
		inputs[i] = memoryOf(n)
	}
	return inputs, constantsOf(g)
}

func constantsOf(g *schedule.Graph) []uint32 {
	constants := make([]uint32, len(g.Constants))
	for i, n := range g.Constants {
		c := n.Constant()
		constants[i] = c.Bits(c.Value, n.DType)
	}
	return constants
}

func (r *Runtime) evaluateGraph(roots []*ir.Node, partial bool) {
	g := &r.graph
	inputs, constants := operandsOf(g)
	for _, n := range g.Nodes {
		n.Depth = 0
	}

	e := r.compiler.cached(g.Key)
	if e == nil && !engine.Inline && !r.Tuner.asked() {
		r.evaluateUpstream(roots, partial, inputs, constants)
		return
	}
	if e == nil {
		e = r.compiler.compile(string(g.Key), g.Outline(), r.Tuner)
	}
	p := e.programFor(r.Tuner, &sample{inputs: inputs, constants: constants})
	if len(p.Steps) == 0 {
		return
	}
	outputs := make([]*engine.Buffer, len(e.kept))
	for i, kept := range e.kept {
		outputs[i] = r.reserve(g.Nodes[kept.Node].Type)
	}
	r.must(r.stream.Run(r.op, p.work(inputs, outputs, constants)))
	for i, kept := range e.kept {
		g.Nodes[kept.Node].Store(outputs[i])
	}
}
