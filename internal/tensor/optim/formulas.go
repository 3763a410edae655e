package optim

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// A step is built anew for each parameter, so its arithmetic comes as formulas, which are one node each.

var descend = &primitive.Formula{Title: "descend", Definition: func(in []*ir.Node) *ir.Node {
	parameter, direction, rate := in[0], in[1], in[2]
	return primitive.Sub.Of(parameter, primitive.Mul.Of(direction, rate))
}}

var addScaled = &primitive.Formula{Title: "addScaled", Definition: func(in []*ir.Node) *ir.Node {
	x, y, factor := in[0], in[1], in[2]
	return primitive.Add.Of(x, primitive.Mul.Of(y, factor))
}}

var average = &primitive.Formula{Title: "average", Definition: func(in []*ir.Node) *ir.Node {
	old, latest, keep, take := in[0], in[1], in[2], in[3]
	return primitive.Add.Of(primitive.Mul.Of(old, keep), primitive.Mul.Of(latest, take))
}}

// normalize is Adam's direction: the mean of the gradients over the root of the mean of their squares.
var normalize = &primitive.Formula{Title: "normalize", Definition: func(in []*ir.Node) *ir.Node {
	first, firstWeight, second, secondWeight, epsilon := in[0], in[1], in[2], in[3], in[4]
	spread := primitive.Sqrt.Of(primitive.Div.Of(second, secondWeight))
	return primitive.Div.Of(primitive.Div.Of(first, firstWeight), primitive.Add.Of(spread, epsilon))
}}
