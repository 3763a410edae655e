package tensor

import (
	"context"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/run"
)

// Evaluate queues the work that computes the tensors, and keeps their values. It does not wait for the
// GPU. Natively it does not wait for a new computation to be planned either, so a failure of that
// comes with the readback.
func Evaluate(ctx context.Context, tensors ...*Tensor) error {
	// Those of one device are planned together.
	var runtimes []*run.Runtime
	groups := map[*run.Runtime][]*Tensor{}
	for _, t := range tensors {
		if err := t.Err(); err != nil {
			return err
		}
		if groups[t.runtime] == nil {
			runtimes = append(runtimes, t.runtime)
		}
		groups[t.runtime] = append(groups[t.runtime], t)
	}
	for _, r := range runtimes {
		if err := doOn(ctx, r, "evaluate", func(c *call) { c.EvaluateParts(c.useAll(groups[r])...) }); err != nil {
			return err
		}
	}
	return nil
}

// Readback computes a tensor and returns its elements in row-major order, converted to T.
func Readback[T any](ctx context.Context, t *Tensor) ([]T, error) {
	if err := t.Err(); err != nil {
		return nil, err
	}
	var b *engine.Buffer
	if err := doOn(ctx, t.runtime, "readback", func(c *call) { b = c.Snapshot(c.use(t)) }); err != nil {
		return nil, err
	}
	defer b.Dispose()
	return gpu.Readback[T](ctx, (*gpu.Buffer)(b))
}

// Copy computes a tensor and copies its elements into a buffer of the same type, from an offset on.
func Copy(ctx context.Context, from *Tensor, to *gpu.Buffer, offset int) error {
	b, err := from.export(ctx, "copy")
	if err != nil {
		return err
	}
	defer b.Dispose()
	source := (*gpu.Buffer)(b)
	return source.Device().CopyRange(ctx, source, 0, to, offset, source.Len())
}

// export returns a buffer of t's value, for the caller to dispose.
func (t *Tensor) export(ctx context.Context, op string) (b *engine.Buffer, err error) {
	if err := t.Err(); err != nil {
		return nil, err
	}
	err = doOn(ctx, t.runtime, op, func(c *call) { b = c.Export(c.use(t)) })
	return b, refusing(ctx, t.runtime, err)
}

// refusing tells the recording that ctx belongs to, if any, that one of its calls was refused.
func refusing(ctx context.Context, r *run.Runtime, err error) error {
	if recording := streamOf(ctx, r).Interceptor(); recording != nil && err != nil {
		recording.Refused(err)
	}
	return err
}

// lazy makes a tensor an argument that package gpu takes.
type lazy = engine.Lazy[reader]

// Only package engine calls the field's method, which a linter cannot see.
var _ = Tensor{}.lazy

type reader struct{}

func (reader) Compute(ctx context.Context, op string, value any) (*engine.Buffer, error) {
	t, _ := value.(*Tensor)
	return t.export(ctx, op)
}

func (reader) Describe(value any) (shape []int, isBool bool) {
	t, _ := value.(*Tensor)
	return t.Shape(), t.DType() == Bool
}

func (reader) Number(value any) (number float64, origin any, ok bool) {
	t, _ := value.(*Tensor)
	if t.Err() != nil || !t.node.Weak {
		return 0, nil, false
	}
	return t.node.Constant().Value, t.node.Constant(), true
}

// ExplainedKernel describes one dispatch that computing some tensors takes.
type ExplainedKernel struct {
	// Label is its name in a profile.
	Label string
	// Operations names what is fused into it. An operation may be made of several of these.
	Operations []string
	Workgroups [3]int
	WGSL       string
	// Bytes is the size of the buffers that it reads and writes.
	Bytes int
}

// Explain lists the kernels that [Evaluate] would run for at least one tensor, in order. It runs nothing.
func Explain(tensors ...*Tensor) (kernels []ExplainedKernel, err error) {
	r, err := runtimeOfAll("explain", tensors)
	if err != nil {
		return nil, err
	}
	err = do(r, "explain", func(c *call) {
		for _, k := range c.Explain(c.useAll(tensors)) {
			kernels = append(kernels, ExplainedKernel(k))
		}
	})
	return kernels, err
}
