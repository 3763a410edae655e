package simd

import (
	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/lower"
)

// Each scalar that invocations share has a shadow: its last write, and two reads that nothing has
// yet ordered, by different invocations. Each of the three is two words. The first is the
// invocation's number in the dispatch, from 1. The second is the site, plus the number of sites
// times that of the barriers that its workgroup had passed.
//
// Workgroups run in order. So an earlier access races with this one if another invocation made it,
// in an earlier workgroup or since the last barrier.
const (
	lastWrite   = 0
	firstRead   = 8
	secondRead  = 16
	shadowBytes = 24
	stampField  = wordBytes
)

// A report has a header, an entry for the finding, and one for each printed line. An entry is a
// site, an invocation's number from 0, and the site's values.
const (
	foundField     = 0
	linesField     = wordBytes
	entryHeadWords = 2
	raceWords      = 3
	maxLines       = 1000
)

// checker has the offsets of the checker's state in the scratch space.
type checker struct {
	// firstAt holds the number, from 0, of the workgroup's first invocation.
	firstAt int
	// These hold the least stamp since the last barrier of each kind.
	workgroupStampAt, storageStampAt int
	// stagingAt has a record's wide values.
	stagingAt int
	shadowAt  int
}

func (c *compiler) startChecking() {
	values := raceWords
	flat.Walk(c.program.Body, func(v *flat.Value) {
		if v.Op == flat.Record {
			values = max(values, len(v.Args))
		}
	})
	c.kernel.entryWords = entryHeadWords + values
	c.kernel.ReportSize = roundUp(ReportHeader + (1+maxLines)*c.kernel.entryWords*wordBytes)
	shadow := c.program.WorkgroupBytes / wordBytes * shadowBytes
	c.checker = checker{
		firstAt: c.reserve(wordBytes), workgroupStampAt: c.reserve(wordBytes), storageStampAt: c.reserve(wordBytes),
		stagingAt: c.reserve(values * wideBytes), shadowAt: c.reserve(shadow),
	}

	c.If(c.hasFound(), func() { c.Return(c.Bool(false)) }, nil)
	row := c.Op(flat.Add, c.groupID[1], c.Op(flat.Mul, c.groupID[2], c.input(flat.GridSize+1)))
	group := c.Op(flat.Add, c.groupID[0], c.Op(flat.Mul, row, c.input(flat.GridSize)))
	c.write(c.scratch, c.checker.firstAt, c.times(group, c.kernel.Invocations))
	c.write(c.scratch, c.checker.workgroupStampAt, c.Int(0))
	c.write(c.scratch, c.checker.storageStampAt, c.Int(0))
	c.zero(c.scratch, c.checker.shadowAt, shadow)
}

func (m machine) hasFound() *flat.Value {
	return m.Op(flat.Ne, m.word(m.parameter(reportOffset), foundField), m.Int(0))
}

func (k *checker) stampAt(space flat.Space) int {
	if space == flat.Workgroup {
		return k.workgroupStampAt
	}
	return k.storageStampAt
}

func (c *compiler) noteBarrier(space flat.Space) {
	if c.Check && (space == flat.Workgroup || space == flat.Buffer) {
		// A race may leave a loop that would otherwise never end.
		c.If(c.hasFound(), func() { c.Return(c.Bool(false)) }, nil)
		at := c.checker.stampAt(space)
		c.write(c.scratch, at, c.plus(c.word(c.scratch, at), len(c.program.Sites)))
	}
}

func (c *compiler) record(v *flat.Value) {
	for i, arg := range v.Args {
		c.write(c.scratch, c.checker.stagingAt+i*wideBytes, c.wide(arg))
	}
	isFault := c.program.Sites[v.Bits].IsFault()
	record := c.helper(helperName{job: "record"}, c.recordLanes)
	c.call(record, flat.None, false, c.bitmask(c.active()), c.first, c.Int(int(v.Bits)), c.Bool(isFault))
	if isFault {
		c.Return(c.Bool(false))
	}
}

