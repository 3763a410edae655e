package tensor_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// Scans, sorts and scatters choose their kernels by shape. These tests have shapes on each side of each choice.

func runningSums(o tensor.CumsumOptions) func([]float64) []float64 {
	return func(line []float64) []float64 {
		if o.Reverse {
			slices.Reverse(line)
			defer slices.Reverse(line)
		}
		if o.Exclusive {
			copy(line[1:], line)
			line[0] = 0
		}
		return floats.CumSum(line, line)
	}
}

func TestCumsumStrategiesSweep(t *testing.T) {
	r := open(t)
	for _, shape := range [][]int{
		{700, 3, 1}, {300, 17, 1}, {3, 2048, 1}, {50, 21, 5}, // whole blocks in a tile
		{2, 2049, 1}, {2, 9001, 1}, {1, 1_100_000, 1}, {3, 1_400_001, 1}, // long rows: whole, and in few or many tiles
		{2, 1500, 3}, {2, 4700, 31}, // tiles in spans, and in spans of spans
		{2, 9, 301}, {2, 300, 33}, {3, 261, 701}, // columns: whole, in spans, and in bands
	} {
		a := r.integers(-9, 9, shape...)
		for _, o := range []tensor.CumsumOptions{{Exclusive: true}, {Reverse: true}} {
			r.exact(fmt.Sprint(o), r.of(a).CumsumWith(1, o), a.alongAxis(1, shape[1], runningSums(o)))
		}
	}
	both := tensor.CumsumOptions{Exclusive: true, Reverse: true}
	r.exact("an infinity is not taken off again", r.of(vector(1, inf, 1)).CumsumWith(0, both).Add(1), vector(inf, 2, 1))
}

// withSpecials puts the values that are hard to order at every few places.
func (r rig) withSpecials(a array) array {
	for i := 0; i < len(a.data); i += 5 {
		a.data[i] = []float64{0, math.Copysign(0, -1), inf, -inf, nan, 0.5}[r.IntN(6)]
	}
	return a
}

// A NaN has either sign and many payloads, and all of them are one value.
func TestKeysOrderEveryKindOfFloat(t *testing.T) {
	r := open(t)
	bits := []uint32{0xffc00000, 0x7f800000, 0x7fffffff, 0x80000000, 0xff800001, 0xff7fffff, 0, 0xff800000, 0x7f800001, 0x80800000}
	x := tensor.From(r.device, bits).Bitcast(tensor.F32)
	r.exact("argsort", x.ArgSort(0, tensor.Ascending), vector(7, 5, 9, 3, 6, 1, 0, 2, 4, 8))
	r.exact("sort", x.Sort(0, tensor.Ascending), vector(-inf, -math.MaxFloat32, -0x1p-126, 0, 0, inf, nan, nan, nan, nan))
	r.exact("argmax", x.ArgMax(0).Reshape(1), vector(0))
	r.exact("max", x.Reshape(5, 2).Max(1), vector(nan, nan, nan, 0, nan))
}

// takeAlongRows picks from each row at the places in that row of places.
func (a array) takeAlongRows(places array) array {
	return generate(places.shape, func(at []int) float64 { return a.at(at[0], int(places.at(at...))) })
}

// These rows are ranked, sorted several to a workgroup, merged in one pass and in two, merged in twos, and
// sorted by digits.
var sortShapes = [][]int{{9, 13}, {700, 90}, {3, 1025}, {2, 2049}, {2, 20_011}, {54, 5000}, {2, 135_001}}

func TestSortStrategiesSweep(t *testing.T) {
	r := open(t)
	for _, shape := range sortShapes {
		keys := r.withSpecials(r.random(shape...))
		want := keys.alongAxis(1, shape[1], argsort(tensor.Descending))
		x := r.of(keys)
		sorted, places := x.SortKeyVal(r.signed(generate(shape, func(at []int) float64 { return float64(at[1]) })), 1, tensor.SortOptions{Order: tensor.Descending})
		r.exact("places", places, want)
		r.exact("keys", sorted, keys.takeAlongRows(want))
	}
}

// Only a sort this long gives a workgroup several tiles. Each key occurs equally often, which saves sorting them here.
func TestLongSortSweep(t *testing.T) {
	r := open(t)
	const keys, copies = 257, 16_400
	places := tensor.Arange(r.device, tensor.U32, 0, keys*copies, 1)
	sorted := places.Mul(101).Mod(keys).SortWith(0, tensor.SortOptions{Bits: 8})
	r.exact("misplaced keys", sorted.NotEqual(places.FloorDivide(copies)).Sum(), scalar(0))
}

