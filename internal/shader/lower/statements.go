package lower

import (
	"fmt"
	"slices"

	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/typed"
)

// frame says where the statements of the function that is being inlined jump to.
type frame struct {
	breakTo, continueTo, returnTo *flat.Value
	result                        *place
}

func (l *lowerer) inline(f *typed.Function, arguments []operand) operand {
	for i, parameter := range f.Parameters {
		l.values[parameter] = arguments[i]
	}
	caller := l.frame
	defer func() { l.frame = caller }()
	l.frame = frame{}

	// Without an early return, the body needs no block, and what is known of its values lasts.
	body := f.Body
	var last *typed.Return
	if len(body) > 0 {
		last, _ = body[len(body)-1].(*typed.Return)
	}
	if last != nil && last.Value != nil && !holds(f.Result, typed.Array) && !jumps(body[:len(body)-1], isReturn) {
		defer l.release(l.privateTop)
		l.statements(body[:len(body)-1])
		return l.expression(last.Value)
	}

	if f.Result != nil {
		l.frame.result = l.zeroed(f.Result)
	}
	defer l.release(l.privateTop)
	l.jumpable(body, isReturn, &l.frame.returnTo)
	if f.Result == nil {
		return operand{}
	}
	return l.valueAt(l.frame.result, f.Position)
}

func (l *lowerer) release(privateTop int) { l.privateTop = privateTop }

// jumpable lowers statements, in a block from the first that may jump to their end. What is declared
// ahead of that one is then in scope afterwards, as a continuing block needs.
func (l *lowerer) jumpable(list []typed.Statement, isJump func(typed.Statement) bool, label **flat.Value) {
	first := slices.IndexFunc(list, isJump)
	if first < 0 {
		l.statements(list)
		return
	}
	l.statements(list[:first])
	l.Block(func(end *flat.Value) {
		*label = end
		l.statements(list[first:])
	})
}

func jumps(list []typed.Statement, isJump func(typed.Statement) bool) bool {
	return slices.ContainsFunc(list, isJump)
}

// branchJumps looks inside a statement that is no loop.
func branchJumps(s typed.Statement, isJump func(typed.Statement) bool) bool {
	switch s := s.(type) {
	case *typed.Block:
		return jumps(s.Body, isJump)
	case *typed.If:
		return jumps(s.Then, isJump) || jumps(s.Else, isJump)
	case *typed.Switch:
		return slices.ContainsFunc(s.Cases, func(c typed.Case) bool { return jumps(c.Body, isJump) })
	default:
		return false
	}
}

func isReturn(s typed.Statement) bool {
	if loop, isLoop := s.(*typed.Loop); isLoop {
		return jumps(loop.Body, isReturn)
	}
	_, returns := s.(*typed.Return)
	return returns || branchJumps(s, isReturn)
}

func isContinue(s typed.Statement) bool {
	_, continues := s.(*typed.Continue)
	return continues || branchJumps(s, isContinue)
}

func (l *lowerer) statements(list []typed.Statement) {
	for _, s := range list {
		l.spend()
		l.statement(s)
	}
}

func (l *lowerer) statement(s typed.Statement) {
	switch s := s.(type) {
	case *typed.Let:
		l.values[s.Value] = l.expression(s.Initial)
	case *typed.Var:
		l.declare(s.Variable, s.Initial)
	case *typed.Store:
		l.assign(s)
	case *typed.Evaluate:
		l.expression(s.Expression)
	case *typed.Block:
		l.statements(s.Body)
	case *typed.If:
		l.If(l.one(s.Condition), func() { l.statements(s.Then) }, func() { l.statements(s.Else) })
	case *typed.Switch:
		l.choose(s)
	case *typed.Loop:
		l.loop(s)
	case *typed.Break:
		l.Exit(l.frame.breakTo)
	case *typed.Continue:
		l.Exit(l.frame.continueTo)
	case *typed.Return:
		if s.Value != nil {
			value := l.expression(s.Value)
			l.store(l.frame.result, value, s.Position)
		}
		l.Exit(l.frame.returnTo)
	case *typed.Print:
		l.print(s)
	default:
		panic(fmt.Errorf("the statement at line %d cannot be lowered", s.At().Line))
	}
}

func (l *lowerer) assign(s *typed.Store) {
	p := l.expression(s.Pointer).place
	if s.Operator == "" {
		l.store(p, l.expression(s.Value), s.Position)
		return
	}
	old := typedScalars{p.t, l.load(p, s.Position).scalars}
	l.store(p, operand{scalars: l.binary(s.Operator, old, l.typedScalars(s.Value))}, s.Position)
}

// choose tries the cases one after another, so that many of them do not nest deeply.
func (l *lowerer) choose(s *typed.Switch) {
	selector, outer := l.one(s.Selector), l.frame.breakTo
	l.Block(func(end *flat.Value) {
		l.frame.breakTo = end
		var otherwise []typed.Statement
		for _, c := range s.Cases {
			if c.Default {
				otherwise = c.Body
				continue
			}
			matches := l.Bool(false)
			for _, value := range c.Values {
				matches = l.Op(flat.Or, matches, l.Op(flat.Eq, selector, l.Const(flat.Int, false, value)))
			}
			l.If(matches, func() {
				l.statements(c.Body)
				l.Exit(end)
			}, nil)
		}
		l.statements(otherwise)
	})
	l.frame.breakTo = outer
}

func (l *lowerer) loop(s *typed.Loop) {
	outer, assigned := l.frame, map[*flat.Local]bool{}
	l.noteAssigned(assigned, []typed.Statement{s})
	l.Loop(assigned, func(done *flat.Value) {
		l.frame.breakTo = done
		l.jumpable(s.Body, isContinue, &l.frame.continueTo)
		l.statements(s.Continuing)
		if s.BreakIf != nil {
			l.ExitIf(l.one(s.BreakIf), done)
		}
	})
	l.frame = outer
}
