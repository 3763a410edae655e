package tensor_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"example.com/weft/tensor"
)

// apart has values that are neither near each other nor near zero, and whose product is near 1.
func apart(share float64) float64 { return math.Pow(3, 0.5-share) }

// Squares do not depend on the signs of vectors, which may change with the least change of a matrix.
var linearFunctions = map[string]tensor.Func{
	"solve": func(p ...*T) *T { return tensor.Solve(p[0], p[1]) },
	"solveTriangular": func(p ...*T) *T {
		return tensor.SolveTriangular(p[0], p[1], tensor.TriangularOptions{Lower: true, Transpose: true})
	},
	"inv":      func(p ...*T) *T { return tensor.Inv(p[0]) },
	"det":      func(p ...*T) *T { return tensor.Det(p[0]) },
	"slogdet":  func(p ...*T) *T { _, logarithm := tensor.Slogdet(p[0]); return logarithm },
	"cholesky": func(p ...*T) *T { return tensor.Cholesky(p[0]) },
	"lstsq":    func(p ...*T) *T { return tensor.Lstsq(p[0], p[1]) },
	"qr":       func(p ...*T) *T { return flattened(tensor.QR(p[0])) },
	"eigh": func(p ...*T) *T {
		values, vectors := tensor.Eigh(p[0])
		return flattened(values, vectors.Square())
	},
	"svd": func(p ...*T) *T {
		u, s, vh := tensor.SVD(p[0])
		return flattened(u.Square(), s, vh.Square())
	},
}

func flattened(first *T, others ...*T) *T {
	parts := []*T{first.Reshape(-1)}
	for _, part := range others {
		parts = append(parts, part.Reshape(-1))
	}
	return tensor.Concat(0, parts...)
}

// argumentsOf has two matrices, which are nearly positive definite where they are square.
func (r rig) argumentsOf(name string, rows, columns int) []array {
	one := func() *mat.Dense {
		if rows != columns {
			return r.withSingularValues(rows, columns, apart)
		}
		m := r.withEigenvalues(rows, apart)
		m.Add(m, scaledBy(0.03, r.matrix(rows, rows)))
		return m
	}
	if name == "solve" || name == "solveTriangular" || name == "lstsq" {
		return []array{batched(one(), one()), r.random(2, rows, 2)}
	}
	return []array{batched(one(), one())}
}

// slopeOf is the gradient by the first argument of a function's mean square.
func slopeOf(f tensor.Func) tensor.Func {
	return func(p ...*T) *T { return tensor.Grad(func(p ...*T) *T { return f(p...).Square().Mean() }, p...)[0] }
}

type gradientCase struct {
	name          string
	rows, columns int
}

// everyFunction has each of linearFunctions at each shape that it takes, on both kinds of kernel.
func everyFunction() (cases []gradientCase) {
	for _, name := range slices.Sorted(maps.Keys(linearFunctions)) {
		cases = append(cases, gradientCase{name, 3, 3}, gradientCase{name, 5, 5})
		if name == "qr" || name == "lstsq" || name == "svd" {
			cases = append(cases, gradientCase{name, 3, 4}, gradientCase{name, 6, 3})
		}
	}
	return cases
}

func TestLinearGradientsSweep(t *testing.T) {
	r := open(t)
	// The rules are the same for all sizes, but for solve's. Other tests here have inv, det and svd.
	always := []gradientCase{
		{"solve", 9, 9}, {"solveTriangular", 3, 3}, {"slogdet", 3, 3}, {"cholesky", 3, 3}, {"qr", 4, 3}, {"eigh", 3, 3},
	}
	for _, c := range casesFor(r, always, everyFunction()) {
		r.checkGradient(c.name, linearFunctions[c.name], r.argumentsOf(c.name, c.rows, c.columns)...)
	}
}

func TestLinearTransformsSweep(t *testing.T) {
	r := open(t)
	for _, c := range casesFor(r, []gradientCase{{"solve", 3, 3}, {"eigh", 3, 3}}, everyFunction()) {
		f, arguments := linearFunctions[c.name], r.argumentsOf(c.name, c.rows, c.columns)
		r.checkTransforms(c.name, f, arguments...)
	}
	for _, c := range casesFor(r, []gradientCase{{"det", 3, 3}}, everyFunction()) {
		f, arguments := linearFunctions[c.name], r.argumentsOf(c.name, c.rows, c.columns)
		r.checkGradient(c.name+", second", slopeOf(f), arguments...)
	}
	for _, c := range casesFor(r, []gradientCase{{"inv", 3, 3}}, everyFunction()) {
		r.checkGradient(c.name+", through vmap", tensor.Vmap(linearFunctions[c.name]), r.argumentsOf(c.name, c.rows, c.columns)...)
	}
}

func TestDegenerateGradientsSweep(t *testing.T) {
	r := open(t)
	gradientOf := func(f tensor.Func, a array) *T {
		return tensor.Grad(func(p ...*T) *T { return f(p...).Sum() }, r.of(a))[0]
	}
	for _, size := range casesFor(r, []int{3}, []int{4, 7}) {
		equalRows := r.matrix(size, size)
		equalRows.SetRow(2, equalRows.RawRowView(0))
		shift := generate([]int{size, size}, func(at []int) float64 { return truth(at[1] == at[0]+1) }).matrices()[0]
		a := batched(equalRows, shift, r.withSingularValues(size, size, func(x float64) float64 { return 1 - x }), scaledBy(0, shift))
		r.near("det", gradientOf(linearFunctions["det"], a), generate(a.shape, func(at []int) float64 {
			// A cofactor is the determinant once its row has only a one.
			m := mat.DenseCopyOf(a.matrices()[at[0]])
			m.SetRow(at[1], make([]float64, size))
			m.Set(at[1], at[2], 1)
			return mat.Det(m)
		}))
	}

	// The sum of the squares of either kind of value is that of the elements.
	const size = 3
	a := batched(identityMatrix(size), r.withEigenvalues(size, func(x float64) float64 { return 1 + 2*truth(x == 1) }))
	doubled := a.apply(func(x float64) float64 { return 2 * x })
	r.near("eigh", gradientOf(func(p ...*T) *T { values, _ := tensor.Eigh(p[0]); return values.Square() }, a), doubled)
	r.near("svd", gradientOf(func(p ...*T) *T { _, s, _ := tensor.SVD(p[0]); return s.Square() }, a), doubled)
	r.checkGradient("a vector beside repeated values", func(p ...*T) *T {
		_, vectors := tensor.Eigh(p[0])
		return vectors.Index(-1, -1).Square()
	}, batched(diagonalMatrix(size, func(i int) float64 { return 1 + 2*truth(i == 0) }), a.matrices()[1]))
	r.checkGradient("the nearest rotation", func(p ...*T) *T {
		u, _, vh := tensor.SVD(p[0])
		return u.Matmul(vh)
	}, batched(identityMatrix(size), r.orthonormal(size, size)))
}
