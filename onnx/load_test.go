package onnx_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"reflect"
	"slices"
	"testing"

	"example.com/weft/gpu"
	file "example.com/weft/internal/format/onnx"
	. "example.com/weft/internal/format/onnx/onnxtest" //nolint:staticcheck // the files read best without a prefix
	"example.com/weft/onnx"
	"example.com/weft/tensor"
)

func repeated[T any](count int, pattern ...T) []T { return slices.Repeat(pattern, count)[:count] }

func TestWeightsOfEveryEncodingArriveAndStayPacked(t *testing.T) {
	// This many take several pieces where they are converted, and do not fill their last word.
	const count = 70_001
	for name, row := range map[string]struct {
		t     file.Type
		data  Fields
		want  []float64
		bytes int
	}{
		"float32":        {file.Float32, Raw(repeated[float32](count, 1, -2, 3)), []float64{1, -2, 3}, 4 * count},
		"float64":        {file.Float64, Message(10, Bytes(repeated[float64](count, 1, -2, 3))), []float64{1, -2, 3}, 4 * count},
		"int64":          {file.Int64, Raw(repeated[int64](count, 1, -2, 3)), []float64{1, -2, 3}, 4 * count},
		"int64 ends":     {file.Int64, Raw(repeated[int64](count, math.MaxInt64, math.MinInt64)), []float64{math.MaxInt32, math.MinInt32}, 4 * count},
		"int64 varints":  {file.Int64, Varints(7, repeated(count, 1, -2, 300)...), []float64{1, -2, 300}, 4 * count},
		"int8 varints":   {file.Int8, Varints(5, repeated(count, 1, -2, -3)...), []float64{1, -2, -3}, count},
		"halves varints": {file.Float16, Varints(5, repeated(count, 0x3c00, 0xc000, 0)...), []float64{1, -2, 0}, 2 * count},
		"bfloat16":       {file.BFloat16, Raw(repeated[uint16](count, 0x3f80, 0xc000, 0)), []float64{1, -2, 0}, 2 * count},
		"bool":           {file.Bool, Raw(repeated[uint8](count, 1, 0, 0)), []float64{1, 0, 0}, count},
		"int4":           {file.Int4, Raw(repeated[uint8](count/2+1, 0xe1)), []float64{1, -2}, count / 2},
	} {
		t.Run(name, func(t *testing.T) {
			r := open(t)
			defer r.leaksNothing()
			m := r.load(Model(Initializer("w", row.t, []int{count}, row.data), Outputs("w")))
			defer func() { _ = m.Close() }()
			if live := r.stats().LiveBytes; live < row.bytes || live > row.bytes+4 {
				t.Errorf("the weights take %d bytes, want %d", live, row.bytes)
			}
			w := r.run(m, nil)["w"]
			r.holds(w, repeated(count, row.want...)...)
			_ = w.Close()
		})
	}
}

func TestWeightsThatAreWrongAreRefused(t *testing.T) {
	r := open(t)
	defer r.leaksNothing()
	good := Initializer("good", file.Float32, []int{2000}, Raw(r.noise(2000)))
	for want, weight := range map[string]Fields{
		"'w', the file holds 1099511627776": Initializer("w", file.Int64, []int{2000}, Raw(repeated[int64](2000, 1, 1<<40))),
		"shape [2000] needs":                Initializer("w", file.Int32, []int{2000}, Varints(5, repeated(1999, 300)...)),
		"shape [1999] needs":                Initializer("w", file.Int32, []int{1999}, Varints(5, repeated(2000, 300)...)),
	} {
		_, err := r.tryLoad(Model(good, weight, Outputs("good", "w")), nil)
		r.fails(err, gpu.ErrArgument, want)
	}
}

