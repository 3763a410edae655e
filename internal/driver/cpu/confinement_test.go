//go:build !js

package cpu

import (
	"bytes"
	"encoding/binary"
	"flag"
	"slices"
	"testing"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/shader/random"
	"example.com/weft/internal/shader/simd"
)

var wildSeeds = flag.Uint64("seeds", 20, "how many wild programs to run")

// Each program runs twice, among different bytes. It must change none of those, and its results must not rest on them.
func TestWildProgramsKeepToTheirBuffers(t *testing.T) {
	for seed := range *wildSeeds {
		w := newWildRun(t, random.Wild(seed))
		first, second := w.among(t, 0x55), w.among(t, 0xff)
		if !bytes.Equal(first, second) {
			t.Errorf("seed %d has read what is not its own", seed)
		}
		w.device.Close()
		if t.Failed() {
			t.Fatalf("seed %d is:\n%s", seed, w.program.Source)
		}
	}
}

type wildRun struct {
	program random.Program
	device  *device
	// bound are the input, the output and the cells. Each has a moat on both sides.
	bound []span
	batch driver.Batch
}

func newWildRun(t *testing.T, program random.Program) *wildRun {
	const moat = 4096
	d := must(Open(Options{Threads: 1})).(*device)
	w := &wildRun{program: program, device: d}
	slots := []driver.Slot{{Index: 0, Kind: driver.ReadSlot}, {Index: 1, Kind: driver.ReadWriteSlot}, {Index: 2, Kind: driver.ReadWriteSlot}}
	p := must(d.CreatePipeline(driver.PipelineDescriptor{Source: program.Source, Groups: [][]driver.Slot{slots}}, func(error) {})).(*pipeline)
	if <-p.compiled; p.err != nil {
		t.Fatalf("%v in:\n%s", p.err, program.Source)
	}
	sizes := []int{4 * len(program.Input), 4 * program.OutputWords, 0}
	for _, binding := range p.kernel.Bindings {
		sizes[binding.Index] = max(sizes[binding.Index], binding.MinimumSize)
	}
	var entries []driver.Entry
	for i, size := range sizes {
		must(d.heap.allocate(moat))
		b := must(d.CreateBuffer(size, driver.Storage, func(error) {})).(*buffer)
		entries, w.bound = append(entries, driver.Entry{Index: i, Buffer: b, Size: size}), append(w.bound, span{b.address, size})
	}
	must(d.heap.allocate(moat))
	// This is the room that the dispatch will ask for, so that it too has a moat.
	parameters := p.kernel.Parameters(nil, &simd.Dispatch{Buffers: make([]simd.Bound, len(p.kernel.Bindings))})
	if err := d.executor.reserve(aligned(len(parameters)) + aligned(p.kernel.ScratchSize)); err != nil {
		t.Fatal(err)
	}
	must(d.heap.allocate(moat))
	w.batch.Commands = []driver.Command{
		{Op: driver.SetPipeline, Resource: p},
		{Op: driver.SetBindGroup, Resource: must(d.CreateBindGroup(p, 0, entries))},
		{Op: driver.Dispatch, Grid: [3]uint32{uint32(program.Workgroups[0]), uint32(program.Workgroups[1]), uint32(program.Workgroups[2])}},
	}
	return w
}

// among runs the program in a memory that is full of one byte, and returns what it wrote.
func (w *wildRun) among(t *testing.T, filler byte) []byte {
	m, e := w.device.machine, &w.device.executor
	memory := m.bytes[:m.pages*pageBytes]
	within := func(memory []byte, s span) []byte { return memory[s.address:s.end()] }
	copy(memory, bytes.Repeat([]byte{filler}, len(memory)))
	must(binary.Encode(within(memory, w.bound[0]), binary.LittleEndian, w.program.Input))
	clear(within(memory, w.bound[1]))
	clear(within(memory, w.bound[2]))

	want := slices.Clone(memory)
	if err := e.execute(&w.batch); err != nil {
		t.Fatal(err)
	}
	for _, written := range []span{w.bound[1], w.bound[2], e.workspace} {
		copy(within(want, written), within(memory, written))
	}
	copy(within(want, e.workspace), e.parameters)
	if !bytes.Equal(memory, want) {
		t.Error("it has written what is not its own")
	}
	return slices.Concat(within(memory, w.bound[1]), within(memory, w.bound[2]))
}
