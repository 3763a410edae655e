package typing

import (
	"slices"

	"example.com/weft/internal/shader/syntax"
)

var extensions = []string{"f16", "subgroups", "subgroup_size_control", "clip_distances", "dual_source_blending", "primitive_index"}

var languageFeatures = []string{
	"buffer_view", "fragment_depth", "immediate_address_space", "linear_indexing", "packed_4x8_integer_dot_product",
	"pointer_composite_access", "readonly_and_readwrite_storage_textures", "subgroup_id", "subgroup_uniformity",
	"swizzle_assignment", "texture_and_sampler_let", "texture_formats_tier1", "uniform_buffer_standard_layout",
	"unrestricted_pointer_parameters",
}

// The attributes that each kind of declaration may have.
var (
	interfaceAttributes = []string{"builtin", "location", "interpolate", "invariant", "blend_src"}
	memberAttributes    = append([]string{"align", "size"}, interfaceAttributes...)
	functionAttributes  = []string{"compute", "vertex", "fragment", "workgroup_size", "subgroup_size", "must_use", "diagnostic"}
)

func (c *checker) directives(file *syntax.File) {
	for _, name := range file.Enables {
		if !slices.Contains(extensions, name.Name) {
			fail(name.Position, "there is no extension '%s' on this device", name.Name)
		}
		if slices.Contains(c.options.Lacks, name.Name) {
			fail(name.Position, "this device lacks the extension '%s'", name.Name)
		}
		c.enabled[name.Name] = true
	}
	if c.enabled["subgroup_size_control"] {
		c.enabled["subgroups"] = true
	}
	for _, name := range file.Requires {
		if !slices.Contains(languageFeatures, name.Name) {
			fail(name.Position, "there is no language feature '%s' on this device", name.Name)
		}
	}
	c.divergenceAllowed = allowsDivergence(file.Diagnostics, false)
}

func (c *checker) requireExtension(extension, user string, at position) {
	if !c.enabled[extension] {
		fail(at, "%s needs 'enable %s;' at the top of the source", user, extension)
	}
}

// allowsDivergence checks the diagnostic filters in a list. It returns whether subgroup functions may be called
// in non-uniform control flow under them, given whether they may outside. No other rule can refuse a kernel.
func allowsDivergence(list []*syntax.Attribute, allowed bool) bool {
	var severities map[string]string
	for _, a := range list {
		if a.Name != "diagnostic" {
			continue
		}
		checkArgumentCount(a, 2, 2)
		severity, rule := plainName(a.Args[0]), ruleName(a.Args[1])
		if !slices.Contains([]string{"error", "warning", "info", "off"}, severity) {
			fail(a.Args[0].Start(), "a severity is error, warning, info or off")
		}
		if earlier := severities[rule]; earlier != "" && earlier != severity {
			fail(a.Args[1].Start(), "'%s' already has the severity %s", rule, earlier)
		}
		if severities == nil {
			severities = map[string]string{}
		}
		severities[rule] = severity
		if rule == "subgroup_uniformity" {
			allowed = severity != "error"
		}
	}
	return allowed
}

// plainName reads a word that no declaration can shadow.
func plainName(e syntax.Expr) string {
	name, ok := e.(*syntax.Name)
	if !ok || name.Template != nil {
		fail(e.Start(), "expected a name")
	}
	return name.Name
}

func ruleName(e syntax.Expr) string {
	if member, ok := e.(*syntax.Member); ok {
		return plainName(member.X) + "." + member.Name
	}
	return plainName(e)
}

func checkAttributes(list []*syntax.Attribute, owner string, allowed []string) {
	for i, a := range list {
		if !slices.Contains(allowed, a.Name) {
			fail(a.Position, "%s cannot have the attribute @%s", owner, a.Name)
		}
		if a.Name != "diagnostic" && findAttribute(list[:i], a.Name) != nil {
			fail(a.Position, "@%s is given twice", a.Name)
		}
		switch a.Name {
		case "compute", "vertex", "fragment", "must_use", "invariant":
			checkArgumentCount(a, 0, 0)
		case "workgroup_size":
			checkArgumentCount(a, 1, 3)
		case "interpolate", "diagnostic", "builtin":
			checkArgumentCount(a, 1, 2)
		default:
			checkArgumentCount(a, 1, 1)
		}
	}
}

func checkArgumentCount(a *syntax.Attribute, least, most int) {
	switch n := len(a.Args); {
	case n < least:
		fail(a.Position, "@%s needs %s", a.Name, arguments(least))
	case n > most:
		fail(a.Position, "@%s takes no more than %s", a.Name, arguments(most))
	}
}

func findAttribute(list []*syntax.Attribute, name string) *syntax.Attribute {
	for _, a := range list {
		if a.Name == name {
			return a
		}
	}
	return nil
}

func (c *checker) integerAttribute(a *syntax.Attribute) int {
	x := c.concretize(c.value(a.Args[0]))
	if x.stage != constStage || !x.typ.isInteger() || x.value.at(0).i < 0 {
		fail(x.at, "@%s needs a constant integer that is not negative", a.Name)
	}
	return int(x.value.at(0).i)
}
