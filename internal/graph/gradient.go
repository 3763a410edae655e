package graph

import (
	"math"
	"slices"
	"strings"
)

// Trace records the float nodes that depend on some parameters, so that they can be differentiated.
// Gradients are ordinary nodes: they fuse, and an outer trace records them in turn.
// Its methods run inside [Graph.Do], but for Dispose.
type Trace struct {
	graph      *Graph
	parameters []*Node
	// tape holds its nodes, and they keep their inputs even once computed.
	tape      []*Node
	closed    bool
	gradients map[*Node]*Node
	// next is 1 + the place on the tape that the backward pass has reached.
	next int
}

// NewTrace starts a trace.
func (g *Graph) NewTrace() *Trace { return &Trace{graph: g, gradients: map[*Node]*Node{}} }

func (t *Trace) add(n *Node) {
	if t.closed {
		n.traces = slices.DeleteFunc(slices.Clone(n.traces), func(other *Trace) bool { return other == t })
		return
	}
	n.hold()
	t.tape = append(t.tape, n)
}

// Watch returns x as a parameter. Other uses of x itself are not differentiated.
func (t *Trace) Watch(x *Node) *Node {
	if !x.dtype.isFloat() {
		t.graph.Refuse("only f32 and f16 tensors have gradients, and one of shape %v is %s", x.shape, x.dtype)
	}
	n := t.graph.node(reshape, x.dtype, x.shape, x)
	n.traces = append(n.traces, t)
	t.add(n)
	t.parameters = append(t.parameters, n)
	return n
}

// StopGradient returns x as a constant for every trace.
func StopGradient(x *Node) *Node {
	if len(x.traces) == 0 || x.size == 0 {
		return x
	}
	return &Node{graph: x.graph, kind: reshape, dtype: x.dtype, shape: x.shape, size: x.size, in: []*Node{x}, depth: x.depth + 1}
}

// Custom returns result as a function of arguments whose derivative the face gives. It is handed
// backward by [Trace.Advance].
func Custom(result *Node, arguments []*Node, backward any) *Node {
	n := result.graph.node(reshape, result.dtype, result.shape, append([]*Node{StopGradient(result)}, arguments...)...)
	if len(n.traces) == 0 {
		return result
	}
	n.custom = backward
	return n
}

// Start begins the backward pass from a result of one element.
func (t *Trace) Start(result *Node) {
	if result.size != 1 || !result.dtype.isFloat() {
		t.graph.Refuse("the function must return a float tensor of one element, not %s of shape %v", result.dtype, result.shape)
	}
	t.closed, t.next = true, len(t.tape)
	t.accumulate(result, t.graph.Full(result.shape, 1, result.dtype))
}

func (t *Trace) accumulate(n, gradient *Node) {
	if gradient == nil || !slices.Contains(n.traces, t) {
		return
	}
	gradient = Cast(gradient, n.dtype)
	earlier := t.gradients[n]
	if earlier != nil {
		gradient = Apply("add", earlier, gradient)
	}
	t.graph.Settle([]*Node{gradient})
	if t.gradients[n] = t.graph.Keep(gradient); earlier != nil {
		earlier.release()
	}
}

// Pending is a custom node that waits for its derivative.
type Pending struct {
	Backward         any
	Gradient, Result *Node
	Arguments        []*Node
}

// Advance runs the backward pass. It stops at a custom node, for which Provide must be called
// before it goes on, and returns nil at the end.
func (t *Trace) Advance() *Pending {
	for ; t.next > 0; t.next-- {
		n := t.tape[t.next-1]
		gradient := t.gradients[n]
		if gradient == nil || slices.Contains(t.parameters, n) {
			continue
		}
		if n.custom != nil {
			return &Pending{n.custom, gradient, n, n.in[1:]}
		}
		for i, in := range n.in {
			if slices.Contains(in.traces, t) {
				t.accumulate(in, n.gradientOf(i, gradient))
			}
		}
		delete(t.gradients, n)
		gradient.release()
	}
	return nil
}

// Provide gives the gradients of the pending node's arguments. A nil one is zero.
func (t *Trace) Provide(gradients []*Node) {
	arguments := t.tape[t.next-1].in[1:]
	if len(gradients) != len(arguments) {
		t.graph.Refuse("backward returned %d gradients for %d arguments", len(gradients), len(arguments))
	}
	for i, gradient := range gradients {
		if gradient != nil && !slices.Equal(gradient.shape, arguments[i].shape) {
			t.graph.Refuse("backward returned shape %v for an argument of shape %v", gradient.shape, arguments[i].shape)
		}
		t.accumulate(arguments[i], gradient)
	}
	t.next--
}

