package tensor_test

import (
	"embed"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// These were written by a released version. They are embedded because a test in a browser has no files.
//
//go:embed testdata/stored
var storedFiles embed.FS

func (r rig) storedFile(name string) []byte {
	r.Helper()
	contents, err := storedFiles.ReadFile("testdata/stored/" + name)
	r.ok(err)
	return contents
}

func TestStoredTensorFiles(t *testing.T) {
	r := open(t)
	// The values are text, because JSON has no NaN or infinity.
	var saved map[string]struct {
		DType  string
		Shape  []int
		Values []string
	}
	r.ok(json.Unmarshal(r.storedFile("values.json"), &saved))
	named, err := tensor.LoadSafetensors(r.device, r.storedFile("all.safetensors"))
	r.ok(err)
	if len(named) != len(saved) {
		t.Fatalf("got %d tensors, want %d", len(named), len(saved))
	}
	for name, one := range saved {
		want := array{shape: one.Shape}
		for _, text := range one.Values {
			value, err := strconv.ParseFloat(text, 64)
			r.ok(err)
			want.data = append(want.data, value)
		}
		if one.DType == "f16" && !slices.Contains(r.device.Info().Features, "shader-f16") {
			one.DType = "f32"
		}
		for _, got := range []*tensor.Tensor{named[name], tensor.LoadNpy(r.device, r.storedFile(name+".npy"))} {
			r.exact(name, got, want)
			if got.DType().String() != one.DType {
				t.Errorf("%s loaded as %s, want %s", name, got.DType(), one.DType)
			}
		}
	}
}

func TestStoredTuningSurvivesASave(t *testing.T) {
	r := rig{T: t}
	old := string(r.storedFile("tuning-1.txt"))
	readStore := r.replaceTuningStore(old)
	d, err := gpu.Open(t.Context())
	r.ok(err)
	defer func() { r.ok(d.Close()) }()
	r.device = d

	const n = 1 << 21
	count := func() *tensor.Tensor { return tensor.Arange(d, tensor.I32, 0, n, 1) }
	r.exact("work that the store has results for", count().Mod(3).Sum(), scalar(n-1))
	r.ok(tensor.Tune(t.Context(), d, func() error { return tensor.Evaluate(t.Context(), count().Mul(5)) }))
	for deadline := time.Now().Add(time.Minute); readStore() == old; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the new result was not saved")
		}
	}
	_, entries, _ := strings.Cut(old, "\n")
	for entry := range strings.Lines(entries) {
		if saved := readStore(); !strings.Contains(saved, "\n"+entry) {
			t.Errorf("%q is missing from %q", entry, saved)
		}
	}
}
