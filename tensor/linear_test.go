package tensor_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// checkSolution bounds the residual, which rounding errors keep small whatever the condition.
func (r rig) checkSolution(name string, a, x mat.Matrix, b *mat.Dense) {
	r.Helper()
	r.agrees(name, times(a, x), b, 4, mat.Norm(a, 2)*mat.Norm(x, 2))
}

func (r rig) checkElimination(size, sides int) {
	r.Helper()
	// A reversed identity has a zero wherever elimination would look first.
	reversed := generate([]int{size, size}, func(at []int) float64 { return truth(at[0]+at[1] == size-1) }).matrices()[0]
	noise := r.matrix(size, size)
	a := batched(r.withSingularValues(size, size, spectra["even"]), reversed, noise, scaledBy(1e25, noise), scaledBy(1e-25, noise),
		r.withSingularValues(size, size, func(x float64) float64 { return math.Pow(1e-5, x) }))
	b := r.random(a.shape[0], size, sides)
	solutions, inverses := r.read(tensor.Solve(r.of(a), r.of(b))).matrices(), r.read(tensor.Inv(r.of(a))).matrices()
	sign, logabsdet := tensor.Slogdet(r.of(a))
	signs, logarithms, determinants := r.read(sign).data, r.read(logabsdet).data, r.read(tensor.Det(r.of(a))).data
	for i, m := range a.matrices() {
		r.checkSolution("solve", m, solutions[i], b.matrices()[i])
		r.checkSolution("inv", m, inverses[i], mat.DenseCopyOf(identityMatrix(size)))
		logarithm, sign := mat.LogDet(m)
		tolerance := roundOff * (8*math.Abs(logarithm) + 4*mat.Cond(m, 1)*allowance(size))
		if signs[i] != sign || !(math.Abs(logarithms[i]-logarithm) <= tolerance) {
			r.Errorf("slogdet of matrix %d of size %d is %v, %v, want %v, %v", i, size, signs[i], logarithms[i], sign, logarithm)
		}
		if want := float64(float32(mat.Det(m))); determinants[i] != want && !(math.Abs(determinants[i]-want) <= tolerance*math.Abs(want)+1e-37) {
			r.Errorf("det of matrix %d of size %d is %v, want %v", i, size, determinants[i], want)
		}
	}
	var want mat.Dense
	r.ok(want.Solve(a.matrices()[0], b.matrices()[0]))
	r.agrees("solve against gonum", solutions[0], &want, 8+float64(size), mat.Norm(&want, 2))
}

func (r rig) checkTriangular(size, sides int, o tensor.TriangularOptions) {
	r.Helper()
	// What is not to be read is NaN.
	element := func(unread float64) func(at []int) float64 {
		return func(at []int) float64 {
			switch i, j := at[1], at[2]; {
			case i == j && !o.UnitDiagonal:
				return 2 + float64(i%3)
			case i == j:
				return 1 + unread
			case i > j == o.Lower:
				return float64(float32(math.Sin(float64(at[0]+7*i+j*j)) / math.Sqrt(float64(size))))
			}
			return unread
		}
	}
	shape, b := []int{2, size, size}, r.random(2, size, sides)
	solutions := r.read(tensor.SolveTriangular(r.of(generate(shape, element(math.NaN()))), r.of(b), o)).matrices()
	for i, m := range generate(shape, element(0)).matrices() {
		var system mat.Matrix = m
		if o.Transpose {
			system = m.T()
		}
		r.checkSolution("solveTriangular", system, solutions[i], b.matrices()[i])
	}
}

func (r rig) checkCholesky(size int) {
	r.Helper()
	even := r.withEigenvalues(size, spectra["even"])
	a := batched(even, scaledBy(1e38, even), scaledBy(1e-28, even), r.withEigenvalues(size, spectra["repeated"]),
		r.withEigenvalues(size, func(x float64) float64 { return math.Pow(1e-5, x) }))
	factors := r.read(tensor.Cholesky(r.of(a))).matrices()
	for i, l := range factors {
		r.reproduces("cholesky", a.matrices()[i], allowance(size), l, l.T())
	}
	var reference mat.Cholesky
	var want mat.TriDense
	reference.Factorize(mat.NewSymDense(size, a.data[:size*size]))
	reference.LTo(&want)
	r.agrees("cholesky against gonum", factors[0], &want, allowance(size), mat.Norm(&want, 2))
}

