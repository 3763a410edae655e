package gpu

import (
	"context"
	"strconv"

	"example.com/weft/internal/engine"
)

// StreamID is unique among a device's streams, and greater for a newer one. The default stream's is 0.
type StreamID uint64

func (id StreamID) String() string { return "stream " + strconv.FormatUint(uint64(id), 10) }

// Stream is a scope for errors. All of a device's streams share one order, so a buffer can pass
// between them freely.
type Stream engine.Stream

func (s *Stream) engine() *engine.Stream { return (*engine.Stream)(s) }

// NewStream returns a new stream. It needs no closing.
func (d *Device) NewStream() *Stream { return (*Stream)(d.engine().NewStream()) }

// ID returns the stream's ID.
func (s *Stream) ID() StreamID { return StreamID(s.engine().ID()) }

// Device returns the stream's device.
func (s *Stream) Device() *Device { return (*Device)(s.engine().Device()) }

// Synchronize waits until all earlier work has finished. It returns the first failure on this
// stream since it was last synchronized.
func (s *Stream) Synchronize(ctx context.Context) error {
	d := s.Device()
	if stage, inside := d.engine().StageOf(ctx); !inside || stage != engine.Upstream {
		// What is still upstream was accepted too, and has work to add.
		if err := d.call(ctx, Upstream, "synchronize", func(context.Context) error { return nil }); err != nil {
			return err
		}
	}
	abandoned := func(failure error) {
		if failure != nil {
			s.engine().Fail("synchronize", failure)
		}
	}
	failure, err := await(ctx, d, "synchronize", abandoned, func(done func(error, error)) error {
		return s.engine().Synchronize(func(failure error) { done(failure, nil) })
	})
	if err != nil {
		return err
	}
	return failure
}

type streamKey struct{ device *Device }

// WithStream returns a context in which s is its device's current stream.
func WithStream(ctx context.Context, s *Stream) context.Context {
	return context.WithValue(ctx, streamKey{s.Device()}, s)
}

// CurrentStream returns the stream that ctx carries for this device, or else the default one.
func (d *Device) CurrentStream(ctx context.Context) *Stream {
	if s, ok := ctx.Value(streamKey{d}).(*Stream); ok {
		return s
	}
	return (*Stream)(d.engine().DefaultStream())
}

func (d *Device) streamFor(ctx context.Context, op string) (*engine.Stream, error) {
	if d == nil || d.engine().DefaultStream() == nil {
		return nil, engine.Errorf(ErrArgument, op, "expected a device from Open")
	}
	return d.CurrentStream(ctx).engine(), nil
}

// enqueue makes a call that does not wait for its work, and natively slows a caller who is far ahead.
func (d *Device) enqueue(ctx context.Context, op string, call func(*engine.Stream) error) error {
	s, err := d.streamFor(ctx, op)
	if err != nil {
		return err
	}
	if !engine.Inline && d.engine().Congested() && checkCanWait(ctx, d, op, Downstream) == nil {
		err := awaitError(ctx, d, op, func(done func(error)) error {
			d.engine().WhenRelieved(op, done)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return d.refusing(ctx, call(s))
}

// refusing tells the recording that ctx belongs to, if any, that one of its calls was refused.
func (d *Device) refusing(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if s, deviceErr := d.streamFor(ctx, ""); deviceErr == nil {
		if recording := s.Interceptor(); recording != nil {
			recording.Refused(err)
		}
	}
	return err
}
