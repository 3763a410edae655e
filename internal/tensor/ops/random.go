package ops

import (
	"math"
	"sync/atomic"
	"time"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Uniform gives values from 0 up to 1. Each depends only on the seed and its own flat index. seed is a
// number, a tensor of one element, or nil for a new one.
func Uniform(shape []int, seed *ir.Node, dtype ir.DType) *ir.Node {
	// Only as many bits as the type has, so that nothing rounds up to 1.
	bits := 24
	if dtype == ir.F16 {
		bits = 11
	}
	return primitive.Cast(floatKeyOf(seed, dtype).uniform(shape, 0, bits), dtype)
}

// Normal is like [Uniform], for the standard normal distribution, by Box and Muller's method.
func Normal(shape []int, seed *ir.Node, dtype ir.DType) *ir.Node {
	key := floatKeyOf(seed, dtype)
	logarithm := primitive.Log.Of(primitive.Sub.Of(primitive.Int(1), key.uniform(shape, 0, 24)))
	radius := primitive.Sqrt.Of(primitive.Mul.Of(logarithm, primitive.Int(-2)))
	angle := primitive.Mul.Of(key.uniform(shape, 1, 24), ir.Number(2*math.Pi))
	return primitive.Cast(primitive.Mul.Of(radius, primitive.Cos.Of(angle)), dtype)
}

// key is a seed as two u32.
type key struct{ low, high *ir.Node }

// unseeded counts the calls without a seed, since a browser's clock is too coarse to tell them apart.
var unseeded atomic.Uint64

func floatKeyOf(seed *ir.Node, dtype ir.DType) key {
	if !dtype.IsFloat() {
		ir.Refuse("these random values are f32 or f16, not %s: randint gives whole numbers", dtype)
	}
	return keyOf(seed)
}

func keyOf(seed *ir.Node) key {
	const maxSeed = 1 << 53
	if seed == nil {
		seed = ir.Number(float64((uint64(time.Now().UnixNano()) + unseeded.Add(1)) % maxSeed))
		seed.Constant().Unseeded = true
	}
	switch {
	case seed.Weak && seed.Constant().IsWholeWithin(0, maxSeed):
		word := func(part ir.Word) *ir.Node {
			c := *seed.Constant()
			c.Word = part
			return ir.New(&c, seed.As(ir.U32))
		}
		return key{word(ir.LowWordOfSeed), word(ir.HighWordOfSeed)}
	case seed.Weak || seed.Size != 1:
		ir.Refuse("the seed must be a whole number, 0 or more, or a tensor of one")
	}
	seed = primitive.Reshape(seed, nil)
	low := primitive.Cast(seed, ir.U32)
	if !seed.DType.IsFloat() {
		return key{low, primitive.Full(nil, 0, ir.U32)}
	}
	// What the conversion loses, such as a fraction, makes the other word.
	return key{low, primitive.Bits(primitive.Sub.Of(primitive.Cast(seed, ir.F32), primitive.Cast(low, ir.F32)))}
}

// words gives u32 values from one of the key's two streams.
func (k key) words(shape []int, stream int) *ir.Node {
	place := primitive.Cast(primitive.Counting(shape...), ir.U32)
	counter := primitive.Add.Of(primitive.Add.Of(place, place), primitive.Int(stream))
	return primitive.Threefry.Of(counter, k.low, k.high)
}

// uniform gives f32 values from the highest bits of those.
func (k key) uniform(shape []int, stream, bits int) *ir.Node {
	word := primitive.RightShift.Of(k.words(shape, stream), primitive.Int(32-bits))
	return primitive.Mul.Of(primitive.Cast(word, ir.F32), ir.Number(math.Ldexp(1, -bits)))
}
