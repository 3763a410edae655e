package dialect

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"example.com/weft/internal/shader/typed"
)

var scalarNames = [...]string{typed.Bool: "bool", typed.I32: "i32", typed.U32: "u32", typed.F32: "f32"}

func (w *writer) typeName(t *typed.Type) string {
	name, known := w.types[t]
	if !known {
		name = w.nameType(t)
		w.types[t] = name
	}
	return name
}

func (w *writer) nameType(t *typed.Type) string {
	switch t.Kind {
	case typed.F16:
		refuse(typed.Position{}, "the native driver has no f16")
	case typed.Bool, typed.I32, typed.U32, typed.F32:
		return scalarNames[t.Kind]
	case typed.Vector:
		return fmt.Sprintf("vec%d<%s>", t.Count, w.typeName(t.Element))
	case typed.Matrix:
		return fmt.Sprintf("mat%dx%d<%s>", t.Count, t.Element.Count, w.typeName(t.Element.Element))
	case typed.Atomic:
		return "atomic<" + w.typeName(t.Element) + ">"
	case typed.Array:
		if t.Count == 0 {
			return "array<" + w.elementName(t) + ">"
		}
		return fmt.Sprintf("array<%s, %d>", w.elementName(t), t.Count)
	case typed.Struct:
		return w.declareStruct(t)
	case typed.Pointer:
	}
	panic("a pointer has no type here")
}

// shaped names the scalar or vector that has the shape of t, and scalars of the given kind.
func shaped(t *typed.Type, kind typed.Kind) string {
	if t.Kind == typed.Vector {
		return fmt.Sprintf("vec%d<%s>", t.Count, scalarNames[kind])
	}
	return scalarNames[kind]
}

// wrapsElements reports whether an array's elements are each put in a struct. naga tells SPIR-V the layout
// of a matrix only if at most one array lies between it and a struct.
func wrapsElements(t *typed.Type) bool {
	return t.Kind == typed.Array && t.Element.Kind == typed.Array && t.Element.Element.Kind == typed.Matrix
}

func (w *writer) elementName(array *typed.Type) string {
	if !wrapsElements(array) {
		return w.typeName(array.Element)
	}
	if w.wrappers[array.Element] == "" {
		w.wrappers[array.Element] = w.newName("Wrapper")
		w.declare("struct %s { %s: %s }", w.wrappers[array.Element], memberName(0), w.typeName(array.Element))
	}
	return w.wrappers[array.Element]
}

func memberName(member int) string { return "m" + strconv.Itoa(member) }

// declareStruct places members with @size alone. naga forgets a struct's @align when that struct is part of another type.
func (w *writer) declareStruct(t *typed.Type) string {
	var members []string
	for i, member := range t.Members {
		text, end := memberName(i)+": "+w.typeName(member.Type), t.Size
		if i+1 < len(t.Members) {
			end = t.Members[i+1].Offset
		}
		if size := end - member.Offset; size > member.Type.Size && !isRuntimeSized(member.Type) {
			text = fmt.Sprintf("@size(%d) %s", size, text)
		}
		members = append(members, text)
	}
	name := w.newName(t.Name)
	w.declare("struct %s { %s }", name, strings.Join(members, ", "))
	return name
}

// suitsUniform reports whether elements, columns, and structs and arrays within a struct, all have 16-byte rows to themselves.
func suitsUniform(t *typed.Type, seen map[*typed.Type]bool) bool {
	const row = 16
	if seen[t] {
		return true
	}
	seen[t] = true
	if t.Kind == typed.Array || t.Kind == typed.Matrix {
		return t.Stride%row == 0 && suitsUniform(t.Element, seen)
	}
	afterStruct := false
	for _, member := range t.Members {
		startsRow := afterStruct || member.Type.Kind == typed.Struct || member.Type.Kind == typed.Array
		if startsRow && member.Offset%row != 0 || !suitsUniform(member.Type, seen) {
			return false
		}
		afterStruct = member.Type.Kind == typed.Struct
	}
	return true
}

func isRuntimeSized(t *typed.Type) bool { return t.Kind == typed.Array && t.Count == 0 }

func (w *writer) construct(t *typed.Type, parts []string) string {
	if wrapsElements(t) {
		for i, part := range parts {
			parts[i] = w.elementName(t) + "(" + part + ")"
		}
	}
	return callText(w.typeName(t), parts...)
}

func callText(function string, arguments ...string) string {
	return function + "(" + strings.Join(arguments, ", ") + ")"
}

func (w *writer) constant(t *typed.Type, bits []uint32) string {
	switch {
	case t.IsScalar() && bits == nil:
		return literal(t.Kind, 0)
	case t.IsScalar():
		return literal(t.Kind, bits[0])
	case bits == nil:
		return w.typeName(t) + "()"
	}
	var parts []string
	add := func(part *typed.Type) {
		parts = append(parts, w.constant(part, bits))
		bits = bits[part.Scalars():]
	}
	for _, member := range t.Members {
		add(member.Type)
	}
	for range t.Count {
		add(t.Element)
	}
	return w.construct(t, parts)
}

func literal(kind typed.Kind, bits uint32) string {
	switch {
	case kind == typed.Bool:
		return strconv.FormatBool(bits != 0)
	case kind == typed.U32:
		return fmt.Sprintf("%du", bits)
	case kind == typed.I32 && int32(bits) == math.MinInt32:
		return "(-2147483647i - 1i)"
	case kind == typed.I32:
		return fmt.Sprintf("%di", int32(bits))
	}
	return strconv.FormatFloat(float64(math.Float32frombits(bits)), 'g', -1, 32) + "f"
}

// A table is a constant that is indexed at run time. The uses of one const share their bits.
type table struct {
	of    *typed.Type
	first *uint32
}

// tableOf puts a constant in a variable, since naga indexes a value only by a constant.
func (w *writer) tableOf(c *typed.Constant) string {
	key := table{of: c.Type}
	if c.Bits != nil {
		key.first = &c.Bits[0]
	}
	if w.tables[key] == "" {
		w.tables[key] = w.newName("table")
		w.declare("var<private> %s: %s = %s;", w.tables[key], w.typeName(c.Type), w.constant(c.Type, c.Bits))
	}
	return w.tables[key]
}
