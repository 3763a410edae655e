//go:build cgo

package native

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/cogentcore/webgpu/wgpu"

	"example.com/weft/internal/driver"
)

type device struct {
	info driver.Info

	// mu guards every call on the device and on what it made: wgpu keeps one stack of error scopes a
	// device, so concurrent calls would lose or swap their errors.
	mu       sync.Mutex
	handle   *wgpu.Device // nil once closed
	queue    *wgpu.Queue
	inFlight []submission
	lost     signal
	tick     float64
}

func (d *device) Info() driver.Info { return d.info }

// OnLost does nothing: wgpu notices a loss only inside a call, so Submit reports it.
func (d *device) OnLost(func(error)) {}

func (d *device) After(delay time.Duration, f func()) { time.AfterFunc(delay, f) }

func (d *device) Poll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.inFlight) > 0 {
		d.handle.Poll(false, nil)
		d.reap()
	}
}

func (d *device) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.handle.Poll(true, nil)
	d.reap()
	d.queue.Release()
	d.handle.Release()
	d.handle, d.inFlight = nil, nil
}

// classify sorts out the errors that wgpu reports only in words.
func classify(err error) error {
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "Not enough memory"):
		return fmt.Errorf("%w: %w", driver.ErrOutOfMemory, err)
	case strings.Contains(err.Error(), "device is lost"):
		return fmt.Errorf("%w (%w)", driver.ErrLost, err)
	}
	return err
}

// resource frees a wgpu object under the device's lock.
type resource[T interface{ Release() }] struct {
	device *device
	handle T
}

func (r *resource[T]) Release() {
	r.device.mu.Lock()
	defer r.device.mu.Unlock()
	r.handle.Release()
}

type buffer struct {
	resource[*wgpu.Buffer]
	size  int
	usage driver.Usage
}

func (d *device) CreateBuffer(size int, usage driver.Usage, verdict func(error)) (driver.Buffer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	desc := &wgpu.BufferDescriptor{Size: uint64(size), Usage: wgpu.BufferUsage(usage)}
	if usage&driver.Uniform != 0 {
		// Some uniforms are bound as storage.
		desc.Usage |= wgpu.BufferUsageStorage
	}
	handle, err := d.handle.CreateBuffer(desc)
	if errors.Is(classify(err), driver.ErrOutOfMemory) {
		// Released buffers give their memory back only when the GPU is done with them.
		d.handle.Poll(true, nil)
		handle, err = d.handle.CreateBuffer(desc)
	}
	if err != nil {
		return nil, classify(err)
	}
	verdict(nil)
	return &buffer{resource[*wgpu.Buffer]{d, handle}, size, usage}, nil
}

// Release destroys the buffer, or cached bind groups would keep its memory.
func (b *buffer) Release() {
	b.device.mu.Lock()
	defer b.device.mu.Unlock()
	if b.usage&driver.MapRead == 0 {
		b.handle.Destroy()
	}
	b.handle.Release()
	b.usage = 0
}

func (b *buffer) Read(to driver.Memory) error {
	b.device.mu.Lock()
	defer b.device.mu.Unlock()
	copy(to.(driver.Bytes), b.handle.GetMappedRange(0, uint(to.Len()+3)&^3))
	return b.handle.Unmap()
}

func (b *buffer) Write(driver.Memory) error { return errors.ErrUnsupported }

// check refuses what wgpu would answer by aborting the process.
func (b *buffer) check(offset, size int, usage driver.Usage) error {
	switch {
	case b.usage&usage != usage:
		return errors.New("the buffer has been released, or was not made for this use")
	case offset%4 != 0 || size%4 != 0:
		return fmt.Errorf("%d bytes at offset %d are misaligned: both must be multiples of 4", size, offset)
	case offset < 0 || size < 0 || offset+size > b.size:
		return fmt.Errorf("%d bytes at offset %d do not fit a buffer of %d", size, offset, b.size)
	}
	return nil
}

func (d *device) WriteBuffer(to driver.Buffer, offset int, data driver.Memory) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	b := to.(*buffer)
	if err := b.check(offset, data.Len(), driver.CopyTo); err != nil {
		return err
	}
	return classify(d.queue.WriteBuffer(b.handle, uint64(offset), data.(driver.Bytes)))
}