func (r rig) checkQR(rows, columns int) {
	r.Helper()
	names, a := r.hardMatrices(func(s spectrum) *mat.Dense { return r.withSingularValues(rows, columns, s) })
	q, upper := tensor.QR(r.of(a))
	qs, uppers := r.read(q).matrices(), r.read(upper).matrices()
	for i, m := range a.matrices() {
		r.reproduces("qr, "+names[i], m, allowance(min(rows, columns)), qs[i], uppers[i])
		r.isOrthonormal("qr, "+names[i], qs[i], allowance(min(rows, columns)))
		for row := range min(rows, columns) {
			if line := uppers[i].RawRowView(row); line[row] < 0 || slices.ContainsFunc(line[:row], func(x float64) bool { return x != 0 }) {
				r.Fatalf("qr, %s: row %d of r is %v", names[i], row, line)
			}
		}
	}
}

func (r rig) checkLstsq(rows, columns, sides int) {
	r.Helper()
	even := r.withSingularValues(rows, columns, spectra["even"])
	a, b := batched(even, scaledBy(1e25, even), scaledBy(1e-25, even)), r.random(3, rows, sides)
	for i, x := range r.read(tensor.Lstsq(r.of(a), r.of(b))).matrices() {
		var svd mat.SVD
		var want mat.Dense
		svd.Factorize(a.matrices()[i], mat.SVDThin)
		svd.SolveTo(&want, b.matrices()[i], min(rows, columns))
		r.agrees("lstsq", x, &want, allowance(min(rows, columns)), mat.Norm(b.matrices()[i], 2)/svd.Values(nil)[0])
	}
}

func (r rig) checkEigh(size int) {
	r.Helper()
	names, a := r.hardMatrices(func(s spectrum) *mat.Dense { return r.withEigenvalues(size, s) })
	values, vectors := tensor.Eigh(r.of(a))
	all, vs := r.read(values), r.read(vectors).matrices()
	for i, m := range a.matrices() {
		name, own := "eigh, "+names[i], all.data[i*size:][:size]
		var symmetric mat.Dense
		symmetric.Add(scaledBy(0.5, m), scaledBy(0.5, m.T()))
		r.reproduces(name, &symmetric, 2*allowance(size), vs[i], mat.NewDiagDense(size, own), vs[i].T())
		r.isOrthonormal(name, vs[i], 2*allowance(size))
		var reference mat.EigenSym
		reference.Factorize(mat.NewSymDense(size, symmetric.RawMatrix().Data), false)
		r.agrees(name+", values", mat.NewVecDense(size, own), mat.NewVecDense(size, reference.Values(nil)), allowance(size), mat.Norm(m, 2))
		if !slices.IsSorted(own) {
			r.Errorf("%s: the values are %v", name, own)
		}
	}
}

func (r rig) checkSVD(rows, columns int) {
	r.Helper()
	names, a := r.hardMatrices(func(s spectrum) *mat.Dense { return r.withSingularValues(rows, columns, s) })
	u, s, vh := tensor.SVD(r.of(a))
	size, us, all, vhs := min(rows, columns), r.read(u).matrices(), r.read(s), r.read(vh).matrices()
	for i, m := range a.matrices() {
		name, own := "svd, "+names[i], all.data[i*size:][:size]
		r.reproduces(name, m, 2*allowance(size), us[i], mat.NewDiagDense(size, own), vhs[i])
		r.isOrthonormal(name+", u", us[i], 2*allowance(size))
		r.isOrthonormal(name+", vh", vhs[i].T(), 2*allowance(size))
		var reference mat.SVD
		reference.Factorize(m, mat.SVDNone)
		r.agrees(name+", values", mat.NewVecDense(size, own), mat.NewVecDense(size, reference.Values(nil)), allowance(size), mat.Norm(m, 2))
		if slices.Reverse(own); !slices.IsSorted(own) || own[0] < 0 {
			r.Errorf("%s: from the last, the values are %v", name, own)
		}
	}
}

