package onnx_test

import (
	"math"
	"slices"
	"testing"

	"example.com/weft/gpu"
	file "example.com/weft/internal/format/onnx"
	. "example.com/weft/internal/format/onnx/onnxtest" //nolint:staticcheck // the files read best without a prefix
	"example.com/weft/onnx"
	"example.com/weft/tensor"
)

// onPlaces runs some nodes that make y of places and length, which are as [placesOf] gives them.
func (r rig) onPlaces(length int, graph Fields) (*tensor.Tensor, error) {
	r.Helper()
	m := r.load(Model(Input(file.Float32, "x length"), placesOf("x"), graph, Outputs("y")))
	defer func() { _ = m.Close() }()
	outputs, err := m.Run(r.Context(), onnx.Inputs{"x": tensor.Zeros(r.d, tensor.F32, length)})
	return outputs["y"], err
}

var (
	squares = Node("Mul places places -> y")
	// The factors of an arch are never great together.
	arch = nodes("Sub length places -> left", "Mul places left -> arch")
	// These are i * (length - i) for each i, beside 2 * i * (length - i), which is made along the other axis and then turned.
	twoArches = slices.Concat(integers("factors", 1, 2), integers("last", -1), nodes(
		"Unsqueeze factors last -> column", "Mul column places -> rows", "Transpose rows -> columns",
		"Sub length places -> left", "Unsqueeze left last -> lefts", "Mul columns lefts -> y"))
	// The GPU makes this range with a product that wraps, and a sum that wraps back.
	wideRange = slices.Concat(integer("low", -2e9), integer("high", 2e9), integer("step", 4e7), nodes(
		"Mul step one -> stride", "Sub length length -> none", "Add low none -> start", "Range start high stride -> wide"))
	cubes = slices.Concat(integer("three", 3), nodes("Sub zero places -> negative", "Pow negative three -> y"))
)

func TestArithmeticOnShapesThatFitsIsExact(t *testing.T) {
	r := open(t)
	for _, c := range []struct {
		name         string
		length, size int
		graph        Fields
		want         func(i int) int
	}{
		{"squares", 46341, 46341, squares, func(i int) int { return i * i }},
		{"an arch", 50000, 50000, slices.Concat(arch, Node("Identity arch -> y")), func(i int) int { return i * (50000 - i) }},
		{"the highest arch", 92681, 92681, slices.Concat(arch, Node("Sub arch places -> y")), func(i int) int { return i*(92681-i) - i }},
		{"two arches", 65535, 2 * 65535, twoArches, func(i int) int { return (1 + i%2) * (i / 2) * (65535 - i/2) }},
		{"a wide range", 100, 100, slices.Concat(wideRange, Node("Sub wide wide -> y")), func(int) int { return 0 }},
		{"negative cubes", 1291, 1291, cubes, func(i int) int { return -i * i * i }},
	} {
		y, err := r.onPlaces(c.length, c.graph)
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
			continue
		}
		want := make([]int, c.size)
		for i := range want {
			want[i] = c.want(i)
		}
		if !slices.Equal(r.read(y), widened(want)) {
			t.Errorf("%s: the values are wrong", c.name)
		}
	}
}

func TestArithmeticOnShapesDoesNotWrap(t *testing.T) {
	r := open(t)
	for _, c := range []struct {
		length       int
		graph        Fields
		node, result string
	}{
		{46342, squares, "Mul", "2147488281"},
		{10_000_000, squares, "Mul", "2147488281"},
		{92682, slices.Concat(arch, Node("Identity arch -> y")), "Mul", "2147483657"},
		{80000, slices.Concat(arch, Node("Add arch arch -> y")), "Add", "2147512800"},
		{65536, twoArches, "Mul", "2147483648"},
		{100, slices.Concat(wideRange, Node("Add wide wide -> y")), "Add", "-4000000000"},
		{1292, cubes, "Pow", "-2151685171"},
	} {
		_, err := r.onPlaces(c.length, c.graph)
		r.fails(err, gpu.ErrArgument, "the "+c.node+" node", c.result, "32 bits")
	}
}

func TestTheCheckOfArithmeticOnShapesHasALimit(t *testing.T) {
	r := open(t)
	// The values are all the same, but the bounds of a difference do not show that.
	graph := slices.Concat(integer("top", math.MaxInt32), nodes("Sub places places -> none", "Add none top -> y"))
	y, err := r.onPlaces(1_000_000, graph)
	r.ok(err)
	if least := slices.Min(r.read(y)); least != math.MaxInt32 {
		t.Errorf("the least value is %v", least)
	}
	_, err = r.onPlaces(10_000_000, graph)
	r.fails(err, gpu.ErrLimit, "the Add node", "10000000 results may not fit")
}
