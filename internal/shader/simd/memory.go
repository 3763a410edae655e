package simd

import "example.com/weft/internal/shader/flat"

// Out of range, a load gives the last element, and a store does nothing.

// The fields of a buffer in a block of parameters.
const (
	addressField = iota
	sizeField
	shadowField
	paddingField
)

func (m machine) bufferWord(buffer, field int) *flat.Value {
	return m.parameter(buffersOffset + bufferStride*buffer + wordBytes*field)
}

// locate says where a memory starts.
func (c *compiler) locate(memory *flat.Memory) (base *flat.Value, start int) {
	switch {
	case memory.Space == flat.Buffer:
		return c.bufferWord(memory.Index, addressField), 0
	case memory.Space == flat.Table:
		return c.parameters, c.kernel.constantsOffset() + memory.Start
	case memory.Space == flat.Workgroup:
		return c.scratch, c.workgroupAt + memory.Start
	case c.anySpan:
		return c.Op(flat.Add, c.scratch, c.times(c.first, c.program.PrivateBytes/Lanes)), c.privateAt + memory.Start
	default:
		return c.scratch, c.privateAt + memory.Start
	}
}

// target is an access's address: base + offset + fixed.
type target struct {
	base *flat.Value
	// offset is of the first stage.
	offset *flat.Value
	fixed  int
	// limit is the greatest offset in range, or nil if it is known to be in range.
	limit *flat.Value
}

// target's fixed part ends where the vector starts.
func (c *compiler) target(v *flat.Value) target {
	memory, offset := v.Access.Memory, v.Args[0]
	base, start := c.locate(memory)
	t := target{base: base, offset: offset, fixed: start + v.Access.Offset}
	room := uint64(memory.Size - v.Access.Extent)
	// A gang brings an offset from another region whole, and not its parts.
	addsConstant := offset.Op == flat.Add && offset.Args[1].Op == flat.Const && c.regions[offset.ID] == c.regions[v.ID]
	switch {
	case addsConstant && c.atMost(offset.Args[0])+uint64(offset.Args[1].Bits) <= room:
		t.offset, t.fixed = offset.Args[0], t.fixed+int(offset.Args[1].Bits)
	case memory.Space == flat.Private, c.atMost(offset) <= room:
	case memory.Space == flat.Buffer:
		t.limit = c.plus(c.bufferWord(memory.Index, sizeField), -v.Access.Extent)
	default:
		t.limit = c.Int(int(room))
	}
	return t
}

// clamped returns the address that a scalar or a wide offset reads.
func (m machine) clamped(base, offset, limit *flat.Value) *flat.Value {
	if offset.Wide {
		base = m.splat(base)
	}
	switch {
	case limit == nil:
	case offset.Wide:
		offset = m.Op(flat.MinU, offset, m.splat(limit))
	default:
		offset = m.Op(flat.MinU, offset, limit)
	}
	return m.Op(flat.Add, base, offset)
}

func (c *compiler) laneAddresses(t target) []*flat.Value {
	if c.of(t.offset).level < eachLane {
		return byLane(func(lane int) *flat.Value { return c.clamped(t.base, c.lane(t.offset, lane), t.limit) })
	}
	return c.apart(c.clamped(t.base, c.wide(t.offset), t.limit))
}

// isContiguous reports whether the lanes access neighbouring words.
func (c *compiler) isContiguous(v *flat.Value) bool {
	return c.of(v.Args[0]).stride == wordBytes && v.Width == wordBytes
}

// allInRange takes a contiguous target.
func (c *compiler) allInRange(t target) *flat.Value {
	if t.limit == nil {
		return c.Bool(true)
	}
	const span = wideBytes - wordBytes - 1
	return c.Op(flat.LtU, c.scalar(t.offset), c.plus(c.Op(flat.MaxU, t.limit, c.Int(span)), -span))
}

func (c *compiler) load(v *flat.Value) translation {
	t := c.target(v)
	fixed := t.fixed + v.Access.Component
	// A read may move out of its loop, unless it is a branch's test that keeps it in range.
	add := c.Emit
	if !v.Access.Memory.Writable && (t.limit != nil || t.offset.Op == flat.Const) {
		add = c.Pure
	}
	switch {
	case c.of(t.offset).isUniform():
		read := reading(v.Kind, false, c.clamped(t.base, c.scalar(t.offset), t.limit), fixed)
		read.Width = v.Width
		result := translation{value: add(read)}
		if v.Kind == flat.Float {
			read.Op, read.Wide = flat.ReadSplat, true
			result.spread = add(read)
		}
		return result
	case v.Access.InRow:
		return translation{value: c.column(v, t, add)}
	case c.isContiguous(v):
		return translation{value: c.loadContiguous(v.Kind, t, fixed)}
	default:
		gather := flat.Value{Op: flat.Gather, Kind: v.Kind, Wide: true, Width: v.Width, Bits: uint32(fixed), Args: c.laneAddresses(t)}
		return translation{value: add(gather)}
	}
}

