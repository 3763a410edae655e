package engine

import (
	"cmp"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/wgsl"
)

// An image is one of the page's objects: a GPUTexture, or a picture such as a canvas or a video frame.
// In a buffer its pixels go row by row, without padding, and red first. The calls here need a browser.

// image is an image that has been checked.
type image struct {
	driver.ImageInfo
	plane
}

func (d *Device) checkImageSize(op string, width, height int) error {
	limit := d.Info().Limits.MaxTextureDimension2D
	switch {
	case width < 1 || height < 1:
		return Errorf(Argument, op, "the image is %d by %d: it has no pixels, or has not loaded yet", width, height)
	case max(width, height) > limit:
		return Errorf(Limit, op, "the image is %d by %d, and this adapter's maxTextureDimension2D is %d", width, height, limit)
	}
	return nil
}

func (d *Device) describe(op string, object any) (driver.ImageInfo, error) {
	info, err := d.Host().Describe(object)
	if err != nil {
		return info, Typed(op, err)
	}
	return info, nil
}

func (d *Device) imageOf(op string, object any, info driver.ImageInfo) (image, error) {
	format, err := parseFormat(op, info.Format)
	// WebGPU copies between a texture and a buffer only with rows at multiples of this.
	rowAlignment := 256
	if d.Info().CPU {
		rowAlignment = 1
	}
	rows := layout{pixelFormat: format, rowBytes: roundUp(info.Width*format.bytes, rowAlignment)}
	return image{info, plane{layout: rows, object: object}}, cmp.Or(err, d.checkImageSize(op, info.Width, info.Height))
}

func (d *Device) sourceImage(op string, object any) (image, error) {
	info, err := d.describe(op, object)
	if err != nil {
		return image{}, err
	}
	if !info.Readable {
		return image{}, Errorf(Argument, op, "the texture was created without GPUTextureUsage.COPY_SRC")
	}
	return d.imageOf(op, object, info)
}

func (d *Device) targetTexture(op string, object any) (image, error) {
	info, err := d.describe(op, object)
	switch {
	case err != nil:
		return image{}, err
	case info.Kind != driver.Texture:
		return image{}, Errorf(Argument, op, "the target must be a GPUTexture")
	case info.Format == "depth32float":
		return image{}, Errorf(Argument, op, "WebGPU cannot copy to a texture of depth32float")
	case !info.Writable:
		return image{}, Errorf(Argument, op, "the texture was created without GPUTextureUsage.COPY_DST")
	}
	return d.imageOf(op, object, info)
}

// denseLayout is how the image's pixels lie in a buffer of t.
func (i *image) denseLayout(op string, t *wgsl.Type) (layout, error) {
	format, err := i.inBufferOf(op, t)
	return layout{pixelFormat: format, rowBytes: i.Width * format.bytes}, err
}

// planeIn is where the image's pixels lie in b from an element on. It also returns their number of elements.
func (i *image) planeIn(op string, b *Buffer, offset int) (p plane, length int, err error) {
	if b.spec.Width != 0 && (b.spec.Width != i.Width || b.spec.Height != i.Height) {
		return p, 0, Errorf(Argument, op, "the image is %d by %d, and %s was made of one of %d by %d",
			i.Width, i.Height, b, b.spec.Width, b.spec.Height)
	}
	if p.layout, err = i.denseLayout(op, b.spec.Type); err != nil {
		return p, 0, err
	}
	p.buffer, p.start, length = b, offset*b.stride, i.Height*p.rowBytes/b.stride
	return p, length, b.checkRange(op, offset, length)
}

// ImageScalar returns the type that holds the channels of an image as they are.
func (d *Device) ImageScalar(op string, object any) (wgsl.Scalar, error) {
	info, err := d.describe(op, object)
	if err != nil {
		return 0, err
	}
	format, err := parseFormat(op, info.Format)
	return format.scalar, err
}

// convertToNew returns the conversion of an image to a new buffer. spec.Length is ignored.
func (s *Stream) convertToNew(op string, object any, spec Spec) (*conversion, error) {
	from, err := s.device.sourceImage(op, object)
	if err != nil {
		return nil, err
	}
	c := &conversion{op: op, stream: s, from: from.plane, width: from.Width, height: from.Height}
	if c.to.layout, err = from.denseLayout(op, spec.Type); err != nil {
		return nil, err
	}
	spec.Length, spec.Width, spec.Height = c.size(&c.to)/spec.Type.Stride(), from.Width, from.Height
	c.to.buffer, err = s.device.Reserve(op, spec)
	return c, err
}

