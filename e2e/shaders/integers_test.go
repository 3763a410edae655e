//go:build cgo

package shaders_test

import (
	"fmt"
	"math"
	"math/bits"

	float16 "example.com/weft/internal/half"
)

func truth(b bool) interval {
	if b {
		return exactly(1)
	}
	return exactly(0)
}

// ordering adds what all numbers have.
func (f *family) ordering(s *scalar) {
	for operator, holds := range map[string]func(a, b float64) bool{
		"<": func(a, b float64) bool { return a < b }, "<=": func(a, b float64) bool { return a <= b },
		">": func(a, b float64) bool { return a > b }, ">=": func(a, b float64) bool { return a >= b },
		"==": func(a, b float64) bool { return a == b }, "!=": func(a, b float64) bool { return a != b },
	} {
		f.each("a "+operator+" b", boolean, func(x []float64) interval { return truth(holds(x[0], x[1])) }, s, s)
	}
	f.each("min(a, b)", s, func(x []float64) interval { return exactly(min(x[0], x[1])) }, s, s)
	f.each("max(a, b)", s, func(x []float64) interval { return exactly(max(x[0], x[1])) }, s, s)
	chosen := func(x []float64) interval { return exactly(x[int(x[2])]) }
	f.each("select(a, b, c)", s, chosen, s, s, boolean)
	f.add("select(a, b, c)", s.vector(2), componentwise(2, chosen), s.vector(2), s.vector(2), boolean.one())
	f.each("T(a)", boolean, func(x []float64) interval { return truth(x[0] != 0) }, s)
	f.each("T(a)", s, func(x []float64) interval { return exactly(x[0]) }, boolean)
	if s != u32 {
		f.each("sign(a)", s, func(x []float64) interval { return exactly(truth(x[0] > 0).low - truth(x[0] < 0).low) }, s)
	}
}

// wrapping makes a function of whole numbers give the low 32 bits of its result.
func wrapping(s *scalar, function func(x []int64) int64) func([]float64) interval {
	return func(x []float64) interval {
		whole := make([]int64, len(x))
		for i := range x {
			whole[i] = int64(x[i])
		}
		return exactly(s.value(uint32(function(whole))))
	}
}

// By zero, WGSL's quotient is the dividend, and its remainder 0.
func quotient(a, b int64) int64 {
	if b == 0 {
		return a
	}
	return a / b
}

func remainder(a, b int64) int64 {
	if b == 0 {
		return 0
	}
	return a % b
}

func integerFamily(s *scalar) *family {
	f := &family{name: s.name}
	f.ordering(s)
	add := func(expression string, function func(x []int64) int64, arguments ...*scalar) {
		f.each(expression, s, wrapping(s, function), arguments...)
	}
	add("a + b", func(x []int64) int64 { return x[0] + x[1] }, s, s)
	add("a - b", func(x []int64) int64 { return x[0] - x[1] }, s, s)
	add("a * b", func(x []int64) int64 { return x[0] * x[1] }, s, s)
	add("a / b", func(x []int64) int64 { return quotient(x[0], x[1]) }, s, s)
	add("a % b", func(x []int64) int64 { return remainder(x[0], x[1]) }, s, s)
	add("a & b", func(x []int64) int64 { return x[0] & x[1] }, s, s)
	add("a | b", func(x []int64) int64 { return x[0] | x[1] }, s, s)
	add("a ^ b", func(x []int64) int64 { return x[0] ^ x[1] }, s, s)
	add("~a", func(x []int64) int64 { return ^x[0] }, s)
	add("a << b", func(x []int64) int64 { return x[0] << (x[1] % 32) }, s, u32)
	add("a >> b", func(x []int64) int64 { return x[0] >> (x[1] % 32) }, s, u32)
	add("abs(a)", func(x []int64) int64 { return max(x[0], -x[0]) }, s)
	add("clamp(a, b, c)", func(x []int64) int64 { return min(max(x[0], x[1]), x[2]) }, s, s, s)
	add("countOneBits(a)", func(x []int64) int64 { return int64(bits.OnesCount32(uint32(x[0]))) }, s)
	add("countLeadingZeros(a)", func(x []int64) int64 { return int64(bits.LeadingZeros32(uint32(x[0]))) }, s)
	add("countTrailingZeros(a)", func(x []int64) int64 { return int64(bits.TrailingZeros32(uint32(x[0]))) }, s)
	add("reverseBits(a)", func(x []int64) int64 { return int64(bits.Reverse32(uint32(x[0]))) }, s)
	add("firstLeadingBit(a)", func(x []int64) int64 { return int64(bits.Len64(uint64(max(x[0], ^x[0])))) - 1 }, s)
	add("firstTrailingBit(a)", func(x []int64) int64 { return int64(bits.Len64(uint64(x[0]&-x[0]))) - 1 }, s)
	add("T(a)", func(x []int64) int64 { return x[0] }, i32)
	add("bitcast<T>(a)", func(x []int64) int64 { return x[0] }, u32)
	// Compilers have shorter ways to divide by a constant.
	divisors := []int64{1, 2, 7, 16, 1<<31 - 1, 1 << 31, 1<<32 - 1}
	if s == i32 {
		divisors = []int64{1, 2, 7, 16, 1<<31 - 1, -1, -4, -7, -1 << 31}
		add("-a", func(x []int64) int64 { return -x[0] }, s)
	}
	for _, d := range divisors {
		f.add(fmt.Sprintf("vec2(a / %d, a %% %[1]d)", d), s.vector(2), func(x [][]float64) []interval {
			return []interval{exactly(s.value(uint32(int64(x[0][0]) / d))), exactly(math.Mod(x[0][0], float64(d)))}
		}, s.one())
	}
	f.add("a / b", s.vector(3), componentwise(3, wrapping(s, func(x []int64) int64 { return quotient(x[0], x[1]) })), s.vector(3), s.one())
	f.add("a % b", s.vector(3), componentwise(3, wrapping(s, func(x []int64) int64 { return remainder(x[0], x[1]) })), s.one(), s.vector(3))
	f.add("dot(a, b)", s.one(), func(x [][]float64) []interval {
		return []interval{exactly(s.value(s.word(x[0][0])*s.word(x[1][0]) + s.word(x[0][1])*s.word(x[1][1])))}
	}, s.vector(2), s.vector(2))
	f.bitFields(s)
	return f
}

