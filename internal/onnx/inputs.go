package onnx

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/onnx/operator"
	"example.com/weft/internal/order"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Value is an input or an output, as the file declares it.
type Value struct {
	onnx.Value
	// DType is the type of its tensors on the device, if Typed is set.
	DType ir.DType
	Typed bool
}

func (m *Model) describe(declared onnx.Value) Value {
	v := Value{Value: declared, Typed: declared.Type != onnx.Undefined}
	if v.Typed {
		v.DType, _, _ = operator.Storage(v.Type, hasHalves(m.device.Runtime))
	}
	return v
}

// isSetting reports whether an input looks like one that configures the model, rather than like its data.
func (v *Value) isSetting() bool { return v.Typed && !v.DType.IsFloat() && v.isFixed() }

func (v *Value) isFixed() bool {
	return v.Shape != nil && !slices.ContainsFunc(v.Shape, func(d onnx.Dimension) bool { return d.Size == onnx.AnySize })
}

func (v *Value) shapeText() string {
	sizes := make([]string, len(v.Shape))
	for axis, d := range v.Shape {
		switch {
		case d.Size != onnx.AnySize:
			sizes[axis] = strconv.Itoa(d.Size)
		case d.Name != "":
			sizes[axis] = d.Name
		default:
			sizes[axis] = "any"
		}
	}
	return "[" + strings.Join(sizes, ", ") + "]"
}

func (v *Value) fits(shape []int) bool {
	return v.Shape == nil || slices.EqualFunc(v.Shape, shape, func(d onnx.Dimension, size int) bool { return d.Size == onnx.AnySize || d.Size == size })
}

// given is the inputs of one call or run.
type given struct {
	// values has a node for each. numbers has again, as known values, those of one element that need no readback.
	values, numbers map[string]*operator.Value
	// clash describes a symbol that has two sizes, if there is one.
	clash string
	// open lists the inputs whose sizes the file does not fix.
	open []namedShape
}

type namedShape struct {
	name  string
	shape []int
}

func (m *Model) check(inputs map[string]*ir.Node) *given {
	g := &given{values: make(map[string]*operator.Value, len(inputs)), numbers: map[string]*operator.Value{}}
	symbols := map[string]binding{}
	for _, name := range m.InputNames {
		if n := inputs[name]; n != nil {
			g.add(m.declared[name], n, symbols)
		}
	}
	required := len(g.values)
	if required < len(inputs) {
		for _, name := range order.Keys(inputs) {
			if m.declared[name] == nil {
				ir.Refuse("the model has no input %s: it takes %s", listed([]string{name}), listed(m.InputNames))
			} else if g.values[name] == nil {
				g.add(m.declared[name], inputs[name], symbols)
			}
		}
	}
	if required < len(m.InputNames) {
		missing := slices.DeleteFunc(slices.Clone(m.InputNames), func(name string) bool { return inputs[name] != nil })
		ir.Refuse("the inputs lack %s: '%s' has the shape %s", listed(missing), missing[0], m.declared[missing[0]].shapeText())
	}
	return g
}

// binding is the first size that a symbol has had.
type binding struct {
	input string
	size  int
}

// ownTypes has ONNX's name for each type of tensor, for an input that does not declare one.
var ownTypes = [...]onnx.Type{ir.Bool: onnx.Bool, ir.U32: onnx.Uint32, ir.I32: onnx.Int64, ir.F16: onnx.Float16, ir.F32: onnx.Float32}

func (g *given) add(v *Value, n *ir.Node, symbols map[string]binding) {
	t, dtype := v.Type, v.DType
	if !v.Typed {
		t, dtype = ownTypes[n.DType], n.DType
	}
	if n.Weak {
		number := n.Constant()
		if !operator.Holds(t, number.Value) {
			ir.Refuse("the input '%s' is %s in the model and %s here, and cannot hold %s", v.Name, t.String(), dtype, ir.Digits(number.Value))
		}
		n = primitive.Reshape(primitive.Coerce(n, dtype), ir.Ones(len(v.Shape)))
		// A recording's number changes from one replay to the next.
		if number.Argument == nil {
			g.numbers[v.Name] = operator.Number(t, n.Shape, number.Value)
		}
	}
	// Either float will do, so that one program suits adapters with f16 and without.
	if n.DType != dtype && (!n.DType.IsFloat() || !dtype.IsFloat()) {
		ir.Refuse("the input '%s' is %s in the model, and so must be %s, not %s: make it with that dtype, or cast it", v.Name, t.String(), dtype, n.DType)
	}
	if !v.fits(n.Shape) {
		ir.Refuse("the input '%s' must have the shape %s, not %v", v.Name, v.shapeText(), n.Shape)
	}
	if !v.isFixed() {
		g.open = append(g.open, namedShape{v.Name, n.Shape})
	}
	for axis, d := range v.Shape {
		first, bound := symbols[d.Name]
		switch size := n.Shape[axis]; {
		case d.Name == "" || d.Name == "?":
		case !bound:
			symbols[d.Name] = binding{v.Name, size}
		case first.size != size && g.clash == "":
			g.clash = fmt.Sprintf("the input '%s' must have the shape %s, and has %v, where '%s' has made %s %d", v.Name, v.shapeText(), n.Shape, first.input, d.Name, first.size)
		}
	}
	g.values[v.Name] = operator.Tensor(t, primitive.Cast(n, dtype))
}

// blame is deferred. A node that cannot run is most often the sign of an input whose open sizes do not suit the model.
func (g *given) blame() {
	switch problem := recover().(type) {
	case nil:
	case *ir.Refusal:
		panic(&ir.Refusal{Message: g.suspects() + problem.Message, PastLimit: problem.PastLimit})
	default:
		panic(problem)
	}
}

func (g *given) suspects() string {
	const most = 3
	// Real files use one symbol for sizes that may differ, so a clash is an error only if the model then cannot run.
	if g.clash != "" {
		return g.clash + ": "
	}
	if g.open == nil {
		return ""
	}
	var texts []string
	for _, input := range g.open[:min(len(g.open), most)] {
		texts = append(texts, fmt.Sprintf("'%s' of shape %v", input.name, input.shape))
	}
	if len(g.open) > most {
		texts = append(texts, "and others")
	}
	return "with " + strings.Join(texts, ", ") + ", "
}
