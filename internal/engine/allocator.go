package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"
	"weak"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine/pool"
)

const (
	// The pool may always keep half the adapter's largest buffer, as a guess at its memory, within these bounds.
	minPoolBytes = 128 << 20
	maxPoolBytes = 1 << 30
	// What it keeps beyond that is given up when it has gone unused for this long.
	poolPatience = 2 * time.Second
)

// allocator gives contents and temporaries their blocks, within the memory limit.
type allocator struct {
	link    *link
	ledger  *ledger
	batches *batcher
	waiters *waiters
	// onShortage frees what other parts can spare.
	onShortage func()

	pool *pool.Pool[*block]
	// usualRoom is how much the pool may keep without a sign that it is needed.
	usualRoom int
	expiring  bool
	// temporaryBytes is the size of the live temporaries, which count against the limit.
	temporaryBytes int
	// wrapped holds the contents in the page's own buffers, which the ledger does not count.
	wrapped map[*content]struct{}
	// aliases has the blocks whose GPUBuffer the page has too, by its identity.
	aliases map[uint64][]*block
}

func newAllocator(l *link, ledger *ledger, batches *batcher, waiters *waiters, onShortage func()) *allocator {
	return &allocator{
		link: l, ledger: ledger, batches: batches, waiters: waiters, onShortage: onShortage,
		pool: pool.New(batches.release), wrapped: map[*content]struct{}{}, aliases: map[uint64][]*block{},
		usualRoom: min(max(l.info.Limits.MaxBufferSize/2, minPoolBytes), maxPoolBytes),
	}
}

// provide gives c memory if it has none.
func (a *allocator) provide(op string, c *content) error {
	if c.block != nil {
		return nil
	}
	uncounted := c.size
	if c.slot != 0 {
		uncounted = 0
	}
	if err := a.checkLimit(op, uncounted); err != nil {
		return err
	}
	b, err := a.take(op, c.size)
	if err != nil {
		return err
	}
	c.block, b.content = b, c
	a.label(b, c.label)
	a.ledger.add(c)
	a.trim()
	return nil
}

func (a *allocator) label(b *block, label string) {
	if b.label != label && a.link.host != nil {
		b.label = label
		a.link.host.Label(b.buffer, label)
	}
}

// adopt makes the page's own buffer the memory of c.
func (a *allocator) adopt(c *content, buffer driver.Buffer, size int) {
	c.block = &block{buffer: buffer, id: a.link.newID(), capacity: size, content: c, wrapped: true}
	a.wrapped[c] = struct{}{}
}

// share notes that the page has the GPUBuffer of owner too.
func (a *allocator) share(owner *Buffer, identity uint64) {
	if b := owner.content.block; b.identity == 0 {
		b.identity, b.owner = identity, weak.Make(owner)
		a.aliases[identity] = append(a.aliases[identity], b)
	}
}

func (a *allocator) unshare(b *block) {
	others := slices.DeleteFunc(a.aliases[b.identity], func(alias *block) bool { return alias == b })
	if len(others) == 0 {
		delete(a.aliases, b.identity)
	} else {
		a.aliases[b.identity] = others
	}
}

// move gives the memory of one content, if it has any, to another.
func (a *allocator) move(from, to *content) {
	if from.slot != 0 {
		a.ledger.remove(from)
		a.ledger.add(to)
	}
	b := from.block
	if b == nil {
		return
	}
	from.block, to.block, b.content = nil, b, to
	if b.wrapped {
		delete(a.wrapped, from)
		a.wrapped[to] = struct{}{}
	}
}

// letGo drops one holder of c.
func (a *allocator) letGo(c *content) {
	c.holders--
	if c.holders > 0 {
		return
	}
	a.ledger.remove(c)
	if b := c.block; b != nil {
		if b.wrapped {
			delete(a.wrapped, c)
		}
		c.block, b.content = nil, nil
		a.giveBack(b)
	}
}

// takeTemporary is take for memory that counts against the limit, until freeTemporary.
func (a *allocator) takeTemporary(op string, size int) (*block, error) {
	if err := a.checkLimit(op, size); err != nil {
		return nil, err
	}
	b, err := a.take(op, size)
	if err != nil {
		return nil, err
	}
	a.temporaryBytes += size
	if a.ledger.limit > 0 {
		a.trim()
	}
	return b, nil
}

func (a *allocator) freeTemporary(b *block, size int) {
	a.temporaryBytes -= size
	a.giveBack(b)
}

