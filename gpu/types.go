package gpu

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"unsafe"

	"example.com/weft/gpu/wgsl"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
)

// WGSL's vectors and matrices. A matrix is a list of columns. Any other Go array is a WGSL array.
type (
	Vec2  [2]float32 // vec2f
	Vec3  [3]float32 // vec3f
	Vec4  [4]float32 // vec4f
	Vec2i [2]int32   // vec2i
	Vec3i [3]int32   // vec3i
	Vec4i [4]int32   // vec4i
	Vec2u [2]uint32  // vec2u
	Vec3u [3]uint32  // vec3u
	Vec4u [4]uint32  // vec4u
	Mat2  [2]Vec2    // mat2x2f
	Mat3  [3]Vec3    // mat3x3f
	Mat4  [4]Vec4    // mat4x4f
)

// Float16 is WGSL's f16. Make one with [wgsl.NewFloat16].
type Float16 = wgsl.Float16

// predeclared returns WGSL's name for a Go type, or "". As a function rather than a table, it keeps
// package reflect out of programs that do not use it.
func predeclared(t reflect.Type) string {
	if name, ok := map[reflect.Type]string{
		reflect.TypeFor[Vec2](): "vec2f", reflect.TypeFor[Vec3](): "vec3f", reflect.TypeFor[Vec4](): "vec4f",
		reflect.TypeFor[Vec2i](): "vec2i", reflect.TypeFor[Vec3i](): "vec3i", reflect.TypeFor[Vec4i](): "vec4i",
		reflect.TypeFor[Vec2u](): "vec2u", reflect.TypeFor[Vec3u](): "vec3u", reflect.TypeFor[Vec4u](): "vec4u",
		reflect.TypeFor[Mat2](): "mat2x2f", reflect.TypeFor[Mat3](): "mat3x3f", reflect.TypeFor[Mat4](): "mat4x4f",
		reflect.TypeFor[Float16](): "f16",
	}[t]; ok {
		return name
	}
	return map[reflect.Kind]string{
		reflect.Float32: "f32", reflect.Int32: "i32", reflect.Uint32: "u32",
		reflect.Int8: "i8", reflect.Uint8: "u8", reflect.Int16: "i16", reflect.Uint16: "u16",
	}[t.Kind()]
}

var derivedTypes sync.Map // reflect.Type → *wgsl.Type

// typeFor returns the WGSL type of T's shape.
func typeFor[T any](op string) (*wgsl.Type, error) {
	goType := reflect.TypeFor[T]()
	if t, ok := derivedTypes.Load(goType); ok {
		return t.(*wgsl.Type), nil
	}
	t, err := deriveType(goType)
	if err != nil {
		return nil, engine.Errorf(ErrArgument, op, "%s has no WGSL form (%v): use float32, int32, uint32, the Vec and Mat types "+
			"or structs of them, or convert with the option OfType", goType, err)
	}
	derivedTypes.Store(goType, t)
	return t, nil
}

func deriveType(goType reflect.Type) (*wgsl.Type, error) {
	s := speller{names: map[reflect.Type]string{}}
	name := s.spell(goType)
	if s.err != nil || s.declarations.Len() == 0 {
		t, err := wgsl.ParseType(name)
		if s.err != nil {
			err = s.err
		}
		return t, err
	}
	module, err := wgsl.Parse(s.declarations.String() + "struct Outermost_ { value: " + name + " }")
	if err != nil {
		return nil, err
	}
	structs, err := module.Structs()
	if err != nil {
		return nil, err
	}
	return structs["Outermost_"].Members[0].Type, nil
}

// speller writes Go types as WGSL, so that the reader can lay them out.
type speller struct {
	names        map[reflect.Type]string
	declarations strings.Builder
	err          error
}

func (s *speller) spell(t reflect.Type) string {
	if name := cmp.Or(predeclared(t), s.names[t]); name != "" {
		return name
	}
	switch t.Kind() {
	case reflect.Array:
		return fmt.Sprintf("array<%s, %d>", s.spell(t.Elem()), t.Len())
	case reflect.Struct:
		name, _, _ := strings.Cut(t.Name(), "[")
		if name == "" || strings.Contains(s.declarations.String(), "struct "+name+" ") {
			name += fmt.Sprint("Struct", len(s.names))
		}
		s.names[t] = name
		members := ""
		for i := range t.NumField() {
			if f := t.Field(i); f.IsExported() {
				member, tagged := f.Tag.Lookup("wgsl")
				if !tagged {
					member = f.Name
				}
				members += member + ": " + s.spell(f.Type) + ", "
			}
		}
		s.declarations.WriteString("struct " + name + " { " + members + "}\n")
		return name
	}
	s.err = fmt.Errorf("the GPU has no %s", t)
	return ""
}

// bytesOf returns the memory of data if it is already laid out as t.
func bytesOf[T any](data []T, t *wgsl.Type) (driver.Bytes, bool) {
	var zero T
	own, err := typeFor[T]("")
	if err != nil || own.Kind == wgsl.Struct || own.Kind == wgsl.Array || !own.SameLayout(t) || int(unsafe.Sizeof(zero)) != t.Stride() {
		return nil, false
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*t.Stride()), true
}

// encode lays data out as elements of t, without copying if it already is.
func encode[T any](op string, data []T, t *wgsl.Type) (packed driver.Bytes, err error) {
	if raw, ok := bytesOf(data, t); ok {
		return raw, nil
	}
	if tail, _ := t.Tail(); tail == nil {
		packed, err = t.PackSlice(data)
	} else if len(data) == 1 {
		packed, err = t.Pack(data[0])
	} else {
		return nil, engine.Errorf(ErrArgument, op, "%s ends in a runtime-sized array, so a buffer holds exactly one", t)
	}
	if err != nil {
		return nil, engine.Typed(op, err)
	}
	return packed, nil
}
