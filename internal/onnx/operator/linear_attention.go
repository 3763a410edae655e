package operator

import (
	"math"
	"strings"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

const (
	causalActivation = "activation=none|silu|swish"
	// The size of a chunk is only a hint.
	linearAttending = "chunk_size *kv_num_heads *q_num_heads scale update_rule=linear|gated|delta|gated_delta"
)

// causalConv convolves each channel with its own filter, and carries the last inputs over to the next run.
func causalConv(c *call) {
	const bias, past = 2, 3
	x, filters := c.ranked(0, 3, 3), c.ranked(1, 3, 3)
	c.require(filters.Shape[0] == x.Shape[1] && filters.Shape[1] == 1 && filters.Size > 0, 1)
	length, carried := x.Shape[2], filters.Shape[2]-1
	if c.has(past) {
		x = ops.Concat(ir.List(c.sized(past, x.Shape[0], x.Shape[1], carried), x), 2)
	} else {
		x = primitive.Part(x, 2, -carried, carried+length)
	}
	y := c.withBias(ops.Conv1D(x, filters, 1, ops.Padding{}, 1, x.Shape[1]), bias)
	if c.text("activation", "none") != "none" {
		y = ops.Silu(y)
	}
	c.give(y)
	c.give(primitive.Part(x, 2, length, carried))
}

// linearAttention keeps a matrix for each head, which every token updates and then reads. It is unrolled.
func linearAttention(c *call) {
	const queries, keys, values, past, decays, rates = 0, 1, 2, 3, 4, 5
	rule, heads := c.text("update_rule", "gated_delta"), c.count("kv_num_heads", 0)
	q, v := byHeads(c.wide(queries), c.count("q_num_heads", 0)), byHeads(c.wide(values), heads)
	batch, length, width := q.Shape[0], q.Shape[2], q.Shape[3]
	c.require(q.Size > 0, queries)
	checkTurns(length)
	c.require(v.Shape[0] == batch && v.Shape[2] == length, values)
	// Heads of keys or of queries may be shared, and so may those of the state.
	ofHeads := func(x *ir.Node, input int) *ir.Node {
		c.require(x.Shape[0] == batch && x.Shape[2] == length && heads%x.Shape[1] == 0, input)
		return ops.Repeat(x, c.device, []int{heads / x.Shape[1]}, 1)
	}
	k := ofHeads(byHeads(c.wide(keys), c.ranked(keys, 3, 3).Shape[2]/width), keys)
	if q.Shape[1]%heads != 0 {
		q = ofHeads(q, queries)
	}
	state := ops.Zeros([]int{batch, heads, width, v.Shape[3]}, ir.F32)
	if c.has(past) {
		state = asF32(c.sized(past, state.Shape...))
	}
	var retained, rate *ir.Node
	if strings.HasPrefix(rule, "gated") {
		retained = primitive.Exp.Of(ofHeads(byHeads(c.wide(decays), heads), decays))
	}
	if strings.HasSuffix(rule, "delta") {
		rate = ofHeads(byHeads(c.wide(rates), c.ranked(rates, 3, 3).Shape[2]), rates)
	}
	c.holdUntilEnd(q, k, v, retained, rate)

	outputs := make([]*ir.Node, length)
	for time := range outputs {
		now, earlier := func(x *ir.Node) *ir.Node { return primitive.Part(x, 2, time, 1) }, state
		if retained != nil {
			state = mul(state, primitive.SwapAxes(now(retained), 2, 3))
		}
		change := now(v)
		if rate != nil {
			change = mul(now(rate), sub(change, ops.Matmul(now(k), state)))
		}
		state = add(state, mul(primitive.SwapAxes(now(k), 2, 3), change))
		outputs[time] = shaped(ops.Matmul(shaped(now(q), batch, heads, -1, width), state), batch, -1)
		c.keep(outputs[time], state)
		c.drop(earlier)
	}
	scale := c.real("scale", 0)
	if scale == 0 {
		scale = 1 / math.Sqrt(float64(width))
	}
	c.give(times(ops.Stack(outputs, 1), scale))
	if c.has(past) {
		c.giveAs(c.in[past].Type, state)
	} else {
		c.give(state)
	}
}
