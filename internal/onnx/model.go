// Package onnx loads ONNX models and runs them, for both faces. Package operator knows what the nodes mean;
// this one gets the weights to the GPU, checks the inputs, and keeps plans so that a run need not interpret the graph.
//
// Its functions are called inside [run.Runtime.Do] and panic to refuse, unless they say otherwise.
package onnx

import (
	"strings"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/format"
	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/onnx/operator"
	"example.com/weft/internal/order"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
)

// Model is a loaded model. Its exported fields never change.
type Model struct {
	// Inputs leaves out those that have a default, which in older files all weights do.
	Inputs, Outputs                      []Value
	InputNames, OutputNames, WeightNames []string
	// Weights are held by the model.
	Weights []*ir.Node

	device  *device
	program *operator.Program
	// declared has all inputs, and trainable all weights.
	declared  map[string]*Value
	trainable map[string]*operator.Stored
	// switches are as [operator.Program.Switches] says. There is a course for each of their settings that has been met.
	switches []string
	courses  map[string]*course
	// lastRead spares an input that stays the same tensor from being read back in each run.
	lastRead map[string]readInput
	// runs counts those that have begun and not been disposed. The last of them frees a disposed model.
	runs     int
	disposed bool
}

func newModel(r *run.Runtime, g *onnx.Graph, p *operator.Program) *Model {
	m := &Model{
		device: &device{Runtime: r}, program: p, declared: map[string]*Value{}, trainable: map[string]*operator.Stored{},
		courses: map[string]*course{}, lastRead: map[string]readInput{},
	}
	p.Prepare(m.device, hasHalves(r))
	m.switches = p.Switches()
	hasDefault := map[string]bool{}
	for _, t := range g.Initializers {
		hasDefault[t.Name] = true
	}
	for _, input := range g.Inputs {
		v := m.describe(input)
		if m.declared[v.Name] = &v; !hasDefault[v.Name] {
			m.Inputs, m.InputNames = append(m.Inputs, v), append(m.InputNames, v.Name)
		}
	}
	for _, output := range g.Outputs {
		m.Outputs, m.OutputNames = append(m.Outputs, m.describe(output)), append(m.OutputNames, output.Name)
	}
	for _, stored := range p.Tensors {
		if stored.Trainable {
			// Branches and functions may use one name for different tensors.
			name := stored.Name
			for m.trainable[name] != nil {
				name += "'"
			}
			m.trainable[name] = stored
			m.WeightNames, m.Weights = append(m.WeightNames, name), append(m.Weights, stored.Value.Node)
		}
	}
	return m
}

func (m *Model) checkAlive(op string) {
	if m.disposed {
		panic(engine.Errorf(engine.Disposed, op, "the model has been disposed"))
	}
}

// Call makes the nodes of the outputs, as any other tensor operation does. They last until the call ends,
// unless they are given out. weights replaces some of the model's own.
func (m *Model) Call(inputs, weights map[string]*ir.Node) []*ir.Node {
	m.checkAlive("call")
	given := m.check(inputs)
	for name, number := range given.numbers {
		given.values[name] = number
	}
	replaced := map[*operator.Stored]*ir.Node{}
	for _, name := range order.Keys(weights) {
		replaced[m.trainable[name]] = m.checkWeight(name, weights[name])
	}
	e := m.program.Start(given.values, replaced)
	defer e.Dispose()
	resume := func() *operator.Need {
		defer given.blame()
		return e.Resume()
	}
	if need := resume(); need != nil {
		ir.Refuse("the %s needs a value that only the GPU has, and call cannot wait for it: use run, "+
			"or if the value comes from an input of one element, pass that as a plain number", need.Node)
	}
	return m.outputsOf(e)
}

func (m *Model) outputsOf(e *operator.Evaluation) []*ir.Node {
	outputs := e.Outputs()
	for _, n := range outputs {
		n.Hold()
	}
	return m.device.Adopt(outputs)
}

func (m *Model) checkWeight(name string, n *ir.Node) *ir.Node {
	stored := m.trainable[name]
	if stored == nil {
		ir.Refuse("the model has no weight %s that can be replaced: its weights are %s", listed([]string{name}), listed(m.WeightNames))
	}
	if own := stored.Value.Node; !n.DType.IsFloat() || !ir.SameShape(n.Shape, own.Shape) {
		ir.Refuse("the weight '%s' must be %s %v, not %s %v", name, own.DType, own.Shape, n.DType, n.Shape)
	}
	return n
}

// Dispose frees the weights and the plans, once the runs that have begun are over. It is called outside Do.
func (m *Model) Dispose() {
	m.device.Free(func() {
		m.disposed = true
		m.freeIfUnused()
	})
}

func (m *Model) freeIfUnused() {
	if !m.disposed || m.runs > 0 {
		return
	}
	for _, c := range m.courses {
		c.release()
	}
	clear(m.courses)
	m.program.Dispose()
}

// listed quotes some of a file's names for a message, of which there may be many, or long ones.
func listed(names []string) string {
	const mostNames = 8
	var quoted []string
	for _, name := range names[:min(len(names), mostNames)] {
		quoted = append(quoted, "'"+format.Brief(name)+"'")
	}
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > mostNames:
		quoted = append(quoted, "others")
	case len(names) == 1:
		return quoted[0]
	}
	return strings.Join(quoted[:len(quoted)-1], ", ") + " and " + quoted[len(quoted)-1]
}
