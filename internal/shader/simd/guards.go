package simd

import (
	"slices"

	"example.com/weft/internal/shader/flat"
)

// longestRepeated is the most instructions that are translated a second time, for when all lanes run them.
const longestRepeated = 64

// guardedIf gives a short branch such as "if (id.x < count)" a way without masks, which all gangs but the last take.
func (c *compiler) guardedIf(v *flat.Value) {
	isStraight := len(v.Else) == 0 && len(v.Body) <= longestRepeated && !slices.ContainsFunc(v.Body, func(inner *flat.Value) bool {
		return inner.Op.Branches() || inner.Op == flat.Declare
	})
	if !isStraight || !c.active().Is(1) || isShortAndHarmless(v.Body) || !c.isGuard(v.Args[0]) {
		c.partingIf(v)
		return
	}
	c.IfLikely(c.holdsInAllLanes(v.Args[0]), func() { c.assuming(v.Args[0], v.Body, c.forGang) }, func() { c.partingIf(v) })
}

// isGuard reports whether a condition compares neighbouring numbers with one limit, or is made of such and of uniform ones.
func (c *compiler) isGuard(condition *flat.Value) bool {
	switch {
	case c.of(condition).isUniform():
		return true
	case c.regions[condition.ID] != c.running:
		// A gang brings a value from another region whole, and not its parts.
		return false
	case condition.Op == flat.And:
		return c.isGuard(condition.Args[0]) && c.isGuard(condition.Args[1])
	default:
		return (condition.Op == flat.LtU || condition.Op == flat.LtS) && c.of(condition.Args[0]).stride == 1 && c.of(condition.Args[1]).isUniform()
	}
}

func (c *compiler) holdsInAllLanes(guard *flat.Value) *flat.Value {
	switch {
	case c.of(guard).isUniform():
		return c.scalar(guard)
	case guard.Op == flat.And:
		return c.Op(flat.And, c.holdsInAllLanes(guard.Args[0]), c.holdsInAllLanes(guard.Args[1]))
	default:
		const last = Lanes - 1
		// The limit is raised so that lowering it cannot wrap. Negative numbers are left to the way with masks.
		greater := flat.MaxU
		if guard.Op == flat.LtS {
			greater = flat.MaxS
		}
		limit := c.plus(c.Op(greater, c.scalar(guard.Args[1]), c.Int(last)), -last)
		return c.Op(flat.LtU, c.scalar(guard.Args[0]), limit)
	}
}
