package gpu_test

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/gpu/wgsl"
	"example.com/weft/internal/driver/fake"
	"example.com/weft/internal/engine"
)

// Programs are internal, but are tested here because this suite also runs in a browser.

// sumSource sets one element of out to a[at] + b[at] + amount for each workgroup, from first on.
const sumSource = `
	struct Uniforms { amount: i32, first: u32 }
	@group(0) @binding(0) var<uniform> uniforms: Uniforms;
	@group(0) @binding(1) var<storage, read> a: array<i32>;
	@group(0) @binding(2) var<storage, read> b: array<i32>;
	@group(0) @binding(3) var<storage, read_write> out: array<i32>;
	@compute @workgroup_size(1)
	fn main(@builtin(workgroup_id) id: vec3u) {
		let at = uniforms.first + id.x;
		out[at] = a[at] + b[at] + uniforms.amount;
	}`

func (r rig) engine() *engine.Device { return (*engine.Device)(r.Device) }
func (r rig) stream() *engine.Stream { return r.engine().DefaultStream() }

func (r rig) shader(code string) *engine.Shader {
	return r.engine().NewShader(engine.ShaderSource{Label: "sum", Code: code, Reads: 2, Writes: 1})
}

func (r rig) reserve(bytes int) *engine.Buffer {
	r.Helper()
	b, err := r.engine().ReserveTensor("test", engine.Spec{Type: wgsl.I32.Type(), Length: bytes / 4})
	r.ok(err)
	return b
}

func buffers(list ...*engine.Buffer) []*engine.Buffer { return list }

// uniforms lays out pairs of amount and first, 16 bytes apart.
func uniforms(pairs ...[2]uint32) (data []byte) {
	for _, pair := range pairs {
		data, _ = binary.Append(data, binary.LittleEndian, [4]uint32{pair[0], pair[1]})
	}
	return data
}

// chain adds its input to itself, and then again at each further step. It computes two elements, of
// slots of which the temporaries have temporaryBytes.
func chain(shader *engine.Shader, steps, temporaryBytes int) *engine.Program {
	p := &engine.Program{Sizes: []int{8, 8}}
	previous := 0
	for i := range steps {
		next := 1
		if i < steps-1 {
			next = len(p.Sizes)
			p.Sizes = append(p.Sizes, temporaryBytes)
		}
		step := engine.Step{Shader: shader, Slots: []int{0, previous, next}, UniformSize: 16, Groups: [3]int{2, 1, 1}}
		if previous != 0 {
			step.Frees = []int{previous}
		}
		p.Steps, previous = append(p.Steps, step), next
	}
	return p
}

func chainWork(p *engine.Program, x *gpu.Buffer, out *engine.Buffer) engine.Work {
	return engine.Work{Program: p, Inputs: buffers((*engine.Buffer)(x)), Outputs: buffers(out), Uniforms: uniforms([2]uint32{})}
}

func (r rig) runChain(p *engine.Program, x *gpu.Buffer) *gpu.Buffer {
	r.Helper()
	out := r.reserve(8)
	r.ok(r.stream().Run("chain", chainWork(p, x, out)))
	return (*gpu.Buffer)(out)
}

func (r rig) unreadable(b *gpu.Buffer, code gpu.Code, texts ...string) {
	r.Helper()
	r.fails(errorOf(gpu.Readback[int32](r.Context(), b)), code, texts...)
}

func TestAProgramWritesPartsAndReadsItsOutputs(t *testing.T) {
	r := open(t)
	sum, x := r.shader(sumSource), upload(r, []int32{1, 2, 3})
	r.ok(upload(r, []int32{9, 9, 9}).Close()) // for the pool to hand out again
	const in, parts, doubled, empty, unfreed = 0, 1, 2, 3, 4
	program := &engine.Program{Sizes: []int{12, 12, 12, 0, 12}, Steps: []engine.Step{
		{Slots: []int{parts}},
		{Slots: []int{unfreed}},
		{Shader: sum, Slots: []int{in, in, parts}, UniformSize: 16, Groups: [3]int{1, 1, 1}},
		{Shader: sum, Slots: []int{in, unfreed, parts}, UniformOffset: 16, UniformSize: 16, Groups: [3]int{1, 1, 1}},
		{Shader: sum, Slots: []int{parts, parts, doubled}, UniformOffset: 32, UniformSize: 16, Groups: [3]int{3, 1, 1}},
	}}
	outputs := buffers(r.reserve(12), r.reserve(12), r.reserve(0))
	profile, err := r.Profile(t.Context(), func() error {
		return r.stream().Run("test", engine.Work{
			Program: program, Inputs: buffers((*engine.Buffer)(x)), Outputs: outputs,
			Uniforms: uniforms([2]uint32{10, 0}, [2]uint32{20, 2}, [2]uint32{1, 0}),
		})
	})
	r.ok(err)
	holds[int32](r, (*gpu.Buffer)(outputs[parts-1]), 12, 0, 23)
	holds[int32](r, (*gpu.Buffer)(outputs[doubled-1]), 25, 1, 47)
	holds[int32](r, (*gpu.Buffer)(outputs[empty-1]))
	if len(profile.Kernels) != 1 || profile.Kernels[0].Label != "sum" || profile.Kernels[0].Dispatches != 3 {
		t.Errorf("got %+v", profile)
	}
	if s := r.stats(); s.Dispatches != 3 || s.Compiles != 1 || s.LiveBytes != 36 || s.PooledBytes == 0 {
		t.Errorf("got %+v", s)
	}
}

