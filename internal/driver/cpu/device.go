// Package cpu is the driver that needs no GPU. It compiles WGSL to WebAssembly, and keeps all buffers
// in the one linear memory that the kernels share.
//
// A machine runs the WebAssembly: natively wazero, and for GOOS=js the host's own engine.
package cpu

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"example.com/weft/internal/driver"
)

// Options say how a device behaves.
type Options struct {
	// Threads is the most that kernels run on, and 0 for one a core.
	Threads int
	// Check has kernels look for their own faults, on one thread. NonFinite adds stores of NaN and infinity to those.
	Check, NonFinite bool
}

// limits are those of a desktop GPU, but for three. A buffer is a quarter of what a 32-bit memory holds at
// most. An axis of a grid is so long that the engine never splits one, which would change its invocations'
// ids. And uniforms need only be aligned as vectors are.
var limits = driver.Limits{
	MaxBufferSize:                             1 << 30,
	MaxStorageBufferBindingSize:               1 << 30,
	MaxUniformBufferBindingSize:               64 << 10,
	MaxBindGroups:                             4,
	MaxBindingsPerBindGroup:                   1000,
	MaxStorageBuffersPerShaderStage:           16,
	MaxUniformBuffersPerShaderStage:           12,
	MaxDynamicUniformBuffersPerPipelineLayout: 10,
	MinUniformBufferOffsetAlignment:           32,
	MaxComputeWorkgroupStorageSize:            32 << 10,
	MaxComputeInvocationsPerWorkgroup:         1024,
	MaxComputeWorkgroupSizeX:                  1024,
	MaxComputeWorkgroupSizeY:                  1024,
	MaxComputeWorkgroupSizeZ:                  64,
	MaxComputeWorkgroupsPerDimension:          math.MaxInt32,
	MaxTextureDimension2D:                     16384,
}

// Describe says what a device with these options is like.
func Describe(options Options) driver.Info {
	threads := runtime.GOMAXPROCS(0)
	if options.Check || inline {
		threads = 1
	} else if options.Threads > 0 {
		threads = options.Threads
	}
	return driver.Info{
		Vendor: "weft", Architecture: "wasm-simd", Description: "Weft's CPU device", Backend: "cpu",
		Features: []string{"shader-f16", "subgroups", "timestamp-query"}, Limits: limits,
		Software: true, CPU: true, Threads: threads, Checks: options.Check, BatchDelay: batchDelay,
	}
}

type device struct {
	info    driver.Info
	options Options
	machine *machine
	heap    *heap
	queue   queue
	// compilers has a token for each shader that is being compiled.
	compilers chan struct{}
	compiling sync.WaitGroup
	closed    atomic.Bool
	opened    time.Time

	// executor belongs to the queue.
	executor executor
}

// Open returns a device.
func Open(options Options) (driver.Device, error) {
	m, err := newMachine()
	if err != nil {
		return nil, err
	}
	return newDevice(m, Describe(options), options), nil
}

func newDevice(m *machine, info driver.Info, options Options) *device {
	d := &device{
		info: info, options: options, machine: m, heap: newHeap(m.grow),
		compilers: make(chan struct{}, runtime.GOMAXPROCS(0)), opened: time.Now(),
	}
	d.executor.device = d
	return d
}

func (d *device) Info() driver.Info                   { return d.info }
func (d *device) OnLost(func(error))                  {}
func (d *device) Poll()                               {}
func (d *device) TickNanoseconds() float64            { return 1 }
func (d *device) After(delay time.Duration, f func()) { time.AfterFunc(delay, f) }

var errClosed = fmt.Errorf("%w: it was closed", driver.ErrLost)

// Close ends the running kernel, and drops the work after it.
func (d *device) Close() {
	d.closed.Store(true)
	d.machine.stop()
	d.queue.wait()
	d.compiling.Wait()
	d.machine.close()
}

// buffer is a range of the heap.
type buffer struct {
	device *device
	size   int
	// address is 0 if the buffer got no memory. The queue may be what sets it.
	address int
}

// CreateBuffer leaves whatever was in the memory, as the engine's pool does too.
func (d *device) CreateBuffer(size int, _ driver.Usage, verdict func(error)) (driver.Buffer, error) {
	b := &buffer{device: d, size: size}
	// Read first: a release that ends after it has made room, or is waited for below.
	busy := d.queue.isBusy()
	var err error
	switch b.address, err = d.heap.allocate(size); {
	case err == nil:
		verdict(nil)
	case busy:
		// Released buffers give their memory back only when the work before is done.
		d.queue.add(func() {
			var late error
			b.address, late = d.heap.allocate(size)
			verdict(late)
		})
	default:
		return nil, err
	}
	return b, nil
}

func (b *buffer) Release() {
	b.device.queue.add(func() {
		if b.address != 0 {
			b.device.heap.free(b.address, b.size)
			b.address = 0
		}
	})
}

// locate returns the address of size bytes from an offset on.
func (b *buffer) locate(offset, size int) (int, error) {
	switch {
	case b.address == 0:
		return 0, errors.New("the buffer has been released, or got no memory")
	case offset < 0 || size < 0 || offset+size > b.size:
		return 0, fmt.Errorf("%d bytes at offset %d do not fit a buffer of %d", size, offset, b.size)
	}
	return b.address + offset, nil
}

func (b *buffer) Read(to driver.Memory) error {
	address, err := b.locate(0, to.Len())
	if err != nil {
		return err
	}
	return b.device.machine.read(address, to)
}

func (b *buffer) Write(driver.Memory) error { return errors.ErrUnsupported }

func (b *buffer) write(offset int, data driver.Memory) error {
	address, err := b.locate(offset, data.Len())
	if err != nil {
		return err
	}
	return b.device.machine.write(address, data)
}

func (d *device) WriteBuffer(to driver.Buffer, offset int, data driver.Memory) error {
	b := to.(*buffer)
	// Only this goroutine gives the queue work, so an idle one stays so.
	if !d.queue.isBusy() {
		return b.write(offset, data)
	}
	kept := data.Clone()
	d.queue.add(func() {
		if err := b.write(offset, kept); err != nil {
			d.executor.failedWrite = err
		}
	})
	return nil
}

func (d *device) Submit(batch *driver.Batch, done func(error)) error {
	if !inline {
		batch = batch.Clone()
	}
	d.queue.add(func() { done(d.executor.execute(batch)) })
	return nil
}

// timestamps are nanoseconds since the device was opened.
type timestamps struct{ times []uint64 }

func (*timestamps) Release() {}

func (d *device) CreateTimestamps(count int) (driver.Resource, error) {
	return &timestamps{make([]uint64, count)}, nil
}
