//go:build js

package browser

import (
	"syscall/js"
	"unsafe"

	"example.com/weft/internal/driver"
)

// Relay is js/relay.ts, which plays a batch straight from the wasm memory. Each object that crosses
// into Go costs a finalizer, and those of one submit take longer than a small readback's whole round
// trip. Only weft.wasm has a relay; a Go program with the stock wasm_exec.js makes the calls itself.
type Relay struct {
	play, read, write, nudger js.Value
	// objects is the array by whose indices a batch names resources.
	objects   js.Value
	lastIndex int
	freed     []int

	pending    map[int]relayed
	lastTicket int
	// script holds six numbers a step: the operation, then its operands. A mapping is one more kind of step.
	script []float64
}

const mapStep = -1

type relayed struct {
	device *device
	done   func(error)
}

// NewRelay takes what createRelay returned. Several devices may share it.
func NewRelay(value js.Value) *Relay {
	return &Relay{
		play: value.Get("play"), read: value.Get("read"), write: value.Get("write"), nudger: value.Get("nudger"),
		objects: value.Get("objects"), pending: map[int]relayed{},
	}
}

// Finished takes the relay's report of a batch, with undefined or a problem.
func (r *Relay) Finished(ticket int, rejected bool, problem js.Value) {
	batch := r.pending[ticket]
	delete(r.pending, ticket)
	switch {
	case rejected:
		batch.device.reportRejection(errorOf(problem), batch.done)
	case !problem.IsUndefined():
		batch.done(errorOf(problem))
	default:
		batch.done(batch.device.lost)
	}
}

// slot is an object's place in a relay's array. It has none before it is first played.
type slot struct {
	relay *Relay
	index int
}

func (r *Relay) indexOf(s *slot, value js.Value) float64 {
	if s.relay == nil {
		s.relay = r
		if n := len(r.freed); n > 0 {
			s.index, r.freed = r.freed[n-1], r.freed[:n-1]
		} else {
			r.lastIndex++
			s.index = r.lastIndex
		}
		r.objects.SetIndex(s.index, value)
	}
	return float64(s.index)
}

func (r *Relay) indexOfBuffer(b driver.Buffer) float64 {
	own := b.(*buffer)
	return r.indexOf(&own.slot, own.value)
}

func (s *slot) free() {
	if r := s.relay; r != nil {
		r.objects.SetIndex(s.index, js.Undefined())
		r.freed = append(r.freed, s.index)
		*s = slot{}
	}
}

// canRelay reports whether the batch is of the common kind that the relay knows.
func (d *device) canRelay(batch *driver.Batch) bool {
	if d.relay == nil {
		return false
	}
	for i := range batch.Commands {
		if batch.Commands[i].Op > driver.Clear {
			return false
		}
	}
	return true
}

func (r *Relay) submit(d *device, batch *driver.Batch, done func(error)) (err error) {
	defer guard(&err)
	script := r.script[:0]
	for i := range batch.Commands {
		c := &batch.Commands[i]
		op := float64(c.Op)
		switch c.Op {
		case driver.SetPipeline:
			p := c.Resource.(*pipeline)
			script = append(script, op, r.indexOf(&p.slot, p.value), 0, 0, 0, 0)
		case driver.SetBindGroup:
			group := c.Resource.(*resource)
			script = append(script, op, r.indexOf(&group.slot, group.value), float64(c.Index), float64(c.FromOffset), float64(c.Size), 0)
		case driver.Dispatch:
			script = append(script, op, float64(c.Grid[0]), float64(c.Grid[1]), float64(c.Grid[2]), 0, 0)
		case driver.DispatchIndirect:
			script = append(script, op, r.indexOfBuffer(c.From), float64(c.FromOffset), 0, 0, 0)
		case driver.Copy:
			script = append(script, op, r.indexOfBuffer(c.From), float64(c.FromOffset), r.indexOfBuffer(c.To), float64(c.ToOffset), float64(c.Size))
		case driver.Clear:
			script = append(script, op, 0, 0, r.indexOfBuffer(c.To), float64(c.ToOffset), float64(c.Size))
		}
	}
	for _, m := range batch.Maps {
		script = append(script, mapStep, r.indexOfBuffer(m.Buffer), float64(m.Buffer.(*buffer).mapMode()), float64(m.Size), 0, 0)
	}
	r.script = script
	var ring js.Value
	if batch.Ring != nil {
		ring = valueOf(batch.Ring)
	}
	var scopes js.Value
	if len(d.scopes) > 0 {
		scopes = array.New()
		for i, scope := range d.scopes {
			scopes.SetIndex(i, scope)
		}
		d.scopes = nil
	}
	r.lastTicket++
	r.play.Invoke(r.lastTicket, d.value, d.info.Software, address(script), len(script), address(batch.Offsets), len(batch.Offsets),
		ring, address(batch.RingData), len(batch.RingData), scopes)
	r.pending[r.lastTicket] = relayed{d, done}
	return nil
}

// address is for memory on the heap, which does not move.
func address[T any](data []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }
