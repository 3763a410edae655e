package operator

import (
	"slices"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// Prepare fuses patterns, and computes what rests on the stored tensors alone. Each of those must have
// its Value. halves says whether the device has f16. The program holds their nodes until Dispose, which
// must follow a refusal too.
func (p *Program) Prepare(d Device, halves bool) {
	p.device, p.halves = d, halves
	r := &preparer{
		Program: p, makers: map[slot]*step{}, uses: map[slot]int{}, lazy: map[slot]*Value{},
		onCPU: map[slot]bool{}, settings: map[slot]bool{}, renamed: map[slot]slot{}, isOutput: map[slot]bool{},
	}
	defer func() {
		for _, v := range r.lazy {
			p.release([]*Value{v})
		}
	}()
	for _, stored := range p.Tensors {
		ir.SizeOf(stored.Value.Shape)
		stored.Value = r.keepConstant(stored.slot, stored.Value)
	}
	r.countUses(p.main)
	r.shareIntegers()
	r.prepareGraph(p.main)
	d.Evaluate(r.precomputed...)
	p.main.prune(make([]bool, len(p.constants)), new([]slot))
	p.main.markUnfolded(make([]bool, len(p.constants)))
	for _, stored := range p.Tensors {
		stored.Trainable = isFloat(stored.Value.Type) && stored.Value.size() > 0 && !stored.literal && !r.settings[stored.slot]
	}
}

type preparer struct {
	*Program
	// makers has the step that gives each slot, and uses counts those that take it.
	makers map[slot]*step
	uses   map[slot]int
	// lazy has the values that rest on constants alone and are made anew by each evaluation, since they
	// are views or would take more memory than their sources. They are held.
	lazy        map[slot]*Value
	precomputed []*ir.Node
	// onCPU has the slots that rest on shapes and known constants alone, and settings those of them that must stay so.
	onCPU, settings map[slot]bool
	// renamed has the slot that takes the place of each that was dropped as a repeat.
	renamed  map[slot]slot
	isOutput map[slot]bool
	// steps are those of the graph in progress so far, and distinct has them by key. depth is 1 in the main graph.
	steps    []*step
	distinct map[string]*step
	depth    int
}

func (r *preparer) countUses(g *graph) {
	for _, s := range g.steps {
		for _, input := range s.inputs {
			r.uses[input]++
		}
		for _, inner := range s.graphs {
			r.countUses(inner)
		}
	}
	for _, output := range g.outputs {
		r.uses[output]++
		r.isOutput[output] = output != omitted
	}
}

func (r *preparer) prepareGraph(g *graph) {
	outer, outerDistinct := r.steps, r.distinct
	r.steps, r.distinct = nil, map[string]*step{}
	r.depth++
	for _, s := range g.steps {
		r.applyRenames(s.inputs)
		for _, inner := range s.graphs {
			r.prepareGraph(inner)
		}
		r.add(r.fused(s))
	}
	r.depth--
	g.steps, r.steps, r.distinct = r.steps, outer, outerDistinct
}

func (r *preparer) add(s *step) {
	if r.dropIfRepeated(s) {
		return
	}
	r.steps = append(r.steps, s)
	folds := s.graphs == nil && !s.operator.is(random)
	onCPU := s.operator.is(measuring) || folds && !slices.ContainsFunc(s.inputs, func(at slot) bool { return at != omitted && !r.onCPU[at] })
	for _, output := range s.outputs {
		if output != omitted {
			r.makers[output], r.onCPU[output] = s, onCPU
		}
	}
	switch {
	case s.operator.is(settled):
		r.settle(r.settings, s.inputs[1:]...)
	case s.operator.name == "Range", s.operator.name == "Cast" && s.integer("to", 0) == int(onnx.Int64):
		r.settle(r.settings, s.inputs...)
	}
	if folds {
		r.fold(s)
	}
}

// settle marks some slots, and all that they are computed from, as far as those are on the CPU.
func (r *preparer) settle(marks map[slot]bool, slots ...slot) {
	for slots = slices.Clone(slots); len(slots) > 0; {
		at := slots[len(slots)-1]
		slots = slots[:len(slots)-1]
		if !r.onCPU[at] || marks[at] {
			continue
		}
		marks[at], r.settings[at] = true, true
		if maker := r.makers[at]; maker != nil && !maker.operator.is(measuring) {
			slots = append(slots, maker.inputs...)
		}
	}
}

// fixed returns a slot's value if that is the same in every evaluation, or else nil.
func (r *preparer) fixed(at slot) *Value {
	if v := r.constants[at]; v != nil {
		return v
	}
	return r.lazy[at]
}

// fold runs a step now, if its inputs are all there.
func (r *preparer) fold(s *step) {
	c := &call{Program: r.Program, step: s, progress: &progress{}, lastAngles: &angles{}}
	for _, input := range s.inputs {
		if input != omitted && r.fixed(input) == nil {
			return
		}
		c.in = append(c.in, r.fixed(input))
	}
	defer func() {
		c.dropAll()
		c.lastAngles.release()
		r.release(c.progress.carried)
		// A branch that is refused may never be taken, and what needs a readback is left to the evaluations.
		switch problem := recover(); problem.(type) {
		case nil, unread:
		case *ir.Refusal:
			if r.depth == 1 {
				panic(inNode(problem, s.node))
			}
		default:
			panic(problem)
		}
	}()
	s.operator.run(c)
	results := c.results()
	worthKeeping := s.operator.is(precomputed) || !slices.ContainsFunc(results, staysLazy)
	for i, v := range results {
		switch {
		case v == nil:
		case !worthKeeping:
			r.hold(results[i : i+1])
			r.lazy[s.outputs[i]] = v
		case v.isKnown():
			r.keepConstant(s.outputs[i], v)
		default:
			r.precomputed = append(r.precomputed, r.keepConstant(s.outputs[i], v).Node)
		}
	}
	s.prepared = worthKeeping
}

// staysLazy reports whether a value costs no kernel of its own, or is too large to keep beside its sources.
func staysLazy(v *Value) bool {
	const mostElements = 1 << 20
	if v == nil || v.isKnown() {
		return false
	}
	n := v.Node
	if n == nil || n.Size > mostElements {
		return true
	}
	for n.Memory == nil && n.Alias {
		n = n.Inputs[0]
	}
	_, isFused := n.Op.(codegen.Fused)
	return isFused || n.Memory != nil || n.Constant() != nil
}

// keepConstant uploads now what would otherwise be uploaded by each evaluation. Short lists of integers
// are left, since they are nearly always shapes.
func (r *preparer) keepConstant(at slot, v *Value) *Value {
	if v.Node == nil && (isFloat(v.Type) || v.size() > MaxFolded && v.fitsGPU()) {
		uploaded := *v
		if v.size() > 1 {
			uploaded.Node = r.upload(v)
		} else {
			uploaded.Node = r.nodeOf(v)
		}
		v = &uploaded
	}
	if v.Node != nil {
		r.held = append(r.held, v.Node.Hold())
	}
	r.constants[at], r.onCPU[at] = v, v.isKnown()
	return v
}

func (v *Value) fitsGPU() bool {
	return !slices.ContainsFunc(v.numbers, func(n int) bool { return !elements[v.Type].dtype.Holds(float64(n)) })
}

// prune drops the steps and outputs that nothing needs, and finds each value's last use. needed marks the
// slots that later steps take. Those of enclosing graphs that it marks are added to captured.
func (g *graph) prune(needed []bool, captured *[]slot) {
	own := map[slot]bool{}
	for _, input := range g.inputs {
		own[input] = true
	}
	for _, s := range g.steps {
		for _, output := range s.outputs {
			own[output] = output != omitted
		}
	}
	// use returns those of the graph's own slots that nothing later needs.
	use := func(slots []slot) (last []slot) {
		for _, at := range slots {
			if !own[at] {
				*captured = append(*captured, at)
			} else if !needed[at] {
				needed[at], last = true, append(last, at)
			}
		}
		return last
	}
	use(g.outputs)
	var kept []*step
	for _, s := range slices.Backward(g.steps) {
		isUsed := false
		for i, output := range s.outputs {
			if isUsed = isUsed || needed[output]; !needed[output] {
				s.outputs[i] = omitted
			}
		}
		if isUsed {
			taken := slices.Clone(s.inputs)
			for _, inner := range s.graphs {
				inner.prune(needed, &taken)
			}
			s.lastUses, kept = use(taken), append(kept, s)
		}
	}
	slices.Reverse(kept)
	g.steps = kept
}
