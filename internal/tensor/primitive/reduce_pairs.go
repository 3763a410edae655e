package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed reduce_pairs.wgsl
var reducePairsText string

var reducePairsTemplate = &codegen.Template{Name: "reduce pairs", Text: reducePairsText}

// shortPairs is a comparison of all pairs, as in pairs.go, whose vectors are so short that its sums are fused
// into a reduction. Taken one pair at a time, each multiplication would need two loads.
type shortPairs struct {
	// sums has the comparisons, and fold is its primitive.
	sums *codegen.Value
	fold shortFold
	// own has a vector for each result, and other one for each place along the reduction's axis.
	own, other *codegen.Value
	// rows is how many neighbouring results share the other vectors.
	rows int
	// compare is the WGSL that adds the comparison of a and b to sum.
	compare string
}

// shortPairsIn returns nil unless x is an elementwise function of such sums, and g reduces over one of the two sets.
func shortPairsIn(x *codegen.Value, g Grouping, target *codegen.Target) *shortPairs {
	const lookThrough, leastRows, leastLength = 8, 64, 4
	p := &shortPairs{sums: shortFoldIn(x, lookThrough)}
	if p.sums == nil || g.Length < leastLength || target.IsCPU() {
		return nil
	}
	p.fold = p.sums.Op.(shortFold)
	if p.fold.fold != Sum || p.fold.Inner != 1 || p.sums.DType != ir.F32 {
		return nil
	}
	var sides []*codegen.Value
	sides, p.compare = comparedSides(p.sums.Inputs[0])
	// Each comparison is symmetric, so either side may be the results' own.
	for first := range sides {
		p.own, p.other = sides[first], sides[1-first]
		depth := p.fold.Length
		if g.Inner == 1 {
			p.rows = copiesAt(p.other, g.Length*depth)
		} else if p.rows = g.Inner; copiesAt(p.other, depth)%g.Inner != 0 {
			continue
		}
		if p.rows >= leastRows && copiesAt(p.own, g.Inner*depth)%g.Length == 0 {
			return p
		}
	}
	return nil
}

// shortFoldIn finds a short fold that is fused into v, and read in place.
func shortFoldIn(v *codegen.Value, depth int) *codegen.Value {
	if v.Buffer != nil || depth == 0 {
		return nil
	}
	if _, found := v.Op.(shortFold); found {
		return v
	}
	op, isFused := v.Op.(codegen.Fused)
	for i, in := range v.Inputs {
		if v.Alias || isFused && op.Access(v, i) == codegen.InPlace {
			if fold := shortFoldIn(in, depth-1); fold != nil {
				return fold
			}
		}
	}
	return nil
}

// comparedSides returns the two values of which terms are the products, the gaps or the squared gaps, or else nil.
func comparedSides(terms *codegen.Value) (sides []*codegen.Value, compare string) {
	if terms.Buffer != nil || terms.Op != Mul && terms.Op != Abs {
		return nil, ""
	}
	gaps := terms.Inputs[0]
	isGap := gaps.Op == Sub && gaps.Buffer == nil
	switch {
	case terms.Op == Mul && gaps != terms.Inputs[1]:
		return terms.Inputs, "fma(a, b, sum)"
	case terms.Op == Mul && isGap:
		return gaps.Inputs, addSquaredGap
	case isGap:
		return gaps.Inputs, addGap
	}
	return nil, ""
}

// copiesAt is how many times v repeats each block of stride elements before the next, by broadcasting.
func copiesAt(v *codegen.Value, stride int) int {
	op, isView := v.Op.(*view)
	if !isView {
		return 1
	}
	copies, block := 1, 1
	for axis := len(v.Shape) - 1; axis >= 0; axis-- {
		switch size := v.Shape[axis]; {
		case block < stride:
			block *= size
		case block == stride && (size == 1 || op.from[axis] == repeated):
			copies *= size
		default:
			return copies
		}
	}
	return copies
}

// lowerPairs is [reductionPass.lowerOnGPU] for such a reduction.
func (p reductionPass) lowerPairs(b *codegen.Builder, x *codegen.Value, pairs *shortPairs, results []*codegen.Result) (sums *codegen.Value) {
	const leastSpan, rowsAThread = 32, 4
	threads, depth, deep := b.Target.Threads/2, pairs.fold.Length, pairs.fold.turns()
	groups, batches := codegen.CeilDiv(pairs.rows, rowsAThread*threads), p.Outer*p.Inner/pairs.rows
	spans := max(min(busyGroups/(groups*batches), p.Length/leastSpan), codegen.CeilDiv(p.Length, maxSerial))
	p.span = codegen.CeilDiv(p.Length, spans)

	k := b.NewKernel()
	// The functions take a batch and a row, and the loaders the places of the terms.
	dims := codegen.Dims{p.Outer, p.Length, depth}
	place, own, other := "batch * given.rows + row, 0u", "batch * given.rows + row, 0u", "batch * given.rows, vector"
	if p.Inner > 1 {
		dims = codegen.Dims{p.Outer * p.Length, p.Inner, depth}
		place, own, other = "batch, row", "batch * given.length, row", "batch * given.length + vector, 0u"
	}
	k.Loader("loadOwnTerm", pairs.own, dims)
	k.Loader("loadOtherTerm", pairs.other, dims)
	k.Finisher("finish", x, pairs.sums, codegen.Dims(p.whole()))
	k.Write(`fn placeOf(batch: u32, row: u32) -> vec2u { return vec2u($0); }
fn loadOwn(batch: u32, row: u32, at: u32) -> f32 { return loadOwnTerm($1, at); }
fn loadOther(batch: u32, vector: u32, at: u32) -> f32 { return loadOtherTerm($2, at); }
fn compare(a: f32, b: f32, sum: f32) -> f32 { return $3; }
`, place, own, other, pairs.compare)
	sums = p.writeFold(b, k, x, results)
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{reducePairsTemplate},
		Threads:   threads,
		Groups:    [3]int{groups, p.spans(), batches},
		Defines:   []codegen.Parameter{codegen.Int("ROWS", rowsAThread), codegen.Int("DEEP", deep), codegen.Int("QUADS", codegen.CeilDiv(deep, 4))},
		Sizes: []codegen.Parameter{
			codegen.Int("rows", pairs.rows), codegen.Int("length", p.Length), codegen.Int("depth", depth), codegen.Int("span", p.span),
		},
	})
	return sums
}
