package operator

import "slices"

// A mask is made of shapes alone, so the CPU would compute it while it is short, and the GPU once it has more than
// MaxFolded elements. Each step that crossed over would then cost a shader, in the middle of a generation. So what
// a shape is spread into stays on the GPU from the start, unless some operator may want its elements.

// spreading lists the operators that make a tensor as large as a shape says.
var spreading = []string{"ConstantOfShape", "Expand", "Range", "Tile"}

// These operators are known not to look at the elements of any input, or of their first.
var (
	blindToAll = []string{
		"Add", "And", "Attention", "Cast", "CastLike", "Concat", "Div", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual",
		"MatMul", "Max", "Min", "Mul", "Neg", "Not", "Or", "ScatterND", "Softmax", "Sub", "Where",
		microsoft + "MultiHeadAttention", writtenAttentionName,
	}
	blindToFirst = []string{
		"CumSum", "Expand", "Flatten", "Gather", "Identity", "Pad", "Reshape", "Slice", "Squeeze", "Tile", "Transpose", "Trilu", "Unsqueeze",
	}
)

func (s *step) mayLookAt(input int) bool {
	name := s.operator.name
	return !slices.Contains(blindToAll, name) && (input > 0 || !slices.Contains(blindToFirst, name))
}

// markUnfolded finds those steps. wanted marks the slots whose elements a later step may want.
func (g *graph) markUnfolded(wanted []bool) {
	for _, s := range slices.Backward(g.steps) {
		isWanted := slices.ContainsFunc(s.outputs, func(at slot) bool { return at != omitted && wanted[at] })
		s.unfolded = !isWanted && slices.Contains(spreading, s.operator.name)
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
			if !s.operator.is(measuring) && (isWanted || s.mayLookAt(input)) {
				wanted[at] = true
			}
		}
	}
}
