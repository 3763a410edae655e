//go:build !js

package main

import (
	"fmt"
	"strings"
)

// interfaces names the TypeScript interface of each owner.
var interfaces = []struct{ owner, name string }{
	{"tensor", "TensorOperations"}, {"gpu", "GpuOperations"}, {"random", "RandomOperations"}, {"linalg", "LinalgOperations"},
}

// script has the operations' types, and the signatures from which js/tensor/define.ts makes their functions.
func script() string {
	var out strings.Builder
	out.WriteString(`import type { DType } from "../computed.ts";
import type { Signature } from "./define.ts";
import type { Axes, Indices, Operand, Padding, Pair, Range, Shape, Tensor } from "./tensor.ts";
`)
	for _, i := range interfaces {
		fmt.Fprintf(&out, "\nexport interface %s {\n", i.name)
		for _, o := range table {
			if o.owner == i.owner && !o.scriptByHand {
				writeDeclaration(&out, o)
			}
		}
		out.WriteString("}\n")
	}
	out.WriteString("\n/** @internal Go knows each operation by its place here. */\nexport const signatures: readonly Signature[] = [\n")
	for _, o := range table {
		writeSignature(&out, o)
	}
	out.WriteString("];\n")
	return out.String()
}

func writeDeclaration(out *strings.Builder, o operation) {
	var parameters, options, fallbacks []string
	axisAt := -1
	for _, p := range o.parameters {
		if p.fallback != "" {
			fallbacks = append(fallbacks, fmt.Sprintf("`%s` is %s", p.name, p.fallback))
		}
		switch {
		case p.kind.encoder == "":
		case p.isOption:
			options = append(options, p.name+"?: "+p.kind.scriptType)
		case p.kind.rest:
			parameters = append(parameters, "..."+p.name+": "+p.kind.scriptType)
		case p.kind.optional || p.fallback != "":
			if p.name == "axis" || p.name == "axes" {
				axisAt = len(parameters)
			}
			parameters = append(parameters, p.name+"?: "+p.kind.scriptType)
		default:
			parameters = append(parameters, p.name+": "+p.kind.scriptType)
		}
	}
	optionsType := "{ " + strings.Join(options, "; ") + " }"
	if options != nil {
		parameters = append(parameters, "options?: "+optionsType)
	}
	doc := "It " + o.doc + ". " + o.note
	if fallbacks != nil {
		doc += " By default " + strings.Join(fallbacks, ", ") + "."
	}
	result := "Tensor"
	if o.givesList {
		result = "Tensor[]"
	}
	if o.results != nil {
		result = "{ " + strings.Join(o.results, ": Tensor; ") + ": Tensor }"
	}
	declare := func(list []string) {
		fmt.Fprintf(out, "  /**\n%s   */\n  %s(%s): %s;\n", wrapped("   * ", doc), o.name, strings.Join(list, ", "), result)
	}
	if options != nil && axisAt >= 0 {
		// The full form comes last, since that is the one that Parameters<> and callbacks see.
		declare(append(parameters[:axisAt:axisAt], "options: "+optionsType))
	}
	declare(parameters)
}

func writeSignature(out *strings.Builder, o operation) {
	var positional, options []string
	for _, p := range o.parameters {
		text := fmt.Sprintf("{ name: %q, kind: %q", p.name, p.kind.encoder)
		if p.fallback != "" {
			text += ", fallback: " + p.fallback
		}
		if p.kind.choices != nil {
			text += ", choices: [" + strings.Join(quoted(p.kind.choices), ", ") + "]"
		}
		if p.isOption {
			options = append(options, text+" }")
		} else if p.kind.encoder != "" {
			positional = append(positional, text+" }")
		}
	}
	fmt.Fprintf(out, "  { name: %q, owner: %q", o.name, o.owner)
	writeList := func(field string, items []string) {
		if items != nil {
			fmt.Fprintf(out, ", %s: [%s]", field, strings.Join(items, ", "))
		}
	}
	writeList("positional", positional)
	writeList("options", options)
	writeList("results", quoted(o.results))
	if o.givesList {
		out.WriteString(", givesList: true")
	}
	if o.scriptByHand {
		out.WriteString(", byHand: true")
	}
	out.WriteString(" },\n")
}
