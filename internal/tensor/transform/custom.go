package transform

import (
	"slices"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// custom is an alias whose derivative the caller gives.
type custom struct {
	ir.NoParameters
	arguments []*ir.Node
	backward  any
	// mappedAxes counts the leading axes that vmap has added, of which backward knows nothing.
	mappedAxes int
}

func (*custom) Name() string { return "customGrad" }

// Custom returns result as a function of arguments. backward is the face's own function, and comes
// back to it in a [Pending]. result must have been made from the arguments with their gradients stopped.
func Custom(result *ir.Node, arguments []*ir.Node, backward any) *ir.Node {
	if len(result.OpenTraces()) > 0 {
		ir.Refuse("forward uses a differentiated tensor that is not one of its arguments, and backward cannot give " +
			"that one's gradient: pass it as an argument, or use its stopGradient()")
	}
	return (&custom{arguments: arguments, backward: backward}).of(result)
}

func (c *custom) of(result *ir.Node) *ir.Node {
	n := ir.NewUntraced(c, result.Type, primitive.StopGradient(result)).AsAlias()
	for _, argument := range c.arguments {
		n.DependOn(argument)
		n.OfSample = n.OfSample || argument.OfSample
	}
	traces := n.OpenTraces()
	if len(traces) == 0 {
		return result
	}
	for _, trace := range traces {
		for _, argument := range c.arguments {
			trace.Retain(argument)
		}
	}
	return n
}

func isCustom(n *ir.Node) bool {
	_, ok := n.Op.(*custom)
	return ok
}

// operandsOf returns n's inputs, and after those of a custom operation its arguments, while a derivative needs them.
func operandsOf(n *ir.Node) []*ir.Node {
	if c, ok := n.Op.(*custom); ok && len(n.OpenTraces()) > 0 {
		return append([]*ir.Node{n.Inputs[0]}, c.arguments...)
	}
	return n.Inputs
}

func (c *custom) Vectorize(_ *ir.Node, s primitive.Samples) *ir.Node {
	all := s.All()
	return (&custom{arguments: all[1:], backward: c.backward, mappedAxes: c.mappedAxes + 1}).of(all[0])
}

// Pending is a custom operation that waits for its derivative.
type Pending struct {
	Backward any
	// Tensors lists what the backward function gets: the gradient, the result, and then the arguments.
	Tensors []*ir.Node
	// mappings make those single samples, the outermost first.
	mappings []*Mapping
	// began is [ir.Now] as of the call of the backward function.
	began uint64
}

func (c *custom) pending(n, gradient *ir.Node) *Pending {
	p := &Pending{Backward: c.backward, Tensors: append([]*ir.Node{gradient, n}, c.arguments...)}
	for range c.mappedAxes {
		var mapping *Mapping
		mapping, p.Tensors = BeginMapping(p.Tensors, make([]int, len(p.Tensors)))
		p.mappings = append(p.mappings, mapping)
	}
	p.began = ir.Now()
	return p
}

// checkLinear refuses what a backward function has returned, if an elementwise step of that is not linear in
// the cotangents of a trace. Transposing it would give its slope at 0, which is no forward derivative.
func (p *Pending) checkLinear(returned []*ir.Node, cotangents *ir.Trace) {
	seen, left := map[*ir.Node]bool{}, slices.Clone(returned)
	for i := 0; i < len(left); i++ {
		n := left[i]
		if n == nil || n.Serial <= p.began || seen[n] {
			continue
		}
		if f, ok := n.Op.(primitive.Function); ok && !f.IsLinear(n, cotangents) {
			ir.Refuse("a forward derivative needs each backward function to be linear in its gradient, and one takes "+
				"that through %s: use vjp or jacobian", f.Name())
		}
		seen[n], left = true, append(left, n.Inputs...)
	}
}

// gradients takes what the backward function has returned, where nil is zero. It returns the gradient of
// each argument, which the caller must release.
func (p *Pending) gradients(returned []*ir.Node) []*ir.Node {
	arguments := p.Tensors[2:]
	if len(returned) != len(arguments) {
		ir.Refuse("backward returned %d gradients for %d arguments", len(returned), len(arguments))
	}
	for i, gradient := range returned {
		if gradient != nil && !ir.SameShape(gradient.Shape, arguments[i].Shape) {
			ir.Refuse("backward returned shape %v for an argument of shape %v", gradient.Shape, arguments[i].Shape)
		}
		if gradient == nil && p.mappings != nil {
			returned[i] = zerosLike(arguments[i])
		}
	}
	gradients := held(returned)
	for _, mapping := range slices.Backward(p.mappings) {
		defer release(gradients)
		gradients = mapping.Finish(gradients, make([]int, len(gradients)))
	}
	return gradients
}
