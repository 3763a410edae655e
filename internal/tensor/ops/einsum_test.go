package ops

import (
	"strings"
	"testing"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// productsIn counts the multiplications in a graph's matrix products.
func productsIn(n *ir.Node) (count int) {
	if p, ok := n.Op.(*primitive.Matmul); ok {
		count = p.Batch * p.Rows * p.Depth * p.Columns
	}
	for _, in := range n.Inputs {
		count += productsIn(in)
	}
	return count
}

func TestEinsumFindsACheapOrder(t *testing.T) {
	const n = 100
	for spec, want := range map[string]int{
		"ij,jk,kl,l->i":                   3 * n * n,
		"i,j,ij->":                        n*n + n,
		"pi,qj,ijkl,rk,sl->pqrs":          4 * n * n * n * n * n,
		"ab,bc,cd,de,ef,fg,gh,hi,ij,j->a": 9 * n * n,
	} {
		left, _, _ := strings.Cut(spec, "->")
		var operands []*ir.Node
		for part := range strings.SplitSeq(left, ",") {
			operands = append(operands, ir.Stored(ir.TypeOf(ir.F32, []int{n, n, n, n}[:len(part)]), nil))
		}
		if got := productsIn(Einsum(spec, operands)); got != want {
			t.Errorf("%s takes %d multiplications, want %d", spec, got, want)
		}
	}
}

// FuzzEinsum has a byte for each operand: two bits of its rank, and then two of each size.
func FuzzEinsum(f *testing.F) {
	f.Add("ij,jk->ik", []byte{0b111110, 0b101110})
	f.Add("...i, i...", []byte{0b10100111, 0b1001})
	f.Add("iii->i", []byte{0b11111111})
	f.Fuzz(func(t *testing.T, spec string, shapes []byte) {
		var operands []*ir.Node
		for _, code := range shapes {
			sizes := []int{int(code >> 2 & 3), int(code >> 4 & 3), int(code >> 6)}
			operands = append(operands, ir.Stored(ir.TypeOf(ir.F32, sizes[:code&3]), nil))
		}
		defer func() {
			if thrown := recover(); thrown != nil {
				if _, refused := thrown.(*ir.Refusal); !refused {
					t.Fatal(thrown)
				}
			}
		}()
		result := Einsum(spec, operands)
		if _, output, explicit := strings.Cut(spec, "->"); explicit && !strings.Contains(output, ".") {
			if rank := len(strings.ReplaceAll(output, " ", "")); len(result.Shape) != rank {
				t.Errorf("%q gave shape %v", spec, result.Shape)
			}
		}
	})
}
