package engine

// An operation is one call's share of the log: prepare names its buffers, and perform records it.

// prepare names the buffers of the next operation.
func (r *recorder) prepare(s *Stream, reads, writes []*Buffer) {
	for _, b := range writes {
		r.separate(s, b)
		if block := b.content.block; block != nil && block.identity != 0 {
			r.separateAliases(s, block)
		}
	}
	r.reads, r.writes = r.reads[:0], r.writes[:0]
	for _, b := range reads {
		r.reads = append(r.reads, b.content)
	}
	for _, b := range writes {
		r.writes = append(r.writes, b.content)
	}
}

// separate makes b the only holder of its content, ahead of a write. The snapshots are the ones to
// move, because the page may hold b's GPUBuffer.
func (r *recorder) separate(s *Stream, b *Buffer) {
	old := b.content
	if old.holders == 1 {
		return
	}
	own := &content{size: old.size, label: old.label, typeName: old.typeName, holders: 1, mark: old.mark}
	r.memory.move(old, own)
	old.holders--
	b.content = own
	r.batches.open.log(&effect{stream: s, whole: true}, []*content{old}, []*content{own})
	if own.block == nil {
		return
	}
	r.reads, r.writes = append(r.reads[:0], own), append(r.writes[:0], old)
	r.perform(effect{op: "tensor", stream: s, whole: true}, 0, func() error {
		r.batches.copyWords(own.block, 0, old.block, 0, roundUp(own.size, 4))
		return nil
	})
}

// perform records one operation on r.reads and r.writes. If that fails, what it was to write is marked.
// objects identifies any of the page's objects that it uses, other than buffers.
func (r *recorder) perform(e effect, objects uint64, record func() error) {
	r.performUnsent(e, objects, record)
	r.batches.flushAt(batchWeight)
}

// performUnsent is perform for a caller that has more to add to the operation's batch, and then submits it.
func (r *recorder) performUnsent(e effect, objects uint64, record func() error) {
	r.effect = e
	var err error
	for _, c := range r.writes {
		if err == nil {
			err = r.memory.provide(e.op, c)
		}
	}
	if err == nil && r.begin(objects, objects != 0) {
		err = record()
	}
	r.conclude(err)
	r.batches.open.weight++
}

// begin readies the open batch for the operation in r.effect, and reports whether that can run.
// risk identifies what, other than its buffers, could make it fail. urgent says that it cannot be held.
func (r *recorder) begin(risk uint64, urgent bool) bool {
	for _, c := range r.reads {
		if c.block == nil {
			r.effect.starved = true
			return false
		}
	}
	for _, contents := range [...][]*content{r.reads, r.writes} {
		for _, c := range contents {
			b := c.block
			if b == nil {
				continue // a program's output, which gets its block when it is first used
			}
			if b.wrapped || b.doubtful() {
				risk += scramble(b.id)
			}
			// The page orders its own use of such a buffer by when it made its calls.
			urgent = urgent || b.identity != 0
		}
	}
	if r.link.info.Checks {
		risk += scramble(r.link.newID())
	}
	r.batches.isolate(r.effect.stream, risk)
	if urgent {
		r.batches.queue.hurry()
	}
	r.scratch.op, r.performing = r.effect.op, true
	return true
}

// conclude logs the operation, whether or not it began.
func (r *recorder) conclude(err error) {
	if err != nil {
		r.effect.cause = Typed(r.effect.op, err)
	}
	r.performing = false
	r.batches.open.log(&r.effect, r.reads, r.writes)
	r.scratch.reclaim()
}

// beingWritten reports whether the operation writes the block.
func (r *recorder) beingWritten(b *block) bool {
	for _, c := range r.writes {
		if c.block.sameMemory(b) {
			return true
		}
	}
	return false
}

// scramble spreads an ID over all bits, so that sums of different sets differ.
func scramble(id uint64) uint64 {
	id *= 0x9E3779B97F4A7C15
	return id ^ id>>32
}
