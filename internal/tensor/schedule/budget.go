package schedule

import (
	"slices"

	"example.com/weft/internal/tensor/codegen"
)

// This pass goes from the roots down, and fuses each value into the kernels that need it for as long
// as their budgets last. So no shader passes a fixed size or the device's number of bindings, whatever
// the graph. Each copy of a value is charged to a budget, so the pass itself is linear too.

const (
	// maxBindings keeps a kernel's list of buffers short, even where the device allows any number.
	maxBindings = 16
	// A view may overdraw a budget by this much, since it can be far larger than its input.
	viewOverdraft = 64
)

// kernel is the launches that store one value.
type kernel struct {
	root *item
	// anchor is the launched primitive that the kernel is made for, or nil for an elementwise one.
	anchor *item
	// store is the site of the expression that ends in the root.
	store *site
}

// bindings are the values that a shader reads, unless they are yet to be fused into it.
type bindings struct {
	reads []*item
	most  int
}

// site is an index at which a kernel computes values.
type site struct {
	// kernel is set for the site of its store.
	kernel   *kernel
	bindings *bindings
	// budget is shared by all the sites of one load or store function.
	budget *int
	// last is the item that was last found to be needed here.
	last *item
}

// placement says where a value is computed.
type placement struct {
	// sites may list a site more than once, until the item's turn comes.
	sites []*site
	// kernel is set for a value that is stored by a kernel of its own.
	kernel *kernel
}

func fitToBudgets(items []*item, target *codegen.Target) {
	// Every kernel binds one result.
	mostReads := min(target.StorageBuffers, maxBindings) - 1
	for i := len(items) - 1; i >= 0; i-- {
		it := items[i]
		if it.is(isInput) || it.isResult() || it.isFree() {
			continue
		}
		it.dropRepeatedSites()
		switch {
		case it.stored:
		case it.launched != nil:
			it.stored = !it.becomeAnchor()
		default:
			it.stored = !it.fuse()
		}
		if it.stored {
			it.startKernel(mostReads)
		}
		if it.launched != nil {
			it.placeOperands()
		} else {
			it.placeInputs()
		}
	}
}

// isFree reports whether the value is computed from nothing but its index.
func (it *item) isFree() bool { return len(it.inputs) == 0 && !it.stored }

func (it *item) cost() int {
	if it.fused == nil {
		// An alias has no code, but a chain of them must end too.
		return 1
	}
	return it.fused.Cost(&it.Value)
}

func (it *item) dropRepeatedSites() {
	distinct := it.sites[:0]
	for _, s := range it.sites {
		if s.last != it {
			s.last = it
			distinct = append(distinct, s)
		}
	}
	it.sites = distinct
}

// fuse charges the value to all of its sites, or to none if one has no room.
func (it *item) fuse() bool {
	cost, floor, fits := it.cost(), 0, true
	if it.isView() || it.Alias {
		floor = -viewOverdraft
	}
	for _, s := range it.sites {
		*s.budget -= cost
		fits = fits && *s.budget >= floor && s.bindings.haveRoomFor(it)
	}
	for _, s := range it.sites {
		if fits {
			s.bindings.replace(it)
		} else {
			*s.budget += cost
		}
	}
	return fits
}

// becomeAnchor makes a launched primitive the anchor of the one kernel that stores its elements in place.
func (it *item) becomeAnchor() bool {
	s := it.sites[0]
	if len(it.sites) > 1 || s.kernel == nil || s.kernel.anchor != nil {
		return false
	}
	spent := codegen.MaxCost - *s.budget
	s.bindings.most -= it.fusion.Bindings
	if spent > it.fusion.After || !s.bindings.haveRoomFor(it) {
		s.bindings.most += it.fusion.Bindings
		return false
	}
	s.kernel.anchor = it
	*s.budget = it.fusion.After - spent
	s.bindings.replace(it)
	return true
}

func (it *item) startKernel(mostReads int) {
	k := &kernel{root: it}
	k.store = &site{kernel: k, bindings: &bindings{most: mostReads - it.fusion.Bindings}, budget: new(codegen.MaxCost)}
	if it.launched != nil {
		k.anchor = it
	} else {
		*k.store.budget -= it.cost()
	}
	if !it.fusion.Apart {
		k.store.bindings.replace(it)
	}
	it.kernel, it.sites = k, []*site{k.store}
}

// placeOperands gives each input of a launched primitive a load function.
func (it *item) placeOperands() {
	shared := it.sites[0].bindings
	for _, in := range it.inputs {
		load := &site{bindings: shared, budget: new(it.fusion.Before)}
		if it.fusion.Apart {
			load.bindings = &bindings{reads: []*item{in}, most: shared.most}
		}
		in.neededAt(load)
	}
}

func (it *item) placeInputs() {
	for input, in := range it.inputs {
		inPlace := it.Alias || it.fused.Access(&it.Value, input) == codegen.InPlace
		for _, s := range it.sites {
			if inPlace {
				in.neededAt(s)
			} else {
				in.neededAt(&site{bindings: s.bindings, budget: s.budget})
			}
		}
	}
}

func (it *item) neededAt(s *site) {
	if !it.stored && !it.isFree() {
		it.sites = append(it.sites, s)
	}
}

// haveRoomFor reports whether the value's inputs can be read in its place.
func (b *bindings) haveRoomFor(it *item) bool {
	count := len(b.reads) - 1
	for i, in := range it.inputs {
		if !in.isFree() && !slices.Contains(b.reads, in) && !slices.Contains(it.inputs[:i], in) {
			count++
		}
	}
	return count <= b.most
}

// replace has the value's inputs read in its place.
func (b *bindings) replace(it *item) {
	if at := slices.Index(b.reads, it); at >= 0 {
		last := len(b.reads) - 1
		b.reads[at] = b.reads[last]
		b.reads = b.reads[:last]
	}
	for _, in := range it.inputs {
		if !in.isFree() && !slices.Contains(b.reads, in) {
			b.reads = append(b.reads, in)
		}
	}
}
