//go:build !js

package main

var packedOperations = []operation{
	method("quantize", "rounds to integers of 4 or 8 bits, times a scale for each block of neighbours along the last axis. "+
		"The result keeps its type, stays packed in memory, and passes a gradient straight through",
		option("bits", integer).or("8"), option("block", integer).or("32")),
	method("decodeFloats", "takes each integer as the bits of a narrow float, and gives those as f32 values that stay packed in memory",
		arg("format", choice("FloatFormat", "bf16", "f16", "f8e4m3fn", "f8e5m2"))),
}
