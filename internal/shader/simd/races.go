package simd

import (
	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/lower"
)

// Each scalar that invocations share has a shadow: its last write, and two reads that nothing has
// yet ordered, by different invocations. Each of the three is two words. The first is the
// invocation's number in the dispatch, from 1. The second, its stamp, is the site plus the number of
// sites times that of the barriers that its workgroup had passed. The six words lie in six planes,
// so that neighbouring scalars can be watched at once.
//
// Workgroups run in order. So an earlier access races with this one if another invocation made it,
// in an earlier workgroup or since the last barrier.
const (
	lastWrite   = 0
	firstRead   = 2
	secondRead  = 4
	stampPlane  = 1
	shadowBytes = 6 * wordBytes
)

// watch follows the checks of bounds, so the active lanes' offsets are in range.
func (c *compiler) watch(v *flat.Value) {
	memory, offset, site := v.Access.Memory, v.Args[0], c.Int(int(v.Bits))
	writes := c.program.Sites[v.Bits].Kind == lower.Writing
	if memory.Space == flat.Workgroup && !writes && !c.checker.written[c.checker.phases.useBy(v)] {
		// Barriers keep this read from every write, as they do in most loops over a tile.
		return
	}
	active := c.bitmask(c.active())
	if c.of(offset).isUniform() && !writes {
		// A shadow has room for two readers, so the first two active lanes stand for all.
		withoutFirst := func(bits *flat.Value) *flat.Value { return c.Op(flat.And, bits, c.plus(bits, -1)) }
		active = c.Op(flat.Xor, active, withoutFirst(withoutFirst(active)))
	}
	laneByLane := func() {
		watch := c.helper(helperName{job: "watch lanes", memory: memory, writes: writes}, func(m machine) { c.watchLanes(m, memory, writes) })
		c.call(watch, flat.None, c.first, site, active, c.wide(offset))
	}
	if int(c.of(offset).stride) != memory.Granule {
		laneByLane()
		return
	}
	c.Block(func(done *flat.Value) {
		c.If(c.test(flat.All, c.active()), func() {
			watch := c.helper(helperName{job: "watch neighbours", memory: memory, writes: writes}, func(m machine) { c.watchNeighbours(m, memory, writes) })
			c.ExitIf(c.call(watch, flat.Bool, c.first, site, c.scalar(offset)), done)
		}, nil)
		laneByLane()
	})
}

// watcher builds a function that takes the gang's first invocation and a site, ahead of its own parameters.
// Its invocation and cell are those of one lane, or wide for four neighbours.
type watcher struct {
	machine
	memory                   *flat.Memory
	shadow, planeBytes       *flat.Value
	first, site              *flat.Value
	groupFirst, leastStamp   *flat.Value
	offset, invocation, cell *flat.Value
}

func (c *compiler) newWatcher(m machine, memory *flat.Memory) *watcher {
	w := &watcher{machine: m, memory: memory, first: m.Parameter(flat.Int, false), site: m.Parameter(flat.Int, false)}
	w.shadow, w.planeBytes = m.plus(m.scratch, c.checker.shadowAt+memory.Start/wordBytes*shadowBytes), m.Int(memory.Size)
	if memory.Space == flat.Buffer {
		w.shadow = m.bufferWord(memory.Index, shadowField)
		w.planeBytes = m.times(m.bufferWord(memory.Index, sizeField), wordBytes/memory.Granule)
	}
	w.groupFirst, w.leastStamp = m.word(m.scratch, c.checker.firstAt), m.word(m.scratch, c.checker.stampAt(memory.Space))
	return w
}

func (w *watcher) moveTo(lane int, offset *flat.Value) {
	w.offset, w.invocation = offset, w.plus(w.Op(flat.Add, w.groupFirst, w.first), lane+1)
	w.cell = w.Op(flat.Add, w.shadow, w.times(offset, wordBytes/w.memory.Granule))
}

func (w *watcher) addressIn(plane int) *flat.Value {
	return w.Op(flat.Add, w.cell, w.times(w.planeBytes, plane))
}

func (w *watcher) read(plane int) *flat.Value {
	return w.Emit(reading(flat.Int, w.invocation.Wide, w.addressIn(plane), 0))
}

// forLanes makes a scalar as wide as the invocation.
func (w *watcher) forLanes(v *flat.Value) *flat.Value {
	if w.invocation.Wide {
		return w.splat(v)
	}
	return v
}

func (w *watcher) stamp() *flat.Value { return w.forLanes(w.Op(flat.Add, w.leastStamp, w.site)) }

// races reports whether nothing orders an earlier access and this one.
func (w *watcher) races(earlier int) *flat.Value {
	other := w.read(earlier)
	byOther := w.Op(flat.And, w.Op(flat.Ne, other, w.forLanes(w.Int(0))), w.Op(flat.Ne, other, w.invocation))
	inEarlierGroup := w.Op(flat.LeU, other, w.forLanes(w.groupFirst))
	sinceBarrier := w.Op(flat.LeU, w.forLanes(w.leastStamp), w.read(earlier+stampPlane))
	return w.Op(flat.And, byOther, w.Op(flat.Or, inEarlierGroup, sinceBarrier))
}

func (w *watcher) note(as int) {
	w.write(w.addressIn(as), 0, w.invocation)
	w.write(w.addressIn(as+stampPlane), 0, w.stamp())
}

// conflicts lists the earlier accesses that one must not race with.
func conflicts(writes bool) []int {
	if writes {
		return []int{lastWrite, firstRead, secondRead}
	}
	return []int{lastWrite}
}

// watchNeighbours returns false, and notes nothing, if a lane has a race or needs to be noted apart from the others.
func (c *compiler) watchNeighbours(m machine, memory *flat.Memory, writes bool) {
	w := c.newWatcher(m, memory)
	w.moveTo(0, m.Parameter(flat.Int, false))
	w.invocation = m.steps(w.invocation, 1)
	giveUpIfAny := func(lanes *flat.Value) { m.If(m.test(flat.Any, lanes), func() { m.Return(m.Bool(false)) }, nil) }
	for _, earlier := range conflicts(writes) {
		giveUpIfAny(w.races(earlier))
	}
	if writes {
		w.note(lastWrite)
	} else {
		isTaken := w.races(firstRead)
		m.If(m.test(flat.All, isTaken), func() { w.note(secondRead) }, func() {
			giveUpIfAny(isTaken)
			w.note(firstRead)
		})
	}
	m.Return(m.Bool(true))
}

func (c *compiler) watchLanes(m machine, memory *flat.Memory, writes bool) {
	w := c.newWatcher(m, memory)
	active, offsets := m.Parameter(flat.Int, false), m.Parameter(flat.Int, true)
	m.eachActive(active, func(lane int) {
		w.moveTo(lane, m.extract(offsets, lane))
		for _, earlier := range conflicts(writes) {
			m.If(w.races(earlier), func() { w.report(earlier) }, nil)
		}
		if writes {
			w.note(lastWrite)
		} else {
			m.If(w.races(firstRead), func() { w.note(secondRead) }, func() { w.note(firstRead) })
		}
	})
}

func (w *watcher) report(earlier int) {
	w.If(w.hasFound(), nil, func() {
		report := w.parameter(reportOffset)
		w.write(report, foundField, w.Int(1))
		entry := []*flat.Value{w.site, w.plus(w.invocation, -1), w.offset, w.read(earlier + stampPlane), w.plus(w.read(earlier), -1)}
		for i, word := range entry {
			w.write(report, ReportHeader+i*wordBytes, word)
		}
	})
	w.Return()
}
