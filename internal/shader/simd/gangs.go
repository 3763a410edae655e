package simd

import "example.com/weft/internal/shader/flat"

// forWorkgroup translates statements that span the workgroup, and the regions between them.
func (c *compiler) forWorkgroup(statements []*flat.Value) {
	known := len(c.upperBounds)
	for len(statements) > 0 {
		v := statements[0]
		if r := c.regions[v.ID]; r != nil {
			c.region(r)
			statements = statements[len(r.statements):]
			continue
		}
		switch agrees := c.of(v).level == wholeGroup; {
		case v.Op == flat.If && !agrees:
			c.spanWithMask(nil, v.Body, func() *flat.Value { return c.recallCondition(v) })
			c.spanWithMask(nil, v.Else, func() *flat.Value { return c.Not(c.recallCondition(v)) })
			c.leaveIfAllEmpty(c.escapes[v.ID])
		case v.Op == flat.Block && !agrees:
			c.spanWithMask(v, v.Body, func() *flat.Value { return c.Const(flat.Bool, true, 1) })
			c.leaveIfAllEmpty(c.escapes[v.ID])
		default:
			c.statement(v, c.forWorkgroup)
		}
		statements = statements[1:]
	}
	c.upperBounds = c.upperBounds[:known]
}

func (c *compiler) recallCondition(choice *flat.Value) *flat.Value {
	c.recallValue(choice.Args[0])
	return c.wide(choice.Args[0])
}

// spanWithMask runs statements for the chosen lanes of each gang. WGSL has every invocation reach a
// barrier or none; but that is not always plain here, and lanes may leave after the last one.
func (c *compiler) spanWithMask(block *flat.Value, statements []*flat.Value, chosen func() *flat.Value) {
	if len(statements) == 0 {
		return
	}
	m := &mask{block: block, at: c.reserveForGangs()}
	anyChosen := c.anyGang(func() *flat.Value {
		lanes := c.Op(flat.And, c.active(), chosen())
		c.remember(m.at, lanes)
		return lanes
	})
	c.If(anyChosen, func() { c.within(m, func() { c.forWorkgroup(statements) }) }, nil)
}

func (c *compiler) leaveIfAllEmpty(mayBe bool) {
	if mayBe {
		c.ExitIf(c.Not(c.anyGang(c.active)), c.innermost().end)
	}
}

func (c *compiler) anyGang(lanes func() *flat.Value) *flat.Value {
	seen := c.Declare(c.Const(flat.Bool, true, 0))
	c.eachGang(c.Int(c.kernel.Invocations), func() { c.Set(seen, c.Op(flat.Or, lanes(), c.Get(seen))) })
	return c.test(flat.Any, c.Get(seen))
}

// eachGang repeats what build adds for the gangs that have invocations below end.
func (c *compiler) eachGang(end *flat.Value, build func()) {
	if c.kernel.gangs() == 1 {
		c.first = c.Int(0)
		c.Block(func(*flat.Value) { build() })
	} else {
		c.Count(end, Lanes, func(first *flat.Value) {
			c.first = first
			build()
		})
	}
	c.first = nil
}

// reserveForGangs returns the place of a wide value for each gang.
func (c *compiler) reserveForGangs() int { return c.reserve(wideBytes * c.kernel.gangs()) }

func (c *compiler) gangAddress() *flat.Value {
	return c.Op(flat.Add, c.scratch, c.times(c.first, wordBytes))
}

func (c *compiler) remember(at int, value *flat.Value) { c.write(c.gangAddress(), at, value) }

func (c *compiler) recall(at int, kind flat.Kind, wide bool) *flat.Value {
	return c.Emit(reading(kind, wide, c.gangAddress(), at))
}

func (c *compiler) recallValue(v *flat.Value) {
	c.values[v.ID] = translation{value: c.recall(c.valueAt[v.ID], v.Kind, c.of(v).level == eachLane)}
}

