package onnx

import (
	"encoding/binary"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/format"
	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/onnx/operator"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/tensor/run"
)

// upload writes one tensor's elements to the GPU, piece by piece.
type upload struct {
	tensor  *onnx.Tensor
	filling run.Filling
	stream  *engine.Stream
	// taken counts the bytes of the elements so far, and written what they have become.
	taken, written int
	// decoded has the elements from varints that do not yet fill a word.
	decoded []byte
}

// newUpload gives their value to some tensors that have the same elements.
func (l *Load) newUpload(tensors []*operator.Stored) *upload {
	t := tensors[0].Tensor
	dtype, packing, packed := operator.Storage(t.Type, hasHalves(l.runtime))
	u := &upload{tensor: t, stream: l.stream, filling: l.runtime.NewFilling(ir.TypeOf(dtype, t.Shape), packing, packed)}
	for _, stored := range tensors {
		n := primitive.Reshape(u.filling.Tensor, stored.Tensor.Shape)
		stored.Value, l.held = operator.Tensor(t.Type, n), append(l.held, n.Hold())
	}
	return u
}

func hasHalves(r *run.Runtime) bool { return r.Device().Has(ir.F16.Format().Feature) }

func bytesOf(piece driver.Memory) []byte {
	data := make([]byte, piece.Len())
	piece.CopyTo(data)
	return data
}

func (u *upload) put(piece driver.Memory) {
	u.taken += piece.Len()
	if u.tensor.Type.Bits() > 32 {
		piece = u.narrowed(bytesOf(piece))
	}
	u.filling.Write(u.stream, u.written, piece)
	u.written += piece.Len()
}

func (u *upload) narrowed(data []byte) driver.Bytes {
	kind := format.Float
	switch u.tensor.Type {
	case onnx.Int64:
		kind = format.Signed
		for at := 0; at+8 <= len(data); at += 8 {
			number := int(binary.LittleEndian.Uint64(data[at:]))
			binary.LittleEndian.PutUint64(data[at:], uint64(operator.NarrowedEnd(number)))
		}
	case onnx.Uint64:
		kind = format.Unsigned
	}
	data, err := (&format.Array{Encoding: &format.Encoding{Kind: kind, Bytes: 8}}).Convert(data)
	if err != nil {
		ir.Refuse("in %s, %s", listed([]string{u.tensor.Name}), err.Error())
	}
	return data
}

// putVarints says how much of the piece it has used: a number that is cut in two must come again.
func (u *upload) putVarints(piece driver.Memory, isLast bool) (used int) {
	u.decoded, used = u.tensor.DecodeVarints(u.decoded, bytesOf(piece))
	have, whole := u.taken+len(u.decoded), len(u.decoded)
	if used == 0 || have > u.tensor.Bytes() || isLast && (used < piece.Len() || have < u.tensor.Bytes()) {
		ir.Refuse("a length in the file is wrong: %s does not have the numbers that its shape %v needs", listed([]string{u.tensor.Name}), u.tensor.Shape)
	}
	if !isLast {
		whole -= whole % 8
	}
	u.put(driver.Bytes(u.decoded[:whole]))
	u.decoded = append(u.decoded[:0], u.decoded[whole:]...)
	return used
}
