//go:build !js

package main

var networkOperations = []operation{
	method("softmax", "makes the values along axes, by default the last, positive with a sum of 1", arg("axes", lastAxis)),
	method("logSoftmax", "is the logarithm of the softmax, without its underflow", arg("axes", lastAxis)),
	method("layerNorm", "gives the values along axes, by default the last, a mean of 0 and a variance of 1. A scale and a shift after it fuse into it",
		arg("axes", lastAxis), option("epsilon", number).or("1e-5")),
	method("rmsNorm", "gives the values along axes, by default the last, a mean square of 1. A scale after it fuses into it",
		arg("axes", lastAxis), option("epsilon", number).or("1e-5")).inGo("RMSNorm"),

	method("gelu", "is the value times its normal distribution function, or with `approximate` the form by tanh",
		option("approximate", flag)).ownGo(),
	unary("silu", "is the value times its sigmoid"),
	unary("softplus", "is log(1 + exp(x)), without overflow").byFunction(),
	method("leakyRelu", "is the value where that is positive, and the value times slope elsewhere", arg("slope", operand).or("0.01")),

	method("crossEntropy", "gives the loss of each set of logits along an axis. Integer targets are labels and lack that axis, and float ones are probabilities. A label that is no class gives NaN",
		arg("targets", indices), arg("axis", integer).or("-1")),
	function("attention", "averages the rows of v for each row of q, by the softmax of its scaled products with the rows of k. All are `[batch, heads, length, width]`, where k and v may have fewer heads",
		arg("q", tensor), arg("k", tensor), arg("v", tensor), option("causal", flag), option("mask", optionalTensor), option("scale", optionalOperand)).
		noting("With `causal`, the last query sees all keys. A bool mask is true for the keys that a query sees, and a float one is added to the scores. A query that sees no key gives zeros.").ownGo(),

	method("update", "is the value with values in place of a block, from a start along each axis. A start is a number or an integer tensor without axes, and counts from the end if it is negative. A number that leaves no room for the block is refused, and such a tensor changes nothing",
		arg("values", operand), arg("starts", starts)),
	method("dynamicSlice", "takes a block of some sizes, from starts like those of `update`. If a tensor among them leaves no room for the block, that is NaN, or 0 for integers",
		arg("starts", starts), arg("sizes", shape)).ownGo(),
}

var starts = &kind{encoder: "starts", scriptType: "readonly Operand[]", decoder: "a.operands()", goType: "...Operand", goValue: "c.useOperands(%)"}
