package engine

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/order"
)

// maxTimers is how many dispatches of one batch can be timed.
const maxTimers = 512

// Profile is GPU time by kernel.
type Profile struct {
	// Timed is false when the adapter has no timestamp queries. Dispatches are still counted.
	Timed bool
	// Total is the sum of the kernels' times.
	Total time.Duration
	// Kernels are ordered by time, longest first.
	Kernels []KernelTime
}

// KernelTime is the GPU time of the kernels with one label.
type KernelTime struct {
	Label      string
	Dispatches int
	Time       time.Duration
}

// Profiler gathers a [Profile]. Its fields belong to the downstream stage.
type Profiler struct {
	stream  *Stream
	kernels map[string]*KernelTime
	failure *Error
}

// timing is the recorder's state for profiles.
type timing struct {
	profilers []*Profiler
	queries   driver.Resource
	resolved  *block
	// timers has the rows that each timed dispatch of the open batch adds to.
	timers [][]*KernelTime
}

const timestampFeature = "timestamp-query"

// StartProfile times every dispatch on the device until Stop.
func (s *Stream) StartProfile() (*Profiler, error) {
	p := &Profiler{stream: s, kernels: map[string]*KernelTime{}}
	return p, s.accept(&call{op: "profile", stream: s, body: jobFunc(func(r *recorder) {
		r.profilers = append(r.profilers, p)
	})})
}

// Stop calls done when the work since StartProfile has finished.
func (p *Profiler) Stop(done func(Profile, error)) error {
	finish := func(err error) {
		profile := Profile{Timed: p.stream.device.Has(timestampFeature)}
		for _, row := range p.kernels {
			profile.Kernels = append(profile.Kernels, *row)
			profile.Total += row.Time
		}
		order.Sort(profile.Kernels, func(a, b KernelTime) int {
			return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Label, b.Label))
		})
		done(profile, err)
	}
	return p.stream.accept(&call{op: "profile", stream: p.stream, failed: finish, body: jobFunc(func(r *recorder) {
		w := r.wait("profile", finish)
		// A batch's timestamps are read last of all, so the wait belongs to the batch after.
		r.flush()
		r.open.then(func(*Error) { w.finish(p.failure) })
		r.flush()
		r.profilers = slices.DeleteFunc(r.profilers, func(other *Profiler) bool { return other == p })
	})})
}

func (r *recorder) startTimer(label string) (timed bool, err error) {
	if len(r.profilers) == 0 {
		return false, nil
	}
	var rows []*KernelTime
	for _, p := range r.profilers {
		if p.kernels[label] == nil {
			p.kernels[label] = &KernelTime{Label: label}
		}
		p.kernels[label].Dispatches++
		rows = append(rows, p.kernels[label])
	}
	if !r.device.Has(timestampFeature) {
		return false, nil
	}
	if r.resolved == nil {
		if r.resolved, err = r.newBlock(16*maxTimers, driver.QueryResolve|driver.CopyFrom); err != nil {
			return false, err
		}
	}
	if r.queries == nil {
		if r.queries, err = r.driver.CreateTimestamps(2 * maxTimers); err != nil {
			return false, err
		}
		r.resources[r.queries] = struct{}{}
	}
	if len(r.timers) == maxTimers {
		r.flush()
	}
	r.add(driver.Command{Op: driver.StartTimer, Resource: r.queries, Index: uint32(2 * len(r.timers))})
	r.timers = append(r.timers, rows)
	return true, nil
}

func (r *recorder) stopTimer() {
	r.add(driver.Command{Op: driver.StopTimer, Resource: r.queries, Index: uint32(2 * (len(r.timers) - 1))})
}

func (r *recorder) dropTimers() {
	if r.queries == nil {
		return
	}
	// The open batch's timestamps must be resolved from the set that took them.
	r.flush()
	r.free(r.queries)
	r.release(r.resolved)
	r.queries, r.resolved = nil, nil
}

// resolveTimers ends the open batch by reading its timestamps back.
func (r *recorder) resolveTimers() {
	timers, profilers := r.timers, r.profilers
	if len(timers) == 0 {
		return
	}
	r.timers, profilers = nil, slices.Clone(profilers)
	fail := func(err error) {
		for _, p := range profilers {
			p.failure = cmp.Or(p.failure, Typed("profile", err))
		}
	}
	r.add(driver.Command{Op: driver.ResolveTimers, Resource: r.queries, To: r.use(r.resolved), Size: 2 * len(timers)})
	r.open.then(func(failure *Error) {
		if failure != nil {
			fail(failure)
		}
	})
	ticks := make(driver.Bytes, 16*len(timers))
	err := r.fetch(r.resolved, 0, len(ticks), func(chunk *block) bool {
		if err := chunk.readMapped(ticks); err != nil {
			fail(err)
			return false
		}
		for i, rows := range timers {
			start, stop := binary.LittleEndian.Uint64(ticks[16*i:]), binary.LittleEndian.Uint64(ticks[16*i+8:])
			for _, row := range rows {
				// A GPU may reset its clock between the two.
				row.Time += time.Duration(float64(max(stop, start)-start) * r.driver.TickNanoseconds())
			}
		}
		return true
	})
	if err != nil {
		fail(err)
	}
}
