package graph

import (
	"cmp"
	"slices"
	"time"

	"example.com/weft/internal/engine"
)

const (
	// Each variant is timed in this many rounds, for about this long in each.
	trialRounds = 4
	trialTime   = 3 * time.Millisecond
)

// contest times a kernel's variants, on the inputs of one real launch and into spare memory.
type contest struct {
	kernel *kernel
	tuning tuning
	choice *choice
	// apply says whether the winner may be used in this run.
	apply  bool
	stream *engine.Stream
}

func (k *kernel) newContest(t *tuning, c *choice) *contest {
	g, own := k.graph, *k
	own.code, own.numbers = slices.Clone(k.code), slices.Clone(k.numbers)
	own.inputs, own.outputs = slices.Clone(k.inputs), slices.Clone(k.outputs)
	for i, n := range own.inputs {
		own.inputs[i].Node = &Node{dtype: n.dtype, buffer: g.Snapshot(n.Node)}
	}
	for i, n := range own.outputs {
		own.outputs[i].Node = &Node{dtype: n.dtype, buffer: g.reserve(n.dtype, n.size, "tuning")}
	}
	return &contest{kernel: &own, tuning: *t, choice: c, apply: !t.reorders || g.asked > 0, stream: g.device.NewBackgroundStream()}
}

// hold returns the fastest variant. A failure, such as a lost device, leaves the contest undecided.
func (c *contest) hold() (winner int, decided bool) {
	type entrant struct {
		launch
		compiled *engine.Kernel
		ready    chan error
		best     time.Duration
	}
	entrants := make([]entrant, c.tuning.variants)
	for i := range entrants {
		e := &entrants[i]
		e.launch, e.ready = c.tuning.launch(i), make(chan error, 2)
		source := c.kernel.source(&e.launch)
		source.Label = "tuning " + source.Label + " " + e.constants
		if err := c.stream.Compile(source, func(k *engine.Kernel, err error) {
			e.compiled = k
			e.ready <- err
		}); err != nil {
			e.ready <- err
		}
	}
	for i := range entrants {
		if <-entrants[i].ready == nil {
			defer entrants[i].compiled.Dispose()
		}
	}
	// An idle GPU runs at a fraction of its clock, so the variants take turns with no compiling between
	// them, and each keeps its best time. The first round says how many runs fill a trial.
	for range trialRounds {
		for i := range entrants {
			if e := &entrants[i]; e.compiled != nil {
				runs := 1
				if e.best > 0 {
					runs = min(max(int(trialTime/e.best), 1), 32)
				}
				took, err := c.timeRuns(e.compiled, &e.launch, runs)
				if err != nil {
					return 0, false
				}
				e.best = min(max(took, 1), cmp.Or(e.best, time.Hour))
			}
		}
	}
	for i, e := range entrants {
		// The default stays unless it is beaten by more than the noise.
		if best := entrants[winner].best; e.best > 0 && e.best < best-best/200 {
			winner = i
		}
	}
	return winner, entrants[0].best > 0
}

func wait(start func(done func(error)) error) error {
	finished := make(chan error, 2)
	if err := start(func(err error) { finished <- err }); err != nil {
		return err
	}
	return <-finished
}

// timeRuns uses the GPU's clock if it has one, and otherwise the time until the work is done.
func (c *contest) timeRuns(compiled *engine.Kernel, l *launch, runs int) (time.Duration, error) {
	start := time.Now()
	profiler, err := c.stream.StartProfile()
	for i := 0; i < runs && err == nil; i++ {
		err = c.stream.Dispatch(compiled, c.kernel.appendArgs(nil, l), engine.Grid{Kind: engine.Workgroups, Size: l.groups})
	}
	var took time.Duration
	stopErr := wait(func(done func(error)) error {
		return profiler.Stop(func(p engine.Profile, err error) {
			took = time.Since(start)
			for _, row := range p.Kernels {
				if p.Timed && row.Label == compiled.Label() {
					took = row.Time
				}
			}
			done(err)
		})
	})
	// A run that failed takes no time, and must not win.
	return took / time.Duration(runs), cmp.Or(err, stopErr, wait(c.stream.Synchronize))
}
