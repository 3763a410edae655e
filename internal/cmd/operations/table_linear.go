//go:build !js

package main

var linearOperations = []operation{
	method("matmul", "multiplies matrices. A vector counts as a matrix, and batches broadcast", arg("y", tensor)),
}
