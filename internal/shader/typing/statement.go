package typing

import (
	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// behavior is the set of ways in which a statement can end.
type behavior uint8

const (
	goesOn behavior = 1 << iota
	returns
	breaks
	continues
)

// flow is what the statements around the current one allow.
type flow struct {
	loop         *loop // the innermost, or nil in its continuing block
	canBreak     bool
	inContinuing bool
	mayDiverge   bool // see allowsDivergence
}

// loop records the first continue statement of a loop, and how many names were declared by then.
type loop struct {
	firstContinue *syntax.Jump
	declared      int
}

func step(at position) typed.Step { return typed.Step{Position: at} }

// statements checks a list in the current scope. It leaves out those that nothing can reach.
func (c *checker) statements(list []syntax.Stmt) (result []typed.Statement, ends behavior) {
	result, ends = make([]typed.Statement, 0, len(list)), goesOn
	for _, node := range list {
		statement, its := c.statement(node)
		if statement != nil && ends&goesOn != 0 {
			result, ends = append(result, statement), ends&^goesOn|its
		}
	}
	return result, ends
}

func (c *checker) block(node *syntax.Block) ([]typed.Statement, behavior) {
	outer := c.body.flow
	c.applyFilters(node.Attributes)
	c.body.open()
	list, ends := c.statements(node.List)
	c.body.close()
	c.body.flow = outer
	return list, ends
}

func (c *checker) applyFilters(attributes []*syntax.Attribute) {
	checkAttributes(attributes, "a statement", []string{"diagnostic"})
	c.body.mayDiverge = allowsDivergence(attributes, c.body.mayDiverge)
}

// statement returns nil for one that leaves nothing to run.
func (c *checker) statement(node syntax.Stmt) (statement typed.Statement, ends behavior) {
	c.descend(node.Start())
	outer := c.body.flow
	ends = goesOn
	switch node := node.(type) {
	case *syntax.Variable:
		statement = c.localDeclaration(node)
	case *syntax.ConstAssert:
		c.constAssert(node)
	case *syntax.Call:
		statement = &typed.Evaluate{Step: step(node.Position), Expression: c.call(node, true).expression}
	case *syntax.Assign:
		statement = c.assign(node)
	case *syntax.Increment:
		statement = c.increment(node)
	case *syntax.Debug:
		statement = c.debug(node)
	case *syntax.Block:
		block := &typed.Block{Step: step(node.Position)}
		block.Body, ends = c.block(node)
		statement = block
	case *syntax.If:
		statement, ends = c.ifStatement(node)
	case *syntax.Switch:
		statement, ends = c.switchStatement(node)
	case *syntax.Loop:
		statement, ends = c.loopStatement(node)
	case *syntax.For:
		statement, ends = c.forStatement(node)
	case *syntax.Return:
		statement, ends = c.returnStatement(node), returns
	case *syntax.Jump:
		statement, ends = c.jump(node)
	}
	c.body.flow = outer
	c.depth--
	return statement, ends
}

func (c *checker) condition(e syntax.Expr) operand {
	x := c.value(e)
	if x.typ != boolType {
		hint := ""
		if x.typ.scalar == boolType && x.typ.Kind == typed.Vector {
			hint = "; use all() or any()"
		}
		fail(x.at, "a condition must be bool, not %s%s", x.typ, hint)
	}
	return x
}

func (c *checker) ifStatement(node *syntax.If) (*typed.If, behavior) {
	c.applyFilters(node.Attributes)
	s := &typed.If{Step: step(node.Position), Condition: c.emit(c.condition(node.Condition))}
	then, thenEnds := c.block(node.Then)
	s.Then = then
	elseEnds := goesOn
	switch other := node.Else.(type) {
	case *syntax.Block:
		s.Else, elseEnds = c.block(other)
	case *syntax.If:
		s.Else, elseEnds = c.statements([]syntax.Stmt{other})
	}
	return s, thenEnds | elseEnds
}

func (c *checker) switchStatement(node *syntax.Switch) (*typed.Switch, behavior) {
	c.applyFilters(node.Attributes)
	selector := c.value(node.Value)
	if !selector.typ.isInteger() {
		fail(selector.at, "a switch needs i32 or u32, not %s", selector.typ)
	}
	c.applyFilters(node.BodyAttributes)
	s := &typed.Switch{Step: step(node.Position), Cases: make([]typed.Case, len(node.Cases))}
	values, scalar := c.caseValues(node, selector.typ, s.Cases)
	s.Selector = c.emit(c.coerce(selector, scalar))
	c.body.canBreak = true
	seen := map[int64]bool{}
	var ends behavior
	for i, clause := range node.Cases {
		for _, x := range values[i] {
			value := c.coerce(x, scalar).value.at(0).i
			if seen[value] {
				fail(x.at, "this switch already has the case %d", int(value))
			}
			seen[value] = true
			s.Cases[i].Values = append(s.Cases[i].Values, uint32(value))
		}
		body, its := c.block(clause.Body)
		s.Cases[i].Body, ends = body, ends|its
	}
	if ends&breaks != 0 {
		ends = ends&^breaks | goesOn
	}
	return s, ends
}

// caseValues marks the default among the cases. It returns the values of each, and the type that all can have.
func (c *checker) caseValues(node *syntax.Switch, scalar *typ, cases []typed.Case) ([][]operand, *typ) {
	values := make([][]operand, len(cases))
	hasDefault := false
	for i, clause := range node.Cases {
		for _, e := range clause.Selectors {
			if e == nil {
				if hasDefault {
					fail(clause.Position, "this switch already has a default")
				}
				hasDefault, cases[i].Default = true, true
				continue
			}
			x := c.value(e)
			if x.stage != constStage || !x.typ.isInteger() {
				fail(x.at, "a case must be a constant integer")
			}
			if scalar = commonScalar(scalar, x.typ); scalar == nil {
				fail(x.at, "a switch cannot mix i32 and u32")
			}
			values[i] = append(values[i], x)
		}
	}
	if !hasDefault {
		fail(node.Position, "a switch needs a default")
	}
	return values, c.concrete(scalar)
}

func (c *checker) loopStatement(node *syntax.Loop) (*typed.Loop, behavior) {
	c.applyFilters(node.Attributes)
	c.applyFilters(node.Body.Attributes)
	s, this := &typed.Loop{Step: step(node.Position)}, &loop{}
	c.body.loop, c.body.canBreak = this, true
	c.body.open()
	// The body's declarations are followed one by one, to tell which of them a continue skips.
	ends := goesOn
	for i := range node.Body.List {
		if this.firstContinue == nil {
			this.declared = len(c.body.stack)
		}
		if list, its := c.statements(node.Body.List[i : i+1]); ends&goesOn != 0 {
			s.Body, ends = append(s.Body, list...), ends&^goesOn|its
		}
	}
	repeats := ends&(goesOn|continues) != 0
	if node.Continuing != nil {
		if this.firstContinue != nil {
			for _, skipped := range c.body.stack[this.declared:] {
				skipped.skippedBy = this.firstContinue
			}
		}
		continuing, breakIf := c.continuing(node)
		if repeats {
			s.Continuing, s.BreakIf = continuing, breakIf
		}
	}
	c.body.close()
	if node.BreakIf != nil && ends != returns {
		ends |= breaks
	}
	return s, loopBehavior(ends, node.Position)
}

func (c *checker) continuing(node *syntax.Loop) (list []typed.Statement, breakIf typed.Expression) {
	c.body.loop, c.body.canBreak, c.body.inContinuing = nil, false, true
	c.applyFilters(node.Continuing.Attributes)
	c.body.open()
	list, _ = c.statements(node.Continuing.List)
	if node.BreakIf != nil {
		breakIf = c.emit(c.condition(node.BreakIf))
	}
	c.body.close()
	return list, breakIf
}

func loopBehavior(inside behavior, at position) behavior {
	ends := inside & returns
	if inside&breaks != 0 {
		ends |= goesOn
	}
	if ends == 0 {
		fail(at, "this loop never ends: it has no break or return that can be reached")
	}
	return ends
}

func (c *checker) forStatement(node *syntax.For) (typed.Statement, behavior) {
	c.applyFilters(node.Attributes)
	c.body.open()
	var before []typed.Statement
	if node.Init != nil {
		before, _ = c.statements([]syntax.Stmt{node.Init})
	}
	s := &typed.Loop{Step: step(node.Position)}
	var ends behavior
	if node.Condition != nil {
		at := step(node.Condition.Start())
		exit := &typed.If{Step: at, Condition: c.emit(c.condition(node.Condition)), Else: []typed.Statement{&typed.Break{Step: at}}}
		s.Body, ends = []typed.Statement{exit}, breaks
	}
	if node.Update != nil {
		s.Continuing, _ = c.statements([]syntax.Stmt{node.Update})
	}
	c.body.loop, c.body.canBreak = &loop{}, true
	body, its := c.block(node.Body)
	s.Body, ends = append(s.Body, body...), loopBehavior(ends|its, node.Position)
	c.body.close()
	if len(before) == 0 {
		return s, ends
	}
	return &typed.Block{Step: s.Step, Body: append(before, s)}, ends
}

func (c *checker) returnStatement(node *syntax.Return) *typed.Return {
	s, f := &typed.Return{Step: step(node.Position)}, c.body.function
	switch {
	case c.body.inContinuing:
		fail(node.Position, "a continuing block cannot return")
	case node.Value == nil && f.result != nil:
		fail(node.Position, "'%s' must return %s", f.Name, f.result)
	case node.Value != nil && f.result == nil:
		fail(node.Position, "'%s' has no result type, so it cannot return a value", f.Name)
	case node.Value != nil:
		s.Value = c.emit(c.convert(c.value(node.Value), f.result, "the result of", f.Name))
	}
	return s
}

func (c *checker) jump(node *syntax.Jump) (typed.Statement, behavior) {
	if node.Keyword == "discard" {
		c.refuseInCompute(node.Position, "discard")
	}
	allowed := c.body.canBreak
	if node.Keyword == "continue" {
		allowed = c.body.loop != nil
	}
	switch {
	case !allowed && c.body.inContinuing:
		fail(node.Position, "a continuing block cannot %s; it may end with 'break if'", node.Keyword)
	case !allowed:
		fail(node.Position, "this %s is outside any loop", node.Keyword)
	case node.Keyword == "break":
		return &typed.Break{Step: step(node.Position)}, breaks
	case c.body.loop.firstContinue == nil:
		c.body.loop.firstContinue = node
	}
	return &typed.Continue{Step: step(node.Position)}, continues
}

func (c *checker) refuseInCompute(at position, name string) {
	c.postpone(&syntax.Error{Position: at, Message: "'" + name + "' is for fragment shaders, and a compute entry point cannot use it"})
}

func (c *checker) debug(node *syntax.Debug) *typed.Print {
	s := &typed.Print{Step: step(node.Position), Source: node.Source}
	if node.Condition != nil {
		s.Condition = c.emit(c.condition(node.Condition))
	}
	for _, arg := range node.Args {
		if text, ok := arg.(*syntax.Text); ok {
			s.Parts = append(s.Parts, typed.Part{Text: text.Value})
			continue
		}
		x := c.value(arg)
		if x.typ.Kind == typed.Pointer {
			fail(x.at, "a pointer cannot be printed; put * before it")
		}
		s.Parts = append(s.Parts, typed.Part{Value: c.emit(x)})
	}
	return s
}
