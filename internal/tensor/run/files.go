package run

import (
	"slices"

	"example.com/weft/internal/format"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// encodings has what each type is saved as.
var encodings = [...]*format.Encoding{ir.Bool: format.Bool, ir.U32: format.U32, ir.I32: format.I32, ir.F16: format.F16, ir.F32: format.F32}

// packedEncodings has what files call each packing, if they have it.
var packedEncodings = []*format.Encoding{
	primitive.Int8: format.I8, primitive.Uint8: format.U8, primitive.Int16: format.I16, primitive.Uint16: format.U16,
	primitive.Float16: format.F16, primitive.BFloat16: format.BF16, primitive.Float8E4M3: format.F8E4M3, primitive.Float8E5M2: format.F8E5M2,
}

func refuseIf(err error) {
	if err != nil {
		ir.Refuse("%s", err.Error())
	}
}

// File is a header, and after it the first bytes of each of some tensors' memory.
type File struct {
	Header []byte
	Data   []*ir.Node
	Bytes  []int
}

func (f *File) add(a *format.Array, data *ir.Node) {
	if a.Encoding == format.Bool {
		data = ops.Pack(data, 8)
	}
	f.Data, f.Bytes = append(f.Data, data), append(f.Bytes, a.Bytes())
}

// NpyFile holds a tensor as its own type, since NumPy lacks most of the packed ones.
func NpyFile(n *ir.Node) *File {
	a := &format.Array{Encoding: encodings[n.DType], Shape: n.Shape}
	f := &File{Header: format.NpyHeader(a)}
	f.add(a, n)
	return f
}

// SafetensorsFile holds a packed tensor as it is, where the format can. metadata has each key, and then its value.
func SafetensorsFile(names []string, tensors []*ir.Node, metadata []string) *File {
	arrays, data := make([]*format.Array, len(tensors)), map[*format.Array]*ir.Node{}
	for i, n := range tensors {
		a := &format.Array{Name: names[i], Encoding: encodings[n.DType], Shape: n.Shape}
		// One that would come back as another type, such as bytes that were made f32, is saved as its values.
		if packing, ok := primitive.FormOf(n).Plain(); ok && packing.DType() == n.DType && packing.Bits() >= 8 {
			// A buffer's snapshot may not be made of whole words, as the copy is.
			a.Encoding, n = packedEncodings[packing], primitive.Copy(primitive.AppendParts(nil, n)[0])
		}
		arrays[i], data[a] = a, n
	}
	header, err := format.SafetensorsHeader(arrays, metadata)
	refuseIf(err)
	f := &File{Header: header}
	for _, a := range arrays {
		f.add(a, data[a])
	}
	return f
}

// packingOf returns how an encoding's numbers are kept, if they are narrower than a word.
func packingOf(e *format.Encoding) (packing primitive.Packing, narrow bool) {
	if e == format.Bool {
		return primitive.Uint8, true
	}
	at := slices.Index(packedEncodings, e)
	return primitive.Packing(at), at >= 0
}
