package wgsl

import "strings"

// usage is what an entry point reaches, directly or through the declarations that it names.
type usage struct {
	module  *Module
	reached map[*decl]bool
	pending []*decl
	// cooperative is set by barriers and subgroup operations, which every invocation must reach.
	cooperative bool
	// filtered holds the variables that are used other than by a texel load or a size query.
	filtered map[*decl]bool
	// lengths holds each arrayLength call by the variable that it measures; nil keys the calls
	// that go through a pointer.
	lengths map[*decl][]extent
}

func (m *Module) usageOf(entry *decl) *usage {
	u := &usage{module: m, reached: map[*decl]bool{}, filtered: map[*decl]bool{}, lengths: map[*decl][]extent{}}
	u.reach(entry)
	for len(u.pending) > 0 {
		d := u.pending[0]
		u.pending = u.pending[1:]
		switch d.keyword {
		case "fn":
			if size := findAttribute(d.attributes, "workgroup_size"); size != nil {
				u.reachNamesIn(size.args...)
			}
			u.scanBody(d)
		case "var", "override":
			u.reachNamesIn(d.typ, d.value)
		case "alias":
			u.reachNamesIn(d.value)
		}
	}
	return u
}

func (u *usage) reach(d *decl) {
	if d != nil && !u.reached[d] {
		u.reached[d] = true
		u.pending = append(u.pending, d)
	}
}

func (u *usage) reachNamesIn(roots ...*expr) {
	for stack := append([]*expr(nil), roots...); len(stack) > 0; {
		e := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if e == nil {
			continue
		}
		if e.kind == exprName {
			u.reach(u.module.decls[e.token.text])
		}
		stack = append(append(stack, e.template...), e.operands...)
	}
}

// scopes tracks the local names that shadow the module's.
type scopes struct {
	count map[string]int
	open  []scope
}

type scope struct {
	names []string
	// loopHeader marks the scope of a for statement's header, which ends with the loop's body.
	loopHeader bool
}

func (s *scopes) declare(name string) {
	top := &s.open[len(s.open)-1]
	top.names = append(top.names, name)
	s.count[name]++
}

func (s *scopes) leave() {
	for more := true; more && len(s.open) > 1; more = s.open[len(s.open)-1].loopHeader {
		for _, name := range s.open[len(s.open)-1].names {
			s.count[name]--
		}
		s.open = s.open[:len(s.open)-1]
	}
}

func (u *usage) scanBody(function *decl) {
	locals := scopes{count: map[string]int{}, open: []scope{{}}}
	for _, parameter := range function.fields {
		locals.declare(parameter.name.text)
	}
	body := function.body
	// A local comes into scope after its statement: "let x = x;" reads the outer x.
	declaring := ""
	for i := 0; i < len(body); i++ {
		switch t := body[i]; t.text {
		case "{", "for":
			locals.open = append(locals.open, scope{loopHeader: t.text == "for"})
		case "}":
			locals.leave()
		case ";":
			if declaring != "" {
				locals.declare(declaring)
				declaring = ""
			}
		case "let", "const", "var":
			if i++; body[i].kind == tokenTemplateOpen {
				i = skipPast(body, i, ">")
			}
			if body[i].kind != tokenName {
				i--
				continue
			}
			declaring = body[i].text
		case "@":
			if body[i+1].text == "diagnostic" {
				i = skipPast(body, i, ")") - 1
			}
		default:
			if t.kind == tokenName && body[i-1].text != "." && locals.count[t.text] == 0 {
				u.name(body, i, &locals)
			}
		}
	}
}

// skipPast returns the index after the next token that reads text, or else that of the last token.
func skipPast(tokens []token, i int, text string) int {
	for i < len(tokens)-2 && tokens[i].text != text {
		i++
	}
	return min(i+1, len(tokens)-1)
}

func (u *usage) name(body []token, i int, locals *scopes) {
	name := body[i].text
	if d := u.module.decls[name]; d != nil {
		u.reach(d)
		if d.keyword == "var" && (i < 2 || !readsWithoutFilter(body[i-2].text)) {
			u.filtered[d] = true
		}
		return
	}
	if body[i+1].text != "(" {
		return
	}
	switch {
	case name == "arrayLength":
		u.arrayLength(body, i, locals)
	case strings.HasSuffix(name, "Barrier"), name == "workgroupUniformLoad",
		strings.HasPrefix(name, "subgroup"), strings.HasPrefix(name, "quad"):
		u.cooperative = true
	}
}

func readsWithoutFilter(function string) bool {
	return function == "textureLoad" || function == "textureDimensions" || strings.HasPrefix(function, "textureNum")
}

func (u *usage) arrayLength(body []token, i int, locals *scopes) {
	var measured *decl
	end := i + 1
	for depth, named := 0, false; end < len(body)-1; end++ {
		switch t := body[end]; {
		case t.text == "(":
			depth++
		case t.text == ")":
			depth--
		case t.kind == tokenName && !named:
			if named = true; locals.count[t.text] == 0 {
				measured = u.module.decls[t.text]
			}
		}
		if depth == 0 {
			break
		}
	}
	u.lengths[measured] = append(u.lengths[measured], extent{body[i].start(), body[end].end()})
}
