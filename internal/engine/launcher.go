package engine

import (
	_ "embed"
	"encoding/binary"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/wgsl"
)

// binding is what fills one slot: the first size bytes of a block, a value, or a handle.
type binding struct {
	block  *block
	value  driver.Memory
	handle any
	size   int
	// padding is the end of size that holds no data.
	padding int
}

// fit sets the size for so many bytes of data of a type.
func (b *binding) fit(t *wgsl.Type, data int) {
	b.size = bindingSize(t, data)
	b.padding = max(b.size-data, 0)
}

// launch is a dispatch whose arguments have been settled.
type launch struct {
	label    string
	pipeline *pipeline
	bindings []binding
	shape    shape
	// counts, if set, holds the workgroup counts at countsOffset.
	counts       *block
	countsOffset int
	// grid, if set, holds the uniform of a rewritten entry point.
	grid *block
	// ringRoom is how much of the ring its values need.
	ringRoom int
}

// ownKernel is a comparable value that names one of the engine's own kernels.
type ownKernel interface{ source() Source }

// plainKernel is an [ownKernel] without overrides.
type plainKernel struct{ label, code string }

func (k plainKernel) source() Source { return Source{Code: k.code, Label: k.label} }

// launcher records the commands that run a kernel.
type launcher struct {
	link     *link
	batches  *batcher
	scratch  *scratch
	staging  *staging
	compiler *compiler
	binder   *binder
	timers   *timers
	load     func(Source) (*Kernel, error)
	own      map[ownKernel]*Kernel

	// Reused by each dispatch.
	bindings []binding
	entries  []driver.Entry
	key      []uint64
	offsets  []uint32
}

// blankBindings returns n bindings, which last until the next call.
func (lr *launcher) blankBindings(n int) []binding {
	lr.bindings = append(lr.bindings[:0], make([]binding, n)...)
	return lr.bindings
}

// launchOwn runs one of the engine's own kernels, as part of the current operation.
func (lr *launcher) launchOwn(own ownKernel, threads [3]int, bindings ...binding) (err error) {
	k := lr.own[own]
	if k == nil {
		if k, err = lr.load(own.source()); err != nil {
			return err
		}
		lr.own[own] = k
	}
	shape, err := k.shapeOf(Grid{Kind: Threads, Size: threads})
	if err != nil {
		return err
	}
	p := lr.compiler.ofKernel(k, variant{grid: shape.rewritten}, false)
	return lr.launch(&launch{label: k.label, pipeline: p, bindings: bindings, shape: shape})
}

