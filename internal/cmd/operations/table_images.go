//go:build !js

package main

var imageOperations = []operation{
	method("conv2d", "correlates `[batch, channels, height, width]` with filters of `[outputs, channels / groups, height, width]`",
		arg("filters", tensor), option("stride", pair).or("1"), option("padding", pair).or("0"), option("dilation", pair).or("1"),
		option("groups", count).or("1")).inGo("Conv2D").ownGo(),
	pooling("maxPool2d", "takes the greatest value of each window").inGo("MaxPool2D").ownGo(),
	pooling("avgPool2d", "averages each window, in which padding counts as zeros").inGo("AvgPool2D").ownGo(),
}

func pooling(name, doc string) operation {
	return method(name, doc, arg("size", pair), option("stride", optionalPair), option("padding", pair).or("0")).
		noting("The stride is the size by default.")
}
