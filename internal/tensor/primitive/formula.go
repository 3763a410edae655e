package primitive

import "example.com/weft/internal/tensor/ir"

// Formula is a composite that is nothing but its definition. One node then stands for many, which are made
// only for a new plan. That suits arithmetic that is built over and over, such as an optimiser's for each parameter.
type Formula struct {
	ir.NoParameters
	// Title is unique among the names of the primitives.
	Title string
	// Definition may depend on nothing but its inputs.
	Definition func(inputs []*ir.Node) *ir.Node
}

// Of applies the formula. Its result has the type of the first input, and no input may be a plain number.
func (f *Formula) Of(inputs ...*ir.Node) *ir.Node { return newComposite(f, inputs[0].Type, inputs...) }

// Name implements [ir.Primitive].
func (f *Formula) Name() string { return f.Title }

// Define implements [ir.Composite].
func (f *Formula) Define(t ir.Type, inputs []*ir.Node) *ir.Node {
	return Cast(f.Definition(inputs), t.DType)
}