func TestSortByFewBits(t *testing.T) {
	r := open(t)
	for _, sizes := range [][3]int{{3, 100, 3}, {3, 100, 31}, {2, 135_001, 16}} {
		shape, bits := sizes[:2], sizes[2]
		limit := math.Ldexp(1, bits)
		keys := r.integers(-3, min(int(limit)+3, math.MaxInt32), shape...)
		counted := keys.apply(func(key float64) float64 {
			if key < 0 || key > limit {
				return limit
			}
			return key
		})
		order := tensor.Order(bits == 3)
		places := counted.alongAxis(1, shape[1], argsort(order))
		got := r.signed(keys).ArgSortWith(1, tensor.SortOptions{Order: order, Bits: bits})
		if dispatches := r.kernels(got); dispatches > 9 {
			t.Errorf("keys of %d bits took %d dispatches", bits, dispatches)
		}
		r.exact("places", got, places)
	}
	x := r.signed(vector(2, 7, -1, 1))
	keys, payload := x.SortKeyVal(tensor.Stack(1, x, x.Negative()), 0, tensor.SortOptions{Bits: 2})
	r.exact("keys beyond the bits", keys, vector(1, 2, 7, -1))
	r.exact("a payload with more axes", payload, array{[]int{4, 2}, []float64{1, -1, 2, -2, 7, -7, -1, 1}})
	r.fails(x.Cast(tensor.F32).SortWith(0, tensor.SortOptions{Bits: 4}).Err(), gpu.ErrArgument, "integer keys")
	r.fails(x.ArgSortWith(0, tensor.SortOptions{Bits: 32}).Err(), gpu.ErrArgument, "from 1 to 31")
	r.fails(first(x.SortKeyVal(x.Reshape(1, 4), 0, tensor.SortOptions{})).Err(), gpu.ErrArgument, "must start with")
}

func TestTopK(t *testing.T) {
	r := open(t)
	for _, sizes := range [][3]int{
		{2, 4100, 1}, {2, 30_011, 200}, // a maximum, and selection by digits
		{2, 4100, 7}, {2, 2049, 64}, {2, 90_001, 50}, {3, 1795, 50}, // by a limit: in spans, in several passes, and whole
		{37, 17, 2}, {9, 100, 5}, // short rows, which share a workgroup
		{2, 100, 30}, {2, 40, 39}, // a sort of the places, and of the values too
	} {
		shape, k := sizes[:2], sizes[2]
		// The first row is decided by its ties, and the second by its last bits.
		a := r.withSpecials(r.random(shape...))
		copy(a.data[shape[1]:], r.integers(1<<23, 1<<23+3000, shape[1]).data)
		want := a.alongAxis(1, k, func(line []float64) []float64 { return argsort(tensor.Descending)(line)[:k] })
		values, places := r.of(a).TopK(k, -1)
		r.exact("places", places, want)
		r.exact("values", values, a.takeAlongRows(want))
	}
}

func TestGatherAndScatterSlices(t *testing.T) {
	r := open(t)
	for _, sizes := range [][4]int{{2, 300, 36, 1000}, {2, 9, 7, 5000}} {
		outer, size, inner, count := sizes[0], sizes[1], sizes[2], sizes[3]
		a, terms, places := r.random(outer, size, inner), r.random(outer, count, inner), r.integers(-size-1, size, count)
		// Half of the terms go to one place, and so fill whole chunks.
		for i := 0; i < count; i += 2 {
			places.data[i] = 3
		}
		r.exact("gather", r.of(a).Gather(r.signed(places), 1), generate(terms.shape, func(at []int) float64 {
			if place := int(places.data[at[1]]); place >= -size && place < size {
				return a.at(at[0], (place+size)%size, at[2])
			}
			return nan
		}))
		added := func() *T { return r.of(a).ScatterAdd(r.signed(places), r.of(terms), 1) }
		r.near("scatterAdd", added(), a.scattered(places, terms, func(old, term float64) float64 { return old + term }))
		r.exact("another run", added(), r.read(added()))
	}
}

func TestSliceTransformsSweep(t *testing.T) {
	r := open(t)
	r.checkTransforms("gather and scatterAdd", func(p ...*T) *T {
		places := p[1].Mul(20).Cast(tensor.I32).Mod(5).Sub(1)
		return p[0].ScatterAdd(places, p[0].Gather(places.Mod(3), 1), 1)
	}, r.random(2, 3, 4), vector(0.51, 0.77, 0.87, 0.63))
	r.checkVmap("topk", func(p ...*T) *T { return first(p[0].TopK(3, 0)) }, r.random(2100))
}

