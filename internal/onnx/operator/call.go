package operator

import (
	"slices"
	"strconv"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// call is what an operator's run sees: its inputs and attributes, and the outputs that it has given.
//
// A run that needs elements which only the GPU has is cut short, and starts again once they have been
// read. So it changes nothing before it has asked for them.
type call struct {
	*Program
	*step
	in, out []*Value
	// progress is for the operators that take several turns.
	progress *progress
	// kept are held until the run ends.
	kept []*ir.Node
	// lastAngles outlasts the run.
	lastAngles *angles
}

// unread is the panic that cuts a run short.
type unread []*Value

func (c *call) has(input int) bool { return input < len(c.in) && c.in[input] != nil }

func (c *call) wants(output int) bool {
	return output < len(c.outputs) && c.outputs[output] != omitted
}

// isFilled reports whether an input is there, and has elements.
func (c *call) isFilled(input int) bool { return c.has(input) && c.value(input).size() > 0 }

// keepsShape reports whether the file declares an input and an output, and gives each axis one size or name in both.
func (c *call) keepsShape(input, output int) bool {
	return c.has(input) && c.wants(output) && c.declaresSame(c.inputs[input], c.outputs[output])
}

func (p *Program) declaresSame(input, output slot) bool {
	before, after := p.declaredShapes[input], p.declaredShapes[output]
	return before != nil && slices.Equal(before, after) && !slices.Contains(before, onnx.Dimension{Size: onnx.AnySize})
}

// require refuses the node unless something holds of an input.
func (c *call) require(holds bool, input int) {
	switch {
	case holds:
	case !c.has(input):
		ir.Refuse("input %d is missing", input)
	case c.in[input].Type == onnx.Undefined:
		ir.Refuse("input %d must be a tensor", input)
	default:
		ir.Refuse("input %d, which is %s of shape %v, does not suit the other inputs and the attributes", input, c.in[input].Type.String(), c.in[input].Shape)
	}
}

// requireSetting refuses the node unless something holds of an attribute, or of the input that took its place.
func requireSetting(holds bool, name string, value any) {
	if !holds {
		ir.Refuse("%s cannot be %v for these inputs", name, value)
	}
}

// value returns an input that is a tensor.
func (c *call) value(input int) *Value {
	c.require(c.has(input) && c.in[input].Type != onnx.Undefined, input)
	return c.in[input]
}

func (c *call) tensor(input int) *ir.Node { return c.nodeOf(c.value(input)) }

// wide returns an input as f32.
func (c *call) wide(input int) *ir.Node { return asF32(c.tensor(input)) }

// ranked returns an input that must have some number of axes.
func (c *call) ranked(input, least, most int) *ir.Node {
	x := c.tensor(input)
	c.require(len(x.Shape) >= least && len(x.Shape) <= most, input)
	return x
}

// sized returns an input that must have as many elements as a shape, in that shape.
func (c *call) sized(input int, shape ...int) *ir.Node {
	x := c.tensor(input)
	c.require(x.Size == ir.Product(shape), input)
	return primitive.Reshape(x, shape)
}

// indices returns an input of integers.
func (c *call) indices(input int) *ir.Node {
	x := c.tensor(input)
	c.require(x.DType == ir.I32 || x.DType == ir.U32, input)
	return x
}

// read makes sure that some inputs are known, with one readback for all of them. They may be left out.
func (c *call) read(inputs ...int) {
	var missing unread
	for _, input := range inputs {
		if !c.has(input) {
			continue
		}
		if v := c.value(input); v.size() == 0 {
			v.numbers = []int{}
		} else if !v.isKnown() {
			missing = append(missing, v)
		}
	}
	if missing != nil {
		panic(missing)
	}
}

// readResult returns an integer that the run itself has computed, such as a count. It may ask for one.
func (c *call) readResult(n *ir.Node) int {
	p := c.progress
	if p.carried == nil {
		p.carried = []*Value{Tensor(onnx.Int32, n)}
		c.hold(p.carried)
		panic(unread(p.carried))
	}
	return p.carried[0].numbers[0]
}

// ints returns the elements of an input of integers, which must not be changed.
func (c *call) ints(input int) []int {
	c.require(!isFloat(c.value(input).Type), input)
	c.read(input)
	return c.in[input].numbers
}

func (c *call) floats(input int) []float64 {
	v := c.value(input)
	c.read(input)
	floats := make([]float64, len(v.numbers))
	for i := range floats {
		floats[i] = v.float(i)
	}
	return floats
}

// oneInt returns the one element of an input, or otherwise if that is left out.
func (c *call) oneInt(input, otherwise int) int {
	if !c.has(input) {
		return otherwise
	}
	c.require(c.value(input).size() == 1, input)
	return c.ints(input)[0]
}

func (c *call) oneFloat(input int, otherwise float64) float64 {
	if !c.has(input) {
		return otherwise
	}
	c.require(c.value(input).size() == 1, input)
	return c.floats(input)[0]
}

// intsOr returns an input, or the attribute that older opsets have in its place, or nil.
func (c *call) intsOr(input int, name string) []int {
	if c.has(input) {
		return c.ints(input)
	}
	return c.integers(name)
}

// folds reports whether a result should be computed on the CPU.
func (c *call) folds(shape []int) bool { return !c.unfolded && foldable(shape, c.in...) }

func foldable(shape []int, operands ...*Value) bool {
	for _, v := range operands {
		// The CPU's arithmetic is signed.
		if v != nil && (!v.isKnown() || v.Type == onnx.Uint64) {
			return false
		}
	}
	return ir.SizeOf(shape) <= MaxFolded
}

func (s *step) attribute(name string, kind onnx.AttributeKind) *onnx.Attribute {
	a := s.node.Attribute(name)
	if a != nil && a.Kind != kind {
		requireSetting(false, name, "of kind "+strconv.Itoa(int(a.Kind)))
	}
	return a
}

func (s *step) integer(name string, otherwise int) int {
	if a := s.attribute(name, onnx.IntAttribute); a != nil {
		return int(a.Int)
	}
	return otherwise
}

// count returns an attribute that must be positive.
func (s *step) count(name string, otherwise int) int {
	value := s.integer(name, otherwise)
	requireSetting(value > 0 && value <= ir.MaxSize, name, value)
	return value
}

func (s *step) flag(name string) bool { return s.integer(name, 0) != 0 }

func (s *step) real(name string, otherwise float64) float64 {
	if a := s.attribute(name, onnx.FloatAttribute); a != nil {
		return float64(a.Float)
	}
	return otherwise
}

func (s *step) text(name, otherwise string) string {
	if a := s.attribute(name, onnx.StringAttribute); a != nil {
		return a.String
	}
	return otherwise
}

// typeOr returns an attribute that names an element type.
func (s *step) typeOr(name string, otherwise onnx.Type) onnx.Type {
	if t := onnx.Type(s.integer(name, 0)); t != onnx.Undefined {
		return t
	}
	requireSetting(otherwise != onnx.Undefined, name, otherwise.String())
	return otherwise
}

// integers returns nil if the attribute is missing or empty.
func (s *step) integers(name string) (values []int) {
	if a := s.attribute(name, onnx.IntsAttribute); a != nil && len(a.Ints) > 0 {
		values = make([]int, len(a.Ints))
		for i, value := range a.Ints {
			values[i] = int(value)
		}
	}
	return values
}

func (s *step) reals(name string) (values []float64) {
	if a := s.attribute(name, onnx.FloatsAttribute); a != nil {
		for _, value := range a.Floats {
			values = append(values, float64(value))
		}
	}
	return values
}

// give adds the next output, with the type of the first input.
func (c *call) give(n *ir.Node) { c.giveAs(c.in[0].Type, n) }

func (c *call) giveAs(t onnx.Type, n *ir.Node) { c.giveValue(c.typed(t, n)) }

func (c *call) giveValue(v *Value) { c.out = append(c.out, v) }

// giveWrapped is give for a result that may have left a narrow integer type.
func (c *call) giveWrapped(n *ir.Node) { c.give(wrap(c.in[0].Type, n)) }

func (c *call) typed(t onnx.Type, n *ir.Node) *Value {
	return Tensor(t, primitive.Cast(n, c.dtypeOf(t)))
}

// checkTurns bounds an operator that unrolls a loop of its own.
func checkTurns(turns int) {
	if turns > maxTurns {
		ir.RefuseLimit("it would take %d turns, and the limit is %d", turns, maxTurns)
	}
}

// keep holds nodes until the run ends, and lets the device compute them if their graph is deep. Any
// other node that the run uses afterwards must be an input's, or be made later.
func (c *call) keep(nodes ...*ir.Node) {
	c.device.Give(nodes...)
	c.kept = append(c.kept, nodes...)
}

// holdUntilEnd is keep that computes nothing. It skips nil.
func (c *call) holdUntilEnd(nodes ...*ir.Node) {
	for _, n := range nodes {
		if n != nil {
			c.kept = append(c.kept, n.Hold())
		}
	}
}

// drop undoes keep early.
func (c *call) drop(n *ir.Node) {
	for i := len(c.kept) - 1; i >= 0; i-- {
		if c.kept[i] == n {
			c.kept = append(c.kept[:i], c.kept[i+1:]...)
			c.device.Release(n)
			return
		}
	}
}

func (c *call) dropAll() {
	for _, n := range c.kept {
		c.device.Release(n)
	}
	c.kept = c.kept[:0]
}
