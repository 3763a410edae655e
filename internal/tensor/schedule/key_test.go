package schedule_test

import (
	"bytes"
	"testing"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/tensor/schedule"
)

func TestEqualStructureGivesEqualKeys(t *testing.T) {
	for seed := range uint64(20) {
		if !bytes.Equal(walk(randomGraph(seed)).Key, walk(randomGraph(seed)).Key) {
			t.Errorf("graph %d has two keys", seed)
		}
	}
	noisy := func(number float64) ir.Key {
		return walk(add(mul(input(4), ir.Number(number)), ops.Normal([]int{4}, ir.Number(number), ir.F32))).Key
	}
	if !bytes.Equal(noisy(2), noisy(3)) {
		t.Error("a factor or a seed is part of the key")
	}
}

// nearMisses are graphs that mostly have one shape, and differ from a neighbour in one parameter.
func nearMisses() map[string]*ir.Node {
	x := func() *ir.Node { return input(8, 8) }
	one, two, same := ops.Pair{1, 1}, ops.Pair{2, 2}, x()
	convolve := func(padding, dilation ops.Pair) *ir.Node {
		return ops.Conv2D(input(1, 1, 8, 8), input(1, 1, 3, 3), one, ops.Padding{Before: padding, After: padding}, dilation, 1)
	}
	return map[string]*ir.Node{
		"exp":                    primitive.Exp.Of(x()),
		"log":                    primitive.Log.Of(x()),
		"exp of f16":             primitive.Exp.Of(inputOf(ir.F16, 8, 8)),
		"exp of another shape":   primitive.Exp.Of(input(4, 16)),
		"exp of a held value":    primitive.Exp.Of(primitive.Abs.Of(x()).Hold()),
		"exp of a dropped value": primitive.Exp.Of(primitive.Abs.Of(x())),
		"x - x":                  primitive.Sub.Of(same, same),
		"x - y":                  primitive.Sub.Of(x(), x()),
		"x - 1":                  primitive.Sub.Of(x(), ir.Number(1)),
		"1 - x":                  primitive.Sub.Of(ir.Number(1), x()),
		"cast":                   primitive.Cast(x(), ir.U32),
		"bits":                   primitive.Bits(x()),
		"sum of rows":            ops.Sum(x(), []int{1}, false),
		"sum of columns":         ops.Sum(x(), []int{0}, false),
		"max":                    ops.Max(x(), []int{1}, false),
		"min":                    ops.Min(x(), []int{1}, false),
		"argMax":                 ops.ArgMax(x(), []int{1}, false),
		"argMin":                 ops.ArgMin(x(), []int{1}, false),
		"softmax of rows":        ops.Softmax(x(), []int{1}),
		"softmax of columns":     ops.Softmax(x(), []int{0}),
		"softmax of all":         ops.Softmax(x(), []int{0, 1}),
		"layerNorm":              ops.LayerNorm(x(), []int{1}, 1e-5),
		"layerNorm of columns":   ops.LayerNorm(x(), []int{0}, 1e-5),
		"another epsilon":        ops.LayerNorm(x(), []int{1}, 1e-6),
		"ascending":              ops.Sort(x(), 1, false, ops.Absent),
		"descending":             ops.Sort(x(), 1, true, ops.Absent),
		"integers":               ops.Sort(inputOf(ir.I32, 8, 8), 1, false, ops.Absent),
		"small integers":         ops.Sort(inputOf(ir.I32, 8, 8), 1, false, 4),
		"argSort":                ops.ArgSort(x(), 1, false, ops.Absent),
		"fft":                    primitive.Fourier(input(8, 2), 0, false),
		"inverse fft":            primitive.Fourier(input(8, 2), 0, true),
		"transpose":              ops.Transpose(input(4, 4, 4), []int{1, 0, 2}),
		"another order":          ops.Transpose(input(4, 4, 4), []int{2, 1, 0}),
		"flipped rows":           ops.Flip(x(), []int{0}),
		"flipped columns":        ops.Flip(x(), []int{1}),
		"slice":                  ops.SliceAxis(x(), 0, 0, 4, 1),
		"later slice":            ops.SliceAxis(x(), 0, 1, 5, 1),
		"strided slice":          ops.SliceAxis(x(), 0, 0, 8, 2),
		"padded before":          ops.Pad(input(8), []int{1, 0}, 0),
		"padded after":           ops.Pad(input(8), []int{0, 1}, 0),
		"padded with 1":          ops.Pad(input(8), []int{0, 1}, 1),
		"concat":                 ops.Concat([]*ir.Node{input(3), input(5)}, 0),
		"another split":          ops.Concat([]*ir.Node{input(5), input(3)}, 0),
		"convolution":            convolve(one, one),
		"dilated convolution":    convolve(two, two),
	}
}

func TestDifferentGraphsHaveDifferentKeys(t *testing.T) {
	names := map[string]string{}
	for name, root := range nearMisses() {
		key := string(walk(root).Key)
		if other, taken := names[key]; taken {
			t.Errorf("%q and %q have one key", name, other)
		}
		names[key] = name
	}
}

func TestAPartialEvaluationHasItsOwnKey(t *testing.T) {
	root := primitive.Exp.Of(input(4))
	whole := walk(root)
	var partial schedule.Graph
	partial.Walk(schedule.Request{Roots: []*ir.Node{root}, Partial: true})
	if bytes.Equal(whole.Key, partial.Key) {
		t.Error("a root that may stay lazy has the key of one that may not")
	}
}