// shared is a value or a local that is the same for the whole workgroup, and that a region sets.
// Each gang starts from what it held before; the gangs that reach the end leave its result.
type shared struct {
	value  *flat.Value
	local  *flat.Local
	before *flat.Value
	result *flat.Local
}

func (c *compiler) region(r *region) {
	if r.isIdle() {
		return
	}
	results := c.sharedResults(r)
	c.running = r
	c.eachGang(c.neededInvocations(r), func() {
		lanes := c.active()
		// Under a spanning mask, all of this gang's lanes may be off.
		anyOn := c.Bool(true)
		if len(c.masks) > 0 {
			anyOn = c.test(flat.Any, lanes)
		}
		c.If(anyOn, func() {
			c.enter(r, results)
			c.within(c.newMask(lanes, r.escapes), func() {
				c.forGang(r.statements)
				c.export(r, results)
			})
			c.keepLocals(r)
		}, nil)
	})
	for _, s := range results {
		if s.local != nil {
			c.Set(c.locals[s.local.ID], c.Get(s.result))
		} else {
			c.values[s.value.ID] = translation{value: c.Get(s.result)}
		}
	}
	c.leaveIfAllEmpty(r.escapes)
}

func (c *compiler) neededInvocations(r *region) *flat.Value {
	all, guard := c.Int(c.kernel.Invocations), c.guard(r)
	if guard == nil {
		return all
	}
	// A negative end counts as a large one, which only leaves the guard to turn all gangs away.
	end := c.Op(flat.MinU, c.scalar(guard.Args[1]), all)
	if guard.Op == flat.Eq {
		return c.Op(flat.MinU, c.plus(end, 1), all)
	}
	return end
}

func (c *compiler) sharedResults(r *region) []shared {
	var results []shared
	for _, v := range r.exports {
		if c.of(v).level == wholeGroup {
			results = append(results, shared{value: v, result: c.Declare(c.Const(v.Kind, false, 0))})
		}
	}
	for _, carried := range r.carried {
		if local := carried.local; carried.assigned && c.variables[local.ID].shape.level == wholeGroup {
			if carried.declared {
				c.locals[local.ID] = c.Declare(c.Const(local.Kind, false, 0))
			}
			before := c.Get(c.locals[local.ID])
			results = append(results, shared{local: local, before: before, result: c.Declare(before)})
		}
	}
	return results
}

// enter gives a gang what it has from earlier regions.
func (c *compiler) enter(r *region, results []shared) {
	for _, v := range r.imports {
		c.recallValue(v)
	}
	for _, v := range r.repeats {
		c.instruction(v)
	}
	for _, s := range results {
		if s.local != nil {
			c.Set(c.locals[s.local.ID], s.before)
		}
	}
	for _, carried := range r.carried {
		local := carried.local
		switch at := c.variables[local.ID].shape.level; {
		case at == wholeGroup:
		case carried.declared:
			c.localAt[local.ID] = c.reserveForGangs()
			c.locals[local.ID] = c.Declare(c.Const(local.Kind, at == eachLane, 0))
		default:
			c.locals[local.ID] = c.Declare(c.recall(c.localAt[local.ID], local.Kind, at == eachLane))
		}
	}
}

func (c *compiler) export(r *region, results []shared) {
	for _, v := range r.exports {
		if c.of(v).level > wholeGroup {
			c.valueAt[v.ID] = c.reserveForGangs()
			c.remember(c.valueAt[v.ID], c.values[v.ID].value)
		}
	}
	for _, s := range results {
		if s.local != nil {
			c.Set(s.result, c.Get(c.locals[s.local.ID]))
		} else {
			c.Set(s.result, c.values[s.value.ID].value)
		}
	}
}

// keepLocals runs even if all lanes have left the region early, since they may go on after a later block.
func (c *compiler) keepLocals(r *region) {
	for _, carried := range r.carried {
		if local := carried.local; carried.assigned && c.variables[local.ID].shape.level > wholeGroup {
			c.remember(c.localAt[local.ID], c.Get(c.locals[local.ID]))
		}
	}
}
