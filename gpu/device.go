package gpu

import (
	"context"
	"errors"
	"sync"
	"time"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
)

// Device is an open GPU. Close it when done.
type Device engine.Device

// Option changes how a device is opened. A [Choice] is one.
type Option interface{ apply(*settings) }

type settings struct {
	platformSettings
	cpuSettings
	choice      Choice
	lowPower    bool
	noAutotune  bool
	memoryLimit int
	// wrap lets tests put a fake in front of the driver.
	wrap func(driver.Device) (driver.Device, error)
}

type optionFunc func(*settings)

func (f optionFunc) apply(s *settings) { f(s) }
func (c Choice) apply(s *settings)     { s.choice = c }

// LowPower prefers an integrated GPU.
func LowPower() Option { return optionFunc(func(s *settings) { s.lowPower = true }) }

// NoAutotune has package tensor use its default kernels, so that the same input gives the same bits on every run.
func NoAutotune() Option { return optionFunc(func(s *settings) { s.noAutotune = true }) }

// MemoryLimit caps the bytes in live and pooled buffers. 0 means no limit.
func MemoryLimit(bytes int) Option { return optionFunc(func(s *settings) { s.memoryLimit = bytes }) }

// face is this package's own state for a device.
type face struct {
	// turn lets one Recover run at a time.
	turn chan struct{}

	mu       sync.Mutex // guards the fields below
	settings settings
	id       DeviceID
}

func (d *Device) engine() *engine.Device { return (*engine.Device)(d) }
func (d *Device) face() *face            { return d.engine().Face().(*face) }

func (s *settings) apply(op string, options []Option) error {
	for _, option := range options {
		if option != nil {
			option.apply(s)
		}
	}
	if s.memoryLimit < 0 {
		return engine.Errorf(ErrArgument, op, "the memory limit cannot be negative")
	}
	if s.cpu.Threads < 0 || s.cpu.Threads > maxCPUThreads {
		return engine.Errorf(ErrArgument, op, "CPUThreads must be 0 to %d, not %d", maxCPUThreads, s.cpu.Threads)
	}
	if err := s.settle(); err != nil {
		return engine.Errorf(ErrArgument, op, "%v", err)
	}
	return nil
}

// Open opens a GPU: by default the fastest, with its own limits and every feature useful to compute.
func Open(ctx context.Context, options ...Option) (*Device, error) {
	const op = "open"
	f := &face{turn: make(chan struct{}, 1)}
	if err := f.settings.apply(op, options); err != nil {
		return nil, err
	}
	return startUp(ctx, op, func(d *Device) { _ = d.Close() }, func() (*Device, error) {
		device, id, err := f.settings.openDriver(op)
		if err != nil {
			return nil, err
		}
		f.id = id
		d, err := engine.New(device, engine.Options{MemoryLimit: f.settings.memoryLimit, OnPrint: f.settings.onPrint, Face: f})
		if err == nil {
			d.SetAutotune(!f.settings.noAutotune)
		}
		return (*Device)(d), err
	})
}

// ID names the device's adapter. Its Index is the adapter's ordinal among those of its type.
func (d *Device) ID() DeviceID {
	f := d.face()
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.id
}

// Info describes the adapter, with the features and limits that the device has.
func (d *Device) Info() Info { return infoOf(d.ID(), d.engine().Info()) }

// Flush submits every earlier call without waiting. Work is submitted promptly without it.
func (d *Device) Flush() { d.engine().Flush() }

// Synchronize waits until all earlier work has finished. It returns the first failure on the
// current stream since that stream was last synchronized.
func (d *Device) Synchronize(ctx context.Context) error {
	s, err := d.streamFor(ctx, "synchronize")
	if err != nil {
		return err
	}
	return (*Stream)(s).Synchronize(ctx)
}

// Stats are a device's counters.
type Stats struct {
	// LiveBytes is the total size of the buffers that have not been closed, and LiveBuffers their number.
	LiveBytes, LiveBuffers int
	// PooledBytes is the memory kept for reuse, and StagingBytes that kept for transfers.
	PooledBytes, StagingBytes int
	// Dispatches, Submits and Compiles count from when the device was opened.
	Dispatches, Submits, Compiles int
}