// UploadImage makes a buffer of an image's pixels. spec.Length is ignored.
func (s *Stream) UploadImage(object any, spec Spec, done func(*Buffer, error)) error {
	c, err := s.convertToNew("upload", object, spec)
	if err != nil {
		return err
	}
	c.creation = &creation{update: update{to: c.to.buffer}, done: done}
	return c.accept()
}

// ReadImage is UploadImage for a buffer that is needed at once. A lack of memory marks it.
func (s *Stream) ReadImage(op string, object any, spec Spec) (*Buffer, error) {
	c, err := s.convertToNew(op, object, spec)
	if err != nil {
		return nil, err
	}
	return c.to.buffer, c.accept()
}

// WriteImage replaces the elements of b from offset on with an image's pixels.
func (s *Stream) WriteImage(op string, b *Buffer, offset int, object any) error {
	if err := s.checkBuffer(op, b, driver.CopyTo); err != nil {
		return err
	}
	from, err := s.device.sourceImage(op, object)
	if err != nil {
		return err
	}
	to, length, err := from.planeIn(op, b, offset)
	if err != nil {
		return err
	}
	// A kernel writes a whole buffer in place. A part is copied in, which keeps the bytes beside it.
	usage := driver.Storage
	if length < b.spec.Length {
		usage = driver.CopyFrom
	}
	if err := s.checkBuffer(op, b, usage); err != nil {
		return err
	}
	return (&conversion{op: op, stream: s, from: from.plane, to: to, width: from.Width, height: from.Height}).accept()
}

// CopyToTexture fills a texture with length elements of b, which may be [Rest].
func (s *Stream) CopyToTexture(b *Buffer, offset, length int, texture any) error {
	const op = "copy"
	if err := s.checkBuffer(op, b, driver.Storage); err != nil {
		return err
	}
	to, err := s.device.targetTexture(op, texture)
	if err != nil {
		return err
	}
	from, needed, err := to.planeIn(op, b, offset)
	if err != nil {
		return err
	}
	if length == Rest {
		length = b.spec.Length - offset
	}
	if length != needed {
		return to.sizeError(op, needed, length, b.spec.Type)
	}
	return s.fill(op, to, from)
}

// WriteTexture fills a texture with data, which holds elements of t.
func (s *Stream) WriteTexture(texture any, t *wgsl.Type, data driver.Memory) error {
	const op = "write"
	to, err := s.device.targetTexture(op, texture)
	if err != nil {
		return err
	}
	from := plane{data: data}
	if from.layout, err = to.denseLayout(op, t); err != nil {
		return err
	}
	if size := to.Height * from.rowBytes; data.Len() != size {
		return to.sizeError(op, size/t.Stride(), data.Len()/t.Stride(), t)
	}
	return s.fill(op, to, from)
}

// CopyImage fills a texture with the pixels of an image of the same size, whose format may be another.
func (s *Stream) CopyImage(op string, object, texture any) error {
	from, err := s.device.sourceImage(op, object)
	if err != nil {
		return err
	}
	to, err := s.device.targetTexture(op, texture)
	switch {
	case err != nil:
		return err
	case from.Width != to.Width || from.Height != to.Height:
		return Errorf(Argument, op, "the image is %d by %d, and the texture %d by %d", from.Width, from.Height, to.Width, to.Height)
	case from.encoding.isInteger() != to.encoding.isInteger():
		return Errorf(Argument, op, "%s cannot become %s, since only one of them holds integers", from.Format, to.Format)
	}
	return s.fill(op, to, from.plane)
}

func (i *image) sizeError(op string, needed, given int, t *wgsl.Type) error {
	return Errorf(Argument, op, "a texture of %d by %d %s takes %d %s, not %d", i.Width, i.Height, i.Format, needed, t, given)
}

func (s *Stream) fill(op string, to image, from plane) error {
	return (&conversion{op: op, stream: s, from: from, to: to.plane, width: to.Width, height: to.Height}).accept()
}
