package tensor

import (
	"context"

	"example.com/weft/gpu"
)

// Tune times the variants of every large kernel that f runs, and waits for the results. The winners are
// used from then on, even where that changes the order of a sum and so the last bits of a result.
func Tune(ctx context.Context, d *gpu.Device, f func() error) (err error) {
	r, err := runtimeOf(d, "tune")
	if err != nil {
		return err
	}
	finished := make(chan struct{})
	r.Tuner.Begin()
	defer func() {
		r.Tuner.End(func() { close(finished) })
		select {
		case <-finished:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}()
	return f()
}
