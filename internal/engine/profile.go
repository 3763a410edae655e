package engine

import (
	"cmp"
	"time"

	"example.com/weft/internal/order"
)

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

// StartProfile times every dispatch on the device until Stop.
func (s *Stream) StartProfile() (*Profiler, error) {
	p := &Profiler{stream: s, kernels: map[string]*KernelTime{}}
	return p, s.accept(&call{op: "profile", stream: s, body: jobFunc(func(r *recorder) {
		r.timers.addProfiler(p)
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
		w := r.waiters.add("profile", finish)
		// A batch's timestamps are read last of all, so the wait belongs to the batch after.
		r.batches.flush()
		r.batches.open.then(func(*Error) { w.finish(p.failure) })
		r.batches.flush()
		r.timers.removeProfiler(p)
	})})
}
