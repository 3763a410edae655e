package schedule

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// These two passes decide what is worth storing. budget.go then stores whatever else does not fit.
//
// A region is the values that flow, element by element, into one head and nowhere else. If a launched
// primitive is among them, it can be the anchor of a kernel that computes the whole region in its store.

// cheap is the cost that is worth repeating rather than storing.
const cheap = 8

// usage says how a value is used, and what it takes to compute.
type usage struct {
	// region is the head of the value's region. It is nil while no consumer has been seen.
	region *item
	head   bool
	// reread is set if elements are needed more than once, and exact if those must be the same bits.
	reread, exact bool
	// hasAnchor is set if the region has a launched primitive, at or below this value.
	hasAnchor bool
	// weight is the cost of fusing the value and all below it that is not stored, or more than cheap.
	weight int
	// packedDepth is 1 for a [codegen.Packed], one more for each view of that, and otherwise 0.
	packedDepth int
}

// packedWeight is the weight of a packed value under any views. It leaves room for a cast, an offset
// and a scale, since a product must not read a widened copy.
const packedWeight = 1

func (it *item) isView() bool {
	_, ok := it.fused.(codegen.View)
	return ok
}

func (it *item) isResult() bool {
	_, ok := it.Op.(ir.Result)
	return ok
}

// passesOn reports whether the question of storing the value is its input's.
func (it *item) passesOn() bool {
	return !it.is(isRoot) && (it.isView() || (it.Alias || it.Widens()) && it.head)
}

func (it *item) access(input int) codegen.Access {
	switch {
	case it.Widens() && it.passesOn():
	case it.fused != nil:
		return it.fused.Access(&it.Value, input)
	case it.launched != nil:
		return it.fusion.Inputs
	case it.Alias && !it.passesOn():
		return codegen.InPlace
	}
	return codegen.Moved
}

// findRegions goes from the roots down.
func findRegions(items []*item) {
	for i := len(items) - 1; i >= 0; i-- {
		it := items[i]
		if it.isResult() {
			// One that nothing needs gets no buffer.
			it.stored = it.region != nil || it.roles != 0
		}
		if it.is(isRoot|isShared) || it.isResult() || it.launched != nil && it.fusion.After == 0 {
			it.head = true
		}
		if it.head {
			it.region = it
		}
		passesOn := it.passesOn()
		for input, in := range it.inputs {
			access := it.access(input)
			if access == codegen.InPlace && (in.region == nil || in.region == it.region) {
				in.region = it.region
				continue
			}
			in.reread = in.reread || in.region != nil || access == codegen.Repeated || passesOn && it.reread
			in.exact = in.exact || input == 0 && it.fusion.Exact || passesOn && it.exact || it.isPackedIn(input)
			in.head, in.region = true, in
		}
	}
}

// storeWhatPays goes from the inputs up.
func storeWhatPays(items []*item, target *codegen.Target) {
	for _, it := range items {
		it.hasAnchor = it.launched != nil
		if it.launched == nil {
			it.weigh()
		}
		switch {
		case it.is(isRoot):
			it.stored = true
		case !it.head || it.passesOn() || it.isResult() || len(it.inputs) == 0:
		case it.hasAnchor || it.exact:
			// An anchor's kernel stores something in any case, so the rest of its region comes free.
			it.stored = true
		case it.reread && it.weight > cheap:
			it.stored = it.Bytes() <= target.MaxBytes
		}
	}
}

func (it *item) weigh() {
	if it.fused != nil {
		it.weight = it.fused.Cost(&it.Value)
	}
	for _, in := range it.inputs {
		if !in.stored {
			it.weight = min(it.weight+in.weight, cheap+1)
			it.hasAnchor = it.hasAnchor || in.hasAnchor && !in.head
		}
	}
	if it.packedDepth = it.findPackedDepth(); it.packedDepth > 0 {
		it.weight = packedWeight
	}
}

func (it *item) findPackedDepth() int {
	if _, ok := it.fused.(codegen.Packed); ok {
		return 1
	}
	if len(it.inputs) != 1 || !it.isView() && !it.Alias {
		return 0
	}
	if in := it.inputs[0]; !in.stored && in.packedDepth > 0 && in.packedDepth < codegen.MaxPackedDepth {
		return in.packedDepth + 1
	}
	return 0
}

// isPackedIn reports whether an input holds a packed value's words or scales. Fusing those would pack the
// value anew at each use, and keep the wide original alive.
func (it *item) isPackedIn(input int) bool {
	packed, ok := it.fused.(codegen.Packed)
	return ok && input < packed.Parts()
}

// staysPacked reports whether the value must not outlive the plan, even if a kernel needs it stored.
func (it *item) staysPacked() bool {
	return it.packedDepth > 0 && (!it.is(isRoot) || it.is(isOptional))
}
