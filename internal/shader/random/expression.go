package random

import (
	"fmt"
	"strconv"
	"strings"
)

// expression returns a value of the type that is no constant, and so cannot be refused for overflowing or for dividing by zero.
func (g *generator) expression(t *dataType, depth int) string {
	if depth <= 0 || g.oneIn(5) {
		return g.leaf(t)
	}
	if g.oneIn(7) {
		if call, result := g.call(t, depth); result != nil {
			return g.reach(call, result, t, (*dataType).holds)
		}
	}
	switch {
	case t.kind == matrixKind && g.oneIn(2):
		return g.matrix(t, depth)
	case t.kind > vectorKind:
		if g.oneIn(2) {
			return g.leaf(t)
		}
		return g.construct(t, depth)
	case g.oneIn(4):
		return g.rearranged(t, depth)
	case t.scalar() == boolean:
		return g.boolean(t, depth)
	case t.scalar() == f32:
		return g.float(t, depth)
	}
	return g.integer(t, depth)
}

func (g *generator) leaf(t *dataType) string {
	if v, found := g.find(t, func(v variable) bool { return !v.constant || v.of.name != t.name }); found && !g.oneIn(8) {
		if v.constant {
			v.text, v.of = v.text+"["+g.index(len(v.of.parts))+"]", v.of.parts[0]
		}
		return g.reach(v.text, v.of, t, (*dataType).holds)
	}
	word := pick(g, fmt.Sprintf("input[(me + %d) %% %d]", g.IntN(inputWords), inputWords), fmt.Sprintf("input[%d]", g.IntN(inputWords)), "hash",
		g.ramp(2), fmt.Sprintf("input[here + %d]", g.IntN(inputWords-g.invocations)))
	switch t {
	case u32:
		return word
	case i32:
		return "i32(" + word + ")"
	case f32:
		return "(f32(" + word + " & 31) - 16)"
	case boolean:
		return "((" + word + " & 2) == 0)"
	}
	return g.construct(t, 0)
}

// construct makes most parts of a large value constants, which keeps programs short.
func (g *generator) construct(t *dataType, depth int) string {
	computed := g.IntN(len(t.parts))
	parts := make([]string, len(t.parts))
	for i, part := range t.parts {
		if i == computed || depth > 0 && g.oneIn(2) {
			parts[i] = g.expression(part, depth-1)
		} else {
			parts[i] = g.literal(part)
		}
	}
	return t.name + "(" + strings.Join(parts, ", ") + ")"
}

func (g *generator) literal(t *dataType) string {
	switch t {
	case boolean:
		return strconv.FormatBool(g.oneIn(2))
	case u32:
		return fmt.Sprintf("%du", pick(g, g.Uint32N(20), g.Uint32(), pick(g, edges...)))
	case i32:
		return fmt.Sprintf("i32(%d)", int32(pick(g, g.Uint32N(20)-10, g.Uint32(), pick(g, edges...))))
	case f32:
		return fmt.Sprintf("%df", g.between(-16, 16))
	}
	if g.oneIn(6) {
		return t.name + "()"
	}
	var parts []string
	for _, part := range t.parts {
		parts = append(parts, g.literal(part))
	}
	return t.name + "(" + strings.Join(parts, ", ") + ")"
}

// second is a second operand, which may be a small abstract number.
func (g *generator) second(t *dataType, depth int) string {
	if !g.oneIn(3) {
		return g.expression(t, depth)
	}
	number := strconv.Itoa(g.between(1, 16))
	if t.kind == vectorKind {
		return fmt.Sprintf("vec%d(%s)", t.width(), number)
	}
	return number
}

// fill fills in a pattern, in which $ and a letter stand for an operand. t is the type of the result.
func (g *generator) fill(t *dataType, depth int, patterns ...string) string {
	// An operand that is named W has this width.
	width := g.between(2, 4)
	start, rest, _ := strings.Cut(pick(g, patterns...), "$")
	var text strings.Builder
	text.WriteString(start)
	for piece := range strings.SplitSeq(rest, "$") {
		text.WriteString(g.operand(piece[0], t, width, depth-1) + piece[1:])
	}
	return text.String()
}

func (g *generator) operand(letter byte, t *dataType, width, depth int) string {
	switch letter {
	case 'T':
		return t.name
	case 'N':
		return strconv.Itoa(t.width())
	case 'x':
		return g.expression(t, depth)
	case 'y':
		return g.second(t, depth)
	case 's':
		return g.expression(t.scalar(), depth)
	case 'W':
		return g.expression(vector(t.scalar(), width), depth)
	case 'k':
		return g.second(t.with(u32), depth)
	case 'n':
		return "(" + g.expression(u32, depth) + " % 40)"
	}
	return g.expression(t.with(map[byte]*dataType{'b': boolean, 'i': i32, 'u': u32, 'f': f32}[letter]), depth)
}

