package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// A length with a large prime factor takes Bluestein's way. Since 2jk = j² + k² - (k - j)², its transform is a
// convolution with a chirp, between two products with that. Transforms of a longer and easier length convolve.

// chirpTables are the complex numbers that all the signals share.
type chirpTables struct {
	// chirp has exp(πi m² / length) for each m, where the upper half of the table is the negative ones.
	chirp, spectrum *codegen.Value
}

// easyLength is the first of four lengths an octave that reaches n. More would waste less, but share fewer shaders.
func easyLength(n int) int { return roundUp(n, 1<<(codegen.CeilLog(n)-3)) }

// lowerByConvolution makes the passes of a transform and of its inverse, of which the middle two are one kernel.
func (p *fourier) lowerByConvolution(b *codegen.Builder, x *codegen.Value, result *codegen.Result) {
	long := easyLength(2*p.Length - 1)
	tables := p.lowerChirp(b, long)
	there := p.passes(b.Target, long)
	last := len(there) - 1
	there[last].convolves = true
	passes, done := there, there[last].length
	for i := last - 1; i >= 0; i-- {
		length := there[i].length
		passes = append(passes, fourierPass{fourier: p, length: length, done: done, rest: long / done / length})
		done *= length
	}
	for i := range passes {
		passes[i].tables = tables
	}
	lowerPasses(b, passes, x, result)
}

func (p *fourier) lowerChirp(b *codegen.Builder, long int) *chirpTables {
	tables := &chirpTables{chirp: b.NewValue(ir.F32, long, 2), spectrum: b.NewValue(ir.F32, long, 2)}
	k := b.NewKernel()
	k.Write("fn load(i: u32, j: u32, k: u32) -> f32 { return (chirp(min(k / 2u, $0 - k / 2u), $1) * vec2f(1.0, -1.0))[k % 2u]; }\n",
		k.Number(long), k.Number(2*p.Length))
	k.Storer("store", ir.F32, codegen.Into(tables.chirp), codegen.Dims{1, 1, 2 * long})
	k.LaunchMap(tables.chirp)
	plain := &fourier{Grouping: Grouping{1, long, 1}}
	lowerPasses(b, plain.passes(b.Target, long), tables.chirp, codegen.Into(tables.spectrum))
	return tables
}

// writeTables defines loadChirp and loadSpectrum. A pass that does not need one binds no buffer for it.
func (p fourierPass) writeTables(k *codegen.Kernel) {
	chirp, spectrum := noValue(ir.F32), noValue(ir.F32)
	if p.tables != nil && (p.isFirst || p.isLast) {
		chirp = p.tables.chirp
	}
	if p.convolves {
		spectrum = p.tables.spectrum
	}
	k.PairLoader("loadChirp", chirp, codegen.Dims{1, 1, p.points()})
	k.PairLoader("loadSpectrum", spectrum, codegen.Dims{1, 1, p.points()})
}
