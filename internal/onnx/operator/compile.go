package operator

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/weft/internal/format"
	"example.com/weft/internal/format/onnx"
)

// Functions that call one another can multiply a small file, so what they expand to is bounded.
const (
	maxSlotsAndSteps = 1 << 21
	maxNesting       = 100
)

// Compile checks a model. Its error lists everything in it that is not supported.
func Compile(m *onnx.Model) (*Program, error) {
	c := &compiler{
		Program:   &Program{named: map[string]slot{}, constants: []*Value{omitted: nil}, relied: map[slot]bool{}},
		operators: operatorsByName(), functions: map[[3]string]*onnx.Function{},
		stored: map[*onnx.Tensor]*Stored{}, fixed: map[slot]*Value{}, reported: map[string]bool{},
	}
	for _, f := range m.Functions {
		c.functions[[3]string{f.Domain, f.Name, f.Overload}] = f
	}
	main := &scope{slots: map[string]slot{}, opsets: m.Opsets}
	c.main = c.graph(m.Graph, main)
	for _, input := range m.Graph.Inputs {
		c.named[input.Name] = main.slots[input.Name]
	}
	c.declaredShapes = map[slot][]onnx.Dimension{}
	for _, v := range slices.Concat(m.Graph.Inputs, m.Graph.Outputs) {
		c.checkDeclared(v)
		c.declaredShapes[main.slots[v.Name]] = v.Shape
	}
	if len(c.problems) > 0 {
		return nil, errors.New("the model needs what is not supported: " + strings.Join(c.problems, "; "))
	}
	return c.Program, nil
}

type compiler struct {
	*Program
	operators map[string]*operator
	functions map[[3]string]*onnx.Function
	stored    map[*onnx.Tensor]*Stored
	// fixed has the small tensors that no input can replace.
	fixed    map[slot]*Value
	problems []string
	reported map[string]bool
	// nodes counts those that have been met, and depth the graphs and functions around the present one.
	nodes, depth int
}

// scope has the names of a graph, or of one call of a function.
type scope struct {
	slots  map[string]slot
	outer  *scope
	opsets map[string]int
	// arguments are the attributes of the function that the scope is in.
	arguments map[string]*onnx.Attribute
}

func (s *scope) find(name string) slot {
	for ; s != nil; s = s.outer {
		if found, ok := s.slots[name]; ok {
			return found
		}
	}
	return omitted
}

func (c *compiler) report(message string, args ...any) {
	if problem := format.Brief(fmt.Sprintf(message, args...)); !c.reported[problem] {
		c.reported[problem], c.problems = true, append(c.problems, problem)
	}
}

func (c *compiler) checkDeclared(v onnx.Value) {
	if v.Container != "" {
		c.report("an input or output of type %s", v.Container)
	} else if v.Type != onnx.Undefined {
		c.checkType(v.Type)
	}
}

func (c *compiler) checkType(t onnx.Type) {
	if !Supports(t) {
		c.report("tensors of %s", t.String())
	}
}

func (c *compiler) graph(source *onnx.Graph, s *scope) *graph {
	g := &graph{declared: source.Outputs}
	for _, t := range source.Initializers {
		s.slots[t.Name] = c.store(t, t.Name)
	}
	for _, input := range source.Inputs {
		if _, hasDefault := s.slots[input.Name]; !hasDefault {
			s.slots[input.Name] = c.newSlot()
			g.inputs = append(g.inputs, s.slots[input.Name])
		}
		delete(c.fixed, s.slots[input.Name])
	}
	c.addNodes(g, source.Nodes, s)
	for _, output := range source.Outputs {
		g.outputs = append(g.outputs, s.find(output.Name))
	}
	return g
}

// store gives a tensor one slot, however often its function is called.
func (c *compiler) store(t *onnx.Tensor, name string) slot {
	if c.stored[t] == nil {
		c.checkType(t.Type)
		stored := &Stored{Tensor: t, Name: name, slot: c.newSlot(), literal: t.OfConstant && len(t.Shape) == 0}
		// A long list of sizes or axes should need no readback either.
		isList := t.Type == onnx.Int64 && t.Elements() <= onnx.SmallElements
		if t.Data != nil && Supports(t.Type) && (t.Elements() <= MaxFolded || isList) {
			stored.Value = Constant(t.Type, t.Shape, t.Data)
			c.fixed[stored.slot] = stored.Value
		}
		c.stored[t], c.Tensors = stored, append(c.Tensors, stored)
	}
	return c.stored[t].slot
}

func (c *compiler) addNodes(g *graph, nodes []*onnx.Node, s *scope) {
	c.depth++
	for _, n := range nodes {
		c.nodes += 1 + len(n.Inputs) + len(n.Attributes)
		if c.nodes+len(c.constants) > maxSlotsAndSteps || c.depth > maxNesting {
			c.report("more than %d nodes and values, or %d levels of functions", maxSlotsAndSteps, maxNesting)
			break
		}
		n = withArguments(n, s.arguments)
		inputs := make([]slot, len(n.Inputs))
		for i, name := range n.Inputs {
			inputs[i] = s.find(name)
		}
		var outputs []slot
		// A file may carry a definition of a standard operator, for runtimes that lack it.
		if f := c.functions[[3]string{n.Domain, n.Operator, n.Overload}]; f != nil && c.operators[fullName(n)] == nil {
			outputs = c.inline(g, f, n, inputs, s)
		} else {
			outputs = c.addStep(g, n, inputs, s)
		}
		for i, output := range outputs {
			if n.Outputs[i] != "" {
				s.slots[n.Outputs[i]] = output
			}
		}
	}
	c.depth--
}

func fullName(n *onnx.Node) string {
	if n.Domain == "" {
		return n.Operator
	}
	return n.Domain + "." + n.Operator
}

