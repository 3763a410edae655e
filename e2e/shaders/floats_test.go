//go:build cgo

package shaders_test

import (
	"fmt"
	"math"
)

func floatFamily(s *scalar) *family {
	f, in, one := &family{name: s.name}, s.format, exactly(1)
	unary := func(expression string, want func(x float64) interval) {
		f.each(expression, s, func(x []float64) interval { return want(x[0]) }, s)
	}
	binary := func(expression string, want func(a, b interval) interval) {
		f.each(expression, s, func(x []float64) interval { return want(exactly(x[0]), exactly(x[1])) }, s, s)
	}
	rounding := func(function func(float64) float64) func(float64) interval {
		return func(x float64) interval { return in.rounded(function(x)) }
	}
	power := func(a, b interval) interval { return in.exponential(math.Exp2, in.mul(b, in.log(math.Log2, a))) }
	binary("a + b", in.add)
	binary("a - b", in.sub)
	binary("a * b", in.mul)
	binary("a / b", in.div)
	binary("a % b", func(a, b interval) interval { return in.sub(a, in.mul(b, over(in.div(a, b), rounding(math.Trunc)))) })
	binary("atan2(a, b)", in.atan2)
	binary("pow(a, b)", power)
	binary("step(a, b)", func(a, b interval) interval { return truth(a.low <= b.low) })
	for _, exponent := range []float64{-1.5, 0.5, 3} {
		unary(fmt.Sprintf("pow(a, T(%g))", exponent), func(x float64) interval { return power(exactly(x), exactly(exponent)) })
	}
	unary("pow(a, T(2))", func(x float64) interval { return power(exactly(x), exactly(2)) })
	unary("a / 3", func(x float64) interval { return in.div(exactly(x), exactly(3)) })
	unary("-a", func(x float64) interval { return exactly(-x) })
	unary("abs(a)", rounding(math.Abs))
	unary("ceil(a)", rounding(math.Ceil))
	unary("floor(a)", rounding(math.Floor))
	unary("round(a)", rounding(math.RoundToEven))
	unary("trunc(a)", rounding(math.Trunc))
	// Just below a whole number, the sum would round to 1 even in 64 bits.
	unary("fract(a)", func(x float64) interval { return in.rounded(min(x-math.Floor(x), 1-0x1p-40)) })
	unary("saturate(a)", func(x float64) interval { return exactly(min(max(x, 0), 1)) })
	unary("modf(a).whole", rounding(math.Trunc))
	unary("modf(a).fract", func(x float64) interval { return in.rounded(x - math.Trunc(x)) })
	unary("frexp(a).fract", func(x float64) interval { fraction, _ := math.Frexp(x); return exactly(fraction) })
	f.each("frexp(a).exp", i32, func(x []float64) interval { _, exponent := math.Frexp(x[0]); return exactly(float64(exponent)) }, s)
	lowest := float64(in.lowest)
	f.each("ldexp(a, b)", s, func(x []float64) interval { return in.rounded(math.Ldexp(x[0], int(x[1]))) }, s, i32.trying(0, 1, -1, 10, lowest, 1-lowest, 2-lowest))
	unary("degrees(a)", func(x float64) interval { return in.mul(exactly(x), in.rounded(180/math.Pi)) })
	unary("radians(a)", func(x float64) interval { return in.mul(exactly(x), in.rounded(math.Pi/180)) })
	unary("sqrt(a)", func(x float64) interval {
		if x == 0 {
			return exactly(0)
		}
		return in.sqrt(exactly(x))
	})
	unary("inverseSqrt(a)", func(x float64) interval { return in.inverseSqrt(exactly(x)) })
	unary("exp(a)", func(x float64) interval { return in.exponential(math.Exp, exactly(x)) })
	unary("exp2(a)", func(x float64) interval { return in.exponential(math.Exp2, exactly(x)) })
	unary("log(a)", func(x float64) interval { return in.log(math.Log, exactly(x)) })
	unary("log2(a)", func(x float64) interval { return in.log(math.Log2, exactly(x)) })
	unary("sin(a)", func(x float64) interval { return in.wave(math.Sin, x) })
	unary("cos(a)", func(x float64) interval { return in.wave(math.Cos, x) })
	unary("tan(a)", func(x float64) interval { return in.div(in.wave(math.Sin, x), in.wave(math.Cos, x)) })
	unary("atan(a)", func(x float64) interval { return in.ulps(math.Atan(x), in.atanULP) })
	unary("asin(a)", func(x float64) interval {
		return in.within(math.Asin(x), in.arcSine).or(known(in.atan2(exactly(x), in.leg(x, -1, 1)), math.Asin(x)))
	})
	unary("acos(a)", func(x float64) interval {
		return in.within(math.Acos(x), in.arcCosine).or(known(in.atan2(in.leg(x, -1, 1), exactly(x)), math.Acos(x)))
	})
	unary("sinh(a)", func(x float64) interval { return in.hyperbolic(x, -1) })
	unary("cosh(a)", func(x float64) interval { return in.hyperbolic(x, 1) })
	unary("tanh(a)", func(x float64) interval {
		return in.within(math.Tanh(x), 1e-5).or(in.div(in.hyperbolic(x, -1), in.hyperbolic(x, 1)))
	})
	unary("asinh(a)", func(x float64) interval { return in.log(math.Log, in.add(exactly(x), in.leg(x, 1, 1))) })
	unary("acosh(a)", func(x float64) interval { return in.log(math.Log, in.add(exactly(x), in.leg(x, 1, -1))) })
	unary("atanh(a)", func(x float64) interval {
		return in.mul(in.log(math.Log, in.div(in.add(one, exactly(x)), in.sub(one, exactly(x)))), exactly(0.5))
	})
	f.ternary(s)
	return f
}

