//go:build !js

package main

var creationOperations = []operation{
	function("zeros", "repeats 0", arg("shape", shape), dtypeOption),
	function("ones", "repeats 1", arg("shape", shape), dtypeOption),
	function("full", "repeats a value", arg("shape", shape), arg("value", number), dtypeOption).by("primitive.Full"),
	function("arange", "counts from start up to but not including stop", arg("start", number), arg("stop", number), arg("step", number), dtypeOption).ownScript(),
	function("linspace", "gives evenly spaced values from start to stop, both included",
		arg("", device), arg("start", number), arg("stop", number), arg("count", count), dtypeOption),
	function("eye", "has ones on its diagonal", arg("rows", count), arg("columns", optionalCount), dtypeOption),
	random("uniform", "gives values from 0 up to but not including 1").inGo("RandomUniform").by("ops.Uniform"),
	random("normal", "gives values with a mean of 0 and a variance of 1").inGo("RandomNormal").by("ops.Normal"),
	function("randint", "gives whole numbers from low up to but not including high, all equally likely",
		arg("shape", shape), arg("low", operand), arg("high", operand), seedOption, option("dtype", dtype).or(`"i32"`)).
		within("random").inGo("RandomInt").by("ops.RandInt"),
	function("categorical", "draws places along an axis of logits, with the chances that their softmax gives. "+
		"The result has their other axes, or a shape that those broadcast to",
		arg("logits", tensor), option("axis", integer).or("-1"), seedOption, option("shape", optionalShape)).
		within("random").inGo("RandomCategorical").by("ops.Categorical"),
	function("permutation", "shuffles a tensor along an axis, or the whole numbers up to a count",
		arg("x", operand), option("axis", integer).or("0"), seedOption).within("random").inGo("RandomPermutation").by("ops.Permutation"),
}

var (
	dtypeOption = option("dtype", dtype).or(`"f32"`)
	seedOption  = option("seed", optionalOperand)
	// A shape that is left out reaches Go as nil, as axes do.
	optionalShape = &kind{encoder: "axesOrAll", scriptType: "Shape", optional: true, decoder: "a.ints()", goType: "...int", goValue: "orAll(%)"}
)

func random(name, doc string) operation {
	doc += ". With a seed, which is a number or a tensor of one element, each depends only on that and on its own flat index"
	return function(name, doc, arg("shape", shape), seedOption, dtypeOption).within("random")
}
