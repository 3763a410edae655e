//go:build js

package browser

import (
	"fmt"
	"syscall/js"
	"time"

	"example.com/weft/internal/driver"
)

// batchDelay is long enough that a loop of small readbacks does not pay for a timer each.
const batchDelay = 4 * time.Millisecond

type device struct {
	value, queue js.Value
	info         driver.Info
	owned        bool
	// relay is nil under the stock wasm_exec.js, and nudger otherwise.
	relay  *Relay
	nudger *nudger
	onLost func(error)
	lost   error

	// scopes are the popped error scopes that the next Submit must also wait for.
	scopes  []js.Value
	methods methods
	// bytes and offsets carry data out of Go's heap.
	bytes, offsets, offsetBytes js.Value
	offsetsSize                 int

	identities   js.Value
	lastIdentity uint64

	spareImages    []*image
	expiringImages bool
}

func newDevice(value js.Value, info driver.Info, owned bool, relay *Relay) *device {
	d := &device{
		value: value, queue: value.Get("queue"), info: info, owned: owned, relay: relay, methods: bindMethods(value),
		identities: js.Global().Get("WeakMap").New(),
	}
	if relay == nil {
		d.nudger = newNudger(d.Poll, info.Software)
	}
	settle(value.Get("lost"), func(why js.Value, _ bool) {
		d.lost = fmt.Errorf("%w (%s: %s)", driver.ErrLost, why.Get("reason").String(), why.Get("message").String())
		if d.onLost != nil {
			d.onLost(d.lost)
		}
	})
	return d
}

func (d *device) Info() driver.Info        { return d.info }
func (d *device) TickNanoseconds() float64 { return 1 }

func (d *device) OnLost(f func(error)) {
	d.onLost = f
	if d.lost != nil {
		f(d.lost)
	}
}

func (d *device) After(delay time.Duration, f func()) { After(delay, f) }

// After is [driver.Device.After] on the host's own timers.
func After(delay time.Duration, f func()) {
	timer := setTimeout.Invoke(once(func(js.Value) { f() }), delay.Milliseconds())
	// Node's timers are objects, and keep the process alive.
	if delay > batchDelay && timer.Type() == js.TypeObject {
		timer.Call("unref")
	}
}

func (d *device) Poll() { d.methods.submit.Invoke(d.queue, array.New()) }

func (d *device) Close() {
	d.onLost = nil
	d.dropImages(func(*image) bool { return true })
	if d.nudger != nil {
		d.nudger.close()
	}
	if d.owned {
		d.value.Call("destroy")
	}
}

// scoped runs f inside error scopes, and returns their promises. A scope is never left open across a
// return to the page, which may share the device and have scopes of its own.
func (d *device) scoped(f func(), filters ...js.Value) (scopes []js.Value, err error) {
	defer guard(&err)
	for _, filter := range filters {
		d.methods.pushErrorScope.Invoke(d.value, filter)
	}
	defer func() {
		for range filters {
			scopes = append(scopes, d.methods.popErrorScope.Invoke(d.value))
		}
	}()
	f()
	return scopes, nil
}

// checked runs f, and has the next Submit report what it got wrong.
func (d *device) checked(f func()) error {
	scopes, err := d.scoped(f, validation, outOfMemory)
	d.scopes = append(d.scopes, scopes...)
	return err
}

var (
	validation  = js.ValueOf("validation")
	outOfMemory = js.ValueOf("out-of-memory")
	internal    = js.ValueOf("internal")
)

// report waits for error scopes and for other promises, and gives done the first error.
func (d *device) report(scopes, others []js.Value, done func(error)) {
	all := make([]any, 0, len(scopes)+len(others))
	for _, p := range scopes {
		all = append(all, p)
	}
	for _, p := range others {
		all = append(all, p)
	}
	settle(promise.Call("all", array.Call("of", all...)), func(results js.Value, ok bool) {
		if !ok {
			d.reportRejection(errorOf(results), done)
			return
		}
		for i := range scopes {
			if problem := results.Index(i); problem.Truthy() {
				done(errorOf(problem))
				return
			}
		}
		done(d.lost)
	})
}

// reportRejection waits a little: a dying device rejects promises just before it says that it is lost.
func (d *device) reportRejection(err error, done func(error)) {
	const graceMilliseconds = 250
	setTimeout.Invoke(once(func(js.Value) {
		if d.lost != nil {
			err = d.lost
		}
		done(err)
	}), graceMilliseconds)
}

// resource is an object that the garbage collector frees.
type resource struct {
	value js.Value
	slot  slot
}

func (r *resource) Release() { r.slot.free() }

// destroyable is an object that holds GPU memory until it is destroyed.
type destroyable struct{ value js.Value }

func (r *destroyable) Release() { r.value.Call("destroy") }

func (d *device) CreateTimestamps(count int) (driver.Resource, error) {
	queries := &destroyable{}
	return queries, d.checked(func() {
		queries.value = d.value.Call("createQuerySet", dict{"type": "timestamp", "count": count})
	})
}
