package primitive

import (
	"strconv"

	"example.com/weft/internal/tensor/codegen"
)

// maxShortFold is the longest axis that is folded by a loop inside another kernel.
const maxShortFold = 16

// isShort leaves out a fold with few results: that is quick in any case, and shares its shader with all lengths.
func (p *reduction) isShort() bool {
	const manyResults = 64
	return p.Length <= maxShortFold && p.Outer*p.Inner >= manyResults && !p.exact
}

// shortFold is a reduction that is computed where it is needed, so that neither it nor its input is stored.
type shortFold struct{ differentiableReduction }

// Cost keeps the loop out of the templates that repeat their loads most, and bounds the turns of nested ones.
func (p shortFold) Cost(*codegen.Value) int { return 44 + 6*p.turns() }

func (shortFold) Access(*codegen.Value, int) codegen.Access { return codegen.Moved }

// turns is in the shader's text, so that a compiler can overlap the loads. Rounding it up lets lengths share shaders.
func (p shortFold) turns() int {
	if p.Length <= 4 {
		return p.Length
	}
	return roundUp(p.Length, 4)
}

func (p shortFold) Emit(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) string {
	x := v.Inputs[0]
	code, source := p.fold.on(x.DType), codegen.NewIndex()
	source.Add(k.Digit(at, p.Inner, p.Outer), p.Length*p.Inner)
	source.Add(k.Digit(at, 1, p.Inner), 1)

	sum, turn := k.Var(code.identity), k.NewName()
	k.Write("  for (var $0 = 0u; $0 < $1u; $0++) {\n", turn, strconv.Itoa(p.turns()))
	place, combined := turn, code.follow
	if p.Length > 4 {
		place = k.Let("min($0, $1)", turn, k.Number(p.Length-1))
		combined = "select(a, " + combined + ", at == " + turn + ")"
	}
	source.Add([]codegen.Term{{Factor: 1, Name: place, Bound: p.Length}}, p.Inner)
	element := k.Element(x, source)
	k.Write("  { let x = $0; let at = $1; let a = $2; let b = $3; $2 = $4; }\n  }\n", element, place, sum, code.lift, combined)
	result := k.Var(v.DType.Format().Computed + "()")
	k.Write("  { let s = $0; $1 = $2; }\n", sum, result, code.lower)
	return result
}
