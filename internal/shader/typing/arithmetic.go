package typing

import (
	"math"

	"example.com/weft/internal/shader/typed"
)

func (e evaluator) unary(op string, a number) number {
	switch {
	case op == "!":
		return truth(a.i == 0)
	case op == "~":
		return number{i: wrapped(^a.i, e.scalar)}
	case e.scalar.isFloat():
		return number{f: -a.f}
	}
	return number{i: wrapped(-a.i, e.scalar)}
}

func less(a, b number) bool { return a.i < b.i || a.f < b.f }

func (e evaluator) binary(op string, a, b number) number {
	switch op {
	case "==":
		return truth(a == b)
	case "!=":
		return truth(a != b)
	case "<":
		return truth(less(a, b))
	case ">":
		return truth(less(b, a))
	case "<=":
		return truth(!less(b, a))
	case ">=":
		return truth(!less(a, b))
	case "&", "&&":
		return number{i: a.i & b.i}
	case "|", "||":
		return number{i: a.i | b.i}
	case "^":
		return number{i: a.i ^ b.i}
	case ">>":
		return number{i: a.i >> b.i}
	case "<<":
		shifted := wrapped(a.i<<b.i, e.scalar)
		if shifted>>b.i != a.i {
			return e.fail("%d << %d does not fit in %s", int(a.i), int(b.i), e.scalar)
		}
		return number{i: shifted}
	}
	if e.scalar.isFloat() {
		return e.floatArithmetic(op, a.f, b.f)
	}
	return e.integerArithmetic(op, a.i, b.i)
}

func (e evaluator) floatArithmetic(op string, a, b float64) number {
	switch op {
	case "+":
		return e.float(a + b)
	case "-":
		return e.float(a - b)
	case "*":
		return e.float(a * b)
	case "/":
		return e.float(a / b)
	}
	return e.float(a - e.round(b*math.Trunc(e.round(a/b))))
}

// integerArithmetic wraps around, but for abstract integers, whose overflow is an error.
func (e evaluator) integerArithmetic(op string, a, b int64) number {
	var result int64
	var overflows bool
	switch op {
	case "+":
		result = a + b
		overflows = (result > a) != (b > 0)
	case "-":
		result = a - b
		overflows = (result < a) != (b > 0)
	case "*":
		result = a * b
		overflows = a != 0 && (result/a != b || a == -1 && b == math.MinInt64)
	default:
		if b == 0 {
			return number{} // checkRightOperand has reported it
		}
		if b == -1 && a != 0 && wrapped(-a, e.scalar) == a {
			return e.fail("%d %s -1 overflows %s", int(a), op, e.scalar)
		}
		if result = a / b; op == "%" {
			result = a % b
		}
	}
	if overflows && e.scalar == abstractInt {
		return e.fail("%d %s %d does not fit in 64 bits", int(a), op, int(b))
	}
	return number{i: wrapped(result, e.scalar)}
}

func (e evaluator) add(a, b number) number      { return e.binary("+", a, b) }
func (e evaluator) subtract(a, b number) number { return e.binary("-", a, b) }
func (e evaluator) multiply(a, b number) number { return e.binary("*", a, b) }
func (e evaluator) divide(a, b number) number   { return e.binary("/", a, b) }

// generate returns a constant of count scalars.
func generate(count int, scalar func(i int) number) *constant {
	numbers := make([]number, count)
	for i := range numbers {
		numbers[i] = scalar(i)
	}
	return &constant{numbers: numbers}
}

// product multiplies by a matrix. A vector on the left is a row, and one on the right is a column.
func (e evaluator) product(x, y operand, result *typ) *constant {
	rows, inner := 1, x.typ.Count
	if x.typ.Kind == typed.Matrix {
		rows = x.typ.element.Count
	}
	return generate(result.scalars, func(i int) (sum number) {
		column, row := i/rows, i%rows
		for k := range inner {
			sum = e.add(sum, e.multiply(x.value.at(k*rows+row), y.value.at(column*inner+k)))
		}
		return sum
	})
}
