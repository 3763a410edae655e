//go:build js

package main

import "example.com/weft/internal/engine"

var imageOperations = []operation{
	{"imageType", func(a *arguments) (any, error) {
		scalar, err := a.device().ImageScalar(a.string(), a.ref())
		return scalar.String(), err
	}},
	{"uploadImage", func(a *arguments) (any, error) {
		s, spec := a.stream(), a.spec()
		return a.bufferPromise(s, func(done func(*engine.Buffer, error)) error { return s.UploadImage(a.ref(), spec, done) })
	}},
	{"readImage", func(a *arguments) (any, error) {
		s, spec := a.stream(), a.spec()
		b, err := s.ReadImage("readback", a.ref(), spec)
		if err != nil {
			return nil, err
		}
		return describeBuffer(b), nil
	}},
	{"writeImage", func(a *arguments) (any, error) {
		s := a.stream()
		return a.accepted(s, s.WriteImage(a.string(), a.buffer(), a.int(), a.ref()))
	}},
	{"writeTexture", func(a *arguments) (any, error) {
		s := a.stream()
		return a.accepted(s, s.WriteTexture(a.ref(), a.elementType(), a.bytes()))
	}},
	{"copyToTexture", func(a *arguments) (any, error) {
		s := a.stream()
		a.op = "copy"
		return a.accepted(s, s.CopyToTexture(a.source(s), a.int(), a.int(), a.ref()))
	}},
	{"copyImage", func(a *arguments) (any, error) {
		s := a.stream()
		return a.accepted(s, s.CopyImage(a.string(), a.ref(), a.ref()))
	}},
	{"draw", draw},
}

func draw(a *arguments) (any, error) {
	s, target := a.stream(), a.ref()
	p := engine.Picture{Width: a.int(), Height: a.int()}
	if hasRange := a.bool(); hasRange {
		p.Range = &[2]float32{float32(a.float()), float32(a.float())}
	}
	if isTexture := a.bool(); isTexture {
		p.Texture = a.ref()
	} else {
		p.Buffer, p.IsBool, p.Shape = a.source(s), a.bool(), a.ints()
	}
	err := s.Draw(p, target)
	if err != nil || !s.Device().Info().CPU {
		return a.accepted(s, err)
	}
	// A browser orders its reading of a canvas after WebGPU's work, but knows nothing of a worker's.
	return a.promise(s.Device(), func(settle func(any, error)) error {
		return s.Device().NewStream().Synchronize(func(error) { settle(nil, nil) })
	})
}
