package operator

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/linalg"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

var productOperators = []operator{
	{name: "Det", inputs: span{1, 1}, run: det},
	{name: "Einsum", inputs: span{1, many}, attributes: "*equation", run: einsum},
	{name: "Gemm", inputs: span{2, 3}, attributes: "alpha beta broadcast transA transB", run: gemm},
	{name: "MatMul", inputs: span{2, 2}, run: matMul, traits: blind},
	{name: microsoft + "FusedMatMul", inputs: span{2, 2}, attributes: "alpha transA transB transBatchA=0 transBatchB=0", run: fusedMatMul},
}

func det(c *call) { c.give(linalg.Det(c.tensor(0))) }

func einsum(c *call) {
	operands := make([]*ir.Node, len(c.in))
	for input := range operands {
		operands[input] = c.tensor(input)
	}
	c.giveWrapped(ops.Einsum(c.text("equation", ""), operands))
}

func matMul(c *call) { c.give(ops.Matmul(c.tensor(0), c.tensor(1))) }

// transposedIf swaps the last two axes if an attribute says so.
func (c *call) transposedIf(name string, x *ir.Node) *ir.Node {
	if c.flag(name) && len(x.Shape) > 1 {
		return primitive.SwapAxes(x, -1, -2)
	}
	return x
}

func (c *call) scaledProduct(a, b *ir.Node) *ir.Node {
	return times(ops.Matmul(c.transposedIf("transA", a), c.transposedIf("transB", b)), c.real("alpha", 1))
}

func fusedMatMul(c *call) { c.give(c.scaledProduct(c.tensor(0), c.tensor(1))) }

func gemm(c *call) {
	y := c.scaledProduct(c.ranked(0, 2, 2), c.ranked(1, 2, 2))
	if beta := c.real("beta", 1); c.has(2) && beta != 0 {
		y = add(y, primitive.BroadcastTo(times(c.tensor(2), beta), y.Shape))
	}
	c.give(y)
}
