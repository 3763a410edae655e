//go:build !js

package main

import "strings"

// operation is an entry of the table.
type operation struct {
	// name is JavaScript's, and goName Go's.
	name, goName string
	// doc completes a sentence that starts with the name. note is a further one, for JavaScript alone.
	doc, note string
	// owner is what has the operation in JavaScript: "tensor", "gpu", or an object of gpu's.
	owner string
	// parameters are in the order of the definition's, after the tensor of a method. Options come last.
	parameters []parameter
	// results names them, if there are several.
	results []string
	// givesList is set if the arguments decide how many results there are. The definition returns a slice.
	givesList bool
	// definition is the Go function that builds the nodes. By default it is ops.<goName>.
	definition string
	// These say that a face's signature is too irregular to generate, and is written by hand.
	goByHand, scriptByHand bool
}

type parameter struct {
	name string
	kind *kind
	// isOption puts it in JavaScript's last argument, an object.
	isOption bool
	// fallback is the JavaScript value that stands for one that is left out.
	fallback string
}

// method is an operation of a tensor, and function one of a device.
func method(name, doc string, parameters ...parameter) operation {
	return function(name, doc, parameters...).within("tensor")
}

func function(name, doc string, parameters ...parameter) operation {
	return operation{name: name, goName: capitalised(name), doc: doc, owner: "gpu", parameters: parameters}
}

func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func (o operation) isMethod() bool { return o.owner == "tensor" }

func (o operation) within(owner string) operation {
	o.owner = owner
	return o
}

func (o operation) inGo(name string) operation {
	o.goName = name
	return o
}

func (o operation) noting(note string) operation {
	o.note = note
	return o
}

func (o operation) giving(results ...string) operation {
	o.results = results
	return o
}

func (o operation) givingList() operation {
	o.givesList = true
	return o
}

func (o operation) by(definition string) operation {
	o.definition = definition
	return o
}

// byFunction defines the operation as the elementwise primitive of its Go name.
func (o operation) byFunction() operation { return o.by("primitive." + o.goName + ".Of") }

func (o operation) ownGo() operation {
	o.goByHand = true
	return o
}

func (o operation) ownScript() operation {
	o.scriptByHand = true
	return o
}

// call is the definition applied to some arguments.
func (o operation) call(arguments []string) string {
	definition := o.definition
	if definition == "" {
		definition = "ops." + o.goName
	}
	return definition + "(" + strings.Join(arguments, ", ") + ")"
}

func arg(name string, k *kind) parameter    { return parameter{name: name, kind: k} }
func option(name string, k *kind) parameter { return parameter{name: name, kind: k, isOption: true} }

func (p parameter) or(fallback string) parameter {
	p.fallback = fallback
	return p
}

// kind is a kind of parameter, as each language has it.
type kind struct {
	// encoder names its function in js/tensor/encoders.ts, and scriptType its type there.
	encoder, scriptType string
	// optional is set if the encoder takes undefined, and rest if it takes all the remaining arguments.
	optional, rest bool
	// decoder is the expression in package wasm that reads it.
	decoder string
	// goType is its type in package tensor, where goValue converts it, with % for its name.
	goType, goValue string
	// choices are the strings that JavaScript may give, if it is one of some.
	choices []string
}

// choice is the kind of an enumeration in package ops, whose values are in the order of the choices.
// Package tensor has a type of the same name.
func choice(goType string, choices ...string) *kind {
	return &kind{
		encoder: "choice", scriptType: strings.Join(quoted(choices), " | "), choices: choices,
		decoder: "ops." + goType + "(a.int())", goType: goType, goValue: "ops." + goType + "(%)",
	}
}

func quoted(texts []string) (list []string) {
	for _, text := range texts {
		list = append(list, `"`+text+`"`)
	}
	return list
}

var (
	tensor          = &kind{encoder: "tensor", scriptType: "Tensor", decoder: "a.operand()", goType: "*Tensor", goValue: "c.use(%)"}
	optionalTensor  = &kind{encoder: "optionalTensor", scriptType: "Tensor", optional: true, decoder: "a.operand()", goType: "*Tensor", goValue: "c.useIfSet(%)"}
	operand         = &kind{encoder: "operand", scriptType: "Operand", decoder: "a.operand()", goType: "Operand", goValue: "c.use(%)"}
	optionalOperand = &kind{encoder: "optionalOperand", scriptType: "Operand", optional: true, decoder: "a.operand()", goType: "Operand", goValue: "c.useIfSet(%)"}
	indices         = &kind{encoder: "indices", scriptType: "Indices", decoder: "a.operand()", goType: "*Tensor", goValue: "c.use(%)"}
	tensors         = &kind{encoder: "parts", scriptType: "readonly Tensor[]", decoder: "a.operands()", goType: "...*Tensor", goValue: "c.useAll(%)"}

	number          = &kind{encoder: "number", scriptType: "number", decoder: "a.float()", goType: "float64", goValue: "%"}
	integer         = &kind{encoder: "integer", scriptType: "number", decoder: "a.int()", goType: "int", goValue: "%"}
	count           = &kind{encoder: "count", scriptType: "number", decoder: "a.int()", goType: "int", goValue: "%"}
	optionalInteger = &kind{encoder: "optionalInteger", scriptType: "number", optional: true, decoder: "a.optionalInt()", goType: "int", goValue: "%"}
	optionalCount   = &kind{encoder: "optionalCount", scriptType: "number", optional: true, decoder: "a.optionalInt()", goType: "int", goValue: "%"}
	dtype           = &kind{encoder: "dtype", scriptType: "DType", decoder: "a.dtype()", goType: "DType", goValue: "%.check()"}
	flag            = &kind{encoder: "flag", scriptType: "boolean", optional: true, decoder: "a.bool()", goType: "bool", goValue: "%"}
	// In Go, keepDims is among the axes.
	keepDims = &kind{encoder: "flag", scriptType: "boolean", optional: true, decoder: "a.bool()", goValue: "slices.Contains(axes, KeepDims)"}
	device   = &kind{decoder: "a.runtime", goValue: "c.Runtime"}

	shape    = &kind{encoder: "integers", scriptType: "Shape", decoder: "a.ints()", goType: "...int", goValue: "slices.Clone(%)"}
	allAxes  = &kind{encoder: "axesOrAll", scriptType: "Axes", optional: true, decoder: "a.ints()", goType: "...int", goValue: "orAll(%)"}
	lastAxis = &kind{encoder: "axesOrLast", scriptType: "Axes", optional: true, decoder: "a.ints()", goType: "...int", goValue: "orLast(%)"}

	pair         = &kind{encoder: "pair", scriptType: "Pair", decoder: "a.pair()", goType: "[2]int", goValue: "%"}
	optionalPair = &kind{encoder: "optionalPair", scriptType: "Pair", optional: true, decoder: "a.pair()", goType: "[2]int", goValue: "%"}
	// These have no regular form in Go.
	ranges = &kind{encoder: "ranges", scriptType: "Range[]", rest: true, decoder: "a.ranges()"}
	widths = &kind{encoder: "widths", scriptType: "number | readonly Pair[]", decoder: "a.ints()"}
	edges  = &kind{encoder: "edges", scriptType: "readonly [number, number]", optional: true, decoder: "a.edges()"}
)
