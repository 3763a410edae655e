package random

import (
	"fmt"
	"slices"
	"strings"
)

type kind int

const (
	scalarKind kind = iota
	vectorKind
	matrixKind
	arrayKind
	structKind
)

// A dataType is equal to another if their names are.
type dataType struct {
	kind kind
	name string
	// parts has the type of each component, column, element or member.
	parts []*dataType
}

var (
	boolean = &dataType{name: "bool"}
	i32     = &dataType{name: "i32"}
	u32     = &dataType{name: "u32"}
	f32     = &dataType{name: "f32"}
	numbers = []*dataType{i32, u32, f32}
)

func (t *dataType) String() string { return t.name }

func repeated(k kind, name string, part *dataType, count int) *dataType {
	return &dataType{k, name, slices.Repeat([]*dataType{part}, count)}
}

// vector gives the scalar itself for a count of one.
func vector(scalar *dataType, count int) *dataType {
	if count == 1 {
		return scalar
	}
	return repeated(vectorKind, fmt.Sprintf("vec%d<%s>", count, scalar), scalar, count)
}

func matrix(columns, rows int) *dataType {
	return repeated(matrixKind, fmt.Sprintf("mat%dx%df", columns, rows), vector(f32, rows), columns)
}

func array(element *dataType, count int) *dataType {
	return repeated(arrayKind, fmt.Sprintf("array<%s, %d>", element, count), element, count)
}

// scalar and width describe a scalar or a vector.
func (t *dataType) scalar() *dataType {
	if t.kind == scalarKind {
		return t
	}
	return t.parts[0]
}

func (t *dataType) width() int { return max(len(t.parts), 1) }

// with is the type of the same width, of other scalars.
func (t *dataType) with(scalar *dataType) *dataType { return vector(scalar, t.width()) }

func (t *dataType) holds(part *dataType) bool {
	return t.name == part.name || slices.ContainsFunc(t.parts, func(p *dataType) bool { return p.holds(part) })
}

// accessor takes part number i.
func (t *dataType) accessor(i int) string {
	switch t.kind {
	case structKind:
		return fmt.Sprintf(".m%d", i)
	case vectorKind:
		return "." + "xyzw"[i:i+1]
	default:
		return fmt.Sprintf("[%d]", i)
	}
}

// storedType picks a type that a buffer can hold.
func (g *generator) storedType() *dataType {
	switch n := g.IntN(20); {
	case n < 9:
		return pick(g, numbers...)
	case n < 14:
		return vector(pick(g, numbers...), g.between(2, 4))
	case n < 16:
		return matrix(g.between(2, 3), g.between(2, 4))
	case n < 18 || len(g.structs) == 0:
		element := pick(g, i32, u32, f32, vector(pick(g, numbers...), 3), matrix(2, 2))
		if g.oneIn(4) {
			return array(array(element, 2), 2)
		}
		return array(element, g.between(1, 4))
	default:
		return pick(g, g.structs...)
	}
}

func (g *generator) anyType() *dataType {
	if g.oneIn(8) {
		return vector(boolean, g.between(1, 4))
	}
	return g.storedType()
}

func (g *generator) declareStruct() *dataType {
	t := &dataType{kind: structKind, name: g.newName("S")}
	var members []string
	for i := range g.between(2, 3) {
		part, attribute := g.storedType(), ""
		if part.kind == scalarKind && g.oneIn(3) {
			attribute = pick(g, "@align(16) ", "@align(32) ", "@size(20) ")
		}
		t.parts, members = append(t.parts, part), append(members, fmt.Sprintf("%sm%d: %s", attribute, i, part))
	}
	g.line("struct %s { %s }", t, strings.Join(members, ", "))
	g.structs = append(g.structs, t)
	return t
}
