package ops

import (
	"math"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Gelu is x times the normal distribution function of x, or an approximation of that by tanh.
func Gelu(x *ir.Node, approximate bool) *ir.Node {
	if !approximate {
		return primitive.Mul.Of(x, primitive.NormalCDF.Of(x))
	}
	// (1 + tanh(u)) / 2 is the sigmoid of 2u, which keeps its digits in the negative tail.
	const linear, cubic = 2 * math.Sqrt2 / math.SqrtPi, 0.044715
	wide := primitive.Cast(x, ir.F32)
	factor := primitive.Add.Of(primitive.Mul.Of(primitive.Square(wide), ir.Number(linear*cubic)), ir.Number(linear))
	return likeFloat(primitive.Mul.Of(wide, primitive.Sigmoid.Of(primitive.Mul.Of(wide, factor))), x)
}

// Silu is x times its sigmoid.
func Silu(x *ir.Node) *ir.Node { return primitive.Mul.Of(x, primitive.Sigmoid.Of(x)) }

// LeakyRelu is x where that is positive, and x times a slope elsewhere.
func LeakyRelu(x, slope *ir.Node) *ir.Node {
	x = primitive.Cast(x, x.DType.OrFloat())
	return primitive.Where.Of(primitive.Less.Of(primitive.Int(0), x), x, primitive.Mul.Of(x, slope))
}

// RMSNorm gives the elements along axes a mean square of 1.
func RMSNorm(x *ir.Node, axes []int, epsilon float64) *ir.Node {
	if !(epsilon >= 0) {
		ir.Refuse("epsilon must be 0 or more, not %v", epsilon)
	}
	normalized := alongAxes(primitive.Cast(x, ir.F32), axes, func(x *ir.Node, g primitive.Grouping) *ir.Node {
		return primitive.RMSNorm(x, g, epsilon)
	})
	return likeFloat(normalized, x)
}

// CrossEntropy gives the loss of each set of logits along an axis. Integer targets are labels, and lack
// that axis. Float ones are probabilities.
func CrossEntropy(logits, targets *ir.Node, axis int) *ir.Node {
	axis = logits.Axis(axis)
	wide := primitive.Cast(logits, ir.F32)
	if logits.Shape[axis] == 0 {
		ir.Refuse("logits of shape %v have no classes along axis %d", logits.Shape, axis)
	}
	if targets.DType.IsFloat() && !targets.Weak {
		return likeFloat(entropyOfProbabilities(wide, targets, axis), logits)
	}
	return likeFloat(entropyOfLabels(wide, asPlaces(targets), axis), logits)
}

func entropyOfProbabilities(logits, probabilities *ir.Node, axis int) *ir.Node {
	if !ir.SameShape(probabilities.Shape, logits.Shape) {
		ir.Refuse("probabilities need the logits' shape %v, not %v: labels must be integers", logits.Shape, probabilities.Shape)
	}
	axes, zero := []int{axis}, primitive.Int(0)
	logarithms := LogSoftmax(logits, axes)
	// A class that is ruled out on both sides adds nothing.
	ruledOut := primitive.LogicalAnd.Of(primitive.Equal.Of(probabilities, zero), primitive.IsInf.Of(logarithms))
	return Sum(primitive.Mul.Of(probabilities, primitive.Where.Of(ruledOut, zero, primitive.Negative.Of(logarithms))), axes, false)
}

func entropyOfLabels(logits, labels *ir.Node, axis int) *ir.Node {
	if want := ir.Replace(logits.Shape, axis); !ir.SameShape(labels.Shape, want) {
		ir.Refuse("logits of shape %v need labels of shape %v, not %v: probabilities must be a float tensor", logits.Shape, want, labels.Shape)
	}
	count := logits.Shape[axis]
	g := primitive.Grouping{Outer: ir.Product(logits.Shape[:axis]), Length: count, Inner: ir.Product(logits.Shape[axis+1:])}
	logits = primitive.Reshape(logits, []int{g.Outer, count, g.Inner})
	top, sum := primitive.Exponentials(logits, g)
	// Picked by a sum, the label's logit has a gradient that fuses, where a gather's would be a scatter.
	isLabel := primitive.Equal.Of(primitive.Counting(count, 1), primitive.Reshape(primitive.Cast(labels, ir.I32), top.Shape))
	picked := Sum(primitive.Where.Of(isLabel, logits, primitive.Int(0)), []int{1}, true)
	loss := primitive.Reshape(primitive.Sub.Of(primitive.Log.Of(sum), primitive.Below(picked, top)), labels.Shape)
	return primitive.Where.Of(primitive.Less.Of(primitive.Cast(labels, ir.U32), primitive.Int(count)), loss, ir.Number(math.NaN()))
}
