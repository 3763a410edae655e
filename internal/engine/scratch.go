package engine

// scratch lends blocks to the operation that is being recorded, until it ends.
type scratch struct {
	memory  *allocator
	batches *batcher
	// op names that operation in errors.
	op   string
	lent []*block
}

func (s *scratch) take(size int) (*block, error) {
	b, err := s.memory.take(s.op, size)
	if err == nil {
		s.lent = append(s.lent, b)
	}
	return b, err
}

// copyOf copies size bytes at a word boundary, with zeros after them up to padTo.
func (s *scratch) copyOf(from *block, offset, size, padTo int) (*block, error) {
	size = roundUp(size, 4)
	b, err := s.take(max(size, padTo))
	if err != nil {
		return nil, err
	}
	if padTo > size {
		s.batches.clearWords(b, padTo)
	}
	s.batches.copyWords(from, offset, b, 0, size)
	return b, nil
}

func (s *scratch) reclaim() {
	for _, b := range s.lent {
		s.memory.giveBack(b)
	}
	s.lent = s.lent[:0]
}
