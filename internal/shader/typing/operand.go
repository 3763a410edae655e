package typing

import (
	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// stage says when the value of an expression is known.
type stage uint8

const (
	constStage stage = iota
	overrideStage
	runtimeStage
)

// operand is a checked expression.
type operand struct {
	typ   *typ // nil for a call that returns nothing
	at    position
	stage stage
	// It has a value before the runtime stage, and an expression in it.
	value      *constant
	expression typed.Expression

	// pointer is set for a reference: memory that is not yet read. It is the type of the expression.
	pointer *typ
	// root is the variable or pointer parameter from which a reference or a pointer stems.
	root *symbol
	// components is set for a reference to several components of the vector that the expression points to.
	components  []int
	isComponent bool // it refers to a single one
}

// computed completes an expression of the typed form.
func computed(t *typ, at position, e typed.Expression) operand {
	node := e.Info()
	if node.Position = at; t != nil {
		node.Type = t.Type
	}
	return operand{typ: t, at: at, stage: runtimeStage, expression: e}
}

// reference completes an expression that points into the memory of root.
func reference(pointer *typ, root *symbol, at position, e typed.Expression) operand {
	x := computed(pointer, at, e)
	x.typ, x.pointer, x.root = pointer.element, pointer, root
	return x
}

func integerOperand(i int64, t *typ, at position) operand {
	return operand{typ: t, at: at, value: scalarConstant(number{i: i})}
}

func latestStage(args []operand) (latest stage) {
	for i := range args {
		latest = max(latest, args[i].stage)
	}
	return latest
}

// value checks an expression, and reads the memory that it may refer to.
func (c *checker) value(e syntax.Expr) operand { return c.load(c.expression(e)) }

func (c *checker) values(list []syntax.Expr) []operand {
	args := make([]operand, len(list))
	for i, e := range list {
		args[i] = c.value(e)
	}
	return args
}

func (c *checker) load(x operand) operand {
	if x.pointer == nil {
		return x
	}
	checkLoadable(x)
	c.noteAccess(x.root, reads)
	loaded := computed(x.pointer.element, x.at, &typed.Load{Pointer: x.expression})
	if x.components != nil {
		return c.swizzle(loaded, x.components)
	}
	return loaded
}

func checkLoadable(x operand) {
	switch {
	case !x.typ.is(atomicFree):
		fail(x.at, "%s can only be used through functions such as atomicLoad(&x) and atomicStore(&x, value)", x.typ)
	case !x.typ.is(constructible):
		fail(x.at, "%s cannot be copied as a whole; index it, or take its address with &", x.typ)
	}
}

// convert gives x the wanted type, if WGSL does so unasked. Role and name say what x is, for the error.
func (c *checker) convert(x operand, wanted *typ, role, name string) operand {
	if !c.converts(x.typ, wanted) {
		hint := ""
		if x.typ.isNumbers() && wanted.isNumbers() && x.typ.scalars == wanted.scalars {
			hint = "; convert it with " + wanted.String() + "(...)"
		}
		fail(x.at, "%s '%s' must be %s, not %s%s", role, name, wanted, x.typ, hint)
	}
	return c.coerce(x, wanted)
}

// coerce gives x a type to which it is known to convert.
func (c *checker) coerce(x operand, wanted *typ) operand {
	if x.typ == wanted {
		return x
	}
	return c.convertConstant(x, wanted)
}

func (c *checker) coerceScalars(x operand, scalar *typ) operand {
	return c.coerce(x, c.withScalar(x.typ, scalar))
}

func (c *checker) concretize(x operand) operand { return c.coerce(x, c.concrete(x.typ)) }

// emit returns the typed form of a value.
func (c *checker) emit(x operand) typed.Expression {
	if x.stage == runtimeStage {
		return x.expression
	}
	return c.emitConstant(x)
}

func (c *checker) emitAll(args []operand) []typed.Expression {
	list := make([]typed.Expression, len(args))
	for i, x := range args {
		list[i] = c.emit(x)
	}
	return list
}
