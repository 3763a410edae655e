// Package ir is the graph that tensor operations build: its nodes, their types, and what a primitive is.
// It needs no device.
//
// Nothing here is safe for concurrent use: package run has one lock for all the nodes of a device.
package ir

import "sync/atomic"

// Node is a value in the graph.
//
// A node holds its inputs only while something holds it. So a definition can make nodes freely, and
// those that it does not return are mere garbage.
//
// Allocating nodes is the largest cost of plain tensor code, so the fields are packed into 160 bytes.
type Node struct {
	Type
	// Op is nil for a node that was never anything but memory.
	Op     Primitive
	Inputs []*Node
	// Memory is set once the value has been computed. The node owns it.
	Memory Memory
	// Pending, if set, must be settled before the node is evaluated.
	Pending *Pending
	// Serial is greater for a newer node.
	Serial uint64
	// Depth is the longest chain of nodes that ends here, of those that no evaluation has seen yet.
	Depth int32
	// Place is for whoever walks the graph. It is 0 between walks.
	Place int32
	// Weak marks a plain number, which takes its type from the tensor that it meets.
	Weak bool
	// Alias marks a node with the elements of its one input, in the same order.
	Alias bool
	// OfSample marks a node that is made of vmap's stand-in for a sample, and so has no value.
	OfSample bool

	// holds counts all that keep the node alive, and uses those of them that are nodes.
	holds, uses int32
	traces      *traceList
	// room saves most nodes allocating Inputs.
	room [2]*Node
}

// Memory holds a computed value.
type Memory interface{ Dispose() }

// Pending is an evaluation that has not yet said which of its nodes get memory.
type Pending struct{ Settle func() }

var lastSerial atomic.Uint64

// Now returns a number that no earlier node's Serial passes, and that every later one's does.
func Now() uint64 { return lastSerial.Load() }

// New makes a node. One without elements is a constant, so that no kernel ever meets it.
func New(op Primitive, t Type, inputs ...*Node) *Node {
	n := NewUntraced(op, t, inputs...)
	for _, in := range n.Inputs {
		if in.traces != nil {
			n.DependOn(in)
		}
	}
	return n
}

// NewUntraced makes a node that is a constant for every trace.
func NewUntraced(op Primitive, t Type, inputs ...*Node) *Node {
	n := &Node{Type: t, Op: op, Serial: lastSerial.Add(1)}
	if t.Size == 0 {
		n.Op = &Constant{}
		return n
	}
	if len(inputs) <= len(n.room) {
		n.Inputs = n.room[:len(inputs)]
	} else {
		n.Inputs = make([]*Node, len(inputs))
	}
	for i, in := range inputs {
		n.Inputs[i] = in
		n.Depth = max(n.Depth, in.Depth+1)
		n.OfSample = n.OfSample || in.OfSample
	}
	return n
}

// AsAlias marks a new node as having its input's elements, and returns it.
func (n *Node) AsAlias() *Node {
	n.Alias = len(n.Inputs) == 1
	return n
}

// AsSample marks a new node as standing for one sample of its input, and returns it.
func (n *Node) AsSample() *Node {
	n.OfSample = len(n.Inputs) == 1
	return n
}

// CheckHasValue refuses a node that stands for a sample.
func (n *Node) CheckHasValue() {
	if n.OfSample {
		Refuse("a tensor of shape %v stands for one sample of a vmap, and has no value: return it from the mapped "+
			"function, and use it outside", n.Shape)
	}
}

// Stored makes a node that is only memory.
func Stored(t Type, memory Memory) *Node {
	return &Node{Type: t, Memory: memory, Serial: lastSerial.Add(1)}
}

// List gathers the results of a definition that has several.
func List(nodes ...*Node) []*Node { return nodes }

// Fresh reports whether no evaluation has seen n, so that it surely still has its inputs.
func (n *Node) Fresh() bool { return n.Depth > 0 }

// Uses counts the times that n is an input of a live node.
func (n *Node) Uses() int { return int(n.uses) }

// Held reports whether something other than a node keeps n alive.
func (n *Node) Held() bool { return n.holds > n.uses }

// Hold keeps n alive until Release, and returns it.
func (n *Node) Hold() *Node {
	n.holds++
	if n.holds == 1 {
		// This recurses only through the nodes of one definition.
		for _, in := range n.Inputs {
			in.uses++
			in.Hold()
		}
	}
	return n
}

// Release undoes one Hold. The last one frees n's memory, and releases its inputs.
func (n *Node) Release() {
	n.holds--
	if n.holds > 0 {
		return
	}
	// A list in place of recursion: a chain may be longer than WebAssembly's stack allows.
	var room [8]*Node
	for dead := append(room[:0], n); len(dead) > 0; {
		last := dead[len(dead)-1]
		dead = dead[:len(dead)-1]
		if last.Memory != nil {
			last.Memory.Dispose()
			last.Memory = nil
		}
		for _, in := range last.Inputs {
			in.uses--
			in.holds--
			if in.holds == 0 {
				dead = append(dead, in)
			}
		}
	}
}

// Store gives a held node its value. It then needs its inputs only for a derivative.
func (n *Node) Store(memory Memory) {
	n.Memory = memory
	n.dropInputsIfDone()
}

func (n *Node) dropInputsIfDone() {
	if n.Memory == nil || n.Traced() {
		return
	}
	inputs := n.Inputs
	n.Inputs = nil
	for i, in := range inputs {
		inputs[i] = nil
		in.uses--
		in.Release()
	}
}
