package tensor

import (
	"cmp"
	"compress/flate"
	"context"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"io/fs"
	"path"

	"example.com/weft/gpu"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/format"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
)

// LoadNpy reads the first array of a file of NumPy's save. Wider and narrower numbers become 32-bit ones,
// and the narrower ones stay packed. An integer that does not fit is an error. Complex numbers get a last axis of 2.
func LoadNpy(d *gpu.Device, file []byte) *Tensor {
	return create(d, "loadNpy", func(c *call) *ir.Node { return c.LoadBytes(format.FirstOfNpy, driver.Bytes(file)).Tensors[0] })
}

// LoadSafetensors reads a safetensors file, converting as LoadNpy does.
func LoadSafetensors(d *gpu.Device, file []byte) (tensors map[string]*Tensor, err error) {
	const op = "loadSafetensors"
	r, err := runtimeOf(d, op)
	if err != nil {
		return nil, err
	}
	err = do(r, op, func(c *call) { tensors = c.giveLoaded(c.LoadBytes(format.Safetensors, driver.Bytes(file))).byName() })
	return tensors, err
}

// ReadOptions set up the functions that read a file in pieces. Those hold a few MiB of it at a time.
// If one fails, or its context ends, it frees what it has loaded. An error of the file itself is returned as it is.
type ReadOptions struct {
	// OnProgress is told how many bytes are behind, and at the end that all are. total is -1 while it is unknown.
	OnProgress func(loaded, total int64)
}

// Safetensors is what a safetensors file holds.
type Safetensors struct {
	Tensors  map[string]*Tensor
	Metadata map[string]string
}

// ReadSafetensors is [LoadSafetensors] in pieces.
func ReadSafetensors(ctx context.Context, d *gpu.Device, file io.Reader, o ReadOptions) (Safetensors, error) {
	got, err := reading{op: "readSafetensors", format: format.Safetensors, size: format.Unknown, whole: file}.run(ctx, d, o)
	return got.safetensors(), err
}

// ReadSafetensorsFS is [ReadSafetensors] for a file that may also be an index, whose shards are beside it.
func ReadSafetensorsFS(ctx context.Context, d *gpu.Device, files fs.FS, name string, o ReadOptions) (Safetensors, error) {
	const op = "readSafetensors"
	if files == nil {
		return Safetensors{}, engine.Errorf(gpu.ErrArgument, op, "expected a file system, got nil")
	}
	file, err := files.Open(name)
	if err != nil {
		return Safetensors{}, err
	}
	defer func() { _ = file.Close() }() // it was only read
	g := reading{op: op, format: format.Safetensors, size: format.Unknown, whole: file, files: files, folder: path.Dir(name)}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		g.size = int(info.Size())
	}
	got, err := g.run(ctx, d, o)
	return got.safetensors(), err
}

// ReadNpy is [LoadNpy] in pieces, for all the arrays that NumPy's save has written to one file.
func ReadNpy(ctx context.Context, d *gpu.Device, file io.Reader, o ReadOptions) ([]*Tensor, error) {
	got, err := reading{op: "readNpy", format: format.AllOfNpy, size: format.Unknown, whole: file}.run(ctx, d, o)
	return got.tensors, err
}

// ReadNpz reads a file of NumPy's savez or savez_compressed, converting as [LoadNpy] does.
func ReadNpz(ctx context.Context, d *gpu.Device, file io.ReaderAt, size int64, o ReadOptions) (map[string]*Tensor, error) {
	const op = "readNpz"
	if size < 0 {
		return nil, engine.Errorf(gpu.ErrArgument, op, "an archive is read from its end, so its size must be known")
	}
	got, err := reading{op: op, format: format.Npz, size: int(size), archive: file}.run(ctx, d, o)
	return got.byName(), err
}

// loaded is what a file held. Its zero value stands for a failure.
type loaded struct {
	tensors         []*Tensor
	names, metadata []string
}

func (c *call) giveLoaded(l *run.Load) loaded {
	return loaded{tensors: c.give(l.Tensors...), names: l.Names, metadata: l.Metadata}
}

func (l loaded) byName() map[string]*Tensor {
	if l.tensors == nil {
		return nil
	}
	named := map[string]*Tensor{}
	for i, t := range l.tensors {
		named[l.names[i]] = t
	}
	return named
}

func (l loaded) safetensors() Safetensors {
	s := Safetensors{Tensors: l.byName()}
	if len(l.metadata) > 0 {
		s.Metadata = map[string]string{}
	}
	for i := 0; i < len(l.metadata); i += 2 {
		s.Metadata[l.metadata[i]] = l.metadata[i+1]
	}
	return s
}

