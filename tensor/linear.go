package tensor

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/linalg"
)

// TriangularOptions says which system [SolveTriangular] solves. The zero value is the upper triangle as it stands.
type TriangularOptions struct {
	// Lower reads the lower triangle.
	Lower bool
	// UnitDiagonal takes the diagonal to be ones.
	UnitDiagonal bool
	// Transpose solves for the triangle's transpose.
	Transpose bool
}

// SolveTriangular is [Solve] for one triangle of a. A zero on the diagonal gives NaN.
func SolveTriangular(a, b *Tensor, o TriangularOptions) *Tensor {
	return derive(a, "solveTriangular", func(c *call) *ir.Node {
		return linalg.SolveTriangular(c.use(a), c.use(b), o.Lower, o.UnitDiagonal, o.Transpose)
	})
}