func TestConcatOfMany(t *testing.T) {
	r := open(t)
	var parts []*T
	var columns [][]float64
	for i := range 21 {
		a := r.random(3, 1+r.IntN(900))
		part := r.of(a)
		if i == 17 {
			// This one costs too much to share a kernel.
			part = part.Add(part.Pow(3).Mul(part.Pow(5)).Mul(0))
		}
		parts = append(parts, part)
		for column := range a.shape[1] {
			columns = append(columns, a.line([]int{0, column}, 0))
		}
	}
	joined := tensor.Concat(1, parts...)
	if dispatches := r.kernels(joined); dispatches > 6 {
		t.Errorf("it took %d dispatches", dispatches)
	}
	r.exact("concat", joined, generate([]int{3, len(columns)}, func(at []int) float64 { return columns[at[1]][at[0]] }))
}

// The most elements pass the limit if the greatest all belong to the same threads, and a tie is as bad.
func TestTopKOfAwkwardRows(t *testing.T) {
	r := open(t)
	const length, k = 2048, 64
	rows := []func(i int) int{
		func(i int) int { return -(i%128*16 + i/128) },
		func(i int) int { return i },
		func(int) int { return 7 },
		func(int) int { return math.MinInt32 },
	}
	a := generate([]int{len(rows), length}, func(at []int) float64 { return float64(rows[at[0]](at[1])) })
	_, places := r.signed(a).TopK(k, -1)
	r.exact("places", places, a.alongAxis(1, k, func(line []float64) []float64 { return argsort(tensor.Descending)(line)[:k] }))
}

func TestConcatOfNarrowParts(t *testing.T) {
	r := open(t)
	const rows = 1031
	var parts []*T
	var columns [][]float64
	for i := range 19 {
		a := r.random(rows, 1+i%4*i%3)
		parts = append(parts, r.of(a))
		for column := range a.shape[1] {
			columns = append(columns, a.line([]int{0, column}, 0))
		}
	}
	joined := tensor.Concat(1, parts...)
	if label, _ := r.wgslOf(joined); label != "concat_rows" {
		t.Errorf("the kernel is %s", label)
	}
	r.exact("concat", joined, generate([]int{rows, len(columns)}, func(at []int) float64 { return columns[at[1]][at[0]] }))
}

// A GPU may leave a workgroup waiting for ever. Here the workgroups that have the first tiles never run.
// The others must end all the same, with the bits of an ordinary run.
func TestCumsumNeedsNoEarlierWorkgroupSweep(t *testing.T) {
	r := open(t)
	if r.onCPU() {
		return // Its own kernel has one thread a row.
	}
	const length, absent, stamp = 1_100_000, 130, 1 << 16
	ctx, a := t.Context(), r.random(length)
	sums := r.of(a).Cumsum(0)
	kernels, err := tensor.Explain(sums)
	r.ok(err)
	kernel, err := r.device.Compile(ctx, kernels[0].WGSL)
	r.ok(err)
	want, err := tensor.Readback[float32](ctx, sums)
	r.ok(err)
	// So few tiles have a workgroup each.
	tiles := uint32(kernels[0].Workgroups[0])
	for _, draws := range []uint32{0, 32} {
		board, err := gpu.Upload(ctx, r.device, append(make([]uint32, 2*tiles), stamp+absent))
		r.ok(err)
		out, err := gpu.Upload(ctx, r.device, make([]float32, length))
		r.ok(err)
		given := struct {
			First                                           [3]uint32
			Zero, Stamp, Length, Quads, Tiles, Count, Draws uint32
			Numbers                                         [1][4]uint32
		}{First: [3]uint32{absent}, Stamp: stamp, Length: length, Quads: length / 4, Tiles: tiles, Count: tiles, Draws: draws}
		args := gpu.Args{"given": given, "in0": r.of(a), "board": board, "out0": out}
		r.ok(r.device.Dispatch(ctx, kernel, args, gpu.Workgroups(int(tiles)-absent)))

		got, err := gpu.Readback[float32](ctx, out)
		r.ok(err)
		first := slices.IndexFunc(got, func(sum float32) bool { return sum != 0 })
		if first <= 0 || !slices.Equal(got[first:], want[first:]) {
			t.Errorf("with %d draws, the sums from %d on are not those of an ordinary run", draws, first)
		}
	}
}
