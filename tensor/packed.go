package tensor

import "example.com/weft/internal/tensor/ops"

// FloatFormat is a kind of float that is narrower than f32.
type FloatFormat = ops.FloatFormat

// The formats of [Tensor.DecodeFloats].
const (
	BFloat16     = ops.BFloat16
	Float16      = ops.Float16
	Float8E4M3FN = ops.Float8E4M3FN
	Float8E5M2   = ops.Float8E5M2
)
