package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed matmul_cores.wgsl
var matmulCoresText string

var matmulCoresTemplate = &codegen.Template{Name: "matmul on tensor cores", Text: matmulCoresText, Extension: coreExtensions}

const coreExtensions = "f16, subgroups, chromium_experimental_subgroup_matrix"

// suitsCores reports whether tensor cores can do the product without rounding an element.
func (p *Matmul) suitsCores(v *codegen.Value, target *codegen.Target) bool {
	return target.MatrixSide > 0 && min(p.Rows, p.Depth, p.Columns) >= 16 && smallCoreTile.fits(target) &&
		holdsHalves(v.Inputs[0]) && holdsHalves(v.Inputs[1])
}

// holdsHalves reports whether v is f16 values that have only been widened, moved, and padded with zeros.
func holdsHalves(v *codegen.Value) bool {
	const lookThrough = 16
	for range lookThrough {
		shear, isShear := v.Op.(*Shear)
		_, moves := v.Op.(codegen.Relocating)
		switch {
		case v.DType == ir.F16:
			return true
		case v.Alias || moves || v.Widens() || isShear && shear.Fill == 0:
			v = v.Inputs[0]
		default:
			return false
		}
	}
	return false
}

// coreTile is a variant of matmul_cores.wgsl.
type coreTile struct {
	// A workgroup has groupsM × groupsN subgroups, each with the sums of fragmentsM × fragmentsN matrices.
	groupsM, groupsN, fragmentsM, fragmentsN int
	// k is the depth of a slice, and ahead counts those that are being loaded.
	k, ahead int
}

var (
	smallCoreTile = coreTile{groupsM: 2, groupsN: 2, fragmentsM: 2, fragmentsN: 2, k: 32, ahead: 1}
	// coreTiles are in order of preference.
	coreTiles = []coreTile{
		{groupsM: 2, groupsN: 2, fragmentsM: 4, fragmentsN: 4, k: 32, ahead: 1},
		{groupsM: 2, groupsN: 4, fragmentsM: 4, fragmentsN: 4, k: 32, ahead: 2},
		{groupsM: 4, groupsN: 2, fragmentsM: 4, fragmentsN: 4, k: 32, ahead: 2},
		{groupsM: 2, groupsN: 2, fragmentsM: 4, fragmentsN: 4, k: 32, ahead: 2},
		{groupsM: 1, groupsN: 2, fragmentsM: 4, fragmentsN: 4, k: 32, ahead: 1},
		smallCoreTile,
	}
)

func (t coreTile) threads(target *codegen.Target) int { return t.groupsM * t.groupsN * target.Lanes }
func (t coreTile) rows(target *codegen.Target) int {
	return t.groupsM * t.fragmentsM * target.MatrixSide
}
func (t coreTile) columns(target *codegen.Target) int {
	return t.groupsN * t.fragmentsN * target.MatrixSide
}

// blocks counts the parts of workgroup memory. Each holds what a subgroup needs of a slice, and in the end some of its results.
func (t coreTile) blocks() int { return max(t.groupsM+t.groupsN, t.groupsM*t.groupsN) }

// octets is the size of a block, which has room for either layout.
func (t coreTile) octets(target *codegen.Target) int {
	lines := max(t.fragmentsM, t.fragmentsN) * target.MatrixSide
	return max(lines*t.k/8+max(lines, t.k), target.MatrixSide*(t.fragmentsN*target.MatrixSide/4+1))
}

func (t coreTile) fits(target *codegen.Target) bool {
	threads := t.threads(target)
	sharesEvenly := t.rows(target)*t.k%(8*threads) == 0 && t.columns(target)*t.k%(8*threads) == 0
	return sharesEvenly && target.MatrixSide%8 == 0 && t.k%target.MatrixSide == 0 &&
		threads <= target.Threads && 16*t.blocks()*t.octets(target) <= target.WorkgroupBytes
}

