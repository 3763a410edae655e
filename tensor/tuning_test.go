package tensor_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/run"
	"example.com/weft/tensor"
)

func TestEveryVariantIsRight(t *testing.T) {
	r := open(t)
	rows := r.random(2, 3001)
	for variant := range 4 {
		tensor.RuntimeOf(r.device).Tuner.Force(variant)
		name := fmt.Sprint("variant ", variant)
		r.exact(name, r.of(rows).Mul(2), rows.apply(func(v float64) float64 { return 2 * v }))
		r.near(name, r.of(rows).Sum(1), rows.fold(1, floats.Sum))
		r.within(name, r.of(rows).Softmax(), rows.alongAxis(1, 3001, softmax), 1e-4, 0)
	}
}

func TestEveryTileGivesTheSameBits(t *testing.T) {
	r := open(t)
	tuner := tensor.RuntimeOf(r.device).Tuner
	tiles := 8
	if r.device.Info().Limits.MaxComputeInvocationsPerWorkgroup < 256 {
		tiles = 4
	}
	if r.onCPU() {
		tiles = 1
	}
	// Every tile suits these sizes, and none fits them exactly. The first is whole quads.
	for _, columns := range []int{396, 397} {
		a, b := r.random(125, 21), r.random(21, columns)
		variant := 0
		tuner.Force(variant)
		first := r.of(a).Matmul(r.of(b))
		r.near("the default", first, product(a, b))
		// Past the last variant comes the first again, which compiles nothing.
		for compiles := 0; compiles < r.stats().Compiles; {
			compiles = r.stats().Compiles
			variant++
			tuner.Force(variant)
			r.exact(fmt.Sprint("variant ", variant), r.of(a).Matmul(r.of(b)), r.read(first))
		}
		if variant < tiles {
			t.Errorf("only %d tiles were tried", variant)
		}
	}
}

// tuneOnce tunes one kernel on a new device, and returns how many it compiled.
func tuneOnce(t *testing.T, prepare func(*run.Tuner), options ...gpu.Option) int {
	d, err := gpu.Open(t.Context(), options...)
	r := rig{T: t, device: d}
	r.ok(err)
	defer func() { r.ok(d.Close()) }()
	prepare(tensor.RuntimeOf(d).Tuner)
	work := func() *T { return tensor.Arange(d, tensor.I32, 0, 1<<21, 1).Mod(3) }
	r.ok(tensor.Tune(t.Context(), d, func() error { return tensor.Evaluate(t.Context(), work()) }))
	compiles := r.stats().Compiles
	if got := r.read(work()).data; !slices.Equal(got[len(got)-3:], []float64{2, 0, 1}) {
		t.Errorf("the tuned kernel ends in %v", got[len(got)-3:])
	}
	return compiles
}

func TestTuningOutlivesItsDevice(t *testing.T) {
	// The cache folder follows from these. A test's browser starts with empty storage.
	if runtime.GOOS != "js" {
		for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
			t.Setenv(name, t.TempDir())
		}
	}
	asItIs := func(*run.Tuner) {}
	compiles := []int{tuneOnce(t, asItIs), tuneOnce(t, asItIs), tuneOnce(t, asItIs, gpu.NoAutotune())}
	if !slices.Equal(compiles, []int{4, 1, 4}) {
		t.Errorf("the first run, the second and one without the store compiled %v kernels", compiles)
	}
}

func TestDamagedTuningIsIgnored(t *testing.T) {
	tune := func(stored string) (saved string) {
		tuneOnce(t, func(tuner *run.Tuner) {
			tuner.InBackground(stored, func(s string) { saved = s })
		}, gpu.NoAutotune())
		return saved
	}
	stored := tune("")
	if stored == "" || tune(stored) != "" {
		t.Fatalf("%q was not trusted", stored)
	}
	for _, damaged := range []string{"\x00junk", stored[:len(stored)-2] + "99\n"} {
		if tune(damaged) == "" {
			t.Errorf("%q was trusted", damaged)
		}
	}
}

