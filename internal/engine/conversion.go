package engine

import (
	_ "embed"
	"math"

	"example.com/weft/internal/driver"
)

//go:embed convert_pixels.wgsl
var convertPixelsSource string

// plane is one side of a conversion: pixels in a buffer, in the caller's data, or in an image.
type plane struct {
	layout
	buffer *Buffer
	data   driver.Memory
	// object is the page's texture, picture or canvas. image is its texture, once the call has passed its checks.
	object any
	image  driver.Image
}

// conversion is the downstream half of every call that moves pixels.
type conversion struct {
	op            string
	stream        *Stream
	from, to      plane
	width, height int
	// shown is set when the pixels are to be looked at.
	shown *levels
	// onCanvas is set when to.object is a canvas, which takes the picture's size and premultiplied alpha.
	onCanvas bool
	// creation is set when to.buffer is new.
	creation *creation
}

// levels are the values that are shown as 0 and as 1, in each of the four channels.
type levels struct{ low, high [4]float32 }

// size is how many bytes a plane's pixels span.
func (c *conversion) size(p *plane) int { return c.height * p.rowBytes }

// accept has no effect on the page's objects unless the call passes all its checks.
func (c *conversion) accept() error {
	s, host := c.stream, c.stream.device.Host()
	call := &call{op: c.op, stream: s, body: c, failed: c.abandon}
	if b := c.from.buffer; b != nil {
		call.buffers = append(call.buffers, b)
	}
	if b := c.to.buffer; b != nil {
		call.buffers = append(call.buffers, b)
		if c.size(&c.to) == b.Size() {
			call.replaces = b
		}
	}
	limit := s.device.Info().Limits.MaxStorageBufferBindingSize
	if size := max(c.from.start+c.size(&c.from), c.size(&c.to)); size > limit {
		return Errorf(Limit, c.op, "the image takes %d bytes, and this adapter's maxStorageBufferBindingSize is %d", size, limit)
	}
	if err := s.checkNotIntercepted(c.op); err != nil {
		return err
	}
	err := s.peekAlive(call)
	if err == nil && c.from.object != nil {
		c.from.image, err = host.Image(c.from.object, c.width, c.height)
	}
	if err == nil && c.onCanvas {
		c.to.image, err = host.Canvas(c.to.object, c.width, c.height)
	} else if err == nil && c.to.object != nil {
		c.to.image, err = host.Image(c.to.object, c.width, c.height)
	}
	if err == nil {
		err = s.accept(call)
	}
	if err != nil {
		c.releaseImages()
		return Typed(c.op, err)
	}
	return nil
}

func (c *conversion) releaseImages() {
	for _, p := range []*plane{&c.from, &c.to} {
		if p.image != nil {
			p.image.Release()
			p.image = nil
		}
	}
}

func (c *conversion) abandon(err error) {
	c.releaseImages()
	if c.creation != nil {
		c.creation.done(nil, err)
	}
}

func (c *conversion) retain() {
	if c.from.data != nil {
		c.from.data = c.from.data.Clone()
	}
}

func (c *conversion) record(r *recorder) {
	var reads, writes []*Buffer
	if c.from.buffer != nil {
		reads = []*Buffer{c.from.buffer}
	}
	e := effect{op: c.op, stream: c.stream, leaves: true}
	if b := c.to.buffer; b != nil {
		writes, e.leaves, e.whole = []*Buffer{b}, false, c.size(&c.to) == b.Size()
	}
	if c.creation != nil {
		if err := r.memory.provide(c.op, c.to.buffer.content); err != nil {
			c.releaseImages()
			c.creation.finish(r, err)
			return
		}
	}
	r.prepare(c.stream, reads, writes)
	r.perform(e, scramble(r.link.newID()), func() error { return c.commands(r) })
	if b := c.to.buffer; b != nil {
		r.noteWrite(b, c.to.start, c.size(&c.to))
	}
	// The page may change or present its textures as soon as the call returns.
	r.batches.flushNow()
	c.releaseImages()
	if c.creation != nil {
		c.creation.finish(r, nil)
	}
}

