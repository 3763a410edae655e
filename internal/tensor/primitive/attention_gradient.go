package primitive

import "example.com/weft/internal/tensor/ir"

// operandOfAttention is a place among attention's inputs.
type operandOfAttention int

const (
	ofQ operandOfAttention = iota
	ofK
	ofV
	ofMask
)

// attentionGradient is the gradient of q, k or v. Each has a kernel of its own that computes the scores
// again, since one kernel for all three would have to add to the same rows from many workgroups.
type attentionGradient struct {
	attending
	by operandOfAttention
}

// gradientOperands are nodes, or their values. A weight's slope is the product of its query's row of g
// and its key's row of v.
type gradientOperands[T comparable] struct {
	q, k, v T
	// g is the gradient of attention's first result, and statistics are its second.
	g, statistics T
	// meanSlopes has each query's slopes, averaged by their weights.
	meanSlopes T
	// mask is nil if there is none.
	mask T
}

// operandsOfGradient takes the inputs of an attentionGradient. That of v has no use for v or the mean slopes.
func operandsOfGradient[T comparable](by operandOfAttention, inputs []T) (o gradientOperands[T]) {
	o.q, o.k, o.g, o.statistics, inputs = inputs[0], inputs[1], inputs[2], inputs[3], inputs[4:]
	if by != ofV {
		o.v, o.meanSlopes, inputs = inputs[0], inputs[1], inputs[2:]
	}
	if len(inputs) > 0 {
		o.mask = inputs[0]
	}
	return o
}

func (p *attentionGradient) of(t ir.Type, o gradientOperands[*ir.Node]) *ir.Node {
	inputs := ir.List(o.q, o.k, o.g, o.statistics)
	if p.by != ofV {
		inputs = append(inputs, o.v, o.meanSlopes)
	}
	if o.mask != nil {
		inputs = append(inputs, o.mask)
	}
	return newComposite(p, t, inputs...)
}

func (*attentionGradient) Name() string { return "attentionGradient" }

func (p *attentionGradient) AppendParameters(k ir.Key) ir.Key {
	return p.attending.AppendParameters(k).Int(int(p.by))
}

func (p *attentionGradient) Vectorize(n *ir.Node, s Samples) *ir.Node {
	mask := -1
	if operandsOfGradient(p.by, n.Inputs).mask != nil {
		mask = len(n.Inputs) - 1
	}
	return newComposite(p, s.Type(n), s.allBut(mask)...)
}

// Define supplies further derivatives. It does without the statistics, which have none.
func (p *attentionGradient) Define(t ir.Type, inputs []*ir.Node) *ir.Node {
	o := operandsOfGradient(p.by, inputs)
	if p.by == ofQ {
		return weightedRows(p.ofScores(o), o.k)
	}
	factors, rows := p.weights(o.q, o.k, o.mask), o.g
	if p.by == ofK {
		factors, rows = p.ofScores(o), o.q
	}
	batch, keys, width := t.Matrices()
	queries := factors.Size / (batch * keys)
	return Matmul{Batch: batch, Rows: keys, Depth: queries, Columns: width}.Of(transposeMatrices(factors, queries, keys), rows, t.Shape)
}

// ofScores is the gradient of the scores, before any mask.
func (p attending) ofScores(o gradientOperands[*ir.Node]) *ir.Node {
	gradient := times.Of(Sub.Of(rowProducts(o.g, o.v), o.meanSlopes), p.weights(o.q, o.k, o.mask))
	if o.mask != nil && o.mask.DType == ir.Bool {
		return Where.Of(o.mask, gradient, Int(0))
	}
	return gradient
}
