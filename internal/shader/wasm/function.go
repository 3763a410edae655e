package wasm

import (
	"encoding/binary"
	"slices"

	"example.com/weft/internal/shader/flat"
)

// encoder writes one function. Every result goes to a local, which engines make into a register.
type encoder struct {
	*Module
	code  []byte
	slots *slots
	// open has the constructs around the next instruction, for the depths of branches.
	open []*flat.Value
	// hints has an entry for each branch that is seldom left out.
	hints section
}

func (m *Module) encodeFunction(f *flat.Function) (*encoder, error) {
	e := &encoder{Module: m, slots: newSlots(f)}
	locals := e.slots.types[len(f.Parameters):]
	e.number(len(locals))
	for _, t := range locals {
		e.code = append(e.code, 1, byte(t))
	}
	e.list(f.Body)
	if f.Result != nil {
		e.op(opUnreachable)
	}
	e.op(opEnd)
	if len(e.code) > maxFunctionBytes || len(e.slots.types) > maxLocals {
		return nil, ErrTooLarge
	}
	return e, nil
}

func (e *encoder) number(n int) { e.code = appendNumber(e.code, n) }

// op writes an instruction, with the unsigned numbers that follow it.
func (e *encoder) op(code opcode, immediates ...int) {
	if prefix := byte(code >> 16); prefix != 0 {
		e.code = appendNumber(append(e.code, prefix), int(uint16(code)))
	} else {
		e.code = append(e.code, byte(code))
	}
	for _, n := range immediates {
		e.number(n)
	}
}

// integer pushes a constant, which is written in signed LEB128.
func (e *encoder) integer(n int32) {
	e.op(i32Const)
	for n < -64 || n > 63 {
		e.code = append(e.code, byte(n)|0x80)
		n >>= 7
	}
	e.code = append(e.code, byte(n)&0x7f)
}

func (e *encoder) wideConstant(lanes [4]uint32) {
	if lanes == [4]uint32{} || e.ForWazero {
		e.op(v128Const)
		for _, lane := range lanes {
			e.code = binary.LittleEndian.AppendUint32(e.code, lane)
		}
		return
	}
	e.op(localGet, 0)
	e.op(v128Load, 0, e.Pool(lanes))
}

// laneBits is a constant as it is in a lane, where true is all ones.
func laneBits(v *flat.Value) uint32 {
	if v.Kind == flat.Bool {
		return -v.Bits
	}
	return v.Bits
}

func (e *encoder) push(values ...*flat.Value) {
	for _, v := range values {
		switch {
		case v.Op != flat.Const:
			e.op(localGet, e.slots.index[v.ID])
		case v.Wide:
			bits := laneBits(v)
			e.wideConstant([4]uint32{bits, bits, bits, bits})
		case v.Kind == flat.Float:
			e.op(f32Const)
			e.code = binary.LittleEndian.AppendUint32(e.code, v.Bits)
		default:
			e.integer(int32(v.Bits))
		}
	}
}

func (e *encoder) list(list []*flat.Value) {
	var furthest map[*flat.Value]int
	for i, v := range list {
		if v.Op.Branches() {
			furthest = nil
		} else if e.ForWazero && isPlainAccess(v) {
			if furthest == nil {
				furthest = furthestBytes(list[i:])
			}
			e.probe(v, furthest)
		}
		switch v.Op {
		case flat.Declare, flat.Set:
			e.push(v.Args...)
			e.op(localSet, e.slots.index[e.slots.lifeOf(v.Local)])
		case flat.Get:
			e.op(localGet, e.slots.index[e.slots.lifeOf(v.Local)])
		case flat.If:
			e.choice(v)
		case flat.Block:
			e.construct(opBlock, v, v.Body, nil)
		case flat.Loop:
			e.construct(opLoop, v, append(slices.Clip(v.Body), &flat.Value{Op: flat.Exit, Target: v}), nil)
		case flat.Exit:
			e.op(opBranch, e.depthOf(v.Target))
		case flat.Return:
			e.push(v.Args...)
			e.op(opReturn)
		case flat.Call:
			e.push(v.Args...)
			e.op(opCall, int(v.Bits))
		case flat.Read, flat.ReadSplat, flat.Gather, flat.Write, flat.WriteLane, flat.Exchange, flat.Zero:
			e.access(v)
		default:
			e.compute(v)
		}
		if v.Kind != flat.None {
			e.op(localSet, e.slots.index[v.ID])
		}
	}
}

func (e *encoder) depthOf(target *flat.Value) int {
	return len(e.open) - 1 - slices.Index(e.open, target)
}

func (e *encoder) construct(code opcode, v *flat.Value, body, otherwise []*flat.Value) {
	e.op(code, noResult)
	e.open = append(e.open, v)
	e.list(body)
	if len(otherwise) > 0 {
		e.op(opElse)
		e.list(otherwise)
	}
	e.open = e.open[:len(e.open)-1]
	e.op(opEnd)
}

func (e *encoder) choice(v *flat.Value) {
	e.push(v.Args...)
	body, otherwise := v.Body, v.Else
	if len(body) == 0 {
		e.op(i32IsZero)
		body, otherwise = otherwise, nil
	}
	if len(body) == 1 && body[0].Op == flat.Exit && len(otherwise) == 0 {
		e.op(opBranchIf, e.depthOf(body[0].Target))
		return
	}
	if v.Likely && len(v.Body) > 0 {
		const size, likely = 1, 1
		e.hints.add(append(appendNumber(nil, len(e.code)), size, likely)...)
	}
	e.construct(opIf, v, body, otherwise)
}
