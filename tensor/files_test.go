package tensor_test

import (
	endian "encoding/binary"
	"encoding/json"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

func npy(header string, order endian.ByteOrder, data any) []byte {
	file := append(endian.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...)
	file, _ = endian.Append(file, order, data)
	return file
}

func safetensors(header string, data any) []byte {
	file, _ := endian.Append(append(endian.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), endian.LittleEndian, data)
	return file
}

func TestLoadNpy(t *testing.T) {
	r := open(t)
	load := func(descr, rest string, order endian.ByteOrder, data any) *T {
		return tensor.LoadNpy(r.device, npy("{'descr': '"+descr+"', 'fortran_order': "+rest+", }  \n", order, data))
	}
	r.exact("f8 in Fortran order", load("<f8", "True, 'shape': (2, 3)", endian.LittleEndian, []float64{1, 4, 2, 5, 3, 6}), array{[]int{2, 3}, []float64{1, 2, 3, 4, 5, 6}})
	r.exact("big-endian", load(">i2", "False, 'shape': (2,)", endian.BigEndian, []int16{-2, 300}), vector(-2, 300))
	r.exact("no axes", load("<i8", "False, 'shape': ()", endian.LittleEndian, int64(-7)), scalar(-7))
	r.exact("half", load("<f2", "False, 'shape': (1,)", endian.LittleEndian, uint16(0x3E00)), vector(1.5))
	before := r.stats().LiveBytes
	r.fails(load("<i8", "False, 'shape': ()", endian.LittleEndian, int64(1)<<40).Err(), gpu.ErrArgument, "does not fit i32")
	r.fails(load("<f4", "False, 'shape': (1000000000,)", endian.LittleEndian, float32(1)).Err(), gpu.ErrArgument, "cut off", "4000000000")
	r.fails(load("<f4", "False, 'shape': (-1,)", endian.LittleEndian, float32(1)).Err(), gpu.ErrArgument, "whole numbers")
	r.fails(load("<M8[s]", "False, 'shape': ()", endian.LittleEndian, uint64(0)).Err(), gpu.ErrArgument, "M8")
	if r.stats().LiveBytes > before {
		t.Error("a refused file kept memory")
	}
}

func TestLoadSafetensors(t *testing.T) {
	r := open(t)
	loaded, err := tensor.LoadSafetensors(r.device, safetensors(`{"__metadata__":{"a":"}"},
		"\ud83d\ude00\n":{"dtype":"BF16","shape":[1],"data_offsets":[2,4]},"u":{"dtype":"U8","shape":[2],"data_offsets":[0,2]}}`, []uint16{0x0201, 0xC020}))
	r.ok(err)
	r.exact("bf16", loaded["😀\n"], vector(-2.5))
	r.exact("u8", loaded["u"], vector(1, 2))
	for want, file := range map[string][]byte{
		"its header would need": append(endian.LittleEndian.AppendUint64(nil, 1<<62), "{}"...),
		"needs 4000000000":      safetensors(`{"a":{"dtype":"F32","shape":[1000000000],"data_offsets":[0,4000000000]}}`, float32(1)),
		"does not start where":  safetensors(`{"a":{"dtype":"F32","shape":[],"data_offsets":[0,4]},"b":{"dtype":"F32","shape":[],"data_offsets":[0,4]}}`, float32(1)),
		"damaged":               safetensors(`{"a":[[[[[[[[[[[[[[1`, float32(1)),
	} {
		_, err := tensor.LoadSafetensors(r.device, file)
		r.fails(err, gpu.ErrArgument, want)
	}
}

func TestSavedFilesLoadAndNoPartOfOneDoes(t *testing.T) {
	r := open(t)
	a := r.random(3, 2)
	named := map[string]*T{`"w"`: r.of(a).Transpose(), "flags": r.of(vector(1, 0, 0, 1, 1)).Cast(tensor.Bool), "n": r.signed(scalar(-3)), "none": r.of(vector())}
	file, err := tensor.SaveSafetensors(t.Context(), named)
	r.ok(err)
	if size := endian.LittleEndian.Uint64(file); size%8 != 0 || !json.Valid(file[8:8+size]) {
		t.Fatalf("the header is %q", file[8:8+size])
	}
	loaded, err := tensor.LoadSafetensors(r.device, file)
	r.ok(err)
	for name, want := range named {
		single, err := tensor.SaveNpy(t.Context(), want)
		r.ok(err)
		for _, got := range []*T{loaded[name], tensor.LoadNpy(r.device, single)} {
			if r.exact(name, got, r.read(want)); got.DType() != want.DType() {
				t.Errorf("%s came back as %s", name, got.DType())
			}
		}
		for n := range single {
			r.fails(tensor.LoadNpy(r.device, single[:n]).Err(), gpu.ErrArgument)
		}
	}
	for n := range file {
		_, err := tensor.LoadSafetensors(r.device, file[:n])
		r.fails(err, gpu.ErrArgument)
	}
}
