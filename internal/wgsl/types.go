package wgsl

import "strconv"

// Kind is the shape of a [Type].
type Kind uint8

// The kinds of type. An atomic is the [Number] that it holds.
const (
	Number Kind = iota
	Vector
	Matrix
	Array
	Struct
)

// Scalar is a numeric format.
type Scalar uint8

// The numeric formats. WGSL has no 8- or 16-bit integers: kernels read them packed in 32-bit words.
const (
	Mixed Scalar = iota // a struct that holds several formats
	F32
	F16
	I32
	U32
	I8
	U8
	I16
	U16
	boolean
	abstractInt
	abstractFloat
)

var scalarNames = [...]string{"mixed", "f32", "f16", "i32", "u32", "i8", "u8", "i16", "u16", "bool", "integer", "float"}

func (s Scalar) String() string { return scalarNames[s] }

// Size is the format's width in bytes.
func (s Scalar) Size() int {
	switch s {
	case I8, U8:
		return 1
	case F16, I16, U16:
		return 2
	}
	return 4
}

// Type describes a number in this format. The result is shared: do not change it.
func (s Scalar) Type() *Type { return numberTypes[s] }

func (s Scalar) isFloat() bool { return s == F32 || s == F16 || s == abstractFloat }

var numberTypes = func() (types [len(scalarNames)]*Type) {
	for i := range types {
		s := Scalar(i)
		types[i] = &Type{
			Name: s.String(), Scalar: s, Size: s.Size(), Align: s.Size(),
			layout: mix(0, i), hasBool: s == boolean,
		}
	}
	return types
}()

// Type is a WGSL type with its memory layout. Treat it as read-only.
type Type struct {
	Name string
	Kind Kind
	// Scalar is the format of every number in the type, or Mixed.
	Scalar Scalar
	// Size and Align are in bytes. A runtime-sized array adds nothing to Size.
	Size, Align int
	// Elem is a vector's component, a matrix's column or an array's element; there are Len of them.
	// Len is 0 for a runtime-sized array.
	Elem *Type
	Len  int
	// Members are a struct's, in order.
	Members []Member
	// Padded reports whether some bytes of a value hold no number.
	Padded bool

	layout  uint64 // a fingerprint, so that comparing nested types takes constant time
	hasBool bool
	depth   int
}

// Member is one member of a struct.
type Member struct {
	Name   string
	Offset int
	Type   *Type
}

func (t *Type) String() string { return t.Name }

// Stride is the distance in bytes between values of this type in an array.
func (t *Type) Stride() int { return roundUp(t.Size, t.Align) }

// SameLayout reports whether both types put the same numbers at the same offsets. Names do not
// count, and a struct of one member is that member.
func (t *Type) SameLayout(other *Type) bool { return t.layout == other.layout }

// Tail returns the element and offset of the runtime-sized array that the type is or ends in.
// The element is nil for a type of fixed size.
func (t *Type) Tail() (elem *Type, offset int) {
	if t.Kind == Struct {
		last := &t.Members[len(t.Members)-1]
		t, offset = last.Type, last.Offset
	}
	if t.Kind == Array && t.Len == 0 {
		return t.Elem, offset
	}
	return nil, 0
}

// SizeWith is the size of a value whose runtime-sized array, if it has one, holds n elements.
func (t *Type) SizeWith(n int) int {
	if elem, offset := t.Tail(); elem != nil {
		return offset + n*elem.Stride()
	}
	return t.Size
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

func mix(hash uint64, values ...int) uint64 {
	for _, v := range values {
		hash = (hash + uint64(v) + 1) * 0x9E3779B97F4A7C15
		hash ^= hash >> 29
	}
	return hash
}

func sequenceOf(kind Kind, name string, elem *Type, n int) *Type {
	return &Type{
		Name: name, Kind: kind, Scalar: elem.Scalar, Elem: elem, Len: n,
		Size: n * elem.Stride(), Align: elem.Align, Padded: elem.Padded || elem.Size != elem.Stride(),
		layout: mix(elem.layout, n, elem.Stride()), hasBool: elem.hasBool, depth: elem.depth + 1,
	}
}

func shortName(base string, s Scalar) string {
	switch s {
	case F32, I32, U32:
		return base + s.String()[:1]
	case F16:
		return base + "h"
	}
	return base + "<" + s.String() + ">"
}

func vectorOf(s Scalar, n int) *Type {
	t := sequenceOf(Vector, shortName("vec"+strconv.Itoa(n), s), s.Type(), n)
	t.Align = roundUp(n, 2) * s.Size()
	return t
}

func matrixOf(s Scalar, columns, rows int) *Type {
	name := shortName("mat"+strconv.Itoa(columns)+"x"+strconv.Itoa(rows), s)
	return sequenceOf(Matrix, name, vectorOf(s, rows), columns)
}

func arrayOf(elem *Type, n int) *Type {
	name := "array<" + elem.Name
	if n > 0 {
		name += ", " + strconv.Itoa(n)
	}
	return sequenceOf(Array, name+">", elem, n)
}

// addMember lays out the next member of a struct; finishStruct must follow the last.
func (t *Type) addMember(name string, member *Type, size, align int) {
	offset := roundUp(t.Size, align)
	if len(t.Members) == 0 {
		t.Scalar = member.Scalar
	} else if t.Scalar != member.Scalar {
		t.Scalar = Mixed
	}
	t.Members = append(t.Members, Member{name, offset, member})
	t.Padded = t.Padded || member.Padded || offset != t.Size || size != member.Size
	t.Size, t.Align = offset+size, max(t.Align, align)
	t.layout = mix(t.layout^member.layout, offset)
	t.hasBool = t.hasBool || member.hasBool
	t.depth = max(t.depth, member.depth+1)
}

func (t *Type) finishStruct() {
	if elem, _ := t.Tail(); elem == nil {
		t.Padded = t.Padded || t.Size != t.Stride()
		t.Size = t.Stride()
	}
	if len(t.Members) == 1 {
		t.layout = t.Members[0].Type.layout
	}
}
