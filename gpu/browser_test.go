//go:build js

package gpu_test

import (
	"syscall/js"
	"testing"
	"time"

	"example.com/weft/internal/engine"
)

// intercept has before see the arguments of each call of a method, on devices that are opened afterwards.
func intercept(t *testing.T, class, method string, before func(args []js.Value), after func(result js.Value) js.Value) {
	prototype := js.Global().Get(class).Get("prototype")
	original := prototype.Get(method)
	replacement := js.FuncOf(func(this js.Value, args []js.Value) any {
		before(args)
		passed := []any{this}
		for _, arg := range args {
			passed = append(passed, arg)
		}
		return after(original.Call("call", passed...))
	})
	prototype.Set(method, replacement)
	t.Cleanup(func() { prototype.Set(method, original) })
}

// delay keeps a method's promises pending until finish is called.
func delay(t *testing.T, class, method string) (finish func()) {
	promise := js.Global().Get("Promise")
	gate := promise.Call("withResolvers")
	first := js.FuncOf(func(_ js.Value, args []js.Value) any { return args[0].Index(0) })
	intercept(t, class, method, func([]js.Value) {}, func(result js.Value) js.Value {
		return promise.Call("all", []any{result, gate.Get("promise")}).Call("then", first)
	})
	return func() { gate.Call("resolve") }
}

func TestTheQueueIsNudgedOnlyWhileTheGPUIsAwaited(t *testing.T) {
	nudges := 0
	intercept(t, "GPUQueue", "submit", func(args []js.Value) {
		if args[0].Length() == 0 {
			nudges++
		}
	}, func(result js.Value) js.Value { return result })
	compiled, mapped := delay(t, "GPUDevice", "createComputePipelineAsync"), delay(t, "GPUBuffer", "mapAsync")
	// Without its description the adapter is not known as software, which gets only timers.
	object, adapter := js.Global().Get("Object"), js.Global().Get("GPUAdapter").Get("prototype")
	defer object.Call("defineProperty", adapter, "info", object.Call("getOwnPropertyDescriptor", adapter, "info"))
	object.Call("defineProperty", adapter, "info", map[string]any{"value": nil})
	r := open(t)
	quiet := func(when string) {
		before := nudges
		if time.Sleep(100 * time.Millisecond); nudges != before {
			t.Errorf("it is nudged %s", when)
		}
	}
	pending := r.startReading(r.runChain(chain(r.shader(sumSource), 2, 8), upload(r, []int32{1, 2})))
	quiet("while it waits for the compiler")
	compiled()
	r.eventually("it is nudged", func() bool { return nudges >= 5 })
	mapped()
	r.ok(<-pending)
	quiet("afterwards")
}

func TestWorkOnThePagesBuffersIsNotHeld(t *testing.T) {
	defer delay(t, "GPUDevice", "createComputePipelineAsync")()
	r := open(t)
	x, shared := upload(r, []int32{1, 2}), upload(r, []int32{3, 4})
	r.ok(r.stream().Expose((*engine.Buffer)(shared), func(_ any, err error) { r.ok(err) }))
	holds[int32](r, r.runChain(chain(r.shader(sumSource), 2, 8), shared), 9, 12)
	r.ok(r.Copy(t.Context(), r.runChain(chain(r.shader(sumSource), 2, 8), x), shared))
	holds[int32](r, shared, 3, 6)
}