// Stats returns the counters as of all earlier calls. It does not wait for the GPU.
func (d *Device) Stats(ctx context.Context) (Stats, error) {
	return await(ctx, d, "stats", nil, func(done func(Stats, error)) error {
		d.engine().Stats(func(s engine.Stats) { done(Stats(s), nil) })
		return nil
	})
}

// Profile is GPU time by kernel.
type Profile struct {
	// Timed is false when the adapter has no timestamp queries. Dispatches are still counted.
	Timed bool
	// Total is the sum of the kernels' times.
	Total time.Duration
	// Kernels are ordered by time, longest first.
	Kernels []KernelTime
}

// KernelTime is the GPU time of the kernels with one label.
type KernelTime struct {
	Label      string
	Dispatches int
	Time       time.Duration
}

// Profile times every dispatch that the device accepts while f runs.
func (d *Device) Profile(ctx context.Context, f func() error) (profile Profile, err error) {
	s, err := d.streamFor(ctx, "profile")
	if err != nil {
		return profile, err
	}
	profiler, err := s.StartProfile()
	if err != nil {
		return profile, err
	}
	stopped := false
	defer func() {
		if !stopped {
			_ = profiler.Stop(func(engine.Profile, error) {}) // it fails only if the device has ended
		}
	}()
	if err := f(); err != nil {
		return profile, err
	}
	timed, err := await(ctx, d, "profile", nil, func(done func(engine.Profile, error)) error {
		stopped = true
		return profiler.Stop(done)
	})
	profile.Timed, profile.Total = timed.Timed, timed.Total
	for _, kernel := range timed.Kernels {
		profile.Kernels = append(profile.Kernels, KernelTime(kernel))
	}
	return profile, err
}

// Lost returns a channel that is closed when the device is lost or closed. After [Device.Recover]
// it returns a new one.
func (d *Device) Lost() <-chan struct{} {
	ended, _ := d.engine().Ended()
	return ended
}

// Err returns why the device refuses calls, or nil if it does not.
func (d *Device) Err() error { return d.engine().Check("device") }

// Recover replaces a lost device, and does nothing if it is not lost. Kernels work again. Buffers
// made with [Restore] are refilled; the others cannot be read until all of them is written.
//
// options add to those given to Open. The memory limit stays as it was.
func (d *Device) Recover(ctx context.Context, options ...Option) error {
	const op = "recover"
	f := d.face()
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	// A loss that has only just happened is not known yet; waiting for the GPU finds it out.
	if err := awaitError(ctx, d, op, d.engine().NewStream().Synchronize); !errors.Is(err, ErrDeviceLost) {
		return err
	}
	f.mu.Lock()
	old, next := f.settings, f.settings
	f.mu.Unlock()
	if err := next.apply(op, options); err != nil {
		return err
	}
	if old.adopted(&next.platformSettings) {
		return engine.Errorf(ErrArgument, op, "the lost device was your own: pass a new one")
	}
	device, err := startUp(ctx, op, driver.Device.Close, func() (driver.Device, error) {
		device, id, err := next.openDriver(op)
		if err == nil {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.settings, f.id = next, id
		}
		return device, err
	})
	if err != nil {
		return err
	}
	// Once the driver is open, stopping halfway would leave buffers unrestored for good.
	buffers, err := await(context.WithoutCancel(ctx), d, op, nil, func(done func([]*engine.Buffer, error)) error {
		d.engine().Reconnect(device, done)
		return nil
	})
	if err != nil {
		return err
	}
	return d.restore(ctx, buffers)
}

func (d *Device) restore(ctx context.Context, buffers []*engine.Buffer) error {
	s := d.CurrentStream(ctx).engine()
	ctx = WithStream(ctx, (*Stream)(s.Restoring()))
	var failures []error
	for _, b := range buffers {
		// A callback may panic.
		defer s.EndRestore(b)
	}
	for _, b := range buffers {
		failures = append(failures, b.Spec().Restore.(func(context.Context, *Buffer) error)(ctx, (*Buffer)(b)))
		s.EndRestore(b)
	}
	return errors.Join(failures...)
}

// Close refuses later calls, waits for earlier ones, and frees all that was made on the device.
// A service must not call it. The CPU device ends a kernel that runs on for two seconds more.
func (d *Device) Close() error {
	closed := make(chan struct{})
	// Work that is still upstream was accepted too.
	d.engine().Post(engine.Upstream, "close", func() error { return nil }, func(error) {
		d.engine().Close(func() { close(closed) })
	})
	<-closed
	return nil
}
