package onnx

import (
	"io"
	"math"

	"example.com/weft/internal/format"
)

// A parser reads the messages of onnx.proto. The numbers in its switches are those of their fields.
type parser struct {
	decoder
	tensors []*Tensor
	depth   int
}

// Parse reads a model from a file of some size, and checks that its graphs are well formed.
func Parse(file io.ReaderAt, size int) (model *Model, err error) {
	defer format.Catch(&err)
	p := &parser{decoder: newDecoder(file, size)}
	p.checkStart()
	model = p.model(field{form: bytesField, end: size})
	arrange(model)
	return model, nil
}

func newDecoder(file io.ReaderAt, size int) decoder {
	return decoder{file: file, size: size, window: make([]byte, 0, min(size, windowBytes)), heapLeft: maxHeapBytes}
}

// CheckStart refuses what people get in place of the model that they meant, by its first bytes. It also refuses
// a size that no model has, so that a download need not go on.
func CheckStart(file io.ReaderAt, size int) (err error) {
	defer format.Catch(&err)
	p := &parser{decoder: newDecoder(file, size)}
	p.checkStart()
	return nil
}

func (p *parser) checkStart() {
	p.checkKind()
	if p.size > math.MaxInt32 {
		format.Fail("the file has more than the 2 GiB that an ONNX file may have: keep its weights as external data")
	}
}

func (p *parser) checkKind() {
	// Nearly every writer starts with the version, and no text does.
	const versionKey = 1<<3 | varintField
	start := string(p.peek(min(p.size, format.MistakenStartBytes)))
	if start != "" && start[0] == versionKey {
		return
	}
	if len(start) >= 8 && start[4:8] == "ORTM" {
		format.Fail("the file is in ONNX Runtime's own .ort format: load the .onnx file that it was made from")
	}
	if what := format.Mistaken(start); what != "" {
		format.Fail("the file is no ONNX model: it is %s", what)
	}
}

func (p *parser) model(message field) *Model {
	m := &Model{Opsets: map[string]int{}}
	p.fields(message, func(f field) {
		switch f.number {
		case 1:
			// Nothing rests on the version of the format, but a file that has no number here is of another one.
			p.expect(f, varintField)
		case 7:
			if m.Graph != nil {
				format.Fail("the file has two main graphs")
			}
			m.Graph = p.graph(f)
		case 8:
			p.opset(f, m.Opsets)
		case 25:
			m.Functions = append(m.Functions, p.function(f))
		}
	})
	if m.Graph == nil {
		format.Fail("the file is cut off, or is no ONNX model: it has no graph")
	}
	if len(m.Opsets) == 0 {
		format.Fail("the file is cut off, or is older than ONNX 1.0: it does not say which opset it uses")
	}
	m.Tensors = p.tensors
	return m
}

func (p *parser) domain(f field) string {
	if name := p.text(f); name != "ai.onnx" {
		return name
	}
	return ""
}

func (p *parser) opset(message field, opsets map[string]int) {
	domain, version := "", 0
	p.fields(message, func(f field) {
		switch f.number {
		case 1:
			domain = p.domain(f)
		case 2:
			version = p.integer(f)
		}
	})
	opsets[domain] = max(opsets[domain], version)
}

func (p *parser) graph(message field) *Graph {
	if p.depth++; p.depth > maxNesting {
		format.Fail("the model's graphs nest more than %d deep", maxNesting)
	}
	g := &Graph{}
	p.fields(message, func(f field) {
		switch f.number {
		case 1:
			g.add(p.node(f))
		case 2:
			g.Name = p.text(f)
		case 5:
			g.Initializers = append(g.Initializers, p.denseTensor(f))
		case 11:
			g.Inputs = append(g.Inputs, p.value(f))
		case 12:
			g.Outputs = append(g.Outputs, p.value(f))
		case 15:
			g.Initializers = append(g.Initializers, p.sparseTensor(f))
		}
	})
	p.depth--
	return g
}

// add keeps a Constant node's tensor as an initializer, since some exporters put every weight in one.
func (g *Graph) add(n *Node) {
	isConstant := n.Operator == "Constant" && n.Domain == "" && len(n.Inputs) == 0 && len(n.Outputs) == 1 && len(n.Attributes) == 1
	if !isConstant || n.Attributes[0].Tensor == nil || n.Outputs[0] == "" {
		g.Nodes = append(g.Nodes, n)
		return
	}
	t := n.Attributes[0].Tensor
	t.Name, t.OfConstant = n.Outputs[0], true
	g.Initializers = append(g.Initializers, t)
}

