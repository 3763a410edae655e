package format

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"encoding/json"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/weft/internal/driver"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	file, err := os.ReadFile("../../tensor/testdata/python/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// found is an array with its data.
type found struct {
	*Array
	data []byte
}

// read takes any shards from the fixtures. It fails the test if the reader breaks a promise.
func read(t *testing.T, f Format, file []byte, size, pieceBytes int) (arrays []found, r *Reader, err error) {
	t.Helper()
	r = NewReader(f, size, pieceBytes, func(a *Array, offset int, piece driver.Memory) {
		if offset == 0 {
			arrays = append(arrays, found{Array: a})
		}
		last := &arrays[len(arrays)-1]
		if offset != len(last.data) || offset%16 != 0 || piece.Len() > pieceBytes {
			t.Fatalf("after %d bytes came %d at %d", len(last.data), piece.Len(), offset)
		}
		last.data = append(last.data, piece.(driver.Bytes)...)
	})
	for source := r.Next(); source != nil; source = r.Next() {
		from := open(source, file)
		for r.Wanted() > 0 {
			if r.Wanted() > max(maxHeaderBytes, pieceBytes) {
				t.Fatalf("it wants %d bytes", r.Wanted())
			}
			piece, _ := io.ReadAll(io.LimitReader(from, int64(r.Wanted())))
			if err := r.Feed(driver.Bytes(piece)); err != nil {
				return nil, r, err
			}
			if loaded, total := r.Progress(); loaded < 0 || total != Unknown && loaded > total {
				t.Fatalf("the progress is %d of %d", loaded, total)
			}
		}
	}
	for _, a := range arrays {
		count := 1
		for _, size := range a.Shape {
			count *= size
		}
		if slices.Min(append([]int{0}, a.Shape...)) < 0 || count*a.Encoding.Bytes != len(a.data) || len(a.Shape) > maxAxes+1 {
			t.Fatalf("shape %v of %+v was accepted with %d bytes", a.Shape, a.Encoding, len(a.data))
		}
		_, _ = a.Convert(slices.Clone(a.data))
	}
	return arrays, r, nil
}

func open(s *Source, file []byte) io.Reader {
	switch s.Kind {
	case WholeFile:
		return bytes.NewReader(file)
	case Shard:
		shard, _ := os.ReadFile("../../tensor/testdata/python/" + s.Name)
		return bytes.NewReader(shard)
	case DeflatedMember:
		return flate.NewReader(bytes.NewReader(file[s.Start:s.End]))
	default:
		return bytes.NewReader(file[s.Start:s.End])
	}
}

// readBothWays checks that a file gives the same whole as in pieces from a stream.
func readBothWays(t *testing.T, f Format, file []byte) []found {
	t.Helper()
	whole, _, wholeErr := read(t, f, file, len(file), 1<<20)
	pieces, _, piecesErr := read(t, f, file, Unknown, 16)
	same := func(a, b found) bool { return a.Name == b.Name && bytes.Equal(a.data, b.data) }
	if (wholeErr == nil) != (piecesErr == nil) || !slices.EqualFunc(whole, pieces, same) {
		t.Fatalf("whole it gives %v, %v, and in pieces %v, %v", whole, wholeErr, pieces, piecesErr)
	}
	return whole
}

func checkSame(t *testing.T, got, want *Array) {
	t.Helper()
	if got.Name != want.Name || got.Encoding != want.Encoding || !slices.Equal(got.Shape, want.Shape) {
		t.Fatalf("%+v came back as %+v", want, got)
	}
}

func npy(header string) []byte {
	return append(binary.LittleEndian.AppendUint32([]byte(numpyMagic+"\x02\x00"), uint32(len(header))), header+"data"...)
}

func safetensors(header string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+"data"...)
}