func TestAllThatIsUnsupportedIsListedBeforeAnyUpload(t *testing.T) {
	r := open(t)
	_, err := r.tryLoad(Model(
		Input(file.Float32, "x"), Initializer("w", file.Float32, []int{2000}, External("never read", 0)),
		Node("Foo x w -> a"), Node("If x -> y", GraphAttribute("then_branch", Node("my.domain.Bar a -> b"), Outputs("b"))), Outputs("y"),
	), nil)
	r.fails(err, gpu.ErrArgument, "loadOnnx", "Foo", "my.domain.Bar")
	_, err = r.tryLoad(Model(
		Input(file.Float32, "x"), Initializer("trains", file.Bool, nil, Raw([]byte{1})),
		Node("Dropout x _ trains -> a"), Node("Foo a -> y"), Outputs("y"),
	), nil)
	r.fails(err, gpu.ErrArgument, "Foo", "Dropout that trains")
	_, err = r.tryLoad([]byte("version https://git-lfs.github.com/spec/v1\n"), nil)
	r.fails(err, gpu.ErrArgument, "Git LFS")
	_, err = onnx.Load(t.Context(), r.d, nil, onnx.LoadOptions{})
	r.fails(err, gpu.ErrArgument, "nil")
	_, err = onnx.Load(t.Context(), nil, bytes.NewReader(nil), onnx.LoadOptions{})
	r.fails(err, gpu.ErrArgument, "device")
}

func TestExternalData(t *testing.T) {
	r := open(t)
	defer r.leaksNothing()
	const count = 2000
	w := r.noise(count)
	model := func(tiedAt int) []byte {
		return Model(
			Initializer("shape", file.Int64, []int{2}, External("./small", 3)), Initializer("none", file.Float32, []int{0}, External("small", 0)),
			Initializer("w", file.Float32, []int{count}, External("/etc/large", 64)),
			Initializer("tied", file.Float32, []int{2, count / 2}, External("/etc/large", tiedAt)),
			Node("Reshape w shape -> a"), Node("Add a tied -> y"), Outputs("y", "none"),
		)
	}
	small, large := append([]byte("pad"), Bytes([]int64{2, -1})...), append(make([]byte, 64), Bytes(w)...)
	m, err := r.tryLoad(model(64), map[string][]byte{"small": small, "/etc/large": large})
	r.ok(err)
	if live := r.stats().LiveBytes; live != 4*count {
		t.Errorf("the tied weights take %d bytes", live)
	}
	outputs, err := m.Call(nil, onnx.CallOptions{})
	r.ok(err)
	want := widened(w)
	for i := range want {
		want[i] *= 2
	}
	r.holds(outputs["y"], want...)
	closeAll(outputs)
	_ = m.Close()

	for want, external := range map[string]map[string][]byte{
		"'/etc/large' and 'small'":       nil,
		"'/etc/large' is cut off":        {"small": small, "/etc/large": large[:len(large)-1]},
		"no external data named 'other'": {"small": small, "/etc/large": large, "other": nil},
	} {
		_, err := r.tryLoad(model(64), external)
		r.fails(err, gpu.ErrArgument, want)
	}
	_, err = r.tryLoad(model(60), map[string][]byte{"small": small, "/etc/large": large})
	r.fails(err, gpu.ErrArgument, "overlaps")
}

