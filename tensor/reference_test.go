package tensor_test

import (
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/tensor"
)

// These tests run natively and in a browser, against the float64 arrays of this file.

type array struct {
	shape []int
	data  []float64
}

func sizeOf(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

// generate makes an array from a function of each element's place.
func generate(shape []int, f func(at []int) float64) array {
	a, at := array{shape, make([]float64, sizeOf(shape))}, make([]int, len(shape))
	for i := range a.data {
		for axis, rest := len(shape)-1, i; axis >= 0; axis-- {
			at[axis], rest = rest%shape[axis], rest/shape[axis]
		}
		a.data[i] = f(at)
	}
	return a
}

// at broadcasts: it ignores extra leading places, and places along axes of size 1.
func (a array) at(at ...int) float64 {
	flat := 0
	for axis, size := range a.shape {
		flat = flat*size + min(at[len(at)-len(a.shape)+axis], size-1)
	}
	return a.data[flat]
}

func replaced(list []int, i, value int) []int {
	list = slices.Clone(list)
	list[i] = value
	return list
}

func (a array) line(at []int, axis int) []float64 {
	line := make([]float64, a.shape[axis])
	for i := range line {
		line[i] = a.at(replaced(at, axis, i)...)
	}
	return line
}

// alongAxis replaces each line along an axis by f's result, which has size elements.
func (a array) alongAxis(axis, size int, f func([]float64) []float64) array {
	var lines [][]float64
	starts := generate(replaced(a.shape, axis, 1), func(at []int) float64 {
		lines = append(lines, f(a.line(at, axis)))
		return float64(len(lines) - 1)
	})
	return generate(replaced(a.shape, axis, size), func(at []int) float64 { return lines[int(starts.at(at...))][at[axis]] })
}

func (a array) fold(axis int, f func([]float64) float64) array {
	folded := a.alongAxis(axis, 1, func(line []float64) []float64 { return []float64{f(line)} })
	return array{slices.Delete(folded.shape, axis, axis+1), folded.data}
}

func (a array) apply(f func(float64) float64) array {
	return generate(a.shape, func(at []int) float64 { return f(a.at(at...)) })
}

func (a array) transposed(order ...int) array {
	shape := make([]int, len(order))
	for i, axis := range order {
		shape[i] = a.shape[axis]
	}
	return generate(shape, func(at []int) float64 {
		from := make([]int, len(at))
		for i, axis := range order {
			from[axis] = at[i]
		}
		return a.at(from...)
	})
}

func vector(data ...float64) array { return array{[]int{len(data)}, data} }
func scalar(value float64) array   { return array{nil, []float64{value}} }

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// rig is a device and a seeded generator, with helpers that fail the test.
type rig struct {
	*testing.T
	*rand.Rand
	device *gpu.Device
}

func open(t *testing.T, options ...gpu.Option) rig {
	t.Helper()
	d, err := gpu.Open(t.Context(), append(options, gpu.NoAutotune())...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	if *gpuKernels {
		(*engine.Device)(d).Info().CPU = false
	}
	if *smallGPU {
		info := (*engine.Device)(d).Info()
		info.Software = false
		info.Limits.MaxComputeInvocationsPerWorkgroup, info.Limits.MaxComputeWorkgroupSizeX = 128, 128
		info.Limits.MaxComputeWorkgroupStorageSize, info.Limits.MaxStorageBuffersPerShaderStage = 16384, 8
	}
	return rig{t, rand.New(rand.NewPCG(1, 2)), d}
}

var gpuKernels = flag.Bool("gpu-kernels", false, "give the CPU device the kernels of a GPU, for its checker")

var smallGPU = flag.Bool("small-gpu", false, "choose the kernels for a GPU at the limits of WebGPU's compatibility mode")

// onCPU reports whether the kernels are those for the CPU device.
func (r rig) onCPU() bool { return (*engine.Device)(r.device).Info().CPU }

func (r rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) fails(err error, code gpu.Code, texts ...string) {
	r.Helper()
	if !errors.Is(err, code) {
		r.Fatalf("got %v, want code %s", err, code)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			r.Errorf("%q lacks %q", err, text)
		}
	}
}

func (r rig) stats() gpu.Stats {
	stats, err := r.device.Stats(r.Context())
	r.ok(err)
	return stats
}

// random has values from -1 to 1 that f32 holds exactly.
func (r rig) random(shape ...int) array {
	return generate(shape, func([]int) float64 { return float64(2*r.Float32() - 1) })
}

func (r rig) integers(low, high int, shape ...int) array {
	return generate(shape, func([]int) float64 { return float64(low + r.IntN(high-low+1)) })
}

func convert[T float32 | int32 | uint32](data []float64) []T {
	converted := make([]T, len(data))
	for i, value := range data {
		converted[i] = T(value)
	}
	return converted
}

func (r rig) of(a array) *tensor.Tensor {
	flat := tensor.From(r.device, convert[float32](a.data))
	defer func() { _ = flat.Close() }()
	return flat.Reshape(a.shape...)
}

func (r rig) signed(a array) *tensor.Tensor {
	return tensor.From(r.device, convert[int32](a.data)).Reshape(a.shape...)
}

func (r rig) unsigned(a array) *tensor.Tensor {
	return tensor.From(r.device, convert[uint32](a.data)).Reshape(a.shape...)
}

func (r rig) read(t *tensor.Tensor) array {
	r.Helper()
	data, err := tensor.Readback[float64](r.Context(), t)
	r.ok(err)
	return array{t.Shape(), data}
}

// within allows an error of tolerance times the greater of floor and the wanted value.
func (r rig) within(name string, t *tensor.Tensor, want array, tolerance, floor float64) {
	r.Helper()
	got := r.read(t)
	if !slices.Equal(got.shape, want.shape) {
		r.Errorf("%s: got shape %v, want %v", name, got.shape, want.shape)
		return
	}
	for i, w := range want.data {
		if t.DType() == tensor.F32 {
			w = float64(float32(w))
		}
		g := got.data[i]
		if g != w && (!math.IsNaN(g) || !math.IsNaN(w)) && (math.IsInf(w, 0) || !(math.Abs(g-w) <= tolerance*max(floor, math.Abs(w)))) {
			r.Errorf("%s %v: element %d is %v, want %v", name, want.shape, i, g, w)
			return
		}
	}
}

func (r rig) near(name string, t *tensor.Tensor, want array) {
	r.Helper()
	r.within(name, t, want, 1e-4, 1)
}

func (r rig) exact(name string, t *tensor.Tensor, want array) {
	r.Helper()
	r.within(name, t, want, 0, 0)
}

// kernels returns how many dispatches it takes to compute t.
func (r rig) kernels(t *tensor.Tensor) int {
	before := r.stats().Dispatches
	r.ok(tensor.Evaluate(r.Context(), t))
	return r.stats().Dispatches - before
}
