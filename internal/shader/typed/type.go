// Package typed is the checked form of one WGSL compute entry point, which the targets read.
//
// All that WGSL leaves implicit is explicit here. No abstract number, alias, const or override is
// left: a constant expression is one [Constant]. A reference is a pointer, so & and * do not appear,
// and each read of memory is a [Load]. Every loop is a [Loop].
package typed

// Kind says which sort of type a [Type] is.
type Kind uint8

// The kinds of type. The scalars come first.
const (
	Bool Kind = iota
	I32
	U32
	F32
	F16
	Vector
	Matrix
	Array
	Struct
	Atomic
	Pointer
)

// Space is an address space.
type Space uint8

// The address spaces.
const (
	FunctionSpace Space = iota
	PrivateSpace
	WorkgroupSpace
	UniformSpace
	StorageSpace
)

// Type is a WGSL type. Within a module, equal types are the same pointer.
type Type struct {
	Kind Kind
	// Element is a vector's or an atomic's scalar, a matrix's column, an array's element, or what a pointer points to.
	Element *Type
	// Count is the number of a vector's components, a matrix's columns or an array's elements. It is 0 for a runtime-sized array.
	Count int
	// Size and Align are in bytes, by WGSL's rules; a bool has 4. Size leaves out a runtime-sized array's elements.
	Size, Align int
	// Stride is the distance in bytes between the elements of a vector, a matrix or an array.
	Stride int

	// Name and Members are a struct's. The results of frexp, modf and atomicCompareExchangeWeak are
	// structs whose names start with two underscores.
	Name    string
	Members []Member

	// Space and Writable are a pointer's.
	Space    Space
	Writable bool
}

// Member is a member of a struct.
type Member struct {
	Name   string
	Type   *Type
	Offset int
}

// IsScalar reports whether t is a bool or a number.
func (t *Type) IsScalar() bool { return t.Kind <= F16 }

// Scalar returns the kind of the scalars in a scalar, vector, matrix or atomic.
func (t *Type) Scalar() Kind {
	for !t.IsScalar() {
		t = t.Element
	}
	return t.Kind
}

// Scalars returns how many scalars a value of the type holds.
func (t *Type) Scalars() int {
	switch t.Kind {
	case Vector, Matrix, Array:
		return t.Count * t.Element.Scalars()
	case Struct:
		count := 0
		for _, member := range t.Members {
			count += member.Type.Scalars()
		}
		return count
	default:
		return 1
	}
}
