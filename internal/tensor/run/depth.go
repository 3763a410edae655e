package run

import (
	"slices"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// A graph is computed once it is deep. That bounds a loop that never reads, and has the GPU start on a
// deep network while the rest of it is built.
//
// What follows such a cut needs the plan of what came before. Natively that would have the caller wait
// for the upstream stage, so there the cut comes later, unless memory is piling up behind the graph.
const (
	maxDepth       = 64
	maxNativeDepth = 1024
	maxStranded    = 16
)

func (r *Runtime) tooDeep(n *ir.Node) bool {
	// A trace holds its whole graph in any case, and the backward pass fuses best with all of it in view.
	if n.Depth <= maxDepth || n.Traced() {
		return false
	}
	if n.Depth == maxDepth+1 && primitive.MayPrecedeAttention(n) {
		return false
	}
	return engine.Inline || n.Depth > maxNativeDepth || r.countStranded() >= maxStranded
}

// Release undoes one of the holds that Give made. It is called inside [Runtime.Free].
func (r *Runtime) Release(n *ir.Node) {
	n.Release()
	for n.Memory == nil && n.Alias && len(n.Inputs) > 0 {
		n = n.Inputs[0]
	}
	if n.Memory != nil && !n.Held() && r.countStranded() < maxStranded && !slices.Contains(r.stranded, n) {
		r.stranded = append(r.stranded, n)
	}
}

func (r *Runtime) countStranded() int {
	r.stranded = slices.DeleteFunc(r.stranded, func(n *ir.Node) bool { return n.Memory == nil })
	return len(r.stranded)
}
