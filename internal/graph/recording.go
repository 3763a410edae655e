package graph

import (
	"slices"

	"example.com/weft/internal/engine"
)

// Recording replays the work of a function with new arguments. Its methods run inside [Graph.Do],
// but for Dispose. It takes over the whole device while it records, so only weft.wasm offers it.
type Recording struct {
	graph *Graph
	tape  *engine.Tape
	// optimizers were used by the function. Their states are further arguments and results.
	optimizers []*Optimizer
	// results has the type and shape of each result, the optimisers' states last.
	results []*Node
}

// Record starts a recording, and returns stand-ins for the arguments, which are held until the call ends.
func (g *Graph) Record(arguments []*Node, buffers []*engine.Buffer) (*Recording, []*Node) {
	if g.recording != nil {
		g.Refuse("a recording cannot start inside another")
	}
	for _, n := range arguments {
		g.argument(n)
	}
	standIns := make([]*Node, len(arguments))
	for i, n := range arguments {
		standIns[i] = g.standIn(n)
	}
	r := &Recording{graph: g, tape: g.device.StartTape()}
	for _, b := range buffers {
		r.tape.Input(b)
	}
	for _, n := range standIns {
		r.tape.Input(n.buffer)
	}
	g.recording = r
	return r, standIns
}

func (g *Graph) argument(n *Node) *engine.Buffer {
	if len(n.traces) > 0 {
		g.Refuse("a recorded function has no gradient: record the function that calls grad instead")
	}
	return g.Value(n)
}

// standIn has n's value in a buffer of its own, so that the tape can tell it from other uses of n.
func (g *Graph) standIn(n *Node) *Node {
	return g.holding(g.Snapshot(n), n)
}

func (g *Graph) holding(b *engine.Buffer, like *Node) *Node {
	return g.borrow(&Node{graph: g, kind: stored, dtype: like.dtype, shape: like.shape, size: like.size, buffer: b})
}

// track makes an optimiser's state part of the recording, if there is one.
func (r *Recording) track(o *Optimizer) {
	if r == nil || slices.Contains(r.optimizers, o) {
		return
	}
	r.optimizers = append(r.optimizers, o)
	state := slices.Clone(o.state)
	for i, n := range state {
		r.tape.Unrecorded(func() { state[i] = r.graph.standIn(n) })
		r.tape.Input(state[i].buffer)
	}
	o.replace(state)
}

// Finish ends the recording with the function's results.
func (r *Recording) Finish(results []*Node) {
	for _, o := range r.optimizers {
		results = append(results, o.present()...)
	}
	var buffers []*engine.Buffer
	for _, n := range results {
		buffers = append(buffers, r.graph.Value(n))
		r.results = append(r.results, &Node{dtype: n.dtype, shape: n.shape, size: n.size})
	}
	r.graph.recording = nil
	r.graph.must(r.tape.Finish(buffers))
}

// Replay runs the work again. The arguments have the types and shapes that they had when it was recorded.
func (r *Recording) Replay(arguments []*Node, buffers []*engine.Buffer) (results []*Node) {
	g := r.graph
	for _, o := range r.optimizers {
		arguments = append(arguments, o.present()...)
	}
	for _, n := range arguments {
		buffers = append(buffers, g.argument(n))
	}
	outputs, err := r.tape.Play(g.stream, buffers)
	g.must(err)
	for i, b := range outputs {
		results = append(results, g.holding(b, r.results[i]))
	}
	for _, o := range slices.Backward(r.optimizers) {
		split := len(results) - len(o.state)
		o.replace(slices.Clone(results[split:]))
		results = results[:split]
	}
	return results
}

// Dispose frees the recording, and ends it if it is not finished.
func (r *Recording) Dispose() {
	r.graph.mu.Lock()
	defer r.graph.mu.Unlock()
	if r.graph.recording == r {
		r.graph.recording = nil
	}
	r.tape.Dispose()
}
