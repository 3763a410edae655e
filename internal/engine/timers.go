package engine

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"example.com/weft/internal/driver"
)

const (
	// maxTimers is how many dispatches of one batch can be timed.
	maxTimers = 512
	// A timer is two timestamps of eight bytes.
	timerBytes       = 16
	timestampFeature = "timestamp-query"
)

// timers counts and times dispatches for the profilers that are running.
type timers struct {
	link    *link
	batches *batcher
	memory  *allocator
	staging *staging

	profilers []*Profiler
	queries   driver.Resource
	resolved  *block
	// open has the rows that each timed dispatch of the open batch adds to.
	open [][]*KernelTime
}

func (t *timers) addProfiler(p *Profiler) { t.profilers = append(t.profilers, p) }

func (t *timers) removeProfiler(p *Profiler) {
	t.profilers = slices.DeleteFunc(t.profilers, func(other *Profiler) bool { return other == p })
}

// start comes before a dispatch, and may submit the batch. If the dispatch is timed, stop must follow it.
func (t *timers) start(label string) (timed bool, err error) {
	if len(t.profilers) == 0 {
		return false, nil
	}
	var rows []*KernelTime
	for _, p := range t.profilers {
		if p.kernels[label] == nil {
			p.kernels[label] = &KernelTime{Label: label}
		}
		p.kernels[label].Dispatches++
		rows = append(rows, p.kernels[label])
	}
	if !slices.Contains(t.link.info.Features, timestampFeature) {
		return false, nil
	}
	if err := t.makeQueries(); err != nil {
		return false, err
	}
	if len(t.open) == maxTimers {
		t.batches.flush()
	}
	t.batches.add(driver.Command{Op: driver.StartTimer, Resource: t.queries, Index: uint32(2 * len(t.open))})
	t.open = append(t.open, rows)
	return true, nil
}

func (t *timers) stop() {
	t.batches.add(driver.Command{Op: driver.StopTimer, Resource: t.queries, Index: uint32(2 * (len(t.open) - 1))})
}

func (t *timers) makeQueries() (err error) {
	if t.resolved == nil {
		if t.resolved, err = t.memory.newBlock(timerBytes*maxTimers, driver.QueryResolve|driver.CopyFrom); err != nil {
			return err
		}
	}
	if t.queries == nil {
		queries, err := t.link.driver.CreateTimestamps(2 * maxTimers)
		if err != nil {
			return err
		}
		t.queries = queries
		t.link.own(queries)
	}
	return nil
}

func (t *timers) dropQueries() {
	if t.queries == nil {
		return
	}
	// The open batch's timestamps must be resolved from the set that took them.
	t.batches.flush()
	t.batches.discard(t.queries)
	t.batches.release(t.resolved)
	t.queries, t.resolved = nil, nil
}

// resolve ends the open batch by reading its timestamps back.
func (t *timers) resolve() {
	if len(t.open) == 0 {
		return
	}
	timed, profilers := t.open, slices.Clone(t.profilers)
	t.open = nil
	fail := func(err error) {
		for _, p := range profilers {
			p.failure = cmp.Or(p.failure, Typed("profile", err))
		}
	}
	t.batches.add(driver.Command{Op: driver.ResolveTimers, Resource: t.queries, To: t.batches.use(t.resolved), Size: 2 * len(timed)})
	t.batches.open.then(func(failure *Error) {
		if failure != nil {
			fail(failure)
		}
	})
	ticks := make(driver.Bytes, timerBytes*len(timed))
	err := t.staging.fetch(t.resolved, 0, len(ticks), func(chunk *block) bool {
		if err := chunk.readMapped(ticks); err != nil {
			fail(err)
			return false
		}
		for i, rows := range timed {
			elapsed := t.elapsed(ticks[timerBytes*i:])
			for _, row := range rows {
				row.Time += elapsed
			}
		}
		return true
	})
	if err != nil {
		fail(err)
	}
}

func (t *timers) elapsed(timer []byte) time.Duration {
	start, stop := binary.LittleEndian.Uint64(timer), binary.LittleEndian.Uint64(timer[8:])
	if stop < start {
		return 0 // the GPU reset its clock between the two
	}
	return time.Duration(float64(stop-start) * t.link.driver.TickNanoseconds())
}
