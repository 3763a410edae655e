// Package pool keeps free blocks of memory for reuse, and judges from recent use how many are worth keeping.
package pool

// Pool holds free blocks of type B by capacity. It is not safe for concurrent use.
type Pool[B any] struct {
	classes map[int]*class[B]
	release func(B)
	// bytes is the capacity of the free blocks, and taken that of the blocks in use.
	bytes, taken int
	now          Time
	// peak is the most that has been taken at once, lately.
	peak int
	// demand is how much memory, free or taken, recent use has shown to be needed.
	demand int
}

// Time counts the blocks that have been put in a pool.
type Time uint64

// New returns an empty pool, which calls release for each block that it gives up.
func New[B any](release func(B)) *Pool[B] {
	return &Pool[B]{classes: map[int]*class[B]{}, release: release}
}

// Bytes is the capacity of the free blocks.
func (p *Pool[B]) Bytes() int { return p.bytes }

// Wanted is how many bytes of free blocks are likely to be needed again. It has some slack, or a few
// small blocks that were free at the peak would push out a large one.
func (p *Pool[B]) Wanted() int { return p.demand + p.demand/8 - p.taken }

// Now returns the present time, for [Pool.Expire].
func (p *Pool[B]) Now() Time { return p.now }

func (p *Pool[B]) class(capacity int) *class[B] {
	c := p.classes[capacity]
	if c == nil {
		c = &class[B]{capacity: capacity}
		p.classes[capacity] = c
	}
	return c
}

// Take returns the free block of this capacity that has the lowest ID. So work that is repeated gets
// the same blocks each time, whatever order they came back in.
//
// If there is none, the caller makes one. Either way, it owes a call to Put or to Forget.
func (p *Pool[B]) Take(capacity int) (block B, found bool) {
	p.taken += capacity
	p.peak = max(p.peak, p.taken)
	p.demand = max(p.demand, p.taken)
	c := p.class(capacity)
	if len(c.free) > 0 {
		p.bytes -= capacity
		return c.popLowest(), true
	}
	if c.evicted > 0 {
		// It was given up too soon: work whose sizes take turns needs more than its peak.
		c.evicted--
		p.demand = max(p.demand, min(p.demand+capacity, 2*p.peak))
	}
	return block, false
}

// Put adds a block that is no longer in use.
func (p *Pool[B]) Put(block B, id uint64, capacity int) {
	p.now++
	p.taken -= capacity
	p.bytes += capacity
	p.class(capacity).push(entry[B]{block: block, id: id, since: p.now})
}

// Forget says that a block that was taken will not come back.
func (p *Pool[B]) Forget(capacity int) { p.taken -= capacity }

// Trim gives up blocks, those unused for longest first, until at most limit bytes are free.
func (p *Pool[B]) Trim(limit int) {
	for p.bytes > max(limit, 0) {
		var oldest *class[B]
		for _, c := range p.classes {
			if len(c.free) > 0 && (oldest == nil || c.last().since < oldest.last().since) {
				oldest = c
			}
		}
		oldest.evicted++
		p.bytes -= oldest.capacity
		p.release(oldest.popLast().block)
	}
}

// Expire gives up the blocks that have been free since before, as long as more than keep bytes are
// free. Demand is then judged afresh.
func (p *Pool[B]) Expire(before Time, keep int) {
	for _, c := range p.classes {
		entries := c.free
		c.free, c.evicted = nil, 0
		// From the back, where the blocks that are handed out last are.
		for i := len(entries) - 1; i >= 0; i-- {
			if e := entries[i]; e.since > before || p.bytes <= keep {
				c.push(e)
			} else {
				p.bytes -= c.capacity
				p.release(e.block)
			}
		}
	}
	p.peak, p.demand = p.taken, p.taken+p.bytes
}

// Empty gives up every free block, and forgets past demand.
func (p *Pool[B]) Empty() { p.Expire(p.now, 0) }
