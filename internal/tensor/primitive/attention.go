package primitive

import (
	"math"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// attending says how scores become weights. Its operands are f32 tensors of [..., length, width] with one
// rank, where each matrix of k and v serves some neighbouring ones of q. A mask has that rank too, and
// broadcasts to the scores: it is added to them if it is f32, and chooses among them if it is bool.
type attending struct {
	causal bool
	// unchosen is the score where a bool mask is false.
	unchosen float64
	// blind is what a query gives if all its scores are minus infinity.
	blind float64
	// halves is set if all came from f16 and the result goes back to it, so that the weights may be f16 too.
	halves bool
	// growing is set if there will soon be more keys. The shaders then do not rest on their number.
	growing bool
}

// AppendParameters implements [ir.Primitive].
func (p attending) AppendParameters(k ir.Key) ir.Key {
	return k.Bool(p.causal).Float(p.unchosen).Float(p.blind).Bool(p.halves).Bool(p.growing)
}

// Attention averages the rows of v by the softmax of the products of q and k: see [attending]. mask may be nil.
func Attention(q, k, v, mask *ir.Node, causal, halves bool) *ir.Node {
	queries := ir.Product(q.Shape[:len(q.Shape)-1])
	return attending{causal: causal, halves: halves, unchosen: math.Inf(-1), growing: isDecoding(queries, v)}.of(q, k, v, mask)
}

// isDecoding reports whether a few queries attend to values that are yet to be appended to a cache.
func isDecoding(queries int, v *ir.Node) bool {
	const mostQueries = 256
	for v = lazyUnderReshapes(v); len(v.Inputs) == 1; v = lazyUnderReshapes(v.Inputs[0]) {
		if _, isFused := v.Op.(codegen.Fused); !isFused {
			return false
		}
	}
	joined, isJoined := v.Op.(*concat)
	return isJoined && len(v.Inputs) == 2 && v.Inputs[1].Shape[joined.axis] == 1 && queries <= mostQueries
}

func (p attending) of(q, k, v, mask *ir.Node) *ir.Node {
	last := len(q.Shape) - 1
	t := ir.TypeOf(ir.F32, ir.Replace(q.Shape, last, v.Shape[last]))
	switch {
	case t.Size == 0 || v.Size == 0:
		return Full(t.Shape, 0, ir.F32)
	case !p.paysToFuse(q.Size/max(q.Shape[last], 1), k.Shape[last-1], q.Shape[last], v.Shape[last]):
		return weightedRows(p.weights(q, k, mask), v)
	}
	// The kernels take rows of whole quads.
	padded := func(x *ir.Node) *ir.Node { return Part(x, last, 0, roundUp(x.Shape[last], 4)) }
	inputs := ir.List(padded(q), padded(k), padded(v))
	if mask != nil {
		inputs = append(inputs, mask)
	}
	return Part(attention{p}.of(inputs)[0], last, 0, v.Shape[last])
}

const (
	// With fewer keys, a tile would be mostly empty, and the scores take little room.
	minAttentionKeys = 16
	// Rows that are wider take several passes over the scores, which pays only if those are many.
	maxAttentionWidth = 256
	manyScores        = 1 << 26
)

func (p attending) paysToFuse(queries, keys, width, valueWidth int) bool {
	return (keys >= minAttentionKeys || p.growing) && width > 0 && (max(width, valueWidth) <= maxAttentionWidth || queries*keys >= manyScores)
}

// The next functions are the definition, which stores the scores.

// rowProducts multiplies each row of a by each of b, whose matrices may be fewer.
func rowProducts(a, b *ir.Node) *ir.Node {
	last := len(a.Shape) - 1
	batch, columns := ir.Product(b.Shape[:last-1]), b.Shape[last-1]
	product := Matmul{Batch: batch, Rows: ir.Product(a.Shape[:last]) / batch, Depth: a.Shape[last], Columns: columns}
	return product.Of(a, SwapAxes(b, -1, -2), ir.Replace(a.Shape, last, columns))
}

// weightedRows sums the rows of x by weights that are shaped as the scores.
func weightedRows(weights, x *ir.Node) *ir.Node {
	last := len(x.Shape) - 1
	batch, keys, width := x.Matrices()
	product := Matmul{Batch: batch, Rows: weights.Size / (batch * keys), Depth: keys, Columns: width}
	return product.Of(weights, x, ir.Replace(weights.Shape, last, width))
}

func (p attending) weights(q, k, mask *ir.Node) *ir.Node {
	scores, hidden := rowProducts(q, k), ir.Number(math.Inf(-1))
	if mask != nil && mask.DType == ir.Bool {
		scores = Where.Of(mask, scores, ir.Number(p.unchosen))
	} else if mask != nil {
		scores = Add.Of(scores, mask)
	}
	_, queries, keys := scores.Matrices()
	if p.causal {
		scores = Where.Of(LessEqual.Of(Counting(keys), Add.Of(Counting(queries, 1), Int(keys-queries))), scores, hidden)
	}
	g := Grouping{scores.Size / keys, keys, 1}
	if mask == nil && (!p.causal || queries <= keys) {
		return Softmax(scores, g)
	}
	blind := Equal.Of(Max.Over(StopGradient(scores), []int{-1}, true), hidden)
	return Where.Of(blind, ir.Number(p.blind), Softmax(Where.Of(blind, Int(0), scores), g))
}

// attention has q, k, v and perhaps a mask as its inputs. Its second result has two numbers for each query,
// from which the backward pass gets the weights back: the greatest score, and the sum of the exponentials
// of the scores less that.
type attention struct{ attending }

func (p attention) of(inputs []*ir.Node) []*ir.Node {
	q, v, last := inputs[0], inputs[2], len(inputs[0].Shape)-1
	types := []ir.Type{ir.TypeOf(ir.F32, ir.Replace(q.Shape, last, v.Shape[last])), ir.TypeOf(ir.F32, ir.Replace(q.Shape, last, 2))}
	return newTuple(p, types, inputs...)
}

func (attention) Name() string { return "attention" }

func (p attention) VectorizeAll(_ *ir.Node, s Samples) []*ir.Node {
	const mask = 3
	return p.of(s.allBut(mask))
}

// allBut is [Samples.All] for a primitive that may have a mask as an input, which need not be repeated.
func (s Samples) allBut(mask int) []*ir.Node {
	all := make([]*ir.Node, len(s.Inputs))
	for i, in := range s.Inputs {
		if i == mask && !s.Varies[i] {
			all[i] = Reshape(in, ir.Join([]int{1}, in.Shape))
		} else {
			all[i] = s.Input(i)
		}
	}
	return all
}

// Only the first result is given out, so only that has a gradient.
func (p attention) Gradient(n *ir.Node, input int, of []*ir.Node) *ir.Node {
	results, g := n.Op.(*ir.Tuple).Results, of[0]
	operands := gradientOperands[*ir.Node]{
		q: n.Inputs[0], k: n.Inputs[1], v: n.Inputs[2], g: g, statistics: StopGradient(results[1]),
		meanSlopes: Sum.Over(times.Of(g, results[0]), []int{-1}, true),
	}
	if len(n.Inputs) > 3 {
		operands.mask = n.Inputs[3]
	}
	if by := operandOfAttention(input); by != ofMask {
		return (&attentionGradient{p.attending, by}).of(n.Inputs[input].Type, operands)
	}
	var repeated []int
	for axis, size := range operands.mask.Shape {
		if size == 1 {
			repeated = append(repeated, axis)
		}
	}
	gradient := p.ofScores(operands)
	if repeated == nil {
		return gradient
	}
	return Sum.Over(gradient, repeated, true)
}
