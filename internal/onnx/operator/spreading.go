package operator

import "slices"

// A mask is made of shapes alone, so the CPU would compute it while it is short, and the GPU once it has more than
// MaxFolded elements. Each step that crossed over would then cost a shader, in the middle of a generation. So what
// a shape is spread into stays on the GPU from the start, unless some operator may want its elements.

func (o *operator) mayLookAt(input int) bool {
	return !o.is(blind) && (input > 0 || !o.is(blindToFirst))
}

// markUnfolded finds the steps that stay on the GPU. wanted marks the slots whose elements a later step may want.
func (g *graph) markUnfolded(wanted []bool) {
	for _, s := range slices.Backward(g.steps) {
		isWanted := slices.ContainsFunc(s.outputs, func(at slot) bool { return at != omitted && wanted[at] })
		s.unfolded = !isWanted && s.operator.is(spreading)
		for _, inner := range s.graphs {
			// A loop's outputs come back as its inputs.
			if isWanted || s.operator.name != "If" {
				for _, at := range inner.outputs {
					wanted[at] = true
				}
			}
			inner.markUnfolded(wanted)
		}
		for input, at := range s.inputs {
			if !s.operator.is(measuring) && (isWanted || s.operator.mayLookAt(input)) {
				wanted[at] = true
			}
		}
	}
}
