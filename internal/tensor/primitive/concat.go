package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// maxSelectedParts is the most parts that are joined by choosing among them. That fuses into a
// consumer, but each element then costs as much as one of every part.
const maxSelectedParts = 4

type concat struct {
	axis int
	// starts has each part's place along the axis.
	starts []int
}

// Concat joins tensors of one type along an axis. They agree in their other axes.
func Concat(parts []*ir.Node, axis int) *ir.Node {
	op, length := &concat{axis: axis}, 0
	var filled []*ir.Node
	for _, part := range parts {
		if part.Shape[axis] > 0 {
			filled, op.starts = append(filled, part), append(op.starts, length)
			length += part.Shape[axis]
		}
	}
	return newLaunched(op, ir.TypeOf(parts[0].DType, ir.Replace(parts[0].Shape, axis, length)), filled...)
}

func (*concat) Name() string                       { return "concat" }
func (p *concat) AppendParameters(k ir.Key) ir.Key { return k.Int(p.axis) }

func (p *concat) Gradient(n *ir.Node, input int, of []*ir.Node) *ir.Node {
	return Part(of[0], p.axis, p.starts[input], n.Inputs[input].Shape[p.axis])
}

func (p *concat) Vectorize(_ *ir.Node, s Samples) *ir.Node { return Concat(s.All(), p.axis+1) }

func (p *concat) Define(t ir.Type, inputs []*ir.Node) *ir.Node {
	length := t.Shape[p.axis]
	place := Counting(ir.Replace(ir.Ones(len(t.Shape)), p.axis, length)...)
	joined := Part(inputs[0], p.axis, 0, length)
	for i := 1; i < len(inputs); i++ {
		joined = Where.Of(Less.Of(place, Int(p.starts[i])), joined, Part(inputs[i], p.axis, -p.starts[i], length))
	}
	return joined
}

func (*concat) Fusion(v *codegen.Value, _ *codegen.Target) (codegen.Fusion, bool) {
	return codegen.Fusion{Before: codegen.MaxCost, Inputs: codegen.Moved, Apart: true}, len(v.Inputs) > maxSelectedParts
}

func (p *concat) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	inner := ir.Product(v.Shape[p.axis+1:])
	for i, part := range v.Inputs {
		k := b.NewKernel()
		k.Loader("load", part, codegen.Dims{1, 1, part.Size})
		k.PartStorer("store", results[0].Out, v.Shape[p.axis]*inner, p.starts[i]*inner, part.Shape[p.axis]*inner)
		k.LaunchMap(part)
	}
}
