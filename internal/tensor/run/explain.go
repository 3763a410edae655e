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
}

// Explain lists the kernels that evaluating some nodes would run. It runs and changes nothing.
func (r *Runtime) Explain(nodes []*ir.Node) (kernels []Kernel) {
	var roots []*ir.Node
	for _, n := range partsOf(nodes) {
		n.CheckHasValue()
		if root := underlying(r.borrow(n)); root.Memory == nil && root.Size > 0 {
			roots = append(roots, root)
		}
	}
	var g schedule.Graph
	g.Walk(schedule.Request{Roots: roots})
	plan := r.compiler.plan(g.Outline())
	tunables := r.Tuner.tunablesOf(plan)
	for _, l := range plan.Launches {
		variant := 0
		if len(tunables) > 0 && tunables[0].launch == l {
			variant, tunables = tunables[0].variant, tunables[1:]
		}
		if l.Count > 0 {
			v := l.Variant(variant)
			kernels = append(kernels, Kernel{
				Label: v.Label(), Operations: l.Operations, Workgroups: v.Groups, WGSL: r.compiler.shader(l, &v).Source().Code,
			})
		}
	}
	return kernels
}