// rearranged moves scalars about, of any kind.
func (g *generator) rearranged(t *dataType, depth int) string {
	switch from := vector(t.scalar(), g.between(2, 4)); {
	case g.oneIn(3):
		return g.fill(t, depth, "select($x, $x, $b)", "select($x, $x, "+g.expression(boolean, depth-1)+")", "$T($s)")
	case t.kind == vectorKind && g.oneIn(2):
		if t.width() > 2 && g.oneIn(2) {
			return fmt.Sprintf("%s(%s, %s)", t, g.expression(vector(t.scalar(), t.width()-2), depth-1), g.expression(vector(t.scalar(), 2), depth-1))
		}
		return g.construct(t, depth)
	case t.kind == scalarKind:
		whole := pick(g, from, array(t, 3))
		return g.reach("("+g.expression(whole, depth-1)+")", whole, t, (*dataType).holds)
	default:
		letters := make([]byte, t.width())
		for i := range letters {
			letters[i] = "xyzw"[g.IntN(from.width())]
		}
		return fmt.Sprintf("(%s).%s", g.expression(from, depth-1), letters)
	}
}

func (g *generator) boolean(t *dataType, depth int) string {
	if g.oneIn(2) {
		compared := t.with(pick(g, numbers...))
		return fmt.Sprintf("(%s %s %s)", g.expression(compared, depth-1), pick(g, "<", "<=", ">", ">=", "==", "!="), g.second(compared, depth-1))
	}
	if t.kind == scalarKind && !g.oneIn(3) {
		return g.fill(t, depth, "($x && $x)", "($x || $x)", "($x && $x)", "($x || $x)", "any($W)", "all($W)")
	}
	return g.fill(t, depth, "(!$x)", "($x & $x)", "($x | $x)", "($x != $x)", "$T($u)", "$T($f)")
}

func (g *generator) integer(t *dataType, depth int) string {
	switch {
	case !g.oneIn(3):
		return g.fill(t, depth, "($x + $y)", "($x - $y)", "($x * $y)", "($x / $y)", "($x % $y)", "($x & $y)", "($x | $y)", "($x ^ $y)",
			"($x << $k)", "($x >> $k)", "($x + $s)", "($s * $x)", "($x / $s)", "($s % $x)", "(~$x)", "$T($b)", "$T($i)", "$T($u)", "$T($f * 0.75)")
	case t.kind == scalarKind && g.oneIn(4):
		return g.fill(t, depth, "dot($W, $W)")
	case t.scalar() == i32 && g.oneIn(4):
		return g.fill(t, depth, "(- $x)", "abs($x)", "sign($x)")
	}
	return g.fill(t, depth, "min($x, $y)", "max($x, $y)", "clamp($x, $x, $y)", "countOneBits($x)", "countLeadingZeros($x)", "countTrailingZeros($x)",
		"firstLeadingBit($x)", "firstTrailingBit($x)", "reverseBits($x)", "extractBits($x, $n, $n)", "insertBits($x, $y, $n, $n)",
		"bitcast<$T>($u)", "bitcast<$T>($f + 17)")
}

func (g *generator) float(t *dataType, depth int) string {
	switch {
	case g.oneIn(2):
		return g.fill(t, depth, "tame$N($x + $y)", "tame$N($x - $y)", "tame$N($x * $y)", "tame$N($s * $x)", "tame$N($x - $s)", "tame$N(fma($x, $y, $y))")
	case t.kind == scalarKind && g.oneIn(4):
		return g.fill(t, depth, "tame1(dot($W, $W))")
	case t.kind == vectorKind && g.oneIn(2):
		other := g.between(2, 4)
		v := g.expression(vector(f32, other), depth-1)
		if g.oneIn(2) {
			return fmt.Sprintf("tame%d(%s * %s)", t.width(), g.expression(matrix(other, t.width()), depth-1), v)
		}
		return fmt.Sprintf("tame%d(%s * %s)", t.width(), v, g.expression(matrix(t.width(), other), depth-1))
	}
	return g.fill(t, depth, "(- $x)", "abs($x)", "sign($x)", "min($x, $y)", "max($x, $y)", "clamp($x, $T(-3), $T(9))", "step($x, $y)",
		"floor($x * 0.75)", "ceil($x * 0.75)", "round($x * 0.5)", "trunc($x * 0.75)", "(fract($x * 0.125) * 8)", "$T($i % 17)", "$T($u % 17)", "$T($b)")
}

// matrix multiplies by matrices that only move columns about, so that the elements stay small.
func (g *generator) matrix(t *dataType, depth int) string {
	columns, rows := len(t.parts), t.parts[0].width()
	switch g.IntN(3) {
	case 0:
		return "transpose(" + g.expression(matrix(rows, columns), depth-1) + ")"
	case 1:
		return fmt.Sprintf("(%s * sign(%s))", g.expression(t, depth-1), g.expression(f32, depth-1))
	}
	inner := g.between(2, 4)
	var elements []string
	for range columns {
		one := g.IntN(inner)
		for i := range inner {
			if i == one {
				elements = append(elements, "sign("+g.leaf(f32)+")")
			} else {
				elements = append(elements, "0")
			}
		}
	}
	return fmt.Sprintf("(%s * %s(%s))", g.expression(matrix(inner, rows), depth-1), matrix(columns, inner), strings.Join(elements, ", "))
}
