package engine

import "example.com/weft/internal/driver"

const (
	ringBytes = 256 << 10
	// maxRingItem keeps one dispatch's uniforms within the ring.
	maxRingItem = 8 << 10
)

// ring carries uniforms and small writes. They are gathered on the CPU and sent in one queue write
// ahead of their batch. The queue orders that write after the batch before, so each batch can start
// at the front of the same buffer.
type ring struct {
	block *block
	bytes []byte
	// lastGrid and its offset let a run of like dispatches share one copy.
	lastGrid       gridUniform
	lastGridOffset int
}

func (g *ring) reset() { g.bytes, g.lastGrid = g.bytes[:0], gridUniform{} }

// reserve returns zeros at an aligned offset. The caller has made room.
func (g *ring) reserve(size, align int) (room []byte, offset int) {
	used := len(g.bytes)
	offset = roundUp(used, align)
	g.bytes = g.bytes[:offset+roundUp(size, 4)]
	room = g.bytes[offset:]
	clear(room)
	return room, offset
}

func (g *ring) put(data driver.Memory, align int) (offset int) {
	room, offset := g.reserve(data.Len(), align)
	data.CopyTo(room)
	return offset
}

func (r *recorder) makeRingRoom(size int) {
	if len(r.ring.bytes)+size > ringBytes {
		r.flush()
	}
}
