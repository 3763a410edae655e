//go:build js && !notensors

package main

import (
	"syscall/js"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/onnx"
	"example.com/weft/internal/tensor/ir"
)

// modelOperations lists the calls of js/onnx/. What they call is in weft-onnx.wasm.
func modelOperations() []operation {
	const load, run = "loadOnnx", "run"
	return []operation{
		onModel("checkModel", load, func(a *arguments) any {
			size := a.int()
			onnx.CheckStart(pageFile{a.ref()}, size)
			return nil
		}),
		onModel("beginModel", load, beginModel),
		onModel("wantedOfModel", load, func(a *arguments) any {
			l := object[*onnx.Load](a)
			file, start, end := l.Wanted()
			loaded, total := l.Progress()
			return fields("file", file, "start", start, "end", end, "loaded", loaded, "total", total)
		}),
		onModel("feedModel", load, func(a *arguments) any {
			object[*onnx.Load](a).Put(a.bytes())
			return a.relief()
		}),
		onModel("confirmModel", load, confirmModel),
		onModel("loadedModel", load, loadedModel),

		onModel("startModel", run, func(a *arguments) any {
			m := object[*onnx.Model](a)
			return newHandle(m.Start(a.named(m.InputNames)))
		}),
		onModel("resumeModel", run, resumeModel),
		onModel("modelRelief", run, (*arguments).relief),
		onModel("finishModel", run, func(a *arguments) any { return a.give(0, object[*onnx.Run](a).Outputs()...) }),
		onModel("callModel", "call", func(a *arguments) any {
			m := object[*onnx.Model](a)
			return a.give(0, m.Call(a.named(m.InputNames), a.named(m.WeightNames))...)
		}),
	}
}

// onModel is onRuntime for a step of the call op.
func onModel(name, op string, f func(*arguments) any) operation {
	run := onRuntime(name, f).run
	return operation{name, func(a *arguments) (any, error) {
		a.op = op
		return run(a)
	}}
}

// pageFile reads through a function that gives a range of bytes.
type pageFile struct{ rangeOf js.Value }

func (f pageFile) ReadAt(into []byte, start int64) (int, error) {
	return js.CopyBytesToGo(into, f.rangeOf.Invoke(start, start+int64(len(into)))), nil
}

func beginModel(a *arguments) any {
	size, file, external := a.int(), pageFile{a.ref()}, map[string]int{}
	for _, name := range a.strings() {
		external[name] = a.int()
	}
	return newHandle(onnx.NewLoad(a.runtime, file, size, external))
}

func confirmModel(a *arguments) any {
	l, op := object[*onnx.Load](a), a.op
	promise, err := a.promise(a.runtime.Device(), func(settle func(any, error)) error {
		return l.Confirm(op, func(err error) { settle(nil, err) })
	})
	if err != nil {
		panic(engine.Typed(op, err))
	}
	return promise
}

func loadedModel(a *arguments) any {
	m := object[*onnx.Load](a).Finish()
	a.ref().Invoke(fields("inputs", describeValues(m.Inputs), "outputs", describeValues(m.Outputs), "weights", listOf(m.WeightNames)))
	return a.give(newHandle(m), m.Weights...)
}

func describeValues(values []onnx.Value) []any {
	described := make([]any, len(values))
	for i, v := range values {
		var dtype, shape any
		if v.Typed {
			dtype = v.DType.String()
		}
		if v.Shape != nil {
			sizes := make([]any, len(v.Shape))
			for axis, d := range v.Shape {
				if d.Size >= 0 {
					sizes[axis] = d.Size
				} else if d.Name != "" {
					sizes[axis] = d.Name
				}
			}
			shape = sizes
		}
		described[i] = fields("name", v.Name, "dtype", dtype, "shape", shape)
	}
	return described
}

// named reads operands, each after its place among some names, or else after -1 and its own name.
func (a *arguments) named(names []string) map[string]*ir.Node {
	count := a.int()
	nodes := make(map[string]*ir.Node, count)
	for range count {
		var name string
		if place := a.int(); place >= 0 {
			name = names[place]
		} else {
			name = a.string()
		}
		nodes[name] = a.operand()
	}
	return nodes
}

// resumeModel gives 0 once the work is all queued, and otherwise a promise of true for what it has to read back.
func resumeModel(a *arguments) any {
	run := object[*onnx.Run](a)
	if run.Resume() {
		return 0
	}
	promise, _ := a.promise(a.runtime.Device(), func(settle func(any, error)) error {
		run.Read(func(err error) { settle(true, err) })
		return nil
	})
	return promise
}

// relief gives a promise to wait for, if the caller has outrun the GPU.
func (a *arguments) relief() any {
	relief, err := a.accepted(a.runtime.Device().DefaultStream(), nil)
	if err != nil {
		panic(engine.Typed(a.op, err))
	}
	return relief
}
