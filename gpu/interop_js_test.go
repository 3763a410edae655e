package gpu_test

import (
	"context"
	"runtime"
	"syscall/js"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

func (r rig) texture(format string, width, height int) js.Value {
	const copiesAndBindings = 1 | 2 | 4
	return r.Raw().Call("createTexture", map[string]any{"format": format, "size": []any{width, height}, "usage": copiesAndBindings})
}

func imageHolds[T any](r rig, image js.Value, want ...T) {
	r.Helper()
	b, err := gpu.UploadImage[T](r.Context(), r.Device, image)
	r.ok(err)
	holds(r, b, want...)
}

func TestAGPUBufferIsWrappedAndOutlivesItsBuffer(t *testing.T) {
	r := open(t)
	raw, err := upload(r, []int32{1, 2}).Raw(t.Context())
	r.ok(err)
	r.eventually("the buffer is collected", func() bool {
		runtime.GC()
		return r.stats().LiveBuffers == 0
	})
	r.ok(r.Synchronize(t.Context()))
	wrapped, err := gpu.Wrap[int32](t.Context(), r.Device, raw, 2)
	r.ok(err)
	holds[int32](r, wrapped, 1, 2)
	whole, err := gpu.Wrap[int32](t.Context(), r.Device, raw, -1)
	if r.ok(err); whole.Size() != raw.Get("size").Int() {
		t.Errorf("it has %d bytes", whole.Size())
	}
	r.fails(errorOf(gpu.Wrap[int32](t.Context(), r.Device, js.Null(), -1)), gpu.ErrArgument, "GPUBuffer")
}

func TestPicturesAreUploadedAndDrawn(t *testing.T) {
	r := open(t)
	ctx, global := t.Context(), js.Global()
	picture := global.Get("ImageData").New(global.Get("Uint8ClampedArray").Call("of", 255, 0, 51, 255, 1, 2, 3, 255), 1, 2)
	pixels, err := gpu.UploadImage[gpu.Vec4](ctx, r.Device, picture)
	r.ok(err)
	if width, height := pixels.ImageSize(); width != 1 || height != 2 {
		t.Errorf("it is %d by %d", width, height)
	}
	canvas := global.Get("OffscreenCanvas").New(9, 9)
	r.ok(r.Draw(ctx, pixels, canvas, gpu.DrawOptions{}))
	imageHolds[uint8](r, canvas, 255, 0, 51, 255, 1, 2, 3, 255)
	r.ok(r.Draw(ctx, tensor.From(r.Device, []float32{1, 5}, 1, 2).Greater(2), canvas, gpu.DrawOptions{}))
	imageHolds[uint8](r, canvas, 0, 0, 0, 255, 255, 255, 255, 255)

	greys := r.texture("r16uint", 2, 1)
	r.ok(r.CopyToTexture(ctx, upload(r, []uint16{2, 10}), greys))
	r.ok(r.Draw(ctx, greys, canvas, gpu.DrawOptions{White: 10}))
	bytes := alloc[uint8](r, 9)
	r.ok(gpu.WriteImage(ctx, bytes, 1, canvas))
	holds[uint8](r, bytes, 0, 51, 51, 51, 255, 255, 255, 255, 255)
	r.fails(r.Draw(ctx, pixels, js.Undefined(), gpu.DrawOptions{}), gpu.ErrArgument)
	r.fails(r.Draw(ctx, nil, canvas, gpu.DrawOptions{}), gpu.ErrArgument)
}

func TestViewsAndCountsAreARecordingsArguments(t *testing.T) {
	r := open(t)
	k := r.compile(`@group(0) @binding(0) var t: texture_2d<u32>; @group(0) @binding(1) var<storage, read_write> y: array<u32>;
		@compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) { y[id.x] = textureLoad(t, vec2u(), 0).x; }`)
	y := alloc[uint32](r, 3)
	recording := tensor.Record(r.Device, func(ctx context.Context, a tensor.Arguments) ([]*tensor.Tensor, error) {
		return nil, r.Dispatch(ctx, k, gpu.Args{"t": a.Handles[0], "y": y}, gpu.ThreadsFrom(a.Tensors[0].Add(1)))
	})
	for _, value := range []int32{2, 1} {
		texture := r.texture("r32uint", 1, 1)
		r.ok(r.CopyToTexture(t.Context(), upload(r, []uint32{uint32(value)}), texture))
		r.ok(errorOf(recording.Call(t.Context(), texture.Call("createView"), tensor.From(r.Device, []int32{value - 1}))))
	}
	holds[uint32](r, y, 1, 2, 0)
}
