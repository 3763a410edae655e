package engine

import (
	"math/bits"

	"example.com/weft/internal/driver"
)

const (
	// The pool keeps half the adapter's largest buffer, as a guess at its memory, within these bounds.
	minPoolBytes = 128 << 20
	maxPoolBytes = 1 << 30
	// A smaller allocation is not worth a round trip to learn that it succeeded.
	doubtfulBytes = 4 << 20
)

// block is one driver buffer. Whole buffers are pooled, because a browser lets no buffer be both
// read-only and writable in a dispatch.
type block struct {
	buffer   driver.Buffer
	id       uint64
	capacity int
	content  *content
	// lastBatch is the serial of the last batch that has a command for it.
	lastBatch uint64
	// identity is set when the page has the GPUBuffer too, so that it must never be reused.
	identity uint64
	// wrapped marks the page's own buffer, which may be destroyed or mapped behind our back.
	wrapped bool

	unconfirmed bool
	failure     *Error
	onVerdict   func(*Error)

	pooledAt uint64
}

// doubtful reports whether the block's allocation may yet fail.
func (b *block) doubtful() bool { return b.unconfirmed && b.capacity >= doubtfulBytes }

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// sizeClass rounds up by at most an eighth.
func sizeClass(size int) int {
	const smallest = 256
	return roundUp(max(size, smallest), max(smallest, 1<<bits.Len(uint(size))/16))
}

// pool keeps free blocks by capacity.
type pool struct {
	classes map[int][]*block
	bytes   int
	clock   uint64
	release func(*block)
}

func newPool(release func(*block)) pool { return pool{classes: map[int][]*block{}, release: release} }

// take returns the most recent block, which is the likeliest to be in a cache or a cached bind group.
func (p *pool) take(capacity int) *block {
	free := p.classes[capacity]
	if len(free) == 0 {
		return nil
	}
	b := free[len(free)-1]
	p.classes[capacity] = free[:len(free)-1]
	p.bytes -= capacity
	return b
}

func (p *pool) put(b *block) {
	p.clock++
	b.pooledAt = p.clock
	p.classes[b.capacity] = append(p.classes[b.capacity], b)
	p.bytes += b.capacity
}

// trim releases the oldest blocks until the pool holds at most limit bytes.
func (p *pool) trim(limit int) {
	for p.bytes > max(limit, 0) {
		var oldest *block
		for _, free := range p.classes {
			if len(free) > 0 && (oldest == nil || free[0].pooledAt < oldest.pooledAt) {
				oldest = free[0]
			}
		}
		p.classes[oldest.capacity] = p.classes[oldest.capacity][1:]
		p.bytes -= oldest.capacity
		p.release(oldest)
	}
}
