package typing

import (
	"math"
	"slices"
	"strings"

	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// Limits on a type, which are those of browsers.
const (
	maxTypeDepth  = 255
	maxTypeBytes  = math.MaxUint32
	maxMembers    = 16383
	maxShortCount = math.MaxUint16
)

// typeOf returns the type that an expression names.
func (c *checker) typeOf(e syntax.Expr) *typ {
	name, ok := e.(*syntax.Name)
	if !ok {
		fail(e.Start(), "expected a type")
	}
	if s := c.lookup(name); s != nil {
		if s.named == nil {
			fail(name.Position, "'%s', declared on line %d, is not a type", s.name, s.at.Line)
		}
		return s.named
	}
	t := c.predeclaredType(name)
	if t == nil {
		c.failUnknown(name, "type")
	}
	return t
}

var scalarsByName = map[string]*typ{"bool": boolType, "i32": i32Type, "u32": u32Type, "f32": f32Type, "f16": f16Type}

var scalarsBySuffix = map[string]*typ{"i": i32Type, "u": u32Type, "f": f32Type, "h": f16Type}

// shapeOf reads a name such as vec3, vec3f or mat2x4h. It returns a type of that shape and the suffix, or nil.
func shapeOf(name string) (shape *typ, suffix string) {
	isSize := func(i int) bool { return i < len(name) && name[i] >= '2' && name[i] <= '4' }
	switch {
	case strings.HasPrefix(name, "vec") && isSize(3):
		shape, suffix = f32Type.vectors[name[3]-'0'], name[4:]
	case strings.HasPrefix(name, "mat") && isSize(3) && isSize(5) && name[4] == 'x':
		shape, suffix = f32Type.matrices[name[3]-'0'][name[5]-'0'], name[6:]
	}
	if suffix != "" && scalarsBySuffix[suffix] == nil {
		return nil, ""
	}
	return shape, suffix
}

// predeclaredType returns nil if WGSL has no type of that name.
func (c *checker) predeclaredType(name *syntax.Name) *typ {
	c.descend(name.Position)
	outer := c.ignored
	if outer == constStage {
		c.ignored = overrideStage // a type is needed even where no value is
	}
	defer func() { c.depth, c.ignored = c.depth-1, outer }()
	if scalar := scalarsByName[name.Name]; scalar != nil {
		c.requireScalar(scalar, name.Position)
		checkTemplate(name, 0, 0, "")
		return scalar
	}
	if shape, suffix := shapeOf(name.Name); shape != nil {
		return c.shapedType(name, shape, suffix)
	}
	switch name.Name {
	case "array":
		return c.arrayType(name)
	case "atomic":
		checkTemplate(name, 1, 1, "<u32>")
		scalar := c.typeOf(name.Template[0])
		if !scalar.isInteger() {
			fail(name.Template[0].Start(), "an atomic holds i32 or u32, not %s", scalar)
		}
		return c.atomicOf(scalar)
	case "ptr":
		checkTemplate(name, 2, 3, "<function, f32>")
		space, writable := c.addressSpace(name.Template[0], name.Template[2:])
		element := c.typeOf(name.Template[1])
		checkStorable(element, space, writable, name.Template[1].Start())
		return c.pointerTo(element, space, writable)
	case "sampler", "sampler_comparison", "buffer", "binding_array", "texel_buffer":
		c.refuse(name.Position, name.Name)
	}
	if slices.Contains(textureTypes, name.Name) {
		c.refuse(name.Position, name.Name)
	}
	return nil
}

var textureTypes = strings.Fields(`texture_1d texture_2d texture_2d_array texture_3d texture_cube texture_cube_array
	texture_multisampled_2d texture_depth_multisampled_2d texture_external texture_storage_1d texture_storage_2d
	texture_storage_2d_array texture_storage_3d texture_depth_2d texture_depth_2d_array texture_depth_cube
	texture_depth_cube_array`)

func checkTemplate(name *syntax.Name, least, most int, example string) {
	if n := len(name.Template); n < least || n > most {
		if most == 0 {
			fail(name.Position, "'%s' takes no template arguments", name.Name)
		}
		fail(name.Position, "'%s' needs template arguments like those of %s%s", name.Name, name.Name, example)
	}
}

func (c *checker) requireScalar(scalar *typ, at position) {
	if scalar == f16Type {
		c.requireExtension("f16", "f16", at)
	}
}

func (c *checker) shapedType(name *syntax.Name, shape *typ, suffix string) *typ {
	if scalar := scalarsBySuffix[suffix]; scalar != nil {
		c.requireScalar(scalar, name.Position)
		checkTemplate(name, 0, 0, "")
		return c.withScalar(shape, scalar)
	}
	checkTemplate(name, 1, 1, "<f32>")
	scalar := c.typeOf(name.Template[0])
	if !scalar.isScalar() || shape.Kind == typed.Matrix && !scalar.isFloat() {
		fail(name.Position, "a %s cannot hold %s", name.Name, scalar)
	}
	return c.withScalar(shape, scalar)
}

func (c *checker) arrayType(name *syntax.Name) *typ {
	checkTemplate(name, 1, 2, "<f32, 4>")
	element := c.typeOf(name.Template[0])
	if !element.is(storable | constSize) {
		fail(name.Template[0].Start(), "an array's elements must be data of a constant size, and %s is not", element)
	}
	if len(name.Template) == 1 {
		return checkLimits(c.arrayOf(element, 0), name.Position)
	}
	count := c.concretize(c.value(name.Template[1]))
	if count.stage == runtimeStage || !count.typ.isInteger() {
		fail(count.at, "an array's count must be an integer that is made of constants and overrides")
	}
	n := int(count.value.at(0).i)
	if n < 1 {
		c.failEvaluation(count.at, count.stage, "an array's count must be at least 1, and this is %d", n)
		n = 1
	}
	if n > maxTypeBytes/roundUp(element.Size, element.Align) {
		c.failEvaluation(count.at, count.stage, "this array takes 4 GiB or more")
		n = 1
	}
	if count.stage == constStage {
		return checkLimits(c.arrayOf(element, n), name.Position)
	}
	sizedBy := count.at
	if override, ok := name.Template[1].(*syntax.Name); ok {
		sizedBy = c.lookup(override).at
	}
	return checkLimits(c.overriddenArrayOf(element, n, sizedBy), name.Position)
}

func checkLimits(t *typ, at position) *typ {
	if t.depth > maxTypeDepth {
		fail(at, "this type nests more than %d deep", maxTypeDepth)
	}
	if t.Size > maxTypeBytes {
		fail(at, "this type takes 4 GiB or more")
	}
	return t
}

// addressSpace reads a space, and the access mode that may follow it.
func (c *checker) addressSpace(e syntax.Expr, access []syntax.Expr) (space typed.Space, writable bool) {
	word := c.word(e, "an address space")
	if word == "immediate" {
		c.refuse(e.Start(), "var<immediate>")
	}
	index := slices.Index(spaceNames, word)
	if index < 0 {
		fail(e.Start(), "'%s' is not an address space; those are %s", word, strings.Join(spaceNames, ", "))
	}
	space = typed.Space(index)
	if len(access) == 0 {
		return space, space != typed.UniformSpace && space != typed.StorageSpace
	}
	if space != typed.StorageSpace {
		fail(access[0].Start(), "only the storage address space takes an access mode")
	}
	mode := c.word(access[0], "an access mode")
	if mode != "read" && mode != "read_write" || len(access) > 1 {
		fail(access[0].Start(), "storage takes one access mode, which is read or read_write")
	}
	return space, mode == "read_write"
}

// checkStorable fails unless memory of that space can hold the type.
func checkStorable(t *typ, space typed.Space, writable bool, at position) {
	isBuffer := space == typed.UniformSpace || space == typed.StorageSpace
	switch {
	case !t.is(storable):
		fail(at, "a pointer cannot be stored in memory; name it with 'let'")
	case isBuffer && !t.is(hostShareable):
		fail(at, "a buffer cannot hold bool, as in %s; use u32", t)
	case !t.is(atomicFree) && space != typed.WorkgroupSpace && (space != typed.StorageSpace || !writable):
		fail(at, "atomics can only be in var<workgroup> or var<storage, read_write>")
	case !t.is(fixedSize) && (space == typed.FunctionSpace || space == typed.PrivateSpace):
		fail(at, "an array without a count can only be in a var<storage>")
	case !t.is(shortArrays) && space != typed.StorageSpace:
		fail(at, "an array of more than %d elements can only be in a var<storage>", maxShortCount)
	case t.is(fixedSize) && !t.is(constSize) && space != typed.WorkgroupSpace:
		fail(at, "an array that an override sizes can only be a var<workgroup>")
	}
}

func (c *checker) structure(node *syntax.Struct) *typ {
	if len(node.Members) > maxMembers {
		fail(node.Position, "a struct may have at most %d members", maxMembers)
	}
	t := newStruct(node.Name)
	for i, field := range node.Members {
		if _, taken := t.fields[field.Name]; taken {
			fail(field.Position, "'%s' already has a member '%s'", node.Name, field.Name)
		}
		member := c.typeOf(field.Type)
		if isRuntimeArray := member.Kind == typed.Array && member.Count == 0; isRuntimeArray && i < len(node.Members)-1 {
			fail(field.Position, "an array without a count must be the last member of its struct")
		} else if !isRuntimeArray && !member.is(storable|constSize) {
			fail(field.Position, "a member must be data of a constant size, and %s is not", member)
		}
		checkAttributes(field.Attributes, "a member", memberAttributes)
		size, align := c.memberLayout(field, member)
		t.addMember(field.Name, member, size, align)
		t.inputs = append(t.inputs, c.builtinInput(field, member))
	}
	if t.is(fixedSize) {
		t.Size = roundUp(t.Size, t.Align)
	}
	return checkLimits(t, node.Position)
}

func (c *checker) memberLayout(field *syntax.Field, member *typ) (size, align int) {
	size, align = member.Size, member.Align
	if a := findAttribute(field.Attributes, "align"); a != nil {
		if align = c.integerAttribute(a); align < member.Align || align&(align-1) != 0 {
			fail(a.Position, "@align must be a power of two, and at least %d for %s", member.Align, member)
		}
	}
	if a := findAttribute(field.Attributes, "size"); a != nil {
		if !member.is(fixedSize) {
			fail(a.Position, "an array without a count cannot have @size")
		}
		if size = c.integerAttribute(a); size < member.Size {
			fail(a.Position, "@size must be at least %d for %s", member.Size, member)
		}
	}
	return size, align
}
