package graph

import (
	"math"
	"math/bits"
)

// run launches the kernels that compute root into out.
func (g *Graph) run(out, root, anchor *Node) {
	if anchor == nil {
		g.runMap(out, root)
		return
	}
	r, x := result{out, root, anchor}, anchor.in[0]
	switch anchor.kind {
	case reduce:
		g.runReduce(r, anchor.reducer, x, x.shape[0], x.shape[1], x.shape[2])
	case matmul:
		g.runMatmul(r, x, anchor.in[1])
	case normalize:
		g.runNormalize(r, x, anchor.value)
	case scan:
		g.runScan(out, x)
	case sorting:
		g.runSort(out, x, anchor.ints[0] == 1, anchor.ints[1] == 1)
	case scatter:
		g.runScatter(out, x, anchor.in[1])
	case fourier:
		g.runFourier(r, x, anchor.value)
	}
}

// matrices sees a node as [batch, rows, columns].
func (n *Node) matrices() (batch, rows, columns int) {
	shape := join([]int{1, 1}, n.shape, nil)
	rows, columns = shape[len(shape)-2], shape[len(shape)-1]
	return n.size / (rows * columns), rows, columns
}

// rows sees a node as rows along its last axis.
func (n *Node) rows() (count, length int) {
	batch, rows, length := n.matrices()
	return batch * rows, length
}

// transposed reports whether n is read from memory that is contiguous along its last axis but one.
func (n *Node) transposed(depth int) bool {
	switch rank := len(n.shape); {
	case n.buffer != nil || rank < 2 || depth == 0:
	case n.kind == view:
		return n.ints[rank-2] == len(n.in[0].shape)-1 && n.ints[rank-1] >= 0
	case n.kind == element:
		for _, in := range n.in {
			if in.transposed(depth - 1) {
				return true
			}
		}
	}
	return false
}

// lookThrough is how many elementwise operations transposed looks through.
const lookThrough = 4

func (g *Graph) runMap(out, root *Node) {
	k := g.newKernel()
	k.alias("Item", root.dtype)
	if batch, rows, columns := root.matrices(); min(rows, columns) >= 32 && root.transposed(lookThrough) {
		k.loader("load", root, batch, rows, columns)
		k.storer("store", into(out), batch, rows, columns)
		k.run(launch{"transpose", "", [3]int{ceilDiv(columns, 32), ceilDiv(rows, 64), batch}, []int{rows, columns}})
		return
	}
	k.loader("load", root, 1, 1, root.size)
	k.storer("store", into(out), 1, 1, root.size)
	// Copies of a long chain would only slow the compiler.
	choices := []int{4, 2, 8, 1}[3*flag(k.names > 32):]
	k.tuned(tuning{work: root.size, shape: []int{root.size}, variants: len(choices), launch: func(variant int) launch {
		items := choices[variant]
		return launch{"map", constants("ITEMS", items), [3]int{ceilDiv(root.size, 256*items), 1, 1}, []int{root.size}}
	}})
}

// ceilLog is the least power of two that reaches n.
func ceilLog(n int) int { return bits.Len(uint(max(n, 1) - 1)) }

const (
	// busyGroups is about how many workgroups keep a large GPU busy.
	busyGroups = 1024
	// maxSerial bounds a thread's run of additions, and so their rounding error.
	maxSerial = 1024
)

func (g *Graph) runReduce(r result, fold *reducer, x *Node, outer, length, inner int) {
	results := outer * inner
	// Along memory, a thread takes 8 elements or more. Across it, 32 neighbours take one each.
	laneBits := min(ceilLog(ceilDiv(length, 8)), 8)
	if inner > 1 {
		laneBits = min(laneBits, 8-min(ceilLog(inner), 5))
	}
	lanes := 1 << laneBits
	groups := ceilDiv(results, 256/lanes)
	spans := max(min(busyGroups/groups, length/(32*lanes)), ceilDiv(length, maxSerial*lanes))
	if spans < 4 && length <= maxSerial*lanes {
		spans = 1
	}
	span := ceilDiv(ceilDiv(length, spans), 8*lanes) * 8 * lanes
	if spans = ceilDiv(length, span); spans == 1 {
		g.reduceSpans(r, fold, x, outer, length, inner, laneBits, span)
		return
	}
	partial := g.blank(r.anchor.dtype, outer, spans, inner)
	g.reduceSpans(into(partial), fold, x, outer, length, inner, laneBits, span)
	if fold == &locating {
		fold = &merging
	}
	g.runReduce(r, fold, partial, outer, spans, inner)
}

