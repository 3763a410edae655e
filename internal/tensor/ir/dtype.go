package ir

import "math"

// DType is the type of a tensor's elements. They are in order of promotion.
type DType uint8

// The element types.
const (
	Bool DType = iota
	U32
	I32
	F16
	F32
	// KeyAndPlace and Statistics are what reductions pass between their kernels. No tensor has them.
	KeyAndPlace
	Statistics
)

// Format says how the values of a type are stored, and how they are computed.
type Format struct {
	Name string
	// Stored is the WGSL type of a value in memory, where it takes Bytes.
	Stored string
	Bytes  int
	// Computed is the WGSL type of a value in a kernel.
	Computed string
	// Round, if set, names the WGSL function that takes a computed result to the nearest value that
	// can be stored. It follows every operation, so that fusion does not change a result.
	Round string
	// Summed is the type in which values are added up.
	Summed DType
	// Least and Greatest bound the values.
	Least, Greatest float64
	Float           bool
	// Feature, if set, is the WebGPU feature that storing a value needs, and Extension its name in WGSL.
	Feature, Extension string
}

var formats = [...]Format{
	Bool: {Name: "bool", Stored: "u32", Bytes: 4, Computed: "u32", Summed: I32, Greatest: 1},
	U32:  {Name: "u32", Stored: "u32", Bytes: 4, Computed: "u32", Summed: U32, Greatest: math.MaxUint32},
	I32:  {Name: "i32", Stored: "i32", Bytes: 4, Computed: "i32", Summed: I32, Least: math.MinInt32, Greatest: math.MaxInt32},
	F16: {
		Name: "f16", Stored: "f16", Bytes: 2, Computed: "f32", Round: "toHalf", Summed: F32,
		Least: math.Inf(-1), Greatest: math.Inf(1), Float: true, Feature: "shader-f16", Extension: "f16",
	},
	F32:         {Name: "f32", Stored: "f32", Bytes: 4, Computed: "f32", Summed: F32, Least: math.Inf(-1), Greatest: math.Inf(1), Float: true},
	KeyAndPlace: {Name: "key and place", Stored: "vec2u", Bytes: 8, Computed: "vec2u", Summed: KeyAndPlace},
	Statistics:  {Name: "statistics", Stored: "vec4f", Bytes: 16, Computed: "vec4f", Summed: Statistics},
}

// Format describes the type. The result is shared: do not change it.
func (t DType) Format() *Format { return &formats[t] }

func (t DType) String() string { return formats[t].Name }

// IsFloat reports whether the type holds fractions, and so has derivatives.
func (t DType) IsFloat() bool { return formats[t].Float }

// Holds reports whether an integer type has this value. A float type has one near enough to any.
func (t DType) Holds(value float64) bool {
	f := &formats[t]
	return f.Float || value == math.Trunc(value) && value >= f.Least && value <= f.Greatest
}

// OrFloat returns the type if it is a float, and otherwise F32.
func (t DType) OrFloat() DType {
	if t.IsFloat() {
		return t
	}
	return F32
}
