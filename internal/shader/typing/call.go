package typing

import (
	"strconv"
	"strings"

	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// call checks a call of a function or of a type. As a statement, its result is thrown away.
func (c *checker) call(e *syntax.Call, isStatement bool) (x operand) {
	name, mustUse := e.Callee, true
	s := c.lookup(name)
	switch {
	case s == nil:
		if b := builtins[name.Name]; b != nil {
			x, mustUse = c.builtinCall(b, e), !b.hasEffect
		} else {
			x = c.predeclaredCall(e)
		}
	case s.function != nil:
		x, mustUse = c.functionCall(s.function, e), s.function.mustUse
	case s.named != nil:
		x = c.construct(s.named, c.values(e.Args), e.Position)
	default:
		fail(e.Position, "'%s', declared on line %d, is not a function", s.name, s.at.Line)
	}
	if isStatement && mustUse {
		fail(e.Position, "the result of '%s' must be used", name.Name)
	}
	return x
}

func arguments(count int) string {
	if count == 1 {
		return "1 argument"
	}
	return strconv.Itoa(count) + " arguments"
}

func checkArguments(name string, wanted int, args []operand, at position) {
	if len(args) != wanted {
		fail(at, "'%s' takes %s, not %d", name, arguments(wanted), len(args))
	}
}

func typesOf(args []operand) string {
	names := make([]string, len(args))
	for i, x := range args {
		names[i] = x.typ.String()
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func (c *checker) functionCall(f *function, e *syntax.Call) operand {
	if f.isEntry {
		fail(e.Position, "'%s' is an entry point, which cannot be called", f.Name)
	}
	if c.body == nil {
		fail(e.Position, "'%s' can only be called inside functions", f.Name)
	}
	if c.body.callDepth = max(c.body.callDepth, f.callDepth+1); c.body.callDepth > syntax.MaxNesting {
		syntax.Fail(e.Position, syntax.PastLimit, "calls nest more than %d deep", syntax.MaxNesting)
	}
	args := c.values(e.Args)
	checkArguments(f.Name, len(f.parameters), args, e.Position)
	for i, parameter := range f.parameters {
		args[i] = c.convert(args[i], parameter.operand.typ, "the argument for", parameter.name)
	}
	c.checkAliases(f, args)
	return computed(f.result, e.Position, &typed.Call{Function: f.Function, Arguments: c.emitAll(args)})
}

// access is a set of ways in which memory is used.
type access uint8

const (
	reads access = 1 << iota
	writes
)

func (a access) conflictsWith(b access) bool { return a != 0 && b != 0 && (a|b)&writes != 0 }

// noteAccess records a use of memory that the function's callers can also reach.
func (c *checker) noteAccess(root *symbol, how access) {
	if root.variable == nil || root.variable.Space != typed.FunctionSpace {
		c.body.accesses[root] |= how
	}
}

// checkAliases refuses a call in which memory that is written has two names.
func (c *checker) checkAliases(f *function, args []operand) {
	for i, x := range args {
		if x.typ.Kind != typed.Pointer {
			continue
		}
		how := f.accesses[f.parameters[i]]
		if how.conflictsWith(f.accesses[x.root]) {
			fail(x.at, "'%s' uses '%s' both by name and through this pointer, and writes to it", f.Name, x.root.name)
		}
		for j, earlier := range args[:i] {
			if earlier.root == x.root && how.conflictsWith(f.accesses[f.parameters[j]]) {
				fail(x.at, "'%s' gets two pointers into '%s', and writes through one of them", f.Name, x.root.name)
			}
		}
		c.noteAccess(x.root, how)
	}
	for root, how := range f.accesses {
		if root.variable != nil {
			c.noteAccess(root, how)
		}
	}
}
