package tensor

import "example.com/weft/internal/tensor/ops"

// FloatFormat is a kind of float that is narrower than f32.
type FloatFormat uint8

// The formats of [Tensor.DecodeFloats].
const (
	BFloat16     = FloatFormat(ops.BFloat16)
	Float16      = FloatFormat(ops.Float16)
	Float8E4M3FN = FloatFormat(ops.Float8E4M3FN)
	Float8E5M2   = FloatFormat(ops.Float8E5M2)
)
