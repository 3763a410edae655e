package wasm

import (
	"fmt"
	"math/bits"
	"slices"

	"example.com/weft/internal/shader/flat"
)

// compute leaves the result of a pure instruction on the stack.
func (e *encoder) compute(v *flat.Value) {
	switch v.Op {
	case flat.Select:
		e.selection(v.Args[0], v.Args[1], v.Args[2])
	case flat.Splat:
		e.splat(v.Args[0])
	case flat.Extract:
		e.extract(v)
	case flat.Pack:
		e.pack(v.Args)
	case flat.Shuffle:
		e.push(v.Args...)
		e.shuffle(v.Bits)
	case flat.MulHigh:
		e.push(v.Args...)
		e.op(i64x2MultiplyLow)
		e.push(v.Args...)
		e.op(i64x2MultiplyHigh)
		e.shuffle(0x7531)
	case flat.Bitmask, flat.Any, flat.All:
		e.maskTest(v)
	default:
		if v.Wide {
			e.wideArithmetic(v)
		} else {
			e.scalarArithmetic(v)
		}
	}
}

func (e *encoder) plain(v *flat.Value, code opcode) {
	if code == 0 {
		panic(fmt.Errorf("operation %d has no instruction", int(v.Op)))
	}
	e.push(v.Args...)
	e.op(code)
}

func (e *encoder) scalarArithmetic(v *flat.Value) {
	// WebAssembly has no least or greatest of integers, and that of floats is slow.
	secondIf := func(less flat.Op, left, right *flat.Value) {
		e.push(v.Args[1], v.Args[0], left, right)
		e.op(arithmetic[less].scalar)
		e.op(opSelect)
	}
	switch v.Op {
	case flat.MinU:
		secondIf(flat.LtU, v.Args[1], v.Args[0])
	case flat.MinS:
		secondIf(flat.LtS, v.Args[1], v.Args[0])
	case flat.FMin:
		secondIf(flat.FLt, v.Args[1], v.Args[0])
	case flat.MaxU:
		secondIf(flat.LtU, v.Args[0], v.Args[1])
	case flat.MaxS:
		secondIf(flat.LtS, v.Args[0], v.Args[1])
	case flat.FMax:
		secondIf(flat.FLt, v.Args[0], v.Args[1])
	default:
		if !e.multiplyByShifting(v, arithmetic[flat.Shl].scalar) {
			e.plain(v, arithmetic[v.Op].scalar)
		}
	}
}

func (e *encoder) multiplyByShifting(v *flat.Value, shift opcode) bool {
	if v.Op != flat.Mul || v.Args[1].Op != flat.Const || bits.OnesCount32(v.Args[1].Bits) != 1 {
		return false
	}
	e.push(v.Args[0])
	e.integer(int32(bits.TrailingZeros32(v.Args[1].Bits)))
	e.op(shift)
	return true
}

func (e *encoder) wideArithmetic(v *flat.Value) {
	switch {
	case v.Op == flat.AsFloat, v.Op == flat.AsInt:
		e.push(v.Args[0])
	case (v.Op == flat.ShrU || v.Op == flat.ShrS) && v.Args[1].Op == flat.Const:
		e.push(v.Args[0])
		e.integer(int32(v.Args[1].Bits))
		e.op(arithmetic[v.Op].wide)
	case !e.multiplyByShifting(v, arithmetic[flat.Shl].wide):
		e.plain(v, arithmetic[v.Op].wide)
	}
}

func (e *encoder) selection(condition, ifTrue, ifFalse *flat.Value) {
	switch {
	case !condition.Wide:
		e.push(ifTrue, ifFalse, condition)
		e.op(opSelect)
	case ifFalse.Is(0):
		e.push(ifTrue, condition)
		e.op(arithmetic[flat.And].wide)
	case ifTrue.Is(0):
		e.push(ifFalse, condition)
		e.op(v128AndNot)
	case e.ForWazero:
		e.selectByParts(condition, ifTrue, ifFalse)
	default:
		e.push(ifTrue, ifFalse, condition)
		e.op(v128BitSelect)
	}
}

// maskTest reads the lanes' top bits, which is quicker than any_true and all_true.
func (e *encoder) maskTest(v *flat.Value) {
	e.plain(v, i32x4Bitmask)
	switch v.Op {
	case flat.Any:
		e.integer(0)
		e.op(arithmetic[flat.Ne].scalar)
	case flat.All:
		e.integer(0b1111)
		e.op(arithmetic[flat.Eq].scalar)
	}
}