func (c *compiler) loadContiguous(kind flat.Kind, t target, fixed int) *flat.Value {
	offset := c.scalar(t.offset)
	result := c.Declare(c.Const(kind, true, 0))
	c.IfLikely(c.allInRange(t), func() {
		c.Set(result, c.Emit(reading(kind, true, c.Op(flat.Add, t.base, offset), fixed)))
	}, func() {
		// A call would be shorter, but engines save their registers for it ahead of the branch.
		lanes := c.apart(c.clamped(t.base, c.wide(t.offset), t.limit))
		c.Set(result, c.Emit(flat.Value{Op: flat.Gather, Kind: kind, Wide: true, Width: wordBytes, Bits: uint32(fixed), Args: lanes}))
	})
	return c.Get(result)
}

// row is the vectors that the last loads have read, one for each lane.
type row struct {
	memory  *flat.Memory
	target  target
	vectors []*flat.Value
}

// column reads each lane's whole vector, and takes one component of each. The components share most of that work.
func (c *compiler) column(v *flat.Value, t target, add func(flat.Value) *flat.Value) *flat.Value {
	if c.lastRow.memory != v.Access.Memory || c.lastRow.target != t {
		addresses := c.laneAddresses(t)
		vectors := byLane(func(lane int) *flat.Value { return add(reading(v.Kind, true, addresses[lane], t.fixed)) })
		c.lastRow = row{v.Access.Memory, t, vectors}
	}
	const lowPairs, highPairs, lowHalves, highHalves = 0x5140, 0x7362, 0x5410, 0x7632
	component, vectors := v.Access.Component/wordBytes, c.lastRow.vectors
	pairs, halves := uint32(lowPairs), uint32(lowHalves)
	if component >= 2 {
		pairs = highPairs
	}
	if component%2 == 1 {
		halves = highHalves
	}
	return c.shuffle(c.shuffle(vectors[0], vectors[1], pairs), c.shuffle(vectors[2], vectors[3], pairs), halves)
}

// writeAddresses includes the target's fixed part. A lane that is off or out of range gets the dump.
func (c *compiler) writeAddresses(t target) []*flat.Value {
	writes := c.active()
	if t.limit != nil {
		writes = c.Op(flat.And, writes, c.Op(flat.LeU, c.wide(t.offset), c.splat(t.limit)))
	}
	start := c.plus(t.base, t.fixed)
	if writes.Is(1) {
		return c.laneAddresses(target{base: start, offset: t.offset})
	}
	addresses := c.Op(flat.Select, writes, c.clamped(start, c.wide(t.offset), nil), c.splat(c.plus(c.scratch, dumpOffset)))
	return c.apart(addresses)
}

func (c *compiler) store(v *flat.Value) {
	t, value := c.target(v), v.Args[1]
	fixed := t.fixed + v.Access.Component
	switch {
	case c.of(t.offset).isUniform() && c.of(value).isUniform():
		offset, inRange := c.scalar(t.offset), c.Bool(true)
		if t.limit != nil {
			inRange = c.Op(flat.LeU, offset, t.limit)
		}
		c.If(inRange, func() {
			args := []*flat.Value{c.Op(flat.Add, t.base, offset), c.scalar(value)}
			c.Emit(flat.Value{Op: flat.Write, Width: v.Width, Bits: uint32(fixed), Args: args})
		}, nil)
	case c.isContiguous(v):
		c.storeContiguous(v, t)
	default:
		c.scatter(v, t)
	}
}

func (c *compiler) scatter(store *flat.Value, t target) {
	for lane, address := range c.writeAddresses(t) {
		args := []*flat.Value{address, c.wide(store.Args[1])}
		c.Emit(flat.Value{Op: flat.WriteLane, Width: store.Width, Lane: uint8(lane), Bits: uint32(store.Access.Component), Args: args})
	}
}

func (c *compiler) storeContiguous(v *flat.Value, t target) {
	memory, fixed, value := v.Access.Memory, t.fixed+v.Access.Component, c.wide(v.Args[1])
	offset, active := c.scalar(t.offset), c.active()
	address, atOnce := c.Op(flat.Add, t.base, offset), c.allInRange(t)
	// In a buffer, the words of the lanes that are off may be another thread's, and cannot be written back.
	if memory.Space == flat.Buffer {
		atOnce = c.Op(flat.And, atOnce, c.test(flat.All, active))
	}
	c.IfLikely(atOnce, func() {
		blended := value
		if memory.Space != flat.Buffer {
			blended = c.Op(flat.Select, active, value, c.Emit(reading(value.Kind, true, address, fixed)))
		}
		c.write(address, fixed, blended)
	}, func() { c.scatter(v, t) })
}