// This is short enough for browsers to run too.
func TestLinearAlgebra(t *testing.T) {
	r := open(t)
	for _, size := range []int{3, 17} {
		a, b := batched(r.withEigenvalues(size, spectra["even"]), identityMatrix(size)), r.random(2, size, 2)
		m, x := a.matrices()[0], r.of(a)
		one := func(t *T) *mat.Dense { return r.read(t).matrices()[0] }
		r.checkSolution("solve", m, one(tensor.Solve(x, r.of(b))), b.matrices()[0])
		l := one(tensor.Cholesky(x))
		r.reproduces("cholesky", m, allowance(size), l, l.T())
		q, upper := tensor.QR(x)
		r.reproduces("qr", m, allowance(size), one(q), one(upper))
		values, vectors := tensor.Eigh(x)
		r.reproduces("eigh", m, 2*allowance(size), one(vectors), mat.NewDiagDense(size, r.read(values).data[:size]), one(vectors).T())
	}
}

// The sizes in these sweeps lie on both sides of each change of kernel.

func TestEliminationSweep(t *testing.T) {
	r := open(t)
	for _, c := range casesFor(r, [][2]int{{2, 4}, {3, 2}, {4, 4}, {9, 7}, {17, 3}, {32, 9}}, [][2]int{{1, 1}, {4, 5}, {5, 1}, {8, 2}, {33, 2}, {129, 66}, {257, 3}, {600, 1}}) {
		r.checkElimination(c[0], c[1])
	}
}

func TestTriangularSweep(t *testing.T) {
	r := open(t)
	type options = tensor.TriangularOptions
	for _, c := range casesFor(r, [][2]int{{4, 3}, {270, 2}}, [][2]int{{1, 1}, {7, 5}, {128, 1}, {129, 70}}) {
		for _, o := range casesFor(r,
			[]options{{Lower: true, Transpose: true}, {Lower: true, UnitDiagonal: true}},
			[]options{{}, {Lower: true}, {Transpose: true}, {UnitDiagonal: true, Transpose: true}},
		) {
			r.checkTriangular(c[0], c[1], o)
		}
	}
}

func TestCholeskySweep(t *testing.T) {
	r := open(t)
	for _, size := range casesFor(r, []int{2, 3, 4, 17, 32, 33, 161}, []int{1, 5, 8, 9, 64, 500}) {
		r.checkCholesky(size)
	}
}

func TestQRSweep(t *testing.T) {
	r := open(t)
	for _, c := range casesFor(r, [][2]int{{3, 2}, {4, 4}, {17, 17}, {32, 19}}, [][2]int{{1, 1}, {2, 7}, {5, 2}, {8, 8}, {20, 31}, {300, 135}, {513, 9}, {40001, 1}}) {
		r.checkQR(c[0], c[1])
	}
	for _, c := range casesFor(r, [][3]int{{2, 4, 2}}, [][3]int{{4, 2, 3}, {30, 17, 5}, {17, 30, 5}, {3000, 20, 1}}) {
		r.checkLstsq(c[0], c[1], c[2])
	}
}

func TestSpectralSweep(t *testing.T) {
	r := open(t)
	for _, size := range casesFor(r, []int{2, 3, 4, 33}, []int{1, 5, 8, 9, 17, 32, 70, 257}) {
		r.checkEigh(size)
	}
	for _, c := range casesFor(r, [][2]int{{3, 3}, {4, 2}, {4, 4}, {17, 17}}, [][2]int{{1, 1}, {3, 4}, {5, 5}, {7, 1}, {8, 30}, {33, 33}, {200, 150}, {2000, 10}}) {
		r.checkSVD(c[0], c[1])
	}
}

