package operator

import (
	"math"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// MaxFolded is the most elements of a result that is computed on the CPU.
const MaxFolded = 64

// maxKnown bounds what is read back, and the tables that operators make, so that no file can fill the heap.
const maxKnown = 1 << 24

// Value is a tensor whose elements are known on the CPU, or are a node's, or both. Within a model it may
// also be a sequence of tensors.
type Value struct {
	Type  onnx.Type
	Shape []int
	// Node has the dtype that [Storage] gives.
	Node *ir.Node
	// numbers are nil unless they are known. Those of a float type are the bits of a float64.
	numbers []int

	// A sequence has no type, and nor has an optional value that is empty. Only the first has items.
	items []*Value
}

// Tensor makes a value of a node.
func Tensor(t onnx.Type, n *ir.Node) *Value { return &Value{Type: t, Shape: n.Shape, Node: n} }

// Constant makes a value that is known on the CPU, from the bytes that a file would have.
func Constant(t onnx.Type, shape []int, data []byte) *Value {
	v, size := &Value{Type: t, Shape: shape, numbers: make([]int, ir.Product(shape))}, t.Bits()
	for i := range v.numbers {
		var bits uint64
		for at := (i*size + size - 1) / 8; at >= i*size/8; at-- {
			bits = bits<<8 | uint64(data[at])
		}
		switch bits >>= i * size % 8; {
		case isFloat(t):
			v.numbers[i] = floatBits(decodeFloat(t, bits))
		case t == onnx.Bool:
			v.numbers[i] = truth(bits != 0)
		default:
			v.numbers[i] = wrapNumber(t, int(bits))
		}
	}
	return v
}

func floatBits(value float64) int { return int(math.Float64bits(value)) }

func truth(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// known makes a value that is known on the CPU, and asks for its numbers in order.
func known(t onnx.Type, shape []int, numberAt func(index int) int) *Value {
	size := ir.SizeOf(shape)
	if size > maxKnown {
		ir.RefuseLimit("it needs a table of %d numbers on the CPU, and the limit is %d", size, maxKnown)
	}
	v := &Value{Type: t, Shape: shape, numbers: make([]int, size)}
	for i := range v.numbers {
		v.numbers[i] = numberAt(i)
	}
	return v
}

// list makes a value of int64.
func list(numbers []int) *Value {
	return &Value{Type: onnx.Int64, Shape: []int{len(numbers)}, numbers: ir.Join(numbers)}
}

func scalar(t onnx.Type, number int) *Value { return &Value{Type: t, numbers: []int{number}} }

// fromFloat gives the number that stands for a value in a type.
func fromFloat(t onnx.Type, value float64) int {
	switch {
	case isFloat(t):
		return floatBits(roundNumber(t, value))
	case t == onnx.Bool:
		return truth(value != 0)
	case math.IsNaN(value):
		return 0
	case t.Bits() == 32:
		// The GPU saturates too.
		f := elements[t].dtype.Format()
		return int(min(max(value, f.Least), f.Greatest))
	case value >= math.MaxInt64:
		return math.MaxInt64
	}
	return wrapNumber(t, int(max(value, math.MinInt64)))
}

func (v *Value) size() int        { return ir.Product(v.Shape) }
func (v *Value) isKnown() bool    { return v.numbers != nil }
func (v *Value) isSequence() bool { return v.items != nil }

// axis checks an axis, and counts a negative one from the end.
func (v *Value) axis(axis int) int { return ir.Type{Shape: v.Shape}.Axis(axis) }

// float gives an element of a known value of any type.
func (v *Value) float(index int) float64 {
	if isFloat(v.Type) {
		return math.Float64frombits(uint64(v.numbers[index]))
	}
	return float64(v.numbers[index])
}

// reshaped keeps both the numbers and the node.
func (v *Value) reshaped(shape []int) *Value {
	if ir.SizeOf(shape) != v.size() {
		ir.Refuse("shape %v cannot become %v", v.Shape, shape)
	}
	result := &Value{Type: v.Type, Shape: shape, numbers: v.numbers}
	if v.Node != nil {
		result.Node = primitive.Reshape(v.Node, shape)
	}
	return result
}

// strided views a known value: a step along each axis of the result moves by its stride.
func (v *Value) strided(shape, strides []int, offset int) *Value {
	return known(v.Type, shape, func(index int) int { return v.numbers[offset+stridedIndex(index, shape, strides)] })
}

func stridedIndex(index int, shape, strides []int) (at int) {
	for axis := len(shape) - 1; axis >= 0; axis-- {
		at += index % shape[axis] * strides[axis]
		index /= shape[axis]
	}
	return at
}

func stridesOf(shape []int) []int {
	strides, stride := make([]int, len(shape)), 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		strides[axis] = stride
		stride *= shape[axis]
	}
	return strides
}

// broadcast repeats a known value to fill a shape that it fits.
func (v *Value) broadcast(shape []int) *Value {
	if ir.SameShape(v.Shape, shape) {
		return v
	}
	return v.strided(shape, broadcastStrides(v.Shape, shape), 0)
}

func broadcastStrides(from, to []int) []int {
	strides := make([]int, len(to))
	for axis, stride := range stridesOf(from) {
		if from[axis] > 1 {
			strides[len(to)-len(from)+axis] = stride
		}
	}
	return strides
}

// NarrowedEnd turns the ends of int64, which mean "to the end" or "no bound", into those of i32. It leaves
// other numbers as they are.
func NarrowedEnd(number int) int {
	switch {
	case number >= math.MaxInt64-1:
		return math.MaxInt32
	case number <= math.MinInt64+1:
		return math.MinInt32
	}
	return number
}

// narrowed gives an element of a known value as the GPU has it.
func (v *Value) narrowed(index int) float64 {
	value, dtype := v.float(index), elements[v.Type].dtype
	switch number := v.numbers[index]; {
	case dtype.Holds(value):
	case v.Type == onnx.Int64 && NarrowedEnd(number) != number:
		return float64(NarrowedEnd(number))
	case v.Type == onnx.Uint64:
		ir.Refuse(tooWide, uint64(number))
	default:
		ir.Refuse(tooWide, number)
	}
	return value
}

const tooWide = "the integer %d does not fit the 32 bits that the GPU has"

func (p *Program) dtypeOf(t onnx.Type) ir.DType {
	dtype, _, _ := Storage(t, p.halves)
	return dtype
}

// nodeOf returns a tensor's node. One that it makes lasts only until the runtime's call ends, unless it is held.
func (p *Program) nodeOf(v *Value) *ir.Node {
	if v.Node != nil {
		return v.Node
	}
	dtype, size := p.dtypeOf(v.Type), len(v.numbers)
	if size == 0 {
		return primitive.Full(v.Shape, 0, dtype)
	}
	// Numbers that are equal, or that count, need no upload.
	step := v.numbers[min(size-1, 1)] - v.numbers[0]
	for i, number := range v.numbers {
		if number != v.numbers[0]+i*step {
			return p.upload(v)
		}
	}
	switch first, last := v.narrowed(0), v.narrowed(size-1); {
	case step == 0:
		return primitive.Full(v.Shape, first, dtype)
	case dtype == ir.I32 && last-first == float64(step)*float64(size-1):
		return primitive.Reshape(ops.Arange(first, last+float64(step), float64(step), dtype), v.Shape)
	}
	return p.upload(v)
}

func (p *Program) upload(v *Value) *ir.Node {
	var convert ir.Constant
	dtype := elements[v.Type].dtype
	n := p.device.Generate(ir.TypeOf(dtype, v.Shape), func(i int) uint32 { return convert.Bits(v.narrowed(i), dtype) })
	return primitive.Cast(n, p.dtypeOf(v.Type))
}

// appendNodes adds the nodes that must be held for as long as the value is needed. v may be nil.
func (v *Value) appendNodes(nodes []*ir.Node) []*ir.Node {
	if v == nil {
		return nodes
	}
	if v.Node != nil {
		return append(nodes, v.Node)
	}
	for _, item := range v.items {
		nodes = item.appendNodes(nodes)
	}
	return nodes
}
