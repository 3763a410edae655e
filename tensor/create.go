package tensor

import (
	"slices"
	"unsafe"

	"example.com/weft/gpu"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Element is a Go type that a tensor can be made from.
type Element interface {
	float32 | int32 | uint32 | bool | gpu.Float16 | int8 | uint8 | int16 | uint16
}

// From makes a tensor of data, in row-major order. Without a shape it is flat; one size may be -1.
// Narrow integers give I32 or U32, and f16 gives F32 where the adapter has no f16. Those stay packed.
func From[T Element](d *gpu.Device, data []T, shape ...int) *Tensor {
	if len(shape) == 0 {
		shape = []int{-1}
	}
	var zero T
	raw := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*int(unsafe.Sizeof(zero)))
	plain := func(dtype ir.DType) *Tensor {
		return create(d, "tensor", func(c *call) *ir.Node { return c.FromData(driver.Bytes(raw), dtype, slices.Clone(shape)) })
	}
	packed := func(p primitive.Packing) *Tensor {
		return create(d, "tensor", func(c *call) *ir.Node { return c.FromPacked(driver.Bytes(raw), p, p.DType(), slices.Clone(shape)) })
	}
	switch any(zero).(type) {
	case float32:
		return plain(ir.F32)
	case int32:
		return plain(ir.I32)
	case uint32:
		return plain(ir.U32)
	case int8:
		return packed(primitive.Int8)
	case uint8:
		return packed(primitive.Uint8)
	case int16:
		return packed(primitive.Int16)
	case uint16:
		return packed(primitive.Uint16)
	case gpu.Float16:
		return create(d, "tensor", func(c *call) *ir.Node { return c.FromHalves(driver.Bytes(raw), slices.Clone(shape)) })
	}
	bools := raw
	raw = make([]byte, 4*len(bools))
	for i, b := range bools {
		raw[4*i] = b
	}
	return plain(ir.Bool)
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
