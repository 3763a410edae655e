package typing

import (
	"strconv"

	"example.com/weft/internal/shader/typed"
)

// The kinds of number that only constants have. They never reach the typed form.
const (
	abstractIntKind typed.Kind = 100 + iota
	abstractFloatKind
)

// traits are the properties of a type on which WGSL's rules rest. A composite has those that all its parts share.
type traits uint8

const (
	constructible traits = 1 << iota // it can be a value
	hostShareable                    // it can be in a buffer
	fixedSize                        // no runtime-sized array is in it
	constSize                        // nor one that an override sizes
	atomicFree
	shortArrays // none in it has more than maxShortCount elements
	storable    // it is no pointer

	allTraits = 1<<iota - 1
)

// typ is a type with what the checker must know of it. Equal types are the same pointer.
type typ struct {
	*typed.Type
	element *typ
	members []*typ
	// scalar is the type of the numbers in a scalar, vector, matrix, an array of them, or a result of frexp or modf.
	scalar  *typ
	traits  traits
	scalars int // how many a value holds
	depth   int

	// For a struct, fields finds a member by name, firstScalars has where each starts among a constant's
	// numbers, and inputs has their @builtin names.
	fields       map[string]int
	firstScalars []int
	inputs       []string
	// resultOf is the built-in function whose result this struct is.
	resultOf string

	// A scalar has its name, its vectors by size, and its matrices by columns and rows.
	name     string
	vectors  *[5]*typ
	matrices *[5][5]*typ
}

var (
	boolType      = newScalar("bool", typed.Bool, 4, allTraits&^hostShareable)
	i32Type       = newScalar("i32", typed.I32, 4, allTraits)
	u32Type       = newScalar("u32", typed.U32, 4, allTraits)
	f32Type       = newScalar("f32", typed.F32, 4, allTraits)
	f16Type       = newScalar("f16", typed.F16, 2, allTraits)
	abstractInt   = newScalar("abstract-int", abstractIntKind, 4, allTraits)
	abstractFloat = newScalar("abstract-float", abstractFloatKind, 4, allTraits)
)

func newScalar(name string, kind typed.Kind, size int, has traits) *typ {
	s := &typ{Type: &typed.Type{Kind: kind, Size: size, Align: size}, traits: has, scalars: 1, name: name}
	s.scalar, s.vectors, s.matrices = s, new([5]*typ), new([5][5]*typ)
	for rows := 2; rows <= 4; rows++ {
		vector := newSequence(typed.Vector, s, rows)
		vector.Align = roundUp(rows, 2) * size
		s.vectors[rows] = vector
		for columns := 2; columns <= 4 && s.isFloat(); columns++ {
			s.matrices[columns][rows] = newSequence(typed.Matrix, vector, columns)
		}
	}
	return s
}

