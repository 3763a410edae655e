package tensor

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
)

// Split cuts an axis into equal sections. After an error, each of them carries it.
func (t *Tensor) Split(axis, sections int) []*Tensor {
	// A count that is refused must not size the result.
	return t.split(axis, ops.Cuts{Sections: max(sections, 0)}, min(max(sections, 1), ops.MaxSections))
}

// SplitAt cuts an axis before each of some places, and so gives one part more than there are places.
func (t *Tensor) SplitAt(axis int, places ...int) []*Tensor {
	return t.split(axis, ops.Cuts{Sections: ops.Absent, Places: places}, len(places)+1)
}

func (t *Tensor) split(axis int, cuts ops.Cuts, count int) []*Tensor {
	parts, results := make([]*Tensor, count), make([]**Tensor, count)
	for i := range parts {
		results[i] = &parts[i]
	}
	deriveInto(t, "split", func(c *call) []*ir.Node { return ops.Split(c.use(t), cuts, axis) }, results...)
	return parts
}

// Roll moves the elements along each of the axes, or without axes through the flat tensor. Those that
// pass one end come in at the other. shift is a whole number, or an integer tensor of one element.
func (t *Tensor) Roll(shift Operand, axes ...int) *Tensor {
	return derive(t, "roll", func(c *call) *ir.Node { return ops.Roll(c.use(t), ir.List(c.use(shift)), orAll(axes)) })
}
