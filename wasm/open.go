//go:build js

package main

import (
	"errors"
	"sync"
	"syscall/js"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/driver/browser"
	"example.com/weft/internal/engine"
)

// origin says where a device came from, and so where its successor comes from.
type origin struct {
	// recovering lets one recovery run at a time.
	recovering sync.Mutex
	// own is the page's own GPUDevice, or undefined.
	own      js.Value
	lowPower bool
}

// The functions of this file block, so they need a goroutine of their own.

func openDriver(op string, own js.Value, lowPower bool) (driver.Device, error) {
	if !own.IsUndefined() {
		return browser.Adopt(own, relay)
	}
	adapter, err := browser.RequestAdapter(lowPower)
	if err != nil {
		return nil, engine.Errorf(engine.Unavailable, op, "%v", err)
	}
	return adapter.Open(relay)
}

func openDevice(from *origin, memoryLimit int) (*engine.Device, error) {
	device, err := openDriver("init", from.own, from.lowPower)
	if err != nil {
		return nil, err
	}
	d, err := engine.New(device, engine.Options{MemoryLimit: memoryLimit, OnPressure: func() { host.Call("pressure") }, Face: from})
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
	device, err := openDriver(op, own, from.lowPower)
	if err != nil {
		return false, err
	}
	from.own = own
	reconnected := make(chan error, 1)
	d.Reconnect(device, func(_ []*engine.Buffer, err error) { reconnected <- err })
	return true, <-reconnected
}
