package run

import (
	"encoding/binary"
	"slices"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/half"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/schedule"
	"example.com/weft/internal/wgsl"
)

// step is one thing that a tape does.
type step struct {
	action       action
	reads, makes []slot
	// frees are the slots that the tape has made, and that no later step needs.
	frees []slot
}

type action interface {
	// finish reports whether the step is worth playing, given the slots that later ones need.
	finish(r *Runtime, s *step, needed []bool) bool
	// check refuses what play would.
	check(t *Tape, s *step)
	play(t *Tape, s *step, arguments []Argument)
	dispose()
}

func (t *Tape) buffersIn(slots []slot) []*engine.Buffer {
	buffers := make([]*engine.Buffer, len(slots))
	for i, s := range slots {
		buffers[i] = t.buffers[s]
	}
	return buffers
}

// workStep runs a plan.
type workStep struct {
	plan      *schedule.Plan
	program   *program
	outputs   []ir.Type
	constants []uint32
	varying   []varyingConstant
	// inherits is set if the plan ends in a patch. The step's last read is then the old value.
	inherits *inheritance
}

// varyingConstant is a constant of a plan that is one of the tape's parameters.
type varyingConstant struct {
	index    int
	constant *ir.Constant
	dtype    ir.DType
}

// finish makes temporaries of the values that were kept only in case the function asked for them.
func (w *workStep) finish(r *Runtime, s *step, needed []bool) bool {
	var kept []schedule.Kept
	var makes []slot
	var outputs []ir.Type
	for i, made := range s.makes {
		if needed[made] {
			kept, makes, outputs = append(kept, w.plan.Kept[i]), append(makes, made), append(outputs, w.outputs[i])
		}
	}
	if len(kept) == 0 {
		return false
	}
	if h := w.inherits; h != nil {
		h.neededLater = needed[h.from] || slices.Contains(s.reads[:len(s.reads)-1], h.from)
	}
	e := r.compiler.newExecutable(w.plan, kept, r.Tuner)
	r.Tuner.promoteNow(e)
	w.program = e.programFor(r.Tuner, nil)
	s.makes, w.outputs, w.plan = makes, outputs, nil
	return true
}

func (*workStep) check(*Tape, *step) {}
func (*workStep) dispose()           {}

func (w *workStep) play(t *Tape, s *step, arguments []Argument) {
	r := t.runtime
	for _, v := range w.varying {
		w.constants[v.index] = v.constant.Bits(arguments[v.constant.Argument.Index].Number, v.dtype)
	}
	for i, made := range s.makes {
		if w.inherits != nil && made == w.inherits.to {
			t.buffers[made] = w.inherits.take(t)
		} else {
			t.buffers[made] = r.reserve(w.outputs[i])
		}
	}
	work := w.program.work(t.buffersIn(s.reads), t.buffersIn(s.makes), w.constants)
	if w.inherits != nil {
		work.Inputs, work.Amends = work.Inputs[:len(work.Inputs)-1], true
	}
	r.must(r.stream.Run(r.op, work))
}

// snapshotStep makes a tensor of a buffer.
type snapshotStep struct {
	elements *wgsl.Type
	// premature is the held node that the function got, if that was made before the calls ahead of it
	// had run. The first play gives it its true value, in case the function has let it out.
	premature *ir.Node
}

func (p *snapshotStep) finish(_ *Runtime, s *step, needed []bool) bool {
	return needed[s.makes[0]] || p.premature != nil
}

func (*snapshotStep) check(t *Tape, s *step) {
	t.runtime.must(t.runtime.stream.CheckSnapshot(t.runtime.op, t.buffers[s.reads[0]]))
}

func (p *snapshotStep) play(t *Tape, s *step, _ []Argument) {
	take := func() *engine.Buffer {
		snapshot, err := t.runtime.stream.Snapshot(t.runtime.op, t.buffers[s.reads[0]])
		t.runtime.must(err)
		snapshot.Retype(p.elements)
		return snapshot
	}
	t.buffers[s.makes[0]] = take()
	if n := p.premature; n != nil {
		stale := n.Memory
		n.Memory = take()
		stale.Dispose()
		p.dispose()
	}
}

func (p *snapshotStep) dispose() {
	if p.premature != nil {
		p.premature.Release()
		p.premature = nil
	}
}

// callStep makes a dispatch, a write, a copy or a clear.
type callStep struct {
	call *engine.Call
	// onArguments is set if some of its buffers differ from play to play.
	onArguments bool
	varying     []varyingMember
	handles     []varyingHandle
}

// varyingHandle is a dispatch's texture view or sampler that is one of the tape's parameters.
type varyingHandle struct {
	place     *any
	parameter int
}

// varyingMember is a number in a dispatch's packed value that is one of the tape's parameters.
type varyingMember struct {
	data     []byte
	constant *ir.Constant
	dtype    ir.DType
}

// dtypeFor returns the type that a number was packed as, and notes that it has to fit.
func dtypeFor(number *ir.Constant, scalar wgsl.Scalar) ir.DType {
	dtype := ir.U32
	for storedTypes[dtype].Scalar != scalar {
		dtype++
	}
	if f := dtype.Format(); !f.Float {
		number.IsWholeWithin(f.Least, f.Greatest)
	}
	return dtype
}

func (*callStep) finish(*Runtime, *step, []bool) bool { return true }
func (c *callStep) dispose()                          { c.call.Dispose() }

func (c *callStep) check(t *Tape, s *step) {
	if !c.onArguments && !t.runtime.device.IsRestoring() {
		return
	}
	buffers := t.buffersIn(s.reads)
	for i, b := range buffers {
		if b == nil {
			// It is a tensor that is yet to be made, and will be like this one.
			buffers[i] = c.call.Buffers[i]
		}
	}
	t.runtime.must(c.call.Check(t.runtime.stream, buffers))
}

func (c *callStep) play(t *Tape, s *step, arguments []Argument) {
	for _, v := range c.varying {
		number := arguments[v.constant.Argument.Index].Number
		if v.dtype == ir.F16 {
			binary.LittleEndian.PutUint16(v.data, half.FromFloat(number))
		} else {
			binary.LittleEndian.PutUint32(v.data, v.constant.Bits(number, v.dtype))
		}
	}
	for _, h := range c.handles {
		*h.place = arguments[h.parameter].Handle
	}
	t.runtime.must(c.call.Make(t.runtime.stream, t.buffersIn(s.reads)))
}
