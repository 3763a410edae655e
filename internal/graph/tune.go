package graph

import (
	"strconv"
	"strings"
	"sync/atomic"
)

const (
	// Below this many elements' worth of work, launching a kernel takes longer than any variant saves.
	worthTuning = 1 << 21
	// A kernel is tuned in the background on this use: one that runs once or twice is not worth it.
	usesBeforeTuning = 3

	// resultsHeader starts the stored results. Each later line is a key and a variant's number.
	resultsHeader = "weft-tuning 1\n"
	maxResults    = 4096
)

// tuner chooses among a kernel's variants by timing them.
type tuner struct {
	// save is set if kernels are tuned in the background.
	save func(string)
	// known maps the key of an adapter, a class of shapes and the sources of all variants to the fastest.
	known map[string]int
	// inUse is by a cheaper key that holds only within this run.
	inUse map[string]*choice
	// asked counts the open calls of Tune.
	asked   int
	queue   []*contest
	onQuiet []func()
	// Forced, if positive, is 1 + the variant that every kernel takes. It is for tests.
	Forced int
}

type choice struct {
	key           string
	variant, uses int
	settled       bool
}

// tuning describes the variants of one launch.
type tuning struct {
	work     int
	shape    []int
	variants int
	// reorders is set if the variants sum in different orders, and so give different bits.
	reorders bool
	launch   func(variant int) launch
}

// TuneInBackground has variants timed as kernels are used. save stores the results, and must not block.
// stored is what it was last given, in this run or an earlier one; anything else is ignored.
func (g *Graph) TuneInBackground(stored string, save func(string)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.save, g.known = save, map[string]int{}
	lines, ours := strings.CutPrefix(stored, resultsHeader)
	for _, line := range strings.Split(lines, "\n") {
		key, number, _ := strings.Cut(line, " ")
		if variant, err := strconv.Atoi(number); err == nil && variant >= 0 && ours {
			g.known[key] = variant
		}
	}
}

// tuned runs the best variant known.
func (k *kernel) tuned(t tuning) {
	g, l, variant := k.graph, t.launch(0), 0
	if g.Forced > 0 {
		variant = (g.Forced - 1) % t.variants
	} else if t.variants > 1 && t.work >= worthTuning && (g.save != nil || g.asked > 0 || g.inUse != nil) {
		variant = k.choose(&t, k.key(&l))
	}
	if variant > 0 {
		l = t.launch(variant)
	}
	k.run(l)
}

// choose takes the key of the default variant.
func (k *kernel) choose(t *tuning, key []byte) int {
	g := k.graph
	for _, size := range t.shape {
		key = append(key, byte(ceilLog(size)))
	}
	key = append(key, byte(t.variants))
	c := g.inUse[string(key)]
	if c == nil {
		c = &choice{key: k.storedKey(t, key)}
		if variant, ok := g.known[c.key]; ok && variant < t.variants {
			c.variant, c.settled = variant, true
		}
		if g.inUse == nil {
			g.inUse = map[string]*choice{}
		}
		g.inUse[string(key)] = c
	}
	c.uses++
	// A CPU adapter would spend far longer compiling variants than it could save.
	background := g.save != nil && c.uses >= usesBeforeTuning && !g.device.Info().Software && len(g.queue) < 4
	if g.recording == nil && (g.asked > 0 || background) && !c.settled {
		c.settled = true
		g.enqueue(k.newContest(t, c))
	} else if variant, ok := g.known[c.key]; ok && g.asked > 0 && variant < t.variants {
		c.variant = variant
	}
	for _, pending := range g.queue {
		pending.apply = pending.apply || pending.choice == c && g.asked > 0
	}
	return c.variant
}

func (k *kernel) storedKey(t *tuning, shapeAndCode []byte) string {
	info := k.graph.device.Info()
	parts := []string{info.Vendor, info.Architecture, info.Description, info.Backend, library, string(shapeAndCode)}
	for variant := range t.variants {
		l := t.launch(variant)
		parts = append(parts, l.constants)
		for _, name := range strings.Split(l.templates, " ") {
			parts = append(parts, *templates[name])
		}
	}
	hash := uint64(14695981039346656037) // FNV-1a
	for _, part := range parts {
		for i := range len(part) {
			hash = (hash ^ uint64(part[i])) * 1099511628211
		}
	}
	return strconv.FormatUint(hash, 36)
}

func (g *Graph) enqueue(c *contest) {
	if g.queue = append(g.queue, c); len(g.queue) == 1 {
		tunersAtWork.Add(1)
		go g.holdContests()
		OnTuning()
	}
}

var tunersAtWork atomic.Int32

// Tuning reports whether any graph's tuner has a goroutine at work.
func Tuning() bool { return tunersAtWork.Load() > 0 }

// OnTuning is told when such a goroutine has been started. It must not block.
var OnTuning = func() {}

func (g *Graph) holdContests() {
	defer tunersAtWork.Add(-1)
	g.mu.Lock()
	for len(g.queue) > 0 {
		c := g.queue[0]
		g.mu.Unlock()
		winner, decided := c.hold()
		for _, n := range append(c.kernel.inputs, c.kernel.outputs...) {
			n.buffer.Dispose()
		}
		g.mu.Lock()
		if decided {
			g.crown(c, winner)
		}
		g.queue = g.queue[1:]
	}
	waiting := g.onQuiet
	g.onQuiet = nil
	g.mu.Unlock()
	for _, f := range waiting {
		f()
	}
}

func (g *Graph) crown(c *contest, winner int) {
	if c.apply {
		c.choice.variant = winner
	}
	if g.known == nil || len(g.known) >= maxResults {
		g.known = map[string]int{}
	}
	g.known[c.choice.key] = winner
	if g.save != nil {
		text := []byte(resultsHeader)
		for key, variant := range g.known {
			text = append(text, key+" "+strconv.Itoa(variant)+"\n"...)
		}
		g.save(string(text))
	}
}

// BeginTune makes every kernel that is used until EndTune be tuned, and its winner be used from then
// on even if that changes the order of a sum.
func (g *Graph) BeginTune() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.asked++
}

// EndTune calls done when no tuning is left to do.
func (g *Graph) EndTune(done func()) {
	g.mu.Lock()
	g.asked--
	busy := len(g.queue) > 0
	if busy {
		g.onQuiet = append(g.onQuiet, done)
	}
	g.mu.Unlock()
	if !busy {
		done()
	}
}
