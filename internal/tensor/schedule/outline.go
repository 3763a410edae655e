package schedule

import (
	"slices"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// Outline is a graph's structure, apart from its nodes.
type Outline struct {
	nodes []outlined
	edges []int32
}

type outlined struct {
	ir.Type
	note
	op     ir.Primitive
	alias  bool
	serial uint64
}

// Outline copies the graph's structure.
func (g *Graph) Outline() *Outline {
	o := &Outline{nodes: make([]outlined, len(g.Nodes)), edges: slices.Clone(g.edges)}
	for i, n := range g.Nodes {
		o.nodes[i] = outlined{Type: n.Type, note: g.notes[i], op: n.Primitive(), alias: n.Alias, serial: n.Serial}
	}
	return o
}

// item is a value, with all that the passes find out about it.
type item struct {
	codegen.Value
	inputs []*item
	// node is the value's place in the graph, or inDefinition.
	node   int
	roles  role
	serial uint64

	// One of these is set, unless the item is an input, a constant, an alias or a result.
	fused    codegen.Fused
	launched codegen.Launched
	fusion   codegen.Fusion
	// results are set for a primitive that has several.
	results []*item

	// stored is set for a value that gets a buffer.
	stored bool
	usage
	placement
}

// inDefinition is the node of a value from inside a composite's definition.
const inDefinition = -1

func (it *item) is(r role) bool { return it.roles&r != 0 }

// itemizer turns an outline into items, and replaces what the target has no kernels for by its definition.
type itemizer struct {
	target *codegen.Target
	// items has each after its inputs.
	items []*item
}

func (o *Outline) itemize(target *codegen.Target) []*item {
	z := itemizer{target: target, items: make([]*item, 0, len(o.nodes))}
	byPlace, edges, constants := make([]*item, len(o.nodes)), o.edges, 0
	for place := range o.nodes {
		n := &o.nodes[place]
		it := &item{Value: codegen.Value{Type: n.Type, Op: n.op, Alias: n.alias}, serial: n.serial, node: inDefinition}
		for _, in := range edges[:n.inputs] {
			it.addInput(byPlace[in])
		}
		edges = edges[n.inputs:]
		_, isConstant := n.op.(*ir.Constant)
		switch {
		case n.roles&isInput != 0:
			it.Op, it.Alias, it.stored = nil, false, true
		case isConstant:
			it.Constant = &codegen.Constant{Index: constants}
			constants++
		}
		holder := z.add(it)
		holder.node, holder.roles = place, n.roles
		byPlace[place] = it
	}
	return z.items
}

func (it *item) addInput(in *item) {
	it.inputs, it.Inputs = append(it.inputs, in), append(it.Inputs, &in.Value)
	// Kernels run in this order, and a redirected node is older than its input.
	it.serial = max(it.serial, in.serial)
}

// add lists an item. It returns the one that would hold its value if that were stored.
func (z *itemizer) add(it *item) (holder *item) {
	holder = it
	switch op := it.Op.(type) {
	case nil, *ir.Constant:
	case ir.Result:
		tuple := it.inputs[0]
		tuple.results = append(tuple.results, it)
	case codegen.Fused:
		it.fused = op
	case codegen.Launched:
		var lowered bool
		if it.fusion, lowered = op.Fusion(&it.Value, z.target); lowered {
			it.launched = op
		} else {
			holder = z.define(it)
		}
	default:
		if !it.Alias {
			holder = z.define(it)
		}
	}
	z.items = append(z.items, it)
	return holder
}

// define lists the items of a composite's definition, and makes the composite an alias of their result.
func (z *itemizer) define(it *item) (holder *item) {
	composite, ok := it.Op.(ir.Composite)
	if !ok {
		panic("schedule: " + it.Op.Name() + " has neither a lowering nor a definition")
	}
	made, standIns := map[*ir.Node]*item{}, make([]*ir.Node, len(it.inputs))
	for i, in := range it.inputs {
		standIns[i] = ir.Stored(in.Type, nil)
		made[standIns[i]] = in
	}
	result := composite.Define(it.Type, standIns)
	defined := z.convert(result, made, it.serial)
	it.Alias, it.inputs, it.Inputs = true, nil, nil
	it.addInput(defined)

	// Aliases are seldom stored, so the value is kept where it is computed.
	for result.Alias {
		result = result.Inputs[0]
	}
	if result.Op == nil {
		return it
	}
	holder = made[result]
	for holder.Alias {
		holder = holder.inputs[0]
	}
	holder.Defines = append(holder.Defines, it.Op.Name())
	return holder
}

func (z *itemizer) convert(n *ir.Node, made map[*ir.Node]*item, serial uint64) *item {
	if it := made[n]; it != nil {
		return it
	}
	it := &item{Value: codegen.Value{Type: n.Type, Op: n.Primitive(), Alias: n.Alias}, serial: serial, node: inDefinition}
	for _, in := range n.Inputs {
		it.addInput(z.convert(in, made, serial))
	}
	if made[n] != nil {
		// It is a result, and came with its tuple.
		return made[n]
	}
	if c := n.Constant(); c != nil {
		it.Constant = &codegen.Constant{Index: codegen.Fixed, Bits: c.Bits(c.Value, n.DType)}
	}
	made[n] = it
	z.add(it)
	if tuple, ok := n.Op.(*ir.Tuple); ok {
		for _, result := range tuple.Results {
			z.convert(result, made, serial)
		}
	}
	return it
}
