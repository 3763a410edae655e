package codegen

// A kernel can see its last axis as quads of four neighbouring elements. Its loader then takes the
// quad as k, and a lane from 0 to 3. Once the four calls are inlined, a compiler finds that they read
// the same vec4, and that most of their index arithmetic is the same.
const lane = "lane"

// quadIndex is the flat index of (i, j, 4*k + lane).
func (d Dims) quadIndex() *Index {
	x := d.index()
	x.terms = append(x.terms[:len(x.terms)-1], Term{4, "k", d[2] / 4}, Term{1, lane, 4})
	return x
}

// quadOf returns x / 4, if the remainder is the lane.
func quadOf(x *Index) (quad []Term, ok bool) { return groupOf(x, 4) }

// groupOf returns x / size, if the remainder is the lane.
func groupOf(x *Index, size int) (group []Term, ok bool) { return quotientOf(x, size, lane) }

// quotientOf returns x / size, if the remainder is the named variable.
func quotientOf(x *Index, size int, remainder string) (group []Term, ok bool) {
	for _, t := range x.terms {
		switch {
		case t.Name == remainder && t.Factor == 1:
			ok = true
		case t.Factor%size == 0 && t.Name != remainder:
			group = append(group, Term{t.Factor / size, t.Name, t.Bound})
		default:
			return nil, false
		}
	}
	return group, ok
}

// QuadLoader is [Kernel.Loader] by quads. The last size is a multiple of four.
func (k *Kernel) QuadLoader(name string, v *Value, dims Dims) {
	k.Write("fn $0(i: u32, j: u32, k: u32, lane: u32) -> $1 {\n", name, v.DType.Format().Computed)
	k.Write("  return $0;\n}\n", k.Element(v, dims.quadIndex()))
}

// QuadStorer is [Kernel.Storer] for a vec4 of the anchor. The last size is a multiple of four.
func (k *Kernel) QuadStorer(name string, r *Result, dims Dims) {
	at, taken := dims.quadIndex(), r.Anchor.DType.Format().Computed
	k.Write("fn $0Lane(i: u32, j: u32, k: u32, lane: u32, value: $1) -> $2 {\n", name, taken, r.Out.DType.Format().Stored)
	k.Write("  return $0;\n}\n", k.afterAnchor(r, at))
	quad, _ := quadOf(at)
	k.Write("fn $0(i: u32, j: u32, k: u32, values: vec4<$1>) {\n", name, taken)
	k.Write("  $1[$2] = vec4($0Lane(i, j, k, 0u, values.x), $0Lane(i, j, k, 1u, values.y), "+
		"$0Lane(i, j, k, 2u, values.z), $0Lane(i, j, k, 3u, values.w));\n}\n", name, k.bindResult(r.Out, true), k.sum(quad))
}
