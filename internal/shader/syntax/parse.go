package syntax

import (
	"strings"

	"example.com/weft/internal/shader/stack"
)

// Options says how to read a module.
type Options struct {
	// Debug makes a statement of each of these line comments, and refuses one that stands where no statement could:
	//
	//	// @print("text", value, ...)
	//	// @assert(condition, "text", value, ...)
	Debug bool
}

// Parse reads a module. Its error is an [*Error].
func Parse(source string, options Options) (file *File, err error) {
	defer Catch(&err)
	if len(source) > MaxSourceBytes {
		Fail(Position{}, PastLimit, "the source has %d bytes, and the limit is %d", len(source), MaxSourceBytes)
	}
	l := lexer{source: strings.TrimPrefix(source, "\uFEFF"), at: Position{1, 1}}
	l.run()
	p := parser{tokens: l.tokens}
	if options.Debug {
		p.comments = l.comments
	}
	parsed := p.file()
	// An assertion that can never run must not look like one that holds.
	if len(p.comments) > 0 {
		fail(p.comments[0].pos, "@print and @assert can stand only between the statements of a function")
	}
	return parsed, nil
}

type parser struct {
	tokens   []token
	index    int
	comments []debugComment // those not yet passed
	depth    int
}

func (p *parser) peek() *token { return &p.tokens[p.index] }

func (p *parser) pos() Position { return p.peek().pos() }

func (p *parser) next() *token {
	t := p.peek()
	if t.kind != end {
		p.index++
	}
	return t
}

// upcoming returns the next token if it is a keyword or an operator, and otherwise "".
func (p *parser) upcoming() string {
	if t := p.peek(); t.kind == fixed {
		return t.text
	}
	return ""
}

func (p *parser) accept(text string) bool {
	found := p.upcoming() == text
	if found {
		p.index++
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected("'" + text + "'")
	}
}

func (p *parser) unexpected(wanted string) {
	switch t := p.peek(); t.kind {
	case end:
		fail(t.pos(), "expected %s, but the text ends", wanted)
	case reserved:
		fail(t.pos(), "expected %s, but found '%s', which is a reserved word", wanted, t.text)
	case templateStart:
		fail(t.pos(), "expected %s, but found '<' that pairs with a later '>'; put a comparison in parentheses", wanted)
	default:
		fail(t.pos(), "expected %s, but found '%s'", wanted, t.text)
	}
}

func (p *parser) name(wanted string) (Position, string) {
	if p.peek().kind != name {
		p.unexpected(wanted)
	}
	t := p.next()
	return t.pos(), t.text
}

// descend counts one more level of nesting, which the caller takes off again.
func (p *parser) descend() {
	stack.Relieve()
	if p.depth++; p.depth > MaxNesting {
		Fail(p.pos(), PastLimit, "the code nests more than %d deep", MaxNesting)
	}
}

// commaList reads items up to and including the closer. A comma may follow the last.
func (p *parser) commaList(closer string, item func()) {
	for !p.accept(closer) {
		item()
		if !p.accept(",") && p.upcoming() != closer {
			p.unexpected("',' or '" + closer + "'")
		}
	}
}

func (p *parser) file() *File {
	file := &File{}
	for p.directive(file) {
	}
	for p.peek().kind != end {
		if !p.accept(";") {
			file.Decls = append(file.Decls, p.declaration())
		}
	}
	return file
}

func (p *parser) directive(file *File) bool {
	switch at := p.pos(); {
	case p.accept("enable"):
		file.Enables = append(file.Enables, p.features()...)
	case p.accept("requires"):
		file.Requires = append(file.Requires, p.features()...)
	case p.accept("diagnostic"):
		file.Diagnostics = append(file.Diagnostics, &Attribute{at, "diagnostic", p.arguments()})
		p.expect(";")
	default:
		return false
	}
	return true
}

func (p *parser) features() (names []*Name) {
	if p.upcoming() == ";" {
		p.unexpected("the name of a feature")
	}
	p.commaList(";", func() {
		at, text := p.name("the name of a feature")
		names = append(names, &Name{Position: at, Name: text})
	})
	return names
}

func (p *parser) attributes() (list []*Attribute) {
	for at := p.pos(); p.accept("@"); at = p.pos() {
		attribute := &Attribute{Position: at, Name: "diagnostic"}
		if !p.accept("diagnostic") {
			_, attribute.Name = p.name("the name of an attribute")
		}
		if p.upcoming() == "(" {
			if attribute.Args = p.arguments(); len(attribute.Args) == 0 {
				fail(at, "@%s has nothing between its parentheses", attribute.Name)
			}
		}
		list = append(list, attribute)
	}
	return list
}

func refuseAttributes(list []*Attribute) {
	if len(list) > 0 {
		fail(list[0].Position, "@%s cannot stand here", list[0].Name)
	}
}

func (p *parser) declaration() Node {
	attributes := p.attributes()
	switch p.upcoming() {
	case "fn":
		return p.function(attributes)
	case "var", "override":
		variable := p.variable()
		variable.Attributes = attributes
		p.expect(";")
		return variable
	case "let":
		fail(p.pos(), "'let' is for use inside functions; write 'const' here")
	case "enable", "requires", "diagnostic":
		fail(p.pos(), "'%s' must come before all declarations", p.upcoming())
	}
	refuseAttributes(attributes)
	var declaration Node
	switch p.upcoming() {
	case "struct":
		return p.structure()
	case "const":
		declaration = p.variable()
	case "const_assert":
		declaration = &ConstAssert{p.next().pos(), p.expression()}
	case "alias":
		p.next()
		at, text := p.name("a name")
		p.expect("=")
		declaration = &Alias{at, text, p.templatedName("a type")}
	default:
		p.unexpected("a declaration")
	}
	p.expect(";")
	return declaration
}

func (p *parser) variable() *Variable {
	v := &Variable{Keyword: p.next().text}
	if v.Keyword == "var" {
		v.Template = p.template()
	}
	v.Position, v.Name = p.name("a name")
	if p.accept(":") {
		v.Type = p.templatedName("a type")
	}
	if p.accept("=") {
		v.Value = p.expression()
	} else if v.Keyword == "let" || v.Keyword == "const" {
		p.unexpected("'=' and a value")
	}
	return v
}

func (p *parser) fields(opener, closer string) (list []*Field) {
	p.expect(opener)
	p.commaList(closer, func() {
		field := &Field{Attributes: p.attributes()}
		field.Position, field.Name = p.name("a name")
		p.expect(":")
		field.Type = p.templatedName("a type")
		list = append(list, field)
	})
	return list
}

func (p *parser) structure() *Struct {
	p.next()
	s := &Struct{}
	s.Position, s.Name = p.name("a name")
	if s.Members = p.fields("{", "}"); len(s.Members) == 0 {
		fail(s.Position, "the struct '%s' needs at least one member", s.Name)
	}
	return s
}

func (p *parser) function(attributes []*Attribute) *Function {
	p.next()
	f := &Function{Attributes: attributes}
	f.Position, f.Name = p.name("a name")
	f.Params = p.fields("(", ")")
	if p.accept("->") {
		f.Result = &Field{Attributes: p.attributes()}
		f.Result.Type = p.templatedName("a type")
		f.Result.Position = f.Result.Type.Position
	}
	f.Body = p.block()
	return f
}
