package codegen

import "math/bits"

// Index is a flat index inside a kernel: a sum of variables of known range, each times a known
// factor. Knowing the ranges lets most divisions by a shape cancel, although the sizes themselves
// reach the kernel as uniforms.
type Index struct {
	terms []Term
	// code is the WGSL for the sum, once something has needed it.
	code string
	room [4]Term
}

// Term is a variable times a factor.
type Term struct {
	Factor int
	Name   string
	// Bound is one more than the variable's greatest value.
	Bound int
}

// NewIndex returns the sum of some terms.
func NewIndex(terms ...Term) *Index {
	x := &Index{}
	x.terms = append(x.room[:0], terms...)
	return x
}

// Add adds some terms times a factor.
func (x *Index) Add(terms []Term, factor int) {
	for _, t := range terms {
		x.terms = append(x.terms, Term{t.Factor * factor, t.Name, t.Bound})
	}
}

func greatestOf(terms []Term) (sum int) {
	for _, t := range terms {
		sum += t.Factor * (t.Bound - 1)
	}
	return sum
}

// CeilDiv divides, and rounds up.
func CeilDiv(a, b int) int { return (a + b - 1) / b }

// CeilLog is the exponent of the least power of two that reaches n.
func CeilLog(n int) int { return bits.Len(uint(max(n, 1) - 1)) }

func (k *Kernel) sum(terms []Term) string {
	if len(terms) == 0 {
		return "0u"
	}
	code := ""
	for i, t := range terms {
		if i > 0 {
			code += " + "
		}
		code += t.Name
		if t.Factor != 1 {
			code += " * " + k.Number(t.Factor)
		}
	}
	return code
}

// Flat returns the name of the index's value.
func (k *Kernel) Flat(x *Index) string {
	if x.code == "" {
		x.code = k.Let("$0", k.sum(x.terms))
	}
	return x.code
}

// Digit returns x / stride % size: the place along one axis.
func (k *Kernel) Digit(x *Index, stride, size int) []Term {
	if size == 1 {
		return nil
	}
	// Of the terms that the remainder leaves, whole has those that the stride divides, and rest the others.
	var whole []Term
	rest, all := make([]Term, 0, 8), make([]Term, 0, 8)
	for _, t := range x.terms {
		if t.Bound == 1 || t.Factor%(stride*size) == 0 {
			continue
		}
		all = append(all, t)
		if t.Factor%stride == 0 {
			whole = append(whole, Term{t.Factor / stride, t.Name, t.Bound})
		} else {
			rest = append(rest, t)
		}
	}

	if greatestOf(rest) < stride {
		return k.remainder(whole, size)
	}
	// The rest can carry into this axis, so it takes a real division.
	high, _, factor := split(all, stride)
	greatest, divisor := greatestOf(high), stride/factor
	place := k.Let("$0", k.quotient("("+k.sum(high)+")", greatest, divisor))
	return k.remainder([]Term{{1, place, greatest/divisor + 1}}, size)
}

// remainder returns the sum of some terms, modulo size.
func (k *Kernel) remainder(terms []Term, size int) []Term {
	if greatestOf(terms) < size {
		return terms
	}
	high, low, factor := split(terms, size)
	sum, divisor := k.Let("$0", k.sum(high)), size/factor
	rest := k.Let("$0 - $1 * $2", sum, k.quotient(sum, greatestOf(high), divisor), k.Number(divisor))
	return append(low, Term{factor, rest, divisor})
}

// quotient divides a value that is at most greatest. A GPU has no instruction for that, so where it
// counts, a small value is multiplied by a reciprocal instead, which is exact below 2^15.
func (k *Kernel) quotient(value string, greatest, divisor int) string {
	k.divisions++
	if !k.ArithmeticBound || greatest >= 1<<15 || divisor > 1<<15 {
		return "(" + value + " / " + k.Number(divisor) + ")"
	}
	shift := 15 + CeilLog(divisor)
	return "((" + value + " * " + k.Number(CeilDiv(1<<shift, divisor)) + ") >> " + k.Number(shift) + ")"
}

// split writes a sum as high*factor + low, where low is always less than factor, for the largest
// factor that divides divisor. Only high then takes part in a division.
func split(terms []Term, divisor int) (high, low []Term, factor int) {
	high, factor = terms, 1
	for _, candidate := range terms {
		if candidate.Factor <= factor || divisor%candidate.Factor != 0 {
			continue
		}
		var multiples, others []Term
		for _, t := range terms {
			if t.Factor%candidate.Factor == 0 {
				multiples = append(multiples, Term{t.Factor / candidate.Factor, t.Name, t.Bound})
			} else {
				others = append(others, t)
			}
		}
		if greatestOf(others) < candidate.Factor {
			high, low, factor = multiples, others, candidate.Factor
		}
	}
	return high, low, factor
}
