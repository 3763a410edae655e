//go:build cgo

package shaders_test

import "math"

// An interval holds every result that WGSL allows.
type interval struct{ low, high float64 }

// anything is the result of an overflow, and of a function outside its domain.
var anything = interval{math.Inf(-1), math.Inf(1)}

func exactly(x float64) interval { return interval{x, x} }

func (a interval) or(b interval) interval { return interval{min(a.low, b.low), max(a.high, b.high)} }

func (a interval) holds(x float64) bool { return a == anything || a.low <= x && x <= a.high }

// A format does arithmetic on intervals with the accuracy that WGSL states for one floating-point type.
type format struct {
	// digits counts the bits of a significand, and lowest is the exponent of the smallest normal number.
	digits, lowest int
	largest        float64
	// These are errors: in units of the last place, and then absolute.
	atanULP, expULP                     float64
	sine, logarithm, arcSine, arcCosine float64
}

var (
	single = &format{24, -126, math.MaxFloat32, 4096, 3, 0x1p-11, 0x1p-21, 6.81e-5, 6.77e-5}
	half   = &format{11, -14, 65504, 5, 1, 0x1p-7, 0x1p-7, 3.91e-3, 3.91e-3}
)

func (f *format) smallest() float64 { return math.Ldexp(1, f.lowest) }

func (f *format) ulp(x float64) float64 {
	_, exponent := math.Frexp(max(math.Abs(x), f.smallest()))
	return math.Ldexp(1, exponent-f.digits)
}

func (f *format) nearest(x float64) float64 { return math.RoundToEven(x/f.ulp(x)) * f.ulp(x) }

// within widens x by an absolute error, and then to the numbers of the format. A subnormal one may become zero.
func (f *format) within(x, err float64) interval {
	low, high := x-err, x+err
	if !(low >= -f.largest && high <= f.largest) {
		return anything
	}
	result := interval{math.Floor(low/f.ulp(low)) * f.ulp(low), math.Ceil(high/f.ulp(high)) * f.ulp(high)}
	if result.low < f.smallest() && result.high > -f.smallest() {
		return result.or(exactly(0))
	}
	return result
}

func (f *format) rounded(x float64) interval { return f.within(x, 0) }

func (f *format) ulps(x, count float64) interval { return f.within(x, count*f.ulp(x)) }

// over applies a function that is monotonic on the interval.
func over(a interval, function func(float64) interval) interval {
	if a == anything {
		return anything
	}
	return function(a.low).or(function(a.high))
}

func overBoth(a, b interval, function func(x, y float64) interval) interval {
	return over(a, func(x float64) interval { return over(b, func(y float64) interval { return function(x, y) }) })
}

func (f *format) add(a, b interval) interval {
	return overBoth(a, b, func(x, y float64) interval { return f.rounded(x + y) })
}

func (f *format) sub(a, b interval) interval { return f.add(a, interval{-b.high, -b.low}) }

func (f *format) mul(a, b interval) interval {
	return overBoth(a, b, func(x, y float64) interval { return f.rounded(x * y) })
}

func (f *format) div(a, b interval) interval {
	if b.low < f.smallest() && b.high > -f.smallest() || max(-b.low, b.high) > 1/f.smallest() {
		return anything
	}
	return overBoth(a, b, func(x, y float64) interval { return f.ulps(x/y, 2.5) })
}

func (f *format) inverseSqrt(a interval) interval {
	return over(a, func(x float64) interval { return f.ulps(1/math.Sqrt(x), 2) })
}

func (f *format) sqrt(a interval) interval { return f.div(exactly(1), f.inverseSqrt(a)) }

func (f *format) exponential(function func(float64) float64, a interval) interval {
	return over(a, func(x float64) interval { return f.ulps(function(x), f.expULP+2*math.Abs(x)) })
}

func (f *format) log(function func(float64) float64, a interval) interval {
	return over(a, func(x float64) interval {
		if 0.5 <= x && x <= 2 {
			return f.within(function(x), f.logarithm)
		}
		return f.ulps(function(x), 3)
	})
}

func (f *format) wave(function func(float64) float64, x float64) interval {
	if math.Abs(x) > math.Pi {
		return anything
	}
	return f.within(function(x), f.sine)
}

func (f *format) atan2(y, x interval) interval {
	// The accuracy is stated only for normal numbers.
	if y.low < f.smallest() && y.high > -f.smallest() || x.low < f.smallest() && x.high > -f.smallest() || max(-x.low, x.high) > 1/f.smallest() {
		return anything
	}
	return overBoth(y, x, func(y, x float64) interval { return f.ulps(math.Atan2(y, x), f.atanULP) })
}

// hyperbolic is cosh for a sign of 1, and sinh for -1.
func (f *format) hyperbolic(x, sign float64) interval {
	return f.mul(f.add(f.exponential(math.Exp, exactly(x)), f.mul(exactly(sign), f.exponential(math.Exp, exactly(-x)))), exactly(0.5))
}

// leg is the square root of x² + offset, or with a sign of -1 of offset - x².
func (f *format) leg(x, sign, offset float64) interval {
	return f.sqrt(f.add(f.mul(exactly(sign*x), exactly(x)), exactly(offset)))
}
