//go:build !js

package main

import (
	"fmt"
	"go/format"
	"slices"
	"strings"
)

func formatted(source string) ([]byte, error) { return format.Source([]byte(generatedNote + source)) }

const definitionImports = `
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/linalg"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
`

// wasmFace reads each operation's arguments as js/tensor/encoders.ts wrote them.
func wasmFace() string {
	var out strings.Builder
	fmt.Fprintf(&out, "//go:build js && !notensors\n\npackage main\n\nimport (%s)\n\nvar operationNames = [...]string{\n", definitionImports)
	for _, o := range table {
		fmt.Fprintf(&out, "%q,\n", o.name)
	}
	var single, several strings.Builder
	for i, o := range table {
		var arguments []string
		if o.isMethod() {
			arguments = append(arguments, tensor.decoder)
		}
		for _, p := range o.parameters {
			arguments = append(arguments, p.kind.decoder)
		}
		switch {
		case o.givesList:
			fmt.Fprintf(&several, "case %d:\nreturn %s\n", i, o.call(arguments))
		case o.results == nil:
			fmt.Fprintf(&single, "case %d:\nreturn %s\n", i, o.call(arguments))
		default:
			fmt.Fprintf(&several, "case %d:\nreturn ir.List(%s)\n", i, o.call(arguments))
		}
	}
	fmt.Fprintf(&out, wasmBuilders, &single, &several)
	return out.String()
}

const wasmBuilders = `}

// build makes the result of an operation, by its place in operationNames, or nil if it has several.
func (a *arguments) build(operation int) *ir.Node {
	switch operation {
	%s}
	return nil
}

func (a *arguments) buildSeveral(operation int) []*ir.Node {
	switch operation {
	%s}
	panic("there is no such operation")
}
`

func goFace() string {
	var out strings.Builder
	fmt.Fprintf(&out, "package tensor\n\nimport (\n\"slices\"\n\n\"example.com/weft/gpu\"%s)\n", definitionImports)
	for _, o := range table {
		if !o.goByHand {
			writeGoOperation(&out, o)
		}
	}
	return out.String()
}

// In Go every parameter is positional. A function that makes a tensor starts with the device and the
// type, and a list comes last.
func writeGoOperation(out *strings.Builder, o operation) {
	var leading, middle, trailing, arguments []string
	receiver, builder, subject := "", "create", "d"
	if o.isMethod() {
		receiver, builder, subject, arguments = "(t *Tensor) ", "derive", "t", []string{"c.use(t)"}
	}
	for _, p := range o.parameters {
		value := strings.ReplaceAll(p.kind.goValue, "%", p.name)
		if p.kind == allAxes && o.keepsDims() {
			value = "reduced(axes)"
		}
		arguments = append(arguments, value)
		switch declaration := p.name + " " + p.kind.goType; {
		case p.kind.goType == "":
		case p.kind == dtype && !o.isMethod():
			leading = append(leading, declaration)
		case strings.HasPrefix(p.kind.goType, "..."):
			trailing = append(trailing, declaration)
		default:
			middle = append(middle, declaration)
		}
		if p.kind == tensors || p.kind == restTensors {
			builder, subject = "derive", "firstOf("+p.name+")"
		} else if p.kind == tensor && builder == "create" {
			builder, subject = "derive", p.name
		}
	}
	if builder == "create" {
		leading = append([]string{"d *gpu.Device"}, leading...)
	}
	results := "*Tensor"
	body := fmt.Sprintf("return %s(%s, %q, func(c *call) *ir.Node { return %s })", builder, subject, o.name, o.call(arguments))
	if o.results != nil {
		results = "(" + strings.Join(o.results, ", ") + " *Tensor)"
		body = fmt.Sprintf("deriveInto(%s, %q, func(c *call) []*ir.Node { return ir.List(%s) }, &%s)\nreturn %s",
			subject, o.name, o.call(arguments), strings.Join(o.results, ", &"), strings.Join(o.results, ", "))
	}
	doc := o.goName + " " + o.doc + "."
	if o.keepsDims() {
		doc += " See [KeepDims]."
	}
	fmt.Fprintf(out, "\n%sfunc %s%s(%s) %s {\n%s\n}\n",
		wrapped("// ", doc), receiver, o.goName, parameterList(slices.Concat(leading, middle, trailing)), results, body)
}

func (o operation) keepsDims() bool {
	return slices.ContainsFunc(o.parameters, func(p parameter) bool { return p.kind == keepDims })
}

// parameterList writes a type once for a run of parameters that have it.
func parameterList(declarations []string) string {
	for i := 1; i < len(declarations); i++ {
		name, before, _ := strings.Cut(declarations[i-1], " ")
		if _, own, _ := strings.Cut(declarations[i], " "); own == before {
			declarations[i-1] = name
		}
	}
	return strings.Join(declarations, ", ")
}

// wrapped breaks text into lines that each start with a prefix.
func wrapped(prefix, text string) string {
	const width = 110
	var out strings.Builder
	line := ""
	for word := range strings.FieldsSeq(text) {
		if len(line)+len(word) > width {
			out.WriteString(prefix + strings.TrimSpace(line) + "\n")
			line = ""
		}
		line += word + " "
	}
	return out.String() + prefix + strings.TrimSpace(line) + "\n"
}
