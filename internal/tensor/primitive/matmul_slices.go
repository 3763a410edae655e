package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
)

//go:embed matmul_slices.wgsl
var slicedText string

var slicedTemplate = &codegen.Template{Name: "matmul slices", Text: slicedText}

// slicedTile is a shape for matmul_slices.wgsl. It sets the order of the sums, so it is never tuned.
type slicedTile struct{ m, n, slices int }

// slicedTiles go from the least sharing of the shared axis to the most. Each serves if it has enough blocks.
var slicedTiles = []struct {
	slicedTile
	enough int
}{
	{slicedTile{m: 32, n: 32, slices: 2}, 160},
	{slicedTile{m: 32, n: 32, slices: 4}, 80},
	{slicedTile{m: 16, n: 32, slices: 8}, 80},
	{slicedTile{m: 16, n: 16, slices: 8}, 0},
}

func (t slicedTile) threads() int { return t.m * t.n / 16 * t.slices }
func (t slicedTile) depth() int   { return 16 * t.slices }

func (t slicedTile) groups(p *Matmul) [3]int {
	return [3]int{codegen.CeilDiv(p.Columns, t.n), codegen.CeilDiv(p.Rows, t.m), p.Batch}
}

func (t slicedTile) blocks(p *Matmul) int {
	groups := t.groups(p)
	return groups[0] * groups[1] * groups[2]
}

func (t slicedTile) fits(target *codegen.Target) bool {
	const rowBytes, columnBytes = 5 * 16, 4 * 16
	return t.threads() <= target.Threads && t.slices*(t.m*rowBytes+t.n*columnBytes) <= target.WorkgroupBytes
}

// sliced returns the tile for a product that has few blocks, unless its shared axis is too short to share, or
// so long that it pays to add up its parts in a dispatch of their own.
func (p *Matmul) sliced(target *codegen.Target) (t slicedTile, suits bool) {
	const mostBlocks, mostTurns, shortSide = 512, 20, 16
	for _, candidate := range slicedTiles {
		if 3*candidate.depth() > 4*p.Depth {
			break
		}
		t = candidate.slicedTile
		if p.Rows <= shortSide {
			t.m = shortSide
		}
		if p.Columns <= shortSide {
			t.n = shortSide
		}
		if t.blocks(p) >= candidate.enough {
			break
		}
	}
	for t.slices > 2 && !t.fits(target) {
		t.slices /= 2
	}
	return t, t.slices > 0 && t.blocks(p) <= mostBlocks && p.Depth <= mostTurns*t.depth()
}

func (p *Matmul) lowerSliced(b *codegen.Builder, t slicedTile, v *codegen.Value, result *codegen.Result) {
	left, right := v.Inputs[0], v.Inputs[1]
	k, dims, byQuads := b.NewKernel(), codegen.Dims{p.Batch, p.Rows, p.Depth}, p.Depth%4 == 0
	k.ArithmeticBound = true
	if byQuads {
		k.QuadLoader("loadA", left, dims)
	} else {
		k.RunLoader("loadA", left, dims, 1, false)
	}
	columns := p.writeColumns(k, right, result, p.Batch)
	groups, sizes := t.groups(p), append(p.sizes(p.Depth), codegen.Float("one", 1))
	flags := []codegen.Parameter{
		codegen.Flag("A_BY_QUADS", byQuads),
		codegen.Flag("A_ALONG_K", !left.Transposed()),
		codegen.Flag("B_ALONG_K", right.Transposed()),
	}
	variant := func(i int) codegen.Variant {
		return codegen.Variant{
			Templates: []*codegen.Template{slicedTemplate, columns},
			Threads:   t.threads(),
			Groups:    groups,
			Defines:   append(t.defines(i == 0), flags...),
			Sizes:     sizes,
		}
	}
	// The two are never timed, so they need no Work. On a CPU, the second would only take longer to compile.
	k.LaunchBest(codegen.Variants{Count: 2, QuickStart: !b.Target.Software, Variant: variant})
}

func (t slicedTile) defines(startsQuickly bool) []codegen.Parameter {
	type fetches struct{ a, b int }
	all := fetches{a: t.m * t.depth() / 4 / t.threads(), b: t.n * t.depth() / 4 / t.threads()}
	var ahead, looped fetches
	stepsATurn := 4
	if startsQuickly {
		looped = all
		stepsATurn = 1
	} else {
		ahead = all
	}
	return []codegen.Parameter{
		codegen.Int("TILE_M", t.m),
		codegen.Int("TILE_N", t.n),
		codegen.Int("SLICES", t.slices),
		codegen.Int("AHEAD_A", ahead.a),
		codegen.Int("AHEAD_B", ahead.b),
		codegen.Int("LOOPED_A", looped.a),
		codegen.Int("LOOPED_B", looped.b),
		codegen.Int("STEPS_A_TURN", stepsATurn),
		codegen.Int("STEP_TURNS", 4/stepsATurn),
		codegen.Int("BANDS", t.m/16),
		codegen.Int("STORES", codegen.CeilDiv(t.m*t.n/4, t.threads())),
	}
}
