package engine

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"example.com/weft/internal/driver"
)

// maxBindGroups bounds the cache. Entries for released blocks are never hit again, and go when it fills.
const maxBindGroups = 4096

// binding is what fills one slot: the first size bytes of a block, a value, or a handle.
type binding struct {
	block  *block
	value  driver.Memory
	handle any
	size   int
}

// launch is a dispatch whose arguments have been settled.
type launch struct {
	label        string
	pipeline     *pipeline
	bindings     []binding
	shape        shape
	counts       *block
	countsOffset int
}

// gridUniform is the uniform of a rewritten entry point: three vec3u.
type gridUniform [12]uint32

const gridUniformBytes = 48

// binder is the recorder's state for pipelines and bind groups.
type binder struct {
	groups map[string]driver.Resource
	// epoch counts the times that groups has been emptied.
	epoch uint64
	own   map[string]*Kernel

	// What the open compute pass has set.
	boundPipeline *pipeline
	boundGroups   []driver.Resource

	// Reused by each dispatch.
	bindings []binding
	entries  []driver.Entry
	key      []uint64
}

func (b *binder) forgetPass() { b.boundPipeline = nil }

// launchOwn runs one of the engine's own kernels, as part of the current operation.
func (r *recorder) launchOwn(label, code string, threads [3]int, bindings ...binding) (err error) {
	k := r.own[label]
	if k == nil {
		if k, err = r.device.Load(Source{Code: code, Label: label}); err != nil {
			return err
		}
		r.own[label] = k
	}
	shape, err := k.shapeOf(Grid{Kind: Threads, Size: threads})
	if err != nil {
		return err
	}
	return r.launch(&launch{label: label, pipeline: r.pipeline(k, variant{grid: shape.rewritten}, false), bindings: bindings, shape: shape})
}

