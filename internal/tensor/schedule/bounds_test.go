package schedule_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/tensor/schedule"
)

const (
	maxShaderBytes = 32 << 10
	// maxCodePerNode bounds how often a value's code is repeated.
	maxCodePerNode = 2 << 10
)

// checkPlan plans a graph, checks what must hold for all of them, and returns the bytes of code generated.
func checkPlan(t *testing.T, roots ...*ir.Node) (code int) {
	t.Helper()
	g := walk(roots...)
	plan := g.Outline().Plan(target)
	checkBuffers(t, g, plan)
	measured := map[string]bool{}
	for _, l := range plan.Launches {
		code += len(l.Code)
		if bound := len(l.Reads) + len(l.Writes); bound > target.StorageBuffers {
			t.Errorf("a kernel of %s binds %d buffers", tally(l.Operations), bound)
		}
		if l.Count == 0 || measured[l.Code] {
			continue
		}
		measured[l.Code] = true
		v := l.Variant(0)
		if bytes := len(l.Source(&v)); bytes > maxShaderBytes {
			t.Errorf("a shader of %s has %d bytes", tally(l.Operations), bytes)
		}
	}
	if code > maxCodePerNode*len(g.Nodes) {
		t.Errorf("%d nodes made %d bytes of code", len(g.Nodes), code)
	}
	return code
}

func checkBuffers(t *testing.T, g *schedule.Graph, plan *schedule.Plan) {
	t.Helper()
	written := make([]bool, len(plan.Buffers))
	for i, l := range plan.Launches {
		for _, b := range l.Reads {
			if b.ID >= plan.Inputs && !written[b.ID] || slices.Contains(l.Writes, b) {
				t.Fatalf("launch %d reads buffer %d before it is written", i, b.ID)
			}
		}
		for _, b := range l.Writes {
			if written[b.ID] = true; b.ID < plan.Inputs {
				t.Fatalf("launch %d writes input %d", i, b.ID)
			}
		}
		for _, b := range slices.Concat(l.Reads, l.Writes) {
			if plan.Buffers[b.ID].LastUse < i {
				t.Fatalf("launch %d uses buffer %d after its end", i, b.ID)
			}
		}
	}
	// The upstream stage reserves buffers by this list, before there is a plan.
	mayKeep := g.MayKeep()
	for _, kept := range plan.Kept {
		if !written[kept.Buffer] || !slices.Contains(mayKeep, kept.Node) || plan.Buffers[kept.Buffer].Bytes != g.Nodes[kept.Node].Bytes() {
			t.Fatalf("%+v is unwritten, unforeseen or of the wrong size", kept)
		}
	}
}

// repeated makes chains of one step.
func repeated(step func(*ir.Node) *ir.Node) func(int) *ir.Node {
	return func(steps int) *ir.Node {
		x := input(64, 64)
		for range steps {
			x = step(x)
		}
		return x
	}
}

func TestWorkIsLinearInTheGraph(t *testing.T) {
	for name, graph := range map[string]func(int) *ir.Node{
		"stencil":    stencil,
		"stack":      stack,
		"inputs":     sumOfInputs,
		"cheap":      repeated(func(x *ir.Node) *ir.Node { return add(x, ir.Number(1)) }),
		"costly":     repeated(func(x *ir.Node) *ir.Node { return primitive.Pow.Of(x, x) }),
		"diamonds":   repeated(func(x *ir.Node) *ir.Node { return add(x, ops.Transpose(x, nil)) }),
		"views":      repeated(func(x *ir.Node) *ir.Node { return ops.Flip(ops.Transpose(x, nil), []int{0}) }),
		"aliases":    repeated(primitive.Identity),
		"centring":   repeated(func(x *ir.Node) *ir.Node { return primitive.Sub.Of(x, ops.Mean(x, []int{1}, true)) }),
		"gathers":    repeated(func(x *ir.Node) *ir.Node { return ops.TakeAlongAxis(x, primitive.Cast(x, ir.I32), 1) }),
		"rotations":  repeated(rotated),
		"one matmul": func(steps int) *ir.Node { return ops.Matmul(repeated(rotated)(steps), input(64, 64)) },
	} {
		t.Run(name, func(t *testing.T) {
			checkPlan(t, graph(14))
			if short, long := checkPlan(t, graph(1000)), checkPlan(t, graph(2000)); 10*long > 22*short {
				t.Errorf("twice the graph took the code from %d bytes to %d", short, long)
			}
		})
	}
}