func (g *Graph) reduceSpans(r result, fold *reducer, x *Node, outer, length, inner, laneBits, span int) {
	k, sum, spans := g.newKernel(), fold.sum, ceilDiv(length, span)
	if sum == "" {
		sum = x.dtype.register()
	} else if x.dtype != pair {
		k.keys(x.dtype, false)
	}
	k.write("alias Sum = $0;\nfn identity() -> Sum { return $1; }\nfn combine(a: Sum, b: Sum) -> Sum { return $2; }\n"+
		"fn lift(x: $3, at: u32) -> Sum { return $4; }\nfn lower(s: Sum) -> $5 { return $6; }\n",
		sum, fold.identity, fold.combine, x.dtype.register(), fold.lift, r.anchor.dtype.register(), fold.lower)
	k.loader("load", x, outer, length, inner)
	k.storer("store", r, outer, spans, inner)
	choices := []int{8, 4, 16, 1}[3*flag(k.names > 64):]
	k.tuned(tuning{
		work: x.size, shape: []int{outer, length, inner}, variants: len(choices), reorders: x.dtype.isFloat() && fold.sum == "",
		launch: func(variant int) launch {
			groups := [3]int{ceilDiv(outer*inner, 256>>laneBits), spans, 1}
			return launch{"reduce", constants("ITEMS", choices[variant]), groups, []int{outer * inner, length, inner, laneBits, span}}
		},
	})
}

func (g *Graph) runNormalize(r result, x *Node, epsilon float64) {
	k := g.newKernel()
	rows, length := x.rows()
	k.loader("load", x, 1, rows, length)
	k.storer("store", r, 1, rows, length)
	items := 4 << (2 * flag(length > 1024))
	laneBits := ceilLog(ceilDiv(length, items))
	choices := []string{"normalize lanes_subgroups", "normalize lanes"}[flag(laneBits < 8 || !g.device.Has("subgroups")):]
	k.tuned(tuning{work: x.size, shape: []int{rows, length}, variants: len(choices), reorders: true, launch: func(variant int) launch {
		return launch{
			choices[variant], constants("ITEMS SOFTMAX", items, flag(math.IsNaN(epsilon))),
			[3]int{ceilDiv(rows, 256>>laneBits), 1, 1}, []int{rows, length, laneBits, floatBits(epsilon)},
		}
	}})
}

func (g *Graph) runFourier(r result, x *Node, direction float64) {
	k := g.newKernel()
	count, length := x.size/2, x.shape[len(x.shape)-2]
	k.loader("load", x, 1, count, 2)
	k.storer("store", r, 1, count, 2)
	points := max(length, 1024)
	k.run(launch{"fft", constants("POINTS", points), [3]int{ceilDiv(count, points), 1, 1}, []int{count, ceilLog(length), floatBits(direction)}})
}

// tileSize is how many elements a workgroup of scan.wgsl or the radix sort takes at a time.
const tileSize = 2048

func (g *Graph) runScan(out, x *Node) {
	rows, length := x.rows()
	span := tileSize * max(ceilDiv(ceilDiv(length, tileSize), max(2*busyGroups/rows, 1)), 1)
	span = min(span, 256*maxSerial)
	spans := ceilDiv(length, span)
	totals := g.Full([]int{rows, spans}, 0, x.dtype)
	if spans > 1 {
		totals = g.blank(x.dtype, rows, spans)
		g.reduceSpans(into(totals), &summing, x, rows, length, 1, 8, span)
	}
	k := g.newKernel()
	k.alias("Sum", x.dtype)
	k.loader("load", x, 1, rows, length)
	k.loader("loadTotal", totals, 1, rows, spans)
	k.storer("store", into(out), 1, rows, length)
	k.run(launch{"scan", "", [3]int{spans, rows, 1}, []int{length, span, spans}})
}

