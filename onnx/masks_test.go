package onnx_test

import (
	"slices"
	"testing"

	file "example.com/weft/internal/format/onnx"
	. "example.com/weft/internal/format/onnx/onnxtest" //nolint:staticcheck // the files read best without a prefix
	"example.com/weft/onnx"
	"example.com/weft/tensor"
)

func integer(name string, value int) Fields {
	return Initializer(name, file.Int64, nil, Varints(7, value))
}

func nodes(texts ...string) (fields Fields) {
	for _, text := range texts {
		fields = append(fields, Node(text)...)
	}
	return fields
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

// paddedAttention has one query, and builds its mask as exported decoders do: a causal mask, joined with the
// caller's, and written back by ScatterND. The result is the mean of the values that are not hidden.
func paddedAttention() []byte {
	return Model(
		Input(file.Int64, "shown 1 length"), Input(file.Float32, "cache 1 1 past 8"), Input(file.Float32, "latest 1 1 1 8"),
		Node("Concat cache latest -> values", IntAttribute("axis", 2)),
		integer("zero", 0), integer("one", 1), integers("ones", 1, 1, 1), integers("start", 0), integers("lastAxis", -1), integers("middle", 1, 2),
		Initializer("low", file.Float32, nil, Raw([]float32{-1e30})), Initializer("none", file.Float32, nil, Raw([]float32{0})),
		Initializer("query", file.Float32, []int{1, 1, 1, 8}, Raw(make([]float32, 8))),
		nodes("Shape shown -> shape", "Gather shape one -> length", "Unsqueeze length start -> end", "Sub length one -> past"),
		Node("Concat ones end -> whole", IntAttribute("axis", 0)),
		nodes("Range zero length one -> places", "Range past length one -> position", "Greater places position -> later"),
		Node("Cast later -> hides", castTo(file.Float32)), Node("Cast shown -> shows", castTo(file.Float32)),
		nodes("Expand low whole -> lows", "Mul lows hides -> causal", "Slice causal start end lastAxis -> part",
			"Unsqueeze shows middle -> padding", "Add part padding -> both", "Equal both none -> padded", "Where padded low part -> filled",
			"Range zero one one -> first", "Expand first whole -> firsts", "Expand places whole -> lasts",
			"Unsqueeze firsts lastAxis -> i", "Unsqueeze lasts lastAxis -> j"),
		Node("Concat i i i j -> indices", IntAttribute("axis", -1)), Node("Transpose values -> keys", IntsAttribute("perm", 0, 1, 3, 2)),
		nodes("ScatterND causal indices filled -> mask", "MatMul query keys -> scores", "Add scores mask -> masked",
			"Softmax masked -> shares", "MatMul shares values -> y"),
		Outputs("y", "values"),
	)
}

func TestAnExportedMaskCompilesNothingNew(t *testing.T) {
	r := open(t)
	m, compiles := r.load(paddedAttention()), 0
	for length := 2; length <= 4096; length += 1 + length/50*6 {
		var scope tensor.Scope
		shown, values, want := slices.Repeat([]int32{1}, length), r.noise(8*length), make([]float64, 8)
		shown[0] = 0
		for i, value := range values[8:] {
			want[i%8] += float64(value) / float64(length-1)
		}
		inputs := onnx.Inputs{
			"shown":  scope.Adopt(tensor.From(r.d, shown, 1, length)),
			"cache":  scope.Adopt(tensor.From(r.d, values[:8*(length-1)], 1, 1, length-1, 8)),
			"latest": scope.Adopt(tensor.From(r.d, values[8*(length-1):], 1, 1, 1, 8)),
		}
		r.holds(r.run(m, inputs)["y"], want...)
		_ = scope.Close()
		if now := r.stats().Compiles; length > 8 && now > compiles {
			t.Errorf("a length of %d took %d more shaders", length, now-compiles)
		}
		compiles = r.stats().Compiles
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
