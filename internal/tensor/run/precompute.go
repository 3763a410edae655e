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

// Precompute evaluates now the values that some results of a routine need, and that rest on none of its arguments, such
// as a mask that is made of shapes. It leaves what fuses into its readers, which costs less than reading it would.
func (r *Runtime) Precompute(results []*ir.Node) {
	var g schedule.Graph
	g.Walk(schedule.Request{Roots: results, Known: IsStandIn})
	varies, costly := classify(g.Nodes)
	var chosen []*ir.Node
	bytes := 0
	for _, n := range append(inputsOfVarying(g.Nodes, varies), results...) {
		// A view is cheap, and may be far larger than what it shows.
		for costly[n] && (n.Alias || primitive.IsView(n)) {
			n = n.Inputs[0]
		}
		if costly[n] && !primitive.IsPacked(n) && bytes+n.Bytes() <= maxPrecomputed {
			chosen = append(chosen, n)
			bytes += n.Bytes()
			delete(costly, n)
		}
	}
	r.evaluate(chosen, false)
}

// classify takes nodes that each follow their inputs. It marks those that rest on an argument, and those of the
// others that take a kernel to compute.
func classify(nodes []*ir.Node) (varies, costly map[*ir.Node]bool) {
	varies, costly = map[*ir.Node]bool{}, map[*ir.Node]bool{}
	for _, n := range nodes {
		switch {
		case n.Memory != nil:
		case IsStandIn(n) || slices.ContainsFunc(n.Inputs, func(in *ir.Node) bool { return varies[in] }):
			varies[n] = true
		case takesKernel(n) || slices.ContainsFunc(n.Inputs, func(in *ir.Node) bool { return costly[in] }):
			costly[n] = true
		}
	}
	return varies, costly
}

// inputsOfVarying leaves out tuples, which have no value.
func inputsOfVarying(nodes []*ir.Node, varies map[*ir.Node]bool) (inputs []*ir.Node) {
	for _, n := range nodes {
		if _, isResult := n.Op.(ir.Result); varies[n] && !isResult {
			inputs = append(inputs, n.Inputs...)
		}
	}
	return inputs
}

func takesKernel(n *ir.Node) bool {
	_, isLaunched := n.Primitive().(codegen.Launched)
	return isLaunched
}
