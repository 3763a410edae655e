package typing

import (
	"slices"
	"strings"

	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// expression returns a value or a reference.
func (c *checker) expression(e syntax.Expr) (x operand) {
	c.descend(e.Start())
	switch e := e.(type) {
	case *syntax.BoolLiteral:
		x = operand{typ: boolType, value: scalarConstant(truth(e.Value))}
	case *syntax.IntLiteral:
		x = c.literal(number{i: e.Value}, abstractInt, e.Suffix, e.Position)
	case *syntax.FloatLiteral:
		x = c.literal(number{f: e.Value}, abstractFloat, e.Suffix, e.Position)
		if e.Hex && x.value.at(0).f != e.Value {
			fail(e.Position, "%s cannot hold this hexadecimal number exactly", x.typ)
		}
	case *syntax.Name:
		x = c.name(e)
	case *syntax.Unary:
		x = c.unary(e)
	case *syntax.Binary:
		x = c.binaryExpression(e)
	case *syntax.Call:
		if x = c.call(e, false); x.typ == nil {
			fail(e.Position, "'%s' returns no value", e.Callee.Name)
		}
	case *syntax.Index:
		x = c.index(dereferenced(c.expression(e.X)), e.Index)
	case *syntax.Member:
		x = c.member(dereferenced(c.expression(e.X)), e.Name)
	}
	c.depth--
	x.at = e.Start()
	return x
}

func (c *checker) literal(n number, abstract *typ, suffix byte, at position) operand {
	if suffix == 0 {
		return operand{typ: abstract, value: scalarConstant(n)}
	}
	scalar := scalarsBySuffix[string(suffix)]
	c.requireScalar(scalar, at)
	outer := c.ignored
	c.ignored = runtimeStage // a literal must fit even where it is not evaluated
	n = evaluator{c, at, constStage, scalar}.convert(n, abstract)
	c.ignored = outer
	return operand{typ: scalar, value: scalarConstant(n)}
}

func (c *checker) name(e *syntax.Name) operand {
	s := c.lookup(e)
	switch {
	case s == nil:
		c.failUnknown(e, "name")
	case s.operand.typ == nil:
		fail(e.Position, "'%s' is not a value; to call it, write %s(...)", s.name, s.name)
	case s.variable != nil && c.body == nil:
		fail(e.Position, "the variable '%s' can only be used inside functions", s.name)
	case s.variable != nil:
		return reference(s.operand.pointer, s, e.Position, &typed.Address{Variable: s.variable})
	}
	x := s.operand
	if use, ok := x.expression.(*typed.Name); ok {
		x.expression = computed(x.typ, e.Position, &typed.Name{Value: use.Value}).expression
	}
	return x
}

// dereferenced returns a reference for a pointer, and anything else as it is.
func dereferenced(x operand) operand {
	if x.typ.Kind == typed.Pointer {
		x.typ, x.pointer = x.typ.element, x.typ
	}
	return x
}

// part returns an element or a member of a reference or of a runtime value.
func (c *checker) part(base operand, t *typ, e typed.Expression) operand {
	if base.pointer == nil {
		return computed(t, base.at, e)
	}
	x := reference(c.pointerTo(t, base.pointer.Space, base.pointer.Writable), base.root, base.at, e)
	x.isComponent = base.typ.Kind == typed.Vector
	return x
}

func (c *checker) index(base operand, e syntax.Expr) operand {
	t := base.typ
	if t.Kind != typed.Array && t.Kind != typed.Vector && t.Kind != typed.Matrix {
		fail(base.at, "%s cannot be indexed", t)
	}
	index := c.value(e)
	if !index.typ.isInteger() {
		fail(index.at, "an index must be i32 or u32, not %s", index.typ)
	}
	if index = c.concretize(index); index.stage != runtimeStage {
		when := index.stage
		if i := index.value.at(0).i; i < 0 || t.Count > 0 && i >= int64(t.Count) {
			if i >= 0 && !t.is(constSize) {
				when = overrideStage
			}
			c.failEvaluation(index.at, when, "the index %d is outside %s", int(i), t)
			index.value = &constant{}
		}
	}
	if base.components == nil {
		return c.element(base, index)
	}
	// The index chooses among the components that the swizzle names.
	choices := generate(t.Count, func(i int) number { return number{i: int64(base.components[i])} })
	index = c.element(operand{typ: u32Type.times(t.Count), at: index.at, value: choices}, index)
	base.typ, base.components = base.pointer.element, nil
	return c.element(base, index)
}

func (c *checker) element(base, index operand) operand {
	if index.stage != constStage {
		base = c.concretize(base)
	}
	t := base.typ.element
	if when := max(base.stage, index.stage); when != runtimeStage {
		return operand{typ: t, at: base.at, stage: when, value: base.value.slice(int(index.value.at(0).i)*t.scalars, t.scalars)}
	}
	return c.part(base, t, &typed.Index{Base: c.emit(base), Index: c.emit(index)})
}

func (c *checker) member(base operand, name string) operand {
	t := base.typ
	if t.Kind == typed.Vector {
		return c.swizzle(base, componentsOf(name, t, base.at))
	}
	if t.Kind != typed.Struct {
		fail(base.at, "%s has no members, so it has no '%s'", t, name)
	}
	i, ok := t.fields[name]
	if !ok {
		var names []string
		for _, member := range t.Members {
			names = append(names, member.Name)
		}
		fail(base.at, "%s has no member '%s'%s", t, name, suggestion(name, names))
	}
	if base.stage != runtimeStage {
		base.typ, base.value = t.members[i], base.value.slice(t.firstScalars[i], t.members[i].scalars)
		return base
	}
	return c.part(base, t.members[i], &typed.Field{Base: base.expression, Member: i})
}

func componentsOf(name string, vector *typ, at position) []int {
	letters := "xyzw"[:vector.Count]
	if strings.IndexByte("rgba", name[0]) >= 0 {
		letters = "rgba"[:vector.Count]
	}
	components := make([]int, len(name))
	for i := range components {
		if components[i] = strings.IndexByte(letters, name[i]); components[i] < 0 || i == 4 {
			fail(at, "%s has no '%s'; a swizzle is up to four of the letters %s", vector, name, letters)
		}
	}
	return components
}

func (c *checker) swizzle(base operand, components []int) operand {
	if base.components != nil {
		for i, component := range components {
			components[i] = base.components[component]
		}
		base.typ, base.components = base.pointer.element, nil
	}
	t := base.typ.scalar.times(len(components))
	switch {
	case len(components) == 1:
		return c.element(base, integerOperand(int64(components[0]), i32Type, base.at))
	case base.stage != runtimeStage:
		base.typ, base.value = t, generate(t.Count, func(i int) number { return base.value.at(components[i]) })
		return base
	case base.pointer != nil:
		base.typ, base.components = t, components
		return base
	}
	return computed(t, base.at, &typed.Swizzle{Base: base.expression, Components: components})
}

func hasRepeats(components []int) bool {
	for i, component := range components {
		if slices.Contains(components[:i], component) {
			return true
		}
	}
	return false
}
