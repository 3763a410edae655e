package codegen

import (
	"strconv"
	"strings"

	"example.com/weft/internal/tensor/ir"
)

// Packed is a view whose input holds several of its elements in each word. It is never kept in
// memory, and nor is a view of it: each kernel that reads it widens what it needs.
type Packed interface {
	View
	// Bits is the size of an element in memory.
	Bits() int
	// Parts counts the first inputs, which hold the value and so are always stored.
	Parts() int
}

// MaxPackedDepth is the most views and aliases in a row that count as packed. A loop that kept adding
// views would otherwise never let go of them.
const MaxPackedDepth = 16

// Unsigned writes a number that is part of a shader's text.
func Unsigned(n int) string { return strconv.Itoa(n) + "u" }

// Cut returns an index without its low bits, and the WGSL of those bits. Where a lane changes only
// the low bits, it is no part of the rest, so a compiler sees that the lanes read the same word.
func (k *Kernel) Cut(x *Index, bits int) (high *Index, low string) {
	size, shift := 1<<bits, Unsigned(bits)
	mask := Unsigned(size - 1)
	start, place := x.run()
	high = NewIndex()
	var small []Term
	for _, t := range start {
		if t.Factor%size == 0 {
			high.terms = append(high.terms, Term{t.Factor / size, t.Name, t.Bound})
		} else {
			small = append(small, t)
		}
	}
	if place.Bound > size {
		high.terms = append(high.terms, Term{1, "(" + place.Name + " >> " + shift + ")", place.Bound / size})
		return high, "(" + place.Name + " & " + mask + ")"
	}
	if small == nil {
		return high, place.Name
	}
	sum := k.Let("$0", k.sum(small))
	if greatest := greatestOf(small); greatest >= size {
		high.terms = append(high.terms, Term{1, k.Let("$0 >> $1", sum, shift), greatest/size + 1})
	}
	return high, "((" + sum + " & " + mask + ") + " + place.Name + ")"
}

// run writes the index as the start of a run of neighbouring elements, and a place in that run which
// is a constant once the loader has been inlined. The run's length is a power of two, and divides its start.
func (x *Index) run() (start []Term, place Term) {
	single := Term{1, "0u", 1}
	place = single
	for _, t := range x.terms {
		if (t.Name == lane || strings.Contains(t.Name, inRun)) && t.Factor == 1 && place == single {
			place = t
		} else {
			start = append(start, t)
		}
	}
	for _, t := range start {
		if t.Factor%place.Bound != 0 {
			return x.terms, single
		}
	}
	return start, place
}

// inRun is the place in a run that [Kernel.RunLoader] takes. A term's name may also be a shift of it.
const inRun = "inRun"

// RunLoader defines a function that gives an element of the k-th run of the j-th row of v's i-th matrix,
// or with byColumns of its j-th column. length is a power of two that divides those. The place in the
// run must be a constant at each call: a compiler then merges the loads of a run that lies along memory.
func (k *Kernel) RunLoader(name string, v *Value, dims Dims, length int, byColumns bool) {
	line, runs, stride := Term{dims[2], "j", dims[1]}, dims[2]/length, 1
	if byColumns {
		line, runs, stride = Term{1, "j", dims[2]}, dims[1]/length, dims[2]
	}
	at := NewIndex()
	for _, t := range [...]Term{{dims[1] * dims[2], "i", dims[0]}, line, {length * stride, "k", runs}, {stride, inRun, length}} {
		if t.Bound > 1 {
			at.terms = append(at.terms, t)
		}
	}
	k.Write("fn $0(i: u32, j: u32, k: u32, $1: u32) -> $2 {\n", name, inRun, v.DType.Format().Computed)
	k.Write("  return $0;\n}\n", k.Element(v, at))
}

// quadInRun returns x / 4 and the WGSL of the remainder, if x is in a run of whole quads.
func (k *Kernel) quadInRun(x *Index) (quad []Term, place string, ok bool) {
	if _, place := x.run(); place.Bound < 4 {
		return nil, "", false
	}
	high, low := k.Cut(x, 2)
	return high.terms, low, true
}

// Narrow returns the bits that v's elements take in memory, if they are packed or f16, and otherwise 0.
// It also reports whether that memory is contiguous along v's last axis but one. Unlike [Value.Transposed],
// it gives the same answer before and after a plan has chosen what to store.
func (v *Value) Narrow() (bits int, transposed bool) {
	const lookThrough = 8
	return v.narrow(lookThrough)
}

func (v *Value) narrow(depth int) (bits int, transposed bool) {
	switch op := v.Op.(type) {
	case Packed:
		return op.Bits(), false
	case nil:
		if v.DType == ir.F16 {
			return 16, false
		}
	}
	op, isFused := v.Op.(Fused)
	if depth == 0 || !isFused && !v.Alias {
		return 0, false
	}
	if v.Alias {
		return v.Inputs[0].narrow(depth - 1)
	}
	if _, isView := op.(View); isView {
		bits, transposed = v.Inputs[0].narrow(depth - 1)
		if view, ok := op.(Relocating); ok && v.runsDownColumns(view.Run(v)) {
			transposed = !transposed
		}
		return bits, transposed
	}
	// A scale is broadcast from few numbers, so the weights are the input that is read in place and in full.
	for i, in := range v.Inputs {
		if op.Access(v, i) == InPlace && !in.isBroadcast() {
			if bits, transposed = in.narrow(depth - 1); bits != 0 {
				return bits, transposed
			}
		}
	}
	return 0, false
}

func (v *Value) isBroadcast() bool {
	_, isPacked := v.Op.(Packed)
	_, isView := v.Op.(View)
	return isView && !isPacked && v.Size > v.Inputs[0].Size
}
