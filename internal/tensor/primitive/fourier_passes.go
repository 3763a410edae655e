package primitive

import (
	_ "embed"
	"slices"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed fourier.wgsl
var fourierText string

var fourierTemplate = &codegen.Template{Name: "fft", Text: fourierText}

const (
	// maxPrimeRadix is the largest prime factor that has a butterfly, whose code grows with its square.
	maxPrimeRadix = 19
	// maxRadix is the most points that a thread takes at a time, but for a prime.
	maxRadix = 20
	// maxGroupPoints is the most points that a workgroup holds, if the device has room.
	maxGroupPoints = 4096
)

// roomForPoints is how many points fit in workgroup memory.
func roomForPoints(target *codegen.Target) int {
	const pointBytes = 8
	if target.Software {
		// SwiftShader's time to compile grows steeply with the workgroup memory that it must clear.
		return 1024
	}
	return target.WorkgroupBytes / pointBytes
}

// primesOf returns the prime factors of n, largest first, and whether all are small enough for a butterfly.
func primesOf(n int) (primes []int, small bool) {
	for prime := 2; prime <= maxPrimeRadix; prime++ {
		for ; n%prime == 0; n /= prime {
			primes = append(primes, prime)
		}
	}
	slices.Reverse(primes)
	return primes, n == 1
}

// evenFactors writes n as a product of few factors of about one size. Only a prime is greater than most.
func evenFactors(n, most int) []int {
	primes, _ := primesOf(n)
	for count := 1; ; count++ {
		factors, fits := ir.Ones(count), true
		for _, prime := range primes {
			least := &factors[slices.Index(factors, slices.Min(factors))]
			fits = fits && (*least == 1 || *least*prime <= most)
			*least *= prime
		}
		if fits {
			return factors
		}
	}
}

func (p *fourier) Fusion(*codegen.Value, *codegen.Target) (codegen.Fusion, bool) {
	_, small := primesOf(p.Length)
	return codegen.Fusion{Before: 48, After: 32, Inputs: codegen.Moved}, small
}

func (p *fourier) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	room := min(roomForPoints(b.Target), maxGroupPoints)
	pass := fourierPass{fourier: p, done: 1, rest: 1}
	if p.real && p.Inner == 1 && p.Length%2 == 0 && p.Length/2 <= room {
		pass.length, pass.packed = p.Length/2, true
		pass.lower(b, v.Inputs[0], results[0])
		return
	}
	// Where a signal's points lie apart, a workgroup needs room for neighbouring signals, to read whole lines of memory.
	lengths := []int{p.Length}
	if p.Length*min(p.Inner, 4) > room {
		lengths = evenFactors(p.Length, room/8)
	}
	x := v.Inputs[0]
	for _, length := range lengths {
		pass.length, pass.rest = length, p.Length/pass.done/length
		result := results[0]
		if pass.rest > 1 {
			result = codegen.Into(b.NewValue(ir.F32, p.Outer, p.Length, p.Inner, 2))
		}
		pass.lower(b, x, result)
		x, pass.done = result.Out, pass.done*length
	}
}

// fourierPass is one run of fourier.wgsl, which explains its sizes.
type fourierPass struct {
	*fourier
	length, rest, done int
	// packed is set if a real signal is seen as half as many complex numbers.
	packed bool
}

// takesHalf and givesHalf report whether the pass's input, or its output, is half of a real signal's spectrum.
func (p fourierPass) takesHalf() bool { return p.real && p.inverse && p.done == 1 }
func (p fourierPass) givesHalf() bool { return p.real && !p.inverse && p.rest == 1 }

func (p fourierPass) lower(b *codegen.Builder, x *codegen.Value, result *codegen.Result) {
	k := b.NewKernel()
	realEnd := p.real && !p.packed
	in := codegen.Dims{p.Outer, p.length * p.rest * p.done, p.Inner}
	out := in
	if p.takesHalf() {
		in[1] = p.bins()
	}
	if p.givesHalf() {
		out[1] = p.bins()
	}
	if realEnd && !p.inverse && p.done == 1 {
		k.Loader("loadReal", x, in)
		k.Write("fn load(i: u32, j: u32, k: u32) -> vec2f { return vec2f(loadReal(i, j, k), 0.0); }\n")
	} else {
		k.PairLoader("load", x, in)
	}
	if realEnd && p.inverse && p.rest == 1 {
		k.Storer("storeReal", ir.F32, result, out)
		k.Write("fn store(i: u32, j: u32, k: u32, point: vec2f) { storeReal(i, j, k, point.x); }\n")
	} else {
		k.PairStorer("store", result, out)
	}
	radices := evenFactors(p.length, maxRadix)
	p.writeStages(k, radices)
	k.LaunchBest(p.variants(b.Target, radices, x.Size))
}

// variants differ in the size of a workgroup. It takes about as many columns as give each thread one butterfly.
func (p fourierPass) variants(target *codegen.Target, radices []int, work int) codegen.Variants {
	// Odd steps between the first stage's terms, and between columns, spread them over the banks of workgroup memory.
	room, firstStep := roomForPoints(target), p.length/radices[0]|1
	pitch := radices[0]*firstStep | 1
	padded := pitch <= room
	if !padded {
		firstStep, pitch = p.length/radices[0], p.length
	}
	if target.Software {
		// More columns would gain nothing there, and take longer to compile.
		room /= 8
	}
	sign := 1.0
	if p.inverse {
		sign = -1
	}
	columns, butterflies := p.Outer*p.rest*p.done*p.Inner, p.length/slices.Max(radices)
	choices := []int{target.Threads / 2, target.Threads, target.Threads / 4}
	across := p.rest*p.done*p.Inner > 1
	if across && choices[0] < 8*butterflies || choices[0] < butterflies {
		// The smaller workgroup would not hold one column, or eight where they lie side by side.
		choices[0], choices[1] = choices[1], choices[0]
	}
	variant := func(i int) codegen.Variant {
		threads := choices[i]
		taken := max(min(threads/butterflies, room/pitch), 1)
		if across {
			// A power of two takes whole lines of memory.
			taken = 1 << (codegen.CeilLog(taken+1) - 1)
		}
		return codegen.Variant{
			Templates: []*codegen.Template{fourierTemplate},
			Threads:   threads,
			Groups:    [3]int{codegen.CeilDiv(columns, taken), 1, 1},
			Defines: []codegen.Parameter{
				codegen.Int("LENGTH", p.length),
				codegen.Int("COLUMNS", taken),
				codegen.Int("PITCH", pitch),
				codegen.Int("FIRST_STEP", firstStep),
				codegen.Int("REST", p.rest),
				codegen.Int("DONE", p.done),
				codegen.Flag("SHUFFLES", !padded && pitch%16 == 0),
				codegen.Flag("HAS_INNER", p.Inner > 1),
				codegen.Flag("PACKED", p.packed),
				codegen.Flag("TAKES_HALF", p.takesHalf()),
				codegen.Flag("GIVES_HALF", p.givesHalf()),
			},
			Sizes: []codegen.Parameter{
				codegen.Int("columns", columns),
				codegen.Int("inner", p.Inner),
				codegen.Int("whole", p.Length),
				codegen.Float("sign", sign),
			},
		}
	}
	return codegen.Variants{Count: len(choices), Variant: variant, Work: work, Shape: []int{columns, p.length}}
}
