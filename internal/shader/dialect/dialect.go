// Package dialect writes a typed module as WGSL again, using only what the native driver's compiler,
// the naga of wgpu 0.19, knows and gets right.
//
// Each read of memory and each call gets a let of its own. So the text of any expression is a pure value,
// and the order of effects is that of the lines. No pointer has a name: its path is written out where it is
// used, and a function is written once for each kind of path that it is given.
package dialect

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// Entry is the name of a [Program]'s entry point.
const Entry = "main"

// Options says how to write a module.
type Options struct {
	// Unguarded is for shaders that never use a result at an edge that native APIs leave undefined, such as
	// a division by zero or a shift by 32, and that set each variable of a loop before they read it. It leaves
	// out the work that gives WGSL's results there.
	Unguarded bool
}

// Program is a module in the dialect.
type Program struct {
	Source string
	// InStorage lists the uniform buffers that must be bound as read-only storage, because
	// older rules forbid a uniform their layout.
	InStorage []Binding
}

// Binding says where a buffer is bound.
type Binding struct{ Group, Index int }

type writer struct {
	Options
	inStorage []Binding
	// out has the declarations that are complete.
	out       strings.Builder
	names     int
	types     map[*typed.Type]string
	wrappers  map[*typed.Type]string
	globals   map[*typed.Variable]string
	tables    map[table]string
	instances map[instanceKey]*instance
}

// Write translates a module. The error is a [*syntax.Error].
func Write(module *typed.Module, options Options) (program *Program, err error) {
	defer syntax.Catch(&err)
	w := &writer{
		Options: options, types: map[*typed.Type]string{}, wrappers: map[*typed.Type]string{},
		globals: map[*typed.Variable]string{}, tables: map[table]string{}, instances: map[instanceKey]*instance{},
	}
	for _, variable := range module.Globals {
		w.declareGlobal(variable)
	}
	w.writeEntry(module)
	return &Program{Source: w.out.String(), InStorage: w.inStorage}, nil
}

func refuse(at typed.Position, format string, args ...any) {
	syntax.Fail(at, syntax.PastLimit, format, args...)
}

func (w *writer) declare(format string, args ...any) { fmt.Fprintf(&w.out, format+"\n", args...) }

// newName returns a name like the given one, which shadows nothing and is no keyword or built-in.
func (w *writer) newName(like string) string {
	letters := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return -1
	}, like)
	if letters == "" {
		letters = "v"
	}
	w.names++
	return letters + "_" + strconv.Itoa(w.names)
}

func (w *writer) declareGlobal(v *typed.Variable) {
	name, stored := w.newName(v.Name), w.typeName(v.Type)
	w.globals[v] = name
	switch {
	case v.Space == typed.WorkgroupSpace:
		w.declare("var<workgroup> %s: %s;", name, stored)
	case v.Space == typed.PrivateSpace && v.Initial != nil:
		w.declare("var<private> %s: %s = %s;", name, stored, w.constant(v.Type, v.Initial.Bits))
	case v.Space == typed.PrivateSpace:
		w.declare("var<private> %s: %s;", name, stored)
	default:
		w.declare("@group(%d) @binding(%d) var<%s> %s: %s;", v.Group, v.Binding, w.bufferSpace(v), name, stored)
	}
}

func (w *writer) bufferSpace(v *typed.Variable) string {
	switch {
	case v.Writable:
		return "storage, read_write"
	case v.Space == typed.StorageSpace:
		return "storage, read"
	case suitsUniform(v.Type, map[*typed.Type]bool{}):
		return "uniform"
	}
	w.inStorage = append(w.inStorage, Binding{v.Group, v.Binding})
	return "storage, read"
}
