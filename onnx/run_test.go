package onnx_test

import (
	"context"
	"math"
	"slices"
	"sync"
	"testing"

	"example.com/weft/gpu"
	file "example.com/weft/internal/format/onnx"
	. "example.com/weft/internal/format/onnx/onnxtest" //nolint:staticcheck // the files read best without a prefix
	"example.com/weft/onnx"
	"example.com/weft/tensor"
)

func integers(name string, values ...int) Fields {
	return Initializer(name, file.Int64, []int{len(values)}, Varints(7, values...))
}

// linear is relu(x · w + b), with x of any number of rows.
func linear() []byte {
	return Model(
		Input(file.Float32, "x rows 2"), Input(file.Float32, "b rows 1"), Initializer("w", file.Float32, []int{2, 2}, Raw([]float32{1, 2, 3, -4})),
		Node("MatMul x w -> p"), Node("Add p b -> s"), Node("Relu s -> y"), Node("Shape y -> shape"), Outputs("y", "shape", "x"),
	)
}

func TestARunReplaysAPlanForEachShape(t *testing.T) {
	r := open(t)
	defer r.leaksNothing()
	m := r.load(linear())
	defer func() { _ = m.Close() }()
	check := func(rows int) {
		var scope tensor.Scope
		defer func() { _ = scope.Close() }()
		data := r.noise(2 * rows)
		x, b := scope.Adopt(tensor.From(r.d, data, rows, 2)), scope.Adopt(tensor.From(r.d, make([]float32, rows), rows, 1))
		outputs := r.run(m, onnx.Inputs{"x": x, "b": b})
		want := []float64{}
		for pair := range slices.Chunk(widened(data), 2) {
			want = append(want, max(pair[0]+3*pair[1], 0), max(2*pair[0]-4*pair[1], 0))
		}
		r.holds(outputs["y"], want...)
		r.holds(outputs["shape"], float64(rows), 2)
		r.holds(outputs["x"], widened(data)...)
	}
	check(3)
	check(0)
	check(5)
	planned := r.planned()
	check(3)
	check(5)
	if more := r.planned() - planned; more > 0 {
		t.Errorf("%d more plans were made", more)
	}
	// Plans are dropped, and what they hold with them.
	for rows := 6; rows < 50; rows++ {
		check(rows)
	}
	check(3)
}

func TestWrongInputsAreRefusedByName(t *testing.T) {
	r := open(t)
	m := r.load(linear())
	x, b := tensor.Ones(r.d, tensor.F32, 3, 2), tensor.Ones(r.d, tensor.F32, 3, 1)
	for want, inputs := range map[string]onnx.Inputs{
		"the inputs lack 'b': 'b' has the shape [rows, 1]": {"x": x},
		"no input 'c': it takes 'x' and 'b'":               {"x": x, "b": b, "c": b},
		"'x' must have the shape [rows, 2], not [3 1]":     {"x": b, "b": b},
		"'b' must have the shape [rows, 1], not [3]":       {"x": x, "b": b.Reshape(3)},
		"'x' is float32 in the model, and so must be f32":  {"x": x.Cast(tensor.I32), "b": b},
		"where 'x' has made rows 3":                        {"x": x, "b": tensor.Ones(r.d, tensor.F32, 2, 1)},
		"expected a tensor or a number":                    {"x": x, "b": "1"},
	} {
		_, err := m.Run(t.Context(), inputs)
		r.fails(err, gpu.ErrArgument, "run", want)
		_, err = m.Call(inputs, onnx.CallOptions{})
		r.fails(err, gpu.ErrArgument, "call", want)
	}
	r.holds(r.run(m, onnx.Inputs{"x": x, "b": 3})["y"], 7, 1, 7, 1, 7, 1)
	_ = m.Close()
	_, err := m.Run(t.Context(), onnx.Inputs{"x": x, "b": b})
	r.fails(err, gpu.ErrDisposed, "model")
}

