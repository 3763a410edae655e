package onnx_test

import (
	"slices"
	"testing"

	"example.com/weft/gpu"
	file "example.com/weft/internal/format/onnx"
	. "example.com/weft/internal/format/onnx/onnxtest" //nolint:staticcheck // the files read best without a prefix
	"example.com/weft/onnx"
	"example.com/weft/tensor"
)

func integer(name string, value int) Fields {
	return Initializer(name, file.Int64, nil, Varints(7, value))
}

// placesOf gives 0, 1, 2 and so on, as many as the first axis of x has.
func placesOf(x string) Fields {
	return slices.Concat(integer("zero", 0), integer("one", 1),
		Node("Shape "+x+" -> shape"), Node("Gather shape zero -> length"), Node("Range zero length one -> places"))
}

func castTo(t file.Type) Fields { return IntAttribute("to", int(t)) }

// The mask is built of shapes, as exported decoders build theirs. It hides the last element.
func TestAMaskThatGrowsCompilesNothingNew(t *testing.T) {
	r := open(t)
	defer r.leaksNothing()
	m := r.load(Model(
		Input(file.Float32, "x length"), placesOf("x"), Initializer("low", file.Float32, nil, Raw([]float32{-100})),
		Node("Sub length one -> last"), Node("GreaterOrEqual places last -> hidden"), Node("Cast hidden -> hides", castTo(file.Float32)),
		Node("Expand low shape -> lows"), Node("Mul lows hides -> mask"), Node("Add x mask -> y"), Outputs("y"),
	))
	defer func() { _ = m.Close() }()
	compiles := 0
	// Lengths that are multiples of four have a kernel of their own.
	for length := 2; length < 200; length++ {
		var scope tensor.Scope
		data := r.noise(length)
		want := widened(data)
		want[length-1] -= 100
		r.holds(r.run(m, onnx.Inputs{"x": scope.Adopt(tensor.From(r.d, data))})["y"], want...)
		_ = scope.Close()
		if length == 8 {
			compiles = r.stats().Compiles
		}
	}
	if more := r.stats().Compiles - compiles; more > 0 {
		t.Errorf("%d more shaders were compiled", more)
	}
}

func TestWhatRestsOnShapesAloneIsNotReplayed(t *testing.T) {
	r := open(t)
	defer r.leaksNothing()
	m := r.load(Model(
		Input(file.Float32, "x length"), placesOf("x"),
		Node("Cast places -> floats", castTo(file.Float32)), Node("CumSum floats zero -> sums"), Node("Add x sums -> y"), Outputs("y", "sums"),
	))
	defer func() { _ = m.Close() }()
	for turn := range 3 {
		var scope tensor.Scope
		data, before := r.noise(100), r.stats().Dispatches
		outputs := r.run(m, onnx.Inputs{"x": scope.Adopt(tensor.From(r.d, data))})
		want, sums := widened(data), make([]float64, len(data))
		for i := range want {
			sums[i] = float64(i * (i + 1) / 2)
			want[i] += sums[i]
		}
		r.holds(outputs["y"], want...)
		r.holds(outputs["sums"], sums...)
		if dispatches := r.stats().Dispatches - before; turn > 0 && dispatches != 1 {
			t.Errorf("a replay took %d dispatches", dispatches)
		}
		_ = scope.Close()
	}
}

func TestArithmeticOnShapesDoesNotWrap(t *testing.T) {
	r := open(t)
	m := r.load(Model(Input(file.Float32, "x length"), placesOf("x"), Node("Mul places places -> y"), Outputs("y")))
	squares := r.read(r.run(m, onnx.Inputs{"x": tensor.Zeros(r.d, tensor.F32, 46341)})["y"])
	if last := squares[46340]; last != 46340*46340 {
		t.Errorf("the last square is %v", last)
	}
	_, err := m.Run(t.Context(), onnx.Inputs{"x": tensor.Zeros(r.d, tensor.F32, 46342)})
	r.fails(err, gpu.ErrArgument, "Mul", "2147488281", "32 bits")
}
