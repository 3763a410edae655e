package run

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/schedule"
)

const (
	// Below this many elements' worth of work, launching a kernel takes longer than any variant saves.
	worthTuning = 1 << 21
	// A kernel is tuned in the background once this many programs have used it: one or two are not worth it.
	usesBeforeTuning = 3
	// No more than this many kernels wait to be tuned in the background, since each holds its inputs.
	maxWaiting = 4
	// This many promotions compile at once, which leaves a core or more to the caller.
	promotionsAtOnce = 3

	// resultsHeader starts the stored results. Each later line is a key and a variant's number.
	resultsHeader = "weft-tuning 1\n"
	maxResults    = 4096
)

// Tuner chooses among a kernel's variants by timing them. It is safe for concurrent use.
type Tuner struct {
	compiler *compiler
	// OnBusy, if set, is told when the tuner's goroutine starts and when it ends. It must not block.
	// Set it before the first evaluation.
	OnBusy func(busy bool)

	mu sync.Mutex // guards the fields below, and every choice
	// save is set if kernels are tuned in the background.
	save func(string)
	// results has the fastest variant by the key of an adapter, a class of shapes and a kernel's sources.
	results map[string]int
	// choices has what this run uses, by the same keys.
	choices map[string]*choice
	// requests counts the open calls of Begin, and runs the programs that have had tunables.
	requests, runs int
	waiting        []*trial
	onQuiet        []func()
	// forced, if positive, is 1 + the variant that every kernel takes.
	forced int
}

// choice is the variant in use for the launches with one key.
type choice struct {
	key     string
	variant int
	// uses counts the runs that have used it, of which the last was lastRun.
	uses, lastRun int
	// tried is set once there is a result, or a trial has been queued. promoted is the same for a promotion.
	tried, promoted bool
	// mayReorder allows a result to be used in this run although it changes the order of a sum.
	mayReorder bool
}

// tunable is a launch with several variants.
type tunable struct {
	launch *codegen.Launch
	// choice is nil if the variant is forced.
	choice *choice
	// variant is the one that the executable's program has.
	variant int
}

func newTuner(c *compiler) *Tuner {
	return &Tuner{compiler: c, results: map[string]int{}, choices: map[string]*choice{}}
}

// InBackground has variants timed as kernels are used. save stores the results, and must not block.
// stored is what it was last given, in this run or an earlier one; anything else is ignored.
func (t *Tuner) InBackground(stored string, save func(string)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.save, t.results = save, map[string]int{}
	lines, ours := strings.CutPrefix(stored, resultsHeader)
	if !ours {
		return
	}
	for _, line := range strings.Split(lines, "\n") {
		key, number, _ := strings.Cut(line, " ")
		if variant, err := strconv.Atoi(number); err == nil && variant >= 0 {
			t.results[key] = variant
		}
	}
}

// Begin makes every kernel that is used until End be tuned, and its best variant be used from then on
// even if that changes the order of a sum.
func (t *Tuner) Begin() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.requests++
}

// End calls done when no tuning is left to do.
func (t *Tuner) End(done func()) {
	t.mu.Lock()
	t.requests--
	busy := len(t.waiting) > 0
	if busy {
		t.onQuiet = append(t.onQuiet, done)
	}
	t.mu.Unlock()
	if !busy {
		done()
	}
}

// Force has every kernel take one of its variants, counting round past the last. It is for tests.
func (t *Tuner) Force(variant int) {
	t.mu.Lock()
	t.forced = 1 + variant
	t.mu.Unlock()
	t.compiler.forgetPlans()
}

func (t *Tuner) asked() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.requests > 0
}

// tunablesOf lists a plan's launches whose variant may change, in order.
func (t *Tuner) tunablesOf(plan *schedule.Plan) (tunables []tunable) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, l := range plan.Launches {
		switch {
		case l.Count < 2:
		case t.forced > 0:
			tunables = append(tunables, tunable{launch: l, variant: (t.forced - 1) % l.Count})
		case l.QuickStart || isWorthTiming(l):
			c := t.choiceFor(l)
			tunables = append(tunables, tunable{launch: l, choice: c, variant: c.variant})
		}
	}
	return tunables
}

func isWorthTiming(l *codegen.Launch) bool { return l.Work >= worthTuning && l.Count-l.Unlikely > 1 }

func (t *Tuner) choiceFor(l *codegen.Launch) *choice {
	key := t.keyOf(l)
	c := t.choices[key]
	if c != nil {
		return c
	}
	c = &choice{key: key}
	if variant, known := t.results[key]; known && variant < l.Count {
		c.variant, c.tried = variant, true
	}
	// Nothing would replace a quick start later.
	if l.QuickStart && t.save == nil {
		t.promote(c)
	}
	if len(t.choices) >= 4*maxResults {
		clear(t.choices)
	}
	t.choices[key] = c
	return c
}

