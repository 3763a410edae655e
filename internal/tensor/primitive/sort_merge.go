package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

var (
	//go:embed sort_tile.wgsl
	tileSortText     string
	tileSortTemplate = &codegen.Template{Name: "sort_tile", Text: tileSortText}
	//go:embed sort_merge.wgsl
	mergeText     string
	mergeTemplate = &codegen.Template{Name: "sort_merge", Text: mergeText}
)

// smallSort is the most elements whose time goes on the dispatches more than on the work in them.
const smallSort = 1 << 18

// mergingPays reports whether merging x's tiles beats a radix sort, which takes less work on long rows
// but many dispatches.
func mergingPays(x *codegen.Value, target *codegen.Target) bool {
	const fewTiles = 8
	_, length := x.Rows()
	tiles, pairsFit := codegen.CeilDiv(length, tileSize(target)), x.As(ir.KeyAndPlace).Bytes() <= target.MaxBytes
	return tiles == 1 || pairsFit && (tiles <= fewTiles || x.Size <= smallSort)
}

// lowerMerges sorts each tile in a workgroup, and then merges those runs until each row is one.
func (p Sorting) lowerMerges(b *codegen.Builder, x *codegen.Value, values, places *codegen.Result) {
	rows, length := x.Rows()
	// pairs has the keys and first places from the pass before.
	var pairs *codegen.Value
	// next starts a pass that leaves runs of 2^bits elements. It defines put, which takes a pair.
	next := func(bits int) *codegen.Kernel {
		k := p.kernelOn(b, x)
		if pairs != nil {
			k.Loader("loadPair", pairs, rowDims(x))
		}
		if 1<<bits < length {
			pairs = b.NewValue(ir.KeyAndPlace, rows, length)
			k.Storer("put", ir.KeyAndPlace, codegen.Into(pairs), rowDims(x))
			return k
		}
		k.Storer("store", x.DType, values, rowDims(x))
		k.Storer("storeOrigin", ir.I32, places, rowDims(x))
		// A key has lost the sign of a zero, and so the value is read again.
		k.Write("fn put(i: u32, j: u32, k: u32, pair: vec2u) {\n" +
			"  store(i, j, k, load(i, j, pair.y));\n  storeOrigin(i, j, k, i32(pair.y));\n}\n")
		return k
	}

	tile, lengthBits := tileSize(b.Target), codegen.CeilLog(length)
	runBits := min(lengthBits, codegen.CeilLog(tile))
	next(runBits).Launch(codegen.Variant{
		Templates: []*codegen.Template{tileSortTemplate},
		Threads:   b.Target.Threads,
		Groups:    [3]int{codegen.CeilDiv(rows, tile>>runBits), codegen.CeilDiv(length, tile), 1},
		Sizes:     []codegen.Parameter{codegen.Int("rows", rows), codegen.Int("length", length), codegen.Int("runBits", runBits)},
	})
	// Merging eight runs at once takes more than twice the work of merging them in twos.
	mostBits := 1
	if x.Size <= smallSort {
		mostBits = 3
	}
	for passes := codegen.CeilDiv(lengthBits-runBits, mostBits); passes > 0; passes-- {
		bits := codegen.CeilDiv(lengthBits-runBits, passes)
		next(runBits + bits).Launch(codegen.Variant{
			Templates: []*codegen.Template{mergeTemplate},
			Threads:   b.Target.Threads,
			Groups:    [3]int{codegen.CeilDiv(length, b.Target.Threads), rows, 1},
			Defines:   []codegen.Parameter{codegen.Int("OTHERS", 1<<bits-1)},
			Sizes:     []codegen.Parameter{codegen.Int("length", length), codegen.Int("runBits", runBits)},
		})
		runBits += bits
	}
}
