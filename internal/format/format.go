// Package format reads and writes the files that hold tensors. It deals in bytes, and needs no device.
//
// A header may have 16 MiB and nest 8 deep, and an array may have 64 axes. Reading is linear in the
// header's size, and leaves the data where it is.
package format

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/half"
)

const (
	// maxHeaderBytes is far above real headers, and keeps a lying one from being read into memory.
	maxHeaderBytes = 16 << 20
	maxNesting     = 8
	maxAxes        = 64
)

// Kind is a kind of number.
type Kind uint8

// The kinds.
const (
	Boolean Kind = iota
	Unsigned
	Signed
	Float
)

// Encoding is how a file holds numbers.
type Encoding struct {
	Kind  Kind
	Bytes int
	// Each format's name for it, if it has one.
	safetensors, numpy string
}

// The encodings that tensors are saved in.
var (
	Bool = &Encoding{Boolean, 1, "BOOL", "b1"}
	U32  = &Encoding{Unsigned, 4, "U32", "u4"}
	I32  = &Encoding{Signed, 4, "I32", "i4"}
	F16  = &Encoding{Float, 2, "F16", "f2"}
	F32  = &Encoding{Float, 4, "F32", "f4"}
)

var (
	f64       = &Encoding{Float, 8, "F64", "f8"}
	bf16      = &Encoding{Float, 2, "BF16", ""}
	encodings = []*Encoding{
		Bool, U32, I32, F16, F32, f64, bf16,
		{Signed, 8, "I64", "i8"}, {Signed, 2, "I16", "i2"}, {Signed, 1, "I8", "i1"},
		{Unsigned, 8, "U64", "u8"}, {Unsigned, 2, "U16", "u2"}, {Unsigned, 1, "U8", "u1"},
	}
)

// encodingNamed looks among one format's names alone: U32 is a number in safetensors, and text in NumPy.
func encodingNamed(name string, nameOf func(*Encoding) string) *Encoding {
	for _, e := range encodings {
		if name == nameOf(e) && name != "" {
			return e
		}
	}
	fail("the file holds %q, and only floats, integers and booleans can be loaded", name[:min(len(name), 40)])
	return nil
}

func (e *Encoding) decode(word uint64) float64 {
	switch {
	case e == F16:
		return half.ToFloat(uint16(word))
	case e == bf16:
		return float64(math.Float32frombits(uint32(word) << 16))
	case e == F32:
		return float64(math.Float32frombits(uint32(word)))
	case e == f64:
		return math.Float64frombits(word)
	case e.Kind == Signed:
		unused := 64 - 8*e.Bytes
		return float64(int64(word) << unused >> unused)
	case e.Kind == Boolean:
		return float64(min(word, 1))
	}
	return float64(word)
}

// Array is one array of a file.
type Array struct {
	Name     string
	Encoding *Encoding
	Shape    []int
	// ColumnMajor is set if the first axis varies fastest.
	ColumnMajor bool
	BigEndian   bool
	Data        driver.Memory
}

// Values returns a function that gives the array's numbers one by one. It copies the data a piece at a time.
func (a *Array) Values() func() float64 {
	const pieceBytes = 64 << 10
	size, read := a.Encoding.Bytes, 0
	room := make([]byte, min(a.Data.Len(), pieceBytes))
	var piece []byte
	return func() float64 {
		if len(piece) == 0 {
			piece = room[:min(a.Data.Len()-read, pieceBytes)]
			a.Data.Slice(read, read+len(piece)).CopyTo(piece)
			read += len(piece)
		}
		var word [8]byte
		copy(word[:], piece[:size])
		piece = piece[size:]
		if a.BigEndian {
			slices.Reverse(word[:size])
		}
		return a.Encoding.decode(binary.LittleEndian.Uint64(word[:]))
	}
}

// bytes is the size of the array's data. It is a float so that a lying shape cannot overflow it.
func (a *Array) bytes() float64 {
	if slices.Contains(a.Shape, 0) {
		return 0
	}
	bytes := float64(a.Encoding.Bytes)
	for _, size := range a.Shape {
		bytes *= float64(size)
	}
	return bytes
}

func (a *Array) checkLength(name string, have int) {
	if need := a.bytes(); need != float64(have) {
		fail("the file is cut off, or its header is wrong: %s of shape %v needs %s bytes, and has %d",
			name, a.Shape, strconv.FormatFloat(min(need, math.MaxInt64), 'f', 0, 64), have)
	}
}

// problem is the panic that ends the reading of a bad file.
type problem struct{ error }

func fail(format string, args ...any) { panic(problem{fmt.Errorf(format, args...)}) }

func catch(err *error) {
	switch value := recover().(type) {
	case nil:
	case problem:
		*err = value.error
	default:
		panic(value)
	}
}

// headerPart copies some of a file's header.
func headerPart(file driver.Memory, from, size int) string {
	if size < 0 || size > maxHeaderBytes || from+size > file.Len() {
		fail("the file is cut off, or is not of this format: it has %d bytes, and its header would need %d", file.Len(), uint64(from+size))
	}
	text := make([]byte, size)
	file.Slice(from, from+size).CopyTo(text)
	return string(text)
}

func littleEndian(text string) int {
	var word [8]byte
	copy(word[:], text)
	return int(binary.LittleEndian.Uint64(word[:]))
}
