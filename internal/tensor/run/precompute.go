package run

import (
	"slices"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/tensor/schedule"
)

// maxPrecomputed bounds the bytes that a routine keeps, to spare its replays some kernels.
const maxPrecomputed = 4 << 20

// Precompute evaluates now what some results of a routine need, and what rests on none of its arguments, such as
// a mask that is made of shapes. It leaves what fuses into its readers, which costs less than reading it would.
func (r *Runtime) Precompute(results []*ir.Node) {
	var g schedule.Graph
	g.Walk(schedule.Request{Roots: results, Known: IsStandIn})
	// costly marks the nodes that do not vary, and that take a kernel.
	varies, costly := map[*ir.Node]bool{}, map[*ir.Node]bool{}
	var fixed []*ir.Node
	bytes := 0
	consider := func(n *ir.Node) {
		for costly[n] && (n.Alias || primitive.IsView(n)) {
			n = n.Inputs[0]
		}
		if costly[n] && !primitive.IsPacked(n) && bytes+n.Bytes() <= maxPrecomputed {
			fixed, bytes, costly[n] = append(fixed, n), bytes+n.Bytes(), false
		}
	}
	for _, n := range g.Nodes {
		switch {
		case n.Memory != nil:
		case IsStandIn(n) || slices.ContainsFunc(n.Inputs, func(in *ir.Node) bool { return varies[in] }):
			varies[n] = true
		case takesKernel(n) || slices.ContainsFunc(n.Inputs, func(in *ir.Node) bool { return costly[in] }):
			costly[n] = true
		}
	}
	for _, n := range g.Nodes {
		if _, isResult := n.Op.(ir.Result); varies[n] && !isResult {
			for _, in := range n.Inputs {
				consider(in)
			}
		}
	}
	for _, n := range results {
		consider(n)
	}
	r.evaluate(fixed, false)
}

func takesKernel(n *ir.Node) bool {
	_, isLaunched := n.Primitive().(codegen.Launched)
	return isLaunched
}
