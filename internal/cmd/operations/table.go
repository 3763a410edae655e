//go:build !js

package main

// table lists every tensor operation. After changing it, run "./build.sh api".
var table = []operation{
	binary("add", "adds y").byFunction(),
	binary("sub", "subtracts y").byFunction(),
	binary("mul", "multiplies by y").byFunction(),
	binary("div", "divides by y; integers become f32").byFunction(),
	binary("pow", "raises to the power y"),
	binary("floorDivide", "divides by y and rounds down; an integer over 0 is 0").byFunction(),
	binary("mod", "is the remainder of a floor division, with the sign of y").byFunction(),
	binary("maximum", "takes the greater of the value and y, or NaN").byFunction(),
	binary("minimum", "takes the lesser of the value and y, or NaN").byFunction(),
	binary("arctan2", "is the angle of the point whose height is the value, and whose other coordinate is y").byFunction(),

	binary("equal", "is true where the value equals y"),
	binary("notEqual", "is true where the value differs from y"),
	binary("less", "is true where the value is less than y"),
	binary("lessEqual", "is true where the value is at most y"),
	binary("greater", "is true where the value is greater than y"),
	binary("greaterEqual", "is true where the value is at least y"),
	unary("isnan", "finds NaNs").inGo("IsNaN").byFunction(),
	unary("isinf", "finds infinities").inGo("IsInf").byFunction(),
	unary("isfinite", "finds what is neither NaN nor infinite").inGo("IsFinite").byFunction(),

	binary("logicalAnd", "is true where both the value and y are").byFunction(),
	binary("logicalOr", "is true where the value or y is").byFunction(),
	binary("logicalXor", "is true where just one of the value and y is").byFunction(),
	unary("logicalNot", "is true where the value is not").byFunction(),
	binary("bitwiseAnd", "keeps the bits that y has too").byFunction(),
	binary("bitwiseOr", "adds the bits of y").byFunction(),
	binary("bitwiseXor", "flips the bits that y has").byFunction(),
	unary("bitwiseNot", "flips every bit").byFunction(),
	binary("leftShift", "moves the bits up by y").byFunction(),
	binary("rightShift", "moves the bits down by y").byFunction(),

	unary("negative", "changes the sign").byFunction(),
	unary("abs", "is the absolute value").byFunction(),
	unary("sign", "is -1, 0 or 1").byFunction(),
	unary("floor", "rounds down").byFunction(),
	unary("ceil", "rounds up").byFunction(),
	unary("round", "rounds to the nearest, with ties to even").byFunction(),
	unary("trunc", "rounds towards 0").byFunction(),
	unary("square", "multiplies the value by itself").by("primitive.Square"),
	unary("reciprocal", "is 1 over the value"),
	unary("sqrt", "is the square root").byFunction(),
	unary("rsqrt", "is 1 over the square root"),
	unary("exp", "raises e to the value").byFunction(),
	unary("exp2", "raises 2 to the value").byFunction(),
	unary("expm1", "is the exponential less 1, accurate near 0").byFunction(),
	unary("log", "is the natural logarithm").byFunction(),
	unary("log2", "is the logarithm to base 2").byFunction(),
	unary("log10", "is the logarithm to base 10").byFunction(),
	unary("log1p", "is the logarithm of 1 plus the value, accurate near 0").byFunction(),
	unary("sin", "is the sine").byFunction(),
	unary("cos", "is the cosine").byFunction(),
	unary("tan", "is the tangent").byFunction(),
	unary("arcsin", "inverts the sine").byFunction(),
	unary("arccos", "inverts the cosine").byFunction(),
	unary("arctan", "inverts the tangent").byFunction(),
	unary("sinh", "is the hyperbolic sine").byFunction(),
	unary("cosh", "is the hyperbolic cosine").byFunction(),
	unary("tanh", "is the hyperbolic tangent").byFunction(),
	unary("arcsinh", "inverts the hyperbolic sine").byFunction(),
	unary("arccosh", "inverts the hyperbolic cosine").byFunction(),
	unary("arctanh", "inverts the hyperbolic tangent").byFunction(),
	unary("erf", "is the error function").byFunction(),
	unary("relu", "is the greater of the value and 0").byFunction(),
	unary("sigmoid", "is 1 / (1 + exp(-x))").byFunction(),
	unary("gelu", "is the value times its normal distribution function"),

	method("where", "takes yes where the value is true, and no elsewhere", arg("yes", operand), arg("no", operand)).byFunction(),
	method("clip", "keeps values from low to high", arg("low", operand), arg("high", operand)),
	method("cast", "converts the elements. Floats round towards 0 and saturate as integers, and NaN becomes 0", arg("dtype", dtype)).by("primitive.Cast"),
	method("stopGradient", "is the same value, as a constant for differentiation").by("primitive.StopGradient"),

	method("reshape", "gives the same elements another shape, in which one size may be -1", arg("shape", shape)),
	method("transpose", "puts the axes in the given order, or reverses them", arg("axes", allAxes)),
	method("broadcastTo", "repeats the value to fill a shape", arg("shape", shape)).by("primitive.BroadcastTo"),
	method("expandDims", "adds an axis of size 1", arg("axis", integer)),
	method("squeeze", "removes axes of size 1: those given, or else all", arg("axes", allAxes)),
	method("flip", "reverses the axes given, or else all", arg("axes", allAxes)),
	method("slice", "takes a range of each leading axis: `t.slice([1, -1], null, 0)` is Python's `t[1:-1, :, 0]`", arg("ranges", ranges)).ownGo(),
	method("pad", "adds a value around the elements. `widths` is one number for all sides, or `[before, after]` for each axis",
		arg("widths", widths), arg("value", number).or("0")).ownGo(),

	method("gather", "picks places along an axis, as NumPy's take does. A place outside gives NaN, or 0 for integers",
		arg("indices", indices), arg("axis", integer).or("0")),
	method("takeAlongAxis", "picks, for each element of indices, that place along an axis", arg("indices", indices), arg("axis", integer).or("-1")),
	method("scatterAdd", "is the value with terms added at the places that a gather would pick. Places outside are dropped",
		arg("indices", indices), arg("terms", operand), arg("axis", integer).or("0")),
	method("compact", "moves the elements where mask is true to the front of a flat tensor of the same size, with zeros after them, and counts them",
		arg("mask", tensor)).giving("values", "count"),

	reduction("sum", "adds up"),
	reduction("prod", "multiplies"),
	reduction("mean", "averages"),
	reduction("max", "takes the greatest value, or NaN,"),
	reduction("min", "takes the least value, or NaN,"),
	reduction("argmax", "gives the first place of the greatest value, as a flat index,").inGo("ArgMax"),
	reduction("argmin", "gives the first place of the least value, as a flat index,").inGo("ArgMin"),
	reduction("any", "tells whether some value is true"),
	reduction("all", "tells whether every value is true"),
	reduction("logsumexp", "is the logarithm of the sum of exponentials, without overflow,").inGo("LogSumExp"),
	method("variance", "is the mean squared deviation along the axes given, or else all, with ddof taken off the count",
		arg("axes", allAxes), option("ddof", count).or("0"), option("keepDims", keepDims)),

	method("softmax", "makes the values along axes, by default the last, positive with a sum of 1", arg("axes", lastAxis)),
	method("logSoftmax", "is the logarithm of the softmax, without its underflow", arg("axes", lastAxis)),
	method("layerNorm", "gives the values along axes, by default the last, a mean of 0 and a variance of 1. A scale and a shift after it fuse into it",
		arg("axes", lastAxis), option("epsilon", number).or("1e-5")),
	method("cumsum", "gives running sums along an axis", arg("axis", optionalInteger)).noting("Without an axis, it runs through all the elements in order."),
	method("sort", "sorts along an axis. It is stable, and NaN is the greatest value", arg("axis", integer).or("-1"), option("descending", descending)),
	method("argsort", "gives the places that a sort takes its values from", arg("axis", integer).or("-1"), option("descending", descending)).inGo("ArgSort"),
	method("topk", "gives the k greatest values along an axis, greatest first, and their places",
		arg("k", count), arg("axis", integer).or("-1")).inGo("TopK").giving("values", "indices"),
	method("histogram", "counts, or sums weights, in equal bins: by default over the range of the data",
		option("bins", count).or("10"), option("range", edges), option("weights", optionalTensor)).ownGo(),

	method("matmul", "multiplies matrices. A vector counts as a matrix, and batches broadcast", arg("y", tensor)),
	method("conv2d", "correlates `[batch, channels, height, width]` with filters of `[outputs, channels / groups, height, width]`",
		arg("filters", tensor), option("stride", pair).or("1"), option("padding", pair).or("0"), option("dilation", pair).or("1"),
		option("groups", count).or("1")).inGo("Conv2D").ownGo(),
	pooling("maxPool2d", "takes the greatest value of each window").inGo("MaxPool2D").ownGo(),
	pooling("avgPool2d", "averages each window, in which padding counts as zeros").inGo("AvgPool2D").ownGo(),
	method("fft", "transforms complex numbers held as [..., length, 2], real part first. The length is a power of two").inGo("FFT"),
	method("ifft", "inverts the Fourier transform").inGo("IFFT"),

	function("zeros", "repeats 0", arg("shape", shape), dtypeOption),
	function("ones", "repeats 1", arg("shape", shape), dtypeOption),
	function("full", "repeats a value", arg("shape", shape), arg("value", number), dtypeOption).by("primitive.Full"),
	function("arange", "counts from start up to but not including stop", arg("start", number), arg("stop", number), arg("step", number), dtypeOption).ownScript(),
	function("linspace", "gives evenly spaced values from start to stop, both included",
		arg("", device), arg("start", number), arg("stop", number), arg("count", count), dtypeOption),
	function("eye", "has ones on its diagonal", arg("rows", count), arg("columns", optionalCount), dtypeOption),
	random("uniform", "gives values from 0 up to but not including 1").inGo("RandomUniform").by("ops.Uniform"),
	random("normal", "gives values with a mean of 0 and a variance of 1").inGo("RandomNormal").by("ops.Normal"),
	function("concat", "joins tensors along an axis", arg("parts", tensors), arg("axis", integer).or("0")),
	function("stack", "joins tensors of one shape along a new axis", arg("parts", tensors), arg("axis", integer).or("0")),
}

var dtypeOption = option("dtype", dtype).or(`"f32"`)

func unary(name, doc string) operation  { return method(name, doc) }
func binary(name, doc string) operation { return method(name, doc, arg("y", operand)) }

func reduction(name, doc string) operation {
	return method(name, doc+" along the axes given, or else all", arg("axes", allAxes), option("keepDims", keepDims))
}

func pooling(name, doc string) operation {
	return method(name, doc, arg("size", pair), option("stride", optionalPair), option("padding", pair).or("0")).
		noting("The stride is the size by default.")
}

func random(name, doc string) operation {
	doc += ". With a seed, which is a number or a tensor of one element, each depends only on that and on its own flat index"
	return function(name, doc, arg("shape", shape), option("seed", optionalOperand), dtypeOption).within("random")
}