// maxRanked is the longest row that is sorted by comparing all pairs.
const maxRanked = 256

func (g *Graph) runSort(out, x *Node, descending, indices bool) {
	rows, length := x.rows()
	start := func() *kernel {
		k := g.newKernel()
		k.alias("Item", x.dtype)
		k.keys(x.dtype, descending)
		k.loader("load", x, 1, rows, length)
		return k
	}
	if length <= maxRanked {
		k := start()
		k.write("fn outcome(value: Item, place: u32) -> $0 { return $1; }\n", out.dtype.register(), []string{"value", "i32(place)"}[flag(indices)])
		k.storer("store", into(out), 1, rows, length)
		k.run(launch{"rank", "", [3]int{ceilDiv(x.size, 256), 1, 1}, []int{x.size, length}})
		return
	}
	// The passes go back and forth between two buffers, and the last ends in out.
	keys, origins := [2]*Node{g.blank(x.dtype, x.shape...), out}, [2]*Node{}
	if indices {
		keys[1], origins = g.blank(x.dtype, x.shape...), [2]*Node{g.blank(I32, x.shape...), out}
	}
	tiles := ceilDiv(length, tileSize)
	counts, totals := g.blank(U32, rows, 16*tiles), g.blank(U32, rows, 16*tiles)
	origin := BroadcastTo(g.counting(length), x.shape)
	for pass := range 8 {
		k := start()
		k.storer("store", into(counts), rows, 16, tiles)
		k.run(launch{"radix_count", "", [3]int{tiles, rows, 1}, []int{length, 4 * pass}})
		g.runScan(totals, counts)

		k = start()
		k.loader("loadTotal", totals, 1, rows, 16*tiles)
		k.loader("loadOrigin", origin, 1, rows, length)
		k.storer("store", into(keys[pass%2]), 1, rows, length)
		if x = keys[pass%2]; indices {
			origin = origins[pass%2]
			k.storer("storeOrigin", into(origin), 1, rows, length)
		} else {
			k.write("fn storeOrigin(i: u32, j: u32, k: u32, value: i32) {}\n")
		}
		k.run(launch{"radix_move", constants("ORIGINS", flag(indices)), [3]int{tiles, rows, 1}, []int{length, 4 * pass, tiles}})
	}
}

func (g *Graph) runScatter(out, terms, slots *Node) {
	k := g.newKernel()
	k.alias("Item", terms.dtype)
	k.loader("load", terms, 1, 1, terms.size)
	k.loader("loadSlot", slots, 1, 1, terms.size)
	if k.table = out; terms.dtype == F32 {
		k.table = g.blank(U32, out.size, 4)
	}
	g.must(g.stream.Clear(k.table.buffer))
	if terms.dtype == F32 {
		k.storer("store", into(out), 1, 1, out.size)
		for phase, count := range [...]int{terms.size, terms.size, out.size} {
			k.run(launch{"scatter_float", constants("PHASE", phase), [3]int{ceilDiv(count, 256), 1, 1}, []int{terms.size, out.size}})
		}
		return
	}
	k.write("alias Counter = atomic<$0>;\n", terms.dtype.register())
	private, span := 1, 1024
	if out.size <= 4096 {
		private, span = 256<<(4*flag(out.size > 256)), 1024*min(max(ceilDiv(terms.size, 1024*busyGroups), 4), 256)
	}
	k.run(launch{"scatter", constants("PRIVATE", private), [3]int{ceilDiv(terms.size, span), 1, 1}, []int{terms.size, out.size, span}})
}
