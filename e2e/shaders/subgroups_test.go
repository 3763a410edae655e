//go:build cgo

package shaders_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const subgroupSize = 4

// A subgroup has the values of its lanes, and lists those that are active.
type subgroup struct {
	x      []uint32
	active []int
}

// A subgroupFunction gives what a lane gets, and whether WGSL defines that.
type subgroupFunction func(s subgroup, lane int) (uint32, bool)

func total(empty uint32, combine func(a, b uint32) uint32, counts func(other, lane int) bool) subgroupFunction {
	return func(s subgroup, lane int) (uint32, bool) {
		result := empty
		for _, other := range s.active {
			if counts(other, lane) {
				result = combine(result, s.x[other])
			}
		}
		return result, true
	}
}

func moved(source func(s subgroup, lane int) int) subgroupFunction {
	return func(s subgroup, lane int) (uint32, bool) {
		if from := source(s, lane); slices.Contains(s.active, from) {
			return s.x[from], true
		}
		return 0, false
	}
}

func subgroupFunctions() map[string]subgroupFunction {
	add, multiply := func(a, b uint32) uint32 { return a + b }, func(a, b uint32) uint32 { return a * b }
	least, greatest := func(a, b uint32) uint32 { return min(a, b) }, func(a, b uint32) uint32 { return max(a, b) }
	all, upTo, below := func(_, _ int) bool { return true }, func(a, b int) bool { return a <= b }, func(a, b int) bool { return a < b }
	flipped := func(bits int) subgroupFunction { return moved(func(_ subgroup, lane int) int { return lane ^ bits }) }
	fixed := func(from int) subgroupFunction { return moved(func(subgroup, int) int { return from }) }
	return map[string]subgroupFunction{
		"subgroupAdd(x)":                       total(0, add, all),
		"u32(subgroupAdd(vec2f(1, f32(x))).y)": total(0, add, all),
		"subgroupInclusiveAdd(x)":              total(0, add, upTo),
		"u32(subgroupExclusiveAdd(f32(x)))":    total(0, add, below),
		"subgroupMul(x)":                       total(1, multiply, all),
		"u32(subgroupInclusiveMul(f32(x)))":    total(1, multiply, upTo),
		"subgroupExclusiveMul(x)":              total(1, multiply, below),
		"subgroupMin(x)":                       total(99, least, all),
		"u32(subgroupMin(i32(x) - 9) + 9)":     total(99, least, all),
		"u32(subgroupMax(f16(x) - 9) + 9)":     total(0, greatest, all),
		"subgroupAnd(x)":                       total(1<<32-1, func(a, b uint32) uint32 { return a & b }, all),
		"subgroupOr(x)":                        total(0, func(a, b uint32) uint32 { return a | b }, all),
		"subgroupXor(x)":                       total(0, func(a, b uint32) uint32 { return a ^ b }, all),
		"subgroupAdd(1u)":                      total(0, func(a, _ uint32) uint32 { return a + 1 }, all),
		"u32(subgroupAll(x % 2 == 1))":         total(1, func(a, b uint32) uint32 { return a & b }, all),
		"u32(subgroupAny(x % 2 == 1))":         total(0, func(a, b uint32) uint32 { return a | b&1 }, all),
		"u32(!subgroupElect())":                total(0, func(_, _ uint32) uint32 { return 1 }, below),
		"subgroupBroadcastFirst(x)":            moved(func(s subgroup, _ int) int { return s.active[0] }),
		"subgroupShuffle(x, x % size)":         moved(func(s subgroup, lane int) int { return int(s.x[lane] % subgroupSize) }),
		"subgroupShuffleUp(x, 1u)":             moved(func(_ subgroup, lane int) int { return lane - 1 }),
		"u32(subgroupShuffleDown(f32(x), 2u))": moved(func(_ subgroup, lane int) int { return lane + 2 }),
		"subgroupShuffleXor(x, 2u)":            flipped(2),
		"subgroupBroadcast(x, 1u)":             fixed(1),
		"quadBroadcast(x, 3u)":                 fixed(3),
		"quadSwapX(x)":                         flipped(1),
		"quadSwapY(x)":                         flipped(2),
		"quadSwapDiagonal(vec3(x)).z":          flipped(3),
		"lane":                                 func(_ subgroup, lane int) (uint32, bool) { return uint32(lane), true },
		"dot(subgroupBallot(x > 7), vec4u(1))": func(s subgroup, _ int) (votes uint32, defined bool) {
			for _, lane := range s.active {
				if s.x[lane] > 7 {
					votes |= 1 << lane
				}
			}
			return votes, true
		},
	}
}

// Each pattern of active lanes occurs, also in a last subgroup that is not full. The CPU device's subgroups have a known size.
func TestSubgroupFunctions(t *testing.T) {
	const workgroup, workgroups = 10, 100
	const invocations, activeFrom = workgroup * workgroups, 5
	source := rand.New(rand.NewPCG(1, 2))
	input := make([]uint32, invocations)
	for i := range input {
		input[i] = source.Uint32N(16)
	}
	var body strings.Builder
	var expressions []string
	functions := subgroupFunctions()
	for expression := range functions {
		fmt.Fprintf(&body, "output[%d + id.x] = %s;\n", len(expressions)*invocations, expression)
		expressions = append(expressions, expression)
	}
	kernel := job{Input: input, OutputWords: len(expressions) * invocations, Workgroups: [3]int{workgroups, 1, 1}, Source: fmt.Sprintf(`
		enable f16; enable subgroups; diagnostic(off, subgroup_uniformity);
		@group(0) @binding(0) var<storage, read> input: array<u32>;
		@group(0) @binding(1) var<storage, read_write> output: array<u32>;
		@compute @workgroup_size(%d)
		fn main(@builtin(global_invocation_id) id: vec3u, @builtin(subgroup_invocation_id) lane: u32, @builtin(subgroup_size) size: u32) {
			let x = input[id.x];
			if x >= %d { %s }
		}`, workgroup, activeFrom, &body)}

	for _, d := range devices() {
		if !d.isCPU {
			continue
		}
		got := d.run(t, []job{kernel})[0]
		if got.Failure != "" {
			t.Fatalf("on %s: %s", d.name, got.Failure)
		}
		for first := 0; first < invocations; {
			s := subgroup{x: input[first:][:min(subgroupSize, workgroup-first%workgroup)]}
			for lane, x := range s.x {
				if x >= activeFrom {
					s.active = append(s.active, lane)
				}
			}
			for i, expression := range expressions {
				for _, lane := range s.active {
					want, defined := functions[expression](s, lane)
					if value := got.Output[i*invocations+first+lane]; defined && value != want {
						t.Fatalf("on %s, %s is %d in lane %d of %+v, and should be %d", d.name, expression, value, lane, s, want)
					}
				}
			}
			first += len(s.x)
		}
	}
}