func (f *family) bitFields(s *scalar) {
	place := u32.trying(0, 1, 8, 31, 32, 33, 1<<32-1).one()
	field := func(offset, count int64) (int64, int64) { return min(offset, 32), min(count, 32-min(offset, 32)) }
	extract := wrapping(s, func(x []int64) int64 {
		offset, count := field(x[1], x[2])
		top := x[0] << (64 - offset - count)
		if s == i32 && count > 0 {
			return top >> (64 - count)
		}
		return int64(uint64(top) >> (64 - count))
	})
	insert := wrapping(s, func(x []int64) int64 {
		offset, count := field(x[2], x[3])
		mask := (int64(1)<<count - 1) << offset
		return x[0]&^mask | x[1]<<offset&mask
	})
	for _, v := range []shape{s.one(), s.vector(2)} {
		f.add("extractBits(a, b, c)", v, componentwise(v.rows, extract), v, place, place)
		f.add("insertBits(a, b, c, d)", v, componentwise(v.rows, insert), v, v, place, place)
	}
}

// conversionFamily has the conversions of a floating-point type.
func conversionFamily(s *scalar) *family {
	f := &family{name: s.name + " conversions"}
	f.ordering(s)
	for _, whole := range []*scalar{i32, u32} {
		// A float that does not fit becomes the nearest whole number that both types have.
		low, high := map[*scalar]float64{i32: -1 << 31}[whole], map[*scalar]float64{i32: 1<<31 - 128, u32: 1<<32 - 256}[whole]
		f.each("T(a)", whole, func(x []float64) interval { return exactly(min(max(math.Trunc(x[0]), low), high)) }, s)
		f.each("T(a)", s, func(x []float64) interval { return s.format.rounded(x[0]) }, whole)
	}
	if s == f32 {
		f.each("bitcast<T>(a)", i32, func(x []float64) interval { return exactly(i32.value(f32.word(x[0]))) }, f32)
		f.each("quantizeToF16(a)", s, func(x []float64) interval { return half.rounded(x[0]) }, f32.trying(append(f32.edges, 65504, 2049, 3e-5)...))
		return f
	}
	f.each("T(a)", s, func(x []float64) interval { return half.rounded(x[0]) }, f32)
	f.add("bitcast<u32>(a)", u32.one(), packed(16, func(x float64) uint32 { return uint32(float16.FromFloat(x)) }), s.vector(2))
	f.add("bitcast<vec2h>(a)", s.vector(2), unpacked(2, halfOfBits), u32.one())
	return f
}

