package transform

import (
	"slices"

	"example.com/weft/internal/tensor/ir"
)

// Escapes keeps a gradient from being silently zero. Once a traced tensor has gone to a kernel, a
// buffer or an optimiser, whatever comes back from those may depend on it in a way that has no derivative.
type Escapes struct{ traces []*ir.Trace }

// opaque is an alias that refuses any gradient that reaches it.
type opaque struct{ ir.NoParameters }

func (opaque) Name() string { return "opaque" }

// Leave notes that a tensor's value leaves the graph.
func (e *Escapes) Leave(n *ir.Node) {
	for _, trace := range n.OpenTraces() {
		if !slices.Contains(e.traces, trace) {
			e.traces = append(e.traces, trace)
		}
	}
}

// Enter returns a value that comes from outside the graph, as the caller may have it.
func (e *Escapes) Enter(n *ir.Node) *ir.Node {
	e.traces = slices.DeleteFunc(e.traces, func(t *ir.Trace) bool { return !t.Open() })
	if len(e.traces) == 0 || !n.DType.IsFloat() || n.Size == 0 {
		return n
	}
	marked := ir.NewUntraced(opaque{}, n.Type, n).AsAlias()
	for _, trace := range e.traces {
		trace.Add(marked)
	}
	return marked
}
