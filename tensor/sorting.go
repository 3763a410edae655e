package tensor

import (
	"cmp"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
)

// SortOptions set up a sort.
type SortOptions struct {
	Order Order
	// Bits, from 1 to 31, says how many bits integer keys need, so that a long sort takes fewer passes. Keys
	// that are negative or need more count as one greatest value, as NaN does. 0 means that any key may occur.
	Bits int
}

func (o SortOptions) bits() int { return cmp.Or(o.Bits, ops.Absent) }

// Sort sorts along an axis. It is stable, and NaN is the greatest value.
func (t *Tensor) Sort(axis int, order Order) *Tensor {
	return t.SortWith(axis, SortOptions{Order: order})
}

// SortWith is [Tensor.Sort] with options.
func (t *Tensor) SortWith(axis int, o SortOptions) *Tensor {
	return derive(t, "sort", func(c *call) *ir.Node { return ops.Sort(c.use(t), axis, bool(o.Order), o.bits()) })
}

// ArgSort gives the places that a sort takes its values from.
func (t *Tensor) ArgSort(axis int, order Order) *Tensor {
	return t.ArgSortWith(axis, SortOptions{Order: order})
}

// ArgSortWith is [Tensor.ArgSort] with options.
func (t *Tensor) ArgSortWith(axis int, o SortOptions) *Tensor {
	return derive(t, "argsort", func(c *call) *ir.Node { return ops.ArgSort(c.use(t), axis, bool(o.Order), o.bits()) })
}

// SortKeyVal sorts t as keys, and moves a payload along with them. That has t's shape, and may have
// further axes after it.
func (t *Tensor) SortKeyVal(payload *Tensor, axis int, o SortOptions) (keys, values *Tensor) {
	deriveInto(t, "sortKeyVal", func(c *call) []*ir.Node {
		return ir.List(ops.SortKeyVal(c.use(t), c.use(payload), axis, bool(o.Order), o.bits()))
	}, &keys, &values)
	return keys, values
}

// Side says which end of a run of equal elements [Tensor.SearchSorted] finds.
type Side int

// The sides.
const (
	LeftSide  = Side(ops.LeftSide)
	RightSide = Side(ops.RightSide)
)

// CumsumOptions set up [Tensor.CumsumWith].
type CumsumOptions struct {
	// Exclusive leaves each element out of its own sum, and Reverse starts from the end of the axis.
	Exclusive, Reverse bool
}

// Cumsum gives running sums along an axis.
func (t *Tensor) Cumsum(axis int) *Tensor { return t.CumsumWith(axis, CumsumOptions{}) }

// CumsumWith is [Tensor.Cumsum] with options.
func (t *Tensor) CumsumWith(axis int, o CumsumOptions) *Tensor {
	return derive(t, "cumsum", func(c *call) *ir.Node { return ops.RunningSums(c.use(t), axis, o.Exclusive, o.Reverse) })
}
