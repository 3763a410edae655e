package engine

import (
	"context"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/wgsl"
)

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

// PackArg lays a Go value out as a binding's type. The value may hold a recording's numbers.
func (k *Kernel) PackArg(b *wgsl.Binding, value any) (arg Arg, err error) {
	packed, err := wgsl.PackWith(b.Type, value, func(pointer any, offset int, s wgsl.Scalar) (float64, bool) {
		lazy := ReaderOf(pointer)
		if lazy == nil {
			return 0, false
		}
		number, origin, isNumber := lazy.Number(pointer)
		if isNumber {
			arg.Numbers = append(arg.Numbers, Number{Offset: offset, Scalar: s, Source: origin})
		}
		return number, isNumber
	})
	if err != nil {
		return arg, k.Misuse("'%s': %v", b.Name, err)
	}
	arg.Value = driver.Bytes(packed)
	return arg, nil
}
