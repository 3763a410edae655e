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
}

// defaultTiles are in order of preference. The last fits every device.
var defaultTiles = []tile{
	{m: 128, n: 128, k: 8, quadsM: 2, quadsN: 2, buffers: 1, repeats: 1},
	{m: 64, n: 64, k: 16, quadsM: 2, quadsN: 1, buffers: 1, repeats: 1},
	smallTile,
}

var smallTile = tile{m: 32, n: 32, k: 16, quadsM: 1, quadsN: 1, buffers: 1, repeats: 1}

// Which tile is fastest rests on how a compiler allots registers, so only timing them can tell.
var otherTiles = []tile{
	{m: 128, n: 128, k: 8, quadsM: 2, quadsN: 2, buffers: 2, repeats: 1},
	{m: 128, n: 128, k: 16, quadsM: 2, quadsN: 2, buffers: 1, repeats: 1},
	{m: 128, n: 128, k: 8, quadsM: 4, quadsN: 2, buffers: 2, repeats: 1},
	{m: 128, n: 128, k: 8, quadsM: 2, quadsN: 4, buffers: 2, repeats: 1},
	{m: 128, n: 128, k: 8, quadsM: 2, quadsN: 2, buffers: 2, repeats: 4},
	{m: 128, n: 128, k: 8, quadsM: 4, quadsN: 2, buffers: 2, repeats: 4},
	{m: 64, n: 128, k: 8, quadsM: 2, quadsN: 2, buffers: 2, repeats: 1},
	{m: 64, n: 128, k: 16, quadsM: 2, quadsN: 1, buffers: 1, repeats: 1},
	{m: 64, n: 64, k: 16, quadsM: 1, quadsN: 2, buffers: 1, repeats: 1},
	{m: 64, n: 64, k: 16, quadsM: 1, quadsN: 1, buffers: 1, repeats: 1},
}

func (t tile) width() int { return t.n * t.repeats }

func (t tile) threads() int { return t.m * t.n / (16 * t.quadsM * t.quadsN) }

func (t tile) count(rows, columns int) int {
	return codegen.CeilDiv(rows, t.m) * codegen.CeilDiv(columns, t.width())
}

func (t tile) fits(target *codegen.Target) bool {
	const padding = 8
	return t.threads() <= target.Threads && 4*t.buffers*t.k*(t.m+t.n+padding) <= target.WorkgroupBytes
}

// wasteful reports whether more than a third of the blocks' area would lie outside the result.
func (t tile) wasteful(rows, columns int) bool {
	return t.count(rows, columns)*t.m*t.width() > 3*max(rows, smallTile.m)*max(columns, smallTile.n)/2
}

func (t tile) defines() []codegen.Parameter {
	return []codegen.Parameter{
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

// tilesFor lists the tiles worth trying for a shape, with the default first.
func tilesFor(target *codegen.Target, batch, rows, columns int) []tile {
	// A large tile pays if it is mostly filled, and there are enough to go round. On a CPU it would
	// only take longer to compile.
	const enough = 128
	first := smallTile
	for _, t := range defaultTiles {
		if !target.Software && t.fits(target) && !t.wasteful(rows, columns) && batch*t.count(rows, columns) >= enough {
			first = t
			break
		}
	}
	choices := []tile{first}
	for _, list := range [...][]tile{defaultTiles, otherTiles} {
		for _, t := range list {
			if t != first && t.fits(target) && !t.wasteful(rows, columns) {
				choices = append(choices, t)
			}
		}
	}
	return choices
}
