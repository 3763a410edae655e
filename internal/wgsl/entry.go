package wgsl

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/weft/internal/order"
)

// BindingKind says what a [Binding] takes.
type BindingKind uint8

// The kinds of binding.
const (
	Uniform   BindingKind = iota // var<uniform>
	Read                         // var<storage, read>
	ReadWrite                    // var<storage, read_write>
	Texture
	Sampler
)

func (k BindingKind) String() string {
	return [...]string{"uniform", "read", "read_write", "texture", "sampler"}[k]
}

// Binding is a resource variable.
type Binding struct {
	Name         string
	Group, Index int
	Kind         BindingKind
	// Type is a buffer's store type, and nil for textures and samplers.
	Type *Type
	// Handle is a texture's or sampler's type name, followed by its template arguments.
	Handle []string
	// Used reports whether the entry point reaches the variable.
	Used bool
	// Measured reports whether the entry point may take its arrayLength.
	Measured bool
	// Filtered reports whether the entry point may read this texture through a sampler.
	Filtered bool
}

// Entry is a compute entry point with its overrides settled.
type Entry struct {
	Name          string
	WorkgroupSize [3]int
	// WorkgroupBytes is how much var<workgroup> memory the entry point uses.
	WorkgroupBytes int
	// Bindings are all of the module's, in source order.
	Bindings []Binding
	// Cooperative reports whether the entry point uses barriers or subgroup operations, so that no
	// invocation of a workgroup may be left out.
	Cooperative bool

	module    *Module
	function  *decl
	usage     *usage
	given     map[*decl]value
	keys      map[*decl]string // what WebGPU calls each override
	filtering map[string]bool
}

// Entry returns the named compute entry point, or the only one if name is empty. constants gives
// values to overrides, by name or by @id.
func (m *Module) Entry(name string, constants map[string]float64) (entry *Entry, err error) {
	defer catch(&err)
	function := m.findEntry(name)
	e := &Entry{Name: function.name.text, module: m, function: function, usage: m.usageOf(function)}
	e.Cooperative = e.usage.cooperative
	r := m.newResolver()
	e.settleOverrides(r, constants)

	size := findAttribute(function.attributes, "workgroup_size")
	if size == nil || len(size.args) < 1 || len(size.args) > 3 {
		r.fail(function.name, "a compute entry point needs @workgroup_size with one to three sizes")
	}
	e.WorkgroupSize = [3]int{1, 1, 1}
	for i, arg := range size.args {
		if e.WorkgroupSize[i] = r.count(arg); e.WorkgroupSize[i] == 0 {
			r.fail(arg.token, "a workgroup size must be at least 1")
		}
	}
	e.readVariables(r)
	e.settleFiltering()
	return e, nil
}

func (e *Entry) settleOverrides(r *resolver, constants map[string]float64) {
	e.given, e.keys = map[*decl]value{}, map[*decl]string{}
	byKey, scalars := map[string]*decl{}, map[*decl]Scalar{}
	var names []string
	for _, d := range r.order {
		if d.keyword != "override" {
			continue
		}
		scalars[d], e.keys[d] = r.overrideScalar(d), d.name.text
		if id := r.integerAttribute(d.attributes, "id", -1); id >= 0 {
			e.keys[d] = strconv.Itoa(id)
		}
		byKey[d.name.text], byKey[e.keys[d]] = d, d
		names = append(names, d.name.text)
	}
	for _, key := range order.Keys(constants) {
		d, number := byKey[key], constants[key]
		if d == nil {
			failArgument("there is no override %q; the source has [%s]", key, strings.Join(names, ", "))
		}
		v := floatValue(number).as(scalars[d])
		if f := v.toFloat(); math.IsNaN(number) || math.IsInf(f, 0) || !v.scalar.isFloat() && f != number {
			failArgument("override '%s' is %s, which cannot hold %v", d.name.text, v.scalar, number)
		}
		e.given[d], r.values[d] = v, v
	}
	for _, d := range r.order {
		if d.keyword == "override" && d.value == nil && e.usage.reached[d] {
			r.named(d.name)
		}
	}
}

func (e *Entry) readVariables(r *resolver) {
	taken := map[[2]int]string{}
	for _, d := range r.order {
		if d.keyword != "var" || d.typ == nil {
			continue
		}
		used := e.usage.reached[d]
		if space := templateWord(d.template, 0); space == "workgroup" && used {
			e.WorkgroupBytes += roundUp(r.typeOf(d.typ).Size, 16)
		} else if space == "immediate" && used {
			r.refuse(d.name, "var<immediate>", "make it a var<uniform> with a group and a binding")
		} else if space == "" || space == "uniform" || space == "storage" {
			b := r.binding(d, space)
			b.Used = used
			if used {
				b.Measured = len(e.usage.lengths[d])+len(e.usage.lengths[nil]) > 0
				if other, clash := taken[[2]int{b.Group, b.Index}]; clash {
					r.fail(d.name, "'%s' uses both '%s' and '%s', which share a group and binding", e.Name, other, b.Name)
				}
				taken[[2]int{b.Group, b.Index}] = b.Name
			}
			e.Bindings = append(e.Bindings, b)
		}
	}
}

func templateWord(template []*expr, i int) string {
	if i < len(template) {
		return template[i].token.text
	}
	return ""
}

func (r *resolver) binding(d *decl, space string) Binding {
	b := Binding{
		Name:  d.name.text,
		Group: r.integerAttribute(d.attributes, "group", -1),
		Index: r.integerAttribute(d.attributes, "binding", -1),
	}
	if b.Group < 0 || b.Index < 0 {
		r.fail(d.name, "'%s' needs both @group and @binding", b.Name)
	}
	if space != "" {
		if b.Type = r.typeOf(d.typ); b.Type.hasBool {
			r.fail(d.name, "a buffer cannot hold bool: use u32")
		}
		if templateWord(d.template, 1) == "read_write" {
			b.Kind = ReadWrite
		} else if space == "storage" {
			b.Kind = Read
		}
		return b
	}
	handle := r.followAliases(d.typ)
	b.Handle = []string{handle.token.text}
	for _, arg := range handle.template {
		b.Handle = append(b.Handle, r.followAliases(arg).token.text)
	}
	switch {
	case strings.HasPrefix(b.Handle[0], "texture_"):
		b.Kind = Texture
	case strings.HasPrefix(b.Handle[0], "sampler"):
		b.Kind = Sampler
	case slices.Contains([]string{"binding_array", "texel_buffer", "resource_table"}, b.Handle[0]):
		r.refuse(handle.token, b.Handle[0], "bind each texture or buffer by itself")
	default:
		r.fail(d.name, "'%s' needs an address space, such as var<storage, read> or var<uniform>", b.Name)
	}
	return b
}

func (m *Module) followAliases(e *expr) *expr {
	for range MaxNesting {
		d := m.decls[e.token.text]
		if d == nil || d.keyword != "alias" {
			break
		}
		e = d.value
	}
	return e
}
