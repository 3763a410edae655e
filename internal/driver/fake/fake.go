// Package fake is a driver for tests. It passes calls on to a real driver, so that results can be
// checked, and makes chosen ones fail.
package fake

import (
	"errors"
	"slices"
	"sync"
	"time"

	"example.com/weft/internal/driver"
)

// ErrInjected is the cause of every injected failure.
var ErrInjected = errors.New("injected fault")

// Mode is how a call fails.
type Mode int

// The modes.
const (
	Refuse Mode = iota // the call returns an error
	Late               // the call seems to work, and its callback reports an error, as in a browser
	Panic              // the call panics
	Lose               // the device is lost during the call
)

// Device wraps a real driver. Set its exported fields before it is used.
type Device struct {
	driver.Device
	// FailAt is the number of the call that fails, counting from 1.
	FailAt int
	Mode   Mode
	// Memory, if positive, is how many bytes of buffers fit.
	Memory int
	// Edit, if set, changes what the device says of itself.
	Edit func(*driver.Info)

	mu        sync.Mutex // guards the fields below
	counts    Counts
	lost      bool
	onLost    func(error)
	held      []func()
	holding   bool
	poisoned  bool // the next Submit must fail
	verdicts  []func()
	compiling bool // verdicts are being held
	timers    []func()
}

// Counts are what the device has seen.
type Counts struct {
	Calls, Polls int
	// These count the calls that make such a thing.
	Buffers, BindGroups, Pipelines, Submits int
	// Hurried counts the calls of HurryPipeline, and Written the bytes given to WriteBuffer.
	Hurried, Written int
	Resources, Bytes int // live ones
	Closed           bool
}

// Counts returns the counts so far.
func (d *Device) Counts() Counts {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.counts
}

func (d *Device) update(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f()
}

// FailNext makes the next call the one that fails.
func (d *Device) FailNext() { d.update(func() { d.FailAt = d.counts.Calls + 1 }) }

// Lose loses the device: no callback fires again.
func (d *Device) Lose() {
	var onLost func(error)
	d.update(func() { d.lost, onLost = true, d.onLost })
	if onLost != nil {
		onLost(driver.ErrLost)
	}
}

// Stall keeps submitted work from finishing until resume is called.
func (d *Device) Stall() (resume func()) {
	d.update(func() { d.holding = true })
	return func() {
		var held []func()
		d.update(func() { d.holding, held, d.held = false, d.held, nil })
		for _, f := range held {
			f()
		}
	}
}

// StallCompiles keeps background pipelines from getting their verdicts until resume is called.
func (d *Device) StallCompiles() (resume func()) {
	d.update(func() { d.compiling = true })
	return func() {
		var verdicts []func()
		d.update(func() { d.compiling, verdicts, d.verdicts = false, d.verdicts, nil })
		// Last first: compiles may finish in any order.
		for _, f := range slices.Backward(verdicts) {
			f()
		}
	}
}

// After implements [driver.Device]. A delay of a second or more ends only in [Device.PassTime].
func (d *Device) After(delay time.Duration, f func()) {
	if delay < time.Second {
		d.Device.After(delay, f)
	} else {
		d.update(func() { d.timers = append(d.timers, f) })
	}
}

// PassTime ends the long delays that have begun, and reports whether there were any.
func (d *Device) PassTime() bool {
	var timers []func()
	d.update(func() { timers, d.timers = d.timers, nil })
	for _, f := range timers {
		f()
	}
	return len(timers) > 0
}

// next counts a call. It returns an error if the call should return one, and late if its callback should.
func (d *Device) next() (late bool, err error) {
	var due bool
	d.update(func() {
		d.counts.Calls++
		due = d.counts.Calls == d.FailAt
	})
	switch {
	case !due:
		return false, nil
	case d.Mode == Panic:
		panic(ErrInjected)
	case d.Mode == Lose:
		d.Lose()
		return false, nil
	case d.Mode == Late:
		return true, nil
	}
	return false, ErrInjected
}

func (d *Device) callback(f func(error), late bool) func(error) {
	return func(err error) {
		if late {
			err = ErrInjected
		}
		var silent bool
		d.update(func() { silent = d.lost })
		if !silent {
			f(err)
		}
	}
}

// Info implements [driver.Device].
func (d *Device) Info() driver.Info {
	info := d.Device.Info()
	if d.Edit != nil {
		d.Edit(&info)
	}
	return info
}

// OnLost implements [driver.Device].
func (d *Device) OnLost(f func(error)) {
	var lost bool
	d.update(func() { d.onLost, lost = f, d.lost })
	if lost {
		f(driver.ErrLost)
	}
}

// Poll implements [driver.Device].
func (d *Device) Poll() {
	d.update(func() { d.counts.Polls++ })
	d.Device.Poll()
}

// Close implements [driver.Device].
func (d *Device) Close() {
	d.Device.Close()
	d.update(func() { d.counts.Closed = true })
}

// object is any resource. An invalid one spoils what uses it, as in WebGPU.
type object struct {
	device  *Device
	inner   driver.Resource
	size    int
	invalid bool
}

func (d *Device) track(inner driver.Resource, size int, invalid bool) *object {
	d.update(func() {
		d.counts.Resources++
		d.counts.Bytes += size
	})
	return &object{d, inner, size, invalid}
}

