//go:build !js

package main

import "slices"

// table lists every tensor operation. After changing it, run "./build.sh api".
var table = slices.Concat(
	elementwiseOperations,
	viewOperations,
	arrangingOperations,
	indexingOperations,
	reductionOperations,
	networkOperations,
	linearOperations,
	imageOperations,
	signalOperations,
	creationOperations,
	packedOperations,
)
