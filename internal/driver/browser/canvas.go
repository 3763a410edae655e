//go:build js

package browser

import (
	"errors"
	"slices"
	"syscall/js"

	"example.com/weft/internal/driver"
)

// inner lets a painter have both a device's methods, and a Host's method that is named Device.
type inner = driver.Device

// painter gives a device without WebGPU the page's pictures and canvases, through 2D contexts.
type painter struct {
	inner
	// unshown are the frames whose work has not finished, oldest first.
	unshown []*pixels
}

// WithCanvases returns a CPU device that is also a [driver.Host].
func WithCanvases(device driver.Device) driver.Device { return &painter{inner: device} }

var _ driver.Host = (*painter)(nil)

var errNoTextures = refusal(errors.New("the CPU device has no textures: use a buffer, a picture or a canvas"))

// The engine refuses the calls that would need these.

func (*painter) Device() any                 { return js.Undefined() }
func (*painter) Identify(any) uint64         { return 1 }
func (*painter) Unwrap(driver.Buffer) any    { return js.Undefined() }
func (*painter) Spare(driver.Buffer)         {}
func (*painter) Label(driver.Buffer, string) {}
func (*painter) Wrap(any) (driver.Buffer, int, driver.Usage, error) {
	return nil, 0, 0, errors.ErrUnsupported
}

func (*painter) ClassOf(object any) string {
	value, _ := object.(js.Value)
	return classOf(value)
}

func (*painter) Describe(source any) (driver.ImageInfo, error) {
	value, _ := source.(js.Value)
	if isA(value, "GPUTexture") {
		return driver.ImageInfo{}, errNoTextures
	}
	return describePicture(value)
}

// pixels is an image, as a buffer of RGBA bytes.
type pixels struct {
	buffer        driver.Buffer
	width, height int
	holders       int
	// canvas and its context are set for a frame that is to be shown.
	canvas, context js.Value
}

func (p *pixels) size() int { return 4 * p.width * p.height }

func (p *pixels) Release() {
	if p.holders--; p.holders == 0 {
		p.buffer.Release()
	}
}

func (d *painter) newPixels(width, height int) (p *pixels, err error) {
	p = &pixels{width: width, height: height, holders: 1}
	// If there is no memory, the batch that uses the buffer says so.
	p.buffer, err = d.CreateBuffer(p.size(), driver.CopyFrom|driver.CopyTo|driver.MapRead, func(error) {})
	return p, err
}

func (d *painter) Image(source any, width, height int) (driver.Image, error) {
	picture := source.(js.Value)
	// An earlier draw comes first, though the canvas does not show it yet.
	for i := len(d.unshown) - 1; i >= 0; i-- {
		if frame := d.unshown[i]; frame.canvas.Equal(picture) && frame.width == width && frame.height == height {
			frame.holders++
			return frame, nil
		}
	}
	bytes, err := bytesOfPicture(picture, width, height)
	if err != nil {
		return nil, refusal(err)
	}
	loaded, err := d.newPixels(width, height)
	if err != nil {
		return nil, err
	}
	if err := d.WriteBuffer(loaded.buffer, 0, driver.JSBytes{Array: bytes, Size: loaded.size()}); err != nil {
		loaded.Release()
		return nil, err
	}
	return loaded, nil
}

func bytesOfPicture(picture js.Value, width, height int) (bytes js.Value, err error) {
	defer guard(&err)
	// A canvas would round its translucent pixels.
	if bytes := plainBytes(picture); bytes.Truthy() {
		return bytes, nil
	}
	context := js.Global().Get("OffscreenCanvas").New(width, height).Call("getContext", "2d", dict{"willReadFrequently": true})
	if isA(picture, "ImageData") {
		context.Call("putImageData", picture, 0, 0)
	} else {
		context.Call("drawImage", picture, 0, 0, width, height)
	}
	return context.Call("getImageData", 0, 0, width, height).Get("data"), nil
}

func (d *painter) Canvas(target any, width, height int) (driver.Image, error) {
	canvas := target.(js.Value)
	context, err := call(canvas, "getContext", "2d")
	if err == nil && !context.Truthy() {
		err = errors.New("the canvas already has a context that is not 2D, which the CPU device draws with: use another canvas")
	}
	if err != nil {
		return nil, refusal(err)
	}
	frame, err := d.newPixels(width, height)
	if err != nil {
		return nil, err
	}
	resize(canvas, width, height)
	frame.canvas, frame.context = canvas, context
	return frame, nil
}

// Submit turns the commands on images into copies, and shows a frame when its batch is done.
func (d *painter) Submit(batch *driver.Batch, done func(error)) error {
	own := *batch
	for i := range batch.Commands {
		c := &batch.Commands[i]
		if c.Op != driver.CopyFromImage && c.Op != driver.CopyToImage {
			continue
		}
		image, toImage := c.Resource.(*pixels), c.Op == driver.CopyToImage
		own.Commands = slices.Clone(own.Commands)
		own.Commands[i] = driver.Command{Op: driver.Copy, From: image.buffer, To: c.To, Size: image.size()}
		if toImage {
			own.Commands[i].From, own.Commands[i].To = c.From, image.buffer
			own.Maps = append(slices.Clip(own.Maps), driver.Mapping{Buffer: image.buffer, Size: image.size()})
			done = d.showBefore(image, done)
		}
	}
	return d.inner.Submit(&own, done)
}

func (d *painter) showBefore(frame *pixels, done func(error)) func(error) {
	frame.holders++
	d.unshown = append(d.unshown, frame)
	return func(err error) {
		if err == nil {
			err = frame.show()
		}
		d.unshown = slices.DeleteFunc(d.unshown, func(other *pixels) bool { return other == frame })
		frame.Release()
		done(err)
	}
}

func (p *pixels) show() (err error) {
	defer guard(&err)
	picture := js.Global().Get("ImageData").New(p.width, p.height)
	if err := p.buffer.Read(driver.JSBytes{Array: picture.Get("data"), Size: p.size()}); err != nil {
		return err
	}
	p.context.Call("putImageData", picture, 0, 0)
	return nil
}
