// Package graph is the tensor service behind package tensor and weft.wasm: a lazy graph of a few
// primitive operations, its fusion into kernels, and its derivatives.
//
// The functions that make nodes run inside [Graph.Do], and panic with an *engine.Error to refuse.
// A node holds its inputs only once something holds it, so a composite operation can make nodes freely.
package graph

import (
	"sync"

	"example.com/weft/internal/engine"
)

// Graph is the tensor service's state for one device.
type Graph struct {
	device *engine.Device

	// mu guards everything below, and every node. It is never held while waiting or in a user's code.
	mu sync.Mutex
	// op and stream are those of the call in progress.
	op     string
	stream *engine.Stream
	// temporary holds the nodes that were given a buffer during the call, until it ends.
	temporary []*Node
	epoch     int
	kernels   map[string]*engine.Kernel
	// One kernel is generated at a time, so all share this memory.
	generating kernel
	spareKey   []byte
	spareArgs  []engine.Arg
	seeds      uint64
	recording  *Recording
	tuner
}

var graphs engine.Local[*Graph]

// Of returns the device's graph.
func Of(d *engine.Device) *Graph {
	return graphs.Get(d, func() *Graph { return &Graph{device: d, kernels: map[string]*engine.Kernel{}} })
}

// Device returns the graph's device.
func (g *Graph) Device() *engine.Device { return g.device }

// Do runs f as the call op, with any work that it causes on stream s.
func (g *Graph) Do(s *engine.Stream, op string, f func()) (err error) {
	if err := g.device.Check(op); err != nil {
		return err
	}
	g.mu.Lock()
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *engine.Error:
			err = value
		default:
			err = engine.Recovered(op, value)
		}
		g.dropTemporaries(0)
		g.mu.Unlock()
	}()
	g.op, g.stream = op, s
	f()
	return nil
}

// maxDepth bounds the graph of a loop that never reads, and with it the planner's recursion.
const maxDepth = 64

// Settle, inside Do, readies nodes for the caller, in place: it gives a plain number a type, and computes
// a node whose graph has grown deep.
func (g *Graph) Settle(nodes []*Node) {
	deep := false
	for i, n := range nodes {
		if n.weak {
			nodes[i] = Cast(n, F32)
		}
		deep = deep || n.depth > maxDepth
	}
	if !deep {
		return
	}
	// Computing one frees what only it holds, so all must hold their inputs first.
	for _, n := range nodes {
		g.borrow(n)
	}
	for _, n := range nodes {
		if n.depth > maxDepth {
			g.compute(n)
		}
	}
}

// Keep, inside Do, makes a node outlive the call. The caller must Release it.
func (g *Graph) Keep(n *Node) *Node {
	n.hold()
	return n
}

func (g *Graph) borrow(n *Node) *Node {
	n.hold()
	g.temporary = append(g.temporary, n)
	return n
}

// dropTemporaries releases what has been borrowed since there were only from of them.
func (g *Graph) dropTemporaries(from int) {
	for i := len(g.temporary) - 1; i >= from; i-- {
		n := g.temporary[i]
		g.temporary[i], g.temporary = nil, g.temporary[:i]
		n.release()
	}
}

// Release undoes one Keep. first, if set, runs under the graph's lock and may call it off.
func (g *Graph) Release(n *Node, first func() bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if first == nil || first() {
		n.release()
	}
}

func (g *Graph) fail(code engine.Code, format string, args ...any) {
	panic(engine.Errorf(code, g.op, format, args...))
}

// Refuse, inside Do, ends the call with an argument error.
func (g *Graph) Refuse(format string, args ...any) { g.fail(engine.Argument, format, args...) }

func (g *Graph) must(err error) {
	if err != nil {
		panic(engine.Typed(g.op, err))
	}
}
