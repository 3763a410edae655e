package driver

import "syscall/js"

// Relay is js/relay.ts, which plays a batch straight from the wasm memory. Each object that crosses
// into Go costs a finalizer, and those of one submit take longer than a small readback's whole round
// trip. Only weft.wasm has a relay; a Go program with the stock wasm_exec.js makes the calls itself.
var Relay struct {
	// Objects is the array by whose indices a batch names devices and resources.
	Objects js.Value
	// Play and Read are the functions of those names.
	Play, Read js.Value
	// Finished is set by the driver. The relay reports each batch to it, with undefined or a problem.
	Finished func(ticket int, rejected bool, problem js.Value)
}
