package gpu_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/gpu/wgsl"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/driver/fake"
)

func TestProgramOrder(t *testing.T) {
	r := open(t)
	scale, x := r.compile(scaleSource), alloc[float32](r, 2)
	data := []float32{0, 0}
	var outputs []*gpu.Buffer
	for range 300 {
		outputs = append(outputs, alloc[float32](r, 2))
	}
	for i, y := range outputs {
		data[0], data[1] = float32(i), 1
		r.ok(gpu.Write(t.Context(), x, 0, data))
		r.run(scale, gpu.Args{"x": x, "y": y, "params": params{float32(i)}}, gpu.Threads(2))
	}
	r.ok(errors.Join(x.Close(), scale.Close()))
	for i, y := range outputs {
		holds(r, y, float32(i*i), float32(i))
	}
}

const gridSource = `
	struct In { @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u }
	@group(0) @binding(0) var<storage, read_write> seen: array<atomic<u32>, 6>;
	@group(0) @binding(1) var<uniform> threads: vec3u;
	@compute @workgroup_size(SIZE)
	fn main(@builtin(global_invocation_id) id: vec3u, in: In, @builtin(local_invocation_id) local: vec3u) {
		BARRIER
		atomicAdd(&seen[0], 1u);
		atomicAdd(&seen[1], id.x + threads.x * (id.y + threads.y * id.z));
		if (any(id != in.group * vec3u(SIZE) + local)) { atomicAdd(&seen[2], 1u); }
		if (all(id == threads - 1u)) {
			atomicStore(&seen[3], in.groups.x); atomicStore(&seen[4], in.groups.y); atomicStore(&seen[5], in.groups.z);
		}
	}`

func TestExactlyTheThreadsAskedForRun(t *testing.T) {
	r := open(t)
	for _, c := range []struct {
		size, barrier   string
		threads, groups [3]int
	}{
		{"64, 1, 1", "", [3]int{1500, 1, 1}, [3]int{24, 1, 1}},
		{"64, 1, 1", "", [3]int{5_000_000, 1, 1}, [3]int{78125, 1, 1}},
		{"4, 3, 2", "", [3]int{9, 10, 3}, [3]int{3, 4, 2}},
		{"1, 1, 1", "", [3]int{2, 70000, 1}, [3]int{2, 70000, 1}},
		{"1, 1, 2", "workgroupBarrier();", [3]int{1, 1, 140000}, [3]int{1, 1, 70000}},
	} {
		k := r.compile(strings.NewReplacer("SIZE", c.size, "BARRIER", c.barrier).Replace(gridSource))
		seen := alloc[uint32](r, 6)
		r.run(k, gpu.Args{"seen": seen, "threads": c.threads}, gpu.Threads(c.threads[:]...))
		n := c.threads[0] * c.threads[1] * c.threads[2]
		holds(r, seen, uint32(n), uint32(n*(n-1)/2), 0, uint32(c.groups[0]), uint32(c.groups[1]), uint32(c.groups[2]))
		if c.barrier != "" {
			r.fails(r.Dispatch(t.Context(), k, gpu.Args{"seen": seen, "threads": c.threads}, gpu.Threads(1, 1, 3)), gpu.ErrArgument, "workgroups")
		}
	}
}

func TestIndirect(t *testing.T) {
	r := open(t)
	k := r.compile(`@group(0) @binding(0) var<storage, read_write> n: array<atomic<u32>>;
		@compute @workgroup_size(2) fn main() { atomicAdd(&n[1], 1u); }`)
	n := upload(r, []uint32{9, 3, 2, 1})
	r.run(k, gpu.Args{"n": n}, gpu.Indirect(n, 1))
	holds[uint32](r, n, 9, 15, 2, 1)
	r.fails(r.Dispatch(t.Context(), k, gpu.Args{"n": n}, gpu.Indirect(n, 2)), gpu.ErrArgument, "three u32")
}

type particle struct {
	Position gpu.Vec3
	Mass     float32
	ID       uint32
}

