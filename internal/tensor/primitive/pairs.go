package primitive

import (
	"strings"
	"sync"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// People compare each of some vectors with each of some others by broadcasting, and then summing along the
// last axis. Such a sum is done in tiles, as a product is: otherwise one of the two sides is read across memory.

// asPairs returns the sum along x's last axis in that way, or nil if x is no such comparison.
func asPairs(x *ir.Node, g Grouping, shape []int) *ir.Node {
	if !x.Fresh() || x.DType != ir.F32 || g.Inner != 1 || g.Length != x.Shape[len(x.Shape)-1] || g.Length <= maxShortFold {
		return nil
	}
	sides, squared := x, x.Op == Mul && x.Inputs[0] == x.Inputs[1]
	isGap := (squared || x.Op == Abs) && x.Inputs[0].Op == Sub && x.Inputs[0].Fresh()
	if isGap {
		sides = x.Inputs[0]
	} else if x.Op != Mul {
		return nil
	}
	// Each comparison is symmetric, so either side may have the rows.
	for first := range 2 {
		a, b, p := pairedSides(sides.Inputs[first], sides.Inputs[1-first])
		switch {
		case a == nil:
		case isGap:
			return newComposite(&distances{p, squared}, ir.TypeOf(ir.F32, shape), a, b)
		default:
			return p.Of(a, b, shape)
		}
	}
	return nil
}

// pairedSides takes two broadcast views. If both vary along the first axes, then only the first one, and
// then only the second, it returns them as the inputs of a product, unless that would be too narrow for tiles.
func pairedSides(first, second *ir.Node) (a, b *ir.Node, p Matmul) {
	a, b = unbroadcast(first), unbroadcast(second)
	last := len(first.Shape) - 1
	p = Matmul{Batch: 1, Rows: 1, Depth: first.Shape[last], Columns: 1}
	if a.Shape[last] != b.Shape[last] || a.Shape[last] != p.Depth {
		return nil, nil, p
	}
	for axis, size := range first.Shape[:last] {
		inA, inB := a.Shape[axis] > 1, b.Shape[axis] > 1
		switch {
		case size == 1:
		case inA && inB && p.Rows*p.Columns == 1:
			p.Batch *= size
		case inA && !inB && p.Columns == 1:
			p.Rows *= size
		case inB && !inA:
			p.Columns *= size
		default:
			return nil, nil, p
		}
	}
	const leastSide = 16
	if min(p.Rows, p.Columns) < leastSide {
		return nil, nil, p
	}
	return a, SwapAxes(Reshape(b, []int{p.Batch, p.Columns, p.Depth}), 1, 2), p
}

// unbroadcast gives a size of 1 to each axis along which a view repeats its input.
func unbroadcast(x *ir.Node) *ir.Node {
	op, isView := x.Op.(*view)
	if !isView || !x.Fresh() {
		return x
	}
	shape := ir.Join(x.Shape)
	for axis, own := range op.from {
		if own == repeated {
			shape[axis] = 1
		}
	}
	return viewOf(x.Inputs[0], ir.TypeOf(x.DType, shape), op.from)
}

// distances is a product that sums the gaps between elements, or their squares, in place of their products.
type distances struct {
	product Matmul
	squared bool
}

// These are WGSL, and add the comparison of a and b to sum.
const (
	addGap        = "sum + abs(a - b)"
	addSquaredGap = "fma(a - b, a - b, sum)"
)

var distancesTemplate = sync.OnceValue(func() *codegen.Template {
	return &codegen.Template{Name: "distances", Text: strings.Replace(matmulText, " = fma(", " = addGap(", 1)}
})

func (*distances) Name() string { return "distances" }

func (p *distances) AppendParameters(k ir.Key) ir.Key {
	return p.product.AppendParameters(k).Bool(p.squared)
}

func (p *distances) Define(t ir.Type, inputs []*ir.Node) *ir.Node {
	a, b, g := p.product.broadcasting(inputs)
	gaps := Sub.Of(a, b)
	if p.squared {
		return Sum.along(Square(gaps), g, t.Shape)
	}
	return Sum.along(Abs.Of(gaps), g, t.Shape)
}

func (*distances) Fusion(*codegen.Value, *codegen.Target) (codegen.Fusion, bool) {
	return tileFusion, true
}

func (p *distances) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	sum := addGap
	if p.squared {
		sum = addSquaredGap
	}
	p.product.inSpans(b, results[0], func(span int, result *codegen.Result) {
		if b.Target.IsCPU() {
			p.product.lowerOnCPU(b, sum, v, span, result)
			return
		}
		k := b.NewKernel()
		k.Write("fn addGap(a: vec4f, b: vec4f, sum: vec4f) -> vec4f { return $0; }\n", sum)
		p.product.lowerTiles(b, k, distancesTemplate(), v, span, result)
	})
}
