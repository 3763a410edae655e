package engine

import (
	"slices"
	"sync/atomic"

	"example.com/weft/internal/driver"
)

const (
	// A batch is submitted at this weight, so that the GPU works while the next one is recorded.
	// A command weighs 1, and so does bytesPerWeight of data.
	batchWeight    = 32
	bytesPerWeight = 64 << 10
	// A program's batches double in weight for every few in flight, up to maxDoublings times: the GPU has
	// work by then, and a submit costs as much as several steps. Sooner, the GPU would idle while one is recorded.
	batchesADoubling, maxDoublings = 4, 3
	// Past this many unfinished batches, or this weight of queued jobs, producers should wait.
	maxInFlight = 64
	maxBacklog  = 1024
)

// batchListener is told what a batcher does of its own accord.
type batchListener interface {
	// flushing is the last chance to add to the open batch.
	flushing()
	batchFailed(cause error)
}

// batcher gathers commands into batches, submits them, and retires them in order.
type batcher struct {
	link      *link
	queue     *queue
	listener  batchListener
	congested *atomic.Bool
	onPrint   func(Printed)

	open     *batch
	commands driver.Batch
	ring     ring
	// garbage is freed once the open batch has been submitted.
	garbage  []garbage
	timerSet bool
	// What the open compute pass has set.
	pipeline *pipeline
	groups   []driver.Resource

	inFlight []*batch
	spare    *batch
}

// garbage is a resource to free, with the size of its memory.
type garbage struct {
	resource driver.Resource
	bytes    int
}

// add appends a command that is no part of a compute pass.
func (bt *batcher) add(c driver.Command) {
	bt.pipeline = nil
	bt.commands.Commands = append(bt.commands.Commands, c)
}

// use returns a block's buffer for a command of the open batch.
func (bt *batcher) use(b *block) driver.Buffer {
	b.lastBatch = bt.open.serial
	return b.buffer
}

// uses reports whether the open batch has a command for the block.
func (bt *batcher) uses(b *block) bool { return b.lastBatch == bt.open.serial }

func (bt *batcher) clearWords(b *block, size int) {
	bt.add(driver.Command{Op: driver.Clear, To: bt.use(b), Size: size})
}

func (bt *batcher) copyWords(from *block, fromOffset int, to *block, toOffset, size int) {
	if size > 0 {
		bt.add(driver.Command{
			Op: driver.Copy, From: bt.use(from), FromOffset: fromOffset, To: bt.use(to), ToOffset: toOffset, Size: size,
		})
	}
}

// mapAfterwards has the first size bytes of a block mapped when the open batch has finished.
func (bt *batcher) mapAfterwards(b *block, size int) {
	bt.commands.Maps = append(bt.commands.Maps, driver.Mapping{Buffer: b.buffer, Size: size})
}

func (bt *batcher) setPipeline(p *pipeline) {
	if bt.pipeline == p {
		return
	}
	if !p.judged && !slices.Contains(bt.open.compiling, p) {
		bt.open.compiling = append(bt.open.compiling, p)
	}
	bt.pipeline = p
	bt.groups = bt.groups[:0]
	for range p.groups {
		bt.groups = append(bt.groups, nil)
	}
	bt.commands.Commands = append(bt.commands.Commands, driver.Command{Op: driver.SetPipeline, Resource: p.handle})
}

func (bt *batcher) setBindGroup(index int, group driver.Resource, offsets []uint32) {
	if len(offsets) == 0 && bt.groups[index] == group {
		return
	}
	bt.groups[index] = group
	bt.commands.Commands = append(bt.commands.Commands, driver.Command{
		Op: driver.SetBindGroup, Index: uint32(index), Resource: group, FromOffset: len(bt.commands.Offsets), Size: len(offsets),
	})
	bt.commands.Offsets = append(bt.commands.Offsets, offsets...)
}

func (bt *batcher) dispatch(x, y, z int) {
	bt.commands.Commands = append(bt.commands.Commands, driver.Command{Op: driver.Dispatch, Grid: [3]uint32{uint32(x), uint32(y), uint32(z)}})
}

func (bt *batcher) dispatchIndirect(counts *block, offset int) {
	bt.commands.Commands = append(bt.commands.Commands, driver.Command{Op: driver.DispatchIndirect, From: bt.use(counts), FromOffset: offset})
}

func (bt *batcher) makeRingRoom(size int) {
	if len(bt.ring.bytes)+size > ringBytes {
		bt.flush()
	}
}

// discard frees a resource once the commands that have been recorded no longer need it.
func (bt *batcher) discard(resource driver.Resource) { bt.addGarbage(garbage{resource: resource}) }

func (bt *batcher) addGarbage(g garbage) {
	if bt.link.ended == nil {
		bt.garbage = append(bt.garbage, g)
		bt.flushSoon()
	}
}

