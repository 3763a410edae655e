package lower

import (
	"slices"
	"strconv"

	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/typed"
)

// Buffers have WGSL's layouts. Nobody sees the other spaces, so there each scalar is a word, with no padding.

const wordBytes = 4

func sizeIn(space flat.Space, t *typed.Type) int {
	switch space {
	case flat.Buffer:
		return t.Size
	case flat.Private:
		return t.Scalars() * wordBytes * SubgroupSize
	default:
		return t.Scalars() * wordBytes
	}
}

func strideIn(space flat.Space, t *typed.Type) int {
	if space == flat.Buffer {
		return t.Stride
	}
	return sizeIn(space, t.Element)
}

func offsetIn(space flat.Space, t *typed.Type, member int) int {
	if space == flat.Buffer {
		return t.Members[member].Offset
	}
	offset := 0
	for _, earlier := range t.Members[:member] {
		offset += sizeIn(space, earlier.Type)
	}
	return offset
}

// scalarsBefore is the place of a member's first scalar among the struct's.
func scalarsBefore(t *typed.Type, member int) int { return offsetIn(flat.Table, t, member) / wordBytes }

// leastSize is the size of a buffer in which a runtime-sized array has one element.
func leastSize(t *typed.Type) int {
	switch {
	case t.Kind == typed.Array && t.Count == 0:
		return t.Stride
	case t.Kind == typed.Struct:
		last := t.Members[len(t.Members)-1]
		if last.Type.Kind == typed.Array && last.Type.Count == 0 {
			return last.Offset + last.Type.Stride
		}
	}
	return t.Size
}

func holds(t *typed.Type, kind typed.Kind) bool {
	if t.Kind == kind || t.Element != nil && holds(t.Element, kind) {
		return true
	}
	return slices.ContainsFunc(t.Members, func(member typed.Member) bool { return holds(member.Type, kind) })
}

func granule(t *typed.Type) int {
	if holds(t, typed.F16) {
		return 2
	}
	return wordBytes
}

func kindOf(kind typed.Kind) flat.Kind {
	switch kind {
	case typed.Bool:
		return flat.Bool
	case typed.F32, typed.F16:
		return flat.Float
	default:
		return flat.Int
	}
}

// scalarKinds appends the kind of each of a type's scalars.
func scalarKinds(kinds []typed.Kind, t *typed.Type) []typed.Kind {
	switch t.Kind {
	case typed.Struct:
		for _, member := range t.Members {
			kinds = scalarKinds(kinds, member.Type)
		}
	case typed.Vector, typed.Matrix, typed.Array:
		for range t.Count {
			kinds = scalarKinds(kinds, t.Element)
		}
	default:
		kinds = append(kinds, t.Scalar())
	}
	return kinds
}

// NameAt spells the scalar that lies offset bytes into a buffer or a workgroup variable, as in "birds[7].speed.x".
func NameAt(variable *typed.Variable, offset int) string {
	space, name := flat.Buffer, variable.Name
	if variable.Space == typed.WorkgroupSpace {
		space = flat.Workgroup
	}
	for t := variable.Type; !t.IsScalar() && t.Kind != typed.Atomic; {
		if t.Kind == typed.Struct {
			member := len(t.Members) - 1
			for offsetIn(space, t, member) > offset {
				member--
			}
			offset -= offsetIn(space, t, member)
			name, t = name+"."+t.Members[member].Name, t.Members[member].Type
			continue
		}
		index := offset / strideIn(space, t)
		if t.Kind == typed.Vector {
			name += "." + string("xyzw"[index%4])
		} else {
			name += "[" + strconv.Itoa(index) + "]"
		}
		offset, t = offset%strideIn(space, t), t.Element
	}
	return name
}
