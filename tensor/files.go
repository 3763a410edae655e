package tensor

import (
	"context"
	"maps"
	"slices"

	"example.com/weft/gpu"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
	"example.com/weft/internal/wgsl"
)

// LoadNpy reads a file of NumPy's save. Wider and narrower numbers become 32-bit ones; an integer
// that does not fit is an error.
func LoadNpy(d *gpu.Device, file []byte) *Tensor {
	return create(d, "loadNpy", func(c *call) *ir.Node { return c.LoadNpy(driver.Bytes(file)) })
}

// LoadSafetensors reads a safetensors file, converting as LoadNpy does.
func LoadSafetensors(d *gpu.Device, file []byte) (map[string]*Tensor, error) {
	r, err := runtimeOf(d, "loadSafetensors")
	if err != nil {
		return nil, err
	}
	tensors := map[string]*Tensor{}
	err = do(r, "loadSafetensors", func(c *call) {
		names, nodes := c.LoadSafetensors(driver.Bytes(file))
		for i, t := range c.give(nodes...) {
			tensors[names[i]] = t
		}
	})
	if err != nil {
		return nil, err
	}
	return tensors, nil
}

// SaveNpy returns a tensor as an .npy file.
func SaveNpy(ctx context.Context, t *Tensor) ([]byte, error) {
	return save(ctx, "saveNpy", []*Tensor{t}, func(nodes []*ir.Node) []byte { return run.NpyHeader(nodes[0]) })
}

// SaveSafetensors returns at least one named tensor as a safetensors file.
func SaveSafetensors(ctx context.Context, named map[string]*Tensor) ([]byte, error) {
	names := slices.Sorted(maps.Keys(named))
	tensors := make([]*Tensor, len(names))
	for i, name := range names {
		tensors[i] = named[name]
	}
	return save(ctx, "saveSafetensors", tensors, func(nodes []*ir.Node) []byte { return run.SafetensorsHeader(names, nodes) })
}

func save(ctx context.Context, op string, tensors []*Tensor, header func([]*ir.Node) []byte) (file []byte, err error) {
	r, err := runtimeOfAll(op, tensors)
	if err != nil {
		return nil, err
	}
	if err := do(r, op, func(c *call) { file = header(c.useAll(tensors)) }); err != nil {
		return nil, err
	}
	for _, t := range tensors {
		data, err := fileData(ctx, op, t)
		if err != nil {
			return nil, err
		}
		file = append(file, data...)
	}
	return file, nil
}

func fileData(ctx context.Context, op string, t *Tensor) ([]byte, error) {
	var b *engine.Buffer
	var bytes int
	err := doOn(ctx, t.runtime, op, func(c *call) {
		var data *ir.Node
		data, bytes = run.ForFile(c.use(t))
		b = c.Snapshot(data)
	})
	if err != nil {
		return nil, err
	}
	defer b.Dispose()
	b.Retype(wgsl.U8.Type())
	data := make([]byte, bytes)
	return data, gpu.ReadbackInto(ctx, (*gpu.Buffer)(b), 0, data)
}
