package typing

import (
	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

func (c *checker) unary(e *syntax.Unary) operand {
	if e.Op == "&" {
		x := c.expression(e.X)
		if x.pointer == nil {
			fail(e.Position, "only a 'var', or a part of one, has an address")
		}
		if x.isComponent || x.components != nil {
			fail(e.Position, "the components of a vector have no address")
		}
		if variable := typed.VariableOf(x.expression); variable != nil {
			variable.Borrowed = true
		}
		x.typ, x.pointer = x.pointer, nil
		return x
	}
	x := c.value(e.X)
	t, allowed := x.typ, false
	switch {
	case e.Op == "*" && t.Kind == typed.Pointer:
		return dereferenced(x)
	case !t.isNumbers():
	case e.Op == "-":
		allowed = t.scalar != boolType && t.scalar != u32Type
	case e.Op == "!":
		allowed = t.scalar == boolType
	case e.Op == "~":
		allowed = t.scalar.isInteger()
	}
	if !allowed {
		fail(e.Position, "'%s' cannot stand before %s", e.Op, t)
	}
	if x.stage == runtimeStage {
		return computed(t, e.Position, &typed.Unary{Operator: typed.Operator(e.Op), Operand: x.expression})
	}
	evaluate := evaluator{c, e.Position, x.stage, t.scalar}
	x.value = generate(t.scalars, func(i int) number { return evaluate.unary(e.Op, x.value.at(i)) })
	return x
}

func (c *checker) binaryExpression(e *syntax.Binary) operand {
	x := c.value(e.X)
	outer := c.ignored
	if x.typ == boolType && x.stage != runtimeStage {
		if isTrue := x.value.at(0).i != 0; e.Op == "&&" && !isTrue || e.Op == "||" && isTrue {
			c.ignored = min(outer, x.stage)
		}
	}
	y := c.value(e.Y)
	c.ignored = outer
	return c.binary(e.Op, x, y)
}

func (c *checker) binary(op string, x, y operand) operand {
	x, y, t := c.binaryOperands(op, x, y)
	when := max(x.stage, y.stage)
	if when == runtimeStage {
		return computed(t, x.at, &typed.Binary{Operator: typed.Operator(op), Left: c.emit(x), Right: c.emit(y)})
	}
	result, evaluate := operand{typ: t, at: x.at, stage: when}, evaluator{c, x.at, when, x.typ.scalar}
	if hasMatrix := x.typ.Kind == typed.Matrix || y.typ.Kind == typed.Matrix; op == "*" && hasMatrix && !x.typ.isScalar() && !y.typ.isScalar() {
		result.value = evaluate.product(x, y, t)
	} else {
		result.value = generate(t.scalars, func(i int) number { return evaluate.binary(op, x.value.at(i), y.value.at(i)) })
	}
	return result
}

// binaryOperands returns both operands, converted as the operator needs them, and the type of its result.
func (c *checker) binaryOperands(op string, x, y operand) (left, right operand, result *typ) {
	leftScalar := commonScalar(x.typ.scalar, y.typ.scalar)
	rightScalar := leftScalar
	if op == "<<" || op == ">>" {
		if leftScalar, rightScalar = x.typ.scalar, commonScalar(y.typ.scalar, u32Type); y.stage != constStage {
			leftScalar = c.concrete(x.typ).scalar
		}
	}
	if leftScalar != nil && rightScalar != nil && isOperable(x.typ) && isOperable(y.typ) {
		result = binaryResult(op, c.withScalar(x.typ, leftScalar), c.withScalar(y.typ, rightScalar))
	}
	if result == nil {
		fail(x.at, "'%s' cannot stand between %s and %s%s", op, x.typ, y.typ, operatorHint(op, x.typ, y.typ))
	}
	left, right = c.coerceScalars(x, leftScalar), c.coerceScalars(y, rightScalar)
	c.checkRightOperand(op, leftScalar, right)
	return left, right, result
}

func isOperable(t *typ) bool { return t.isNumbers() || t.Kind == typed.Matrix }

func operatorHint(op string, x, y *typ) string {
	switch {
	case !x.isNumbers() || !y.isNumbers():
		return ""
	case op == "<<" || op == ">>":
		return "; it shifts integers by as many u32"
	case commonScalar(x.scalar, y.scalar) == nil:
		return "; convert one of them, as with " + x.scalar.name + "(...)"
	}
	return ""
}

// binaryResult returns nil if the operator does not take those types.
func binaryResult(op string, x, y *typ) *typ {
	scalar, alike := x.scalar, x == y && x.isNumbers()
	switch op {
	case "&&", "||":
		if alike && x == boolType {
			return x
		}
	case "&", "|", "^":
		if alike && (scalar.isInteger() || scalar == boolType && op != "^") {
			return x
		}
	case "<<", ">>":
		if scalar.isInteger() && y == u32Type.times(x.scalars) {
			return x
		}
	case "==", "!=", "<", ">", "<=", ">=":
		if alike && (scalar != boolType || op == "==" || op == "!=") {
			return boolType.times(x.scalars)
		}
	default:
		return arithmeticResult(op, x, y)
	}
	return nil
}

func arithmeticResult(op string, x, y *typ) *typ {
	scales := op == "*" || x.isNumbers() && y.isNumbers()
	switch {
	case x.scalar == boolType:
	case x == y && (x.isNumbers() || op == "+" || op == "-"), scales && y.isScalar():
		return x
	case scales && x.isScalar():
		return y
	case op != "*":
	case x.Kind == typed.Matrix && y.Kind == typed.Vector && x.Count == y.Count:
		return x.element
	case x.Kind == typed.Vector && y.Kind == typed.Matrix && x == y.element:
		return x.scalar.times(y.Count)
	case x.Kind == typed.Matrix && y.Kind == typed.Matrix && x.Count == y.element.Count:
		return x.scalar.matrices[y.Count][x.element.Count]
	}
	return nil
}

// checkRightOperand refuses the constants that are wrong whatever is on the left.
func (c *checker) checkRightOperand(op string, left *typ, y operand) {
	if y.stage == runtimeStage || !left.isInteger() {
		return
	}
	for i := range y.typ.scalars {
		switch n := y.value.at(i).i; {
		case n == 0 && (op == "/" || op == "%"):
			c.failEvaluation(y.at, y.stage, "this divides an integer by zero")
		case n >= 32 && (op == "<<" || op == ">>") && left != abstractInt:
			c.failEvaluation(y.at, y.stage, "%s cannot be shifted by %d, as it has 32 bits", left, int(n))
		}
	}
}
