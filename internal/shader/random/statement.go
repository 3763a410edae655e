package random

import (
	"fmt"
	"slices"
	"strings"
)

const deepest = 3

// statements writes some, and notes the variables that they declared.
func (g *generator) statements(count int) {
	known := len(g.variables)
	for range count {
		g.statement()
	}
	for _, v := range g.variables[known:] {
		g.note(v)
	}
}

// block writes statements in a scope of their own, which change adjusts. They may end in a jump.
func (g *generator) block(change func(*scope)) {
	outer := g.scope
	g.variables, g.uniforms = slices.Clone(g.variables), slices.Clone(g.uniforms)
	g.depth++
	change(&g.scope)
	g.statements(g.between(1, 3))
	g.scope = outer
}

// diverge is for code that only some invocations run. Where others wait at a barrier, it may not jump away.
func diverge(s *scope) {
	if s.together {
		s.together, s.mayBreak, s.mayContinue, s.mayReturn = false, false, false, false
	}
}

func (g *generator) statement() {
	g.current.weight++
	choices := []func(){g.declaration, g.declaration, g.assignment, g.assignment, g.assignment, g.pointer, g.atomic, g.callStatement, g.callStatement, g.guardedRead}
	if g.mayBreak || g.mayContinue || g.mayReturn && g.depth > 0 {
		choices = append(choices, g.jump, g.jump)
	}
	if g.depth < deepest && g.current.weight < heaviest {
		choices = append(choices, g.branch, g.branch, g.loop, g.loop, g.stride, g.choose)
		if g.together {
			choices = append(choices, g.exchange, g.exchange, g.post, g.decide, g.reduce, g.firstFew, g.callTogether)
		}
	}
	pick(g, choices...)()
}

// note mixes a value into the hash. Of a large one it takes some parts.
func (g *generator) note(v variable) {
	switch {
	case v.of.kind <= vectorKind:
		text := v.text
		if v.of.scalar() == f32 {
			text = fmt.Sprintf("%s(%s)", v.of.with(i32), text)
		}
		text = fmt.Sprintf("%s(%s)", v.of.with(u32), text)
		if v.of.kind == vectorKind {
			text = fmt.Sprintf("dot(%s, vec4u(1, 33, 1089, 35937).%s)", text, "xyzw"[:v.of.width()])
		}
		g.line("note(%s);", text)
	default:
		for _, i := range g.Perm(len(v.of.parts))[:min(len(v.of.parts), 2)] {
			g.note(variable{text: v.text + v.of.accessor(i), of: v.of.parts[i]})
		}
	}
}

func (g *generator) declaration() { g.declare(pick(g, "var", "var", "let"), g.anyType()) }

func (g *generator) declare(keyword string, t *dataType) {
	v := variable{text: g.newName("v"), of: t}
	if keyword == "var" {
		v.space = "function"
	}
	// On Vulkan, Chromium does not clear a variable again in each turn of a loop.
	if keyword == "var" && !g.inLoop && g.oneIn(4) {
		g.line("var %s: %s;", v.text, t)
	} else {
		g.line("%s %s = %s;", keyword, v.text, g.expression(t, 3))
	}
	g.variables = append(g.variables, v)
}

// target picks some part of what may be written.
func (g *generator) target(holds func(t, part *dataType) bool) variable {
	v := pick(g, g.variables...)
	for v.space == "" {
		v = pick(g, g.variables...)
	}
	part := v.of
	for len(part.parts) > 0 && !g.oneIn(3) {
		if inner := pick(g, part.parts...); holds(part, inner) {
			part = inner
		}
	}
	return variable{text: g.reach(v.text, v.of, part, holds), of: part, space: v.space}
}

func (g *generator) assignment() {
	to := g.target((*dataType).holds)
	switch t := to.of; {
	case t.kind > vectorKind || t.scalar() == f32 || g.oneIn(3):
		g.line("%s = %s;", to.text, g.expression(t, 3))
	case t.scalar() == boolean:
		g.line("%s %s= %s;", to.text, pick(g, "&", "|"), g.expression(t, 2))
	case t.kind == scalarKind && g.oneIn(4):
		g.line("%s%s;", to.text, pick(g, "++", "--"))
	case g.oneIn(5):
		g.line("%s %s= %s;", to.text, pick(g, "<<", ">>"), g.expression(t.with(u32), 1))
	default:
		g.line("%s %s= %s;", to.text, pick(g, "+", "-", "*", "/", "%", "^", "|", "&"), g.second(t, 2))
	}
}

func (g *generator) pointer() {
	to, name := g.target(addressable), g.newName("p")
	g.line("let %s = &%s;", name, to.text)
	g.variables = append(g.variables, variable{text: "(*" + name + ")", of: to.of, space: to.space})
}

func (g *generator) atomic() {
	i := g.IntN(len(sharedAtomics))
	switch {
	case g.current.closed():
		g.assignment()
	case g.oneIn(3):
		operation := pick(g, "atomicAdd", "atomicExchange", "atomicMin", "atomicMax", "atomicAnd", "atomicXor")
		g.line("note(%s(&cells[me].own, %s));", operation, g.expression(u32, 1))
	case g.wild:
		g.line("%s(&output.counters[%s], %s);", sharedAtomics[i], g.index(len(sharedAtomics)), g.expression(u32, 1))
	case g.oneIn(2):
		g.line("%s(&output.counters[%d], %s);", sharedAtomics[i], i, g.expression(u32, 1))
	default:
		g.line("%s(&counters[%d], %s);", sharedAtomics[i], i, g.expression(i32, 1))
	}
}