func TestStructs(t *testing.T) {
	r := open(t)
	k := r.compile(`struct Particle { position: vec3f, mass: f32, id: u32 }
		@group(1) @binding(3) var<storage, read_write> particles: array<Particle>;
		@group(3) @binding(0) var<storage> shifts: array<vec3f>;
		@compute @workgroup_size(8) fn main(@builtin(global_invocation_id) id: vec3u) {
			particles[id.x].position += shifts[id.x % 2u] * particles[id.x].mass; particles[id.x].id += 1u; }`)
	var in, want []particle
	for i := range 20 {
		f := float32(i)
		in = append(in, particle{gpu.Vec3{f, 0, 1}, 2, uint32(i)})
		want = append(want, particle{gpu.Vec3{f, 2 + 2*float32(i%2), 1}, 2, uint32(i + 1)})
	}
	shifts := []gpu.Vec3{{0, 1, 0}, {0, 2, 0}}
	for _, options := range [][]gpu.BufferOption{nil, {gpu.OfType(k.Types()["Particle"])}} {
		b := upload(r, in, options...)
		r.run(k, gpu.Args{"particles": b, "shifts": shifts}, gpu.Threads(20))
		holds(r, b, want...)
	}
	flat := gpu.Args{"particles": alloc[float32](r, 100), "shifts": shifts}
	r.fails(r.Dispatch(t.Context(), k, flat, gpu.Threads(20)), gpu.ErrArgument, "stride of 32")
}

func TestArrayLengthIsExact(t *testing.T) {
	r := open(t)
	k := r.compile(`struct List { head: vec4u, items: array<u32> }
		@group(0) @binding(0) var<storage> a: array<vec2f>;
		@group(0) @binding(1) var<storage, read_write> list: List;
		@compute @workgroup_size(1) fn main() { list.head = vec4u(arrayLength(&a), arrayLength(&list.items), 7u, 7u); }`)
	type list struct {
		Head  gpu.Vec4u
		Items []uint32
	}
	for n := range 6 {
		items := slices.Repeat([]uint32{5}, n)
		b := upload(r, []list{{Items: items}}, gpu.OfType(k.Types()["List"]))
		for _, a := range []any{alloc[float32](r, 2*n), make([]gpu.Vec2, n)} {
			r.run(k, gpu.Args{"a": a, "list": b}, gpu.Threads(1))
			holds(r, b, list{gpu.Vec4u{uint32(n), uint32(n), 7, 7}, items})
		}
	}
}

func TestAnInputThatIsAlsoTheOutputIsItsOldValue(t *testing.T) {
	r := open(t)
	k := r.compile(`@group(0) @binding(0) var<storage> x: array<u32>;
		@group(0) @binding(1) var<storage, read_write> y: array<u32>;
		@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
			y[id.x] = x[arrayLength(&x) - 1u - id.x]; }`)
	data := make([]uint32, 100_000)
	for i := range data {
		data[i] = uint32(i)
	}
	b := upload(r, data)
	r.run(k, gpu.Args{"x": b, "y": b}, gpu.Threads(len(data)))
	slices.Reverse(data)
	holds(r, b, data...)
}

