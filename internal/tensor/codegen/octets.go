package codegen

import (
	"slices"
	"strconv"

	"example.com/weft/internal/tensor/ir"
)

// Tensor cores take f16 elements in octets: eight neighbours in a vec4u.

// Widening is a fused primitive that may only give its input's values a wider type.
type Widening interface {
	Widens(v *Value) bool
}

// Widens reports whether v has the values of its one input, in a wider type.
func (v *Value) Widens() bool {
	op, ok := v.Op.(Widening)
	return ok && op.Widens(v)
}

// OctetLoader defines a function that gives the k-th octet of the j-th row of v's i-th matrix, or with
// byColumns of its j-th column. Past the end of that, an octet has zeros. v's values must all fit f16.
func (k *Kernel) OctetLoader(name string, v *Value, dims Dims, byColumns bool) {
	lines, length, place := Term{dims[2], "j", dims[1]}, dims[2], Term{1, lane, 8}
	if byColumns {
		lines, length, place = Term{1, "j", dims[2]}, dims[1], Term{dims[2], lane, 8}
	}
	const signature = "fn $0(i: u32, j: u32, k: u32) -> vec4u {\n"
	if length%8 == 0 {
		start := len(k.text)
		k.Write(signature, name)
		at := NewIndex(Term{dims[1] * dims[2], "i", dims[0]}, lines, Term{8 * place.Factor, "k", length / 8}, place)
		if k.returnOctet(v, at) {
			return
		}
		k.text = k.text[:start]
	}
	k.Loader(name+"One", v, dims)
	arguments := "i, j, min(at, last)"
	if byColumns {
		arguments = "i, min(at, last), j"
	}
	k.Write("fn $0Half(i: u32, j: u32, at: u32) -> f16 {\n  let last = $1;\n  return f16(select(0.0, $0One($2), at <= last));\n}\n",
		name, k.Number(length-1), arguments)
	k.Write("fn $0Pair(i: u32, j: u32, at: u32) -> u32 { return bitcast<u32>(vec2h($0Half(i, j, at), $0Half(i, j, at + 1u))); }\n", name)
	k.Write(signature+"  return vec4u($0Pair(i, j, 8u * k), $0Pair(i, j, 8u * k + 2u), $0Pair(i, j, 8u * k + 4u), $0Pair(i, j, 8u * k + 6u));\n}\n", name)
}

// returnOctet ends a function with one load, if the octet lies in memory as it is.
func (k *Kernel) returnOctet(v *Value, at *Index) bool {
	for v.Buffer == nil {
		if view, ok := v.Op.(Relocating); ok {
			at = view.Source(k, v, at)
		} else if !v.Alias && !v.Widens() {
			return false
		}
		v = v.Inputs[0]
	}
	octet, aligned := groupOf(at, 8)
	if v.DType != ir.F16 || v.Size%8 != 0 || !aligned {
		return false
	}
	// Other reads of the buffer see it as numbers, and so need a binding of their own.
	slot := slices.IndexFunc(k.octetReads, func(b binding) bool { return b.buffer == v.Buffer })
	if slot < 0 {
		slot = len(k.octetReads)
		k.octetReads = append(k.octetReads, binding{name: "octets" + strconv.Itoa(slot), buffer: v.Buffer, dtype: ir.U32, element: "vec4u"})
	}
	k.Write("  return $0[$1];\n}\n", k.octetReads[slot].name, k.sum(octet))
	return true
}
