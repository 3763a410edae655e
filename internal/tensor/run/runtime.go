// Package run computes tensors on a device. It caches plans and shaders, launches them, tunes their
// kernels, and records functions for replay.
//
// Nodes are made, and the methods here called, inside [Runtime.Do], unless a method says otherwise.
// They panic to refuse, and Do returns the error.
package run

import (
	"sync"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/schedule"
	"example.com/weft/internal/tensor/transform"
)

// Runtime is the tensor state of one device.
type Runtime struct {
	device   *engine.Device
	compiler *compiler
	// Tuner has a lock of its own, and is used outside Do.
	Tuner *Tuner

	// mu guards everything below, and every node. It is never held while waiting for the GPU or in a
	// user's code.
	mu sync.Mutex
	// op and stream are those of the call in progress, and borrowed is what it holds until it ends.
	op       string
	stream   *engine.Stream
	borrowed []*ir.Node
	// captures are the recordings being made.
	captures []*Capture
	escapes  transform.Escapes
	// stranded are nodes that their callers have released, and whose memory a graph keeps alive.
	stranded []*ir.Node
	integers recentIntegers
	// graph and roots are reused by each evaluation.
	graph schedule.Graph
	roots []*ir.Node
}

// New returns a device's runtime. A device must have only one.
func New(d *engine.Device) *Runtime {
	r := &Runtime{device: d, compiler: newCompiler(d)}
	r.Tuner = newTuner(r.compiler)
	return r
}

// Device returns the runtime's device. It may be called outside Do.
func (r *Runtime) Device() *engine.Device { return r.device }

// Do runs f as the call op, with any work that it causes on stream s.
func (r *Runtime) Do(s *engine.Stream, op string, f func()) (err error) {
	if err := r.device.Check(op); err != nil {
		return err
	}
	r.mu.Lock()
	defer func() {
		if value := recover(); value != nil {
			err = errorOf(op, value)
		}
		r.giveBack(0)
		r.mu.Unlock()
	}()
	r.op, r.stream = op, s
	f()
	return nil
}

// Free runs f, which only releases things, outside Do. Unlike Do, it works once the device has ended.
func (r *Runtime) Free(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

// errorOf takes the value of a panic.
func errorOf(op string, value any) error {
	switch value := value.(type) {
	case *engine.Error:
		return value
	case *ir.Refusal:
		if value.PastLimit {
			return engine.Errorf(engine.Limit, op, "%s", value.Message)
		}
		return engine.Errorf(engine.Argument, op, "%s", value.Message)
	}
	return engine.Recovered(op, value)
}

func (r *Runtime) must(err error) {
	if err != nil {
		panic(engine.Typed(r.op, err))
	}
}

// borrow holds a node until the call ends.
func (r *Runtime) borrow(n *ir.Node) *ir.Node {
	r.borrowed = append(r.borrowed, n.Hold())
	return n
}

// giveBack releases all but the first count of the borrowed nodes.
func (r *Runtime) giveBack(count int) {
	for i := len(r.borrowed) - 1; i >= count; i-- {
		r.borrowed[i].Release()
		r.borrowed[i] = nil
	}
	r.borrowed = r.borrowed[:count]
}

// Adopt takes over the caller's holds on some nodes, until the call ends.
func (r *Runtime) Adopt(nodes []*ir.Node) []*ir.Node {
	r.borrowed = append(r.borrowed, nodes...)
	return nodes
}

// Give holds nodes for the caller, who must release each of them.
func (r *Runtime) Give(nodes ...*ir.Node) {
	deep, haveValues := false, true
	for _, n := range nodes {
		r.checkType(n.DType)
		deep, haveValues = deep || r.tooDeep(n), haveValues && !n.OfSample
	}
	if deep && haveValues && len(r.captures) == 0 {
		r.evaluate(nodes, true)
		r.stranded = nil
	}
	for _, n := range nodes {
		n.Hold()
	}
}

func (r *Runtime) checkType(dtype ir.DType) {
	if feature := dtype.Format().Feature; feature != "" && !r.device.Has(feature) {
		ir.RefuseLimit("this adapter has no %s: use f32", dtype)
	}
}
