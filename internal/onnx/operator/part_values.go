package operator

import (
	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// What the caller of a [PartEvaluation] needs, to keep values between the parts.

// IsKnown reports whether the CPU has the elements.
func (v *Value) IsKnown() bool { return v.isKnown() }

// AppendKey adds all that an operator can see of a value without reading it back.
func (v *Value) AppendKey(key ir.Key) ir.Key {
	key = key.Int(int(v.Type)).Ints(v.Shape).Bool(v.isKnown())
	if v.size() <= MaxFolded {
		key = key.Ints(v.numbers)
	}
	return key
}

// Plain returns a tensor that has either a node, or a few known numbers, and not both. It returns nil for what is
// no tensor, and for many numbers that the GPU cannot hold.
func (p *Program) Plain(v *Value) *Value {
	switch {
	case v.Type == onnx.Undefined:
		return nil
	case !v.isKnown():
		return v
	case v.size() <= MaxFolded:
		return &Value{Type: v.Type, Shape: v.Shape, numbers: v.numbers}
	case v.Node == nil && !isFloat(v.Type) && !v.fitsGPU():
		return nil
	}
	return Tensor(v.Type, p.nodeOf(v))
}

// Number makes a known value of one element.
func Number(t onnx.Type, shape []int, value float64) *Value {
	return &Value{Type: t, Shape: shape, numbers: []int{fromFloat(t, value)}}
}

// NeedOf asks for the elements of some tensors, which must not be empty. Its nodes are not held.
func NeedOf(values []*Value) *Need {
	need := &Need{values: values}
	for _, v := range values {
		need.Tensors = append(need.Tensors, primitive.Cast(v.Node, elements[v.Type].dtype))
	}
	return need
}

// Hold keeps a value's nodes until [Program.Release].
func (p *Program) Hold(v *Value) { p.hold([]*Value{v}) }

// Release undoes [Program.Hold].
func (p *Program) Release(v *Value) { p.release([]*Value{v}) }
