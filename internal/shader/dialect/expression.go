package dialect

import (
	"fmt"
	"strings"

	"example.com/weft/internal/shader/typed"
)

// longestText is the length past which an expression gets a name, so that naga's recursion stays shallow.
const longestText = 200

func typeOf(e typed.Expression) *typed.Type { return e.Info().Type }

// value adds the lines that an expression needs, and returns its text.
func (b *body) value(e typed.Expression) string {
	text := b.compute(e)
	if len(text) > longestText {
		return b.let(text)
	}
	return text
}

// pinned returns a name for the value, which may be repeated at no cost. naga folds nothing through it.
func (b *body) pinned(e typed.Expression) string { return b.let(b.value(e)) }

func (b *body) all(list []typed.Expression) (texts []string) {
	for _, e := range list {
		texts = append(texts, b.value(e))
	}
	return texts
}

func (b *body) compute(e typed.Expression) string {
	switch e := e.(type) {
	case *typed.Constant:
		return b.constant(e.Type, e.Bits)
	case *typed.Name:
		return b.values[e.Value].name
	case *typed.Load:
		return b.let(b.place(e.Pointer).String())
	case *typed.Index:
		return b.index(e)
	case *typed.Field:
		return b.value(e.Base) + step{from: typeOf(e.Base), member: e.Member}.String()
	case *typed.Swizzle:
		var letters strings.Builder
		for _, component := range e.Components {
			letters.WriteByte("xyzw"[component])
		}
		return b.value(e.Base) + "." + letters.String()
	case *typed.Unary:
		return fmt.Sprintf("(%s(%s))", e.Operator, b.value(e.Operand))
	case *typed.Binary:
		if e.Operator == "&&" || e.Operator == "||" {
			return b.shortCircuit(e)
		}
		return b.operate(e.Operator, b.operand(e.Left), b.operand(e.Right))
	case *typed.Construct:
		return b.construct(e.Type, b.all(e.Arguments))
	case *typed.Convert:
		return b.convert(e)
	case *typed.Bitcast:
		return callText("bitcast<"+b.typeName(e.Type)+">", b.value(e.Operand))
	case *typed.Call:
		return b.call(e)
	case *typed.Builtin:
		return b.builtin(e)
	}
	panic("an expression is of an unknown kind")
}

func (b *body) index(e *typed.Index) string {
	from := typeOf(e.Base)
	_, knownIndex := b.knownBits(e.Index)
	if _, isTable := e.Base.(*typed.Constant); from.Kind == typed.Vector || knownIndex && !isTable {
		return b.value(e.Base) + b.element(from, e.Index).String()
	}
	return b.inMemory(e)
}

// shortCircuit branches where that can be observed, since naga evaluates both sides. Reading out of bounds does no harm.
func (b *body) shortCircuit(e *typed.Binary) string {
	left := b.value(e.Left)
	// This line opens the branch, if the right side turns out to need one.
	b.add(" ")
	opening, calls, effects := len(b.lines)-1, b.calls, b.effects
	right := b.value(e.Right)
	// A function without effects may still never return, for arguments that the left side was to keep from it.
	if b.effects == effects && (b.calls == calls || b.Unguarded) {
		return fmt.Sprintf("(%s %s %s)", left, e.Operator, right)
	}
	result := b.newName("result")
	undecided := result
	if e.Operator == "||" {
		undecided = "!" + result
	}
	b.lines[opening] = fmt.Sprintf("var %s = %s; if %s {", result, left, undecided)
	b.add("%s = %s;", result, right)
	b.add("}")
	return b.let(result)
}
