package tensor_test

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"example.com/weft/internal/engine"
	"example.com/weft/tensor"
)

// roundOff is the spacing of f32 values near 1.
const roundOff = 0x1p-23

// casesFor gives a software adapter only the first list: each new kernel takes it long to compile.
func casesFor[C any](r rig, always, onHardware []C) []C {
	if (*engine.Device)(r.device).Info().Software {
		return always
	}
	return append(always, onHardware...)
}

// matrices splits a batch. A vector is one column.
func (a array) matrices() (all []*mat.Dense) {
	rows, columns := a.shape[0], 1
	if rank := len(a.shape); rank > 1 {
		rows, columns = a.shape[rank-2], a.shape[rank-1]
	}
	for data := range slices.Chunk(a.data, rows*columns) {
		all = append(all, mat.NewDense(rows, columns, data))
	}
	return all
}

// batched stacks matrices, and rounds them to f32.
func batched(all ...mat.Matrix) array {
	rows, columns := all[0].Dims()
	return generate([]int{len(all), rows, columns}, func(at []int) float64 { return float64(float32(all[at[0]].At(at[1], at[2]))) })
}

func times(factors ...mat.Matrix) *mat.Dense {
	var product mat.Dense
	product.Product(factors...)
	return &product
}

func scaledBy(factor float64, m mat.Matrix) *mat.Dense {
	var scaled mat.Dense
	scaled.Scale(factor, m)
	return &scaled
}

func diagonalMatrix(size int, f func(i int) float64) *mat.DiagDense {
	return mat.NewDiagDense(size, generate([]int{size}, func(at []int) float64 { return f(at[0]) }).data)
}

func identityMatrix(size int) *mat.DiagDense {
	return diagonalMatrix(size, func(int) float64 { return 1 })
}

func (r rig) matrix(rows, columns int) *mat.Dense { return r.random(rows, columns).matrices()[0] }

// orthonormal has no more columns than rows.
func (r rig) orthonormal(rows, columns int) mat.Matrix {
	q, scales, work := r.matrix(rows, columns), make([]float64, columns), make([]float64, 64*columns)
	lapack64.Geqrf(q.RawMatrix(), scales, work, len(work))
	lapack64.Orgqr(q.RawMatrix(), scales, work, len(work))
	return q
}

// A spectrum gives the value at a share of the way through some, from 0 to 1.
type spectrum func(share float64) float64

var spectra = map[string]spectrum{
	"even":            func(x float64) float64 { return 2 - x },
	"ill-conditioned": func(x float64) float64 { return math.Pow(1e-9, x) },
	"rank-deficient":  func(x float64) float64 { return truth(x < 0.4) * (1 + x) },
	"repeated":        func(x float64) float64 { return 3 - math.Floor(2.5*x) },
}

func (s spectrum) of(size int) *mat.DiagDense {
	return diagonalMatrix(size, func(i int) float64 { return s(float64(i) / float64(max(size-1, 1))) })
}

func (r rig) withSingularValues(rows, columns int, s spectrum) *mat.Dense {
	size := min(rows, columns)
	return times(r.orthonormal(rows, size), s.of(size), r.orthonormal(columns, size).T())
}

func (r rig) withEigenvalues(size int, s spectrum) *mat.Dense {
	v := r.orthonormal(size, size)
	return times(v, s.of(size), v.T())
}

// hardMatrices has some of each spectrum, one of noise at three scales, one of ones, and one of zeros.
func (r rig) hardMatrices(of func(spectrum) *mat.Dense) (names []string, batch array) {
	var all []mat.Matrix
	for _, name := range []string{"even", "ill-conditioned", "rank-deficient", "repeated"} {
		names, all = append(names, name), append(all, of(spectra[name]))
	}
	rows, columns := all[0].Dims()
	noise, ones := r.matrix(rows, columns), mat.NewDense(rows, columns, slices.Repeat([]float64{1}, rows*columns))
	names = append(names, "noise", "huge", "tiny", "ones", "zeros")
	return names, batched(append(all, noise, scaledBy(1e33, noise), scaledBy(1e-28, noise), ones, scaledBy(0, ones))...)
}

// agrees allows an error of some round-offs, in the Frobenius norm and relative to scale.
func (r rig) agrees(name string, got, want mat.Matrix, roundOffs, scale float64) {
	r.Helper()
	var difference mat.Dense
	difference.Sub(got, want)
	rows, columns := got.Dims()
	gap := mat.Norm(&difference, 2)
	if !(gap <= roundOffs*roundOff*scale) {
		r.Errorf("%s [%d %d]: the error is %.3g round-offs, and may be %.3g", name, rows, columns, gap/scale/roundOff, roundOffs)
	}
}

// reproduces checks a product of factors against the matrix that they came from.
func (r rig) reproduces(name string, a *mat.Dense, roundOffs float64, factors ...mat.Matrix) {
	r.Helper()
	r.agrees(name, times(factors...), a, roundOffs, mat.Norm(a, 2))
}

func (r rig) isOrthonormal(name string, q mat.Matrix, roundOffs float64) {
	r.Helper()
	_, columns := q.Dims()
	r.agrees(name+", orthogonality", times(q.T(), q), identityMatrix(columns), roundOffs, math.Sqrt(float64(columns)))
}

// allowance is how many round-offs a factorisation may be out by.
func allowance(size int) float64 { return 8 + 3*math.Sqrt(float64(size)) }

// onlyNaNAt checks that one matrix of a batch is all NaN, and that the others are finite.
func (r rig) onlyNaNAt(name string, t *tensor.Tensor, bad int) {
	r.Helper()
	got := r.read(t)
	for i, x := range got.data {
		if isBad := i/(len(got.data)/got.shape[0]) == bad; math.IsNaN(x) != isBad || math.IsInf(x, 0) {
			r.Errorf("%s %v: element %d is %v", name, got.shape, i, x)
			return
		}
	}
}