func TestANodeThatCannotRunBlamesTheInputs(t *testing.T) {
	r := open(t)
	m := r.load(Model(Input(file.Float32, "x n"), Input(file.Uint8, "unused"), integers("pairs", -1, 2), Node("Reshape x pairs -> y"), Outputs("y")))
	_, err := m.Run(t.Context(), onnx.Inputs{"x": r.floats(1, 2, 3), "unused": 255})
	r.fails(err, gpu.ErrArgument, "with 'x' of shape [3]", "the Reshape node")
	_, err = m.Run(t.Context(), onnx.Inputs{"x": r.floats(1, 2), "unused": 256})
	r.fails(err, gpu.ErrArgument, "'unused' is uint8", "cannot hold 256")
}

func TestPackedInputs(t *testing.T) {
	r := open(t)
	m := r.load(Model(Input(file.Uint8, "x 3"), Node("Cast x -> y", IntAttribute("to", int(file.Float32))), Outputs("y", "x")))
	for _, x := range []*tensor.Tensor{tensor.From(r.d, []uint8{1, 2, 255}), tensor.From(r.d, []uint32{1, 2, 255}), tensor.From(r.d, []uint8{255, 2, 1}).Flip(0)} {
		outputs := r.run(m, onnx.Inputs{"x": x})
		r.holds(outputs["y"], 1, 2, 255)
		r.holds(outputs["x"], 1, 2, 255)
	}
}

func negateUnless(condition string) Fields {
	return Node("If "+condition+" -> y",
		GraphAttribute("then_branch", Node("Identity x -> same"), Outputs("same")), GraphAttribute("else_branch", Node("Neg x -> negated"), Outputs("negated")))
}

// waits reports whether a run has to wait for the GPU, which it may not do in a service.
func (r rig) waits(m *onnx.Model, inputs onnx.Inputs) bool {
	waited := false
	service := gpu.Service[int]{Stage: gpu.Downstream, Init: func(context.Context, *gpu.Device) (int, error) { return 0, nil }}
	r.ok(service.Call(r.Context(), r.d, func(ctx context.Context, _ int) error {
		outputs, err := m.Run(ctx, inputs)
		if waited = err != nil; waited {
			r.fails(err, gpu.ErrArgument, "has to read a value back")
		}
		closeAll(outputs)
		return nil
	}))
	return waited
}

func TestBranchesOnSettingsAreReadOnce(t *testing.T) {
	r := open(t)
	for name, row := range map[string]struct {
		graph Fields
		t     file.Type
		dtype tensor.DType
	}{
		"a switch":  {negateUnless("setting"), file.Bool, tensor.Bool},
		"a setting": {slices.Concat(integers("one", 1), Node("Equal setting one -> is"), negateUnless("is")), file.Int64, tensor.I32},
	} {
		m := r.load(Model(Input(file.Float32, "x 2"), Input(row.t, "setting 1"), row.graph, Outputs("y")))
		x := r.floats(1, 2)
		for _, number := range []float64{1, 0, 1, 0} {
			setting, sign := r.floats(float32(number)).Cast(row.dtype), 2*number-1
			r.holds(r.run(m, onnx.Inputs{"x": x, "setting": setting})["y"], sign, 2*sign)
			if r.waits(m, onnx.Inputs{"x": x, "setting": setting}) || r.waits(m, onnx.Inputs{"x": x, "setting": number}) {
				t.Errorf("%s that is known was read back", name)
			}
			r.holds(r.run(m, onnx.Inputs{"x": x, "setting": 1 - number})["y"], -sign, -2*sign)
			called, err := m.Call(onnx.Inputs{"x": x, "setting": number}, onnx.CallOptions{})
			r.ok(err)
			r.holds(called["y"], sign, 2*sign)
			_, err = m.Call(onnx.Inputs{"x": x, "setting": setting}, onnx.CallOptions{})
			r.fails(err, gpu.ErrArgument, "If node that makes 'y'", "use run")
		}
		if row.dtype == tensor.I32 {
			inputs := onnx.Inputs{"x": x, "setting": tensor.From(r.d, []int32{-1})}
			if r.waits(m, inputs) {
				t.Error("a setting that has just been made was read back")
			}
			r.holds(r.run(m, inputs)["y"], -1, -2)
		}
		if !r.waits(m, onnx.Inputs{"x": x, "setting": r.floats(1).Cast(row.dtype)}) {
			t.Errorf("%s was not read", name)
		}
	}
}

