package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed reduce.wgsl
var reduceText string

var reduceTemplate = &codegen.Template{Name: "reduce", Text: reduceText}

// Fold says how a reduction combines its elements. Sums and products take a type that is its own
// [ir.Format.Summed].
type Fold uint8

// The folds.
const (
	Sum Fold = iota
	Product
	Max    // NaN counts as the greatest value
	ArgMax // the first place of Max
	// mergeArgMax takes what ArgMax found in parts of the axis.
	mergeArgMax
)

// folding is a fold's WGSL.
type folding struct {
	name string
	// sum is the type that is folded, or "" for the elements' own.
	sum, identity, combine string
	// lift makes a sum of x, the element at place at, and lower makes a result of a sum s.
	lift, lower string
	// byKey is set if the elements are compared through keys, which order as they do with NaN above all.
	byKey bool
}

var foldings = [...]folding{
	Sum:     {name: "sum", identity: "Sum()", combine: "a + b", lift: "x", lower: "s"},
	Product: {name: "prod", identity: "Sum(1)", combine: "a * b", lift: "x", lower: "s"},
	Max:     {name: "max", sum: "u32", identity: "0u", combine: "max(a, b)", lift: "key(x)", lower: "ofKey(s)", byKey: true},
	ArgMax: {
		name: "argmax", sum: "vec2u", identity: "vec2u(0u, 0xffffffffu)", combine: "firstGreatest(a, b)",
		lift: "vec2u(key(x), at)", lower: "i32(s.y)", byKey: true,
	},
	mergeArgMax: {sum: "vec2u", identity: "vec2u(0u, 0xffffffffu)", combine: "firstGreatest(a, b)", lift: "x", lower: "i32(s.y)"},
}

// reduction folds the middle axis of a grouping. Its node has any shape with the right size.
type reduction struct {
	Grouping
	fold Fold
	// exact has the input computed once and kept. The gradient of a maximum compares the input with
	// the result, and the same operations may round differently in another kernel.
	exact bool
}

// Over folds some axes of x, where nil means all.
func (f Fold) Over(x *ir.Node, axes []int, keepDims bool) *ir.Node {
	chosen := x.Axes(axes)
	shape := make([]int, 0, len(x.Shape))
	for axis, size := range x.Shape {
		if !chosen[axis] {
			shape = append(shape, size)
		} else if keepDims {
			shape = append(shape, 1)
		}
	}
	order, grouping := Group(x.Shape, chosen)
	if order != nil {
		x = Transpose(x, order)
	}
	return f.along(x, grouping, shape)
}

// Group sees the chosen axes of a shape as one. If they are apart, order says how to bring them together.
func Group(shape []int, chosen []bool) (order []int, g Grouping) {
	// The axes after the last chosen one stay innermost, so that memory is still read in order.
	end := len(shape)
	for end > 0 && !chosen[end-1] {
		end--
	}
	g = Grouping{Outer: 1, Length: 1, Inner: ir.Product(shape[end:])}
	apart := false
	for axis, size := range shape[:end] {
		if chosen[axis] {
			g.Length *= size
		} else {
			g.Outer *= size
			apart = apart || axis > 0 && chosen[axis-1]
		}
	}
	if !apart {
		return nil, g
	}
	var outer, middle, inner []int
	for axis := range shape {
		switch {
		case chosen[axis]:
			middle = append(middle, axis)
		case axis < end:
			outer = append(outer, axis)
		default:
			inner = append(inner, axis)
		}
	}
	return ir.Join(outer, middle, inner), g
}

func (f Fold) along(x *ir.Node, g Grouping, shape []int) *ir.Node {
	t, op := ir.TypeOf(x.DType, shape), &reduction{Grouping: g, fold: f}
	switch {
	case g.Length == 0 && f == Sum:
		return Full(shape, 0, x.DType)
	case g.Length == 0 && f == Product:
		return Full(shape, 1, x.DType)
	case g.Length == 0:
		ir.Refuse("an axis without elements has no maximum or minimum")
	case g.Length == 1 && (f == Sum || f == Product):
		return Reshape(x, shape)
	case f == ArgMax:
		t.DType = ir.I32
	case f == Max:
		op.exact = x.Traced()
	}
	return op.of(x, t)
}

func (p *reduction) of(x *ir.Node, t ir.Type) *ir.Node {
	if p.fold == Product {
		return newComposite(product{p}, t, x)
	}
	return newLaunched(differentiableReduction{p}, t, x)
}

// keeping folds x, and gives the result three axes so that it broadcasts against the grouping.
func (f Fold) keeping(x *ir.Node, g Grouping) *ir.Node { return f.along(x, g, g.folded()) }

func (p *reduction) Name() string { return foldings[p.fold].name }

func (p *reduction) AppendParameters(k ir.Key) ir.Key {
	return p.Grouping.AppendParameters(k).Bool(p.exact)
}

func (p *reduction) Vectorize(n *ir.Node, s Samples) *ir.Node {
	batched := &reduction{Grouping: s.Grouping(p.Grouping), fold: p.fold, exact: p.exact}
	return batched.of(s.Input(0), s.Type(n))
}

// differentiableReduction is any but a product.
type differentiableReduction struct{ *reduction }

