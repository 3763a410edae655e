package gpu

import (
	"context"

	"example.com/weft/gpu/wgsl"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
)

// Kind says what a buffer is for.
type Kind uint8

// The kinds of buffer.
const (
	// Storage is the default. It binds to anything.
	Storage = Kind(engine.Storage)
	// Uniform fits the adapter's limit for uniforms, and no kernel may write it.
	Uniform = Kind(engine.Uniform)
)

func (k Kind) String() string {
	if k == Uniform {
		return "uniform"
	}
	return "storage"
}

// Buffer is GPU memory that holds elements of one type. It is freed by Close, or else some time
// after it has become garbage.
type Buffer engine.Buffer

func (b *Buffer) engine() *engine.Buffer { return (*engine.Buffer)(b) }

// Len is the number of elements.
func (b *Buffer) Len() int { return b.engine().Spec().Length }

// Size is the number of bytes.
func (b *Buffer) Size() int { return b.engine().Size() }

// Type is the type of an element.
func (b *Buffer) Type() *wgsl.Type { return b.engine().Spec().Type }

// Kind says what the buffer is for.
func (b *Buffer) Kind() Kind { return Kind(b.engine().Spec().Kind) }

// Label is the name that errors call the buffer by.
func (b *Buffer) Label() string { return b.engine().Spec().Label }

// Device returns the device that the buffer is on.
func (b *Buffer) Device() *Device { return (*Device)(b.engine().Device()) }

// Close frees the buffer after the work that is already queued. Closing it again does nothing.
func (b *Buffer) Close() error {
	if b != nil && b.Device() != nil {
		b.engine().Dispose()
	}
	return nil
}

// BufferOption changes how a buffer is made.
type BufferOption interface{ applyToBuffer(*engine.Spec) }

type bufferOptionFunc func(*engine.Spec)

func (f bufferOptionFunc) applyToBuffer(spec *engine.Spec) { f(spec) }

// Label is the option that names a buffer or a kernel in errors and profiles.
type Label string

func (l Label) applyToBuffer(spec *engine.Spec) { spec.Label = string(l) }

// A Kind is also the option that asks for it.
func (k Kind) applyToBuffer(spec *engine.Spec) { spec.Kind = engine.Kind(k) }

// OfType gives the elements this type instead of the one that follows from the Go type. Values are
// converted as by [wgsl.Type.Pack].
func OfType(t *wgsl.Type) BufferOption {
	return bufferOptionFunc(func(spec *engine.Spec) { spec.Type = t })
}

// Restore has [Device.Recover] call refill, which should write all of the buffer. The calls that it
// makes with the context that it is given count as older than any that others make meanwhile.
func Restore(refill func(context.Context, *Buffer) error) BufferOption {
	return bufferOptionFunc(func(spec *engine.Spec) {
		if refill != nil {
			spec.Restore = refill
		}
	})
}

func specFor[T any](op string, length int, options []BufferOption) (spec engine.Spec, err error) {
	for _, option := range options {
		if option != nil {
			option.applyToBuffer(&spec)
		}
	}
	if spec.Type == nil {
		spec.Type, err = typeFor[T](op)
	} else {
		spec.Type = engine.ElementOf(spec.Type)
	}
	spec.Length = length
	return spec, err
}

func create(ctx context.Context, d *Device, op string, spec engine.Spec, data driver.Memory) (*Buffer, error) {
	return createBy(ctx, d, op, func(s *engine.Stream, done func(*engine.Buffer, error)) error { return s.Create(op, spec, data, done) })
}

func createBy(ctx context.Context, d *Device, op string, start func(*engine.Stream, func(*engine.Buffer, error)) error) (*Buffer, error) {
	s, err := d.streamFor(ctx, op)
	if err != nil {
		return nil, err
	}
	b, err := await(ctx, d, op, (*engine.Buffer).Dispose, func(done func(*engine.Buffer, error)) error {
		return start(s, done)
	})
	if err != nil {
		return nil, err
	}
	b.DisposeWhenDropped()
	return (*Buffer)(b), nil
}

