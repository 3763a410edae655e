package engine

import (
	"slices"

	"example.com/weft/internal/driver"
)

const (
	// A page that never yields never hears from the compiler. So the queue stops waiting when it holds
	// this many commands, or this many bytes of copied data and released blocks.
	maxHeldCommands = 64 << 10
	maxHeldBytes    = 512 << 20
	// A smaller write is cheaper to copy than to send ahead.
	minAheadBytes = 256 << 10
)

// queue gives the driver its submits, writes and releases, in order. While a submit waits for a
// pipeline that is still compiling, the queue holds it and all that comes after.
type queue struct {
	link  *link
	stats *Stats
	// finished is told the result of each submit that a batch is waiting for.
	finished func(*batch, error)

	held                    []heldCall
	heldCommands, heldBytes int
	// sent is the serial of the last batch that is no longer held.
	sent uint64
}

type heldCall struct {
	needs []*pipeline
	call  func()
}

func (q *queue) holding() bool { return len(q.held) > 0 }

func allUsable(pipelines []*pipeline) bool {
	for _, p := range pipelines {
		if !p.usable {
			return false
		}
	}
	return true
}

// submit keeps no part of commands.
func (q *queue) submit(b *batch, commands *driver.Batch) {
	b.unfinished++
	if !q.holding() && allUsable(b.compiling) {
		q.send(b, commands)
		return
	}
	kept := commands.Clone()
	for _, p := range b.compiling {
		p.whenJudged(q.advance)
	}
	q.heldCommands += len(kept.Commands)
	q.hold(len(kept.RingData), heldCall{needs: b.compiling, call: func() { q.send(b, kept) }})
}

func (q *queue) send(b *batch, commands *driver.Batch) {
	q.sent = b.serial
	done := q.link.callback(func(err error) { q.finished(b, err) })
	for _, p := range b.compiling {
		if p.failure != nil {
			done(p.failure)
			return
		}
	}
	q.stats.Submits++
	if err := q.link.driver.Submit(commands, done); err != nil {
		done(err)
	}
}

// canOvertake reports whether a write is worth sending ahead of held work, and none of that uses its target.
func (q *queue) canOvertake(to *block, size int) bool {
	return q.holding() && size >= minAheadBytes && to.lastBatch <= q.sent
}

// write takes effect ahead of the commands of the open batch, which fails if the write does.
func (q *queue) write(open *batch, to *block, offset int, data driver.Memory) error {
	device := q.link.driver
	switch {
	case !q.holding():
		return device.WriteBuffer(to.buffer, offset, data)
	case q.canOvertake(to, data.Len()):
		if err := device.WriteBuffer(to.buffer, offset, data); err != nil {
			return err
		}
		// The next submit reports a write's failure, and that must not be a held one.
		err := device.Submit(&driver.Batch{}, q.link.callback(func(err error) { q.finished(open, err) }))
		if err == nil {
			q.stats.Submits++
			open.unfinished++
		}
		return err
	}
	kept := data.Clone()
	to.lastBatch = open.serial
	q.hold(kept.Len(), heldCall{call: func() {
		if err := device.WriteBuffer(to.buffer, offset, kept); err != nil {
			open.fail(Typed("write", err))
		}
	}})
	return nil
}

// release frees a resource, which has this many bytes of memory, after the held calls.
func (q *queue) release(resource driver.Resource, bytes int) {
	if q.holding() {
		q.hold(bytes, heldCall{call: func() { q.link.free(resource) }})
	} else {
		q.link.free(resource)
	}
}

func (q *queue) hold(bytes int, call heldCall) {
	q.held = append(q.held, call)
	q.heldBytes += bytes
	if q.heldCommands > maxHeldCommands || q.heldBytes > maxHeldBytes {
		q.hurry()
	}
}

// advance makes the held calls that no longer have to wait.
func (q *queue) advance() {
	ready := 0
	for ready < len(q.held) && allUsable(q.held[ready].needs) {
		q.held[ready].call()
		ready++
	}
	q.held = slices.Delete(q.held, 0, ready)
	if !q.holding() {
		q.heldCommands, q.heldBytes = 0, 0
	}
}

// hurry makes all held calls now, at the price of compiling their pipelines one after another.
func (q *queue) hurry() {
	if !q.holding() {
		return
	}
	for _, held := range q.held {
		for _, p := range held.needs {
			p.hurry(q.link.driver)
		}
	}
	q.advance()
}
