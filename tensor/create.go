package tensor

import (
	"slices"
	"unsafe"

	"example.com/weft/gpu"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
)

// Element is a Go type that a tensor can be made from.
type Element interface {
	float32 | int32 | uint32 | bool | gpu.Float16
}

// From makes a tensor of data, in row-major order. Without a shape it is flat; one size may be -1.
func From[T Element](d *gpu.Device, data []T, shape ...int) *Tensor {
	if len(shape) == 0 {
		shape = []int{-1}
	}
	var zero T
	raw := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*int(unsafe.Sizeof(zero)))
	dtype := ir.F32
	switch any(zero).(type) {
	case int32:
		dtype = ir.I32
	case uint32:
		dtype = ir.U32
	case gpu.Float16:
		dtype = ir.F16
	case bool:
		wide := make([]byte, 4*len(raw))
		for i, b := range raw {
			wide[4*i] = b
		}
		dtype, raw = ir.Bool, wide
	}
	return create(d, "tensor", func(c *call) *ir.Node { return c.FromData(driver.Bytes(raw), dtype, slices.Clone(shape)) })
}

// FromBuffer makes a tensor of a buffer's present value. Nothing is copied, unless the buffer is written
// while that value is still needed. Without a shape it is flat, with a second axis for a vector type.
func FromBuffer(b *gpu.Buffer, shape ...int) *Tensor {
	if b == nil {
		return &Tensor{err: engine.Errorf(gpu.ErrArgument, "tensor", "expected a buffer, got nil")}
	}
	return create(b.Device(), "tensor", func(c *call) *ir.Node { return c.FromBuffer((*engine.Buffer)(b), orAll(shape)) })
}

// FromField makes a tensor of one member of a buffer of structs, as [FromBuffer] does of a whole buffer. A
// nested member's name has dots, as in "body.mass". The first axis counts the structs, and every array,
// matrix and vector on the way to the numbers adds its own.
func FromField(b *gpu.Buffer, name string) *Tensor {
	if b == nil {
		return &Tensor{err: engine.Errorf(gpu.ErrArgument, "field", "expected a buffer, got nil")}
	}
	return create(b.Device(), "field", func(c *call) *ir.Node { return c.Field((*engine.Buffer)(b), name) })
}

// Uniform is [RandomUniform] for f32 and a plain seed.
func Uniform(d *gpu.Device, seed uint32, shape ...int) *Tensor {
	return RandomUniform(d, F32, float64(seed), shape...)
}

// Normal is [RandomNormal] for f32 and a plain seed.
func Normal(d *gpu.Device, seed uint32, shape ...int) *Tensor {
	return RandomNormal(d, F32, float64(seed), shape...)
}
