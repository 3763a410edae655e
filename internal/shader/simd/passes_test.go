package simd

import (
	"testing"

	"example.com/weft/internal/shader"
	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/lower"
)

const head = `@group(0) @binding(0) var<storage, read_write> y: array<u32>;
@group(0) @binding(1) var<uniform> n: u32;
var<workgroup> tile: array<u32, 64>;
@compute @workgroup_size(16, 4)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) i: u32, @builtin(workgroup_id) group: vec3u) {
`

func programOf(t *testing.T, body string) *lower.Program {
	t.Helper()
	module, err := shader.Check(head+body+"\n}", shader.Options{})
	if err != nil {
		t.Fatal(err)
	}
	program, err := lower.Lower(module, lower.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func lastStore(program *lower.Program) (store *flat.Value) {
	flat.Walk(program.Body, func(v *flat.Value) {
		if v.Op == flat.Store {
			store = v
		}
	})
	return store
}

func TestHowValuesVary(t *testing.T) {
	for body, want := range map[string]shape{
		"y[0] = n * group.x;":     {level: wholeGroup},
		"y[0] = id.y;":            {level: eachGang},
		"y[0] = id.y * n + id.x;": {level: eachGang, stride: 1},
		"y[0] = 3 * i + 1;":       {level: eachGang, stride: 3},
		"y[0] = i % 8;":           {level: eachGang, stride: 1},
		"y[0] = i / 8;":           {level: eachGang},
		"y[0] = i / 2;":           varying,
		"y[0] = (i + n) % 8;":     varying,
		"y[0] = i * n;":           varying,
		"y[0] = y[n];":            {level: wholeGroup},
		"var v = 0u; if (id.y == 1) { v = 2; } y[0] = v;":      {level: eachGang},
		"var v = 0u; if (i == 1) { v = 2; } y[0] = v;":         varying,
		"for (var k = 0u; k < i; k++) { y[0] = k; }":           {level: wholeGroup},
		"var k = 0u; while (k < y[i]) { k++; } y[0] = k;":      varying,
		"for (var k = i; k < n; k += 64) { y[0] = k; }":        {level: eachGang, stride: 1},
		"var k = i; if (n == 1) { k = 2 * i; } y[0] = k;":      varying,
		"var a = array(n, i); a[0] += 1; y[0] = a[0];":         {level: wholeGroup},
		"var a = array(n, n); a[n] += 1; y[0] = a[group.x];":   varying,
		"tile[i] = i; workgroupBarrier(); y[0] = tile[id.y];":  {level: eachGang},
		"tile[i] = i; workgroupBarrier(); y[0] = tile[i ^ 4];": varying,
	} {
		program := programOf(t, body)
		got := findVariance(program.Function).of(lastStore(program).Args[1])
		if got.level != want.level || got.stride != want.stride {
			t.Errorf("%s\n got %+v, want %+v", body, got, want)
		}
	}
}

func TestRegions(t *testing.T) {
	for _, c := range []struct {
		body                      string
		regions, carried, guarded int
	}{
		{body: "y[i] = 1;", regions: 1},
		{body: "tile[i] = 1; workgroupBarrier(); y[i] = tile[0];", regions: 2},
		{body: "var sum = y[i]; for (var k = 0u; k < n; k++) { sum *= sum; workgroupBarrier(); } y[i] = sum;", regions: 3, carried: 3},
		// The first region has what moves out of the loop.
		{body: "for (var half = 32u; half > 0; half /= 2) { if (i < half) { tile[i] = 1; } workgroupBarrier(); }", regions: 2, guarded: 1},
	} {
		program := programOf(t, c.body)
		d := divide(program.Function, 16)
		seen, carried, guarded := map[*region]bool{nil: true}, 0, 0
		for _, r := range d.regions {
			if seen[r] {
				continue
			}
			seen[r], carried = true, carried+len(r.carried)
			if d.guard(r) != nil {
				guarded++
			}
		}
		if regions := len(seen) - 1; regions != c.regions || carried != c.carried || guarded != c.guarded {
			t.Errorf("%s\nhas %d regions, %d carried locals and %d guards", c.body, regions, carried, guarded)
		}
	}
}

func TestUpperBounds(t *testing.T) {
	for value, want := range map[string]uint64{
		"i": 63, "i * 3 + 1": 190, "n & 15": 15, "min(n, 7)": 7, "n % 10": 9, "i / 8": 7, "n": unbounded, "i - 1": unbounded,
		"(n & 0xffff) * 0x10002": unbounded, "i + halved": 95, "grown": unbounded,
	} {
		program := programOf(t, "var grown = 32u; for (var halved = 32u; halved > 0; halved /= 2) { y[0] = "+value+"; grown += grown; }")
		c := compiler{kernel: &Kernel{Invocations: 64}, ceilings: findCeilings(program.Function)}
		if got := c.atMost(lastStore(program).Args[1]); got != want {
			t.Errorf("%s is at most %d, want %d", value, got, want)
		}
	}
}

func TestWhichReadsMayRace(t *testing.T) {
	const write, read, barrier = "tile[i] = i;", "y[i] = tile[63 - i];", "workgroupBarrier();"
	const loop = "for (var k = 0u; k < n; k++) {"
	for body, want := range map[string]bool{
		write + read:                                                                true,
		write + barrier + read:                                                      false,
		write + "storageBarrier();" + read:                                          true,
		read + barrier + write:                                                      false,
		"if (i < 9) {" + read + "} else {" + write + "}":                            true,
		write + "if (n == 1) {" + barrier + "}" + read:                              true,
		loop + write + barrier + read + "}":                                         true,
		loop + write + barrier + read + barrier + "}":                               false,
		write + loop + barrier + "}" + read:                                         true,
		loop + write + barrier + "}" + barrier + read:                               false,
		"loop {" + write + "if (n == 1) { break; }" + barrier + "}" + read:          true,
		loop + write + barrier + read + "if (n == 1) { continue; }" + barrier + "}": true,
	} {
		program := programOf(t, body)
		p, got := findPhases(program.Function), false
		written := p.usesBy(program.Function, flat.Store)
		for read := range p.usesBy(program.Function, flat.Load) {
			got = got || read.memory.Space == flat.Workgroup && written[read]
		}
		if got != want {
			t.Errorf("%s\nmay race: %t", body, got)
		}
	}
}

func TestWhichVariablesNeedNoZeros(t *testing.T) {
	for body, want := range map[string]bool{
		"tile[i] = y[i]; workgroupBarrier();":                              true,
		"tile[i / 2] = y[i]; workgroupBarrier();":                          false,
		"tile[i] += y[i]; workgroupBarrier();":                             false,
		"if (i < n) { tile[i] = 1; } workgroupBarrier();":                  false,
		"tile[i] = 1; y[i] = tile[9]; workgroupBarrier();":                 false,
		"if (n == 1) { y[i] = tile[0]; } tile[i] = 1; workgroupBarrier();": false,
	} {
		program := programOf(t, body+"y[i] = tile[63 - i];")
		c := compiler{kernel: &Kernel{Invocations: 64}, program: program}
		if got := c.isFilledFirst(program.Shared[0].Memory); got != want {
			t.Errorf("%s\nis filled first: %t", body, got)
		}
	}
}
