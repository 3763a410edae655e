package wgsl

import reader "example.com/weft/internal/wgsl"

// Type is a WGSL type with its memory layout. Treat it as read-only. Its fields are:
//
//	Name string
//	Kind Kind
//	// Scalar is the format of every number in the type, or Mixed.
//	Scalar Scalar
//	// Size and Align are in bytes. A runtime-sized array adds nothing to Size.
//	Size, Align int
//	// Elem is a vector's component, a matrix's column or an array's element; there
//	// are Len of them. Len is 0 for a runtime-sized array.
//	Elem *Type
//	Len  int
//	// Members are a struct's, in order.
//	Members []Member
//	// Padded reports whether some bytes of a value hold no number.
//	Padded bool
//
// The methods of *Type are:
//
//	// Pack lays out a Go value as the type.
//	Pack(v any) ([]byte, error)
//	// PackSlice lays out each element of a Go slice as the type, one stride apart.
//	PackSlice(slice any) ([]byte, error)
//	// UnpackSlice is the reverse of PackSlice: it fills a Go slice from data, which
//	// must hold as many elements. If the type has no fixed size, data holds one.
//	UnpackSlice(data []byte, slice any) error
//	// SameLayout reports whether both types put the same numbers at the same offsets.
//	// Names do not count, and a struct of one member is that member.
//	SameLayout(other *Type) bool
//	// SizeWith is the size of a value whose runtime-sized array, if it has one, holds n elements.
//	SizeWith(n int) int
//	// Stride is the distance in bytes between values of this type in an array.
//	Stride() int
//	// Tail returns the element and offset of the runtime-sized array that the type is
//	// or ends in. The element is nil for a type of fixed size.
//	Tail() (elem *Type, offset int)
//	String() string
//
// Packing follows these rules:
//
//   - A number takes any Go number or bool; an integer format takes only what it holds exactly.
//   - A vector, matrix or array takes a slice or array of its elements. A matrix is a list of
//     columns, or one flat list in column order.
//   - A struct takes a map with string keys, or a Go struct. A field matches the member that its
//     `wgsl` tag names, or else the member with its name, ignoring case and underscores.
type Type = reader.Type

// ParseType reads a type that needs no declarations, such as "vec3f" or "array<u32, 4>", or one of
// the packed formats "i8", "u8", "i16" and "u16".
func ParseType(name string) (t *Type, err error) { return reader.ParseType(name) }

// Member is one member of a struct. Its fields are:
//
//	Name   string
//	Offset int
//	Type   *Type
type Member = reader.Member

// Kind is the shape of a [Type].
type Kind = reader.Kind

// The kinds of type. An atomic is the Number that it holds.
const (
	Number Kind = reader.Number
	Vector Kind = reader.Vector
	Matrix Kind = reader.Matrix
	Array  Kind = reader.Array
	Struct Kind = reader.Struct
)

// Scalar is a numeric format. Its methods are:
//
//	// Size is the format's width in bytes.
//	Size() int
//	// Type describes a number in this format. The result is shared: do not change it.
//	Type() *Type
//	String() string
type Scalar = reader.Scalar

// The numeric formats. WGSL has no 8- or 16-bit integers: kernels read them packed in 32-bit words.
const (
	Mixed Scalar = reader.Mixed // a struct that holds several formats
	F32   Scalar = reader.F32
	F16   Scalar = reader.F16
	I32   Scalar = reader.I32
	U32   Scalar = reader.U32
	I8    Scalar = reader.I8
	U8    Scalar = reader.U8
	I16   Scalar = reader.I16
	U16   Scalar = reader.U16
)

// Float16 is a half-precision number, held as its bits in a uint16. Its method is:
//
//	// Float32 returns the number's exact value.
//	Float32() float32
type Float16 = reader.Float16

// NewFloat16 rounds f to the nearest half-precision number.
func NewFloat16(f float32) Float16 { return reader.NewFloat16(f) }
