package linalg

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// rule returns the gradient of one of n's inputs, given g, that of n. It is linear in g.
type rule func(n *ir.Node, input int, g *ir.Node) *ir.Node

// derivative has the elements of its first input, and a rule for the gradients of the others. The rule
// is no part of the key, since no kernel depends on it.
type derivative struct {
	ir.NoParameters
	rule rule
}

// withDerivative makes a value, which was computed from constants, a function of some inputs. They
// become the node's inputs from 1 on. Whatever else the rule needs must be among them too, so that it is
// kept alive, and so that vmap replaces it.
func withDerivative(value *ir.Node, r rule, inputs ...*ir.Node) *ir.Node {
	for _, in := range inputs {
		if in.Traced() {
			return ir.New(&derivative{rule: r}, value.Type, append(ir.List(value), inputs...)...)
		}
	}
	return value
}

func (*derivative) Name() string { return "derivative" }

func (p *derivative) Gradient(n *ir.Node, input int, of []*ir.Node) *ir.Node {
	return p.rule(n, input, of[0])
}

func (p *derivative) Vectorize(n *ir.Node, s primitive.Samples) *ir.Node {
	return ir.New(p, s.Type(n), s.All()...)
}

func (*derivative) Cost(*codegen.Value) int { return 1 }

func (*derivative) Access(_ *codegen.Value, input int) codegen.Access {
	if input == 0 {
		return codegen.InPlace
	}
	return codegen.Moved
}

func (*derivative) Emit(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) string {
	return k.Element(v.Inputs[0], at)
}

// factorRule returns the gradient of a matrix, given its factors and the gradient of one of them.
type factorRule func(factors []*ir.Node, which int, g *ir.Node) *ir.Node

// factorsOf makes values the factors of a matrix.
func factorsOf(a *ir.Node, values []*ir.Node, r factorRule) []*ir.Node {
	factors, inputs := make([]*ir.Node, len(values)), append(ir.List(a), values...)
	for which, value := range values {
		factors[which] = withDerivative(value, func(n *ir.Node, _ int, g *ir.Node) *ir.Node {
			// The rule gets factors that have derivatives in turn.
			return r(factorsOf(n.Inputs[1], n.Inputs[2:], r), which, g)
		}, inputs...)
	}
	return factors
}

var (
	_ codegen.Fused          = (*derivative)(nil)
	_ ir.Differentiable      = (*derivative)(nil)
	_ primitive.Vectorizable = (*derivative)(nil)
)
