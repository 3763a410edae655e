//go:build !js

package main

var indexingOperations = []operation{
	method("gather", "picks places along an axis, as NumPy's take does. A place outside gives NaN, or 0 for integers",
		arg("indices", indices), arg("axis", integer).or("0")),
	method("takeAlongAxis", "picks, for each element of indices, that place along an axis", arg("indices", indices), arg("axis", integer).or("-1")),
	method("scatterAdd", "is the value with terms added at the places that a gather would pick. Places outside are dropped",
		arg("indices", indices), arg("terms", operand), arg("axis", integer).or("0")),
	scatter("scatter", "set to values. Of those that go to one place, the last wins"),
	scatter("scatterMin", "lowered to the least value that goes to each, or NaN"),
	scatter("scatterMax", "raised to the greatest value that goes to each, or NaN"),
	method("compact", "moves the elements where mask is true to the front of a flat tensor of the same size, with zeros after them, and counts them",
		arg("mask", tensor)).giving("values", "count"),

	method("cumsum", "gives running sums along an axis. Exclusive ones leave out their own element, and reverse ones start from the end",
		arg("axis", optionalInteger), option("exclusive", flag), option("reverse", flag)).
		noting("Without an axis, it runs through all the elements in order.").by("ops.RunningSums").ownGo(),
	sorting("sort", "sorts along an axis. It is stable, and NaN is the greatest value"),
	sorting("argsort", "gives the places that a sort takes its values from").inGo("ArgSort"),
	sorting("sortKeyVal", "sorts keys, and moves values along with them. Those have the keys' shape, and may have further axes",
		arg("values", tensor)).giving("keys", "values"),
	method("searchsorted", "gives the places at which values would go into the sorted last axis: before those that equal them, or after. "+
		"The values' shape starts with any other axes",
		arg("values", operand), option("side", choice("Side", "left", "right")).or(`"left"`)).inGo("SearchSorted"),
	method("topk", "gives the k greatest values along an axis, greatest first, and their places",
		arg("k", count), arg("axis", integer).or("-1")).inGo("TopK").giving("values", "indices"),
	method("histogram", "counts, or sums weights, in equal bins: by default over the range of the data",
		option("bins", count).or("10"), option("range", edges), option("weights", optionalTensor)).ownGo(),
}

func scatter(name, change string) operation {
	return method(name, "is the value with the places that a gather would pick "+change+". Places outside are dropped",
		arg("indices", indices), arg("values", operand), arg("axis", integer).or("0"))
}

func sorting(name, doc string, leading ...parameter) operation {
	parameters := append(leading, arg("axis", integer).or("-1"), option("descending", flag), option("bits", optionalCount))
	return method(name, doc, parameters...).ownGo().
		noting("With `bits`, integer keys take fewer passes, and those that are negative or need more bits count as one greatest value.")
}
