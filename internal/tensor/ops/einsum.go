package ops

import (
	"math"
	"math/bits"
	"slices"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Einsum sums products of elements, as NumPy's einsum does. It contracts two tensors at a time, each
// pair as one matrix product.
func Einsum(spec string, operands []*ir.Node) *ir.Node {
	var shapes [][]int
	for _, x := range operands {
		shapes = append(shapes, x.Shape)
	}
	c, dtype := parseContraction(spec, shapes), primitive.CommonType(operands...)
	terms, sets := make([]term, len(operands)), make([]labelSet, len(operands))
	for i, x := range operands {
		terms[i] = distinctAxes(summable(primitive.Cast(x, dtype)), c.inputs[i])
		sets[i] = setOf(terms[i].labels)
	}
	for i, t := range terms {
		needed := c.neededBeside(sets, i, i)
		terms[i].Node = Sum(t.Node, t.axesOf(t.among(^needed)), false)
		terms[i].labels, sets[i] = t.among(needed), sets[i]&needed
	}
	for len(terms) > 1 {
		i, j, _ := c.bestPair(sets)
		terms[i] = c.contract(terms[i], terms[j], c.neededBeside(sets, i, j))
		terms, sets = slices.Delete(terms, j, j+1), c.afterContracting(sets, i, j)
	}
	return primitive.Cast(primitive.Reshape(terms[0].arranged(c.output), c.shapeOf(c.output)), dtype)
}

// labelSet has a bit for each label.
type labelSet uint64

func setOf(labels []int) (set labelSet) {
	for _, label := range labels {
		set |= 1 << label
	}
	return set
}

// term is a tensor with a label of its own for each axis.
type term struct {
	*ir.Node
	labels []int
}

// distinctAxes takes the diagonal of axes that share a label, and drops those of size 1, which broadcast.
func distinctAxes(x *ir.Node, labels []int) term {
	var kept, shape []int
	for axis, label := range labels {
		if first := slices.Index(labels, label); first < axis {
			x = primitive.Shear{Axis: axis, Size: 1, Step: 1, Other: first, OtherStep: 1}.Of(x)
		}
		if x.Shape[axis] != 1 {
			kept, shape = append(kept, label), append(shape, x.Shape[axis])
		}
	}
	return term{primitive.Reshape(x, shape), kept}
}

// among lists those of the term's labels that are in a set.
func (t term) among(set labelSet) (labels []int) {
	for _, label := range t.labels {
		if set&(1<<label) != 0 {
			labels = append(labels, label)
		}
	}
	return labels
}

// axesOf skips labels that the term lacks. It never gives nil, which would mean all axes.
func (t term) axesOf(labels []int) []int {
	axes := []int{}
	for _, label := range labels {
		if axis := slices.Index(t.labels, label); axis >= 0 {
			axes = append(axes, axis)
		}
	}
	return axes
}

func (t term) arranged(labels []int) *ir.Node { return primitive.Transpose(t.Node, t.axesOf(labels)) }

func (c *contraction) shapeOf(labels []int) (shape []int) {
	for _, label := range labels {
		shape = append(shape, c.sizes[label])
	}
	return shape
}

// contract multiplies two terms, and sums over the labels that they share and that are not needed later.
func (c *contraction) contract(a, b term, needed labelSet) term {
	shared := setOf(a.labels) & setOf(b.labels)
	batch, depth, rows, columns := a.among(shared&needed), a.among(shared&^needed), a.among(^shared), b.among(^shared)
	size := func(labels []int) int { return ir.Product(c.shapeOf(labels)) }
	product, labels := primitive.Matmul{Batch: size(batch), Rows: size(rows), Depth: size(depth), Columns: size(columns)}, ir.Join(batch, rows, columns)
	return term{product.Of(a.arranged(ir.Join(batch, rows, depth)), b.arranged(ir.Join(batch, depth, columns)), c.shapeOf(labels)), labels}
}

// neededBeside has the labels of the output, and of all the terms but two.
func (c *contraction) neededBeside(sets []labelSet, i, j int) labelSet {
	needed := setOf(c.output)
	for at, set := range sets {
		if at != i && at != j {
			needed |= set
		}
	}
	return needed
}

// afterContracting puts the result in the place of term i, which comes before j.
func (c *contraction) afterContracting(sets []labelSet, i, j int) []labelSet {
	after := slices.Delete(slices.Clone(sets), j, j+1)
	after[i] = (sets[i] | sets[j]) & c.neededBeside(sets, i, j)
	return after
}

func (c *contraction) elements(set labelSet) float64 {
	count := 1.0
	for ; set != 0; set &= set - 1 {
		count *= float64(c.sizes[bits.TrailingZeros64(uint64(set))])
	}
	return count
}

// bestPair says which terms to contract next. Of a few terms it tries every order, and gives the cost of
// the best. Of more it takes the pair that costs least beside the memory that it frees.
func (c *contraction) bestPair(sets []labelSet) (first, second int, least float64) {
	// Storing an element and loading it again takes about as long as this many multiplications.
	const few, productsPerElement = 6, 32
	if len(sets) == 1 {
		return 0, 0, 0
	}
	second, least = 1, math.Inf(1)
	for j := range sets {
		for i := range j {
			after := c.afterContracting(sets, i, j)
			cost := c.elements(sets[i]|sets[j]) + productsPerElement*c.elements(after[i])
			if len(sets) <= few {
				_, _, ofRest := c.bestPair(after)
				cost += ofRest
			} else {
				cost -= productsPerElement * (c.elements(sets[i]) + c.elements(sets[j]))
			}
			if cost < least {
				first, second, least = i, j, cost
			}
		}
	}
	return first, second, least
}
