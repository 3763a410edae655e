// Package stack lets the compiler's passes recurse deeply in WebAssembly.
//
// There each call of Go's also takes a frame of the host's own stack, which is small in a worker, and
// whose overflow ends the program. But a goroutine that yields leaves that stack altogether, and comes
// back with only its innermost call on it.
package stack

import "runtime"

const stepsBetweenYields = 32

// steps needs no lock, since Go has one thread in WebAssembly.
var steps int

// Relieve belongs in each cycle of calls that a source can make long.
func Relieve() {
	if runtime.GOOS != "js" {
		return
	}
	if steps++; steps%stepsBetweenYields == 0 {
		runtime.Gosched()
	}
}
