package tensor_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// attentionCase has the sizes of one call. mask is the shape of a mask, if there is one.
type attentionCase struct {
	batch, heads, sharedHeads, queries, keys, width, valueWidth int
	causal, additive                                            bool
	mask                                                        []int
	// appends has the last of the values joined to the others, as a decoder does with its cache.
	appends bool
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
		values := p[2]
		if c.appends {
			values = tensor.Concat(2, values.Slice(2, 0, -1, 1), values.Slice(2, -1, tensor.Unbounded, 1))
		}
		return tensor.Attention(p[0], p[1], values, options)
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
		// Too few keys for the kernels, and queries that see none.
		{batch: 2, heads: 2, sharedHeads: 1, queries: 9, keys: 4, width: 3, valueWidth: 5, causal: true, additive: true, mask: []int{9, 4}},
		{batch: 1, heads: 1, sharedHeads: 1, queries: 3, keys: 0, width: 2, valueWidth: 2},
		{batch: 0, heads: 1, sharedHeads: 1, queries: 3, keys: 3, width: 2, valueWidth: 2},
		// Widths that are no whole quads, and a mask that hides all of some queries.
		{batch: 2, heads: 2, sharedHeads: 2, queries: 20, keys: 17, width: 5, valueWidth: 3, additive: true, mask: []int{2, 20, 1}},
		// The keys are taken in parts, and then the queries.
		{batch: 2, heads: 4, sharedHeads: 2, queries: 1, keys: 1100, width: 36, valueWidth: 8},
		{batch: 2, heads: 4, sharedHeads: 2, queries: 150, keys: 20, width: 8, valueWidth: 8, causal: true},
		// A cache takes the kernels however short it is, and its second part may be empty.
		{batch: 2, heads: 4, sharedHeads: 2, queries: 1, keys: 2, width: 36, valueWidth: 8, appends: true},
		{batch: 2, heads: 4, sharedHeads: 2, queries: 1, keys: 130, width: 36, valueWidth: 8, appends: true},
	} {
		r.checkAttention(c)
	}
	for range 4 {
		r.checkAttention(attentionCase{
			batch: 2, heads: 2 + 2*r.IntN(2), sharedHeads: 2, queries: 2 + r.IntN(60), keys: 16 + r.IntN(120),
			width: 4 + 4*r.IntN(12), valueWidth: 4 + 4*r.IntN(12), causal: r.IntN(3) > 0,
		})
	}

	huge := r.of(generate([]int{16, 1}, func(at []int) float64 { return float64(at[0]%2*2-1) * 0x1p50 }))
	attend := func(p ...*T) *T { return tensor.Attention(huge, huge, p[0], tensor.AttentionOptions{}) }
	r.exact("huge scores", attend(huge), r.read(huge))
	ones := r.read(huge).apply(func(float64) float64 { return 1 })
	r.near("their gradient", tensor.Grad(func(p ...*T) *T { return attend(p...).Sum() }, huge)[0], ones)
}

func TestEveryTileOfAttention(t *testing.T) {
	r := open(t)
	c := attentionCase{batch: 1, heads: 2, sharedHeads: 1, queries: 70, keys: 130, width: 64, valueWidth: 64, causal: true}
	q, k, v := r.random(1, 2, 70, 64), r.random(1, 1, 130, 64), r.random(1, 1, 130, 64)
	want := c.reference(q, k, v, scalar(0), q, 0.125).out
	// Past the last variant comes one that compiles nothing.
	variant := 0
	for compiles := -1; compiles < r.stats().Compiles; variant++ {
		compiles = r.stats().Compiles
		tensor.RuntimeOf(r.device).Tuner.Force(variant)
		r.near(fmt.Sprint("variant ", variant), tensor.Attention(r.of(q), r.of(k), r.of(v), tensor.AttentionOptions{Causal: true}), want)
	}
	if variant < 3 && !r.onCPU() {
		t.Errorf("only %d tiles were tried", variant-1)
	}
}

func TestTransformsOfAttentionSweep(t *testing.T) {
	r := open(t)
	mask := r.of(r.random(18)).Greater(-0.5)
	attend := func(p ...*T) *T {
		return tensor.Attention(p[0], p[1], p[2], tensor.AttentionOptions{Causal: true, Mask: mask})
	}
	// One tensor in all three places needs the fewest kernels.
	x := r.random(1, 18, 4)
	r.checkJVP("attention", func(p ...*T) *T { return attend(p[0], p[0], p[0]) }, x)
	slope := func(p ...*T) *T {
		return tensor.Grad(func(p ...*T) *T { return attend(p[0], p[0], p[0]).Square().Sum() }, p...)[0]
	}
	r.checkVmap("a gradient of attention", slope, x)
	r.checkGradient("a gradient of attention", slope, x)
}

