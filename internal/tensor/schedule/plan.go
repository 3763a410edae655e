package schedule

import (
	"cmp"

	"example.com/weft/internal/order"
	"example.com/weft/internal/tensor/codegen"
)

// Plan computes the roots of any graph with one key. It never changes.
type Plan struct {
	Launches []*codegen.Launch
	// Buffers are by ID. The first Inputs of them hold the graph's inputs, in their order.
	Buffers []Buffer
	Inputs  int
	// Kept are the values that outlive the plan: the roots, and whatever else is stored and can
	// still be asked for. All other buffers are temporary.
	Kept []Kept
}

// Buffer is memory that a plan uses.
type Buffer struct {
	Bytes int
	// LastUse is the last launch that reads or writes it.
	LastUse int
}

// Kept says which buffer holds the value of a node, by its place in the graph.
type Kept struct{ Node, Buffer int }

// Plan fuses and lowers the outline. It panics with an [ir.Refusal] if a value is too large for the target.
func (o *Outline) Plan(target *codegen.Target) *Plan {
	items := o.itemize(target)
	findRegions(items)
	storeWhatPays(items, target)
	fitToBudgets(items, target)
	leaveLazy(items, o)

	plan, b := &Plan{}, &codegen.Builder{Target: target}
	var kernels []*kernel
	for _, it := range items {
		if it.is(isInput) {
			it.Buffer = b.NewValue(it.DType, it.Shape...).Buffer
			plan.Inputs++
		} else if it.kernel != nil {
			kernels = append(kernels, it.kernel)
		}
	}
	for _, k := range inProgramOrder(kernels) {
		k.lower(b)
	}
	plan.Launches, plan.Buffers, plan.Kept = b.Launches, lifetimes(b), keptOf(items)
	return plan
}

// leaveLazy drops the kernel of an optional root that is better computed along with what follows it.
func leaveLazy(items []*item, o *Outline) {
	for _, it := range items {
		if !it.is(isOptional) || it.kernel == nil || o.nodes[it.node].uses > 0 {
			continue
		}
		largestRead := 0
		for _, in := range it.kernel.store.bindings.reads {
			largestRead = max(largestRead, in.Size)
		}
		if it.kernel.anchor != nil || it.isView() || it.Size > largestRead {
			it.stored, it.kernel = false, nil
		}
	}
}

// inProgramOrder sorts kernels as their values were made. That frees memory as early as running each
// operation at once would have.
func inProgramOrder(kernels []*kernel) []*kernel {
	places := make([]int, len(kernels))
	for i := range places {
		places[i] = i
	}
	order.Sort(places, func(a, b int) int {
		return cmp.Or(cmp.Compare(kernels[a].root.serial, kernels[b].root.serial), a-b)
	})
	sorted := make([]*kernel, len(kernels))
	for i, place := range places {
		sorted[i] = kernels[place]
	}
	return sorted
}

func (k *kernel) lower(b *codegen.Builder) {
	root := k.root
	if k.anchor == nil {
		out := b.NewValue(root.DType, root.Shape...)
		b.Anchor = nil
		b.Map(&root.Value, out)
		root.Buffer = out.Buffer
		return
	}
	var results []*codegen.Result
	if root.results == nil {
		results = append(results, &codegen.Result{Out: b.NewValue(root.DType, root.Shape...), Root: &root.Value, Anchor: &k.anchor.Value})
	}
	for _, it := range root.results {
		var result *codegen.Result
		if it.stored {
			result = codegen.Into(b.NewValue(it.DType, it.Shape...))
			it.Buffer = result.Out.Buffer
		}
		results = append(results, result)
	}
	b.Anchor = &k.anchor.Value
	k.anchor.launched.Lower(b, &k.anchor.Value, results)
	if root.results == nil {
		root.Buffer = results[0].Out.Buffer
	}
}

func lifetimes(b *codegen.Builder) []Buffer {
	buffers := make([]Buffer, len(b.Buffers))
	for i, launch := range b.Launches {
		for _, list := range [...][]*codegen.Buffer{launch.Reads, launch.Writes} {
			for _, buffer := range list {
				buffers[buffer.ID].LastUse = i
			}
		}
	}
	for id, buffer := range b.Buffers {
		buffers[id].Bytes = buffer.Bytes
	}
	return buffers
}

// keptOf finds the stored values that something outside the graph can still reach, through the values
// that stay lazy.
func keptOf(items []*item) (kept []Kept) {
	for i := len(items) - 1; i >= 0; i-- {
		it := items[i]
		switch {
		case it.roles == 0 || it.is(isInput) || it.isResult() && !it.stored:
		case it.stored && it.results != nil:
		case it.stored && it.node != inDefinition && !it.staysPacked():
			kept = append(kept, Kept{Node: it.node, Buffer: it.Buffer.ID})
		default:
			for _, in := range it.inputs {
				in.roles |= isHeld
			}
		}
	}
	return kept
}
