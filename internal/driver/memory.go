package driver

import "slices"

// Memory is bytes on the CPU: in Go's heap, or in a browser's, so that bulk data can skip Go's.
type Memory interface {
	Len() int
	Slice(from, to int) Memory
	Clone() Memory
	// CopyTo copies as many bytes as fit into to.
	CopyTo(to []byte)
}

// Bytes is [Memory] in Go's heap.
type Bytes []byte

// Len implements [Memory].
func (b Bytes) Len() int { return len(b) }

// Slice implements [Memory].
func (b Bytes) Slice(from, to int) Memory { return b[from:to] }

// Clone implements [Memory].
func (b Bytes) Clone() Memory { return slices.Clone(b) }

// CopyTo implements [Memory].
func (b Bytes) CopyTo(to []byte) { copy(to, b) }
