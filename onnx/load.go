package onnx

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"

	"example.com/weft/gpu"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/onnx"
	"example.com/weft/internal/tensor/run"
	"example.com/weft/tensor"
)

// File is some bytes of known size, such as a bytes.Reader, or an io.SectionReader of an os.File.
type File interface {
	io.ReaderAt
	Size() int64
}

// watchedFile keeps a file's own error, which would otherwise pass for a fault in the model.
type watchedFile struct {
	File
	failure error
}

func (f *watchedFile) ReadAt(into []byte, start int64) (int, error) {
	count, err := f.File.ReadAt(into, start)
	if count < len(into) && !errors.Is(err, io.EOF) {
		f.failure = err
	}
	return count, err
}

// LoadOptions set up [Load].
type LoadOptions struct {
	// ExternalData has the files of weights that the model names, by those names. Nothing else is ever opened.
	ExternalData map[string]File
	// OnProgress is told how many bytes are behind, and at the end that all are.
	OnProgress func(loaded, total int64)
}

// Load reads a model, and puts its weights on the device, holding a few MiB of them at a time. It refuses a
// model that cannot run, and lists all that it lacks. If it fails, or its context ends, it frees what it has loaded.
// An error of a file itself is returned as it is.
func Load(ctx context.Context, d *gpu.Device, file File, o LoadOptions) (*Model, error) {
	const op = "loadOnnx"
	r, err := face().Runtime((*engine.Device)(d), op)
	if err != nil {
		return nil, err
	}
	files, sizes := map[string]File{"": file}, map[string]int{}
	for name, external := range o.ExternalData {
		if external == nil || name == "" {
			return nil, engine.Errorf(gpu.ErrArgument, op, "each entry of ExternalData needs a name and a file")
		}
		files[name], sizes[name] = external, int(external.Size())
	}
	if file == nil {
		return nil, engine.Errorf(gpu.ErrArgument, op, "expected a file, got nil")
	}
	m := &Model{runtime: r}
	var load *onnx.Load
	parsed := &watchedFile{File: file}
	if err := m.do(ctx, op, func(run.Call) { load = onnx.NewLoad(r, parsed, int(file.Size()), sizes) }); err != nil {
		return nil, cmp.Or(parsed.failure, err)
	}
	defer load.Dispose()
	if err := m.upload(ctx, op, load, files, o.OnProgress); err != nil {
		return nil, err
	}
	if err := m.confirm(ctx, op, load); err != nil {
		return nil, err
	}
	err = m.do(ctx, op, func(c run.Call) {
		m.model = load.Finish()
		m.weights = byName(m.model.WeightNames, c.Tensors(m.model.Weights...))
	})
	if err != nil {
		return nil, err
	}
	runtime.AddCleanup(m, (*onnx.Model).Dispose, m.model)
	return m, nil
}

func (m *Model) upload(ctx context.Context, op string, load *onnx.Load, files map[string]File, onProgress func(loaded, total int64)) error {
	var room []byte
	for {
		if onProgress != nil {
			loaded, total := load.Progress()
			onProgress(int64(loaded), int64(total))
		}
		if err := cmp.Or(ctx.Err(), m.awaitRelief(ctx, op)); err != nil {
			return err
		}
		name, start, end := load.Wanted()
		if start == end {
			return nil
		}
		if len(room) < end-start {
			room = make([]byte, end-start)
		}
		piece, file := room[:end-start], watchedFile{File: files[name]}
		if count, _ := file.ReadAt(piece, int64(start)); file.failure != nil {
			return file.failure
		} else if count < len(piece) {
			return engine.Errorf(gpu.ErrArgument, op, "the file ends at byte %d, and its Size is %d", start+count, file.Size())
		}
		if err := m.do(ctx, op, func(run.Call) { load.Put(driver.Bytes(piece)) }); err != nil {
			return err
		}
	}
}

// confirm leaves a failure to the model's runs, in a service that could not wait for its own stage.
func (m *Model) confirm(ctx context.Context, op string, load *onnx.Load) error {
	if stage, inService := m.runtime.Device().StageOf(ctx); inService && stage == engine.Downstream {
		return nil
	}
	// After a panic, the callback may come twice.
	confirmed := make(chan error, 2)
	if err := load.Confirm(op, func(err error) { confirmed <- err }); err != nil {
		return err
	}
	return await(ctx, confirmed)
}

func face() run.Face { return run.FaceOf(&tensor.Tensor{}) }
