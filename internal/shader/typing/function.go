package typing

import (
	"slices"
	"strings"

	"example.com/weft/internal/order"
	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// maxParameters is WGSL's limit.
const maxParameters = 255

// function is a function of the shader's own.
type function struct {
	*typed.Function
	parameters []*symbol
	result     *typ
	mustUse    bool
	callDepth  int // the length of the longest chain of calls that starts in it
	// accesses has how it, and all that it calls, uses the module's variables and its own pointer parameters.
	accesses map[*symbol]access

	isEntry       bool
	workgroupSize [3]int
	subgroupSize  int
}

// body is the state of the function whose statements are being checked.
type body struct {
	*function
	scopes
	flow
}

func isEntryPoint(node *syntax.Function, stage string) bool {
	return findAttribute(node.Attributes, stage) != nil
}

func (c *checker) function(s *symbol, node *syntax.Function) {
	f := &function{Function: &typed.Function{Name: node.Name, Position: node.Position}, accesses: map[*symbol]access{}}
	s.function = f
	c.functionAttributes(f, node)
	if len(node.Params) > maxParameters {
		fail(node.Position, "a function may have at most %d parameters", maxParameters)
	}
	for _, field := range node.Params {
		c.parameter(f, field)
	}
	if result := node.Result; result != nil {
		if f.result = c.typeOf(result.Type); !f.result.is(constructible) {
			fail(result.Position, "a function cannot return %s", f.result)
		}
		checkInterfaceAttributes(f, result)
		f.Result = f.result.Type
	}
	if isEntryPoint(node, "compute") {
		c.computeEntry(f, node)
	}

	// The parameters are in the same scope as the body's own declarations.
	c.body = &body{function: f, scopes: scopes{visible: map[string]*symbol{}}}
	c.body.mayDiverge = allowsDivergence(node.Attributes, c.divergenceAllowed)
	for _, parameter := range f.parameters {
		c.body.declare(parameter)
	}
	c.applyFilters(node.Body.Attributes)
	var ends behavior
	if f.Body, ends = c.statements(node.Body.List); f.result != nil && ends&goesOn != 0 {
		fail(node.Body.End, "'%s' must return %s, but can reach its end without a return", node.Name, f.result)
	}
}

func (c *checker) functionAttributes(f *function, node *syntax.Function) {
	checkAttributes(node.Attributes, "a function", functionAttributes)
	for _, a := range node.Attributes {
		switch a.Name {
		case "compute", "vertex", "fragment":
			if f.isEntry {
				fail(a.Position, "a function can be an entry point of only one stage")
			}
			f.isEntry = true
		case "workgroup_size", "subgroup_size":
			if !isEntryPoint(node, "compute") {
				fail(a.Position, "@%s needs @compute beside it", a.Name)
			}
		case "must_use":
			if f.mustUse = true; node.Result == nil {
				fail(a.Position, "@must_use is for a function that returns a value")
			}
		}
	}
}

func checkInterfaceAttributes(f *function, field *syntax.Field) {
	checkAttributes(field.Attributes, "a parameter or result", interfaceAttributes)
	if len(field.Attributes) > 0 && !f.isEntry {
		fail(field.Attributes[0].Position, "@%s is for entry points, and '%s' has no @compute", field.Attributes[0].Name, f.Name)
	}
}

func (c *checker) parameter(f *function, field *syntax.Field) {
	t := c.typeOf(field.Type)
	if !t.is(constructible) && t.Kind != typed.Pointer {
		fail(field.Type.Position, "a parameter cannot be %s; pass a pointer to it", t)
	}
	checkInterfaceAttributes(f, field)
	value := &typed.Value{Name: field.Name, Type: t.Type}
	s := &symbol{name: field.Name, at: field.Position, operand: computed(t, field.Position, &typed.Name{Value: value})}
	if t.Kind == typed.Pointer {
		s.operand.root = s
	}
	f.parameters, f.Parameters = append(f.parameters, s), append(f.Parameters, value)
}

// computeInputs has the type of each built-in value that a compute entry point may take.
var computeInputs = map[string]*typ{
	"local_invocation_id": u32Type.times(3), "global_invocation_id": u32Type.times(3),
	"workgroup_id": u32Type.times(3), "num_workgroups": u32Type.times(3),
	"local_invocation_index": u32Type, "global_invocation_index": u32Type, "workgroup_index": u32Type,
	"subgroup_invocation_id": u32Type, "subgroup_size": u32Type, "subgroup_id": u32Type, "num_subgroups": u32Type,
}

var drawingBuiltins = []string{
	"position", "vertex_index", "instance_index", "front_facing", "frag_depth", "sample_index", "sample_mask",
	"clip_distances", "primitive_index",
}

// builtinInput returns the name in a field's @builtin, or "".
func (c *checker) builtinInput(field *syntax.Field, t *typ) string {
	a := findAttribute(field.Attributes, "builtin")
	if a == nil {
		return ""
	}
	name := plainName(a.Args[0])
	if slices.Contains(drawingBuiltins, name) {
		return name
	}
	wanted := computeInputs[name]
	if wanted == nil {
		fail(a.Args[0].Start(), "there is no built-in value '%s'%s", name, suggestion(name, order.Keys(computeInputs)))
	}
	if t != wanted {
		fail(a.Position, "@builtin(%s) must be %s, not %s", name, wanted, t)
	}
	if strings.Contains(name, "subgroup") {
		c.requireExtension("subgroups", name, a.Position)
	}
	checkAttributes(field.Attributes, "a built-in value", []string{"builtin", "align", "size"})
	checkArgumentCount(a, 1, 1)
	return name
}

func (c *checker) computeEntry(f *function, node *syntax.Function) {
	if node.Result != nil {
		fail(node.Result.Position, "a compute entry point cannot return a value; write to a var<storage, read_write>")
	}
	var taken []string
	for i, field := range node.Params {
		t := f.parameters[i].operand.typ
		inputs := []string{c.builtinInput(field, t)}
		if t.Kind == typed.Struct && len(field.Attributes) == 0 {
			inputs = t.inputs
		}
		for _, input := range inputs {
			if computeInputs[input] == nil {
				fail(field.Position, "a compute entry point takes only its own built-in values, such as @builtin(global_invocation_id)")
			}
			if slices.Contains(taken, input) {
				fail(field.Position, "@builtin(%s) is taken twice", input)
			}
			taken = append(taken, input)
		}
		f.Parameters[i].Inputs = inputs
	}

	size := findAttribute(node.Attributes, "workgroup_size")
	if size == nil {
		fail(node.Position, "a compute entry point needs @workgroup_size")
	}
	f.workgroupSize = [3]int{1, 1, 1}
	copy(f.workgroupSize[:], c.sizes(size))
	if a := findAttribute(node.Attributes, "subgroup_size"); a != nil {
		c.requireExtension("subgroup_size_control", "@subgroup_size", a.Position)
		if f.subgroupSize = c.sizes(a)[0]; f.subgroupSize&(f.subgroupSize-1) != 0 {
			fail(a.Position, "@subgroup_size must be a power of two")
		}
	}
}

// sizes reads the arguments of @workgroup_size or @subgroup_size.
func (c *checker) sizes(a *syntax.Attribute) (sizes []int) {
	args := c.values(a.Args)
	scalar := abstractInt
	for _, x := range args {
		if x.stage == runtimeStage || !x.typ.isInteger() {
			fail(x.at, "@%s needs integers that are made of constants and overrides", a.Name)
		}
		if scalar = commonScalar(scalar, x.typ); scalar == nil {
			fail(x.at, "@%s cannot mix i32 and u32", a.Name)
		}
	}
	for _, x := range args {
		size := int(c.coerce(x, c.concrete(scalar)).value.at(0).i)
		if size < 1 {
			c.failEvaluation(x.at, x.stage, "@%s must be at least 1, and this is %d", a.Name, size)
		}
		sizes = append(sizes, size)
	}
	return sizes
}

func (c *checker) findEntry(symbols []*symbol) *symbol {
	var names []string
	for _, s := range symbols {
		if node, ok := s.node.(*syntax.Function); ok && isEntryPoint(node, "compute") {
			names = append(names, s.name)
		}
	}
	wanted := c.options.Entry
	switch {
	case len(names) == 0:
		fail(position{}, "the source has no @compute function")
	case wanted == "" && len(names) == 1:
		wanted = names[0]
	case wanted == "":
		syntax.Fail(position{}, syntax.BadArgument, "choose an entry point among [%s]", strings.Join(names, ", "))
	case !slices.Contains(names, wanted):
		syntax.Fail(position{}, syntax.BadArgument, "there is no compute entry point %q; the source has [%s]", wanted, strings.Join(names, ", "))
	}
	return c.globals[wanted]
}
