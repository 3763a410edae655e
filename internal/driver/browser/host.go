//go:build js

package browser

import (
	"errors"
	"fmt"
	"syscall/js"

	"example.com/weft/internal/driver"
)

// WebGPU's texture usages.
const (
	textureCopyFrom   = 1
	textureCopyTo     = 2
	textureAttachment = 16
)

const pixelFormat = "rgba8unorm"

var _ driver.Host = (*device)(nil)

func (d *device) Device() any { return d.value }

func (d *device) Identify(object any) uint64 {
	if known := d.identities.Call("get", object); known.Truthy() {
		return uint64(known.Int())
	}
	d.lastIdentity++
	d.identities.Call("set", object, d.lastIdentity)
	return d.lastIdentity
}

func (d *device) Unwrap(of driver.Buffer) any {
	b := of.(*buffer)
	b.trusted, b.exposed = false, true
	return b.value
}

func (d *device) Label(b driver.Buffer, label string) { valueOf(b).Set("label", label) }

func refusal(err error) error { return fmt.Errorf("%w: %w", driver.ErrRefused, err) }

func (d *device) Wrap(object any) (driver.Buffer, int, driver.Usage, error) {
	value, _ := object.(js.Value)
	if !isA(value, "GPUBuffer") {
		return nil, 0, 0, refusal(errors.New("only a GPUBuffer can be wrapped"))
	}
	b := &buffer{device: d, value: value, usage: driver.Usage(value.Get("usage").Int()), wrapped: true}
	return b, value.Get("size").Int(), b.usage, nil
}

type image struct {
	texture       js.Value
	width, height int
	// borrowed marks a canvas's frame.
	borrowed bool
}

func (i *image) Release() {
	if !i.borrowed {
		i.texture.Call("destroy")
	}
}

func (i *image) size() []any { return []any{i.width, i.height} }

func (i *image) rowsIn(b driver.Buffer) dict {
	return dict{"buffer": valueOf(b), "bytesPerRow": driver.RowBytes(i.width)}
}

func (d *device) LoadImage(source any, width, height int) (driver.Image, error) {
	loaded := &image{width: width, height: height}
	load := func(source any) error {
		return d.checked(func() {
			// Firefox takes no ImageData as an image, and a canvas would round its translucent pixels.
			picture := source.(js.Value)
			needsConverting := picture.Get("colorSpace").String() == "display-p3"
			if pixels := picture.Get("data"); isA(pixels, "Uint8ClampedArray") && !needsConverting {
				d.queue.Call("writeTexture", dict{"texture": loaded.texture}, pixels, dict{"bytesPerRow": 4 * width}, loaded.size())
				return
			}
			d.queue.Call("copyExternalImageToTexture", dict{"source": source}, dict{"texture": loaded.texture}, loaded.size())
		})
	}
	err := d.checked(func() {
		loaded.texture = d.value.Call("createTexture", dict{
			"size": loaded.size(), "format": pixelFormat, "usage": textureCopyFrom | textureCopyTo | textureAttachment,
		})
	})
	if err != nil {
		return nil, err
	}
	if err = load(source); err != nil {
		// Firefox takes video only by way of a canvas.
		if canvas, drawErr := redraw(source, width, height); drawErr == nil {
			err = load(canvas)
		}
	}
	if err != nil {
		loaded.Release()
		return nil, refusal(err)
	}
	return loaded, nil
}

func redraw(source any, width, height int) (canvas js.Value, err error) {
	defer guard(&err)
	canvas = js.Global().Get("OffscreenCanvas").New(width, height)
	canvas.Call("getContext", "2d").Call("drawImage", source, 0, 0, width, height)
	return canvas, nil
}

func (d *device) Canvas(target any, width, height int) (driver.Image, error) {
	canvas := target.(js.Value)
	context, err := call(canvas, "getContext", "webgpu")
	if err == nil && !context.Truthy() {
		err = errors.New("the canvas already has a context that is not WebGPU's: use another canvas")
	}
	if err != nil {
		return nil, refusal(err)
	}
	frame := &image{width: width, height: height, borrowed: true}
	return frame, d.checked(func() {
		if canvas.Get("width").Int() != width || canvas.Get("height").Int() != height {
			canvas.Set("width", width)
			canvas.Set("height", height)
		}
		if !d.configured(context) {
			context.Call("configure", dict{
				"device": d.value, "format": pixelFormat, "alphaMode": "premultiplied", "usage": textureCopyTo | textureAttachment,
			})
		}
		frame.texture = context.Call("getCurrentTexture")
	})
}

// configured reports whether a context is as Canvas leaves it. Configuring it again would discard its frames.
func (d *device) configured(context js.Value) bool {
	now, err := call(context, "getConfiguration")
	return err == nil && now.Truthy() && now.Get("device").Equal(d.value) &&
		now.Get("format").String() == pixelFormat && now.Get("usage").Int()&textureCopyTo != 0
}
