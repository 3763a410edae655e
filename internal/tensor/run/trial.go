package run

import (
	"cmp"
	"slices"
	"time"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/codegen"
)

const (
	// A variant is timed in at most this many rounds, for about this long in each.
	trialRounds = 4
	roundTime   = 2 * time.Millisecond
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
	// isPromotion is set if nothing is timed: the second variant replaces a quick start as soon as it has compiled.
	isPromotion bool
	sample
	// slots are those of the launch's buffers, and sizes the slots' bytes.
	slots, sizes []int
	// verdicts has a function that waits for the compiler, for each variant that it has been given.
	verdicts []func() error
}

func (t *Tuner) newPromotion(l *codegen.Launch, c *choice) *trial {
	return &trial{tuner: t, launch: l, choice: c, stream: t.compiler.device.NewBackgroundStream(), isPromotion: true}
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
	left := t.compile()
	if t.isPromotion {
		return 1, slices.Contains(left, 1)
	}
	// An idle GPU runs at a fraction of its clock, so the variants take turns with no compiling between
	// them, and each keeps its best time. The first round says how many runs fill the others.
	times := make([]time.Duration, t.launch.Count)
	for round := 0; round < trialRounds && len(left) > 1; round++ {
		for _, variant := range left {
			runs, start := 1, time.Now()
			if times[variant] > 0 {
				runs = min(max(int(roundTime/times[variant]), 1), 32)
			}
			took, err := t.time(variant, runs)
			if err != nil {
				return 0, false
			}
			times[variant] = min(max(took, 1), cmp.Or(times[variant], time.Hour))
			t.rest(start)
		}
		if round > 0 {
			left = contenders(left, times)
		}
	}
	if len(left) == 0 {
		return 0, false
	}
	best = left[0]
	for _, variant := range left {
		// An earlier variant stays unless it is beaten by more than the noise.
		if times[variant] < times[best]-times[best]/200 {
			best = variant
		}
	}
	return best, true
}

// contenders drops the variants that are too far behind for more timing to change the order.
func contenders(variants []int, times []time.Duration) []int {
	least := time.Hour
	for _, variant := range variants {
		least = min(least, times[variant])
	}
	return slices.DeleteFunc(variants, func(variant int) bool { return times[variant] > least+least/12 })
}

// rest leaves the GPU and the CPU to the caller's own work, unless the caller waits for the tuner.
func (t *trial) rest(workingSince time.Time) {
	const nap = 50 * time.Millisecond
	for left := restFactor * min(time.Since(workingSince), nap*4); left > 0 && !t.tuner.inHurry(); left -= nap {
		time.Sleep(min(left, nap))
	}
}

// likely counts the variants that are worth timing, which are the first.
func (t *trial) likely() int {
	if t.isPromotion {
		return 2
	}
	return t.launch.Count - t.launch.Unlikely
}

// startCompiling gives the compiler the first count variants, as far as it lacks them.
func (t *trial) startCompiling(count int) {
	for len(t.verdicts) < count {
		v := t.launch.Variant(len(t.verdicts))
		shader := t.tuner.compiler.shader(t.launch, &v)
		t.verdicts = append(t.verdicts, started(func(done func(error)) error { return t.stream.Prepare(shader, done) }))
	}
}

// compile lists the variants that the device takes. Unless they have been started, they compile one by one.
func (t *trial) compile() (usable []int) {
	for variant := range t.likely() {
		t.startCompiling(variant + 1)
		if t.verdicts[variant]() == nil {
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
