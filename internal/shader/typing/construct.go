package typing

import (
	"math"
	"slices"

	"example.com/weft/internal/half"
	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// predeclaredCall checks a call of one of WGSL's types, or of a function that has no signature here.
func (c *checker) predeclaredCall(e *syntax.Call) operand {
	name := e.Callee
	switch {
	case name.Name == "bitcast":
		return c.bitcast(e)
	case slices.Contains(lackingBuiltins, name.Name):
		c.refuse(e.Position, name.Name)
	case slices.Contains(derivatives, name.Name):
		c.refuseInCompute(e.Position, name.Name)
	}
	if shape, suffix := shapeOf(name.Name); name.Template == nil && (shape != nil && suffix == "" || name.Name == "array") {
		args := c.values(e.Args)
		return c.construct(c.inferType(name, shape, args), args, e.Position)
	}
	t := c.predeclaredType(name)
	if t == nil {
		c.failUnknown(name, "function")
	}
	return c.construct(t, c.values(e.Args), e.Position)
}

// inferType completes a vector or matrix of that shape, or an array if it is nil, from the arguments.
func (c *checker) inferType(name *syntax.Name, shape *typ, args []operand) *typ {
	if len(args) == 0 {
		if shape == nil || shape.Kind == typed.Matrix {
			fail(name.Position, "'%s' needs template arguments, or values from which to tell its type", name.Name)
		}
		return c.withScalar(shape, abstractInt)
	}
	if shape == nil {
		element := args[0].typ
		for _, x := range args {
			if c.converts(element, x.typ) {
				element = x.typ
			} else if !c.converts(x.typ, element) {
				fail(name.Position, "an array's elements must have one type, and these are %s and %s", element, x.typ)
			}
		}
		return checkLimits(c.arrayOf(constructibleElement(element, name.Position), len(args)), name.Position)
	}
	scalar := args[0].typ.scalar
	if shape.Kind == typed.Matrix {
		scalar = abstractFloat
	}
	for _, x := range args {
		if scalar = commonScalar(scalar, x.typ.scalar); scalar == nil {
			fail(name.Position, "a %s cannot be made of %s", name.Name, typesOf(args))
		}
	}
	return c.withScalar(shape, scalar)
}

func constructibleElement(t *typ, at position) *typ {
	if !t.is(constructible) {
		fail(at, "an array cannot be made of %s", t)
	}
	return t
}

func (c *checker) construct(t *typ, args []operand, at position) operand {
	if !t.is(constructible) {
		fail(at, "there are no values of %s, so none can be made", t)
	}
	switch {
	case len(args) == 0:
		return operand{typ: t, at: at, value: &constant{}}
	case t.Kind == typed.Struct:
		checkArguments(t.Name, len(t.members), args, at)
		for i, member := range t.members {
			args[i] = c.convert(args[i], member, "the member", t.Members[i].Name)
		}
	case t.Kind == typed.Array:
		name := t.String()
		checkArguments(name, t.Count, args, at)
		for i := range args {
			args[i] = c.convert(args[i], t.element, "an element of", name)
		}
	case len(args) == 1 && isOperable(args[0].typ) && c.withScalar(args[0].typ, t.scalar) == t:
		return c.conversion(args[0], t, at)
	default:
		if !fills(args, t) {
			fail(at, "%s cannot be made of %s", t, typesOf(args))
		}
		for i := range args {
			args[i] = c.coerceScalars(args[i], t.scalar)
		}
	}
	when := latestStage(args)
	if when == runtimeStage {
		return computed(t, at, &typed.Construct{Arguments: c.emitAll(args)})
	}
	numbers := c.newNumbers(t, at)
	for _, x := range args {
		for i := range x.typ.scalars {
			numbers = append(numbers, x.value.at(i))
		}
	}
	for len(numbers) < t.scalars {
		numbers = append(numbers, numbers[0])
	}
	return operand{typ: t, at: at, stage: when, value: &constant{numbers: numbers}}
}

// fills reports whether the arguments are the parts of a vector or a matrix.
func fills(args []operand, t *typ) bool {
	total := 0
	for _, x := range args {
		if !x.typ.isNumbers() || !scalarConverts(x.typ.scalar, t.scalar) {
			return false
		}
		// A matrix is made of all its scalars, or of all its columns.
		if t.Kind == typed.Matrix && (x.typ.scalars != args[0].typ.scalars || !x.typ.isScalar() && x.typ.Count != t.element.Count) {
			return false
		}
		total += x.typ.scalars
	}
	return total == t.scalars || total == 1 && t.Kind == typed.Vector
}

func (c *checker) conversion(x operand, t *typ, at position) operand {
	switch {
	case x.typ == t:
		return x
	case x.stage == runtimeStage:
		return computed(t, at, &typed.Convert{Operand: x.expression})
	}
	return c.convertConstant(x, t)
}

func (c *checker) bitcast(e *syntax.Call) operand {
	checkTemplate(e.Callee, 1, 1, "<u32>")
	t, args := c.typeOf(e.Callee.Template[0]), c.values(e.Args)
	checkArguments("bitcast", 1, args, e.Position)
	x := args[0]
	if x.typ.isNumbers() && x.typ.scalar == abstractInt && t.scalar == u32Type {
		// Browsers take negative numbers here as well as those that only u32 holds.
		x.value = generate(x.typ.scalars, func(i int) number {
			n := x.value.at(i)
			if n.i < 0 {
				n.i = wrapped(n.i, u32Type)
			}
			return n
		})
		x = c.coerceScalars(x, u32Type)
	}
	if x.typ.isAbstract() && x.typ.Kind == typed.Vector && x.typ.Size == 2*t.Size {
		x = c.coerceScalars(x, f16Type)
	}
	x = c.concretize(x)
	from := x.typ
	if !from.isNumbers() || !t.isNumbers() || from.scalar == boolType || t.scalar == boolType || from.Size != t.Size {
		fail(e.Position, "bitcast needs numbers of the same size in all, and cannot make %s of %s", t, from)
	}
	if from == t {
		return x
	}
	if x.stage == runtimeStage {
		return computed(t, e.Position, &typed.Bitcast{Operand: x.expression})
	}
	// Every scalar is one or two of these.
	var halves []uint16
	for i := range from.scalars {
		if n := x.value.at(i); from.scalar == f16Type {
			halves = append(halves, half.FromFloat(n.f))
		} else {
			halves = append(halves, uint16(n.bits()), uint16(n.bits()>>16))
		}
	}
	evaluate := evaluator{c, e.Position, x.stage, t.scalar}
	x.typ, x.value = t, generate(t.scalars, func(i int) number {
		if t.scalar == f16Type {
			return evaluate.float(half.ToFloat(halves[i]))
		}
		word := uint32(halves[2*i]) | uint32(halves[2*i+1])<<16
		if t.scalar == f32Type {
			return evaluate.float(float64(math.Float32frombits(word)))
		}
		return number{i: wrapped(int64(word), t.scalar)}
	})
	return x
}
