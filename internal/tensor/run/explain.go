package run

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/schedule"
)

// Kernel describes one dispatch of a plan.
type Kernel struct {
	// Label is the kernel's name in profiles.
	Label string
	// Operations names the primitives that are fused into it.
	Operations []string
	Workgroups [3]int
	WGSL       string
	// Bytes is the size of the buffers that it reads and writes.
	Bytes int
}

// Explain lists the kernels that evaluating some nodes would run. It runs and changes nothing.
func (r *Runtime) Explain(nodes []*ir.Node) []Kernel {
	e := explanation{runtime: r, computed: map[*ir.Node]bool{}}
	e.add(nodes)
	return e.kernels
}

type explanation struct {
	runtime *Runtime
	kernels []Kernel
	// computed has the nodes to which those kernels would give values.
	computed map[*ir.Node]bool
}

func (e *explanation) add(nodes []*ir.Node) {
	r := e.runtime
	var roots []*ir.Node
	for _, n := range partsOf(nodes) {
		n.CheckHasValue()
		if root := underlying(r.borrow(n)); root.Memory == nil && root.Size > 0 && !e.computed[root] {
			roots = append(roots, root)
		}
	}
	var g schedule.Graph
	g.Walk(schedule.Request{Roots: roots, Known: func(n *ir.Node) bool { return e.computed[n] }})
	if len(g.Foreign) > 0 {
		for _, n := range g.Foreign {
			e.add(n.Inputs)
			a := n.Primitive().(*application)
			e.kernels = append(e.kernels, a.explained(n.Inputs))
			a.eachResult(n, func(result *ir.Node, _ int) { e.computed[result] = true })
		}
		e.add(nodes)
		return
	}
	plan := r.compiler.plan(g.Outline())
	for _, kept := range plan.Kept {
		e.computed[g.Nodes[kept.Node]] = true
	}
	tunables := r.Tuner.tunablesOf(plan)
	for _, l := range plan.Launches {
		variant := 0
		if len(tunables) > 0 && tunables[0].launch == l {
			variant, tunables = tunables[0].variant, tunables[1:]
		}
		if l.Count > 0 {
			v := l.Variant(variant)
			e.kernels = append(e.kernels, Kernel{
				Label: v.Label(), Operations: l.Operations, Workgroups: v.Groups, WGSL: r.compiler.shader(l, &v).Source().Code,
				Bytes: l.Bytes(),
			})
		}
	}
}
