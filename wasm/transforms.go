//go:build js && !notensors

package main

// The calls of js/tensor/tape.ts and js/tensor/vmap.ts.

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
	"example.com/weft/internal/tensor/transform"
)

// tape is a handle's hold on a run of a function that is differentiated.
type tape struct {
	*transform.Tape
	runtime *run.Runtime
}

func (t *tape) Dispose() { t.runtime.Free(t.End) }

// pass is a handle's hold on the computing of derivatives.
type pass struct {
	*transform.Pass
	tape *tape
}

func (p *pass) Dispose() { p.tape.runtime.Free(p.End) }

// beginTape gives its handle, and the parameters' stand-ins.
func beginTape(a *arguments) any {
	t, standIns := transform.Begin(a.operands())
	return a.give(newHandle(&tape{t, a.runtime}), standIns...)
}

func closeTape(a *arguments) any {
	object[*tape](a).Close(a.operands())
	return nil
}

// The kinds of pass, in the order of js/tensor/tape.ts.
const (
	gradientPass = iota
	pullPass
	pushPass
	jacobianPass
)

// beginPass gives its handle. It has yet to run.
func beginPass(a *arguments) any {
	p := &pass{tape: object[*tape](a)}
	switch kind, seeds := a.int(), a.operands(); kind {
	case gradientPass:
		p.Pass = p.tape.Gradient()
	case pullPass:
		p.Pass = p.tape.Pull(seeds)
	case pushPass:
		p.Pass = p.tape.Push(seeds)
	case jacobianPass:
		p.Pass = p.tape.Jacobian()
	}
	return newHandle(p)
}

// resumePass takes what a custom backward function has returned, unless the pass has only begun. It
// gives what the next such function gets, or nothing at the end.
func resumePass(a *arguments) any {
	p := object[*pass](a)
	var pending *transform.Pending
	if paused := a.bool(); paused {
		pending = p.Resume(a.operands())
	} else {
		pending = p.Run()
	}
	if pending == nil {
		return a.give(0)
	}
	a.ref().Invoke(pending.Backward)
	return a.give(0, pending.Tensors...)
}

// finishPass gives the derivatives. The last pass ends the tape, and gives the function's results before
// them, with their count.
func finishPass(a *arguments) any {
	p := object[*pass](a)
	var results []*ir.Node
	derivatives := a.runtime.Adopt(p.Finish())
	if last := a.bool(); last {
		results = a.runtime.Adopt(p.tape.Results())
		p.tape.End()
	}
	return a.give(len(results), append(results[:len(results):len(results)], derivatives...)...)
}

// beginMapping gives its handle, and the stand-ins.
func beginMapping(a *arguments) any {
	mapping, standIns := transform.BeginMapping(a.operands(), a.ints())
	return a.give(newHandle(mapping), standIns...)
}

func finishMapping(a *arguments) any {
	mapping, results := object[*transform.Mapping](a), a.operands()
	axes := make([]int, a.int())
	for i := range axes {
		axes[i] = a.optionalInt()
	}
	return a.give(0, a.runtime.Adopt(mapping.Finish(results, axes))...)
}
