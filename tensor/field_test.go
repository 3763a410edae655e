package tensor_test

import (
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

type joint struct {
	Axis  gpu.Vec3
	Limit int32
	Load  float32
}

type body struct {
	ID     uint32 `wgsl:"id"`
	Turn   gpu.Mat3
	Root   joint
	Joints [2]joint
}

func TestFromField(t *testing.T) {
	r := open(t)
	turns, axes, limits := r.random(5, 3, 3), r.random(5, 2, 3), r.integers(-2e9, 2e9, 5)
	bodies := make([]body, 5)
	for i := range bodies {
		b := &bodies[i]
		b.ID, b.Root.Limit = uint32(4e9+i), int32(limits.data[i])
		for j := range b.Turn {
			b.Turn[j] = gpu.Vec3(convert[float32](turns.line([]int{i, j, 0}, 2)))
		}
		for j := range b.Joints {
			b.Joints[j].Axis = gpu.Vec3(convert[float32](axes.line([]int{i, j, 0}, 2)))
		}
	}
	buffer, err := gpu.Upload(r.Context(), r.device, bodies)
	r.ok(err)
	r.exact("a number", tensor.FromField(buffer, "id"), vector(4e9, 4e9+1, 4e9+2, 4e9+3, 4e9+4))
	r.exact("a matrix", tensor.FromField(buffer, "Turn"), turns)
	r.exact("a nested member", tensor.FromField(buffer, "Root.Limit"), limits)
	before := tensor.FromField(buffer, "Joints.Axis")
	r.ok(r.device.Clear(r.Context(), buffer))
	r.exact("through an array, and from before a write", before, axes)

	r.fails(tensor.FromField(buffer, "ID").Err(), gpu.ErrArgument, "it has id, Turn, Root, Joints")
	r.fails(tensor.FromField(buffer, "Root").Err(), gpu.ErrArgument, `"Root.Axis"`)
	r.fails(tensor.FromField(buffer, "Root.").Err(), gpu.ErrArgument, `no member ""`)
	r.fails(tensor.FromField(buffer, "Turn.x").Err(), gpu.ErrArgument, "only structs")
	r.fails(tensor.FromField(nil, "id").Err(), gpu.ErrArgument, "nil")
}
