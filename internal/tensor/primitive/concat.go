package primitive

import (
	_ "embed"
	"strconv"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

var (
	//go:embed concat.wgsl
	concatText     string
	concatTemplate = &codegen.Template{Name: "concat", Text: concatText}
	//go:embed concat_rows.wgsl
	concatRowsText     string
	concatRowsTemplate = &codegen.Template{Name: "concat_rows", Text: concatRowsText}
)

// maxSelectedParts is the most parts that are joined by choosing among them. That fuses into a
// consumer, but each element then costs as much as one of every part.
const maxSelectedParts = 4

type concat struct {
	axis int
	// starts has each part's place along the axis.
	starts []int
}

// Concat joins tensors of one type along an axis. They agree in their other axes.
func Concat(parts []*ir.Node, axis int) *ir.Node {
	op, length := &concat{axis: axis}, 0
	var filled []*ir.Node
	for _, part := range parts {
		if part.Shape[axis] > 0 {
			filled, op.starts = append(filled, part), append(op.starts, length)
			length += part.Shape[axis]
		}
	}
	return newLaunched(op, ir.TypeOf(parts[0].DType, ir.Replace(parts[0].Shape, axis, length)), filled...)
}

func (*concat) Name() string                       { return "concat" }
func (p *concat) AppendParameters(k ir.Key) ir.Key { return k.Int(p.axis) }

func (p *concat) Gradient(n *ir.Node, input int, of []*ir.Node) *ir.Node {
	return Part(of[0], p.axis, p.starts[input], n.Inputs[input].Shape[p.axis])
}

func (p *concat) Vectorize(_ *ir.Node, s Samples) *ir.Node { return Concat(s.All(), p.axis+1) }

func (p *concat) Define(t ir.Type, inputs []*ir.Node) *ir.Node {
	length := t.Shape[p.axis]
	place := Counting(ir.Replace(ir.Ones(len(t.Shape)), p.axis, length)...)
	joined := Part(inputs[0], p.axis, 0, length)
	for i := 1; i < len(inputs); i++ {
		joined = Where.Of(Less.Of(place, Int(p.starts[i])), joined, Part(inputs[i], p.axis, -p.starts[i], length))
	}
	return joined
}

func (p *concat) Fusion(v *codegen.Value, _ *codegen.Target) (codegen.Fusion, bool) {
	// Among three large parts, choosing costs more than a copy does, unless the copy would write in short runs.
	const large, longRun = 1 << 21, 64
	paysToCopy := len(v.Inputs) > 2 && v.Size >= large && ir.Product(v.Shape[p.axis:]) >= longRun*len(v.Inputs)
	return codegen.Fusion{Before: codegen.MaxCost, Inputs: codegen.Moved, Apart: true}, len(v.Inputs) > maxSelectedParts || paysToCopy
}

func (p *concat) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	out, inner := results[0].Out, ir.Product(v.Shape[p.axis+1:])
	for first := 0; first < len(v.Inputs); {
		count := sharingParts(v.Inputs[first:], b.Target)
		if count > 1 {
			p.lowerShared(b, v.Inputs[first:first+count], p.starts[first:], out)
		} else {
			k, part := b.NewKernel(), v.Inputs[first]
			k.Loader("load", part, codegen.Dims{1, 1, part.Size})
			k.PartStorer("store", out, v.Shape[p.axis]*inner, p.starts[first]*inner, part.Shape[p.axis]*inner)
			k.LaunchMap(part)
		}
		first += max(count, 1)
	}
}

// sharingParts counts the first parts that can share a dispatch. Each gets as many workgroups as the largest.
func sharingParts(parts []*codegen.Value, target *codegen.Target) int {
	const mostParts, mostCost, idleElements = 16, 96, 1 << 20
	reads, cost, largest, total := 0, 0, 0, 0
	for count, part := range parts[:min(len(parts), mostParts)] {
		ownReads, ownCost := measure(part, mostCost)
		reads, cost = reads+ownReads, cost+ownCost
		largest, total = max(largest, part.Size), total+part.Size
		if reads >= target.StorageBuffers || cost > mostCost || (count+1)*largest > 4*total+idleElements {
			return count
		}
	}
	return min(len(parts), mostParts)
}

// measure bounds the buffers that an element of v is read from, and its cost. It gives up once that passes a limit.
func measure(v *codegen.Value, limit int) (reads, cost int) {
	if v.Buffer != nil {
		return 1, 0
	}
	if op, ok := v.Op.(codegen.Fused); ok {
		cost = op.Cost(v)
	}
	for _, in := range v.Inputs {
		if cost > limit {
			break
		}
		inReads, inCost := measure(in, limit-cost)
		reads, cost = reads+inReads, cost+inCost
	}
	return reads, cost
}

func (p *concat) lowerShared(b *codegen.Builder, parts []*codegen.Value, starts []int, out *codegen.Value) {
	k, inner := b.NewKernel(), ir.Product(parts[0].Shape[p.axis+1:])
	largest, width := 0, 0
	for i, part := range parts {
		k.Loader("load"+strconv.Itoa(i), part, codegen.Dims{1, 1, part.Size})
		largest, width = max(largest, part.Size), width+part.Shape[p.axis]*inner
	}
	// A part has count elements, and gives length of them to each row, from offset on.
	k.Write("struct Part { count: u32, offset: u32, length: u32 }\n")
	k.Write("fn loadOfPart(part: u32, at: vec4u) -> vec4<$0> {\n  switch (part) {\n", out.DType.Format().Computed)
	for i := range parts {
		k.Write("  case $0u: { return vec4(load$0(0u, 0u, at.x), load$0(0u, 0u, at.y), load$0(0u, 0u, at.z), load$0(0u, 0u, at.w)); }\n", strconv.Itoa(i))
	}
	k.Write("  default: { return vec4<$0>(); }\n  }\n}\nfn partOf(part: u32) -> Part {\n  switch (part) {\n", out.DType.Format().Computed)
	for i, part := range parts {
		k.Write("  case $0u: { return Part($1, $2, $3); }\n",
			strconv.Itoa(i), k.Number(part.Size), k.Number(starts[i]*inner), k.Number(part.Shape[p.axis]*inner))
	}
	k.Write("  default: { return Part(); }\n  }\n}\n")
	k.Storer("store", out.DType, codegen.Into(out), codegen.Dims{1, 1, out.Size})
	outer, length := ir.Product(out.Shape[:p.axis]), codegen.Int("length", out.Shape[p.axis]*inner)
	// Runs that are shorter than this would each write a small part of a line of the cache.
	const shortRun, manyRows = 8, 1024
	if width >= shortRun*len(parts) || outer < manyRows {
		k.Launch(codegen.Variant{
			Templates: []*codegen.Template{concatTemplate},
			Threads:   b.Target.Threads,
			Groups:    [3]int{len(parts), codegen.CeilDiv(largest, 4*b.Target.Threads), 1},
			Sizes:     []codegen.Parameter{length},
		})
		return
	}
	threads := b.Target.Threads / 2
	rows := (16*threads - 16) / width
	k.Alias("Item", out.DType)
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{concatRowsTemplate},
		Threads:   threads,
		Groups:    [3]int{codegen.CeilDiv(outer, rows), 1, 1},
		Sizes: []codegen.Parameter{
			length, codegen.Int("outer", outer), codegen.Int("rows", rows), codegen.Int("parts", len(parts)), codegen.Int("width", width),
		},
	})
}
