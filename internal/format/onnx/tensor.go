package onnx

import (
	"encoding/binary"
	"io"
	"slices"
	"strconv"

	"example.com/weft/internal/format"
)

// SmallElements is the most elements of a tensor that [Parse] always reads, unless they are external.
const SmallElements = 1024

// maxElements keeps sizes in bits within an int.
const maxElements = 1 << 50

// Tensor is a constant of a model.
type Tensor struct {
	Name  string
	Type  Type
	Shape []int
	// Data is the elements, little-endian, whichever field of the file had them. It is nil if they
	// have been left where Stored says, and for a type that is no number.
	Data   []byte
	Stored *Stored
	// OfConstant is set for an initializer that the file has as a Constant node.
	OfConstant bool
}

// Stored is where the data of a tensor is.
type Stored struct {
	// File is "" for the model's own file. Otherwise it is the name that the model gives to some external
	// data, which comes from the file and must never be opened as a path.
	File       string
	Start, End int
	// Varints is set if the bytes need [Tensor.DecodeVarints].
	Varints bool
}

// Elements is how many the tensor has. It stops at a bound that no file reaches.
func (t *Tensor) Elements() int {
	if slices.Contains(t.Shape, 0) {
		return 0
	}
	count := 1.0
	for _, size := range t.Shape {
		count *= float64(size)
	}
	return int(min(count, maxElements))
}

// Bytes is the size of the tensor's elements.
func (t *Tensor) Bytes() int { return (t.Elements()*t.Type.Bits() + 7) / 8 }

// numberBytes is how much of the data each number of a typed field stands for.
func (t *Tensor) numberBytes() int {
	if t.Type == Complex64 || t.Type == Complex128 {
		return t.Type.Bits() / 16
	}
	return max(t.Type.Bits()/8, 1)
}

// typedField is the field that holds a type's elements, if raw_data does not, and the form of its numbers.
func (t *Tensor) typedField() (number, form int) {
	switch t.Type {
	case Float32, Complex64:
		return 4, fixed32Field
	case Int64:
		return 7, varintField
	case Float64, Complex128:
		return 10, fixed64Field
	case Uint32, Uint64:
		return 11, varintField
	default:
		return 5, varintField
	}
}

func (t *Tensor) appendNumber(data []byte, bits uint64) []byte {
	return binary.LittleEndian.AppendUint64(data, bits)[:len(data)+t.numberBytes()]
}

// DecodeVarints appends to data the elements in a piece of the stored bytes. It says how much of the piece
// it used, which is less than all if that ends within a number, or has one that is too long.
func (t *Tensor) DecodeVarints(data, piece []byte) (extended []byte, used int) {
	for {
		bits, size := binary.Uvarint(piece[used:])
		if size <= 0 {
			return data, used
		}
		data, used = t.appendNumber(data, bits), used+size
	}
}

func (t *Tensor) failLength(have int) {
	format.Fail("a length in the file is wrong: '%s' is %s of shape %v, which needs %d bytes, and has %d", format.Brief(t.Name), t.Type.String(), t.Shape, t.Bytes(), have)
}

// ParseTensor reads a file that holds a single tensor, as those of ONNX's test cases do, with all its data.
func ParseTensor(file io.ReaderAt, size int) (t *Tensor, err error) {
	defer format.Catch(&err)
	p := &parser{decoder: newDecoder(file, size)}
	return p.tensor(field{form: bytesField, end: size}, maxElements), nil
}

func (p *parser) denseTensor(message field) *Tensor {
	t := p.tensor(message, SmallElements)
	p.tensors = append(p.tensors, t)
	return t
}

func (p *parser) sizes(f field, shape []int) []int {
	p.numbers(f, varintField, func(bits uint64) {
		if int(bits) < 0 {
			format.Fail("a tensor has an axis of size %d", int(bits))
		}
		shape = append(shape, int(bits))
	})
	return shape
}

