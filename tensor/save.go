package tensor

import (
	"bytes"
	"context"
	"io"
	"maps"
	"slices"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
	"example.com/weft/internal/wgsl"
)

// SaveNpy returns a tensor as an .npy file.
func SaveNpy(ctx context.Context, t *Tensor) ([]byte, error) {
	var file bytes.Buffer
	if err := save(ctx, "saveNpy", &file, []*Tensor{t}, func(nodes []*ir.Node) *run.File { return run.NpyFile(nodes[0]) }); err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

// SaveSafetensors returns at least one named tensor as a safetensors file. Packed numbers are written
// as they are, and a quantized tensor as its values.
func SaveSafetensors(ctx context.Context, named map[string]*Tensor) ([]byte, error) {
	var file bytes.Buffer
	if err := saveSafetensors(ctx, "saveSafetensors", &file, Safetensors{Tensors: named}); err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

// WriteSafetensors is [SaveSafetensors] in pieces, with metadata.
func WriteSafetensors(ctx context.Context, to io.Writer, contents Safetensors) error {
	const op = "writeSafetensors"
	if to == nil {
		return engine.Errorf(gpu.ErrArgument, op, "expected a writer, got nil")
	}
	return saveSafetensors(ctx, op, to, contents)
}

func saveSafetensors(ctx context.Context, op string, to io.Writer, contents Safetensors) error {
	names := slices.Sorted(maps.Keys(contents.Tensors))
	tensors := make([]*Tensor, len(names))
	for i, name := range names {
		tensors[i] = contents.Tensors[name]
	}
	var metadata []string
	for _, key := range slices.Sorted(maps.Keys(contents.Metadata)) {
		metadata = append(metadata, key, contents.Metadata[key])
	}
	return save(ctx, op, to, tensors, func(nodes []*ir.Node) *run.File { return run.SafetensorsFile(names, nodes, metadata) })
}

func save(ctx context.Context, op string, to io.Writer, tensors []*Tensor, fileOf func([]*ir.Node) *run.File) error {
	r, err := runtimeOfAll(op, tensors)
	if err != nil {
		return err
	}
	var file *run.File
	var data []*Tensor
	err = doOn(ctx, r, op, func(c *call) {
		file, c.scope = fileOf(c.useAll(tensors)), nil
		data = c.give(file.Data...)
	})
	if err != nil {
		return err
	}
	defer closeAll(data)
	if _, err := to.Write(file.Header); err != nil {
		return err
	}
	for i, t := range data {
		if err := writeData(ctx, op, to, t, file.Bytes[i]); err != nil {
			return err
		}
	}
	return nil
}

// writeData writes the first bytes of t's memory, and closes t.
func writeData(ctx context.Context, op string, to io.Writer, t *Tensor, size int) error {
	var b *engine.Buffer
	if err := doOn(ctx, t.runtime, op, func(c *call) { b = c.Snapshot(c.use(t)) }); err != nil {
		return err
	}
	defer b.Dispose()
	_ = t.Close() // it never fails
	b.Retype(wgsl.U8.Type())
	const pieceBytes = 64 << 20
	room := make([]byte, min(size, pieceBytes))
	for at := 0; at < size; at += pieceBytes {
		piece := room[:min(size-at, pieceBytes)]
		if err := gpu.ReadbackInto(ctx, (*gpu.Buffer)(b), at, piece); err != nil {
			return err
		}
		if _, err := to.Write(piece); err != nil {
			return err
		}
	}
	return nil
}
