package operator

import (
	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

const multiHead = "mask_filter_value *num_heads scale unidirectional"

// thirds cuts the last axis into the queries', the keys' and the values' shares.
func thirds(x *ir.Node, queries, keys int) (q, k, v *ir.Node) {
	parts := ops.Split(x, ops.Cuts{Sections: ops.Absent, Places: []int{queries, queries + keys}}, -1)
	return parts[0], parts[1], parts[2]
}

// unpackedHeads takes one of the tensors that [batch, length, heads, tensors, width] holds, as [batch, length, heads × width].
func unpackedHeads(x *ir.Node, index int) *ir.Node {
	return shaped(primitive.Part(x, 3, index, 1), x.Shape[0], x.Shape[1], x.Shape[2]*x.Shape[4])
}

func multiHeadAttention(c *call) {
	const queries, keys, values, bias, mask, scoreBias, pastKeys, pastValues = 0, 1, 2, 3, 4, 5, 6, 7
	var q, k, v *ir.Node
	switch {
	case !c.has(keys):
		all := c.ranked(queries, 5, 5)
		c.require(all.Shape[3] == 3, queries)
		q, k, v = unpackedHeads(all, 0), unpackedHeads(all, 1), unpackedHeads(all, 2)
	case !c.has(values):
		pairs := c.ranked(keys, 5, 5)
		c.require(pairs.Shape[3] == 2, keys)
		q, k, v = c.ranked(queries, 3, 3), unpackedHeads(pairs, 0), unpackedHeads(pairs, 1)
	default:
		q, k, v = c.ranked(queries, 3, 3), c.ranked(keys, 3, 4), c.ranked(values, 3, 4)
	}
	// Keys and values that come by heads are an encoder's, from an earlier step, and have had their bias.
	areReady := len(k.Shape) == 4
	c.require(len(v.Shape) == len(k.Shape), values)
	if c.has(bias) {
		ofQ, ofK, ofV := thirds(c.ranked(bias, 1, 1), q.Shape[2], q.Shape[2])
		if q = add(q, ofQ); !areReady {
			k, v = add(k, ofK), add(v, ofV)
		}
	}
	heads := c.count("num_heads", 0)
	if !areReady {
		k, v = byHeads(k, heads), byHeads(v, heads)
	}
	a := &attention{q: byHeads(q, heads), k: c.afterPast(pastKeys, k), v: c.afterPast(pastValues, v)}
	c.maskHeads(a, a.keys()-k.Shape[2], mask, scoreBias)
	c.give(joinedHeads(a.result()))
	c.give(a.k)
	c.give(a.v)
	if c.wants(3) {
		c.give(a.scoresAt(masked))
	}
}

// projectedAttention makes its own queries, keys and values.
func projectedAttention(c *call) {
	const mask, past, scoreBias = 3, 4, 5
	c.attendProjected(c.value(0).Type, ops.Matmul(c.ranked(0, 3, 3), c.ranked(1, 2, 2)), mask, past, scoreBias)
}

// quantizedAttention is projectedAttention for a quantised input and weights.
func quantizedAttention(c *call) {
	const inputScale, weightScale, mask, inputZero, weightZero, past, scoreBias = 3, 4, 5, 6, 7, 8, 9
	c.ranked(0, 3, 3)
	c.ranked(1, 2, 2)
	sums := ops.Matmul(c.centred(0, inputZero, perTensor), c.centred(1, weightZero, perColumn))
	scale := mul(perTensor(c.wide(inputScale)), perColumn(c.wide(weightScale)))
	c.attendProjected(c.value(inputScale).Type, mul(sums, primitive.BroadcastTo(scale, sums.Shape)), mask, past, scoreBias)
}

// attendProjected takes the queries, keys and values side by side. The past holds both the keys and the values.
func (c *call) attendProjected(t onnx.Type, all *ir.Node, mask, past, scoreBias int) {
	const bias = 2
	if c.has(bias) {
		all = add(all, c.sized(bias, all.Shape[2]))
	}
	heads, widths := c.count("num_heads", 0), c.integers("qkv_hidden_sizes")
	if third := all.Shape[2] / 3; widths == nil {
		widths = []int{third, third, third}
	}
	requireSetting(len(widths) == 3 && widths[0]+widths[1]+widths[2] == all.Shape[2], "qkv_hidden_sizes", widths)
	q, k, v := thirds(all, widths[0], widths[1])
	a := &attention{q: byHeads(q, heads), k: byHeads(k, heads), v: byHeads(v, heads)}
	if c.isFilled(past) {
		pair := c.ranked(past, 5, 5)
		c.require(pair.Shape[0] == 2, past)
		a.k, a.v = ops.Concat(ir.List(ops.Index(pair, 0, number(0)), a.k), 2), ops.Concat(ir.List(ops.Index(pair, 0, number(1)), a.v), 2)
	}
	c.maskHeads(a, a.keys()-a.queries(), mask, scoreBias)
	c.giveAs(t, joinedHeads(a.result()))
	if c.wants(1) {
		c.giveAs(t, ops.Stack(ir.List(a.k, a.v), 0))
	}
}

// maskHeads applies the attributes and the masks that the two operators share. Padding only lowers a score.
func (c *call) maskHeads(a *attention, past, mask, scoreBias int) {
	a.scale = c.real("scale", 0)
	if c.has(mask) {
		a.addBias(where(c.unpadded(a, mask), number(0.0), asF32(number(c.real("mask_filter_value", -10000)))))
	}
	if c.has(scoreBias) {
		a.addBias(c.ranked(scoreBias, 4, 4))
	}
	if c.flag("unidirectional") && a.queries() > 1 {
		a.hideFuture(past)
	}
}

// unpadded takes a mask of keys, or of queries and keys, or a list of where each sequence ends and perhaps starts.
func (c *call) unpadded(a *attention, input int) *ir.Node {
	mask, batch := c.indices(input), a.batch()
	switch {
	case ir.SameShape(mask.Shape, []int{batch}):
		return less(a.keyPlaces(), along(mask, 0, 4))
	case ir.SameShape(mask.Shape, []int{2 * batch}):
		ends, starts := along(primitive.Part(mask, 0, 0, batch), 0, 4), along(primitive.Part(mask, 0, batch, batch), 0, 4)
		return both(lessEqual(starts, a.keyPlaces()), less(a.keyPlaces(), ends))
	case len(mask.Shape) == 2:
		return less(number(0), shaped(mask, mask.Shape[0], 1, 1, mask.Shape[1]))
	}
	c.require(len(mask.Shape) == 3, input)
	return less(number(0), ops.ExpandDims(mask, 1))
}