// pushForLane pushes a scalar as a lane holds it.
func (e *encoder) pushForLane(v *flat.Value) {
	if v.Kind != flat.Bool {
		e.push(v)
		return
	}
	e.integer(0)
	e.push(v)
	e.op(arithmetic[flat.Sub].scalar)
}

func byKind(kind flat.Kind, forFloat, forOthers opcode) opcode {
	if kind == flat.Float {
		return forFloat
	}
	return forOthers
}

func (e *encoder) splat(v *flat.Value) {
	e.pushForLane(v)
	e.op(byKind(v.Kind, f32x4Splat, i32x4Splat))
}

func (e *encoder) extract(v *flat.Value) {
	e.push(v.Args...)
	e.op(byKind(v.Kind, f32x4ExtractLane, i32x4ExtractLane), int(v.Lane))
	if v.Kind == flat.Bool {
		e.integer(1)
		e.op(arithmetic[flat.And].scalar)
	}
}

func (e *encoder) pack(lanes []*flat.Value) {
	if !slices.ContainsFunc(lanes, func(v *flat.Value) bool { return v.Op != flat.Const }) {
		e.wideConstant([4]uint32{laneBits(lanes[0]), laneBits(lanes[1]), laneBits(lanes[2]), laneBits(lanes[3])})
		return
	}
	e.splat(lanes[0])
	for lane := 1; lane < len(lanes); lane++ {
		e.pushForLane(lanes[lane])
		e.op(byKind(lanes[lane].Kind, f32x4ReplaceLane, i32x4ReplaceLane), lane)
	}
}

func (e *encoder) shuffle(sources uint32) {
	e.op(i8x16Shuffle)
	for lane := range 4 {
		first := 4 * byte(sources>>(4*lane)&7)
		e.code = append(e.code, first, first+1, first+2, first+3)
	}
}

// access writes an instruction that reaches memory. Its first immediate is an alignment, which
// only atomics must state.
func (e *encoder) access(v *flat.Value) {
	offset := int(v.Bits)
	switch v.Op {
	case flat.Read:
		e.push(v.Args...)
		e.op(accessFor(v, v.Width, v128Load, i32Load16, byKind(v.Kind, f32Load, i32Load)), 0, offset)
	case flat.Write:
		e.push(v.Args...)
		e.op(accessFor(v.Args[1], v.Width, v128Store, i32Store16, byKind(v.Args[1].Kind, f32Store, i32Store)), 0, offset)
	case flat.ReadSplat:
		e.push(v.Args...)
		e.op(v128Load32Splat, 0, offset)
	case flat.Gather:
		e.gather(v)
	case flat.WriteLane:
		e.push(v.Args...)
		e.laneAccess(v, v128Store16Lane, v128Store32Lane, int(v.Lane))
	case flat.Exchange:
		e.push(v.Args...)
		e.op(atomics[v.Bits], 2, 0)
	case flat.Zero:
		e.push(v.Args[0])
		e.integer(0)
		e.push(v.Args[1])
		e.op(memoryFill, 0)
	}
}

func accessFor(value *flat.Value, width uint8, forWide, forHalf, forWord opcode) opcode {
	switch {
	case value.Wide:
		return forWide
	case width == 2:
		return forHalf
	default:
		return forWord
	}
}

func (e *encoder) laneAccess(v *flat.Value, forHalf, forWord opcode, lane int) {
	if v.Width == 2 {
		e.op(forHalf, 0, int(v.Bits), 2*lane)
	} else {
		e.op(forWord, 0, int(v.Bits), lane)
	}
}

// gather pushes the addresses from last to first, since each load takes one from under the vector.
func (e *encoder) gather(v *flat.Value) {
	e.push(v.Args[3], v.Args[2], v.Args[1], v.Args[0])
	if v.Width == 2 {
		e.wideConstant([4]uint32{})
		e.laneAccess(v, v128Load16Lane, v128Load32Lane, 0)
	} else {
		e.op(v128Load32Zero, 0, int(v.Bits))
	}
	for lane := 1; lane < 4; lane++ {
		e.laneAccess(v, v128Load16Lane, v128Load32Lane, lane)
	}
}
