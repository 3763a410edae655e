package dialect

import (
	"strings"

	"example.com/weft/internal/shader/typed"
)

func (b *body) statements(list []typed.Statement) {
	for _, s := range list {
		b.statement(s)
	}
}

func (b *body) statement(s typed.Statement) {
	switch s := s.(type) {
	case *typed.Let:
		b.declareLet(s)
	case *typed.Var:
		b.declareVar(s)
	case *typed.Store:
		b.store(s)
	case *typed.Evaluate:
		if t := typeOf(s.Expression); t != nil && t.Kind == typed.Pointer {
			b.place(s.Expression)
		} else {
			b.value(s.Expression)
		}
	case *typed.Block:
		// Names are unique, so it needs no braces.
		b.statements(s.Body)
	case *typed.If:
		b.branch(s)
	case *typed.Switch:
		b.choose(s)
	case *typed.Loop:
		b.loop(s)
	case *typed.Break:
		b.add("break;")
	case *typed.Continue:
		b.add("continue;")
	case *typed.Return:
		if s.Value == nil {
			b.add("return;")
		} else {
			b.add("return %s;", b.value(s.Value))
		}
	default:
		panic("a statement is of a kind that the native driver cannot run")
	}
}

func (b *body) declareLet(s *typed.Let) {
	if s.Value.Type.Kind == typed.Pointer {
		b.pointers[s.Value] = b.place(s.Initial)
		return
	}
	if bits, known := b.knownBits(s.Initial); known {
		b.known[s.Value] = bits
	}
	b.define(s.Value, b.value(s.Initial))
}

func (b *body) declareVar(s *typed.Var) {
	name, t := b.newName(s.Variable.Name), s.Variable.Type
	switch {
	case s.Initial != nil:
		b.add("var %s: %s = %s;", name, b.typeName(t), b.value(s.Initial))
	case b.loops > 0 && !b.Unguarded:
		// naga clears a variable only when its function starts.
		b.add("var %s: %s = %s;", name, b.typeName(t), b.constant(t, nil))
	default:
		b.add("var %s: %s;", name, b.typeName(t))
	}
	b.variables[s.Variable] = name
}

func (b *body) store(s *typed.Store) {
	to := b.place(s.Pointer)
	if !to.own {
		b.effects++
	}
	if s.Operator == "" {
		b.add("%s = %s;", to, b.value(s.Value))
		return
	}
	old := operand{text: b.let(to.String()), of: typeOf(s.Pointer).Element}
	b.add("%s = %s;", to, b.operate(s.Operator, old, b.operand(s.Value)))
}

func (b *body) branch(s *typed.If) {
	b.add("if %s {", b.value(s.Condition))
	b.statements(s.Then)
	if len(s.Else) > 0 {
		b.add("} else {")
		b.statements(s.Else)
	}
	b.add("}")
}

func (b *body) choose(s *typed.Switch) {
	b.add("switch %s {", b.value(s.Selector))
	for _, c := range s.Cases {
		var values []string
		for _, bits := range c.Values {
			values = append(values, literal(typeOf(s.Selector).Kind, bits))
		}
		if c.Default {
			b.add("default: {")
		} else {
			b.add("case %s: {", strings.Join(values, ", "))
		}
		b.statements(c.Body)
		b.add("}")
	}
	b.add("}")
}

func (b *body) loop(s *typed.Loop) {
	b.loops++
	b.add("loop {")
	b.statements(s.Body)
	if len(s.Continuing) > 0 || s.BreakIf != nil {
		b.add("continuing {")
		b.statements(s.Continuing)
		if s.BreakIf != nil {
			b.add("break if %s;", b.value(s.BreakIf))
		}
		b.add("}")
	}
	b.add("}")
	b.loops--
}
