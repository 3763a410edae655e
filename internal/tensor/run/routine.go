package run

import (
	"slices"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/tensor/schedule"
)

// Routine is one plan that computes some results from some arguments, with no graph to build or walk.
// It suits a function that only makes nodes. Unlike a [Tape], it shares its plan with all graphs of the
// same structure, and the tuner goes on improving it.
type Routine struct {
	// SizesChange is as [engine.Work] says.
	SizesChange bool

	runtime *Runtime
	// executable is nil if no result needs computing.
	executable *executable
	inputs     []origin
	constants  []uint32
	outputs    []ir.Type
	results    []origin
	// needed lists the parts of the arguments that are among the inputs or the results.
	needed []int
}

// origin says where a routine gets a value: from a node that it holds, a part of an argument, or an output.
type origin struct {
	fixed    *ir.Node
	isOutput bool
	index    int
	// shape is that of a result.
	shape []int
}

// standIn is the operation of a node that stands for a part of an argument.
type standIn struct {
	ir.NoParameters
	part int
}

func (standIn) Name() string { return "standIn" }

// IsStandIn reports whether a node is a part of what [StandIns] returned.
func IsStandIn(n *ir.Node) bool {
	_, is := n.Op.(standIn)
	return is
}

// StandIns returns nodes like the arguments, from which a routine's results are made. They have no value.
func StandIns(arguments []*ir.Node) []*ir.Node {
	standIns, count := make([]*ir.Node, len(arguments)), 0
	for i, argument := range arguments {
		parts := primitive.AppendParts(nil, argument)
		for j, part := range parts {
			parts[j] = ir.NewUntraced(standIn{part: count}, part.Type)
			count++
		}
		standIns[i] = primitive.FormOf(argument).Of(parts)
	}
	return standIns
}

// AppendArgumentKey adds all that a routine or a tape relies on in a tensor argument.
func AppendArgumentKey(key ir.Key, n *ir.Node) ir.Key {
	return primitive.FormOf(n).AppendKey(key.Int(int(n.DType)).Ints(n.Shape))
}

// NewRoutine plans results that are made of the nodes of one call of [StandIns].
func (r *Runtime) NewRoutine(results []*ir.Node) *Routine {
	sources := make([]*ir.Node, len(results))
	var roots []*ir.Node
	for i, n := range results {
		sources[i] = underlying(r.borrow(widened(n)))
		if root := sources[i]; root.Memory == nil && root.Size > 0 && !IsStandIn(root) {
			roots = append(roots, root)
		}
	}
	t, outputs := &Routine{runtime: r}, map[*ir.Node]int{}
	var g schedule.Graph
	if len(roots) > 0 {
		g.Walk(schedule.Request{Roots: roots, Known: IsStandIn})
		if t.executable = r.compiler.cached(g.Key); t.executable == nil {
			t.executable = r.compiler.compile(string(g.Key), g.Outline(), r.Tuner)
		}
		for i, kept := range t.executable.kept {
			outputs[g.Nodes[kept.Node]], t.outputs = i, append(t.outputs, g.Nodes[kept.Node].Type)
		}
	}
	originOf := func(n *ir.Node, shape []int) origin {
		if op, isPart := n.Op.(standIn); isPart {
			t.needed = append(t.needed, op.part)
			return origin{index: op.part, shape: shape}
		}
		if index, isOutput := outputs[n]; isOutput {
			return origin{isOutput: true, index: index, shape: shape}
		}
		return origin{fixed: n.Hold(), shape: shape}
	}
	for _, n := range g.Inputs {
		t.inputs = append(t.inputs, originOf(n, nil))
	}
	t.constants = constantsOf(&g)
	for i, n := range sources {
		t.results = append(t.results, originOf(n, results[i].Shape))
	}
	return t
}

// Play queues the work, for arguments with the keys of the first ones. The results last until the call
// ends, unless they are given out.
func (t *Routine) Play(arguments []*ir.Node) []*ir.Node {
	r, parts := t.runtime, partsOf(arguments)
	// An argument that is only measured need not be computed.
	var needed []*ir.Node
	for _, index := range t.needed {
		if parts[index].Memory == nil || parts[index].Pending != nil {
			needed = append(needed, parts[index])
		}
	}
	r.evaluate(needed, false)
	outputs := make([]*ir.Node, len(t.outputs))
	nodeAt := func(o *origin) *ir.Node {
		switch {
		case o.fixed != nil:
			return o.fixed
		case o.isOutput:
			return outputs[o.index]
		}
		return underlying(parts[o.index])
	}
	if t.executable != nil {
		reads, writes := make([]*engine.Buffer, len(t.inputs)), make([]*engine.Buffer, len(outputs))
		for i := range reads {
			reads[i] = memoryOf(nodeAt(&t.inputs[i]))
		}
		for i, output := range t.outputs {
			outputs[i] = r.blank(output)
			writes[i] = memoryOf(outputs[i])
		}
		p := t.executable.programFor(r.Tuner, &sample{inputs: reads, constants: t.constants})
		work := p.work(reads, writes, t.constants)
		work.SizesChange = t.SizesChange
		r.must(r.stream.Run(r.op, work))
	}
	results := make([]*ir.Node, len(t.results))
	for i := range results {
		results[i] = primitive.Reshape(nodeAt(&t.results[i]), t.results[i].shape)
	}
	return results
}

// Release lets go of the values that the routine holds. It needs the runtime's lock.
func (t *Routine) Release() {
	for _, o := range slices.Concat(t.inputs, t.results) {
		if o.fixed != nil {
			o.fixed.Release()
		}
	}
	t.inputs, t.results = nil, nil
}
