package gpu

import (
	"context"
	"sync"

	"example.com/weft/internal/engine"
)

// Error is every failure but a context's. Get it with errors.As. It has these fields:
//
//	Code         Code
//	Op           string // the call that failed
//	Message      string // what to change
//	Line, Column int    // where a compile error or a finding is, counting from 1
//	Kernel       string // the label of the kernel that a finding is in
type Error = engine.Error

// Code is the class of an [Error]. Test for one with errors.Is.
type Code = engine.Code

// The codes.
const (
	ErrUnavailable Code = engine.Unavailable // there is no such GPU
	ErrArgument    Code = engine.Argument    // the call was wrong, and had no effect
	ErrCompile     Code = engine.Compile     // the WGSL is wrong
	ErrLimit       Code = engine.Limit       // the call passes a limit, and had no effect
	ErrOutOfMemory Code = engine.OutOfMemory // the GPU or the memory limit has no room
	ErrDisposed    Code = engine.Disposed    // the call names something that is closed, and had no effect
	ErrDeviceLost  Code = engine.DeviceLost  // see [Device.Recover]
	ErrBackend     Code = engine.Backend     // the driver failed, or something panicked
	ErrCheck       Code = engine.Check       // a kernel has a fault: see [Check]
)

// await starts a call and waits for its callback. If ctx ends first, a result that comes later is
// given to discard.
func await[T any](ctx context.Context, d *Device, op string, discard func(T), start func(done func(T, error)) error) (T, error) {
	var zero T
	if err := checkCanWait(ctx, d, op, Downstream); err != nil {
		return zero, err
	}
	return awaitAnywhere(ctx, discard, start)
}

func awaitAnywhere[T any](ctx context.Context, discard func(T), start func(done func(T, error)) error) (result T, err error) {
	type outcome struct {
		value T
		err   error
	}
	if err := ctx.Err(); err != nil {
		return result, err
	}
	finished := make(chan outcome, 1)
	var once sync.Once
	if err := start(func(value T, err error) { once.Do(func() { finished <- outcome{value, err} }) }); err != nil {
		return result, err
	}
	select {
	case o := <-finished:
		return o.value, o.err
	case <-ctx.Done():
		if discard != nil {
			go func() {
				if o := <-finished; o.err == nil {
					discard(o.value)
				}
			}()
		}
		return result, ctx.Err()
	}
}

// awaitError is await for a call without a result.
func awaitError(ctx context.Context, d *Device, op string, start func(done func(error)) error) error {
	_, err := await(ctx, d, op, nil, func(done func(struct{}, error)) error {
		return start(func(err error) { done(struct{}{}, err) })
	})
	return err
}
