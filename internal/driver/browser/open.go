//go:build js

package browser

import (
	"errors"
	"strings"
	"syscall/js"

	"example.com/weft/internal/driver"
)

// Adapter is a GPUAdapter. It can open one device.
type Adapter struct {
	value js.Value
	// opening is the promise of that device, if the loader has asked for it.
	opening js.Value
}

// RequestAdapter asks for the fastest adapter, or for the one that needs least power.
func RequestAdapter(lowPower bool) (Adapter, error) {
	// Older phones have only compatibility mode.
	return requestAdapter(lowPower, "core", "compatibility")
}

// AwaitAdapter is RequestAdapter after the requests of js/early.ts, which are for the core level.
func AwaitAdapter(lowPower bool, early js.Value) (Adapter, error) {
	adapter, err := await(early.Get("adapter"), nil)
	if err != nil || adapter.Truthy() {
		return Adapter{value: adapter, opening: early.Get("device")}, err
	}
	return requestAdapter(lowPower, "compatibility")
}

func requestAdapter(lowPower bool, levels ...string) (Adapter, error) {
	powerPreference := "high-performance"
	if lowPower {
		powerPreference = "low-power"
	}
	navigator := js.Global().Get("navigator")
	if !navigator.Truthy() || !navigator.Get("gpu").Truthy() {
		if secure := js.Global().Get("isSecureContext"); !secure.IsUndefined() && !secure.Truthy() {
			return Adapter{}, errors.New("WebGPU needs a secure page: serve it over https, or from localhost")
		}
		return Adapter{}, errors.New("this browser has no WebGPU: use a current Chrome, Edge, Firefox or Safari")
	}
	for _, level := range levels {
		adapter, err := await(call(navigator.Get("gpu"), "requestAdapter", dict{"powerPreference": powerPreference, "featureLevel": level}))
		if err != nil || adapter.Truthy() {
			return Adapter{value: adapter}, err
		}
	}
	return Adapter{}, errors.New("the browser offers no WebGPU adapter: turn on its hardware acceleration, or update the graphics driver")
}

// Info describes the adapter.
func (a Adapter) Info() driver.Info { return describe(a.value, a.value.Get("info")) }

// Open gives the adapter's device. relay may be nil.
func (a Adapter) Open(relay *Relay) (driver.Device, error) {
	value, err := await(a.requestDevice())
	if err != nil {
		return nil, err
	}
	return start(value, a.value.Get("info"), true, relay), nil
}

// requestDevice asks for the adapter's own limits, not WebGPU's defaults. So does js/early.ts.
func (a Adapter) requestDevice() (js.Value, error) {
	if !a.opening.IsUndefined() {
		return a.opening, nil
	}
	var features []any
	for _, feature := range WantedFeatures {
		if a.value.Get("features").Call("has", feature).Bool() {
			features = append(features, feature)
		}
	}
	limits, offered := dict{}, a.value.Get("limits")
	for _, name := range stringsOf(object.Call("keys", object.Call("getPrototypeOf", offered))) {
		if limit := offered.Get(name); limit.Type() == js.TypeNumber {
			limits[name] = limit
		}
	}
	return call(a.value, "requestDevice", dict{"label": "weft", "requiredFeatures": features, "requiredLimits": limits})
}

// Adopt runs on the page's own GPUDevice, and never destroys it. relay may be nil.
func Adopt(value js.Value, relay *Relay) (driver.Device, error) {
	if !isA(value, "GPUDevice") {
		return nil, errors.Join(errors.New("device must be a GPUDevice"), driver.ErrRefused)
	}
	return start(value, value.Get("adapterInfo"), false, relay), nil
}

func start(value, about js.Value, owned bool, relay *Relay) *device {
	d := newDevice(value, describe(value, about), owned, relay)
	d.info.Matrices = d.findMatrices(about)
	return d
}

func stringsOf(iterable js.Value) []string {
	list := array.Call("from", iterable)
	texts := make([]string, list.Length())
	for i := range texts {
		texts[i] = list.Index(i).String()
	}
	return texts
}

// describe takes an adapter or a device, and a GPUAdapterInfo if there is one.
func describe(owner, about js.Value) driver.Info {
	if !about.Truthy() {
		about = object.New()
	}
	text := func(name string) string {
		if v := about.Get(name); v.Truthy() {
			return v.String()
		}
		return ""
	}
	info := driver.Info{
		Vendor: text("vendor"), Architecture: text("architecture"), Description: text("description"), Backend: "webgpu",
		Features:      stringsOf(array.Call("from", owner.Get("features")).Call("sort")),
		Software:      about.Get("isFallbackAdapter").Truthy() || text("architecture") == "swiftshader",
		MappedUploads: true, BatchDelay: batchDelay,
	}
	for _, limit := range driver.Named(&info.Limits) {
		*limit.Value = owner.Get("limits").Get(limit.Name).Int()
	}
	// Firefox looks for finished work every 100 ms, and on each submit.
	if navigator := js.Global().Get("navigator"); navigator.Truthy() && strings.Contains(navigator.Get("userAgent").String(), "Firefox/") {
		info.PollEvery = 1000
	}
	return info
}
