package wgsl

type exprKind uint8

const (
	exprNumber exprKind = iota
	exprName            // a name, with its template list
	exprCall            // the same, called with operands
	exprUnary
	exprBinary
	exprIndex
	exprMember
)

// expr is an expression or a type: WGSL spells both alike.
type expr struct {
	kind     exprKind
	token    token
	template []*expr
	operands []*expr
}

// extent is a range of source bytes.
type extent struct{ start, end int }

type attribute struct {
	name string
	args []*expr
	extent
}

// field is a struct member or a function parameter.
type field struct {
	name       token
	attributes []attribute
	typ        *expr
}

// decl is a declaration at module scope.
type decl struct {
	keyword    string
	name       token
	attributes []attribute
	template   []*expr // a var's address space and access mode
	typ, value *expr
	fields     []field
	// tokens is all of the declaration, and body a function's braces and what they hold.
	tokens, body []token
}

func findAttribute(attributes []attribute, name string) *attribute {
	for i := range attributes {
		if attributes[i].name == name {
			return &attributes[i]
		}
	}
	return nil
}

// parser reads declarations in full, but only finds the ends of function bodies.
type parser struct {
	source string
	tokens []token
	at     int
	depth  int
}

func (p *parser) peek() token { return p.tokens[p.at] }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != tokenEnd {
		p.at++
	}
	return t
}

func (p *parser) accept(text string) bool {
	if p.peek().text != text {
		return false
	}
	p.at++
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected("'" + text + "'")
	}
}

func (p *parser) unexpected(wanted string) {
	t := p.peek()
	found := "'" + t.text + "'"
	if t.kind == tokenEnd {
		found = "the end of the source"
	}
	failAt(p.source, t.start(), BadSource, "expected %s, found %s", wanted, found)
}

func (p *parser) name() token {
	if p.peek().kind != tokenName {
		p.unexpected("a name")
	}
	return p.next()
}

func (p *parser) checkNesting(depth int) {
	if depth > MaxNesting {
		failAt(p.source, p.peek().start(), PastLimit, "the source nests more than %d deep", MaxNesting)
	}
}

// list reads comma-separated items up to and including closer.
func (p *parser) list(closer string, item func()) {
	for !p.accept(closer) {
		item()
		if !p.accept(",") {
			p.expect(closer)
			return
		}
	}
}

func (p *parser) expressions(closer string) (items []*expr) {
	p.list(closer, func() { items = append(items, p.expression()) })
	return items
}

func (p *parser) template() []*expr {
	if p.peek().kind != tokenTemplateOpen {
		return nil
	}
	p.next()
	return p.expressions(">")
}

func (p *parser) attributes() (attributes []attribute) {
	for p.peek().text == "@" {
		start := p.next().start()
		a := attribute{name: p.name().text}
		if p.accept("(") {
			a.args = p.expressions(")")
		}
		a.extent = extent{start, p.tokens[p.at-1].end()}
		attributes = append(attributes, a)
	}
	return attributes
}

func (p *parser) fields(closer string) (fields []field) {
	p.list(closer, func() {
		f := field{attributes: p.attributes(), name: p.name()}
		p.expect(":")
		f.typ = p.typeName()
		fields = append(fields, f)
	})
	return fields
}

func (p *parser) typeName() *expr {
	return &expr{kind: exprName, token: p.name(), template: p.template()}
}

// declaration returns nil for a directive, an assertion or a lone semicolon.
func (p *parser) declaration() *decl {
	first := p.at
	d := &decl{attributes: p.attributes(), keyword: p.peek().text}
	switch d.keyword {
	case ";", "enable", "requires", "diagnostic", "const_assert":
		for p.peek().text != ";" && p.peek().kind != tokenEnd {
			p.next()
		}
		p.expect(";")
		return nil
	case "struct":
		p.next()
		d.name = p.name()
		p.expect("{")
		d.fields = p.fields("}")
	case "fn":
		p.next()
		p.function(d)
	case "alias", "const", "override", "var":
		p.next()
		d.template = p.template()
		d.name = p.name()
		if p.accept(":") {
			d.typ = p.typeName()
		}
		if p.accept("=") {
			d.value = p.expression()
		} else if d.keyword == "alias" || d.keyword == "const" || d.typ == nil {
			p.unexpected("'='")
		}
		p.expect(";")
	default:
		p.unexpected("a declaration")
	}
	d.tokens = p.tokens[first:p.at]
	return d
}

func (p *parser) function(d *decl) {
	d.name = p.name()
	p.expect("(")
	d.fields = p.fields(")")
	if p.accept("->") {
		p.attributes()
		d.typ = p.typeName()
	}
	p.attributes()
	first := p.at
	p.expect("{")
	for closers := []string{"}"}; len(closers) > 0; p.next() {
		switch t := p.peek(); t.text {
		case "{":
			closers = append(closers, "}")
		case "(":
			closers = append(closers, ")")
		case "[":
			closers = append(closers, "]")
		case "}", ")", "]", "":
			if wanted := closers[len(closers)-1]; t.text != wanted {
				p.unexpected("'" + wanted + "'")
			}
			closers = closers[:len(closers)-1]
		case ";":
			if wanted := closers[len(closers)-1]; wanted == "]" {
				p.unexpected("']'")
			}
		}
		p.checkNesting(len(closers))
	}
	d.body = p.tokens[first:p.at]
}

func precedence(t token) int {
	if t.kind != tokenSymbol {
		return 0
	}
	switch t.text {
	case "||", "&&":
		return 1
	case "|", "&", "^":
		return 2
	case "<", ">", "<=", ">=", "==", "!=":
		return 3
	case "<<", ">>":
		return 4
	case "+", "-":
		return 5
	case "*", "/", "%":
		return 6
	}
	return 0
}

func (p *parser) expression() *expr { return p.binary(1) }

func (p *parser) binary(lowest int) *expr {
	left := p.unary()
	for level := precedence(p.peek()); level >= lowest; level = precedence(p.peek()) {
		operator := p.next()
		left = &expr{kind: exprBinary, token: operator, operands: []*expr{left, p.binary(level + 1)}}
	}
	return left
}

func (p *parser) unary() *expr {
	p.depth++
	defer func() { p.depth-- }()
	p.checkNesting(p.depth)

	var e *expr
	switch t := p.peek(); {
	case t.text == "-" || t.text == "!" || t.text == "~":
		p.next()
		return &expr{kind: exprUnary, token: t, operands: []*expr{p.unary()}}
	case p.accept("("):
		e = p.expression()
		p.expect(")")
	case t.kind == tokenNumber:
		e = &expr{kind: exprNumber, token: p.next()}
	case t.kind == tokenName:
		e = p.typeName()
		if p.accept("(") {
			e.kind, e.operands = exprCall, p.expressions(")")
		}
	default:
		p.unexpected("an expression")
	}
	for {
		switch t := p.peek(); {
		case p.accept("["):
			e = &expr{kind: exprIndex, token: t, operands: []*expr{e, p.expression()}}
			p.expect("]")
		case p.accept("."):
			e = &expr{kind: exprMember, token: p.name(), operands: []*expr{e}}
		default:
			return e
		}
	}
}
