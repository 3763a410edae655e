package typing

import (
	"slices"
	"strings"

	"example.com/weft/internal/order"
	"example.com/weft/internal/shader/syntax"
)

// foreignNames gives WGSL's word for those that people bring from GLSL, HLSL and C.
var foreignNames = map[string]string{
	"float": "f32", "double": "f32", "int": "i32", "uint": "u32", "half": "f16", "f64": "f32", "i64": "i32", "u64": "u32",
	"float2": "vec2f", "float3": "vec3f", "float4": "vec4f", "ivec2": "vec2i", "ivec3": "vec3i", "uvec3": "vec3u",
	"lerp": "mix", "frac": "fract", "rsqrt": "inverseSqrt", "barrier": "workgroupBarrier",
}

// failUnknown reports a name that does not mean what was wanted: a name of a value, a type or a function.
func (c *checker) failUnknown(name *syntax.Name, wanted string) {
	if shape, _ := shapeOf(name.Name); builtins[name.Name] != nil || wanted == "name" && (shape != nil || scalarsByName[name.Name] != nil) {
		fail(name.Position, "'%s' can only be called here, as in %s(...)", name.Name, name.Name)
	}
	if word := foreignNames[name.Name]; word != "" && wanted != "name" {
		fail(name.Position, "there is no %s '%s'; WGSL has '%s'", wanted, name.Name, word)
	}
	var candidates []string
	if c.body != nil && wanted == "name" {
		for _, s := range slices.Backward(c.body.stack) {
			candidates = append(candidates, s.name)
		}
	}
	candidates = append(candidates, order.Keys(c.globals)...)
	if wanted == "function" {
		candidates = append(candidates, order.Keys(builtins)...)
	}
	fail(name.Position, "there is no %s '%s'%s", wanted, name.Name, suggestion(name.Name, candidates))
}

// suggestion offers the first candidate that differs from name by case, or by a slip of the finger.
func suggestion(name string, candidates []string) string {
	for _, candidate := range candidates {
		if strings.EqualFold(name, candidate) || len(name) > 2 && isSlip(name, candidate) {
			return "; did you mean '" + candidate + "'?"
		}
	}
	return ""
}

// isSlip reports whether one letter was added, left out or replaced, or two were swapped.
func isSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
