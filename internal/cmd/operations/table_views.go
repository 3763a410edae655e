//go:build !js

package main

var viewOperations = []operation{
	method("reshape", "gives the same elements another shape, in which one size may be -1", arg("shape", shape)),
	method("transpose", "puts the axes in the given order, or reverses them", arg("axes", allAxes)),
	method("broadcastTo", "repeats the value to fill a shape", arg("shape", shape)).by("primitive.BroadcastTo"),
	method("expandDims", "adds an axis of size 1", arg("axis", integer)),
	method("squeeze", "removes axes of size 1: those given, or else all", arg("axes", allAxes)),
	method("flip", "reverses the axes given, or else all", arg("axes", allAxes)),
	method("slice", "takes a range of each leading axis: `t.slice([1, -1], null, 0)` is Python's `t[1:-1, :, 0]`", arg("ranges", ranges)).ownGo(),
	method("pad", "adds a value around the elements, or with `{ mode }` more of them. `widths` is one number for all sides, or has for each axis one number or `[before, after]`",
		arg("widths", widths), arg("value", filling).or("0")).inGo("PadWith").ownGo(),
	function("concat", "joins tensors along an axis", arg("parts", tensors), arg("axis", integer).or("0")),
	function("stack", "joins tensors of one shape along a new axis", arg("parts", tensors), arg("axis", integer).or("0")),
}
