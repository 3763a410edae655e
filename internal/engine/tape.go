package engine

import (
	"slices"

	"example.com/weft/internal/driver"
)

// Tape holds accepted calls so that they can be made again on other buffers. While it records it takes
// every call on the device, so it is only for a device that one goroutine drives.
type Tape struct {
	device *Device
	steps  []step
	// slots numbers the buffers that differ from play to play: the inputs, and those made on the way.
	slots   map[*Buffer]int
	count   int
	inputs  []int
	outputs []operand
	// kept are the tape's own holds on tensors from outside it, by the buffer that they stand for.
	kept map[*Buffer]*Buffer
	// fixed are the buffers that every play uses.
	fixed []*Buffer
	// playing has the buffer in each slot during a play.
	playing []*Buffer
	paused  bool
	failure error
}

// operand is a fixed buffer, or else a slot. Slot 0 is always nil.
type operand struct {
	fixed *Buffer
	slot  int
}

// step is one call. With made set it makes a buffer: a snapshot of its operand, or else one like spec.
type step struct {
	operands []operand
	made     int
	spec     Spec
	kernel   *Kernel
	args     []Arg
	grid     Grid
	update   *update
	// last are the slots that no later step needs.
	last []int
}

// StartTape starts recording.
func (d *Device) StartTape() *Tape {
	t := &Tape{device: d, slots: map[*Buffer]int{}, kept: map[*Buffer]*Buffer{}}
	d.tape = t
	return t
}

func (d *Device) taping() *Tape {
	if d.tape == nil || d.tape.paused {
		return nil
	}
	return d.tape
}

// Unrecorded runs f with the tape paused.
func (t *Tape) Unrecorded(f func()) {
	t.paused = true
	defer func() { t.paused = false }()
	f()
}

func (t *Tape) newSlot(b *Buffer) int {
	t.count++
	t.slots[b] = t.count
	return t.count
}

// Input makes b the next of the buffers that Play is given.
func (t *Tape) Input(b *Buffer) { t.inputs = append(t.inputs, t.newSlot(b)) }

func (t *Tape) operand(b *Buffer) operand {
	if slot, varies := t.slots[b]; varies || b == nil {
		return operand{slot: slot}
	}
	// A caller's buffer is read afresh each time. A tensor's cannot change, but may be freed.
	if !b.tensor {
		return operand{fixed: b}
	}
	if t.kept[b] == nil {
		t.Unrecorded(func() {
			var err error
			if t.kept[b], err = t.device.stream.Snapshot("record", b); err != nil {
				t.failure = err
			}
		})
	}
	return operand{fixed: t.kept[b]}
}

// note adds an accepted call.
func (t *Tape) note(body body) {
	var s step
	switch call := body.(type) {
	case *dispatch:
		s.kernel, s.args, s.grid = call.kernel.clone(), slices.Clone(call.args), call.grid
		for i, arg := range s.args {
			s.operands, s.args[i].Buffer = append(s.operands, t.operand(arg.Buffer)), nil
			if arg.Value != nil {
				s.args[i].Value = arg.Value.Clone()
			}
		}
		s.operands = append(s.operands, t.operand(call.grid.Counts))
	case *update:
		own := *call
		own.retain()
		s.update, s.operands = &own, []operand{t.operand(call.from), t.operand(call.to)}
	default:
		return
	}
	t.steps = append(t.steps, s)
}

// noteMade adds the making of b, which is a snapshot of from unless that is nil.
func (t *Tape) noteMade(b, from *Buffer) {
	source := t.operand(from)
	if source.slot != 0 && from.tensor {
		// Nothing will write it, so it can stand for its own snapshot.
		t.slots[b] = source.slot
		return
	}
	t.steps = append(t.steps, step{operands: []operand{source}, made: t.newSlot(b), spec: b.spec})
}

// retyped makes the snapshot that was just made have its new type on each play too.
func (t *Tape) retyped(b *Buffer) { t.steps[len(t.steps)-1].spec = b.spec }

