package primitive

import (
	_ "embed"
	"slices"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed fourier.wgsl
var fourierText string

var (
	fourierTemplate    = &codegen.Template{Name: "fft", Text: fourierText}
	convolvingTemplate = &codegen.Template{Name: "fft convolution", Text: fourierText}
)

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
	fusion := codegen.Fusion{Before: 48, After: 32, Inputs: codegen.Moved}
	if _, small := primesOf(p.Length); !small {
		fusion.Bindings = 2
	}
	return fusion, true
}

func (p *fourier) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	x, result := v.Inputs[0], results[0]
	switch _, small := primesOf(p.Length); {
	case !small:
		p.lowerByConvolution(b, x, result)
	case p.real && p.Inner == 1 && p.Length%2 == 0 && p.Length/2 <= min(roomForPoints(b.Target), maxGroupPoints):
		lowerPasses(b, []fourierPass{{fourier: p, length: p.Length / 2, done: 1, rest: 1, packed: true}}, x, result)
	default:
		lowerPasses(b, p.passes(b.Target, p.Length), x, result)
	}
}

// passes divides a transform of some points into those that fit a workgroup.
func (p *fourier) passes(target *codegen.Target, points int) (passes []fourierPass) {
	// Where a signal's points lie apart, a workgroup needs room for neighbouring signals, to read whole lines of memory.
	room, lengths := min(roomForPoints(target), maxGroupPoints), []int{points}
	if points*min(p.Inner, 4) > room {
		lengths = evenFactors(points, room/8)
	}
	done := 1
	for _, length := range lengths {
		passes = append(passes, fourierPass{fourier: p, length: length, done: done, rest: points / done / length})
		done *= length
	}
	return passes
}

func lowerPasses(b *codegen.Builder, passes []fourierPass, x *codegen.Value, result *codegen.Result) {
	for i, pass := range passes {
		pass.isFirst, pass.isLast = i == 0, i == len(passes)-1
		stored := result
		if !pass.isLast {
			stored = codegen.Into(b.NewValue(ir.F32, pass.Outer, pass.points(), pass.Inner, 2))
		}
		pass.lower(b, x, stored)
		x = stored.Out
	}
}

// fourierPass is one run of fourier.wgsl, which explains its sizes.
type fourierPass struct {
	*fourier
	length, rest, done int
	isFirst, isLast    bool
	// packed is set if a real signal is seen as half as many complex numbers.
	packed bool
	// tables is nil unless the transform is by convolution, and convolves is then set for the middle pass.
	tables    *chirpTables
	convolves bool
}

func (p fourierPass) points() int { return p.length * p.rest * p.done }

// takesHalf and givesHalf report whether the pass's input, or its output, is half of a real signal's spectrum.
func (p fourierPass) takesHalf() bool { return p.real && p.inverse && p.isFirst }
func (p fourierPass) givesHalf() bool { return p.real && !p.inverse && p.isLast }

// sign is -1 at an end of an inverse transform.
func (p fourierPass) sign(isEnd bool) float64 {
	if p.inverse && isEnd {
		return -1
	}
	return 1
}

func (p fourierPass) lower(b *codegen.Builder, x *codegen.Value, result *codegen.Result) {
	k := b.NewKernel()
	realEnd := p.real && !p.packed
	in := codegen.Dims{p.Outer, p.points(), p.Inner}
	out := in
	if p.isFirst {
		in[1] = min(in[1], p.Length)
	}
	if p.isLast {
		out[1] = min(out[1], p.Length)
	}
	if p.takesHalf() {
		in[1] = p.bins()
	}
	if p.givesHalf() {
		out[1] = p.bins()
	}
	if realEnd && !p.inverse && p.isFirst {
		k.Loader("loadReal", x, in)
		k.Write("fn load(i: u32, j: u32, k: u32) -> vec2f { return vec2f(loadReal(i, j, k), 0.0); }\n")
	} else {
		k.PairLoader("load", x, in)
	}
	if realEnd && p.inverse && p.isLast {
		k.Storer("storeReal", ir.F32, result, out)
		k.Write("fn store(i: u32, j: u32, k: u32, point: vec2f) { storeReal(i, j, k, point.x); }\n")
	} else {
		k.PairStorer("store", result, out)
	}
	p.writeTables(k)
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
	columns, butterflies := p.Outer*p.rest*p.done*p.Inner, p.length/slices.Max(radices)
	choices := []int{target.Threads / 2, target.Threads, target.Threads / 4}
	across := p.rest*p.done*p.Inner > 1
	if across && choices[0] < 8*butterflies || choices[0] < butterflies {
		// The smaller workgroup would not hold one column, or eight where they lie side by side.
		choices[0], choices[1] = choices[1], choices[0]
	}
	template := fourierTemplate
	if p.convolves {
		template = convolvingTemplate
	}
	variant := func(i int) codegen.Variant {
		threads := choices[i]
		taken := max(min(threads/butterflies, room/pitch), 1)
		if across {
			// A power of two takes whole lines of memory.
			taken = 1 << (codegen.CeilLog(taken+1) - 1)
		}
		return codegen.Variant{
			Templates: []*codegen.Template{template},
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
				codegen.Flag("CHIRPS_INPUT", p.tables != nil && p.isFirst),
				codegen.Flag("CONVOLVES", p.convolves),
				codegen.Flag("CHIRPS_OUTPUT", p.tables != nil && p.isLast),
			},
			Sizes: []codegen.Parameter{
				codegen.Int("columns", columns),
				codegen.Int("inner", p.Inner),
				codegen.Int("whole", p.Length),
				codegen.Float("inputSign", p.sign(p.isFirst)),
				codegen.Float("outputSign", p.sign(p.isLast)),
			},
		}
	}
	return codegen.Variants{Count: len(choices), Variant: variant, Work: work, Shape: []int{columns, p.length}}
}
