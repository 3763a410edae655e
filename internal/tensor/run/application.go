package run

import (
	"slices"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/wgsl"
)

// Binding is what [Runtime.Apply] gives one of a kernel's bindings, if anything.
type Binding struct {
	// Arg is a plain value.
	engine.Arg
	Input *ir.Node
	// Shape is that of an output, if IsOutput is set.
	Shape    []int
	IsOutput bool
}

// application is a caller's kernel as a primitive. No plan can hold it: the evaluation that meets one
// computes its inputs, dispatches it, and then starts again.
type application struct {
	ir.NoParameters
	kernel *engine.Kernel
	grid   engine.Grid
	// args has the plain values. inputs and outputs say which of them the node's buffers are.
	args            []engine.Arg
	inputs, outputs []int
	types           []ir.Type
}

// maxApplications bounds the samples for which a kernel is dispatched one by one.
const maxApplications = 1 << 14

// Apply returns the outputs of a kernel, in the order of its bindings. They start as zeros.
func (r *Runtime) Apply(k *engine.Kernel, bindings []Binding, grid engine.Grid) []*ir.Node {
	a := &application{kernel: k, grid: grid}
	var inputs []*ir.Node
	for i, b := range bindings {
		declared := &k.Entry().Bindings[i]
		switch {
		case b.IsOutput:
			a.outputs, a.types = append(a.outputs, i), append(a.types, ir.TypeOf(r.typeOfOutput(declared), b.Shape))
		case declared.Kind == wgsl.ReadWrite && (declared.Used || b.Input != nil || b.Value != nil):
			ir.Refuse("'%s' is written, so it needs a shape among the outputs, and no argument", declared.Name)
		case b.Buffer != nil || b.Handle != nil:
			ir.Refuse("'%s' must be a tensor or a plain value: make a tensor of a buffer first", declared.Name)
		case b.Input != nil:
			a.inputs, inputs = append(a.inputs, i), append(inputs, widened(primitive.Cast(b.Input, b.Input.DType)))
		case b.Value != nil:
			b.Value = b.Value.Clone()
		}
		a.args = append(a.args, b.Arg)
	}
	if len(a.outputs) == 0 {
		ir.Refuse("there are no outputs: give the shape of each binding that the kernel writes")
	}
	a.prepare(r, inputs).Dispose()
	a.kernel = k.Clone()
	a.kernel.DisposeWhenDropped()
	return a.of(inputs)
}

func (r *Runtime) typeOfOutput(declared *wgsl.Binding) ir.DType {
	if declared.Kind != wgsl.ReadWrite {
		ir.Refuse("'%s' is not written, so it cannot be an output", declared.Name)
	}
	for dtype := ir.U32; dtype <= ir.F32; dtype++ {
		if storedTypes[dtype].Scalar == declared.Type.Scalar && !declared.Type.Padded {
			r.checkType(dtype)
			return dtype
		}
	}
	ir.Refuse("'%s' has padding or mixed types, so it is no tensor", declared.Name)
	return 0
}

// of returns every output. The node has a result for each that is not empty.
func (a *application) of(inputs []*ir.Node) []*ir.Node {
	var results []*ir.Node
	if filled := slices.DeleteFunc(slices.Clone(a.types), func(t ir.Type) bool { return t.Size == 0 }); len(filled) > 0 {
		results = ir.NewTuple(a, filled, inputs...)
	}
	outputs := make([]*ir.Node, len(a.types))
	for i, t := range a.types {
		if t.Size == 0 {
			outputs[i] = primitive.Full(t.Shape, 0, t.DType)
		} else {
			outputs[i], results = results[0], results[1:]
		}
	}
	return outputs
}

// eachResult visits the results of the application's node, each with its place among the outputs.
func (a *application) eachResult(n *ir.Node, visit func(result *ir.Node, output int)) {
	results := n.Op.(*ir.Tuple).Results
	for i, t := range a.types {
		if t.Size > 0 {
			visit(results[0], i)
			results = results[1:]
		}
	}
}

func (*application) Name() string { return "apply" }

// Foreign implements [ir.Foreign].
func (*application) Foreign() {}

func (a *application) Gradient(*ir.Node, int, []*ir.Node) *ir.Node {
	ir.Refuse("the gradient would have to pass through kernel '%s': give it a backward function, or pass it "+
		"tensor.stopGradient() if no gradient is meant", a.kernel.Label())
	return nil
}

