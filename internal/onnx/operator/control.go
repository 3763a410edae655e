package operator

import (
	"math"
	"slices"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
)

var controlOperators = []operator{
	{name: "ConcatFromSequence", inputs: span{1, 1}, attributes: "*axis new_axis", run: concatFromSequence},
	{name: "If", inputs: span{1, 1}, moreOutputs: many, attributes: "*else_branch *then_branch", run: branch},
	{name: "Loop", inputs: span{0, many}, moreOutputs: many, attributes: "*body", run: loop},
	{name: "Optional", inputs: span{0, 1}, attributes: "type", run: optional},
	{name: "OptionalGetElement", inputs: span{1, 1}, run: optionalGetElement},
	{name: "OptionalHasElement", inputs: span{0, 1}, run: optionalHasElement},
	{
		name: "Scan", inputs: span{1, many}, moreOutputs: many, run: scan, unsupported: scanWithLengths,
		attributes: "*body directions *num_scan_inputs scan_input_axes scan_input_directions scan_output_axes scan_output_directions",
	},
	{name: "SequenceAt", inputs: span{2, 2}, run: sequenceAt},
	{name: "SequenceConstruct", inputs: span{1, many}, run: sequenceConstruct},
	{name: "SequenceEmpty", attributes: "dtype=type", run: sequenceConstruct},
	{name: "SequenceErase", inputs: span{1, 2}, run: sequenceErase},
	{name: "SequenceInsert", inputs: span{2, 3}, run: sequenceInsert},
	{name: "SequenceLength", inputs: span{1, 1}, run: sequenceLength},
	{name: "SplitToSequence", inputs: span{1, 2}, attributes: "axis keepdims", run: splitToSequence},
}

// The subgraphs of an If.
const (
	thenBranch = iota
	elseBranch
)

func branchFor(condition int) int {
	if condition != 0 {
		return thenBranch
	}
	return elseBranch
}

func (c *call) subgraph(index int) *graph {
	requireSetting(index < len(c.graphs), "the number of subgraphs", len(c.graphs))
	return c.graphs[index]
}

func branch(c *call) {
	if c.progress.turn > 0 {
		c.out = append(c.out, c.progress.carried...)
		return
	}
	c.value(0)
	c.enter(c.subgraph(branchFor(c.oneInt(0, 0))), nil, len(c.outputs))
}

func loop(c *call) {
	c.read(0, 1)
	p, body, limit := c.progress, c.subgraph(0), c.oneInt(0, math.MaxInt64)
	// The first of the carried values is the condition.
	carried, goesOn := p.carried, true
	if p.turn == 0 {
		goesOn = c.oneInt(1, 1) != 0
		carried = append([]*Value{scalar(onnx.Bool, 1)}, c.in[min(2, len(c.in)):]...)
	} else if c.has(1) && p.turn < limit {
		c.in[1] = carried[0]
		goesOn = c.oneInt(1, 1) != 0
	}
	if goesOn && p.turn < limit {
		c.enter(body, append([]*Value{scalar(onnx.Int64, p.turn)}, carried...), len(carried))
		return
	}
	c.out = append(c.out, carried[1:]...)
	for output := len(carried); output < len(body.outputs); output++ {
		c.giveValue(c.gathered(body.declared[output], p.gathered, output-len(carried), 0))
	}
}

// gathered stacks one output of some turns. Without any, its type and shape are those that the body declares.
func (c *call) gathered(declared onnx.Value, turns [][]*Value, output, axis int) *Value {
	if len(turns) == 0 {
		shape := []int{0}
		for _, dimension := range declared.Shape {
			shape = append(shape, max(dimension.Size, 0))
		}
		t := declared.Type
		if !Supports(t) {
			t = onnx.Float32
		}
		return c.typed(t, movedAxis(ops.Zeros(shape, ir.F32), 0, axis))
	}
	parts := make([]*Value, len(turns))
	for turn, values := range turns {
		parts[turn] = values[output]
		requireSetting(parts[turn] != nil && parts[turn].Type != onnx.Undefined, "a scanned output", "a sequence")
	}
	return c.stacked(parts, axis)
}

func sequence(items ...[]*Value) *Value {
	return &Value{items: append([]*Value{}, slices.Concat(items...)...)}
}

// items returns the first input, which is a sequence.
func (c *call) items() []*Value {
	if !c.has(0) || !c.in[0].isSequence() {
		ir.Refuse("input 0 must be a sequence")
	}
	return c.in[0].items
}

// position returns a place among some items, where a negative one counts from their end, and last is the greatest and the default.
func (c *call) position(input, last int) int {
	place := c.oneInt(input, last)
	if place < 0 {
		place += len(c.items())
	}
	requireSetting(place >= 0 && place <= last, "the position", c.oneInt(input, last))
	return place
}

func sequenceConstruct(c *call) {
	for input := range c.in {
		c.value(input)
	}
	c.giveValue(sequence(c.in))
}

func sequenceAt(c *call)     { c.giveValue(c.items()[c.position(1, len(c.items())-1)]) }
func sequenceLength(c *call) { c.giveValue(scalar(onnx.Int64, len(c.items()))) }

func sequenceInsert(c *call) {
	items := c.items()
	at := c.position(2, len(items))
	c.giveValue(sequence(items[:at], []*Value{c.value(1)}, items[at:]))
}

func sequenceErase(c *call) {
	items := c.items()
	at := c.position(1, len(items)-1)
	c.giveValue(sequence(items[:at], items[at+1:]))
}

func concatFromSequence(c *call) {
	items, axis := c.items(), c.integer("axis", 0)
	requireSetting(len(items) > 0, "the sequence", "empty")
	if c.flag("new_axis") {
		c.giveValue(c.stacked(items, axis))
	} else {
		c.giveValue(c.joined(items, axis))
	}
}

func splitToSequence(c *call) {
	x := c.value(0)
	axis := x.axis(c.integer("axis", 0))
	if c.has(1) && len(c.value(1).Shape) > 0 {
		c.giveValue(sequence(c.parts(x, axis, c.ints(1))))
		return
	}
	size, length := min(c.oneInt(1, 1), ir.MaxSize), x.Shape[axis]
	requireSetting(size > 0 && length/size <= ops.MaxSections, "split", size)
	parts := c.parts(x, axis, evenSizes(length, size, codegen.CeilDiv(length, size)))
	if !c.has(1) && c.integer("keepdims", 1) == 0 {
		for i, part := range parts {
			parts[i] = part.reshaped(ir.Replace(part.Shape, axis))
		}
	}
	c.giveValue(sequence(parts))
}

func (c *call) hasElement() bool {
	return c.has(0) && (c.in[0].Type != onnx.Undefined || c.in[0].isSequence())
}

func optional(c *call) {
	if c.has(0) {
		c.giveValue(c.in[0])
	} else {
		c.giveValue(&Value{})
	}
}

func optionalHasElement(c *call) { c.giveValue(scalar(onnx.Bool, truth(c.hasElement()))) }

func optionalGetElement(c *call) {
	c.require(c.hasElement(), 0)
	c.giveValue(c.in[0])
}
