package graph

import (
	"slices"

	"example.com/weft/internal/engine"
)

// The planner decides which nodes get a buffer. A kernel has a root, whose value it stores. It may have
// an anchor, a reduction or matmul whose result flows into the root element by element. All else that
// it needs is either fused into it or computed first.

// planNotes are what one walk of the graph has noted on a node. They hold while epoch is the walk's.
type planNotes struct {
	epoch int
	// claims counts the uses by nodes that this kernel alone computes.
	claims  int
	reached bool
	// hides reports whether an anchor could be found below the node.
	hides bool
	// leaves are the buffers that a kernel reads for the node.
	leaves []*Node
}

// Value, inside Do, computes n and returns its buffer, which lasts as long as n is held.
func (g *Graph) Value(n *Node) *engine.Buffer {
	if n.graph != g {
		g.Refuse("a tensor of shape %v is on another device", n.shape)
	}
	g.compute(g.borrow(n))
	return n.buffer
}

// Snapshot is Value for a read-only buffer that the caller must dispose.
func (g *Graph) Snapshot(n *Node) *engine.Buffer {
	snapshot, err := g.stream.Snapshot(g.op, g.Value(n))
	g.must(err)
	return snapshot
}

func (n *Node) operands() []*Node {
	if n.kind == reshape {
		return n.in[:1]
	}
	return n.in
}

func (n *Node) needsKernel() bool { return n.buffer == nil && n.kind > take }

// inPlace reports whether each element comes from the inputs' elements at the same flat index.
func (n *Node) inPlace() bool { return n.buffer == nil && (n.kind == element || n.kind == reshape) }

func (n *Node) canAnchor() bool {
	return n.buffer == nil && (n.kind == reduce || n.kind == matmul || n.kind == normalize || n.kind == fourier)
}

// region lists the nodes that root reaches in place, each after its inputs.
func (g *Graph) region(root *Node) (nodes []*Node) {
	g.epoch++
	var visit func(n *Node)
	visit = func(n *Node) {
		if n.plan.epoch == g.epoch {
			return
		}
		n.plan = planNotes{epoch: g.epoch, hides: n.canAnchor()}
		if n.inPlace() {
			for _, in := range n.operands() {
				if in.kind != constant {
					visit(in)
					n.plan.hides = n.plan.hides || in.plan.hides
				}
			}
		}
		nodes = append(nodes, n)
	}
	visit(root)
	return nodes
}

// prepare computes what root's region cannot fuse, and returns its anchor, if it may have one.
func (g *Graph) prepare(root *Node, mayAnchor bool) (anchor *Node) {
	nodes := g.region(root)
	var first, viewed []*Node
	root.plan.reached = true
	for i := len(nodes) - 1; i >= 0; i-- {
		n := nodes[i]
		own := n == root || n.plan.claims == n.uses
		switch {
		case !n.plan.reached || n.buffer != nil:
		case n.canAnchor() && own && mayAnchor && anchor == nil:
			anchor = n
		case n.needsKernel() || n.plan.hides && !own:
			first = append(first, n)
		case n.inPlace():
			for _, in := range n.operands() {
				in.plan.reached = true
				in.plan.claims += flag(own)
			}
		default:
			viewed = append(viewed, n.in...)
		}
	}
	// Computing one may release the last other hold on the next.
	for _, n := range append(first, viewed...) {
		g.borrow(n)
	}
	for _, n := range first {
		g.compute(n)
	}
	for _, n := range viewed {
		g.prepareOperand(n, n.uses > 1)
	}
	return anchor
}

// cheap is how many operations are worth repeating rather than storing.
const cheap = 6