// labels lists the kernels that would compute some tensors.
func (r rig) labels(tensors ...*T) (labels []string) {
	r.Helper()
	kernels, err := tensor.Explain(tensors...)
	r.ok(err)
	for _, k := range kernels {
		labels = append(labels, k.Label)
	}
	return labels
}

func TestAttentionNeverStoresItsScores(t *testing.T) {
	r := open(t)
	// No tensor could hold these scores, so a plan that had them would be refused.
	x := tensor.Ones(r.device, tensor.F32, 2, 2, 1<<16, 8)
	mask := tensor.Ones(r.device, tensor.Bool, 2, 1, 1, 1<<16)
	value, gradients := tensor.ValueAndGrad(func(p ...*T) *T {
		return tensor.Attention(p[0], p[1], p[2], tensor.AttentionOptions{Causal: true, Mask: mask}).Square().Sum()
	}, x, x, x)
	labels := slices.DeleteFunc(r.labels(append(gradients, value)...), func(label string) bool { return !strings.HasPrefix(label, "attention") })
	labels[0] = strings.TrimSuffix(labels[0], " on CPU")
	if want := []string{"attention", "attentionGradient", "attentionGradient", "attentionGradient"}; !slices.Equal(labels, want) {
		t.Errorf("the kernels are %v", labels)
	}
}

func TestWrittenAttentionIsFoundSweep(t *testing.T) {
	r := open(t)
	inputs := r.ofAll([]array{r.random(2, 2, 5, 8), r.random(2, 2, 20, 8), r.random(2, 2, 20, 8), scalar(0.3)})
	// The second query sees no key.
	seen := r.of(generate([]int{5, 20}, func(at []int) float64 { return truth(at[0] != 1 && r.IntN(2) == 0) })).Cast(tensor.Bool)
	bias := r.of(r.random(2, 1, 1, 20))
	for name, scores := range map[string]func(products, scale *T) *T{
		"a number and a bias": func(products, _ *T) *T { return bias.Add(products.Div(3)) },
		"a tensor and a mask": func(products, scale *T) *T { return seen.Where(scale.Mul(products), -1e9) },
	} {
		results := func(between func(*T) *T) []*T {
			out, pullback := tensor.VJP(func(p ...*T) *T {
				return between(scores(p[0].Matmul(p[1].Transpose(0, 1, 3, 2)), p[3]).Softmax()).Matmul(p[2])
			}, inputs...)
			defer func() { r.ok(pullback.Close()) }()
			return append(pullback.Call(inputs[0]), out)
		}
		found, plain := results(func(x *T) *T { return x }), results(func(x *T) *T { return x.Mul(1) })
		if slices.Contains(r.labels(found...), "softmax") || slices.Contains(r.labels(plain...), "attention") {
			t.Errorf("%s: the kernels are %v and %v", name, r.labels(found...), r.labels(plain...))
		}
		// These are the gradients of q and of the scale, and the result.
		for _, i := range []int{0, 3, 4} {
			r.near(fmt.Sprint(name, ", result ", i), found[i], r.read(plain[i]))
		}
	}

	products, v := inputs[0].Matmul(inputs[1].Transpose(0, 1, 3, 2)), inputs[2]
	if blind := r.read(seen.Where(products, math.Inf(-1)).Softmax().Matmul(v)); !math.IsNaN(blind.at(0, 0, 1, 0)) || math.IsNaN(blind.at(0, 0, 0, 0)) {
		t.Errorf("a query that sees no key gives %v, and another %v", blind.at(0, 0, 1, 0), blind.at(0, 0, 0, 0))
	}
	// What a recording or a transform varies is not seen through.
	last := func(p ...*T) *T { return p[0].Softmax().Matmul(v) }
	f := r.record(func(_ context.Context, a tensor.Arguments) *T { return last(a.Tensors[0]) })
	f.call(products.Mul(2))
	other := r.of(r.random(2, 2, 5, 20))
	r.near("a replay", f.call(other), r.read(last(other)))
	slope := func(x *T) *T { return tensor.Grad(func(p ...*T) *T { return last(p...).Sum() }, x)[0] }
	r.near("a gradient by the scores", slope(products.Mul(2)), r.read(slope(r.of(r.read(products.Mul(2))))))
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

func BenchmarkAttention16x4096x64(b *testing.B) {
	benchmark(b, 4*16*4096*4096*64/1e12, "TFLOP/s", func(x *T) *T {
		var scope tensor.Scope
		defer func() { _ = scope.Close() }()
		parts := scope.With(x).Reshape(4, 16, 4096, 64)
		return tensor.Attention(parts.Index(0, 0), parts.Index(0, 1), parts.Index(0, 2), tensor.AttentionOptions{}).Keep()
	})
}
