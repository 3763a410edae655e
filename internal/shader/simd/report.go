package simd

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/weft/internal/shader/lower"
	"example.com/weft/internal/shader/typed"
)

// Report is what a checked dispatch left.
type Report struct {
	// Finding is the first fault, or nil.
	Finding *Finding
	// Printed has each invocation's lines together, in order.
	Printed []Printed
	// Dropped is how many more lines were printed than fit.
	Dropped int
}

// Finding is a fault in a kernel.
type Finding struct {
	typed.Position
	// Message names the variable, the index and the invocation.
	Message string
}

// Printed is one line that an invocation printed.
type Printed struct {
	typed.Position
	// Invocation is its global_invocation_id.
	Invocation [3]uint32
	Text       string
}

// entry is one of a report's.
type entry struct {
	site       *lower.Site
	invocation uint32
	values     []uint32
}

// reader decodes the report of one dispatch.
type reader struct {
	*Kernel
	report []byte
	grid   [3]uint32
}

// ReadReport decodes the ReportSize bytes that a checked dispatch has left.
func (k *Kernel) ReadReport(report []byte, grid [3]uint32) Report {
	r := reader{k, report, grid}
	var result Report
	if r.word(foundField) != 0 {
		result.Finding = r.finding(r.entry(0))
	}
	count := int(r.word(linesField))
	lines := make([]entry, min(count, maxLines))
	for i := range lines {
		lines[i] = r.entry(1 + i)
	}
	// Lanes take turns as they print.
	slices.SortStableFunc(lines, func(a, b entry) int { return cmp.Compare(a.invocation, b.invocation) })
	for _, line := range lines {
		result.Printed = append(result.Printed, Printed{line.site.Position, r.globalID(line.invocation), spellParts(line)})
	}
	result.Dropped = count - len(lines)
	return result
}

func (r reader) word(offset int) uint32 { return binary.LittleEndian.Uint32(r.report[offset:]) }

func (r reader) entry(number int) entry {
	words := make([]uint32, r.entryWords)
	for i := range words {
		words[i] = r.word(ReportHeader + (number*r.entryWords+i)*wordBytes)
	}
	return entry{&r.sites[words[0]], words[1], words[entryHeadWords:]}
}

func (r reader) group(invocation uint32) uint32 { return invocation / uint32(r.Invocations) }

func (r reader) globalID(invocation uint32) (id [3]uint32) {
	group, local := r.group(invocation), invocation%uint32(r.Invocations)
	for axis := range id {
		size := uint32(r.WorkgroupSize[axis])
		id[axis] = group%r.grid[axis]*size + local%size
		group, local = group/r.grid[axis], local/size
	}
	return id
}

func (r reader) name(invocation uint32) string {
	id := r.globalID(invocation)
	return fmt.Sprintf("invocation (%d, %d, %d)", int(id[0]), int(id[1]), int(id[2]))
}

func (r reader) finding(e entry) *Finding {
	f, who := &Finding{Position: e.site.Position}, r.name(e.invocation)
	switch e.site.Kind {
	case lower.ReadOutOfBounds, lower.WriteOutOfBounds:
		index := int(e.values[0])
		if e.site.Signed {
			index = int(int32(index))
		}
		f.Message = fmt.Sprintf("out of bounds: %s %s %s[%d], but the length of %s is %d",
			who, verb(e.site), e.site.Path, index, e.site.Path, int(e.values[1]))
	case lower.NotFinite:
		f.Message = fmt.Sprintf("%s stores %s in %s", who, spellScalar(typed.F32, e.values[1]), lower.NameAt(e.site.Variable, int(e.values[0])))
	case lower.Printing:
		f.Message = fmt.Sprintf("the assertion %s fails in %s", e.site.Print.Source, who)
		if text := spellParts(e); text != "" {
			f.Message += ": " + text
		}
	case lower.Reading, lower.Writing:
		return r.race(e)
	}
	return f
}

// race is placed at whichever of its two accesses is further down, since a missing barrier belongs above that one.
func (r reader) race(later entry) *Finding {
	scalar := lower.NameAt(later.site.Variable, int(later.values[0]))
	earlier := entry{site: &r.sites[int(later.values[1])%len(r.sites)], invocation: later.values[2]}
	if earlier.site.Position.Line > later.site.Position.Line {
		earlier, later = later, earlier
	}
	return &Finding{Position: later.site.Position, Message: fmt.Sprintf(
		"data race: %s %s %s at line %d, and %s %s it at line %d, %s",
		r.name(later.invocation), verb(later.site), scalar, later.site.Position.Line,
		r.name(earlier.invocation), verb(earlier.site), earlier.site.Position.Line, r.causeOfRace(later, earlier.invocation))}
}

func verb(site *lower.Site) string {
	if site.Kind == lower.Writing || site.Kind == lower.WriteOutOfBounds {
		return "writes"
	}
	return "reads"
}

func (r reader) causeOfRace(e entry, other uint32) string {
	switch {
	case r.group(e.invocation) != r.group(other):
		return "in another workgroup, which no barrier can wait for: use an atomic, or a second buffer or dispatch"
	case e.site.Variable.Space == typed.WorkgroupSpace:
		return "with no workgroupBarrier() between the two"
	default:
		return "with no storageBarrier() between the two"
	}
}

func spellParts(e entry) string {
	var texts []string
	values := e.values
	for _, part := range e.site.Print.Parts {
		if part.Value == nil {
			texts = append(texts, part.Text)
			continue
		}
		t := part.Value.Info().Type
		texts, values = append(texts, spell(t, values)), values[t.Scalars():]
	}
	return strings.Join(texts, " ")
}

// spell shows the value that words start with.
func spell(t *typed.Type, words []uint32) string {
	if t.IsScalar() {
		return spellScalar(t.Kind, words[0])
	}
	var parts []string
	for _, member := range t.Members {
		parts, words = append(parts, member.Name+": "+spell(member.Type, words)), words[member.Type.Scalars():]
	}
	if t.Kind == typed.Struct {
		return "{" + strings.Join(parts, ", ") + "}"
	}
	for i := range t.Count {
		parts = append(parts, spell(t.Element, words[i*t.Element.Scalars():]))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func spellScalar(kind typed.Kind, word uint32) string {
	switch kind {
	case typed.Bool:
		return strconv.FormatBool(word != 0)
	case typed.I32:
		return strconv.Itoa(int(int32(word)))
	case typed.U32:
		return strconv.Itoa(int(word))
	default:
		return spellFloat(float64(math.Float32frombits(word)))
	}
}

func spellFloat(f float64) string {
	switch {
	case math.IsInf(f, 1):
		return "infinity"
	case math.IsInf(f, -1):
		return "-infinity"
	default:
		return strconv.FormatFloat(f, 'g', -1, 32)
	}
}
