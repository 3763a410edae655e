package onnx

import "example.com/weft/internal/format"

// arrange puts every list of nodes in an order in which it can run, and refuses one that has none.
func arrange(m *Model) {
	m.Graph.arrange()
	checkClosed(m.Graph, "the model")
	for _, fn := range m.Functions {
		body := &Graph{Nodes: fn.Nodes}
		for _, name := range fn.Inputs {
			body.Inputs = append(body.Inputs, Value{Name: name})
		}
		for _, name := range fn.Outputs {
			body.Outputs = append(body.Outputs, Value{Name: name})
		}
		body.arrange()
		checkClosed(body, "the function '"+format.Brief(fn.Name)+"'")
		fn.Nodes = body.Nodes
		for _, a := range fn.Defaults {
			if a.Graph != nil {
				a.Graph.arrange()
			}
		}
	}
	checkCalls(m.Functions)
}

func checkClosed(g *Graph, what string) {
	if len(g.Captured) > 0 {
		format.Fail("%s uses '%s', which is no input or initializer, and which no node makes", what, format.Brief(g.Captured[0]))
	}
}

// given stands for the node that makes an input or an initializer.
const given = -1

// makers says which node makes each of a graph's names.
func (g *Graph) makers() map[string]int {
	makers := make(map[string]int, len(g.Nodes)+len(g.Initializers))
	define := func(name string, maker int) {
		if _, defined := makers[name]; defined {
			format.Fail("the model defines '%s' twice", format.Brief(name))
		}
		makers[name] = maker
	}
	for _, input := range g.Inputs {
		define(input.Name, given)
	}
	// An initializer may be an input's default. Real files repeat initializers too, and the last one counts.
	for _, t := range g.Initializers {
		makers[t.Name] = given
	}
	for i, n := range g.Nodes {
		for _, name := range n.Outputs {
			if name != "" {
				define(name, i)
			}
		}
	}
	return makers
}

func (g *Graph) arrange() {
	makers, captured := g.makers(), map[string]bool{}
	// use adds the makers of some names to a list.
	use := func(needs []int, names ...string) []int {
		for _, name := range names {
			switch maker, defined := makers[name]; {
			case name == "":
			case !defined && !captured[name]:
				captured[name], g.Captured = true, append(g.Captured, name)
			case defined && maker != given:
				needs = append(needs, maker)
			}
		}
		return needs
	}
	needs := make([][]int, len(g.Nodes))
	for i, n := range g.Nodes {
		needs[i] = use(nil, n.Inputs...)
		for _, a := range n.Attributes {
			if a.Graph != nil {
				a.Graph.arrange()
				needs[i] = use(needs[i], a.Graph.Captured...)
			}
		}
	}
	for _, output := range g.Outputs {
		use(nil, output.Name)
	}
	order, inCycle := sorted(needs)
	if order == nil {
		format.Fail("the model has a cycle: the %s needs its own result", g.Nodes[inCycle].String())
	}
	nodes := make([]*Node, len(order))
	for i, index := range order {
		nodes[i] = g.Nodes[index]
	}
	g.Nodes = nodes
}

// sorted lists items so that each follows those that it needs, and keeps an order that already does.
// If there is a cycle, it returns nil and an item on it. It uses needs up.
func sorted(needs [][]int) (order []int, inCycle int) {
	const unseen, open, listed = 0, 1, 2
	states := make([]uint8, len(needs))
	order = make([]int, 0, len(needs))
	var path []int
	for first := range needs {
		if states[first] == unseen {
			states[first], path = open, append(path, first)
		}
		for len(path) > 0 {
			item := path[len(path)-1]
			if len(needs[item]) == 0 {
				states[item], order, path = listed, append(order, item), path[:len(path)-1]
				continue
			}
			next := needs[item][0]
			needs[item] = needs[item][1:]
			switch states[next] {
			case open:
				return nil, next
			case unseen:
				states[next], path = open, append(path, next)
			}
		}
	}
	return order, 0
}

// checkCalls refuses a function that calls itself.
func checkCalls(functions []*Function) {
	indices := map[[3]string]int{}
	for i, fn := range functions {
		key := [3]string{fn.Domain, fn.Name, fn.Overload}
		if _, defined := indices[key]; defined {
			format.Fail("the model defines the function '%s' twice", format.Brief(fn.Name))
		}
		indices[key] = i
	}
	calls := make([][]int, len(functions))
	for i, fn := range functions {
		// The defaults may hold graphs, as a node's attributes do.
		Walk(append([]*Node{{Attributes: fn.Defaults}}, fn.Nodes...), func(n *Node) {
			if called, defined := indices[[3]string{n.Domain, n.Operator, n.Overload}]; defined {
				calls[i] = append(calls[i], called)
			}
		})
	}
	if order, inCycle := sorted(calls); order == nil {
		format.Fail("the model has a cycle: the function '%s' calls itself", format.Brief(functions[inCycle].Name))
	}
}

// Walk visits nodes, and those of their subgraphs.
func Walk(nodes []*Node, visit func(n *Node)) {
	for _, n := range nodes {
		visit(n)
		for _, a := range n.Attributes {
			if a.Graph != nil {
				Walk(a.Graph.Nodes, visit)
			}
		}
	}
}
