package onnx

import (
	"encoding/binary"
	"io"
	"math"

	"example.com/weft/internal/format"
)

const (
	maxHeapBytes = 64 << 20
	// messageBytes is about what the struct of a node, an attribute or a tensor takes.
	messageBytes = 128
	maxNesting   = 32
	maxAxes      = 64
	windowBytes  = 16 << 10
)

// The ways in which protocol buffers write a field.
const (
	varintField  = 0
	fixed64Field = 1
	bytesField   = 2
	fixed32Field = 5
)

// A decoder reads protocol buffers through a small window on the file, so that it can pass over weights
// unread. Package protowire would need whole messages in memory, and links package os.
type decoder struct {
	file io.ReaderAt
	size int
	// at is the next byte to read. window holds the file's bytes from windowStart.
	at, windowStart int
	window          []byte
	heapLeft        int
}

// A field is one entry of a message.
type field struct {
	number, form int
	// bits is the value of a number. Other fields take the bytes from start to end.
	bits       uint64
	start, end int
}

func (d *decoder) readAt(into []byte, start int) {
	if count, err := d.file.ReadAt(into, int64(start)); count < len(into) {
		format.Fail("the file cannot be read at byte %d: %w", start+count, err)
	}
}

// peek returns the next bytes before end: as many as a number can take, or more.
func (d *decoder) peek(end int) []byte {
	if d.at < d.windowStart || min(d.at+binary.MaxVarintLen64, end) > d.windowStart+len(d.window) {
		d.windowStart, d.window = d.at, d.window[:min(cap(d.window), d.size-d.at)]
		d.readAt(d.window, d.at)
	}
	return d.window[d.at-d.windowStart : min(len(d.window), end-d.windowStart)]
}

// spend counts bytes that are read, or are about to be allocated.
func (d *decoder) spend(bytes int) {
	if d.heapLeft -= bytes; d.heapLeft < 0 {
		format.Fail("the model takes more than %d MiB in memory, apart from the data of its large tensors", maxHeapBytes>>20)
	}
}

func (d *decoder) failLength(needed uint64, end int) {
	if end == d.size {
		format.Fail("the file is cut off, or a length in it is wrong: the field at byte %d needs %d bytes, and %d are left", d.at, needed, end-d.at)
	}
	format.Fail("a length in the file is wrong: the field at byte %d needs %d bytes, and what holds it has %d left", d.at, needed, end-d.at)
}

// number reads a value of any form but bytesField.
func (d *decoder) number(form, end int) (bits uint64) {
	next, size := d.peek(end), 0
	switch form {
	case varintField:
		if bits, size = binary.Uvarint(next); size < 0 {
			format.Fail("the file is damaged, or is no ONNX model: the number at byte %d is too long", d.at)
		} else if size == 0 {
			d.failLength(uint64(len(next)+1), end)
		}
	case fixed32Field, fixed64Field:
		var word [8]byte
		if size = 8; form == fixed32Field {
			size = 4
		}
		if copy(word[:size], next) < size {
			d.failLength(uint64(size), end)
		}
		bits = binary.LittleEndian.Uint64(word[:])
	default:
		d.failForm()
	}
	d.at += size
	d.spend(size)
	return bits
}

func (d *decoder) failForm() {
	format.Fail("the file is damaged, or is no ONNX model: the field before byte %d is not of the right kind", d.at)
}

// fields calls visit for each field of a message.
func (d *decoder) fields(message field, visit func(f field)) {
	d.expect(message, bytesField)
	d.spend(messageBytes)
	for d.at = message.start; d.at < message.end; {
		key := d.number(varintField, message.end)
		f := field{number: int(key >> 3), form: int(key & 7)}
		if f.number == 0 {
			d.failForm()
		}
		if f.form == bytesField {
			length := d.number(varintField, message.end)
			if length > uint64(message.end-d.at) {
				d.failLength(length, message.end)
			}
			f.start, f.end = d.at, d.at+int(length)
		} else {
			f.bits = d.number(f.form, message.end)
			f.start, f.end = d.at, d.at
		}
		visit(f)
		d.at = f.end
	}
}

func (d *decoder) expect(f field, form int) {
	if f.form != form {
		d.failForm()
	}
}

func (d *decoder) integer(f field) int {
	d.expect(f, varintField)
	return int(f.bits)
}

func (d *decoder) float(f field) float32 {
	d.expect(f, fixed32Field)
	return math.Float32frombits(uint32(f.bits))
}

func (d *decoder) bytes(f field) []byte {
	d.expect(f, bytesField)
	d.spend(f.end - f.start)
	data := make([]byte, f.end-f.start)
	d.at = f.start
	if len(data) > 0 && copy(data, d.peek(f.end)) < len(data) {
		d.readAt(data, f.start)
	}
	return data
}

func (d *decoder) text(f field) string {
	// A string's header takes room in a list, however short the string is.
	const headerBytes = 16
	d.spend(headerBytes)
	return string(d.bytes(f))
}

// numbers calls take for each value of a repeated field, which may hold one, or many packed together.
func (d *decoder) numbers(f field, form int, take func(bits uint64)) {
	const keptBytes = 8
	if f.form != bytesField {
		d.expect(f, form)
		d.spend(keptBytes)
		take(f.bits)
		return
	}
	for d.at = f.start; d.at < f.end; {
		d.spend(keptBytes)
		take(d.number(form, f.end))
	}
}

// entry reads a key and its value.
func (d *decoder) entry(message field) (key, value string) {
	d.fields(message, func(f field) {
		switch f.number {
		case 1:
			key = d.text(f)
		case 2:
			value = d.text(f)
		}
	})
	return key, value
}
