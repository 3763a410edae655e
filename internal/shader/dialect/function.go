package dialect

import (
	"fmt"
	"strings"

	"example.com/weft/internal/shader/typed"
)

// maxInstances bounds the copies of functions, which pointer arguments could multiply at each level of calls.
const maxInstances = 1 << 14

// A body is a function that is being written.
type body struct {
	*writer
	parameters, lines []string
	variables         map[*typed.Variable]string
	values            map[*typed.Value]named
	pointers          map[*typed.Value]place
	// known has the bits of the lets that are constant scalars.
	known map[*typed.Value]uint32
	// loops is how many loops are open.
	loops int
	// calls and effects count the calls so far, and what a caller could observe.
	calls, effects int
}

// named is a let, with the index of its line.
type named struct {
	name string
	line int
}

// An instance is a function as it is written for some paths of its pointer arguments.
type instance struct {
	name       string
	hasEffects bool
}

type instanceKey struct {
	function *typed.Function
	paths    string
}

func (w *writer) newBody() *body {
	return &body{
		writer: w, variables: map[*typed.Variable]string{}, values: map[*typed.Value]named{},
		pointers: map[*typed.Value]place{}, known: map[*typed.Value]uint32{},
	}
}

func (b *body) add(format string, args ...any) {
	b.lines = append(b.lines, fmt.Sprintf(format, args...))
}

// let gives a value a name.
func (b *body) let(text string) string {
	name := b.newName("t")
	b.add("let %s = %s;", name, text)
	return name
}

func (b *body) define(v *typed.Value, text string) {
	name := b.newName(v.Name)
	b.add("let %s = %s;", name, text)
	b.values[v] = named{name, len(b.lines) - 1}
}

func (b *body) parameter(attribute, typeName string) string {
	name := b.newName("p")
	b.parameters = append(b.parameters, attribute+name+": "+typeName)
	return name
}

// finish writes the function's statements, and declares it.
func (b *body) finish(attributes, name string, f *typed.Function) {
	b.statements(f.Body)
	result := ""
	if f.Result != nil {
		result = " -> " + b.typeName(f.Result)
		// naga does not see that a loop never ends but by a return.
		if !strings.HasPrefix(b.lines[len(b.lines)-1], "return") {
			b.add("return %s;", b.constant(f.Result, nil))
		}
	}
	b.declare("%sfn %s%s {\n%s\n}", attributes, callText(name, b.parameters...), result, strings.Join(b.lines, "\n"))
}

// call passes a pointer as the indices of its path, after a pointer to the whole variable if that is a function's.
func (b *body) call(e *typed.Call) string {
	var arguments []string
	var places []place
	var paths strings.Builder
	for _, argument := range e.Arguments {
		if typeOf(argument).Kind != typed.Pointer {
			arguments = append(arguments, b.value(argument))
			continue
		}
		p := b.place(argument)
		places = append(places, p)
		if p.variable.Space == typed.FunctionSpace {
			arguments = append(arguments, "&"+p.root)
			paths.WriteString(b.typeName(p.variable.Type))
		} else {
			paths.WriteString(p.root)
		}
		for _, s := range p.path {
			if s.from.Kind != typed.Struct {
				arguments = append(arguments, callText("u32", s.index))
			}
			paths.WriteString(step{from: s.from, member: s.member}.String())
		}
		paths.WriteString(";")
	}
	key := instanceKey{e.Function, paths.String()}
	if b.instances[key] == nil {
		if len(b.instances) > maxInstances {
			refuse(e.Position, "the native driver copies a function for each way that it is given pointers, and this shader needs over %d copies", maxInstances)
		}
		b.instances[key] = b.writeInstance(e.Function, places)
	}
	b.calls++
	if b.instances[key].hasEffects {
		b.effects++
	}
	return b.effect(e.Type, callText(b.instances[key].name, arguments...))
}

// effect makes a call now, and returns the name of its result if it has one.
func (b *body) effect(result *typed.Type, call string) string {
	if result != nil {
		return b.let(call)
	}
	b.add("%s;", call)
	return ""
}

func (w *writer) writeInstance(f *typed.Function, places []place) *instance {
	b := w.newBody()
	for _, parameter := range f.Parameters {
		if parameter.Type.Kind != typed.Pointer {
			b.define(parameter, b.parameter("", w.typeName(parameter.Type)))
			continue
		}
		b.pointers[parameter], places = b.receive(places[0]), places[1:]
	}
	name := w.newName(f.Name)
	b.finish("", name, f)
	return &instance{name: name, hasEffects: b.effects > 0}
}

// receive adds the parameters that stand for a pointer, and returns its place as the function sees it.
func (b *body) receive(given place) place {
	p := place{root: given.root, variable: given.variable}
	if p.variable.Space == typed.FunctionSpace {
		p.root = "(*" + b.parameter("", "ptr<function, "+b.typeName(p.variable.Type)+">") + ")"
	}
	for _, s := range given.path {
		if s.from.Kind != typed.Struct {
			s.index = b.parameter("", "u32")
		}
		p.path = append(p.path, s)
	}
	return p
}

func (w *writer) writeEntry(module *typed.Module) {
	b, size := w.newBody(), module.WorkgroupSize
	in := inputs{body: b, module: module, names: map[string]string{}}
	for _, parameter := range module.Entry.Parameters {
		var parts []string
		for _, name := range parameter.Inputs {
			parts = append(parts, in.value(name))
		}
		if parameter.Type.Kind == typed.Struct {
			b.define(parameter, w.construct(parameter.Type, parts))
		} else {
			b.define(parameter, parts[0])
		}
	}
	b.finish(fmt.Sprintf("@compute @workgroup_size(%d, %d, %d) ", size[0], size[1], size[2]), Entry, module.Entry)
}

// inputs gives an entry point each built-in value once.
type inputs struct {
	body   *body
	module *typed.Module
	names  map[string]string
}

func (in inputs) value(name string) string {
	if in.names[name] != "" {
		return in.names[name]
	}
	attribute := "@builtin(" + name + ") "
	switch size := in.module.WorkgroupSize; name {
	case "local_invocation_index":
		in.names[name] = in.body.parameter(attribute, "u32")
	case "local_invocation_id", "global_invocation_id", "workgroup_id", "num_workgroups":
		in.names[name] = in.body.parameter(attribute, "vec3<u32>")
	case "workgroup_index":
		return linearIndex(in.value("workgroup_id"), in.value("num_workgroups"))
	case "global_invocation_index":
		extent := fmt.Sprintf("(%s * vec3<u32>(%du, %du, %du))", in.value("num_workgroups"), size[0], size[1], size[2])
		return linearIndex(in.value("global_invocation_id"), extent)
	default:
		refuse(in.module.Entry.Position, "the native driver has no built-in value '%s'", name)
	}
	return in.names[name]
}

func linearIndex(id, extent string) string {
	return fmt.Sprintf("(%[1]s.x + %[2]s.x * (%[1]s.y + %[2]s.y * %[1]s.z))", id, extent)
}