// Upload returns a buffer that holds data. T is float32, int32, uint32, [Float16], an 8- or 16-bit
// integer, a Vec or Mat type, or an array or struct of those; structs are padded as WGSL requires.
func Upload[T any](ctx context.Context, d *Device, data []T, options ...BufferOption) (*Buffer, error) {
	const op = "upload"
	spec, err := specFor[T](op, len(data), options)
	if err != nil {
		return nil, err
	}
	packed, err := encode(op, data, spec.Type)
	if err != nil {
		return nil, err
	}
	if tail, offset := spec.Type.Tail(); tail != nil {
		spec.Length = (len(packed) - offset) / tail.Stride()
	}
	return create(ctx, d, op, spec, packed)
}

// Alloc returns a buffer of length zeros. If the type is a struct that ends in a runtime-sized array,
// the buffer holds one such struct, and length is that of its array.
func Alloc[T any](ctx context.Context, d *Device, length int, options ...BufferOption) (*Buffer, error) {
	spec, err := specFor[T]("alloc", length, options)
	if err != nil {
		return nil, err
	}
	return create(ctx, d, "alloc", spec, nil)
}

func (b *Buffer) check(op string) error {
	if b == nil || b.Device() == nil {
		return engine.Errorf(ErrArgument, op, "expected a buffer from Upload or Alloc")
	}
	return nil
}

// Write replaces the elements of b from offset on. Values are converted to b's type.
func Write[T any](ctx context.Context, b *Buffer, offset int, data []T) error {
	const op = "write"
	if err := b.check(op); err != nil {
		return err
	}
	packed, err := encode(op, data, b.Type())
	if err != nil {
		return b.Device().refusing(ctx, err)
	}
	return b.Device().enqueue(ctx, op, func(s *engine.Stream) error { return s.Write(b.engine(), offset, packed) })
}

// Copy copies all of from to the start of to. Both must have the same layout.
func (d *Device) Copy(ctx context.Context, from, to *Buffer) error {
	return d.CopyRange(ctx, from, 0, to, 0, engine.Rest)
}

// CopyRange copies length elements. The ranges may overlap.
func (d *Device) CopyRange(ctx context.Context, from *Buffer, fromOffset int, to *Buffer, toOffset, length int) error {
	return d.enqueue(ctx, "copy", func(s *engine.Stream) error {
		return s.Copy(from.engine(), fromOffset, to.engine(), toOffset, length)
	})
}

// Clear sets all of b to zero.
func (d *Device) Clear(ctx context.Context, b *Buffer) error {
	return d.enqueue(ctx, "clear", func(s *engine.Stream) error { return s.Clear(b.engine()) })
}

// Readback returns the elements of b as they are after all earlier calls, converted to T.
func Readback[T any](ctx context.Context, b *Buffer) ([]T, error) {
	if err := b.check("readback"); err != nil {
		return nil, err
	}
	data := make([]T, b.Len())
	if err := ReadbackInto(ctx, b, 0, data); err != nil {
		return nil, err
	}
	return data, nil
}

// ReadbackInto fills into with the elements of b from offset on. It does not touch into after it returns.
func ReadbackInto[T any](ctx context.Context, b *Buffer, offset int, into []T) error {
	const op = "readback"
	if err := b.check(op); err != nil {
		return err
	}
	d := b.Device()
	s := d.CurrentStream(ctx).engine()
	if _, err := s.CheckReadback(b.engine(), offset, len(into)); err != nil {
		return err
	}
	raw, direct := bytesOf(into, b.Type())
	if !direct {
		raw = make([]byte, len(into)*b.engine().Stride())
	}
	var transfer *engine.Transfer
	err := awaitError(ctx, d, op, func(done func(error)) (err error) {
		transfer, err = s.Readback(b.engine(), offset, raw, done)
		return err
	})
	if transfer != nil {
		transfer.Abandon()
	}
	if err == nil && !direct {
		if err := b.Type().UnpackSlice(raw, into); err != nil {
			return engine.Typed(op, err)
		}
	}
	return err
}
