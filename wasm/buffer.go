//go:build js

package main

import (
	"example.com/weft/internal/driver/browser"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/wgsl"
)

func (a *arguments) elementType() *wgsl.Type { return object[*wgsl.Type](a) }

func (a *arguments) spec() engine.Spec {
	spec := engine.Spec{Type: a.elementType(), Length: a.int(), Kind: engine.Kind(a.int()), Label: a.string()}
	if restorable := a.bool(); restorable {
		spec.Restore = true // JavaScript has the callback
	}
	return spec
}

func describeBuffer(b *engine.Buffer) []any {
	spec := b.Spec()
	return []any{newHandle(b), spec.Length, b.Size(), spec.Width, spec.Height}
}

// bufferPromise returns a promise of the buffer that start makes.
func (a *arguments) bufferPromise(s *engine.Stream, start func(done func(*engine.Buffer, error)) error) (any, error) {
	return a.promise(s.Device(), func(settle func(any, error)) error {
		return start(func(b *engine.Buffer, err error) {
			if err != nil {
				settle(nil, err)
			} else {
				settle(describeBuffer(b), nil)
			}
		})
	})
}

var bufferOperations = []operation{
	{"type", func(a *arguments) (any, error) {
		op := a.string()
		t, err := wgsl.ParseType(a.string())
		if err != nil {
			return nil, engine.Typed(op, err)
		}
		return layouts{}.withHandle(engine.ElementOf(t)), nil
	}},
	{"upload", func(a *arguments) (any, error) {
		s := a.stream()
		return a.bufferPromise(s, func(done func(*engine.Buffer, error)) error { return s.Create(a.op, a.spec(), a.bytes(), done) })
	}},
	{"alloc", func(a *arguments) (any, error) {
		s := a.stream()
		return a.bufferPromise(s, func(done func(*engine.Buffer, error)) error { return s.Create(a.op, a.spec(), nil, done) })
	}},
	{"wrap", func(a *arguments) (any, error) {
		s, spec := a.stream(), a.spec()
		b, err := s.Wrap(a.ref(), spec)
		if err != nil {
			return nil, err
		}
		return describeBuffer(b), nil
	}},
	{"raw", func(a *arguments) (any, error) {
		b := a.buffer().Actual()
		return now(func(settle func(any, error)) error { return b.Device().DefaultStream().Expose(b, settle) })
	}},
	{"spare", func(a *arguments) (any, error) {
		browser.Spare(a.ref())
		return nil, nil
	}},
	{"write", func(a *arguments) (any, error) {
		s := a.stream()
		return a.accepted(s, s.Write(a.buffer(), a.int(), a.bytes()))
	}},
	{"copy", func(a *arguments) (any, error) {
		s := a.stream()
		return a.accepted(s, s.Copy(a.source(s), a.int(), a.buffer(), a.int(), a.int()))
	}},
	{"clear", func(a *arguments) (any, error) {
		s := a.stream()
		return a.accepted(s, s.Clear(a.buffer()))
	}},
	{"restoringStream", func(a *arguments) (any, error) { return newHandle(a.device().DefaultStream().Restoring()), nil }},
	{"awaitsRestore", func(a *arguments) (any, error) { return a.buffer().AwaitsRestore(), nil }},
	{"endRestore", func(a *arguments) (any, error) {
		b := a.buffer()
		b.Device().DefaultStream().EndRestore(b)
		return nil, nil
	}},
	{"readback", readback},
	{"abandon", func(a *arguments) (any, error) {
		if transfer := transfers[a.int()]; transfer != nil {
			transfer.Abandon()
		}
		return nil, nil
	}},
}

// transfers has the readbacks that can be aborted, by a ticket of JavaScript's choosing.
var transfers = map[int]*engine.Transfer{}

// readback calls a function with nothing or an error. A promise from Go would cost a tenth of a small
// readback's round trip.
func readback(a *arguments) (any, error) {
	s := a.stream()
	b, offset := a.source(s), a.int()
	length, err := s.CheckReadback(b, offset, a.int())
	if err != nil {
		return nil, err
	}
	ticket, to, settle := a.int(), a.bytes(), a.ref()
	size := length * b.Stride()
	if to.Size < size {
		return nil, engine.Errorf(engine.Argument, a.op, "into has %d bytes, and the data needs %d", to.Size, size)
	}
	a.wakePoller(s.Device())
	settled := false
	transfer, err := s.Readback(b, offset, to.Slice(0, size), func(err error) {
		delete(transfers, ticket)
		settled = true
		if err != nil {
			settle.Invoke(errorValue("readback", err))
		} else {
			settle.Invoke()
		}
	})
	if err == nil && ticket != 0 && !settled {
		transfers[ticket] = transfer
	}
	return nil, err
}