func TestRefusedDispatchesHaveNoEffect(t *testing.T) {
	r := open(t)
	scale, x, y := r.compile(scaleSource), upload(r, []float32{1}), upload(r, []float32{5}, gpu.Label("out"))
	closed := alloc[float32](r, 1, gpu.Label("gone"))
	r.ok(closed.Close())
	try := func(name string, value any) error {
		args := gpu.Args{"x": x, "y": y, "params": params{2}}
		args[name] = value
		return r.Dispatch(t.Context(), scale, args, gpu.Threads(1))
	}
	const signature = "params: Params (uniform)"
	r.fails(try("x", nil), gpu.ErrArgument, "'x' is missing", signature)
	r.fails(try("x", (*gpu.Buffer)(nil)), gpu.ErrArgument, signature)
	r.fails(try("z", x), gpu.ErrArgument, "no binding 'z'", signature)
	r.fails(try("x", alloc[int32](r, 1)), gpu.ErrArgument, "must hold f32", signature)
	r.fails(try("y", []float32{1}), gpu.ErrArgument, signature)
	r.fails(try("y", alloc[float32](r, 1, gpu.Uniform)), gpu.ErrArgument, "uniform buffer")
	r.fails(try("params", "2"), gpu.ErrArgument, signature)
	r.fails(try("x", closed), gpu.ErrDisposed, "'gone'")
	r.fails(try("x", alloc[float32](open(t), 1, gpu.Label("far"))), gpu.ErrArgument, "'far' is on another device")
	for _, grid := range []gpu.Grid{{}, gpu.Threads(), gpu.Threads(-1), gpu.Workgroups(1, 1, 1, 1), gpu.Indirect(nil, 0)} {
		r.fails(r.Dispatch(t.Context(), scale, gpu.Args{"x": x, "y": y, "params": params{2}}, grid), gpu.ErrArgument)
	}
	r.fails(r.Dispatch(t.Context(), scale, gpu.Args{"x": x, "y": y, "params": params{2}}, gpu.Threads(1<<40)), gpu.ErrLimit)
	r.fails(r.Dispatch(t.Context(), nil, nil, gpu.Threads(1)), gpu.ErrArgument)
	r.run(scale, gpu.Args{"x": x, "y": y, "params": params{2}}, gpu.Threads(0))
	holds[float32](r, y, 5)
	r.run(scale, gpu.Args{"x": x, "y": y, "params": upload(r, []params{{3}}, gpu.Uniform)}, gpu.Threads(1))
	holds[float32](r, y, 3)
}

func TestEntriesAndOverrides(t *testing.T) {
	r := open(t)
	const source = `override width: u32 = 2; @id(3) override gain: f32; override twice = gain * 2.0; override on = false;
		@group(0) @binding(0) var<storage, read_write> floats: array<f32>;
		@group(0) @binding(0) var<storage, read_write> ints: array<i32>;
		@compute @workgroup_size(width) fn first(@builtin(local_invocation_index) i: u32) { if (on) { floats[i] = twice; } }
		@compute @workgroup_size(1) fn second() { ints[0] = -1; }`
	floats, ints := alloc[float32](r, 4), alloc[int32](r, 1)
	first := r.compile(source, gpu.Entry("first"), gpu.Constants{"width": 3, "gain": 1.5, "on": 1})
	r.run(first, gpu.Args{"floats": floats, "ints": ints}, gpu.Threads(2))
	holds[float32](r, floats, 3, 3, 0, 0)
	r.run(first, gpu.Args{"floats": floats}, gpu.Workgroups(1))
	holds[float32](r, floats, 3, 3, 3, 0)
	r.run(r.compile(source, gpu.Entry("second")), gpu.Args{"ints": ints}, gpu.Threads(1))
	holds[int32](r, ints, -1)
	r.fails(errorOf(r.Compile(t.Context(), source)), gpu.ErrArgument, "first, second")
}

func TestMoreUniformsThanDynamicOffsets(t *testing.T) {
	r := open(t, through(&fake.Device{Edit: func(info *driver.Info) { info.Limits.MaxDynamicUniformBuffersPerPipelineLayout = 2 }}))
	source, sum, args := "", "0u", gpu.Args{"out": alloc[uint32](r, 1)}
	for i := range 5 {
		source += fmt.Sprintf("@group(0) @binding(%d) var<uniform> u%[1]d: u32;", i)
		sum += fmt.Sprintf(" + u%d", i)
	}
	k := r.compile(source + "@group(1) @binding(0) var<storage, read_write> out: u32; @compute @workgroup_size(4) fn main() { out += " + sum + "; }")
	for round := range 3 {
		for i := range 5 {
			args[fmt.Sprint("u", i)] = round << i
		}
		r.run(k, args, gpu.Threads(1))
	}
	holds[uint32](r, args["out"].(*gpu.Buffer), 3*31)
}

