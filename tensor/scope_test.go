package tensor_test

import (
	"context"
	"runtime"
	"testing"
	"time"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

func (r rig) buffer(data ...float32) *gpu.Buffer {
	r.Helper()
	b, err := gpu.Upload(r.Context(), r.device, data)
	r.ok(err)
	return b
}

func (r rig) holdsNothing() {
	r.Helper()
	r.ok(r.device.Synchronize(r.Context()))
	if stats := r.stats(); stats.LiveBuffers > 0 {
		r.Errorf("%d buffers are left, of %d bytes", stats.LiveBuffers, stats.LiveBytes)
	}
}

func TestAScopeFreesWhatItAdopts(t *testing.T) {
	r := open(t)
	var scope tensor.Scope
	b := r.buffer(1, 2)
	// These stay reachable, so that the garbage collector cannot hide a leak.
	inner := []*T{tensor.FromBuffer(b), tensor.From(r.device, []float32{10, 20})}
	r.exact("sum", scope.Adopt(inner[0]).Add(scope.Adopt(inner[1])), vector(11, 22))
	r.ok(b.Close())
	r.ok(scope.Close())
	r.holdsNothing()
	for _, x := range inner {
		r.fails(x.Add(1).Err(), gpu.ErrDisposed)
	}
	r.fails(scope.Adopt(tensor.FromBuffer(nil)).Err(), gpu.ErrArgument, "expected a buffer")
	r.fails(scope.Adopt(nil).Err(), gpu.ErrArgument, "expected a tensor")
}

func TestWithLeavesItsTensorOpen(t *testing.T) {
	r := open(t)
	var scope tensor.Scope
	x := r.of(vector(1, 2))
	inside := scope.With(x)
	r.ok(scope.Close())
	r.fails(inside.Add(1).Err(), gpu.ErrDisposed)
	r.exact("x", x, vector(1, 2))
}

func TestAScopeThatIsNeverClosedIsCollected(t *testing.T) {
	r := open(t)
	r.exact("doubled", new(tensor.Scope).With(r.of(vector(1, 2))).Mul(2), vector(2, 4))
	for deadline := time.Now().Add(20 * time.Second); r.stats().LiveBytes > 0; time.Sleep(5 * time.Millisecond) {
		if runtime.GC(); time.Now().After(deadline) {
			t.Fatalf("the dropped scope holds %+v", r.stats())
		}
	}
}

func TestARecordingInsideAnotherClosesWhatItMakes(t *testing.T) {
	r := open(t)
	offset := r.of(vector(10, 20))
	var made *T
	inner := tensor.Record(r.device, func(_ context.Context, a tensor.Arguments) ([]*T, error) {
		made = a.Tensors[0].Mul(2)
		return []*T{made}, nil
	})
	outer := tensor.Record(r.device, func(ctx context.Context, a tensor.Arguments) ([]*T, error) {
		doubled, err := inner.Call(ctx, offset)
		if err != nil {
			return nil, err
		}
		defer func() { _ = doubled[0].Close() }()
		return []*T{a.Tensors[0].Add(doubled[0])}, nil
	})
	var scope tensor.Scope
	results, err := outer.Call(t.Context(), scope.Adopt(r.of(vector(1, 2))))
	r.ok(err)
	r.exact("result", results[0], vector(21, 42))
	r.fails(made.Add(1).Err(), gpu.ErrDisposed)
	r.ok(scope.Close())
	r.ok(offset.Close())
	r.ok(outer.Close())
	r.holdsNothing()
}

func TestCloneHasALifeOfItsOwn(t *testing.T) {
	r := open(t)
	x := r.of(vector(1, 2))
	clone := x.Clone()
	r.ok(x.Close())
	r.fails(x.Clone().Err(), gpu.ErrDisposed, "Clone")
	r.exact("clone", clone, vector(1, 2))
	r.ok(clone.Close())
	r.holdsNothing()
}