// coreTilesFor lists the tiles worth trying for a shape, with the default first.
func coreTilesFor(target *codegen.Target, batch, rows, columns int, bothAlongDepth bool) (choices []coreTile) {
	const enough = 128
	candidates := coreTiles
	// Both sides then come in short runs, which are too slow to load with only one slice ahead.
	if bothAlongDepth {
		candidates = coreTiles[1:]
	}
	for _, t := range candidates {
		down, across := codegen.CeilDiv(rows, t.rows(target)), codegen.CeilDiv(columns, t.columns(target))
		isFull := 2*down*t.rows(target)*across*t.columns(target) <= 3*rows*columns
		if t == smallCoreTile || t.fits(target) && isFull && batch*down*across >= enough {
			choices = append(choices, t)
		}
	}
	return choices
}

func (p *Matmul) lowerOnCores(b *codegen.Builder, v *codegen.Value, span int, result *codegen.Result) {
	left, right, target := v.Inputs[0], v.Inputs[1], b.Target
	batches := p.Batch * codegen.CeilDiv(p.Depth, span)
	k := b.NewKernel()
	k.ArithmeticBound = true
	k.OctetLoader("loadA", left, codegen.Dims{p.Batch, p.Rows, p.Depth}, left.Transposed())
	k.OctetLoader("loadB", right, codegen.Dims{p.Batch, p.Depth, p.Columns}, right.Transposed())
	writeFragmentLoad(k, "A", "left", left.Transposed())
	writeFragmentLoad(k, "B", "right", right.Transposed())
	if dims := (codegen.Dims{batches, p.Rows, p.Columns}); p.Columns%4 == 0 {
		k.QuadStorer("store", result, dims)
		k.Write("fn storeFour(i: u32, j: u32, k: u32, values: vec4f) { store(i, j, k / 4u, values); }\n")
	} else {
		k.Storer("store", ir.F32, result, dims)
		k.Write("fn storeFour(i: u32, j: u32, k: u32, values: vec4f) {\n" +
			"  for (var n = 0u; n < min(given.columns - k, 4u); n++) { store(i, j, k + n, values[n]); }\n}\n")
	}
	leftAlongDepth, rightAlongDepth := !left.Transposed(), right.Transposed()
	choices := coreTilesFor(target, batches, p.Rows, p.Columns, leftAlongDepth && rightAlongDepth)
	variant := func(i int) codegen.Variant {
		t := choices[i]
		rows, columns, threads := t.rows(target), t.columns(target), t.threads(target)
		return codegen.Variant{
			Templates: []*codegen.Template{matmulCoresTemplate},
			Threads:   threads,
			Groups:    [3]int{codegen.CeilDiv(p.Columns, columns), codegen.CeilDiv(p.Rows, rows), batches},
			Sizes:     p.sizes(span),
			Defines: []codegen.Parameter{
				codegen.Int("SIDE", target.MatrixSide),
				codegen.Int("LANES", target.Lanes),
				codegen.Int("TILE_M", rows),
				codegen.Int("TILE_N", columns),
				codegen.Int("TILE_K", t.k),
				codegen.Int("STEPS", t.k/target.MatrixSide),
				codegen.Int("FRAGMENTS_M", t.fragmentsM),
				codegen.Int("FRAGMENTS_N", t.fragmentsN),
				codegen.Int("FETCHES_A", rows*t.k/8/threads),
				codegen.Int("FETCHES_B", columns*t.k/8/threads),
				codegen.Int("AHEAD", t.ahead),
				codegen.Int("BLOCKS", t.blocks()),
				codegen.Int("OCTETS", t.octets(target)),
				codegen.Flag("WHOLE_SLICES", span%(t.ahead*t.k) == 0 && p.Depth%(t.ahead*t.k) == 0),
				codegen.Flag("A_ALONG_K", leftAlongDepth),
				codegen.Flag("B_ALONG_K", rightAlongDepth),
			},
		}
	}
	p.launchBest(k, codegen.Variants{Count: len(choices), Variant: variant})
}

// writeFragmentLoad defines a function that takes a matrix from workgroup memory. Its layout cannot be a define.
func writeFragmentLoad(k *codegen.Kernel, name, side string, transposed bool) {
	layout := "row_major"
	if transposed {
		layout = "col_major"
	}
	k.Write("alias Fragment$0 = subgroup_matrix_$1<f16, SIDE, SIDE>;\n@diagnostic(off, chromium.subgroup_matrix_uniformity)\n"+
		"fn take$0(block: u32, at: u32) -> Fragment$0 { return subgroupMatrixLoad<Fragment$0, $2>(&staged[block], at, PITCH_$0); }\n", name, side, layout)
}
