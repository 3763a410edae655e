package linalg

import "example.com/weft/internal/tensor/codegen"

// update takes a product from a part of some matrices, in place. update.wgsl says what the fields mean.
type update struct {
	top, bottom, left int
	begin, end        int
	symmetric         bool
}

// launch takes a square left operand, and a right one of rest's size. It does nothing if there are no rows.
func (u update) launch(b *codegen.Builder, rest, left, right *codegen.Value) {
	if u.top == u.bottom {
		return
	}
	const tile = 64
	dims := dimsOf(rest)
	k := b.NewKernel()
	k.Loader("loadLeft", left, codegen.Dims{dims[0], dims[1], dims[1]})
	k.Loader("loadRight", right, dims)
	k.Workspace("rest", rest)
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{updateTemplate},
		Threads:   128,
		Groups:    [3]int{codegen.CeilDiv(dims[2]-u.left, tile), codegen.CeilDiv(u.bottom-u.top, tile), dims[0]},
		Defines:   []codegen.Parameter{codegen.Flag("SYMMETRIC", u.symmetric), codegen.Flag("LEFT_ALONG_K", !u.symmetric && !left.Transposed())},
		Sizes: []codegen.Parameter{
			codegen.Int("rows", dims[1]),
			codegen.Int("columns", dims[2]),
			codegen.Int("top", u.top),
			codegen.Int("bottom", u.bottom),
			codegen.Int("left", u.left),
			codegen.Int("begin", u.begin),
			codegen.Int("end", u.end),
		},
	})
}