func newSequence(kind typed.Kind, element *typ, count int) *typ {
	stride := roundUp(element.Size, element.Align)
	return &typ{
		Type:    &typed.Type{Kind: kind, Element: element.Type, Count: count, Size: count * stride, Align: element.Align, Stride: stride},
		element: element, scalar: element.scalar, traits: element.traits, scalars: count * element.scalars, depth: element.depth + 1,
	}
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

func (t *typ) is(wanted traits) bool { return t.traits&wanted == wanted }
func (t *typ) isScalar() bool        { return t.scalar == t }
func (t *typ) isAbstract() bool      { return t.scalar != nil && t.scalar.Kind >= abstractIntKind }

// isNumbers reports whether t is a scalar or a vector.
func (t *typ) isNumbers() bool { return t.isScalar() || t.Kind == typed.Vector }

func (t *typ) isFloat() bool {
	return t.Kind == typed.F32 || t.Kind == typed.F16 || t.Kind == abstractFloatKind
}

func (t *typ) isInteger() bool {
	return t.Kind == typed.I32 || t.Kind == typed.U32 || t.Kind == abstractIntKind
}

// times returns the vector of n of the scalar t, or t if n is 1.
func (t *typ) times(n int) *typ {
	if n == 1 {
		return t
	}
	return t.vectors[n]
}

func (t *typ) String() string {
	switch t.Kind {
	case typed.Vector:
		return "vec" + strconv.Itoa(t.Count) + "<" + t.scalar.name + ">"
	case typed.Matrix:
		return "mat" + strconv.Itoa(t.Count) + "x" + strconv.Itoa(t.element.Count) + "<" + t.scalar.name + ">"
	case typed.Array:
		switch {
		case !t.is(fixedSize):
			return "array<" + t.element.String() + ">"
		case !t.is(constSize):
			return "array<" + t.element.String() + ", an override>"
		}
		return "array<" + t.element.String() + ", " + strconv.Itoa(t.Count) + ">"
	case typed.Struct:
		return t.Name
	case typed.Atomic:
		return "atomic<" + t.element.name + ">"
	case typed.Pointer:
		access := ""
		if t.Space == typed.StorageSpace && t.Writable {
			access = ", read_write"
		}
		return "ptr<" + spaceNames[t.Space] + ", " + t.element.String() + access + ">"
	}
	return t.name
}

var spaceNames = []string{
	typed.FunctionSpace: "function", typed.PrivateSpace: "private", typed.WorkgroupSpace: "workgroup",
	typed.UniformSpace: "uniform", typed.StorageSpace: "storage",
}

// typeKey identifies a type that is made of another.
type typeKey struct {
	kind     typed.Kind
	space    typed.Space
	writable bool
	element  *typ
	count    int
	sizedBy  position // the override, or the expression of overrides, that gives the count
	resultOf string
}

func (c *checker) intern(key typeKey, build func() *typ) *typ {
	t := c.types[key]
	if t == nil {
		t = build()
		c.types[key] = t
	}
	return t
}

// arrayOf returns an array, which is runtime-sized if count is 0.
func (c *checker) arrayOf(element *typ, count int) *typ {
	return c.intern(typeKey{kind: typed.Array, element: element, count: count}, func() *typ {
		t := newSequence(typed.Array, element, count)
		if count == 0 {
			t.traits &^= constructible | fixedSize | constSize
		} else if count > maxShortCount {
			t.traits &^= shortArrays
		}
		return t
	})
}

// overriddenArrayOf returns an array that differs from all others here, but not in the typed form.
func (c *checker) overriddenArrayOf(element *typ, count int, sizedBy position) *typ {
	return c.intern(typeKey{kind: typed.Array, element: element, sizedBy: sizedBy}, func() *typ {
		t := *c.arrayOf(element, count)
		t.traits &^= constructible | constSize
		return &t
	})
}

func (c *checker) atomicOf(scalar *typ) *typ {
	return c.intern(typeKey{kind: typed.Atomic, element: scalar}, func() *typ {
		public := &typed.Type{Kind: typed.Atomic, Element: scalar.Type, Size: 4, Align: 4}
		return &typ{Type: public, element: scalar, traits: allTraits &^ (constructible | atomicFree), scalars: 1}
	})
}

func (c *checker) pointerTo(element *typ, space typed.Space, writable bool) *typ {
	return c.intern(typeKey{kind: typed.Pointer, element: element, space: space, writable: writable}, func() *typ {
		if element.is(fixedSize) && !element.is(constSize) {
			return &typ{Type: c.pointerTo(c.arrayOf(element.element, element.Count), space, writable).Type, element: element}
		}
		return &typ{Type: &typed.Type{Kind: typed.Pointer, Element: element.Type, Space: space, Writable: writable}, element: element}
	})
}

func newStruct(name string) *typ {
	return &typ{Type: &typed.Type{Kind: typed.Struct, Name: name, Align: 1}, traits: allTraits, fields: map[string]int{}}
}

// addMember leaves t.Size at the end of the member. The caller rounds it up after the last.
func (t *typ) addMember(name string, member *typ, size, align int) {
	offset := roundUp(t.Size, align)
	t.fields[name] = len(t.members)
	t.Members = append(t.Members, typed.Member{Name: name, Type: member.Type, Offset: offset})
	t.members, t.firstScalars = append(t.members, member), append(t.firstScalars, t.scalars)
	t.Size, t.Align = offset+size, max(t.Align, align)
	t.traits &= member.traits
	t.scalars += member.scalars
	t.depth = max(t.depth, member.depth+1)
}

// resultOf returns the struct that frexp, modf or atomicCompareExchangeWeak gives for a type.
func (c *checker) resultOf(function string, of *typ) *typ {
	return c.intern(typeKey{kind: typed.Struct, element: of, resultOf: function}, func() *typ {
		suffix := of.scalar.name
		if of.isAbstract() {
			suffix = "abstract"
		}
		if !of.isScalar() {
			suffix = "vec" + strconv.Itoa(of.Count) + "_" + suffix
		}
		name, first, second, secondType := function, "fract", "whole", of
		switch function {
		case "frexp":
			second, secondType = "exp", exponentOf(of)
		case "atomicCompareExchangeWeak":
			name, first, second, secondType = "atomic_compare_exchange", "old_value", "exchanged", boolType
		}
		t := newStruct("__" + name + "_result_" + suffix)
		t.addMember(first, of, of.Size, of.Align)
		t.addMember(second, secondType, secondType.Size, secondType.Align)
		t.Size, t.scalar, t.resultOf = roundUp(t.Size, t.Align), of.scalar, function
		return t
	})
}

// exponentOf returns the integers that go with floats in frexp and ldexp.
func exponentOf(floats *typ) *typ {
	if floats.isAbstract() {
		return abstractInt.times(floats.scalars)
	}
	return i32Type.times(floats.scalars)
}

// withScalar returns the type of t's shape that holds another scalar, or nil if there is none.
func (c *checker) withScalar(t, scalar *typ) *typ {
	switch t.Kind {
	case typed.Vector:
		return scalar.vectors[t.Count]
	case typed.Matrix:
		return scalar.matrices[t.Count][t.element.Count]
	case typed.Array:
		if element := c.withScalar(t.element, scalar); element != nil {
			return c.arrayOf(element, t.Count)
		}
		return nil
	case typed.Struct:
		return c.resultOf(t.resultOf, c.withScalar(t.members[0], scalar))
	}
	return scalar
}

// scalarConverts reports whether WGSL turns one scalar into another without being asked.
func scalarConverts(from, to *typ) bool {
	return from == to || from == abstractInt && to != boolType || from == abstractFloat && to.isFloat()
}

func (c *checker) converts(from, to *typ) bool {
	return from == to ||
		from.isAbstract() && to.scalar != nil && scalarConverts(from.scalar, to.scalar) && c.withScalar(from, to.scalar) == to
}

// commonScalar returns the scalar to which both convert, or nil.
func commonScalar(a, b *typ) *typ {
	switch {
	case a == nil || b == nil:
		return nil
	case scalarConverts(a, b):
		return b
	case scalarConverts(b, a):
		return a
	}
	return nil
}

// concrete returns the type that an abstract one becomes where nothing asks for another.
func (c *checker) concrete(t *typ) *typ {
	switch t.scalar {
	case abstractInt:
		return c.withScalar(t, i32Type)
	case abstractFloat:
		return c.withScalar(t, f32Type)
	}
	return t
}
