//go:build !js

package main

import "slices"

// A shortcut replaces a run of instructions that Go's compiler often writes by a shorter one that does the same.
type shortcut struct {
	ops     []byte
	replace func(run []instruction) (shorter []instruction, applies bool)
}

var shortcuts = []shortcut{
	{[]byte{opNop}, dropRun},
	{[]byte{opI64ExtendUnsigned, opI32Wrap}, dropRun},
	{[]byte{opI32Eqz, opI32Eqz, opBrIf}, func(run []instruction) ([]instruction, bool) { return run[2:], true }},
	{[]byte{opIf, opBr, opEnd}, func(run []instruction) ([]instruction, bool) {
		label := run[1].number()
		return []instruction{with(opBrIf, max(label-1, 0))}, label > 0
	}},
	// An address in the frame is computed in 64 bits.
	{[]byte{opI64ExtendUnsigned, opI64Const, opI64Add, opI32Wrap}, func(run []instruction) ([]instruction, bool) {
		return []instruction{{opI32Const, run[1].operands}, {op: opI32Add}}, isOffset(run[1])
	}},
	{[]byte{opLocalGet, opI32Const, opI32Add, opLocalGet, opI64Store}, storeAtOffset},
	{[]byte{opLocalGet, opI32Const, opI32Add, opI64Const, opI64Store}, storeAtOffset},
	{[]byte{opLocalGet, opI32Const, opI32Add, opLocalGet, opI64Load, opI64Store}, storeAtOffset},
}

func dropRun([]instruction) ([]instruction, bool) { return nil, true }

// storeAtOffset moves a constant that is added to an address into the store.
func storeAtOffset(run []instruction) ([]instruction, bool) {
	address, constant, value, store := run[:1], run[1], run[3:len(run)-1], run[len(run)-1]
	alignment, rest := cutNumber(store.operands)
	offset, _ := cutNumber(rest)
	return slices.Concat(address, value, []instruction{with(store.op, alignment, offset+constant.number())}), isOffset(constant)
}

// isOffset tells a constant that is not negative, and is under 2^20.
func isOffset(constant instruction) bool {
	const sign = 0x40
	return len(constant.operands) <= 3 && constant.operands[len(constant.operands)-1]&sign == 0
}

// shorten takes the shortcuts, which may build on each other.
func shorten(code []instruction) (short []instruction) {
	for _, in := range code {
		short = append(short, in)
		for _, s := range shortcuts {
			start := len(short) - len(s.ops)
			if start < 0 || !slices.EqualFunc(short[start:], s.ops, func(in instruction, op byte) bool { return in.op == op }) {
				continue
			}
			if shorter, applies := s.replace(short[start:]); applies {
				short = append(short[:start], shorter...)
			}
		}
	}
	return short
}
