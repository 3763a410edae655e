package primitive

import (
	_ "embed"
	"math"
	"math/bits"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed fourier.wgsl
var fourierText string

var fourierTemplate = &codegen.Template{Name: "fft", Text: fourierText}

type fourier struct{ inverse bool }

// Fourier transforms f32 complex numbers held as [..., length, 2], where length is a power of two.
// Neither direction scales.
func Fourier(x *ir.Node, inverse bool) *ir.Node {
	if pointsOf(x.Type) == 1 {
		return x
	}
	return newLaunched(fourier{inverse}, x.Type, x)
}

func pointsOf(t ir.Type) int { return t.Shape[len(t.Shape)-2] }

// direction is the sign of the exponent.
func (p fourier) direction() float64 {
	if p.inverse {
		return 1
	}
	return -1
}

func (fourier) Name() string                       { return "fft" }
func (p fourier) AppendParameters(k ir.Key) ir.Key { return k.Bool(p.inverse) }

func (p fourier) Gradient(_ *ir.Node, _ int, of []*ir.Node) *ir.Node {
	return Fourier(of[0], !p.inverse)
}

func (p fourier) Vectorize(_ *ir.Node, s Samples) *ir.Node { return Fourier(s.Input(0), p.inverse) }

// Define makes a long transform of one down the columns of a matrix, a twist, and one along its rows.
func (p fourier) Define(t ir.Type, inputs []*ir.Node) *ir.Node {
	length := pointsOf(t)
	rows := 1 << (bits.Len(uint(length)) / 2)
	columns := length / rows
	matrix := Reshape(inputs[0], []int{t.Size / 2 / length, rows, columns, 2})
	y := Fourier(SwapAxes(matrix, 1, 2), p.inverse)

	turns := Cast(Mul.Of(Counting(columns, 1, 1), Counting(rows, 1)), ir.F32)
	angle := Mul.Of(turns, ir.Number(p.direction()*2*math.Pi/float64(length)))
	timesI := Mul.Of(Reverse(y, 3), Sub.Of(Mul.Of(Counting(2), Int(2)), Int(1)))
	twisted := Add.Of(Mul.Of(y, Cos.Of(angle)), Mul.Of(timesI, Sin.Of(angle)))
	return Reshape(SwapAxes(Fourier(SwapAxes(twisted, 1, 2), p.inverse), 1, 2), t.Shape)
}

func (fourier) Fusion(v *codegen.Value, target *codegen.Target) (codegen.Fusion, bool) {
	const pointBytes, maxPoints = 8, 4096
	fits := pointsOf(v.Type) <= min(target.WorkgroupBytes/pointBytes, maxPoints)
	return codegen.Fusion{Before: codegen.MaxCost / 2, After: codegen.MaxCost, Inputs: codegen.Moved}, fits
}

func (p fourier) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	k, count, length := b.NewKernel(), v.Size/2, pointsOf(v.Type)
	k.Loader("load", v.Inputs[0], codegen.Dims{1, count, 2})
	k.Storer("store", v.DType, results[0], codegen.Dims{1, count, 2})
	points := max(length, 4*b.Target.Threads)
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{fourierTemplate},
		Threads:   b.Target.Threads,
		Groups:    [3]int{codegen.CeilDiv(count, points), 1, 1},
		Defines:   []codegen.Parameter{codegen.Int("POINTS", points)},
		Sizes: []codegen.Parameter{
			codegen.Int("count", count),
			codegen.Int("bits", codegen.CeilLog(length)),
			codegen.Float("direction", p.direction()),
		},
	})
}
