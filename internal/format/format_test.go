package format

import (
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/weft/internal/driver"
)

// checkArray reads every value, which is safe only if the shape and the data agree.
func checkArray(t *testing.T, a Array) {
	t.Helper()
	count := 1
	for _, size := range a.Shape {
		if size < 0 {
			t.Fatalf("shape %v was accepted", a.Shape)
		}
		count *= size
	}
	if count*a.Encoding.Bytes != a.Data.Len() || len(a.Shape) > maxAxes {
		t.Fatalf("shape %v of %s was accepted with %d bytes", a.Shape, a.Encoding.safetensors, a.Data.Len())
	}
	next := a.Values()
	for range count {
		next()
	}
}

func checkSame(t *testing.T, got, want Array) {
	t.Helper()
	if got.Name != want.Name || got.Encoding != want.Encoding || !slices.Equal(got.Shape, want.Shape) {
		t.Fatalf("%+v came back as %+v", want, got)
	}
}

func FuzzReadNpy(f *testing.F) {
	for _, e := range encodings {
		f.Add(append(NpyHeader(Array{Encoding: e, Shape: []int{2, 3}}), make([]byte, 6*e.Bytes)...))
	}
	for _, header := range []string{
		`{'descr': '>i2', 'fortran_order': True, 'shape': (1L, 2L)}`,
		`{'descr': '<f4', 'fortran_order': False, 'shape': (4611686018427387905,)}`,
		`{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': ()}`,
		`{'descr': 'BF16', 'fortran_order': False, 'shape': (2,)}`,
	} {
		prefix := binary.LittleEndian.AppendUint32([]byte(numpyMagic+"\x02\x00"), uint32(len(header)))
		f.Add(append(prefix, header+"data"...))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		a, err := ReadNpy(driver.Bytes(file))
		if err != nil {
			return
		}
		checkArray(t, a)
		again, err := ReadNpy(driver.Bytes(append(NpyHeader(a), make([]byte, a.Data.Len())...)))
		if err != nil {
			t.Fatal(err)
		}
		checkSame(t, again, a)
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
		f.Add(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+"data"...))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		arrays, err := ReadSafetensors(driver.Bytes(file))
		if err != nil {
			return
		}
		bytes := 0
		for _, a := range arrays {
			checkArray(t, a)
			bytes += a.Data.Len()
		}
		if bytes > len(file) {
			t.Fatalf("a file of %d bytes gave %d", len(file), bytes)
		}
	})
}

func FuzzSafetensorsNames(f *testing.F) {
	for _, name := range []string{"", "layer.0/weight", "\"\\\x00\n", "😀", `\u0041`, metadataKey} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		saved := Array{Name: name, Encoding: F32, Shape: []int{0, 2}}
		file, err := SafetensorsHeader([]Array{saved})
		if err != nil {
			if name != metadataKey {
				t.Fatal(err)
			}
			return
		}
		loaded, err := ReadSafetensors(driver.Bytes(file))
		if err != nil {
			t.Fatal(err)
		}
		checkSame(t, loaded[0], saved)
		var byJSON map[string]any
		if err := json.Unmarshal(file[8:], &byJSON); err != nil || utf8.ValidString(name) && byJSON[name] == nil {
			t.Fatalf("encoding/json reads %q as %v: %v", file[8:], byJSON, err)
		}
	})
}

func TestNpyRefusesWhatItCannotTell(t *testing.T) {
	for want, header := range map[string]string{
		"BF16":          `{'descr': 'BF16', 'fortran_order': False, 'shape': (2,)}`,
		"U32":           `{'descr': '<U32', 'fortran_order': False, 'shape': (1,)}`,
		"fortran_order": `{'descr': '<f4', 'fortran_order': 1, 'shape': (1,)}`,
	} {
		prefix := binary.LittleEndian.AppendUint16([]byte(numpyMagic+"\x01\x00"), uint16(len(header)))
		if _, err := ReadNpy(driver.Bytes(append(prefix, header+"data"...))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", header, err)
		}
	}
}
