package engine

import (
	"slices"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/wgsl"
)

// Interceptor takes a stream's dispatches, writes, copies and clears in place of the device, so that
// they can be made later, and again. Calls that could not be made again are refused.
type Interceptor interface {
	// Take gets a call that has passed its checks.
	Take(*Call)
	// Refused is told of one that has not.
	Refused(error)
}

// Intercept returns a new stream whose calls go to an interceptor. With allStreams, so do those of
// every other stream but the background ones.
func (d *Device) Intercept(i Interceptor, allStreams bool) *Stream {
	s := d.NewStream()
	s.interceptor.Store(&i)
	if allStreams {
		d.interceptor.Store(&i)
	}
	return s
}

// EndIntercepting undoes Intercept.
func (s *Stream) EndIntercepting() {
	s.device.interceptor.CompareAndSwap(s.interceptor.Swap(nil), nil)
}

// Interceptor returns what takes the stream's calls, if anything does.
func (s *Stream) Interceptor() Interceptor {
	i := s.interceptor.Load()
	if i == nil && !s.background {
		i = s.device.interceptor.Load()
	}
	if i == nil {
		return nil
	}
	return *i
}

// checkNotIntercepted refuses a call that could not be made again.
func (s *Stream) checkNotIntercepted(op string) error {
	if s.Interceptor() != nil {
		return Errorf(Argument, op, "a recorded function cannot call %s: do that outside it", op)
	}
	return nil
}

// StandIn returns a buffer like b that has no memory, and that only intercepted calls may name.
func (b *Buffer) StandIn() *Buffer {
	standIn := &Buffer{device: b.device, spec: b.spec, stride: b.stride, usage: b.usage, standsFor: b.Actual()}
	standIn.spec.Restore = nil
	return standIn
}

// Actual returns the buffer that b stands in for, or else b.
func (b *Buffer) Actual() *Buffer {
	if b != nil && b.standsFor != nil {
		return b.standsFor
	}
	return b
}

// HandleStandIn stands for a texture view or a sampler that a replay may change. Only intercepted calls may name it.
type HandleStandIn struct {
	Actual any
	Kind   wgsl.BindingKind
}

// KindOfHandle reports whether a value is a texture view or a sampler, or stands for one, and which.
func (d *Device) KindOfHandle(value any) (kind wgsl.BindingKind, isHandle bool) {
	if standIn, ok := value.(*HandleStandIn); ok {
		return standIn.Kind, true
	}
	if d.Host() == nil {
		return 0, false
	}
	switch d.Host().ClassOf(value) {
	case "GPUTextureView", "GPUExternalTexture":
		return wgsl.Texture, true
	case "GPUSampler":
		return wgsl.Sampler, true
	}
	return 0, false
}

// Number marks a number in an argument's Value that a replay may change.
type Number struct {
	Offset int
	Scalar wgsl.Scalar
	// Source is for the interceptor.
	Source any
}

// Call is an intercepted call.
type Call struct {
	// Buffers are those that it names. It can be made on others like them.
	Buffers []*Buffer
	Numbers []CallNumber
	Handles []CallHandle

	// It is a dispatch, or else an update.
	kernel *Kernel
	args   []Arg
	grid   Grid
	update *update
}

// CallNumber is a [Number] with its bytes, which may be changed between calls of Make.
type CallNumber struct {
	Number
	Data []byte
}

// CallHandle is a stand-in with its place in the call, which may be changed between calls of Make.
type CallHandle struct {
	StandIn *HandleStandIn
	Place   *any
}

// intercept reports whether an interceptor has taken the call, or refused it.
func (s *Stream) intercept(c *call) (taken bool, err error) {
	interceptor := s.Interceptor()
	if interceptor == nil {
		return false, nil
	}
	d, isDispatch := c.body.(*dispatch)
	u, isUpdate := c.body.(*update)
	// A tensor's data is no effect of the function: it is the same in every replay.
	if !isDispatch && (!isUpdate || u.to.tensor) {
		return false, nil
	}
	if err := s.peekAlive(c); err != nil {
		return true, err
	}
	call := &Call{}
	if isDispatch {
		call.keepDispatch(d)
	} else {
		call.update = u
		u.retain()
	}
	call.eachBuffer(func(b **Buffer) { call.Buffers = append(call.Buffers, *b) })
	interceptor.Take(call)
	return true, nil
}

func (c *Call) keepDispatch(d *dispatch) {
	c.kernel, c.args, c.grid = d.kernel.Clone(), slices.Clone(d.args), d.grid
	for i := range c.args {
		arg := &c.args[i]
		if standIn, ok := arg.Handle.(*HandleStandIn); ok {
			arg.Handle = standIn.Actual
			c.Handles = append(c.Handles, CallHandle{standIn, &arg.Handle})
		}
		if arg.Value == nil {
			continue
		}
		if len(arg.Numbers) == 0 {
			arg.Value = arg.Value.Clone()
			continue
		}
		data := make(driver.Bytes, arg.Value.Len())
		arg.Value.CopyTo(data)
		for _, number := range arg.Numbers {
			c.Numbers = append(c.Numbers, CallNumber{number, data[number.Offset:]})
		}
		arg.Value, arg.Numbers = data, nil
	}
}

// eachBuffer visits the places that name a buffer, in the order of Buffers.
func (c *Call) eachBuffer(visit func(**Buffer)) {
	visitIfSet := func(b **Buffer) {
		if *b != nil {
			visit(b)
		}
	}
	if c.update != nil {
		visitIfSet(&c.update.from)
		visitIfSet(&c.update.to)
		return
	}
	for i := range c.args {
		visitIfSet(&c.args[i].Buffer)
	}
	visitIfSet(&c.grid.Counts)
}

func (c *Call) use(buffers []*Buffer) {
	c.eachBuffer(func(b **Buffer) { *b, buffers = buffers[0], buffers[1:] })
}

// Check returns the error that Make would, but for a buffer that has been disposed.
func (c *Call) Check(s *Stream, buffers []*Buffer) error {
	c.use(buffers)
	if c.update != nil {
		return s.checkUpdate(c.update)
	}
	d := &dispatch{}
	if err := d.check(s, c.kernel, c.args, c.grid); err != nil {
		return err
	}
	down := &s.device.runners[Downstream]
	down.mu.Lock()
	defer down.mu.Unlock()
	return d.checkRestored()
}

// Make makes the call on buffers, which take the places of Buffers.
func (c *Call) Make(s *Stream, buffers []*Buffer) error {
	c.use(buffers)
	if c.update != nil {
		return s.acceptUpdate(new(*c.update))
	}
	return s.Dispatch(c.kernel, c.args, c.grid)
}

// Dispose frees what the call holds.
func (c *Call) Dispose() {
	if c.kernel != nil {
		c.kernel.Dispose()
	}
}

// CheckAlive refuses buffers that have been disposed, or that are on another device.
func (s *Stream) CheckAlive(op string, buffers []*Buffer) error {
	for _, b := range buffers {
		if err := s.checkBuffer(op, b, 0); err != nil {
			return err
		}
	}
	return s.peekAlive(&call{op: op, buffers: buffers})
}