// Gradients returns the gradient of each watched parameter, once Advance has reached the end.
func (t *Trace) Gradients() (gradients []*Node) {
	for _, p := range t.parameters {
		gradient := t.gradients[p]
		if gradient == nil {
			gradient = t.graph.Full(p.shape, 0, p.dtype)
		}
		gradients = append(gradients, gradient)
	}
	return gradients
}

// Dispose ends the trace.
func (t *Trace) Dispose() {
	t.graph.mu.Lock()
	defer t.graph.mu.Unlock()
	for _, gradient := range t.gradients {
		gradient.release()
	}
	// Backwards, so that each node is released before its inputs and nothing recurses far.
	for _, n := range slices.Backward(t.tape) {
		n.traces = slices.DeleteFunc(n.traces, func(other *Trace) bool { return other == t })
		if len(n.traces) == 0 && n.buffer != nil {
			n.dropInputs(0)
		} else if len(n.traces) == 0 && n.custom != nil {
			n.dropInputs(1)
			n.custom = nil
		}
		n.release()
	}
	t.closed, t.tape, t.gradients = true, nil, nil
}

// gradientOf returns the gradient of input i, given g, that of the node. nil is zero.
func (n *Node) gradientOf(i int, g *Node) *Node {
	x, last := n.in[i], []int{-1}
	switch n.kind {
	case element:
		rules := strings.Split(n.op.gradient, ";")
		if i >= len(rules) || rules[i] == "" {
			return nil
		}
		var operands [len(variables)]*Node
		copy(operands[:], n.in)
		operands[5], operands[6] = n, g
		return formula(rules[i], operands[:]...)
	case reshape:
		return Reshape(g, x.shape)
	case view:
		repeated, order := []int{}, make([]int, len(x.shape))
		for axis, from := range n.ints {
			if from < 0 {
				repeated = append(repeated, axis)
			} else {
				order[from] = axis - len(repeated)
			}
		}
		if len(repeated) > 0 {
			g = Reduce("sum", g, repeated, false)
		}
		return Transpose(g, order)
	case shear:
		p := n.ints
		sign := 1 - 2*flag(p[shearStep] < 0)
		return sheared(g, x.shape[p[shearAxis]], 0, p[shearAxis],
			sign*p[shearDivisor], -sign*p[shearOffset], sign*p[shearStep], p[shearOther], -sign*p[shearOtherStep])
	case take:
		return scattered(g, n.in[1], x.shape)
	case scatter:
		return takenOr(g, n.in[1], 0)
	case reduce:
		return n.reducedGradient(x, g)
	case matmul:
		if i == 0 {
			return Matmul(g, swapped(n.in[1], -1, -2))
		}
		return Matmul(swapped(n.in[0], -1, -2), g)
	case normalize:
		if math.IsNaN(n.value) {
			return formula("mul(a, sub(b, c))", n, g, Reduce("sum", Apply("mul", g, n), last, true))
		}
		scale := inverseDeviation(Apply("sub", x, Reduce("mean", x, last, true)), last, n.value)
		return formula("mul(a, sub(sub(b, c), mul(d, e)))", scale, g, Reduce("mean", g, last, true), n, Reduce("mean", Apply("mul", g, n), last, true))
	case scan:
		return Flip(Cumsum(Flip(g, last), -1), last)
	case sorting:
		return scattered(g, alongIndices(x, Sort(x, -1, n.ints[0] == 1, true), -1), x.shape)
	}
	return transformed(g, -n.value)
}

func (n *Node) reducedGradient(x, g *Node) *Node {
	switch n.reducer {
	case &summing:
		return BroadcastTo(g, x.shape)
	case &maximising:
		// Ties share the gradient.
		hit := Apply("equal", x, n)
		return formula("where(a, div(b, c), 0)", hit, g, reduced("sum", hit))
	}
	// The product of the others, without dividing by a zero.
	zero := formula("equal(a, 0)", x)
	rest := formula("where(a, 1, b)", zero, x)
	return formula("where(equal(a, b), div(mul(c, d), e), 0)", reduced("sum", zero), zero, g, reduced("prod", rest), rest)
}
