package primitive

import (
	"slices"

	"example.com/weft/internal/tensor/codegen"
)

// attentionTile is a variant of attention_tiles.wgsl.
type attentionTile struct {
	threads int
	// A thread has rows rows, each with columnQuads quads of scores and summedQuads quads of the result.
	rows, columnQuads, summedQuads int
	// steps is how many of a slice's 8 steps are written out.
	steps int
}

// attentionTiles go from the tallest to the shortest. More than four rows a thread leave a GPU too few
// threads to hide its waits.
var attentionTiles = []attentionTile{
	{threads: 256, rows: 4, columnQuads: 2, steps: 2},
	{threads: 128, rows: 4, columnQuads: 2, steps: 2},
	{threads: 128, rows: 2, columnQuads: 2, steps: 2},
	{threads: 128, rows: 1, columnQuads: 2, steps: 2},
	{threads: 64, rows: 1, columnQuads: 1, steps: 2},
}

func (t attentionTile) height() int { return t.threads / 8 * t.rows }
func (t attentionTile) width() int  { return 32 * t.summedQuads }
func (t attentionTile) blocks() int { return max(t.columnQuads, t.summedQuads) }

func (t attentionTile) fits(target *codegen.Target) bool {
	const lineBytes, laneBytes = 9 * 16, 8 * 4
	return t.threads <= target.Threads && (t.height()+32*t.blocks())*lineBytes+t.height()*laneBytes <= target.WorkgroupBytes
}

func (t attentionTile) defines() []codegen.Parameter {
	return []codegen.Parameter{
		codegen.Int("ROWS", t.rows), codegen.Int("COLUMN_QUADS", t.columnQuads), codegen.Int("SUMMED_QUADS", t.summedQuads),
		codegen.Int("BLOCKS", t.blocks()), codegen.Int("FETCHES", 256/t.threads), codegen.Int("STEPS", t.steps),
	}
}

// groupsWith counts the workgroups that a tile would give one part of the columns.
func (p *attentionPass) groupsWith(t attentionTile) int {
	return p.batch * codegen.CeilDiv(p.rows, t.height()) * codegen.CeilDiv(p.width, t.width())
}

// tilesFor lists the tiles worth trying, with the default first.
func (p *attentionPass) tilesFor(target *codegen.Target) []attentionTile {
	// A result that is wider than a tile is cut evenly, and each piece computes the scores again.
	const widest, widestInLittleMemory, littleMemory = 128, 64, 32 << 10
	pieces := codegen.CeilDiv(p.width, widest)
	if target.WorkgroupBytes < littleMemory {
		pieces = codegen.CeilDiv(p.width, widestInLittleMemory)
	}
	var tiles []attentionTile
	for i, t := range attentionTiles {
		t.summedQuads = codegen.CeilDiv(p.width, 32*pieces)
		// Beside narrow rows, more columns are no faster, and are more code.
		t.columnQuads = min(t.columnQuads, t.summedQuads)
		if isLast := i == len(attentionTiles)-1; isLast || t.fits(target) && t.height() < 2*p.rows {
			tiles = append(tiles, t)
		}
	}
	if target.Software && len(tiles) > 1 {
		// On a CPU, a larger tile would only take longer to compile.
		return append([]attentionTile{{threads: 128, rows: 1, columnQuads: 1, summedQuads: 1, steps: 1}}, tiles...)
	}
	best := slices.IndexFunc(tiles, p.pays)
	if best < 0 {
		best = max(len(tiles)-2, 0)
	}
	// The tuner tries the default's neighbours.
	return slices.Concat(tiles[best:min(best+2, len(tiles))], tiles[max(best-1, 0):best])
}

// quickStart returns a tile that compiles sooner, if there is one. It differs in nothing that changes a sum.
func (t attentionTile) quickStart() (quick attentionTile, exists bool) {
	quick = t
	quick.rows, quick.steps = 2, 1
	return quick, t.rows > quick.rows
}

// pays reports whether a tile keeps a large GPU busy, if need be by taking the columns in parts.
func (p *attentionPass) pays(t attentionTile) bool {
	const enoughGroups, longSpan = 160, 512
	if t.threads > 128 && t.summedQuads <= 2 || t.threads < 128 {
		// The tallest gains only on wide rows, and the shortest only on few.
		return false
	}
	return p.groupsWith(t)*max(p.columns/longSpan, 1) >= enoughGroups
}
