package random

import "fmt"

// A ramp is a number that steps evenly, or nearly so, from one invocation to the next, as the indices of real
// kernels do. A compiler for SIMD reasons about those to load whole vectors and to leave out checks.

// ownNumbers starts each function. A compiler can follow a let further than a private variable.
const ownNumbers = "let here = lane; let who = me;"

func (g *generator) ramp(depth int) string {
	if depth == 0 || g.oneIn(4) {
		return pick(g, append([]string{"here", "here", "who"}, g.ramps...)...)
	}
	x, y := g.ramp(depth-1), g.level()
	switch g.IntN(8) {
	case 0:
		return fmt.Sprintf("(%s %s %s)", x, pick(g, "+", "-"), g.ramp(depth-1))
	case 1:
		return fmt.Sprintf("(%s %s %d)", x, pick(g, "<<", ">>"), g.IntN(4))
	case 2:
		return fmt.Sprintf(pick(g, "min(%s, %s)", "max(%s, %s)", "(%[2]s - %[1]s)"), x, y)
	case 3, 4:
		return fmt.Sprintf("(%s + %s)", x, y)
	}
	return fmt.Sprintf("(%s %s %s)", x, pick(g, "-", "*", "/", "%", "&", "|", "^"), y)
}

// level is a number that invocations share, and often a multiple of four. It is no constant zero.
func (g *generator) level() string {
	if g.oneIn(3) {
		shared := pick(g, append([]string{fmt.Sprintf("input[%d]", g.IntN(inputWords))}, g.uniforms...)...)
		return fmt.Sprintf(pick(g, "(%s %% 9)", "(%s %% 5 * 4)", "(%s * 4)"), shared)
	}
	return fmt.Sprintf("%du", pick[uint32](g, 1, 2, 3, 4, 4, 5, 7, 8, 8, 12, 15, 16, 20, 1<<31-2, 1<<31, 1<<32-4, 1<<32-1))
}

func (g *generator) rampCondition() string {
	operator := pick(g, "<", "<", "<=", ">", ">=", "==", "!=")
	return fmt.Sprintf(pick(g, "(%s %s %s)", "(%s %s %s)", "(i32(%s) %s i32(%s))"), g.ramp(2), operator, g.level())
}

// guardedRead has only a test keep its index in range.
func (g *generator) guardedRead() {
	table, index, end := pick(g, "input", "SQUARES"), g.ramp(2), g.between(1, squares)
	if g.wild {
		end = pick(g, squares+1, squares+3, inputWords+3)
	}
	g.line("{ let at = %s; if at < %d { note(%s[at]); } }", index, end, table)
}

// stride is a loop in which invocations take turns at a range.
func (g *generator) stride() {
	counter := g.newName("at")
	g.line("for (var %s = here; %[1]s < %s %% 24; %[1]s += %[3]s) {", counter, g.level(), pick(g, "SIZE + 3", "8u", "12u"))
	g.block(func(s *scope) {
		diverge(s)
		s.inLoop, s.mayBreak, s.mayContinue = true, true, true
		s.ramps = append(s.ramps[:len(s.ramps):len(s.ramps)], counter)
	})
	g.line("}")
}

// reduce folds the row in halves.
func (g *generator) reduce() {
	g.line("workgroupBarrier(); for (var half = %du; half > 0; half /= 2) { if here < half { if here + half < SIZE { "+
		"row[here] = row[here] * 3 + row[here + half]; } } workgroupBarrier(); }", pick(g, 2, 8, 32))
}

// firstFew has the first invocations work between two barriers, while the others wait.
func (g *generator) firstFew() {
	g.line("{ workgroupBarrier(); if here %s %s {", pick(g, "<", "=="), g.level())
	g.block(diverge)
	g.line("} workgroupBarrier(); }")
}
