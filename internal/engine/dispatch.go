package engine

import (
	"math"
	"sync/atomic"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/wgsl"
)

// Arg is what a dispatch gives one binding. At most one field is set.
type Arg struct {
	Buffer *Buffer
	// Value is data laid out as the binding's type.
	Value driver.Memory
	// Numbers go with Value.
	Numbers []Number
	// Handle is the js.Value of a texture view or a sampler.
	Handle any
}

// GridKind says how a [Grid] is given.
type GridKind uint8

// The ways to give a grid.
const (
	Threads GridKind = iota + 1
	Workgroups
	Indirect
)

// Grid says how many invocations a dispatch runs.
type Grid struct {
	Kind GridKind
	Size [3]int
	// Counts holds three workgroup counts from element Offset on, for Indirect. For the other kinds, if it
	// is set, it holds the one count that takes the place of Size.
	Counts *Buffer
	Offset int
}

// maxParts bounds how many driver dispatches one grid is split into.
const maxParts = 1 << 16

// shape is a checked grid.
type shape struct {
	groups, threads [3]int
	// rewritten is set when the kernel as written would run too many threads, or cannot have so many
	// workgroups.
	rewritten bool
}

// dispatch is the downstream half of Dispatch.
type dispatch struct {
	call
	args   []Arg
	grid   Grid
	shape  shape
	excess string
}

// spareDispatch holds a dispatch that has been recorded, so that the next one allocates nothing.
var spareDispatch atomic.Pointer[dispatch]

func (d *dispatch) recycle() {
	clear(d.args)
	clear(d.buffers)
	d.stream, d.kernel, d.grid.Counts = nil, nil, nil
	spareDispatch.Store(d)
}

// Dispatch runs a kernel. args has an entry for each of the kernel's bindings, in their order.
func (s *Stream) Dispatch(k *Kernel, args []Arg, grid Grid) error {
	const op = "dispatch"
	if k.definition.device != s.device {
		return Errorf(Argument, op, "kernel '%s' is on another device: compile it here too", k.label)
	}
	d := spareDispatch.Swap(nil)
	if d == nil {
		d = &dispatch{}
		d.body = d
	}
	if err := d.check(s, k, args, grid); err != nil {
		return err
	}
	return s.accept(&d.call)
}

// check fills the dispatch in.
func (d *dispatch) check(s *Stream, k *Kernel, args []Arg, grid Grid) (err error) {
	d.op, d.stream, d.kernel, d.grid, d.shape, d.excess, d.bytes = "dispatch", s, k, grid, shape{}, "", 0
	d.args, d.buffers = append(d.args[:0], args...), d.buffers[:0]
	if err := d.checkArgs(); err != nil {
		return err
	}
	if grid.Kind == Indirect {
		return d.checkIndirect()
	}
	if grid.isCounted() {
		return d.checkCounted()
	}
	d.shape, err = k.shapeOf(grid)
	return err
}

func (d *dispatch) checkIndirect() error {
	b := d.grid.Counts
	if err := d.stream.checkBuffer(d.op, b, driver.Indirect); err != nil {
		return err
	}
	if scalar := b.spec.Type.Scalar; scalar != wgsl.U32 && scalar != wgsl.I32 {
		return Errorf(Argument, d.op, "indirect must hold u32 workgroup counts, and %s holds %s", b, b.spec.Type)
	}
	if offset := d.grid.Offset; offset < 0 || offset > b.spec.Length || offset*b.stride+12 > b.Size() {
		return Errorf(Argument, d.op, "indirect needs three u32 at offset %d, which do not fit %s", offset, b)
	}
	d.buffers = append(d.buffers, b)
	return nil
}

func (k *Kernel) shapeOf(grid Grid) (s shape, err error) {
	const op = "dispatch"
	if grid.Kind != Threads && grid.Kind != Workgroups {
		return s, Errorf(Argument, op, "give the size as threads, workgroups or indirect")
	}
	most := k.definition.device.Info().Limits.MaxComputeWorkgroupsPerDimension
	parts, ragged := 1, false
	for axis, n := range grid.Size {
		size := k.Entry().WorkgroupSize[axis]
		if n < 0 {
			return s, Errorf(Argument, op, "a grid has one to three sizes, none of them negative; got %v", grid.Size)
		}
		s.groups[axis], s.threads[axis] = n, n*size
		if grid.Kind == Threads {
			s.groups[axis], s.threads[axis] = (n+size-1)/size, n
			ragged = ragged || n%size != 0
		}
		if n > math.MaxUint32 || s.groups[axis]*size > math.MaxUint32 {
			return s, Errorf(Limit, op, "the grid %v has more than %d threads along one axis, which u32 cannot number",
				grid.Size, math.MaxUint32)
		}
		parts *= (s.groups[axis] + most - 1) / most
	}
	s.rewritten = parts > 1 || ragged && parts > 0
	switch {
	case k.definition.device.Info().CPU && float64(s.groups[0])*float64(s.groups[1])*float64(s.groups[2]) > math.MaxUint32:
		err = Errorf(Limit, op, "the grid %v has more than the %d workgroups that the CPU device runs at once", grid.Size, math.MaxUint32)
	case parts > maxParts:
		err = Errorf(Limit, op, "the grid %v needs %d dispatches, and the limit is %d", grid.Size, parts, maxParts)
	case s.rewritten && ragged && k.Entry().Cooperative:
		err = Errorf(Argument, op, "kernel '%s' uses barriers or subgroup operations, so threads %v must fill whole "+
			"workgroups of %v: pass workgroups %v instead, and check bounds in the kernel",
			k.label, grid.Size, k.Entry().WorkgroupSize, s.groups)
	case s.rewritten:
		err = k.checkRoomForGrid()
	}
	return s, err
}

