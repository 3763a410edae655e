//go:build !js

package main

var indexingOperations = []operation{
	method("gather", "picks places along an axis, as NumPy's take does. A place outside gives NaN, or 0 for integers",
		arg("indices", indices), arg("axis", integer).or("0")),
	method("takeAlongAxis", "picks, for each element of indices, that place along an axis", arg("indices", indices), arg("axis", integer).or("-1")),
	method("scatterAdd", "is the value with terms added at the places that a gather would pick. Places outside are dropped",
		arg("indices", indices), arg("terms", operand), arg("axis", integer).or("0")),
	method("compact", "moves the elements where mask is true to the front of a flat tensor of the same size, with zeros after them, and counts them",
		arg("mask", tensor)).giving("values", "count"),

	method("cumsum", "gives running sums along an axis", arg("axis", optionalInteger)).noting("Without an axis, it runs through all the elements in order."),
	method("sort", "sorts along an axis. It is stable, and NaN is the greatest value", arg("axis", integer).or("-1"), option("descending", descending)),
	method("argsort", "gives the places that a sort takes its values from", arg("axis", integer).or("-1"), option("descending", descending)).inGo("ArgSort"),
	method("topk", "gives the k greatest values along an axis, greatest first, and their places",
		arg("k", count), arg("axis", integer).or("-1")).inGo("TopK").giving("values", "indices"),
	method("histogram", "counts, or sums weights, in equal bins: by default over the range of the data",
		option("bins", count).or("10"), option("range", edges), option("weights", optionalTensor)).ownGo(),
}
