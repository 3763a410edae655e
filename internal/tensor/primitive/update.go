package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

type update struct{ ir.NoParameters }

// Update is x with values, of the same type, in place of a block. See [DynamicSlice] for the offsets.
func Update(x, values, offsets *ir.Node) *ir.Node {
	if values.Size == 0 {
		return x
	}
	return newFused(update{}, x.Type, x, values, offsets)
}

// UpdateOperands returns what a node that has no value yet was made from, if it is an [Update] of one block.
func UpdateOperands(n *ir.Node) (x, values, offset *ir.Node, ok bool) {
	if _, ok := n.Op.(update); !ok || n.Inputs[2].Size > 1 {
		return nil, nil, nil, false
	}
	return n.Inputs[0], n.Inputs[1], n.Inputs[2], true
}

func (update) Name() string { return "update" }

func (update) Gradient(n *ir.Node, input int, of []*ir.Node) *ir.Node {
	g, block, offsets := of[0], n.Inputs[1].Shape, n.Inputs[2]
	if input == 0 {
		return Update(g, Full(block, 0, g.DType), offsets)
	}
	return DynamicSlice(g, offsets, block, 0)
}

func (update) Vectorize(_ *ir.Node, s Samples) *ir.Node {
	return Update(s.Input(0), s.Input(1), s.offsets(2))
}

func (update) Cost(*codegen.Value) int { return 8 }

func (update) Access(v *codegen.Value, input int) codegen.Access {
	if input == 0 {
		return codegen.InPlace
	}
	return accessOfSmallInput(v)
}

// Emit counts from the block's first element. That gives places within the block along every axis for
// the block's elements alone: before it, the count wraps around or borrows from another axis.
func (update) Emit(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) string {
	x, values, offset := v.Inputs[0], v.Inputs[1], emitOffset(k, v, v.Inputs[2], at)
	rest := k.Let("$0 - bitcast<u32>($1)", k.Flat(at), offset)
	inside, index, stride := k.Let("$0 >= 0", offset), "0u", 1
	axes := blockAxes(v.Shape, values.Shape)
	for i, axis := range axes {
		place := rest
		if i < len(axes)-1 {
			size := k.Number(axis.whole)
			rest = k.Let("$0 / $1", rest, size)
			place = k.Let("$0 - $1 * $2", place, rest, size)
		}
		inside = k.Let("$0 & ($1 < $2)", inside, place, k.Number(axis.block))
		index = k.Let("$0 + $1 * $2", index, place, k.Number(stride))
		stride *= axis.block
	}
	source := codegen.NewIndex(codegen.Term{Factor: 1, Name: k.Let("select(0u, $0, $1)", index, inside), Bound: values.Size})
	return k.Let("select($0, $1, $2)", k.Element(x, at), k.Element(values, source), inside)
}

// patch is outside every transform, and so needs none of their rules.
type patch struct{ ir.NoParameters }

// Patch is the part of an [Update] that changes: its kernel writes only the block. Whoever computes it
// must give it memory that holds the rest.
func Patch(t ir.Type, values, offset *ir.Node) *ir.Node {
	return ir.NewUntraced(patch{}, t, values, offset)
}

func (patch) Name() string { return "patch" }

func (patch) Fusion(*codegen.Value, *codegen.Target) (codegen.Fusion, bool) {
	return codegen.Fusion{Before: codegen.MaxCost / 2, Inputs: codegen.Moved}, true
}

func (patch) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	k, values := b.NewKernel(), v.Inputs[0]
	k.Loader("load", values, codegen.Dims{1, 1, values.Size})
	k.Loader("loadOffset", v.Inputs[1], codegen.Dims{1, 1, 1})
	k.Storer("storeInWhole", v.DType, results[0], codegen.Dims{1, 1, v.Size})
	k.Write("fn store(i: u32, j: u32, k: u32, value: Item) {\n  let offset = loadOffset(0u, 0u, 0u);\n")
	place := placeOfBlock(k, codegen.NewIndex(codegen.Term{Factor: 1, Name: "k", Bound: values.Size}), v.Shape, values.Shape)
	k.Write("  if (offset >= 0) { storeInWhole(0u, 0u, u32(offset) + $0, value); }\n}\n", k.Flat(place))
	k.LaunchMap(values)
}
