package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

type search struct{ right bool }

// Search counts, for each of the values, the elements of a sorted row that are less than it, or with
// right set that are not greater. The two have one type, and differ only in their last axis.
func Search(sorted, values *ir.Node, right bool) *ir.Node {
	if sorted.Size == 0 {
		return Full(values.Shape, 0, ir.I32)
	}
	return newFused(search{right}, values.As(ir.I32), sorted, values)
}

func (search) Name() string                       { return "searchsorted" }
func (p search) AppendParameters(k ir.Key) ir.Key { return k.Bool(p.right) }

// Its result is an integer.
func (search) Gradient(*ir.Node, int, []*ir.Node) *ir.Node { return nil }

func (p search) Vectorize(n *ir.Node, s Samples) *ir.Node {
	if s.Varies[0] {
		return Search(s.Input(0), s.Input(1), p.right)
	}
	// The samples of a row become one long row of values, so that what is sorted is not copied.
	rows, count := n.Rows()
	values := SwapAxes(Reshape(s.Input(1), []int{s.Count, rows, count}), 0, 1)
	found := Search(s.Inputs[0], Reshape(values, []int{rows, s.Count * count}), p.right)
	return Reshape(SwapAxes(Reshape(found, values.Shape), 0, 1), s.Shape(n.Shape))
}

// A loop counts as far more than its length.
func (search) Cost(*codegen.Value) int { return 64 }

func (search) Access(_ *codegen.Value, input int) codegen.Access {
	if input == 0 {
		return codegen.Repeated
	}
	return codegen.InPlace
}

// Emit builds the count from its highest bit down, so that every thread takes as many steps.
func (p search) Emit(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) string {
	sorted, values := v.Inputs[0], v.Inputs[1]
	rows, length := sorted.Rows()
	key, precedes := "$0", "($0 < $1)"
	if sorted.DType.IsFloat() {
		key = "floatKey($0)"
	}
	if p.right {
		precedes = "($0 <= $1)"
	}
	wanted, end, source := k.Let(key, k.Element(values, at)), k.Number(length), codegen.NewIndex()
	source.Add(k.Digit(at, v.Size/rows, rows), length)

	count := k.Var("0u")
	k.Write("  for (var stride = $0; stride > 0u; stride /= 2u) {\n", k.Number(1<<(codegen.CeilLog(length+1)-1)))
	further := k.Let("$0 + stride", count)
	source.Add([]codegen.Term{{Factor: 1, Name: k.Let("min($0, $1) - 1u", further, end), Bound: length}}, 1)
	holds := k.Let(precedes, k.Let(key, k.Element(sorted, source)), wanted)
	k.Write("  $0 = select($0, $1, $2 & ($1 <= $3));\n  }\n", count, further, holds, end)
	return k.Let("i32($0)", count)
}
