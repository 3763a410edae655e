package lower

import (
	"math"

	"example.com/weft/internal/shader/flat"
)

// The elementary functions. Each brings its argument into a short range, where a Taylor series has
// the accuracy of an f32. None branches, so all work on four lanes at once.

func (l *lowerer) add(x, y *flat.Value) *flat.Value { return l.Op(flat.FAdd, x, y) }
func (l *lowerer) sub(x, y *flat.Value) *flat.Value { return l.Op(flat.FSub, x, y) }
func (l *lowerer) mul(x, y *flat.Value) *flat.Value { return l.Op(flat.FMul, x, y) }
func (l *lowerer) div(x, y *flat.Value) *flat.Value { return l.Op(flat.FDiv, x, y) }

func (l *lowerer) plus(x *flat.Value, c float64) *flat.Value  { return l.add(x, l.Float(c)) }
func (l *lowerer) scale(x *flat.Value, c float64) *flat.Value { return l.mul(x, l.Float(c)) }
func (l *lowerer) below(x *flat.Value, c float64) *flat.Value { return l.Op(flat.FLt, x, l.Float(c)) }

func (l *lowerer) pick(condition, ifTrue, ifFalse *flat.Value) *flat.Value {
	return l.Op(flat.Select, condition, ifTrue, ifFalse)
}

// clamp keeps a NaN.
func (l *lowerer) clamp(x *flat.Value, low, high float64) *flat.Value {
	return l.Op(flat.FMin, l.Op(flat.FMax, x, l.Float(low)), l.Float(high))
}

func (l *lowerer) isFinite(x *flat.Value) *flat.Value {
	return l.below(l.Op(flat.FAbs, x), math.Inf(1))
}

// withSign takes a size that is not negative.
func (l *lowerer) withSign(size, like *flat.Value) *flat.Value {
	return l.Op(flat.AsFloat, l.Op(flat.Or, l.Op(flat.AsInt, size), l.mask(l.Op(flat.AsInt, like), signBit)))
}

// polynomial takes the coefficients from the constant one up.
func (l *lowerer) polynomial(x *flat.Value, coefficients ...float64) *flat.Value {
	last := len(coefficients) - 1
	total := l.Float(coefficients[last])
	for i := last - 1; i >= 0; i-- {
		total = l.plus(l.mul(x, total), coefficients[i])
	}
	return total
}

// oddSeries is x + c₀x³ + c₁x⁵ + ….
func (l *lowerer) oddSeries(x *flat.Value, coefficients ...float64) *flat.Value {
	square := l.mul(x, x)
	return l.add(x, l.mul(l.mul(x, square), l.polynomial(square, coefficients...)))
}

// nearestWhole rounds a number below 2²², and gives it as an integer too. Adding 1.5 × 2²³ leaves it in the low bits.
func (l *lowerer) nearestWhole(x *flat.Value) (float, integer *flat.Value) {
	const shift = 0x1.8p23
	shifted := l.plus(x, shift)
	return l.plus(shifted, -shift), l.Op(flat.Sub, l.Op(flat.AsInt, shifted), l.Op(flat.AsInt, l.Float(shift)))
}

// minusMultiple is x − n × c. It takes c in parts of 8 bits, whose products with n are exact, and then the rest.
func (l *lowerer) minusMultiple(x, n *flat.Value, c float64, shortParts int) *flat.Value {
	for range shortParts {
		part := float64(math.Float32frombits(math.Float32bits(float32(c)) &^ 0xffff))
		x, c = l.sub(x, l.scale(n, part)), c-part
	}
	return l.sub(x, l.scale(n, c))
}

func (l *lowerer) powerOfTwo(n *flat.Value) *flat.Value {
	return l.Op(flat.AsFloat, l.shiftLeft(l.Op(flat.Add, n, l.Int(exponentBias)), mantissaBits))
}

// timesPowerOfTwo takes n from -252 to 254, and so needs two factors.
func (l *lowerer) timesPowerOfTwo(x, n *flat.Value) *flat.Value {
	half := l.Op(flat.ShrS, n, l.Int(1))
	return l.mul(l.mul(x, l.powerOfTwo(half)), l.powerOfTwo(l.Op(flat.Sub, n, half)))
}

func (l *lowerer) ldexp(x, n *flat.Value) *flat.Value {
	n = l.Op(flat.MinS, l.Op(flat.MaxS, n, l.Int(-300)), l.Int(300))
	quarter := l.Op(flat.ShrS, n, l.Int(2))
	return l.timesPowerOfTwo(l.mul(x, l.powerOfTwo(quarter)), l.Op(flat.Sub, n, quarter))
}

