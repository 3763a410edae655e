//go:build js

package main

import (
	"math"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/graph"
)

type node = graph.Node

// tensor is a handle's hold on a node.
type tensor struct{ *node }

func (t tensor) Dispose() { t.Graph().Release(t.node, nil) }

// numbers saves allocating a node for each plain number of a call.
var numbers [3]node

// operand reads a handle and a number: a tensor, or if the handle is 0 that number, or nil if it is -1.
func (a *arguments) operand() *node {
	switch handle, value := a.int(), a.float(); handle {
	case -1:
		return nil
	case 0:
		a.numbers++
		return a.graph.SetNumber(&numbers[a.numbers-1], value)
	default:
		n := handles[handle].(tensor).node
		if n.Graph() != a.graph {
			a.graph.Refuse("a tensor of shape %v is on another device", n.Shape())
		}
		return n
	}
}

func (a *arguments) operands() []*node {
	list := make([]*node, a.int())
	for i := range list {
		list[i] = a.operand()
	}
	return list
}

func (a *arguments) dtype() graph.DType { return graph.DType(a.int()) }

func (a *arguments) window() (w graph.Window) {
	for _, pair := range [...]*[2]int{&w.Size, &w.Stride, &w.Padding, &w.Dilation} {
		*pair = [2]int{a.int(), a.int()}
	}
	return w
}

// inGraph makes an operation that takes a stream, and runs with that device's graph.
func inGraph(name string, run func(*arguments) any) operation {
	return operation{name, func(a *arguments) (result any, err error) {
		s := a.stream()
		if a.graph = lastGraph; lastGraph == nil || lastGraph.Device() != s.Device() {
			a.graph = graph.Of(s.Device())
			lastGraph = a.graph
		}
		err = a.graph.Do(s, a.op, func() { result = run(a) })
		return result, err
	}}
}

// lastGraph saves looking the graph up for each call.
var lastGraph *graph.Graph

// give describes tensors in the frame, each as its handle, type, rank and shape, and returns how many.
func (a *arguments) give(nodes ...*node) any {
	a.graph.Settle(nodes)
	room := 1
	for _, n := range nodes {
		room += 3 + len(n.Shape())
	}
	if room > len(frame) {
		a.graph.Refuse("%d tensors are too many for one call", len(nodes))
	}
	out := frame[:1]
	for _, n := range nodes {
		out = append(out, float64(newHandle(tensor{a.graph.Keep(n)})), float64(n.DType()), float64(len(n.Shape())))
		for _, size := range n.Shape() {
			out = append(out, float64(size))
		}
	}
	return len(nodes)
}

// tensorOperations lists the calls of js/tensor.ts and js/tensors.ts. They share one function for
// each family, because a function each would be a large part of the download.
func tensorOperations() (list []operation) {
	for _, name := range graph.Operations() {
		list = append(list, inGraph(name, elementwise))
	}
	for _, name := range graph.Reductions {
		list = append(list, inGraph(name, reduction))
	}
	for _, name := range []string{
		"tensor", "zeros", "ones", "full", "arange", "linspace", "eye", "uniform", "normal", "cast", "reshape", "transpose", "broadcastTo", "expandDims",
		"squeeze", "flip", "slice", "pad", "concat", "stack", "gather", "takeAlongAxis", "scatterAdd", "variance", "softmax",
		"logSoftmax", "layerNorm", "cumsum", "sort", "argsort", "topk", "histogram", "compact", "matmul", "conv2d", "maxPool2d", "avgPool2d", "fft", "ifft",
		"stopGradient", "loadNpy", "forFile",
	} {
		list = append(list, inGraph(name, shaping))
	}
	for _, name := range []string{
		"evaluate", "loadSafetensors", "header", "trace", "watch", "backward", "advance", "provide", "gradients",
		"customGrad", "optimizer", "params", "step", "record", "finishRecord", "replay",
	} {
		list = append(list, inGraph(name, stateful))
	}
	return append(list, operation{"tuning", setTuning}, operation{"tune", tune})
}

func elementwise(a *arguments) any {
	var room [3]*node
	operands := room[:a.int()]
	for i := range operands {
		operands[i] = a.operand()
	}
	return a.give(graph.Apply(a.op, operands...))
}

func reduction(a *arguments) any { return a.give(graph.Reduce(a.op, a.operand(), a.ints(), a.bool())) }

