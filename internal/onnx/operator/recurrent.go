package operator

import (
	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

const recurring = "activation_alpha activation_beta " +
	"activations=Relu|Tanh|Sigmoid|Affine|LeakyRelu|ThresholdedRelu|ScaledTanh|HardSigmoid|Elu|Softsign|Softplus|relu|tanh|sigmoid " +
	"clip direction=forward|reverse|bidirectional hidden_size layout=0|1 output_sequence"

var recurrentOperators = []operator{
	{name: "GRU", inputs: span{3, 6}, moreOutputs: 1, attributes: recurring + " linear_before_reset", run: gru},
	{name: "LSTM", inputs: span{3, 8}, moreOutputs: 2, attributes: recurring + " input_forget", run: lstm},
	{name: "RNN", inputs: span{3, 6}, moreOutputs: 1, attributes: recurring, run: rnn},
}

// The inputs that follow the sequence.
const (
	inputWeights = iota + 1
	stateWeights
	biases
	sequenceLengths
	firstState
	peepholes = 7
)

// cell is a kind of recurrent layer.
type cell struct {
	gates, states int
	// activations are the defaults.
	activations []string
	// step takes the input's share of the gates, and gives the next states.
	step func(l *layer, x *ir.Node, states []*ir.Node) []*ir.Node
}

// layer is one direction of a recurrent layer.
type layer struct {
	*call
	direction, hidden int
	// weights are [gates × hidden, hidden].
	weights *ir.Node
	// bias is the state's share, and may be nil.
	bias *ir.Node
	// functions are the activations, with their parameters.
	functions []func(*ir.Node) *ir.Node
}

// gate takes count of the gates that lie along the last axis.
func (l *layer) gate(gates *ir.Node, first, count int) *ir.Node {
	return primitive.Part(gates, len(gates.Shape)-1, first*l.hidden, count*l.hidden)
}

// recur gives the state's share of count gates.
func (l *layer) recur(state *ir.Node, first, count int) *ir.Node {
	share := ops.Matmul(state, ops.Transpose(primitive.Part(l.weights, 0, first*l.hidden, count*l.hidden), nil))
	if l.bias != nil {
		share = add(share, l.gate(l.bias, first, count))
	}
	return share
}

func (l *layer) activated(function int, x *ir.Node) *ir.Node {
	if bound := l.real("clip", 0); bound > 0 {
		x = clamp(x, -bound, bound)
	}
	return l.functions[function](x)
}

// own returns this direction's part of an input, as f32 of some shape.
func (l *layer) own(input int, shape ...int) *ir.Node {
	all := l.sized(input, ir.Join([]int{l.directions()}, shape)...)
	return asF32(primitive.Reshape(primitive.Part(all, 0, l.direction, 1), shape))
}

func rnn(c *call) {
	c.recurrent(cell{gates: 1, states: 1, activations: []string{"Tanh"}, step: func(l *layer, x *ir.Node, states []*ir.Node) []*ir.Node {
		return ir.List(l.activated(0, add(x, l.recur(states[0], 0, 1))))
	}})
}

func gru(c *call) {
	c.recurrent(cell{gates: 3, states: 1, activations: []string{"Sigmoid", "Tanh"}, step: gruStep})
}

func gruStep(l *layer, x *ir.Node, states []*ir.Node) []*ir.Node {
	state, resetsLast := states[0], l.flag("linear_before_reset")
	// The candidate's share can be in the same product only if the reset comes after it.
	together := 2
	if resetsLast {
		together = 3
	}
	shares := l.recur(state, 0, together)
	update := l.activated(0, add(l.gate(x, 0, 1), l.gate(shares, 0, 1)))
	reset := l.activated(0, add(l.gate(x, 1, 1), l.gate(shares, 1, 1)))
	var share *ir.Node
	if resetsLast {
		share = mul(reset, l.gate(shares, 2, 1))
	} else {
		share = l.recur(mul(reset, state), 2, 1)
	}
	candidate := l.activated(1, add(l.gate(x, 2, 1), share))
	return ir.List(add(mul(sub(number(1), update), candidate), mul(update, state)))
}

func lstm(c *call) {
	c.recurrent(cell{gates: 4, states: 2, activations: []string{"Sigmoid", "Tanh", "Tanh"}, step: lstmStep})
}

func lstmStep(l *layer, x *ir.Node, states []*ir.Node) []*ir.Node {
	const input, output, forget, candidate = 0, 1, 2, 3
	gates, memory := add(x, l.recur(states[0], 0, 4)), states[1]
	// Both states are computed as one tensor, and so by one kernel.
	gates = primitive.BroadcastTo(gates, ir.Join([]int{2}, gates.Shape))
	opening := func(gate int) *ir.Node {
		sum := l.gate(gates, gate, 1)
		if l.has(peepholes) {
			sum = add(sum, mul(l.gate(l.own(peepholes, 3*l.hidden), gate, 1), memory))
		}
		return l.activated(0, sum)
	}
	admitted, retained := opening(input), opening(forget)
	if l.flag("input_forget") {
		retained = sub(number(1), admitted)
	}
	memory = add(mul(retained, memory), mul(admitted, l.activated(1, l.gate(gates, candidate, 1))))
	pair := where(primitive.Counting(2, 1, 1), memory, mul(opening(output), l.functions[2](memory)))
	return ir.List(ops.Index(pair, 0, number(0)), ops.Index(pair, 0, number(1)))
}

func (c *call) directions() int {
	if c.text("direction", "") == "bidirectional" {
		return 2
	}
	return 1
}

// activationFunctions has those of every direction. Each takes the next alpha and beta, if it has them.
func (c *call) activationFunctions(defaults []string) (functions []func(*ir.Node) *ir.Node) {
	names, alphas, betas := defaults, c.reals("activation_alpha"), c.reals("activation_beta")
	if a := c.attribute("activations", onnx.StringsAttribute); a != nil && len(a.Strings) > 0 {
		names = a.Strings
		requireSetting(len(names) >= c.directions()*len(defaults), "the number of activations", len(names))
	}
	for i := range c.directions() * len(defaults) {
		name, parameters := names[i%len(names)], map[string]float64{}
		parameter := func(which string, otherwise float64) float64 {
			if _, taken := parameters[which]; !taken && which == "alpha" {
				parameters[which] = next(&alphas, otherwise)
			} else if !taken {
				parameters[which] = next(&betas, otherwise)
			}
			return parameters[which]
		}
		// This first use takes the parameters, in order.
		activate(name, ops.Zeros(nil, ir.F32), parameter)
		functions = append(functions, func(x *ir.Node) *ir.Node { return activate(name, x, parameter) })
	}
	return functions
}

// recurrent unrolls a layer. The input's share of the gates is one product for the whole sequence.
func (c *call) recurrent(kind cell) {
	hidden, functions := c.ranked(stateWeights, 3, 3).Shape[2], c.activationFunctions(kind.activations)
	requireSetting(c.integer("hidden_size", hidden) == hidden, "hidden_size", c.integer("hidden_size", 0))
	// The batch is the second axis of the sequence and the states, and the third of the outputs. With layout = 1 it is the first of all.
	batchAxis, outputBatchAxis, directionAxis := 1, 2, 0
	if c.flag("layout") {
		batchAxis, outputBatchAxis, directionAxis = 0, 0, 1
	}
	results := make([][]*ir.Node, 1+kind.states)
	for direction := range c.directions() {
		l := &layer{call: c, direction: direction, hidden: hidden, functions: functions[direction*len(kind.activations):]}
		for i, n := range l.unroll(kind, batchAxis) {
			results[i] = append(results[i], n)
		}
	}
	c.give(movedAxis(ops.Stack(results[0], 1), 2, outputBatchAxis))
	for _, states := range results[1:] {
		c.give(ops.Stack(states, directionAxis))
	}
}

// unroll gives the outputs as [time, batch, hidden], and then the last states. All are kept.
func (l *layer) unroll(kind cell, batchAxis int) []*ir.Node {
	x := movedAxis(asF32(l.ranked(0, 3, 3)), batchAxis, 1)
	length, batch, width := x.Shape[0], x.Shape[1], kind.gates*l.hidden
	l.require(length > 0, 0)
	checkTurns(length)
	shares := ops.Matmul(x, ops.Transpose(l.own(inputWeights, width, x.Shape[2]), nil))
	l.weights = l.own(stateWeights, width, l.hidden)
	if l.has(biases) {
		all := l.own(biases, 2*width)
		shares, l.bias = add(shares, primitive.Part(all, 0, 0, width)), primitive.Part(all, 0, width, width)
	}
	states := make([]*ir.Node, kind.states)
	for i := range states {
		states[i] = ops.Zeros([]int{batch, l.hidden}, ir.F32)
		if l.has(firstState + i) {
			all := movedAxis(l.ranked(firstState+i, 3, 3), batchAxis, 1)
			l.require(ir.SameShape(all.Shape, []int{l.directions(), batch, l.hidden}), firstState+i)
			states[i] = asF32(shaped(primitive.Part(all, 0, l.direction, 1), batch, l.hidden))
		}
	}
	lengths := l.shorterLengths(batch, length)
	l.holdUntilEnd(shares, l.weights, l.bias, lengths)
	l.holdUntilEnd(states...)

	outputs := make([]*ir.Node, length)
	for turn := range length {
		time := turn
		if l.direction == 1 || l.text("direction", "") == "reverse" {
			time = length - 1 - turn
		}
		later := kind.step(l, atTime(shares, time), states)
		outputs[time] = later[0]
		if lengths != nil {
			isWithin := less(number(time), lengths)
			outputs[time] = where(isWithin, later[0], number(0))
			for i := range later {
				later[i] = where(isWithin, later[i], states[i])
			}
		}
		l.keep(append(ir.List(outputs[time]), later...)...)
		for _, n := range states {
			l.drop(n)
		}
		states = later
	}
	sequence := ops.Stack(outputs, 0)
	l.holdUntilEnd(sequence)
	return append(ir.List(sequence), states...)
}

// atTime takes one place of the first axis. Unlike a slice's start, its number is no part of a plan, so all turns share plans.
func atTime(x *ir.Node, time int) *ir.Node {
	rows := primitive.Grouping{Outer: 1, Length: x.Shape[0], Inner: ir.Product(x.Shape[1:])}
	return primitive.Reshape(primitive.Gather(x, primitive.Full([]int{1}, float64(time), ir.I32), rows, 0), x.Shape[1:])
}

// shorterLengths returns the length of each sequence as a column, or nil if all are known to be whole.
func (l *layer) shorterLengths(batch, length int) *ir.Node {
	if !l.has(sequenceLengths) {
		return nil
	}
	v := l.value(sequenceLengths)
	mayBeShort := !v.isKnown()
	for _, own := range v.numbers {
		l.require(own >= 0 && own <= length, sequenceLengths)
		mayBeShort = mayBeShort || own < length
	}
	if !mayBeShort {
		return nil
	}
	return l.sized(sequenceLengths, batch, 1)
}
