package engine

import (
	"cmp"
	"fmt"
	"runtime"
	"strconv"
	"sync/atomic"
	"weak"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/wgsl"
)

// Kind says what a buffer is for.
type Kind uint8

// The kinds of buffer.
const (
	Storage Kind = iota
	Uniform
)

const (
	// One usage for all lets any pooled block serve any buffer.
	bufferUsage   = driver.Storage | driver.Uniform | driver.Vertex | driver.Index | driver.Indirect | driver.CopyFrom | driver.CopyTo
	downloadUsage = driver.MapRead | driver.CopyTo
)

// Spec describes a buffer.
type Spec struct {
	Type *wgsl.Type
	// Length counts elements. When a buffer is made of a struct that ends in a runtime-sized array,
	// it counts that array's elements, and the buffer holds one such struct.
	Length int
	Kind   Kind
	Label  string
	// Width and Height are those of the image that it was made of, or 0.
	Width, Height int
	// Restore is kept for whoever recovers the device.
	Restore any
}

// Buffer is typed GPU memory.
type Buffer struct {
	device *Device
	spec   Spec
	stride int
	usage  driver.Usage
	// frozen marks a snapshot, which nothing may write.
	frozen bool
	// tensor marks memory whose value does not change once it is there.
	tensor bool
	// standsFor is set for a stand-in, which has no content.
	standsFor *Buffer
	// identity is that of the GPUBuffer, once the page has it too.
	identity atomic.Uint64
	// These are guarded by the downstream lock.
	disposed, awaitsRestore bool
	// These belong to the downstream stage.
	content *content
	refill  *refill
}

// Device returns the device that the buffer is on.
func (b *Buffer) Device() *Device { return b.device }

// Spec describes the buffer. The result is shared: do not change it.
func (b *Buffer) Spec() *Spec { return &b.spec }

// Stride is the distance between elements in bytes.
func (b *Buffer) Stride() int { return b.stride }

// Size is the buffer's length in bytes.
func (b *Buffer) Size() int { return b.spec.Length * b.stride }

func (b *Buffer) String() string {
	if b.spec.Label != "" {
		return "buffer '" + b.spec.Label + "'"
	}
	return fmt.Sprintf("a buffer of %d %s", b.spec.Length, b.spec.Type)
}

// sameMemory reports whether a write to one buffer changes the other.
func (b *Buffer) sameMemory(other *Buffer) bool {
	id := b.identity.Load()
	return b == other || id != 0 && id == other.identity.Load()
}

// ElementOf sees through a type that is only a runtime-sized array.
func ElementOf(t *wgsl.Type) *wgsl.Type {
	if elem, offset := t.Tail(); elem != nil && offset == 0 {
		return elem
	}
	return t
}

// Reserve returns a buffer that gets its memory when it is first written. Its contents start
// undefined, so that write must cover all of it.
func (d *Device) Reserve(op string, spec Spec) (*Buffer, error) {
	if spec.Type == nil {
		return nil, Errorf(Argument, op, "the buffer needs a type, such as f32")
	}
	if spec.Length < 0 || spec.Kind > Uniform {
		return nil, Errorf(Argument, op, "a buffer needs a length of 0 or more and the kind storage or uniform")
	}
	spec.Type = ElementOf(spec.Type)
	b := &Buffer{device: d, spec: spec, stride: spec.Type.Stride(), usage: bufferUsage}
	size := float64(spec.Length) * float64(b.stride)
	if tail, offset := spec.Type.Tail(); tail != nil {
		size = float64(offset) + float64(spec.Length)*float64(tail.Stride())
		b.stride, b.spec.Length = spec.Type.SizeWith(spec.Length), 1
	}
	limits := &d.Info().Limits
	name, limit := "maxBufferSize", limits.MaxBufferSize&^3
	if spec.Kind == Uniform {
		name, limit = "maxUniformBufferBindingSize", limits.MaxUniformBufferBindingSize
	}
	if size > float64(limit) {
		return nil, Errorf(Limit, op, "the buffer would be %s bytes, and this adapter's %s is %d: split the data",
			strconv.FormatFloat(size, 'f', 0, 64), name, limit)
	}
	b.content = &content{size: b.Size(), label: spec.Label, typeName: spec.Type.Name, holders: 1}
	return b, nil
}

// Create makes a buffer that holds data, or zeros if data is nil. It calls done when the memory is
// known to be there, or too small to be worth a wait.
func (s *Stream) Create(op string, spec Spec, data driver.Memory, done func(*Buffer, error)) error {
	b, err := s.device.Reserve(op, spec)
	if err = cmp.Or(err, s.checkNotIntercepted(op)); err != nil {
		return err
	}
	if data != nil && data.Len() != b.Size() {
		return Errorf(Argument, op, "%d bytes of data do not fit %s, whose stride is %d bytes", data.Len(), b, b.stride)
	}
	c := &creation{update: update{op: op, stream: s, to: b, data: data, size: b.Size()}, done: done}
	return s.accept(&call{op: op, stream: s, body: c, bytes: b.Size(), failed: func(err error) { done(nil, err) }})
}

// creation is the downstream half of Create.
type creation struct {
	update
	done    func(*Buffer, error)
	retried bool
}

