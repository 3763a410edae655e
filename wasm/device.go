//go:build js

package main

import (
	"syscall/js"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
)

// fields makes an object of names and values. Unlike a map's, its fields keep their order.
func fields(pairs ...any) js.Value {
	object := js.Global().Get("Object").New()
	for i := 0; i < len(pairs); i += 2 {
		object.Set(pairs[i].(string), pairs[i+1])
	}
	return object
}

// JavaScript holds a device by the handle of its default stream.
func (a *arguments) device() *engine.Device { return a.stream().Device() }

var deviceOperations = []operation{
	{"release", release},
	{"growFrame", func(a *arguments) (any, error) {
		growFrame(a.int())
		return nil, nil
	}},
	{"finished", func(a *arguments) (any, error) {
		relay.Finished(a.int(), a.bool(), a.ref())
		a.wake = waiting > 0
		return nil, nil
	}},
	{"init", func(a *arguments) (any, error) {
		from := &origin{own: a.ref(), lowPower: a.bool(), early: a.ref(), backend: backend(a.int()), cpu: a.ref()}
		memoryLimit := a.int()
		return a.goPromise(func() (any, error) {
			d, err := openDevice(from, memoryLimit)
			if err != nil {
				failure := *engine.Typed("init", err)
				failure.Op = "init"
				return nil, &failure
			}
			return newHandle(d.DefaultStream()), nil
		})
	}},
	{"recover", func(a *arguments) (any, error) {
		d, own := a.device(), a.ref()
		return a.goPromise(func() (any, error) { return recoverDevice(d, own) })
	}},
	{"lost", func(a *arguments) (any, error) {
		ended, reason := a.device().Ended()
		// It is not counted as waiting: the end comes in a callback, or through dispose.
		return a.promise(nil, func(settle func(any, error)) error {
			go func() {
				<-ended
				settle(errorValue("lost", reason()), nil)
			}()
			return nil
		})
	}},
	{"dispose", func(a *arguments) (any, error) {
		closed := make(chan struct{})
		a.device().Close(func() { close(closed) })
		return a.goPromise(func() (any, error) {
			<-closed
			return nil, nil
		})
	}},
	{"info", func(a *arguments) (any, error) { return describeDevice(a.device()), nil }},
	{"device", func(a *arguments) (any, error) {
		d := a.device()
		return d.Host().Device(), d.CheckRaw(a.op)
	}},
	{"stats", func(a *arguments) (any, error) {
		return now(func(settle func(any, error)) error {
			a.device().Stats(func(stats engine.Stats) { settle(describeStats(stats), nil) })
			return nil
		})
	}},
	{"flush", func(a *arguments) (any, error) {
		d := a.device()
		d.Flush()
		return nil, d.Check(a.op)
	}},
	{"stream", func(a *arguments) (any, error) {
		s := a.device().NewStream()
		return []any{newHandle(s), s.ID()}, s.Device().Check(a.op)
	}},
	{"synchronize", func(a *arguments) (any, error) {
		s := a.stream()
		return a.promise(s.Device(), func(settle func(any, error)) error {
			return s.Synchronize(func(err error) { settle(nil, err) })
		})
	}},
	{"profile", func(a *arguments) (any, error) {
		profiler, err := a.stream().StartProfile()
		if err != nil {
			return nil, err
		}
		return newHandle(profiler), nil
	}},
	{"endProfile", func(a *arguments) (any, error) {
		return a.promise(a.device(), func(settle func(any, error)) error {
			return object[*engine.Profiler](a).Stop(func(p engine.Profile, err error) { settle(describeProfile(p), err) })
		})
	}},
}

func describeDevice(d *engine.Device) js.Value {
	info, limits := d.Info(), fields()
	for _, limit := range driver.Named(&info.Limits) {
		limits.Set(limit.Name, *limit.Value)
	}
	return fields(
		"vendor", info.Vendor, "architecture", info.Architecture, "description", info.Description,
		"backend", info.Backend, "threads", info.Threads, "software", info.Software, "features", listOf(info.Features), "limits", limits,
	)
}

func describeStats(s engine.Stats) js.Value {
	return fields(
		"liveBytes", s.LiveBytes, "liveBuffers", s.LiveBuffers, "pooledBytes", s.PooledBytes, "stagingBytes", s.StagingBytes,
		"dispatches", s.Dispatches, "submits", s.Submits, "compiles", s.Compiles,
	)
}

func describeProfile(p engine.Profile) js.Value {
	kernels := make([]any, len(p.Kernels))
	for i, k := range p.Kernels {
		kernels[i] = fields("label", k.Label, "dispatches", k.Dispatches, "ms", k.Time.Seconds()*1e3)
	}
	return fields("timed", p.Timed, "ms", p.Total.Seconds()*1e3, "kernels", kernels)
}

func listOf[T any](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}
