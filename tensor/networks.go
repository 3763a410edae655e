package tensor

import (
	"slices"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
)

// Gelu is the value times its normal distribution function.
func (t *Tensor) Gelu() *Tensor {
	return derive(t, "gelu", func(c *call) *ir.Node { return ops.Gelu(c.use(t), false) })
}

// GeluTanh is the approximation of [Tensor.Gelu] by tanh.
func (t *Tensor) GeluTanh() *Tensor {
	return derive(t, "gelu", func(c *call) *ir.Node { return ops.Gelu(c.use(t), true) })
}

// AttentionOptions set up [Attention].
type AttentionOptions struct {
	// Causal hides the keys after each query, with the last query seeing them all.
	Causal bool
	// Mask, if set, broadcasts to [batch, heads, queries, keys]. A bool one is true for the keys that a
	// query sees, and a float one is added to the scores.
	Mask *Tensor
	// Scale multiplies the products. If it is nil, it is 1 over the root of q's width.
	Scale Operand
}

// Attention averages the rows of v for each row of q, by the softmax of its scaled products with the rows
// of k. All are [batch, heads, length, width], where k and v may have fewer heads. A query that sees no key
// gives zeros.
func Attention(q, k, v *Tensor, o AttentionOptions) *Tensor {
	return derive(q, "attention", func(c *call) *ir.Node {
		return ops.Attention(c.use(q), c.use(k), c.use(v), o.Causal, c.useIfSet(o.Mask), c.useIfSet(o.Scale))
	})
}

// DynamicSlice takes a block of some sizes, from a start along each axis. See [Tensor.Update] for the starts.
// If one that is a tensor leaves no room for the block, that is NaN, or 0 for integers.
func (t *Tensor) DynamicSlice(starts []Operand, sizes []int) *Tensor {
	return derive(t, "dynamicSlice", func(c *call) *ir.Node {
		return ops.DynamicSlice(c.use(t), c.useOperands(starts), slices.Clone(sizes))
	})
}

func (c *call) useOperands(operands []Operand) []*ir.Node {
	nodes := make([]*ir.Node, len(operands))
	for i, x := range operands {
		nodes[i] = c.use(x)
	}
	return nodes
}
