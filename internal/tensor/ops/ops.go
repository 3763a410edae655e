// Package ops defines the public operations in terms of primitives, a file a family. The table in
// internal/cmd/operations gives each its place in Go and in JavaScript. An operation that is a
// primitive's function as it stands needs no definition here.
//
// The functions panic with an [ir.Refusal] to refuse their arguments. They may keep the slices that
// they are given.
package ops

import (
	"math"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Absent is an integer that the caller left out.
const Absent = math.MinInt64 / 2

// Device is for the few operations whose values come from the CPU.
type Device interface {
	// Generate makes a tensor of 32-bit elements, whose bits it asks for by flat index.
	Generate(t ir.Type, bits func(index int) uint32) *ir.Node
}

// summable returns x in the type in which it is summed.
func summable(x *ir.Node) *ir.Node { return primitive.Cast(x, x.DType.Format().Summed) }

// likeSummed undoes summable for f16, which is only summed wider. A sum of bool stays a count.
func likeSummed(sum, x *ir.Node) *ir.Node {
	if x.DType.IsFloat() {
		return primitive.Cast(sum, x.DType)
	}
	return sum
}

// likeFloat gives an f32 result the float type that follows from x.
func likeFloat(result, x *ir.Node) *ir.Node { return primitive.Cast(result, x.DType.OrFloat()) }
