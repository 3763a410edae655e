package gpu_test

import (
	"errors"
	"testing"

	"example.com/weft/gpu"
)

// Each of these is easy for a compiler to get wrong, and the native driver's own refuses most.
func TestEverydayWGSL(t *testing.T) {
	const buffers = `@group(0) @binding(0) var<storage, read> two: array<i32>;
		@group(0) @binding(1) var<storage, read_write> out: array<i32>;
		`
	const main = "@compute @workgroup_size(1) fn main() "
	r := open(t)
	for name, c := range map[string]struct {
		source string
		want   []int32
	}{
		"abstract numbers": {main + `{ var y = f32(two[0]); y *= 2; out[0] = i32(y + clamp(y, 0, 1)); }`, []int32{5}},
		"tables": {`const primes = array(2, 3, 5); fn pair() -> array<i32, 2> { return array(7, 8); }` +
			main + `{ let m = mat2x2f(1, 2, 3, 4); let i = two[0] - 1; out[0] = primes[i]; out[1] = i32(m[i][i]); out[2] = pair()[i]; }`, []int32{3, 4, 8}},
		"names": {`fn min(größe: i32) -> i32 { let select = größe; { let select = select / two[0]; return select; } }` +
			main + `{ let u32 = min(12); out[0] = u32; }`, []int32{6}},
		"an index that is never used": {main + `{ let i = 4; var a = array(1, 2); if i < two[0] { a[i] = 9; } out[0] = a[1]; }`, []int32{2}},
		"a loop that only returns":    {`fn f() -> i32 { loop { if two[0] == 2 { return 1; } } }` + main + `{ out[0] = f(); return; out[0] = 5; }`, []int32{1}},
		"short circuits": {`fn mark(i: i32) -> bool { out[i] = 1; return true; }` +
			main + `{ _ = two[0] == 2 || mark(0); _ = two[0] == 3 && mark(1); _ = two[0] == 2 && mark(2); }`, []int32{0, 0, 1}},
		"the order of a compound assignment": {`fn f() -> i32 { out[0] = 10; return 1; }` + main + `{ out[0] += f(); }`, []int32{1}},
		"pointers": {`fn put(p: ptr<storage, array<i32>, read_write>) { p[1] = i32(arrayLength(p)); }
			fn bump(p: ptr<function, i32>) { *p += 1; }` +
			main + `{ var a = array(1, 2, 3); var i = two[0]; let p = &a[i]; i = 0; bump(p); out[0] = a[2]; put(&out); }`, []int32{4, 2}},
		"edges of arithmetic": {main + `{ let zero = two[0] - 2; out[0] = 7 / zero; out[1] = -7 % two[0]; out[2] = 1 << u32(two[0] + 31); out[3] = i32(f32(two[0]) * -1e20); }`,
			[]int32{7, -1, 2, -1 << 31}},
		"atomics": {`var<workgroup> n: atomic<i32>;` + main + `{
			while !atomicCompareExchangeWeak(&n, 0, 5).exchanged {}
			out[0] = atomicCompareExchangeWeak(&n, 0, 6).old_value; out[1] = workgroupUniformLoad(&n); }`, []int32{5, 5}},
		"a store by some invocations": {`var<workgroup> untouched: array<i32, 8>;
			@compute @workgroup_size(2) fn main(@builtin(local_invocation_index) i: u32) {
				var own: array<vec4i, 2>;
				if i == 0 { own[u32(two[0]) % (i + 2)] = vec4(7); }
				out[i] = own[i].w + untouched[0] + untouched[4]; }`, []int32{7, 0}},
		"inputs in a struct": {`struct In { @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) i: u32 }
			@compute @workgroup_size(2) fn main(in: In) { out[in.i] = i32(in.groups.x + in.i) * two[0]; }`, []int32{2, 4}},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig{t, r.Device}
			out := alloc[int32](r, len(c.want))
			r.run(r.compile(buffers+c.source), gpu.Args{"two": []int32{2}, "out": out}, gpu.Workgroups(1))
			holds(r, out, c.want...)
		})
	}
}

func TestAUniformMayHaveTheLayoutOfStorage(t *testing.T) {
	r := open(t)
	k := r.compile(`struct Params { first: u32, weights: array<f32, 3>, turn: mat2x2f }
		@group(0) @binding(0) var<uniform> params: Params;
		@group(0) @binding(1) var<storage, read_write> out: array<f32>;
		@compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3u) {
			out[id.x] = params.weights[params.first + id.x] + params.turn[id.x].y;
		}`)
	out := alloc[float32](r, 2)
	given := map[string]any{"first": 1, "weights": []float32{1, 2, 3}, "turn": gpu.Mat2{{10, 20}, {30, 40}}}
	r.run(k, gpu.Args{"params": given, "out": out}, gpu.Threads(2))
	holds[float32](r, out, 22, 43)
}

func TestAnErrorHasThePlaceThatTheCallerWrote(t *testing.T) {
	r := open(t)
	_, err := r.Compile(t.Context(), "override n = 2u;\n@compute @workgroup_size(n) fn main() {\n  let x = n + missing;\n}")
	r.fails(err, gpu.ErrCompile, "missing")
	if e, _ := errors.AsType[*gpu.Error](err); e.Line != 3 || e.Column != 15 {
		t.Errorf("it is at %d:%d", e.Line, e.Column)
	}
}