// split returns a size as a mantissa, from low to twice that, and a power of two.
func (l *lowerer) split(size *flat.Value, low float64) (mantissa, exponent *flat.Value) {
	subnormal := l.below(size, 0x1p-126)
	bits := l.Op(flat.AsInt, l.pick(subnormal, l.scale(size, 1<<mantissaBits), size))
	exponent = l.Op(flat.ShrS, l.Op(flat.Sub, bits, l.Op(flat.AsInt, l.Float(low))), l.Int(mantissaBits))
	mantissa = l.Op(flat.AsFloat, l.Op(flat.Sub, bits, l.shiftLeft(exponent, mantissaBits)))
	return mantissa, l.Op(flat.Sub, exponent, l.pick(subnormal, l.Int(mantissaBits), l.Int(0)))
}

func (l *lowerer) frexp(x *flat.Value) (fraction, exponent *flat.Value) {
	mantissa, exponent := l.split(l.Op(flat.FAbs, x), 0.5)
	ordinary := l.Op(flat.And, l.isFinite(x), l.Op(flat.FNe, x, l.Float(0)))
	return l.pick(ordinary, l.withSign(mantissa, x), x), l.pick(ordinary, exponent, l.Int(0))
}

func (l *lowerer) expNearZero(x *flat.Value) *flat.Value {
	return l.polynomial(x, 1, 1, 1.0/2, 1.0/6, 1.0/24, 1.0/120, 1.0/720, 1.0/5040)
}

func (l *lowerer) exp(x *flat.Value) *flat.Value {
	x = l.clamp(x, -105, 89)
	n, exponent := l.nearestWhole(l.scale(x, math.Log2E))
	return l.timesPowerOfTwo(l.expNearZero(l.minusMultiple(x, n, math.Ln2, 1)), exponent)
}

func (l *lowerer) exp2(x *flat.Value) *flat.Value {
	x = l.clamp(x, -151, 129)
	n, exponent := l.nearestWhole(x)
	return l.timesPowerOfTwo(l.expNearZero(l.scale(l.sub(x, n), math.Ln2)), exponent)
}

// logarithm is the natural one of the mantissa, times perUnit, plus the exponent times perDoubling.
func (l *lowerer) logarithm(x *flat.Value, perUnit, perDoubling float64) *flat.Value {
	mantissa, exponent := l.split(x, math.Sqrt2/2)
	ratio := l.div(l.plus(mantissa, -1), l.plus(mantissa, 1))
	series := l.oddSeries(ratio, 1.0/3, 1.0/5, 1.0/7, 1.0/9)
	result := l.add(l.scale(series, 2*perUnit), l.scale(l.Op(flat.FloatOfS, exponent), perDoubling))
	unusual := l.pick(l.below(x, 0), l.Float(math.NaN()), l.pick(l.Op(flat.FEq, x, l.Float(0)), l.Float(math.Inf(-1)), x))
	return l.pick(l.Op(flat.And, l.Op(flat.FLt, l.Float(0), x), l.below(x, math.Inf(1))), result, unusual)
}

func (l *lowerer) log(x *flat.Value) *flat.Value  { return l.logarithm(x, 1, math.Ln2) }
func (l *lowerer) log2(x *flat.Value) *flat.Value { return l.logarithm(x, math.Log2E, 1) }

// logOfOnePlus corrects for the rounding of 1 + x.
func (l *lowerer) logOfOnePlus(x *flat.Value) *flat.Value {
	sum := l.plus(x, 1)
	correction := l.div(l.sub(x, l.plus(sum, -1)), sum)
	return l.add(l.log(sum), l.pick(l.isFinite(correction), correction, l.Float(0)))
}

func (l *lowerer) pow(x, y *flat.Value) *flat.Value {
	// GPUs' compilers multiply too, and kernels rely on that to square negative numbers.
	const mostHalves = 8
	if bits, isConstant := y.Constant(); isConstant {
		halves := 2 * float64(math.Float32frombits(bits))
		if halves == math.Trunc(halves) && halves != 0 && math.Abs(halves) <= mostHalves {
			return l.powerOfHalves(x, int(halves))
		}
	}
	return l.pick(l.Op(flat.FEq, y, l.Float(0)), l.Float(1), l.exp2(l.mul(y, l.log2(x))))
}

func (l *lowerer) powerOfHalves(x *flat.Value, halves int) *flat.Value {
	if halves < 0 {
		return l.div(l.Float(1), l.powerOfHalves(x, -halves))
	}
	power := l.Float(1)
	if halves%2 == 1 {
		power = l.Op(flat.Sqrt, x)
	}
	for range halves / 2 {
		power = l.mul(x, power)
	}
	return power
}

