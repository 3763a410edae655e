package wgsl

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"example.com/weft/internal/half"
)

// maxPackedBytes is past any binding, and stops a type's declared size from exhausting memory.
const maxPackedBytes = 1 << 32

// Pack lays out a Go value as t.
//
//   - A number takes any Go number or bool; an integer format takes only what it holds exactly.
//   - A vector, matrix or array takes a slice or array of its elements. A matrix is a list of
//     columns, or one flat list in column order.
//   - A struct takes a map with string keys, or a Go struct. A field matches the member that its
//     `wgsl` tag names, or else the member with its name, ignoring case and underscores.
func (t *Type) Pack(v any) (data []byte, err error) { return packBy(t, v, pack) }

// PackWith is [Type.Pack] for a value in which pointers may stand for numbers. resolve is asked
// about each pointer that is found where a number belongs.
func PackWith(t *Type, v any, resolve func(pointer any, offset int, s Scalar) (float64, bool)) ([]byte, error) {
	var visit visitor
	whole := 0
	visit = func(t *Type, data []byte, v reflect.Value) string {
		// Each part is visited with the rest of the data, from its own offset on.
		whole = max(whole, len(data))
		if t.Kind != Number {
			return visitParts(t, data, indirect(v), visit)
		}
		if v.Kind() == reflect.Interface {
			v = v.Elem()
		}
		if v.Kind() == reflect.Pointer && !v.IsNil() {
			if number, ok := resolve(v.Interface(), whole-len(data), t.Scalar); ok {
				v = reflect.ValueOf(number)
			}
		}
		return pack(t, data, v)
	}
	return packBy(t, v, visit)
}

func packBy(t *Type, v any, visit visitor) (data []byte, err error) {
	defer catch(&err)
	source := reflect.ValueOf(v)
	size := t.SizeWith(tailLength(t, source))
	if size > maxPackedBytes {
		failArgument("%s is too large to pack", t)
	}
	packed := make([]byte, size)
	if problem := visit(t, packed, source); problem != "" {
		failArgument("value%s", problem)
	}
	return packed, nil
}

// PackSlice lays out each element of a Go slice as t, one stride apart.
func (t *Type) PackSlice(slice any) ([]byte, error) {
	if tail, _ := t.Tail(); tail != nil {
		return nil, &Error{Problem: BadArgument, Message: t.Name + " has no fixed size, so there can be no list of it"}
	}
	return arrayOf(t, 0).Pack(slice)
}

// UnpackSlice is the reverse of [Type.PackSlice]: it fills a Go slice from data, which must hold
// as many elements. If t has no fixed size, data holds one.
func (t *Type) UnpackSlice(data []byte, slice any) (err error) {
	defer catch(&err)
	target := reflect.ValueOf(slice)
	whole := t
	switch tail, _ := t.Tail(); {
	case target.Kind() != reflect.Slice:
		failArgument("expected a slice")
	case tail != nil && target.Len() == 1 && len(data) >= t.Size:
		target = target.Index(0)
	case tail != nil || target.Len()*t.Stride() != len(data):
		failArgument("%d bytes of %s do not fit a slice of %d elements", len(data), t, target.Len())
	default:
		whole = arrayOf(t, 0)
	}
	if problem := unpack(whole, data, target); problem != "" {
		failArgument("value%s", problem)
	}
	return nil
}

func indirect(v reflect.Value) reflect.Value {
	for hops := 0; hops < MaxNesting && (v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer); hops++ {
		v = v.Elem()
	}
	return v
}

func isList(v reflect.Value) bool { return v.Kind() == reflect.Slice || v.Kind() == reflect.Array }

func tailLength(t *Type, v reflect.Value) int {
	if v = indirect(v); t.Kind == Struct {
		v = indirect(memberOf(v, t.Members[len(t.Members)-1].Name))
	}
	if isList(v) {
		return v.Len()
	}
	return 0
}

// memberOf returns the zero Value if v has no such member.
func memberOf(v reflect.Value, name string) reflect.Value {
	if v.Kind() == reflect.Map && v.Type().Key() == reflect.TypeFor[string]() {
		return v.MapIndex(reflect.ValueOf(name))
	}
	var loose reflect.Value
	if v.Kind() == reflect.Struct {
		for i := range v.NumField() {
			switch f := v.Type().Field(i); {
			case !f.IsExported():
			case f.Tag.Get("wgsl") == name, f.Tag.Get("wgsl") == "" && f.Name == name:
				return v.Field(i)
			case f.Tag.Get("wgsl") == "" && sameName(f.Name, name):
				loose = v.Field(i)
			}
		}
	}
	return loose
}

func sameName(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "_", ""), strings.ReplaceAll(b, "_", ""))
}

// A visitor moves one value to or from data. It returns "" or a problem, which starts with the path
// below that value, so that no path is built for values that fit.
type visitor func(t *Type, data []byte, v reflect.Value) string

func mismatch(t *Type, v reflect.Value) string {
	found := "nil"
	if isList(v) {
		found = fmt.Sprintf("a list of %d", v.Len())
	} else if v.IsValid() {
		found = v.Type().String()
	}
	return fmt.Sprintf(" must be %s, not %s", t, found)
}

