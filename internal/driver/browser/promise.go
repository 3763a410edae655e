//go:build js

package browser

import (
	"errors"
	"fmt"
	"syscall/js"

	"github.com/hack-pad/safejs"

	"example.com/weft/internal/driver"
)

var (
	object       = js.Global().Get("Object")
	array        = js.Global().Get("Array")
	promise      = js.Global().Get("Promise")
	setTimeout   = js.Global().Get("setTimeout")
	clearTimeout = js.Global().Get("clearTimeout")
	uint8Array   = js.Global().Get("Uint8Array")
)

// dict is a JavaScript object literal. Building one is too slow for a hot path.
type dict = map[string]any

// call is for a method that is expected to throw now and then.
func call(v js.Value, method string, args ...any) (js.Value, error) {
	result, err := safejs.Safe(v).Call(method, args...)
	if thrown := (js.Error{}); errors.As(err, &thrown) {
		err = errorOf(thrown.Value)
	}
	return safejs.Unsafe(result), err
}

// guard, deferred, turns what JavaScript threw into *err. It is far cheaper than safejs on every call.
func guard(err *error) {
	switch thrown := recover().(type) {
	case nil:
	case js.Error:
		*err = errorOf(thrown.Value)
	default:
		panic(thrown)
	}
}

// errorOf converts an exception or a GPUError.
func errorOf(v js.Value) error {
	message := js.Global().Call("String", v).String()
	if v.Truthy() && v.InstanceOf(object) && v.Get("message").Truthy() {
		message = v.Get("message").String()
	}
	if isA(v, "GPUOutOfMemoryError") {
		return fmt.Errorf("%w: %s", driver.ErrOutOfMemory, message)
	}
	return errors.New(message)
}

// classOf goes by the constructor's name, because in Node WebGPU's classes are not globals.
func classOf(v js.Value) string {
	if constructor := object.Invoke(v).Get("constructor"); constructor.Truthy() {
		return constructor.Get("name").String()
	}
	return ""
}

func isA(v js.Value, class string) bool { return classOf(v) == class }

// once returns a function for JavaScript to call at most once.
func once(f func(js.Value)) js.Func {
	var callback js.Func
	callback = js.FuncOf(func(_ js.Value, args []js.Value) any {
		callback.Release()
		f(append(args, js.Undefined())[0])
		return nil
	})
	return callback
}

// settle calls f with a promise's value, or with its reason and false.
func settle(p js.Value, f func(result js.Value, ok bool)) {
	var fulfilled js.Func
	fulfilled = js.FuncOf(func(this js.Value, args []js.Value) any {
		fulfilled.Release()
		f(args[0], this.IsUndefined())
		return nil
	})
	// One Go function serves both outcomes: a bound this marks the rejection.
	p.Call("then", fulfilled, fulfilled.Call("bind", true))
}

// await blocks the goroutine, so it must not be called from a JavaScript callback.
func await(p js.Value, err error) (js.Value, error) {
	if err != nil {
		return js.Undefined(), err
	}
	settled := make(chan js.Value, 1)
	settle(promise.Call("resolve", p), func(result js.Value, ok bool) {
		if !ok {
			err = errorOf(result)
		}
		settled <- result
	})
	result := <-settled
	return result, err
}

// method returns a function that calls one of sample's methods on its first argument. Invoking it skips
// decoding the method's name on every call.
func method(sample js.Value, name string) js.Value {
	f := sample.Get(name)
	return f.Get("call").Call("bind", f)
}
