package wgsl

import (
	"slices"
	"strings"
)

// A bind group layout says of each texture and sampler whether it filters, and WebGPU refuses a
// pipeline that pairs a filtering sampler with a texture that cannot be filtered. This file finds the pairs.

// handle is a name that may stand for a texture or a sampler: a module's variable, a parameter or a let.
type handle struct {
	// variable is set for a module's variable. The others have the handles that are assigned to them.
	variable *decl
	sources  []*handle
}

// sampling is one call of a built-in function that takes a texture and a sampler.
type sampling struct{ texture, sampler *handle }

// variables returns the module's variables that h may stand for.
func (h *handle) variables() (found []*decl) {
	seen := map[*handle]bool{h: true}
	for pending := []*handle{h}; len(pending) > 0; pending = pending[1:] {
		if variable := pending[0].variable; variable != nil {
			found = append(found, variable)
		}
		for _, source := range pending[0].sources {
			if !seen[source] {
				seen[source] = true
				pending = append(pending, source)
			}
		}
	}
	return found
}

// parameterHandles returns a handle for each of a function's parameters, whatever its type.
func (u *usage) parameterHandles(function *decl) []handle {
	if u.parameters[function] == nil {
		u.parameters[function] = make([]handle, len(function.fields))
	}
	return u.parameters[function]
}

// handleIn returns what the expression at the start of tokens stands for, or nil. An expression that
// gives a texture or a sampler can only be a name, perhaps in parentheses.
func (u *usage) handleIn(tokens []token, locals *scopes) *handle {
	for len(tokens) > 1 && tokens[0].text == "(" {
		tokens = tokens[1:]
	}
	if local := locals.find(tokens[0].text); local != nil {
		return local
	}
	if d := u.module.decls[tokens[0].text]; d != nil && d.keyword == "var" && d.typ != nil && d.template == nil {
		return &handle{variable: d}
	}
	return nil
}

// argumentHandles returns what each argument stands for. call starts at the opening parenthesis.
func (u *usage) argumentHandles(call []token, locals *scopes) (handles []*handle) {
	depth := 0
	for i, t := range call[:len(call)-1] {
		if t.text == "(" || t.kind == tokenTemplateOpen {
			depth++
		} else if t.text == ")" || t.kind == tokenTemplateClose {
			depth--
		}
		if depth == 0 {
			break
		}
		if depth == 1 && (i == 0 || t.text == ",") {
			handles = append(handles, u.handleIn(call[i+1:], locals))
		}
	}
	return handles
}

func (u *usage) passHandles(function *decl, arguments []*handle) {
	parameters := u.parameterHandles(function)
	for i, argument := range arguments[:min(len(arguments), len(parameters))] {
		if argument != nil {
			parameters[i].sources = append(parameters[i].sources, argument)
		}
	}
}

// noteSampling takes the arguments of a built-in function that samples. The sampler follows the texture,
// which is first or, in textureGather, second. A pair of other things is found to name no bindings.
func (u *usage) noteSampling(arguments []*handle) {
	for i := range min(len(arguments)-1, 2) {
		if arguments[i] != nil && arguments[i+1] != nil {
			u.samplings = append(u.samplings, sampling{texture: arguments[i], sampler: arguments[i+1]})
		}
	}
}

// settleFiltering marks the textures that are sampled, and finds the bindings that may filter.
func (e *Entry) settleFiltering() {
	bindings := map[*decl]*Binding{}
	for i := range e.Bindings {
		bindings[e.module.decls[e.Bindings[i].Name]] = &e.Bindings[i]
	}
	bindingsOf := func(h *handle, kind BindingKind) (found []*Binding) {
		for _, variable := range h.variables() {
			if b := bindings[variable]; b != nil && b.Kind == kind {
				found = append(found, b)
			}
		}
		return found
	}
	e.filtering = map[string]bool{}
	for _, b := range e.Bindings {
		e.filtering[b.Name] = b.Kind == Sampler
	}
	for _, s := range e.usage.samplings {
		if slices.ContainsFunc(bindingsOf(s.texture, Texture), cannotBeFiltered) {
			for _, sampler := range bindingsOf(s.sampler, Sampler) {
				e.filtering[sampler.Name] = false
			}
		}
	}
	for _, s := range e.usage.samplings {
		filters := slices.ContainsFunc(bindingsOf(s.sampler, Sampler), func(b *Binding) bool { return e.filtering[b.Name] })
		for _, texture := range bindingsOf(s.texture, Texture) {
			texture.Filtered = true
			e.filtering[texture.Name] = e.filtering[texture.Name] || filters
		}
	}
}

func cannotBeFiltered(texture *Binding) bool {
	return texture.Handle[0] != "texture_external" && !slices.Contains(texture.Handle, "f32")
}

// MayFilter reports whether a sampler can be one that filters, or a texture is read through such a one.
// It is no method, because the methods of Entry are public.
func MayFilter(e *Entry, b *Binding) bool { return e.filtering[b.Name] }

// TypeName spells a binding's type as WGSL does.
func TypeName(b *Binding) string {
	switch {
	case b.Type != nil:
		return b.Type.Name
	case len(b.Handle) == 1:
		return b.Handle[0]
	}
	return b.Handle[0] + "<" + strings.Join(b.Handle[1:], ", ") + ">"
}
