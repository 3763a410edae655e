package run

import (
	"encoding/binary"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/wgsl"
)

// scalars has the engine's name for each way of storing a value.
var scalars = map[string]wgsl.Scalar{"u32": wgsl.U32, "i32": wgsl.I32, "f16": wgsl.F16, "f32": wgsl.F32}

var storedTypes = func() (types [ir.F32 + 1]*wgsl.Type) {
	for dtype := range types {
		types[dtype] = scalars[ir.DType(dtype).Format().Stored].Type()
	}
	return types
}()

func specOf(t ir.Type) engine.Spec {
	return engine.Spec{Type: storedTypes[t.DType], Length: t.Size}
}

// reserve returns memory that a program or a write must fill.
func (r *Runtime) reserve(t ir.Type) *engine.Buffer {
	b, err := r.device.ReserveTensor(r.op, specOf(t))
	r.must(err)
	return b
}

// blank returns a node with such memory, which lasts until the call ends unless it is given out.
func (r *Runtime) blank(t ir.Type) *ir.Node {
	r.checkType(t.DType)
	return r.borrow(ir.Stored(t, r.reserve(t)))
}

func memoryOf(n *ir.Node) *engine.Buffer { return n.Memory.(*engine.Buffer) }

// FromData makes a tensor of data, which is laid out as the type. One size of the shape may be -1.
func (r *Runtime) FromData(data driver.Memory, dtype ir.DType, shape []int) *ir.Node {
	flat := ir.Stored(ir.TypeOf(dtype, []int{data.Len() / dtype.Format().Bytes}), nil)
	n := r.blank(ops.Reshape(flat, shape).Type)
	r.must(r.stream.Write(memoryOf(n), 0, data))
	r.integers.note(n, data)
	return n
}

// Generate implements [ops.Device]. The values pass through Go's heap a piece at a time.
func (r *Runtime) Generate(t ir.Type, bits func(index int) uint32) *ir.Node {
	const pieceSize = 16 << 10
	n, piece := r.blank(t), make(driver.Bytes, 0, 4*min(t.Size, pieceSize))
	r.must(r.stream.Clear(memoryOf(n)))
	for first := 0; first < t.Size; first += pieceSize {
		piece = piece[:0]
		for index := first; index < min(first+pieceSize, t.Size); index++ {
			piece = binary.LittleEndian.AppendUint32(piece, bits(index))
		}
		r.must(r.stream.Write(memoryOf(n), first, piece))
	}
	return n
}

// FromBuffer makes a tensor of a buffer's present value. A nil shape is the buffer's own.
func (r *Runtime) FromBuffer(b *engine.Buffer, shape []int) *ir.Node {
	return r.snapshotAs(b, func(stored *ir.Node) *ir.Node {
		n := r.interpret(stored, b)
		if shape != nil {
			n = ops.Reshape(n, shape)
		}
		return n
	})
}

// snapshotAs takes a buffer's present value. view gives a type to the node of that, and makes a tensor of it.
func (r *Runtime) snapshotAs(b *engine.Buffer, view func(stored *ir.Node) *ir.Node) *ir.Node {
	snapshot, err := r.stream.Snapshot(r.op, b.Actual())
	r.must(err)
	stored := r.borrow(ir.Stored(ir.Type{}, snapshot))
	n := view(stored)
	for _, c := range r.captures {
		c.noteSnapshot(stored, b)
	}
	return r.escapes.Enter(n)
}

// interpret gives a type to the node of b's snapshot, and returns b's elements.
func (r *Runtime) interpret(stored *ir.Node, b *engine.Buffer) *ir.Node {
	t := b.Spec().Type
	padded := t.Size != b.Stride()
	switch {
	case t.Scalar == wgsl.Mixed || t.Padded:
		ir.Refuse("%s has padding or mixed types, so it is no tensor: field gives one of each member", b)
	case padded && t.Kind != wgsl.Vector:
		ir.Refuse("%s has padding, so it is no tensor", b)
	}
	shape := []int{b.Spec().Length}
	if t.Kind != wgsl.Number {
		shape = append(shape, b.Stride()/t.Scalar.Size())
	}
	n := r.numbersOf(stored, t.Scalar, shape)
	if padded {
		return primitive.Part(n, 1, 0, t.Len)
	}
	return n
}

// numbersOf gives a type to the node of a snapshot that holds numbers, and returns those.
func (r *Runtime) numbersOf(stored *ir.Node, scalar wgsl.Scalar, shape []int) *ir.Node {
	if packing, narrow := PackingOf(scalar); narrow && (scalar != wgsl.F16 || !r.hasHalves()) {
		t := ir.TypeOf(packing.DType(), shape)
		stored.Type = wordsFor(packing, t.Size)
		return packing.Widened(stored, t)
	}
	dtype := ir.U32
	for storedTypes[dtype].Scalar != scalar {
		dtype++
	}
	stored.Type = ir.TypeOf(dtype, shape)
	memoryOf(stored).Retype(storedTypes[dtype])
	return stored
}

// Snapshot computes n for a readback. The caller must dispose the buffer, which is read-only.
func (r *Runtime) Snapshot(n *ir.Node) *engine.Buffer {
	n = widened(n)
	if c := r.capture(); c != nil {
		return c.placeholder(n)
	}
	r.Evaluate(n)
	snapshot, err := r.stream.Snapshot(r.op, memoryOf(underlying(n)))
	r.must(err)
	return snapshot
}

// Export is Snapshot for a call that may put the value in a buffer, from which it could come back.
func (r *Runtime) Export(n *ir.Node) *engine.Buffer {
	r.escapes.Leave(n)
	return r.Snapshot(n)
}

// Readback computes n and fills to with its bytes, and then calls done.
func (r *Runtime) Readback(n *ir.Node, to driver.Memory, done func(error)) {
	b := r.Snapshot(n)
	defer b.Dispose()
	_, err := r.stream.Readback(b, 0, to, done)
	r.must(err)
}
