// Package linalg defines the operations of linear algebra, on batches of matrices, with their kernels.
//
// A routine computes factors from constants, and withDerivative then gives them their gradients, which
// are written with the same operations. A matrix of at most 4 × 4 gets a thread: see small.go. Larger ones
// get workgroups, and are taken a block at a time. Nothing is read back, so a matrix that an operation
// is not defined for gives NaN.
//
// The functions panic with an [ir.Refusal] to refuse their arguments.
package linalg

import (
	"math"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// matrices checks an argument, and returns it as f32.
func matrices(a *ir.Node) *ir.Node {
	if len(a.Shape) < 2 {
		ir.Refuse("expected matrices, [..., rows, columns], not shape %v", a.Shape)
	}
	return primitive.Cast(a, ir.F32)
}

// squares is matrices for an operation that needs square ones.
func squares(a *ir.Node) *ir.Node {
	if a = matrices(a); rowsOf(a) != columnsOf(a) {
		ir.Refuse("expected square matrices, not shape %v", a.Shape)
	}
	return a
}

// like gives an f32 result the float type that follows from the arguments.
func like(result *ir.Node, arguments ...*ir.Node) *ir.Node {
	for _, x := range arguments {
		if x.DType != ir.F16 {
			return result
		}
	}
	return primitive.Cast(result, ir.F16)
}

func batchOf(a *ir.Node) []int { return a.Shape[:len(a.Shape)-2] }
func rowsOf(a *ir.Node) int    { return a.Shape[len(a.Shape)-2] }
func columnsOf(a *ir.Node) int { return a.Shape[len(a.Shape)-1] }

// each is the type of an f32 result that has some shape for each of a's matrices.
func each(a *ir.Node, shape ...int) ir.Type { return ir.TypeOf(ir.F32, ir.Join(batchOf(a), shape)) }

func transposed(a *ir.Node) *ir.Node { return primitive.SwapAxes(a, -1, -2) }
func diagonalOf(a *ir.Node) *ir.Node { return ops.Diagonal(a, 0, -2, -1) }
func identity(size int) *ir.Node     { return ops.Eye(size, size, ir.F32) }

// These let a vector scale a matrix's columns or rows, and a number all of it.
func asRow(x *ir.Node) *ir.Node    { return ops.ExpandDims(x, -2) }
func asColumn(x *ir.Node) *ir.Node { return ops.ExpandDims(x, -1) }
func asMatrix(x *ir.Node) *ir.Node { return asColumn(asColumn(x)) }

// Formulas read better with these.
func add(a, b *ir.Node) *ir.Node { return primitive.Add.Of(a, b) }
func sub(a, b *ir.Node) *ir.Node { return primitive.Sub.Of(a, b) }
func mul(a, b *ir.Node) *ir.Node { return primitive.Mul.Of(a, b) }
func div(a, b *ir.Node) *ir.Node { return primitive.Div.Of(a, b) }

func symmetricPart(a *ir.Node) *ir.Node {
	half := ir.Number(0.5)
	return add(mul(a, half), mul(transposed(a), half))
}

// nanWhere replaces x by NaN where a condition holds.
func nanWhere(condition, x *ir.Node) *ir.Node {
	return primitive.Where.Of(condition, ir.Number(math.NaN()), x)
}

// largestAlong gives the greatest magnitude along some axes, which it keeps.
func largestAlong(x *ir.Node, axes ...int) *ir.Node { return ops.Max(primitive.Abs.Of(x), axes, true) }

// scaled divides a by the powers of two that bring its largest elements along some axes near to 1, so
// that their squares neither overflow nor vanish. It also gives those powers, or NaN for a part that is
// not finite.
func scaled(a *ir.Node, axes ...int) (quotient, scale *ir.Node) {
	largest := largestAlong(a, axes...)
	const exponentBits = 0x7f800000
	power := ops.Bitcast(primitive.BitwiseAnd.Of(ops.Bitcast(largest, ir.U32), primitive.Int(exponentBits)), ir.F32)
	scale = nanWhere(primitive.IsInf.Of(power), ops.Clip(power, ir.Number(0x1p-126), ir.Number(0x1p125)))
	return div(a, scale), scale
}
