package typing

import (
	"slices"
	"strings"

	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// builtin is the signature of a built-in function, which is generic in one type, T.
type builtin struct {
	parameters []parameter
	// scalars are those that T may hold, in the order in which an abstract argument prefers them.
	scalars []*typ
	shape   shape
	result  func(c *checker, t *typ) *typ
	// special, if set, takes the place of all the above. It converts the arguments, and returns the result's type.
	special func(c *checker, name string, args []operand, at position) *typ

	// fold is nil for a function that cannot give a constant.
	fold func(f folding) *constant
	// check, if set, refuses the constant arguments that are wrong whatever the others are.
	check     func(c *checker, name string, args []operand)
	hasEffect bool // so its result need not be used
	subgroups bool // it needs that extension
}

// parameter says what an argument must be.
type parameter uint8

const (
	generic          parameter = iota // T
	itsScalar                         // T's scalar
	genericOrScalar                   // either of those
	exponents                         // an integer for each component of T
	conditions                        // a bool, or one for each component of T
	unsignedInteger                   // u32
	integerOfAnySign                  // i32 or u32
)

// shape restricts T.
type shape struct {
	description string
	accepts     func(t *typ) bool
}

func (c *checker) builtinCall(b *builtin, e *syntax.Call) operand {
	name := e.Callee.Name
	checkTemplate(e.Callee, 0, 0, "")
	if b.subgroups {
		c.requireExtension("subgroups", name, e.Position)
	}
	args := c.values(e.Args)
	when := latestStage(args)
	if b.fold == nil {
		when = runtimeStage
		if c.body == nil {
			fail(e.Position, "'%s' can only be called inside functions", name)
		}
	}
	var t, result *typ
	if b.special != nil {
		result = b.special(c, name, args, e.Position)
	} else {
		t = c.matchArguments(b, name, args, when, e.Position)
		result = b.result(c, t)
	}
	if b.check != nil {
		b.check(c, name, args)
	}
	if when == runtimeStage {
		call := &typed.Builtin{Name: name, Arguments: c.emitAll(args), MayDiverge: b.subgroups && c.body.mayDiverge}
		return computed(result, e.Position, call)
	}
	value := b.fold(folding{evaluator{c, e.Position, when, t.scalar}, args, t.scalars})
	return operand{typ: result, stage: when, value: value}
}

// matchArguments converts the arguments to what the function takes, and returns T.
func (c *checker) matchArguments(b *builtin, name string, args []operand, when stage, at position) *typ {
	checkArguments(name, len(b.parameters), args, at)
	if len(args) == 0 {
		return nil
	}
	t := c.inferGeneric(b, args, when)
	for i, p := range b.parameters {
		if t == nil || !c.converts(args[i].typ, p.typeFor(t, args[i].typ)) {
			fail(at, "'%s' cannot take %s; it takes %s", name, typesOf(args), b.describe())
		}
	}
	for i, p := range b.parameters {
		args[i] = c.coerce(args[i], p.typeFor(t, args[i].typ))
	}
	return t
}

// inferGeneric returns nil if no T suits. The first parameter is always a T.
func (c *checker) inferGeneric(b *builtin, args []operand, when stage) *typ {
	first := args[0].typ
	if !b.shape.accepts(first) {
		return nil
	}
	common, mayBeAbstract := first.scalar, when == constStage
	for i, p := range b.parameters {
		switch p {
		case generic, itsScalar, genericOrScalar:
			if common = commonScalar(common, args[i].typ.scalar); common == nil {
				return nil
			}
		case exponents:
			mayBeAbstract = mayBeAbstract && args[i].typ.isAbstract()
		}
	}
	for _, scalar := range b.scalars {
		if scalarConverts(common, scalar) && (mayBeAbstract || !scalar.isAbstract()) {
			return c.withScalar(first, scalar)
		}
	}
	return nil
}

// typeFor returns the type that the parameter has, given T and the argument's own type.
func (p parameter) typeFor(t, given *typ) *typ {
	switch {
	case p == itsScalar, p == genericOrScalar && given.isScalar():
		return t.scalar
	case p == exponents:
		return exponentOf(t)
	case p == conditions && given.isScalar():
		return boolType
	case p == conditions:
		return boolType.times(t.scalars)
	case p == unsignedInteger, p == integerOfAnySign && given == u32Type:
		return u32Type
	case p == integerOfAnySign:
		return i32Type
	}
	return t
}

var parameterDescriptions = []string{
	generic: "T", itsScalar: "T's scalar", genericOrScalar: "T or its scalar", exponents: "i32 for each of T",
	conditions: "bool", unsignedInteger: "u32", integerOfAnySign: "i32 or u32",
}

func (b *builtin) describe() string {
	var parameters, scalars []string
	for _, p := range b.parameters {
		parameters = append(parameters, parameterDescriptions[p])
	}
	for _, scalar := range slices.DeleteFunc(slices.Clone(b.scalars), (*typ).isAbstract) {
		scalars = append(scalars, scalar.name)
	}
	return "(" + strings.Join(parameters, ", ") + "), where T is " + b.shape.description + " of " + strings.Join(scalars, " or ")
}

// pointerArgument returns what the first of count arguments points to.
func pointerArgument(name string, count int, args []operand, at position) *typ {
	checkArguments(name, count, args, at)
	if args[0].typ.Kind != typed.Pointer {
		fail(at, "'%s' takes a pointer, not %s; put & before the variable", name, args[0].typ)
	}
	return args[0].typ.element
}

func (c *checker) arrayLength(name string, args []operand, at position) *typ {
	if t := pointerArgument(name, 1, args, at); t.Kind != typed.Array || t.is(fixedSize) {
		fail(at, "arrayLength is for an array without a count, not for %s", t)
	}
	return u32Type
}

func (c *checker) workgroupUniformLoad(name string, args []operand, at position) *typ {
	t := pointerArgument(name, 1, args, at)
	if t.Kind == typed.Atomic {
		t = t.element
	}
	if args[0].typ.Space != typed.WorkgroupSpace || !t.is(constructible) {
		fail(at, "workgroupUniformLoad reads a value of a constant size from a var<workgroup>, and cannot take %s", args[0].typ)
	}
	c.noteAccess(args[0].root, reads)
	return t
}

func (c *checker) atomic(name string, args []operand, at position) *typ {
	count, how := 2, reads|writes
	switch name {
	case "atomicLoad":
		count, how = 1, reads
	case "atomicCompareExchangeWeak":
		count = 3
	}
	t := pointerArgument(name, count, args, at)
	if t.Kind != typed.Atomic {
		fail(at, "'%s' needs a pointer to atomic<u32> or atomic<i32>, not to %s", name, t)
	}
	for i := 1; i < count; i++ {
		args[i] = c.convert(args[i], t.element, "the argument of", name)
	}
	c.noteAccess(args[0].root, how)
	switch name {
	case "atomicStore":
		return nil
	case "atomicCompareExchangeWeak":
		return c.resultOf(name, t.element)
	}
	return t.element
}

// checkBounds refuses a low bound above the high one for clamp, and equal ones for smoothstep.
func (c *checker) checkBounds(name string, args []operand) {
	bounds := args[:2]
	if name == "clamp" {
		bounds = args[1:]
	}
	when := latestStage(bounds)
	for i := 0; when != runtimeStage && i < args[0].typ.scalars; i++ {
		low, high := bounds[0].value.at(i), bounds[1].value.at(i)
		if name == "clamp" && less(high, low) {
			c.failEvaluation(bounds[0].at, when, "the low bound of clamp is above the high one")
		} else if name != "clamp" && low == high {
			c.failEvaluation(bounds[0].at, when, "the two edges of smoothstep are equal")
		}
	}
}

func (c *checker) checkBitRange(name string, args []operand) {
	field := args[len(args)-2:]
	if when := latestStage(field); when != runtimeStage && field[0].value.at(0).i+field[1].value.at(0).i > 32 {
		c.failEvaluation(field[0].at, when, "the offset and count of %s reach past 32 bits", name)
	}
}

func (c *checker) checkExponents(_ string, args []operand) {
	most, given := 1024, args[1]
	switch args[0].typ.scalar {
	case f32Type:
		most = 128
	case f16Type:
		most = 16
	}
	for i := 0; given.stage != runtimeStage && i < given.typ.scalars; i++ {
		if given.value.at(i).i > int64(most) {
			c.failEvaluation(given.at, given.stage, "the exponent of ldexp may be at most %d", most)
		}
	}
}

// checkLane checks the argument that chooses another invocation of a subgroup or a quad.
func (c *checker) checkLane(name string, args []operand) {
	lane, count := args[1], 128
	if name == "quadBroadcast" {
		count = 4
	}
	if strings.HasSuffix(name, "Broadcast") && lane.stage != constStage {
		fail(lane.at, "the second argument of %s must be a constant", name)
	}
	if lane.stage != runtimeStage && (lane.value.at(0).i < 0 || lane.value.at(0).i >= int64(count)) {
		c.failEvaluation(lane.at, lane.stage, "the second argument of %s must be from 0 to %d", name, count-1)
	}
}