func TestCompileErrors(t *testing.T) {
	r := open(t)
	_, err := r.Compile(t.Context(), "\uFEFFoverride n = 1;\r\n@compute @workgroup_size(1)\r\nfn main() { let a = nope; }")
	r.fails(err, gpu.ErrCompile, "nope", "line 3, column 21", "fn main() { let a = nope; }")
	r.compile("\uFEFF" + strings.ReplaceAll(scaleSource, "\n", "\r\n"))
	r.fails(errorOf(r.Compile(t.Context(), "@compute @workgroup_size(99999) fn main() {}")), gpu.ErrLimit, "99999")
	r.fails(errorOf(r.Compile(t.Context(), strings.Repeat(" ", wgsl.MaxSourceBytes+1))), gpu.ErrLimit)
}

func TestCompilesAndSubmitsAreShared(t *testing.T) {
	r := open(t)
	a, b := r.compile(scaleSource), r.compile(scaleSource, gpu.Label("again"))
	r.ok(a.Close())
	x := upload(r, []float32{1})
	r.run(b, gpu.Args{"x": x, "y": x, "params": params{2}}, gpu.Threads(1))
	holds[float32](r, x, 2)
	if stats := r.stats(); stats.Compiles != 1 || stats.Dispatches != 1 || b.Label() != "again" {
		t.Errorf("got %+v", stats)
	}
	r.fails(r.Dispatch(t.Context(), a, gpu.Args{"x": x, "y": x, "params": params{2}}, gpu.Threads(1)), gpu.ErrDisposed)
}

func TestBindingLimit(t *testing.T) {
	r := open(t, through(&fake.Device{Edit: func(info *driver.Info) { info.Limits.MaxStorageBufferBindingSize = 1000 }}))
	x := alloc[float32](r, 300)
	err := r.Dispatch(t.Context(), r.compile(scaleSource), gpu.Args{"x": x, "y": x, "params": params{2}}, gpu.Threads(1))
	r.fails(err, gpu.ErrLimit, "1200", "1000")
	r.fails(errorOf(gpu.Alloc[float32](t.Context(), r.Device, 1<<60)), gpu.ErrLimit, "maxBufferSize")
}

func TestProfile(t *testing.T) {
	for _, timed := range []bool{true, false} {
		r := open(t, through(&fake.Device{Edit: func(info *driver.Info) {
			if !timed {
				info.Features = nil
			}
		}}))
		scale, x, y := r.compile(scaleSource, gpu.Label("scale")), alloc[float32](r, 1<<16), alloc[float32](r, 1<<16)
		profile, err := r.Profile(t.Context(), func() error {
			for range 200 {
				r.run(scale, gpu.Args{"x": x, "y": y, "params": params{2}}, gpu.Threads(1<<12))
			}
			return nil
		})
		r.ok(err)
		want := timed && slices.Contains(r.Info().Features, "timestamp-query")
		if k := profile.Kernels; profile.Timed != want || len(k) != 1 || k[0].Label != "scale" || k[0].Dispatches != 200 || (k[0].Time > 0) != want {
			t.Errorf("got %+v", profile)
		}
	}
}

func TestOverridesThatNoSizeRestsOn(t *testing.T) {
	const source = `override n: u32 = 5; override step = 1.0 / f32(n - 1); override twice = 2 * curve;
		override curve = tanh(0.5); override size = max(n, 2); override unused = 1 / (n - 5);
		var<private> start: f32 = twice + 1;
		@group(0) @binding(0) var<storage, read_write> y: array<i32>;
		@compute @workgroup_size(size) fn main(@builtin(local_invocation_index) i: u32) {
			y[i] = i32(round(100 * vec3(step, curve, start)[i]));
		}`
	r := open(t)
	y := alloc[int32](r, 3)
	r.run(r.compile(source), gpu.Args{"y": y}, gpu.Threads(3))
	holds[int32](r, y, 25, 46, 192)
	r.run(r.compile(source, gpu.Constants{"n": 3, "curve": 0.75}), gpu.Args{"y": y}, gpu.Threads(3))
	holds[int32](r, y, 50, 75, 250)
	r.fails(errorOf(r.Compile(t.Context(), source, gpu.Constants{"n": 1})), gpu.ErrCompile)
}
