package engine

import (
	"sync/atomic"

	"example.com/weft/internal/driver"
)

// Program is a list of steps over numbered slots of memory. It is immutable once made, and is run many times.
type Program struct {
	// Sizes has the bytes of each slot: first the inputs, then the outputs, then the temporaries.
	Sizes []int
	Steps []Step
}

// Step is one dispatch of a [Program].
type Step struct {
	// Shader is nil for a step that sets Slots[0] to zero.
	Shader *Shader
	// Slots are the reads, then the writes. No slot is both. Two read slots may turn out to be the same memory.
	Slots []int
	// UniformOffset and UniformSize give a range of Work.Uniforms. The size is a multiple of 16, at most 4096.
	UniformOffset, UniformSize int
	// Groups are workgroup counts, each from 1 to the device's limit.
	Groups [3]int
	// BoardBytes is how much of the board the step uses, if its shader has one. The stamp for that goes into
	// the uniform at StampOffset.
	BoardBytes int
	// Continues is set if the step runs more of the last step's grid, and so has the same stamp.
	Continues bool
	// Frees are the temporaries that no later step uses.
	Frees []int
}

// StampOffset is where in its uniform a step finds the stamp for the board.
const StampOffset = 16

// Work is one run of a program. The engine takes ownership of its slices, and changes none of them.
type Work struct {
	Program *Program
	// Outputs come from ReserveTensor. Several steps may write parts of one, and later steps may read it.
	Inputs, Outputs []*Buffer
	Uniforms        []byte
	// Amends is set if an output comes from Inherit instead, and keeps what no step writes.
	Amends bool
	// SizesChange is set for work that will soon come again with slightly other sizes. Its blocks are then bound
	// whole, so that its bind groups go on serving.
	SizesChange bool
}

// run is the downstream half of Run and RunLater.
type run struct {
	call
	work Work
	// resolve, if set, supplies the program. Until then work.Outputs are all that it may write.
	resolve func() (Work, error)
}

// spareRun holds a run that has been recorded, so that the next one allocates nothing.
var spareRun atomic.Pointer[run]

// Run accepts a whole program as one call. A mark on any input, or a failure of any step, marks all outputs.
func (s *Stream) Run(op string, work Work) error { return s.acceptRun(op, work, nil) }

// RunLater is Run for a program that is still being made. It takes its place in program order now.
// The buffers are checked now, and may be disposed afterwards.
//
// If the call is accepted, resolve is called once on the downstream stage when that place is reached,
// and may block briefly. Its Work has these inputs, and some of mayWrite as its outputs; the rest stay
// without memory. If it fails, all of mayWrite are marked with its error and the stream is told.
func (s *Stream) RunLater(op string, inputs, mayWrite []*Buffer, resolve func() (Work, error)) error {
	return s.acceptRun(op, Work{Inputs: inputs, Outputs: mayWrite}, resolve)
}

func (s *Stream) acceptRun(op string, work Work, resolve func() (Work, error)) error {
	c := spareRun.Swap(nil)
	if c == nil {
		c = &run{}
		c.body, c.failed = c, c.abandon
	}
	c.op, c.stream, c.work, c.resolve = op, s, work, resolve
	for _, buffers := range [...][]*Buffer{work.Inputs, work.Outputs} {
		for _, b := range buffers {
			if err := s.checkBuffer(op, b, driver.Storage); err != nil {
				return err
			}
			c.buffers = append(c.buffers, b)
		}
	}
	if work.Program != nil {
		c.steps = len(work.Program.Steps)
	}
	return s.accept(&c.call)
}

func (c *run) recycle() {
	clear(c.buffers)
	c.buffers, c.steps = c.buffers[:0], 0
	c.stream, c.work = nil, Work{}
	spareRun.Store(c)
}

func (c *run) retain() {}

// settle calls resolve if that is still due.
func (c *run) settle() (err error) {
	resolve := c.resolve
	if resolve == nil {
		return nil
	}
	c.resolve = nil
	defer func() {
		if value := recover(); value != nil {
			err = Recovered(c.op, value)
		}
	}()
	work, err := resolve()
	if err == nil {
		c.work = work
	}
	return err
}

// abandon marks the outputs of a run whose device ended before it was recorded.
func (c *run) abandon(error) {
	for _, b := range c.work.Outputs {
		b.content.lose()
	}
	_ = c.settle() // the loss is the error to report
}

func (c *run) record(r *recorder) {
	err := c.settle()
	r.prepare(c.stream, c.work.Inputs, c.work.Outputs)
	r.effect = effect{op: c.op, stream: c.stream, whole: !c.work.Amends}
	var risk uint64
	if err == nil {
		risk, err = c.compile(r.compiler)
	}
	if err == nil && r.begin(risk, false) {
		err = r.performer.perform(c.op, c.stream, &c.work)
	}
	r.conclude(err)
	r.batches.flushAt(r.batches.grownWeight())
	c.recycle()
}

// compile starts compiling all the program's new shaders, and identifies those that may yet fail.
func (c *run) compile(compiler *compiler) (risk uint64, err error) {
	steps := c.work.Program.Steps
	for i := range steps {
		s := steps[i].Shader
		if s == nil || s.builtBy == compiler && s.pipeline.judged && s.pipeline.failure == nil {
			continue
		}
		p := compiler.ofShader(s)
		if p.failure != nil {
			return 0, p.failure
		}
		risk += scramble(p.id)
	}
	if risk != 0 && c.readsPageBuffer() {
		for i := range steps {
			if s := steps[i].Shader; s != nil {
				s.pipeline.hurry(compiler.link.driver)
			}
		}
	}
	return risk, nil
}

// readsPageBuffer reports whether the page can change an input, so that the run cannot be held.
func (c *run) readsPageBuffer() bool {
	for _, input := range c.work.Inputs {
		if b := input.content.block; b != nil && b.identity != 0 {
			return true
		}
	}
	return false
}
