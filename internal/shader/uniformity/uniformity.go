// Package uniformity is WGSL's uniformity analysis. It refuses a barrier that only some invocations of a
// workgroup may reach, and likewise a subgroup function that only some of a subgroup may reach.
//
// Each function becomes a graph, in which a value or a point of control has an edge to all that it depends
// on. What must be uniform may have no path to anything that varies. A path to an input of the function
// goes into its summary, which stands for the function in the graphs of its callers.
package uniformity

import (
	"fmt"

	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// MaxWork limits the sum, over all branches and loops, of the variables that are in scope there.
const MaxWork = 1 << 24

// scope is a set of invocations that must agree.
type scope string

const (
	workgroup scope = "workgroup"
	subgroup  scope = "subgroup"
)

// Check returns a [*typed.Error] at the first call that needs uniformity, and may not have it.
func Check(module *typed.Module) (err error) {
	defer syntax.Catch(&err)
	if analyze(module, workgroup).usesSubgroups {
		analyze(module, subgroup)
	}
	return nil
}

type analysis struct {
	scope         scope
	summaries     map[*typed.Function]*summary
	usesSubgroups bool
	work          int
}

func analyze(module *typed.Module, within scope) *analysis {
	a := &analysis{scope: within, summaries: map[*typed.Function]*summary{}}
	for _, f := range module.Functions {
		a.summaries[f] = a.walk(f).summarize()
	}
	return a
}

// node is an index into a graph. The first nodes are the function's inputs: its control, and then for each
// parameter its value and what it points to.
type node int32

const entryControl node = 0

func parameterValue(i int) node    { return node(1 + 2*i) }
func parameterContents(i int) node { return node(2 + 2*i) }

type vertex struct {
	edges []node
	// varies says what this is, if it differs between invocations by itself.
	varies *source
	// branch is the line of the condition that this is, or 0.
	branch int
}

// source is something that differs between invocations.
type source struct{ name, reason string }

type graph struct{ vertices []vertex }

func (g *graph) add(edges ...node) node {
	g.vertices = append(g.vertices, vertex{edges: edges})
	return node(len(g.vertices) - 1)
}

func (g *graph) link(from, to node) { g.vertices[from].edges = append(g.vertices[from].edges, to) }

// join returns a node that depends on both.
func (g *graph) join(a, b node) node {
	if a == b {
		return a
	}
	return g.add(a, b)
}

func (g *graph) varying(name, reason string) node {
	n := g.add()
	g.vertices[n].varies = &source{name, reason}
	return n
}

// demand is a node that must be uniform, for the sake of a call of a built-in function.
type demand struct {
	node       node
	call       *typed.Builtin
	isArgument bool
	branch     int // the line of the nearest condition through which it came, or 0
}

// dependencies are the inputs that a node rests on, and something that varies if it rests on any.
type dependencies struct {
	inputs []node
	varies *source
}

// summary is all that callers need to know of a function.
type summary struct {
	demands []demand // on its inputs
	result  dependencies
	// outputs has, for each pointer into a function's variable, what its contents rest on afterwards.
	outputs []dependencies
}

// search visits the nodes that start leads to and that are not yet seen, nearest first, each with the
// line of the first condition on the way to it.
func (g *graph) search(start node, seen []bool, visit func(n node, branch int)) {
	type step struct {
		node   node
		branch int
	}
	for queue := []step{{node: start}}; len(queue) > 0; queue = queue[1:] {
		n, branch := queue[0].node, queue[0].branch
		if seen[n] {
			continue
		}
		if seen[n] = true; branch == 0 {
			branch = g.vertices[n].branch
		}
		visit(n, branch)
		for _, next := range g.vertices[n].edges {
			queue = append(queue, step{next, branch})
		}
	}
}

func (w *walker) isInput(n node) bool { return n < parameterValue(len(w.function.Parameters)) }

func (w *walker) summarize() *summary {
	s := &summary{result: w.dependenciesOf(w.result), outputs: make([]dependencies, len(w.function.Parameters))}
	for _, output := range w.outputs {
		s.outputs[output.parameter] = w.dependenciesOf(output.node)
	}
	seen := make([]bool, len(w.vertices))
	for _, d := range w.demands {
		w.search(d.node, seen, func(n node, branch int) {
			found := d
			if found.node = n; found.branch == 0 {
				found.branch = branch
			}
			if varies := w.vertices[n].varies; varies != nil {
				w.fail(found, varies)
			}
			if w.isInput(n) {
				s.demands = append(s.demands, found)
			}
		})
	}
	return s
}

func (w *walker) dependenciesOf(start node) (d dependencies) {
	w.search(start, make([]bool, len(w.vertices)), func(n node, _ int) {
		if w.isInput(n) {
			d.inputs = append(d.inputs, n)
		}
		if d.varies == nil {
			d.varies = w.vertices[n].varies
		}
	})
	return d
}

func (a *analysis) fail(d demand, varies *source) {
	need := fmt.Sprintf("'%s' must only be called from uniform control flow, where all of a %s arrives together", d.call.Name, string(a.scope))
	if d.isArgument {
		need = fmt.Sprintf("the last argument of '%s' must be uniform, the same for all of a %s", d.call.Name, string(a.scope))
	}
	culprit := "it"
	if d.branch != 0 {
		culprit = fmt.Sprintf("the condition on line %d", d.branch)
	}
	syntax.Fail(d.call.Position, syntax.BadSource, "%s; but %s depends on '%s', which %s", need, culprit, varies.name, varies.reason)
}
