package syntax

// WGSL has no full order of precedence: operators of different groups may need parentheses between them.

func (p *parser) expression() Expr {
	outer := p.depth
	x := p.unary()
	switch op := p.upcoming(); op {
	case "&", "|", "^":
		for p.upcoming() == op {
			x = p.binary(x, p.unary)
		}
	default:
		x = p.relation(x)
		if op := p.upcoming(); op == "&&" || op == "||" {
			for p.upcoming() == op {
				x = p.binary(x, func() Expr { return p.relation(p.unary()) })
			}
		}
	}
	if last, ok := x.(*Binary); ok && isBinaryOperator(p.upcoming()) {
		fail(p.pos(), "mixing '%s' and '%s' needs parentheses", last.Op, p.upcoming())
	}
	p.depth = outer
	return x
}

// binary reads an operator and its right operand. Each link of a chain is a level of nesting.
func (p *parser) binary(x Expr, operand func() Expr) Expr {
	p.descend()
	depth := p.depth
	op := p.peek().text
	if op == "--" {
		// Between operands this is two signs, of which the second stays to be read.
		t := p.peek()
		op, t.text, t.column = "-", "-", t.column+1
	} else {
		p.next()
	}
	x = &Binary{x.Start(), op, x, operand()}
	p.depth = depth
	return x
}

func isComparison(op string) bool {
	return op == "<" || op == ">" || op == "<=" || op == ">=" || op == "==" || op == "!="
}

func isBinaryOperator(op string) bool {
	switch op {
	case "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "&&", "||":
		return true
	}
	return isComparison(op)
}

// relation, shiftOrSum and product each go on from a first operand.
func (p *parser) relation(x Expr) Expr {
	x = p.shiftOrSum(x)
	if isComparison(p.upcoming()) {
		return p.binary(x, func() Expr { return p.shiftOrSum(p.unary()) })
	}
	return x
}

func (p *parser) shiftOrSum(x Expr) Expr {
	if op := p.upcoming(); op == "<<" || op == ">>" {
		return p.binary(x, p.unary)
	}
	x = p.product(x)
	for op := p.upcoming(); op == "+" || op == "-" || op == "--"; op = p.upcoming() {
		x = p.binary(x, func() Expr { return p.product(p.unary()) })
	}
	return x
}

func (p *parser) product(x Expr) Expr {
	for op := p.upcoming(); op == "*" || op == "/" || op == "%"; op = p.upcoming() {
		x = p.binary(x, p.unary)
	}
	return x
}

func (p *parser) unary() (x Expr) {
	outer := p.depth
	p.descend()
	switch op := p.upcoming(); op {
	case "-", "!", "~", "*", "&":
		x = &Unary{p.next().pos(), op, p.unary()}
	case "++", "--":
		fail(p.pos(), "'%s' goes after a variable, as a statement of its own", op)
	default:
		x = p.accesses(p.primary())
	}
	p.depth = outer
	return x
}

func (p *parser) accesses(x Expr) Expr {
	for {
		switch {
		case p.accept("["):
			x = &Index{x.Start(), x, p.expression()}
			p.expect("]")
		case p.accept("."):
			_, member := p.name("the name of a member")
			x = &Member{x.Start(), x, member}
		default:
			return x
		}
		p.descend()
	}
}

func (p *parser) primary() Expr {
	switch at := p.pos(); {
	case p.peek().kind == number:
		return parseNumber(p.next().text, at)
	case p.accept("true"):
		return &BoolLiteral{at, true}
	case p.accept("false"):
		return &BoolLiteral{at, false}
	case p.accept("("):
		x := p.expression()
		p.expect(")")
		return x
	}
	x := p.templatedName("an expression")
	if p.upcoming() == "(" {
		return &Call{x.Position, x, p.arguments()}
	}
	return x
}

func (p *parser) templatedName(wanted string) *Name {
	at, text := p.name(wanted)
	return &Name{at, text, p.template()}
}

func (p *parser) template() (list []Expr) {
	if p.peek().kind != templateStart {
		return nil
	}
	p.next()
	for len(list) == 0 || p.accept(",") && p.peek().kind != templateEnd {
		list = append(list, p.expression())
	}
	if p.peek().kind != templateEnd {
		p.unexpected("',' or '>'")
	}
	p.next()
	return list
}

func (p *parser) arguments() (list []Expr) {
	p.expect("(")
	p.commaList(")", func() { list = append(list, p.expression()) })
	return list
}