// dataDependent sums the elements of x above its first, negated unless x sums to more than 0.
func dataDependent() []byte {
	return Model(
		Input(file.Float32, "x n"), integers("zero", 0), Initializer("nought", file.Float32, nil, Raw([]float32{0})),
		Node("ReduceSum x -> total"), Node("Greater total nought -> positive"), negateUnless("positive"),
		Node("Gather x zero -> first"), Node("Greater x first -> above"), Node("NonZero above -> places"),
		Node("Gather y places -> chosen"), Node("ReduceSum chosen -> sum"), Outputs("sum", "chosen"),
	)
}

func (r rig) checkDataDependent(m *onnx.Model, data []float32) {
	total, sum, chosen := 0.0, 0.0, []float64{}
	for _, value := range widened(data) {
		total += value
	}
	for _, value := range data {
		if value > data[0] {
			chosen = append(chosen, float64(value)*math.Copysign(1, total))
			sum += chosen[len(chosen)-1]
		}
	}
	x := r.floats(data...)
	outputs := r.run(m, onnx.Inputs{"x": x})
	r.holds(outputs["sum"], sum)
	r.holds(outputs["chosen"], chosen...)
	outputs["x"] = x
	closeAll(outputs)
}

func TestShapesAndBranchesThatRestOnData(t *testing.T) {
	r := open(t)
	defer r.leaksNothing()
	m := r.load(dataDependent())
	defer func() { _ = m.Close() }()
	var runs sync.WaitGroup
	for i := range 24 {
		data := r.noise([]int{1, 7, 200}[i%3])
		runs.Go(func() { r.checkDataDependent(m, data) })
	}
	runs.Wait()
}

func TestUnseededRandomNumbersAreNotReplayed(t *testing.T) {
	r := open(t)
	m := r.load(Model(Input(file.Float32, "x 8"), Node("Neg x -> a"), Node("RandomUniformLike a -> b"), Node("Add a b -> y"), Outputs("y")))
	inputs := onnx.Inputs{"x": tensor.Zeros(r.d, tensor.F32, 8)}
	if a, b := r.read(r.run(m, inputs)["y"]), r.read(r.run(m, inputs)["y"]); slices.Equal(a, b) {
		t.Errorf("both runs gave %v", a)
	}
}

func TestCallWorksUnderGradientsAndRecordings(t *testing.T) {
	r := open(t)
	m := r.load(linear())
	x := tensor.From(r.d, []float32{1, 0.25}, 1, 2)
	loss := func(p ...*tensor.Tensor) *tensor.Tensor {
		outputs, err := m.Call(onnx.Inputs{"x": p[0], "b": 0}, onnx.CallOptions{Weights: map[string]*tensor.Tensor{"w": p[1]}})
		r.ok(err)
		_, err = m.Run(t.Context(), onnx.Inputs{"x": p[0], "b": 0})
		r.fails(err, gpu.ErrArgument, "use call")
		return outputs["y"].Sum()
	}
	gradients := tensor.Grad(loss, x, m.Weights()["w"])
	r.holds(gradients[0], 3, -1)
	r.holds(gradients[1], 1, 1, 0.25, 0.25)

	recording := tensor.Record(r.d, func(ctx context.Context, a tensor.Arguments) ([]*tensor.Tensor, error) {
		inputs := onnx.Inputs{"x": a.Tensors[0], "b": a.Tensors[1]}
		_, err := m.Run(ctx, inputs)
		r.fails(err, gpu.ErrArgument, "use call")
		outputs, err := m.Call(inputs, onnx.CallOptions{})
		return []*tensor.Tensor{outputs["y"]}, err
	})
	for _, b := range []float64{1, 5} {
		results, err := recording.Call(t.Context(), x, b)
		r.ok(err)
		r.holds(results[0], 1.75+b, 1+b)
	}

	for want, weights := range map[string]map[string]*tensor.Tensor{"its weights are 'w'": {"v": x}, "must be f32 [2 2], not f32 [1 2]": {"w": x}} {
		_, err := m.Call(onnx.Inputs{"x": x, "b": 0}, onnx.CallOptions{Weights: weights})
		r.fails(err, gpu.ErrArgument, want)
	}
}
