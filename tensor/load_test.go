package tensor_test

import (
	"bytes"
	"context"
	"embed"
	endian "encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

//go:embed testdata/python
var pythonFiles embed.FS

func (r rig) pythonFile(name string) []byte {
	r.Helper()
	contents, err := pythonFiles.ReadFile("testdata/python/" + name)
	r.ok(err)
	return contents
}

// These are as testdata/python/make.py has them.
var (
	fileGrid  = array{[]int{2, 3}, []float64{1, -2, 3, -4, 5, -6}}
	filePairs = array{[]int{2, 3, 2}, []float64{1, 0.5, -2, 0.5, 3, 0.5, -4, 0.5, 5, 0.5, -6, 0.5}}
)

// watch returns options that check the progress, and a function that checks where that has ended.
func (r rig) watch() (o tensor.ReadOptions, ended func(size int)) {
	var last, lastTotal int64
	o.OnProgress = func(loaded, total int64) {
		if loaded < last || loaded > total {
			r.Errorf("after %d bytes came %d of %d", last, loaded, total)
		}
		last, lastTotal = loaded, total
	}
	return o, func(size int) {
		r.Helper()
		if last != int64(size) || lastTotal != last {
			r.Errorf("the progress ended at %d of %d, want %d", last, lastTotal, size)
		}
	}
}

func TestSafetensorsOfEveryTypeLoadAndSave(t *testing.T) {
	r := open(t)
	file := r.pythonFile("types.safetensors")
	options, ended := r.watch()
	first, err := tensor.ReadSafetensors(t.Context(), r.device, iotest.OneByteReader(bytes.NewReader(file)), options)
	r.ok(err)
	ended(len(file))
	var saved bytes.Buffer
	r.ok(tensor.WriteSafetensors(t.Context(), &saved, first))
	r.checkSavedTypes(saved.Bytes(), map[string]string{
		"signed.bf16": "BF16", "signed.f16": "F16", "signed.e4m3": "F8_E4M3", "signed.e5m2": "F8_E5M2", "signed.f32": "F32", "signed.f64": "F32",
		"signed.i8": "I8", "signed.i16": "I16", "signed.i64": "I32", "u8": "U8", "u16": "U16", "complex": "F32",
	})
	second, err := tensor.ReadSafetensors(t.Context(), r.device, &saved, tensor.ReadOptions{})
	r.ok(err)

	others := map[string]array{"u8": vector(0, 7, 255), "u16": vector(65535), "complex": filePairs}
	for _, got := range []tensor.Safetensors{first, second} {
		if !maps.Equal(got.Metadata, map[string]string{"format": "np", "note": `é "😀"`}) || len(got.Tensors) != 12 {
			t.Errorf("got %d tensors, and the metadata %q", len(got.Tensors), got.Metadata)
		}
		for name, x := range got.Tensors {
			want, other := others[name]
			if !other {
				want = fileGrid
			}
			r.exact(name, x, want)
		}
	}
}

// checkSavedTypes also checks that each tensor is aligned in the file.
func (r rig) checkSavedTypes(file []byte, want map[string]string) {
	r.Helper()
	var header map[string]struct {
		DType   string
		Shape   []int
		Offsets [2]int `json:"data_offsets"`
	}
	start := 8 + int(endian.LittleEndian.Uint64(file))
	r.ok(json.Unmarshal(file[8:start], &header))
	for name, dtype := range want {
		entry := header[name]
		if size := (entry.Offsets[1] - entry.Offsets[0]) / sizeOf(entry.Shape); entry.DType != dtype || (start+entry.Offsets[0])%size != 0 {
			r.Errorf("%s is %+v, want %s", name, entry, dtype)
		}
	}
}

func TestWhatNoFileCanPackIsSavedAsValues(t *testing.T) {
	r := open(t)
	buffer, err := gpu.Upload(t.Context(), r.device, []int8{1, -2, 3, -4, 5, -6})
	r.ok(err)
	packed := tensor.FromBuffer(buffer, 2, 3)
	named := map[string]*T{"plain": packed, "view": packed.Transpose(), "quantized": r.of(r.random(3, 16)).Quantize(4, 8)}
	file, err := tensor.SaveSafetensors(t.Context(), named)
	r.ok(err)
	r.checkSavedTypes(file, map[string]string{"plain": "I8", "view": "I32", "quantized": "F32"})
	loaded, err := tensor.LoadSafetensors(r.device, file)
	r.ok(err)
	for name, want := range named {
		single, err := tensor.SaveNpy(t.Context(), want)
		r.ok(err)
		r.exact(name, loaded[name], r.read(want))
		r.exact(name+".npy", tensor.LoadNpy(r.device, single), r.read(want))
	}
}

func TestShards(t *testing.T) {
	r := open(t)
	options, ended := r.watch()
	got, err := tensor.ReadSafetensorsFS(t.Context(), r.device, pythonFiles, "testdata/python/model.index.json", options)
	r.ok(err)
	index, firstShard := r.pythonFile("model.index.json"), r.pythonFile("model-1.safetensors")
	ended(len(index) + len(firstShard) + len(r.pythonFile("model-2.safetensors")))
	r.exact("a", got.Tensors["a"], fileGrid)
	r.exact("b", got.Tensors["b"], fileGrid)

	before := r.stats().LiveBytes
	_, err = tensor.ReadSafetensorsFS(t.Context(), r.device, fstest.MapFS{"index": {Data: index}, "model-1.safetensors": {Data: firstShard}}, "index", tensor.ReadOptions{})
	if !errors.Is(err, fs.ErrNotExist) || r.stats().LiveBytes != before {
		t.Errorf("without a shard: %v, and %d bytes are live, want %d", err, r.stats().LiveBytes, before)
	}
	// The collector would otherwise free some of the bytes that were counted.
	runtime.KeepAlive(got)
	_, err = tensor.ReadSafetensors(t.Context(), r.device, bytes.NewReader(index), tensor.ReadOptions{})
	r.fails(err, gpu.ErrArgument, "ReadSafetensorsFS")
	_, err = tensor.LoadSafetensors(r.device, index)
	r.fails(err, gpu.ErrArgument, "index of shards")
}

func TestNumpysFiles(t *testing.T) {
	r := open(t)
	two := r.pythonFile("two.npy")
	r.exact("the first", tensor.LoadNpy(r.device, two), filePairs)
	all, err := tensor.ReadNpy(t.Context(), r.device, bytes.NewReader(two), tensor.ReadOptions{})
	r.ok(err)
	r.exact("the second", all[1], fileGrid)

	for _, name := range []string{"stored.npz", "compressed.npz", "piped.npz", "zip64.npz"} {
		file := r.pythonFile(name)
		options, ended := r.watch()
		got, err := tensor.ReadNpz(t.Context(), r.device, bytes.NewReader(file), int64(len(file)), options)
		r.ok(err)
		ended(len(file))
		r.exact(name, got["grid"], fileGrid)
		r.exact(name, got["layer.pairs"], filePairs)
		r.exact(name, got["none"], array{shape: []int{0, 2}})
	}
	damaged := bytes.Replace(r.pythonFile("stored.npz"), []byte{5, 0, 0, 0, 0, 0, 0, 0}, []byte{6, 0, 0, 0, 0, 0, 0, 0}, 1)
	_, err = tensor.ReadNpz(t.Context(), r.device, bytes.NewReader(damaged), int64(len(damaged)), tensor.ReadOptions{})
	r.fails(err, gpu.ErrArgument, "grid.npy", "checksum")
}

func TestALoadOfSeveralPieces(t *testing.T) {
	r := open(t)
	const bytesCount, wideCount = 5<<20 + 1, 600_000
	data := make([]byte, bytesCount, bytesCount+8*wideCount)
	data[4<<20], data[bytesCount-1] = 3, 7
	for i := range wideCount {
		data = endian.LittleEndian.AppendUint64(data, uint64(i))
	}
	file := safetensors(`{"bytes":{"dtype":"U8","shape":[5242881],"data_offsets":[0,5242881]},
		"wide":{"dtype":"I64","shape":[600000],"data_offsets":[5242881,10042881]}}`, data)
	read := func(ctx context.Context, from io.Reader, o tensor.ReadOptions) (map[string]*T, error) {
		got, err := tensor.ReadSafetensors(ctx, r.device, from, o)
		return got.Tensors, err
	}

	ctx, cancel := context.WithCancel(t.Context())
	_, cancelled := read(ctx, bytes.NewReader(file), tensor.ReadOptions{OnProgress: func(int64, int64) { cancel() }})
	_, cutOff := read(t.Context(), bytes.NewReader(file[:len(file)-1]), tensor.ReadOptions{})
	_, broken := read(t.Context(), io.MultiReader(bytes.NewReader(file[:6<<20]), iotest.ErrReader(iotest.ErrTimeout)), tensor.ReadOptions{})
	r.fails(cutOff, gpu.ErrArgument, "cut off", "'wide'")
	if live := r.stats().LiveBytes; !errors.Is(cancelled, context.Canceled) || !errors.Is(broken, iotest.ErrTimeout) || live != 0 {
		t.Errorf("got %v and %v, and %d bytes are live", cancelled, broken, live)
	}

	got, err := read(t.Context(), bytes.NewReader(file), tensor.ReadOptions{})
	r.ok(err)
	if live := r.stats().LiveBytes; live > bytesCount+3+4*wideCount {
		t.Errorf("%d bytes are live", live)
	}
	r.exact("bytes", got["bytes"].Gather(r.signed(vector(0, 4<<20, -1)), 0), vector(0, 3, 7))
	wide, err := tensor.Readback[int32](t.Context(), got["wide"])
	if r.ok(err); !slices.IsSorted(wide) || wide[wideCount-1] != wideCount-1 || len(slices.Compact(wide)) != wideCount {
		t.Error("the wide integers are not those of the file")
	}
}