func (g *generator) callStatement() {
	if call, result := g.call(nil, 2); result != nil {
		v := variable{text: g.newName("v"), of: result}
		g.line("let %s = %s;", v.text, call)
		g.variables = append(g.variables, v)
	}
}

func (g *generator) jump() {
	var jumps []string
	if g.mayBreak {
		jumps = append(jumps, "break")
	}
	if g.mayContinue {
		jumps = append(jumps, "continue")
	}
	if g.mayReturn {
		jumps = append(jumps, "return "+g.expression(g.current.result, 1))
	}
	switch {
	case g.together:
		g.line("if %s %% 3 == 0 { %s; }", g.uniform(), pick(g, jumps...))
	case g.depth > 1 && g.oneIn(6):
		g.line("%s;", pick(g, jumps...))
	default:
		g.line("if %s { %s; }", g.condition(), pick(g, jumps...))
	}
}

// uniform is a number that a whole workgroup shares.
func (g *generator) uniform() string {
	return fmt.Sprintf("((%s %s input[%d]) >> %d)", pick(g, g.uniforms...), pick(g, "+", "^", "*"), g.IntN(inputWords), g.IntN(4))
}

// number returns a number to branch on, and how that changes the scope of the branches.
func (g *generator) number() (string, func(*scope)) {
	if g.together && g.oneIn(2) {
		return g.uniform(), func(*scope) {}
	}
	return fmt.Sprintf("(%s + %s)", g.expression(u32, 1), pick(g, "me", "(hash >> 4)", "input[5]")), diverge
}

func (g *generator) condition() string {
	if g.oneIn(3) {
		return g.rampCondition()
	}
	if g.oneIn(2) {
		return g.expression(boolean, 2)
	}
	return fmt.Sprintf("%s == 0", g.index(g.between(2, 4)))
}

func (g *generator) branch() {
	number, change := g.number()
	condition := number + " % 2 == 0"
	if g.oneIn(2) {
		condition, change = g.condition(), diverge
	}
	g.line("if %s {", condition)
	g.block(change)
	if g.oneIn(4) {
		g.line("} else if %s {", g.condition())
		change = diverge
		g.block(change)
	}
	if g.oneIn(2) {
		g.line("} else {")
		g.block(change)
	}
	g.line("}")
}

func (g *generator) choose() {
	number, change := g.number()
	g.line(pick(g, "switch %s %% 5 {", "switch i32(%s %% 5) {"), number)
	selectors := []string{"0", "1", "2", "3", "default"}
	g.Shuffle(len(selectors), func(i, j int) { selectors[i], selectors[j] = selectors[j], selectors[i] })
	for clause := range slices.Chunk(selectors, g.between(2, 3)) {
		g.line("case %s {", strings.Join(clause, ", "))
		g.block(func(s *scope) {
			change(s)
			s.mayBreak = true
		})
		g.line("}")
	}
	g.line("}")
}

func (g *generator) loop() {
	number, change := g.number()
	counter, limit := g.newName("turn"), g.newName("n")
	inside := func(s *scope) {
		change(s)
		s.inLoop, s.mayBreak, s.mayContinue = true, true, true
		s.variables = append(s.variables, variable{text: counter, of: u32})
		if s.together {
			s.uniforms = append(s.uniforms, counter)
		}
	}
	start := fmt.Sprintf("{ let %s = %s %% 5;", limit, number)
	switch g.IntN(3) {
	case 0:
		g.line("%s for (var %s = 0u; %[2]s < %s; %[2]s++) {", start, counter, pick(g, limit, limit, "3"))
		g.block(inside)
		g.line("} }")
	case 1:
		g.line("%s var %s = 0u; while %[2]s < %s { %[2]s += 1;", start, counter, limit)
		g.block(inside)
		g.line("} }")
	default:
		g.line("%s var %s = 0u; loop {", start, counter)
		g.block(inside)
		g.line("continuing { %s++;", counter)
		g.block(func(s *scope) {
			inside(s)
			s.mayBreak, s.mayContinue, s.mayReturn = false, false, false
		})
		g.line("break if %s >= %s; } } }", counter, limit)
	}
}

// exchange has a stretch between barriers in which the tile is only read, and by all.
func (g *generator) exchange() {
	g.line("{ tile[lane] = %s; workgroupBarrier();", g.expression(g.tile, 2))
	g.block(func(s *scope) {
		diverge(s)
		s.variables = slices.DeleteFunc(s.variables, func(v variable) bool { return v.space == "workgroup" })
		other := variable{text: fmt.Sprintf("tile[(lane * %d + %d) %% SIZE]", g.IntN(4), g.between(1, 9)), of: g.tile}
		g.note(other)
		s.variables = append(s.variables, other, variable{text: "tile[hash % SIZE]", of: g.tile})
	})
	g.line("workgroupBarrier(); }")
}

// post passes a number to a neighbour through a buffer.
func (g *generator) post() {
	g.line("cells[me].posted = %s; storageBarrier(); note(cells[me - lane + (lane + %d) %% SIZE].posted); storageBarrier();",
		g.expression(u32, 2), g.between(1, 9))
}

// decide has one invocation choose a number for all.
func (g *generator) decide() {
	name := g.newName("decided")
	g.line("if lane == %d { decision = %s; } let %s = workgroupUniformLoad(&decision);", g.IntN(g.invocations), g.expression(u32, 2), name)
	g.uniforms = append(g.uniforms, name)
}

func (g *generator) callTogether() {
	if f := g.functions[len(g.functions)-1]; f.cooperative && g.current.weight+f.weight <= 2*heaviest {
		g.current.weight += f.weight
		g.line("note(%s(%s));", f.name, g.uniform())
	}
}
