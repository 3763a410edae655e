package onnx_test

import (
	"fmt"
	"slices"
	"testing"

	file "example.com/weft/internal/format/onnx"
	. "example.com/weft/internal/format/onnx/onnxtest" //nolint:staticcheck // the files read best without a prefix
	"example.com/weft/onnx"
)

// A link makes a vector from two others. Its nodes are formats that take the names of those, and of the result.
type link struct {
	nodes  []string
	result func(a, b []float64) []float64
}

func mapped(values []float64, f func(float64) float64) (results []float64) {
	for _, value := range values {
		results = append(results, f(value))
	}
	return results
}

// links keep all values small whole numbers, and no vector empty.
var links = []link{
	{[]string{"Neg %[1]s -> %[3]s"}, func(a, _ []float64) []float64 { return mapped(a, func(v float64) float64 { return -v }) }},
	{[]string{"Identity %[1]s -> %[3]s"}, func(a, _ []float64) []float64 { return a }},
	{[]string{"Gather %[2]s zero -> %[3]s_first", "Max %[1]s %[3]s_first -> %[3]s"}, func(a, b []float64) []float64 {
		return mapped(a, func(v float64) float64 { return max(v, b[0]) })
	}},
	{[]string{"Shape %[2]s -> %[3]s_size", "CastLike %[3]s_size %[1]s -> %[3]s_float", "Sub %[1]s %[3]s_float -> %[3]s"}, func(a, b []float64) []float64 {
		return mapped(a, func(v float64) float64 { return v - float64(len(b)) })
	}},
	{[]string{"Shape %[2]s -> %[3]s_size", "Slice %[1]s zero %[3]s_size -> %[3]s"}, func(a, b []float64) []float64 { return a[:min(len(a), len(b))] }},
	// This one reads back.
	{
		[]string{"Gather %[1]s zero -> %[3]s_first", "GreaterOrEqual %[1]s %[3]s_first -> %[3]s_kept", "Compress %[1]s %[3]s_kept -> %[3]s"},
		func(a, _ []float64) []float64 {
			return slices.DeleteFunc(slices.Clone(a), func(v float64) bool { return v < a[0] })
		},
	},
}

// However the runs so far have cut a model into stages, it gives the same results.
func TestRandomGraphsWithShapesThatChange(t *testing.T) {
	r := open(t)
	defer r.leaksNothing()
	const inputs, count = 3, 12
	name := func(value int) string { return fmt.Sprint("v", value) }
	type use struct {
		link
		a, b int
	}
	for range 12 {
		graph, uses := integers("zero", 0), []use{}
		for value := range inputs {
			graph = append(graph, Input(file.Float32, name(value)+" -1")...)
		}
		for value := inputs; value < inputs+count; value++ {
			u := use{links[r.IntN(len(links))], r.IntN(value), r.IntN(value)}
			for _, text := range u.nodes {
				graph = append(graph, Node(fmt.Sprintf(text, name(u.a), name(u.b), name(value)))...)
			}
			uses = append(uses, u)
		}
		wanted := []int{r.IntN(inputs + count - 3), inputs + count - 3, inputs + count - 2, inputs + count - 1}
		for _, value := range wanted {
			graph = append(graph, Outputs(name(value))...)
		}
		m, sizes := r.load(Model(graph)), [inputs]int{2, 3, 5}
		for range 12 {
			sizes[r.IntN(inputs)*r.IntN(2)] = 2 + r.IntN(5)
			values, given := [][]float64{}, onnx.Inputs{}
			for value, size := range sizes {
				data := make([]float32, size)
				for i := range data {
					data[i] = float32(r.IntN(9))
				}
				values, given[name(value)] = append(values, widened(data)), r.floats(data...)
			}
			for _, u := range uses {
				values = append(values, u.result(values[u.a], values[u.b]))
			}
			outputs := r.run(m, given)
			for _, value := range wanted {
				r.holds(outputs[name(value)], values[value]...)
			}
			closeAll(outputs)
			closeAll(given)
		}
		_ = m.Close()
	}
}
