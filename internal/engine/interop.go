package engine

import (
	"cmp"
	_ "embed"
	"math"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/wgsl"
)

// Host returns the browser side of the device, or nil natively. The calls in this file need it.
func (d *Device) Host() driver.Host { return d.connection.Load().host }

// Wrap returns a buffer over the page's own GPUBuffer. spec.Length may be [Rest].
func (s *Stream) Wrap(object any, spec Spec) (*Buffer, error) {
	const op = "wrap"
	host := s.device.Host()
	handle, size, usage, err := host.Wrap(object)
	if err != nil {
		return nil, Typed(op, err)
	}
	if spec.Length == Rest && spec.Type != nil {
		elem, offset := spec.Type.Tail()
		if elem == nil {
			elem = spec.Type
		}
		spec.Length = (size - offset) / elem.Stride()
		if size < offset || (size-offset)%elem.Stride() != 0 {
			return nil, Errorf(Argument, op, "%d bytes are no whole number of %s, whose stride is %d bytes: give a length",
				size, elem, elem.Stride())
		}
	}
	b, err := s.device.Reserve(op, spec)
	if err != nil {
		return nil, err
	}
	if b.Size() > size || b.Size()%4 != 0 {
		return nil, Errorf(Argument, op, "%d %s must be whole words within the GPUBuffer's %d bytes", spec.Length, spec.Type, size)
	}
	identity := host.Identify(object)
	b.usage = usage
	b.identity.Store(identity)
	return b, s.accept(&call{op: op, stream: s, body: jobFunc(func(r *recorder) {
		r.memory.adopt(b.content, handle, size, identity)
	})})
}

// Expose gives done the GPUBuffer of b, which from then on is never pooled.
func (s *Stream) Expose(b *Buffer, done func(any, error)) error {
	const op = "raw"
	if err := s.checkBuffer(op, b, 0); err != nil {
		return err
	}
	failed := func(err error) { done(nil, err) }
	return s.accept(&call{op: op, stream: s, buffers: []*Buffer{b}, failed: failed, body: jobFunc(func(r *recorder) {
		// The page may write it at any time, so snapshots cannot go on sharing it.
		r.separate(s, b)
		if err := r.memory.provide(op, b.content); err != nil {
			failed(Typed(op, err))
			return
		}
		// A write that is held would not be there when the page looks.
		r.batches.queue.hurry()
		block := b.content.block
		object := r.link.host.Unwrap(block.buffer)
		block.identity = r.link.host.Identify(object)
		b.identity.Store(block.identity)
		done(object, nil)
	})})
}

var (
	//go:embed unpack_image.wgsl
	unpackImageSource string
	//go:embed pack_image.wgsl
	packImageSource string
)

func (s *Stream) checkImageSize(op string, width, height int) error {
	limits := &s.device.Info().Limits
	switch {
	case width < 1 || height < 1:
		return Errorf(Argument, op, "the image is %d by %d: it has no pixels, or has not loaded yet", width, height)
	case max(width, height) > limits.MaxTextureDimension2D:
		return Errorf(Limit, op, "the image is %d by %d, and this adapter's maxTextureDimension2D is %d",
			width, height, limits.MaxTextureDimension2D)
	}
	return nil
}

func (s *Stream) checkImageBytes(op string, sizes ...int) error {
	for _, size := range sizes {
		if limit := s.device.Info().Limits.MaxStorageBufferBindingSize; size > limit {
			return Errorf(Limit, op, "the image takes %d bytes, and this adapter's maxStorageBufferBindingSize is %d", size, limit)
		}
	}
	return cmp.Or(s.device.Check(op), s.checkNotIntercepted(op))
}

