package run

import (
	"slices"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
)

// Recorded is a function whose work is replayed. It has a tape for each arrangement of arguments
// that it has been called with. The function itself runs between calls of Do, never inside one:
//
//	tape := recorded.Find(arguments)
//	if tape == nil {
//		capture, standIns := recorded.Capture(arguments)
//		tape = capture.Finish(f(standIns)) // or capture.Dispose()
//	}
//	results := tape.Play(arguments)
//
// Nothing that the function does takes effect until Play, so a failure on the way has no effect.
type Recorded struct {
	runtime *Runtime
	tapes   map[string][]*Tape
	count   int
	key     ir.Key
}

// Argument is a tensor, a buffer, a texture view or a sampler, or if none is set a number.
type Argument struct {
	Tensor *ir.Node
	Buffer *engine.Buffer
	Handle any
	Number float64
}

// NewRecorded may be called outside Do.
func (r *Runtime) NewRecorded() *Recorded { return &Recorded{runtime: r, tapes: map[string][]*Tape{}} }

// capture returns the recording that the call in progress is part of, if any.
func (r *Runtime) capture() *Capture {
	if len(r.captures) == 0 {
		return nil
	}
	c, _ := r.stream.Interceptor().(*Capture)
	return c
}

// Recording reports whether the call in progress is part of a recording.
func (r *Runtime) Recording() bool { return r.capture() != nil }

// Transformed reports whether an argument is being differentiated, or stands for a sample. A replay has no
// graph to transform, so the caller must then just run the function.
func Transformed(arguments []Argument) bool {
	return slices.ContainsFunc(arguments, func(a Argument) bool {
		return a.Tensor != nil && (a.Tensor.OfSample || len(a.Tensor.OpenTraces()) > 0)
	})
}

// Find returns the tape that suits the arguments, if there is one.
func (f *Recorded) Find(arguments []Argument) *Tape {
	for _, t := range f.tapes[string(f.keyOf(arguments))] {
		if t.allows(arguments) {
			return t
		}
	}
	return nil
}

func (f *Recorded) keyOf(arguments []Argument) ir.Key {
	key := f.key[:0]
	for _, a := range arguments {
		switch {
		case a.Tensor != nil:
			key = AppendArgumentKey(key.Text("tensor"), a.Tensor)
		case a.Buffer != nil:
			spec := a.Buffer.Spec()
			key = key.Text("buffer").Text(spec.Type.Name).Int(int(spec.Type.Scalar)).Int(a.Buffer.Stride()).Int(spec.Length).Int(int(spec.Kind))
		case a.Handle != nil:
			if _, isStandIn := a.Handle.(*engine.HandleStandIn); isStandIn {
				ir.Refuse("a view or a sampler that a recorded function was given can be used only there")
			}
			kind, _ := f.runtime.device.KindOfHandle(a.Handle)
			key = key.Text(kind.String())
		default:
			key = key.Text("number")
		}
	}
	f.key = key
	return key
}

// Dispose frees the tapes. The function can still be called, and is then recorded again. It is called outside Do.
func (f *Recorded) Dispose() {
	f.runtime.Free(func() {
		for _, tapes := range f.tapes {
			for _, t := range slices.Backward(tapes) {
				t.dispose()
			}
		}
		clear(f.tapes)
	})
}