func (k *Kernel) checkRoomForGrid() error {
	if k.definition.hasRoomForGrid() {
		return nil
	}
	return Errorf(Limit, "dispatch", "this grid needs a uniform of its own, and kernel '%s' uses all %d: merge two of them",
		k.label, k.definition.uniforms)
}

func (d *dispatch) retain() {
	for i, arg := range d.args {
		if arg.Value != nil {
			d.args[i].Value = arg.Value.Clone()
		}
	}
}

func (d *dispatch) record(r *recorder) {
	if d.grid.Counts == nil && min(d.shape.groups[0], d.shape.groups[1], d.shape.groups[2]) == 0 {
		return
	}
	k := d.kernel
	var readRoom, writeRoom [8]*Buffer
	reads, writes := readRoom[:0], writeRoom[:0]
	var objects uint64
	for _, i := range k.definition.used {
		switch arg := &d.args[i]; {
		case arg.Handle != nil:
			// Whether a view suits its slot cannot be checked here, so each pairing is a risk of its own.
			objects += scramble(r.link.host.Identify(arg.Handle)<<20 + uint64(i))
		case arg.Buffer == nil:
		case k.Entry().Bindings[i].Kind == wgsl.ReadWrite:
			writes = append(writes, arg.Buffer)
		default:
			reads = append(reads, arg.Buffer)
		}
	}
	if d.grid.Counts != nil {
		reads = append(reads, d.grid.Counts)
	}
	counted := d.grid.isCounted()
	p := r.compiler.ofKernel(k, variant{grid: d.shape.rewritten || counted, counted: counted, excess: d.excess}, false)
	if objects != 0 {
		objects += scramble(p.id)
	}
	r.prepare(d.stream, reads, writes)
	// The kernel may read what it writes, so a mark on one output spoils the others.
	if len(writes) > 1 {
		r.reads = append(r.reads, r.writes...)
	}
	r.perform(effect{op: d.op, stream: d.stream, leaves: objects != 0}, objects, func() error { return d.commands(r, p) })
	if objects != 0 {
		// A canvas's texture and a video's last only until the page's task ends, and a view does not say whose it is.
		r.batches.flushNow()
	}
	d.recycle()
}

func (d *dispatch) commands(r *recorder, p *pipeline) error {
	k := d.kernel
	bindings := r.launcher.blankBindings(len(d.args))
	var copyBack []int
	for _, i := range k.definition.used {
		arg, declared := &d.args[i], &k.Entry().Bindings[i]
		b := &bindings[i]
		switch {
		case arg.Handle != nil:
			b.handle = arg.Handle
		case arg.Value != nil:
			b.value = arg.Value
			b.fit(declared.Type, arg.Value.Len())
		default:
			c := arg.Buffer.content
			b.block = c.block
			b.fit(declared.Type, c.size)
			writable, short := declared.Kind == wgsl.ReadWrite, b.size > roundUp(c.size, 4)
			if short || !writable && r.beingWritten(c.block) {
				var err error
				if b.block, err = r.scratch.copyOf(c.block, 0, min(c.size, b.size), b.size); err != nil {
					return err
				}
				if writable {
					copyBack = append(copyBack, i)
				}
			}
		}
	}
	l := launch{label: k.label, pipeline: p, bindings: bindings, shape: d.shape}
	if d.grid.isCounted() {
		if err := d.planCounted(r, &l); err != nil {
			return err
		}
	} else if counts := d.grid.Counts; counts != nil {
		l.counts, l.countsOffset = counts.content.block, d.grid.Offset*counts.stride
		if r.beingWritten(l.counts) {
			copied, err := r.scratch.copyOf(l.counts, l.countsOffset, 12, 0)
			if err != nil {
				return err
			}
			l.counts, l.countsOffset = copied, 0
		}
	}
	if err := r.launcher.launch(&l); err != nil {
		return err
	}
	if !d.stream.background {
		r.device.ledger.Dispatches++
	}
	for _, i := range copyBack {
		c := d.args[i].Buffer.content
		r.batches.copyWords(bindings[i].block, 0, c.block, 0, roundUp(c.size, 4))
	}
	return nil
}
