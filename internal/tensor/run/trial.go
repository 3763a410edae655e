package run

import (
	"cmp"
	"time"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/codegen"
)

const (
	// Each variant is timed in this many rounds, for about this long in each.
	trialRounds = 4
	roundTime   = 3 * time.Millisecond
	// In the background, the tuner rests this many times as long as it has worked.
	restFactor = 9
)

// sample is what a plan is about to run on.
type sample struct {
	inputs    []*engine.Buffer
	constants []uint32
}

// trial times the variants of one launch. They read those of the plan's inputs that the launch does,
// and otherwise read and write spare memory.
type trial struct {
	tuner  *Tuner
	launch *codegen.Launch
	choice *choice
	stream *engine.Stream
	sample
	// slots are those of the launch's buffers, and sizes the slots' bytes.
	slots, sizes []int
}

func (t *Tuner) newTrial(l *codegen.Launch, c *choice, s *sample) *trial {
	next := &trial{tuner: t, launch: l, choice: c, stream: t.compiler.device.NewBackgroundStream()}
	next.constants = s.constants
	buffers := append(l.Reads[:len(l.Reads):len(l.Reads)], l.Writes...)
	next.slots = make([]int, len(buffers))
	var spare []int
	for i, buffer := range buffers {
		if buffer.ID < len(s.inputs) {
			if snapshot, err := next.stream.Snapshot("tune", s.inputs[buffer.ID]); err == nil {
				next.slots[i] = len(next.sizes)
				next.inputs, next.sizes = append(next.inputs, snapshot), append(next.sizes, buffer.Bytes)
				continue
			}
		}
		spare = append(spare, i)
	}
	for _, i := range spare {
		next.slots[i] = len(next.sizes)
		next.sizes = append(next.sizes, buffers[i].Bytes)
	}
	return next
}

// run returns the fastest variant. A failure, such as a lost device, leaves the trial undecided.
func (t *trial) run() (best int, decided bool) {
	defer func() {
		for _, input := range t.inputs {
			input.Dispose()
		}
	}()
	usable := t.compile()
	// An idle GPU runs at a fraction of its clock, so the variants take turns with no compiling between
	// them, and each keeps its best time. The first round says how many runs fill the others.
	times := make([]time.Duration, t.launch.Count)
	for range trialRounds {
		start := time.Now()
		for _, variant := range usable {
			runs := 1
			if times[variant] > 0 {
				runs = min(max(int(roundTime/times[variant]), 1), 32)
			}
			took, err := t.time(variant, runs)
			if err != nil {
				return 0, false
			}
			times[variant] = min(max(took, 1), cmp.Or(times[variant], time.Hour))
		}
		t.rest(start)
	}
	for _, variant := range usable {
		// The default stays unless it is beaten by more than the noise.
		if times[variant] < times[best]-times[best]/200 {
			best = variant
		}
	}
	return best, times[0] > 0
}

// rest leaves the GPU and the CPU to the caller's own work, unless the caller waits for the tuner.
func (t *trial) rest(workingSince time.Time) {
	const nap = 50 * time.Millisecond
	for left := restFactor * min(time.Since(workingSince), nap*4); left > 0 && !t.tuner.inHurry(); left -= nap {
		time.Sleep(min(left, nap))
	}
}

// compile lists the variants that the device takes. They compile all at once for a caller who waits,
// and otherwise one by one.
func (t *trial) compile() (usable []int) {
	verdicts := make([]func() error, t.launch.Count)
	for variant := range verdicts {
		v := t.launch.Variant(variant)
		shader := t.tuner.compiler.shader(t.launch, &v)
		verdicts[variant] = started(func(done func(error)) error { return t.stream.Prepare(shader, done) })
		if !t.tuner.inHurry() {
			err := verdicts[variant]()
			verdicts[variant] = func() error { return err }
		}
	}
	for variant, verdict := range verdicts {
		if verdict() == nil {
			usable = append(usable, variant)
		}
	}
	return usable
}

// started starts a call, and returns a function that waits for it.
func started(call func(done func(error)) error) (wait func() error) {
	// After a panic, a callback may come twice.
	finished := make(chan error, 2)
	if err := call(func(err error) { finished <- err }); err != nil {
		finished <- err
	}
	return func() error { return <-finished }
}

// time uses the GPU's clock if it has one, and otherwise the time until the work is done.
func (t *trial) time(variant, runs int) (time.Duration, error) {
	p := &program{Program: engine.Program{Sizes: t.sizes}}
	for range runs {
		p.addLaunch(t.tuner.compiler, t.launch, variant, t.slots)
	}
	last := &p.Steps[len(p.Steps)-1]
	for slot := len(t.inputs); slot < len(t.sizes); slot++ {
		last.Frees = append(last.Frees, slot)
	}
	label := engine.BackgroundLabel(last.Shader.Source().Label)

	start := time.Now()
	profiler, err := t.stream.StartProfile()
	if err != nil {
		return 0, err
	}
	runErr := t.stream.Run("tune", p.work(t.inputs, nil, t.constants))
	var took time.Duration
	stopErr := started(func(done func(error)) error {
		return profiler.Stop(func(profile engine.Profile, err error) {
			took = time.Since(start)
			for _, row := range profile.Kernels {
				if profile.Timed && row.Label == label {
					took = row.Time
				}
			}
			done(err)
		})
	})()
	// A run that failed takes no time, and must not win.
	return took / time.Duration(runs), cmp.Or(runErr, stopErr, started(t.stream.Synchronize)())
}
