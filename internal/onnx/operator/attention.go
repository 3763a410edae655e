package operator

import (
	"math"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// The precision of the softmax is always f32.
var attentionOperators = []operator{
	{
		name: "Attention", inputs: span{3, 7}, moreOutputs: 3, run: standardAttention, traits: blind,
		attributes: "is_causal kv_num_heads q_num_heads qk_matmul_output_mode=0|1|2|3 scale softcap softmax_precision",
	},
	{name: "CausalConvWithState", inputs: span{2, 4}, moreOutputs: 1, attributes: causalActivation, run: causalConv},
	{name: "LinearAttention", inputs: span{3, 6}, moreOutputs: 1, attributes: linearAttending, run: linearAttention},
	{name: "RotaryEmbedding", inputs: span{3, 4}, attributes: rotating, run: rotaryEmbedding},
	{
		name: microsoft + "Attention", inputs: span{2, 6}, moreOutputs: 1, run: projectedAttention,
		attributes: multiHead + " do_rotary=0 past_present_share_buffer=0 qkv_hidden_sizes rotary_embedding_dim",
	},
	{
		name: microsoft + "CausalConvWithState", inputs: span{2, 4}, moreOutputs: 1, run: causalConv,
		attributes: causalActivation + " channels_last=0 dilation=1 ndim=1 state_window=0",
	},
	{
		name: microsoft + "GroupQueryAttention", inputs: span{7, 12}, moreOutputs: 2, run: groupQueryAttention,
		attributes: "causal=1 do_rotary k_quant_type=NONE kv_cache_bit_width *kv_num_heads local_window_size *num_heads " +
			"qk_norm_epsilon qk_output=0 rotary_interleaved scale sliding_window_cache=0 smooth_softmax softcap v_quant_type=NONE",
	},
	{name: microsoft + "LinearAttention", inputs: span{3, 6}, moreOutputs: 1, attributes: linearAttending + " state_window=0", run: linearAttention},
	{name: microsoft + "MultiHeadAttention", inputs: span{1, 8}, moreOutputs: 3, attributes: multiHead, run: multiHeadAttention, traits: blind},
	{
		name: microsoft + "QAttention", inputs: span{5, 9}, moreOutputs: 1, run: quantizedAttention,
		attributes: multiHead + " do_rotary=0 past_present_share_buffer=0",
	},
	{name: microsoft + "RotaryEmbedding", inputs: span{4, 4}, attributes: rotating + " is_packed_batching=0 scale", run: microsoftRotaryEmbedding},
}

// attention is what the operators of its name have in common.
type attention struct {
	// q, k and v are [batch, heads, length, width], where k and v may have fewer heads.
	q, k, v *ir.Node
	// scale is 0 for the usual one, and softcap is 0 for none.
	scale, softcap float64
	// causal lets the last query see every key, and each one before it one key fewer.
	causal bool
	// visible and bias broadcast to the scores. They may be nil.
	visible, bias *ir.Node
	// sinks, unless nil, has a score for each head that takes a share of the softmax, but has no value.
	sinks *ir.Node
}

func (a *attention) batch() int   { return a.q.Shape[0] }
func (a *attention) queries() int { return a.q.Shape[2] }
func (a *attention) keys() int    { return a.k.Shape[2] }

// queryPlaces and keyPlaces broadcast to the scores.
func (a *attention) queryPlaces() *ir.Node { return primitive.Counting(a.queries(), 1) }
func (a *attention) keyPlaces() *ir.Node   { return primitive.Counting(a.keys()) }

// restrict hides the keys for which something does not hold.
func (a *attention) restrict(visible *ir.Node) {
	if a.visible != nil {
		visible = both(a.visible, visible)
	}
	a.visible = visible
}

func (a *attention) addBias(bias *ir.Node) {
	if bias = asF32(bias); a.bias != nil {
		bias = add(a.bias, bias)
	}
	a.bias = bias
}

// hideFuture hides from each query the keys after its own, which comes after those of the past.
func (a *attention) hideFuture(past int) {
	if past+a.queries() == a.keys() {
		a.causal = a.queries() > 1
	} else {
		a.restrict(lessEqual(a.keyPlaces(), add(a.queryPlaces(), number(past))))
	}
}

func (a *attention) factor() *ir.Node {
	if a.scale != 0 {
		return number(a.scale)
	}
	return number(1 / math.Sqrt(float64(max(a.q.Shape[3], 1))))
}

// result is [batch, heads, queries, width]. A query that sees no key gives zeros.
func (a *attention) result() *ir.Node {
	if a.softcap != 0 || a.sinks != nil {
		weights := a.scoresAt(softmaxed)
		return a.ungrouped(ops.Matmul(a.grouped(weights), asF32(a.v)))
	}
	mask := a.visible
	if a.bias != nil && a.visible != nil {
		mask = where(a.visible, a.bias, number(math.Inf(-1)))
	} else if a.bias != nil {
		mask = a.bias
	}
	return ops.Attention(a.q, a.k, a.v, a.causal, mask, a.factor())
}

// scoreStage is how far the scores have come. It is numbered as qk_matmul_output_mode is.
type scoreStage int

const (
	multiplied scoreStage = iota
	capped
	masked
	softmaxed
)

// scoresAt writes out what the fused kernel never stores.
func (a *attention) scoresAt(stage scoreStage) *ir.Node {
	hidden := number(math.Inf(-1))
	scores := mul(a.ungrouped(ops.Matmul(a.grouped(asF32(a.q)), primitive.SwapAxes(asF32(a.k), 2, 3))), a.factor())
	if stage >= capped && a.softcap != 0 {
		scores = times(primitive.Tanh.Of(times(scores, 1/a.softcap)), a.softcap)
	}
	if stage < masked {
		return scores
	}
	if a.bias != nil {
		scores = add(scores, primitive.BroadcastTo(a.bias, scores.Shape))
	}
	if a.visible != nil {
		scores = where(primitive.BroadcastTo(a.visible, scores.Shape), scores, hidden)
	}
	if a.causal {
		scores = where(lessEqual(a.keyPlaces(), add(a.queryPlaces(), number(a.keys()-a.queries()))), scores, hidden)
	}
	if stage == masked {
		return scores
	}
	if a.sinks != nil {
		scores = ops.Concat(ir.List(scores, primitive.BroadcastTo(along(a.sinks, 1, 4), ir.Replace(scores.Shape, 3, 1))), 3)
	}
	isBlind := equal(ops.Max(primitive.StopGradient(scores), []int{3}, true), hidden)
	weights := where(isBlind, number(0), ops.Softmax(where(isBlind, number(0), scores), []int{3}))
	return primitive.Part(weights, 3, 0, a.keys())
}

// grouped sees the rows of the heads that share keys as those of one head.
func (a *attention) grouped(x *ir.Node) *ir.Node {
	heads, shared := a.q.Shape[1], a.k.Shape[1]
	requireSetting(shared > 0 && heads%shared == 0, "the number of heads", heads)
	return shaped(x, a.batch(), shared, heads/shared*a.queries(), x.Shape[3])
}

func (a *attention) ungrouped(x *ir.Node) *ir.Node {
	return primitive.Reshape(x, ir.Replace(a.q.Shape, 3, x.Shape[3]))
}

// byHeads takes [batch, length, heads × width] to [batch, heads, length, width].
func byHeads(x *ir.Node, heads int) *ir.Node {
	if len(x.Shape) != 3 || heads < 1 || x.Shape[2]%heads != 0 {
		ir.Refuse("shape %v is not [batch, length, %d heads × width]", x.Shape, heads)
	}
	return primitive.SwapAxes(shaped(x, x.Shape[0], x.Shape[1], heads, x.Shape[2]/heads), 1, 2)
}

// joinedHeads undoes byHeads.
func joinedHeads(x *ir.Node) *ir.Node {
	return shaped(primitive.SwapAxes(x, 1, 2), x.Shape[0], x.Shape[2], x.Shape[1]*x.Shape[3])
}

// headed returns an input by heads. One with four axes is so already, and otherwise an attribute counts them.
func (c *call) headed(input int, attribute string) *ir.Node {
	x := c.ranked(input, 3, 4)
	if len(x.Shape) == 4 {
		return x
	}
	return byHeads(x, c.count(attribute, 0))
}

// afterPast puts an input, if it has any elements, before the keys or the values of this step.
func (c *call) afterPast(input int, x *ir.Node) *ir.Node {
	if !c.isFilled(input) {
		return x
	}
	past := c.ranked(input, 4, 4)
	c.require(ir.SameShape(ir.Replace(past.Shape, 2), ir.Replace(x.Shape, 2)), input)
	return ops.Concat(ir.List(past, primitive.Cast(x, past.DType)), 2)
}

func standardAttention(c *call) {
	const queries, keys, values, mask, pastKeys, pastValues, lengths = 0, 1, 2, 3, 4, 5, 6
	newKeys := c.headed(keys, "kv_num_heads")
	a := &attention{
		q: c.headed(queries, "q_num_heads"), k: c.afterPast(pastKeys, newKeys), v: c.afterPast(pastValues, c.headed(values, "kv_num_heads")),
		scale: c.real("scale", 0), softcap: c.real("softcap", 0),
	}
	if c.has(mask) {
		// One that is too short hides the keys that it does not reach.
		given := c.ranked(mask, 1, 4)
		last := len(given.Shape) - 1
		c.require(given.Shape[last] <= a.keys(), mask)
		if given.DType == ir.Bool {
			a.restrict(primitive.Part(given, last, 0, a.keys()))
		} else {
			a.addBias(primitive.Shear{Axis: last, Size: a.keys(), Step: 1, Fill: math.Inf(-1)}.Of(asF32(given)))
		}
	}
	switch causal := c.flag("is_causal"); {
	case c.has(lengths):
		// The queries are the last of a cache that is only partly filled.
		end := along(asI32(c.sized(lengths, a.batch())), 0, 4)
		if causal {
			end = add(end, sub(a.queryPlaces(), number(a.queries()-1)))
		}
		a.restrict(less(a.keyPlaces(), end))
	case causal:
		a.hideFuture(a.keys() - newKeys.Shape[2])
	}

	if y := a.result(); len(c.in[queries].Shape) == 3 {
		c.give(joinedHeads(y))
	} else {
		c.give(y)
	}
	c.giveAs(c.in[keys].Type, a.k)
	c.giveAs(c.in[values].Type, a.v)
	if c.wants(3) {
		c.give(a.scoresAt(scoreStage(c.integer("qk_matmul_output_mode", 0))))
	}
}