// Finish stops recording. Each Play returns what stands for outputs.
func (t *Tape) Finish(outputs []*Buffer) error {
	needed := make([]bool, t.count+1)
	for _, b := range outputs {
		t.outputs = append(t.outputs, t.operand(b))
		needed[t.slots[b]] = true
	}
	for _, slot := range t.inputs {
		needed[slot] = true
	}
	for i := len(t.steps) - 1; i >= 0; i-- {
		s := &t.steps[i]
		for _, o := range append(s.operands, operand{slot: s.made}) {
			if o.fixed != nil && !slices.Contains(t.fixed, o.fixed) {
				t.fixed = append(t.fixed, o.fixed)
			}
			if o.slot != 0 && !needed[o.slot] {
				s.last, needed[o.slot] = append(s.last, o.slot), true
			}
		}
	}
	t.device.tape, t.slots, t.playing = nil, nil, make([]*Buffer, t.count+1)
	return t.failure
}

// Play makes the calls again. The caller must dispose the results.
func (t *Tape) Play(s *Stream, inputs []*Buffer) (outputs []*Buffer, err error) {
	const op = "replay"
	// A refused play must have no effect, so whatever could refuse a later step is checked first.
	for _, used := range [...][]*Buffer{inputs, t.fixed} {
		if err := s.peekAlive(&call{op: op, buffers: used}); err != nil {
			return nil, err
		}
	}
	buffers := t.playing
	for i, slot := range t.inputs {
		buffers[slot] = inputs[i]
	}
	defer func() {
		for _, slot := range t.inputs {
			buffers[slot] = nil
		}
		for slot, b := range buffers {
			if buffers[slot] = nil; b != nil && (err != nil || !slices.Contains(outputs, b)) {
				b.Dispose()
			}
		}
	}()
	for i := range t.steps {
		if err := t.steps[i].play(s, buffers); err != nil {
			return nil, err
		}
	}
	for _, o := range t.outputs {
		b := o.in(buffers)
		// What this play made is handed over as it is, once.
		if o.fixed != nil || slices.Contains(t.inputs, o.slot) || slices.Contains(outputs, b) {
			if b, err = s.Snapshot(op, b); err != nil {
				return nil, err
			}
		}
		outputs = append(outputs, b)
	}
	return outputs, nil
}

func (o operand) in(buffers []*Buffer) *Buffer {
	if o.fixed != nil {
		return o.fixed
	}
	return buffers[o.slot]
}

func (p *step) play(s *Stream, buffers []*Buffer) (err error) {
	switch first := p.operands[0].in(buffers); {
	case p.kernel != nil:
		grid := p.grid
		grid.Counts = p.operands[len(p.args)].in(buffers)
		for i := range p.args {
			p.args[i].Buffer = p.operands[i].in(buffers)
		}
		err = s.Dispatch(p.kernel, p.args, grid)
	case p.update != nil:
		u := *p.update
		u.from, u.to = first, p.operands[1].in(buffers)
		if err = s.checkBuffer(u.op, u.to, driver.CopyTo); err == nil {
			err = s.acceptUpdate(&u)
		}
	case first == nil:
		buffers[p.made], err = s.device.ReserveTensor("replay", p.spec)
	default:
		if buffers[p.made], err = s.Snapshot("replay", first); err == nil && p.spec.Type != first.spec.Type {
			buffers[p.made].Retype(p.spec.Type)
		}
	}
	for _, slot := range p.last {
		if buffers[slot] != nil {
			buffers[slot].Dispose()
			buffers[slot] = nil
		}
	}
	return err
}

// Dispose frees what the tape holds, and stops it if it is still recording.
func (t *Tape) Dispose() {
	if t.device.tape == t {
		t.device.tape = nil
	}
	for _, s := range t.steps {
		if s.kernel != nil {
			s.kernel.Dispose()
		}
	}
	for _, b := range t.kept {
		if b != nil {
			b.Dispose()
		}
	}
}

// checkNotTaping refuses a call that a tape could not make again.
func (s *Stream) checkNotTaping(op string) error {
	if s.device.tape != nil {
		return Errorf(Argument, op, "a recorded function cannot call %s: do that outside it", op)
	}
	return nil
}
