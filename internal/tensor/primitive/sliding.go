package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// tapping says how the taps of a window are combined.
type tapping uint8

const (
	summed   tapping = iota
	greatest         // only forward
	// matched sums the values whose mark equals the result's. Its inputs are the values, their marks, and the results' marks.
	matched
	// weighted has filters as its second input.
	weighted
)

var tappingNames = [...]string{summed: "sum pool", greatest: "max pool", matched: "matched pool", weighted: "convolution"}

// direction says which side of a window a kernel computes.
type direction uint8

const (
	toResults direction = iota
	toSources           // the transpose, which gathers from the results that cover a source
	toFilters           // the gradient of the filters, from the sources and the results
)

// sliding computes a window's results, or one of their derivatives, directly. It serves pools, and convolutions with
// too few channels a group for a matrix product. sliding_kernels.go has its kernels.
type sliding struct {
	Window
	tapping   tapping
	direction direction
	// The sources are [batch, groups, inputs, height, width], and the results [batch, groups, outputs, height, width].
	batch, groups, inputs, outputs int
	// exact is as for a [reduction].
	exact bool
}

func (p sliding) of(shape []int, inputs ...*ir.Node) *ir.Node {
	return newLaunched(&p, ir.TypeOf(inputs[0].DType, shape), inputs...)
}

func (p sliding) towards(d direction) sliding {
	p.direction = d
	return p
}

func (p *sliding) Name() string { return tappingNames[p.tapping] }

func (p *sliding) AppendParameters(k ir.Key) ir.Key {
	for _, s := range p.Window {
		k = k.Ints([]int{s.Sources, s.Results, s.Size, s.Stride, s.Dilation, s.Before})
	}
	return k.Ints([]int{int(p.direction), p.batch, p.groups, p.inputs, p.outputs}).Bool(p.exact)
}

func (p *sliding) Gradient(n *ir.Node, input int, of []*ir.Node) *ir.Node {
	g, in, shape := of[0], n.Inputs, n.Inputs[input].Shape
	back := p.towards(toSources)
	if p.direction == toSources {
		back.direction = toResults
	}
	switch {
	case p.tapping == summed:
		return back.of(shape, g)
	case p.tapping == greatest:
		// Ties share the gradient.
		back.tapping, back.exact = matched, false
		ties := back.towards(toResults).of(n.Shape, Full(shape, 1, ir.F32), in[0], n)
		return back.of(shape, Div.Of(g, Maximum.Of(ties, Int(1))), n, in[0])
	case p.tapping == matched && input == 0:
		return back.of(shape, g, in[2], in[1])
	case p.tapping == matched:
		return nil
	case p.direction == toFilters && input == 0:
		return back.of(shape, in[1], g)
	case p.direction == toFilters:
		return p.towards(toResults).of(shape, in[0], g)
	case input == 0:
		return back.of(shape, g, in[1])
	case p.direction == toResults:
		return p.towards(toFilters).of(shape, in[0], g)
	}
	return p.towards(toFilters).of(shape, g, in[0])
}

// Vectorize makes the samples more of the batch if they share their filters, and otherwise more groups.
func (p *sliding) Vectorize(n *ir.Node, s Samples) *ir.Node {
	batched, shape := *p, s.Shape(n.Shape)
	switch {
	case p.tapping != weighted:
		batched.batch *= s.Count
		return batched.of(shape, s.All()...)
	case p.direction != toFilters && !s.Varies[1]:
		batched.batch *= s.Count
		return batched.of(shape, s.Inputs...)
	}
	batched.groups *= s.Count
	asGroups := func(input int) *ir.Node {
		return SwapAxes(Reshape(s.Input(input), []int{s.Count, p.batch, n.Inputs[input].Size / p.batch}), 0, 1)
	}
	if p.direction == toFilters {
		return batched.of(shape, asGroups(0), asGroups(1))
	}
	return Reshape(SwapAxes(batched.of([]int{p.batch, s.Count, n.Size / p.batch}, asGroups(0), s.Input(1)), 0, 1), shape)
}

func (p *sliding) Fusion(*codegen.Value, *codegen.Target) (codegen.Fusion, bool) {
	return codegen.Fusion{Before: 32, After: 32, Inputs: codegen.Repeated, Exact: p.exact}, true
}
