package graph

import (
	"math"
	"slices"

	"example.com/weft/gpu/wgsl"
	"example.com/weft/internal/engine"
)

// DType is the type of a tensor's elements. They are in order of promotion.
type DType uint8

// The element types.
const (
	Bool DType = iota // stored as a u32 that is 0 or 1
	U32
	I32
	F16 // computed as f32, and rounded after each operation
	F32
	pair // a key and an index, inside argmax
)

func (t DType) String() string { return [...]string{"bool", "u32", "i32", "f16", "f32", "pair"}[t] }

// Scalar is the format in memory.
func (t DType) Scalar() wgsl.Scalar {
	return [...]wgsl.Scalar{wgsl.U32, wgsl.U32, wgsl.I32, wgsl.F16, wgsl.F32, wgsl.U32}[t]
}

// register is the WGSL type in which a value is computed.
func (t DType) register() string { return [...]string{"u32", "u32", "i32", "f32", "f32", "vec2u"}[t] }

func (t DType) isFloat() bool { return t == F16 || t == F32 }

type kind uint8

// The primitives. Those up to take are fused into their consumers; the rest need a kernel of their own.
const (
	constant  kind = iota // value
	counting              // each element's flat index
	element               // op, of inputs that all have the node's shape
	reshape               // the same elements; with custom set, a user's derivative
	view                  // ints gives the input's axis for each axis, or -1 to repeat
	shear                 // see [sheared]
	take                  // in[0] at the flat indices in[1]
	reduce                // reducer, over the middle of three axes
	matmul                // in[0] by in[1], whose batch axes agree
	normalize             // along the last axis: softmax if value is NaN, else layer norm with that epsilon
	scan                  // running sums along the last axis
	sorting               // along the last axis; ints: descending, and indices rather than values
	scatter               // in[0] added at the flat indices in[1]
	fourier               // along the last axis but one; value is the sign of the exponent
	stored                // only ever a buffer
)

// maxSize keeps flat indices within i32.
const maxSize = math.MaxInt32

// Node is a value in the graph.
type Node struct {
	graph *Graph
	kind  kind
	dtype DType
	shape []int
	size  int
	in    []*Node
	// room saves most nodes allocating in.
	room    [2]*Node
	op      *operation
	reducer *reducer
	ints    []int
	value   float64
	// weak marks a plain number, which takes its type from the tensor that it meets.
	weak bool
	// exact makes the input be computed once and kept. The gradient of a maximum compares the input
	// with the result, and the same operations may round differently in another kernel.
	exact bool
	// custom is the face's backward function. The node's inputs after the first are then its arguments.
	custom any

	// buffer is set once the value has been computed.
	buffer *engine.Buffer
	// holds counts all that keep the node alive, and uses those of them that are nodes.
	holds, uses int
	// depth is the longest chain of uncomputed nodes that ended here when the node was made.
	depth  int
	traces []*Trace

	plan planNotes
	emitted
}

// Shape returns the node's shape. The result is shared: do not change it.
func (n *Node) Shape() []int { return n.shape }

// DType returns the type of the node's elements.
func (n *Node) DType() DType { return n.dtype }

// Size returns the number of elements.
func (n *Node) Size() int { return n.size }

// Graph returns the graph that the node is in.
func (n *Node) Graph() *Graph { return n.graph }

func (n *Node) hold() {
	if n.holds++; n.holds == 1 {
		for _, in := range n.in {
			in.uses++
			in.hold()
		}
	}
}

func (n *Node) release() {
	if n.holds--; n.holds > 0 {
		return
	}
	n.dropInputs(0)
	if n.buffer != nil {
		n.buffer.Dispose()
		n.buffer = nil
	}
}

func (n *Node) dropInputs(from int) {
	dropped := n.in[from:]
	n.in = n.in[:from:from]
	for i, in := range dropped {
		dropped[i] = nil
		in.uses--
		in.release()
	}
}

func product(sizes []int) int {
	n := 1
	for _, size := range sizes {
		n *= size
	}
	return n
}

func (g *Graph) sizeOf(shape []int) int {
	// Zeros are left out, or a shape such as [0, huge, huge] would overflow the strides.
	room := 1
	for _, size := range shape {
		if size < 0 {
			g.Refuse("shape %v has a negative size", shape)
		}
		if size > maxSize || room*max(size, 1) > maxSize {
			g.fail(engine.Limit, "shape %v has more than %d elements", shape, maxSize)
		}
		room *= max(size, 1)
	}
	return product(shape)
}

// node makes a node. One without elements is a constant, so no kernel ever meets it.
func (g *Graph) node(kind kind, dtype DType, shape []int, in ...*Node) *Node {
	n := &Node{graph: g, kind: kind, dtype: dtype, shape: shape, size: g.sizeOf(shape)}
	if dtype == F16 && !g.device.Has("shader-f16") {
		g.fail(engine.Limit, "this adapter has no f16: use f32")
	}
	if n.size == 0 {
		n.kind = constant
		return n
	}
	n.in = append(n.room[:0], in...)
	for _, input := range in {
		if input.graph != g {
			g.Refuse("a tensor of shape %v is on another device", input.shape)
		}
		if input.buffer == nil {
			n.depth = max(n.depth, input.depth+1)
		}
		for _, trace := range input.traces {
			if dtype.isFloat() && !slices.Contains(n.traces, trace) {
				n.traces = append(n.traces, trace)
			}
		}
	}
	for _, trace := range n.traces {
		trace.add(n)
	}
	return n
}

// axis checks an axis among rank of them, and counts a negative one from the end.
func (n *Node) axis(axis, rank int) int {
	if axis < -rank || axis >= rank {
		n.graph.Refuse("there is no axis %d for shape %v", axis, n.shape)
	}
	return (axis + rank) % rank
}

// axes checks a set of axes, where nil means all, and reports which are in it.
func (n *Node) axes(axes []int) []bool {
	chosen := make([]bool, len(n.shape))
	for i := range chosen {
		chosen[i] = axes == nil
	}
	for _, axis := range axes {
		if axis = n.axis(axis, len(chosen)); chosen[axis] {
			n.graph.Refuse("axes %v name one axis twice", axes)
		}
		chosen[axis] = true
	}
	return chosen
}

// with returns shape with one axis replaced by any number of sizes.
func with(shape []int, axis int, sizes ...int) []int {
	return join(shape[:axis], sizes, shape[axis+1:])
}

func join(a, b, c []int) []int {
	return append(append(append(make([]int, 0, len(a)+len(b)+len(c)), a...), b...), c...)
}

func upTo(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}
