package random

import (
	"fmt"
	"slices"
	"strings"
)

// A variable is anything that has a value: a var, a let, a const, or a part of one that an invocation owns.
type variable struct {
	text string
	of   *dataType
	// space is the address space of one that may be written, and otherwise empty.
	space    string
	constant bool
}

type function struct {
	name       string
	parameters []*dataType
	// pointer is what a first parameter points to, if there is such a one.
	pointer *variable
	result  *dataType
	// A cooperative function has barriers, and takes one uniform number.
	cooperative bool
	// weight is roughly how many statements it has once its calls are inlined, as compilers do.
	weight int
}

// heaviest bounds a function's weight, and so the time that a program takes to compile.
const heaviest = 60

// closed reports whether the function keeps away from global data, which WGSL forbids it to reach both by name and by a pointer.
func (f *function) closed() bool { return f.pointer != nil && f.pointer.space != "function" }

// scope is what the next statement may use and do.
type scope struct {
	variables []variable
	// uniforms are numbers that a whole workgroup shares.
	uniforms []string
	// ramps are the counters of the loops in which invocations take turns.
	ramps []string
	// together is set where all of a workgroup runs, so that a barrier may stand there.
	together bool
	// These jumps would leave no barrier out for some invocations.
	mayBreak, mayContinue, mayReturn bool
	inLoop                           bool
	depth                            int
}

func (g *generator) declareHelper() {
	f := &function{name: g.newName("helper"), result: g.anyType()}
	g.current, g.scope = f, scope{mayReturn: true}
	var parameters []string
	if g.oneIn(2) {
		// It takes a part of something that is there, so that it gets called.
		target := pick(g, g.globals[0], variable{of: g.tile, space: "workgroup"}, g.globals[2], variable{of: pick(g, g.structs...), space: "function"}, variable{of: u32, space: "function"})
		if target.of.kind >= matrixKind && g.oneIn(2) {
			target.of = pick(g, target.of.parts...)
		}
		f.pointer = &variable{text: "(*p)", of: target.of, space: target.space}
		access := ""
		if target.space == "storage" {
			access = ", read_write"
		}
		parameters = append(parameters, fmt.Sprintf("p: ptr<%s, %s%s>", target.space, target.of, access))
		g.variables = append(g.variables, *f.pointer)
	}
	if !f.closed() {
		g.variables = append(g.variables, g.globals...)
	}
	for range g.between(1, 2) {
		v := variable{text: g.newName("given"), of: g.anyType()}
		f.parameters, g.variables = append(f.parameters, v.of), append(g.variables, v)
		parameters = append(parameters, v.text+": "+v.of.name)
	}
	g.declareFunction(strings.Join(parameters, ", "), g.between(2, 4))
}

func (g *generator) declareCooperative() {
	g.current = &function{name: g.newName("together"), result: u32, cooperative: true}
	g.scope = scope{variables: append(slices.Clone(g.globals), g.ownTile(), ownRow), uniforms: []string{"same"}, together: true, mayReturn: true}
	g.declareFunction("same: u32", g.between(6, 10))
}

var ownRow = variable{text: "row[here]", of: u32, space: "workgroup"}

func (g *generator) ownTile() variable {
	return variable{text: "tile[lane]", of: g.tile, space: "workgroup"}
}

func (g *generator) declareFunction(parameters string, statements int) {
	f := g.current
	g.line("fn %s(%s) -> %s { %s", f.name, parameters, f.result, ownNumbers)
	g.declare("var", pick(g, u32, pick(g, g.structs...)))
	g.callStatement()
	g.statements(statements)
	g.line("return %s; }", g.expression(f.result, 2))
	g.functions = append(g.functions, f)
}

// call returns a call of a helper whose result holds a t, and that result's type; or nil.
func (g *generator) call(t *dataType, depth int) (string, *dataType) {
	for _, i := range g.Perm(len(g.functions)) {
		f := g.functions[i]
		if f.cooperative || t != nil && !f.result.holds(t) || g.current.weight+f.weight > heaviest || g.current.closed() && !f.closed() {
			continue
		}
		var arguments []string
		if f.pointer != nil {
			target, found := g.find(f.pointer.of, func(v variable) bool { return v.space == f.pointer.space && addressable(v.of, f.pointer.of) })
			if !found {
				continue
			}
			arguments = append(arguments, "&"+g.reach(target.text, target.of, f.pointer.of, addressable))
		}
		g.current.weight += f.weight
		for _, parameter := range f.parameters {
			arguments = append(arguments, g.expression(parameter, depth-1))
		}
		return f.name + "(" + strings.Join(arguments, ", ") + ")", f.result
	}
	return "", nil
}

// addressable reports whether t holds a part that can have a pointer, which a vector's component cannot.
func addressable(t, part *dataType) bool {
	return t.name == part.name || t.kind != vectorKind && slices.ContainsFunc(t.parts, func(p *dataType) bool { return addressable(p, part) })
}

// find picks a variable that holds a t, and suits.
func (g *generator) find(t *dataType, suits func(variable) bool) (variable, bool) {
	for _, i := range g.Perm(len(g.variables)) {
		if v := g.variables[i]; v.of.holds(t) && suits(v) {
			return v, true
		}
	}
	return variable{}, false
}

// reach follows a path from a value down to a part of the wanted type.
func (g *generator) reach(text string, from, wanted *dataType, holds func(t, part *dataType) bool) string {
	for from.name != wanted.name {
		i := g.IntN(len(from.parts))
		if !holds(from.parts[i], wanted) {
			continue
		}
		if from.kind == structKind || g.oneIn(2) {
			text += from.accessor(i)
		} else {
			text += "[" + g.index(len(from.parts)) + "]"
		}
		from = from.parts[i]
	}
	return text
}

// index is below count, and no constant.
func (g *generator) index(count int) string {
	source := pick(g, "hash", "me", "lane", "input[3]", "(hash >> 8)", g.ramp(2), g.ramp(2))
	if len(g.uniforms) > 0 && g.oneIn(3) {
		source = pick(g, g.uniforms...)
	}
	if g.oneIn(8) {
		source = g.expression(u32, 1)
	}
	if g.wild && !g.oneIn(3) {
		return pick(g, source, fmt.Sprintf("%s %% %d", source, count+1), fmt.Sprintf("i32(%s %% %d) - 1", source, count))
	}
	return fmt.Sprintf(pick(g, "%s %% %d", "i32(%s %% %d)"), source, count)
}
