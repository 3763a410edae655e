package operator

import (
	"slices"

	"example.com/weft/internal/tensor/ir"
)

// listed returns one value of an attribute that is a list, or 0 if there is none.
func (c *call) listed(name string, index int) int {
	values := c.integers(name)
	if values == nil {
		return 0
	}
	requireSetting(index < len(values), name, values)
	return values[index]
}

// Opset 8 has the lengths of the sequences first, and then a batch axis in everything.
func (s *step) scansBatches() bool { return s.opset < 9 }

func scanWithLengths(s *step, _ []*Value) string {
	if s.scansBatches() && len(s.inputs) > 0 && s.inputs[0] != omitted {
		return "Scan of opset 8 with sequence_lens"
	}
	return ""
}

// scanBatches takes the sequences one after another. It gathers the states of every turn too, to have each one's last.
func (c *call) scanBatches() {
	c.in = c.in[1:]
	p, body, states := c.progress, c.subgraph(0), len(c.in)-c.count("num_scan_inputs", 0)
	requireSetting(states >= 0 && states <= len(body.outputs), "num_scan_inputs", len(c.in)-states)
	c.require(len(c.value(states).Shape) >= 2, states)
	leading := c.in[states].Shape[:2]
	batch, length := leading[0], leading[1]
	for input := range c.in {
		shape := c.value(input).Shape
		c.require(len(shape) > 0 && shape[0] == batch && (input < states || len(shape) > 1 && shape[1] == length), input)
	}
	if p.turn < batch*length {
		c.enter(body, c.inputsOfTurn(states, length), 0)
		return
	}
	var lastTurns [][]*Value
	for turn := length - 1; turn >= 0 && turn < p.turn; turn += length {
		lastTurns = append(lastTurns, p.gathered[turn])
	}
	for i, declared := range body.declared {
		switch {
		case i >= states:
			all := c.gathered(declared, p.gathered, i, 0)
			c.giveValue(all.reshaped(ir.Join(leading, all.Shape[1:])))
		case p.turn == 0:
			c.giveValue(c.in[i])
		default:
			c.giveValue(c.gathered(declared, lastTurns, i, 0))
		}
	}
}

// inputsOfTurn gives the body of [call.scanBatches] its states, and an item of each input that is scanned.
func (c *call) inputsOfTurn(states, length int) []*Value {
	p, inputs := c.progress, make([]*Value, len(c.in))
	sequence, time := p.turn/length, p.turn%length
	for i, x := range c.in[:states] {
		if time == 0 {
			inputs[i] = c.itemOf(x, 0, sequence)
		} else {
			inputs[i] = p.gathered[p.turn-1][i]
		}
	}
	for i, x := range c.in[states:] {
		place := time
		if c.listed("directions", i) != 0 {
			place = length - 1 - time
		}
		inputs[states+i] = c.itemOf(c.itemOf(x, 0, sequence), 0, place)
	}
	return inputs
}

// itemOf takes one place of an axis, and drops the axis.
func (c *call) itemOf(x *Value, axis, place int) *Value {
	return c.taken(x, axis, place, 1, 1).reshaped(ir.Replace(x.Shape, axis))
}

func scan(c *call) {
	if c.scansBatches() {
		c.scanBatches()
		return
	}
	p, body, states := c.progress, c.subgraph(0), len(c.in)-c.count("num_scan_inputs", 0)
	requireSetting(states >= 0, "num_scan_inputs", len(c.in)-states)
	inputs, length := slices.Clone(c.in[:states]), 0
	if p.turn > 0 {
		copy(inputs, p.carried)
	}
	for i := range c.in[states:] {
		x := c.value(states + i)
		axis, time := x.axis(c.listed("scan_input_axes", i)), p.turn
		c.require(i == 0 || x.Shape[axis] == length, states+i)
		if length = x.Shape[axis]; c.listed("scan_input_directions", i) != 0 {
			time = length - 1 - time
		}
		if p.turn < length {
			inputs = append(inputs, c.itemOf(x, axis, time))
		}
	}
	if p.turn < length {
		c.enter(body, inputs, states)
		return
	}
	c.out = append(c.out, inputs...)
	for i := range len(body.outputs) - states {
		turns := slices.Clone(p.gathered)
		if c.listed("scan_output_directions", i) != 0 {
			slices.Reverse(turns)
		}
		c.giveValue(c.gathered(body.declared[states+i], turns, i, c.listed("scan_output_axes", i)))
	}
}
