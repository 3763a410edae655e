package engine

import (
	"context"
	"runtime"
	"sync"
)

// Stage is one of the two steps that work takes through a device.
type Stage int

// The stages.
const (
	Downstream Stage = iota // dispatches work
	Upstream                // produces work
)

// Inline reports whether stages run on their caller's goroutine. A page has one thread, so a
// hand-over would cost time and gain none.
const Inline = runtime.GOOS == "js"

// A job is one call on a stage.
type job interface {
	run()
	// panicked is told what run panicked with.
	panicked(value any)
}

// runner runs a stage's jobs one at a time, in order.
type runner struct {
	// mu guards the fields below. On the downstream runner it also guards every disposed flag, so that
	// checking a call and queueing it are one step. It is never held while a job runs.
	mu      sync.Mutex
	queue   []job
	spare   []job
	running bool
	// backlog is the weight of the jobs in queue.
	backlog int
}

func (r *runner) post(j job) {
	r.mu.Lock()
	r.postAndUnlock(j, 1)
}

func (r *runner) postAndUnlock(j job, weight int) {
	r.queue = append(r.queue, j)
	r.backlog += weight
	idle := !r.running
	r.running = true
	r.mu.Unlock()
	if idle && Inline {
		r.drain()
	} else if idle {
		go r.drain()
	}
}

func (r *runner) drain() {
	r.mu.Lock()
	for len(r.queue) > 0 {
		jobs := r.queue
		r.queue, r.spare, r.backlog = r.spare, nil, 0
		r.mu.Unlock()
		for i, j := range jobs {
			jobs[i] = nil
			runAlone(j)
		}
		r.mu.Lock()
		r.spare = jobs[:0]
	}
	r.running = false
	r.mu.Unlock()
}

func runAlone(j job) {
	defer func() {
		if value := recover(); value != nil {
			j.panicked(value)
		}
	}()
	j.run()
}

// task is a job made of functions.
type task struct {
	op   string
	do   func()
	fail func(error)
}

func (t *task) run()               { t.do() }
func (t *task) panicked(value any) { t.fail(Recovered(t.op, value)) }

// Post runs f on a stage, after all that was posted there before, and gives its result to done.
// A panic in f is its result.
func (d *Device) Post(stage Stage, op string, f func() error, done func(error)) {
	d.runners[stage].post(&task{op, func() { done(f()) }, done})
}

// later runs the engine's own bookkeeping downstream. A panic there leaves its state unknown, so
// the device is given up rather than trusted.
func (d *Device) later(f func()) { d.runners[Downstream].post(d.chore(f)) }

func (d *Device) chore(f func()) job {
	return &task{"runtime", f, func(err error) { d.recorder.lose(err) }}
}

type stageKey struct{ device *Device }

// OnStage returns a context that says that its holder runs on a stage of d.
func (d *Device) OnStage(ctx context.Context, stage Stage) context.Context {
	return context.WithValue(ctx, stageKey{d}, stage)
}

// StageOf returns what [Device.OnStage] put in ctx.
func (d *Device) StageOf(ctx context.Context) (stage Stage, inside bool) {
	stage, inside = ctx.Value(stageKey{d}).(Stage)
	return stage, inside
}

// Local holds one value a device, made on first use.
type Local[T any] struct{ _ byte }

type localValue[T any] struct {
	once  sync.Once
	value T
}

// Get returns the device's value, calling create if it has none yet.
func (l *Local[T]) Get(d *Device, create func() T) T {
	d.mu.Lock()
	slot, ok := d.locals[l].(*localValue[T])
	if !ok {
		slot = &localValue[T]{}
		d.locals[l] = slot
	}
	d.mu.Unlock()
	slot.once.Do(func() { slot.value = create() })
	return slot.value
}
