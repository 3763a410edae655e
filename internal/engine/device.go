// Package engine is the runtime behind the gpu, tensor and wasm packages.
//
// A call has two halves. The first runs on the caller's goroutine: it checks the arguments, copies
// the caller's data, and posts a job. The second is that job, on the downstream stage, where the
// recorder turns it into driver commands. Only the downstream stage touches the recorder, so the
// recorder needs no locks.
//
// Nothing here waits for the GPU. A call that has to wait takes a callback, which runs downstream and must not
// block either.
package engine

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"example.com/weft/internal/driver"
)

// Device is a GPU and all that has been made on it. It outlives a lost driver device.
type Device struct {
	autotune   bool
	face       any
	onPrint    func(Printed)
	runners    [2]runner
	connection atomic.Pointer[connection]
	// failure is why calls are refused: the device is lost or closed. It is set under the downstream lock.
	failure    atomic.Pointer[Error]
	congested  atomic.Bool
	lastStream atomic.Uint64
	// refills counts the buffers that are being restored.
	refills atomic.Int32
	stream  *Stream
	// interceptor, if set, takes the calls of every stream.
	interceptor atomic.Pointer[Interceptor]

	mu          sync.Mutex // guards the three maps
	definitions map[string]*definition
	locals      map[any]any
	restorable  map[weak.Pointer[Buffer]]struct{}

	// These belong to the downstream stage.
	recorder *recorder
	ledger   ledger
}

// connection is what callers may know of the current driver device.
type connection struct {
	info driver.Info
	host driver.Host // nil outside a browser
	// ended is closed when the driver device is lost or closed, after reason is set.
	ended  chan struct{}
	reason *Error
}

// Options say how a device behaves.
type Options struct {
	// MemoryLimit is in bytes, and 0 for none.
	MemoryLimit int
	// OnPressure prompts the garbage collector that owns the callers' objects, by default Go's own.
	// It must not block.
	OnPressure func()
	// OnPrint gets the lines that checked kernels print. It runs downstream, and must not block.
	OnPrint func(Printed)
	// Face is kept for the caller.
	Face any
}

// New takes over a driver device.
func New(device driver.Device, options Options) (*Device, error) {
	if options.OnPressure == nil {
		options.OnPressure = func() { go runtime.GC() }
	}
	d := &Device{
		definitions: map[string]*definition{}, locals: map[any]any{}, restorable: map[weak.Pointer[Buffer]]struct{}{},
		ledger: ledger{limit: options.MemoryLimit, onPressure: options.OnPressure}, face: options.Face, onPrint: options.OnPrint,
	}
	d.stream = &Stream{device: d}
	// Downstream, because the driver's callbacks may arrive there before connect returns.
	connected := make(chan error, 1)
	d.Post(Downstream, "open", func() error { return d.connect(device) }, func(err error) { connected <- err })
	if err := <-connected; err != nil {
		return nil, Typed("open", err)
	}
	return d, nil
}

func (d *Device) connect(device driver.Device) error {
	host, _ := device.(driver.Host)
	c := &connection{info: device.Info(), host: host, ended: make(chan struct{})}
	r, err := newRecorder(d, device, c)
	if err != nil {
		return err
	}
	d.recorder = r
	d.connection.Store(c)
	d.congested.Store(false)
	device.OnLost(func(err error) { d.later(func() { r.lose(err) }) })
	return nil
}

// Face returns what was given to [New].
func (d *Device) Face() any { return d.face }

// Info describes the adapter. The result is shared: do not change it.
func (d *Device) Info() *driver.Info { return &d.connection.Load().info }

// Has reports whether the device has a WebGPU feature.
func (d *Device) Has(feature string) bool { return slices.Contains(d.Info().Features, feature) }

// Ended returns a channel that is closed when the current driver device is lost or closed, and a
// function that then says why.
func (d *Device) Ended() (<-chan struct{}, func() error) {
	c := d.connection.Load()
	return c.ended, func() error { return c.reason }
}

// Check returns an error if the device is lost or closed.
func (d *Device) Check(op string) error {
	if failure := d.failure.Load(); failure != nil {
		return failure.during(op)
	}
	return nil
}

// Reconnect replaces a lost driver device. It reports the live buffers that can be restored, each of
// which then needs a [Stream.EndRestore].
func (d *Device) Reconnect(device driver.Device, done func([]*Buffer, error)) {
	var restoring []*Buffer
	d.Post(Downstream, "recover", func() error {
		lost := d.failure.Load()
		if lost == nil || lost.Code != DeviceLost {
			device.Close()
			return d.Check("recover")
		}
		if err := d.connect(device); err != nil {
			return Typed("recover", err)
		}
		for _, b := range d.restorableBuffers() {
			if b.beginRefill() {
				restoring = append(restoring, b)
			}
		}
		d.failure.CompareAndSwap(lost, nil)
		return d.Check("recover")
	}, func(err error) { done(restoring, err) })
}

func (d *Device) restorableBuffers() (buffers []*Buffer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for pointer := range d.restorable {
		if b := pointer.Value(); b != nil {
			buffers = append(buffers, b)
		} else {
			delete(d.restorable, pointer)
		}
	}
	return buffers
}

// Close refuses later calls, lets earlier ones finish, and then frees everything.
func (d *Device) Close(done func()) {
	closed := &Error{Code: Disposed, Op: "close", Message: "the device has been disposed: open a new one"}
	down := &d.runners[Downstream]
	down.mu.Lock()
	d.failure.Store(closed)
	down.postAndUnlock(d.chore(func() { d.recorder.close(closed, done) }), 1)
}

// Flush submits every earlier call, also those whose shaders are still compiling.
func (d *Device) Flush() { d.later(func() { d.recorder.batches.flushNow() }) }

// Congested reports whether a producer has outrun the GPU, and should wait for [Device.WhenRelieved].
func (d *Device) Congested() bool {
	if Inline {
		return d.congested.Load()
	}
	down := &d.runners[Downstream]
	down.mu.Lock()
	defer down.mu.Unlock()
	return d.congested.Load() || down.backlog > maxBacklog
}

// WhenRelieved calls done when the GPU has nearly caught up.
func (d *Device) WhenRelieved(op string, done func(error)) {
	d.later(func() {
		r := d.recorder
		w := r.waiters.add(op, done)
		r.batches.whenRelieved(func() { w.finish(nil) })
	})
}

// Stats are a device's counters.
type Stats struct {
	// LiveBytes is the total size of the buffers that have not been disposed, and LiveBuffers their number.
	LiveBytes, LiveBuffers int
	// PooledBytes is the memory kept for reuse, and StagingBytes that kept for transfers.
	PooledBytes, StagingBytes int
	// Dispatches, Submits and Compiles count from when the device was opened.
	Dispatches, Submits, Compiles int
}

// Stats reports the counters as of all earlier calls.
func (d *Device) Stats(done func(Stats)) {
	report := func() {
		stats := d.ledger.Stats
		stats.PooledBytes, stats.StagingBytes = d.recorder.memory.pool.Bytes(), d.recorder.staging.bytes()
		done(stats)
	}
	// Twice round, because resolving an earlier RunLater may free buffers.
	d.later(func() { d.later(report) })
}

// SetAutotune must be called before the device is shared.
func (d *Device) SetAutotune(on bool) { d.autotune = on }

// Autotune reports whether the tensor service should tune its kernels.
func (d *Device) Autotune() bool { return d.autotune }
