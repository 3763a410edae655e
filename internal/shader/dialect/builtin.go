package dialect

import (
	"strconv"
	"strings"

	"example.com/weft/internal/shader/typed"
)

// In these formulas $0 is the first argument, and $T its type.

// lacking defines the built-ins that naga does not have.
var lacking = map[string]string{
	"pack4xI8":      packed("bitcast<vec4<u32>>($0) & vec4(255u)"),
	"pack4xU8":      packed("$0 & vec4(255u)"),
	"pack4xI8Clamp": packed("bitcast<vec4<u32>>(clamp($0, vec4(-128i), vec4(127i))) & vec4(255u)"),
	"pack4xU8Clamp": packed("min($0, vec4(255u))"),
	"unpack4xI8":    signedBytes("$0"),
	"unpack4xU8":    unsignedBytes("$0"),
	"dot4I8Packed":  callText("dot", signedBytes("$0"), signedBytes("$1")),
	"dot4U8Packed":  callText("dot", unsignedBytes("$0"), unsignedBytes("$1")),
}

func packed(bytes string) string {
	return callText("dot", bytes, "vec4(1u, 0x100u, 0x10000u, 0x1000000u)")
}

func signedBytes(word string) string {
	return "(bitcast<vec4<i32>>(vec4(" + word + ") << vec4(24u, 16u, 8u, 0u)) >> vec4(24u))"
}

func unsignedBytes(word string) string {
	return "((vec4(" + word + ") >> vec4(0u, 8u, 16u, 24u)) & vec4(255u))"
}

// guarded defines the built-ins that graphics APIs leave undefined for some arguments.
var guarded = map[string]string{
	"clamp":       "min(max($0, $1), $2)",
	"extractBits": "extractBits($0, min($1, 32u), min($2, 32u - min($1, 32u)))",
	"insertBits":  "insertBits($0, $1, min($2, 32u), min($3, 32u - min($2, 32u)))",
}

// expand fills in a formula.
func (b *body) expand(formula string, arguments []typed.Expression) string {
	pairs := []string{"$T", b.typeName(typeOf(arguments[0]))}
	for i, argument := range arguments {
		pairs = append(pairs, "$"+strconv.Itoa(i), b.pinned(argument))
	}
	return strings.NewReplacer(pairs...).Replace(formula)
}

func (b *body) builtin(e *typed.Builtin) string {
	switch name := e.Name; {
	case lacking[name] != "":
		return b.expand(lacking[name], e.Arguments)
	case guarded[name] != "" && !b.Unguarded:
		return b.expand(guarded[name], e.Arguments)
	case (name == "all" || name == "any") && typeOf(e.Arguments[0]).IsScalar():
		return b.value(e.Arguments[0])
	case name == "smoothstep" && !b.Unguarded:
		// Graphics APIs want the edges in order.
		t := b.let(b.expand("saturate(($2 - $0) / ($1 - $0))", e.Arguments))
		return strings.ReplaceAll("($ * $ * (3f - 2f * $))", "$", t)
	case name == "quantizeToF16":
		return b.quantize(e)
	case name == "frexp":
		return b.ownStruct(e.Type, callText(name, b.pinned(e.Arguments[0])), "fract", "exp")
	case name == "modf":
		return b.ownStruct(e.Type, callText(name, b.pinned(e.Arguments[0])), "fract", "whole")
	case name == "arrayLength":
		return callText(name, "&"+b.place(e.Arguments[0]).String())
	case strings.HasPrefix(name, "atomic"):
		return b.atomic(e)
	case name == "workgroupUniformLoad":
		return b.uniformLoad(e)
	case strings.HasSuffix(name, "Barrier"):
		b.barrier(name)
		return ""
	case strings.HasPrefix(name, "subgroup") || strings.HasPrefix(name, "quad"):
		refuse(e.Position, "'%s' needs subgroups, which the native driver lacks", name)
	}
	return callText(e.Name, b.all(e.Arguments)...)
}

func (b *body) quantize(e *typed.Builtin) string {
	x := b.pinned(e.Arguments[0])
	quantized := func(scalar string) string { return "unpack2x16float(pack2x16float(vec2(" + scalar + "))).x" }
	if e.Type.IsScalar() {
		return quantized(x)
	}
	var parts []string
	for _, letter := range "xyzw"[:e.Type.Count] {
		parts = append(parts, quantized(x+"."+string(letter)))
	}
	return b.construct(e.Type, parts)
}

// ownStruct copies a built-in's result, whose type has no name, into a struct that has.
func (b *body) ownStruct(t *typed.Type, call, first, second string) string {
	result := b.let(call)
	return b.construct(t, []string{result + "." + first, result + "." + second})
}

func (b *body) atomic(e *typed.Builtin) string {
	b.effects++
	pointer := "&" + b.place(e.Arguments[0]).String()
	call := callText(e.Name, append([]string{pointer}, b.all(e.Arguments[1:])...)...)
	if e.Name == "atomicCompareExchangeWeak" {
		return b.ownStruct(e.Type, call, "old_value", "exchanged")
	}
	return b.effect(e.Type, call)
}

func (b *body) barrier(name string) {
	b.effects++
	// There are no textures here, which leaves the waiting.
	if name == "textureBarrier" {
		name = "workgroupBarrier"
	}
	b.add("%s();", name)
}

func (b *body) uniformLoad(e *typed.Builtin) string {
	read := b.place(e.Arguments[0]).String()
	if typeOf(e.Arguments[0]).Element.Kind == typed.Atomic {
		read = "atomicLoad(&" + read + ")"
	}
	b.barrier("workgroupBarrier")
	value := b.let(read)
	b.barrier("workgroupBarrier")
	return value
}
