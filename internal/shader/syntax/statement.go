package syntax

import (
	"strconv"
	"strings"
	"unicode/utf16"
)

func (p *parser) block() *Block {
	block := p.openBlock(p.attributes())
	p.expect("}")
	return block
}

// openBlock reads a brace and the statements after it, up to what must end a block.
func (p *parser) openBlock(attributes []*Attribute) *Block {
	p.descend()
	block := &Block{Position: p.pos(), Attributes: attributes}
	p.expect("{")
	for {
		block.List = append(block.List, p.debugStatements()...)
		if word := p.upcoming(); word == "}" || word == "continuing" || p.atBreakIf() || p.peek().kind == end {
			p.depth--
			block.End = p.pos()
			return block
		}
		if !p.accept(";") {
			block.List = append(block.List, p.statement())
		}
	}
}

func (p *parser) atBreakIf() bool { return p.upcoming() == "break" && p.tokens[p.index+1].text == "if" }

func (p *parser) statement() Stmt {
	attributes := p.attributes()
	at := p.pos()
	switch {
	case p.upcoming() == "{":
		block := p.openBlock(attributes)
		p.expect("}")
		return block
	case p.upcoming() == "if":
		return p.ifStatement(attributes)
	case p.accept("switch"):
		return p.switchStatement(&Switch{Position: at, Attributes: attributes})
	case p.accept("loop"):
		return p.loop(&Loop{Position: at, Attributes: attributes})
	case p.accept("for"):
		return p.forStatement(&For{Position: at, Attributes: attributes})
	case p.accept("while"):
		return &For{Position: at, Attributes: attributes, Condition: p.expression(), Body: p.block()}
	}
	refuseAttributes(attributes)
	var s Stmt
	switch word := p.upcoming(); word {
	case "return":
		p.next()
		if p.upcoming() == ";" {
			s = &Return{Position: at}
		} else {
			s = &Return{at, p.expression()}
		}
	case "break", "continue", "discard":
		s = &Jump{p.next().pos(), word}
	case "const_assert":
		s = &ConstAssert{p.next().pos(), p.expression()}
	default:
		s = p.declarationOrUpdate()
	}
	p.expect(";")
	return s
}

func (p *parser) declarationOrUpdate() Stmt {
	if word := p.upcoming(); word == "var" || word == "let" || word == "const" {
		return p.variable()
	}
	return p.update()
}

// update reads an assignment, an increment or a call.
func (p *parser) update() Stmt {
	at := p.pos()
	if p.accept("_") {
		p.expect("=")
		return &Assign{Position: at, Value: p.expression()}
	}
	startsWithName := p.peek().kind == name
	if op := p.upcoming(); !startsWithName && op != "*" && op != "&" && op != "(" && op != "++" && op != "--" {
		p.unexpected("a statement")
	}
	target := p.unary()
	if call, ok := target.(*Call); ok && startsWithName {
		return call
	}
	switch op := p.upcoming(); op {
	case "++", "--":
		p.next()
		return &Increment{at, target, op[:1]}
	case "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=":
		p.next()
		return &Assign{at, target, strings.TrimSuffix(op, "="), p.expression()}
	}
	p.unexpected("'=' for an assignment")
	return nil
}

func (p *parser) ifStatement(attributes []*Attribute) *If {
	s := &If{Position: p.next().pos(), Attributes: attributes, Condition: p.expression(), Then: p.block()}
	if !p.accept("else") {
		return s
	}
	if p.upcoming() == "if" {
		p.descend()
		s.Else = p.ifStatement(nil)
		p.depth--
	} else {
		s.Else = p.block()
	}
	return s
}

func (p *parser) switchStatement(s *Switch) *Switch {
	s.Value = p.expression()
	s.BodyAttributes = p.attributes()
	p.expect("{")
	for !p.accept("}") {
		clause := &Case{Position: p.pos()}
		switch {
		case p.accept("default"):
			clause.Selectors = []Expr{nil}
		case p.accept("case"):
			clause.Selectors = p.selectors()
		default:
			p.unexpected("'case', 'default' or '}'")
		}
		p.accept(":")
		clause.Body = p.block()
		s.Cases = append(s.Cases, clause)
	}
	return s
}

func (p *parser) selectors() (list []Expr) {
	for {
		if p.accept("default") {
			list = append(list, nil)
		} else {
			list = append(list, p.expression())
		}
		if !p.accept(",") || p.upcoming() == ":" || p.upcoming() == "{" || p.upcoming() == "@" {
			return list
		}
	}
}

func (p *parser) loop(s *Loop) *Loop {
	s.Body = p.openBlock(p.attributes())
	if p.accept("continuing") {
		s.Continuing = p.openBlock(p.attributes())
		if p.atBreakIf() {
			at := p.pos()
			p.index += 2
			s.BreakIf = p.expression()
			if p.expect(";"); p.upcoming() != "}" {
				fail(at, "'break if' must be the last statement of a continuing block")
			}
		}
		p.expect("}")
	}
	p.expect("}")
	return s
}

func (p *parser) forStatement(s *For) *For {
	p.expect("(")
	if p.upcoming() != ";" {
		s.Init = p.declarationOrUpdate()
	}
	p.expect(";")
	if p.upcoming() != ";" {
		s.Condition = p.expression()
	}
	p.expect(";")
	if p.upcoming() != ")" {
		s.Update = p.update()
	}
	p.expect(")")
	s.Body = p.block()
	return s
}

// debugStatements reads the debug comments just before the next token. One that has been passed by stays first in line.
func (p *parser) debugStatements() (list []Stmt) {
	for ; len(p.comments) > 0 && p.comments[0].before == p.index; p.comments = p.comments[1:] {
		comment := p.comments[0]
		l := lexer{source: comment.text, at: comment.pos, inComment: true}
		l.run()
		inner := parser{tokens: l.tokens, depth: p.depth}
		list = append(list, inner.debug(comment.text))
	}
	return list
}

func (p *parser) debug(comment string) *Debug {
	s := &Debug{Position: p.next().pos()}
	asserts := p.next().text == "assert"
	p.expect("(")
	if asserts {
		start := p.pos().Column - s.Column
		s.Condition = p.expression()
		units := utf16.Encode([]rune(comment))[start : p.pos().Column-s.Column]
		s.Source = strings.TrimSpace(string(utf16.Decode(units)))
		if p.upcoming() != ")" {
			p.expect(",")
		}
	}
	p.commaList(")", func() { s.Args = append(s.Args, p.debugArgument()) })
	p.accept(";")
	if p.peek().kind != end {
		p.unexpected("the end of the line")
	}
	return s
}

func (p *parser) debugArgument() Expr {
	if p.peek().kind != quoted {
		return p.expression()
	}
	t := p.next()
	text, err := strconv.Unquote(t.text)
	if err != nil {
		fail(t.pos(), `this text has an unknown escape; write \\ for a backslash`)
	}
	return &Text{t.pos(), text}
}