func TestBackgroundTuningKeepsTheBits(t *testing.T) {
	r := open(t)
	saved := make(chan string, 1)
	r.asOnAGPU(func(s string) { saved <- s })
	x := tensor.Normal(r.device, 1, 1<<21)
	r.ok(tensor.Evaluate(t.Context(), x))
	first := r.read(x.Sum())
	compiles := r.stats().Compiles
	if r.exact("the second use", x.Sum(), first); r.stats().Compiles != compiles {
		t.Error("a kernel used twice was tuned")
	}
	r.exact("while it is tuned", x.Sum(), first)
	select {
	case <-saved:
	case <-time.After(2 * time.Minute):
		t.Fatal("the third use was not tuned")
	}
	r.exact("afterwards", x.Sum(), first)
	if tried := r.stats().Compiles - compiles; tried != 2 {
		t.Errorf("%d other variants were compiled", tried)
	}
}

// asOnAGPU gives a new device the kernels of a real GPU, and has it tune them in the background.
func (r rig) asOnAGPU(save func(string)) {
	(*engine.Device)(r.device).Info().Software = false
	tensor.RuntimeOf(r.device).Tuner.InBackground("", save)
}

func (r rig) startsQuickly(t *T) bool {
	_, wgsl := r.wgslOf(t)
	return strings.Contains(wgsl, "const STEP_TURNS = 4u")
}

// quickStarts runs a test on a product in tiles, and on one in slices.
func quickStarts(t *testing.T, save func(string), test func(r rig, a, b *T)) {
	for name, side := range map[string]int{"tiles": 1024, "slices": 70} {
		t.Run(name, func(t *testing.T) {
			r := open(t)
			r.asOnAGPU(save)
			test(r, r.of(r.random(side, 80)), r.of(r.random(80, side)))
		})
	}
}

func TestAQuickStartGivesWayInTheBackgroundSweep(t *testing.T) {
	quickStarts(t, func(string) {}, func(r rig, a, b *T) {
		first := r.read(a.Matmul(b))
		r.exact("the second use", a.Matmul(b), first)
		if !r.startsQuickly(a.Matmul(b)) && !r.onCPU() {
			r.Fatal("a kernel used twice was replaced")
		}
		r.exact("the third use", a.Matmul(b), first)
		for deadline := time.Now().Add(2 * time.Minute); r.startsQuickly(a.Matmul(b)); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				r.Fatal("the first variant stayed")
			}
		}
		r.exact("afterwards", a.Matmul(b), first)
	})
}

func TestARecordingTakesNoQuickStartSweep(t *testing.T) {
	quickStarts(t, func(string) {}, func(r rig, a, b *T) {
		first := r.read(a.Matmul(b))
		f := r.record(func(_ context.Context, given tensor.Arguments) *T { return given.Tensors[0].Matmul(b) })
		r.exact("the replay", f.call(a), first)
		if r.startsQuickly(a.Matmul(b)) {
			r.Error("the first variant stayed")
		}
	})
}

func TestThereIsNoQuickStartWithoutAutotuningSweep(t *testing.T) {
	quickStarts(t, nil, func(r rig, a, b *T) {
		if r.startsQuickly(a.Matmul(b)) {
			r.Error("the kernel starts with a variant that nothing will replace")
		}
	})
}

func TestTuneEndsAQuickStartThatIsNotTimedSweep(t *testing.T) {
	r := open(t)
	r.asOnAGPU(func(string) {})
	a := r.of(r.random(70, 70))
	r.ok(tensor.Tune(t.Context(), r.device, func() error { return tensor.Evaluate(t.Context(), a.Matmul(a)) }))
	if r.startsQuickly(a.Matmul(a)) {
		t.Error("the first variant stayed")
	}
}

func TestAttentionsQuickStartGivesTheSameBitsSweep(t *testing.T) {
	r := open(t)
	r.asOnAGPU(func(string) {})
	q := r.of(r.random(20, 4, 70, 8))
	attend := func() *T { return tensor.Attention(q, q, q, tensor.AttentionOptions{Causal: true}) }
	_, quick := r.wgslOf(attend())
	first := r.read(attend())
	tensor.RuntimeOf(r.device).Tuner.Force(1)
	if _, second := r.wgslOf(attend()); !r.onCPU() && (!strings.Contains(quick, "const ROWS = 2u") || !strings.Contains(second, "const ROWS = 4u")) {
		t.Error("the shape has no quick start")
	}
	r.exact("the second variant", attend(), first)
}
