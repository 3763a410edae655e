package tensor

import "example.com/weft/internal/graph"

// Add adds y.
func (t *Tensor) Add(y Operand) *Tensor { return t.apply("add", y) }

// Sub subtracts y.
func (t *Tensor) Sub(y Operand) *Tensor { return t.apply("sub", y) }

// Mul multiplies by y.
func (t *Tensor) Mul(y Operand) *Tensor { return t.apply("mul", y) }

// Div divides by y; integers become f32.
func (t *Tensor) Div(y Operand) *Tensor { return t.apply("div", y) }

// Pow raises to the power y.
func (t *Tensor) Pow(y Operand) *Tensor { return t.apply("pow", y) }

// FloorDivide divides by y and rounds down; an integer over 0 is 0.
func (t *Tensor) FloorDivide(y Operand) *Tensor { return t.apply("floorDivide", y) }

// Mod is the remainder of FloorDivide, with the sign of y.
func (t *Tensor) Mod(y Operand) *Tensor { return t.apply("mod", y) }

// Maximum takes the greater of t and y, or NaN.
func (t *Tensor) Maximum(y Operand) *Tensor { return t.apply("maximum", y) }

// Minimum takes the lesser of t and y, or NaN.
func (t *Tensor) Minimum(y Operand) *Tensor { return t.apply("minimum", y) }

// Arctan2 is the angle of the point (y, t).
func (t *Tensor) Arctan2(y Operand) *Tensor { return t.apply("arctan2", y) }

// Equal is t == y.
func (t *Tensor) Equal(y Operand) *Tensor { return t.apply("equal", y) }

// NotEqual is t != y.
func (t *Tensor) NotEqual(y Operand) *Tensor { return t.apply("notEqual", y) }

// Less is t < y.
func (t *Tensor) Less(y Operand) *Tensor { return t.apply("less", y) }

// LessEqual is t <= y.
func (t *Tensor) LessEqual(y Operand) *Tensor { return t.apply("lessEqual", y) }

// Greater is t > y.
func (t *Tensor) Greater(y Operand) *Tensor { return t.apply("greater", y) }

// GreaterEqual is t >= y.
func (t *Tensor) GreaterEqual(y Operand) *Tensor { return t.apply("greaterEqual", y) }

// LogicalAnd is t && y.
func (t *Tensor) LogicalAnd(y Operand) *Tensor { return t.apply("logicalAnd", y) }

// LogicalOr is t || y.
func (t *Tensor) LogicalOr(y Operand) *Tensor { return t.apply("logicalOr", y) }

// LogicalXor is true where just one of t and y is.
func (t *Tensor) LogicalXor(y Operand) *Tensor { return t.apply("logicalXor", y) }

// BitwiseAnd is t & y.
func (t *Tensor) BitwiseAnd(y Operand) *Tensor { return t.apply("bitwiseAnd", y) }

// BitwiseOr is t | y.
func (t *Tensor) BitwiseOr(y Operand) *Tensor { return t.apply("bitwiseOr", y) }

// BitwiseXor is t ^ y.
func (t *Tensor) BitwiseXor(y Operand) *Tensor { return t.apply("bitwiseXor", y) }

// LeftShift is t << y.
func (t *Tensor) LeftShift(y Operand) *Tensor { return t.apply("leftShift", y) }

// RightShift is t >> y.
func (t *Tensor) RightShift(y Operand) *Tensor { return t.apply("rightShift", y) }

// IsNaN finds NaNs.
func (t *Tensor) IsNaN() *Tensor { return t.apply("isnan") }

// IsInf finds infinities.
func (t *Tensor) IsInf() *Tensor { return t.apply("isinf") }

// IsFinite finds what is neither NaN nor infinite.
func (t *Tensor) IsFinite() *Tensor { return t.apply("isfinite") }

// LogicalNot is !t.
func (t *Tensor) LogicalNot() *Tensor { return t.apply("logicalNot") }

// BitwiseNot flips every bit.
func (t *Tensor) BitwiseNot() *Tensor { return t.apply("bitwiseNot") }

// Negative is -t.
func (t *Tensor) Negative() *Tensor { return t.apply("negative") }

// Abs is the absolute value.
func (t *Tensor) Abs() *Tensor { return t.apply("abs") }