func creating(a *arguments) *node {
	switch g := a.graph; a.op {
	case "tensor":
		shape := a.ints()
		if a.bool() {
			return g.FromBuffer(a.buffer(), shape)
		}
		if dtype := a.dtype(); dtype != graph.Bool {
			return g.FromData(a.bytes(), dtype, shape)
		}
		return graph.Cast(g.FromData(a.bytes(), graph.F32, shape), graph.Bool)
	case "zeros", "ones", "full":
		return g.Full(a.ints(), a.float(), a.dtype())
	case "arange":
		return g.Arange(a.float(), a.float(), a.float(), a.dtype())
	case "linspace":
		return g.Linspace(a.float(), a.float(), a.int(), a.dtype())
	case "eye":
		return g.Eye(a.int(), a.int(), a.dtype())
	case "uniform", "normal":
		return g.Random(a.ints(), a.operand(), a.op == "normal", a.dtype())
	case "concat":
		return graph.Concat(a.operands(), a.int())
	case "stack":
		return graph.Stack(a.operands(), a.int())
	case "loadNpy":
		return g.LoadNpy(a.bytes())
	}
	return nil
}

func shaping(a *arguments) any {
	if n := creating(a); n != nil {
		return a.give(n)
	}
	x := a.operand()
	switch a.op {
	case "cast":
		x = graph.Cast(x, a.dtype())
	case "reshape":
		x = graph.Reshape(x, a.ints())
	case "transpose":
		x = graph.Transpose(x, a.ints())
	case "broadcastTo":
		x = graph.BroadcastTo(x, a.ints())
	case "expandDims":
		x = graph.ExpandDims(x, a.int())
	case "squeeze":
		x = graph.Squeeze(x, a.ints())
	case "flip":
		x = graph.Flip(x, a.ints())
	case "slice":
		// From the last axis, so that dropping one leaves the numbers of the others alone.
		for axis := a.int() - 1; axis >= 0; axis-- {
			if start, stop, step := a.bound(), a.bound(), a.int(); step == engine.Rest {
				x = graph.Index(x, axis, start)
			} else {
				x = graph.Slice(x, axis, start, stop, step)
			}
		}
	case "pad":
		x = graph.Pad(x, a.ints(), a.float())
	case "gather":
		x = graph.Gather(x, a.operand(), a.int())
	case "takeAlongAxis":
		x = graph.TakeAlongAxis(x, a.operand(), a.int())
	case "scatterAdd":
		x = graph.ScatterAdd(x, a.operand(), a.operand(), a.int())
	case "variance":
		x = graph.Variance(x, a.ints(), a.bool(), a.int())
	case "softmax":
		x = graph.Softmax(x, a.ints())
	case "logSoftmax":
		x = graph.LogSoftmax(x, a.ints())
	case "layerNorm":
		x = graph.LayerNorm(x, a.ints(), a.float())
	case "cumsum":
		if axis := a.int(); axis != engine.Rest {
			x = graph.Cumsum(x, axis)
		} else {
			x = graph.Cumsum(graph.Reshape(x, []int{-1}), 0)
		}
	case "sort", "argsort":
		x = graph.Sort(x, a.int(), a.bool(), a.op == "argsort")
	case "topk":
		return a.give(graph.TopK(x, a.int(), a.int()))
	case "histogram":
		x = graph.Histogram(x, a.int(), a.float(), a.float(), a.operand())
	case "compact":
		return a.give(graph.Compact(x, a.operand()))
	case "matmul":
		x = graph.Matmul(x, a.operand())
	case "conv2d":
		x = graph.Conv2D(x, a.operand(), a.window(), a.int())
	case "maxPool2d":
		x = graph.Pool2D("max", x, a.window())
	case "avgPool2d":
		x = graph.Pool2D("mean", x, a.window())
	case "fft", "ifft":
		x = graph.FFT(x, a.op == "ifft")
	case "stopGradient":
		x = graph.StopGradient(x)
	case "forFile":
		x = graph.ForFile(x)
	}
	return a.give(x)
}

func (a *arguments) bound() int {
	if at := a.float(); !math.IsNaN(at) {
		return int(at)
	}
	return graph.Unbounded
}

// source reads a buffer, or computes a tensor. A tensor's memory comes as a snapshot, which
// lasts until the call ends.
func (a *arguments) source(s *engine.Stream) (b *engine.Buffer) {
	switch object := handles[a.int()].(type) {
	case *engine.Buffer:
		return object
	case tensor:
		g := graph.Of(s.Device())
		if err := g.Do(s, a.op, func() { b = g.Snapshot(object.node) }); err != nil {
			panic(refusal{err})
		}
		a.snapshots = append(a.snapshots, b)
		return b
	}
	panic(refusal{engine.Errorf(engine.Argument, a.op, "expected a buffer or a tensor")})
}