// packed puts the first component in the lowest bits.
func packed(width int, encode func(float64) uint32) func([][]float64) []interval {
	return func(x [][]float64) []interval {
		var word uint32
		for i, component := range x[0] {
			word |= encode(component) & (1<<width - 1) << (width * i)
		}
		return []interval{exactly(float64(word))}
	}
}

func unpacked(count int, decode func(uint32) interval) func([][]float64) []interval {
	return func(x [][]float64) (components []interval) {
		width := 32 / count
		for i := range count {
			components = append(components, decode(uint32(x[0][0])>>(width*i)&(1<<width-1)))
		}
		return components
	}
}

func halfOfBits(word uint32) interval { return half.rounded(float16.ToFloat(uint16(word))) }

func packingFamily() *family {
	f := &family{name: "packing and logic"}
	// None of these is half way between two steps, where devices may differ.
	unit := f32.trying(0, 0.25, -0.25, 0.75, -0.75, 0.0009765625, 1, -1, 2, -2, 1e30, -1e30)
	for _, n := range []struct {
		name        string
		count       int
		lowest, top float64
	}{{"4x8snorm", 4, -1, 127}, {"4x8unorm", 4, 0, 255}, {"2x16snorm", 2, -1, 32767}, {"2x16unorm", 2, 0, 65535}} {
		width := 32 / n.count
		f.add("pack"+n.name+"(a)", u32.one(), packed(width, func(x float64) uint32 {
			return uint32(int32(math.Floor(0.5 + n.top*min(max(x, n.lowest), 1))))
		}), unit.vector(n.count))
		f.add("unpack"+n.name+"(a)", f32.vector(n.count), unpacked(n.count, func(word uint32) interval {
			if n.lowest < 0 {
				return single.ulps(max(float64(int32(word<<(32-width))>>(32-width))/n.top, -1), 3)
			}
			return single.ulps(float64(word)/n.top, 3)
		}), u32.one())
	}
	f.add("pack2x16float(a)", u32.one(), packed(16, func(x float64) uint32 { return uint32(float16.FromFloat(x)) }), f32.trying(f16.edges...).vector(2))
	f.add("unpack2x16float(a)", f32.vector(2), unpacked(2, halfOfBits), u32.one())
	for _, b := range []struct {
		letter    string
		of        *scalar
		low, high float64
	}{{"I", i32, -128, 127}, {"U", u32, 0, 255}} {
		widen := func(word uint32) interval { return exactly(math.Mod(float64(word)-b.low, 256) + b.low) }
		f.add("pack4x"+b.letter+"8(a)", u32.one(), packed(8, b.of.word), b.of.vector(4))
		f.add("pack4x"+b.letter+"8Clamp(a)", u32.one(), packed(8, func(x float64) uint32 { return b.of.word(min(max(x, b.low), b.high)) }), b.of.vector(4))
		f.add("unpack4x"+b.letter+"8(a)", b.of.vector(4), unpacked(4, widen), u32.one())
		f.add("dot4"+b.letter+"8Packed(a, b)", b.of.one(), func(x [][]float64) []interval {
			sum, second := 0.0, unpacked(4, widen)(x[1:])
			for i, first := range unpacked(4, widen)(x) {
				sum += first.low * second[i].low
			}
			return []interval{exactly(sum)}
		}, u32.one(), u32.one())
	}
	f.logic()
	return f
}

func (f *family) logic() {
	both, either := func(x []float64) interval { return exactly(min(x[0], x[1])) }, func(x []float64) interval { return exactly(max(x[0], x[1])) }
	f.each("!a", boolean, func(x []float64) interval { return truth(x[0] == 0) }, boolean)
	f.each("a & b", boolean, both, boolean, boolean)
	f.each("a | b", boolean, either, boolean, boolean)
	f.each("a == b", boolean, func(x []float64) interval { return truth(x[0] == x[1]) }, boolean, boolean)
	f.each("select(a, b, c)", boolean, func(x []float64) interval { return exactly(x[int(x[2])]) }, boolean, boolean, boolean)
	f.add("all(a) && any(b)", boolean.one(), componentwise(1, both), boolean.one(), boolean.one())
	f.add("a || b", boolean.one(), componentwise(1, either), boolean.one(), boolean.one())
	f.add("vec2(all(a), any(a))", boolean.vector(2), func(x [][]float64) []interval { return []interval{both(x[0]), either(x[0])} }, boolean.vector(2))
}
