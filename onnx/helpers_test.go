package onnx_test

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/run"
	"example.com/weft/onnx"
	"example.com/weft/tensor"
)

// rig is a test with a device of its own.
type rig struct {
	*testing.T
	*rand.Rand
	d *gpu.Device
}

func open(t *testing.T, options ...gpu.Option) rig {
	t.Helper()
	d, err := gpu.Open(t.Context(), append(options, gpu.NoAutotune())...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return rig{t, rand.New(rand.NewPCG(1, 2)), d}
}

func (r rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) fails(err error, code gpu.Code, texts ...string) {
	r.Helper()
	if !errors.Is(err, code) || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(err.Error(), text) }) {
		r.Errorf("got %v, want code %s and %q", err, code, texts)
	}
}

func (r rig) tryLoad(file []byte, external map[string][]byte) (*onnx.Model, error) {
	o := onnx.LoadOptions{ExternalData: map[string]onnx.File{}}
	for name, data := range external {
		o.ExternalData[name] = bytes.NewReader(data)
	}
	return onnx.Load(r.Context(), r.d, bytes.NewReader(file), o)
}

func (r rig) load(file []byte) *onnx.Model {
	r.Helper()
	m, err := r.tryLoad(file, nil)
	r.ok(err)
	return m
}

func (r rig) run(m *onnx.Model, inputs onnx.Inputs) map[string]*tensor.Tensor {
	r.Helper()
	outputs, err := m.Run(r.Context(), inputs)
	r.ok(err)
	return outputs
}

func (r rig) read(t *tensor.Tensor) []float64 {
	r.Helper()
	values, err := tensor.Readback[float64](r.Context(), t)
	r.ok(err)
	return values
}

func (r rig) holds(t *tensor.Tensor, want ...float64) {
	r.Helper()
	got := r.read(t)
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-4*(1+math.Abs(b)) }) {
		r.Errorf("got %v, want %v", got[:min(len(got), 20)], want[:min(len(want), 20)])
	}
}

func (r rig) noise(count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = r.Float32() - 0.5
	}
	return values
}

func (r rig) stats() gpu.Stats {
	r.Helper()
	stats, err := r.d.Stats(r.Context())
	r.ok(err)
	return stats
}

func (r rig) floats(values ...float32) *tensor.Tensor { return tensor.From(r.d, values) }

func widened[T float32 | int](values []T) []float64 {
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide
}

// closeAll skips plain numbers.
func closeAll[T any](operands map[string]T) {
	for _, operand := range operands {
		if t, isTensor := any(operand).(*tensor.Tensor); isTensor {
			_ = t.Close()
		}
	}
}

// planned counts the graphs that have been scheduled.
func (r rig) planned() int {
	runtime, err := run.FaceOf(&tensor.Tensor{}).Runtime((*engine.Device)(r.d), "test")
	r.ok(err)
	return runtime.Planned()
}

// leaksNothing is deferred by a test that closes all that it makes.
func (r rig) leaksNothing() {
	r.Helper()
	if stats := r.stats(); stats.LiveBuffers != 0 {
		r.Errorf("%d buffers of %d bytes are left", stats.LiveBuffers, stats.LiveBytes)
	}
}