func (p differentiableReduction) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	x, g := n.Inputs[0], Reshape(of[0], p.folded())
	switch p.fold {
	case Sum:
		return Reshape(BroadcastTo(g, p.whole()), x.Shape)
	case Max:
		// Ties share the gradient.
		hit := Equal.Of(Reshape(x, p.whole()), Reshape(n, p.folded()))
		ties := Sum.keeping(Cast(hit, ir.I32), p.Grouping)
		return Reshape(Where.Of(hit, Div.Of(g, ties), Int(0)), x.Shape)
	}
	panic("primitive: " + p.Name() + " has no gradient")
}

// product has its derivatives from a definition that never divides, so they are right at 0 too.
type product struct{ *reduction }

func (p product) Define(t ir.Type, inputs []*ir.Node) *ir.Node {
	x := Reshape(inputs[0], p.whole())
	for x.Shape[1] > 1 {
		half := codegen.CeilDiv(x.Shape[1], 2)
		second := Shear{Axis: 1, Size: half, Step: 1, Offset: half, Fill: 1}
		x = Mul.Of(Part(x, 1, 0, half), second.Of(x))
	}
	return Reshape(x, t.Shape)
}

func (p *reduction) Fusion(*codegen.Value, *codegen.Target) (codegen.Fusion, bool) {
	return codegen.Fusion{Before: codegen.MaxCost, After: codegen.MaxCost, Inputs: codegen.Moved, Exact: p.exact}, true
}

func (p *reduction) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	lowerReduction(b, p.fold, v.Inputs[0], p.Grouping, results[0])
}

// lowerReduction folds the axis in one pass, or if that would leave the GPU idle, first in spans.
func lowerReduction(b *codegen.Builder, fold Fold, x *codegen.Value, g Grouping, result *codegen.Result) {
	// Along memory, a thread takes 8 elements or more. Across it, 32 neighbours take one each.
	threadBits := codegen.CeilLog(b.Target.Threads)
	laneBits := min(codegen.CeilLog(codegen.CeilDiv(g.Length, 8)), threadBits-min(codegen.CeilLog(g.Inner), 5))
	lanes := 1 << laneBits
	groups := codegen.CeilDiv(g.Outer*g.Inner, b.Target.Threads/lanes)
	spans := max(min(busyGroups/groups, g.Length/(32*lanes)), codegen.CeilDiv(g.Length, maxSerial*lanes))
	if spans < 4 && g.Length <= maxSerial*lanes {
		spans = 1
	}
	pass := reductionPass{Grouping: g, fold: fold, laneBits: laneBits, span: roundUp(codegen.CeilDiv(g.Length, spans), 8*lanes)}
	if pass.spans() == 1 {
		pass.lower(b, x, result)
		return
	}
	dtype := result.Anchor.DType
	if fold == ArgMax || fold == mergeArgMax {
		fold, dtype = mergeArgMax, ir.KeyAndPlace
	}
	partial := b.NewValue(dtype, g.Outer, pass.spans(), g.Inner)
	pass.lower(b, x, codegen.Into(partial))
	lowerReduction(b, fold, partial, Grouping{g.Outer, pass.spans(), g.Inner}, result)
}

func roundUp(n, multiple int) int { return codegen.CeilDiv(n, multiple) * multiple }

// reductionPass is one run of reduce.wgsl, which gives a result for each span of the axis.
type reductionPass struct {
	Grouping
	fold           Fold
	laneBits, span int
}

func (p reductionPass) spans() int { return codegen.CeilDiv(p.Length, p.span) }

func (p reductionPass) lower(b *codegen.Builder, x *codegen.Value, result *codegen.Result) {
	k, f, resultType := b.NewKernel(), foldings[p.fold], result.Anchor.DType
	item := x.DType.Format().Computed
	reorders := f.sum == "" && x.DType.IsFloat()
	if f.sum == "" {
		f.sum = item
	}
	if f.byKey {
		k.Keys(x.DType, false)
	}
	if resultType == ir.KeyAndPlace {
		f.lower = "s"
	}
	k.Write("alias Sum = $0;\n", f.sum)
	k.Write("fn identity() -> Sum { return $0; }\n", f.identity)
	k.Write("fn combine(a: Sum, b: Sum) -> Sum { return $0; }\n", f.combine)
	k.Write("fn lift(x: $0, at: u32) -> Sum { return $1; }\n", item, f.lift)
	k.Write("fn lower(s: Sum) -> $0 { return $1; }\n", resultType.Format().Computed, f.lower)
	k.Loader("load", x, codegen.Dims{p.Outer, p.Length, p.Inner})
	items, threads := k.Items(8, 4, 16, 1), b.Target.Threads
	k.Storer("store", resultType, result, codegen.Dims{p.Outer, p.spans(), p.Inner})

	variant := func(i int) codegen.Variant {
		return codegen.Variant{
			Templates: []*codegen.Template{reduceTemplate},
			Threads:   threads,
			Groups:    [3]int{codegen.CeilDiv(p.Outer*p.Inner, threads>>p.laneBits), p.spans(), 1},
			Defines:   []codegen.Parameter{codegen.Int("ITEMS", items[i])},
			Sizes: []codegen.Parameter{
				codegen.Int("results", p.Outer*p.Inner),
				codegen.Int("length", p.Length),
				codegen.Int("inner", p.Inner),
				codegen.Int("laneBits", p.laneBits),
				codegen.Int("span", p.span),
			},
		}
	}
	k.LaunchBest(codegen.Variants{Count: len(items), Variant: variant, Work: x.Size, Shape: p.whole(), Reorders: reorders})
}
