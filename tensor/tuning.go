package tensor

import (
	"context"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/graph"
)

var graphs engine.Local[*graph.Graph]

// graphOf returns the device's graph, with the autotuner set up as the device was opened.
func graphOf(d *gpu.Device) *graph.Graph {
	device := (*engine.Device)(d)
	return graphs.Get(device, func() *graph.Graph {
		g := graph.Of(device)
		if device.Autotune() {
			g.TuneInBackground(loadTuning(), saveTuning)
		}
		return g
	})
}

// Tune times the variants of every large kernel that f runs, and waits for the results. The winners are
// used from then on, even where that changes the order of a sum and so the last bits of a result.
func Tune(ctx context.Context, d *gpu.Device, f func() error) (err error) {
	if d == nil {
		return engine.Errorf(gpu.ErrArgument, "tune", "expected a device, got nil")
	}
	g, finished := graphOf(d), make(chan struct{})
	g.BeginTune()
	defer func() {
		g.EndTune(func() { close(finished) })
		select {
		case <-finished:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}()
	return f()
}