// prepareOperand readies a node that is read out of place. reread says that its elements are read
// more than once.
func (g *Graph) prepareOperand(n *Node, reread bool) {
	for n.buffer == nil && (n.kind == reshape || n.kind == view || n.kind == shear) {
		reread = reread || n.in[0].uses > 1 || n.in[0].size*cheap < n.size && n.size > 1<<16
		n = n.in[0]
	}
	// What ends in an anchor costs that anchor's kernel nothing.
	if g.region(n); n.plan.hides || reread && n.within(cheap) < 0 {
		g.compute(n)
	} else {
		g.prepare(n, false)
	}
}

// within returns what is left of a budget after the operations that fusing n takes, or less than 0.
func (n *Node) within(budget int) int {
	if n.buffer != nil || n.kind > take || n.kind < element {
		return budget
	}
	budget -= flag(n.kind != reshape)
	for _, in := range n.operands() {
		if budget >= 0 {
			budget = in.within(budget)
		}
	}
	return budget
}

// overflow returns a node to compute first so that a kernel of these nodes reads at most limit
// buffers, or nil if it does already.
func (g *Graph) overflow(nodes []*Node, limit int) (split *Node) {
	g.epoch++
	var visit func(inputs []*Node) []*Node
	visit = func(inputs []*Node) (leaves []*Node) {
		var widest *Node
		for _, n := range inputs {
			if n.kind == constant && n.buffer == nil {
				continue
			}
			if n.plan.epoch != g.epoch {
				n.plan = planNotes{epoch: g.epoch}
				if n.buffer != nil {
					n.plan.leaves = []*Node{n}
				} else if split == nil {
					n.plan.leaves = visit(n.operands())
				}
			}
			if widest == nil || len(n.plan.leaves) > len(widest.plan.leaves) {
				widest = n
			}
			if leaves == nil {
				leaves = slices.Clip(n.plan.leaves)
				continue
			}
			for _, leaf := range n.plan.leaves {
				if !slices.Contains(leaves, leaf) {
					leaves = append(leaves, leaf)
				}
			}
		}
		if len(leaves) > limit && split == nil {
			split = widest
		}
		return leaves
	}
	visit(nodes)
	return split
}

// compute gives a held node its buffer.
func (g *Graph) compute(root *Node) {
	if root.buffer != nil {
		return
	}
	defer g.dropTemporaries(len(g.temporary))
	if root.kind == reshape {
		root.settleOn(g.Snapshot(root.in[0]))
		return
	}
	anchor := g.plan(root)
	out := g.blank(root.dtype, root.shape...)
	if root.size == 0 {
		g.must(g.stream.Clear(out.buffer))
	} else {
		g.run(out, root, anchor)
	}
	buffer := out.buffer
	out.buffer = nil
	root.settleOn(buffer)
}

// plan computes what root's kernel cannot fuse, and returns the node whose kind that kernel is of, or
// nil for an elementwise one.
func (g *Graph) plan(root *Node) (anchor *Node) {
	// Beside its inputs, a kernel binds up to two results and a table.
	limit := g.device.Info().Limits.MaxStorageBuffersPerShaderStage - 1 - 2*flag(root.kind > normalize)
	for {
		if anchor = root; !root.needsKernel() {
			anchor = g.prepare(root, true)
		}
		if anchor != nil {
			for _, in := range anchor.in {
				if anchor.exact || anchor.kind == sorting || anchor.kind == scatter && anchor.dtype == F32 && in.dtype == F32 {
					// These read their input in several kernels, which must all see the same bits.
					g.computeUnlessView(in)
				}
				g.prepareOperand(in, anchor.kind == matmul)
			}
		}
		split := g.overflow(root.operands(), limit)
		if split == nil {
			return anchor
		}
		g.compute(split)
	}
}

func (g *Graph) computeUnlessView(n *Node) {
	for n.buffer == nil && (n.kind == reshape || n.kind == view || n.kind == shear) {
		n = n.in[0]
	}
	if n.kind > counting {
		g.compute(n)
	}
}

func (n *Node) settleOn(buffer *engine.Buffer) {
	if n.buffer = buffer; len(n.traces) == 0 {
		n.dropInputs(0)
	}
}
