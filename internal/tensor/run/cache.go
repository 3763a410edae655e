package run

// cache keeps the values that were used last, up to a number of bytes. The newest is kept whatever
// its size.
type cache[V any] struct {
	limit, bytes int
	entries      map[string]*entry[V]
	// ring stands before the oldest entry and after the newest.
	ring entry[V]
}

type entry[V any] struct {
	key          string
	value        V
	bytes        int
	older, newer *entry[V]
}

func newCache[V any](limit int) *cache[V] {
	c := &cache[V]{limit: limit, entries: map[string]*entry[V]{}}
	c.ring.older, c.ring.newer = &c.ring, &c.ring
	return c
}

// get returns the zero value for a key that it lacks.
func (c *cache[V]) get(key []byte) (value V) {
	e := c.entries[string(key)]
	if e == nil {
		return value
	}
	e.unlink()
	c.linkAsNewest(e)
	return e.value
}

// put takes the size of the value alone.
func (c *cache[V]) put(key string, value V, bytes int) {
	const entryBytes = 128
	if old := c.entries[key]; old != nil {
		c.remove(old)
	}
	e := &entry[V]{key: key, value: value, bytes: entryBytes + len(key) + bytes}
	for c.bytes+e.bytes > c.limit && len(c.entries) > 0 {
		c.remove(c.ring.newer)
	}
	c.entries[key] = e
	c.bytes += e.bytes
	c.linkAsNewest(e)
}

func (c *cache[V]) remove(e *entry[V]) {
	e.unlink()
	delete(c.entries, e.key)
	c.bytes -= e.bytes
}

func (c *cache[V]) linkAsNewest(e *entry[V]) {
	e.older, e.newer = c.ring.older, &c.ring
	e.older.newer, e.newer.older = e, e
}

func (e *entry[V]) unlink() { e.older.newer, e.newer.older = e.newer, e.older }