func (r *recorder) launch(l *launch) error {
	if failure := l.pipeline.failure; failure != nil {
		return failure
	}
	ringRoom, err := r.placeValues(l)
	if err != nil {
		return err
	}
	if l.counts != nil {
		return r.launchPart(l, ringRoom, [3]int{}, driver.Command{Op: driver.DispatchIndirect, FromOffset: l.countsOffset})
	}
	most, groups := r.limits.MaxComputeWorkgroupsPerDimension, l.shape.groups
	for z := 0; z < groups[2]; z += most {
		for y := 0; y < groups[1]; y += most {
			for x := 0; x < groups[0]; x += most {
				size := [3]uint32{uint32(min(groups[0]-x, most)), uint32(min(groups[1]-y, most)), uint32(min(groups[2]-z, most))}
				if err := r.launchPart(l, ringRoom, [3]int{x, y, z}, driver.Command{Op: driver.Dispatch, Grid: size}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// placeValues moves the values that cannot go in the ring to scratch blocks, and returns how much
// ring the others need.
func (r *recorder) placeValues(l *launch) (ringRoom int, err error) {
	align := r.limits.MinUniformBufferOffsetAlignment
	ringRoom = gridUniformBytes + align
	for _, g := range l.pipeline.groups {
		for slot, i := range g.bindings {
			if i == gridBinding || l.bindings[i].value == nil {
				continue
			}
			b := &l.bindings[i]
			need := max(b.size, b.value.Len()) + 2*align
			if g.slots[slot].Kind == driver.DynamicUniformSlot && need <= maxRingItem && ringRoom+need <= ringBytes {
				ringRoom += need
				continue
			}
			if b.block, err = r.scratch(max(b.size, b.value.Len())); err != nil {
				return 0, err
			}
			if b.size > roundUp(b.value.Len(), 4) {
				r.clearWords(b.block, b.size)
			}
			if err = r.write(b.block, 0, b.value); err != nil {
				return 0, err
			}
			b.value = nil
		}
	}
	return ringRoom, nil
}

func (r *recorder) launchPart(l *launch, ringRoom int, first [3]int, command driver.Command) error {
	// Whatever may submit the batch comes first: the commands below must stay together.
	r.makeRingRoom(ringRoom)
	if len(r.groups) >= maxBindGroups {
		r.dropBindGroups()
	}
	timed, err := r.startTimer(l.label)
	if err != nil {
		return err
	}
	if timed {
		defer r.stopTimer()
	}
	if p := l.pipeline; r.boundPipeline != p {
		r.add(driver.Command{Op: driver.SetPipeline, Resource: p.handle})
		r.boundPipeline = p
		r.boundGroups = append(r.boundGroups[:0], make([]driver.Resource, len(p.groups))...)
	}
	for index := range l.pipeline.groups {
		if err := r.bind(l, index, first); err != nil {
			return err
		}
	}
	if l.counts != nil {
		command.From = r.use(l.counts)
	}
	r.add(command)
	return nil
}

func (r *recorder) bind(l *launch, index int, first [3]int) error {
	g := &l.pipeline.groups[index]
	align := r.limits.MinUniformBufferOffsetAlignment
	firstOffset := len(r.commands.Offsets)
	r.entries = r.entries[:0]
	r.key = append(r.key[:0], l.pipeline.id<<8|uint64(index))
	for slot, i := range g.bindings {
		b, offset := binding{block: r.ring.block, size: gridUniformBytes}, 0
		if i == gridBinding {
			offset = r.ring.putGrid(first, &l.shape, align)
		} else if b = l.bindings[i]; b.value != nil {
			b.block, offset = r.ring.block, r.ring.put(b.value, align)
		}
		if g.slots[slot].Kind == driver.DynamicUniformSlot {
			r.commands.Offsets = append(r.commands.Offsets, uint32(offset))
		}
		entry := driver.Entry{Index: g.slots[slot].Index, Size: b.size, Handle: b.handle}
		if b.handle != nil {
			r.key = append(r.key, r.connection.host.Identify(b.handle))
		} else {
			entry.Buffer = r.use(b.block)
			r.key = append(r.key, b.block.id, uint64(b.size))
		}
		r.entries = append(r.entries, entry)
	}
	group, err := r.bindGroup(l.pipeline, index)
	if err != nil {
		return err
	}
	if offsets := len(r.commands.Offsets) - firstOffset; offsets > 0 || r.boundGroups[index] != group {
		r.add(driver.Command{Op: driver.SetBindGroup, Index: uint32(index), Resource: group, FromOffset: firstOffset, Size: offsets})
		r.boundGroups[index] = group
	}
	return nil
}

// bindGroup returns the bind group for r.key and r.entries.
func (r *recorder) bindGroup(p *pipeline, index int) (group driver.Resource, err error) {
	g := &p.groups[index]
	if g.lastEpoch == r.epoch && slices.Equal(g.lastKey, r.key) {
		return g.last, nil
	}
	key := unsafe.Slice((*byte)(unsafe.Pointer(&r.key[0])), 8*len(r.key))
	if group = r.groups[string(key)]; group == nil {
		if group, err = r.driver.CreateBindGroup(p.handle, index, r.entries); err != nil {
			return nil, err
		}
		r.groups[string(key)], r.resources[group] = group, struct{}{}
	}
	g.last, g.lastKey, g.lastEpoch = group, append(g.lastKey[:0], r.key...), r.epoch
	return group, nil
}

func (r *recorder) dropBindGroups() {
	for _, group := range r.groups {
		r.garbage = append(r.garbage, group)
	}
	clear(r.groups)
	r.epoch++
}

func (g *ring) putGrid(first [3]int, s *shape, align int) (offset int) {
	var grid gridUniform
	for axis := range 3 {
		grid[axis], grid[4+axis], grid[8+axis] = uint32(first[axis]), uint32(s.groups[axis]), uint32(s.threads[axis])
	}
	if grid != g.lastGrid {
		var room []byte
		room, g.lastGridOffset = g.reserve(gridUniformBytes, align)
		for i, word := range grid {
			binary.LittleEndian.PutUint32(room[4*i:], word)
		}
		g.lastGrid = grid
	}
	return g.lastGridOffset
}
