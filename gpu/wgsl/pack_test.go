package wgsl_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"reflect"
	"testing"

	"example.com/weft/gpu/wgsl"
)

const bodySource = "struct S { pos: vec3f, hit_count: u32, turn: mat2x3f, spin: i32, glow: f16 }"

type body struct {
	Pos      [3]float32
	HitCount uint32
	Turn     [6]float64
	Twist    int `wgsl:"spin"`
	Glow     wgsl.Float16
}

func TestPackAndUnpack(t *testing.T) {
	s := structS(t, bodySource)
	in := []body{{[3]float32{1, 2, 3}, 4, [6]float64{5, 6, 7, 8, 9, 10}, -1, wgsl.NewFloat16(1)}}
	f := math.Float32bits
	want, _ := binary.Append(nil, binary.LittleEndian, []uint32{
		f(1), f(2), f(3), 4, f(5), f(6), f(7), 0, f(8), f(9), f(10), 0, math.MaxUint32, 0x3C00, 0, 0,
	})
	if got, err := s.PackSlice(in); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("packed %x, %v", got, err)
	}
	asMap := map[string]any{"pos": []int{1, 2, 3}, "hit_count": 4, "turn": [][]int{{5, 6, 7}, {8, 9, 10}}, "spin": -1, "glow": true}
	if got, err := s.Pack(asMap); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("packed the map as %x, %v", got, err)
	}
	out := make([]body, 1)
	if err := s.UnpackSlice(want, out); err != nil || !reflect.DeepEqual(in, out) {
		t.Fatalf("unpacked %v, %v", out, err)
	}
}

func TestPackNamesWhatIsWrong(t *testing.T) {
	s := structS(t, "struct S { n: u32, items: array<vec2f> }")
	for want, value := range map[string]any{
		"value must be S, not nil":                      nil,
		"lacks S's member 'n'":                          map[string]any{"items": []any{}},
		"has 'm', which is no member":                   map[string]any{"n": 1, "m": 1, "items": []any{}},
		"value.n is -1, which u32 cannot hold":          map[string]any{"n": -1, "items": []any{}},
		"value.n is NaN":                                map[string]any{"n": math.NaN(), "items": []any{}},
		"value.items[0] must be vec2f, not a list of 1": map[string]any{"n": 1, "items": [][]int{{1}}},
		"value.items[0][1] must be f32, not string":     map[string]any{"n": 1, "items": [][]any{{1, "2"}}},
	} {
		_, err := s.Pack(value)
		wantProblem(t, err, wgsl.BadArgument, want)
	}
}

func FuzzPack(f *testing.F) {
	f.Add(bodySource, `{"pos":[1,2,3],"hit_count":4,"turn":[[1,2,3],[4,5,6]],"spin":-1,"glow":0.5}`)
	f.Add("struct T { @size(8) a: u32 } struct S { t: array<T, 2>, rest: array<vec3i> }", `{"t":[{"a":1},{"a":2}],"rest":[[1,2,3]]}`)
	f.Fuzz(func(t *testing.T, source, text string) {
		m, err := wgsl.Parse(source)
		var value any
		if err != nil || json.Unmarshal([]byte(text), &value) != nil {
			return
		}
		structs, _ := m.Structs()
		for _, s := range structs {
			if s.SizeWith(len(text)) > 1<<24 {
				continue
			}
			data, err := s.Pack(value)
			if err != nil {
				continue
			}
			if len(data) < s.Size {
				t.Fatalf("%s packed to %d bytes, under its size", s, len(data))
			}
			_ = s.UnpackSlice(data, make([]body, 1))
		}
	})
}