// recordLanes copies each active lane's staged values to an entry of the report.
func (c *compiler) recordLanes(m machine) {
	active, first := m.Parameter(flat.Int, false), m.Parameter(flat.Int, false)
	site, isFault := m.Parameter(flat.Int, false), m.Parameter(flat.Bool, false)
	report := m.parameter(reportOffset)
	m.Count(m.Int(Lanes), 1, func(lane *flat.Value) {
		m.Block(func(skip *flat.Value) {
			m.ExitIf(m.Op(flat.Eq, m.Op(flat.And, m.Op(flat.ShrU, active, lane), m.Int(1)), m.Int(0)), skip)
			m.ExitIf(m.hasFound(), skip)
			number := m.Declare(m.Int(0))
			m.If(isFault, func() { m.write(report, foundField, m.Int(1)) }, func() {
				m.Set(number, m.plus(m.Op(flat.MinU, m.word(report, linesField), m.Int(unbounded-1)), 1))
				m.write(report, linesField, m.Get(number))
				m.ExitIf(m.Op(flat.LtU, m.Int(maxLines), m.Get(number)), skip)
			})
			entry := m.Op(flat.Add, report, m.times(m.Get(number), c.kernel.entryWords*wordBytes))
			m.write(entry, ReportHeader, site)
			m.write(entry, ReportHeader+wordBytes, m.Op(flat.Add, m.word(m.scratch, c.checker.firstAt), m.Op(flat.Add, first, lane)))
			staged := m.Op(flat.Add, m.scratch, m.times(lane, wordBytes))
			for i := range c.kernel.entryWords - entryHeadWords {
				m.write(entry, ReportHeader+(entryHeadWords+i)*wordBytes, m.word(staged, c.checker.stagingAt+i*wideBytes))
			}
		})
	})
}

// watch follows the checks of bounds, so the active lanes' offsets are in range.
func (c *compiler) watch(v *flat.Value) {
	memory, writes := v.Access.Memory, c.program.Sites[v.Bits].Kind == lower.Writing
	name := helperName{job: "watch a read", memory: memory}
	if writes {
		name.job = "watch a write"
	}
	watch := c.helper(name, func(m machine) { c.watchLanes(m, memory, writes) })
	c.call(watch, flat.None, false, c.bitmask(c.active()), c.first, c.Int(int(v.Bits)), c.wide(v.Args[0]))
}

func (c *compiler) watchLanes(m machine, memory *flat.Memory, writes bool) {
	active, first := m.Parameter(flat.Int, false), m.Parameter(flat.Int, false)
	site, offsets := m.Parameter(flat.Int, false), m.Parameter(flat.Int, true)
	shadow := m.plus(m.scratch, c.checker.shadowAt+memory.Start/wordBytes*shadowBytes)
	if memory.Space == flat.Buffer {
		shadow = m.bufferWord(memory.Index, shadowField)
	}
	groupFirst, leastStamp := m.word(m.scratch, c.checker.firstAt), m.word(m.scratch, c.checker.stampAt(memory.Space))
	m.eachActive(active, func(lane int) {
		a := watched{
			machine: m, groupFirst: groupFirst, leastStamp: leastStamp, site: site, offset: m.extract(offsets, lane),
			invocation: m.plus(m.Op(flat.Add, groupFirst, first), lane+1),
		}
		a.cell = m.Op(flat.Add, shadow, m.times(a.offset, shadowBytes/memory.Granule))
		a.ifRacing(lastWrite, a.report)
		if writes {
			a.ifRacing(firstRead, a.report)
			a.ifRacing(secondRead, a.report)
			a.note(lastWrite)
			return
		}
		m.Block(func(noted *flat.Value) {
			a.ifRacing(firstRead, func(int) {
				a.note(secondRead)
				m.Exit(noted)
			})
			a.note(firstRead)
		})
	})
}

// watched is one lane's access.
type watched struct {
	machine
	groupFirst, leastStamp         *flat.Value
	site, offset, invocation, cell *flat.Value
}

func (a *watched) ifRacing(earlier int, build func(earlier int)) {
	other := a.word(a.cell, earlier)
	a.If(a.Op(flat.Ne, other, a.Int(0)), func() {
		a.If(a.Op(flat.Ne, other, a.invocation), func() {
			sinceBarrier := a.Op(flat.LeU, a.leastStamp, a.word(a.cell, earlier+stampField))
			a.If(a.Op(flat.Or, a.Op(flat.LeU, other, a.groupFirst), sinceBarrier), func() { build(earlier) }, nil)
		}, nil)
	}, nil)
}

func (a *watched) note(as int) {
	a.write(a.cell, as, a.invocation)
	a.write(a.cell, as+stampField, a.Op(flat.Add, a.leastStamp, a.site))
}

func (a *watched) report(earlier int) {
	a.If(a.hasFound(), nil, func() {
		report := a.parameter(reportOffset)
		a.write(report, foundField, a.Int(1))
		entry := []*flat.Value{a.site, a.plus(a.invocation, -1), a.offset, a.word(a.cell, earlier+stampField), a.plus(a.word(a.cell, earlier), -1)}
		for i, word := range entry {
			a.write(report, ReportHeader+i*wordBytes, word)
		}
	})
	a.Return()
}
