package wgsl

import (
	"fmt"
	"slices"
	"strconv"
)

// lowerOverrides turns overrides into constants. The native compiler evaluates few functions in a
// constant, so it gets values. An override that Weft cannot evaluate has no size resting on it, and
// becomes a private variable, which the entry point sets first.
func (w *rewriter) lowerOverrides() {
	var late []*decl
	for _, d := range w.module.order {
		if d.keyword != "override" {
			continue
		}
		w.blank(extent{d.tokens[0].start(), d.tokens[len(d.tokens)-1].end()})
		// Only other entry points use an override that is not reached. One is safe as a size and as a divisor.
		v, known := floatValue(1).as(w.overrides[d]), true
		if w.usage.reached[d] {
			v, known = w.valueOf(d)
		}
		if known {
			fmt.Fprintf(&w.appendix, "\nconst %s: %s = %s;", d.name.text, w.overrides[d], v.literal())
		} else {
			fmt.Fprintf(&w.appendix, "\nvar<private> %s: %s;", d.name.text, w.overrides[d])
			late = append(late, d)
		}
	}
	if len(late) > 0 {
		w.initializeLate(late)
	}
}

// valueOf evaluates an override, unless that takes an operation that Weft lacks.
func (w *rewriter) valueOf(d *decl) (v value, known bool) {
	r := w.module.newResolver()
	for override, given := range w.given {
		r.values[override] = given
	}
	defer func() {
		if r.unable {
			_ = recover()
		}
	}()
	return r.named(d.name), true
}

// initializeLate has the entry point set these variables, and the private ones that rest on them.
func (w *rewriter) initializeLate(late []*decl) {
	for _, d := range w.module.order {
		if d.keyword == "var" && d.value != nil && slices.ContainsFunc(late, func(o *decl) bool { return w.restsOn(d, o) }) {
			if d.typ == nil {
				failAt(w.module.source, d.name.start(), PastLimit, "the native compiler needs a type for '%s'", d.name.text)
			}
			w.blank(extent{initializerOf(d).start - 1, initializerOf(d).end})
			late = append(late, d)
		}
	}
	name := w.prefix() + "initialize"
	fmt.Fprintf(&w.appendix, "\nfn %s() {", name)
	for pending := late; len(pending) > 0; {
		next := slices.IndexFunc(pending, func(d *decl) bool {
			return !slices.ContainsFunc(pending, func(other *decl) bool { return w.restsOn(d, other) })
		})
		if next < 0 {
			failAt(w.module.source, pending[0].name.start(), BadSource, "'%s' depends on itself", pending[0].name.text)
		}
		fmt.Fprintf(&w.appendix, "\n  %s = %s;", pending[next].name.text, w.text(initializerOf(pending[next])))
		pending = slices.Delete(pending, next, next+1)
	}
	w.appendix.WriteString("\n}")
	start := w.function.body[0].end()
	w.edits = append(w.edits, edit{extent{start, start}, name + "();"})
}

// restsOn reports whether d's initializer names the other declaration.
func (w *rewriter) restsOn(d, other *decl) bool {
	u := &usage{module: w.module, reached: map[*decl]bool{}}
	u.reachNamesIn(d.value)
	return u.reached[other]
}

// initializerOf returns all that lies between a declaration's equals sign and its semicolon.
func initializerOf(d *decl) extent {
	equals := slices.IndexFunc(d.tokens, func(t token) bool { return t.text == "=" })
	return extent{d.tokens[equals].end(), d.tokens[len(d.tokens)-1].start()}
}

func (w *rewriter) spellOutAlignment() {
	if !slices.ContainsFunc(w.module.order, func(d *decl) bool {
		return slices.ContainsFunc(d.fields, func(f field) bool { return findAttribute(f.attributes, "align") != nil })
	}) {
		return
	}
	r := w.module.newResolver()
	for _, d := range w.module.order {
		for _, f := range d.fields {
			if d.keyword != "struct" || findAttribute(f.attributes, "align") != nil {
				continue
			}
			if t := r.typeOf(f.typ); t.Kind == Struct || t.Kind == Array {
				w.edits = append(w.edits, edit{extent{f.name.start(), f.name.start()}, fmt.Sprintf("@align(%d) ", t.Align)})
			}
		}
	}
}

func (v value) literal() string {
	switch {
	case v.scalar == boolean:
		return strconv.FormatBool(v.integer != 0)
	case v.scalar.isFloat():
		return strconv.FormatFloat(v.float, 'e', -1, 64)
	}
	return strconv.FormatInt(v.integer, 10)
}
