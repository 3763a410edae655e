package graph

// An index is a flat index inside a kernel: a sum of variables of known range, each times a known
// factor. Knowing the ranges lets most divisions by a shape cancel, although the sizes themselves reach
// the kernel as uniforms, so that a new length needs no new kernel.
type index struct {
	terms []term
	// code is the WGSL for the sum, once something has needed it.
	code string
	room [4]term
}

func newIndex() *index {
	x := &index{}
	x.terms = x.room[:0]
	return x
}

type term struct {
	factor int
	name   string
	// bound is one more than the variable's greatest value.
	bound int
}

func (x *index) add(part []term, factor int) {
	for _, t := range part {
		x.terms = append(x.terms, term{t.factor * factor, t.name, t.bound})
	}
}

func greatestOf(terms []term) (sum int) {
	for _, t := range terms {
		sum += t.factor * (t.bound - 1)
	}
	return sum
}

func (k *kernel) sum(terms []term) string {
	code := "0u"
	for i, t := range terms {
		part := t.name
		if t.factor != 1 {
			part += " * " + k.number(t.factor)
		}
		if i > 0 {
			part = code + " + " + part
		}
		code = part
	}
	return code
}

func (k *kernel) flat(x *index) string {
	if x.code == "" {
		x.code = k.let("$0", k.sum(x.terms))
	}
	return x.code
}

// digit returns x / stride % size: the place along one axis.
func (k *kernel) digit(x *index, stride, size int) []term {
	if size == 1 {
		return nil
	}
	var whole []term
	rest, all := make([]term, 0, 8), make([]term, 0, 8)
	for _, t := range x.terms {
		switch {
		case t.bound == 1 || t.factor%(stride*size) == 0:
			continue
		case t.factor%stride == 0:
			whole = append(whole, term{t.factor / stride, t.name, t.bound})
		default:
			rest = append(rest, t)
		}
		all = append(all, t)
	}
	code, greatest := "", greatestOf(whole)
	switch {
	case greatestOf(rest) >= stride:
		// What every factor shares with the stride cancels, and terms below that cannot carry.
		all, stride = cancel(all, stride)
		code, greatest = k.quotient("("+k.sum(all)+")", greatestOf(all), stride), greatestOf(all)/stride
	case greatest < size:
		return whole
	default:
		code = "(" + k.sum(whole) + ")"
	}
	if code = k.let("$0", code); greatest >= size {
		code = k.let("$0 - $1 * $2", code, k.quotient(code, greatest, size), k.number(size))
	}
	return []term{{1, code, min(greatest+1, size)}}
}

// quotient divides a value that is at most greatest. A GPU has no instruction for that, so where it counts
// a small value is multiplied by a reciprocal instead, which is exact below 2^15.
func (k *kernel) quotient(value string, greatest, divisor int) string {
	if !k.arithmeticBound || greatest >= 1<<15 || divisor > 1<<15 {
		return "(" + value + " / " + k.number(divisor) + ")"
	}
	shift := 15 + ceilLog(divisor)
	return "((" + value + " * " + k.number(ceilDiv(1<<shift, divisor)) + ") >> " + k.number(shift) + ")"
}

// cancel divides terms and stride by the largest factor among the terms for which the quotient stays the same.
func cancel(terms []term, stride int) ([]term, int) {
	best, divisor := terms, 1
	for _, candidate := range terms {
		if candidate.factor <= divisor || stride%candidate.factor != 0 {
			continue
		}
		var high, low []term
		for _, t := range terms {
			if t.factor%candidate.factor == 0 {
				high = append(high, term{t.factor / candidate.factor, t.name, t.bound})
			} else {
				low = append(low, t)
			}
		}
		if greatestOf(low) < candidate.factor {
			best, divisor = high, candidate.factor
		}
	}
	return best, stride / divisor
}

// throughView returns where in its input a view's element is.
func (k *kernel) throughView(n *Node, x *index) *index {
	from, stride := newIndex(), 1
	for axis := len(n.shape) - 1; axis >= 0; {
		// Axes that are neighbours in the input too count as one.
		last, size := n.ints[axis], n.shape[axis]
		for axis--; axis >= 0 && last >= 0 && n.ints[axis] >= 0 && n.ints[axis]+1 == n.ints[axis+1]; axis-- {
			size *= n.shape[axis]
		}
		if last >= 0 {
			from.add(k.digit(x, stride, size), product(n.in[0].shape[last+1:]))
		}
		stride *= size
	}
	return from
}

// throughShear also returns the WGSL for whether the element is in the input, or "" if it always is.
// If it is not, the index means nothing.
func (k *kernel) throughShear(n *Node, x *index) (from *index, inside string) {
	p := n.ints
	axis, other, divisor := p[shearAxis], p[shearOther], p[shearDivisor]
	inner, size, room := product(n.shape[axis+1:]), n.shape[axis], n.in[0].shape[axis]
	place := newIndex()
	place.add(k.digit(x, inner, size), p[shearStep])
	if p[shearOtherStep] != 0 {
		place.add(k.digit(x, product(n.shape[other+1:]), n.shape[other]), p[shearOtherStep])
	}
	// A negative place wraps around, and so fails the same test as one that is too large.
	at := k.let("$0 + $1", k.sum(place.terms), k.number(p[shearOffset]))
	reach, otherReach := p[shearStep]*(size-1), p[shearOtherStep]*(n.shape[other]-1)
	low, high := p[shearOffset]+min(reach, 0)+min(otherReach, 0), p[shearOffset]+max(reach, 0)+max(otherReach, 0)
	if divisor > 1 {
		by := k.number(divisor)
		inside = k.let("$0 % $1 == 0u && $0 / $1 < $2", at, by, k.number(room))
		at = k.let("$0 / $1", at, by)
	} else if low < 0 || high >= room {
		inside = k.let("$0 < $1", at, k.number(room))
	}
	from = newIndex()
	// Axis by axis, so that the terms stay small enough for the next view to tell apart.
	for a, stride := len(n.shape)-1, 1; a >= 0; a-- {
		if a == axis {
			from.add([]term{{1, at, room}}, stride)
		} else {
			from.add(k.digit(x, product(n.shape[a+1:]), n.shape[a]), stride)
		}
		stride *= n.in[0].shape[a]
	}
	return from, inside
}
