package engine

import "example.com/weft/internal/driver"

// generationSize is how many bind groups a loop can use without making any again.
const generationSize = 8192

// binder caches bind groups, in two generations. When the young one is full the old one is dropped,
// and with it the groups that have not been used since it was young, such as those of released blocks.
type binder struct {
	link    *link
	batches *batcher
	// These are by the hash of a group's key.
	young, old map[uint64]*bindGroup
}

// bindGroup is a cached bind group.
type bindGroup struct {
	// resource is nil once the group has been dropped.
	resource driver.Resource
	key      []uint64
}

func newBinder(l *link, batches *batcher) *binder {
	return &binder{link: l, batches: batches, young: map[uint64]*bindGroup{}, old: map[uint64]*bindGroup{}}
}

func (g *bindGroup) matches(key []uint64) bool {
	if g == nil || g.resource == nil || len(g.key) != len(key) {
		return false
	}
	for i, word := range key {
		if g.key[i] != word {
			return false
		}
	}
	return true
}

func hashOf(key []uint64) (hash uint64) {
	for _, word := range key {
		hash = (hash ^ word) * 0x9E3779B97F4A7C15
		hash ^= hash >> 32
	}
	return hash
}

// find returns the cached group of a layout, or nil. A key is the layout's ID, and then what fills each slot.
func (b *binder) find(layout *groupLayout, key []uint64) driver.Resource {
	if layout.last.matches(key) {
		return layout.last.resource
	}
	hash := hashOf(key)
	group := b.young[hash]
	if !group.matches(key) {
		group = b.old[hash]
		if !group.matches(key) {
			return nil
		}
		delete(b.old, hash)
		b.keep(hash, group)
	}
	layout.last = group
	return group.resource
}

// create makes a group that find did not have.
func (b *binder) create(p *pipeline, index int, key []uint64, entries []driver.Entry) (driver.Resource, error) {
	resource, err := b.link.driver.CreateBindGroup(p.handle, index, entries)
	if err != nil {
		return nil, err
	}
	b.link.own(resource)
	group := &bindGroup{resource: resource, key: append([]uint64(nil), key...)}
	b.keep(hashOf(key), group)
	p.groups[index].last = group
	return resource, nil
}

func (b *binder) keep(hash uint64, group *bindGroup) {
	if len(b.young) >= generationSize {
		b.dropGeneration(b.old)
		b.young, b.old = b.old, b.young
	}
	if colliding := b.young[hash]; colliding != nil {
		b.drop(colliding)
	}
	b.young[hash] = group
}

func (b *binder) drop(group *bindGroup) {
	b.batches.discard(group.resource)
	group.resource = nil
}

func (b *binder) dropGeneration(groups map[uint64]*bindGroup) {
	for _, group := range groups {
		b.drop(group)
	}
	clear(groups)
}

func (b *binder) dropAll() {
	b.dropGeneration(b.young)
	b.dropGeneration(b.old)
}
