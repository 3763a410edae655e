package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

var (
	//go:embed matmul_cpu.wgsl
	cpuMatmulText     string
	cpuMatmulTemplate = &codegen.Template{Name: "matmul on CPU", Text: cpuMatmulText}
)

// cpuBlock is the most rows and columns that a workgroup of matmul_cpu.wgsl takes.
const cpuBlock = 128

// cpuSpan splits the shared axis only where a sum in order would lose too many digits.
func (p *Matmul) cpuSpan() int {
	return codegen.CeilDiv(p.Depth, codegen.CeilDiv(p.Depth, 4*maxSerial))
}

// lowerOnCPU takes the WGSL that adds the term of a and b to a sum.
func (p *Matmul) lowerOnCPU(b *codegen.Builder, addTerm string, v *codegen.Value, span int, result *codegen.Result) {
	k, left, right := b.NewKernel(), v.Inputs[0], v.Inputs[1]
	k.Write("fn addTerm(a: f32, b: f32, sum: f32) -> f32 { return $0; }\n", addTerm)
	batches := p.Batch * codegen.CeilDiv(p.Depth, span)
	k.Loader("loadA", left, codegen.Dims{p.Batch, p.Rows, p.Depth})
	k.Loader("loadB", right, codegen.Dims{p.Batch, p.Depth, p.Columns})
	k.Storer("store", ir.F32, result, codegen.Dims{batches, p.Rows, p.Columns})
	height, width := p.cpuBlockFor(b.Target.CPUThreads, batches)
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{cpuMatmulTemplate},
		Threads:   codegen.CPULanes,
		Groups:    [3]int{codegen.CeilDiv(p.Columns, width), codegen.CeilDiv(p.Rows, height), batches},
		Defines: []codegen.Parameter{
			codegen.Flag("A_ALONG_K", !left.Transposed()),
			// Arithmetic on the column, as a convolution's, is then done once for a slice.
			codegen.Flag("B_BY_ROWS", right.Buffer != nil || right.Alias && right.Inputs[0].Buffer != nil),
		},
		Sizes: append(p.sizes(span), codegen.Int("height", height), codegen.Int("width", width)),
	})
}

// cpuBlockFor cuts the result into even blocks, and into smaller ones if threads would be idle. That changes no bits.
func (p *Matmul) cpuBlockFor(threads, batches int) (height, width int) {
	const leastSide = 32
	down, across := codegen.CeilDiv(p.Rows, cpuBlock), codegen.CeilDiv(p.Columns, cpuBlock)
	for threads > 1 && batches*down*across < 2*threads && max(p.Rows/down, p.Columns/across) >= 2*leastSide {
		if p.Rows/down > p.Columns/across {
			down *= 2
		} else {
			across *= 2
		}
	}
	return roundUp(codegen.CeilDiv(p.Rows, down), 4), roundUp(codegen.CeilDiv(p.Columns, across), 8)
}