// withArguments replaces the references to a function's attributes, and drops those to ones that it was not given.
func withArguments(n *onnx.Node, arguments map[string]*onnx.Attribute) *onnx.Node {
	if arguments == nil {
		return n
	}
	resolved := *n
	resolved.Attributes = nil
	for _, a := range n.Attributes {
		if a.Reference == "" {
			resolved.Attributes = append(resolved.Attributes, a)
		} else if argument := arguments[a.Reference]; argument != nil {
			renamed := *argument
			renamed.Name = a.Name
			resolved.Attributes = append(resolved.Attributes, &renamed)
		}
	}
	return &resolved
}

func (c *compiler) inline(g *graph, f *onnx.Function, n *onnx.Node, inputs []slot, caller *scope) (outputs []slot) {
	if len(inputs) > len(f.Inputs) || len(n.Outputs) > len(f.Outputs) {
		c.reportCounts(n)
		return nil
	}
	s := &scope{slots: map[string]slot{}, opsets: f.Opsets, arguments: map[string]*onnx.Attribute{}}
	if len(f.Opsets) == 0 {
		s.opsets = caller.opsets
	}
	for _, a := range slices.Concat(f.Defaults, n.Attributes) {
		s.arguments[a.Name] = a
	}
	c.nodes += len(f.Defaults)
	for i, input := range inputs {
		s.slots[f.Inputs[i]] = input
	}
	c.addNodes(g, f.Nodes, s)
	for i := range n.Outputs {
		outputs = append(outputs, s.find(f.Outputs[i]))
	}
	return outputs
}

func (c *compiler) addStep(g *graph, n *onnx.Node, inputs []slot, s *scope) (outputs []slot) {
	added := &step{node: n, operator: c.operators[fullName(n)], opset: s.opsets[n.Domain], inputs: inputs}
	for len(added.inputs) > 0 && n.Inputs[len(added.inputs)-1] == "" {
		added.inputs = added.inputs[:len(added.inputs)-1]
	}
	for _, name := range n.Outputs {
		output := omitted
		if name != "" {
			output = c.newSlot()
		}
		added.outputs = append(added.outputs, output)
	}
	c.check(added)
	for _, a := range n.Attributes {
		switch {
		case a.Tensor != nil && len(n.Outputs) > 0:
			// An operator finds it after its inputs.
			added.inputs = append(added.inputs, c.store(a.Tensor, n.Outputs[0]))
			c.stored[a.Tensor].literal = a.Tensor.Elements() == 1
			if n.Operator == "Constant" && added.outputs[0] != omitted {
				c.fixed[added.outputs[0]] = c.stored[a.Tensor].Value
			}
		case a.Graph != nil:
			inner := c.graph(a.Graph, &scope{slots: map[string]slot{}, outer: s, opsets: s.opsets, arguments: s.arguments})
			if a.Name == "then_branch" {
				added.graphs = append([]*graph{inner}, added.graphs...)
			} else {
				added.graphs = append(added.graphs, inner)
			}
		}
	}
	g.steps = append(g.steps, added)
	return added.outputs
}

func (c *compiler) reportCounts(n *onnx.Node) {
	c.report("%s with %d inputs and %d outputs", fullName(n), len(n.Inputs), len(n.Outputs))
}

func (c *compiler) check(s *step) {
	n, o := s.node, s.operator
	if o == nil {
		c.report("the operator %s", fullName(n))
		return
	}
	if s.opset < 1 || s.opset > newestOpset || n.Domain == microsoftDomain && s.opset > newestMicrosoftOpset {
		c.report("version %d of the opset %q", s.opset, n.Domain)
	}
	outputs := len(s.outputs)
	for outputs > 0 && s.outputs[outputs-1] == omitted {
		outputs--
	}
	if len(s.inputs) < o.inputs.least || len(s.inputs) > o.inputs.most || outputs > 1+o.moreOutputs {
		c.reportCounts(n)
	}
	if o.unsupported != nil {
		fixed := make([]*Value, len(s.inputs))
		for i, input := range s.inputs {
			fixed[i] = c.fixed[input]
		}
		if problem := o.unsupported(s, fixed); problem != "" {
			c.report("%s", problem)
		}
	}
	c.Random = c.Random || o.is(random) && n.Attribute("seed") == nil

	rules := o.rules()
	for _, rule := range rules {
		if rule.required && n.Attribute(rule.name) == nil {
			c.report("%s without the attribute %s", o.name, rule.name)
		}
	}
	for _, a := range n.Attributes {
		at := slices.IndexFunc(rules, func(r attributeRule) bool { return r.name == a.Name })
		switch {
		case at >= 0:
			c.checkValue(o, a, rules[at].values)
		// The first is a hint about memory from the oldest opsets, and ONNX leaves the others to tools.
		case a.Name != "consumed_inputs" && !strings.HasPrefix(a.Name, "__"):
			c.report("%s with the attribute %s", o.name, a.Name)
		}
	}
}

func (c *compiler) checkValue(o *operator, a *onnx.Attribute, supported string) {
	values := a.Strings
	switch {
	case supported == "":
		return
	case supported == "type":
		if onnx.Type(a.Int) != onnx.Undefined || a.Kind != onnx.IntAttribute {
			c.checkType(onnx.Type(a.Int))
		}
		return
	case a.Kind == onnx.StringAttribute:
		values = []string{a.String}
	case a.Kind == onnx.IntAttribute:
		values = []string{strconv.Itoa(int(a.Int))}
	}
	for _, value := range values {
		if !slices.Contains(strings.Split(supported, "|"), value) {
			c.report("%s with %s = %s", o.name, a.Name, value)
		}
	}
}
