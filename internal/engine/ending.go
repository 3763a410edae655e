package engine

import "errors"

// waiter is a caller that waits for the GPU. It is finished exactly once, even if the device is lost.
type waiter struct {
	recorder *recorder
	op       string
	done     func(error)
	release  func()
}

func (r *recorder) wait(op string, done func(error)) *waiter {
	w := &waiter{recorder: r, op: op, done: done}
	if r.ended != nil {
		done(r.ended.during(op))
		return w
	}
	w.release = r.poller.hold()
	r.waiters[w] = struct{}{}
	return w
}

func (w *waiter) finish(err *Error) {
	r := w.recorder
	if _, waiting := r.waiters[w]; !waiting {
		return
	}
	delete(r.waiters, w)
	w.release()
	w.done(err.orNil())
	if len(r.waiters) == 0 {
		callbacks := r.onIdle
		r.onIdle = nil
		for _, f := range callbacks {
			r.device.later(f)
		}
	}
}

// lose gives up the driver device.
func (r *recorder) lose(cause error) {
	if r.ended != nil {
		return
	}
	why := cause.Error()
	if typed := (*Error)(nil); errors.As(cause, &typed) {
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
	if r.ended != nil {
		done()
		return
	}
	r.onIdle = append(r.onIdle, func() {
		r.end(reason)
		done()
	})
	w := r.wait("close", func(error) {})
	r.poller.close()
	r.open.then(func(*Error) { w.finish(nil) })
	r.flush()
}

func (r *recorder) end(reason *Error) {
	if r.ended != nil {
		return
	}
	r.ended = reason
	r.poller.stop()
	r.device.congested.Store(false)

	gone := &Error{Code: DeviceLost, Op: "readback", Message: "the buffer's contents were lost with the device: " +
		"write, copy or clear all of it, or give it a restore callback"}
	for _, c := range r.ledger.live {
		c.block, c.mark = nil, gone
	}
	// Unretired effects would have marked contents that never got memory.
	for _, b := range append(r.inFlight, r.open) {
		for _, c := range b.contents {
			c.block, c.mark = nil, gone
		}
	}
	for c := range r.wrapped {
		c.block, c.mark = nil, gone
	}
	r.inFlight, r.pool, r.staging = nil, newPool(r.release), staging{downloads: newPool(r.release)}

	r.connection.reason = reason
	close(r.connection.ended)
	for w := range r.waiters {
		w.finish(reason.during(w.op))
	}
	for resource := range r.resources {
		r.free(resource)
	}
	r.driver.Close()
}
