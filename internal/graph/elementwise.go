package graph

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/weft/internal/half"
)

// Number is a plain number, which takes its type from the tensor that it meets.
func (g *Graph) Number(value float64) *Node { return g.SetNumber(new(Node), value) }

// SetNumber makes n such a number. No node keeps one as an input, so n can be reused after the call.
func (g *Graph) SetNumber(n *Node, value float64) *Node {
	n.graph, n.dtype, n.size, n.value, n.weak = g, F32, 1, value, true
	return n
}

// Full repeats a value, which the type must be able to hold.
func (g *Graph) Full(shape []int, value float64, dtype DType) *Node {
	n := g.node(constant, dtype, shape)
	switch n.value = value; {
	case dtype == Bool:
		n.value = float64(flag(value != 0))
	case dtype == F16:
		n.value = half.ToFloat(half.FromFloat(value))
	case !dtype.holds(value):
		g.Refuse("%s cannot hold %v: cast the tensor first", dtype, value)
	}
	return n
}

func (t DType) holds(value float64) bool {
	low, high := 0.0, float64(math.MaxUint32)
	if t == I32 {
		low, high = math.MinInt32, math.MaxInt32
	}
	return t.isFloat() || value == math.Trunc(value) && value >= low && value <= high
}

// Cast converts as NumPy's astype does, except that floats beyond an integer type saturate, and NaN
// becomes 0.
func Cast(x *Node, dtype DType) *Node {
	switch {
	case x.weak:
		return x.graph.Full(x.shape, x.value, dtype)
	case x.dtype == dtype:
		return x
	}
	return x.graph.element(&casts[dtype], dtype, x)
}

func (g *Graph) element(op *operation, dtype DType, in ...*Node) *Node {
	n := g.node(element, dtype, in[0].shape, in...)
	n.op = op
	return n
}

// commonType is the type in which operands meet.
func commonType(operands []*Node) DType {
	common, typed := Bool, false
	for _, x := range operands {
		switch {
		case x.weak:
			continue
		case min(common, x.dtype) == U32 && max(common, x.dtype) == I32:
			x.graph.Refuse("i32 and u32 have no common type: cast one of them")
		case max(common, x.dtype) == F16 && min(common, x.dtype) != Bool && common != x.dtype:
			common = F32
		}
		common, typed = max(common, x.dtype), true
	}
	for _, x := range operands {
		if x.weak && !common.isFloat() && (!typed || x.value != math.Trunc(x.value) || math.IsInf(x.value, 0)) {
			common = F32
		} else if x.weak && common == Bool {
			common = I32
		}
	}
	return common
}

func broadcastShape(g *Graph, a, b []int) []int {
	if len(b) == 0 || slices.Equal(a, b) {
		return a
	}
	if len(a) == 0 {
		return b
	}
	shape := make([]int, max(len(a), len(b)))
	for i := 1; i <= len(shape); i++ {
		x, y := 1, 1
		if i <= len(a) {
			x = a[len(a)-i]
		}
		if i <= len(b) {
			y = b[len(b)-i]
		}
		if x == 1 {
			x = y
		} else if y != 1 && y != x {
			g.Refuse("shapes %v and %v do not broadcast", a, b)
		}
		shape[len(shape)-i] = x
	}
	return shape
}

// Apply applies a named elementwise operation, with NumPy's broadcasting. It overwrites the slice.
func Apply(name string, operands ...*Node) *Node {
	g, op := operands[0].graph, operationsByName[name]
	if op.class == composite {
		return formula(op.float, operands...)
	}
	// A condition takes no part in promotion.
	conditions := flag(name == "where")
	dtype := commonType(operands[conditions:])
	switch {
	case op.class == logical:
		dtype = Bool
	case op.class == floating && !dtype.isFloat():
		dtype = F32
	case op.class == bitwise && dtype.isFloat():
		g.Refuse("%s takes integers or bool, not %s", name, dtype)
	case dtype == Bool && name == "bitwiseNot":
		op = operationsByName["logicalNot"]
	case dtype == Bool && (op.class == arithmetic || op.float == ""):
		dtype = I32
	}
	var shape []int
	for _, x := range operands {
		shape = broadcastShape(g, shape, x.shape)
	}
	for i, x := range operands {
		to := dtype
		if i < conditions {
			to = Bool
		}
		if x.weak {
			operands[i] = g.Full(shape, x.value, to)
		} else {
			operands[i] = BroadcastTo(Cast(x, to), shape)
		}
	}
	if op.class == comparison {
		dtype = Bool
	}
	return g.element(op, dtype, operands...)
}

// variables are a formula's names for its operands, in order.
const variables = "abcdeyg"

// formula builds an expression of named operations, numbers and variables, such as "mul(a, add(b, 1))".
// As data, such rules take far less of weft.wasm than the Go that would build them.
func formula(text string, operands ...*Node) *Node {
	n, _ := parseFormula(text, operands)
	return n
}

func parseFormula(text string, operands []*Node) (n *Node, rest string) {
	for text[0] == ' ' {
		text = text[1:]
	}
	end := 0
	for end < len(text) && text[end] != '(' && text[end] != ',' && text[end] != ')' {
		end++
	}
	word, rest := text[:end], text[end:]
	if rest != "" && rest[0] == '(' {
		var args []*Node
		for rest[0] != ')' {
			n, rest = parseFormula(rest[1:], operands)
			args = append(args, n)
		}
		return Apply(word, args...), rest[1:]
	}
	if i := strings.IndexByte(variables, word[0]); i >= 0 {
		return operands[i], rest
	}
	value, _ := strconv.ParseFloat(word, 64) // formulas are this package's own
	return operands[0].graph.Number(value), rest
}

func (n *Node) number(value int) *Node { return n.graph.Number(float64(value)) }

// floats returns x as f32, and the float type that a result made from it should have.
func floats(x *Node) (*Node, DType) { return Cast(x, F32), floatType(x) }

func floatType(x *Node) DType {
	if x.dtype == F16 {
		return F16
	}
	return F32
}
