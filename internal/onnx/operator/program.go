// Package operator turns the graph of an ONNX model into tensor operations.
//
// [Compile] checks a model and needs no device. [Program.Prepare] does once what rests on the weights
// alone, and an [Evaluation] builds the nodes for some inputs. The last two are used while the device's
// nodes are locked, and refuse by panicking with an [ir.Refusal].
//
// The operators are in a file a family, each with a table of what it accepts.
package operator

import (
	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
)

// Device is what a program needs of a tensor runtime.
type Device interface {
	ops.Device
	// Evaluate queues the work that computes some nodes.
	Evaluate(nodes ...*ir.Node)
	// Give holds nodes until Release. It may compute a graph that has grown deep.
	Give(nodes ...*ir.Node)
	Release(n *ir.Node)
}

// Stored is a constant of a model: an initializer of any graph, or a tensor in an attribute.
type Stored struct {
	Tensor *onnx.Tensor
	Name   string
	// Value is set by [Compile] if the tensor is small and its data is at hand. The caller sets the
	// others before [Program.Prepare].
	Value *Value
	// Trainable is set by Prepare for a float tensor that is no literal, and that no shape or fused pattern
	// rests on. Its Value then has a node, and an evaluation may replace it.
	Trainable bool

	slot slot
	// literal is set for a number that is part of a formula, such as an exponent, which training would spoil.
	literal bool
}

// Program is a model that has been checked. Its functions have been inlined, and each name in each of
// its graphs has a slot of its own.
type Program struct {
	Tensors []*Stored
	// Random is set if the model draws numbers without a seed, so that an evaluation must not be replayed.
	Random bool

	main *graph
	// named has the main graph's inputs. One with a default has a stored tensor's slot.
	named map[string]slot
	// declaredShapes has what the file says of the main graph's inputs and outputs.
	declaredShapes map[slot][]onnx.Dimension
	// constants has a place for each slot, with its value if that is the same in every evaluation.
	constants []*Value
	// relied has the slots whose values a fused pattern has taken for granted.
	relied map[slot]bool

	device Device
	halves bool
	held   []*ir.Node
}

// slot numbers a value.
type slot int32

// omitted is the slot of an input that is left out, or of an output that nothing uses.
const omitted slot = 0

type graph struct {
	inputs, outputs []slot
	steps           []*step
	// declared is what the file says of the outputs.
	declared []onnx.Value
}

// step is one use of an operator.
type step struct {
	// node has the attributes, and names the step in messages.
	node     *onnx.Node
	operator *operator
	// opset is the version of the operator's domain.
	opset           int
	inputs, outputs []slot
	// graphs are the subgraphs, in the order of the operator's attributes.
	graphs []*graph
	// lastUses are the slots of the step's own graph that no later step needs.
	lastUses []slot
	// prepared is set if the outputs are among the program's constants.
	prepared bool
	// unfolded is set if the outputs are left to the GPU, however small they are.
	unfolded bool
	// resizes is as [Step.Resizes] says.
	resizes bool
}

func (p *Program) newSlot() slot {
	p.constants = append(p.constants, nil)
	return slot(len(p.constants) - 1)
}

// walk visits each step after those of its subgraphs.
func (g *graph) walk(visit func(*step)) {
	for _, s := range g.steps {
		s.walk(visit)
	}
}

func (s *step) walk(visit func(*step)) {
	for _, inner := range s.graphs {
		inner.walk(visit)
	}
	visit(s)
}

// Dispose releases what Prepare has held.
func (p *Program) Dispose() {
	for _, n := range p.held {
		n.Release()
	}
	p.held = nil
}