// tensor reads the data too, if it has at most inline elements.
func (p *parser) tensor(message field, inline int) *Tensor {
	const rawData, externalLocation = 9, 1
	t := &Tensor{Shape: []int{}}
	// The fields may come in any order, so the data is looked at last.
	var data field
	pieces, location, external := 0, 0, map[string]string{}
	p.fields(message, func(f field) {
		switch f.number {
		case 1:
			t.Shape = p.sizes(f, t.Shape)
		case 2:
			t.Type = Type(p.integer(f))
		case 3:
			format.Fail("the file has a tensor in segments, which no runtime reads")
		case 4, 5, 7, rawData, 10, 11:
			if f.form != bytesField || f.end > f.start {
				data = f
				pieces++
			}
		case 8:
			t.Name = p.text(f)
		case 13:
			key, value := p.entry(f)
			external[key] = value
		case 14:
			location = p.integer(f)
		}
	})
	checkAxes(t.Name, len(t.Shape))
	typed, form := t.typedField()
	isOnePiece := pieces == 1 && data.form == bytesField
	switch {
	case t.Type.Bits() == 0:
	case location == externalLocation:
		t.Stored = t.external(external)
	case isOnePiece && (data.number == rawData || data.number == typed && form != varintField):
		if data.end-data.start != t.Bytes() {
			t.failLength(data.end - data.start)
		}
		if t.Elements() <= inline {
			t.Data = p.bytes(data)
		} else {
			t.Stored = &Stored{Start: data.start, End: data.end}
		}
	case isOnePiece && data.number == typed && t.Elements() > inline:
		// A number takes a byte at least.
		if most := (data.end - data.start) * t.numberBytes(); most < t.Bytes() {
			t.failLength(most)
		}
		t.Stored = &Stored{Start: data.start, End: data.end, Varints: true}
	default:
		p.typedData(message, t)
	}
	return t
}

func (p *parser) typedData(message field, t *Tensor) {
	number, form := t.typedField()
	t.Data = []byte{}
	p.fields(message, func(f field) {
		if f.number == number {
			p.numbers(f, form, func(bits uint64) { t.Data = t.appendNumber(t.Data, bits) })
		}
	})
	if len(t.Data) != t.Bytes() {
		t.failLength(len(t.Data))
	}
}

func (t *Tensor) external(entries map[string]string) *Stored {
	number := func(key string, otherwise int) int {
		text, given := entries[key]
		if !given {
			return otherwise
		}
		value, err := strconv.Atoi(text)
		if err != nil || value < 0 || value > maxElements {
			format.Fail("the external data of '%s' has the %s %q", format.Brief(t.Name), key, format.Brief(text))
		}
		return value
	}
	if entries["location"] == "" {
		format.Fail("the external data of '%s' has no location", format.Brief(t.Name))
	}
	// A length of 0 is what some writers give for one that they do not know.
	if length := number("length", 0); length != 0 && length != t.Bytes() {
		t.failLength(length)
	}
	start := number("offset", 0)
	return &Stored{File: entries["location"], Start: start, End: start + t.Bytes()}
}

// sparseTensor makes a tensor dense.
func (p *parser) sparseTensor(message field) *Tensor {
	values, indices, shape := &Tensor{}, &Tensor{}, []int{}
	p.fields(message, func(f field) {
		switch f.number {
		case 1:
			values = p.tensor(f, maxElements)
		case 2:
			indices = p.tensor(f, maxElements)
		case 3:
			shape = p.sizes(f, shape)
		}
	})
	t := &Tensor{Name: values.Name, Type: values.Type, Shape: shape}
	checkAxes(t.Name, len(shape))
	if values.Data == nil || t.Type.Bits() < 8 {
		format.Fail("the sparse tensor '%s' must have its values in the file itself, as numbers of a byte or more", format.Brief(t.Name))
	}
	// An element's place is one index into all elements, or an index for each axis.
	axes := shape
	if len(indices.Shape) == 1 {
		axes = []int{t.Elements()}
	}
	count, size := values.Elements(), t.Type.Bits()/8
	if count > 0 && (indices.Type != Int64 || len(indices.Data) != 8*count*len(axes)) {
		format.Fail("the sparse tensor '%s' does not have an int64 index for each value", format.Brief(t.Name))
	}
	p.spend(t.Bytes())
	t.Data = make([]byte, t.Bytes())
	for i := range count {
		place := 0
		for axis, length := range axes {
			index := binary.LittleEndian.Uint64(indices.Data[8*(i*len(axes)+axis):])
			if index >= uint64(length) {
				format.Fail("the sparse tensor '%s' has the index %d, outside its shape %v", format.Brief(t.Name), int(index), shape)
			}
			place = place*length + int(index)
		}
		copy(t.Data[place*size:], values.Data[i*size:][:size])
	}
	p.tensors = append(p.tensors, t)
	return t
}
