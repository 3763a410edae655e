//go:build js && !notensors

package main

import (
	"math"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/tensor/run"
)

// tensor is a handle's hold on a node.
type tensor struct {
	runtime *run.Runtime
	node    *ir.Node
}

// spareTensors saves most calls an allocation.
var spareTensors []*tensor

func newTensor(r *run.Runtime, n *ir.Node) *tensor {
	if len(spareTensors) == 0 {
		return &tensor{r, n}
	}
	t := spareTensors[len(spareTensors)-1]
	t.runtime, t.node, spareTensors = r, n, spareTensors[:len(spareTensors)-1]
	return t
}

// disposeFirst disposes the first of some objects, and returns the others. A scope ends with hundreds of
// tensors, so those go together.
func disposeFirst(objects []any) []any {
	first, isTensor := objects[0].(*tensor)
	if !isTensor {
		dispose(objects[0])
		return objects[1:]
	}
	const mostSpare = 4096
	r := first.runtime
	r.Free(func() {
		for ; len(objects) > 0; objects = objects[1:] {
			t, isTensor := objects[0].(*tensor)
			if !isTensor || t.runtime != r {
				return
			}
			t.node.Release()
			*t = tensor{}
			if len(spareTensors) < mostSpare {
				spareTensors = append(spareTensors, t)
			}
		}
	})
	return objects
}

var runtimes engine.Local[*run.Runtime]

// lastRuntime saves looking the runtime up for each call.
var lastRuntime *run.Runtime

func runtimeOf(d *engine.Device) *run.Runtime {
	if lastRuntime == nil || lastRuntime.Device() != d {
		lastRuntime = runtimes.Get(d, func() *run.Runtime {
			r := run.New(d)
			r.Tuner.OnBusy = noteTuner
			return r
		})
	}
	return lastRuntime
}

// noteTuner has goroutines run for as long as the tuner has one.
func noteTuner(busy bool) {
	if busy {
		waiting++
		current.wake = true
	} else {
		waiting--
	}
}

// tensorArguments is the part of a call's state that only tensors need.
type tensorArguments struct{ runtime *run.Runtime }

// onRuntime makes an operation that takes a stream, and runs with that device's runtime.
func onRuntime(name string, f func(*arguments) any) operation {
	return operation{name, func(a *arguments) (result any, err error) {
		s := a.stream()
		a.runtime = runtimeOf(s.Device())
		err = a.runtime.Do(s, a.op, func() { result = f(a) })
		return result, err
	}}
}

// operate runs one of the table's operations, whose number comes first.
func operate(a *arguments) (result any, err error) {
	operation, s := a.int(), a.stream()
	a.op, a.runtime = operationNames[operation], runtimeOf(s.Device())
	err = a.runtime.Do(s, a.op, func() {
		if only := a.build(operation); only != nil {
			result = a.give(0, only)
		} else {
			result = a.give(0, a.buildSeveral(operation)...)
		}
	})
	return result, err
}

// give describes tensors in the frame, and returns how many. After the result's own place come one
// more number, and then each tensor's handle, type, rank and shape.
func (a *arguments) give(number int, nodes ...*ir.Node) any {
	room := 2
	for _, n := range nodes {
		room += 3 + len(n.Shape)
	}
	growFrame(room)
	a.runtime.Give(nodes...)
	out := append(frame[:1], float64(number))
	for _, n := range nodes {
		out = append(out, float64(newHandle(newTensor(a.runtime, n))), float64(n.DType), float64(len(n.Shape)))
		for _, size := range n.Shape {
			out = append(out, float64(size))
		}
	}
	return len(nodes)
}

// What stands in place of a handle, as js/tensor/encoders.ts writes an operand.
const (
	noOperand     = -1
	numberOperand = 0
)

// operand reads a handle and a number. It returns nil for no operand.
func (a *arguments) operand() *ir.Node {
	switch handle, value := a.int(), a.float(); handle {
	case noOperand:
		return nil
	case numberOperand:
		return ir.Number(value)
	default:
		return a.node(handles[handle].(*tensor))
	}
}

func (a *arguments) node(t *tensor) *ir.Node {
	if t.runtime != a.runtime {
		ir.Refuse("a tensor of shape %v is on another device", t.node.Shape)
	}
	return t.node
}

func (a *arguments) operands() []*ir.Node {
	list := make([]*ir.Node, a.int())
	for i := range list {
		list[i] = a.operand()
	}
	return list
}

func (a *arguments) dtype() ir.DType { return ir.DType(a.int()) }

// text reads a count, and that many bytes.
func (a *arguments) text() string {
	text := make([]byte, a.int())
	for i := range text {
		text[i] = byte(a.int())
	}
	return string(text)
}

func (a *arguments) optionalInt() int {
	if value := a.float(); !math.IsNaN(value) {
		return int(value)
	}
	return ops.Absent
}

func (a *arguments) pair() ops.Pair { return ops.Pair{a.optionalInt(), a.optionalInt()} }

func (a *arguments) edges() []float64 {
	if low, high := a.float(), a.float(); !math.IsNaN(low) {
		return []float64{low, high}
	}
	return nil
}

func (a *arguments) ranges() []ops.Range {
	ranges := make([]ops.Range, a.int())
	for i := range ranges {
		ranges[i] = ops.Range{Place: a.operand(), Start: a.optionalInt(), Stop: a.optionalInt(), Step: a.optionalInt()}
	}
	return ranges
}

// source reads a buffer, or computes a tensor. A tensor's memory comes as a snapshot, which lasts
// until the call ends.
func (a *arguments) source(s *engine.Stream) *engine.Buffer { return a.sourceWith(s, ir.F32) }

// counts is source for the size of a grid.
func (a *arguments) counts(s *engine.Stream) *engine.Buffer { return a.sourceWith(s, ir.U32) }

// sourceWith gives a recording's number the type asNumber.
func (a *arguments) sourceWith(s *engine.Stream, asNumber ir.DType) (b *engine.Buffer) {
	switch object := handles[a.int()].(type) {
	case *engine.Buffer:
		return object
	case *tensor:
		a.runtime = runtimeOf(s.Device())
		compute := a.runtime.Export
		if a.op == "readback" || a.op == "draw" {
			// From there the value cannot come back into a graph.
			compute = a.runtime.Snapshot
		}
		err := a.runtime.Do(s, a.op, func() {
			n := a.node(object)
			if n.Weak && n.DType != asNumber {
				n = primitive.Coerce(n, asNumber)
			}
			b = compute(n)
		})
		if err != nil {
			panic(refusal{err})
		}
		a.snapshots = append(a.snapshots, b)
		return b
	}
	panic(refusal{engine.Errorf(engine.Argument, a.op, "expected a buffer or a tensor")})
}

// recordedNumber reads the handle of a recording's number, for [engine.Number].
func (a *arguments) recordedNumber() any { return object[*tensor](a).node.Constant() }