func rotated(x *ir.Node) *ir.Node {
	return ops.Concat([]*ir.Node{primitive.Part(x, 1, 1, x.Shape[1]-1), primitive.Part(x, 1, 0, 1)}, 1)
}

// randomSteps all take and give square matrices.
var randomSteps = []func(a, b *ir.Node) *ir.Node{
	func(a, b *ir.Node) *ir.Node { return add(a, b) },
	func(a, b *ir.Node) *ir.Node { return mul(a, ops.Transpose(b, nil)) },
	func(a, b *ir.Node) *ir.Node { return primitive.Where.Of(ops.Less(a, b), a, primitive.Sin.Of(b)) },
	func(a, b *ir.Node) *ir.Node { return primitive.Sub.Of(a, ops.Max(b, []int{0}, true)) },
	func(a, b *ir.Node) *ir.Node { return ops.TakeAlongAxis(a, ops.ArgSort(b, 1, false, ops.Absent), 1) },
	func(a, b *ir.Node) *ir.Node { return ops.ScatterAdd(a, ops.ArgMax(b, []int{1}, false), b, 0) },
	ops.Matmul,
	func(a, _ *ir.Node) *ir.Node { return add(a, input(a.Shape...)) },
	func(a, _ *ir.Node) *ir.Node { return rotated(a) },
	func(a, _ *ir.Node) *ir.Node { return ops.Flip(a, nil) },
	func(a, _ *ir.Node) *ir.Node { return ops.Reshape(primitive.Exp.Of(ops.Reshape(a, []int{-1})), a.Shape) },
	func(a, _ *ir.Node) *ir.Node { return ops.Softmax(a, []int{0}) },
	func(a, _ *ir.Node) *ir.Node { return ops.LayerNorm(a, []int{1}, 1e-5) },
	func(a, _ *ir.Node) *ir.Node { return ops.Cumsum(a, 0) },
}

func randomGraph(seed uint64) *ir.Node {
	random := rand.New(rand.NewPCG(seed, 0))
	size := []int{3, 64, 512}[random.IntN(3)]
	// A few kinds of step make a harder graph than a mix of all, in which some soon force a store.
	kinds := random.Perm(len(randomSteps))[:2+random.IntN(4)]
	values := []*ir.Node{input(size, size)}
	for range 150 {
		last := len(values) - 1
		next := randomSteps[kinds[random.IntN(len(kinds))]](values[last], values[max(last-random.IntN(6), 0)])
		if random.IntN(20) == 0 {
			next.Hold()
		}
		values = append(values, next)
	}
	return values[len(values)-1]
}

func TestRandomGraphsAreBounded(t *testing.T) {
	for seed := range uint64(50) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { checkPlan(t, randomGraph(seed)) })
	}
}

// bare is a primitive with no rules.
type bare struct{ ir.NoParameters }

func (bare) Name() string { return "bare" }

func TestAPrimitiveWithoutALoweringFailsLoudly(t *testing.T) {
	defer func() {
		if message, _ := recover().(string); !strings.Contains(message, "bare has neither a lowering nor a definition") {
			t.Errorf("got %q", message)
		}
	}()
	x := input(4)
	walk(primitive.Exp.Of(ir.New(bare{}, x.Type, x))).Outline().Plan(target)
}
