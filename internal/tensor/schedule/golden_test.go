package schedule_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/tensor/schedule"
	"example.com/weft/internal/tensor/transform"
)

var update = flag.Bool("update", false, "write the plans to testdata, in place of comparing them")

func dense(x, weights *ir.Node) *ir.Node {
	return primitive.Relu.Of(add(ops.Matmul(x, weights), input(weights.Shape[1])))
}

func trainingStep() []*ir.Node {
	tape, weights := transform.Begin([]*ir.Node{input(128, 256), input(256, 16)})
	prediction := ops.Matmul(dense(input(64, 128), weights[0]), weights[1])
	tape.Close(ir.List(ops.Mean(primitive.Square(primitive.Sub.Of(prediction, input(64, 16))), nil, false)))
	defer tape.End()
	pass := tape.Gradient()
	pass.Run()
	return append(tape.Results(), pass.Finish()...)
}

func attention() *ir.Node {
	heads := func() *ir.Node { return ops.Transpose(ops.Reshape(input(128, 256), []int{128, 4, 64}), []int{1, 0, 2}) }
	scores := mul(ops.Matmul(heads(), primitive.SwapAxes(heads(), 1, 2)), ir.Number(0.125))
	return ops.Matmul(ops.Softmax(scores, []int{-1}), heads())
}

func convolution() *ir.Node {
	one, two := ops.Pair{1, 1}, ops.Pair{2, 2}
	features := ops.Conv2D(input(8, 16, 32, 32), input(32, 16, 3, 3), one, ops.Padding{Before: one, After: one}, one, 1)
	return ops.MaxPool2D(primitive.Relu.Of(features), two, two, ops.Padding{}, one, false)
}

// usedTwice reduces f's result in two ways.
func usedTwice(f primitive.Function) []*ir.Node {
	y := f.Of(input(256, 256))
	return []*ir.Node{ops.Sum(y, []int{0}, false), ops.Max(y, []int{1}, false)}
}

func layers(holdFirst bool) *ir.Node {
	first := dense(input(64, 128), input(128, 128))
	if holdFirst {
		first.Hold()
	}
	return dense(dense(ops.LayerNorm(first, []int{-1}, 1e-5), input(128, 128)), input(128, 128))
}

func TestGoldenPlans(t *testing.T) {
	topValues, topPlaces := ops.TopK(input(8, 100), 5, -1)
	for name, roots := range map[string][]*ir.Node{
		"elementwise":        {primitive.Tanh.Of(add(mul(input(64, 64), ir.Number(2)), input(64)))},
		"transpose":          {primitive.Exp.Of(ops.Transpose(input(64, 128), nil))},
		"norm":               {primitive.Sqrt.Of(ops.Sum(primitive.Square(input(1<<22)), nil, false))},
		"cheap-used-twice":   usedTwice(primitive.Abs),
		"costly-used-twice":  usedTwice(primitive.Sin),
		"layers":             {layers(false)},
		"layers-first-held":  {layers(true)},
		"attention":          {attention()},
		"convolution":        {convolution()},
		"training-step":      trainingStep(),
		"stencil":            {stencil(14)},
		"stack-of-3":         {stack(3)},
		"stack-of-6":         {stack(6)},
		"past-binding-limit": {sumOfInputs(16)},
		"top-k":              {topValues, topPlaces},
		"scatter":            {ops.ScatterAdd(input(100, 8), inputOf(ir.I32, 20), input(20, 8), 0)},
	} {
		t.Run(name, func(t *testing.T) {
			got, path := describe(walk(roots...).Outline().Plan(target)), "testdata/"+name+".txt"
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(path); err != nil || got != string(want) {
				t.Errorf("the plan differs from %s (%v). If this one is better, run the test with -update:\n%s", path, err, got)
			}
		})
	}
}

// describe writes a plan as text. A temporary's memory can be used again from the launch that frees it.
func describe(plan *schedule.Plan) string {
	var text strings.Builder
	for i, l := range plan.Launches {
		if l.Count == 0 {
			text.WriteString("clear\n")
		} else {
			v := l.Variant(0)
			fmt.Fprintf(&text, "%s %v: %s\n", v.Label(), v.Groups, tally(l.Operations))
		}
		var reads, writes, frees []string
		for _, b := range l.Reads {
			reads = append(reads, nameOf(plan, b))
		}
		for _, b := range l.Writes {
			writes = append(writes, fmt.Sprintf("%s (%d bytes)", nameOf(plan, b), b.Bytes))
		}
		for _, b := range slices.Concat(l.Reads, l.Writes) {
			if b.ID >= plan.Inputs && !isKept(plan, b) && plan.Buffers[b.ID].LastUse == i {
				frees = append(frees, nameOf(plan, b))
			}
		}
		writeList(&text, "reads", reads)
		writeList(&text, "writes", writes)
		writeList(&text, "frees", frees)
	}
	return text.String()
}

func writeList(text *strings.Builder, verb string, names []string) {
	if len(names) > 0 {
		fmt.Fprintf(text, "  %s %s\n", verb, strings.Join(names, ", "))
	}
}

func isKept(plan *schedule.Plan, b *codegen.Buffer) bool {
	return slices.ContainsFunc(plan.Kept, func(kept schedule.Kept) bool { return kept.Buffer == b.ID })
}

func nameOf(plan *schedule.Plan, b *codegen.Buffer) string {
	switch {
	case b.ID < plan.Inputs:
		return fmt.Sprint("input", b.ID)
	case isKept(plan, b):
		return fmt.Sprint("kept", b.ID)
	}
	return fmt.Sprint("temporary", b.ID)
}

// tally lists each operation once, in the order of its first use.
func tally(operations []string) string {
	counts := map[string]int{}
	var names []string
	for _, name := range operations {
		if counts[name]++; counts[name] == 1 {
			names = append(names, name)
		}
	}
	for i, name := range names {
		if counts[name] > 1 {
			names[i] = fmt.Sprintf("%s ×%d", name, counts[name])
		}
	}
	return strings.Join(names, ", ")
}
