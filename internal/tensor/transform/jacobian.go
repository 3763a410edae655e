package transform

import (
	"slices"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Jacobian starts the pass that gives, for each result in turn, its derivative by each parameter. That
// has the result's axes and then the parameter's.
//
// It maps a derivative over unit vectors: forward if the parameters have fewer elements than the results,
// and otherwise backward, which is also all that a custom operation is sure to allow.
func (t *Tape) Jacobian() *Pass {
	for _, result := range t.results {
		if !result.DType.IsFloat() {
			ir.Refuse("the function must return float tensors, and one of shape %v is %s", result.Shape, result.DType)
		}
	}
	p := &Pass{}
	forward := totalSize(t.parameters) < totalSize(t.results) && !slices.ContainsFunc(t.trace.Tape, isCustom)
	seeded, derive := t.results, p.pull
	if forward {
		seeded, derive = t.parameters, p.push
	}
	mapping, units := unitVectors(seeded)
	derive(t, p.hold(units), func(derivatives []*ir.Node) {
		stacked := mapping.Finish(derivatives, make([]int, len(derivatives)))
		defer release(stacked)
		var blocks []*ir.Node
		for r, result := range t.results {
			for i, parameter := range t.parameters {
				var block *ir.Node
				if forward {
					block = primitive.SwapAxes(rowsFor(stacked[r], seeded, i), 0, 1)
				} else {
					block = rowsFor(stacked[i], seeded, r)
				}
				blocks = append(blocks, primitive.Cast(primitive.Reshape(block, ir.Join(result.Shape, parameter.Shape)), parameter.DType))
			}
		}
		p.conclude(blocks)
	})
	return p
}

func totalSize(nodes []*ir.Node) (size int) {
	for _, n := range nodes {
		size += n.Size
	}
	return size
}

// unitVectors starts a mapping with a sample for each element of some nodes, in which that element alone is 1.
func unitVectors(nodes []*ir.Node) (*Mapping, []*ir.Node) {
	mapping, samples := BeginMapping([]*ir.Node{primitive.Counting(totalSize(nodes))}, []int{0})
	units := make([]*ir.Node, len(nodes))
	for i, n := range nodes {
		place := primitive.Sub.Of(samples[0], primitive.Int(totalSize(nodes[:i])))
		units[i] = primitive.Cast(primitive.Equal.Of(primitive.Counting(n.Shape...), place), n.DType)
	}
	return mapping, units
}

// rowsFor takes the samples that belong to one of the seeded nodes, as the rows of a matrix.
func rowsFor(stacked *ir.Node, seeded []*ir.Node, which int) *ir.Node {
	matrix := primitive.Reshape(stacked, []int{stacked.Shape[0], ir.Product(stacked.Shape[1:])})
	return primitive.Part(matrix, 0, totalSize(seeded[:which]), seeded[which].Size)
}
