//go:build !js

package operator_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/weft/gpu"
	format "example.com/weft/internal/format/onnx"
	"example.com/weft/internal/onnx/operator"
	"example.com/weft/onnx"
	"example.com/weft/tensor"
)

var (
	// refusedCases train, count n-grams, or have an input that breaks its own declared shape.
	refusedCases = regexp.MustCompile(`^test_(adagrad|adam|momentum|nesterov_momentum|gradient_of|training_dropout(_default)?(_mask)?$|` +
		`tfidfvectorizer|castlike_.*BFLOAT16)`)
	// randomCases have stored outputs that are only one draw, so just their types and shapes are compared.
	randomCases = regexp.MustCompile(`^test_bernoulli`)
)

// errTooWide is for a case whose float64 inputs are too great for any tensor, and so cannot be given.
var errTooWide = errors.New("an input is beyond the range of f32")

func TestConformance(t *testing.T) {
	folder := operator.CasesFolder()
	models, _ := filepath.Glob(filepath.Join(folder, "*", "test_*", "model.onnx"))
	if len(models) == 0 {
		t.Fatalf("there are no cases in %s: install libonnx-testdata, or set ONNX_TESTDATA", folder)
	}
	d := open(t)
	counts := map[string]int{}
	for _, path := range models {
		name := filepath.Base(filepath.Dir(path))
		t.Run(name, func(t *testing.T) {
			c := readCase(t, filepath.Dir(path))
			err := c.run(d)
			isRefusal := errors.Is(err, gpu.ErrArgument)
			switch {
			case !c.isOnNumericTensors() && isRefusal:
				counts["not on numeric tensors"]++
			case refusedCases.MatchString(name) && isRefusal:
				counts["refused"]++
			case errors.Is(err, errTooWide):
				counts["with inputs beyond f32"]++
			case err != nil:
				t.Error(err)
			case refusedCases.MatchString(name):
				t.Error("it passes now, and is still listed as refused")
			case randomCases.MatchString(name):
				counts["random"]++
			default:
				counts["passed"]++
			}
		})
	}
	t.Logf("of %d cases: %v", len(models), counts)
	checkNothingLeaks(t, d)
}

type storedCase struct {
	*testing.T
	folder string
	file   []byte
	graph  *format.Graph
}

func readCase(t *testing.T, folder string) *storedCase {
	t.Helper()
	c := &storedCase{T: t, folder: folder}
	c.file = c.read("model.onnx")
	m, err := format.Parse(bytes.NewReader(c.file), len(c.file))
	if err != nil {
		t.Fatal(err)
	}
	c.graph = m.Graph
	return c
}

func (c *storedCase) read(name string) []byte {
	data, err := os.ReadFile(filepath.Join(c.folder, name))
	if err != nil {
		c.Fatal(err)
	}
	return data
}

func (c *storedCase) declared() []format.Value { return slices.Concat(c.graph.Inputs, c.graph.Outputs) }

func (c *storedCase) isOnNumericTensors() bool {
	return !slices.ContainsFunc(c.declared(), func(v format.Value) bool { return v.Container != "" || v.Type == format.String })
}

// stored reads an "input" or an "output".
func (c *storedCase) stored(kind string, index int, name string) *format.Tensor {
	data := c.read(fmt.Sprintf("test_data_set_0/%s_%d.pb", kind, index))
	parsed, err := format.ParseTensor(bytes.NewReader(data), len(data))
	if err != nil {
		c.Fatal(err)
	}
	// NumPy has no bfloat16, so those were saved as uint16.
	if slices.ContainsFunc(c.declared(), func(v format.Value) bool { return v.Name == name && v.Type == format.BFloat16 }) {
		parsed.Type = format.BFloat16
	}
	return parsed
}

func (c *storedCase) run(d *gpu.Device) error {
	m, err := onnx.Load(c.Context(), d, bytes.NewReader(c.file), onnx.LoadOptions{})
	if err != nil {
		return err
	}
	defer func() { _ = m.Close() }()
	inputs := onnx.Inputs{}
	for i, input := range m.Inputs() {
		stored := c.stored("input", i, input.Name)
		if slices.ContainsFunc(numbersOf(stored), func(v float64) bool { return math.Abs(v) > math.MaxFloat32 && !math.IsInf(v, 0) }) {
			return errTooWide
		}
		x := tensorOf(d, input.DType, stored)
		defer func() { _ = x.Close() }()
		inputs[input.Name] = x
	}
	outputs, err := m.Run(c.Context(), inputs)
	if err != nil {
		return err
	}
	for i, output := range m.Outputs() {
		y := outputs[output.Name]
		if err := c.compare(y, output, c.stored("output", i, output.Name)); err != nil {
			c.Error(err)
		}
		_ = y.Close()
	}
	return nil
}

func numbersOf(stored *format.Tensor) []float64 {
	return operator.Constant(stored.Type, stored.Shape, stored.Data).Floats()
}

func converted[T float32 | int32 | uint32](values []float64) []T {
	result := make([]T, len(values))
	for i, value := range values {
		result[i] = T(value)
	}
	return result
}

func tensorOf(d *gpu.Device, dtype tensor.DType, stored *format.Tensor) *tensor.Tensor {
	var flat *tensor.Tensor
	switch values := numbersOf(stored); dtype {
	case tensor.I32:
		// The ends of int64 stand for "to the end", as those of i32 do.
		for i := range values {
			values[i] = min(max(values[i], math.MinInt32), math.MaxInt32)
		}
		flat = tensor.From(d, converted[int32](values))
	case tensor.U32, tensor.Bool:
		flat = tensor.From(d, converted[uint32](values))
	case tensor.F16, tensor.F32:
		flat = tensor.From(d, converted[float32](values))
	}
	typed := flat.Cast(dtype)
	defer func() { _, _ = flat.Close(), typed.Close() }()
	return typed.Reshape(stored.Shape...)
}

func (c *storedCase) compare(y *tensor.Tensor, declared onnx.Value, stored *format.Tensor) error {
	if !slices.Equal(y.Shape(), stored.Shape) || y.DType() != declared.DType {
		return fmt.Errorf("%s is %v of shape %v, not %v of shape %v", declared.Name, y.DType(), y.Shape(), declared.DType, stored.Shape)
	}
	got, err := tensor.Readback[float64](c.Context(), y)
	if err != nil || randomCases.MatchString(filepath.Base(c.folder)) {
		return err
	}
	// These are the tolerances of ONNX's own runner, with the absolute one raised from 1e-7 to suit sums in f32.
	relative, absolute := 1e-3, 1e-6
	if !strings.Contains(stored.Type.String(), "float") {
		relative, absolute = 0, 0
	} else if stored.Type == format.BFloat16 {
		// The stored values were truncated, and not rounded.
		relative = 0x1p-7
	}
	for i, want := range numbersOf(stored) {
		isSame := got[i] == want || math.IsNaN(got[i]) && math.IsNaN(want)
		isNear := !math.IsInf(want, 0) && math.Abs(got[i]-want) <= absolute+relative*math.Abs(want)
		if !isSame && !isNear {
			return fmt.Errorf("element %d of %s is %v, not %v", i, declared.Name, got[i], want)
		}
	}
	return nil
}

func open(t *testing.T) *gpu.Device {
	t.Helper()
	d, err := gpu.Open(t.Context(), gpu.NoAutotune())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func checkNothingLeaks(t *testing.T, d *gpu.Device) {
	t.Helper()
	if stats, err := d.Stats(t.Context()); err != nil || stats.LiveBuffers != 0 {
		t.Errorf("%d buffers are left: %v", stats.LiveBuffers, err)
	}
}