func (c *creation) record(r *recorder) {
	b := c.to
	if err := r.memory.provide(c.op, b.content); err != nil {
		c.finish(r, err)
		return
	}
	block := b.content.block
	if !block.doubtful() {
		c.update.record(r)
		c.finish(r, nil)
		return
	}
	// Zeros can wait for the verdict, and be tried again once the pool is empty. The caller's data cannot.
	if c.data != nil {
		c.update.record(r)
	}
	w := r.waiters.add(c.op, func(err error) {
		switch {
		case err != nil && c.data == nil && !c.retried && r.link.ended == nil:
			c.retried, b.content.mark = true, nil
			c.record(r)
		case err == nil && c.data == nil:
			c.update.record(r)
			fallthrough
		default:
			c.finish(r, err)
		}
	})
	block.onVerdict = w.finish
}

func (c *creation) finish(r *recorder, err error) {
	if err != nil {
		r.memory.letGo(c.to.content)
		c.done(nil, err)
		return
	}
	if d := c.to.device; c.to.spec.Restore != nil {
		d.mu.Lock()
		d.restorable[weak.Make(c.to)] = struct{}{}
		d.mu.Unlock()
	}
	c.done(c.to, nil)
}

// Snapshot returns a read-only buffer with b's present value. They share memory until b is written.
func (s *Stream) Snapshot(op string, b *Buffer) (*Buffer, error) {
	if err := s.CheckSnapshot(op, b); err != nil {
		return nil, err
	}
	snapshot := &Buffer{device: b.device, spec: b.spec, stride: b.stride, usage: b.usage, frozen: true, tensor: true}
	snapshot.spec.Restore, snapshot.spec.Width, snapshot.spec.Height = nil, 0, 0
	return snapshot, s.accept(&call{op: op, stream: s, buffers: []*Buffer{b}, body: jobFunc(func(*recorder) {
		snapshot.share(b)
	}), failed: func(error) { snapshot.share(b) }})
}

// CheckSnapshot returns the error that Snapshot would, but for a buffer that has been disposed.
func (s *Stream) CheckSnapshot(op string, b *Buffer) error {
	return s.checkBuffer(op, b, driver.Storage|driver.CopyFrom)
}

func (b *Buffer) share(origin *Buffer) {
	b.content = origin.content
	b.content.holders++
}

// ReserveTensor is Reserve for memory that is written once, by the tensor service.
func (d *Device) ReserveTensor(op string, spec Spec) (*Buffer, error) {
	b, err := d.Reserve(op, spec)
	if err != nil {
		return nil, err
	}
	// It has no label, since giving one to pooled memory takes longer than the dispatch that fills it.
	b.tensor, b.content.typeName = true, "tensor"
	return b, nil
}

// Retype makes a fresh snapshot a flat list of t, which must divide its size.
func (b *Buffer) Retype(t *wgsl.Type) {
	b.spec.Type, b.spec.Length, b.stride = t, b.Size()/t.Stride(), t.Stride()
}

// DisposeWhenDropped disposes the buffer if it is garbage collected.
func (b *Buffer) DisposeWhenDropped() {
	runtime.SetFinalizer(b, func(b *Buffer) {
		if b.identity.Load() != 0 {
			b.spare()
		}
		b.Dispose()
	})
}

// Dispose frees the buffer after the work that is already queued. Later calls do nothing.
func (b *Buffer) Dispose() {
	d := b.device
	if b.spec.Restore != nil {
		d.mu.Lock()
		delete(d.restorable, weak.Make(b))
		d.mu.Unlock()
	}
	down := &d.runners[Downstream]
	down.mu.Lock()
	if b.disposed || b.standsFor != nil {
		b.disposed = true
		down.mu.Unlock()
		return
	}
	b.disposed = true
	down.postAndUnlock((*disposal)(b), 1)
}

type disposal Buffer

func (b *disposal) run() {
	if block := b.content.block; block != nil && !b.frozen {
		block.owner = weak.Pointer[Buffer]{}
	}
	b.device.recorder.memory.letGo(b.content)
	b.device.recorder.dropRefill((*Buffer)(b))
}

func (b *disposal) panicked(value any) { b.device.recorder.lose(Recovered("dispose", value)) }

var usageNames = map[driver.Usage]string{
	driver.CopyFrom: "COPY_SRC", driver.CopyTo: "COPY_DST", driver.Uniform: "UNIFORM",
	driver.Storage: "STORAGE", driver.Indirect: "INDIRECT",
}

// checkBuffer refuses a buffer that this stream cannot use in these ways.
func (s *Stream) checkBuffer(op string, b *Buffer, usage driver.Usage) error {
	switch {
	case b == nil || b.device == nil:
		return Errorf(Argument, op, "expected a buffer, got nil")
	case b.device != s.device:
		return Errorf(Argument, op, "%s is on another device: read it back there and upload it here", b)
	case usage&driver.CopyTo != 0 && b.frozen:
		return Errorf(Argument, op, "a tensor cannot be written: copy it to a buffer first")
	}
	if missing := usage &^ b.usage; missing != 0 {
		return Errorf(Argument, op, "%s was created without GPUBufferUsage.%s", b, usageNames[missing&-missing])
	}
	return nil
}

// checkRange refuses elements outside the buffer.
func (b *Buffer) checkRange(op string, offset, length int) error {
	if offset < 0 || length < 0 || offset > b.spec.Length || length > b.spec.Length-offset {
		return Errorf(Argument, op, "%d elements at offset %d do not fit %s, whose length is %d",
			length, offset, b, b.spec.Length)
	}
	return nil
}
