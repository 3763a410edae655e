package onnx_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/weft/gpu"
	file "example.com/weft/internal/format/onnx"
	. "example.com/weft/internal/format/onnx/onnxtest" //nolint:staticcheck // the files read best without a prefix
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/onnx"
	"example.com/weft/tensor"
)

const layers, width = 6, 8

// scaleOf sets one layer apart, which may share no plan with the others.
func scaleOf(layer int) float32 {
	if layer == 3 {
		return 3
	}
	return 1
}

// decoder has layers that each attend to a cache which is both keys and values. With merged, all is in a branch.
func decoder(weights [][]float32, merged bool) []byte {
	declared, nodes, outputs := Input(file.Float32, fmt.Sprint("x0 1 ", width)), Fields{}, []string{fmt.Sprint("x", layers)}
	for i, w := range weights {
		declared = slices.Concat(declared, Input(file.Float32, fmt.Sprintf("past%d length %d", i, width)),
			Initializer(fmt.Sprint("w", i), file.Float32, []int{width, width}, Raw(w)))
		node := func(text string, attributes ...Fields) {
			nodes = append(nodes, Node(fmt.Sprintf(text, i, i+1), attributes...)...)
		}
		node("Transpose w%[1]d -> wt%[1]d")
		node("MatMul x%[1]d wt%[1]d -> p%[1]d")
		node("Tanh p%[1]d -> q%[1]d")
		node("Concat past%[1]d q%[1]d -> present%[1]d", IntAttribute("axis", 0))
		node("Transpose present%[1]d -> keys%[1]d")
		node("MatMul q%[1]d keys%[1]d -> scores%[1]d")
		nodes = append(nodes, Initializer(fmt.Sprint("scale", i), file.Float32, nil, Raw([]float32{scaleOf(i)}))...)
		node("Mul scores%[1]d scale%[1]d -> scaled%[1]d")
		node("Softmax scaled%[1]d -> shares%[1]d")
		node("MatMul shares%[1]d present%[1]d -> a%[1]d_0")
		for j := range 20 {
			node("Neg a%[1]d_" + fmt.Sprint(j) + " -> a%[1]d_" + fmt.Sprint(j+1))
		}
		node("Add x%[1]d a%[1]d_20 -> x%[2]d")
		outputs = append(outputs, fmt.Sprint("present", i))
	}
	if !merged {
		return Model(declared, nodes, Outputs(outputs...))
	}
	branch := slices.Concat(nodes, Outputs(outputs...))
	text := fmt.Sprint(outputs)
	return Model(declared, Input(file.Bool, "cached 1"), Outputs(outputs...),
		Node("If cached -> "+text[1:len(text)-1], GraphAttribute("then_branch", branch), GraphAttribute("else_branch", branch)))
}

func decodeOnCPU(weights [][]float32, caches [][][]float64, x []float64) []float64 {
	dot := func(a, b []float64) (sum float64) {
		for i := range a {
			sum += a[i] * b[i]
		}
		return sum
	}
	for layer, w := range weights {
		var q []float64
		for row := range slices.Chunk(widened(w), width) {
			q = append(q, math.Tanh(dot(x, row)))
		}
		caches[layer] = append(caches[layer], q)
		total := 0.0
		for _, key := range caches[layer] {
			total += math.Exp(dot(q, key) * float64(scaleOf(layer)))
		}
		for _, key := range caches[layer] {
			for i := range x {
				x[i] += math.Exp(dot(q, key)*float64(scaleOf(layer))) / total * key[i]
			}
		}
	}
	return x
}

func TestACacheThatGrows(t *testing.T) {
	r := open(t)
	defer r.leaksNothing()
	var weights [][]float32
	for range layers {
		weights = append(weights, r.noise(width*width))
	}
	for _, merged := range []bool{false, true} {
		m, caches, past := r.load(decoder(weights, merged)), make([][][]float64, layers), map[string]*tensor.Tensor{}
		for i := range layers {
			past[fmt.Sprint("past", i)] = tensor.Zeros(r.d, tensor.F32, 0, width)
		}
		var firstNodes, compiles int
		for token := range 300 {
			data := r.noise(width)
			past["x0"] = tensor.From(r.d, data, 1, width)
			inputs := onnx.Inputs{}
			for name, t := range past {
				inputs[name] = t
			}
			if merged {
				inputs["cached"] = 1
			}
			began, planned := ir.Now(), r.planned()
			outputs := r.run(m, inputs)
			nodes := int(ir.Now() - began)
			r.holds(outputs["x6"], decodeOnCPU(weights, caches, widened(data))...)
			_ = outputs["x6"].Close()
			closeAll(past)
			for i := range layers {
				past[fmt.Sprint("past", i)] = outputs[fmt.Sprint("present", i)]
			}
			switch {
			case token == 0:
				firstNodes = nodes
			case token == 1:
				compiles = r.stats().Compiles
			case r.stats().Compiles > compiles || r.planned() > planned+2 || nodes > firstNodes-15*layers:
				t.Fatalf("token %d took %d shaders, %d plans and %d nodes, and the first %d nodes", token, r.stats().Compiles-compiles, r.planned()-planned, nodes, firstNodes)
			}
		}
		closeAll(past)
		_ = m.Close()
	}
}

