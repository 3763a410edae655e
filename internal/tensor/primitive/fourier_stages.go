package primitive

import (
	_ "embed"
	"math"
	"strconv"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// This file writes the part of fourier.wgsl that depends on the radices.

//go:embed fourier_stage.wgsl
var fourierStageText string

func unsignedText(n int) string { return strconv.Itoa(n) + "u" }

func floatText(x float64) string { return strconv.FormatFloat(x, 'f', 10, 64) }

// writeStages defines stages and place. The last stage stores its results, unless they are to be repacked
// from workgroup memory.
func (p fourierPass) writeStages(k *codegen.Kernel, radices []int) {
	keep := p.packed && p.givesHalf()
	calls, place := "", "0u"
	for i, radix := range radices {
		name, before, after := strconv.Itoa(i), ir.Product(radices[:i]), ir.Product(radices[i+1:])
		source, sink, across := "points[spot(at)]", "points[spot(at)] = x[m]", "STORES_ACROSS"
		step, period := unsignedText(after), radix*after
		if i == 0 {
			source, across, step = "fetch(column, n + m * after)", "LOADS_ACROSS", "FIRST_STEP"
		} else {
			calls += "workgroupBarrier();\n"
		}
		if after == 1 && !keep {
			sink, period = "put(column, low + m * before, x[m])", p.length*p.rest
		}
		k.Write(fourierStageText, name, unsignedText(radix), unsignedText(before), unsignedText(after), across, source, sink)
		writeButterfly(k, name, radix, period, after > 1 || p.rest > 1)
		calls += "stage" + name + "(first, local);\n"
		place += " + k / " + unsignedText(before) + " % " + unsignedText(radix) + " * " + step
	}
	k.Write("fn stages(first: u32, local: u32) {\n$0}\nfn place(k: u32) -> u32 { return $1; }\n", calls, place)
}

// writeButterfly defines a function that transforms radix points. If it turns them, term m is then multiplied by
// exp(-2πi (first + m * step) / period).
func writeButterfly(k *codegen.Kernel, name string, radix, period int, turns bool) {
	k.Write("fn butterfly$0(x: ptr<function, array<vec2f, $1>>, first: u32, step: u32) {\n", name, unsignedText(radix))
	points, factors, roots := make([]string, radix), make([]string, radix), make([]string, radix)
	for m := range points {
		points[m] = k.Let("(*x)[$0]", unsignedText(m))
	}
	for m, term := range writeTransform(k, points) {
		if turns {
			// A product is cheaper than a root, and a few of them lose little.
			lowBit := m & -m
			switch m {
			case 0:
				factors[m] = k.Let("rootOfUnity(first, $0)", unsignedText(period))
			case lowBit:
				roots[m] = k.Let("rootOfUnity($0 * step, $1)", unsignedText(m), unsignedText(period))
				fallthrough
			default:
				factors[m] = k.Let("times($0, $1)", factors[m-lowBit], roots[lowBit])
			}
			term = k.Let("times($0, $1)", term, factors[m])
		}
		k.Write("(*x)[$0] = $1;\n", unsignedText(m), term)
	}
	k.Write("}\n")
}

// writeTransform writes the transform of some named points, and returns the names of its terms.
func writeTransform(k *codegen.Kernel, points []string) []string {
	count := len(points)
	primes, _ := primesOf(count)
	switch {
	case count == 1:
		return points
	case count == 2:
		return []string{k.Let("$0 + $1", points...), k.Let("$0 - $1", points...)}
	case len(primes) == 1:
		return writeOddTransform(k, points)
	}
	// The points are a matrix, which is transformed down its columns, turned, and transformed along its rows.
	rows, columns := primes[0], count/primes[0]
	matrix, terms := make([]string, count), make([]string, count)
	for column := range columns {
		var line []string
		for row := range rows {
			line = append(line, points[row*columns+column])
		}
		for row, point := range writeTransform(k, line) {
			matrix[row*columns+column] = writeTurn(k, point, row*column, count)
		}
	}
	for row := range rows {
		for column, term := range writeTransform(k, matrix[row*columns:][:columns]) {
			terms[column*rows+row] = term
		}
	}
	return terms
}

// writeTurn multiplies a point by exp(-2πi steps / count).
func writeTurn(k *codegen.Kernel, point string, steps, count int) string {
	switch 4 * steps {
	case 0:
		return point
	case count:
		return k.Let("overI($0)", point)
	}
	cos, sin := circleText(steps, count)
	return k.Let("$0 * $1 + overI($0) * $2", point, cos, sin)
}

func circleText(steps, count int) (cos, sin string) {
	s, c := math.Sincos(2 * math.Pi * float64(steps) / float64(count))
	return floatText(c), floatText(s)
}

// writeOddTransform pairs each point with its mirror image, and each term too, which saves most of the products.
func writeOddTransform(k *codegen.Kernel, points []string) []string {
	count := len(points)
	sums, differences, terms := make([]string, count), make([]string, count), make([]string, count)
	terms[0] = points[0]
	for j := 1; 2*j < count; j++ {
		sums[j], differences[j] = k.Let("$0 + $1", points[j], points[count-j]), k.Let("overI($0 - $1)", points[j], points[count-j])
		terms[0] += " + " + sums[j]
	}
	terms[0] = k.Let(terms[0])
	for m := 1; 2*m < count; m++ {
		even, odd := points[0], ""
		for j := 1; 2*j < count; j++ {
			cos, sin := circleText(j*m, count)
			even, odd = even+" + "+sums[j]+" * "+cos, odd+" + "+differences[j]+" * "+sin
		}
		even, odd = k.Let(even), k.Let(odd[len(" + "):])
		terms[m], terms[count-m] = k.Let("$0 + $1", even, odd), k.Let("$0 - $1", even, odd)
	}
	return terms
}