// reading says where the bytes of a load are.
type reading struct {
	op     string
	format format.Format
	size   int
	// One of these is set.
	whole   io.Reader
	archive io.ReaderAt
	// files, if set, has the shards of an index in a folder.
	files  fs.FS
	folder string
}

func (g reading) run(ctx context.Context, d *gpu.Device, o ReadOptions) (got loaded, err error) {
	r, err := runtimeOf(d, g.op)
	if err != nil {
		return loaded{}, err
	}
	if g.whole == nil && g.archive == nil {
		return loaded{}, engine.Errorf(gpu.ErrArgument, g.op, "expected a file, got nil")
	}
	f := feeder{op: g.op, runtime: r, load: r.NewLoad(g.format, g.size), onProgress: o.OnProgress}
	if f.onProgress == nil {
		f.onProgress = func(int64, int64) {}
	}
	defer f.load.Dispose()
	for source := f.load.Next(); source != nil; source = f.load.Next() {
		opened, err := g.open(source)
		if err != nil {
			return loaded{}, err
		}
		err = f.feed(ctx, opened)
		_ = opened.Close() // it was only read
		if err != nil {
			return loaded{}, err
		}
	}
	f.onProgress(f.size, f.size)
	if err := ctx.Err(); err != nil {
		return loaded{}, err
	}
	err = do(r, g.op, func(c *call) { got = c.giveLoaded(f.load) })
	return got, err
}

func (g reading) open(s *format.Source) (io.ReadCloser, error) {
	switch {
	case s.Kind == format.WholeFile:
		return io.NopCloser(g.whole), nil
	case s.Kind == format.Shard && g.files == nil:
		return nil, engine.Errorf(gpu.ErrArgument, g.op, "the file is an index of shards: use ReadSafetensorsFS")
	case s.Kind == format.Shard:
		return g.files.Open(path.Join(g.folder, s.Name))
	}
	part := io.NopCloser(io.NewSectionReader(g.archive, int64(s.Start), int64(s.End-s.Start)))
	if s.Kind == format.Range {
		return part, nil
	}
	if s.Kind == format.DeflatedMember {
		part = flate.NewReader(part)
	}
	return &member{ReadCloser: part, source: s, checksum: crc32.NewIEEE(), op: g.op}, nil
}

// member reads a member of an archive, and fails at its end unless it had its size and its checksum.
type member struct {
	io.ReadCloser
	op       string
	source   *format.Source
	checksum hash.Hash32
	size     int
}

func (m *member) Read(into []byte) (int, error) {
	n, err := m.ReadCloser.Read(into)
	m.size += n
	_, _ = m.checksum.Write(into[:n]) // it never fails
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	wrongAtEnd := errors.Is(err, io.EOF) && (m.size != m.source.Size || m.checksum.Sum32() != m.source.Checksum)
	if corrupt || wrongAtEnd || errors.Is(err, io.ErrUnexpectedEOF) {
		return 0, engine.Errorf(gpu.ErrArgument, m.op, "the archive is damaged: %s lacks its size or its checksum", m.source.Name)
	}
	return n, err
}

// feeder gives a load the pieces that it wants.
type feeder struct {
	op         string
	runtime    *run.Runtime
	load       *run.Load
	onProgress func(loaded, total int64)
	room       []byte
	// size is the most that is known of the size of all the files.
	size int64
}

func (f *feeder) feed(ctx context.Context, from io.Reader) error {
	for f.load.Wanted() > 0 {
		if err := cmp.Or(ctx.Err(), f.runtime.AwaitRelief(ctx, f.op)); err != nil {
			return err
		}
		if len(f.room) < f.load.Wanted() {
			f.room = make([]byte, f.load.Wanted())
		}
		n, err := io.ReadFull(from, f.room[:f.load.Wanted()])
		// The load says what it means if the file has ended. Without any bytes, an unexpected end is the file's own error.
		ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) && n > 0
		if err != nil && !ended {
			return err
		}
		var tookData bool
		if err := doOn(ctx, f.runtime, f.op, func(*call) { tookData = f.load.Put(driver.Bytes(f.room[:n])) }); err != nil {
			return err
		}
		loaded, total := f.load.Progress()
		f.size = int64(max(loaded, total))
		if tookData {
			f.onProgress(int64(loaded), int64(total))
		}
	}
	return nil
}
