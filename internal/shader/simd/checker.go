package simd

import "example.com/weft/internal/shader/flat"

// A report has a header, an entry for the finding, and one for each printed line. An entry is a
// site, an invocation's number from 0, and the site's values.
const (
	foundField     = 0
	linesField     = wordBytes
	entryHeadWords = 2
	raceWords      = 3
	maxLines       = 1000
)

// checker has the offsets of the checker's state in the scratch space, and says where workgroup memory is written.
type checker struct {
	// firstAt holds the number, from 0, of the workgroup's first invocation.
	firstAt int
	// These hold the least stamp since the last barrier of each kind.
	workgroupStampAt, storageStampAt int
	// stagingAt has a record's wide values.
	stagingAt int
	shadowAt  int

	phases  *phases
	written map[use]bool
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
		phases: findPhases(c.program.Function),
	}
	c.checker.written = c.checker.phases.usesBy(c.program.Function, flat.Store)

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
	c.call(record, flat.None, c.bitmask(c.active()), c.first, c.Int(int(v.Bits)), c.Bool(isFault))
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
