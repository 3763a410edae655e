// Package format reads and writes the files that hold tensors. It deals in bytes, and needs no device.
//
// A header or an index may have 16 MiB and nest 8 deep, an archive's directory may have 4 MiB, and an
// array may have 64 axes. Reading is linear in a file's size, and leaves the arrays' data where it is.
package format

import (
	"encoding/binary"
	"math"
	"slices"

	"example.com/weft/internal/driver"
)

const (
	// maxHeaderBytes is far above real headers, and keeps a lying one from being read into memory.
	maxHeaderBytes = 16 << 20
	maxNesting     = 8
	maxAxes        = 64
	// maxFileBytes keeps sizes exact as floats, and their sums within an int.
	maxFileBytes = 1 << 50
)

// Kind is a kind of number.
type Kind uint8

// The kinds.
const (
	Boolean Kind = iota
	Unsigned
	Signed
	Float
	// Complex is two floats, which the array's last axis counts.
	Complex
)

// Encoding is how a file holds numbers.
type Encoding struct {
	Kind Kind
	// Bytes is the size of a number, or of each part of a complex one.
	Bytes int
	// Each format's name for it, if it has one.
	safetensors, numpy string
}

// The encodings that tensors are saved in.
var (
	Bool   = &Encoding{Boolean, 1, "BOOL", "b1"}
	U8     = &Encoding{Unsigned, 1, "U8", "u1"}
	U16    = &Encoding{Unsigned, 2, "U16", "u2"}
	U32    = &Encoding{Unsigned, 4, "U32", "u4"}
	I8     = &Encoding{Signed, 1, "I8", "i1"}
	I16    = &Encoding{Signed, 2, "I16", "i2"}
	I32    = &Encoding{Signed, 4, "I32", "i4"}
	F8E4M3 = &Encoding{Float, 1, "F8_E4M3", ""}
	F8E5M2 = &Encoding{Float, 1, "F8_E5M2", ""}
	BF16   = &Encoding{Float, 2, "BF16", ""}
	F16    = &Encoding{Float, 2, "F16", "f2"}
	F32    = &Encoding{Float, 4, "F32", "f4"}
)

var encodings = []*Encoding{
	Bool, U8, U16, U32, I8, I16, I32, F8E4M3, F8E5M2, BF16, F16, F32,
	{Unsigned, 8, "U64", "u8"}, {Signed, 8, "I64", "i8"}, {Float, 8, "F64", "f8"},
	{Complex, 4, "C64", "c8"}, {Complex, 8, "", "c16"},
}

// Array describes one array of a file.
type Array struct {
	Name     string
	Encoding *Encoding
	Shape    []int
	// ColumnMajor is set if the first axis varies fastest. The parts of a complex number still lie side by side.
	ColumnMajor bool
	BigEndian   bool
}

// newArray looks among one format's names alone: U32 is a number in safetensors, and text in NumPy.
func newArray(name, encoding string, nameOf func(*Encoding) string, shape []int) *Array {
	for _, e := range encodings {
		if encoding == nameOf(e) && encoding != "" {
			if e.Kind == Complex {
				shape = append(shape, 2)
			}
			return &Array{Name: name, Encoding: e, Shape: shape}
		}
	}
	Fail("the file holds %q, which is none of the floats, integers, complex numbers and booleans that can be loaded", Brief(encoding))
	return nil
}

// NeedsConverting reports whether a GPU cannot read the data as it is.
func (a *Array) NeedsConverting() bool { return a.Encoding.Bytes > 4 || a.BigEndian }

// Convert makes some of the array's numbers little-endian and at most 32 bits wide, in place.
func (a *Array) Convert(data []byte) (converted []byte, err error) {
	defer Catch(&err)
	size := a.Encoding.Bytes
	for at := 0; a.BigEndian && at < len(data); at += size {
		slices.Reverse(data[at : at+size])
	}
	if size <= 4 {
		return data, nil
	}
	for i := range len(data) / 8 {
		binary.LittleEndian.PutUint32(data[4*i:], a.Encoding.narrow(binary.LittleEndian.Uint64(data[8*i:])))
	}
	return data[:len(data)/2], nil
}

func (e *Encoding) narrow(bits uint64) uint32 {
	switch {
	case e.Kind == Float || e.Kind == Complex:
		return math.Float32bits(float32(math.Float64frombits(bits)))
	case e.Kind == Signed && int64(bits) != int64(int32(bits)):
		Fail("the file holds %d, which does not fit i32", int(bits))
	case e.Kind == Unsigned && bits > math.MaxUint32:
		Fail("the file holds %d, which does not fit u32", bits)
	}
	return uint32(bits)
}

// Bytes is the size of the array's data. It stops at a bound that no file reaches, so a lying shape
// cannot overflow it.
func (a *Array) Bytes() int {
	if slices.Contains(a.Shape, 0) {
		return 0
	}
	bytes := float64(a.Encoding.Bytes)
	for _, size := range a.Shape {
		bytes *= float64(size)
	}
	return int(min(bytes, maxFileBytes))
}

func (a *Array) failLength(have int) {
	name := "the array"
	if a.Name != "" {
		name = "'" + Brief(a.Name) + "'"
	}
	Fail("the file is cut off, or its header is wrong: %s of shape %v needs %d bytes, and has %d", name, a.Shape, a.Bytes(), max(have, 0))
}

// textOf copies a part of a header.
func textOf(piece driver.Memory) string {
	text := make([]byte, piece.Len())
	piece.CopyTo(text)
	return string(text)
}

func littleEndian(text string) int {
	var word [8]byte
	copy(word[:], text)
	return int(binary.LittleEndian.Uint64(word[:]))
}
