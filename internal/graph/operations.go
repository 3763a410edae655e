package graph

// class says which types an elementwise operation takes and gives.
type class uint8

const (
	arithmetic class = iota // any type; bool counts as i32
	ordering                // any type, unchanged
	floating                // integers become f32
	comparison              // gives bool
	logical                 // takes and gives bool
	bitwise                 // integers and bool only
	composite               // float is a formula of other operations
)

// operation is an elementwise operation.
type operation struct {
	name  string
	class class
	// The WGSL for each type, with $0, $1 and so on for the operands. unsigned defaults to signed, and
	// signed to float.
	float, signed, unsigned string
	// gradient has a [formula] for each operand, separated by semicolons, in the operands a, b and c,
	// the result y and its gradient g. It is empty where the derivative is zero.
	gradient string
}

// Those whose names start with an underscore are for this package only.
var operations = []operation{
	{"add", arithmetic, "$0 + $1", "", "", "g; g"},
	{"sub", arithmetic, "$0 - $1", "", "", "g; negative(g)"},
	{"mul", arithmetic, "$0 * $1", "", "", "mul(g, b); mul(g, a)"},
	{"div", floating, "divide($0, $1)", "", "", "div(g, b); negative(div(mul(g, y), b))"},
	{"pow", arithmetic, "floatPower($0, $1)", "signedPower($0, $1)", "unsignedPower($0, $1)",
		"mul(g, mul(b, pow(a, where(equal(b, 0), 1, sub(b, 1))))); mul(g, mul(y, log(where(equal(a, 0), 1, a))))"},
	{"floorDivide", arithmetic, "floatFloorDivide($0, $1)", "signedFloorDivide($0, $1)", "select($0 / $1, 0u, $1 == 0u)", ""},
	{"mod", arithmetic, "floatRemainder($0, $1)", "select($0 - signedFloorDivide($0, $1) * $1, 0, $1 == 0)", "select($0 % $1, 0u, $1 == 0u)",
		"g; negative(mul(g, floorDivide(a, b)))"},
	{"maximum", ordering, "greatest($0, $1)", "max($0, $1)", "", "mul(g, _share(a, b)); mul(g, _share(b, a))"},
	{"minimum", ordering, "least($0, $1)", "min($0, $1)", "", "mul(g, _share(b, a)); mul(g, _share(a, b))"},
	{"_share", floating, "select(f32($0 > $1), 0.5, $0 == $1)", "", "", ""},
	{"arctan2", floating, "angle($0, $1)", "", "", "div(mul(g, b), add(square(a), square(b))); negative(div(mul(g, a), add(square(a), square(b))))"},

	{"equal", comparison, "u32($0 == $1 && areOrdered($0, $1))", "u32($0 == $1)", "", ""},
	{"less", comparison, "u32($0 < $1 && areOrdered($0, $1))", "u32($0 < $1)", "", ""},
	{"lessEqual", comparison, "u32($0 <= $1 && areOrdered($0, $1))", "u32($0 <= $1)", "", ""},
	{"notEqual", composite, "logicalNot(equal(a, b))", "", "", ""},
	{"greater", composite, "less(b, a)", "", "", ""},
	{"greaterEqual", composite, "lessEqual(b, a)", "", "", ""},
	{"isnan", comparison, "u32(isNaN($0))", "u32($0 != $0)", "", ""},
	{"isinf", comparison, "u32(isInfinite($0))", "u32($0 != $0)", "", ""},
	{"isfinite", comparison, "u32(isFinite32($0))", "u32($0 == $0)", "", ""},
	{"logicalAnd", logical, "$0 & $1", "", "", ""},
	{"logicalOr", logical, "$0 | $1", "", "", ""},
	{"logicalXor", logical, "$0 ^ $1", "", "", ""},
	{"logicalNot", logical, "$0 ^ 1u", "", "", ""},
	{"bitwiseAnd", bitwise, "$0 & $1", "", "", ""},
	{"bitwiseOr", bitwise, "$0 | $1", "", "", ""},
	{"bitwiseXor", bitwise, "$0 ^ $1", "", "", ""},
	{"bitwiseNot", bitwise, "~$0", "", "", ""},
	{"leftShift", bitwise, "", "select($0 << u32($1), 0, u32($1) > 31u)", "select($0 << $1, 0u, $1 > 31u)", ""},
	{"rightShift", bitwise, "", "$0 >> min(u32($1), 31u)", "select($0 >> $1, 0u, $1 > 31u)", ""},
	{"where", ordering, "select($2, $1, $0 != 0u)", "", "", "; where(a, g, 0); where(a, 0, g)"},
	{"clip", composite, "minimum(maximum(a, b), c)", "", "", ""},

	{"negative", arithmetic, "negate($0)", "-$0", "0u - $0", "negative(g)"},
	{"abs", ordering, "fromBits(magnitudeBits($0))", "abs($0)", "", "mul(g, sign(a))"},
	{"sign", arithmetic, "keepNaN($0, sign($0))", "sign($0)", "min($0, 1u)", ""},
	{"floor", ordering, "floor($0)", "$0", "", ""},
	{"ceil", ordering, "ceil($0)", "$0", "", ""},
	{"round", ordering, "round($0)", "$0", "", ""},
	{"trunc", ordering, "trunc($0)", "$0", "", ""},
	{"square", composite, "mul(a, a)", "", "", ""},
	{"reciprocal", composite, "div(1, a)", "", "", ""},
	{"sqrt", floating, "squareRoot($0)", "", "", "div(g, add(y, y))"},
	{"rsqrt", composite, "div(1, sqrt(a))", "", "", ""},
	{"exp", floating, "exponential($0)", "", "", "mul(g, y)"},
	{"exp2", floating, "powerOfTwo($0)", "", "", "mul(g, mul(y, 0.6931471806))"},
	{"expm1", floating, "exponentialLessOne($0)", "", "", "mul(g, exp(a))"},
	{"log", floating, "logarithm($0)", "", "", "div(g, a)"},
	{"log2", floating, "binaryLog($0)", "", "", "div(mul(g, 1.4426950409), a)"},
	{"log10", floating, "binaryLog($0) * 0.3010299957", "", "", "div(mul(g, 0.4342944819), a)"},
	{"log1p", floating, "logOfOnePlus($0)", "", "", "div(g, add(a, 1))"},
	{"sin", floating, "cosineAndSine($0).y", "", "", "mul(g, cos(a))"},
	{"cos", floating, "cosineAndSine($0).x", "", "", "negative(mul(g, sin(a)))"},
	{"tan", floating, "tangent($0)", "", "", "mul(g, add(square(y), 1))"},
	{"arcsin", floating, "angle($0, squareRoot((1.0 - $0) * (1.0 + $0)))", "", "", "mul(g, rsqrt(sub(1, square(a))))"},
	{"arccos", floating, "angle(squareRoot((1.0 - $0) * (1.0 + $0)), $0)", "", "", "negative(mul(g, rsqrt(sub(1, square(a)))))"},
	{"arctan", floating, "angle($0, 1.0)", "", "", "div(g, add(square(a), 1))"},
	{"sinh", floating, "hyperbolicSine($0)", "", "", "mul(g, cosh(a))"},
	{"cosh", floating, "halfExponential($0) + halfExponential(negate($0))", "", "", "mul(g, sinh(a))"},
	{"tanh", floating, "hyperbolicTangent($0)", "", "", "mul(g, sub(1, square(y)))"},
	{"arcsinh", floating, "inverseHyperbolicSine($0)", "", "", "mul(g, rsqrt(add(square(a), 1)))"},
	{"arccosh", floating, "inverseHyperbolicCosine($0)", "", "", "mul(g, rsqrt(sub(square(a), 1)))"},
	{"arctanh", floating, "0.5 * (logOfOnePlus($0) - logOfOnePlus(negate($0)))", "", "", "div(g, sub(1, square(a)))"},
	{"erf", floating, "errorFunction($0)", "", "", "mul(g, mul(exp(negative(square(a))), 1.1283791671))"},
	{"relu", arithmetic, "greatest($0, 0.0)", "max($0, 0)", "$0", "where(greater(a, 0), g, 0)"},
	{"sigmoid", floating, "logistic($0)", "", "", "mul(g, mul(y, sub(1, y)))"},
	{"gelu", composite, "mul(a, _cdf(a))", "", "", ""},
	{"_cdf", floating, "normalCDF($0)", "", "", "mul(g, mul(exp(mul(square(a), -0.5)), 0.3989422804))"},

	{"_bin", floating, "binOf($0, $1, $2, $3)", "", "", ""},
	{"_random", bitwise, "threefry($0, $1, $2)", "", "", ""},
}

// The conversions, by the type that they give. Their WGSL is chosen by the type that they take.
var casts = [...]operation{
	Bool: {float: "u32(magnitudeBits($0) != 0u)", signed: "u32($0 != 0)", unsigned: "min($0, 1u)"},
	U32:  {float: "toUnsigned($0)", signed: "u32($0)"},
	I32:  {float: "toSigned($0)", signed: "i32($0)"},
	F16:  {float: "f32($0)", gradient: "g"},
	F32:  {float: "f32($0)", gradient: "g"},
}

var indexOfPair = operation{float: "i32($0.y)"}

var operationsByName = func() map[string]*operation {
	byName := make(map[string]*operation, len(operations))
	for i := range operations {
		byName[operations[i].name] = &operations[i]
	}
	return byName
}()

// Operations lists the names that [Apply] takes.
func Operations() (names []string) {
	for i := range operations {
		if name := operations[i].name; name[0] != '_' {
			names = append(names, name)
		}
	}
	return names
}

func (op *operation) code(operand DType) string {
	switch {
	case operand <= U32 && op.unsigned != "":
		return op.unsigned
	case operand <= I32 && op.signed != "":
		return op.signed
	}
	return op.float
}
