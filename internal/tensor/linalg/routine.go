package linalg

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// routine is a launched primitive that works on each matrix of a batch. All of its inputs and results
// have the same batch axes. Its inputs are constants for every derivative: see [withDerivative].
type routine struct {
	// name tells it from every other routine, since the graph's key cannot see into lower.
	name  string
	lower func(b *codegen.Builder, inputs []*codegen.Value, results []*codegen.Result)
	// fusion is what its kernels can take in.
	fusion codegen.Fusion
}

// of returns the routine's results. If the first input is empty, they are zeros.
func (r *routine) of(types []ir.Type, inputs ...*ir.Node) []*ir.Node {
	results := make([]*ir.Node, len(types))
	switch {
	case inputs[0].Size == 0:
		for i, t := range types {
			results[i] = primitive.Full(t.Shape, 0, t.DType)
		}
	case len(types) == 1:
		results[0] = ir.New(r, types[0], inputs...)
	default:
		results = ir.NewTuple(tupleRoutine{r}, types, inputs...)
	}
	return results
}

// one is of for a routine with one result.
func (r *routine) one(t ir.Type, inputs ...*ir.Node) *ir.Node {
	return r.of([]ir.Type{t}, inputs...)[0]
}

func (r *routine) Name() string                   { return r.name }
func (*routine) AppendParameters(k ir.Key) ir.Key { return k }

func (r *routine) Vectorize(n *ir.Node, s primitive.Samples) *ir.Node {
	return r.one(s.Type(n), s.All()...)
}

func (r *routine) Fusion(*codegen.Value, *codegen.Target) (codegen.Fusion, bool) {
	return r.fusion, true
}

func (r *routine) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	r.lower(b, v.Inputs, results)
}

// tupleRoutine is a routine with several results.
type tupleRoutine struct{ *routine }

func (r tupleRoutine) VectorizeAll(n *ir.Node, s primitive.Samples) []*ir.Node {
	var types []ir.Type
	for _, result := range n.Op.(*ir.Tuple).Results {
		types = append(types, s.Type(result))
	}
	return r.of(types, s.All()...)
}

// copiesIn is the fusion of a routine that starts by copying its input.
var copiesIn = codegen.Fusion{Before: codegen.MaxCost, Inputs: codegen.Moved}

// memoryOf returns the memory of a result, or new memory if nothing needs that result.
func memoryOf(b *codegen.Builder, result *codegen.Result, dtype ir.DType, size int) *codegen.Value {
	if result == nil {
		return b.NewValue(dtype, size)
	}
	return result.Out
}

// dimsOf sees a value as a batch of matrices.
func dimsOf(v *codegen.Value) codegen.Dims {
	batch, rows, columns := v.Matrices()
	return codegen.Dims{batch, rows, columns}
}

// mostThreads is the largest workgroup for a kernel that needs about 80 bytes of its memory to a thread.
func mostThreads(target *codegen.Target) int {
	if target.WorkgroupBytes < 80*target.Threads {
		return target.Threads / 2
	}
	return target.Threads
}

// powerOfTwo returns the least one that reaches n, kept within bounds.
func powerOfTwo(n, least, most int) int { return min(max(1<<codegen.CeilLog(n), least), most) }

// switchSize is a uniform that is 1 or 0.
func switchSize(name string, on bool) codegen.Parameter {
	if on {
		return codegen.Int(name, 1)
	}
	return codegen.Int(name, 0)
}

var (
	_ codegen.Launched            = (*routine)(nil)
	_ primitive.Vectorizable      = (*routine)(nil)
	_ primitive.TupleVectorizable = tupleRoutine{}
)