func TestProgressAndCancelling(t *testing.T) {
	r := open(t)
	defer r.leaksNothing()
	const count = 3 << 19
	data := make([]byte, 4*count)
	model := Model(Initializer("a", file.Float32, []int{count}, Message(9, data)), Initializer("b", file.Float32, []int{count}, External("b", 0)), Outputs("a", "b"))
	var reports []int64
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := onnx.LoadOptions{ExternalData: map[string]onnx.File{"b": bytes.NewReader(data)}, OnProgress: func(loaded, total int64) {
		reports = append(reports, total-loaded)
		if total != int64(len(model)+len(data)) {
			t.Errorf("the total is %d", total)
		}
		if len(reports) == 7 {
			cancel()
		}
	}}
	m, err := onnx.Load(ctx, r.d, bytes.NewReader(model), o)
	r.ok(err)
	_ = m.Close()
	if want := []int64{12 << 20, 8 << 20, 6 << 20, 2 << 20, 0}; !slices.Equal(reports, want) {
		t.Errorf("the bytes left were %v, want %v", reports, want)
	}
	if _, err = onnx.Load(ctx, r.d, bytes.NewReader(model), o); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// failingFile gives its error for a read that passes some place.
type failingFile struct {
	*bytes.Reader
	from int64
	err  error
}

func (f failingFile) ReadAt(into []byte, start int64) (int, error) {
	if start < f.from && start+int64(len(into)) > f.from {
		return 0, f.err
	}
	return f.Reader.ReadAt(into, start)
}

func TestAFilesOwnErrorIsReturned(t *testing.T) {
	r := open(t)
	defer r.leaksNothing()
	model := Model(Initializer("w", file.Float32, []int{100_000}, Raw(r.noise(100_000))), Outputs("w"))
	for part, place := range map[string]int64{"the graph": 1, "the weights": 200_000} {
		_, err := onnx.Load(t.Context(), r.d, failingFile{bytes.NewReader(model), place, fs.ErrClosed}, onnx.LoadOptions{})
		if !errors.Is(err, fs.ErrClosed) {
			t.Errorf("in %s, got %v", part, err)
		}
		_, err = onnx.Load(t.Context(), r.d, failingFile{bytes.NewReader(model), place, io.EOF}, onnx.LoadOptions{})
		r.fails(err, gpu.ErrArgument, "at byte")
	}
}

func TestAModelThatDoesNotFitIsRefusedByTheLoad(t *testing.T) {
	r := open(t, gpu.MemoryLimit(4000))
	defer r.leaksNothing()
	_, err := r.tryLoad(Model(Initializer("w", file.Float32, []int{2000}, Raw(r.noise(2000))), Outputs("w")), nil)
	r.fails(err, gpu.ErrOutOfMemory, "loadOnnx")
}

func TestTheNumbersOfAFormulaAreNoWeights(t *testing.T) {
	const attributeField, nameField, tensorField = 5, 1, 5
	value := func(shape ...int) Fields {
		return Message(attributeField, Text(nameField, "value"), Message(tensorField, Tensor("", file.Float32, shape, Raw([]float32{2}))))
	}
	m := open(t).load(Model(
		Input(file.Float32, "x 2"), Initializer("gain", file.Float32, nil, Raw([]float32{3})),
		Node("Constant -> exponent", value()), Node("Constant -> bias", value(1)), Node("Shape x -> shape"), Node("ConstantOfShape shape -> twos", value(1)),
		Node("Pow x exponent -> squares"), Node("Sum squares gain bias twos -> y"), Outputs("y"),
	))
	if names := slices.Sorted(maps.Keys(m.Weights())); !slices.Equal(names, []string{"bias", "gain"}) {
		t.Errorf("the weights are %v", names)
	}
}

func TestAModelDescribesItself(t *testing.T) {
	r := open(t)
	m := r.load(Model(
		Input(file.Int64, "ids batch 3 -1"), Input(file.Float32, "w 2"), Initializer("w", file.Float32, []int{2}, Raw([]float32{1, 2})),
		Node("Gather w ids -> y"), Outputs("y", "y"),
	))
	wantInputs := []onnx.Value{{Name: "ids", DType: tensor.I32, Typed: true, Shape: []onnx.Dimension{{-1, "batch"}, {3, ""}, {-1, ""}}}}
	if !reflect.DeepEqual(m.Inputs(), wantInputs) || !reflect.DeepEqual(m.Outputs(), []onnx.Value{{Name: "y"}}) || len(m.Weights()) != 1 {
		t.Errorf("got %v, %v and %v", m.Inputs(), m.Outputs(), m.Weights())
	}
	r.holds(m.Weights()["w"], 1, 2)
	ids := tensor.From(r.d, []int32{1, 0, 1}, 1, 3, 1)
	r.holds(r.run(m, onnx.Inputs{"ids": ids})["y"], 2, 1, 2)
	// An input with a default may be given too.
	r.holds(r.run(m, onnx.Inputs{"ids": ids, "w": r.floats(5, 6)})["y"], 6, 5, 6)
}
