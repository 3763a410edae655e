//go:build js

package browser

import (
	"errors"
	"slices"
	"syscall/js"
	"time"

	"example.com/weft/internal/driver"
)

// WebGPU's texture usages.
const (
	textureCopyFrom   = 1
	textureCopyTo     = 2
	textureAttachment = 16
)

const pixelFormat = "rgba8unorm"

// The textures that pictures were loaded into are kept for a frame loop, up to this many, and for about this long.
const (
	maxSpareImages = 4
	imagePatience  = 2 * time.Second
)

type image struct {
	texture       js.Value
	width, height int
	// owner is nil for the page's own texture.
	owner *device
	// broken is set if the texture could not be made, and idle if it has not been used lately.
	broken, idle bool
}

func (i *image) size() []any { return []any{i.width, i.height} }

func rowsIn(b driver.Buffer, rowBytes int) dict {
	return dict{"buffer": valueOf(b), "bytesPerRow": rowBytes}
}

func (i *image) Release() {
	if d := i.owner; d != nil {
		i.idle = false
		d.spareImages = append(d.spareImages, i)
		d.dropImages(func(spare *image) bool { return len(d.spareImages) > maxSpareImages && spare == d.spareImages[0] })
		d.expireImages()
	}
}

func (d *device) dropImages(unwanted func(*image) bool) {
	var kept []*image
	for _, spare := range d.spareImages {
		if unwanted(spare) {
			spare.texture.Call("destroy")
		} else {
			kept = append(kept, spare)
		}
	}
	d.spareImages = kept
}

func (d *device) expireImages() {
	if d.expiringImages || len(d.spareImages) == 0 {
		return
	}
	d.expiringImages = true
	for _, spare := range d.spareImages {
		spare.idle = true
	}
	d.After(imagePatience, func() {
		d.expiringImages = false
		d.dropImages(func(spare *image) bool { return spare.idle })
		d.expireImages()
	})
}

func (d *device) takeImage(width, height int) (*image, error) {
	for at, spare := range d.spareImages {
		if spare.width == width && spare.height == height && !spare.broken {
			d.spareImages = slices.Delete(d.spareImages, at, at+1)
			return spare, nil
		}
	}
	made := &image{width: width, height: height, owner: d}
	scopes, err := d.scoped(func() {
		made.texture = d.value.Call("createTexture", dict{
			"size": made.size(), "format": pixelFormat, "usage": textureCopyFrom | textureCopyTo | textureAttachment,
		})
	}, validation, outOfMemory)
	d.scopes = append(d.scopes, scopes...)
	d.report(scopes, nil, func(err error) { made.broken = err != nil })
	return made, err
}

// pictureSizes names the properties that hold the size of each class of picture.
var pictureSizes = map[string][2]string{
	"[object ImageData]": {"width", "height"}, "[object ImageBitmap]": {"width", "height"},
	"[object HTMLCanvasElement]": {"width", "height"}, "[object OffscreenCanvas]": {"width", "height"},
	"[object HTMLImageElement]": {"naturalWidth", "naturalHeight"}, "[object HTMLVideoElement]": {"videoWidth", "videoHeight"},
	"[object VideoFrame]": {"displayWidth", "displayHeight"},
}

func (d *device) Describe(source any) (driver.ImageInfo, error) {
	value, _ := source.(js.Value)
	if isA(value, "GPUTexture") {
		return describeTexture(value)
	}
	return describePicture(value)
}

func describePicture(value js.Value) (info driver.ImageInfo, err error) {
	tag := object.Get("prototype").Get("toString").Call("call", value).String()
	size, isPicture := pictureSizes[tag]
	if !isPicture {
		return info, refusal(errors.New("expected a GPUTexture, an image, a canvas or a video frame"))
	}
	info = driver.ImageInfo{Width: value.Get(size[0]).Int(), Height: value.Get(size[1]).Int(), Format: pixelFormat, Readable: true}
	switch tag {
	case "[object HTMLCanvasElement]", "[object OffscreenCanvas]":
		info.Kind = driver.Canvas
	case "[object HTMLImageElement]":
		if loaded := info.Width > 0 || info.Height > 0; loaded && mayHaveDensity(value) {
			if info.Width, info.Height, err = sizeAsFrame(value); err != nil {
				return info, refusal(err)
			}
		}
	}
	return info, nil
}

