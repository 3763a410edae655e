package primitive

// The functions. They are NumPy's, unless a comment says what they are.
const (
	Add Function = iota
	Sub
	Mul
	Div
	Pow
	FloorDivide
	Mod
	Maximum
	Minimum
	Arctan2

	Equal
	Less
	LessEqual
	IsNaN
	IsInf
	IsFinite
	LogicalAnd
	LogicalOr
	LogicalXor
	LogicalNot
	BitwiseAnd
	BitwiseOr
	BitwiseXor
	BitwiseNot
	LeftShift
	RightShift
	Where // of a condition and two choices

	Negative
	Abs
	Sign
	Floor
	Ceil
	Round
	Trunc
	Sqrt
	Exp
	Exp2
	Expm1
	Log
	Log2
	Log10
	Log1p
	Sin
	Cos
	Tan
	Arcsin
	Arccos
	Arctan
	Sinh
	Cosh
	Tanh
	Arcsinh
	Arccosh
	Arctanh
	Erf
	Relu
	Sigmoid
	Softplus

	NormalCDF // the standard normal distribution function
	Pinned    // its operand, computed as written even where a compiler reassociates
	Bin       // of x, low, high and count: the histogram bin of x, or -1
	Threefry  // of a counter and two keys: a random word
	Scale     // of two random words and a last value: a random u32 from 0 to that
	share     // the first operand's share in the greater of two
	times     // a gradient times a slope: 0 if the gradient is, even where the slope is NaN
	over      // the same for a gradient over a divisor

	functionCount
)

type function struct {
	name  string
	class class
	// cost is as in [codegen.Fused]. A function with a loop counts as far more than its length.
	cost int
	code code
}

