//go:build !js

package main

var reductionOperations = []operation{
	reduction("sum", "adds up"),
	reduction("prod", "multiplies"),
	reduction("mean", "averages"),
	reduction("max", "takes the greatest value, or NaN,"),
	reduction("min", "takes the least value, or NaN,"),
	reduction("argmax", "gives the first place of the greatest value, as a flat index,").inGo("ArgMax"),
	reduction("argmin", "gives the first place of the least value, as a flat index,").inGo("ArgMin"),
	reduction("any", "tells whether some value is true"),
	reduction("all", "tells whether every value is true"),
	reduction("logsumexp", "is the logarithm of the sum of exponentials, without overflow,").inGo("LogSumExp"),
	method("variance", "is the mean squared deviation along the axes given, or else all, with ddof taken off the count",
		arg("axes", allAxes), option("ddof", count).or("0"), option("keepDims", keepDims)),
	method("std", "is the square root of the variance", arg("axes", allAxes), option("ddof", count).or("0"), option("keepDims", keepDims)),
	method("norm", "is the vector norm of order ord, which may be infinite, along the axes given, or else all",
		arg("axes", allAxes), option("ord", number).or("2"), option("keepDims", keepDims)),
}

func reduction(name, doc string) operation {
	return method(name, doc+" along the axes given, or else all", arg("axes", allAxes), option("keepDims", keepDims))
}
