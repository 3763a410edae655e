package transform

import (
	"cmp"
	"slices"

	"example.com/weft/internal/order"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// Mapping is one call of vmap. The function runs once, on stand-ins for a single sample, and the graph
// that it has built is then built again for all the samples.
type Mapping struct {
	count int
	// began is [ir.Now] as of the start.
	began uint64
	// whole has the value for all samples, along a first axis, of each node that is known to vary.
	whole map[*ir.Node]*ir.Node
}

// sample stands for one sample of its input. It has no value, and so neither has what is made of it.
type sample struct{ ir.NoParameters }

func (sample) Name() string { return "sample" }

// BeginMapping takes tensors, each with the axis along which it has the samples, and returns their stand-ins.
func BeginMapping(given []*ir.Node, axes []int) (*Mapping, []*ir.Node) {
	if len(given) == 0 {
		ir.Refuse("no argument is mapped: at least one tensor must have an axis of samples")
	}
	m := &Mapping{count: given[0].Shape[given[0].Axis(axes[0])], began: ir.Now(), whole: map[*ir.Node]*ir.Node{}}
	standIns := make([]*ir.Node, len(given))
	for i, x := range given {
		whole := moveAxis(x, x.Axis(axes[i]), 0)
		if whole.Shape[0] != m.count {
			ir.Refuse("axis %d of shape %v has %d samples, and axis %d of shape %v has %d",
				axes[0], given[0].Shape, m.count, axes[i], x.Shape, whole.Shape[0])
		}
		standIns[i] = ir.New(sample{}, ir.TypeOf(x.DType, whole.Shape[1:]), whole).AsSample()
		m.whole[standIns[i]] = whole
	}
	return m, standIns
}

func moveAxis(x *ir.Node, from, to int) *ir.Node {
	if from == to {
		return x
	}
	var others []int
	for axis := range x.Shape {
		if axis != from {
			others = append(others, axis)
		}
	}
	return primitive.Transpose(x, ir.Join(others[:to], []int{from}, others[to:]))
}

// Finish takes the function's results, and returns each for all the samples, which it puts at the given
// axis. A result whose axis is [ops.Absent] is shared, and stays as it is. The caller must release them.
func (m *Mapping) Finish(results []*ir.Node, axes []int) []*ir.Node {
	// Holding each value as it is made keeps a hold on the last from recursing through all of them.
	var made []*ir.Node
	defer func() { release(made) }()
	for _, n := range m.needed(results) {
		made = append(made, m.vectorize(n)...)
	}
	all := m.samplesOf(results).All()
	for i, whole := range all {
		if axes[i] == ops.Absent {
			all[i] = m.shared(results[i])
		} else {
			all[i] = moveAxis(whole, 0, results[i].AxisAmong(axes[i], len(whole.Shape)))
		}
	}
	return held(all)
}

// shared returns a result that has no axis of samples.
func (m *Mapping) shared(n *ir.Node) *ir.Node {
	if m.whole[n] != nil {
		ir.Refuse("a result of shape %v depends on the samples, so it needs an axis for them", n.Shape)
	}
	return primitive.Cast(n, n.DType)
}

// checkSeeded refuses random values that a loop would draw anew for each sample, and that all would share.
func checkSeeded(n *ir.Node) {
	if c := n.Constant(); c != nil && c.Unseeded {
		ir.Refuse("every sample would get the same random values: map over seeds, or give one seed if that is meant")
	}
}

// needed lists the nodes that may vary and that some results are made of, each after its inputs.
func (m *Mapping) needed(results []*ir.Node) (nodes []*ir.Node) {
	seen := map[*ir.Node]bool{}
	add := func(candidates []*ir.Node) {
		for _, n := range candidates {
			// Without samples there is nothing to compute.
			if n.Serial > m.began && m.count > 0 && !seen[n] && m.whole[n] == nil {
				checkSeeded(n)
				seen[n], nodes = true, append(nodes, n)
			}
		}
	}
	add(results)
	for i := 0; i < len(nodes); i++ {
		add(operandsOf(nodes[i]))
	}
	nodes = slices.DeleteFunc(nodes, func(n *ir.Node) bool { return !n.OfSample })
	order.Sort(nodes, func(a, b *ir.Node) int { return cmp.Compare(a.Serial, b.Serial) })
	return nodes
}

func (m *Mapping) samplesOf(nodes []*ir.Node) primitive.Samples {
	s := primitive.Samples{Count: m.count, Inputs: make([]*ir.Node, len(nodes)), Varies: make([]bool, len(nodes))}
	for i, n := range nodes {
		switch {
		case m.whole[n] != nil:
			s.Inputs[i], s.Varies[i] = m.whole[n], true
		case m.count == 0:
			s.Inputs[i] = zerosLike(n)
		default:
			// This gives a plain number a type.
			s.Inputs[i] = primitive.Cast(n, n.DType)
		}
	}
	return s
}

// vectorize notes the values of n's results for all the samples, and returns them held. It returns none
// if n does not vary.
func (m *Mapping) vectorize(n *ir.Node) (wholes []*ir.Node) {
	s := m.samplesOf(operandsOf(n))
	if !slices.Contains(s.Varies, true) {
		return nil
	}
	results := []*ir.Node{n}
	switch op := n.Primitive().(type) {
	case primitive.TupleVectorizable:
		results, wholes = n.Op.(*ir.Tuple).Results, held(op.VectorizeAll(n, s))
	case primitive.Vectorizable:
		wholes = []*ir.Node{op.Vectorize(n, s).Hold()}
	case ir.Composite:
		wholes = mapDefinition(n, op, s)
	case sample:
		n.CheckHasValue()
	default:
		panic("transform: " + op.Name() + " has neither a rule for vmap nor a definition")
	}
	for i, result := range results {
		m.whole[result] = wholes[i]
	}
	return wholes
}

// mapDefinition maps a composite's definition in its place. The caller must release the result.
func mapDefinition(n *ir.Node, op ir.Composite, s primitive.Samples) []*ir.Node {
	var varying []*ir.Node
	for i, in := range s.Inputs {
		if s.Varies[i] {
			varying = append(varying, in)
		}
	}
	inner, standIns := BeginMapping(varying, make([]int, len(varying)))
	inputs := slices.Clone(s.Inputs)
	for i := range inputs {
		if s.Varies[i] {
			inputs[i], standIns = standIns[0], standIns[1:]
		}
	}
	return inner.Finish([]*ir.Node{op.Define(n.Type, inputs)}, []int{0})
}
