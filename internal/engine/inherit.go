package engine

// Inherit disposes b, and returns a tensor's buffer with its value, for [Work] that amends it. That takes
// over b's memory, unless a snapshot or the page shares it: only then is the value copied.
func (s *Stream) Inherit(op string, b *Buffer) (*Buffer, error) {
	if err := s.CheckSnapshot(op, b); err != nil {
		return nil, err
	}
	heir, err := s.device.ReserveTensor(op, Spec{Type: b.spec.Type, Length: b.spec.Length})
	if err != nil {
		return nil, err
	}
	err = s.accept(&call{op: op, stream: s, buffers: []*Buffer{b}, failed: func(error) { heir.share(b) }, body: jobFunc(func(r *recorder) {
		if block := b.content.block; b.content.holders == 1 && block != nil && block.identity == 0 && !block.wrapped {
			heir.share(b)
			return
		}
		r.prepare(s, []*Buffer{b}, []*Buffer{heir})
		r.perform(effect{op: op, stream: s, whole: true}, 0, func() error {
			r.batches.copyWords(b.content.block, 0, heir.content.block, 0, roundUp(b.content.size, 4))
			return nil
		})
	})})
	if err != nil {
		return nil, err
	}
	b.Dispose()
	return heir, nil
}
