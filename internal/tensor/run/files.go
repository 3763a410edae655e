package run

import (
	"math"
	"slices"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/format"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
)

// encodings has what each type is saved as.
var encodings = [...]*format.Encoding{ir.Bool: format.Bool, ir.U32: format.U32, ir.I32: format.I32, ir.F16: format.F16, ir.F32: format.F32}

func refuseIf(err error) {
	if err != nil {
		ir.Refuse("%s", err.Error())
	}
}

// LoadNpy reads a file of NumPy's save.
func (r *Runtime) LoadNpy(file driver.Memory) *ir.Node {
	array, err := format.ReadNpy(file)
	refuseIf(err)
	return r.load(&array)
}

// LoadSafetensors reads a safetensors file. It checks the whole header before it allocates anything.
func (r *Runtime) LoadSafetensors(file driver.Memory) (names []string, tensors []*ir.Node) {
	arrays, err := format.ReadSafetensors(file)
	refuseIf(err)
	for i := range arrays {
		names, tensors = append(names, arrays[i].Name), append(tensors, r.load(&arrays[i]))
	}
	return names, tensors
}

// loadedType widens and narrows to the types that tensors have.
func (r *Runtime) loadedType(a *format.Array) ir.DType {
	switch {
	case a.Encoding == format.F16 && !a.BigEndian && r.device.Has(ir.F16.Format().Feature):
		return ir.F16
	case a.Encoding.Kind == format.Float:
		return ir.F32
	case a.Encoding.Kind == format.Signed:
		return ir.I32
	case a.Encoding.Kind == format.Unsigned:
		return ir.U32
	}
	return ir.Bool
}

func (r *Runtime) load(a *format.Array) *ir.Node {
	dtype, shape := r.loadedType(a), a.Shape
	if a.ColumnMajor {
		shape = slices.Clone(shape)
		slices.Reverse(shape)
	}
	var n *ir.Node
	if a.Encoding == encodings[dtype] && dtype != ir.Bool && !a.BigEndian {
		n = r.FromData(a.Data, dtype, shape)
	} else {
		next := a.Values()
		n = r.Generate(ir.TypeOf(dtype, shape), func(int) uint32 {
			value := next()
			if dtype.IsFloat() {
				return math.Float32bits(float32(value))
			}
			if !dtype.Holds(value) {
				ir.Refuse("the file holds %s, which does not fit %s", ir.Digits(value), dtype)
			}
			return uint32(int64(value))
		})
	}
	if a.ColumnMajor {
		return ops.Transpose(n, nil)
	}
	return n
}

func arrayOf(name string, n *ir.Node) format.Array {
	return format.Array{Name: name, Encoding: encodings[n.DType], Shape: n.Shape}
}

// NpyHeader is what comes before n's data in an .npy file.
func NpyHeader(n *ir.Node) []byte { return format.NpyHeader(arrayOf("", n)) }

// SafetensorsHeader is what comes before the tensors' data, one after another, in a safetensors file.
func SafetensorsHeader(names []string, tensors []*ir.Node) []byte {
	arrays := make([]format.Array, len(tensors))
	for i, n := range tensors {
		arrays[i] = arrayOf(names[i], n)
	}
	header, err := format.SafetensorsHeader(arrays)
	refuseIf(err)
	return header
}

// ForFile returns a node whose memory starts with n's data as a file holds it, and that data's size.
func ForFile(n *ir.Node) (data *ir.Node, bytes int) {
	bytes = n.Size * encodings[n.DType].Bytes
	if n.DType == ir.Bool {
		return ops.PackBools(n), bytes
	}
	return n, bytes
}
