package operator

import (
	"slices"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// GroupQueryAttention can work on a cache that has room to spare. So a [Layout] pads the cache before that
// step, and gives out a lazy slice of it afterwards, in which the next run finds the padded cache again. Shapes
// then change only when the room is used up, and until then one plan serves every token.

var (
	makeRoomOperator  = operator{name: "make room", run: makeRoom}
	hideRoomOperator  = operator{name: "hide room", run: hideRoom}
	hidePlaceOperator = operator{name: "hide place", run: hidePlace}
)

// lengthAxis is that of [batch, heads, length, width].
const lengthAxis = 2

// withRoom gives room to each cache that is an input of the model, unless the file says that it never grows.
func (p *Program) withRoom(steps []*step) (rewritten []*step) {
	isInput := map[slot]bool{}
	for _, at := range p.main.inputs {
		isInput[at] = true
	}
	places := map[[2]slot]slot{}
	for _, s := range steps {
		if s.operator.name != microsoft+"GroupQueryAttention" || !isInput[s.inputs[groupPastKeys]] || !isInput[s.inputs[groupPastValues]] ||
			len(s.inputs) > groupBias || len(s.outputs) < 3 || slices.Contains(s.outputs, omitted) || p.declaresSame(s.inputs[groupPastKeys], s.outputs[1]) {
			rewritten = append(rewritten, s)
			continue
		}
		add := func(o *operator, inputs []slot, outputs ...slot) {
			rewritten = append(rewritten, &step{node: s.node, operator: o, opset: s.opset, inputs: inputs, outputs: outputs, resizes: true})
		}
		pastKeys, pastValues, last, total := s.inputs[groupPastKeys], s.inputs[groupPastValues], s.inputs[groupLastPlaces], s.inputs[groupTotalLength]
		roomy := *s
		roomy.inputs, roomy.outputs = slices.Clone(s.inputs), []slot{s.outputs[0], p.newSlot(), p.newSlot()}

		// All layers share one value of it.
		if places[[2]slot{last, total}] == omitted {
			places[[2]slot{last, total}] = p.newSlot()
			add(&hidePlaceOperator, []slot{last, total, pastKeys}, places[[2]slot{last, total}])
		}
		roomy.inputs[groupLastPlaces] = places[[2]slot{last, total}]
		roomy.inputs[groupPastKeys], roomy.inputs[groupPastValues], roomy.inputs[groupTotalLength] = p.newSlot(), p.newSlot(), p.newSlot()
		add(&makeRoomOperator, []slot{pastKeys, pastValues, total}, roomy.inputs[groupPastKeys], roomy.inputs[groupPastValues], roomy.inputs[groupTotalLength])
		rewritten = append(rewritten, &roomy)
		add(&hideRoomOperator, slices.Concat(roomy.outputs, []slot{pastKeys, total}), s.outputs[1], s.outputs[2])
	}
	return rewritten
}

// hidePlace gives seqlens_k as a tensor whose elements the CPU does not know, so that no plan rests on them.
func hidePlace(c *call) {
	const last, total, past = 0, 1, 2
	length := max(c.oneInt(total, 0), c.ranked(past, 4, 4).Shape[lengthAxis])
	for _, place := range c.value(last).numbers {
		requireSetting(place >= 0 && place < length, "seqlens_k", place)
	}
	c.give(c.indices(last))
}

// makeRoom gives the keys and the values padded, and their length with the padding.
func makeRoom(c *call) {
	const pastKeys, pastValues, total = 0, 1, 2
	needed, keys, values := c.oneInt(total, 0), c.ranked(pastKeys, 4, 4), c.ranked(pastValues, 4, 4)
	c.require(values.Shape[lengthAxis] == keys.Shape[lengthAxis], pastValues)
	requireSetting(needed > 0 && needed <= ir.MaxSize, "total_sequence_length", needed)
	keys, values = unsliced(keys), unsliced(values)
	room := min(keys.Shape[lengthAxis], values.Shape[lengthAxis])
	if room < needed {
		room = roomFor(needed, ir.Product(ir.Replace(keys.Shape, lengthAxis)))
	}
	c.giveAs(c.in[pastKeys].Type, primitive.Part(keys, lengthAxis, 0, room))
	c.giveAs(c.in[pastValues].Type, primitive.Part(values, lengthAxis, 0, room))
	c.giveValue(scalar(c.in[total].Type, room))
}

// roomFor weighs the cost of a new plan against that of copying the padding, and attending to it, for each token.
func roomFor(tokens, tokenElements int) int {
	const usualLeast, mostStep, mostIdleElements = 256, 1024, 1 << 20
	room := usualLeast
	for room > 16 && room*tokenElements > mostIdleElements {
		room /= 2
	}
	for room < tokens {
		room += min(room, mostStep)
	}
	return room
}

// unsliced returns the longer cache that n is the start of, or else n.
func unsliced(n *ir.Node) *ir.Node {
	for n.Memory == nil && n.Pending == nil {
		slice, isShear := n.Op.(*primitive.Shear)
		if !isShear || *slice != (primitive.Shear{Axis: lengthAxis, Size: slice.Size, Step: 1, Divisor: 1}) || slice.Size > n.Inputs[0].Shape[lengthAxis] {
			break
		}
		n = n.Inputs[0]
	}
	return n
}

// hideRoom gives the keys and the values at the length that the model itself would.
func hideRoom(c *call) {
	const attended, keys, values, pastKeys, totalLength = 0, 1, 2, 3, 4
	total, past, tokens := c.oneInt(totalLength, 0), c.value(pastKeys).Shape[lengthAxis], c.value(attended).Shape[1]
	requireSetting(total >= tokens && total <= past+tokens, "total_sequence_length", total)
	for _, input := range []int{keys, values} {
		c.giveAs(c.in[input].Type, primitive.Part(c.tensor(input), lengthAxis, 0, max(past, total)))
	}
}
