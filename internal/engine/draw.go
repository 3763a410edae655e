package engine

import (
	"math"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/wgsl"
)

// Picture is what [Stream.Draw] shows.
type Picture struct {
	// Buffer has the pixels, or else Texture.
	Buffer  *Buffer
	Texture any
	// Shape and IsBool are set if the buffer is a tensor's.
	Shape  []int
	IsBool bool
	// Width and Height may be [Rest], for those of the source's image or shape, or else of the target.
	Width, Height int
	// Range, if set, has the values that become black and white.
	Range *[2]float32
}

// Draw shows a picture on a canvas, which takes its size, or on a texture of that size.
func (s *Stream) Draw(p Picture, target any) error {
	const op = "draw"
	c := &conversion{op: op, stream: s}
	info, err := s.device.describe(op, target)
	if err != nil {
		return err
	}
	if p.Texture != nil {
		err = c.showTexture(&p)
	} else {
		err = c.showBuffer(&p, info)
	}
	if err != nil {
		return err
	}
	if c.shown, err = levelsFor(c.from.pixelFormat, p.Range); err != nil {
		return err
	}
	var to image
	if c.onCanvas = info.Kind == driver.Canvas; c.onCanvas {
		info.Width, info.Height = c.width, c.height
		to, err = s.device.imageOf(op, target, info)
	} else {
		to, err = s.device.targetTexture(op, target)
	}
	switch {
	case err != nil:
		return err
	case to.Width != c.width || to.Height != c.height:
		return Errorf(Argument, op, "the picture is %d by %d, and the texture %d by %d", c.width, c.height, to.Width, to.Height)
	case to.encoding.isInteger():
		return Errorf(Argument, op, "a texture of %s holds integers, not colours: use copy", to.Format)
	}
	c.to = to.plane
	return c.accept()
}

// sizeOr returns the picture's size, with these for what it leaves out.
func (p *Picture) sizeOr(width, height int) (int, int) {
	if p.Width != Rest {
		width = p.Width
	}
	if p.Height != Rest {
		height = p.Height
	}
	return width, height
}

func (c *conversion) showTexture(p *Picture) error {
	from, err := c.stream.device.sourceImage(c.op, p.Texture)
	if err != nil {
		return err
	}
	c.from = from.plane
	c.width, c.height = p.sizeOr(from.Width, from.Height)
	if c.width != from.Width || c.height != from.Height {
		return Errorf(Argument, c.op, "the texture is %d by %d, not %d by %d", from.Width, from.Height, c.width, c.height)
	}
	return nil
}

var shownEncodings = map[wgsl.Scalar]encoding{
	wgsl.F32: floating, wgsl.F16: floating, wgsl.U8: unorm, wgsl.U16: unorm,
	wgsl.U32: unsigned, wgsl.I8: signed, wgsl.I16: signed, wgsl.I32: signed,
}

func (c *conversion) showBuffer(p *Picture, target driver.ImageInfo) error {
	b := p.Buffer
	if err := c.stream.checkBuffer(c.op, b, driver.Storage); err != nil {
		return err
	}
	switch {
	case len(p.Shape) > 1:
		c.width, c.height = p.sizeOr(p.Shape[1], p.Shape[0])
	case b.spec.Width != 0:
		c.width, c.height = p.sizeOr(b.spec.Width, b.spec.Height)
	default:
		c.width, c.height = p.sizeOr(target.Width, target.Height)
	}
	if p.IsBool && p.Range == nil {
		p.Range = &[2]float32{0, 1}
	}
	if err := c.stream.device.checkImageSize(c.op, c.width, c.height); err != nil {
		return err
	}
	t, pixels := b.spec.Type, c.width*c.height
	format := formatOf(t.Scalar, shownEncodings[t.Scalar], b.Size()/t.Scalar.Size()/pixels)
	if t.Kind == wgsl.Vector && t.Len == 3 && format.channels == 4 {
		format.channels = 3
	}
	if t.Scalar == wgsl.U32 && format.channels == 1 && p.Range == nil {
		format = formatOf(wgsl.U8, unorm, 4)
	}
	if t.Scalar == wgsl.Mixed || format.bytes*pixels != b.Size() || format.channels != 1 && format.channels != 3 && format.channels != 4 {
		return Errorf(Argument, c.op, "%s is not %d by %d pixels of RGBA bytes or of one, three or four numbers: "+
			"give its width and height", b, c.width, c.height)
	}
	c.from = plane{layout: layout{pixelFormat: format, rowBytes: c.width * format.bytes}, buffer: b}
	return nil
}

// levelsFor takes a range in the numbers that a buffer of the pixels would hold.
func levelsFor(format pixelFormat, given *[2]float32) (*levels, error) {
	if given == nil && format.encoding.isInteger() {
		return nil, Errorf(Argument, "draw", "pixels of %s need a range, for black and white", format.scalar)
	}
	if given == nil {
		return &levels{high: [4]float32{1, 1, 1, 1}}, nil
	}
	low, high := given[0], given[1]
	if span := float64(high - low); span == 0 || math.IsNaN(span) || math.IsInf(span, 0) {
		return nil, Errorf(Argument, "draw", "range must be two different finite numbers")
	}
	bits := 8 * format.scalar.Size()
	switch format.encoding {
	case unsigned, signed:
		// An integer alpha has no scale but that of the range.
		return &levels{low: [4]float32{low, low, low, low}, high: [4]float32{high, high, high, high}}, nil
	case snorm:
		bits--
		fallthrough
	case unorm:
		most := float32(int(1)<<bits - 1)
		low, high = low/most, high/most
	}
	return &levels{low: [4]float32{low, low, low, 0}, high: [4]float32{high, high, high, 1}}, nil
}
