package engine

import (
	"cmp"
	"sync/atomic"

	"example.com/weft/internal/driver"
)

// Stream is a scope for errors. All of a device's streams share one order.
type Stream struct {
	device *Device
	id     uint64
	// background marks the runtime's own work, which is neither intercepted nor counted.
	background  bool
	interceptor atomic.Pointer[Interceptor]
	// restoresFor is set for a stream that restores buffers, and takes its errors.
	restoresFor *Stream
	// failure is the first error since the last Synchronize. It belongs to the downstream stage.
	failure *Error
}

// DefaultStream returns the stream whose ID is 0.
func (d *Device) DefaultStream() *Stream { return d.stream }

// NewStream returns a stream with an ID greater than any before.
func (d *Device) NewStream() *Stream { return &Stream{device: d, id: d.lastStream.Add(1)} }

// NewBackgroundStream returns a stream for work that the caller did not ask for.
func (d *Device) NewBackgroundStream() *Stream {
	s := d.NewStream()
	s.background = true
	return s
}

// BackgroundLabel is what profiles call a shader on a background stream.
func BackgroundLabel(label string) string { return "tuning " + label }

// ID returns the stream's number on its device.
func (s *Stream) ID() uint64 { return s.id }

// Device returns the stream's device.
func (s *Stream) Device() *Device { return s.device }

// scope returns the stream that keeps the errors of s.
func (s *Stream) scope() *Stream { return cmp.Or(s.restoresFor, s) }

func (s *Stream) note(err *Error) {
	if s = s.scope(); s.failure == nil {
		s.failure = err
	}
}

// Fail gives the stream an error for its next Synchronize.
func (s *Stream) Fail(op string, err error) {
	s.device.later(func() { s.note(Typed(op, err)) })
}

// Synchronize calls done when all earlier work has finished, with the stream's first error since
// the last Synchronize.
func (s *Stream) Synchronize(done func(error)) error {
	const op = "synchronize"
	return s.accept(&call{op: op, stream: s, body: jobFunc(func(r *recorder) {
		// Only mapping a buffer proves that the device is alive: a lost one calls all work done.
		w := r.waiters.add(op, done)
		r.download(s, w, nil, 0, 4, &Transfer{to: make(driver.Bytes, 4)}, func(err *Error) *Error {
			if s := s.scope(); s.failure != nil {
				err, s.failure = s.failure, nil
			}
			return err
		})
	}), failed: done})
}

// call is an accepted call on its way to the recorder.
type call struct {
	op     string
	stream *Stream
	body   body
	// buffers are those that the call names. They are checked when it is accepted.
	buffers []*Buffer
	kernel  *Kernel
	// replaces is the buffer that the call writes all of, if any.
	replaces *Buffer
	// bytes is how much data the call carries, and steps how many steps of a program.
	bytes, steps int
	// failed, if set, is told when the call cannot be carried out. After a panic it may be told twice.
	failed func(error)
}

type body interface {
	record(r *recorder)
	// retain replaces the caller's data by a copy.
	retain()
}

type jobFunc func(r *recorder)

func (f jobFunc) record(r *recorder) { f(r) }
func (jobFunc) retain()              {}

func (c *call) run() {
	r := c.stream.device.recorder
	switch {
	case r.link.ended == nil && c.stream.restoresFor == nil:
		c.body.record(r)
	case r.link.ended == nil:
		c.recordRestoring(r)
	case c.failed != nil:
		c.failed(r.link.ended.during(c.op))
	}
}

func (c *call) panicked(value any) {
	err := Recovered(c.op, value)
	c.stream.device.recorder.lose(err)
	if c.failed != nil {
		c.failed(err)
	}
}

// accept queues a call, unless something that it names is gone.
func (s *Stream) accept(c *call) error {
	if taken, err := s.intercept(c); taken {
		return err
	}
	for _, b := range c.buffers {
		if b.standsFor != nil {
			return Errorf(Argument, c.op, "%s is a recorded function's argument: use it only there, with the context that the function was given", b)
		}
	}
	if !Inline {
		c.body.retain()
	}
	down := &s.device.runners[Downstream]
	down.mu.Lock()
	if err := s.checkAlive(c); err != nil {
		down.mu.Unlock()
		return err
	}
	if c.replaces != nil && s.restoresFor == nil {
		c.replaces.awaitsRestore = false
	}
	if Inline && down.running {
		c.body.retain()
	}
	down.postAndUnlock(c, 1+c.steps+c.bytes/bytesPerWeight)
	return nil
}

func (s *Stream) checkAlive(c *call) error {
	if err := s.device.Check(c.op); err != nil {
		return err
	}
	if c.kernel != nil && c.kernel.disposed {
		return Errorf(Disposed, c.op, "kernel '%s' has been disposed", c.kernel.Label())
	}
	for _, b := range c.buffers {
		if b.disposed {
			return Errorf(Disposed, c.op, "%s has been disposed", b)
		}
	}
	if d, isDispatch := c.body.(*dispatch); isDispatch {
		return d.checkRestored()
	}
	return nil
}
