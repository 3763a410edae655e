package primitive

import "example.com/weft/internal/tensor/codegen"

// tile is a variant of matmul.wgsl.
type tile struct {
	// m × n is a workgroup's block, and k the depth that it holds at a time.
	m, n, k int
	// quadsM × quadsN counts a thread's blocks of 4 × 4.
	quadsM, quadsN int
	// buffers says whether workgroup memory has one slice or two.
	buffers int
	// repeats is how many blocks a workgroup does in turn.
	repeats int
	// These have a loop in place of repeated code, which compiles sooner and may run a little slower.
	loopsStores, loopsSteps bool
}

var (
	wideTile   = tile{m: 64, n: 128, k: 8, quadsM: 2, quadsN: 2, buffers: 2, repeats: 1}
	middleTile = tile{m: 64, n: 64, k: 16, quadsM: 2, quadsN: 1, buffers: 1, repeats: 1}
	plainTile  = tile{m: 64, n: 64, k: 16, quadsM: 1, quadsN: 1, buffers: 1, repeats: 1}
	smallTile  = tile{m: 32, n: 32, k: 16, quadsM: 1, quadsN: 1, buffers: 1, repeats: 1}
	largeTile  = tile{m: 128, n: 128, k: 8, quadsM: 2, quadsN: 2, buffers: 1, repeats: 1}
	doubleTile = tile{m: 128, n: 128, k: 8, quadsM: 2, quadsN: 2, buffers: 2, repeats: 1}
)

// flatTiles are for results with few rows, and tallTiles for those with few columns. The first is the default.
var (
	flatTiles = []tile{
		{m: 16, n: 64, k: 16, quadsM: 1, quadsN: 1, buffers: 1, repeats: 1},
		{m: 16, n: 64, k: 32, quadsM: 1, quadsN: 1, buffers: 1, repeats: 1},
		{m: 16, n: 128, k: 32, quadsM: 1, quadsN: 1, buffers: 1, repeats: 1},
	}
	tallTiles = []tile{
		{m: 64, n: 16, k: 16, quadsM: 1, quadsN: 1, buffers: 1, repeats: 1},
		{m: 64, n: 16, k: 32, quadsM: 1, quadsN: 1, buffers: 1, repeats: 1},
		{m: 128, n: 16, k: 32, quadsM: 1, quadsN: 1, buffers: 1, repeats: 1},
	}
)

// narrowTiles returns the tiles for a result with a short side, if it has one.
func narrowTiles(rows, columns int) []tile {
	switch {
	case rows <= flatTiles[0].m && columns > smallTile.n:
		return flatTiles
	case columns <= tallTiles[0].n && rows > smallTile.m:
		return tallTiles
	}
	return nil
}

// leastTile is the tile that serves a shape with too few blocks for a larger one.
func leastTile(rows, columns int) tile {
	if narrow := narrowTiles(rows, columns); narrow != nil {
		return narrow[0]
	}
	return smallTile
}

// Which tile is fastest rests on how a compiler allots registers, so only timing them can tell.
var tunedTiles = []tile{
	{m: 128, n: 128, k: 8, quadsM: 2, quadsN: 2, buffers: 2, repeats: 4},
	{m: 128, n: 128, k: 8, quadsM: 4, quadsN: 2, buffers: 2, repeats: 4},
	largeTile,
	doubleTile,
	{m: 128, n: 128, k: 16, quadsM: 2, quadsN: 2, buffers: 1, repeats: 1},
	{m: 128, n: 128, k: 8, quadsM: 4, quadsN: 2, buffers: 2, repeats: 1},
	{m: 128, n: 128, k: 8, quadsM: 2, quadsN: 4, buffers: 2, repeats: 1},
	wideTile,
	{m: 64, n: 128, k: 16, quadsM: 2, quadsN: 1, buffers: 1, repeats: 1},
	{m: 64, n: 64, k: 16, quadsM: 1, quadsN: 2, buffers: 1, repeats: 1},
	middleTile,
	plainTile,
	smallTile,
}

func (t tile) width() int { return t.n * t.repeats }

func (t tile) threads() int { return t.m * t.n / (16 * t.quadsM * t.quadsN) }

func (t tile) count(rows, columns int) int {
	return codegen.CeilDiv(rows, t.m) * codegen.CeilDiv(columns, t.width())
}

