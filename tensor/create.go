package tensor

import (
	"slices"
	"unsafe"

	"example.com/weft/gpu"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/graph"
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
	dtype := graph.F32
	switch any(zero).(type) {
	case int32:
		dtype = graph.I32
	case uint32:
		dtype = graph.U32
	case gpu.Float16:
		dtype = graph.F16
	case bool:
		wide := make([]byte, 4*len(raw))
		for i, b := range raw {
			wide[4*i] = b
		}
		dtype, raw = graph.Bool, wide
	}
	return create(d, "tensor", func(c *call) *node { return c.FromData(driver.Bytes(raw), dtype, slices.Clone(shape)) })
}

// FromBuffer makes a tensor of a buffer's present value. Nothing is copied, unless the buffer is written
// while that value is still needed. Without a shape it is flat, with a second axis for a vector type.
func FromBuffer(b *gpu.Buffer, shape ...int) *Tensor {
	if b == nil {
		return &Tensor{err: engine.Errorf(gpu.ErrArgument, "tensor", "expected a buffer, got nil")}
	}
	return create(b.Device(), "tensor", func(c *call) *node { return c.FromBuffer((*engine.Buffer)(b), orAll(shape)) })
}

// Full repeats a value. Without a shape it has no axes.
func Full(d *gpu.Device, dtype DType, value float64, shape ...int) *Tensor {
	return create(d, "full", func(c *call) *node { return c.Full(slices.Clone(shape), value, dtype.check(c.Graph)) })
}

// Zeros is Full of 0.
func Zeros(d *gpu.Device, dtype DType, shape ...int) *Tensor { return Full(d, dtype, 0, shape...) }

// Ones is Full of 1.
func Ones(d *gpu.Device, dtype DType, shape ...int) *Tensor { return Full(d, dtype, 1, shape...) }

// Arange counts from start up to but not including stop.
func Arange(d *gpu.Device, dtype DType, start, stop, step float64) *Tensor {
	return create(d, "arange", func(c *call) *node { return c.Arange(start, stop, step, dtype.check(c.Graph)) })
}

// Linspace gives count evenly spaced values from start to stop, both included.
func Linspace(d *gpu.Device, dtype DType, start, stop float64, count int) *Tensor {
	return create(d, "linspace", func(c *call) *node { return c.Linspace(start, stop, count, dtype.check(c.Graph)) })
}

// Eye has ones on its diagonal.
func Eye(d *gpu.Device, dtype DType, rows, columns int) *Tensor {
	return create(d, "eye", func(c *call) *node { return c.Eye(rows, columns, dtype.check(c.Graph)) })
}

func random(d *gpu.Device, seed uint32, normal bool, shape []int) *Tensor {
	return create(d, "random", func(c *call) *node {
		return c.Random(slices.Clone(shape), c.Number(float64(seed)), normal, graph.F32)
	})
}

// Uniform gives f32 values from 0 up to 1. Each depends only on the seed and its own flat index.
func Uniform(d *gpu.Device, seed uint32, shape ...int) *Tensor { return random(d, seed, false, shape) }

// Normal is like Uniform, for the standard normal distribution.
func Normal(d *gpu.Device, seed uint32, shape ...int) *Tensor { return random(d, seed, true, shape) }
