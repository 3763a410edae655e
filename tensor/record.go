package tensor

import (
	"context"
	"runtime"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
)

// Arguments are what a recorded function is called with, each kind in its order.
type Arguments struct {
	// Tensors has the numbers too. Such a tensor has no axes, takes its type from the tensor that it
	// meets, and can be an index, a seed, a kernel's uniform or a member of one.
	Tensors []*Tensor
	Buffers []*gpu.Buffer
	// Handles stand for the texture views and samplers, and can be values of [gpu.Args].
	Handles []any
}

// Recording is a function whose work is replayed. It is safe for concurrent use.
type Recording struct {
	runtime  *run.Runtime
	err      error
	recorded *run.Recorded
	f        func(context.Context, Arguments) ([]*Tensor, error)
}

// Record returns a recording that runs f once for each arrangement of shapes, and after that only
// replays its work. The arguments vary, other buffers are read and written afresh, and optimisers
// advance; all else stays as it was recorded.
//
// f must pass on the context that it is given: only calls with that are recorded. They take effect
// after f has returned, and not at all if it fails. What f makes from its tensors is then closed.
func Record(d *gpu.Device, f func(context.Context, Arguments) ([]*Tensor, error)) *Recording {
	r, err := runtimeOf(d, "record")
	if err == nil && f == nil {
		err = engine.Errorf(gpu.ErrArgument, "record", "expected a function, got nil")
	}
	if err != nil {
		return &Recording{err: err}
	}
	recording := &Recording{runtime: r, recorded: r.NewRecorded(), f: f}
	runtime.AddCleanup(recording, (*run.Recorded).Dispose, recording.recorded)
	return recording
}

// Call does the function's work, and returns its results. Each argument is an [Operand], a [*gpu.Buffer],
// or in a browser the js.Value of a texture view or a sampler.
func (r *Recording) Call(ctx context.Context, arguments ...any) (results []*Tensor, err error) {
	if r.err != nil {
		return nil, r.err
	}
	if streamOf(ctx, r.runtime).Interceptor() != nil {
		return r.runInside(ctx, arguments)
	}
	var scope Scope
	var capture *run.Capture
	var standIns Arguments
	transformed := false
	err = doOn(ctx, r.runtime, "record", func(c *call) {
		given := c.arguments(arguments)
		if transformed = run.Transformed(given); transformed {
			return
		}
		if tape := r.recorded.Find(given); tape != nil {
			results = c.give(tape.Play(given)...)
			return
		}
		capture, given = r.recorded.Capture(given, false)
		c.scope = &scope
		standIns = c.giveArguments(given)
	})
	if transformed {
		return r.runInside(ctx, arguments)
	}
	if capture == nil {
		return results, err
	}
	defer capture.Dispose()
	defer func() { _ = scope.Close() }()
	if err != nil {
		return nil, err
	}
	recordingContext := gpu.WithStream(ctx, (*gpu.Stream)(capture.Stream()))
	made, err := r.f(recordingContext, standIns)
	if err != nil {
		return nil, err
	}
	var tape *run.Tape
	if err = doOn(ctx, r.runtime, "record", func(c *call) { tape = capture.Finish(c.useAll(made)) }); err != nil {
		return nil, err
	}
	// What the function made may hold a variable's value, which the play would then have to copy.
	_ = scope.Close()
	err = doOn(ctx, r.runtime, "record", func(c *call) { results = c.give(tape.Play(c.arguments(arguments))...) })
	return results, err
}

// runInside just runs the function, whose work the recording or the transform around it takes.
func (r *Recording) runInside(ctx context.Context, arguments []any) (results []*Tensor, err error) {
	var inner Scope
	var outer *Scope
	var standIns Arguments
	defer func() { _ = inner.Close() }()
	err = doOn(ctx, r.runtime, "record", func(c *call) {
		given := c.arguments(arguments)
		outer, c.scope = c.scope, &inner
		standIns = c.giveArguments(given)
	})
	if err != nil {
		return nil, err
	}
	made, err := r.f(ctx, standIns)
	if err != nil {
		return nil, err
	}
	err = doOn(ctx, r.runtime, "record", func(c *call) {
		nodes := c.useAll(made)
		c.scope = outer
		results = c.give(nodes...)
	})
	return results, err
}

func (c *call) arguments(given []any) []run.Argument {
	arguments := make([]run.Argument, len(given))
	for i, value := range given {
		switch value := value.(type) {
		case *gpu.Buffer:
			if value == nil || value.Device() == nil {
				ir.Refuse("expected a buffer from Upload or Alloc")
			}
			arguments[i].Buffer = (*engine.Buffer)(value)
		case *Tensor:
			arguments[i].Tensor = c.use(value)
		default:
			if _, isHandle := c.Device().KindOfHandle(value); isHandle {
				arguments[i].Handle = value
			} else {
				arguments[i].Number = c.use(value).Constant().Value
			}
		}
	}
	return arguments
}

func (c *call) giveArguments(arguments []run.Argument) (given Arguments) {
	var nodes []*ir.Node
	for _, a := range arguments {
		switch {
		case a.Buffer != nil:
			given.Buffers = append(given.Buffers, (*gpu.Buffer)(a.Buffer))
		case a.Handle != nil:
			given.Handles = append(given.Handles, a.Handle)
		case a.Tensor != nil:
			nodes = append(nodes, a.Tensor)
		default:
			nodes = append(nodes, ir.Number(a.Number))
		}
	}
	given.Tensors = c.give(nodes...)
	return given
}

// Close frees what the recording holds. Calling it afterwards records the function again.
func (r *Recording) Close() error {
	if r.err == nil {
		r.recorded.Dispose()
	}
	return nil
}
