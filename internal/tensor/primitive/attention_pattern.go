package primitive

import (
	"math"

	"example.com/weft/internal/tensor/ir"
)

// Attention that is written out is found when its last product is made, rather than when it is scheduled,
// so that its gradient is the fused one too. The nodes of the scores stay lazy, for whoever else needs them.

// OrAttention is [Matmul.Of], unless a is the softmax of a product that is yet to be computed, and that may
// have been scaled and then masked.
func (p Matmul) OrAttention(a, b *ir.Node, shape []int) *ir.Node {
	weights := lazyUnderReshapes(a)
	op, isSoftmax := weights.Op.(*softmax)
	if !isSoftmax || op.logarithm || op.Inner != 1 || op.Length != p.Depth {
		return p.Of(a, b, shape)
	}
	// A softmax of nothing but minus infinity is NaN.
	found := writtenAttention{attending: attending{blind: math.NaN(), growing: isDecoding(p.Batch*p.Rows, b)}}
	if !found.findMasked(weights.Inputs[0]) || found.product.Batch != p.Batch || found.product.Columns != p.Depth ||
		!found.paysToFuse(p.Batch*p.Rows, p.Depth, found.product.Depth, p.Columns) {
		return p.Of(a, b, shape)
	}
	width := found.product.Depth
	q := Reshape(found.q, []int{p.Batch, p.Rows, width})
	k := Reshape(transposeMatrices(found.transposedK, width, p.Depth), []int{p.Batch, p.Depth, width})
	if found.mask != nil {
		found.mask = Reshape(found.mask, []int{p.Batch, p.Rows, p.Depth})
	}
	return Reshape(found.of(q, k, Reshape(b, []int{p.Batch, p.Depth, p.Columns}), found.mask), shape)
}

// MayPrecedeAttention reports whether computing n now might store scores that the next product would not.
func MayPrecedeAttention(n *ir.Node) bool {
	_, isSoftmax := n.Op.(*softmax)
	return isSoftmax
}

// noOperation matches no pattern.
var noOperation = &ir.Node{}

// lazyUnderReshapes sees through reshapes, and returns noOperation if it finds a value.
// It stops at any other alias, a reshape to the same shape too: those stand for what a transform or a
// recording varies, or change a derivative.
func lazyUnderReshapes(n *ir.Node) *ir.Node {
	for {
		if n.Pending != nil {
			n.Pending.Settle()
		}
		if n.Memory != nil {
			return noOperation
		}
		if _, isReshape := n.Op.(reshape); !isReshape || ir.SameShape(n.Shape, n.Inputs[0].Shape) {
			return n
		}
		n = n.Inputs[0]
	}
}

// writtenAttention is what has been found. Each of its methods leaves it as it is unless it reports success.
type writtenAttention struct {
	attending
	product              *Matmul
	q, transposedK, mask *ir.Node
}

func (w *writtenAttention) findMasked(scores *ir.Node) bool {
	n := lazyUnderReshapes(scores)
	switch n.Op {
	case Add:
		for i, in := range n.Inputs {
			if w.findScaled(in) {
				w.mask = n.Inputs[1-i]
				return true
			}
		}
	case Where:
		chosen, yes, no := n.Inputs[0], n.Inputs[1], n.Inputs[2]
		if yes.Constant() != nil {
			chosen, yes, no = LogicalNot.Of(chosen), no, yes
		}
		if fill := no.Constant(); fill != nil && fill.Argument == nil && w.findScaled(yes) {
			w.mask, w.unchosen = chosen, fill.Value
			return true
		}
	}
	return w.findScaled(scores)
}

func (w *writtenAttention) findScaled(scores *ir.Node) bool {
	n := lazyUnderReshapes(scores)
	if n.Op != Mul && n.Op != Div {
		return w.findProduct(n)
	}
	product, factor := n.Inputs[0], scalarOf(n.Inputs[1])
	if factor == nil && n.Op == Mul {
		product, factor = n.Inputs[1], scalarOf(n.Inputs[0])
	}
	if factor == nil || !w.findProduct(lazyUnderReshapes(product)) {
		return false
	}
	w.q = n.Op.(Function).Of(w.q, factor)
	return true
}

func (w *writtenAttention) findProduct(n *ir.Node) bool {
	product, found := n.Op.(*Matmul)
	if found {
		w.product, w.q, w.transposedK = product, n.Inputs[0], n.Inputs[1]
	}
	return found
}

// scalarOf returns the one number that n repeats, without axes, or nil.
func scalarOf(n *ir.Node) *ir.Node {
	if c := n.Constant(); c != nil {
		return ir.New(c, ir.TypeOf(n.DType, nil))
	}
	n = lazyUnderReshapes(n)
	if _, isView := n.Op.(*view); isView && n.Inputs[0].Size == 1 {
		return Reshape(n.Inputs[0], nil)
	}
	return nil
}