// sine is that of x plus some quarter turns.
func (l *lowerer) sine(x *flat.Value, quarters int) *flat.Value {
	n := l.Op(flat.Nearest, l.scale(x, 2/math.Pi))
	_, quadrant := l.nearestWhole(n)
	quadrant = l.Op(flat.Add, quadrant, l.Int(quarters))
	// Far from zero the angle means nothing, but its sine stays a sine.
	angle := l.clamp(l.minusMultiple(x, n, math.Pi/2, 3), -1, 1)
	sin := l.oddSeries(angle, -1.0/6, 1.0/120, -1.0/5040, 1.0/362880)
	cos := l.polynomial(l.mul(angle, angle), 1, -1.0/2, 1.0/24, -1.0/720, 1.0/40320, -1.0/3628800)
	result := l.pick(l.Op(flat.Eq, l.mask(quadrant, 1), l.Int(0)), sin, cos)
	return l.Op(flat.AsFloat, l.Op(flat.Xor, l.Op(flat.AsInt, result), l.shiftLeft(l.mask(quadrant, 2), 30)))
}

func (l *lowerer) atan2(y, x *flat.Value) *flat.Value {
	across, up := l.Op(flat.FAbs, x), l.Op(flat.FAbs, y)
	steep := l.Op(flat.FLt, across, up)
	slope := l.div(l.pick(steep, across, up), l.pick(steep, up, across))
	// This keeps 0 / 0 and ∞ / ∞ from giving NaN.
	slope = l.pick(l.Op(flat.FEq, across, up), l.pick(l.Op(flat.FEq, up, l.Float(0)), l.Float(0), l.Float(1)), slope)

	shallow := l.below(slope, math.Sqrt2-1)
	slope = l.pick(shallow, slope, l.div(l.plus(slope, -1), l.plus(slope, 1)))
	angle := l.oddSeries(slope, -1.0/3, 1.0/5, -1.0/7, 1.0/9, -1.0/11, 1.0/13, -1.0/15, 1.0/17)
	angle = l.add(angle, l.pick(shallow, l.Float(0), l.Float(math.Pi/4)))
	angle = l.pick(steep, l.sub(l.Float(math.Pi/2), angle), angle)
	angle = l.pick(l.Op(flat.LtS, l.Op(flat.AsInt, x), l.Int(0)), l.sub(l.Float(math.Pi), angle), angle)
	return l.withSign(angle, y)
}

// otherLeg is √(1 − x²).
func (l *lowerer) otherLeg(x *flat.Value) *flat.Value {
	return l.Op(flat.Sqrt, l.mul(l.sub(l.Float(1), x), l.plus(x, 1)))
}

// halfExp is eˣ / 2 for the size of x, and is finite wherever that is.
func (l *lowerer) halfExp(x *flat.Value) *flat.Value {
	root := l.exp(l.scale(l.Op(flat.FAbs, x), 0.5))
	return l.mul(l.scale(root, 0.5), root)
}

func (l *lowerer) cosh(x *flat.Value) *flat.Value {
	return l.add(l.halfExp(x), l.div(l.Float(0.25), l.halfExp(x)))
}

func (l *lowerer) sinh(x *flat.Value) *flat.Value {
	far := l.withSign(l.sub(l.halfExp(x), l.div(l.Float(0.25), l.halfExp(x))), x)
	return l.pick(l.below(l.Op(flat.FAbs, x), 1), l.oddSeries(x, 1.0/6, 1.0/120, 1.0/5040, 1.0/362880), far)
}

func (l *lowerer) tanh(x *flat.Value) *flat.Value {
	size := l.Op(flat.FAbs, x)
	far := l.withSign(l.sub(l.Float(1), l.div(l.Float(2), l.plus(l.exp(l.scale(size, 2)), 1))), x)
	return l.pick(l.below(size, 0.375), l.oddSeries(x, -1.0/3, 2.0/15, -17.0/315, 62.0/2835, -1382.0/155925), far)
}

// pastOne is where x² ± 1 is x² for an f32, and the inverse hyperbolic functions are log 2x.
const pastOne = 1 << 12

func (l *lowerer) asinh(x *flat.Value) *flat.Value {
	size := l.Op(flat.FAbs, x)
	square := l.mul(size, size)
	near := l.logOfOnePlus(l.add(size, l.div(square, l.plus(l.Op(flat.Sqrt, l.plus(square, 1)), 1))))
	return l.withSign(l.pick(l.below(size, pastOne), near, l.plus(l.log(size), math.Ln2)), x)
}

func (l *lowerer) acosh(x *flat.Value) *flat.Value {
	excess := l.plus(x, -1)
	near := l.logOfOnePlus(l.add(excess, l.mul(l.Op(flat.Sqrt, excess), l.Op(flat.Sqrt, l.plus(x, 1)))))
	return l.pick(l.below(x, pastOne), near, l.plus(l.log(x), math.Ln2))
}

func (l *lowerer) atanh(x *flat.Value) *flat.Value {
	size := l.Op(flat.FAbs, x)
	return l.withSign(l.scale(l.logOfOnePlus(l.div(l.scale(size, 2), l.sub(l.Float(1), size))), 0.5), x)
}
