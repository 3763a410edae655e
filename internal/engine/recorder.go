package engine

import (
	"slices"

	"example.com/weft/internal/driver"
)

const (
	// A batch is submitted at this weight, so that the GPU works while the next one is recorded.
	// A command weighs 1, and so does bytesPerWeight of data.
	maxBatchWeight = 32
	bytesPerWeight = 64 << 10
	// Past this many unfinished batches, or this weight of queued jobs, producers should wait.
	maxInFlight = 64
	maxBacklog  = 1024
)

// recorder is the downstream service: it turns accepted calls into batches for one driver device.
type recorder struct {
	device     *Device
	ledger     *ledger
	driver     driver.Device
	connection *connection
	limits     *driver.Limits
	poller     poller
	// ended is set when the driver device is lost or closed.
	ended     *Error
	resources map[driver.Resource]struct{}
	lastID    uint64
	waiters   map[*waiter]struct{}
	onIdle    []func()

	pool pool
	// wrapped holds the contents in the page's own buffers, which the ledger does not count.
	wrapped map[*content]struct{}
	staging
	binder
	timing

	// The batch being recorded.
	open     *batch
	commands driver.Batch
	ring     ring
	garbage  []driver.Resource
	timerSet bool
	inFlight []*batch
	spare    *batch

	// The operation being recorded.
	effect        effect
	performing    bool
	reads, writes []*content
	borrowed      []*block
}

func newRecorder(d *Device, device driver.Device, c *connection) (r *recorder, err error) {
	r = &recorder{
		device: d, ledger: &d.ledger, driver: guarded{device}, connection: c, limits: &c.info.Limits,
		resources: map[driver.Resource]struct{}{}, waiters: map[*waiter]struct{}{}, open: &batch{serial: 1},
	}
	r.pool, r.downloads = newPool(r.release), newPool(r.release)
	r.groups, r.wrapped = map[string]driver.Resource{}, map[*content]struct{}{}
	r.own = map[string]*Kernel{}
	r.ring.bytes = make([]byte, 0, ringBytes)
	if r.ring.block, err = r.newBlock(ringBytes, driver.Uniform|driver.CopyFrom|driver.CopyTo); err != nil {
		device.Close()
		return nil, err
	}
	// Nothing works without the ring.
	r.ring.block.onVerdict = func(failure *Error) {
		if failure != nil {
			r.lose(failure)
		}
	}
	r.poller = newPoller(device)
	return r, nil
}

// callback brings a driver's callback downstream.
func (r *recorder) callback(f func(error)) func(error) {
	return func(err error) {
		r.device.later(func() {
			if r.ended == nil {
				f(err)
			}
		})
	}
}

// prepare names the buffers of the next operation.
func (r *recorder) prepare(s *Stream, reads, writes []*Buffer) {
	for _, b := range writes {
		r.separate(s, b)
	}
	r.reads, r.writes = r.reads[:0], r.writes[:0]
	for _, b := range reads {
		r.reads = append(r.reads, b.content)
	}
	for _, b := range writes {
		r.writes = append(r.writes, b.content)
	}
}

// perform records one operation on r.reads and r.writes. If that fails, what it was to write is marked.
// exposure identifies any of the page's objects that it uses, other than buffers.
func (r *recorder) perform(e effect, exposure uint64, record func() error) {
	var err error
	for _, c := range r.writes {
		if err == nil {
			err = r.provide(e.op, c)
		}
	}
	// A content without memory is marked by the time this effect is replayed.
	runnable := err == nil && !slices.ContainsFunc(r.reads, func(c *content) bool { return c.block == nil })
	if runnable {
		r.isolate(e.stream, exposure+exposureOf(r.reads)+exposureOf(r.writes))
	}
	r.effect, r.performing = e, true
	if runnable {
		err = record()
	}
	if err != nil {
		r.effect.cause = Typed(e.op, err)
	}
	r.performing = false
	r.open.log(&r.effect, r.reads, r.writes)
	for _, b := range r.borrowed {
		r.returnBlock(b)
	}
	r.borrowed = r.borrowed[:0]
	r.addWeight(1)
}

