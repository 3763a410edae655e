//go:build js

// Command cpu is weft-cpu.wasm: the CPU device with its compiler, as js/cpu/worker.ts runs it in a worker.
package main

import (
	"syscall/js"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/driver/cpu"
	"example.com/weft/internal/driver/remote"
)

func main() {
	host := js.Global().Get("weftHost")
	device, err := open(host.Get("crew"), cpu.Options{Check: host.Get("check").Bool(), NonFinite: host.Get("nonFinite").Bool()})
	if err != nil {
		host.Call("fail", err.Error())
		return
	}
	remote.Serve(host.Get("port"), device)
	select {}
}

func open(crew js.Value, options cpu.Options) (driver.Device, error) {
	if crew.IsUndefined() {
		return cpu.Open(options)
	}
	return cpu.OpenWith(crew, options), nil
}
