package gpu_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"example.com/weft/gpu"
	"example.com/weft/internal/driver/fake"
)

// faultyJob touches every driver call. It returns the first error, and fails the test on a wrong result.
func faultyJob(ctx context.Context, t *testing.T, d *gpu.Device) error {
	const n = 600_000 // enough for a staged upload
	scale, err := d.Compile(ctx, scaleSource)
	if err != nil {
		return err
	}
	x, err := gpu.Upload(ctx, d, slices.Repeat([]float32{1}, n))
	if err != nil {
		return err
	}
	y, err := gpu.Alloc[float32](ctx, d, 3)
	if err != nil {
		return err
	}
	_, err = d.Profile(ctx, func() error {
		return errors.Join(
			gpu.Write(ctx, x, 1, []float32{2}),
			d.Dispatch(ctx, scale, gpu.Args{"x": x, "y": y, "params": params{3}}, gpu.Threads(2)),
			d.Dispatch(ctx, scale, gpu.Args{"x": y, "y": y, "params": params{2}}, gpu.Threads(3)),
			d.CopyRange(ctx, x, n-1, y, 2, 1),
		)
	})
	got, readErr := gpu.Readback[float32](ctx, y)
	if readErr == nil && !slices.Equal(got, []float32{6, 12, 1}) {
		t.Errorf("a silently wrong result: %v", got)
	}
	return errors.Join(err, readErr, d.Synchronize(ctx), x.Close(), y.Close(), scale.Close())
}

func TestEachDriverCallFailsInTurn(t *testing.T) {
	for name, mode := range map[string]fake.Mode{"refuse": fake.Refuse, "late": fake.Late, "panic": fake.Panic, "lose": fake.Lose} {
		t.Run(name, func(t *testing.T) {
			failures := 0
			for at := 1; ; at++ {
				f := &fake.Device{FailAt: at, Mode: mode}
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				d, err := gpu.Open(ctx, through(f))
				if err == nil {
					err = faultyJob(ctx, t, d)
					if f.Counts().Calls >= at {
						checkStillWorks(ctx, t, d, at)
					}
					_ = d.Close()
				}
				cancel()
				var typed *gpu.Error
				if err != nil && !errors.As(err, &typed) {
					t.Fatalf("call %d: a hang, or an error without a type: %v", at, err)
				}
				if err != nil {
					failures++
				}
				counts := f.Counts()
				if counts.Resources != 0 || !counts.Closed {
					t.Errorf("call %d: leaked %+v", at, counts)
				}
				if counts.Calls < at {
					if err != nil || failures < 10 {
						t.Errorf("without a fault: %v; %d faults were noticed", err, failures)
					}
					return
				}
			}
		})
	}
}

func checkStillWorks(ctx context.Context, t *testing.T, d *gpu.Device, at int) {
	ctx = gpu.WithStream(ctx, d.NewStream())
	err := d.Recover(ctx, through(&fake.Device{}))
	if err == nil {
		err = faultyJob(ctx, t, d)
	}
	if err != nil {
		t.Errorf("call %d: the device stayed broken: %v", at, err)
	}
}
