package run

import (
	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/wgsl"
)

// EvaluateParts is [Runtime.Evaluate] that leaves packed tensors packed, and so without memory of their own.
func (r *Runtime) EvaluateParts(nodes ...*ir.Node) { r.Evaluate(partsOf(nodes)...) }

// partsOf lists what some tensors have in memory once they are computed.
func partsOf(tensors []*ir.Node) []*ir.Node {
	parts := make([]*ir.Node, 0, len(tensors))
	for _, n := range tensors {
		parts = primitive.AppendParts(parts, n)
	}
	return parts
}

// widened returns a node with n's value that may be given memory: n itself, unless that is packed.
func widened(n *ir.Node) *ir.Node {
	if primitive.IsPacked(n) {
		return primitive.Copy(n)
	}
	return n
}

// FromPacked is [Runtime.FromData] for numbers that stay packed, and that the type holds.
func (r *Runtime) FromPacked(data driver.Memory, packing primitive.Packing, dtype ir.DType, shape []int) *ir.Node {
	flat := ir.Stored(ir.TypeOf(dtype, []int{8 * data.Len() / packing.Bits()}), nil)
	filling := r.NewFilling(ops.Reshape(flat, shape).Type, packing, true)
	filling.Write(r.stream, 0, data)
	return filling.Tensor
}

func wordsFor(packing primitive.Packing, count int) ir.Type {
	return ir.TypeOf(ir.U32, []int{codegen.CeilDiv(count, packing.PerWord())})
}

// writeBytes writes from the start of one of n's elements on. Zeros complete the last element.
func (r *Runtime) writeBytes(s *engine.Stream, n *ir.Node, offset int, data driver.Memory) {
	b := memoryOf(n)
	stride, size := b.Stride(), data.Len()
	whole := size / stride * stride
	if offset == 0 && whole < b.Size() {
		// Only a write of all of a buffer may be its first.
		r.must(s.Clear(b))
	}
	r.must(s.Write(b, offset/stride, data.Slice(0, whole)))
	if whole < size {
		last := make(driver.Bytes, stride)
		data.Slice(whole, size).CopyTo(last)
		r.must(s.Write(b, (offset+whole)/stride, last))
	}
}

// FromHalves makes a tensor of f16 data. It is f32, and stays packed, where the adapter has no f16.
func (r *Runtime) FromHalves(data driver.Memory, shape []int) *ir.Node {
	if r.hasHalves() {
		return r.FromData(data, ir.F16, shape)
	}
	return r.FromPacked(data, primitive.Float16, ir.F32, shape)
}

func (r *Runtime) hasHalves() bool { return r.device.Has(ir.F16.Format().Feature) }

// PackingOf returns how a buffer or an array packs its numbers, if they are narrower than a word.
func PackingOf(scalar wgsl.Scalar) (packing primitive.Packing, narrow bool) {
	switch scalar {
	case wgsl.I8:
		return primitive.Int8, true
	case wgsl.U8:
		return primitive.Uint8, true
	case wgsl.I16:
		return primitive.Int16, true
	case wgsl.U16:
		return primitive.Uint16, true
	case wgsl.F16:
		return primitive.Float16, true
	}
	return 0, false
}

// Filling is a tensor whose bytes come in pieces.
type Filling struct {
	// Tensor lasts until the call ends, unless it is held.
	Tensor  *ir.Node
	runtime *Runtime
	memory  *ir.Node
}

// NewFilling makes a tensor whose bytes are the words of a packing if packed is set, and otherwise those of its type.
func (r *Runtime) NewFilling(t ir.Type, packing primitive.Packing, packed bool) Filling {
	if !packed {
		memory := r.blank(t)
		return Filling{memory, r, memory}
	}
	words := r.blank(wordsFor(packing, t.Size))
	return Filling{packing.Widened(words, t), r, words}
}

// Write takes the pieces in order. offset counts bytes, and is a multiple of 4.
func (f Filling) Write(s *engine.Stream, offset int, piece driver.Memory) {
	f.runtime.writeBytes(s, f.memory, offset, piece)
}
