package operator

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

const losing = "ignore_index reduction=none|sum|mean"

var lossOperators = []operator{
	{name: "NegativeLogLikelihoodLoss", inputs: span{2, 3}, attributes: losing, run: negativeLogLikelihoodLoss},
	{name: "SoftmaxCrossEntropyLoss", inputs: span{2, 3}, moreOutputs: 1, attributes: losing, run: softmaxCrossEntropyLoss},
}

func negativeLogLikelihoodLoss(c *call) { c.give(c.loss(asF32(c.ranked(0, 2, many)))) }

func softmaxCrossEntropyLoss(c *call) {
	logChances := ops.LogSoftmax(asF32(c.ranked(0, 2, many)), []int{1})
	c.give(c.loss(logChances))
	c.give(logChances)
}

// loss takes the classes along the second axis.
func (c *call) loss(logChances *ir.Node) *ir.Node {
	const targets, classWeights = 1, 2
	labels := asI32(c.indices(targets))
	c.require(ir.SameShape(labels.Shape, ir.Replace(logChances.Shape, 1)), targets)
	losses := primitive.Negative.Of(primitive.Reshape(ops.TakeAlongAxis(logChances, ops.ExpandDims(labels, 1), 1), labels.Shape))
	weights := ops.Ones(labels.Shape, ir.F32)
	if c.has(classWeights) {
		weights = ops.Gather(asF32(c.sized(classWeights, logChances.Shape[1])), labels, 0)
		losses = mul(losses, weights)
	}
	if ignored := c.integer("ignore_index", ops.Absent); ir.I32.Holds(float64(ignored)) {
		isIgnored := equal(labels, number(ignored))
		losses, weights = where(isIgnored, number(0), losses), where(isIgnored, number(0), weights)
	}
	switch c.text("reduction", "mean") {
	case "sum":
		return ops.Sum(losses, nil, false)
	case "mean":
		return div(ops.Sum(losses, nil, false), ops.Sum(weights, nil, false))
	}
	return losses
}
