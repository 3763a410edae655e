package operator

import (
	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// These operators take weights as bytes that hold several numbers each, the first in the lowest bits.

// wordsOf returns an input of bytes as the words that hold it.
func (c *call) wordsOf(input int) *ir.Node {
	bytes := c.tensor(input)
	c.require(c.in[input].Type == onnx.Uint8, input)
	if packing, isPlain := primitive.FormOf(bytes).Plain(); isPlain && packing == primitive.Uint8 {
		return primitive.AppendParts(nil, bytes)[0]
	}
	return ops.Pack(bytes, 8)
}

func unsignedPacking(bits int) primitive.Packing {
	switch bits {
	case 2:
		return primitive.Uint2
	case 4:
		return primitive.Uint4
	}
	return primitive.Uint8
}

// unpacked returns the numbers in an input of bytes, as f32 of some shape. Each row has whole bytes.
func (c *call) unpacked(input, bits int, shape ...int) *ir.Node {
	perByte, last := 8/bits, len(shape)-1
	padded := ir.TypeOf(ir.F32, ir.Replace(shape, last, codegen.CeilDiv(shape[last], perByte)*perByte))
	c.require(c.value(input).size()*perByte == padded.Size, input)
	return primitive.Part(unsignedPacking(bits).Widened(c.wordsOf(input), padded), last, 0, shape[last])
}

// The inputs of MatMulNBits.
const (
	blockWeights = iota + 1
	blockScales
	blockZeros
	// blockGroups says which block's parameters each place of a row takes.
	blockGroups
	blockBias
)

func matMulNBits(c *call) {
	depth, results := c.count("K", 0), c.count("N", 0)
	rows := primitive.Part(c.rowsOfBlocks(results, depth), 1, 0, depth)
	c.giveWithBias(c.value(0).Type, ops.Matmul(c.wide(0), ops.Transpose(rows, nil)), blockBias)
}

// rowsOfBlocks gives the weights of each result, up to the end of its last block.
func (c *call) rowsOfBlocks(results, depth int) *ir.Node {
	bits, block := c.integer("bits", 4), c.count("block_size", 0)
	requireSetting(block%16 == 0, "block_size", block)
	blocks := codegen.CeilDiv(depth, block)
	shape := []int{results, blocks * block}
	steps, scales := c.unpacked(blockWeights, bits, shape...), c.sized(blockScales, results, blocks)
	// The commonest kind is one of Weft's own packings, whose scales are found by a shift and not by a division.
	if bits == 4 && !c.has(blockZeros) && !c.has(blockGroups) && !scales.Traced() && !primitive.IsPacked(scales) {
		return primitive.Widen{Packing: primitive.Excess4, Block: block}.Scaled(c.wordsOf(blockWeights), scales, steps)
	}

	spread := perBlock(shape, 1, block)
	if c.has(blockGroups) {
		groups := c.ranked(blockGroups, 1, 1)
		c.require(groups.Size >= depth, blockGroups)
		spread = func(parameter *ir.Node) *ir.Node {
			return ops.Gather(parameter, primitive.Part(groups, 0, 0, shape[1]), 1)
		}
	}
	zeros := number(1 << (bits - 1))
	if c.has(blockZeros) && c.value(blockZeros).Type == onnx.Uint8 {
		zeros = spread(c.unpacked(blockZeros, bits, results, blocks))
	} else if c.has(blockZeros) {
		zeros = spread(asF32(c.sized(blockZeros, results, blocks)))
	}
	return mul(sub(steps, zeros), spread(asF32(scales)))
}

// gatherBlockQuantized picks the steps and their parameters first, so that the whole table is never widened.
func gatherBlockQuantized(c *call) {
	const table, indices, scales, zeros = 0, 1, 2, 3
	v, bits, block := c.value(table), c.integer("bits", 4), c.count("block_size", 128)
	picked, blocked := v.axis(c.integer("gather_axis", 0)), v.axis(c.integer("quantize_axis", 1))
	steps, zero, inBytes := widened(c.tensor(table)), number(0), v.Type == onnx.Uint8
	if last := len(v.Shape) - 1; inBytes {
		steps, zero = c.unpacked(table, bits, ir.Replace(v.Shape, last, v.Shape[last]*8/bits)...), number(1<<(bits-1))
	}
	c.checkPlaces(indices, steps.Shape, picked)
	pick := func(x *ir.Node) *ir.Node { return asF32(ops.Gather(x, c.indices(indices), picked)) }
	spread := perBlock(steps.Shape, blocked, block)
	scale := pick(spread(c.tensor(scales)))
	if c.has(zeros) && inBytes {
		zero = pick(spread(c.unpacked(zeros, bits, c.value(scales).Shape...)))
	} else if c.has(zeros) {
		zero = pick(spread(widened(c.tensor(zeros))))
	}
	c.giveAs(c.in[scales].Type, mul(sub(pick(steps), zero), scale))
}

// bnb4Levels has what each code of bitsandbytes stands for: those of its FP4, and then those of its NF4.
var bnb4Levels = [2][16]float32{
	{0, 1.0 / 192, 2.0 / 3, 1, 1.0 / 3, 1.0 / 2, 1.0 / 6, 1.0 / 4, 0, -1.0 / 192, -2.0 / 3, -1, -1.0 / 3, -1.0 / 2, -1.0 / 6, -1.0 / 4},
	{
		-1, -0.6961928, -0.52507305, -0.3949175, -0.28444138, -0.18477343, -0.091050036, 0,
		0.0795803, 0.1609302, 0.2461123, 0.33791524, 0.44070983, 0.562617, 0.72295684, 1,
	},
}

func matMulBnb4(c *call) {
	shape, block := []int{c.count("N", 0), c.count("K", 0)}, c.count("block_size", 0)
	count, kind := ir.SizeOf(shape), c.integer("quant_type", 0)
	// Here the high half of a byte comes first, and the blocks run on from row to row.
	pairs := primitive.Reverse(c.unpacked(1, 4, codegen.CeilDiv(count, 2), 2), 1)
	codes := asI32(primitive.Part(shaped(pairs, pairs.Size), 0, 0, count))
	levels := known(onnx.Float32, []int{16}, func(code int) int { return floatBits(float64(bnb4Levels[kind][code])) })
	rows := mul(primitive.Take(c.upload(levels), codes, 0), perBlock(codes.Shape, 0, block)(c.wide(2)))
	c.give(ops.Matmul(c.wide(0), ops.Transpose(primitive.Reshape(rows, shape), nil)))
}