func FuzzReadNpy(f *testing.F) {
	for _, e := range encodings {
		f.Add(append(NpyHeader(&Array{Encoding: e, Shape: []int{2, 3}}), make([]byte, 6*e.Bytes)...))
	}
	f.Add(fixture(f, "two.npy"))
	f.Add(npy(`{'descr': '>i2', 'fortran_order': True, 'shape': (1L, 2L)}`))
	f.Add(npy(`{'descr': '<f4', 'fortran_order': False, 'shape': (4611686018427387905,)}`))
	f.Add(npy(`{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': ()}`))
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, a := range readBothWays(t, AllOfNpy, file) {
			if a.Encoding.Kind != Complex {
				checkSame(t, readBothWays(t, FirstOfNpy, append(NpyHeader(a.Array), a.data...))[0].Array, a.Array)
			}
		}
	})
}

func FuzzReadSafetensors(f *testing.F) {
	for _, header := range []string{
		`{"__metadata__":{"a":"}"},"\ud83d\ude00\n":{"dtype":"BF16","shape":[1],"data_offsets":[2,4]},"u":{"dtype":"U8","shape":[2],"data_offsets":[0,2]}}`,
		`{"a":{"dtype":"F32","shape":[],"data_offsets":[0,4]},"b":{"dtype":"F32","shape":[],"data_offsets":[0,4]}}`,
		`{"a":{"dtype":"I64","shape":[0,9223372036854775807],"data_offsets":[0,0]}}`,
		`{"a":{"dtype":"BOOL","shape":[0],"data_offsets":[4,9223372036854775807]}}`,
		`{"a":[[[[[[[[[[[[[[1`,
	} {
		f.Add(safetensors(header))
	}
	f.Add(fixture(f, "types.safetensors"))
	f.Fuzz(func(t *testing.T, file []byte) {
		bytes := 0
		for _, a := range readBothWays(t, Safetensors, file) {
			bytes += len(a.data)
		}
		if bytes > len(file) {
			t.Fatalf("a file of %d bytes gave %d", len(file), bytes)
		}
	})
}

func FuzzReadIndex(f *testing.F) {
	f.Add(string(fixture(f, "model.index.json")))
	f.Add(byteOrderMark + `{"metadata":{"total_size":-9223372036854775808},"weight_map":{"a":"../a","b":"b/c"}}`)
	f.Fuzz(func(t *testing.T, index string) {
		r := NewReader(Safetensors, Unknown, 16, func(*Array, int, driver.Memory) {})
		r.Next()
		for r.Wanted() > 0 {
			piece := index[:min(r.Wanted(), len(index))]
			if index = index[len(piece):]; r.Feed(driver.Bytes(piece)) != nil {
				return
			}
		}
		for shard := r.Next(); shard != nil; shard = r.Next() {
			if !isLocal(shard.Name) {
				t.Fatalf("the shard %q was accepted", shard.Name)
			}
		}
	})
}

func isLocal(name string) bool {
	return path.Clean("/index/"+name) == "/index/"+name && !strings.ContainsAny(name, `\:`)
}

func FuzzReadNpz(f *testing.F) {
	for _, name := range []string{"stored.npz", "compressed.npz", "piped.npz", "zip64.npz"} {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		arrays, _, _ := read(t, Npz, file, len(file), 64)
		bytes := 0
		for _, a := range arrays {
			bytes += len(a.data)
		}
		if bytes > maxInflation*len(file) {
			t.Fatalf("a file of %d bytes gave %d", len(file), bytes)
		}
	})
}

func FuzzSafetensorsNames(f *testing.F) {
	for _, name := range []string{"", "layer.0/weight", "\"\\\x00\n", "😀", `\u0041`, metadataKey} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		saved := &Array{Name: name, Encoding: F32, Shape: []int{0, 2}}
		file, err := SafetensorsHeader([]*Array{saved}, []string{name, name})
		if err != nil {
			if name != metadataKey {
				t.Fatal(err)
			}
			return
		}
		loaded, r, err := read(t, Safetensors, file, len(file), 16)
		if err != nil || !slices.Equal(r.Metadata, []string{name, name}) {
			t.Fatalf("the metadata is %q: %v", r.Metadata, err)
		}
		checkSame(t, loaded[0].Array, saved)
		var byJSON map[string]any
		if err := json.Unmarshal(file[8:], &byJSON); err != nil || utf8.ValidString(name) && byJSON[name] == nil {
			t.Fatalf("encoding/json reads %q as %v: %v", file[8:], byJSON, err)
		}
	})
}

