// Package simd compiles a typed module to WebAssembly. Four invocations run at once, one in each
// lane of a SIMD vector.
package simd

import (
	"encoding/binary"

	"example.com/weft/internal/shader/lower"
)

// Lanes is the number of invocations that run together, and so the size of a subgroup.
const Lanes = lower.SubgroupSize

// Options says how to compile.
type Options struct {
	// Shared makes atomics safe between threads, and imports a shared memory of at most 65536 pages.
	Shared bool
	// ForWazero suits the code to that engine. Its memory is then never declared as shared: wazero lets
	// threads use it all the same, and would otherwise load its length again for each access.
	ForWazero bool
	// Stoppable is for hosts that cannot end or interrupt a thread. The kernel imports "env"."stopped",
	// calls it with [Dispatch.Stop] now and then in its loops, and returns if that gives other than 0.
	Stoppable bool
	// Generated is for Weft's own shaders. Their workgroup variables whose names end in Scratch are not zeroed.
	Generated bool
	// Check looks for accesses out of bounds and for races, and obeys @print and @assert.
	Check bool
	// Finite, with Check, also reports a NaN or an infinity that is stored in a buffer.
	Finite bool
}

// Kernel is a compiled entry point.
//
// Its module imports the memory "env"."memory", and exports run(parameters, scratch, first, count),
// which runs count workgroups from number first, where x varies fastest. All four are i32. A dispatch
// has one block of [Kernel.Parameters], and each thread has ScratchSize bytes of its own, which may
// hold anything. Every address is a multiple of 16. The module has no state, so one instance serves
// all of a thread's dispatches.
type Kernel struct {
	Wasm []byte
	// Bindings lists the buffers that the kernel uses.
	Bindings    []Binding
	ScratchSize int
	// Invocations is the size of a workgroup, and WorkgroupSize its shape.
	Invocations   int
	WorkgroupSize [3]int
	// ReportSize is the size of the block in which a checked kernel leaves what it found and printed.
	ReportSize int

	// constants are the tables that the kernel indexes, and its wide constants.
	constants []byte
	sites     []lower.Site
	// entryWords is the size of each entry of a report.
	entryWords int
}

// Binding is a buffer that a kernel uses.
type Binding struct {
	Group, Index int
	Writable     bool
	// MinimumSize is the fewest bytes that may be bound. The driver must refuse fewer.
	MinimumSize int
	// ShadowFactor is how many bytes of shadow a checked kernel needs for each byte that is bound.
	ShadowFactor int
}

// Bound is where a [Binding] is in the memory.
type Bound struct {
	Address, Size uint32
	// Shadow is the address of Size × ShadowFactor bytes, which are zero when the dispatch starts.
	Shadow uint32
	// Padding is how many of the bytes lie past the data. To a checked kernel they are out of bounds.
	Padding uint32
}

// Dispatch describes one run of a kernel.
type Dispatch struct {
	Grid [3]uint32
	// Buffers has an entry for each of the kernel's Bindings.
	Buffers []Bound
	// Stop is what a Stoppable kernel passes to its host.
	Stop uint32
	// Report is the address of ReportSize bytes, whose first ReportHeader are zero when the dispatch
	// starts. A checked dispatch runs on one thread, in order. After a finding, run does nothing.
	Report uint32
}

// ReportHeader is the size of the start of a report. If that is still all zero after a dispatch, there is nothing to read.
const ReportHeader = 64

// The layout of a block of parameters. The constants follow the last buffer.
const (
	gridOffset    = 0
	stopOffset    = 12
	reportOffset  = 16
	buffersOffset = 32
	bufferStride  = 16
)

// Parameters appends a dispatch's block of parameters to block.
func (k *Kernel) Parameters(block []byte, dispatch *Dispatch) []byte {
	add := func(words ...uint32) {
		for _, word := range words {
			block = binary.LittleEndian.AppendUint32(block, word)
		}
	}
	add(dispatch.Grid[:]...)
	add(dispatch.Stop, dispatch.Report, 0, 0, 0)
	for _, buffer := range dispatch.Buffers {
		add(buffer.Address, buffer.Size, buffer.Shadow, buffer.Padding)
	}
	return append(block, k.constants...)
}
