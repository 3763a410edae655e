package tensor_test

import "syscall/js"

// replaceTuningStore gives the test a store that holds the text, and returns a function that reads it.
func (r rig) replaceTuningStore(text string) func() string {
	const key = "weft-tuning"
	storage := js.Global().Get("localStorage")
	storage.Call("setItem", key, text)
	r.Cleanup(func() { storage.Call("removeItem", key) })
	return func() string { return storage.Call("getItem", key).String() }
}
