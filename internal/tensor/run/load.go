package run

import (
	"slices"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/format"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Load makes tensors of the arrays that its reader finds. Only Put needs to be called inside Do.
type Load struct {
	*format.Reader
	// Tensors are held until Dispose.
	Tensors []*ir.Node
	Names   []string

	runtime *Runtime
	// filling is the last tensor.
	filling  Filling
	tookData bool
}

// NewLoad takes the file's size, or [format.Unknown]. It may be called outside Do.
func (r *Runtime) NewLoad(f format.Format, size int) *Load {
	// This much is what the engine uploads at a time.
	const pieceBytes = 4 << 20
	l := &Load{runtime: r}
	l.Reader = format.NewReader(f, size, pieceBytes, l.take)
	return l
}

// LoadBytes loads a file that is all there. Its tensors last until the call ends, unless they are given out.
func (r *Runtime) LoadBytes(f format.Format, file driver.Memory) *Load {
	// One piece is enough for any array.
	l, pieceBytes := &Load{runtime: r}, file.Len()&^15+16
	l.Reader = format.NewReader(f, file.Len(), pieceBytes, l.take)
	defer func() { r.Adopt(l.Tensors) }()
	l.Next()
	for at := 0; l.Wanted() > 0; {
		end := min(at+l.Wanted(), file.Len())
		l.Put(file.Slice(at, end))
		at = end
	}
	if l.Next() != nil {
		ir.Refuse("the file is an index of shards: load it in a way that says where they are")
	}
	return l
}

// Put feeds the reader, and reports whether the piece was of an array. Only then is the progress worth
// telling: until a header has been read, the total is not known.
func (l *Load) Put(piece driver.Memory) (tookData bool) {
	l.tookData = false
	refuseIf(l.Feed(piece))
	return l.tookData
}

// Dispose frees the tensors that have not been given out. It is called outside Do.
func (l *Load) Dispose() {
	l.runtime.Free(func() {
		for _, n := range l.Tensors {
			n.Release()
		}
		l.Tensors = nil
	})
}

func (l *Load) take(a *format.Array, offset int, piece driver.Memory) {
	r := l.runtime
	l.tookData = true
	if offset == 0 {
		l.begin(a)
	}
	if !a.NeedsConverting() || piece.Len() == 0 {
		l.filling.Write(r.stream, offset, piece)
		return
	}
	// Only these numbers pass through Go's heap, a few at a time.
	room := make([]byte, min(piece.Len(), 64<<10))
	offset = offset / a.Encoding.Bytes * min(a.Encoding.Bytes, 4)
	for at := 0; at < piece.Len(); at += len(room) {
		end := min(at+len(room), piece.Len())
		piece.Slice(at, end).CopyTo(room)
		converted, err := a.Convert(room[:end-at])
		refuseIf(err)
		l.filling.Write(r.stream, offset, driver.Bytes(converted))
		offset += len(converted)
	}
}

// begin adds an array's tensor, whose memory is yet to be written.
func (l *Load) begin(a *format.Array) {
	// axes lists the array's axes in the order that the file has them, and also the other way round.
	axes := make([]int, len(a.Shape))
	for axis := range axes {
		axes[axis] = axis
	}
	if a.ColumnMajor && a.Encoding.Kind == format.Complex {
		slices.Reverse(axes[:len(axes)-1])
	} else if a.ColumnMajor {
		slices.Reverse(axes)
	}
	shape := make([]int, len(axes))
	for i, axis := range axes {
		shape[i] = a.Shape[axis]
	}

	r := l.runtime
	t := ir.TypeOf(r.loadedType(a), shape)
	packing, narrow := packingOf(a.Encoding)
	l.filling = r.NewFilling(t, packing, narrow && t.DType != ir.F16)
	l.Names, l.Tensors = append(l.Names, a.Name), append(l.Tensors, primitive.Transpose(l.filling.Tensor, axes).Hold())
}

// loadedType widens and narrows to the types that tensors have.
func (r *Runtime) loadedType(a *format.Array) ir.DType {
	switch {
	case a.Encoding == format.F16 && !a.BigEndian && r.hasHalves():
		return ir.F16
	case a.Encoding.Kind == format.Float || a.Encoding.Kind == format.Complex:
		return ir.F32
	case a.Encoding.Kind == format.Signed:
		return ir.I32
	case a.Encoding.Kind == format.Unsigned:
		return ir.U32
	}
	return ir.Bool
}
