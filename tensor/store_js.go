package tensor

import "github.com/hack-pad/safejs"

// A Go program in a page keeps its tuning results in localStorage, which unlike IndexedDB can be read
// without blocking. They are only a cache, so a store that is missing or refuses is no error.

const tuningKey = "weft-tuning"

func callStorage(method string, args ...any) (safejs.Value, error) {
	// Merely reading the property throws where storage is forbidden, and only a call can catch that.
	reflect, err := safejs.Global().Get("Reflect")
	if err != nil {
		return reflect, err
	}
	storage, err := reflect.Call("get", safejs.Global(), "localStorage")
	if err != nil {
		return storage, err
	}
	return storage.Call(method, args...)
}

func loadTuning() string {
	stored, err := callStorage("getItem", tuningKey)
	if err != nil {
		return ""
	}
	text, _ := stored.String()
	return text
}

func saveTuning(results string) { _, _ = callStorage("setItem", tuningKey, results) }
