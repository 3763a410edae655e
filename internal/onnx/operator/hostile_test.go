//go:build !js

package operator

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/run"
)

// CasesFolder has ONNX's own cases, which are where Debian's libonnx-testdata puts them, unless ONNX_TESTDATA says otherwise.
func CasesFolder() string {
	if folder := os.Getenv("ONNX_TESTDATA"); folder != "" {
		return folder
	}
	return "/usr/share/libonnx-testdata/data"
}

// planner schedules what it is asked to compute, and runs nothing.
type planner struct{ *run.Runtime }

func (p planner) Evaluate(nodes ...*ir.Node) { p.Explain(nodes) }

func (planner) Give(nodes ...*ir.Node) {
	for _, n := range nodes {
		n.Hold()
	}
}

// spoiler makes models that are a little wrong.
type spoiler struct{ *rand.Rand }

func pick[T any](s spoiler, options ...T) T { return options[s.IntN(len(options))] }

func (s spoiler) number() int {
	if s.IntN(4) > 0 {
		return s.IntN(7) - 2
	}
	return pick(s, 16, 1<<15, math.MaxInt32, math.MinInt32, 1<<32, 1<<62, math.MaxInt64, math.MinInt64)
}

func (s spoiler) numbers(count int) (values []int64) {
	for range count {
		values = append(values, int64(s.number()))
	}
	return values
}

func (s spoiler) elementType() onnx.Type {
	return pick(s, onnx.Float32, onnx.Float32, onnx.Float16, onnx.Int64, onnx.Int32, onnx.Uint8, onnx.Int4, onnx.Bool, onnx.Uint64)
}

func (s spoiler) spoilShape(shape []int) []int {
	shape, at := slices.Clone(shape), s.IntN(len(shape)+1)
	switch {
	case at == len(shape):
		return slices.Insert(shape, s.IntN(len(shape)+1), s.IntN(3))
	case s.IntN(3) == 0:
		return slices.Delete(shape, at, at+1)
	}
	shape[at] = s.IntN(5)
	return shape
}

func (s spoiler) spoilValue(v *Value) *Value {
	t, shape := v.Type, v.Shape
	switch s.IntN(4) {
	case 0:
		t = s.elementType()
	case 1, 2:
		shape = s.spoilShape(shape)
	}
	return known(t, shape, func(i int) int {
		switch {
		case t == v.Type && i < len(v.numbers) && s.IntN(3) > 0:
			return v.numbers[i]
		case isFloat(t):
			return fromFloat(t, pick(s, float64(s.number()), 0.5, math.NaN(), math.Inf(1)))
		case t == onnx.Bool:
			return s.IntN(2)
		}
		return wrapNumber(t, s.number())
	})
}

func (s spoiler) spoilNode(n *onnx.Node, o *operator) {
	if o == nil || o.attributes == "" || s.IntN(4) == 0 {
		if len(n.Inputs) > 0 {
			n.Inputs[s.IntN(len(n.Inputs))] = pick(s, "", n.Inputs[0])
		}
		return
	}
	a := &onnx.Attribute{Name: pick(s, o.rules()...).name, Kind: pick(s, onnx.IntAttribute, onnx.IntAttribute, onnx.IntsAttribute, onnx.FloatAttribute)}
	a.Int, a.Float, a.Ints = int64(s.number()), float32(s.number()), s.numbers(s.IntN(5))
	if old := n.Attribute(a.Name); old == nil {
		n.Attributes = append(n.Attributes, a)
	} else if s.IntN(4) == 0 {
		*old = *a
	} else {
		old.Int, old.Float = a.Int, a.Float
		if len(old.Ints) > 0 {
			old.Ints[s.IntN(len(old.Ints))] = a.Int
		}
	}
}

// smallCase returns nil for one whose tensors are large, or are not supported.
func smallCase(t *testing.T, path string) (*onnx.Model, map[string]*Value) {
	t.Helper()
	const mostBytes = 8 << 10
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	m, err := onnx.Parse(bytes.NewReader(file), len(file))
	if err != nil || len(m.Graph.Nodes) == 0 || slices.ContainsFunc(m.Tensors, func(t *onnx.Tensor) bool { return t.Data == nil }) {
		return nil, nil
	}
	inputs := map[string]*Value{}
	for i, input := range m.Graph.Inputs {
		data, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "test_data_set_0", "input_"+strconv.Itoa(i)+".pb"))
		stored, err := onnx.ParseTensor(bytes.NewReader(data), len(data))
		if err != nil || len(data) > mostBytes || !Supports(stored.Type) {
			return nil, nil
		}
		inputs[input.Name] = Constant(stored.Type, stored.Shape, stored.Data)
	}
	return m, inputs
}

// plan goes as far as the kernels' text, or the first readback.
func plan(d planner, p *Program, inputs map[string]*Value) {
	for _, stored := range p.Tensors {
		stored.Value = Constant(stored.Tensor.Type, stored.Tensor.Shape, stored.Tensor.Data)
	}
	defer p.Dispose()
	p.Prepare(d, false)
	e := p.Start(inputs, nil)
	defer e.Dispose()
	if e.Resume() == nil {
		for _, n := range e.Outputs() {
			d.Evaluate(n)
		}
	}
}

// FuzzSpoiledModels changes an attribute, an input's shape, its type or its values in one of ONNX's cases. The
// result may be refused, but must not cause a panic.
func FuzzSpoiledModels(f *testing.F) {
	paths, _ := filepath.Glob(filepath.Join(CasesFolder(), "node", "test_*", "model.onnx"))
	if len(paths) == 0 {
		f.Fatal("there are no cases: install libonnx-testdata")
	}
	device, err := gpu.Open(f.Context(), gpu.NoAutotune())
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = device.Close() })
	d, operators := planner{run.New((*engine.Device)(device))}, operatorsByName()
	f.Add(uint64(1))
	f.Add(uint64(2))
	f.Fuzz(func(t *testing.T, seed uint64) {
		for i, path := range paths {
			m, inputs := smallCase(t, path)
			if m == nil || slices.ContainsFunc(m.Graph.Nodes, func(n *onnx.Node) bool { return n.Operator == "Loop" }) {
				continue
			}
			s := spoiler{rand.New(rand.NewPCG(seed, uint64(i)))}
			if n := pick(s, m.Graph.Nodes...); s.IntN(2) == 0 {
				s.spoilNode(n, operators[fullName(n)])
			}
			for _, input := range m.Graph.Inputs {
				v := inputs[input.Name]
				if s.IntN(1+len(inputs)) == 0 {
					v = s.spoilValue(v)
				}
				if dtype, _, _ := Storage(v.Type, false); s.IntN(2) == 0 && isFloat(v.Type) {
					v = Tensor(v.Type, ops.Zeros(v.Shape, dtype))
				}
				inputs[input.Name] = v
			}
			p, err := Compile(m)
			if err != nil {
				continue
			}
			err = d.Do(d.Device().DefaultStream(), "run", func() { plan(d, p, inputs) })
			if err != nil && !errors.Is(err, gpu.ErrArgument) && !errors.Is(err, gpu.ErrLimit) {
				t.Errorf("%s with seed %d: %v", filepath.Base(filepath.Dir(path)), seed, err)
			}
		}
	})
}
