package wasm

import "example.com/weft/internal/shader/flat"

// What is written differently for wazero 1.12.

// selectByParts stands for v128.bitselect. On amd64, wazero may evict a half-made result of that
// from its register and lose it, when it has to reload the second operand.
func (e *encoder) selectByParts(condition, ifTrue, ifFalse *flat.Value) {
	e.push(ifTrue, condition)
	e.op(arithmetic[flat.And].wide)
	e.push(ifFalse, condition)
	e.op(v128AndNot)
	e.op(arithmetic[flat.Or].wide)
}

func isPlainAccess(v *flat.Value) bool {
	return v.Op == flat.Read || v.Op == flat.ReadSplat || v.Op == flat.Write
}

// lastByte is the offset from its address of the last byte that a plain access reaches.
func lastByte(v *flat.Value) int {
	if v.Op == flat.Read && v.Wide || v.Op == flat.Write && v.Args[1].Wide {
		return int(v.Bits) + 15
	}
	return int(v.Bits) + int(v.Width) - 1
}

// furthestBytes finds, for each address, the furthest byte that is reached before the list's first branch.
func furthestBytes(list []*flat.Value) map[*flat.Value]int {
	furthest := map[*flat.Value]int{}
	for _, v := range list {
		if v.Op.Branches() {
			break
		}
		if isPlainAccess(v) {
			furthest[v.Args[0]] = max(furthest[v.Args[0]], lastByte(v))
		}
	}
	return furthest
}

// probe reads the furthest byte first. wazero checks the bounds of each access that reaches further
// from its address than an earlier one, so it then checks only once.
func (e *encoder) probe(v *flat.Value, furthest map[*flat.Value]int) {
	address := v.Args[0]
	if furthest[address] > lastByte(v) {
		e.push(address)
		e.op(i32Load8, 0, furthest[address])
		e.op(opDrop)
	}
	delete(furthest, address)
}
