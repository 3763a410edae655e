//go:build js

package browser

import (
	"slices"
	"syscall/js"
	"unsafe"

	"example.com/weft/internal/driver"
)

// slot is an object's index in the relay's array, or 0 before it is first played.
type slot int

var (
	lastSlot  slot
	freeSlots []slot
)

func (s *slot) of(value js.Value) float64 {
	if *s == 0 {
		if n := len(freeSlots); n > 0 {
			*s, freeSlots = freeSlots[n-1], freeSlots[:n-1]
		} else {
			lastSlot++
			*s = lastSlot
		}
		driver.Relay.Objects.SetIndex(int(*s), value)
	}
	return float64(*s)
}

func (s *slot) free() {
	if *s != 0 {
		driver.Relay.Objects.SetIndex(int(*s), js.Undefined())
		*s, freeSlots = 0, append(freeSlots, *s)
	}
}

func slotOf(b driver.Buffer) float64 {
	own := b.(*buffer)
	return own.slot.of(own.value)
}

type relayed struct {
	device *device
	done   func(error)
}

var (
	pending    = map[int]relayed{}
	lastTicket int
	// script holds six numbers a step: the operation, then its operands. A mapping is one more kind of step.
	script []float64
)

const mapStep = -1

func init() {
	driver.Relay.Finished = func(ticket int, rejected bool, problem js.Value) {
		batch := pending[ticket]
		delete(pending, ticket)
		switch {
		case rejected:
			batch.device.reportRejection(errorOf(problem), batch.done)
		case !problem.IsUndefined():
			batch.done(errorOf(problem))
		default:
			batch.done(batch.device.lost)
		}
	}
}

func hasRelay() bool { return !driver.Relay.Play.IsUndefined() }

// canRelay reports whether the batch is of the common kind that the relay knows.
func (d *device) canRelay(batch *driver.Batch) bool {
	return hasRelay() && len(d.scopes) == 0 &&
		!slices.ContainsFunc(batch.Commands, func(c driver.Command) bool { return c.Op > driver.Clear })
}

func (d *device) relay(batch *driver.Batch, done func(error)) (err error) {
	defer guard(&err)
	script = script[:0]
	for i := range batch.Commands {
		var a, b, c, e, f float64
		command := &batch.Commands[i]
		switch command.Op {
		case driver.SetPipeline:
			p := command.Resource.(*pipeline)
			a = p.slot.of(p.value)
		case driver.SetBindGroup:
			group := command.Resource.(*resource)
			a, b, c, e = group.slot.of(group.value), float64(command.Index), float64(command.FromOffset), float64(command.Size)
		case driver.Dispatch:
			a, b, c = float64(command.Grid[0]), float64(command.Grid[1]), float64(command.Grid[2])
		case driver.DispatchIndirect:
			a, b = slotOf(command.From), float64(command.FromOffset)
		case driver.Copy:
			a, b = slotOf(command.From), float64(command.FromOffset)
			fallthrough
		case driver.Clear:
			c, e, f = slotOf(command.To), float64(command.ToOffset), float64(command.Size)
		}
		script = append(script, float64(command.Op), a, b, c, e, f)
	}
	for _, m := range batch.Maps {
		script = append(script, mapStep, slotOf(m.Buffer), float64(m.Buffer.(*buffer).mapMode()), float64(m.Size), 0, 0)
	}
	lastTicket++
	driver.Relay.Play.Invoke(lastTicket, d.value, address(script), len(script), address(batch.Offsets), len(batch.Offsets),
		valueOf(batch.Ring), address(batch.RingData), len(batch.RingData))
	pending[lastTicket] = relayed{d, done}
	return nil
}

// address is for memory on the heap, which does not move.
func address[T any](data []T) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }
