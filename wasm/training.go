//go:build js

package main

import (
	"slices"
	"syscall/js"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/graph"
)

func (a *arguments) trace() *graph.Trace { return object[*graph.Trace](a) }

func (a *arguments) buffers() []*engine.Buffer {
	list := make([]*engine.Buffer, a.int())
	for i := range list {
		list[i] = a.buffer()
	}
	return list
}

// stateful runs the tensor calls that do more than make nodes. One that gives tensors passes anything
// else that it gives to a function of js/, which only keeps it.
func stateful(a *arguments) any {
	switch g := a.graph; a.op {
	case "evaluate":
		for _, n := range a.operands() {
			g.Value(n)
		}
	case "loadSafetensors":
		names, tensors := g.LoadSafetensors(a.bytes())
		a.ref().Invoke(listOf(names))
		return a.give(tensors...)
	case "header":
		tensors := a.operands()
		var header []byte
		if a.bool() {
			names := make([]string, len(tensors))
			for i := range names {
				names[i] = a.string()
			}
			header = graph.SafetensorsHeader(names, tensors)
		} else {
			header = graph.NpyHeader(tensors[0])
		}
		array := js.Global().Get("Uint8Array").New(len(header))
		js.CopyBytesToJS(array, header)
		return array
	case "trace":
		return newHandle(g.NewTrace())
	case "watch":
		trace, parameters := a.trace(), a.operands()
		for i, p := range parameters {
			parameters[i] = trace.Watch(p)
		}
		return a.give(parameters...)
	case "backward":
		a.trace().Start(a.operand())
	case "advance":
		pending := a.trace().Advance()
		if pending == nil {
			return 0
		}
		a.ref().Invoke(pending.Backward)
		return a.give(append([]*node{pending.Gradient, pending.Result}, pending.Arguments...)...)
	case "provide":
		a.trace().Provide(a.operands())
	case "gradients":
		return a.give(a.trace().Gradients()...)
	case "customGrad":
		return a.give(graph.Custom(a.operand(), a.operands(), a.ref()))
	case "optimizer":
		return newHandle(g.NewOptimizer(a.operands(), graph.Hyperparameters{
			Adam: a.bool(), LearningRate: a.float(), Beta1: a.float(), Beta2: a.float(), Epsilon: a.float(), WeightDecay: a.float(),
		}))
	case "params":
		return a.give(slices.Clone(object[*graph.Optimizer](a).Parameters())...)
	case "step":
		object[*graph.Optimizer](a).Step(a.operands(), a.operand())
	case "record":
		recording, standIns := g.Record(a.operands(), a.buffers())
		a.ref().Invoke(newHandle(recording))
		return a.give(standIns...)
	case "finishRecord":
		object[*graph.Recording](a).Finish(a.operands())
	case "replay":
		return a.give(object[*graph.Recording](a).Replay(a.operands(), a.buffers())...)
	}
	return nil
}

func setTuning(a *arguments) (any, error) {
	g, stored, save := graph.Of(a.device()), a.string(), a.ref()
	g.TuneInBackground(stored, func(results string) { save.Invoke(results) })
	return nil, nil
}

func tune(a *arguments) (any, error) {
	g := graph.Of(a.device())
	if a.bool() {
		g.BeginTune()
		return nil, nil
	}
	return a.promise(nil, func(settle func(any, error)) error {
		g.EndTune(func() { settle(nil, nil) })
		return nil
	})
}
