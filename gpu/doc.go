// Package gpu runs WGSL kernels on a GPU, in a browser or natively, from the same code.
//
// [Open] a device, [Upload] data, [Device.Compile] a kernel, [Device.Dispatch] it, and [Readback]
// the result.
//
// Calls take effect in the order in which they were made, and copy the caller's data before they
// return. A nil error from Dispatch, [Write], Copy or Clear means "accepted", not "finished". A
// refused call has no effect. Work that fails later marks what it was to write, and reading that, or
// anything computed from it, returns the first cause.
//
// Calls that wait take a context; cancelling it ends the wait, never accepted work. In a browser
// Dispatch, Write, Copy, Clear and Flush never block, so they are safe in a js.FuncOf callback.
// Natively they slow a producer that outruns the GPU.
//
// Everything here is safe for concurrent use.
package gpu