func TestMatricesWithoutAnAnswerSweep(t *testing.T) {
	r := open(t)
	for _, size := range []int{3, 17} {
		good := r.withEigenvalues(size, spectra["even"])
		among := func(change func(m *mat.Dense)) *T {
			bad := mat.DenseCopyOf(good)
			change(bad)
			return r.of(batched(good, bad, good))
		}
		b := r.of(r.random(3, size, 2))
		equalRows := among(func(m *mat.Dense) { m.SetRow(2, m.RawRowView(0)) })
		zeroColumn := among(func(m *mat.Dense) { m.SetCol(1, make([]float64, size)) })
		for _, singular := range []*T{equalRows, zeroColumn} {
			r.onlyNaNAt("solve", tensor.Solve(singular, b), 1)
			r.onlyNaNAt("inv", tensor.Inv(singular), 1)
			sign, logabsdet := tensor.Slogdet(singular)
			r.exact("sign", sign, vector(1, 0, 1))
			if logarithm, det := r.read(logabsdet).data[1], r.read(tensor.Det(singular)).data[1]; !math.IsInf(logarithm, -1) || det != 0 {
				t.Errorf("a singular matrix has the determinant %v, with the logarithm %v", det, logarithm)
			}
		}
		r.onlyNaNAt("lstsq", tensor.Lstsq(among(func(m *mat.Dense) { m.SetCol(2, mat.Col(nil, 0, m)) }), b), 1)
		r.onlyNaNAt("solveTriangular", tensor.SolveTriangular(zeroColumn, b, tensor.TriangularOptions{}), 1)
		r.onlyNaNAt("cholesky", tensor.Cholesky(among(func(m *mat.Dense) { m.Set(1, 1, -1) })), 1)
		for _, value := range []float64{math.NaN(), math.Inf(1)} {
			a := among(func(m *mat.Dense) { m.Set(2, 1, value) })
			q, upper := tensor.QR(a)
			values, vectors := tensor.Eigh(a)
			u, s, vh := tensor.SVD(a)
			for i, result := range []*T{tensor.Solve(a, b), tensor.Inv(a), tensor.Cholesky(a), q, upper, values, vectors, u, s, vh} {
				r.onlyNaNAt(fmt.Sprint("result ", i, " with an element of ", value), result, 1)
			}
		}
	}
}

func TestPolynomialFitSweep(t *testing.T) {
	r := open(t)
	// The normal equations have the square of this matrix's condition, which f32 cannot resolve.
	const points, terms = 1000, 7
	powers := generate([]int{points, terms}, func(at []int) float64 { return math.Pow(float64(at[0])/(points-1), float64(at[1])) })
	sums := powers.fold(1, func(line []float64) (sum float64) {
		for _, x := range line {
			sum += x
		}
		return sum
	})
	r.within("coefficients", tensor.Lstsq(r.of(powers), r.of(sums)), vector(slices.Repeat([]float64{1}, terms)...), 5e-3, 1)
}

func TestBatchesBroadcastSweep(t *testing.T) {
	r := open(t)
	type shapes struct{ a, b, want []int }
	for _, c := range casesFor(r, []shapes{
		{[]int{150, 1, 3, 3}, []int{2, 3, 2}, []int{150, 2, 3, 2}},
		{[]int{1, 1, 9, 9}, []int{3, 9, 2}, []int{1, 3, 9, 2}},
	}, []shapes{
		{[]int{300, 3, 3}, []int{3}, []int{300, 3}},
		{[]int{6, 6}, []int{6}, []int{6}},
		{[]int{70000, 6, 6}, []int{6, 6}, []int{70000, 6, 6}},
	}) {
		rank, b := len(c.a), r.random(c.b...)
		a := generate(c.a, func(at []int) float64 { return float64(r.Float32() + 9*float32(truth(at[rank-1] == at[rank-2]))) })
		x := tensor.Solve(r.of(a), r.of(b))
		if !slices.Equal(x.Shape(), c.want) {
			t.Fatalf("shapes %v and %v gave %v: %v", c.a, c.b, x.Shape(), x.Err())
		}
		if len(c.b) == 1 {
			x, b = x.ExpandDims(-1), array{[]int{c.b[0], 1}, b.data}
		}
		r.near("solve", r.of(a).Matmul(x), generate(x.Shape(), func(at []int) float64 { return b.at(at...) }))
	}
}

