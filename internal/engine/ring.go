package engine

import (
	"encoding/binary"

	"example.com/weft/internal/driver"
)

const (
	ringBytes = 256 << 10
	// maxRingItem keeps one dispatch's uniforms within the ring.
	maxRingItem = 8 << 10
)

// gridUniform is the uniform of a rewritten entry point: three vec3u.
type gridUniform [12]uint32

const gridUniformBytes = 48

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

// putGrid adds the uniform for the part of a grid that starts at the workgroup first.
func (g *ring) putGrid(first [3]int, s *shape, align int) (offset int) {
	var grid gridUniform
	for axis := range 3 {
		grid[axis], grid[4+axis], grid[8+axis] = uint32(first[axis]), uint32(s.groups[axis]), uint32(s.threads[axis])
	}
	if grid != g.lastGrid {
		var room []byte
		room, g.lastGridOffset = g.reserve(gridUniformBytes, align)
		for i, word := range grid {
			binary.LittleEndian.PutUint32(room[4*i:], word)
		}
		g.lastGrid = grid
	}
	return g.lastGridOffset
}
