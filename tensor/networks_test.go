package tensor_test

import (
	"math"
	"slices"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

func TestActivationsSweep(t *testing.T) {
	r := open(t)
	logistic := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	for name, c := range map[string]struct {
		got  func(*T) *T
		want func(float64) float64
		// These are the first and second derivatives at 0.
		slope, curvature float64
	}{
		"silu":      {(*T).Silu, func(x float64) float64 { return x * logistic(x) }, 0.5, 0.5},
		"softplus":  {(*T).Softplus, func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }, 0.5, 0.25},
		"leakyRelu": {func(x *T) *T { return x.LeakyRelu(0.2) }, func(x float64) float64 { return max(x, 0.2*x) }, 0.2, 0},
		"gelu by tanh": {(*T).GeluTanh, func(x float64) float64 {
			return x * logistic(2*math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x))
		}, 0.5, math.Sqrt(2 / math.Pi)},
	} {
		x := vector(slices.Concat(r.spread(-6, 6, 40).data, []float64{0, 1e-10, -30, 30, -200, 200, -1e30, 1e30, math.NaN()})...)
		r.within(name, c.got(r.of(x)), x.apply(c.want), 5e-5, 1e-30)
		slopes := func(p ...*T) *T { return tensor.Grad(func(p ...*T) *T { return c.got(p[0]).Sum() }, p...)[0] }
		r.near(name+"'s slopes", slopes(r.of(vector(0, 1e30, -1e30))), vector(c.slope, 1, truth(name == "leakyRelu")*0.2))
		r.near(name+"'s curvature", tensor.Grad(slopes, r.of(vector(0)))[0], vector(c.curvature))
		r.checkGradient(name, func(p ...*T) *T { return c.got(p[0]) }, r.spread(-3, 3, 6))
	}
}

func TestRMSNormSweep(t *testing.T) {
	r := open(t)
	for _, c := range []struct {
		shape         []int
		axis          int
		size, epsilon float64
	}{
		{[]int{5, 37}, 1, 1, 1e-5}, {[]int{3, 2000}, 1, 1e-3, 1e-5}, {[]int{4, 9}, 1, 3e38, 1e-5}, {[]int{4, 9}, 1, 1e-30, 0},
		{[]int{7, 3}, 0, 1e30, 1e-5}, {[]int{2, 5000}, 1, 1, 0.5}, {[]int{3, 8}, 1, 0, 1e-5}, {[]int{3, 0}, 1, 1, 1e-5},
	} {
		x := r.random(c.shape...).apply(func(x float64) float64 { return float64(float32(x * c.size)) })
		want := x.alongAxis(c.axis, c.shape[c.axis], func(line []float64) []float64 {
			spread := math.Sqrt(dot(vector(line...), vector(line...))/float64(len(line)) + c.epsilon)
			return vector(line...).apply(func(x float64) float64 { return x / spread }).data
		})
		r.near("rmsNorm", r.of(x).RMSNorm(c.epsilon, c.axis), want)
	}
	norm := func(p ...*T) *T { return p[0].RMSNorm(0.25) }
	r.checkGradient("rmsNorm", norm, r.random(3, 5))
	r.checkTransforms("rmsNorm", norm, r.random(3, 5))
	r.near("the gradient at 0", tensor.Grad(func(p ...*T) *T { return norm(p...).Sum() }, r.of(vector(0, 0)))[0], vector(2, 2))
}

func TestCrossEntropySweep(t *testing.T) {
	r := open(t)
	logSoftmax := func(line []float64) []float64 {
		top, sum := slices.Max(line), 0.0
		for _, x := range line {
			sum += math.Exp(x - top)
		}
		return vector(line...).apply(func(x float64) float64 { return x - top - math.Log(sum) }).data
	}
	for axis, size := range []float64{1e4, 3} {
		logits := r.random(6, 11).apply(func(x float64) float64 { return float64(float32(x*size + 1000)) })
		logarithms := logits.alongAxis(axis, logits.shape[axis], logSoftmax)
		labels, shares := r.integers(0, logits.shape[axis]-1, logits.shape[1-axis]), r.spread(0, 0.2, 6, 11)
		r.near("labels", r.of(logits).CrossEntropy(r.signed(labels), axis), generate(labels.shape, func(at []int) float64 {
			return -logarithms.at(replaced([]int{at[0], at[0]}, axis, int(labels.at(at...)))...)
		}))
		r.near("probabilities", r.of(logits).CrossEntropy(r.of(shares), axis), generate(labels.shape, func(at []int) float64 {
			place := []int{at[0], at[0]}
			return -dot(vector(logarithms.line(place, axis)...), vector(shares.line(place, axis)...))
		}))
	}
	ruledOut := r.of(vector(0, math.Inf(-1), 0))
	r.near("a class that is ruled out", ruledOut.CrossEntropy(r.of(vector(0.5, 0, 0.5)), -1), scalar(math.Ln2))
	r.near("labels outside", r.of(r.random(2, 3)).CrossEntropy(r.signed(vector(-1, 3)), -1), vector(math.NaN(), math.NaN()))
	r.fails(ruledOut.CrossEntropy(r.signed(vector(0)), -1).Err(), gpu.ErrArgument, "labels of shape []")
	r.fails(ruledOut.CrossEntropy(r.of(scalar(0)), -1).Err(), gpu.ErrArgument, "labels must be integers")

	labels := r.signed(vector(2, 0))
	byLabels := func(p ...*T) *T { return p[0].CrossEntropy(labels, -1) }
	r.checkGradient("labels", byLabels, r.random(2, 3))
	r.checkTransforms("labels", byLabels, r.random(2, 3))
	r.checkGradient("probabilities", func(p ...*T) *T { return p[0].CrossEntropy(p[1], -1) }, r.random(2, 3), array{[]int{2, 3}, []float64{0, 0.3, 0.7, 1, 0, 0}})
}
