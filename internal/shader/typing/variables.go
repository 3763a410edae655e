package typing

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"example.com/weft/internal/order"
	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// initializer returns the value of a declaration, as its type if it names one.
func (c *checker) initializer(node *syntax.Variable) operand {
	if node.Type == nil {
		return c.value(node.Value)
	}
	t := c.typeOf(node.Type)
	return c.convert(c.value(node.Value), t, "the value of", node.Name)
}

func (c *checker) constDeclaration(node *syntax.Variable) operand {
	x := c.initializer(node)
	if x.stage != constStage {
		fail(x.at, "the value of the const '%s' must be made of constants alone", node.Name)
	}
	return x
}

func (c *checker) constAssert(node *syntax.ConstAssert) {
	x := c.condition(node.Condition)
	if x.stage != constStage {
		fail(x.at, "the condition of const_assert must be made of constants alone")
	}
	if x.value.at(0).i == 0 {
		fail(node.Position, "this const_assert is false")
	}
}

// declared returns the type of a var or an override, and its first value, whose typ is nil if it has none.
func (c *checker) declared(node *syntax.Variable) (*typ, operand) {
	if node.Value != nil {
		x := c.concretize(c.initializer(node))
		return x.typ, x
	}
	if node.Type == nil {
		fail(node.Position, "'%s' needs a type or a value", node.Name)
	}
	return c.typeOf(node.Type), operand{}
}

func (c *checker) override(s *symbol, node *syntax.Variable) {
	checkAttributes(node.Attributes, "an override", []string{"id"})
	// The default is checked now, and evaluated only if it is needed.
	c.ignored = overrideStage
	t, initial := c.declared(node)
	c.ignored = runtimeStage
	if !t.isScalar() {
		fail(node.Position, "an override must be a bool or a number, not %s", t)
	}
	if initial.stage == runtimeStage {
		fail(initial.at, "the value of '%s' must be made of constants and overrides", s.name)
	}
	s.operand = operand{typ: t, stage: overrideStage, value: &constant{}}
	given, isGiven := c.givenValue(s, node)
	switch {
	case isGiven:
		s.operand.value = overriding(s.name, t, given)
	case node.Value != nil:
		_, initial = c.declared(node)
		s.operand.value = initial.value
	default:
		message := fmt.Sprintf("the override '%s' has no default, so it needs a value among the constants", s.name)
		c.postpone(&syntax.Error{Position: s.at, Problem: syntax.BadArgument, Message: message})
	}
}

func (c *checker) givenValue(s *symbol, node *syntax.Variable) (value float64, given bool) {
	c.overrideKeys[s.name] = s
	value, given = c.options.Constants[s.name]
	a := findAttribute(node.Attributes, "id")
	if a == nil {
		return value, given
	}
	id := c.integerAttribute(a)
	if id > math.MaxUint16 {
		fail(a.Position, "@id must be at most 65535")
	}
	key := strconv.Itoa(id)
	if other := c.overrideKeys[key]; other != nil {
		fail(a.Position, "'%s' already has @id(%d)", other.name, id)
	}
	c.overrideKeys[key] = s
	if given {
		return value, true
	}
	value, given = c.options.Constants[key]
	return value, given
}

func overriding(name string, t *typ, given float64) *constant {
	n, fits := number{i: int64(given)}, false
	switch {
	case t.isFloat():
		n, fits = number{f: rounded(given, t)}, isFinite(rounded(given, t))
	case t == boolType:
		fits = given == 0 || given == 1
	default:
		fits = float64(n.i) == given && wrapped(n.i, t) == n.i
	}
	if !fits {
		syntax.Fail(position{}, syntax.BadArgument, "override '%s' is %s, which cannot hold %v", name, t, given)
	}
	return scalarConstant(n)
}

func (c *checker) refuseUnknownConstants(symbols []*symbol) {
	for _, key := range order.Keys(c.options.Constants) {
		if c.overrideKeys[key] != nil {
			continue
		}
		var names []string
		for _, s := range symbols {
			if s.operand.stage == overrideStage {
				names = append(names, s.name)
			}
		}
		syntax.Fail(position{}, syntax.BadArgument, "there is no override %q; the source has [%s]", key, strings.Join(names, ", "))
	}
}