func (p *parser) node(message field) *Node {
	n := &Node{}
	p.fields(message, func(f field) {
		switch f.number {
		case 1:
			n.Inputs = append(n.Inputs, p.text(f))
		case 2:
			n.Outputs = append(n.Outputs, p.text(f))
		case 3:
			n.Name = p.text(f)
		case 4:
			n.Operator = p.text(f)
		case 5:
			n.Attributes = append(n.Attributes, p.attribute(f))
		case 7:
			n.Domain = p.domain(f)
		case 8:
			n.Overload = p.text(f)
		}
	})
	return n
}

func (p *parser) attribute(message field) *Attribute {
	const sparseTensorAttribute = 11
	a := &Attribute{}
	// The oldest files do not state a kind.
	var stated, found AttributeKind
	p.fields(message, func(f field) {
		switch f.number {
		case 1:
			a.Name = p.text(f)
		case 2:
			a.Float, found = p.float(f), FloatAttribute
		case 3:
			a.Int, found = int64(p.integer(f)), IntAttribute
		case 4:
			a.String, found = p.text(f), StringAttribute
		case 5:
			a.Tensor, found = p.denseTensor(f), TensorAttribute
		case 6:
			a.Graph, found = p.graph(f), GraphAttribute
		case 7:
			p.numbers(f, fixed32Field, func(bits uint64) { a.Floats = append(a.Floats, math.Float32frombits(uint32(bits))) })
			found = FloatsAttribute
		case 8:
			p.numbers(f, varintField, func(bits uint64) { a.Ints = append(a.Ints, int64(bits)) })
			found = IntsAttribute
		case 9:
			a.Strings, found = append(a.Strings, p.text(f)), StringsAttribute
		case 20:
			stated = AttributeKind(p.integer(f))
		case 21:
			a.Reference = p.text(f)
		case 22:
			a.Tensor, found = p.sparseTensor(f), TensorAttribute
		}
	})
	switch a.Kind = stated; stated {
	case 0:
		a.Kind = found
	case sparseTensorAttribute:
		a.Kind = TensorAttribute
	default:
	}
	if a.Reference == "" && (a.Kind == TensorAttribute && a.Tensor == nil || a.Kind == GraphAttribute && a.Graph == nil) {
		format.Fail("the attribute '%s' has no value", format.Brief(a.Name))
	}
	return a
}

func (p *parser) function(message field) *Function {
	fn := &Function{Opsets: map[string]int{}}
	p.fields(message, func(f field) {
		switch f.number {
		case 1:
			fn.Name = p.text(f)
		case 4:
			fn.Inputs = append(fn.Inputs, p.text(f))
		case 5:
			fn.Outputs = append(fn.Outputs, p.text(f))
		case 6:
			fn.Attributes = append(fn.Attributes, p.text(f))
		case 7:
			fn.Nodes = append(fn.Nodes, p.node(f))
		case 9:
			p.opset(f, fn.Opsets)
		case 10:
			fn.Domain = p.domain(f)
		case 11:
			fn.Defaults = append(fn.Defaults, p.attribute(f))
		case 13:
			fn.Overload = p.text(f)
		}
	})
	return fn
}

func (p *parser) value(message field) (v Value) {
	p.fields(message, func(f field) {
		switch f.number {
		case 1:
			v.Name = p.text(f)
		case 2:
			p.valueType(f, &v)
		}
	})
	return v
}

func (p *parser) valueType(message field, v *Value) {
	p.fields(message, func(f field) {
		switch f.number {
		case 1:
			p.tensorType(f, v)
		case 4:
			v.Container = "sequence"
		case 5:
			v.Container = "map"
		case 7:
			v.Container = "opaque value"
		case 8:
			v.Container = "sparse tensor"
		case 9:
			v.Container = "optional"
		}
	})
}

func (p *parser) tensorType(message field, v *Value) {
	p.fields(message, func(f field) {
		switch f.number {
		case 1:
			v.Type = Type(p.integer(f))
		case 2:
			v.Shape = []Dimension{}
			p.fields(f, func(f field) {
				if f.number == 1 {
					v.Shape = append(v.Shape, p.dimension(f))
				}
			})
		}
	})
	checkAxes(v.Name, len(v.Shape))
}

func checkAxes(name string, axes int) {
	if axes > maxAxes {
		format.Fail("'%s' has %d axes, and may have %d", format.Brief(name), axes, maxAxes)
	}
}

func (p *parser) dimension(message field) Dimension {
	d := Dimension{Size: AnySize}
	p.fields(message, func(f field) {
		switch f.number {
		case 1:
			// Some exporters write -1 for a size that is not fixed.
			d.Size = max(p.integer(f), AnySize)
		case 2:
			d.Name = p.text(f)
		}
	})
	return d
}