// groupQueries has two layers of GroupQueryAttention, each with two heads that share their keys.
func (r rig) groupQueries(merged bool) []byte {
	const positions = 600
	declared := slices.Concat(
		Input(file.Float32, fmt.Sprint("x0 batch tokens ", 4*width)), Input(file.Int32, "last batch"), Input(file.Int32, "total 1"),
		Initializer("cos", file.Float32, []int{positions, width / 2}, Raw(r.noise(positions*width/2))),
		Initializer("sin", file.Float32, []int{positions, width / 2}, Raw(r.noise(positions*width/2))))
	var nodes Fields
	for i := range 2 {
		declared = slices.Concat(declared, Input(file.Float32, fmt.Sprintf("k%d batch 1 past %d", i, width)), Input(file.Float32, fmt.Sprintf("v%d batch 1 past %d", i, width)))
		nodes = slices.Concat(nodes,
			Node(fmt.Sprintf("com.microsoft.GroupQueryAttention x%d _ _ k%[1]d v%[1]d last total cos sin -> a%[1]d next_k%[1]d next_v%[1]d", i),
				IntAttribute("num_heads", 2), IntAttribute("kv_num_heads", 1), IntAttribute("do_rotary", 1)),
			Node(fmt.Sprintf("Concat a%d a%[1]d -> x%d", i, i+1), IntAttribute("axis", 2)))
	}
	outputs := []string{"x2", "next_k0", "next_v0", "next_k1", "next_v1"}
	if merged {
		branch := slices.Concat(nodes, Outputs(outputs...))
		declared = slices.Concat(declared, Input(file.Bool, "cached 1"))
		nodes = Node("If cached -> "+strings.Join(outputs, " "), GraphAttribute("then_branch", branch), GraphAttribute("else_branch", branch))
	}
	return Model(declared, nodes, Outputs(outputs...))
}

// generation compares each run with a call, which gives the cache no room.
type generation struct {
	rig
	model *onnx.Model
	// settings are the inputs that stay the same.
	settings onnx.Inputs
	cache    map[string]*tensor.Tensor
}

// step gives two sequences some tokens, and reports whether the run has made a plan or a shader.
func (g *generation) step(tokens int) (planned, compiled bool) {
	var scope tensor.Scope
	defer func() { _ = scope.Close() }()
	total := g.cache["k0"].Shape()[2] + tokens
	inputs := onnx.Inputs{
		"x0":   tensor.From(g.d, g.noise(2*tokens*4*width), 2, tokens, 4*width),
		"last": tensor.From(g.d, []int32{int32(total - 1), int32(max(total-3, tokens-1))}), "total": total,
	}
	maps.Copy(inputs, g.settings)
	for name, past := range g.cache {
		inputs[name] = past
	}
	plans, shaders := g.planned(), g.stats().Compiles
	got := g.run(g.model, inputs)
	planned, compiled = g.planned() > plans, g.stats().Compiles > shaders
	defer closeAll(inputs)
	for name := range g.cache {
		g.cache[name] = got["next_"+name]
	}
	want, err := g.model.Call(inputs, onnx.CallOptions{})
	g.ok(err)
	defer closeAll(want)
	g.holds(scope.Adopt(got["x2"]), g.read(want["x2"])...)
	// A copy is read, since the next run would have to pad a cache that has been computed.
	g.holds(scope.Adopt(g.cache["k1"].Negative()), g.read(scope.Adopt(want["next_k1"].Negative()))...)
	return planned, compiled
}

func TestOnePlanServesACacheWhileItHasRoom(t *testing.T) {
	r := open(t)
	defer r.leaksNothing()
	for merged, settings := range map[bool]onnx.Inputs{false: nil, true: {"cached": 1}} {
		g := generation{r, r.load(r.groupQueries(merged)), settings, map[string]*tensor.Tensor{}}
		for _, name := range []string{"k0", "v0", "k1", "v1"} {
			g.cache[name] = tensor.Zeros(r.d, tensor.F32, 2, 1, 0, width)
		}
		g.step(250)
		g.step(1)
		for length := 252; length < 262; length++ {
			if planned, compiled := g.step(1); (planned || compiled) && length != 257 {
				t.Errorf("token %d took a new plan or shader", length)
			}
		}
		// Going back leaves the later tokens behind.
		for name, whole := range g.cache {
			g.cache[name] = whole.Slice(2, 0, 100, 1)
			_ = whole.Close()
		}
		g.step(1)
		inputs := onnx.Inputs{"x0": tensor.Zeros(r.d, tensor.F32, 2, 1, 4*width), "last": tensor.Zeros(r.d, tensor.I32, 2), "total": 200}
		maps.Copy(inputs, settings)
		for name, past := range g.cache {
			inputs[name] = past
		}
		_, err := g.model.Run(t.Context(), inputs)
		r.fails(err, gpu.ErrArgument, "total_sequence_length cannot be 200")
		closeAll(inputs)
		_ = g.model.Close()
	}
}