// keyOf changes with anything that could change which variant is best, or what its number means.
func (t *Tuner) keyOf(l *codegen.Launch) string {
	info := t.compiler.device.Info()
	key := ir.Key(nil).Text(info.Vendor).Text(info.Architecture).Text(info.Description).Text(info.Backend).Text(l.Code)
	for _, size := range l.Shape {
		key = key.Int(codegen.CeilLog(size))
	}
	for i := range l.Count {
		v := l.Variant(i)
		key = v.AppendFingerprint(key)
	}
	return strconv.FormatUint(codegen.Hash(string(key)), 36)
}

// use notes a run of the executable, starts any trials that are due, and returns its program.
func (t *Tuner) use(e *executable, s *sample) *program {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.runs++
	changed := false
	for i := range e.tunables {
		u := &e.tunables[i]
		c := u.choice
		if c == nil {
			continue
		}
		if c.lastRun != t.runs {
			c.uses, c.lastRun = c.uses+1, t.runs
		}
		if t.requests > 0 {
			c.mayReorder = true
			if variant, known := t.results[c.key]; known && variant < u.launch.Count {
				c.variant = variant
			} else if !isWorthTiming(u.launch) {
				t.promote(c)
			}
		}
		if u.launch.QuickStart && !c.promoted && !c.tried && t.requests == 0 && t.isInSteadyUse(c) {
			c.promoted = true
			t.enqueue(t.newPromotion(u.launch, c))
		}
		changed = changed || u.variant != c.variant
		u.variant = c.variant
	}
	// Trials take far longer than promotions, and gain less, so they come after.
	for _, u := range e.tunables {
		if c := u.choice; c != nil && !c.tried && s != nil && isWorthTiming(u.launch) && t.isDue(c) {
			c.tried = true
			t.enqueue(t.newTrial(u.launch, c, s))
		}
	}
	if changed {
		e.program = e.assemble()
	}
	return e.program
}

func (t *Tuner) isDue(c *choice) bool {
	return t.requests > 0 || t.isInSteadyUse(c) && len(t.waiting) < maxWaiting
}

// isInSteadyUse reports whether a kernel is worth work in the background.
func (t *Tuner) isInSteadyUse(c *choice) bool {
	// A CPU adapter would spend far longer compiling variants than it could save.
	return t.save != nil && c.uses >= usesBeforeTuning && !t.compiler.device.Info().Software
}

// promoteNow is for an executable that is sure to run many times, and can take no other variants later.
func (t *Tuner) promoteNow(e *executable) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, u := range e.tunables {
		if u.choice != nil && u.launch.QuickStart {
			t.promote(u.choice)
		}
	}
}

// promote takes the second variant, unless timing has chosen one.
func (t *Tuner) promote(c *choice) {
	if _, timed := t.results[c.key]; !timed {
		c.variant, c.promoted = 1, true
	}
}

// inHurry reports whether a caller waits for the tuner.
func (t *Tuner) inHurry() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.requests > 0 || len(t.onQuiet) > 0
}

func (t *Tuner) enqueue(next *trial) {
	t.waiting = append(t.waiting, next)
	if len(t.waiting) > 1 {
		return
	}
	if t.OnBusy != nil {
		t.OnBusy(true)
	}
	go t.runTrials()
}

func (t *Tuner) runTrials() {
	t.mu.Lock()
	for len(t.waiting) > 0 {
		next, waiting := t.waiting[0], slices.Clone(t.waiting)
		t.mu.Unlock()
		// For a caller who waits, the variants of all the kernels compile at once.
		hurried := t.inHurry()
		for i, later := range waiting {
			if hurried || later.isPromotion && i < promotionsAtOnce {
				later.startCompiling(later.likely())
			}
		}
		best, decided := next.run()
		t.mu.Lock()
		switch {
		case decided && next.isPromotion:
			t.promote(next.choice)
		case decided:
			t.noteResult(next, best)
		}
		t.waiting[0], t.waiting = nil, t.waiting[1:]
	}
	if t.OnBusy != nil {
		t.OnBusy(false)
	}
	callbacks := t.onQuiet
	t.onQuiet = nil
	t.mu.Unlock()
	for _, done := range callbacks {
		done()
	}
}

func (t *Tuner) noteResult(finished *trial, best int) {
	c := finished.choice
	if c.mayReorder || !finished.launch.Reorders {
		c.variant = best
	}
	if len(t.results) >= maxResults {
		clear(t.results)
	}
	t.results[c.key] = best
	if t.save == nil {
		return
	}
	text := []byte(resultsHeader)
	for key, variant := range t.results {
		text = append(text, key+" "+strconv.Itoa(variant)+"\n"...)
	}
	t.save(string(text))
}
