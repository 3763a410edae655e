//go:build js && !notensors

package main

import (
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
)

// apply reads what dispatch does, with a shape or nil for each binding before the arguments.
func apply(a *arguments) any {
	k := object[*engine.Kernel](a)
	bindings := make([]run.Binding, len(k.Entry().Bindings))
	for i := range bindings {
		bindings[i].Shape = a.ints()
		bindings[i].IsOutput = bindings[i].Shape != nil
	}
	for i := range bindings {
		b := &bindings[i]
		b.Arg = a.kernelArg(func() *engine.Buffer {
			source := handles[a.int()]
			if t, isTensor := source.(*tensor); isTensor {
				b.Input = a.node(t)
				return nil
			}
			return source.(*engine.Buffer)
		})
	}
	grid := engine.Grid{Kind: engine.GridKind(a.int())}
	if onGPU := a.bool(); onGPU {
		ir.Refuse("the grid must be plain numbers, as the outputs' shapes are")
	}
	grid.Size = [3]int{a.int(), a.int(), a.int()}
	return a.give(0, a.runtime.Apply(k, bindings, grid)...)
}