// UploadImage makes a buffer of an image's RGBA pixels, row by row: as bytes for the types u8 and
// u32, and from 0 to 1 for f32 and vec4f. spec.Length is ignored.
func (s *Stream) UploadImage(source any, width, height int, spec Spec, done func(*Buffer, error)) error {
	const op = "upload"
	t, pixelBytes, floats := spec.Type, 4, 0
	if t.Scalar == wgsl.F32 && (t.Kind == wgsl.Number || t.Kind == wgsl.Vector && t.Len == 4) {
		pixelBytes, floats = 16, 1
	} else if t.Kind != wgsl.Number || t.Scalar != wgsl.U8 && t.Scalar != wgsl.U32 {
		return Errorf(Argument, op, "an image becomes u8, u32, f32 or vec4f, not %s", t)
	}
	if err := s.checkImageSize(op, width, height); err != nil {
		return err
	}
	rowBytes := driver.RowBytes(width)
	if err := s.checkImageBytes(op, width*height*pixelBytes, height*rowBytes); err != nil {
		return err
	}
	spec.Length = width * height * pixelBytes / t.Stride()
	b, err := s.device.Reserve(op, spec)
	if err != nil {
		return err
	}
	image, err := s.device.Host().LoadImage(source, width, height)
	if err != nil {
		return Typed(op, err)
	}
	c := creation{update: update{to: b}, done: done}
	return s.accept(&call{op: op, stream: s, failed: func(err error) { done(nil, err) }, body: jobFunc(func(r *recorder) {
		err := r.memory.provide(op, b.content)
		if err == nil {
			r.prepare(s, nil, []*Buffer{b})
			r.perform(effect{op: op, stream: s, whole: true}, scramble(b.content.block.id), func() error {
				rows, err := r.scratch.take(height * rowBytes)
				if err != nil {
					return err
				}
				r.batches.add(driver.Command{Op: driver.CopyFromImage, Resource: image, To: r.batches.use(rows)})
				return r.launcher.launchOwn("unpack image", unpackImageSource, [3]int{width, height, 1},
					binding{block: rows, size: height * rowBytes}, binding{block: b.content.block, size: b.Size()},
					binding{value: words(width, rowBytes/4, floats), size: 12})
			})
		}
		r.submitWith(image)
		c.finish(r, err)
	})})
}

// submitWith submits the open batch, which is the last to need image.
func (r *recorder) submitWith(image driver.Image) {
	r.link.own(image)
	r.batches.discard(image)
	r.batches.flushNow()
}

// Picture says how to show a buffer.
type Picture struct {
	Width, Height int
	// Low and High are the f32 values that become black and white.
	Low, High float32
}

// Draw shows a buffer on a canvas, which takes the picture's size. f32 data has one, three or four
// values a pixel; u8 and u32 data is RGBA bytes.
func (s *Stream) Draw(b *Buffer, canvas any, p Picture) error {
	const op = "draw"
	if err := s.checkBuffer(op, b, driver.Storage); err != nil {
		return err
	}
	if err := s.checkImageSize(op, p.Width, p.Height); err != nil {
		return err
	}
	t, pixels := b.spec.Type, p.Width*p.Height
	stride, channels := b.Size()/4/pixels, 0
	if t.Scalar == wgsl.F32 {
		channels = stride
		if t.Kind == wgsl.Vector && t.Len == 3 {
			channels = 3
		}
	}
	asBytes := stride == 1 && (t.Scalar == wgsl.U8 || t.Scalar == wgsl.U32)
	if stride*pixels*4 != b.Size() || !asBytes && channels != 1 && channels != 3 && channels != 4 {
		return Errorf(Argument, op, "%s is not %d by %d pixels of RGBA bytes or of one, three or four f32: "+
			"give its width and height", b, p.Width, p.Height)
	}
	if span := float64(p.High - p.Low); span == 0 || math.IsNaN(span) || math.IsInf(span, 0) {
		return Errorf(Argument, op, "range must be two different finite numbers")
	}
	rowBytes := driver.RowBytes(p.Width)
	if err := s.checkImageBytes(op, b.Size(), p.Height*rowBytes); err != nil {
		return err
	}
	c := &call{op: op, stream: s, buffers: []*Buffer{b}}
	// Sizing the canvas clears it, so a call that will be refused must not get that far.
	if err := s.peekAlive(c); err != nil {
		return err
	}
	frame, err := s.device.Host().Canvas(canvas, p.Width, p.Height)
	if err != nil {
		return Typed(op, err)
	}
	c.body = jobFunc(func(r *recorder) {
		r.prepare(s, []*Buffer{b}, nil)
		r.perform(effect{op: op, stream: s, leaves: true}, scramble(r.batches.open.serial), func() error {
			rows, err := r.scratch.take(p.Height * rowBytes)
			if err != nil {
				return err
			}
			format := words(p.Width, rowBytes/4, channels, stride, int(math.Float32bits(p.Low)), int(math.Float32bits(p.High)))
			err = r.launcher.launchOwn("pack image", packImageSource, [3]int{p.Width, p.Height, 1},
				binding{block: b.content.block, size: b.Size()}, binding{block: rows, size: p.Height * rowBytes},
				binding{value: format, size: len(format)})
			if err == nil {
				r.batches.add(driver.Command{Op: driver.CopyToImage, From: r.batches.use(rows), Resource: frame})
			}
			return err
		})
		r.submitWith(frame)
	})
	return s.accept(c)
}

func (s *Stream) peekAlive(c *call) error {
	down := &s.device.runners[Downstream]
	down.mu.Lock()
	defer down.mu.Unlock()
	return s.checkAlive(c)
}
