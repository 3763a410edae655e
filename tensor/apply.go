package tensor

import (
	"maps"
	"slices"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/tensor/run"
	"example.com/weft/internal/wgsl"
)

// Named has tensors by the names of a kernel's bindings.
type Named = map[string]*Tensor

// ApplyOptions set up [Apply].
type ApplyOptions struct {
	// Outputs has the shape of each binding that the kernel writes. The binding gives the type.
	Outputs map[string][]int
	// One of these gives the grid, along one to three axes.
	Threads, Workgroups []int
	// Backward, if set, takes the gradient of each output, and returns that of each float tensor among the
	// arguments: nil for zero. It must be linear in the gradients. Without it, a gradient through the kernel is refused.
	Backward func(gradients, inputs, outputs Named) Named
}

// Apply is a kernel as an operation: it returns the outputs as lazy tensors, which start as zeros. Each
// argument is a tensor, or a Go value as in a dispatch. The kernel may be closed afterwards.
func Apply(k *gpu.Kernel, args gpu.Args, o ApplyOptions) Named {
	const op = "apply"
	kernel, names := (*engine.Kernel)(k), slices.Sorted(maps.Keys(o.Outputs))
	var r *run.Runtime
	err := kernel.Check(op)
	if err == nil {
		r, err = runtimeOf((*gpu.Device)(kernel.Device()), op)
	}
	d := derivative{backward: o.Backward}
	var inputs, outputs []*Tensor
	if err == nil {
		err = do(r, op, func(c *call) {
			bindings := c.bindingsOf(kernel, args, o)
			for i, b := range bindings {
				if name := kernel.Entry().Bindings[i].Name; b.IsOutput {
					d.outputNames = append(d.outputNames, name)
				} else if b.Input != nil {
					d.inputNames, inputs = append(d.inputNames, name), append(inputs, args[name].(*Tensor))
				}
			}
			outputs = c.give(c.Apply(kernel, bindings, gridOf(o))...)
		})
	}
	switch {
	case err != nil:
		return named(names, slices.Repeat([]*Tensor{{err: err}}, len(names)))
	case o.Backward == nil:
		return named(d.outputNames, outputs)
	}
	defer closeAll(outputs)
	return d.attach(inputs, outputs)
}

func named(names []string, tensors []*Tensor) Named {
	byName := Named{}
	for i, name := range names {
		byName[name] = tensors[i]
	}
	return byName
}

func gridOf(o ApplyOptions) engine.Grid {
	grid, size := engine.Grid{Kind: engine.Threads, Size: [3]int{1, 1, 1}}, o.Threads
	if size == nil {
		grid.Kind, size = engine.Workgroups, o.Workgroups
	}
	if len(size) < 1 || len(size) > 3 || o.Threads != nil && o.Workgroups != nil {
		ir.Refuse("give either Threads or Workgroups, along one to three axes")
	}
	copy(grid.Size[:], size)
	return grid
}

func (c *call) bindingsOf(k *engine.Kernel, args gpu.Args, o ApplyOptions) []run.Binding {
	declared := k.Entry().Bindings
	bindings := make([]run.Binding, len(declared))
	placeOf := func(name string) int {
		i := slices.IndexFunc(declared, func(b wgsl.Binding) bool { return b.Name == name })
		if i < 0 {
			ir.Refuse("there is no binding '%s'. %s", name, k.Signature())
		}
		return i
	}
	for name, shape := range o.Outputs {
		bindings[placeOf(name)] = run.Binding{IsOutput: true, Shape: slices.Clone(shape)}
	}
	// In order, since the first tensor's scope is that of the results.
	for _, name := range slices.Sorted(maps.Keys(args)) {
		i := placeOf(name)
		if bindings[i].IsOutput {
			ir.Refuse("'%s' is an output, so it takes no argument", name)
		}
		bindings[i] = c.bindingOf(k, &declared[i], args[name])
		if in := bindings[i].Input; in != nil && o.Backward != nil {
			bindings[i].Input = primitive.StopGradient(in)
		}
	}
	return bindings
}

func (c *call) bindingOf(k *engine.Kernel, declared *wgsl.Binding, value any) run.Binding {
	if _, isBuffer := value.(*gpu.Buffer); isBuffer || value == nil || declared.Type == nil {
		ir.Refuse("'%s' must be a tensor or a plain value: make a tensor of a buffer first", declared.Name)
	}
	if t, isTensor := value.(*Tensor); isTensor {
		if n := c.use(t); !n.Weak || declared.Type.Kind != wgsl.Number {
			return run.Binding{Input: n}
		}
	}
	arg, err := k.PackArg(declared, value)
	if err != nil {
		panic(engine.Typed(c.op, err))
	}
	return run.Binding{Arg: arg}
}

// derivative gives each output of a kernel a custom gradient, for which the other outputs' gradients are zero.
type derivative struct {
	backward                func(gradients, inputs, outputs Named) Named
	inputNames, outputNames []string
}

// attach passes the plain outputs along as arguments, which keeps them for the backward pass.
func (d derivative) attach(inputs, plainOutputs []*Tensor) Named {
	outputs, count := Named{}, len(inputs)
	for i, name := range d.outputNames {
		outputs[name] = CustomGrad(
			func(both ...*Tensor) *Tensor { return both[count+i] },
			func(gradient *Tensor, both []*Tensor, _ *Tensor) []*Tensor {
				return d.gradients(name, gradient, both[:count], both[count:])
			},
		)(slices.Concat(inputs, plainOutputs)...)
	}
	return outputs
}

func (d derivative) gradients(output string, gradient *Tensor, inputs, plainOutputs []*Tensor) []*Tensor {
	ofOutputs := Named{output: gradient}
	for i, name := range d.outputNames {
		if name != output {
			ofOutputs[name] = derive(plainOutputs[i], "apply", func(c *call) *ir.Node {
				like := c.use(plainOutputs[i])
				return primitive.Full(like.Shape, 0, like.DType)
			})
		}
	}
	returned := d.backward(ofOutputs, named(d.inputNames, inputs), d.attach(inputs, plainOutputs))
	refused := func(format, name string) []*Tensor {
		return []*Tensor{{err: engine.Errorf(gpu.ErrArgument, "apply", format, name)}}
	}
	for name := range returned {
		if !slices.Contains(d.inputNames, name) {
			return refused("Backward returned a gradient for '%s', which was given no tensor", name)
		}
	}
	gradients := make([]*Tensor, len(inputs)+len(plainOutputs))
	for i, name := range d.inputNames {
		var given bool
		if gradients[i], given = returned[name]; !given && ir.DType(inputs[i].DType()).IsFloat() {
			return refused("Backward returned no gradient for '%s': give nil if it is zero", name)
		}
	}
	return gradients
}
