package codegen

// A kernel can see a value as pairs, such as complex numbers: its shape is then some [Dims] and a last axis of 2.
// As with quads, a compiler finds that the two parts are read from one vector.
const part = "part"

// pairIndex is the flat index of (i, j, k, part).
func (d Dims) pairIndex() *Index {
	x := NewIndex()
	x.Add(d.index().terms, 2)
	x.terms = append(x.terms, Term{1, part, 2})
	return x
}

// pairOf returns x / 2, if the remainder is the part.
func pairOf(x *Index) (pair []Term, ok bool) { return quotientOf(x, 2, part) }

func (b *binding) toPairs() { b.element, b.pairs = "vec2<"+b.element+">", true }

// inPair returns the element at an index of a buffer that is bound as pairs.
func (k *Kernel) inPair(b binding, at *Index) string {
	if pair, byPair := pairOf(at); byPair {
		return k.Let("$0[$1]", b.name, k.sum(pair)) + "[part]"
	}
	flat := k.Flat(at)
	return b.name + "[" + flat + " / 2u][" + flat + " % 2u]"
}

// PairLoader is [Kernel.Loader] for pairs of floats.
func (k *Kernel) PairLoader(name string, v *Value, dims Dims) {
	k.Write("fn $0Part(i: u32, j: u32, k: u32, part: u32) -> f32 {\n", name)
	k.Write("  return $0;\n}\n", k.Element(v, dims.pairIndex()))
	k.Write("fn $0(i: u32, j: u32, k: u32) -> vec2f { return vec2f($0Part(i, j, k, 0u), $0Part(i, j, k, 1u)); }\n", name)
}

// PairStorer is [Kernel.Storer] for pairs of floats. It writes each pair at once.
func (k *Kernel) PairStorer(name string, r *Result, dims Dims) {
	stored := r.Out.DType.Format().Stored
	k.Write("fn $0Part(i: u32, j: u32, k: u32, part: u32, value: f32) -> $1 {\n", name, stored)
	k.Write("  return $0;\n}\n", k.afterAnchor(r, dims.pairIndex()))
	out := k.bindResult(r.Out, false)
	k.writes[len(k.writes)-1].toPairs()
	k.Write("fn $0(i: u32, j: u32, k: u32, pair: vec2f) {\n", name)
	k.Write("  $1[$2] = vec2($0Part(i, j, k, 0u, pair.x), $0Part(i, j, k, 1u, pair.y));\n}\n", name, out, k.sum(dims.index().terms))
}