// suits reports whether the tile fits the device, and at most a third of its blocks' area would lie
// outside the result.
func (t tile) suits(target *codegen.Target, rows, columns int) bool {
	const padding = 8
	fits := t.threads() <= target.Threads && 4*t.buffers*t.k*(t.m+t.n+padding) <= target.WorkgroupBytes
	return fits && t.count(rows, columns)*t.m*t.width() <= 3*max(rows, smallTile.m)*max(columns, smallTile.n)/2
}

func (t tile) defines() []codegen.Parameter {
	rowsATurn, stepsATurn := 4, t.k
	if t.loopsStores {
		rowsATurn = 1
	}
	if t.loopsSteps {
		stepsATurn = 4
	}
	return []codegen.Parameter{
		codegen.Int("ROWS_A_TURN", rowsATurn),
		codegen.Int("ROW_TURNS", 4/rowsATurn),
		codegen.Int("STEPS_A_TURN", stepsATurn),
		codegen.Int("STEP_TURNS", t.k/stepsATurn),
		codegen.Int("TILE_M", t.m),
		codegen.Int("TILE_N", t.n),
		codegen.Int("TILE_K", t.k),
		codegen.Int("QUADS_M", t.quadsM),
		codegen.Int("QUADS_N", t.quadsN),
		codegen.Int("BUFFERS", t.buffers),
		codegen.Int("TILES", t.repeats),
		codegen.Int("FETCHES_A", t.m*t.k/4/t.threads()),
		codegen.Int("FETCHES_B", t.n*t.k/4/t.threads()),
	}
}

// tilesFor lists the tiles that suit a shape, with the default first. Those after the likely ones seldom win.
func tilesFor(target *codegen.Target, batch, rows, depth, columns int) (likely, others []tile) {
	const mostLikely = 8
	likely = []tile{firstTile(target, batch, rows, depth, columns)}
	if likely[0].loopsSteps && !target.Software {
		likely = append(likely, steadyTile(target, batch, rows, depth, columns))
	}
	candidates := narrowTiles(rows, columns)
	if candidates == nil {
		candidates = tunedTiles
	}
	for _, t := range candidates {
		switch {
		case !t.suits(target, rows, columns):
		case len(likely) < mostLikely && t.mayWin(batch, rows, depth, columns):
			likely = append(likely, t)
		default:
			others = append(others, t)
		}
	}
	return likely, others
}

// mayWin leaves out a large tile with too few blocks to go round, and one that does several blocks of a
// deep product with few sums a thread.
func (t tile) mayWin(batch, rows, depth, columns int) bool {
	const enough, shallow = 192, 128
	isLarge := t.m*t.n > 64*64
	if isLarge && batch*t.count(rows, columns) < enough {
		return false
	}
	return t.repeats == 1 || depth <= shallow || t.quadsM > 2
}

// pays reports whether the tile suits, and has at least enough blocks.
func (t tile) pays(target *codegen.Target, batch, rows, columns, enough int) bool {
	// On a CPU, a larger tile would only take longer to compile.
	return !target.Software && t.suits(target, rows, columns) && batch*t.count(rows, columns) >= enough
}

// firstTile compiles quickly, unless the product is long enough to repay more.
func firstTile(target *codegen.Target, batch, rows, depth, columns int) tile {
	if batch*rows*depth*columns >= longWork {
		for _, t := range [...]tile{doubleTile, largeTile} {
			if t.pays(target, batch, rows, columns, 240) {
				t.loopsStores = true
				return t
			}
		}
	}
	first := leastTile(rows, columns)
	switch {
	case middleTile.pays(target, batch, rows, columns, 640):
		first = middleTile
	case plainTile.pays(target, batch, rows, columns, 64):
		first = plainTile
	}
	// A narrow tile has few steps' worth of code in any case.
	first.loopsStores, first.loopsSteps = true, narrowTiles(rows, columns) == nil || target.Software
	return first
}

// steadyTile takes the place of a first tile that loops its steps, which costs a quarter of the speed.
func steadyTile(target *codegen.Target, batch, rows, depth, columns int) tile {
	// With less depth, the stores take so much of the time that more threads are better than more registers.
	const enough, deep, shallow = 256, 256, 64
	wastesNoMore := 2*wideTile.count(rows, columns) <= middleTile.count(rows, columns)*17/16
	t := smallTile
	switch {
	case depth >= deep && wastesNoMore && wideTile.pays(target, batch, rows, columns, enough):
		t = wideTile
	case depth > shallow && middleTile.pays(target, batch, rows, columns, enough):
		t = middleTile
	case plainTile.pays(target, batch, rows, columns, 64):
		t = plainTile
	}
	t.loopsStores = true
	return t
}
