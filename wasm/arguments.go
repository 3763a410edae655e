//go:build js

package main

import (
	"math"
	"runtime"
	"syscall/js"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
)

// arguments reads a call's arguments in order. JavaScript has checked their types.
type arguments struct {
	op               string
	number, referent int
	wake             bool
	snapshots        []*engine.Buffer
	tensorArguments
}

// refusal is the panic that ends a call whose arguments cannot be decoded.
type refusal struct{ error }

func (a *arguments) float() float64 {
	a.number++
	return frame[a.number-1]
}

// int reads NaN, which stands for "not given", as engine.Rest.
func (a *arguments) int() int {
	f := frame[a.number]
	if a.number++; math.IsNaN(f) {
		return engine.Rest
	}
	return int(f)
}

func (a *arguments) bool() bool { return a.float() != 0 }

// ints reads a count and then that many, or nil if the count is -1.
func (a *arguments) ints() []int {
	count := a.int()
	if count < 0 {
		return nil
	}
	list := make([]int, count)
	for i := range list {
		list[i] = a.int()
	}
	return list
}

func (a *arguments) ref() js.Value {
	a.referent++
	return refs.Index(a.referent - 1)
}

func (a *arguments) string() string { return a.ref().String() }

func (a *arguments) bytes() driver.JSBytes {
	array := a.ref()
	return driver.JSBytes{Array: array, Size: array.Length()}
}

func (a *arguments) stream() *engine.Stream { return object[*engine.Stream](a) }
func (a *arguments) buffer() *engine.Buffer { return object[*engine.Buffer](a) }

// handles holds the objects that JavaScript refers to by number. 0 is no handle.
var (
	handles     = []any{nil}
	freeHandles []int
)

func newHandle(object any) int {
	if n := len(freeHandles); n > 0 {
		handle := freeHandles[n-1]
		handles[handle], freeHandles = object, freeHandles[:n-1]
		return handle
	}
	handles = append(handles, object)
	return len(handles) - 1
}

func object[T any](a *arguments) T {
	found, ok := handles[a.int()].(T)
	if !ok {
		panic(refusal{engine.Errorf(engine.Argument, a.op, "an argument is the wrong kind of object")})
	}
	return found
}

func dispose(object any) {
	if holder, holdsAnything := object.(interface{ Dispose() }); holdsAnything {
		holder.Dispose()
	}
}

func release(a *arguments) (any, error) {
	objects := make([]any, 0, 64)
	for range a.int() {
		handle := a.int()
		objects = append(objects, handles[handle])
		handles[handle], freeHandles = nil, append(freeHandles, handle)
	}
	for len(objects) > 0 {
		objects = disposeFirst(objects)
	}
	return nil, nil
}

// wakePoller lets goroutines run after the call, if d has a poller or is nil.
func (a *arguments) wakePoller(d *engine.Device) {
	a.wake = a.wake || d == nil || d.Info().PollEvery > 0
}

// promise returns a promise that start's callback settles. d is the device that it waits for, if any.
func (a *arguments) promise(d *engine.Device, start func(settle func(any, error)) error) (any, error) {
	op, parts := a.op, host.Call("withResolvers")
	a.wakePoller(d)
	err := start(func(result any, err error) {
		if err != nil {
			parts.Get("reject").Invoke(errorValue(op, err))
		} else if result == nil {
			parts.Get("resolve").Invoke()
		} else {
			parts.Get("resolve").Invoke(result)
		}
	})
	return parts.Get("promise"), err
}

// waiting counts the calls whose end a goroutine has to notice.
var waiting int

// goPromise returns a promise of what f returns on a goroutine of its own, where it may block.
func (a *arguments) goPromise(f func() (any, error)) (any, error) {
	op := a.op
	return a.promise(nil, func(settle func(any, error)) error {
		waiting++
		go func() {
			defer func() {
				waiting--
				if value := recover(); value != nil {
					settle(nil, engine.Recovered(op, value))
				}
			}()
			settle(f())
		}()
		return nil
	})
}

// now returns the result of a call that needs a stage but not the GPU. It has always run by the
// time it returns, unless the collector has paused another goroutine inside that stage.
func now(start func(settle func(any, error)) error) (result any, err error) {
	settled := false
	if err := start(func(value any, failure error) { result, err, settled = value, failure, true }); err != nil {
		return nil, err
	}
	for !settled {
		runtime.Gosched()
	}
	return result, err
}

// accepted is the result of a call that does not wait: nothing, or a promise if the caller has
// outrun the GPU.
func (a *arguments) accepted(s *engine.Stream, err error) (any, error) {
	if d := s.Device(); err == nil && d.Congested() {
		if relief[d].IsUndefined() {
			var promise any
			settled := false
			promise, err = a.promise(d, func(settle func(any, error)) error {
				d.WhenRelieved(a.op, func(error) {
					// The call was accepted; a loss is for the next one to report.
					delete(relief, d)
					settled = true
					settle(nil, nil)
				})
				return nil
			})
			if settled {
				return promise, err
			}
			relief[d] = promise.(js.Value)
		}
		return relief[d], err
	}
	return nil, err
}

// relief has the one promise that all of a congested device's callers share.
var relief = map[*engine.Device]js.Value{}
