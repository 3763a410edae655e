package onnx

import "strconv"

// Type is the type of a tensor's elements, numbered as in the file.
type Type int

// The types.
const (
	Undefined Type = iota
	Float32
	Uint8
	Int8
	Uint16
	Int16
	Int32
	Int64
	String
	Bool
	Float16
	Float64
	Uint32
	Uint64
	Complex64
	Complex128
	BFloat16
	Float8E4M3FN
	Float8E4M3FNUZ
	Float8E5M2
	Float8E5M2FNUZ
	Uint4
	Int4
	Float4E2M1
	Float8E8M0
	Uint2
	Int2
)

var types = [...]struct {
	name string
	bits int
}{
	Undefined: {"undefined", 0}, String: {"string", 0}, Bool: {"bool", 8},
	Uint2: {"uint2", 2}, Uint4: {"uint4", 4}, Uint8: {"uint8", 8}, Uint16: {"uint16", 16}, Uint32: {"uint32", 32}, Uint64: {"uint64", 64},
	Int2: {"int2", 2}, Int4: {"int4", 4}, Int8: {"int8", 8}, Int16: {"int16", 16}, Int32: {"int32", 32}, Int64: {"int64", 64},
	Float16: {"float16", 16}, BFloat16: {"bfloat16", 16}, Float32: {"float32", 32}, Float64: {"float64", 64},
	Complex64: {"complex64", 64}, Complex128: {"complex128", 128},
	Float8E4M3FN: {"float8e4m3fn", 8}, Float8E4M3FNUZ: {"float8e4m3fnuz", 8}, Float8E5M2: {"float8e5m2", 8},
	Float8E5M2FNUZ: {"float8e5m2fnuz", 8}, Float8E8M0: {"float8e8m0", 8}, Float4E2M1: {"float4e2m1", 4},
}

func (t Type) known() bool { return t >= 0 && int(t) < len(types) }

func (t Type) String() string {
	if !t.known() {
		return "type " + strconv.Itoa(int(t))
	}
	return types[t].name
}

// Bits is the size of an element in a file, or 0 if the type is no number. Elements of less than a
// byte fill each byte from its low bits up.
func (t Type) Bits() int {
	if !t.known() {
		return 0
	}
	return types[t].bits
}
