package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

type counting struct{ ir.NoParameters }

// Counting numbers the elements of a shape in order, as i32.
func Counting(shape ...int) *ir.Node { return newFused(counting{}, ir.TypeOf(ir.I32, shape)) }

// IsCounting reports whether a node is from [Counting].
func IsCounting(n *ir.Node) bool { return n.Op == counting{} }

func (counting) Name() string { return "counting" }

// It has no inputs.
func (counting) Gradient(*ir.Node, int, []*ir.Node) *ir.Node { return nil }
func (counting) Vectorize(*ir.Node, Samples) *ir.Node        { return nil }
func (counting) Access(*codegen.Value, int) codegen.Access   { return codegen.InPlace }

func (counting) Cost(*codegen.Value) int { return 1 }

func (counting) Emit(k *codegen.Kernel, _ *codegen.Value, at *codegen.Index) string {
	return k.Let("i32($0)", k.Flat(at))
}
