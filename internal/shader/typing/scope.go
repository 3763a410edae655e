package typing

import (
	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

type progress uint8

const (
	untouched progress = iota
	started
	finished
)

// symbol is a declaration.
type symbol struct {
	name string
	at   position

	// What the name means is in one of these. A variable has an operand too.
	named    *typ
	function *function
	operand  operand
	variable *typed.Variable

	// These are for a declaration of the module.
	node      syntax.Node
	progress  progress
	postponed *syntax.Error
	uses      []*symbol
	reached   bool

	// These are for a declaration in a function.
	scope    int
	shadowed *symbol
	// skippedBy is the continue statement, earlier in the same loop, that jumps over it.
	skippedBy *syntax.Jump
}

// scopes holds the names that are declared in a function.
type scopes struct {
	visible map[string]*symbol
	stack   []*symbol
	level   int
}

func (s *scopes) open() { s.level++ }

func (s *scopes) close() {
	for len(s.stack) > 0 && s.stack[len(s.stack)-1].scope == s.level {
		last := s.stack[len(s.stack)-1]
		s.visible[last.name], s.stack = last.shadowed, s.stack[:len(s.stack)-1]
	}
	s.level--
}

func (s *scopes) declare(local *symbol) {
	local.scope, local.shadowed = s.level, s.visible[local.name]
	if local.shadowed != nil && local.shadowed.scope == s.level {
		failRedeclared(local, local.shadowed)
	}
	s.visible[local.name], s.stack = local, append(s.stack, local)
}

func failRedeclared(s, earlier *symbol) {
	fail(s.at, "'%s' is already declared, on line %d", s.name, earlier.at.Line)
}

// lookup returns the declaration of a name, or nil if it is WGSL's own or unknown.
func (c *checker) lookup(name *syntax.Name) *symbol {
	var s *symbol
	if c.body != nil {
		s = c.body.visible[name.Name]
	}
	if s == nil {
		if s = c.globals[name.Name]; s == nil {
			return nil
		}
		c.use(s, name.Position)
	}
	if name.Template != nil {
		fail(name.Position, "'%s', declared on line %d, takes no template arguments", s.name, s.at.Line)
	}
	if s.skippedBy != nil {
		fail(s.skippedBy.Position, "this continue skips the declaration of '%s', which the continuing block uses", s.name)
	}
	return s
}

func (c *checker) use(global *symbol, at position) {
	c.resolve(global, at)
	// The default of an override may name one that has no value, as long as it is not evaluated.
	inUnusedDefault := c.body == nil && c.ignored <= overrideStage && global.operand.stage == overrideStage
	if global.postponed != nil && !inUnusedDefault {
		c.postpone(global.postponed)
	}
	if global.function != nil || global.variable != nil {
		c.current.uses = append(c.current.uses, global)
	}
}

// word returns the enumerant, such as storage, that an expression names.
func (c *checker) word(e syntax.Expr, wanted string) string {
	name, ok := e.(*syntax.Name)
	if !ok || name.Template != nil {
		fail(e.Start(), "expected %s", wanted)
	}
	if s := c.lookup(name); s != nil {
		fail(e.Start(), "expected %s, but '%s' means what is declared on line %d", wanted, s.name, s.at.Line)
	}
	return name.Name
}
