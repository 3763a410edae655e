package tensor_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// einsumByLoops takes a spec with an output and no ellipsis, and visits every combination of places.
func einsumByLoops(spec string, operands []array) array {
	left, output, _ := strings.Cut(spec, "->")
	inputs, labels, sizes := strings.Split(left, ","), "", []int{}
	for i, input := range inputs {
		for axis, label := range input {
			if !strings.ContainsRune(labels, label) {
				labels, sizes = labels+string(label), append(sizes, 1)
			}
			if size := operands[i].shape[axis]; size != 1 {
				sizes[strings.IndexRune(labels, label)] = size
			}
		}
	}
	pick := func(subscripts string, from []int) (picked []int) {
		for _, label := range subscripts {
			picked = append(picked, from[strings.IndexRune(labels, label)])
		}
		return picked
	}
	sums := generate(pick(output, sizes), func([]int) float64 { return 0 })
	generate(sizes, func(at []int) float64 {
		product, flat := 1.0, 0
		for i, input := range inputs {
			product *= operands[i].at(pick(input, at)...)
		}
		for axis, place := range pick(output, at) {
			flat = flat*sums.shape[axis] + place
		}
		sums.data[flat] += product
		return 0
	})
	return sums
}

func TestEinsumSweep(t *testing.T) {
	r := open(t)
	for _, c := range []struct {
		spec, inFull string
		shapes       [][]int
	}{
		{"ij,jk", "ij,jk->ik", [][]int{{2, 3}, {3, 4}}},
		{" b a , A b ", "ba,Ab->Aa", [][]int{{2, 3}, {4, 2}}},
		{"ii", "ii->", [][]int{{3, 3}}},
		{"iji->ij", "", [][]int{{3, 2, 3}}},
		{"iii,ij->j", "", [][]int{{3, 3, 3}, {3, 2}}},
		{"i,j", "i,j->ij", [][]int{{3}, {2}}},
		{",i->i", "", [][]int{{}, {3}}},
		{"...ij,...jk->...ki", "abij,bjk->abki", [][]int{{2, 1, 2, 3}, {4, 3, 2}}},
		{"i...j,j", "iabj,j->abi", [][]int{{2, 3, 1, 4}, {4}}},
		{"...i->i...", "i->i", [][]int{{3}}},
		{"ij,ij->i", "", [][]int{{1, 3}, {2, 1}}},
		{"ij,jk->ik", "", [][]int{{2, 0}, {0, 3}}},
		{"ij,jk->ik", "", [][]int{{0, 1}, {2, 3}}},
		{"bi,bj,bk,ijx->bk", "", [][]int{{2, 3}, {2, 4}, {2, 2}, {3, 4, 2}}},
		{"ab,cd,ef,gh,bc,de,fg,ha->a", "", slices.Repeat([][]int{{2, 2}}, 8)},
	} {
		var operands []array
		for _, shape := range c.shapes {
			operands = append(operands, r.random(shape...))
		}
		if c.inFull == "" {
			c.inFull = c.spec
		}
		r.near(c.spec, tensor.Einsum(c.spec, r.ofAll(operands)...), einsumByLoops(c.inFull, operands))
	}

	large := r.integers(1000, 9000, 3, 3)
	r.exact("integers", tensor.Einsum("ij,jk->ik", r.signed(large), r.signed(large)), einsumByLoops("ij,jk->ik", []array{large, large}))
	r.exact("bool", tensor.Einsum("ij->i", r.of(array{[]int{2, 2}, []float64{1, 1, 0, 0}}).Greater(0)), vector(1, 0))
	f := func(p ...*T) *T { return tensor.Einsum("iij,jk->ki", p...) }
	r.checkGradient("einsum", f, r.random(2, 2, 3), r.random(3, 4))
	r.checkTransforms("einsum", f, r.random(2, 2, 3), r.random(3, 4))
}

func TestEinsumRefusesBadSpecs(t *testing.T) {
	r := open(t)
	m := r.of(r.random(2, 3))
	for spec, text := range map[string]string{
		"ij": "there are 2", "i,ij": "each axis", "ijk,ij": "each axis", "ij,ji": "broadcast", "ii,jk": "same size", "ij,i1": "letters",
		"ij,..j": "letters", "ij,......": "letters", "ij,ij->i->j": "letters", "ij,ij->ii": "once", "ij,ij->k": "an operand's", "...,ij->i": `"..."`,
	} {
		r.fails(tensor.Einsum(spec, m, m).Err(), gpu.ErrArgument, text)
	}
	r.fails(tensor.Einsum("").Err(), gpu.ErrArgument, "at least one")
	r.fails(tensor.Einsum("ij"+strings.Repeat(" ", 5000), m).Err(), gpu.ErrLimit, "4096")
	r.fails(tensor.Einsum("ij"+strings.Repeat(",ij", 32), slices.Repeat([]*T{m}, 33)...).Err(), gpu.ErrLimit, "32")
	r.fails(tensor.Einsum("...", tensor.Zeros(r.device, tensor.F32, slices.Repeat([]int{1}, 13)...)).Err(), gpu.ErrLimit, "12")
}
