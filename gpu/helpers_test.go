package gpu_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"example.com/weft/gpu"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/driver/fake"
)

// The tests of this package are the conformance suite: they run natively and in a browser.

const scaleSource = `
	struct Params { factor: f32 }
	@group(0) @binding(0) var<storage, read> x: array<f32>;
	@group(0) @binding(1) var<storage, read_write> y: array<f32>;
	@group(0) @binding(2) var<uniform> params: Params;
	@compute @workgroup_size(64)
	fn main(@builtin(global_invocation_id) id: vec3u) { y[id.x] = x[id.x] * params.factor; }`

type params struct{ Factor float32 }

// rig is a device with helpers that fail the test.
type rig struct {
	*testing.T
	*gpu.Device
}

func open(t *testing.T, options ...gpu.Option) rig {
	t.Helper()
	d, err := gpu.Open(t.Context(), options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return rig{t, d}
}

func through(f *fake.Device) gpu.Option {
	return gpu.Through(func(inner driver.Device) (driver.Device, error) {
		f.Device = inner
		return f, nil
	})
}

func (r rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) fails(err error, code gpu.Code, texts ...string) {
	r.Helper()
	var typed *gpu.Error
	if !errors.Is(err, code) || !errors.As(err, &typed) || typed.Op == "" {
		r.Fatalf("got %v, want code %s", err, code)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			r.Errorf("%q lacks %q", err, text)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func (r rig) compile(source string, options ...gpu.CompileOption) *gpu.Kernel {
	r.Helper()
	k, err := r.Compile(r.Context(), source, options...)
	r.ok(err)
	return k
}

func (r rig) run(k *gpu.Kernel, args gpu.Args, grid gpu.Grid) {
	r.Helper()
	r.ok(r.Dispatch(r.Context(), k, args, grid))
}

func (r rig) stats() gpu.Stats {
	r.Helper()
	stats, err := r.Stats(r.Context())
	r.ok(err)
	return stats
}

func upload[T any](r rig, data []T, options ...gpu.BufferOption) *gpu.Buffer {
	r.Helper()
	b, err := gpu.Upload(r.Context(), r.Device, data, options...)
	r.ok(err)
	return b
}

func alloc[T any](r rig, length int, options ...gpu.BufferOption) *gpu.Buffer {
	r.Helper()
	b, err := gpu.Alloc[T](r.Context(), r.Device, length, options...)
	r.ok(err)
	return b
}

func read[T any](r rig, b *gpu.Buffer) []T {
	r.Helper()
	data, err := gpu.Readback[T](r.Context(), b)
	r.ok(err)
	return data
}

func holds[T any](r rig, b *gpu.Buffer, want ...T) {
	r.Helper()
	if got := read[T](r, b); len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
		r.Fatalf("got %v, want %v", got[:min(len(got), 32)], want[:min(len(want), 32)])
	}
}

// eventually waits for something that no call reports.
func (r rig) eventually(what string, happened func() bool) {
	r.Helper()
	for deadline := time.Now().Add(20 * time.Second); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatal("never happened: " + what)
		}
	}
}