func (c *conversion) commands(r *recorder) error {
	source, err := c.sourceBlock(r)
	if err != nil {
		return err
	}
	size := c.size(&c.to)
	var target *block
	direct := c.to.buffer != nil && size == c.to.buffer.Size()
	if direct {
		target = c.to.buffer.content.block
	} else if target, err = r.scratch.take(size); err != nil {
		return err
	}
	threads := [3]int{c.width, c.height, 1}
	if c.to.bytes < 4 {
		threads = [3]int{roundUp(size, 4) / 4, 1, 1}
	}
	kernel := converter{
		from: c.from.pixelFormat, to: c.to.pixelFormat, shows: c.shown != nil,
		// The CPU device draws through a 2D context, which takes straight alpha.
		premultiplies: c.onCanvas && !r.link.info.CPU,
		withinWords:   4%c.from.bytes == 0 && c.from.start%c.from.bytes == 0,
	}
	uniform := c.uniform()
	err = r.launcher.launchOwn(kernel, threads,
		binding{block: source, size: roundUp(c.from.start+c.size(&c.from), 4)}, binding{block: target, size: roundUp(size, 4)},
		binding{value: uniform, size: len(uniform)})
	switch {
	case err != nil, direct:
	case c.to.image != nil:
		r.batches.add(driver.Command{Op: driver.CopyToImage, From: r.batches.use(target), Resource: c.to.image, Size: c.to.rowBytes})
	case c.to.start%4 == 0 && size%4 == 0:
		r.batches.copyWords(target, 0, c.to.buffer.content.block, c.to.start, size)
	default:
		err = r.launcher.copyBytes(target, 0, c.to.buffer.content.block, c.to.start, size)
	}
	return err
}

func (c *conversion) sourceBlock(r *recorder) (*block, error) {
	if c.from.buffer != nil {
		return c.from.buffer.content.block, nil
	}
	b, err := r.scratch.take(c.size(&c.from))
	if err != nil {
		return nil, err
	}
	if c.from.data != nil {
		return b, r.staging.write(b, 0, c.from.data)
	}
	r.batches.add(driver.Command{Op: driver.CopyFromImage, Resource: c.from.image, To: r.batches.use(b), Size: c.from.rowBytes})
	return b, nil
}

// uniform lays out the Conversion of convert_pixels.wgsl.
func (c *conversion) uniform() driver.Bytes {
	ends := make([]int, 8)
	if c.shown != nil {
		for i := range 4 {
			ends[i], ends[4+i] = int(math.Float32bits(c.shown.low[i])), int(math.Float32bits(c.shown.high[i]))
		}
	}
	return words(append(ends, c.width, c.height, c.from.start, c.from.rowBytes, c.to.rowBytes, 0, 0, 0)...)
}

// converter is the kernel for one pair of formats.
type converter struct {
	from, to                          pixelFormat
	withinWords, shows, premultiplies bool
}

func (k converter) source() Source {
	constants := map[string]float64{}
	for name, value := range map[string]int{
		"sourceBytes": k.from.bytes, "sourceChannels": k.from.channels, "sourceChannelBytes": k.from.scalar.Size(),
		"sourceEncoding": int(k.from.encoding), "sourceBlueFirst": wordOf(k.from.blueFirst), "withinWords": wordOf(k.withinWords),
		"destinationChannels": k.to.channels, "destinationChannelBytes": k.to.scalar.Size(),
		"destinationEncoding": int(k.to.encoding), "destinationBlueFirst": wordOf(k.to.blueFirst),
		"shows": wordOf(k.shows), "premultiplies": wordOf(k.premultiplies),
	} {
		constants[name] = float64(value)
	}
	return Source{Code: convertPixelsSource, Label: "convert pixels", Constants: constants}
}
