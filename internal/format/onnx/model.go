// Package onnx reads ONNX files into plain structs. It deals in bytes, and needs no device.
//
// The data of large tensors stays where it is. The rest of a file may take 64 MiB in memory, which is
// room for about 100,000 nodes, and may nest graphs 32 deep. A tensor may have 64 axes. Reading is linear
// in the size of that rest.
package onnx

import "example.com/weft/internal/format"

// Model is the contents of a file.
type Model struct {
	// Opsets gives the version of each domain. The standard one is "", however the file spells it.
	Opsets map[string]int
	Graph  *Graph
	// Functions are the model's own operators. None calls itself, even by way of others.
	Functions []*Function
	// Tensors lists every tensor of the file, whichever graph, function or attribute holds it.
	Tensors []*Tensor
}

// Graph is a model's main graph, a branch, or the body of a loop.
type Graph struct {
	Name string
	// Nodes are in an order in which they can run. Every name that they use is defined once, here or
	// in an enclosing graph.
	Nodes []*Node
	// Inputs may include initializers, which are then their defaults.
	Inputs, Outputs []Value
	// Initializers include the sparse ones, made dense, and the tensors of Constant nodes, which are
	// no longer among the nodes.
	Initializers []*Tensor
	// Captured lists the names from enclosing graphs that this graph and its subgraphs use.
	Captured []string
}

// Function is an operator that is defined by nodes.
type Function struct {
	Domain, Name, Overload string
	Inputs, Outputs        []string
	// Attributes names those that have no default.
	Attributes []string
	Defaults   []*Attribute
	// Nodes are in an order in which they can run.
	Nodes  []*Node
	Opsets map[string]int
}

// Node is one use of an operator.
type Node struct {
	Name string
	// Domain is "" for the standard operators.
	Domain, Operator, Overload string
	// Inputs and Outputs have "" for one that is left out.
	Inputs, Outputs []string
	Attributes      []*Attribute
}

// Attribute returns the attribute of a name, or nil.
func (n *Node) Attribute(name string) *Attribute {
	for _, a := range n.Attributes {
		if a.Name == name {
			return a
		}
	}
	return nil
}

// String names a node for a message.
func (n *Node) String() string {
	switch {
	case n.Name != "":
		return n.Operator + " node '" + format.Brief(n.Name) + "'"
	case len(n.Outputs) > 0:
		return n.Operator + " node that makes '" + format.Brief(n.Outputs[0]) + "'"
	}
	return n.Operator + " node"
}

// Attribute is a parameter of a node. Its Kind says which field is set.
type Attribute struct {
	Name string
	Kind AttributeKind
	// Reference, in a function, names the function's attribute that stands here in place of a value.
	Reference string

	Float   float32
	Int     int64
	String  string
	Tensor  *Tensor
	Graph   *Graph
	Floats  []float32
	Ints    []int64
	Strings []string
}

// AttributeKind is the type of an attribute, numbered as in the file.
type AttributeKind int

// The kinds whose values are kept. A sparse tensor becomes a TensorAttribute.
const (
	FloatAttribute AttributeKind = iota + 1
	IntAttribute
	StringAttribute
	TensorAttribute
	GraphAttribute
	FloatsAttribute
	IntsAttribute
	StringsAttribute
)

// Value describes an input or an output of a graph.
type Value struct {
	Name string
	// Container is "" for a tensor, or else "sequence", "map", "optional", "sparse tensor" or "opaque value".
	Container string
	// Type is Undefined if the file does not say.
	Type Type
	// Shape is nil if even the number of axes is unknown.
	Shape []Dimension
}

// Dimension is the size of an axis.
type Dimension struct {
	// Size is AnySize if it is not fixed.
	Size int
	// Name, if set, is the symbol that stands for the size.
	Name string
}

// AnySize is the size of a dimension that is not fixed.
const AnySize = -1
