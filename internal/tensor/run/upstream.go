package run

import (
	"slices"
	"sync"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/schedule"
)

// evaluation is one whose plan is made on the upstream stage, while its caller goes on and earlier
// work is dispatched. It has its place in program order from the start.
//
// Whoever needs the plan first makes it, so nothing ever waits for that stage: a service may be holding it up.
type evaluation struct {
	runtime   *Runtime
	op, key   string
	outline   *schedule.Outline
	inputs    []*engine.Buffer
	constants []uint32
	// candidates are the nodes that the plan might keep, by their place in the graph.
	candidates map[int]*candidate
	// undecided are those that wait to hear whether it does. The runtime's lock guards it.
	undecided []*candidate

	once sync.Once
	work engine.Work
	err  error
}

type candidate struct {
	node   *ir.Node
	buffer *engine.Buffer
	kept   bool
}

func (r *Runtime) evaluateUpstream(roots []*ir.Node, partial bool, inputs []*engine.Buffer, constants []uint32) {
	g := &r.graph
	e := &evaluation{
		runtime: r, op: r.op, key: string(g.Key), outline: g.Outline(),
		inputs: inputs, constants: constants, candidates: map[int]*candidate{},
	}
	required := map[*ir.Node]bool{}
	for _, root := range roots {
		required[root] = !partial
	}
	var listed []*candidate
	var buffers []*engine.Buffer
	for _, place := range g.MayKeep() {
		n := g.Nodes[place]
		// A buffer takes no memory until it is written.
		buffer, err := r.device.ReserveTensor(r.op, specOf(n.Type))
		if err != nil && !required[n] {
			continue // too large to be stored, which the plan will know too
		}
		r.must(err)
		e.candidates[place] = &candidate{node: n, buffer: buffer}
		listed, buffers = append(listed, e.candidates[place]), append(buffers, buffer)
	}
	r.must(r.stream.RunLater(r.op, slices.Clone(inputs), buffers, e.resolve))

	pending := &ir.Pending{Settle: e.settle}
	for _, c := range listed {
		if !required[c.node] {
			c.node.Hold().Pending = pending
			e.undecided = append(e.undecided, c)
		}
	}
	for _, c := range listed {
		if required[c.node] {
			c.node.Store(c.buffer)
		}
	}
	r.device.Post(engine.Upstream, r.op, func() error {
		e.once.Do(e.plan)
		return nil
	}, func(error) {})
}

// plan touches no node, and so needs no lock.
func (e *evaluation) plan() {
	defer func() {
		if value := recover(); value != nil {
			e.err = errorOf(e.op, value)
		}
	}()
	r := e.runtime
	// An earlier evaluation may have been making the same plan.
	compiled := r.compiler.cached(ir.Key(e.key))
	if compiled == nil {
		compiled = r.compiler.compile(e.key, e.outline, r.Tuner)
	}
	outputs := make([]*engine.Buffer, len(compiled.kept))
	for i, kept := range compiled.kept {
		c := e.candidates[kept.Node]
		outputs[i], c.kept = c.buffer, true
	}
	e.work = compiled.programFor(r.Tuner, nil).work(e.inputs, outputs, e.constants)
}

// resolve runs downstream.
func (e *evaluation) resolve() (engine.Work, error) {
	e.once.Do(e.plan)
	e.runtime.Free(e.settle)
	return e.work, e.err
}

// settle waits for the plan, and gives their memory to the undecided nodes that it keeps.
func (e *evaluation) settle() {
	e.once.Do(e.plan)
	undecided := e.undecided
	e.undecided = nil
	for _, c := range undecided {
		c.node.Pending = nil
		if c.kept && e.err == nil {
			c.node.Store(c.buffer)
		} else {
			c.buffer.Dispose()
		}
	}
	for _, c := range undecided {
		c.node.Release()
	}
}
