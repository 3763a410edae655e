package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/weft/internal/order"
)

// content is the value of a buffer, and of the snapshots that still share it.
type content struct {
	// block is nil before the first write, and after memory ran out or the device was lost.
	block           *block
	size            int
	label, typeName string
	holders         int
	// mark is why the value cannot be trusted, as of the last batch that has been retired.
	mark *Error
	// slot is 1 + the index in the ledger, or 0 while the content is not counted.
	slot int
}

// lose marks a content whose driver device has ended.
func (c *content) lose() {
	c.block = nil
	c.mark = &Error{Code: DeviceLost, Op: "readback", Message: "the buffer's contents were lost with the device: " +
		"write, copy or clear all of it, or give it a restore callback"}
}

// ledger counts what outlives a driver device.
type ledger struct {
	Stats
	limit      int
	live       []*content
	onPressure func()
	// lowWater is the least that LiveBytes has been since onPressure was called.
	lowWater int
}

const pressureBytes = 512 << 20

func (l *ledger) add(c *content) {
	if c.slot == 0 {
		l.live = append(l.live, c)
		c.slot = len(l.live)
		l.LiveBytes += c.size
		l.LiveBuffers++
	}
	// A collector cannot see GPU memory, so it is told when that has grown.
	l.lowWater = min(l.lowWater, l.LiveBytes)
	step := max(l.lowWater/2, pressureBytes)
	if l.limit > 0 {
		step = min(step, l.limit/8)
	}
	if l.LiveBytes-l.lowWater > step {
		l.lowWater = l.LiveBytes
		l.onPressure()
	}
}

func (l *ledger) remove(c *content) {
	if c.slot == 0 {
		return
	}
	last := len(l.live) - 1
	l.live[c.slot-1] = l.live[last]
	l.live[c.slot-1].slot = c.slot
	l.live[last], c.slot = nil, 0
	l.live = l.live[:last]
	l.LiveBytes -= c.size
	l.LiveBuffers--
}

func (l *ledger) outOfMemory(op string, size int, why string) *Error {
	largest := slices.Clone(l.live)
	order.Sort(largest, func(a, b *content) int { return cmp.Compare(b.size, a.size) })
	var list strings.Builder
	for _, c := range largest[:min(len(largest), 5)] {
		fmt.Fprintf(&list, "\n  %s: %d bytes", cmp.Or(c.label, "unlabelled "+c.typeName), c.size)
	}
	return &Error{Code: OutOfMemory, Op: op, Message: fmt.Sprintf(
		"%d more bytes %s. Free what you no longer need with dispose() or scope(). %d buffers hold %d bytes; the largest:%s",
		size, why, l.LiveBuffers, l.LiveBytes, list.String())}
}

const noRoom = "do not fit on the device"