func (c *checker) globalVariable(s *symbol, node *syntax.Variable) {
	checkAttributes(node.Attributes, "a variable", []string{"group", "binding"})
	t, initial := c.declared(node)
	if node.Template == nil {
		fail(s.at, "'%s' needs an address space, as in var<private> or var<storage, read_write>", s.name)
	}
	space, writable := c.addressSpace(node.Template[0], node.Template[1:])
	if space == typed.FunctionSpace {
		fail(s.at, "var<function> is for use inside functions; write var<private> here")
	}
	c.makeVariable(s, t, space, writable)
	group, binding := findAttribute(node.Attributes, "group"), findAttribute(node.Attributes, "binding")
	switch {
	case !isBuffer(s.variable) && len(node.Attributes) > 0:
		fail(s.at, "a var<%s> has no @group or @binding", spaceNames[space])
	case isBuffer(s.variable) && (group == nil || binding == nil):
		fail(s.at, "'%s' needs both @group and @binding", s.name)
	case isBuffer(s.variable):
		s.variable.Group, s.variable.Binding = c.integerAttribute(group), c.integerAttribute(binding)
	}
	switch {
	case node.Value == nil:
	case space != typed.PrivateSpace:
		fail(s.at, "a var<%s> cannot be given a first value", spaceNames[space])
	case initial.stage == runtimeStage:
		fail(initial.at, "the first value of '%s' must be made of constants and overrides", s.name)
	default:
		s.variable.Initial = c.emitConstant(initial)
	}
}

func isBuffer(v *typed.Variable) bool {
	return v.Space == typed.UniformSpace || v.Space == typed.StorageSpace
}

func (c *checker) makeVariable(s *symbol, t *typ, space typed.Space, writable bool) {
	checkStorable(t, space, writable, s.at)
	if !t.is(fixedSize) && space != typed.StorageSpace {
		fail(s.at, "an array without a count can only be in a var<storage>")
	}
	s.variable = &typed.Variable{Name: s.name, Position: s.at, Type: t.Type, Space: space, Writable: writable}
	s.operand = operand{typ: t, stage: runtimeStage, pointer: c.pointerTo(t, space, writable), root: s}
}

func refuseSharedBindings(module *typed.Module) {
	taken := map[[2]int]*typed.Variable{}
	for _, v := range module.Globals {
		if !isBuffer(v) {
			continue
		}
		slot := [2]int{v.Group, v.Binding}
		if other := taken[slot]; other != nil {
			fail(v.Position, "'%s' uses both '%s' and '%s', which share a group and binding", module.Entry.Name, other.Name, v.Name)
		}
		taken[slot] = v
	}
}

// localDeclaration returns nil for a const, of which nothing is left.
func (c *checker) localDeclaration(node *syntax.Variable) (statement typed.Statement) {
	s := &symbol{name: node.Name, at: node.Position}
	switch node.Keyword {
	case "const":
		s.operand = c.constDeclaration(node)
	case "let":
		let, x := c.let(node.Name, node.Position, c.concretize(c.initializer(node)))
		statement, s.operand = let, x
	default:
		t, initial := c.declared(node)
		if node.Template != nil {
			if space, _ := c.addressSpace(node.Template[0], node.Template[1:]); space != typed.FunctionSpace {
				fail(s.at, "a var<%s> must be declared outside functions", spaceNames[space])
			}
		}
		c.makeVariable(s, t, typed.FunctionSpace, true)
		declaration := &typed.Var{Step: step(node.Position), Variable: s.variable}
		if node.Value != nil {
			declaration.Initial = c.emit(initial)
		}
		statement = declaration
	}
	c.body.declare(s)
	return statement
}

// let returns a statement that names a value, and a use of that name.
func (c *checker) let(name string, at position, x operand) (*typed.Let, operand) {
	value := &typed.Value{Name: name, Type: x.typ.Type}
	use := computed(x.typ, at, &typed.Name{Value: value})
	use.root = x.root
	return &typed.Let{Step: step(at), Value: value, Initial: c.emit(x)}, use
}
