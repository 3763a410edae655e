package graph

// tile is a variant of matmul.wgsl: the block of a workgroup, the 4 × 4 blocks of a thread, whether
// workgroup memory has one slice or two, and how many blocks a workgroup does in turn.
type tile struct{ m, n, k, quadsM, quadsN, buffers, repeats int }

// The defaults fit WebGPU's default limits.
var largeTile, mediumTile, smallTile = tile{128, 128, 8, 2, 2, 1, 1}, tile{64, 64, 16, 2, 1, 1, 1}, tile{32, 32, 16, 1, 1, 1, 1}

// Which of these is fastest rests on how a compiler allots registers, so only timing them can tell.
var tiles = []tile{
	largeTile,
	{128, 128, 8, 2, 2, 2, 1},
	{128, 128, 16, 2, 2, 1, 1},
	{128, 128, 8, 4, 2, 2, 1},
	{128, 128, 8, 2, 4, 2, 1},
	{128, 128, 8, 2, 2, 2, 4},
	{128, 128, 8, 4, 2, 2, 4},
	{64, 128, 8, 2, 2, 2, 1},
	{64, 128, 16, 2, 1, 1, 1},
	{64, 64, 16, 1, 2, 1, 1},
	mediumTile,
	{64, 64, 16, 1, 1, 1, 1},
	smallTile,
}

func (t tile) width() int { return t.n * t.repeats }

func (t tile) threads() int { return t.m * t.n / (16 * t.quadsM * t.quadsN) }

func (t tile) count(rows, columns int) int { return ceilDiv(rows, t.m) * ceilDiv(columns, t.width()) }

// tilesFor lists the tiles worth trying for a shape, with the default first.
func (g *Graph) tilesFor(batch, rows, columns int) []tile {
	// A large tile pays if it is mostly filled, and there are enough to go round.
	wasteful := func(t tile) bool { return t.count(rows, columns)*t.m*t.width() > 3*max(rows, 32)*max(columns, 32)/2 }
	info, first := g.device.Info(), smallTile
	for _, t := range [...]tile{mediumTile, largeTile} {
		if !wasteful(t) && batch*t.count(rows, columns) >= 128 && !info.Software {
			first = t
		}
	}
	choices := []tile{first}
	for _, t := range tiles {
		fits := 4*t.buffers*t.k*(t.m+t.n+8) <= info.Limits.MaxComputeWorkgroupStorageSize && t.threads()*4 <= t.k*min(t.m, t.n)
		if t != first && fits && !wasteful(t) {
			choices = append(choices, t)
		}
	}
	return choices
}

func (g *Graph) runMatmul(r result, a, b *Node) {
	batch, rows, depth := a.matrices()
	_, _, columns := b.matrices()
	// Few results with a long shared axis are summed in parts. That depends on the shape alone, so
	// that the tile has no effect on the bits.
	parts := max(min(busyGroups/(batch*smallTile.count(rows, columns)), depth/128), ceilDiv(depth, 16*maxSerial))
	if depth < 512 {
		parts = 1
	}
	span := ceilDiv(ceilDiv(depth, parts), 16) * 16
	target := r
	if parts = ceilDiv(depth, span); parts > 1 {
		target = into(g.blank(F32, parts, batch, rows, columns))
	}
	k := g.newKernel()
	k.arithmeticBound = true
	k.loader("loadA", a, batch, rows, depth)
	names := "matmul matmul_quads"
	if columns%4 == 0 {
		k.quadLoader("loadB", b, batch, depth, columns)
		k.quadStorer("store", target, parts*batch, rows, columns)
	} else {
		names = "matmul matmul_singles"
		k.loader("loadB", b, batch, depth, columns)
		k.storer("store", target, parts*batch, rows, columns)
	}
	alongA, alongB := flag(!a.transposed(lookThrough)), flag(b.transposed(lookThrough))
	choices := g.tilesFor(parts*batch, rows, columns)
	k.tuned(tuning{
		work: a.size * columns / 32, shape: []int{batch, rows, depth, columns}, variants: len(choices),
		launch: func(variant int) launch {
			t := choices[variant]
			return launch{
				names,
				constants("TILE_M TILE_N TILE_K QUADS_M QUADS_N BUFFERS TILES THREADS FETCHES_A FETCHES_B A_ALONG_K B_ALONG_K",
					t.m, t.n, t.k, t.quadsM, t.quadsN, t.buffers, t.repeats, t.threads(), t.m*t.k/4/t.threads(), t.n*t.k/4/t.threads(), alongA, alongB),
				[3]int{ceilDiv(columns, t.width()), ceilDiv(rows, t.m), parts * batch},
				[]int{rows, columns, depth, span, batch, floatBits(1)},
			}
		},
	})
	if parts > 1 {
		g.runReduce(r, &summing, target.out, 1, parts, r.out.size)
	}
}