var functions = [functionCount]function{
	Add:         {"add", arithmetic, 1, code{float: "$0 + $1"}},
	Sub:         {"sub", arithmetic, 1, code{float: "$0 - $1"}},
	Mul:         {"mul", arithmetic, 1, code{float: "$0 * $1"}},
	Div:         {"div", floating, 2, code{float: "divide($0, $1)"}},
	Pow:         {"pow", arithmetic, 64, code{float: "floatPower($0, $1)", signed: "signedPower($0, $1)", unsigned: "unsignedPower($0, $1)"}},
	FloorDivide: {"floorDivide", arithmetic, 64, code{float: "floatFloorDivide($0, $1)", signed: "signedFloorDivide($0, $1)", unsigned: "select($0 / $1, 0u, $1 == 0u)"}},
	Mod:         {"mod", arithmetic, 64, code{float: "floatRemainder($0, $1)", signed: "select($0 - signedFloorDivide($0, $1) * $1, 0, $1 == 0)", unsigned: "select($0 % $1, 0u, $1 == 0u)"}},
	Maximum:     {"maximum", ordering, 1, code{float: "greatest($0, $1)", signed: "max($0, $1)"}},
	Minimum:     {"minimum", ordering, 1, code{float: "least($0, $1)", signed: "min($0, $1)"}},
	Arctan2:     {"arctan2", floating, 16, code{float: "angle($0, $1)"}},

	Equal:      {"equal", comparison, 1, code{float: "u32(($0 == $1) & areOrdered($0, $1))", signed: "u32($0 == $1)"}},
	Less:       {"less", comparison, 1, code{float: "u32(($0 < $1) & areOrdered($0, $1))", signed: "u32($0 < $1)"}},
	LessEqual:  {"lessEqual", comparison, 1, code{float: "u32(($0 <= $1) & areOrdered($0, $1))", signed: "u32($0 <= $1)"}},
	IsNaN:      {"isnan", comparison, 1, code{float: "u32(isNaN($0))", signed: "u32($0 != $0)"}},
	IsInf:      {"isinf", comparison, 1, code{float: "u32(isInfinite($0))", signed: "u32($0 != $0)"}},
	IsFinite:   {"isfinite", comparison, 1, code{float: "u32(isFinite32($0))", signed: "u32($0 == $0)"}},
	LogicalAnd: {"logicalAnd", logical, 1, code{float: "$0 & $1"}},
	LogicalOr:  {"logicalOr", logical, 1, code{float: "$0 | $1"}},
	LogicalXor: {"logicalXor", logical, 1, code{float: "$0 ^ $1"}},
	LogicalNot: {"logicalNot", logical, 1, code{float: "$0 ^ 1u"}},
	BitwiseAnd: {"bitwiseAnd", bitwise, 1, code{signed: "$0 & $1"}},
	BitwiseOr:  {"bitwiseOr", bitwise, 1, code{signed: "$0 | $1"}},
	BitwiseXor: {"bitwiseXor", bitwise, 1, code{signed: "$0 ^ $1"}},
	BitwiseNot: {"bitwiseNot", bitwise, 1, code{signed: "~$0"}},
	LeftShift:  {"leftShift", shifting, 1, code{signed: "select($0 << u32($1), 0, u32($1) > 31u)", unsigned: "select($0 << $1, 0u, $1 > 31u)"}},
	RightShift: {"rightShift", shifting, 1, code{signed: "$0 >> min(u32($1), 31u)", unsigned: "select($0 >> $1, 0u, $1 > 31u)"}},
	Where:      {"where", ordering, 1, code{float: "select($2, $1, $0 != 0u)"}},

	Negative: {"negative", arithmetic, 1, code{float: "negate($0)", signed: "-$0", unsigned: "0u - $0"}},
	Abs:      {"abs", ordering, 1, code{float: "fromBits(magnitudeBits($0))", signed: "abs($0)"}},
	Sign:     {"sign", arithmetic, 1, code{float: "keepNaN($0, sign($0))", signed: "sign($0)", unsigned: "min($0, 1u)"}},
	Floor:    {"floor", ordering, 1, code{float: "floor($0)", signed: "$0"}},
	Ceil:     {"ceil", ordering, 1, code{float: "ceil($0)", signed: "$0"}},
	Round:    {"round", ordering, 1, code{float: "round($0)", signed: "$0"}},
	Trunc:    {"trunc", ordering, 1, code{float: "trunc($0)", signed: "$0"}},
	Sqrt:     {"sqrt", floating, 2, code{float: "squareRoot($0)"}},
	Exp:      {"exp", floating, 2, code{float: "exponential($0)"}},
	Exp2:     {"exp2", floating, 2, code{float: "powerOfTwo($0)"}},
	Expm1:    {"expm1", floating, 6, code{float: "exponentialLessOne($0)"}},
	Log:      {"log", floating, 6, code{float: "logarithm($0)"}},
	Log2:     {"log2", floating, 6, code{float: "binaryLog($0)"}},
	Log10:    {"log10", floating, 6, code{float: "binaryLog($0) * 0.3010299957"}},
	Log1p:    {"log1p", floating, 10, code{float: "logOfOnePlus($0)"}},
	Sin:      {"sin", floating, 28, code{float: "cosineAndSine($0).y"}},
	Cos:      {"cos", floating, 28, code{float: "cosineAndSine($0).x"}},
	Tan:      {"tan", floating, 28, code{float: "tangent($0)"}},
	Arcsin:   {"arcsin", floating, 18, code{float: "angle($0, otherSide($0))"}},
	Arccos:   {"arccos", floating, 18, code{float: "angle(otherSide($0), $0)"}},
	Arctan:   {"arctan", floating, 16, code{float: "angle($0, 1.0)"}},
	Sinh:     {"sinh", floating, 10, code{float: "hyperbolicSine($0)"}},
	Cosh:     {"cosh", floating, 5, code{float: "halfExponential($0) + halfExponential(negate($0))"}},
	Tanh:     {"tanh", floating, 9, code{float: "hyperbolicTangent($0)"}},
	Arcsinh:  {"arcsinh", floating, 20, code{float: "inverseHyperbolicSine($0)"}},
	Arccosh:  {"arccosh", floating, 20, code{float: "inverseHyperbolicCosine($0)"}},
	Arctanh:  {"arctanh", floating, 20, code{float: "0.5 * (logOfOnePlus($0) - logOfOnePlus(negate($0)))"}},
	Erf:      {"erf", floating, 10, code{float: "errorFunction($0)"}},
	Relu:     {"relu", arithmetic, 1, code{float: "greatest($0, 0.0)", signed: "max($0, 0)", unsigned: "$0"}},
	Sigmoid:  {"sigmoid", floating, 4, code{float: "logistic($0)"}},
	Softplus: {"softplus", floating, 14, code{float: "greatest($0, 0.0) + logOfOnePlus(exponential(negate(abs($0))))"}},

	NormalCDF: {"normalCDF", floating, 8, code{float: "normalCDF($0)"}},
	Pinned:    {"pinned", floating, 1, code{float: "pinned($0)"}},
	Bin:       {"bin", placing, 6, code{float: "binOf($0, $1, $2, $3)"}},
	Threefry:  {"threefry", bitwise, 32, code{signed: "threefry($0, $1, $2)"}},
	Scale:     {"scale", bitwise, 12, code{signed: "scaleWords($0, $1, $2)"}},
	share:     {"share", floating, 1, code{float: "select(f32($0 > $1), 0.5, $0 == $1)"}},
	times:     {"times", floating, 1, code{float: "unlessMasked($0, $0 * $1)"}},
	over:      {"over", floating, 2, code{float: "unlessMasked($0, divide($0, $1))"}},
}
