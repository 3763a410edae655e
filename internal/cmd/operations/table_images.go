//go:build !js

package main

var imageOperations = []operation{
	method("conv1d", "correlates `[batch, channels, length]` with filters of `[outputs, channels / groups, length]`",
		arg("filters", tensor), option("stride", count).or("1"), option("padding", linePadding).or("0"), option("dilation", count).or("1"),
		groupsOption).inGo("Conv1D").ownGo().noting("Two numbers for the padding are `[before, after]`."),
	method("conv2d", "correlates `[batch, channels, height, width]` with filters of `[outputs, channels / groups, height, width]`",
		arg("filters", tensor), strideOption, paddingOption, dilationOption, groupsOption).inGo("Conv2D").ownGo(),
	method("convTranspose2d", "is the transpose of `conv2d`, with filters of `[channels, outputs / groups, height, width]`",
		arg("filters", tensor), strideOption, paddingOption, option("outputPadding", pair).or("0"), dilationOption,
		groupsOption).inGo("ConvTranspose2D").ownGo(),
	pooling("maxPool2d", "takes the greatest value of each window").inGo("MaxPool2D").ownGo(),
	pooling("avgPool2d", "averages each window, in which padding counts as zeros unless it is excluded",
		option("excludePadding", flag)).inGo("AvgPool2D").ownGo(),
	method("resize", "gives the axes new sizes: those named, or else all", arg("sizes", shape), option("axes", allAxes),
		option("method", choice("Interpolation", "linear", "nearest", "cubic")).or(`"linear"`), option("antialias", optionalFlag)).
		ownGo().noting("The linear and cubic methods antialias, unless that is turned off."),
}

func pooling(name, doc string, more ...parameter) operation {
	usual := []parameter{arg("size", pair), option("stride", optionalPair), paddingOption, dilationOption, option("ceilMode", flag)}
	return method(name, doc, append(usual, more...)...).noting("The stride is the size by default.")
}

var (
	strideOption   = option("stride", pair).or("1")
	paddingOption  = option("padding", &kind{encoder: "padding", scriptType: "Padding", decoder: "a.padding()"}).or("0")
	dilationOption = option("dilation", pair).or("1")
	groupsOption   = option("groups", count).or("1")

	linePadding  = &kind{encoder: "linePadding", scriptType: `Pair | "same" | "valid"`, decoder: "a.padding()"}
	optionalFlag = &kind{encoder: "optionalFlag", scriptType: "boolean", optional: true, decoder: "a.optionalInt()"}
	// filling is a mode and a value.
	filling = &kind{
		encoder: "filling", scriptType: `number | { mode?: "constant" | "edge" | "reflect" | "wrap" }`, decoder: "ops.PadMode(a.int()), a.float()",
	}
)