func (a *application) VectorizeAll(n *ir.Node, s primitive.Samples) (wholes []*ir.Node) {
	if s.Count > maxApplications {
		ir.RefuseLimit("kernel '%s' would be dispatched for each of %d samples, and the limit is %d: have it take a batch",
			a.kernel.Label(), s.Count, maxApplications)
	}
	parts := make([][]*ir.Node, len(a.types))
	for sample := range s.Count {
		inputs := slices.Clone(s.Inputs)
		for i, in := range inputs {
			if s.Varies[i] {
				inputs[i] = widened(primitive.Reshape(primitive.Part(in, 0, sample, 1), in.Shape[1:]))
			}
		}
		for i, output := range a.of(inputs) {
			parts[i] = append(parts[i], primitive.Reshape(output, ir.Join([]int{1}, output.Shape)))
		}
	}
	a.eachResult(n, func(_ *ir.Node, output int) { wholes = append(wholes, primitive.Concat(parts[output], 0)) })
	return wholes
}

// bind returns the arguments with some buffers in their places.
func (a *application) bind(inputs, outputs []*engine.Buffer) []engine.Arg {
	args := slices.Clone(a.args)
	for i, b := range inputs {
		args[a.inputs[i]].Buffer = b
	}
	for i, b := range outputs {
		args[a.outputs[i]].Buffer = b
	}
	return args
}

// prepare checks the dispatch, on buffers that have no memory and last until the call ends.
func (a *application) prepare(r *Runtime, inputs []*ir.Node) *engine.Call {
	var reads, writes []*engine.Buffer
	for _, in := range inputs {
		reads = append(reads, memoryOf(r.blank(in.Type)))
	}
	for _, t := range a.types {
		writes = append(writes, memoryOf(r.blank(t)))
	}
	call, err := r.stream.PrepareDispatch(r.op, a.kernel, a.bind(reads, writes), a.grid)
	r.must(err)
	return call
}

// dispatch gives an application's results their values.
func (r *Runtime) dispatch(n *ir.Node) {
	a, stream := n.Primitive().(*application), r.stream
	if stream.Interceptor() != nil {
		// A recording has asked for a value that no replay changes.
		stream = r.device.NewBackgroundStream()
	}
	r.evaluate(n.Inputs, false)
	var reads, writes []*engine.Buffer
	for _, in := range n.Inputs {
		reads = append(reads, memoryOf(underlying(in)))
	}
	outputs := make([]*ir.Node, len(a.types))
	for i, t := range a.types {
		outputs[i] = r.blank(t)
		writes = append(writes, memoryOf(outputs[i]))
		r.must(stream.Clear(writes[i]))
	}
	r.must(stream.Dispatch(a.kernel, a.bind(reads, writes), a.grid))
	a.eachResult(n, func(result *ir.Node, output int) {
		if result.Holds() > 0 {
			result.Store(outputs[output].Memory)
			outputs[output].Memory, result.Depth = nil, 0
		}
	})
}

// dispatchAll takes applications, each after those that it needs. It lets go of what each has borrowed at
// once, so that a chain of them needs the memory of only two.
func (r *Runtime) dispatchAll(nodes []*ir.Node) {
	for _, n := range nodes {
		before := len(r.borrowed)
		r.dispatch(r.borrow(n))
		r.giveBack(before)
	}
}

// addApplication adds the steps that dispatch an application, whose results then have slots.
func (c *Capture) addApplication(n *ir.Node) {
	a, reads := n.Primitive().(*application), c.evaluate(n.Inputs)
	call := a.prepare(c.runtime, n.Inputs)
	zeros := step{action: zerosStep(a.types)}
	for range a.types {
		zeros.makes = append(zeros.makes, c.tape.newSlot())
	}
	// The call lists its buffers in the order of the bindings.
	buffers := call.Buffers
	for binding := range a.args {
		if i := slices.Index(a.inputs, binding); i >= 0 {
			c.buffers[buffers[0]], buffers = reads[i], buffers[1:]
		} else if i := slices.Index(a.outputs, binding); i >= 0 {
			c.buffers[buffers[0]], buffers = zeros.makes[i], buffers[1:]
		}
	}
	c.tape.steps = append(c.tape.steps, zeros)
	c.take(call)
	a.eachResult(n, func(result *ir.Node, output int) { c.know(result, zeros.makes[output]) })
}

// zerosStep makes the outputs of an application, which the next step dispatches.
type zerosStep []ir.Type

func (zerosStep) finish(*Runtime, *step, []bool) bool { return true }
func (zerosStep) check(*Tape, *step)                  {}
func (zerosStep) dispose()                            {}

func (z zerosStep) play(t *Tape, s *step, _ []Argument) {
	for i, made := range s.makes {
		t.buffers[made] = t.runtime.reserve(z[i])
		t.runtime.must(t.runtime.stream.Clear(t.buffers[made]))
	}
}

func (a *application) explained(inputs []*ir.Node) Kernel {
	k := Kernel{Label: a.kernel.Label(), Operations: []string{a.Name()}, Workgroups: a.kernel.Workgroups(a.grid), WGSL: a.kernel.Code()}
	for _, input := range inputs {
		k.Bytes += input.Bytes()
	}
	for _, output := range a.types {
		k.Bytes += output.Bytes()
	}
	return k
}
