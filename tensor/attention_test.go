package tensor_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// attentionCase has the sizes of one call. mask is the shape of a mask, if there is one.
type attentionCase struct {
	batch, heads, sharedHeads, queries, keys, width, valueWidth int
	causal, additive                                            bool
	mask                                                        []int
}

// attended is the result of attention, and the gradients of its product with some weights.
type attended struct{ out, ofQ, ofK, ofV, ofMask array }

// reference takes an additive mask.
func (c attentionCase) reference(q, k, v, mask, weights array, scale float64) attended {
	zeros := func(a array) array { return a.apply(func(float64) float64 { return 0 }) }
	row := func(a array, batch, head, at int) []float64 {
		return a.data[((batch*a.shape[1]+head)*a.shape[2]+at)*a.shape[3]:][:a.shape[3]]
	}
	add := func(sum, terms []float64, factor float64) {
		for i := range sum {
			sum[i] += factor * terms[i]
		}
	}
	want, place := attended{zeros(weights), zeros(q), zeros(k), zeros(v), zeros(mask)}, -1.0
	places := mask.apply(func(float64) float64 { place++; return place })
	generate([]int{c.batch, c.heads, c.queries}, func(at []int) float64 {
		b, h, i, shared := at[0], at[1], at[2], at[1]/(c.heads/c.sharedHeads)
		shares, sum := make([]float64, c.keys), 0.0
		for j := range shares {
			shares[j] = scale*dot(vector(row(q, b, h, i)...), vector(row(k, b, shared, j)...)) + mask.at(b, h, i, j)
			if c.causal && j > i+c.keys-c.queries {
				shares[j] = math.Inf(-1)
			}
		}
		top := slices.Max(append(shares, math.Inf(-1)))
		if math.IsInf(top, -1) {
			return 0
		}
		for j := range shares {
			shares[j] = math.Exp(shares[j] - top)
			sum += shares[j]
		}
		out, g := row(want.out, b, h, i), row(weights, b, h, i)
		for j := range shares {
			add(out, row(v, b, shared, j), shares[j]/sum)
		}
		for j := range shares {
			ofScore := shares[j] / sum * (dot(vector(g...), vector(row(v, b, shared, j)...)) - dot(vector(g...), vector(out...)))
			add(row(want.ofQ, b, h, i), row(k, b, shared, j), scale*ofScore)
			add(row(want.ofK, b, shared, j), row(q, b, h, i), scale*ofScore)
			add(row(want.ofV, b, shared, j), g, shares[j]/sum)
			want.ofMask.data[int(places.at(b, h, i, j))] += ofScore
		}
		return 0
	})
	return want
}

func (r rig) checkAttention(c attentionCase) {
	r.Helper()
	name := fmt.Sprintf("%+v", c)
	q, k := r.random(c.batch, c.heads, c.queries, c.width), r.random(c.batch, c.sharedHeads, c.keys, c.width)
	v, weights := r.random(c.batch, c.sharedHeads, c.keys, c.valueWidth), r.random(c.batch, c.heads, c.queries, c.valueWidth)
	mask, params := scalar(0), r.ofAll([]array{q, k, v})
	options := tensor.AttentionOptions{Causal: c.causal, Scale: 0.9}
	if c.mask != nil {
		mask = r.random(c.mask...).apply(func(x float64) float64 {
			if x < 0 {
				return math.Inf(-1)
			}
			return truth(c.additive) * x
		})
		options.Mask = r.of(mask).IsFinite()
		r.ok(tensor.Evaluate(r.Context(), options.Mask))
	}
	if c.additive {
		params = append(params, r.of(mask))
	}
	out, pullback := tensor.VJP(func(p ...*T) *T {
		if c.additive {
			options.Mask = p[3]
		}
		return tensor.Attention(p[0], p[1], p[2], options)
	}, params...)
	want, gradients := c.reference(q, k, v, mask, weights, 0.9), pullback.Call(r.of(weights))
	r.ok(pullback.Close())
	r.near(name, out, want.out)
	r.ok(tensor.Evaluate(r.Context(), gradients...))
	for i, gradient := range []array{want.ofQ, want.ofK, want.ofV, want.ofMask}[:len(params)] {
		r.near(fmt.Sprint(name, ", gradient ", i), gradients[i], gradient)
	}
}

func TestAttention(t *testing.T) {
	open(t).checkAttention(attentionCase{batch: 2, heads: 4, sharedHeads: 2, queries: 37, keys: 70, width: 8, valueWidth: 8, causal: true, mask: []int{2, 1, 1, 70}})
}

func TestAttentionSweep(t *testing.T) {
	r := open(t)
	for _, c := range []attentionCase{
		{batch: 2, heads: 2, sharedHeads: 1, queries: 9, keys: 4, width: 3, valueWidth: 5, causal: true},
		{batch: 2, heads: 3, sharedHeads: 3, queries: 6, keys: 2, width: 3, valueWidth: 5, additive: true, mask: []int{3, 6, 2}},
		{batch: 1, heads: 4, sharedHeads: 2, queries: 1, keys: 300, width: 8, valueWidth: 8, mask: []int{300}},
		{batch: 1, heads: 1, sharedHeads: 1, queries: 3, keys: 0, width: 2, valueWidth: 2},
		{batch: 0, heads: 1, sharedHeads: 1, queries: 3, keys: 3, width: 2, valueWidth: 2},
	} {
		r.checkAttention(c)
	}
	attend := func(p ...*T) *T { return tensor.Attention(p[0], p[1], p[2], tensor.AttentionOptions{Causal: true}) }
	r.checkTransforms("attention", attend, r.random(2, 3, 4), r.random(1, 5, 4), r.random(1, 5, 4))

	huge := r.of(array{[]int{2, 1}, []float64{1e15, -1e15}})
	r.exact("huge scores", tensor.Attention(huge, huge, huge, tensor.AttentionOptions{}), r.read(huge))
}

func TestAttentionRefuses(t *testing.T) {
	r := open(t)
	ones := func(shape ...int) *T { return tensor.Ones(r.device, tensor.F32, shape...) }
	x, none := ones(2, 4, 3, 8), tensor.AttentionOptions{}
	r.fails(tensor.Attention(x, ones(2, 4, 3, 7), x, none).Err(), gpu.ErrArgument, "one width")
	r.fails(tensor.Attention(x, x, ones(2, 4, 5, 8), none).Err(), gpu.ErrArgument, "one width")
	r.fails(tensor.Attention(x, ones(2, 3, 3, 8), ones(2, 3, 3, 8), none).Err(), gpu.ErrArgument, "must divide")
	r.fails(tensor.Attention(x, ones(3, 4, 3, 8), ones(3, 4, 3, 8), none).Err(), gpu.ErrArgument, "do not broadcast")
	r.fails(tensor.Attention(x, x, x, tensor.AttentionOptions{Mask: ones(3, 4)}).Err(), gpu.ErrArgument, "scores' shape")
	r.fails(tensor.Attention(x, x, x, tensor.AttentionOptions{Mask: ones(3).Cast(tensor.I32)}).Err(), gpu.ErrArgument, "bool")
	r.fails(tensor.Attention(x, x, x, tensor.AttentionOptions{Scale: ones(3)}).Err(), gpu.ErrArgument, "one number")
}