func TestALongProgram(t *testing.T) {
	r := open(t)
	program, x := chain(r.shader(sumSource), 3000, 8), upload(r, []int32{1, 2})
	holds[int32](r, r.runChain(program, x), 3001, 6002)
	if s := r.stats(); s.Submits < 3 || s.Submits > 30 || s.PooledBytes > 512 {
		t.Errorf("got %+v", s)
	}
	r.ok(r.engine().NewBackgroundStream().Run("test", chainWork(program, x, r.reserve(8))))
	if got := r.stats().Dispatches; got != 3000 {
		t.Errorf("counted %d dispatches", got)
	}
}

func TestARefusedProgramHasNoEffect(t *testing.T) {
	r := open(t)
	x, out := upload(r, []int32{1, 2}), r.reserve(8)
	work := chainWork(chain(r.shader(sumSource), 2, 8), x, out)
	r.ok(x.Close())
	r.fails(r.stream().Run("test", work), gpu.ErrDisposed)
	r.fails(r.stream().RunLater("test", work.Inputs, work.Outputs, nil), gpu.ErrDisposed)
	r.fails(open(t).stream().Run("test", work), gpu.ErrArgument, "another device")
	if s := r.stats(); s.Dispatches != 0 || s.Compiles != 0 || s.LiveBytes != 0 {
		t.Errorf("got %+v", s)
	}
}

func TestRunLater(t *testing.T) {
	r := open(t)
	program, x := chain(r.shader(sumSource), 2, 8), upload(r, []int32{1, 2})
	inputs, out, unused := buffers((*engine.Buffer)(x)), r.reserve(8), r.reserve(8)
	r.ok(r.stream().RunLater("test", inputs, buffers(unused, out), func() (engine.Work, error) { return chainWork(program, x, out), nil }))
	r.ok(gpu.Write(t.Context(), x, 0, []int32{5, 5}))
	holds[int32](r, (*gpu.Buffer)(out), 3, 6)
	r.unreadable((*gpu.Buffer)(unused), gpu.ErrBackend, "never given a value")

	for code, resolve := range map[gpu.Code]func() (engine.Work, error){
		gpu.ErrLimit:   func() (engine.Work, error) { return engine.Work{}, engine.Errorf(engine.Limit, "plan", "no plan") },
		gpu.ErrBackend: func() (engine.Work, error) { panic("no plan") },
	} {
		failed := r.reserve(8)
		r.ok(r.stream().RunLater("test", inputs, buffers(failed), resolve))
		r.unreadable((*gpu.Buffer)(failed), code, "no plan")
		r.unreadable(r.runChain(program, (*gpu.Buffer)(failed)), code, "no plan")
		r.fails(r.Synchronize(t.Context()), code, "no plan")
	}
	holds[int32](r, r.runChain(program, x), 15, 15)
}

func TestTemporariesCountAgainstTheLimit(t *testing.T) {
	r := open(t, gpu.MemoryLimit(10_000))
	sum, x := r.shader(sumSource), upload(r, []int32{1, 2})
	r.unreadable(r.runChain(chain(sum, 9, 6000), x), gpu.ErrOutOfMemory, "memory limit")
	holds[int32](r, r.runChain(chain(sum, 9, 4000), x), 10, 20)
	if s := r.stats(); s.LiveBytes != 16 || s.LiveBytes+s.PooledBytes > 10_000 {
		t.Errorf("got %+v", s)
	}
}