func exposureOf(contents []*content) (exposure uint64) {
	for _, c := range contents {
		if c.block.wrapped || c.block.doubtful() {
			exposure += scramble(c.block.id)
		}
	}
	return exposure
}

// scramble spreads an ID over all bits, so that sums of different sets differ.
func scramble(id uint64) uint64 {
	id *= 0x9E3779B97F4A7C15
	return id ^ id>>32
}

// isolate keeps work that may fail apart from other work: WebGPU drops a whole command buffer for one
// bad command. Operations that run the same risk still share a batch.
func (r *recorder) isolate(s *Stream, exposure uint64) {
	if exposure != 0 {
		exposure += s.id
	}
	if exposure != r.open.exposure {
		r.flush()
		r.open.exposure = exposure
	}
}

func (r *recorder) addWeight(weight int) {
	if r.open.weight += weight; r.open.weight >= maxBatchWeight {
		r.flush()
	} else {
		r.flushSoon()
	}
}

func (r *recorder) flushSoon() {
	if r.timerSet {
		return
	}
	r.timerSet = true
	r.driver.Soon(func() {
		r.device.later(func() {
			r.timerSet = false
			r.flush()
		})
	})
}

func (r *recorder) add(c driver.Command) {
	if !c.Op.InPass() {
		r.forgetPass()
	}
	r.commands.Commands = append(r.commands.Commands, c)
}

// use returns a block's buffer for a command of the open batch.
func (r *recorder) use(b *block) driver.Buffer {
	b.lastBatch = r.open.serial
	return b.buffer
}

// flush submits the open batch.
func (r *recorder) flush() {
	b := r.open
	if r.ended != nil {
		return
	}
	if r.performing {
		// The operation goes on in the next batch; a failure of either part spoils it.
		b.log(&r.effect, r.reads, r.writes)
		r.effect.whole = false
	}
	if len(b.effects) > 0 || len(b.callbacks) > 0 {
		r.submit(b)
	}
	for _, resource := range r.garbage {
		r.free(resource)
	}
	clear(r.garbage)
	r.garbage = r.garbage[:0]
}

func (r *recorder) submit(b *batch) {
	r.resolveTimers()
	finish := r.callback(func(err error) { r.finish(b, err) })
	r.commands.Ring, r.commands.RingData = r.ring.block.buffer, r.ring.bytes
	r.ledger.Submits++
	if err := r.driver.Submit(&r.commands, finish); err != nil {
		finish(err)
	}
	r.inFlight = append(r.inFlight, b)
	r.device.congested.Store(len(r.inFlight) > maxInFlight)

	r.commands = driver.Batch{Commands: r.commands.Commands[:0], Offsets: r.commands.Offsets[:0]}
	r.ring.reset()
	r.forgetPass()
	if r.open, r.spare = r.spare, nil; r.open == nil {
		r.open = &batch{}
	}
	r.open.serial, r.open.exposure = b.serial+1, b.exposure
}

// finish retires the batches that are done, in order.
func (r *recorder) finish(b *batch, err error) {
	b.finished = true
	if err != nil {
		if b.failure = Typed("submit", err); b.failure.Code == DeviceLost {
			r.lose(err)
			return
		}
		if b.blame != nil {
			b.failure = b.blame
		}
		// What is cached may be what failed, and would spoil every batch that used it.
		r.dropBindGroups()
		r.dropTimers()
	}
	for len(r.inFlight) > 0 && r.inFlight[0].finished {
		first := r.inFlight[0]
		r.inFlight[0], r.inFlight = nil, r.inFlight[1:]
		r.device.congested.Store(len(r.inFlight) > maxInFlight)
		first.replay()
		for _, f := range first.callbacks {
			f(first.failure)
		}
		first.reset()
		r.spare = first
	}
}

func (r *recorder) free(resource driver.Resource) {
	if _, live := r.resources[resource]; live {
		delete(r.resources, resource)
		resource.Release()
	}
}