func (o *object) Release() {
	o.inner.Release()
	o.device.update(func() {
		o.device.counts.Resources--
		o.device.counts.Bytes -= o.size
	})
}

func (o *object) Read(to driver.Memory) error {
	if late, err := o.device.next(); late || err != nil {
		return ErrInjected
	}
	return o.inner.(driver.Buffer).Read(to)
}

func (o *object) Write(from driver.Memory) error {
	if late, err := o.device.next(); late || err != nil {
		return ErrInjected
	}
	return o.inner.(driver.Buffer).Write(from)
}

// unwrap returns the real resource, and notes in *invalid whether it is spoilt.
func unwrap[T driver.Resource](r T, invalid *bool) T {
	o, ok := any(r).(*object)
	if !ok {
		return r
	}
	*invalid = *invalid || o.invalid
	return o.inner.(T)
}

// CreateBuffer implements [driver.Device].
func (d *Device) CreateBuffer(size int, usage driver.Usage, verdict func(error)) (driver.Buffer, error) {
	d.update(func() { d.counts.Buffers++ })
	late, err := d.next()
	if err != nil {
		return nil, err
	}
	if d.Memory > 0 && d.Counts().Bytes+size > d.Memory {
		if d.Mode != Late {
			return nil, driver.ErrOutOfMemory
		}
		inner, err := d.Device.CreateBuffer(size, usage, func(error) { verdict(driver.ErrOutOfMemory) })
		return d.track(inner, 0, true), err
	}
	inner, err := d.Device.CreateBuffer(size, usage, d.callback(verdict, late))
	if err != nil {
		return nil, err
	}
	return d.track(inner, size, late), nil
}

// CreatePipeline implements [driver.Device].
func (d *Device) CreatePipeline(desc driver.PipelineDescriptor, verdict func(error)) (driver.Pipeline, error) {
	d.update(func() { d.counts.Pipelines++ })
	late, err := d.next()
	if err != nil {
		return nil, err
	}
	verdict = d.callback(verdict, late)
	inner, err := d.Device.CreatePipeline(desc, func(err error) {
		var stalled bool
		d.update(func() {
			stalled = d.compiling && desc.Background
			if stalled {
				d.verdicts = append(d.verdicts, func() { verdict(err) })
			}
		})
		if !stalled {
			verdict(err)
		}
	})
	if err != nil {
		return nil, err
	}
	return d.track(inner, 0, late), nil
}

// HurryPipeline implements [driver.Device].
func (d *Device) HurryPipeline(pipeline driver.Pipeline) error {
	d.update(func() { d.counts.Hurried++ })
	if late, err := d.next(); late || err != nil {
		return ErrInjected
	}
	return d.Device.HurryPipeline(unwrap(pipeline, new(bool)))
}

// CreateBindGroup implements [driver.Device].
func (d *Device) CreateBindGroup(pipeline driver.Pipeline, group int, entries []driver.Entry) (driver.Resource, error) {
	d.update(func() { d.counts.BindGroups++ })
	invalid, err := d.next()
	if err != nil {
		return nil, err
	}
	entries = slices.Clone(entries)
	for i := range entries {
		entries[i].Buffer = unwrap(entries[i].Buffer, &invalid)
	}
	// As in WebGPU, a group needs only the layout, which a bad shader does not spoil.
	inner, err := d.Device.CreateBindGroup(unwrap(pipeline, new(bool)), group, entries)
	if err != nil {
		return nil, err
	}
	return d.track(inner, 0, invalid), nil
}

// CreateTimestamps implements [driver.Device].
func (d *Device) CreateTimestamps(count int) (driver.Resource, error) {
	late, err := d.next()
	if err != nil {
		return nil, err
	}
	inner, err := d.Device.CreateTimestamps(count)
	if err != nil {
		return nil, err
	}
	return d.track(inner, 0, late), nil
}

// WriteBuffer implements [driver.Device].
func (d *Device) WriteBuffer(to driver.Buffer, offset int, data driver.Memory) error {
	d.update(func() { d.counts.Written += data.Len() })
	invalid, err := d.next()
	to = unwrap(to, &invalid)
	if err != nil || invalid {
		d.poisoned = d.poisoned || invalid
		return err
	}
	return d.Device.WriteBuffer(to, offset, data)
}

// Submit implements [driver.Device].
func (d *Device) Submit(batch *driver.Batch, done func(error)) error {
	d.update(func() { d.counts.Submits++ })
	invalid, err := d.next()
	invalid, d.poisoned = invalid || d.poisoned, false
	if err != nil {
		return err
	}
	inner := &driver.Batch{Offsets: batch.Offsets, Ring: unwrap(batch.Ring, &invalid), RingData: batch.RingData}
	for _, c := range batch.Commands {
		c.Resource, c.From, c.To = unwrap(c.Resource, &invalid), unwrap(c.From, &invalid), unwrap(c.To, &invalid)
		inner.Commands = append(inner.Commands, c)
	}
	for _, m := range batch.Maps {
		inner.Maps = append(inner.Maps, driver.Mapping{Buffer: unwrap(m.Buffer, &invalid), Size: m.Size})
	}
	if invalid {
		inner.Commands = nil
	}
	done = d.callback(done, invalid)
	return d.Device.Submit(inner, func(err error) {
		var holding bool
		d.update(func() {
			holding = d.holding
			if holding {
				d.held = append(d.held, func() { done(err) })
			}
		})
		if !holding {
			done(err)
		}
	})
}
