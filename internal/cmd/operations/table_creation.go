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
}

var dtypeOption = option("dtype", dtype).or(`"f32"`)

func random(name, doc string) operation {
	doc += ". With a seed, which is a number or a tensor of one element, each depends only on that and on its own flat index"
	return function(name, doc, arg("shape", shape), option("seed", optionalOperand), dtypeOption).within("random")
}