// Sign is -1, 0 or 1.
func (t *Tensor) Sign() *Tensor { return t.apply("sign") }

// Floor rounds down.
func (t *Tensor) Floor() *Tensor { return t.apply("floor") }

// Ceil rounds up.
func (t *Tensor) Ceil() *Tensor { return t.apply("ceil") }

// Round rounds to the nearest, with ties to even.
func (t *Tensor) Round() *Tensor { return t.apply("round") }

// Trunc rounds towards 0.
func (t *Tensor) Trunc() *Tensor { return t.apply("trunc") }

// Square is t * t.
func (t *Tensor) Square() *Tensor { return t.apply("square") }

// Reciprocal is 1 / t.
func (t *Tensor) Reciprocal() *Tensor { return t.apply("reciprocal") }

// Sqrt is the square root.
func (t *Tensor) Sqrt() *Tensor { return t.apply("sqrt") }

// Rsqrt is 1 over the square root.
func (t *Tensor) Rsqrt() *Tensor { return t.apply("rsqrt") }

// Exp is e to the t.
func (t *Tensor) Exp() *Tensor { return t.apply("exp") }

// Exp2 is 2 to the t.
func (t *Tensor) Exp2() *Tensor { return t.apply("exp2") }

// Expm1 is Exp less 1, accurate near 0.
func (t *Tensor) Expm1() *Tensor { return t.apply("expm1") }

// Log is the natural logarithm.
func (t *Tensor) Log() *Tensor { return t.apply("log") }

// Log2 is the logarithm to base 2.
func (t *Tensor) Log2() *Tensor { return t.apply("log2") }

// Log10 is the logarithm to base 10.
func (t *Tensor) Log10() *Tensor { return t.apply("log10") }

// Log1p is the logarithm of 1 + t, accurate near 0.
func (t *Tensor) Log1p() *Tensor { return t.apply("log1p") }

// Sin is the sine.
func (t *Tensor) Sin() *Tensor { return t.apply("sin") }

// Cos is the cosine.
func (t *Tensor) Cos() *Tensor { return t.apply("cos") }

// Tan is the tangent.
func (t *Tensor) Tan() *Tensor { return t.apply("tan") }

// Arcsin inverts Sin.
func (t *Tensor) Arcsin() *Tensor { return t.apply("arcsin") }

// Arccos inverts Cos.
func (t *Tensor) Arccos() *Tensor { return t.apply("arccos") }

// Arctan inverts Tan.
func (t *Tensor) Arctan() *Tensor { return t.apply("arctan") }

// Sinh is the hyperbolic sine.
func (t *Tensor) Sinh() *Tensor { return t.apply("sinh") }

// Cosh is the hyperbolic cosine.
func (t *Tensor) Cosh() *Tensor { return t.apply("cosh") }

// Tanh is the hyperbolic tangent.
func (t *Tensor) Tanh() *Tensor { return t.apply("tanh") }

// Arcsinh inverts Sinh.
func (t *Tensor) Arcsinh() *Tensor { return t.apply("arcsinh") }

// Arccosh inverts Cosh.
func (t *Tensor) Arccosh() *Tensor { return t.apply("arccosh") }

// Arctanh inverts Tanh.
func (t *Tensor) Arctanh() *Tensor { return t.apply("arctanh") }

// Erf is the error function.
func (t *Tensor) Erf() *Tensor { return t.apply("erf") }

// Relu is the greater of t and 0.
func (t *Tensor) Relu() *Tensor { return t.apply("relu") }

// Sigmoid is 1 / (1 + exp(-t)).
func (t *Tensor) Sigmoid() *Tensor { return t.apply("sigmoid") }

// Gelu is t times the normal distribution function of t.
func (t *Tensor) Gelu() *Tensor { return t.apply("gelu") }

// Where takes yes where t is true, and no elsewhere.
func (t *Tensor) Where(yes, no Operand) *Tensor { return t.apply("where", yes, no) }

// Clip keeps values from low to high.
func (t *Tensor) Clip(low, high Operand) *Tensor { return t.apply("clip", low, high) }

// Cast converts the elements. Floats round towards 0 and saturate as integers, and NaN becomes 0.
func (t *Tensor) Cast(dtype DType) *Tensor {
	return t.derive("cast", func(c *call, x *node) *node { return graph.Cast(x, dtype.check(c.Graph)) })
}
