package operator

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// The inputs of GroupQueryAttention.
const (
	groupQueries = iota
	groupKeys
	groupValues
	groupPastKeys
	groupPastValues
	// groupLastPlaces has the place of the last token of each sequence.
	groupLastPlaces
	groupTotalLength
	groupCosines
	groupSines
	groupPositions
	groupBias
	groupSinks
)

// cache says where the tokens of a step go in the cache that GroupQueryAttention gives back.
type cache struct {
	// length is the room in it, and tokens the number that are new.
	length, tokens int
	// starts has the place of each sequence's first new token, as [batch, 1, 1, 1].
	starts *ir.Node
	// appends is set if that is known to be the end of the past, and no room is left over.
	appends bool
}

func groupQueryAttention(c *call) {
	c.readCacheLength()
	q, k, v := c.groupOperands()
	batch, tokens := q.Shape[0], q.Shape[2]
	room := c.groupCache(batch, tokens)
	if c.flag("do_rotary") {
		positions, source := add(shaped(room.starts, batch, 1), primitive.Counting(tokens)), groupLastPlaces
		if c.has(groupPositions) {
			positions, source = c.positions(groupPositions, batch, tokens), groupPositions
		} else if room.appends {
			source = groupPastKeys
		}
		turn := c.rotationAt(positions, source, groupCosines, groupSines, c.flag("rotary_interleaved"))
		q, k = turn.of(q), turn.of(k)
	}

	a := &attention{
		q: q, k: c.cached(room, groupPastKeys, k), v: c.cached(room, groupPastValues, v),
		scale: c.real("scale", 0), softcap: c.real("softcap", 0),
		// No query comes later than this assumes, and it lets the kernel skip tiles.
		causal: tokens > 1,
	}
	own := add(room.starts, a.queryPlaces())
	if !room.appends {
		a.restrict(lessEqual(a.keyPlaces(), own))
	}
	if window := c.integer("local_window_size", -1); window >= 0 && window < a.keys() {
		a.restrict(less(sub(own, number(window)), a.keyPlaces()))
	}
	if c.has(groupBias) {
		a.addBias(primitive.Part(c.ranked(groupBias, 4, 4), 3, 0, a.keys()))
	}
	if heads := q.Shape[1]; c.has(groupSinks) {
		a.sinks = asF32(c.sized(groupSinks, heads))
	} else if c.integer("smooth_softmax", 0) == 1 {
		a.sinks = ops.Zeros([]int{heads}, ir.F32)
	}
	c.give(joinedHeads(a.result()))
	c.give(a.k)
	c.give(a.v)
}

// readCacheLength spares the readback where the file says that the cache keeps its shape.
func (c *call) readCacheLength() {
	if !c.keepsShape(groupPastKeys, 1) {
		c.read(groupTotalLength)
	}
}

// groupOperands gives the queries, keys and values by heads. The first input may hold them all.
func (c *call) groupOperands() (q, k, v *ir.Node) {
	heads, shared := c.count("num_heads", 0), c.count("kv_num_heads", 0)
	if c.has(groupKeys) {
		q, k, v = c.tensor(groupQueries), c.tensor(groupKeys), c.tensor(groupValues)
	} else {
		all := c.ranked(groupQueries, 3, 3)
		width := all.Shape[2] / (heads + 2*shared)
		q, k, v = thirds(all, heads*width, shared*width)
	}
	q, k, v = byHeads(q, heads), byHeads(k, shared), byHeads(v, shared)
	c.require(ir.SameShape(k.Shape, ir.Replace(q.Shape, 1, shared)) && ir.SameShape(v.Shape, k.Shape), groupQueries)
	return q, k, v
}

func (c *call) groupCache(batch, tokens int) cache {
	past := 0
	if c.has(groupPastKeys) {
		past = c.ranked(groupPastKeys, 4, 4).Shape[2]
	}
	room := cache{length: past, tokens: tokens}
	if c.value(groupTotalLength).isKnown() {
		total := c.oneInt(groupTotalLength, 0)
		requireSetting(total >= tokens && total <= past+tokens, "total_sequence_length", total)
		room.length = max(past, total)
	}
	c.require(room.length >= tokens, groupPastKeys)

	lastPlaces := c.value(groupLastPlaces)
	room.appends = room.length == past+tokens && (lastPlaces.isKnown() || past == 0)
	for _, last := range lastPlaces.numbers {
		requireSetting(last >= 0 && last < room.length, "seqlens_k", last)
		room.appends = room.appends && (last == room.length-1 || past == 0)
	}
	if room.appends {
		room.starts = primitive.Full([]int{batch, 1, 1, 1}, float64(past), ir.I32)
	} else {
		// A prompt that is shorter than the others starts at 0 too, and is padded at its end.
		room.starts = along(maximum(sub(asI32(c.sized(groupLastPlaces, batch)), number(tokens-1)), number(0)), 0, 4)
	}
	return room
}

// cached has the past, then the new rows, and then zeros.
func (c *call) cached(room cache, input int, rows *ir.Node) *ir.Node {
	rows = primitive.Cast(rows, c.dtypeOf(c.in[groupQueries].Type))
	if room.appends {
		return c.afterPast(input, rows)
	}
	past := c.ranked(input, 4, 4)
	c.require(ir.SameShape(ir.Replace(past.Shape, 2), ir.Replace(rows.Shape, 2)), input)
	token := sub(primitive.Counting(room.length, 1), room.starts)
	if room.tokens > 1 {
		rows = ops.TakeAlongAxis(rows, clamp(token, 0, room.tokens-1), 2)
	}
	return where(less(token, number(0)), primitive.Part(past, 2, 0, room.length), where(less(token, number(room.tokens)), rows, number(0)))
}
