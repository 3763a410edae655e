package run

import (
	"strings"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/wgsl"
)

// Field makes a tensor of one member of a buffer's structs, as they are now. The path has a dot before
// each nested member. Every array, matrix and vector on the way adds its axes.
func (r *Runtime) Field(b *engine.Buffer, path string) *ir.Node {
	steps, scalar := stepsTo(b, path)
	return r.snapshotAs(b, func(stored *ir.Node) *ir.Node {
		// The padding and the other members are seen as numbers of the same type, and never read.
		dtype, width := dtypeOf(scalar), scalar.Size()
		r.checkType(dtype)
		stored.Type = ir.TypeOf(dtype, []int{b.Spec().Length, b.Stride() / width})
		memoryOf(stored).Retype(storedTypes[dtype])
		x := stored
		for _, s := range steps {
			last, stride := len(x.Shape)-1, s.stride/width
			x = primitive.Part(x, last, s.offset/width, s.count*stride)
			x = primitive.Reshape(x, ir.Replace(x.Shape, last, s.count, stride))
		}
		return primitive.Reshape(x, fieldShape(b, steps))
	})
}

// fieldStep goes from a value to some evenly spaced ones inside it. Offsets and strides are in bytes.
type fieldStep struct{ offset, count, stride int }

// fieldShape leaves out the last step, which goes to one number.
func fieldShape(b *engine.Buffer, steps []fieldStep) []int {
	shape := []int{b.Spec().Length}
	for _, s := range steps[:len(steps)-1] {
		shape = append(shape, s.count)
	}
	return shape
}

// stepsTo follows a path from an element of b down to the numbers of a member.
func stepsTo(b *engine.Buffer, path string) (steps []fieldStep, scalar wgsl.Scalar) {
	t, offset := b.Spec().Type, 0
	name, rest, nested := strings.Cut(path, ".")
	named := true
	for t.Kind != wgsl.Number {
		if t.Kind == wgsl.Struct {
			if !named {
				ir.Refuse("%q is a struct: name one of its members, as in %q", path, path+"."+t.Members[0].Name)
			}
			member := memberOf(t, name)
			t, offset, named = member.Type, offset+member.Offset, nested
			name, rest, nested = strings.Cut(rest, ".")
			continue
		}
		count, stride := t.Len, t.Elem.Stride()
		if count == 0 {
			// The array is as long as the buffer allows.
			count = (b.Stride() - offset) / stride
		}
		steps = append(steps, fieldStep{offset, count, stride})
		t, offset = t.Elem, 0
	}
	if named {
		ir.Refuse("%s has no member %q: only structs have members", b, path)
	}
	return append(steps, fieldStep{offset, 1, t.Size}), t.Scalar
}

func memberOf(t *wgsl.Type, name string) wgsl.Member {
	names := make([]string, len(t.Members))
	for i, member := range t.Members {
		if member.Name == name {
			return member
		}
		names[i] = member.Name
	}
	ir.Refuse("%s has no member %q: it has %s", t, name, strings.Join(names, ", "))
	return wgsl.Member{}
}

// dtypeOf takes one of WGSL's own scalars.
func dtypeOf(scalar wgsl.Scalar) ir.DType {
	for dtype := ir.U32; dtype <= ir.F32; dtype++ {
		if storedTypes[dtype].Scalar == scalar {
			return dtype
		}
	}
	panic("run: no tensor has the type " + scalar.String())
}
