package run

import (
	"encoding/binary"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/tensor/ir"
)

// recentIntegers remembers the last few tensors of one integer that were made of data. Such a tensor is
// often a model's setting, which then need not be read back.
type recentIntegers struct {
	entries [16]recentInteger
	next    int
}

type recentInteger struct {
	// serial is that of the node.
	serial uint64
	word   uint32
}

func (l *recentIntegers) note(n *ir.Node, data driver.Memory) {
	if n.Size != 1 || n.DType.IsFloat() {
		return
	}
	word := make([]byte, 4)
	data.CopyTo(word)
	l.entries[l.next] = recentInteger{n.Serial, binary.LittleEndian.Uint32(word)}
	l.next = (l.next + 1) % len(l.entries)
}

// RecallInteger returns the value of a tensor of one integer or bool, if the CPU happens to know it.
func (r *Runtime) RecallInteger(n *ir.Node) (value float64, known bool) {
	if n.Size != 1 || n.DType.IsFloat() {
		return 0, false
	}
	for _, entry := range r.integers.entries {
		switch {
		case entry.serial != n.Serial:
		case n.DType == ir.I32:
			return float64(int32(entry.word)), true
		default:
			return float64(entry.word), true
		}
	}
	return 0, false
}
