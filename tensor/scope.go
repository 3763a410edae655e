package tensor

import (
	"slices"
	"sync"

	"example.com/weft/internal/tensor/ir"
)

// Scope closes many tensors at once. Whatever is made from a tensor of a scope is in that scope too.
// The zero value is ready to use.
type Scope struct {
	mu      sync.Mutex // guards tensors
	tensors []*Tensor
}

func (s *Scope) add(t *Tensor) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.tensors = append(s.tensors, t)
	}
}

// With returns a tensor of the scope with t's value. t itself is not affected, and still holds that
// value once the scope has closed. For a tensor that nothing else will close, use [Scope.Adopt].
func (s *Scope) With(t *Tensor) *Tensor {
	return derive(t, "scope", func(c *call) *ir.Node {
		x := c.use(t)
		c.scope = s
		return x
	})
}

// Adopt is With that also closes t, so that the scope alone holds its value: scope.Adopt(FromBuffer(b)).
func (s *Scope) Adopt(t *Tensor) *Tensor {
	adopted := s.With(t)
	_ = t.Close() // it never fails
	return adopted
}

// Keep returns a tensor with t's value that is in no scope.
func (t *Tensor) Keep() *Tensor { return (*Scope)(nil).With(t) }

// Close closes every tensor of the scope, which can then be used again.
func (s *Scope) Close() error {
	s.mu.Lock()
	tensors := s.tensors
	s.tensors = nil
	s.mu.Unlock()
	for _, t := range slices.Backward(tensors) {
		_ = t.Close() // it never fails
	}
	return nil
}
