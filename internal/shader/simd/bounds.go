package simd

import (
	"math"

	"example.com/weft/internal/shader/flat"
)

// upperBound is known of a value in all lanes, because a branch that they all took has tested it.
type upperBound struct {
	value  *flat.Value
	atMost uint64
}

const unbounded = math.MaxUint32

// findCeilings gives, for each local that starts as a constant and is then only halved or the like, that constant.
func findCeilings(f *flat.Function) []*flat.Value {
	ceilings := make([]*flat.Value, f.Locals)
	flat.Walk(f.Body, func(v *flat.Value) {
		switch {
		case v.Op == flat.Declare && v.Args[0].Op == flat.Const:
			ceilings[v.Local.ID] = v.Args[0]
		case v.Op == flat.Set:
			next := v.Args[0]
			if shrinks := (next.Op == flat.ShrU || next.Op == flat.DivU) && next.Args[0].Local == v.Local; !shrinks {
				ceilings[v.Local.ID] = nil
			}
		}
	})
	return ceilings
}

// assume notes what follows from a condition that holds in all lanes.
func (c *compiler) assume(condition *flat.Value) {
	if condition.Op != flat.LtU && condition.Op != flat.LeU {
		return
	}
	limit := c.atMost(condition.Args[1])
	if condition.Op == flat.LtU && limit > 0 {
		limit--
	}
	if limit < unbounded-1 {
		c.upperBounds = append(c.upperBounds, upperBound{condition.Args[0], limit})
	}
}

func (c *compiler) assuming(condition *flat.Value, statements []*flat.Value, translate func([]*flat.Value)) {
	known := len(c.upperBounds)
	c.assume(condition)
	translate(statements)
	c.upperBounds = c.upperBounds[:known]
}

// atMost bounds an unsigned value in all lanes, the ones that are off too, so that its check can be left out.
func (c *compiler) atMost(v *flat.Value) uint64 {
	const deepest = 7
	return c.boundWithin(v, deepest)
}

func (c *compiler) boundWithin(v *flat.Value, depth int) uint64 {
	switch {
	case v.Op == flat.Const:
		return uint64(v.Bits)
	case v.Op == flat.Input && flat.InputName(v.Bits) == flat.LaneIndex:
		return Lanes - 1
	}
	bound := uint64(unbounded)
	if isLocalIndex(v) {
		bound = uint64(c.kernel.gangs()*Lanes - 1)
	}
	for _, known := range c.upperBounds {
		if known.value == v {
			bound = min(bound, known.atMost)
		}
	}
	if v.Op == flat.Get && c.ceilings[v.Local.ID] != nil {
		bound = min(bound, uint64(c.ceilings[v.Local.ID].Bits))
	}
	if depth == 0 {
		return bound
	}
	arg := func(i int) uint64 { return c.boundWithin(v.Args[i], depth-1) }
	switch v.Op {
	case flat.Add:
		return min(bound, arg(0)+arg(1))
	case flat.Mul:
		return min(bound, arg(0)*arg(1))
	case flat.And, flat.MinU:
		return min(bound, arg(0), arg(1))
	case flat.RemU:
		return min(bound, arg(0), max(arg(1), 1)-1)
	case flat.Select:
		return min(bound, max(arg(1), arg(2)))
	case flat.ShrU:
		if count, isConstant := v.Args[1].Constant(); isConstant {
			return min(bound, arg(0)>>(count%32))
		}
	case flat.DivU:
		if divisor, isConstant := v.Args[1].Constant(); isConstant {
			return min(bound, arg(0)/uint64(divisor))
		}
	}
	return bound
}
