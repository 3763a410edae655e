package engine

import (
	"runtime"
	"weak"

	"example.com/weft/internal/driver"
)

// ShaderSource is generated WGSL that the engine trusts and never parses. Its entry point is main. In
// group 0, binding 0 is a uniform, the next Reads bindings are read-only storage, and the next Writes
// are read_write storage. A declared binding may be unused.
type ShaderSource struct {
	Label, Code   string
	Reads, Writes int
	// Board adds a last binding, of read_write storage. Whatever a step leaves there must have the step's
	// stamp as its upper 16 bits. What it finds there from other steps is then less than that stamp.
	Board bool
}

// Shader is what a [Step] runs.
type Shader struct {
	source ShaderSource
	device weak.Pointer[Device]

	// These belong to the downstream stage.
	builtBy  *compiler
	pipeline *pipeline
}

// NewShader may be called from any goroutine. The shader is compiled when it is first used, and again
// after a recovery. Its pipeline is freed once it is garbage.
func (d *Device) NewShader(source ShaderSource) *Shader {
	return &Shader{source: source, device: weak.Make(d)}
}

// Source returns what the shader was made from.
func (s *Shader) Source() ShaderSource { return s.source }

// ofShader returns the shader's pipeline, and starts compiling it if that has not been done.
func (c *compiler) ofShader(s *Shader) *pipeline {
	if s.builtBy != c {
		s.builtBy, s.pipeline = c, nil
		c.stats.Compiles++
	}
	if s.pipeline != nil && !s.pipeline.worthRetrying() {
		return s.pipeline
	}
	c.discard(s.pipeline)
	desc := driver.PipelineDescriptor{Label: s.source.Label, Source: s.source.Code, Entry: "main", Background: true, Generated: true}
	s.pipeline = c.start(desc, []groupLayout{{slots: s.source.slots()}}, s.source.Code)
	if handle := s.pipeline.handle; handle != nil {
		// The pointer is weak because the device may be what holds the shader.
		device := s.device
		runtime.AddCleanup(s, func(handle driver.Pipeline) {
			if d := device.Value(); d != nil {
				d.later(func() { d.recorder.batches.discard(handle) })
			}
		}, handle)
	}
	return s.pipeline
}

func (s *ShaderSource) slots() []driver.Slot {
	slots := []driver.Slot{{Index: 0, Kind: driver.DynamicUniformSlot}}
	for range s.Reads {
		slots = append(slots, driver.Slot{Index: len(slots), Kind: driver.ReadSlot})
	}
	for range s.Writes {
		slots = append(slots, driver.Slot{Index: len(slots), Kind: driver.ReadWriteSlot})
	}
	if s.Board {
		slots = append(slots, driver.Slot{Index: len(slots), Kind: driver.ReadWriteSlot})
	}
	return slots
}

// Prepare compiles a shader without holding up other work, and calls done with the verdict.
func (s *Stream) Prepare(shader *Shader, done func(error)) error {
	const op = "compile"
	return s.accept(&call{op: op, stream: s, failed: done, body: jobFunc(func(r *recorder) {
		w, p := r.waiters.add(op, done), r.compiler.ofShader(shader)
		p.whenJudged(func() { w.finish(p.failure) })
	})})
}
