package engine

import "context"

// Lazy is embedded by a type whose values can be a dispatch's arguments although they are no buffers.
// That is how package gpu knows a tensor without importing package tensor, and it adds no public
// method to the type. S is a type without fields.
type Lazy[S LazyReader] struct{}

func (Lazy[S]) reader() LazyReader {
	var s S
	return s
}

// LazyReader reads the values of a type that embeds [Lazy].
type LazyReader interface {
	// Compute returns a read-only buffer of the value, for the caller to dispose.
	Compute(ctx context.Context, op string, value any) (*Buffer, error)
	// Describe returns the shape of a value that Compute has taken, and whether it holds bools.
	Describe(value any) (shape []int, isBool bool)
	// Number reports whether the value stands for a recording's number. source is for [Number].
	Number(value any) (number float64, source any, ok bool)
}

// ReaderOf returns nil unless value's type embeds [Lazy]. value must not be a nil pointer.
func ReaderOf(value any) LazyReader {
	if lazy, ok := value.(interface{ reader() LazyReader }); ok {
		return lazy.reader()
	}
	return nil
}
