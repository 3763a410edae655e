// Package schedule turns a graph into a plan: kernels in order, and the lifetimes of their buffers.
// It needs no device.
//
// [Graph.Walk] lists the nodes that an evaluation needs, and gives their structure a key. That is all
// the work for a computation that has been seen before. For a new one, [Graph.Outline] copies the
// structure, and [Outline.Plan] fuses and lowers it, on any goroutine. Each step is linear in the
// size of the graph.
package schedule

import "example.com/weft/internal/tensor/ir"

// Graph is the nodes that one evaluation needs. It can be used again, which saves allocating.
type Graph struct {
	// Nodes has each node after its inputs.
	Nodes []*ir.Node
	// Inputs are the nodes that have a value already, and Constants those that repeat a number.
	Inputs, Constants []*ir.Node
	// Foreign are those that are [ir.Foreign]. A graph that has any cannot be planned.
	Foreign []*ir.Node
	// Key is the same for graphs that differ only in those values and numbers.
	Key ir.Key

	notes []note
	// edges has the places in Nodes of each node's inputs.
	edges []int32
	stack []visit
}

// note is what a plan depends on beside a node's operation, type and inputs.
type note struct {
	roles role
	// uses counts the node's uses inside the graph, and inputs its entries in edges.
	uses, inputs int32
}

type role uint8

const (
	isInput    role = 1 << iota
	isRoot          // it must be stored
	isOptional      // it is a root that may stay lazy
	isHeld          // a caller has it, and may ask for it later
	isShared        // a node outside the graph uses it
)

type visit struct {
	node *ir.Node
	next int
}

// Request says what to evaluate.
type Request struct {
	// Roots are held, and have no value yet.
	Roots []*ir.Node
	// Partial allows a root to stay lazy where what follows it may yet fuse with it. All that its
	// kernel would read is still computed.
	Partial bool
	// Known, if set, names nodes that count as having a value although they have no memory.
	Known func(*ir.Node) bool
}

// Walk fills the graph.
func (g *Graph) Walk(request Request) {
	g.Reset()
	for _, root := range request.Roots {
		g.walkFrom(root, request.Known)
	}
	for _, root := range request.Roots {
		g.notes[root.Place-1].roles |= isRoot
		if request.Partial {
			g.notes[root.Place-1].roles |= isOptional
		}
	}
	for i, n := range g.Nodes {
		note := &g.notes[i]
		if note.roles&(isInput|isRoot) == 0 && note.inputs > 0 {
			if n.Held() {
				note.roles |= isHeld
			}
			if n.Uses() > int(note.uses) {
				note.roles |= isShared
			}
		}
		g.Key = append(g.Key, byte(note.roles))
		n.Place = 0
	}
}

// Reset lets go of the nodes.
func (g *Graph) Reset() {
	clear(g.Nodes)
	clear(g.Inputs)
	clear(g.Constants)
	g.Nodes, g.Inputs, g.Constants = g.Nodes[:0], g.Inputs[:0], g.Constants[:0]
	g.Foreign = nil
	g.Key, g.notes, g.edges = g.Key[:0], g.notes[:0], g.edges[:0]
}

// walkFrom keeps a stack of its own: a chain may be longer than WebAssembly's allows.
func (g *Graph) walkFrom(root *ir.Node, known func(*ir.Node) bool) {
	stack := append(g.stack[:0], visit{node: root})
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		n := top.node
		if n.Pending != nil {
			n.Pending.Settle()
		}
		switch {
		case n.Place != 0:
		case top.next == 0 && (n.Memory != nil || known != nil && known(n)):
			g.addInput(n)
		case top.next < len(n.Inputs):
			in := n.Inputs[top.next]
			top.next++
			if in.Place == 0 {
				stack = append(stack, visit{node: in})
			}
			continue
		default:
			g.addOperation(n)
		}
		top.node = nil
		stack = stack[:len(stack)-1]
	}
	g.stack = stack
}

func (g *Graph) add(n *ir.Node, notes note) {
	g.Nodes, g.notes = append(g.Nodes, n), append(g.notes, notes)
	n.Place = int32(len(g.Nodes))
}

func (g *Graph) addInput(n *ir.Node) {
	g.add(n, note{roles: isInput})
	g.Inputs = append(g.Inputs, n)
	g.Key = g.Key.Text("").Int(int(n.DType)).Ints(n.Shape)
}

func (g *Graph) addOperation(n *ir.Node) {
	g.add(n, note{inputs: int32(len(n.Inputs))})
	key := n.Op.AppendParameters(g.Key.Text(n.Op.Name())).Int(int(n.DType)).Ints(n.Shape).Int(len(n.Inputs))
	for _, in := range n.Inputs {
		key = key.Int(int(n.Place - in.Place))
		g.edges = append(g.edges, in.Place-1)
		g.notes[in.Place-1].uses++
	}
	g.Key = key
	switch op := n.Op.(type) {
	case *ir.Constant:
		g.Constants = append(g.Constants, n)
	case *ir.Tuple:
		if _, isForeign := op.Primitive.(ir.Foreign); isForeign {
			g.Foreign = append(g.Foreign, n)
		}
		// Results are computed together, so that none is computed twice.
		for _, result := range op.Results {
			g.addOperation(result)
		}
	}
}

// MayKeep lists the places of the nodes that the graph's plan might keep: the roots, and all that
// something outside can still reach afterwards.
func (g *Graph) MayKeep() (places []int) {
	reachable, edge := make([]bool, len(g.Nodes)), len(g.edges)
	for i := len(g.Nodes) - 1; i >= 0; i-- {
		note := g.notes[i]
		edge -= int(note.inputs)
		required := note.roles&(isRoot|isOptional) == isRoot
		lives := reachable[i] || note.roles&(isOptional|isHeld|isShared) != 0
		if note.roles&isRoot != 0 || lives && note.inputs > 0 {
			places = append(places, i)
		}
		if lives && !required {
			for _, in := range g.edges[edge:][:note.inputs] {
				reachable[in] = true
			}
		}
	}
	return places
}
