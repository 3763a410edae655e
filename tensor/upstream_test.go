//go:build !js

package tensor_test

import (
	"testing"

	"example.com/weft/internal/engine"
	"example.com/weft/tensor"
)

func TestEvaluateLeavesPlanningToTheStages(t *testing.T) {
	r := open(t)
	x := r.of(vector(1, 2))
	r.exact("x", x, vector(1, 2))
	planned, proceed := tensor.RuntimeOf(r.device).Planned(), make(chan struct{})
	for _, stage := range []engine.Stage{engine.Upstream, engine.Downstream} {
		(*engine.Device)(r.device).Post(stage, "test", func() error { <-proceed; return nil }, func(error) {})
	}
	for range 300 {
		next := x.Add(1)
		r.ok(x.Close())
		x = next
	}
	r.ok(tensor.Evaluate(t.Context(), x))
	doubled := x.Mul(2)
	r.ok(tensor.Evaluate(t.Context(), doubled))
	if now := tensor.RuntimeOf(r.device).Planned(); now != planned {
		t.Errorf("the caller made %d plans", now-planned)
	}
	close(proceed)
	r.exact("doubled", doubled, vector(602, 604))
}
