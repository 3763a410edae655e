//go:build js && notensors

package main

import "example.com/weft/internal/engine"

// This file takes the place of the tensor files in weft-kernels.wasm.

type tensorArguments struct{}

func tensorOperations() []operation { return nil }

func disposeFirst(objects []any) []any {
	dispose(objects[0])
	return objects[1:]
}

func (a *arguments) source(*engine.Stream) *engine.Buffer { return a.buffer() }
func (a *arguments) counts(*engine.Stream) *engine.Buffer { return a.buffer() }

func (a *arguments) recordedNumber() any {
	panic(refusal{engine.Errorf(engine.Argument, a.op, "weft/kernels has no recordings")})
}
