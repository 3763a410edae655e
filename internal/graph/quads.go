package graph

import "strconv"

// A kernel can see its last axis as quads of four neighbouring elements. Its loader then takes the
// quad as k, and a lane from 0 to 3. Once the four calls are inlined, a compiler finds that they read
// the same vec4, and that most of their index arithmetic is the same.
const lane = "lane"

// overQuads is the flat index of (i, j, 4*k + lane) in a shape of three axes.
func overQuads(a, b, c int) *index {
	x := over(a, b, c)
	x.terms = append(x.terms[:len(x.terms)-1], term{4, "k", c / 4}, term{1, lane, 4})
	return x
}

// quadOf returns x / 4, if the remainder is the lane.
func quadOf(x *index) (quad []term, ok bool) {
	for _, t := range x.terms {
		switch {
		case t.name == lane && t.factor == 1:
			ok = true
		case t.factor%4 == 0:
			quad = append(quad, term{t.factor / 4, t.name, t.bound})
		default:
			return nil, false
		}
	}
	return quad, ok
}

// quadLoader is loader by quads. c is a multiple of four.
func (k *kernel) quadLoader(name string, n *Node, a, b, c int) {
	k.write("fn $0(i: u32, j: u32, k: u32, lane: u32) -> $1 {\n", name, n.dtype.register())
	k.write("  return $0;\n}\n", k.value(n, overQuads(a, b, c)))
}

// quadStorer is storer for a vec4 of the anchor. c is a multiple of four.
func (k *kernel) quadStorer(name string, r result, a, b, c int) {
	x, taken := overQuads(a, b, c), r.anchor.dtype.register()
	k.write("fn $0Lane(i: u32, j: u32, k: u32, lane: u32, value: $1) -> $2 {\n", name, taken, storedAs(r.out.dtype))
	k.anchor = r.anchor
	k.write("  return $0($1);\n}\n", storedAs(r.out.dtype), k.value(r.root, x))
	quad, _ := quadOf(x)
	k.write("fn $0(i: u32, j: u32, k: u32, values: vec4<$1>) {\n  out$2[$3] = vec4(", name, taken, strconv.Itoa(len(k.outputs)), k.sum(quad))
	k.write("$0Lane(i, j, k, 0u, values.x), $0Lane(i, j, k, 1u, values.y), $0Lane(i, j, k, 2u, values.z), $0Lane(i, j, k, 3u, values.w));\n}\n", name)
	k.anchor, k.outputs = nil, append(k.outputs, bound{r.out, true})
}