// known stands the true value in for a formula that fails at an end of a function's domain.
func known(formula interval, value float64) interval {
	if formula == anything && !math.IsNaN(value) {
		return exactly(value)
	}
	return formula
}

func (f *family) ternary(s *scalar) {
	in, one := s.format, exactly(1)
	add := func(expression string, want func(a, b, c interval) interval) func([]float64) interval {
		each := func(x []float64) interval { return want(exactly(x[0]), exactly(x[1]), exactly(x[2])) }
		f.each(expression, s, each, s, s, s)
		return each
	}
	add("fma(a, b, c)", func(a, b, c interval) interval { return in.add(in.mul(a, b), c) })
	// Bounds that are out of order may give the median.
	add("clamp(a, b, c)", func(a, b, c interval) interval {
		return exactly(min(max(a.low, b.low), c.low)).or(exactly(max(min(a.low, b.low), min(max(a.low, b.low), c.low))))
	})
	add("smoothstep(a, b, c)", func(a, b, c interval) interval {
		t := over(in.div(in.sub(c, a), in.sub(b, a)), func(x float64) interval { return exactly(min(max(x, 0), 1)) })
		return in.mul(in.mul(t, t), in.sub(exactly(3), in.mul(exactly(2), t))).or(in.mul(t, in.mul(t, in.sub(exactly(3), in.mul(exactly(2), t)))))
	})
	mix := add("mix(a, b, c)", func(a, b, c interval) interval {
		return in.add(in.mul(a, in.sub(one, c)), in.mul(b, c)).or(in.add(a, in.mul(in.sub(b, a), c)))
	})
	f.add("mix(a, b, c)", s.vector(3), componentwise(3, mix), s.vector(3), s.vector(3), s.one())
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func mapped(count int, each func(i int) interval) (results []interval) {
	for i := range count {
		results = append(results, each(i))
	}
	return results
}

// product multiplies matrices that are stored by columns. They share the size inner.
func product(a, b []float64, inner int) []interval {
	rows := len(a) / inner
	return mapped(rows*len(b)/inner, func(i int) interval {
		sum := 0.0
		for k := range inner {
			sum += a[k*rows+i%rows] * b[i/rows*inner+k]
		}
		return exactly(sum)
	})
}

// determinant expands along the first column.
func determinant(m []float64, n int) (sum float64) {
	if n == 0 {
		return 1
	}
	for row := range n {
		var minor []float64
		for i := n; i < len(m); i++ {
			if i%n != row {
				minor = append(minor, m[i])
			}
		}
		sum += math.Pow(-1, float64(row)) * m[row] * determinant(minor, n-1)
	}
	return sum
}

// geometryFamily uses small whole numbers, whose sums are exact in any order.
func geometryFamily(s *scalar) *family {
	f, in, small := &family{name: s.name + " geometry"}, s.format, s.trying(0, 1, -1, 2, -2, 3)
	length := func(v []float64) interval { return known(in.sqrt(exactly(dot(v, v))), 0) }
	for n := 1; n <= 4; n++ {
		v := small.vector(n)
		f.add("length(a)", s.one(), func(x [][]float64) []interval { return []interval{length(x[0])} }, v)
		f.add("distance(a, b)", s.one(), func(x [][]float64) []interval {
			return []interval{known(in.sqrt(exactly(dot(x[0], x[0])-2*dot(x[0], x[1])+dot(x[1], x[1]))), 0)}
		}, v, v)
		if n == 1 {
			continue
		}
		f.add("dot(a, b)", s.one(), func(x [][]float64) []interval { return []interval{exactly(dot(x[0], x[1]))} }, v, v)
		f.add("normalize(a)", v, func(x [][]float64) []interval {
			return mapped(n, func(i int) interval { return in.div(exactly(x[0][i]), length(x[0])) })
		}, v)
		f.add("determinant(a)", s.one(), func(x [][]float64) []interval { return []interval{exactly(determinant(x[0], n))} }, shape{small, n, n})
	}
	v := small.vector(3)
	f.add("cross(a, b)", v, func(x [][]float64) []interval {
		return mapped(3, func(i int) interval { return exactly(x[0][(i+1)%3]*x[1][(i+2)%3] - x[0][(i+2)%3]*x[1][(i+1)%3]) })
	}, v, v)
	f.add("reflect(a, b)", v, func(x [][]float64) []interval {
		return mapped(3, func(i int) interval { return exactly(x[0][i] - 2*dot(x[0], x[1])*x[1][i]) })
	}, v, v)
	f.add("faceForward(a, b, c)", v, func(x [][]float64) []interval {
		return mapped(3, func(i int) interval { return exactly(x[0][i] * (2*truth(dot(x[1], x[2]) < 0).low - 1)) })
	}, v, v, v)
	unit := s.trying(0, 1, -1, 0.5).vector(2)
	f.add("refract(a, b, c)", unit, func(x [][]float64) []interval {
		ratio, cosine := x[2][0], dot(x[0], x[1])
		k := 1 - ratio*ratio*(1-cosine*cosine)
		return mapped(2, func(i int) interval {
			if k < 0 {
				return exactly(0)
			}
			return in.sub(exactly(ratio*x[0][i]), in.mul(in.add(exactly(ratio*cosine), in.sqrt(exactly(k))), exactly(x[1][i])))
		})
	}, unit, unit, s.trying(0.5, 1, 2).one())
	f.matrices(small)
	return f
}

func (f *family) matrices(s *scalar) {
	wide, tall := shape{s, 3, 2}, shape{s, 4, 3}
	multiply := func(inner int) func([][]float64) []interval {
		return func(x [][]float64) []interval { return product(x[0], x[1], inner) }
	}
	f.add("a * b", shape{s, 4, 2}, multiply(3), wide, tall)
	f.add("a * b", s.vector(2), multiply(3), wide, s.vector(3))
	f.add("a * b", s.vector(4), multiply(3), s.vector(3), tall)
	f.add("a * b", wide, componentwise(6, func(x []float64) interval { return exactly(x[0] * x[1]) }), s.one(), wide)
	f.add("a * b", s.vector(3), componentwise(3, func(x []float64) interval { return exactly(x[0] * x[1]) }), s.vector(3), s.one())
	f.add("a - b", s.vector(3), componentwise(3, func(x []float64) interval { return exactly(x[0] - x[1]) }), s.one(), s.vector(3))
	f.add("a + b", wide, componentwise(6, func(x []float64) interval { return exactly(x[0] + x[1]) }), wide, wide)
	f.add("a - b", wide, componentwise(6, func(x []float64) interval { return exactly(x[0] - x[1]) }), wide, wide)
	f.add("transpose(a)", shape{s, 2, 3}, func(x [][]float64) []interval {
		return mapped(6, func(i int) interval { return exactly(x[0][i%3*2+i/3]) })
	}, wide)
}