func (lr *launcher) launch(l *launch) error {
	if failure := l.pipeline.failure; failure != nil {
		return failure
	}
	if err := lr.placeValues(l); err != nil {
		return err
	}
	if l.counts != nil {
		return lr.launchPart(l, [3]int{})
	}
	most, groups := lr.link.info.Limits.MaxComputeWorkgroupsPerDimension, l.shape.groups
	for z := 0; z < groups[2]; z += most {
		for y := 0; y < groups[1]; y += most {
			for x := 0; x < groups[0]; x += most {
				if err := lr.launchPart(l, [3]int{x, y, z}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// placeValues moves the values that cannot go in the ring to scratch blocks, and sets l.ringRoom for the others.
func (lr *launcher) placeValues(l *launch) (err error) {
	align := lr.link.info.Limits.MinUniformBufferOffsetAlignment
	l.ringRoom = gridUniformBytes + align
	for index := range l.pipeline.groups {
		g := &l.pipeline.groups[index]
		for slot, i := range g.bindings {
			if i == gridBinding || l.bindings[i].value == nil {
				continue
			}
			b := &l.bindings[i]
			size := max(b.size, b.value.Len())
			need := size + 2*align
			if g.slots[slot].Kind == driver.DynamicUniformSlot && need <= maxRingItem && l.ringRoom+need <= ringBytes {
				l.ringRoom += need
				continue
			}
			if b.block, err = lr.scratch.take(size); err != nil {
				return err
			}
			if b.size > roundUp(b.value.Len(), 4) {
				lr.batches.clearWords(b.block, b.size)
			}
			if err = lr.staging.write(b.block, 0, b.value); err != nil {
				return err
			}
			b.value = nil
		}
	}
	return nil
}

// launchPart runs as many workgroups, from first on, as one dispatch can.
func (lr *launcher) launchPart(l *launch, first [3]int) error {
	// Whatever may submit the batch comes first: the commands below must stay together.
	lr.batches.makeRingRoom(l.ringRoom)
	timed, err := lr.timers.start(l.label)
	if err != nil {
		return err
	}
	if timed {
		defer lr.timers.stop()
	}
	lr.batches.setPipeline(l.pipeline)
	for index := range l.pipeline.groups {
		if err := lr.bind(l, index, first); err != nil {
			return err
		}
	}
	lr.batches.noteOrigin(l.label, l.pipeline)
	if l.counts != nil {
		lr.batches.dispatchIndirect(l.counts, l.countsOffset)
		return nil
	}
	most, groups := lr.link.info.Limits.MaxComputeWorkgroupsPerDimension, l.shape.groups
	lr.batches.dispatch(min(groups[0]-first[0], most), min(groups[1]-first[1], most), min(groups[2]-first[2], most))
	return nil
}

func (lr *launcher) bind(l *launch, index int, first [3]int) (err error) {
	g, ring := &l.pipeline.groups[index], &lr.batches.ring
	align := lr.link.info.Limits.MinUniformBufferOffsetAlignment
	lr.entries, lr.offsets = lr.entries[:0], lr.offsets[:0]
	lr.key = append(lr.key[:0], g.id)
	for slot, i := range g.bindings {
		b, offset := binding{block: ring.block, size: gridUniformBytes}, 0
		switch {
		case i != gridBinding:
			b = l.bindings[i]
		case l.grid != nil:
			b.block = l.grid
		default:
			offset = ring.putGrid(first, &l.shape, align)
		}
		if b.value != nil {
			b.block, offset = ring.block, ring.put(b.value, align)
		}
		if g.slots[slot].Kind == driver.DynamicUniformSlot {
			lr.offsets = append(lr.offsets, uint32(offset))
		}
		entry := driver.Entry{Index: g.slots[slot].Index, Size: b.size, Handle: b.handle}
		if b.handle != nil {
			lr.key = append(lr.key, lr.link.host.Identify(b.handle))
		} else {
			entry.Buffer = lr.batches.use(b.block)
			lr.key = append(lr.key, b.block.id, uint64(b.size))
		}
		if lr.link.info.Checks {
			entry.Padding, lr.key = b.padding, append(lr.key, uint64(b.padding))
		}
		lr.entries = append(lr.entries, entry)
	}
	group := lr.binder.find(g, lr.key)
	if group == nil {
		if group, err = lr.binder.create(l.pipeline, index, lr.key, lr.entries); err != nil {
			return err
		}
	}
	lr.batches.setBindGroup(index, group, lr.offsets)
	return nil
}

//go:embed copy_bytes.wgsl
var copyBytesSource string

// copyBytes copies at any alignment, with a kernel. It works on copies of the words concerned, a
// piece at a time, so it needs neither storage usage nor a large binding.
func (lr *launcher) copyBytes(from *block, fromOffset int, to *block, toOffset, size int) error {
	const pieceBytes = 32 << 20
	for done := 0; done < size; done += pieceBytes {
		n := min(size-done, pieceBytes)
		fromAt, toAt := fromOffset+done, toOffset+done
		fromSize, toSize := roundUp(fromAt%4+n, 4), roundUp(toAt%4+n, 4)
		source, err := lr.scratch.copyOf(from, fromAt&^3, fromSize, 0)
		if err != nil {
			return err
		}
		target, err := lr.scratch.copyOf(to, toAt&^3, toSize, 0)
		if err != nil {
			return err
		}
		err = lr.launchOwn(plainKernel{"copy bytes", copyBytesSource}, [3]int{toSize / 4, 1, 1},
			binding{block: source, size: fromSize}, binding{block: target, size: toSize},
			binding{value: words(fromAt%4, toAt%4, n), size: 12})
		if err != nil {
			return err
		}
		lr.batches.copyWords(target, 0, to, toAt&^3, toSize)
	}
	return nil
}

func words(values ...int) (data driver.Bytes) {
	for _, v := range values {
		data = binary.LittleEndian.AppendUint32(data, uint32(v))
	}
	return data
}
