//go:build js

// Command wasm is weft.wasm: it exposes the runtime to the classes in js/, and makes no GPU decisions.
// With the tag notensors it is weft-kernels.wasm.
//
// JavaScript puts a call's numbers in frame and its other arguments in an array that both sides hold,
// and then enters through one exported function. That costs a thousandth of a js.FuncOf callback, but
// nothing reached from it may block. A call that waits returns a promise.
package main

import (
	"math"
	"slices"
	"syscall/js"
	"unsafe"

	"example.com/weft/internal/driver/browser"
	"example.com/weft/internal/engine"
)

// build is set by the bundler, and is the same in the loader that was built with this binary.
var build string

// JavaScript keeps the addresses of these. Go's heap never moves what it holds.
var (
	frame  = make([]float64, 4<<10)
	values [32 << 10]byte
)

func frameAddress() uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(frame))) }

// growFrame makes room for some numbers. It may drop those that are there.
func growFrame(length int) {
	if length > len(frame) {
		frame = make([]float64, 2*length)
		host.Call("frameMoved", frameAddress(), len(frame))
	}
}

// What js/bridge.ts provides.
var (
	host, refs js.Value
	relay      *browser.Relay
)

// The bits of a call's status.
const (
	threw    = 1 << iota // refs[0] is an error
	gaveRef              // the result is refs[0], not frame[0]
	wakeSoon             // call wake
)

// Goroutines and the collector run only inside js.FuncOf callbacks, so a long run of calls needs one.
const callsPerWake = 1024

var (
	operations []operation
	callCount  int
)

// An operation decodes its arguments and makes one call. Its result is nil, an int, or anything that
// js.ValueOf takes.
type operation struct {
	name string
	run  func(*arguments) (any, error)
}

func main() {
	host = js.Global().Get("weftHost")
	refs = host.Get("refs")
	relay = browser.NewRelay(host.Get("relay"))
	operations = slices.Concat(deviceOperations, bufferOperations, imageOperations, kernelOperations, tensorOperations())
	codes := map[string]any{}
	for code, op := range operations {
		codes[op.name] = code
	}
	host.Call("ready", map[string]any{
		"build": build, "codes": codes, "wake": js.FuncOf(func(js.Value, []js.Value) any { return nil }),
		"frameAddress": frameAddress(), "frameLength": len(frame),
		"valuesAddress": uintptr(unsafe.Pointer(&values)), "valuesLength": len(values),
	})
	select {}
}

var current arguments

// Only JavaScript calls it, which the linter cannot see.
var _ = call

//go:wasmexport call
func call(code int32) (status int32) {
	op := &operations[code]
	current = arguments{op: op.name}
	result, err := current.run(op)
	switch number, isNumber := result.(int); {
	case err != nil:
		refs.SetIndex(0, errorValue(current.op, err))
		status = threw
	case isNumber:
		frame[0] = float64(number)
	case result == nil:
		frame[0] = math.NaN()
	default:
		refs.SetIndex(0, result)
		status = gaveRef
	}
	if callCount++; current.wake || callCount%callsPerWake == 0 {
		status |= wakeSoon
	}
	return status
}

func (a *arguments) run(op *operation) (result any, err error) {
	defer func() {
		for _, snapshot := range a.snapshots {
			snapshot.Dispose()
		}
		switch value := recover().(type) {
		case nil:
		case refusal:
			err = value.error
		default:
			err = engine.Recovered(op.name, value)
		}
	}()
	return op.run(a)
}

func errorValue(op string, err error) js.Value {
	e := engine.Typed(op, err)
	return host.Call("error", string(e.Code), e.Op, e.Message, e.Line, e.Column, e.Kernel)
}
