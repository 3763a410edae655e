//go:build !js

package main

var networkOperations = []operation{
	method("softmax", "makes the values along axes, by default the last, positive with a sum of 1", arg("axes", lastAxis)),
	method("logSoftmax", "is the logarithm of the softmax, without its underflow", arg("axes", lastAxis)),
	method("layerNorm", "gives the values along axes, by default the last, a mean of 0 and a variance of 1. A scale and a shift after it fuse into it",
		arg("axes", lastAxis), option("epsilon", number).or("1e-5")),
}
