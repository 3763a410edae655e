package gpu

import (
	"context"
	"sync/atomic"

	"example.com/weft/internal/engine"
)

// Stage is one of the two steps that work takes through a device. Natively each has a runner of its
// own, so the two overlap. In a browser both run on their caller.
type Stage int

// The stages.
const (
	// Downstream dispatches work. Every Dispatch, Write and Copy passes through it, in order with
	// the calls of downstream services.
	Downstream = Stage(engine.Downstream)
	// Upstream produces work, as fusion and differentiation do.
	Upstream = Stage(engine.Upstream)
)

// Service is state of type S that each device has one of. Declare it once, as a package variable.
// Its calls run one at a time on its stage, so the state needs no lock.
//
// The functions of a service must pass on the context that they are given. With it, a wait that could
// never end, such as a readback from the downstream stage, is refused instead of hanging.
type Service[S any] struct {
	Stage Stage
	// Init makes the state, exactly once a device, before the first call. Its error is that of every call.
	Init func(context.Context, *Device) (S, error)

	instances engine.Local[*instance[S]]
}

type instance[S any] struct {
	shared atomic.Pointer[any]

	// These belong to the service's stage.
	state S
	err   error
	ready bool
}

// checkCanWait refuses to wait for a stage from that stage, or for upstream from downstream, which
// upstream may be waiting for in turn.
func checkCanWait(ctx context.Context, d *Device, op string, awaited Stage) error {
	if stage, inside := d.engine().StageOf(ctx); inside && (stage == engine.Downstream || awaited == Upstream) {
		return engine.Errorf(ErrArgument, op, "a service cannot wait for its own stage, or for one before it: "+
			"use Submit, or make this call outside the service")
	}
	return nil
}

func (d *Device) post(ctx context.Context, stage Stage, op string, f func(context.Context) error, done func(error)) error {
	if stage != Downstream && stage != Upstream {
		return engine.Errorf(ErrArgument, op, "the stage must be Upstream or Downstream")
	}
	if err := d.engine().Check(op); err != nil {
		return err
	}
	// Accepted work runs to its end, whatever becomes of the caller's wait.
	ctx = d.engine().OnStage(context.WithoutCancel(ctx), engine.Stage(stage))
	d.engine().Post(engine.Stage(stage), op, func() error { return f(ctx) }, done)
	return nil
}

func (d *Device) call(ctx context.Context, stage Stage, op string, f func(context.Context) error) error {
	if err := checkCanWait(ctx, d, op, stage); err != nil {
		return err
	}
	_, err := awaitAnywhere(ctx, nil, func(done func(struct{}, error)) error {
		return d.post(ctx, stage, op, f, func(err error) { done(struct{}{}, err) })
	})
	return err
}

func (s *Service[S]) instanceOn(d *Device) *instance[S] {
	return s.instances.Get(d.engine(), func() *instance[S] { return &instance[S]{} })
}

func (s *Service[S]) bind(d *Device, f func(context.Context, S) error) func(context.Context) error {
	in := s.instanceOn(d)
	return func(ctx context.Context) error {
		if !in.ready {
			in.ready = true
			in.err = engine.Errorf(ErrBackend, "service", "the service's Init panicked")
			in.state, in.err = s.Init(ctx, d)
		}
		if in.err != nil {
			return in.err
		}
		return f(ctx, in.state)
	}
}

// Call runs f with the device's state and waits for it. A panic in f fails this call alone.
func (s *Service[S]) Call(ctx context.Context, d *Device, f func(context.Context, S) error) error {
	if _, err := d.streamFor(ctx, "service"); err != nil {
		return err
	}
	return d.call(ctx, s.Stage, "service", s.bind(d, f))
}

// Submit queues f without waiting. Its error or panic goes to the current stream's next Synchronize.
func (s *Service[S]) Submit(ctx context.Context, d *Device, f func(context.Context, S) error) error {
	return d.enqueue(ctx, "service", func(stream *engine.Stream) error {
		return d.post(ctx, s.Stage, "service", s.bind(d, f), func(err error) {
			if err != nil {
				stream.Fail("service", err)
			}
		})
	})
}

// Utilities is the part of a service that any goroutine may use without going through its stage.
// A state shares it by having the method Utilities.
type Utilities[U any] interface{ Utilities() U }

// UtilitiesOf returns what the service's state shares. Only the first call on a device waits.
func UtilitiesOf[U any, S Utilities[U]](ctx context.Context, d *Device, s *Service[S]) (U, error) {
	var zero U
	if _, err := d.streamFor(ctx, "service"); err != nil {
		return zero, err
	}
	in := s.instanceOn(d)
	if in.shared.Load() == nil {
		err := s.Call(ctx, d, func(_ context.Context, state S) error {
			if in.shared.Load() == nil {
				in.shared.Store(new(any(state.Utilities())))
			}
			return nil
		})
		if err != nil {
			return zero, err
		}
	}
	utilities, _ := (*in.shared.Load()).(U)
	return utilities, nil
}
