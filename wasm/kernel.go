//go:build js

package main

import (
	"syscall/js"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/wgsl"
)

var kernelOperations = []operation{
	{"compile", func(a *arguments) (any, error) {
		s := a.stream()
		source := engine.Source{Code: a.string(), Entry: a.string(), Label: a.string(), Constants: map[string]float64{}}
		for range a.int() {
			source.Constants[a.string()] = a.float()
		}
		return a.promise(s.Device(), func(settle func(any, error)) error {
			return s.Compile(source, func(k *engine.Kernel, err error) {
				if err != nil {
					settle(nil, err)
				} else {
					settle(describeKernel(k), nil)
				}
			})
		})
	}},
	{"dispatch", dispatch},
}

// How js/dispatch.ts tags an argument.
const (
	absentArg  = iota
	objectArg  // a handle follows
	packedArg  // an offset and a size in values follow
	bytesArg   // a Uint8Array is the next reference
	handleArg  // a texture view or a sampler is the next reference
	numberArg  // a recording's number is in the value that comes next: its offset, its scalar's place in numberScalars, and its handle follow
	standInArg // the handle of a recording's texture view or sampler follows
)

var numberScalars = [...]wgsl.Scalar{wgsl.F32, wgsl.F16, wgsl.I32, wgsl.U32}

var argScratch []engine.Arg

func dispatch(a *arguments) (any, error) {
	s, k := a.stream(), object[*engine.Kernel](a)
	args := argScratch[:0]
	for range k.Entry().Bindings {
		args = append(args, a.kernelArg(func() *engine.Buffer { return a.source(s) }))
	}
	argScratch = args
	defer clear(args)
	grid := engine.Grid{Kind: engine.GridKind(a.int())}
	if grid.Kind == engine.Indirect {
		grid.Counts, grid.Offset = a.buffer(), a.int()
	} else if onGPU := a.bool(); onGPU {
		grid.Counts = a.counts(s)
	} else {
		grid.Size = [3]int{a.int(), a.int(), a.int()}
	}
	return a.accepted(s, s.Dispatch(k, args, grid))
}

// kernelArg reads the argument of one binding. source reads a buffer or a tensor.
func (a *arguments) kernelArg(source func() *engine.Buffer) (arg engine.Arg) {
	tag := a.int()
	for ; tag == numberArg; tag = a.int() {
		arg.Numbers = append(arg.Numbers, engine.Number{Offset: a.int(), Scalar: numberScalars[a.int()], Source: a.recordedNumber()})
	}
	switch tag {
	case absentArg:
	case objectArg:
		arg.Buffer = source()
	case packedArg:
		arg.Value = driver.Bytes(values[a.int():][:a.int()])
	case bytesArg:
		arg.Value = a.bytes()
	case handleArg:
		arg.Handle = a.ref()
	case standInArg:
		arg.Handle = object[*engine.HandleStandIn](a)
	}
	return arg
}

func describeKernel(k *engine.Kernel) js.Value {
	seen, entry := layouts{}, k.Entry()
	var bindings, types []any
	for _, b := range entry.Bindings {
		described := fields("name", b.Name, "group", b.Group, "binding", b.Index, "kind", b.Kind.String(), "used", b.Used)
		described.Set("type", wgsl.TypeName(&b))
		if b.Type != nil {
			described.Set("layout", seen.of(b.Type))
		}
		bindings = append(bindings, described)
	}
	for name, t := range k.Structs() {
		types = append(types, []any{name, seen.withHandle(engine.ElementOf(t))})
	}
	return fields(
		"handle", newHandle(k), "label", k.Label(), "signature", k.Signature(),
		"workgroupSize", listOf(entry.WorkgroupSize[:]), "bindings", bindings, "types", types,
	)
}

// layouts converts types to the Layout of js/layout.ts, each only once.
type layouts map[*wgsl.Type]js.Value

var kindNames = [...]string{
	wgsl.Number: "number", wgsl.Vector: "vector", wgsl.Matrix: "matrix", wgsl.Array: "array", wgsl.Struct: "struct",
}

func (seen layouts) withHandle(t *wgsl.Type) js.Value {
	return fields("handle", newHandle(t), "layout", seen.of(t))
}

func (seen layouts) of(t *wgsl.Type) js.Value {
	if layout, ok := seen[t]; ok {
		return layout
	}
	members := make([]any, len(t.Members))
	for i, m := range t.Members {
		members[i] = []any{m.Name, m.Offset, seen.of(m.Type)}
	}
	var elem any = js.Undefined()
	if t.Elem != nil {
		elem = seen.of(t.Elem)
	}
	// JavaScript builds the object, so that all layouts have one shape and stay fast to read.
	seen[t] = host.Call("layout", t.Name, kindNames[t.Kind], t.Scalar.String(), t.Size, t.Align, t.Stride(), t.Padded, t.Len, elem, members)
	return seen[t]
}
