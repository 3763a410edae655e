package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

type scatterMax struct {
	// exact is as in [reduction].
	exact bool
}

// ScatterMax gives each flat index the greatest of its terms, or NaN, and drops those outside the shape.
// The terms are of 32 bits. An index without any gets 0 if they are u32, and is otherwise undefined.
func ScatterMax(terms, indices *ir.Node, shape []int) *ir.Node {
	if terms.Size == 0 {
		return Full(shape, 0, terms.DType)
	}
	return newLaunched(scatterMax{exact: terms.Traced()}, ir.TypeOf(terms.DType, shape), terms, indices)
}

func (scatterMax) Name() string                       { return "scatterMax" }
func (p scatterMax) AppendParameters(k ir.Key) ir.Key { return k.Bool(p.exact) }

// Ties share the gradient.
func (scatterMax) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	terms, indices := n.Inputs[0], n.Inputs[1]
	hit := Equal.Of(terms, Take(n, indices, 0))
	ties := Maximum.Of(Scatter(Cast(hit, ir.I32), indices, n.Shape), Int(1))
	return Where.Of(hit, Take(Div.Of(of[0], ties), indices, 0), Int(0))
}

func (p scatterMax) Vectorize(n *ir.Node, s Samples) *ir.Node {
	return newLaunched(p, s.Type(n), s.Input(0), s.Indices(1, n.Size))
}

func (p scatterMax) Fusion(v *codegen.Value, _ *codegen.Target) (codegen.Fusion, bool) {
	fusion := codegen.Fusion{Before: 64, Inputs: codegen.Moved, Exact: p.exact, Bindings: 1}
	if v.DType != ir.U32 {
		fusion.After = codegen.MaxCost
	}
	return fusion, true
}

// orderedBits has the WGSL that maps a value x to a u32 in the same order, and that which maps it back.
// Unlike a sort's keys these tell the zeros apart, so that a value which nothing passes keeps its bits.
var orderedBits = [...]struct{ to, from string }{
	ir.U32: {to: "x"},
	ir.I32: {"bitcast<u32>(x) ^ 0x80000000u", "bitcast<i32>(x ^ 0x80000000u)"},
	ir.F32: {
		"select(bitcast<u32>(x) ^ select(0x80000000u, 0xffffffffu, bitcast<i32>(x) < 0), 0xffffffffu, isNaN(x))",
		"fromBits(select(~x, x ^ 0x80000000u, x >= 0x80000000u))",
	},
}

func (scatterMax) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	terms, indices, greatest := v.Inputs[0], v.Inputs[1], results[0].Out
	if v.DType != ir.U32 {
		greatest = b.NewValue(ir.U32, v.Size)
	}
	const converted = "fn load(i: u32, j: u32, k: u32) -> Item {\n  let x = loadOwn(i, j, k);\n  return $0;\n}\n"
	k := b.NewKernel()
	k.Loader("loadOwn", terms, codegen.Dims{1, 1, terms.Size})
	k.Write(converted, orderedBits[v.DType].to)
	k.Loader("loadSlot", indices, codegen.Dims{1, 1, terms.Size})
	scatterIntegers(b, k, scatterTemplate, Max, terms.Size, greatest)
	if v.DType == ir.U32 {
		return
	}
	k = b.NewKernel()
	k.Loader("loadOwn", greatest, codegen.Dims{1, 1, v.Size})
	k.Write(converted, orderedBits[v.DType].from)
	k.Storer("store", v.DType, results[0], codegen.Dims{1, 1, v.Size})
	k.LaunchMap(v)
}
