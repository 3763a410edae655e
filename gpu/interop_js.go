package gpu

import (
	"cmp"
	"context"
	"syscall/js"

	"example.com/weft/internal/engine"
)

// The calls of this file deal in the page's own objects, and exist only for GOOS=js.

// Raw returns the GPUDevice. [Device.Recover] replaces it. For the CPU device it is undefined.
func (d *Device) Raw() js.Value { return d.engine().Host().Device().(js.Value) }

// Raw returns the GPUBuffer, which may be longer than the data. It is the same until Close or a
// recovery, and stays valid if b is dropped instead. Call [Device.Flush] before your own work uses it.
func (b *Buffer) Raw(ctx context.Context) (js.Value, error) {
	const op = "raw"
	if err := b.check(op); err != nil {
		return js.Undefined(), err
	}
	d := b.Device()
	object, err := await(ctx, d, op, nil, func(done func(any, error)) error {
		return d.engine().DefaultStream().Expose(b.engine(), done)
	})
	raw, _ := object.(js.Value)
	return raw, err
}

// Wrap returns a buffer over the first length elements of your own GPUBuffer, or all of them if length
// is -1. The GPUBuffer is used as far as its usage allows, and is never destroyed.
func Wrap[T any](ctx context.Context, d *Device, buffer js.Value, length int, options ...BufferOption) (*Buffer, error) {
	const op = "wrap"
	s, err := d.streamFor(ctx, op)
	if err != nil {
		return nil, err
	}
	if length == -1 {
		length = engine.Rest
	}
	spec, err := specFor[T](op, length, options)
	if err != nil {
		return nil, err
	}
	if spec.Restore != nil {
		return nil, engine.Errorf(ErrArgument, op, "your own GPUBuffer cannot be restored: wrap a new one after Recover")
	}
	b, err := s.Wrap(buffer, spec)
	if err != nil {
		return nil, err
	}
	b.DisposeWhenDropped()
	return (*Buffer)(b), nil
}

// UploadImage returns a buffer of the pixels of a GPUTexture, an image, a canvas or a video frame, row by
// row. T is the type of a channel, which is uint8 for a picture, or float32, or a Vec with a whole pixel.
func UploadImage[T any](ctx context.Context, d *Device, image js.Value, options ...BufferOption) (*Buffer, error) {
	const op = "upload"
	spec, err := specFor[T](op, 0, options)
	if err != nil {
		return nil, err
	}
	return createBy(ctx, d, op, func(s *engine.Stream, done func(*engine.Buffer, error)) error {
		return d.refusing(ctx, s.UploadImage(image, spec, done))
	})
}

// ImageSize returns the size of the image that b was uploaded from, or zeros.
func (b *Buffer) ImageSize() (width, height int) {
	return b.engine().Spec().Width, b.engine().Spec().Height
}

// WriteImage replaces the elements of b from offset on with an image's pixels, as [UploadImage] lays them out.
func WriteImage(ctx context.Context, b *Buffer, offset int, image js.Value) error {
	const op = "write"
	if err := b.check(op); err != nil {
		return err
	}
	return b.Device().enqueue(ctx, op, func(s *engine.Stream) error { return s.WriteImage(op, b.engine(), offset, image) })
}

// CopyToTexture fills a GPUTexture from a [*Buffer] or a tensor, which holds pixels as [UploadImage] lays
// them out, or from the js.Value of an image of the same size.
func (d *Device) CopyToTexture(ctx context.Context, from any, texture js.Value) error {
	const op = "copy"
	return d.enqueue(ctx, op, func(s *engine.Stream) error {
		if image, ok := from.(js.Value); ok {
			return s.CopyImage(op, image, texture)
		}
		return withBuffer(ctx, op, from, func(b *engine.Buffer) error { return s.CopyToTexture(b, 0, engine.Rest, texture) })
	})
}

// DrawOptions say how to show pixels. The zero value has the defaults.
type DrawOptions struct {
	// Width and Height are by default the size of the source's image, or a tensor's first two axes, or
	// else the target's size.
	Width, Height int
	// Black and White are the range of values to show. Floats have 0 to 1 by default, and uint8 and
	// uint16 all their values. Other integers need a range, without which a uint32 is four RGBA bytes.
	Black, White float32
}

// Draw shows a [*Buffer], a tensor or the js.Value of a GPUTexture, with one, three or four values a
// pixel. The target is a canvas, which takes the picture's size, or a GPUTexture of that size.
func (d *Device) Draw(ctx context.Context, source any, target js.Value, options DrawOptions) error {
	const op = "draw"
	return d.enqueue(ctx, op, func(s *engine.Stream) error {
		p := engine.Picture{Width: cmp.Or(options.Width, engine.Rest), Height: cmp.Or(options.Height, engine.Rest)}
		if options.Black != 0 || options.White != 0 {
			p.Range = &[2]float32{options.Black, options.White}
		}
		if texture, ok := source.(js.Value); ok {
			p.Texture = texture
			return s.Draw(p, target)
		}
		return withBuffer(ctx, op, source, func(b *engine.Buffer) error {
			if tensor := engine.ReaderOf(source); tensor != nil {
				p.Shape, p.IsBool = tensor.Describe(source)
			}
			p.Buffer = b
			return s.Draw(p, target)
		})
	})
}
