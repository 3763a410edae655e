package wgsl

import "strings"

// usage is what an entry point reaches, directly or through the declarations that it names.
type usage struct {
	module  *Module
	reached map[*decl]bool
	pending []*decl
	// cooperative is set by barriers and subgroup operations, which every invocation must reach.
	cooperative bool
	samplings   []sampling
	parameters  map[*decl][]handle
	// lengths holds each arrayLength call by the variable that it measures; nil keys the calls
	// that go through a pointer.
	lengths map[*decl][]extent
}

func (m *Module) usageOf(entry *decl) *usage {
	u := &usage{module: m, reached: map[*decl]bool{}, parameters: map[*decl][]handle{}, lengths: map[*decl][]extent{}}
	u.reach(entry)
	for len(u.pending) > 0 {
		d := u.pending[0]
		u.pending = u.pending[1:]
		switch d.keyword {
		case "fn":
			for _, a := range d.attributes {
				if a.name == "workgroup_size" || a.name == "subgroup_size" {
					u.reachNamesIn(a.args...)
				}
			}
			for _, parameter := range d.fields {
				u.reachNamesIn(parameter.typ)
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
	// byName has the locals of each name, innermost last.
	byName map[string][]*handle
	open   []scope
}

type scope struct {
	names []string
	// loopHeader marks the scope of a for statement's header, which ends with the loop's body.
	loopHeader bool
}

func (s *scopes) declare(name string, local *handle) {
	top := &s.open[len(s.open)-1]
	top.names = append(top.names, name)
	s.byName[name] = append(s.byName[name], local)
}

// find returns nil unless the name is a local's.
func (s *scopes) find(name string) *handle {
	if locals := s.byName[name]; len(locals) > 0 {
		return locals[len(locals)-1]
	}
	return nil
}

func (s *scopes) leave() {
	for more := true; more && len(s.open) > 1; more = s.open[len(s.open)-1].loopHeader {
		for _, name := range s.open[len(s.open)-1].names {
			s.byName[name] = s.byName[name][:len(s.byName[name])-1]
		}
		s.open = s.open[:len(s.open)-1]
	}
}

func (u *usage) scanBody(function *decl) {
	locals := scopes{byName: map[string][]*handle{}, open: []scope{{}}}
	for i, parameter := range function.fields {
		locals.declare(parameter.name.text, &u.parameterHandles(function)[i])
	}
	body := function.body
	// A local comes into scope after its statement: "let x = x;" reads the outer x.
	declaring, declared := "", &handle{}
	for i := 0; i < len(body); i++ {
		switch t := body[i]; t.text {
		case "{", "for":
			locals.open = append(locals.open, scope{loopHeader: t.text == "for"})
		case "}":
			locals.leave()
		case ";":
			if declaring != "" {
				locals.declare(declaring, declared)
				declaring, declared = "", &handle{}
			}
		case "=":
			if source := u.handleIn(body[i+1:], &locals); source != nil && declaring != "" {
				declared.sources = []*handle{source}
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
			if t.kind == tokenName && body[i-1].text != "." && locals.find(t.text) == nil {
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
		if d.keyword == "fn" && body[i+1].text == "(" {
			u.passHandles(d, u.argumentHandles(body[i+1:], locals))
		}
		return
	}
	if body[i+1].text != "(" {
		return
	}
	switch {
	case name == "arrayLength":
		u.arrayLength(body, i, locals)
	case strings.HasPrefix(name, "textureSample"), strings.HasPrefix(name, "textureGather"):
		u.noteSampling(u.argumentHandles(body[i+1:], locals))
	case strings.HasSuffix(name, "Barrier"), name == "workgroupUniformLoad",
		strings.HasPrefix(name, "subgroup"), strings.HasPrefix(name, "quad"):
		u.cooperative = true
	}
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
			if named = true; locals.find(t.text) == nil {
				measured = u.module.decls[t.text]
			}
		}
		if depth == 0 {
			break
		}
	}
	u.lengths[measured] = append(u.lengths[measured], extent{body[i].start(), body[end].end()})
}
