package codegen

import "strconv"

// Packed is a view whose input holds several of its elements in each word. It is never kept in
// memory, and nor is a view of it: each kernel that reads it widens what it needs.
type Packed interface {
	View
	// Bits is the size of an element in memory.
	Bits() int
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
		if t.Name == lane && t.Factor == 1 && place == single {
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
