package engine

import (
	"errors"
	"time"

	"example.com/weft/internal/driver"
)

// recorder is the downstream service: it turns accepted calls into batches for one driver device.
// It puts its parts together, keeps the log of each operation's effect, and ends with the device.
type recorder struct {
	device     *Device
	connection *connection

	link      *link
	waiters   *waiters
	batches   *batcher
	memory    *allocator
	scratch   *scratch
	staging   *staging
	compiler  *compiler
	binder    *binder
	timers    *timers
	launcher  *launcher
	performer *performer

	// The operation that is being recorded.
	effect        effect
	reads, writes []*content
	performing    bool
}

func newRecorder(d *Device, device driver.Device, c *connection) (*recorder, error) {
	r := &recorder{device: d, connection: c}
	stats := &d.ledger.Stats
	r.link = &link{driver: guarded{device}, info: &c.info, host: c.host, later: d.later, resources: map[driver.Resource]struct{}{}}
	r.waiters = &waiters{link: r.link, waiting: map[*waiter]struct{}{}}
	r.batches = &batcher{link: r.link, listener: r, congested: &d.congested, onPrint: d.onPrint, open: &batch{serial: 1}}
	r.batches.queue = &queue{link: r.link, stats: stats, finished: r.batches.finish}
	r.memory = newAllocator(r.link, &d.ledger, r.batches, r.waiters, func() { r.staging.downloads.Empty() })
	r.scratch = &scratch{memory: r.memory, batches: r.batches}
	r.staging = newStaging(r.link, r.batches, r.memory)
	r.compiler = &compiler{link: r.link, stats: stats, batches: r.batches}
	r.binder = newBinder(r.link, r.batches)
	r.timers = &timers{link: r.link, batches: r.batches, memory: r.memory, staging: r.staging}
	r.launcher = &launcher{
		link: r.link, batches: r.batches, scratch: r.scratch, staging: r.staging, compiler: r.compiler, binder: r.binder,
		timers: r.timers, load: d.Load, own: map[ownKernel]*Kernel{},
	}
	r.performer = &performer{
		limits: &c.info.Limits, stats: stats, batches: r.batches, memory: r.memory, binder: r.binder, timers: r.timers,
		board: &board{memory: r.memory, batches: r.batches},
	}

	ringBlock, err := r.memory.newBlock(ringBytes, driver.Uniform|driver.CopyFrom|driver.CopyTo)
	if err != nil {
		device.Close()
		return nil, err
	}
	// Nothing works without the ring.
	ringBlock.onVerdict = func(failure *Error) {
		if failure != nil {
			r.lose(failure)
		}
	}
	r.batches.ring = ring{block: ringBlock, bytes: make([]byte, 0, ringBytes)}
	r.waiters.poller = newPoller(device)
	return r, nil
}

// flushing implements [batchListener].
func (r *recorder) flushing() {
	if r.performing {
		// The operation goes on in the next batch; a failure of either part spoils it.
		r.batches.open.log(&r.effect, r.reads, r.writes)
		r.effect.whole = false
	}
	r.timers.resolve()
}

// batchFailed implements [batchListener].
func (r *recorder) batchFailed(cause error) {
	if errors.Is(cause, driver.ErrLost) {
		r.lose(cause)
		return
	}
	// What is cached may be what failed, and would spoil every batch that used it.
	r.binder.dropAll()
	r.timers.dropQueries()
}

// lose gives up the driver device.
func (r *recorder) lose(cause error) {
	if r.link.ended != nil {
		return
	}
	why := cause.Error()
	var typed *Error
	if errors.As(cause, &typed) {
		why = "the device was given up after a fault in " + typed.Op + " (" + typed.Message + ")"
	}
	lost := &Error{Code: DeviceLost, Op: "lost", Message: why + ": call recover to get a new one", cause: cause}
	down := &r.device.runners[Downstream]
	down.mu.Lock()
	r.device.failure.CompareAndSwap(nil, lost)
	down.mu.Unlock()
	r.end(lost)
}

// close ends the recorder when its work and its waiters are done.
func (r *recorder) close(reason *Error, done func()) {
	if r.link.ended != nil {
		done()
		return
	}
	w := r.waiters.add("close", func(error) {})
	r.waiters.whenIdle(func() {
		r.end(reason)
		done()
	})
	r.waiters.poller.close()
	r.batches.open.then(func(*Error) { w.finish(nil) })
	r.batches.flush()
	if r.link.info.CPU {
		r.endIfStuck()
	}
}

// closingPatience is about what an operating system allows a GPU for one piece of work.
const closingPatience = 2 * time.Second

// endIfStuck ends a closing device when it stops finishing batches. A CPU has no watchdog to end an endless kernel.
func (r *recorder) endIfStuck() {
	running := r.batches.running()
	r.link.after(closingPatience, func() {
		if running == 0 || running != r.batches.running() {
			r.endIfStuck()
			return
		}
		r.end(&Error{Code: Disposed, Op: "close", Message: "the device was disposed, and a kernel that ran on for " +
			"two seconds more was ended: wait for long work before you dispose of the device"})
	})
}

func (r *recorder) end(reason *Error) {
	if r.link.ended != nil {
		return
	}
	r.link.ended = reason
	// Unretired effects would have marked contents that never got memory.
	r.batches.abandon((*content).lose)
	r.memory.abandon((*content).lose)
	r.staging.abandon()
	if r.performing {
		for _, c := range r.writes {
			c.lose()
		}
	}

	r.connection.reason = reason
	close(r.connection.ended)
	r.waiters.failAll(reason)
	r.link.close()
}
