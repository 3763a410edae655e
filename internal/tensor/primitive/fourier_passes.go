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
	maxRadix = 16
	// maxGroupPoints is the most points that a workgroup holds, if the device has room.
	maxGroupPoints = 4096
	pointBytes     = 8
)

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
	room := min(b.Target.WorkgroupBytes/pointBytes/16*16, maxGroupPoints)
	pass := fourierPass{fourier: p, room: room, done: 1, rest: 1}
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
	// room is how many points a workgroup can hold.
	room int
}

func (p fourierPass) lower(b *codegen.Builder, x *codegen.Value, result *codegen.Result) {
	k := b.NewKernel()
	realEnd := p.real && !p.packed
	takesHalf, givesHalf := p.real && p.inverse && p.done == 1, p.real && !p.inverse && p.rest == 1
	in := codegen.Dims{p.Outer, p.length * p.rest * p.done, p.Inner}
	out := in
	if takesHalf {
		in[1] = p.bins()
	}
	if givesHalf {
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
	writeStages(k, radices, p.packed && givesHalf)

	// Rows of an odd pitch start in different banks. fourier.wgsl shuffles the others.
	pitch := p.length
	if pitch%16 != 0 {
		pitch |= 1
	}
	sign := 1.0
	if p.inverse {
		sign = -1
	}
	columns, butterflies := p.Outer*p.rest*p.done*p.Inner, p.length/slices.Max(radices)
	choices := []int{b.Target.Threads / 2, b.Target.Threads, b.Target.Threads / 4}
	if p.rest*p.done*p.Inner > 1 || butterflies > choices[0] {
		choices[0], choices[1] = choices[1], choices[0]
	}
	variant := func(i int) codegen.Variant {
		threads := choices[i]
		taken := max(min(threads/butterflies, p.room/pitch), 1)
		return codegen.Variant{
			Templates: []*codegen.Template{fourierTemplate},
			Threads:   threads,
			Groups:    [3]int{codegen.CeilDiv(columns, taken), 1, 1},
			Defines: []codegen.Parameter{
				codegen.Int("LENGTH", p.length),
				codegen.Int("COLUMNS", taken),
				codegen.Int("PITCH", pitch),
				codegen.Flag("HAS_REST", p.rest > 1),
				codegen.Flag("HAS_DONE", p.done > 1),
				codegen.Flag("HAS_INNER", p.Inner > 1),
				codegen.Flag("PACKED", p.packed),
				codegen.Flag("TAKES_HALF", takesHalf),
				codegen.Flag("GIVES_HALF", givesHalf),
			},
			Sizes: []codegen.Parameter{
				codegen.Int("columns", columns),
				codegen.Int("rest", p.rest),
				codegen.Int("done", p.done),
				codegen.Int("inner", p.Inner),
				codegen.Int("whole", p.Length),
				codegen.Float("sign", sign),
			},
		}
	}
	k.LaunchBest(codegen.Variants{Count: len(choices), Variant: variant, Work: x.Size, Shape: []int{columns, p.length}})
}