func TestSmallMatricesTakeOneDispatch(t *testing.T) {
	r := open(t)
	a, b := r.of(r.random(1000, 3, 3)), r.of(r.random(3))
	_, vectors := tensor.Eigh(a)
	q, _ := tensor.QR(a)
	u, _, _ := tensor.SVD(a)
	for i, result := range []*T{tensor.Solve(a, b), tensor.Inv(a), tensor.Det(a), tensor.Cholesky(a), q, vectors, u} {
		if kernels, err := tensor.Explain(result); err != nil || len(kernels) != 1 {
			t.Errorf("operation %d takes %d dispatches: %v", i, len(kernels), err)
		}
	}
}

func TestEmptyAndIntegerMatrices(t *testing.T) {
	r := open(t)
	zeros := func(shape ...int) *T { return tensor.Zeros(r.device, tensor.F32, shape...) }
	hasShape := func(x *T, want ...int) {
		t.Helper()
		r.exact("an empty argument", x, generate(want, func([]int) float64 { return 0 }))
	}
	for _, shape := range [][]int{{0, 3, 3}, {0, 9, 9}, {2, 0, 0}} {
		a := zeros(shape...)
		q, upper := tensor.QR(a)
		values, vectors := tensor.Eigh(a)
		u, s, vh := tensor.SVD(a)
		for _, x := range []*T{tensor.Solve(a, a), tensor.SolveTriangular(a, a, tensor.TriangularOptions{}), tensor.Lstsq(a, a),
			tensor.Inv(a), tensor.Cholesky(a), q, upper, vectors, u, vh} {
			hasShape(x, shape...)
		}
		hasShape(values, shape[:2]...)
		hasShape(s, shape[:2]...)
	}
	hasShape(tensor.Det(zeros(0, 9, 9)), 0)
	hasShape(tensor.Solve(zeros(9, 9), zeros(9, 0)), 9, 0)
	hasShape(tensor.Lstsq(zeros(0, 2), zeros(0)), 2)
	hasShape(tensor.Lstsq(zeros(9, 0), zeros(9)), 0)
	r.exact("the determinant of nothing", tensor.Det(zeros(2, 0, 0)), vector(1, 1))
	r.exact("integers", tensor.Det(r.signed(array{[]int{2, 2}, []float64{1, 2, 4, 3}})), scalar(-5))
}

func TestLinearAlgebraRefusesBadShapes(t *testing.T) {
	r := open(t)
	zeros := func(shape ...int) *T { return tensor.Zeros(r.device, tensor.F32, shape...) }
	values, _ := tensor.Eigh(zeros(2, 3))
	q, _ := tensor.QR(zeros(3))
	_, s, _ := tensor.SVD(zeros())
	for _, x := range []*T{tensor.Inv(zeros(2, 3)), tensor.Det(zeros(2, 3)), tensor.Cholesky(zeros(2, 3)), values, tensor.Solve(zeros(2, 3), zeros(2))} {
		r.fails(x.Err(), gpu.ErrArgument, "square", "[2")
	}
	r.fails(q.Err(), gpu.ErrArgument, "expected matrices")
	r.fails(s.Err(), gpu.ErrArgument, "expected matrices")
	r.fails(tensor.Solve(zeros(5, 3, 3), zeros(5, 3)).Err(), gpu.ErrArgument, "right side")
	r.fails(tensor.Lstsq(zeros(4, 3), zeros(3)).Err(), gpu.ErrArgument, "right side")
	r.fails(tensor.Solve(zeros(3, 3), zeros()).Err(), gpu.ErrArgument, "right side")
	r.fails(tensor.Solve(zeros(2, 3, 3), zeros(5, 3, 1)).Err(), gpu.ErrArgument, "broadcast")
}
