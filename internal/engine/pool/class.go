package pool

import "math/bits"

// Capacity is that of the blocks that serve size bytes. It rounds up by at most an eighth.
func Capacity(size int) int {
	const smallest = 256
	step := max(smallest, 1<<bits.Len(uint(size))/16)
	return (max(size, smallest) + step - 1) &^ (step - 1)
}

type entry[B any] struct {
	block B
	id    uint64
	since Time
}

// class is the free blocks of one capacity.
type class[B any] struct {
	capacity int
	// free is a binary heap by ID. Package container/heap would allocate for each entry.
	free []entry[B]
	// evicted counts the blocks that were lately given up for want of room.
	evicted int
}

func (c *class[B]) push(e entry[B]) {
	at := len(c.free)
	c.free = append(c.free, e)
	for at > 0 {
		parent := (at - 1) / 2
		if c.free[parent].id < e.id {
			break
		}
		c.free[at], c.free[parent] = c.free[parent], e
		at = parent
	}
}

// last is a leaf of the heap, so it is among the blocks that are used least.
func (c *class[B]) last() *entry[B] { return &c.free[len(c.free)-1] }

func (c *class[B]) popLast() entry[B] {
	n := len(c.free) - 1
	e := c.free[n]
	c.free[n] = entry[B]{}
	c.free = c.free[:n]
	return e
}

func (c *class[B]) popLowest() B {
	lowest := c.free[0].block
	moved := c.popLast()
	if len(c.free) == 0 {
		return lowest
	}
	at := 0
	for child := 1; child < len(c.free); child = 2*at + 1 {
		if child+1 < len(c.free) && c.free[child+1].id < c.free[child].id {
			child++
		}
		if moved.id < c.free[child].id {
			break
		}
		c.free[at] = c.free[child]
		at = child
	}
	c.free[at] = moved
	return lowest
}