func describeTexture(texture js.Value) (driver.ImageInfo, error) {
	usage := texture.Get("usage").Int()
	info := driver.ImageInfo{
		Kind: driver.Texture, Width: texture.Get("width").Int(), Height: texture.Get("height").Int(),
		Format: texture.Get("format").String(), Readable: usage&textureCopyFrom != 0, Writable: usage&textureCopyTo != 0,
	}
	if texture.Get("depthOrArrayLayers").Int() > 1 || texture.Get("sampleCount").Int() > 1 {
		return info, refusal(errors.New("a texture with several layers or samples cannot be copied: pass a view of it to a kernel"))
	}
	return info, nil
}

func mayHaveDensity(element js.Value) bool {
	parent := element.Get("parentElement")
	return element.Get("srcset").Truthy() || parent.Truthy() && parent.Get("localName").String() == "picture"
}

// sizeAsFrame undoes a srcset, which divides an image's natural size by its density. Only a frame tells
// the real size without a wait.
func sizeAsFrame(element js.Value) (width, height int, err error) {
	defer guard(&err)
	frame := js.Global().Get("VideoFrame").New(element, dict{"timestamp": 0})
	defer frame.Call("close")
	return frame.Get("displayWidth").Int(), frame.Get("displayHeight").Int(), nil
}

func (d *device) Image(source any, width, height int) (driver.Image, error) {
	picture := source.(js.Value)
	if isA(picture, "GPUTexture") {
		return &image{texture: picture, width: width, height: height}, nil
	}
	loaded, err := d.takeImage(width, height)
	if err != nil {
		return nil, err
	}
	if err = d.load(picture, loaded); err != nil {
		// Firefox takes video only by way of a canvas.
		if canvas, drawErr := redraw(picture, width, height); drawErr == nil {
			err = d.load(canvas, loaded)
		}
	}
	if err != nil {
		loaded.Release()
		return nil, refusal(err)
	}
	return loaded, nil
}

func (d *device) load(picture js.Value, to *image) error {
	return d.checked(func() {
		// Firefox takes no ImageData as an image, and a canvas would round its translucent pixels.
		if pixels := plainBytes(picture); pixels.Truthy() {
			d.queue.Call("writeTexture", dict{"texture": to.texture}, pixels, dict{"bytesPerRow": 4 * to.width}, to.size())
			return
		}
		d.queue.Call("copyExternalImageToTexture", dict{"source": picture}, dict{"texture": to.texture}, to.size())
	})
}

// plainBytes returns the pixels of an ImageData that needs no converting, or else undefined.
func plainBytes(picture js.Value) js.Value {
	if pixels := picture.Get("data"); isA(pixels, "Uint8ClampedArray") && picture.Get("colorSpace").String() != "display-p3" {
		return pixels
	}
	return js.Undefined()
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
	frame := &image{width: width, height: height}
	return frame, d.checked(func() {
		resize(canvas, width, height)
		if !d.configured(context) {
			context.Call("configure", dict{
				"device": d.value, "format": pixelFormat, "alphaMode": "premultiplied", "usage": textureCopyTo | textureAttachment,
			})
		}
		frame.texture = context.Call("getCurrentTexture")
	})
}

// resize leaves a canvas of the right size alone, since setting its size clears it.
func resize(canvas js.Value, width, height int) {
	if canvas.Get("width").Int() != width || canvas.Get("height").Int() != height {
		canvas.Set("width", width)
		canvas.Set("height", height)
	}
}

// configured reports whether a context is as Canvas leaves it. Configuring it again would discard its frames.
func (d *device) configured(context js.Value) bool {
	now, err := call(context, "getConfiguration")
	return err == nil && now.Truthy() && now.Get("device").Equal(d.value) &&
		now.Get("format").String() == pixelFormat && now.Get("usage").Int()&textureCopyTo != 0
}
