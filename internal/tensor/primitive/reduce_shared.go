package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
)

//go:embed reduce_shared.wgsl
var reduceSharedText string

var reduceSharedTemplate = &codegen.Template{Name: "reduce shared", Text: reduceSharedText}

// suitsSharing reports whether the spans are of a few rows, and so few that a dispatch to add up their sums would
// be nearly all waiting.
func (p reductionPass) suitsSharing(lanes, threads int) bool {
	const mostNotesAThread = 4
	return p.Inner == 1 && lanes == threads && p.spans() > 1 && p.spans() <= mostNotesAThread*threads && p.Outer <= busyGroups
}

// tryShared completes a kernel that has take, and adds it. It fails, and spoils the kernel, if the device allows
// no binding for the board.
func (p reductionPass) tryShared(b *codegen.Builder, k *codegen.Kernel, x *codegen.Value, taken takes, results []*codegen.Result) bool {
	threads, shares := b.Target.Threads, p.spans()
	p.span = p.Length
	p.writeFold(b, k, x, results)
	if !k.CanBindMore() {
		return false
	}
	words, ofSum, toSum := p.fold.on(p.item).words()
	k.Write("fn wordsOfSum(s: Sum) -> vec4u { return $0; }\nfn sumOfWords(w: vec4u) -> Sum { return $1; }\n", ofSum, toSum)
	k.Board(p.Outer * (1 + shares*words) * noteBytes)
	// Few kinds of shader serve all lengths.
	notes := roundUp(codegen.CeilDiv(shares, threads), 2)
	p.launchBest(k, len(taken.items), func(i int) codegen.Variant {
		return codegen.Variant{
			Templates: []*codegen.Template{reduceSharedTemplate, reduceLanesTemplate, boardTemplate},
			Threads:   threads,
			Groups:    [3]int{shares, p.Outer, 1},
			Defines:   []codegen.Parameter{codegen.Int("ITEMS", taken.items[i]), codegen.Int("WORDS", words), codegen.Int("NOTES", notes)},
			Sizes: []codegen.Parameter{
				codegen.Int("rows", p.Outer), codegen.Int("length", p.Length/taken.width), codegen.Int("shares", shares),
			},
		}
	})
	return true
}
