package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/weft/internal/driver"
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

const noRoomOnGPU = "do not fit on the GPU"

// provide gives c memory if it has none.
func (r *recorder) provide(op string, c *content) error {
	if c.block != nil {
		return nil
	}
	l := r.ledger
	needed := l.LiveBytes
	if c.slot == 0 {
		needed += c.size
	}
	if l.limit > 0 && needed > l.limit {
		r.pool.trim(0)
		return l.outOfMemory(op, c.size, fmt.Sprintf("would pass the memory limit of %d", l.limit))
	}
	b, err := r.takeBlock(op, c.size)
	if err != nil {
		return err
	}
	c.block, b.content = b, c
	l.add(c)
	r.trimPool()
	return nil
}

// letGo drops one holder of c.
func (r *recorder) letGo(c *content) {
	if c.holders--; c.holders > 0 {
		return
	}
	r.ledger.remove(c)
	if b := c.block; b != nil {
		if b.wrapped {
			delete(r.wrapped, c)
		}
		c.block, b.content = nil, nil
		r.returnBlock(b)
	}
}

// separate makes b the only holder of its content, ahead of a write. The snapshots are the ones to
// move, because the page may hold b's GPUBuffer.
func (r *recorder) separate(s *Stream, b *Buffer) {
	old := b.content
	if old.holders == 1 {
		return
	}
	own := &content{block: old.block, size: old.size, label: old.label, typeName: old.typeName, holders: 1, mark: old.mark}
	counted := old.slot != 0
	r.ledger.remove(old)
	old.holders--
	old.block, b.content = nil, own
	if counted {
		r.ledger.add(own)
	}
	r.open.log(&effect{stream: s, whole: true}, []*content{old}, []*content{own})
	if own.block == nil {
		return
	}
	if own.block.content = own; own.block.wrapped {
		delete(r.wrapped, old)
		r.wrapped[own] = struct{}{}
	}
	r.reads, r.writes = append(r.reads[:0], own), append(r.writes[:0], old)
	r.perform(effect{op: "tensor", stream: s, whole: true}, 0, func() error {
		r.copyWords(own.block, 0, old.block, 0, roundUp(own.size, 4))
		return nil
	})
}

// scratch returns a block that is the current operation's until it ends.
func (r *recorder) scratch(size int) (*block, error) {
	b, err := r.takeBlock(r.effect.op, size)
	if err == nil {
		r.borrowed = append(r.borrowed, b)
	}
	return b, err
}

func (r *recorder) takeBlock(op string, size int) (*block, error) {
	capacity := min(sizeClass(size), r.limits.MaxBufferSize&^3)
	if b := r.pool.take(capacity); b != nil {
		return b, nil
	}
	b, err := r.newBlock(capacity, bufferUsage)
	if errors.Is(err, driver.ErrOutOfMemory) {
		r.freeSpareMemory()
		b, err = r.newBlock(capacity, bufferUsage)
	}
	if errors.Is(err, driver.ErrOutOfMemory) {
		return nil, r.ledger.outOfMemory(op, size, noRoomOnGPU)
	} else if err != nil {
		return nil, Typed(op, err)
	}
	return b, nil
}

func (r *recorder) freeSpareMemory() {
	r.pool.trim(0)
	r.downloads.trim(0)
	r.flush()
}

func (r *recorder) returnBlock(b *block) {
	if b.identity != 0 || b.failure != nil {
		r.release(b)
		return
	}
	r.pool.put(b)
	r.trimPool()
}

func (r *recorder) trimPool() {
	room := min(max(r.limits.MaxBufferSize/2, minPoolBytes), maxPoolBytes)
	if l := r.ledger; l.limit > 0 {
		room = min(room, l.limit-l.LiveBytes)
	}
	r.pool.trim(room)
}

func (r *recorder) newBlock(capacity int, usage driver.Usage) (*block, error) {
	r.lastID++
	b := &block{id: r.lastID, capacity: capacity, unconfirmed: true}
	var err error
	b.buffer, err = r.driver.CreateBuffer(capacity, usage, r.callback(func(err error) { r.judge(b, err) }))
	if err != nil {
		return nil, err
	}
	r.resources[b.buffer] = struct{}{}
	return b, nil
}

// judge takes the driver's late word on whether a block's memory was there.
func (r *recorder) judge(b *block, err error) {
	b.unconfirmed = false
	if err != nil {
		c := b.content
		if c != nil {
			r.ledger.remove(c)
		}
		if b.failure = Typed("alloc", err); b.failure.Code == OutOfMemory {
			b.failure = r.ledger.outOfMemory("alloc", b.capacity, noRoomOnGPU)
		}
		// The batches that used the block fail too, but the driver would only call it invalid.
		for _, batch := range append(slices.Clip(r.inFlight), r.open) {
			if batch.serial <= b.lastBatch && batch.blame == nil {
				batch.blame = b.failure
			}
		}
		if c != nil {
			c.block, b.content = nil, nil
			r.open.log(&effect{cause: b.failure}, nil, []*content{c})
			r.release(b)
		}
		r.freeSpareMemory()
	}
	if b.onVerdict != nil {
		b.onVerdict(b.failure)
		b.onVerdict = nil
	}
}

// release frees a block, once no recorded command needs it.
func (r *recorder) release(b *block) {
	if b.lastBatch == r.open.serial {
		r.garbage = append(r.garbage, b.buffer)
		r.flushSoon()
	} else {
		r.free(b.buffer)
	}
}
