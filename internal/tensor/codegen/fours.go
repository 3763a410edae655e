package codegen

// These let a template take four neighbours along the last axis at a time, whatever its length. They use
// quads where the length allows, and otherwise the last four of a row are cut short.

// FourLoader defines a function that gives elements 4*k to 4*k + 3 as a vec4. Past the end it repeats the last.
func (k *Kernel) FourLoader(name string, v *Value, dims Dims) {
	if dims[2]%4 == 0 {
		k.QuadLoader(name+"One", v, dims)
	} else {
		k.Loader(name+"At", v, dims)
		k.Write("fn $0One(i: u32, j: u32, k: u32, lane: u32) -> $1 { return $0At(i, j, min(4u * k + lane, $2)); }\n",
			name, v.DType.Format().Computed, k.Number(dims[2]-1))
	}
	k.Write("fn $0(i: u32, j: u32, k: u32) -> vec4<$1> {\n"+
		"  return vec4($0One(i, j, k, 0u), $0One(i, j, k, 1u), $0One(i, j, k, 2u), $0One(i, j, k, 3u));\n}\n",
		name, v.DType.Format().Computed)
}

// FourStorer defines a function that takes such a vec4 of the result's anchor.
func (k *Kernel) FourStorer(name string, r *Result, dims Dims) {
	if dims[2]%4 == 0 {
		k.QuadStorer(name, r, dims)
		return
	}
	k.Storer(name+"At", r.Anchor.DType, r, dims)
	k.Write("fn $0(i: u32, j: u32, k: u32, values: vec4<$1>) {\n"+
		"  for (var lane = 0u; lane < 4u; lane++) { // unroll\n"+
		"    if (4u * k + lane < $2) { $0At(i, j, 4u * k + lane, values[lane]); }\n  }\n}\n",
		name, r.Anchor.DType.Format().Computed, k.Number(dims[2]))
}