func (a *allocator) checkLimit(op string, size int) error {
	l := a.ledger
	if l.limit == 0 || l.LiveBytes+a.temporaryBytes+size <= l.limit {
		return nil
	}
	a.pool.Empty()
	return l.outOfMemory(op, a.temporaryBytes+size, fmt.Sprintf("would pass the memory limit of %d", l.limit))
}

// take returns a block for the caller to give back.
func (a *allocator) take(op string, size int) (*block, error) {
	capacity := min(pool.Capacity(size), a.link.info.Limits.MaxBufferSize&^3)
	if b, found := a.pool.Take(capacity); found {
		return b, nil
	}
	a.trim()
	b, err := a.newBlock(capacity, bufferUsage)
	if errors.Is(err, driver.ErrOutOfMemory) {
		a.freeSpareMemory()
		b, err = a.newBlock(capacity, bufferUsage)
	}
	if err == nil {
		return b, nil
	}
	a.pool.Forget(capacity)
	if errors.Is(err, driver.ErrOutOfMemory) {
		a.pool.Empty() // or what did not fit would count as demand
		return nil, a.ledger.outOfMemory(op, size, noRoom)
	}
	return nil, Typed(op, err)
}

func (a *allocator) giveBack(b *block) {
	if b.identity == 0 && b.failure == nil {
		a.label(b, "")
		a.pool.Put(b, b.id, b.capacity)
		a.trim()
		return
	}
	a.unshare(b)
	if !b.wrapped {
		a.pool.Forget(b.capacity)
	}
	a.batches.release(b)
}

func (a *allocator) freeSpareMemory() {
	a.pool.Empty()
	a.onShortage()
	a.batches.flushNow()
}

// trim keeps the pool within its room.
func (a *allocator) trim() {
	l := a.ledger
	if l.limit > 0 {
		a.pool.Trim(l.limit - l.LiveBytes - a.temporaryBytes)
	}
	if a.pool.Bytes() <= a.usualRoom {
		return
	}
	a.pool.Trim(max(a.usualRoom, a.pool.Wanted()))
	if a.pool.Bytes() > a.usualRoom && !a.expiring {
		a.expireLater()
	}
}

// expireLater gives up the blocks that are free now, unless they are used again soon. The time counts
// from when the GPU has caught up, since a loop may be waiting for it.
func (a *allocator) expireLater() {
	a.expiring = true
	now := a.pool.Now()
	w := a.waiters.add("pool", func(err error) {
		if err != nil {
			return
		}
		a.link.after(poolPatience, func() {
			a.expiring = false
			a.pool.Expire(now, a.usualRoom)
			a.trim()
		})
	})
	a.batches.open.then(func(*Error) { w.finish(nil) })
	a.batches.flushSoon()
}

// newBlock makes a block without regard to the pool.
func (a *allocator) newBlock(capacity int, usage driver.Usage) (*block, error) {
	b := &block{id: a.link.newID(), capacity: capacity, unconfirmed: true}
	var err error
	b.buffer, err = a.link.driver.CreateBuffer(capacity, usage, a.link.callback(func(err error) { a.judge(b, err) }))
	if err != nil {
		return nil, err
	}
	a.link.own(b.buffer)
	return b, nil
}

// judge takes the driver's late word on whether a block's memory was there.
func (a *allocator) judge(b *block, err error) {
	b.unconfirmed = false
	if err != nil {
		a.condemn(b, err)
	}
	if b.onVerdict != nil {
		b.onVerdict(b.failure)
		b.onVerdict = nil
	}
}

func (a *allocator) condemn(b *block, err error) {
	c := b.content
	if c != nil {
		a.ledger.remove(c)
	}
	b.failure = Typed("alloc", err)
	if b.failure.Code == OutOfMemory {
		b.failure = a.ledger.outOfMemory("alloc", b.capacity, noRoom)
	}
	a.batches.blame(b)
	if c != nil {
		c.block, b.content = nil, nil
		a.batches.open.log(&effect{cause: b.failure}, nil, []*content{c})
		a.giveBack(b)
	}
	a.freeSpareMemory()
}

// abandon empties the pool, and gives spoil each content that has memory.
func (a *allocator) abandon(spoil func(*content)) {
	for _, c := range a.ledger.live {
		spoil(c)
	}
	for c := range a.wrapped {
		spoil(c)
	}
	a.pool.Empty()
}
