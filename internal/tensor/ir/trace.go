package ir

// Trace gathers the float nodes that depend on some parameters, so that they can be differentiated.
// Until it ends it holds them, and they keep their inputs even once computed.
type Trace struct {
	// Tape has the nodes, each after its inputs.
	Tape []*Node
	// Began is [Now] as of the trace's start.
	Began    uint64
	retained []*Node
	closed   bool
	ended    bool
}

// traceList has the traces that a node is in, from the last that it joined. Nodes share their lists.
type traceList struct {
	trace *Trace
	rest  *traceList
}

// NewTrace starts a trace.
func NewTrace() *Trace { return &Trace{Began: Now(), Tape: make([]*Node, 0, 32)} }

// Add puts a new node on the tape.
func (t *Trace) Add(n *Node) {
	n.traces = &traceList{t, n.traces}
	t.Tape = append(t.Tape, n.Hold())
}

// Find returns a node's place on the tape, or -1.
func (t *Trace) Find(n *Node) int {
	// Only new nodes are added, so the tape is in order of age.
	low, high := 0, len(t.Tape)
	for low < high {
		if middle := (low + high) / 2; t.Tape[middle].Serial < n.Serial {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low == len(t.Tape) || t.Tape[low] != n {
		return -1
	}
	return low
}

// Retain holds a node that is not on the tape, for a derivative that needs it.
func (t *Trace) Retain(n *Node) { t.retained = append(t.retained, n.Hold()) }

// Close stops the gathering, ahead of the backward pass.
func (t *Trace) Close() { t.closed = true }

// Open reports whether the trace is still gathering.
func (t *Trace) Open() bool { return !t.closed }

// End releases the trace's nodes. Later calls do nothing.
func (t *Trace) End() {
	t.closed, t.ended = true, true
	for _, n := range t.Tape {
		n.dropInputsIfDone()
		n.Release()
	}
	for _, n := range t.retained {
		n.Release()
	}
	t.Tape, t.retained = nil, nil
}

// DependOn puts a new node in the open traces that another is in.
func (n *Node) DependOn(other *Node) {
	if !n.DType.IsFloat() {
		return
	}
	for l := other.traces; l != nil; l = l.rest {
		switch t := l.trace; {
		case t.closed || n.In(t):
		case n.traces == nil && other.traces.rest == nil:
			// The usual case shares the list.
			n.traces = other.traces
			t.Tape = append(t.Tape, n.Hold())
		default:
			t.Add(n)
		}
	}
}

// In reports whether n is on a trace's tape.
func (n *Node) In(t *Trace) bool {
	for l := n.traces; l != nil; l = l.rest {
		if l.trace == t {
			return true
		}
	}
	return false
}

// Traced reports whether a derivative may yet pass through n.
func (n *Node) Traced() bool {
	for l := n.traces; l != nil; l = l.rest {
		if !l.trace.ended {
			return true
		}
	}
	return false
}

// OpenTraces lists the traces that n is in, and that are still gathering. Their order means nothing.
func (n *Node) OpenTraces() (open []*Trace) {
	for l := n.traces; l != nil; l = l.rest {
		if !l.trace.closed {
			open = append(open, l.trace)
		}
	}
	return open
}
