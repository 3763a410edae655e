package engine

import (
	"strings"

	"example.com/weft/internal/wgsl"
)

// encoding says how a channel's bits stand for a value. convert_pixels.wgsl has the same values.
type encoding int

const (
	unsigned encoding = iota
	signed
	unorm // from 0 to 1
	snorm // from -1 to 1
	floating
)

func (e encoding) isInteger() bool { return e == unsigned || e == signed }

// pixelFormat is how one pixel is stored.
type pixelFormat struct {
	// scalar is the type that holds a channel's bits.
	scalar   wgsl.Scalar
	encoding encoding
	channels int
	// bytes is the size of a pixel, with any padding.
	bytes     int
	blueFirst bool
}

func formatOf(scalar wgsl.Scalar, encoding encoding, channels int) pixelFormat {
	return pixelFormat{scalar: scalar, encoding: encoding, channels: channels, bytes: channels * scalar.Size()}
}

var channelFormats = []struct {
	suffix   string
	scalar   wgsl.Scalar
	encoding encoding
}{
	{"8unorm", wgsl.U8, unorm}, {"8snorm", wgsl.I8, snorm}, {"8uint", wgsl.U8, unsigned}, {"8sint", wgsl.I8, signed},
	{"16unorm", wgsl.U16, unorm}, {"16snorm", wgsl.I16, snorm}, {"16uint", wgsl.U16, unsigned}, {"16sint", wgsl.I16, signed},
	{"16float", wgsl.F16, floating},
	{"32uint", wgsl.U32, unsigned}, {"32sint", wgsl.I32, signed}, {"32float", wgsl.F32, floating},
}

var channelCounts = map[string]int{"r": 1, "rg": 2, "rgba": 4, "bgra": 4, "depth": 1}

// parseFormat reads the name of a texture format. The bytes of an sRGB format are taken as they are.
func parseFormat(op, name string) (pixelFormat, error) {
	for _, channel := range channelFormats {
		order, found := strings.CutSuffix(strings.TrimSuffix(name, "-srgb"), channel.suffix)
		if found && channelCounts[order] > 0 {
			format := formatOf(channel.scalar, channel.encoding, channelCounts[order])
			format.blueFirst = order == "bgra"
			return format, nil
		}
	}
	return pixelFormat{}, Errorf(Argument, op, "a texture of %s cannot be copied: use a format with channels of 8, 16 or "+
		"32 bits, or pass a view of it to a kernel", name)
}

// inBufferOf returns how a buffer of t holds pixels of this format: with their own bits, or as floats.
func (f pixelFormat) inBufferOf(op string, t *wgsl.Type) (pixelFormat, error) {
	switch {
	case t.Kind != wgsl.Number && (t.Kind != wgsl.Vector || t.Len != f.channels):
	case t.Scalar == f.scalar, t.Kind == wgsl.Number && t.Scalar == wgsl.U32 && f.scalar == wgsl.U8 && f.channels == 4:
		return formatOf(f.scalar, f.encoding, f.channels), nil
	case t.Scalar == wgsl.F32, t.Scalar == wgsl.F16:
		return formatOf(t.Scalar, floating, f.channels), nil
	}
	floats := "f32 or f16"
	if f.channels > 1 {
		floats = "f32, f16 or vec" + string(rune('0'+f.channels)) + "f"
	}
	return f, Errorf(Argument, op, "these pixels are %s in a buffer, or converted to %s, and cannot be %s", f.scalar, floats, t)
}

// layout is where pixels lie in memory, in bytes.
type layout struct {
	pixelFormat
	start, rowBytes int
}

func wordOf(b bool) int {
	if b {
		return 1
	}
	return 0
}