// release is discard for a block, which is freed at once if the open batch has no use for it.
func (bt *batcher) release(b *block) {
	if bt.uses(b) {
		bt.addGarbage(garbage{resource: b.buffer, bytes: b.capacity})
	} else {
		bt.queue.release(b.buffer, b.capacity)
	}
}

// isolate keeps work that may fail apart from other work: WebGPU drops a whole command buffer for one
// bad command. Operations that run the same risk still share a batch.
func (bt *batcher) isolate(s *Stream, risk uint64) {
	if risk != 0 {
		risk += s.id
	}
	if risk != bt.open.risk {
		bt.flush()
		bt.open.risk = risk
	}
}

// blame gives the batches that used a block a better reason for failing than the driver would.
func (bt *batcher) blame(b *block) {
	for _, batch := range append(slices.Clip(bt.inFlight), bt.open) {
		if batch.serial <= b.lastBatch && batch.blame == nil {
			batch.blame = b.failure
		}
	}
}

// grownWeight is the weight at which a program's batch is submitted.
func (bt *batcher) grownWeight() int {
	return batchWeight << min(len(bt.inFlight)/batchesADoubling, maxDoublings)
}

// flushAt submits the open batch if it weighs this much, and otherwise sees that it goes soon.
func (bt *batcher) flushAt(weight int) {
	if bt.open.weight >= weight {
		bt.flush()
	} else {
		bt.flushSoon()
	}
}

func (bt *batcher) flushSoon() {
	if bt.timerSet {
		return
	}
	bt.timerSet = true
	bt.link.after(bt.link.info.BatchDelay, func() {
		bt.timerSet = false
		bt.flush()
	})
}

// flush hands the open batch to the queue, which may hold it while shaders compile.
func (bt *batcher) flush() {
	if bt.link.ended != nil {
		return
	}
	bt.listener.flushing()
	if b := bt.open; len(b.effects) > 0 || len(b.callbacks) > 0 {
		bt.submit(b)
	}
	for _, g := range bt.garbage {
		bt.queue.release(g.resource, g.bytes)
	}
	clear(bt.garbage)
	bt.garbage = bt.garbage[:0]
}

// flushNow has the driver get all that has been recorded, before it returns.
func (bt *batcher) flushNow() {
	bt.flush()
	bt.queue.hurry()
}

func (bt *batcher) submit(b *batch) {
	bt.commands.Ring, bt.commands.RingData = bt.ring.block.buffer, bt.ring.bytes
	bt.commands.OnPrint = bt.printer(b)
	bt.queue.submit(b, &bt.commands)
	bt.inFlight = append(bt.inFlight, b)
	bt.congested.Store(len(bt.inFlight) > maxInFlight)

	bt.commands = driver.Batch{Commands: bt.commands.Commands[:0], Offsets: bt.commands.Offsets[:0]}
	bt.ring.reset()
	bt.pipeline = nil
	bt.open, bt.spare = bt.spare, nil
	if bt.open == nil {
		bt.open = &batch{}
	}
	bt.open.serial, bt.open.risk = b.serial+1, b.risk
}

// finish takes the result of one of a batch's submits.
func (bt *batcher) finish(b *batch, err error) {
	if err != nil {
		// If a shader was at fault, its compiler says best what is wrong.
		for _, p := range b.compiling {
			if !p.judged {
				p.whenJudged(func() { bt.finish(b, err) })
				return
			}
			if b.blame == nil {
				b.blame = p.failure
			}
		}
		bt.listener.batchFailed(err)
		if bt.link.ended != nil {
			return
		}
		b.fail(b.explain(err))
	}
	b.unfinished--
	bt.retire()
}

func (bt *batcher) retire() {
	for len(bt.inFlight) > 0 && bt.inFlight[0].unfinished == 0 {
		first := bt.inFlight[0]
		bt.inFlight[0], bt.inFlight = nil, bt.inFlight[1:]
		bt.congested.Store(len(bt.inFlight) > maxInFlight)
		first.replay()
		for _, f := range first.callbacks {
			f(first.failure)
		}
		first.reset()
		bt.spare = first
	}
}

// whenRelieved calls f once at most half of the batches that may be in flight are.
func (bt *batcher) whenRelieved(f func()) {
	if excess := len(bt.inFlight) - maxInFlight/2; excess > 0 {
		bt.inFlight[excess-1].then(func(*Error) { f() })
	} else {
		f()
	}
}

// running returns the serial of the oldest batch that the driver has not finished, or 0 if it has none.
func (bt *batcher) running() uint64 {
	if len(bt.inFlight) == 0 || bt.inFlight[0].serial > bt.queue.sent {
		return 0
	}
	return bt.inFlight[0].serial
}

// abandon drops the batches that have not been retired, and gives spoil each content that they use.
func (bt *batcher) abandon(spoil func(*content)) {
	for _, b := range append(bt.inFlight, bt.open) {
		for _, c := range b.contents {
			spoil(c)
		}
	}
	bt.inFlight, bt.queue.held = nil, nil
	bt.congested.Store(false)
}