// patched replaces a number of an archive, at some distance from the first of a kind of record.
func patched(archive []byte, magic string, distance int, number uint32) []byte {
	archive = slices.Clone(archive)
	binary.LittleEndian.PutUint32(archive[bytes.Index(archive, []byte(magic))+distance:], number)
	return archive
}

func TestRefusalsNameTheirCause(t *testing.T) {
	stored, compressed := fixture(t, "stored.npz"), fixture(t, "compressed.npz")
	index := func(weights string) []byte { return []byte(`{"weight_map": {` + weights + `}}`) }
	type refusal struct {
		format Format
		file   []byte
		want   string
	}
	refusals := []refusal{
		{FirstOfNpy, npy(`{'descr': 'BF16', 'fortran_order': False, 'shape': (2,)}`), "BF16"},
		{FirstOfNpy, npy(`{'descr': '<U32', 'fortran_order': False, 'shape': (1,)}`), "U32"},
		{FirstOfNpy, npy(`{'descr': '<V2', 'fortran_order': False, 'shape': (2,)}`), "bfloat16"},
		{FirstOfNpy, npy(`{'descr': '|O', 'fortran_order': False, 'shape': (2,)}`), "pickled"},
		{FirstOfNpy, npy(`{'descr': '<f4', 'fortran_order': 1, 'shape': (1,)}`), "fortran_order"},
		{FirstOfNpy, npy(`{'descr': '<f2', 'fortran_order': False, 'shape': (1,)}`), "goes on after"},
		{FirstOfNpy, stored, "zip archive"},
		{FirstOfNpy, fixture(t, "types.safetensors"), "is a safetensors file"},
		{Safetensors, fixture(t, "two.npy"), "an .npy file"},
		{Safetensors, safetensors(`{"a":{"dtype":"F4","shape":[8],"data_offsets":[0,4]}}`), "F4"},
		{Safetensors, []byte(`{"error": "Entry not found"}`), "Entry not found"},
		{Safetensors, index(`"a": "../model-1.safetensors"`), "own folder"},
		{Safetensors, index(`"a": "//host/model-1.safetensors"`), "own folder"},
		{Safetensors, index(`"b": "model-1.safetensors"`), "in model-1.safetensors, the index says that 'b'"},
		{Safetensors, index(`"a": "model.index.json"`), "JSON text"},
		{Npz, stored[:len(stored)-1], "cut off"},
		{Npz, bytes.ReplaceAll(stored, []byte("grid.npy"), []byte("data.pkl")), "PyTorch"},
		{Npz, bytes.ReplaceAll(stored, []byte("grid.npy"), []byte("none.npy")), "two tensors"},
		{Npz, bytes.ReplaceAll(stored, []byte("(2, 3)"), []byte("(9, 9)")), "in grid.npy, the file is cut off"},
		{Npz, patched(compressed, entryMagic, 24, 1<<31), "hold 2147483648"},
		{Npz, patched(compressed, entryMagic, 20, 300), "damaged"},
		{Npz, patched(stored, endMagic, 12, 1<<30), "damaged"},
	}
	for _, f := range []Format{Safetensors, FirstOfNpy, Npz} {
		refusals = append(refusals,
			refusal{f, nil, "empty"},
			refusal{f, []byte("Invalid username or password.\n"), `text, which starts "Invalid`},
			refusal{f, []byte("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"), "Git LFS pointer"},
			refusal{f, []byte("<!DOCTYPE html><title>Sign in</title>"), "HTML"},
			refusal{f, []byte(byteOrderMark + "\r\n\r\n        <html></html>"), "HTML"})
	}
	for _, c := range refusals {
		if _, _, err := read(t, c.format, c.file, len(c.file), 16); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %s", c.file, err, c.want)
		}
	}
}
