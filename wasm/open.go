//go:build js

package main

import (
	"errors"
	"sync"
	"syscall/js"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/driver/browser"
	"example.com/weft/internal/driver/remote"
	"example.com/weft/internal/engine"
)

// origin says where a device came from, and so where its successor comes from.
type origin struct {
	// recovering lets one recovery run at a time.
	recovering sync.Mutex
	// own is the page's own GPUDevice, or undefined.
	own      js.Value
	lowPower bool
	// early has the requests of js/early.ts, or is undefined. They serve once.
	early   js.Value
	backend backend
	// cpu has start, which calls back with the port of a new worker or with null and an error's code and
	// message; and print.
	cpu js.Value
}

// backend is init's option, in the order of js/cpu/options.ts.
type backend int

const (
	onWebGPU backend = iota
	onCPU
	onEither
)

func (from *origin) print(p engine.Printed) {
	invocation := []any{p.Invocation[0], p.Invocation[1], p.Invocation[2]}
	from.cpu.Call("print", fields("kernel", p.Kernel, "line", p.Line, "invocation", invocation, "text", p.Text), p.String())
}

// The functions of this file block, so they need a goroutine of their own.

func (from *origin) openDriver(op string, own js.Value) (driver.Device, error) {
	if !own.IsUndefined() {
		return browser.Adopt(own, relay)
	}
	if from.backend == onCPU {
		return from.openCPU(op)
	}
	adapter, err := from.findAdapter()
	if err != nil && from.backend == onEither {
		return from.openCPU(op)
	}
	if err != nil {
		return nil, engine.Errorf(engine.Unavailable, op, "%v", err)
	}
	return adapter.Open(relay)
}

func (from *origin) findAdapter() (browser.Adapter, error) {
	early := from.early
	if early.IsUndefined() {
		return browser.RequestAdapter(from.lowPower)
	}
	from.early = js.Undefined()
	return browser.AwaitAdapter(from.lowPower, early)
}

func (from *origin) openCPU(op string) (driver.Device, error) {
	started := make(chan []js.Value, 1)
	done := js.FuncOf(func(_ js.Value, args []js.Value) any {
		started <- args
		return nil
	})
	defer done.Release()
	from.cpu.Call("start", done)
	results := <-started
	if port := results[0]; port.Truthy() {
		return browser.WithCanvases(remote.Connect(port)), nil
	}
	code, message := results[1].String(), results[2].String()
	return nil, engine.Errorf(engine.Code(code), op, "%s", message)
}

func openDevice(from *origin, memoryLimit int) (*engine.Device, error) {
	device, err := from.openDriver("init", from.own)
	if err != nil {
		return nil, err
	}
	d, err := engine.New(device, engine.Options{
		MemoryLimit: memoryLimit, OnPressure: func() { host.Call("pressure") }, OnPrint: from.print, Face: from,
	})
	if err == nil {
		d.SetAutotune(true)
	}
	return d, err
}

// recoverDevice replaces a lost device, by the page's own if one is given. It reports whether it was lost.
func recoverDevice(d *engine.Device, own js.Value) (replaced bool, err error) {
	const op = "recover"
	from := d.Face().(*origin)
	from.recovering.Lock()
	defer from.recovering.Unlock()

	// A loss that has only just happened is not known yet; waiting for the GPU finds it out.
	finished := make(chan error, 2)
	if err = d.NewStream().Synchronize(func(err error) { finished <- err }); err == nil {
		err = <-finished
	}
	if !errors.Is(err, engine.DeviceLost) {
		return false, err
	}
	if !from.own.IsUndefined() && (own.IsUndefined() || own.Equal(from.own)) {
		return false, engine.Errorf(engine.Argument, op, "the lost device was your own: pass a new one")
	}
	device, err := from.openDriver(op, own)
	if err != nil {
		return false, err
	}
	from.own = own
	reconnected := make(chan error, 1)
	d.Reconnect(device, func(_ []*engine.Buffer, err error) { reconnected <- err })
	return true, <-reconnected
}
