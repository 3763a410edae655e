package simd

import (
	"slices"

	"example.com/weft/internal/shader/flat"
)

// mask says which lanes are running a list. Each is within the one before it, and the last is never empty.
type mask struct {
	// block is the Block whose mask it is, if any, and end the label that leaves the list.
	block, end *flat.Value
	// A mask is fixed if no lane can leave it. Otherwise it is in a local, or, if the list spans the
	// workgroup, in each gang's memory.
	fixed *flat.Value
	local *flat.Local
	at    int
}

func (c *compiler) newMask(lanes *flat.Value, canShrink bool) *mask {
	if canShrink {
		return &mask{local: c.Declare(lanes)}
	}
	return &mask{fixed: lanes}
}

func (c *compiler) innermost() *mask { return c.masks[len(c.masks)-1] }

// active is the lanes that are running now.
func (c *compiler) active() *flat.Value {
	if len(c.masks) > 0 {
		return c.lanesOf(c.innermost())
	}
	count := c.kernel.Invocations
	switch {
	case count%Lanes == 0:
		return c.Const(flat.Bool, true, 1)
	case count < Lanes:
		return c.pack(func(lane int) *flat.Value { return c.Bool(lane < count) })
	default:
		return c.Op(flat.LtS, c.steps(c.first, 1), c.splat(c.Int(count)))
	}
}

func (c *compiler) lanesOf(m *mask) *flat.Value {
	switch {
	case m.fixed != nil:
		return m.fixed
	case m.local != nil:
		return c.Get(m.local)
	default:
		return c.recall(m.at, flat.Bool, true)
	}
}

// within builds a list under a mask.
func (c *compiler) within(m *mask, build func()) {
	c.Block(func(end *flat.Value) {
		m.end = end
		if m.block != nil {
			c.labels[m.block.ID] = end
		}
		c.masks = append(c.masks, m)
		build()
		c.masks = c.masks[:len(c.masks)-1]
	})
}

// forGang translates statements that one gang runs.
func (c *compiler) forGang(statements []*flat.Value) {
	known := len(c.upperBounds)
	for _, v := range statements {
		c.statement(v, c.forGang)
	}
	c.upperBounds, c.lastRow = c.upperBounds[:known], row{}
}

// statement takes the function that translates the lists within v.
func (c *compiler) statement(v *flat.Value, inner func([]*flat.Value)) {
	if v.Op != flat.Load {
		c.lastRow = row{}
	}
	parts := c.of(v).level == eachLane
	switch {
	case v.Op == flat.If && parts:
		c.guardedIf(v)
	case v.Op == flat.If:
		c.uniformIf(v, inner)
	case v.Op == flat.Block && parts:
		c.within(&mask{block: v, local: c.Declare(c.active())}, func() { inner(v.Body) })
		c.leaveIfEmpty(v)
	case v.Op == flat.Block:
		c.Block(func(end *flat.Value) {
			c.labels[v.ID] = end
			inner(v.Body)
		})
	case v.Op == flat.Loop:
		c.Loop(nil, func(*flat.Value) {
			inner(v.Body)
			c.burnFuel()
		})
	case v.Op == flat.Exit:
		c.exit(v)
	default:
		c.instruction(v)
	}
}

func (c *compiler) uniformIf(v *flat.Value, inner func([]*flat.Value)) {
	c.If(c.scalar(v.Args[0]), func() { c.assuming(v.Args[0], v.Body, inner) }, func() { inner(v.Else) })
	if len(v.Else) > 0 && v.Else[len(v.Else)-1].Op == flat.Exit {
		c.assume(v.Args[0])
	}
}

// longestUntested is the most instructions that are run for no lane, to save a branch that is hard to predict.
const longestUntested = 12

func isShortAndHarmless(statements []*flat.Value) bool {
	return len(statements) <= longestUntested && !slices.ContainsFunc(statements, func(v *flat.Value) bool {
		return !v.Op.IsArithmetic() && v.Op != flat.Get && v.Op != flat.Set && v.Op != flat.Exit
	})
}

func (c *compiler) partingIf(v *flat.Value) {
	branch := func(chosen *flat.Value, statements []*flat.Value) {
		if len(statements) == 0 {
			return
		}
		lanes := c.Op(flat.And, c.active(), chosen)
		if len(statements) == 1 && statements[0].Op == flat.Exit {
			c.turnOff(c.Not(chosen), c.Not(lanes), statements[0].Target)
			return
		}
		run := func() { c.within(c.newMask(lanes, c.escapes[v.ID]), func() { c.forGang(statements) }) }
		if isShortAndHarmless(statements) {
			run()
		} else {
			c.If(c.test(flat.Any, lanes), run, nil)
		}
	}
	condition := c.wide(v.Args[0])
	branch(condition, v.Body)
	branch(c.Not(condition), v.Else)
	c.leaveIfEmpty(v)
}

// leaveIfEmpty follows a construct that lanes may have left for good.
func (c *compiler) leaveIfEmpty(construct *flat.Value) {
	if c.escapes[construct.ID] {
		c.ExitIf(c.Not(c.test(flat.Any, c.active())), c.innermost().end)
	}
}

func (c *compiler) exit(v *flat.Value) {
	if !c.isMasked(v) {
		c.Exit(c.labels[v.Target.ID])
		return
	}
	others := c.Not(c.active())
	c.turnOff(others, others, v.Target)
	c.Exit(c.innermost().end)
}

// turnOff keeps only some lanes in each mask as far out as a block's. The innermost has a set of
// its own, which need not hold the lanes that are off there already.
func (c *compiler) turnOff(keptHere, kept, block *flat.Value) {
	keep := keptHere
	for _, m := range slices.Backward(c.masks) {
		lanes := c.Op(flat.And, c.lanesOf(m), keep)
		if m.local != nil {
			c.Set(m.local, lanes)
		} else {
			c.remember(m.at, lanes)
		}
		if m.block == block {
			return
		}
		keep = kept
	}
}

const turnsBetweenStops = 1 << 16

func (c *compiler) burnFuel() {
	if !c.Stoppable {
		return
	}
	left := c.plus(c.Get(c.fuel), -1)
	c.Set(c.fuel, left)
	c.If(c.Op(flat.Eq, left, c.Int(0)), func() {
		stopped := c.Emit(flat.Value{Op: flat.Call, Kind: flat.Int, Args: []*flat.Value{c.parameter(stopOffset)}})
		c.If(c.Op(flat.Ne, stopped, c.Int(0)), func() { c.Return(c.Bool(false)) }, nil)
		c.Set(c.fuel, c.Int(turnsBetweenStops))
	}, nil)
}
