//go:build js && !notensors

package main

import (
	"math"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/optim"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/tensor/run"
	"example.com/weft/internal/tensor/transform"
)

// tensorOperations lists the calls of js/tensor/. One that gives tensors passes any object that it
// also gives to a function of JavaScript's, which only keeps it.
func tensorOperations() []operation {
	return append([]operation{
		{"operate", operate},
		onRuntime("tensor", fromData),
		onRuntime("field", func(a *arguments) any { return a.give(0, a.runtime.Field(a.buffer(), a.string())) }),
		onRuntime("clone", func(a *arguments) any { return a.give(0, a.runtime.Clone(a.operand())) }),
		onRuntime("evaluate", func(a *arguments) any {
			a.runtime.EvaluateParts(a.operands()...)
			return nil
		}),
		onRuntime("explain", explain),

		onRuntime("tape", beginTape),
		onRuntime("closeTape", closeTape),
		onRuntime("pass", beginPass),
		onRuntime("resumePass", resumePass),
		onRuntime("finishPass", finishPass),
		onRuntime("vmap", beginMapping),
		onRuntime("finishVmap", finishMapping),
		onRuntime("apply", apply),
		onRuntime("customGrad", func(a *arguments) any { return a.give(0, transform.Custom(a.operand(), a.operands(), a.ref())) }),

		onRuntime("optimizer", newOptimizer),
		onRuntime("params", func(a *arguments) any { return a.give(0, object[*optim.Optimizer](a).Parameters()...) }),
		onRuntime("step", func(a *arguments) any {
			o := object[*optim.Optimizer](a)
			o.Step(a.operands(), a.operand())
			return a.give(0, o.Parameters()...)
		}),

		onRuntime("state", func(a *arguments) any { return a.give(0, object[*optim.Optimizer](a).State()...) }),
		onRuntime("restore", func(a *arguments) any {
			o := object[*optim.Optimizer](a)
			o.Restore(a.operands())
			return a.give(0, o.Parameters()...)
		}),
		onRuntime("variable", func(a *arguments) any { return newHandle(a.runtime.NewVariable(a.operand())) }),
		onRuntime("value", func(a *arguments) any { return a.give(0, object[*run.Variable](a).Value()) }),
		onRuntime("assign", func(a *arguments) any {
			object[*run.Variable](a).Assign(a.operand())
			return nil
		}),

		{"recorded", func(a *arguments) (any, error) { return newHandle(runtimeOf(a.device()).NewRecorded()), nil }},
		onRuntime("replay", replay),
		onRuntime("record", beginCapture),
		onRuntime("finishRecord", finishCapture),
		{"standIn", giveStandIn},
		onRuntime("number", func(a *arguments) any { return a.give(0, ir.Number(a.float())) }),

		{"tuning", setTuning},
		{"tune", tune},
	}, append(fileOperations(), modelOperations()...)...)
}

func fromData(a *arguments) any {
	r, shape := a.runtime, a.ints()
	// As js/tensor/data.ts numbers them.
	const ofBuffer, ofNarrowNumbers = 1, 2
	switch a.int() {
	case ofBuffer:
		return a.give(0, r.FromBuffer(a.buffer(), shape))
	case ofNarrowNumbers:
		packing, _ := run.PackingOf(a.elementType().Scalar)
		return a.give(0, r.FromPacked(a.bytes(), packing, a.dtype(), shape))
	}
	if dtype := a.dtype(); dtype != ir.Bool {
		return a.give(0, r.FromData(a.bytes(), dtype, shape))
	}
	return a.give(0, primitive.Cast(r.FromData(a.bytes(), ir.F32, shape), ir.Bool))
}

func explain(a *arguments) any {
	kernels := []any{}
	for _, k := range a.runtime.Explain(a.operands()) {
		kernels = append(kernels, fields(
			"label", k.Label, "operations", listOf(k.Operations), "workgroups", listOf(k.Workgroups[:]), "bytes", k.Bytes, "wgsl", k.WGSL))
	}
	return kernels
}

func newOptimizer(a *arguments) any {
	parameters, s := a.operands(), optim.SGD()
	if adam := a.bool(); adam {
		s = optim.Adam()
	}
	// In the order of js/tensor/optimizer.ts, with NaN for a default.
	for _, setting := range [...]*float64{&s.LearningRate, &s.Momentum, &s.Beta1, &s.Beta2, &s.Epsilon} {
		if value := a.float(); !math.IsNaN(value) {
			*setting = value
		}
	}
	for range parameters {
		s.Frozen, s.WeightDecays = append(s.Frozen, a.bool()), append(s.WeightDecays, a.float())
	}
	return newHandle(optim.New(a.runtime, parameters, s))
}

// recordedArguments reads a list in which a handle may also be a buffer's, or NaN for a texture view or a
// sampler, which is the next reference.
func (a *arguments) recordedArguments() []run.Argument {
	list := make([]run.Argument, a.int())
	for i := range list {
		handle, number := a.int(), a.float()
		if handle == engine.Rest {
			list[i].Handle = a.ref()
			continue
		}
		switch object := handles[handle].(type) {
		case *tensor:
			list[i].Tensor = a.node(object)
		case *engine.Buffer:
			list[i].Buffer = object
		default:
			list[i].Number = number
		}
	}
	return list
}

// replay gives the tape's ID and the results, or else notRecorded or transformed.
func replay(a *arguments) any {
	const notRecorded, transformed = -1, -2
	recorded, given := object[*run.Recorded](a), a.recordedArguments()
	if run.Transformed(given) {
		return a.give(transformed)
	}
	tape := recorded.Find(given)
	if tape == nil {
		return a.give(notRecorded)
	}
	return a.give(tape.ID, tape.Play(given)...)
}

// capture is a handle's hold on a recording that is being made.
type capture struct {
	*run.Capture
	// others are the stand-ins that are no tensors, and that JavaScript has yet to ask for.
	others []any
}

// beginCapture gives its handle, and the stand-ins that are tensors.
func beginCapture(a *arguments) any {
	started, standIns := object[*run.Recorded](a).Capture(a.recordedArguments(), true)
	c := &capture{Capture: started}
	var tensors []*ir.Node
	for _, standIn := range standIns {
		switch {
		case standIn.Buffer != nil:
			c.others = append(c.others, standIn.Buffer)
		case standIn.Handle != nil:
			c.others = append(c.others, standIn.Handle)
		default:
			tensors = append(tensors, standIn.Tensor)
		}
	}
	return a.give(newHandle(c), tensors...)
}

func giveStandIn(a *arguments) (any, error) {
	c := object[*capture](a)
	next := c.others[0]
	c.others = c.others[1:]
	return newHandle(next), nil
}

// finishCapture gives the tape's ID.
func finishCapture(a *arguments) any { return object[*capture](a).Finish(a.operands()).ID }

func setTuning(a *arguments) (any, error) {
	r, stored, save := runtimeOf(a.device()), a.string(), a.ref()
	r.Tuner.InBackground(stored, func(results string) { save.Invoke(results) })
	return nil, nil
}

func tune(a *arguments) (any, error) {
	tuner := runtimeOf(a.device()).Tuner
	if begin := a.bool(); begin {
		tuner.Begin()
		return nil, nil
	}
	return a.promise(nil, func(settle func(any, error)) error {
		tuner.End(func() { settle(nil, nil) })
		return nil
	})
}
