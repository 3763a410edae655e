//go:build !js

package main

var arrangingOperations = []operation{
	method("split", "cuts an axis into a number of equal parts, or before each of a list of places",
		arg("cuts", cuts), arg("axis", integer).or("0")).givingList().ownGo(),
	method("tile", "repeats the whole value, along each of the last axes as many times as its count says", arg("counts", shape)),
	method("repeat", "repeats each element of an axis. There is one count for all of them, or one for each",
		arg("", device), arg("counts", counts), arg("axis", optionalInteger)).noting("Without an axis, it repeats those of the flat tensor."),
	method("roll", "moves elements along axes, and brings those that pass one end in at the other",
		arg("shift", shifts), arg("axes", allAxes)).noting("Without axes, it rolls the flat tensor.").ownGo(),
	method("swapaxes", "exchanges two axes", arg("first", integer), arg("second", integer)).inGo("SwapAxes").by("primitive.SwapAxes"),
	method("tril", "zeroes what is above diagonal k of the last two axes. The main one is 0, and 1 is above it", arg("k", integer).or("0")),
	method("triu", "zeroes what is below diagonal k of the last two axes. The main one is 0, and 1 is above it", arg("k", integer).or("0")),
	method("diagonal", "takes the elements whose place along axis2 is offset more than along axis1, as a new last axis",
		arg("offset", integer).or("0"), arg("axis1", integer).or("0"), arg("axis2", integer).or("1")),
	method("oneHot", "adds an axis of classes, with a 1 at the place that each integer names. One that names no class gives zeros",
		arg("classes", count), option("axis", integer).or("-1"), dtypeOption),
	method("bitcast", "sees the same bits as another type. A 32-bit element is two of f16, along a last axis", arg("dtype", dtype)),
}

var (
	counts = &kind{encoder: "counts", scriptType: "number | readonly number[]", decoder: "a.ints()", goType: "...int", goValue: "%"}
	// These have no regular form in Go.
	cuts   = &kind{encoder: "cuts", scriptType: "number | readonly number[]", decoder: "a.cuts()"}
	shifts = &kind{encoder: "operands", scriptType: "Operand | readonly Operand[]", decoder: "a.operands()"}
)
