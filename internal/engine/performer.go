package engine

import (
	"encoding/binary"

	"example.com/weft/internal/driver"
)

// minUniformBytes is what a step without uniforms binds, because no binding can be empty.
const minUniformBytes = 16

// performer records the steps of a program. It is the hot path of tensor work: once a program is
// warm, nothing here allocates.
type performer struct {
	limits  *driver.Limits
	stats   *Stats
	batches *batcher
	memory  *allocator
	binder  *binder
	timers  *timers
	board   *board

	// The run that is being recorded.
	op     string
	stream *Stream
	work   *Work
	// blocks has the memory of each slot, while it has any.
	blocks []*block
	// isolated is set once the run has left the batch that it shared with other work.
	isolated bool

	key []uint64
}

// perform needs every input to have memory, and every shader to have a pipeline.
func (p *performer) perform(op string, s *Stream, work *Work) error {
	p.op, p.stream, p.work, p.isolated = op, s, work, false
	sizes := work.Program.Sizes
	if cap(p.blocks) < len(sizes) {
		p.blocks = make([]*block, len(sizes))
	}
	p.blocks = p.blocks[:len(sizes)]
	for slot, input := range work.Inputs {
		p.blocks[slot] = input.content.block
	}
	err := p.recordSteps()
	for slot := len(work.Inputs) + len(work.Outputs); slot < len(sizes); slot++ {
		if p.blocks[slot] != nil {
			p.free(slot)
		}
	}
	clear(p.blocks)
	p.stream, p.work = nil, nil
	return err
}

func (p *performer) recordSteps() error {
	batches, steps := p.batches, p.work.Program.Steps
	for i := range steps {
		if batches.open.weight >= batches.grownWeight() {
			batches.flush()
		}
		step := &steps[i]
		for _, slot := range step.Slots {
			if p.blocks[slot] == nil {
				if err := p.provide(slot); err != nil {
					return err
				}
			}
		}
		if step.BoardBytes > 0 && !step.Continues {
			if err := p.board.nextUse(p.op, step.BoardBytes); err != nil {
				return err
			}
		}
		if step.Shader == nil {
			slot := step.Slots[0]
			batches.clearWords(p.blocks[slot], roundUp(p.work.Program.Sizes[slot], 4))
		} else if err := p.dispatch(step); err != nil {
			return err
		}
		batches.open.weight++
		for _, slot := range step.Frees {
			if p.blocks[slot] != nil {
				p.free(slot)
			}
		}
	}
	// No step writes an empty output, but it must be readable.
	for _, output := range p.work.Outputs {
		if output.content.size == 0 {
			if err := p.memory.provide(p.op, output.content); err != nil {
				return err
			}
		}
	}
	return nil
}

// provide gives an output or a temporary its memory.
func (p *performer) provide(slot int) (err error) {
	var b *block
	if output := slot - len(p.work.Inputs); output < len(p.work.Outputs) {
		c := p.work.Outputs[output].content
		err = p.memory.provide(p.op, c)
		b = c.block
	} else {
		b, err = p.memory.takeTemporary(p.op, p.work.Program.Sizes[slot])
	}
	if err != nil {
		return err
	}
	p.blocks[slot] = b
	if b.doubtful() && !p.isolated {
		p.isolated = true
		p.batches.isolate(p.stream, scramble(p.batches.link.newID()))
	}
	return nil
}

func (p *performer) free(slot int) {
	p.memory.freeTemporary(p.blocks[slot], p.work.Program.Sizes[slot])
	p.blocks[slot] = nil
}

func (p *performer) dispatch(step *Step) (err error) {
	batches, pipeline := p.batches, step.Shader.pipeline
	align, uniformBytes := p.limits.MinUniformBufferOffsetAlignment, max(step.UniformSize, minUniformBytes)
	// Whatever may submit the batch comes first: the commands below must stay together.
	batches.makeRingRoom(uniformBytes + align)
	if len(p.timers.profilers) > 0 {
		label := step.Shader.source.Label
		if p.stream.background {
			label = BackgroundLabel(label)
		}
		timed, err := p.timers.start(label)
		if err != nil {
			return err
		}
		if timed {
			defer p.timers.stop()
		}
	}

	layout := &pipeline.groups[0]
	key := append(p.key[:0], layout.id, uint64(uniformBytes))
	for _, slot := range step.Slots {
		b := p.blocks[slot]
		batches.use(b)
		key = append(key, b.id, uint64(p.boundBytes(slot)))
	}
	if step.BoardBytes > 0 {
		batches.use(p.board.block)
		key = append(key, p.board.block.id)
	}
	p.key = key
	group := p.binder.find(layout, key)
	if group == nil {
		if group, err = p.createGroup(step, uniformBytes); err != nil {
			return err
		}
	}

	room, offset := batches.ring.reserve(uniformBytes, align)
	copy(room, p.work.Uniforms[step.UniformOffset:][:step.UniformSize])
	if step.BoardBytes > 0 {
		binary.LittleEndian.PutUint32(room[StampOffset:], p.board.stamp)
	}
	batches.setPipeline(pipeline)
	batches.setBindGroup(0, group, []uint32{uint32(offset)})
	batches.noteOrigin(step.Shader.source.Label, pipeline)
	batches.dispatch(step.Groups[0], step.Groups[1], step.Groups[2])
	if !p.stream.background {
		p.stats.Dispatches++
	}
	return nil
}

func (p *performer) boundBytes(slot int) int {
	if b := p.blocks[slot]; p.work.SizesChange && !b.wrapped && b.capacity <= p.limits.MaxStorageBufferBindingSize {
		return b.capacity
	}
	return p.work.Program.Sizes[slot]
}

func (p *performer) createGroup(step *Step, uniformBytes int) (driver.Resource, error) {
	entries := make([]driver.Entry, 1, 1+len(step.Slots))
	entries[0] = driver.Entry{Buffer: p.batches.ring.block.buffer, Size: uniformBytes}
	for _, slot := range step.Slots {
		size := max(roundUp(p.boundBytes(slot), 4), 4)
		// A browser would drop the whole batch for it, with other work in it.
		if limit := min(p.limits.MaxStorageBufferBindingSize, p.limits.MaxBufferSize); size > limit {
			return nil, Errorf(Limit, p.op, "a tensor is %d bytes, and this adapter's maxStorageBufferBindingSize is %d: "+
				"split the data", size, limit)
		}
		entries = append(entries, driver.Entry{Index: len(entries), Buffer: p.blocks[slot].buffer, Size: size})
	}
	if step.BoardBytes > 0 {
		entries = append(entries, driver.Entry{Index: len(entries), Buffer: p.board.block.buffer, Size: p.board.block.capacity})
	}
	return p.binder.create(step.Shader.pipeline, 0, p.key, entries)
}