func visitParts(t *Type, data []byte, v reflect.Value, visit visitor) string {
	if t.Kind == Struct {
		return visitMembers(t, data, v, visit)
	}
	if !isList(v) {
		return mismatch(t, v)
	}
	elem, offset := t.Elem, func(i int) int { return i * t.Elem.Stride() }
	if rows := t.Elem.Len; t.Kind == Matrix && v.Len() == t.Len*rows {
		elem, offset = t.Elem.Elem, func(i int) int { return i/rows*t.Elem.Stride() + i%rows*t.Scalar.Size() }
	} else if t.Len > 0 && v.Len() != t.Len {
		return mismatch(t, v)
	}
	for i := range v.Len() {
		if problem := visit(elem, data[offset(i):], v.Index(i)); problem != "" {
			return fmt.Sprintf("[%d]%s", i, problem)
		}
	}
	return ""
}

func visitMembers(t *Type, data []byte, v reflect.Value, visit visitor) string {
	if v.Kind() != reflect.Struct && v.Kind() != reflect.Map {
		return mismatch(t, v)
	}
	for _, m := range t.Members {
		member := memberOf(v, m.Name)
		if !member.IsValid() {
			return fmt.Sprintf(" lacks %s's member '%s'", t, m.Name)
		}
		if problem := visit(m.Type, data[m.Offset:], member); problem != "" {
			return "." + m.Name + problem
		}
	}
	if v.Kind() == reflect.Map && v.Len() > len(t.Members) {
		for _, key := range v.MapKeys() {
			if !slices.ContainsFunc(t.Members, func(m Member) bool { return m.Name == key.String() }) {
				return fmt.Sprintf(" has '%s', which is no member of %s", key, t)
			}
		}
	}
	return ""
}

// Float16 is a half-precision number, held as its bits.
type Float16 uint16

// NewFloat16 rounds f to the nearest half-precision number.
func NewFloat16(f float32) Float16 { return Float16(half.FromFloat(float64(f))) }

// Float32 returns the number's exact value.
func (h Float16) Float32() float32 { return float32(half.ToFloat(uint16(h))) }

func pack(t *Type, data []byte, v reflect.Value) string {
	if v = indirect(v); t.Kind != Number {
		return visitParts(t, data, v, pack)
	}
	var f float64
	switch {
	case v.CanFloat():
		f = v.Float()
	case v.CanInt():
		f = float64(v.Int())
	case v.CanUint() && v.Type() == reflect.TypeFor[Float16]():
		f = half.ToFloat(uint16(v.Uint()))
	case v.CanUint():
		f = float64(v.Uint())
	case v.Kind() == reflect.Bool:
		f = boolValue(v.Bool()).toFloat()
	default:
		return mismatch(t, v)
	}
	word := uint32(int64(f))
	switch t.Scalar {
	case F32:
		word = math.Float32bits(float32(f))
	case F16:
		word = uint32(half.FromFloat(f))
	default:
		if decode(t.Scalar, word) != f {
			return fmt.Sprintf(" is %v, which %s cannot hold", f, t.Scalar)
		}
	}
	for i := range t.Size {
		data[i] = byte(word >> (8 * i))
	}
	return ""
}

func decode(s Scalar, word uint32) float64 {
	switch s {
	case F32:
		return float64(math.Float32frombits(word))
	case F16:
		return half.ToFloat(uint16(word))
	case I8, I16, I32:
		unused := 32 - 8*s.Size()
		return float64(int32(word) << unused >> unused)
	}
	return float64(word & (1<<(8*s.Size()) - 1))
}

func unpack(t *Type, data []byte, v reflect.Value) string {
	switch {
	case v.Kind() == reflect.Map:
		return " must be a struct, not a map"
	case v.Kind() == reflect.Slice && v.CanSet() && t.Elem != nil:
		n := cmp.Or(t.Len, len(data)/t.Elem.Stride())
		v.Set(reflect.MakeSlice(v.Type(), n, n))
	case isList(v) && t.Kind == Array && v.Len()*t.Elem.Stride() > len(data):
		return mismatch(t, v)
	}
	if t.Kind != Number {
		return visitParts(t, data, v, unpack)
	}
	var word [4]byte
	copy(word[:], data[:t.Size])
	f := decode(t.Scalar, binary.LittleEndian.Uint32(word[:]))
	switch {
	case v.CanFloat():
		v.SetFloat(f)
	case v.Type() == reflect.TypeFor[Float16]():
		v.SetUint(uint64(half.FromFloat(f)))
	case t.Scalar.isFloat():
		return mismatch(t, v)
	case v.CanInt() && !v.OverflowInt(int64(f)):
		v.SetInt(int64(f))
	case v.CanUint() && f >= 0 && !v.OverflowUint(uint64(f)):
		v.SetUint(uint64(f))
	default:
		return fmt.Sprintf(" is %v, which %s cannot hold", f, v.Type())
	}
	return ""
}
