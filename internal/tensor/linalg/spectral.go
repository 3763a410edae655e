package linalg

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// Eigh gives the eigenvalues of a's symmetric part in ascending order, and its eigenvectors as columns.
func Eigh(a *ir.Node) (values, vectors *ir.Node) {
	wide := squares(a)
	factors := factorsOf(wide, factoriseSymmetric(primitive.StopGradient(wide)), eighGradient)
	return like(factors[0], a), like(factors[1], a)
}

func factoriseSymmetric(a *ir.Node) []*ir.Node {
	ofValues := each(a, rowsOf(a))
	if isSmall(a) {
		return smallEigh.of([]ir.Type{ofValues, a.Type}, a)
	}
	w, v, scale := diagonalise(eighRoutine, symmetricPart(a))
	values := mul(dots(v, w), scale)
	order := ops.ArgSort(values, -2, false, ops.Absent)
	return ir.List(primitive.Reshape(inOrder(values, order, scale), ofValues.Shape), transposed(inOrder(v, order, scale)))
}

func eighGradient(factors []*ir.Node, which int, g *ir.Node) *ir.Node {
	values, v := factors[0], factors[1]
	if which == 0 {
		return product(mul(v, asRow(g)), transposed(v))
	}
	turns := overUnlessNegligible(product(transposed(v), g), gapsOf(values), values)
	return symmetricPart(product(v, turns, transposed(v)))
}

// gapsOf has value j less value i, in row i and column j.
func gapsOf(values *ir.Node) *ir.Node { return sub(asRow(values), asColumn(values)) }

// overUnlessNegligible divides matrices, but gives 0 for a divisor that is only the rounding error of some
// values. So vectors whose values are equal do not turn towards each other.
func overUnlessNegligible(x, divisor, values *ir.Node) *ir.Node {
	const resolution = 0x1p-21
	floor := mul(asRow(largestAlong(primitive.StopGradient(values), -1)), ir.Number(resolution))
	negligible := primitive.LessEqual.Of(primitive.Abs.Of(divisor), floor)
	return primitive.Where.Of(negligible, primitive.Int(0), div(x, divisor))
}

// SVD gives the reduced factors of a = u diag(s) vh, with s in descending order.
func SVD(a *ir.Node) (u, s, vh *ir.Node) {
	wide := matrices(a)
	if rowsOf(a) < columnsOf(a) {
		u, s, vh = SVD(transposed(a))
		return transposed(vh), s, transposed(u)
	}
	factors := factorsOf(wide, factoriseSingular(primitive.StopGradient(wide)), svdGradient)
	return like(factors[1], a), like(factors[0], a), like(factors[2], a)
}

// factoriseSingular gives s, u and vh of constant matrices with no more columns than rows.
func factoriseSingular(a *ir.Node) []*ir.Node {
	size := columnsOf(a)
	ofValues := each(a, size)
	if isSmall(a) {
		return smallSVD.of([]ir.Type{ofValues, a.Type, each(a, size, size)}, a)
	}
	// The rows of R take fewer sweeps than the columns of a. From Rᵀ V = W follows a = Q V Wᵀ.
	q, r := factoriseQR(a)
	w, v, scale := diagonalise(svdRoutine, r)
	s := mul(primitive.Sqrt.Of(dots(w, w)), scale)
	order := ops.ArgSort(s, -2, true, ops.Absent)
	// Unlike a division by s, this gives orthonormal columns where some of s are zero too.
	right, _ := factoriseQR(transposed(inOrder(w, order, scale)))
	u := product(q, transposed(inOrder(v, order, scale)))
	return ir.List(primitive.Reshape(inOrder(s, order, scale), ofValues.Shape), u, transposed(right))
}

func svdGradient(factors []*ir.Node, which int, g *ir.Node) *ir.Node {
	s, u, vh := factors[0], factors[1], factors[2]
	switch which {
	case 0:
		return product(mul(u, asRow(g)), vh)
	case 1:
		return leftVectorsGradient(u, s, vh, g)
	}
	return transposed(leftVectorsGradient(transposed(vh), s, transposed(u), transposed(g)))
}

// leftVectorsGradient takes the gradient of u.
func leftVectorsGradient(u, s, vh, g *ir.Node) *ir.Node {
	within := product(transposed(u), g)
	skew := mul(sub(within, transposed(within)), ir.Number(0.5))
	// The first term turns u and v together, and the second apart. That one is defined for equal values too.
	sum := product(u, add(overUnlessNegligible(skew, gapsOf(s), s), overUnlessNegligible(skew, add(asRow(s), asColumn(s)), s)))
	if rowsOf(u) > columnsOf(u) {
		sum = add(sum, overUnlessNegligible(sub(g, product(u, within)), asRow(s), s))
	}
	return product(sum, vh)
}
