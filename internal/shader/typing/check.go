// Package typing resolves the names of a parsed module, checks it by WGSL's rules, evaluates what is
// constant, and gives the typed form of one compute entry point.
package typing

import (
	"slices"

	"example.com/weft/internal/shader/stack"
	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// Options says which pipeline to make of a module.
type Options struct {
	// Entry names a compute entry point. It may be empty if there is only one.
	Entry string
	// Constants gives values to overrides, by name or by @id.
	Constants map[string]float64
	// Lacks lists the extensions, such as f16, that the device does not have.
	Lacks []string
}

// Check checks all of a module, and returns what its entry point uses. Its error is a [*syntax.Error].
func Check(file *syntax.File, options Options) (module *typed.Module, err error) {
	defer syntax.Catch(&err)
	c := &checker{
		options: options, globals: make(map[string]*symbol, len(file.Decls)), enabled: map[string]bool{},
		types: map[typeKey]*typ{}, overrideKeys: map[string]*symbol{},
	}
	c.directives(file)
	symbols := c.declareGlobals(file)
	for _, s := range symbols {
		c.resolve(s, s.at)
	}
	c.refuseUnknownConstants(symbols)
	return c.assemble(c.findEntry(symbols)), nil
}

type position = syntax.Position

type checker struct {
	options Options
	enabled map[string]bool
	// divergenceAllowed is what the module's directives say of the rule subgroup_uniformity.
	divergenceAllowed bool

	globals      map[string]*symbol
	resolved     []*symbol // each after those that it uses
	overrideKeys map[string]*symbol
	types        map[typeKey]*typ

	context
	scalarsMade int           // see MaxConstantScalars
	postponing  *syntax.Error // set while postpone unwinds
}

// context is the state that belongs to the declaration being checked.
type context struct {
	current *symbol
	body    *body // nil outside a function's body
	depth   int
	// ignored is the first stage whose faults of evaluation do not count, as after "false &&".
	ignored stage
}

func fail(at position, format string, args ...any) {
	syntax.Fail(at, syntax.BadSource, format, args...)
}

// postpone gives up on the current declaration, for a fault that counts only if the entry point uses it.
// That is how a module may hold a fragment shader with textures, or an override that has no value.
func (c *checker) postpone(err *syntax.Error) {
	c.postponing = err
	panic(err)
}

// attempt runs check, and returns what it postponed, if anything.
func (c *checker) attempt(check func()) (postponed *syntax.Error) {
	outer := c.context
	defer func() {
		c.context = outer
		if c.postponing != nil {
			postponed, c.postponing = c.postponing, nil
			_ = recover()
		}
	}()
	check()
	return nil
}

// refuse postpones the use of something that WGSL has, and this compiler lacks.
func (c *checker) refuse(at position, name string) {
	c.postpone(&syntax.Error{Position: at, Problem: syntax.PastLimit, Message: "'" + name + "' needs a browser's GPU, and is not available on this device"})
}

// descend counts one more level of nesting, which the caller takes off again.
func (c *checker) descend(at position) {
	stack.Relieve()
	if c.depth++; c.depth > syntax.MaxNesting {
		syntax.Fail(at, syntax.PastLimit, "the code nests more than %d deep, with the later declarations that it uses", syntax.MaxNesting)
	}
}

func (c *checker) declareGlobals(file *syntax.File) []*symbol {
	symbols := make([]*symbol, len(file.Decls))
	for i, node := range file.Decls {
		s := &symbol{at: node.Start(), node: node}
		symbols[i] = s
		switch node := node.(type) {
		case *syntax.Variable:
			s.name = node.Name
		case *syntax.Function:
			s.name = node.Name
		case *syntax.Struct:
			s.name = node.Name
		case *syntax.Alias:
			s.name = node.Name
		default:
			continue
		}
		if other := c.globals[s.name]; other != nil {
			failRedeclared(s, other)
		}
		c.globals[s.name] = s
	}
	return symbols
}

// resolve checks a module's declaration when it is first needed, so that they may come in any order.
func (c *checker) resolve(s *symbol, use position) {
	if s.progress == started {
		fail(s.at, "'%s' depends on itself, and WGSL allows no recursion", s.name)
	}
	if s.progress == finished {
		return
	}
	s.progress = started
	postponed := c.attempt(func() {
		c.context = context{current: s, depth: c.depth, ignored: runtimeStage}
		c.descend(use)
		c.declaration(s)
	})
	if postponed != nil {
		s.postponed = postponed
	}
	s.progress = finished
	c.resolved = append(c.resolved, s)
}

func (c *checker) declaration(s *symbol) {
	switch node := s.node.(type) {
	case *syntax.Function:
		c.function(s, node)
	case *syntax.Struct:
		s.named = c.structure(node)
	case *syntax.Alias:
		s.named = c.typeOf(node.Type)
	case *syntax.ConstAssert:
		c.constAssert(node)
	case *syntax.Variable:
		switch node.Keyword {
		case "const":
			s.operand = c.constDeclaration(node)
		case "override":
			c.override(s, node)
		default:
			c.globalVariable(s, node)
		}
	}
}

// assemble gathers what an entry point uses.
func (c *checker) assemble(entry *symbol) *typed.Module {
	if entry.postponed != nil {
		panic(entry.postponed)
	}
	f := entry.function
	module := &typed.Module{Entry: f.Function, WorkgroupSize: f.workgroupSize, SubgroupSize: f.subgroupSize}
	entry.reached = true
	for _, s := range slices.Backward(c.resolved) {
		for _, used := range s.uses {
			used.reached = used.reached || s.reached
		}
	}
	for _, s := range c.resolved {
		switch {
		case !s.reached:
		case s.function != nil:
			module.Functions = append(module.Functions, s.function.Function)
		case s.variable != nil:
			module.Globals = append(module.Globals, s.variable)
		}
	}
	refuseSharedBindings(module)
	return module
}
