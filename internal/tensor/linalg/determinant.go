package linalg

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// Det gives determinants.
func Det(a *ir.Node) *ir.Node { return like(determinant(squares(a)), a) }

// Slogdet gives the sign of each determinant, and the logarithm of its magnitude.
func Slogdet(a *ir.Node) (sign, logabsdet *ir.Node) {
	wide := squares(a)
	_, sign, logabsdet = determinantForms(primitive.StopGradient(wide))
	logabsdet = withDerivative(logabsdet, func(n *ir.Node, _ int, g *ir.Node) *ir.Node {
		return mul(asMatrix(g), transposed(inverse(n.Inputs[1])))
	}, wide)
	return like(sign, a), like(logabsdet, a)
}

// determinantForms takes constants.
func determinantForms(a *ir.Node) (value, sign, logarithm *ir.Node) {
	t := each(a)
	if rowsOf(a) == 0 {
		one := primitive.Full(t.Shape, 1, ir.F32)
		return one, one, ops.Zeros(t.Shape, ir.F32)
	}
	if isSmall(a) {
		forms := smallDeterminant.of([]ir.Type{t, t, t}, a)
		return forms[0], forms[1], forms[2]
	}
	_, summary := factoriseLU(a)
	form := func(i int) *ir.Node { return ops.Index(summary, -1, primitive.Int(summarySize-3+i)) }
	return form(0), form(1), form(2)
}

func determinant(a *ir.Node) *ir.Node {
	value, _, _ := determinantForms(primitive.StopGradient(a))
	return withDerivative(value, func(n *ir.Node, _ int, g *ir.Node) *ir.Node {
		a := n.Inputs[1]
		return mul(asMatrix(g), withDerivative(cofactors(primitive.StopGradient(a), n.Inputs[0]), cofactorsGradient, a))
	}, a)
}

// cofactors takes constant matrices and their determinants. The determinant times the inverse is accurate
// however ill-conditioned a matrix is, since both have the same pivots. Where it is 0, the SVD serves.
func cofactors(a, determinants *ir.Node) *ir.Node {
	zero := primitive.Int(0)
	singular := asMatrix(primitive.Equal.Of(determinants, zero))
	// Zeros take Jacobi's method no time.
	factors := factoriseSingular(primitive.Where.Of(singular, a, zero))
	s, u, vh := factors[0], factors[1], factors[2]
	logarithms := primitive.Where.Of(identity(rowsOf(a)), zero, asRow(primitive.Log.Of(s)))
	ofOthers := primitive.Exp.Of(ops.Sum(logarithms, []int{-1}, false))
	_, sign, _ := determinantForms(product(u, vh))
	ofSingular := mul(asMatrix(sign), product(mul(u, asRow(ofOthers)), vh))
	return primitive.Where.Of(singular, ofSingular, mul(asMatrix(determinants), transposed(inverse(a))))
}

// cofactorsGradient is the determinant times (B · g) B - B gᵀ B, where B is the transposed inverse.
func cofactorsGradient(n *ir.Node, _ int, g *ir.Node) *ir.Node {
	a := n.Inputs[1]
	b := transposed(inverse(a))
	along := mul(ops.Sum(mul(g, b), []int{-2, -1}, true), b)
	return mul(asMatrix(determinant(a)), sub(along, product(b, transposed(g), b)))
}
