package primitive

import (
	"slices"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// Form says how a tensor follows from the parts that it has in memory. That of a packed tensor is a
// [Widen] and then any views of it. Any other tensor is its own one part, and has an empty form.
type Form []formStep

type formStep struct {
	ir.Type
	// op is nil for a reshape.
	op ir.Primitive
}

// FormOf returns a tensor's form.
func FormOf(n *ir.Node) (form Form) {
	if !IsPacked(n) {
		return nil
	}
	for ; ; n = n.Inputs[0] {
		step := formStep{Type: n.Type}
		if !n.Alias {
			step.op = n.Op
		}
		form = append(form, step)
		if _, isLast := n.Op.(Widen); isLast {
			slices.Reverse(form)
			return form
		}
	}
}

// AppendParts adds a tensor's parts to a list.
func AppendParts(parts []*ir.Node, n *ir.Node) []*ir.Node {
	if widened := widenUnder(n); widened != nil {
		return append(parts, widened.Inputs[:widened.Op.(Widen).Parts()]...)
	}
	return append(parts, n)
}

// Parts counts the parts of a tensor of this form.
func (f Form) Parts() int {
	if len(f) == 0 {
		return 1
	}
	return f[0].op.(Widen).Parts()
}

// IsPacked reports whether n is a [Widen], or a view of one, with no memory of its own.
func IsPacked(n *ir.Node) bool { return widenUnder(n) != nil }

func widenUnder(n *ir.Node) *ir.Node {
	for range codegen.MaxPackedDepth {
		if n.Memory != nil {
			return nil
		}
		if _, isWiden := n.Op.(Widen); isWiden {
			return n
		}
		if _, isView := n.Op.(codegen.View); !isView && !n.Alias || len(n.Inputs) != 1 {
			return nil
		}
		n = n.Inputs[0]
	}
	return nil
}

// Of puts a tensor together from parts like those that it was taken from.
func (f Form) Of(parts []*ir.Node) *ir.Node {
	for _, step := range f {
		if step.op == nil {
			parts = ir.List(Reshape(parts[0], step.Shape))
		} else {
			parts = ir.List(ir.New(step.op, step.Type, parts...))
		}
	}
	return parts[0]
}

// AppendKey adds what tells the form from those of other tensors of the same type.
func (f Form) AppendKey(key ir.Key) ir.Key {
	var from []int
	for _, step := range f {
		if step.op != nil {
			key = step.op.AppendParameters(key.Text(step.op.Name())).Ints(from).Ints(step.Shape)
		}
		from = step.Shape
	}
	return key.Text("")
}

// Plain returns the packing of a tensor whose words hold just its elements, in order and without scales.
func (f Form) Plain() (packing Packing, ok bool) {
	if len(f) == 0 || slices.ContainsFunc(f[1:], func(step formStep) bool { return step.op != nil }) {
		return 0, false
	}
	widen := f[0].op.(Widen)
	return widen.Packing, widen.Block == 0
}