func TestATemporaryThatDoesNotFitSpoilsNothingElse(t *testing.T) {
	for _, mode := range []fake.Mode{fake.Refuse, fake.Late} {
		r := open(t, through(&fake.Device{Memory: 6 << 20, Mode: mode}))
		sum, x := r.shader(sumSource), upload(r, []int32{1, 2})
		holds[int32](r, r.runChain(chain(sum, 1, 8), x), 2, 4)
		before, large, after := r.runChain(chain(sum, 2, 8), x), r.runChain(chain(sum, 3, 4<<20), x), r.runChain(chain(sum, 3, 8), x)
		r.unreadable(large, gpu.ErrOutOfMemory)
		holds[int32](r, before, 3, 6)
		holds[int32](r, after, 4, 8)
	}
}

func TestACycleOfProgramsMakesNothingOnceWarm(t *testing.T) {
	f := &fake.Device{}
	r := open(t, through(f))
	x := upload(r, []int32{1, 2})
	var programs []*engine.Program
	for range 12 {
		// Each step has a size of its own, and so a bind group.
		p := chain(r.shader(sumSource), 400, 8)
		for slot := 2; slot < len(p.Sizes); slot++ {
			p.Sizes[slot] = 4 * slot
		}
		programs = append(programs, p)
	}
	cycle := func() fake.Counts {
		var outputs []*gpu.Buffer
		for _, p := range programs {
			outputs = append(outputs, r.runChain(p, x))
		}
		holds[int32](r, outputs[11], 401, 802)
		for _, i := range rand.Perm(len(outputs)) {
			r.ok(outputs[i].Close())
		}
		return f.Counts()
	}
	warm := cycle()
	for range 2 {
		if now := cycle(); now.BindGroups != warm.BindGroups || now.Buffers != warm.Buffers || warm.BindGroups < 4800 {
			t.Fatalf("went from %+v to %+v", warm, now)
		}
	}
}

func TestAShaderIsCompiledAgainAfterARecovery(t *testing.T) {
	f := &fake.Device{}
	r := open(t, through(f))
	program, x := chain(r.shader(sumSource), 2, 8), upload(r, []int32{1, 2})
	holds[int32](r, r.runChain(program, x), 3, 6)
	f.Lose()
	<-r.Lost()
	r.fails(r.stream().Run("test", chainWork(program, x, r.reserve(8))), gpu.ErrDeviceLost)
	r.ok(r.Recover(t.Context(), through(&fake.Device{})))
	r.unreadable(r.runChain(program, x), gpu.ErrDeviceLost)
	holds[int32](r, r.runChain(program, upload(r, []int32{2, 3})), 6, 9)
	if got := r.stats().Compiles; got != 2 {
		t.Errorf("counted %d compiles", got)
	}
}

func TestADroppedShaderIsFreed(t *testing.T) {
	f := &fake.Device{}
	r := open(t, through(f))
	program := chain(r.shader(sumSource), 1, 8)
	holds[int32](r, r.runChain(program, upload(r, []int32{1, 2})), 2, 4)
	before := f.Counts().Resources
	runtime.KeepAlive(program)
	r.eventually("the pipeline is released", func() bool {
		runtime.GC()
		return f.Counts().Resources == before-1
	})
}

func TestEachDriverCallOfAProgramFailsInTurn(t *testing.T) {
	for _, mode := range []fake.Mode{fake.Refuse, fake.Late, fake.Panic, fake.Lose} {
		for at, faulted := 2, true; faulted; at++ {
			f := &fake.Device{FailAt: at, Mode: mode}
			r := open(t, through(f))
			program := chain(r.shader(sumSource), 40, 8)
			attempt := func() error {
				x, err := gpu.Upload(t.Context(), r.Device, []int32{1, 2})
				if err != nil {
					return err
				}
				out := r.reserve(8)
				if err := r.stream().Run("test", chainWork(program, x, out)); err != nil {
					return err
				}
				r.Flush()
				got, err := gpu.Readback[int32](t.Context(), (*gpu.Buffer)(out))
				if err == nil && !slices.Equal(got, []int32{41, 82}) {
					t.Errorf("mode %d, call %d: a silently wrong result: %v", mode, at, got)
				}
				return err
			}
			err := attempt()
			faulted = f.Counts().Calls >= at
			var typed *gpu.Error
			if err != nil && (!faulted || !errors.As(err, &typed)) {
				t.Fatalf("mode %d, call %d: %v", mode, at, err)
			}
			if faulted {
				r.ok(r.Recover(t.Context(), through(&fake.Device{})))
				r.ok(attempt())
			}
			r.ok(r.Close())
			if counts := f.Counts(); counts.Resources != 0 {
				t.Errorf("mode %d, call %d: leaked %+v", mode, at, counts)
			}
		}
	}
}
