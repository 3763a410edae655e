package primitive

import (
	_ "embed"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// This file writes the part of fourier.wgsl that depends on the radices.

//go:embed fourier_stage.wgsl
var fourierStageText string

func unsignedText(n int) string { return strconv.Itoa(n) + "u" }

func floatText(x float64) string { return strconv.FormatFloat(x, 'f', 10, 64) }

// fourierStage has the blanks of fourier_stage.wgsl.
type fourierStage struct {
	name                 string
	radix, before, after int
	// across says whether neighbouring threads take neighbouring columns.
	across string
	// source gives the m-th point, work changes all the points x, and sink takes the m-th.
	source, work, sink string
}

// stageOf returns the i-th stage, as one that leaves workgroup memory as it is.
func stageOf(name string, radices []int, i int) fourierStage {
	return fourierStage{
		name: name + strconv.Itoa(i), radix: radices[i], before: ir.Product(radices[:i]), after: ir.Product(radices[i+1:]),
		across: "STORES_ACROSS", source: "points[spot(at)]", sink: "points[spot(at)] = x[m]",
	}
}

// writeStages defines stages and place. Those decimate in frequency. The last stores its results, unless they
// are to be repacked from workgroup memory.
func (p fourierPass) writeStages(k *codegen.Kernel, radices []int) {
	var stages []fourierStage
	place := "0u"
	for i, radix := range radices {
		s, step := stageOf("Down", radices, i), "FIRST_STEP"
		if slices.Index(radices, radix) == i {
			writeButterfly(k, radix)
		}
		if i == 0 {
			s.source, s.across = "fetch(column, n + m * after)", "LOADS_ACROSS"
		} else {
			step = unsignedText(s.after)
		}
		s.work = butterflyCall(radix)
		if s.after > 1 {
			s.work += writeTurns(k, s.name, radix, radix*s.after, "0u", "n")
		}
		stages = append(stages, s)
		place += " + k / " + unsignedText(s.before) + " % " + unsignedText(radix) + " * " + step
	}
	last := &stages[len(stages)-1]
	if p.rest > 1 {
		// These turns are for the next pass.
		last.work += writeTurns(k, last.name, last.radix, p.length*p.rest, "low * column.rest", "before * column.rest")
	}
	if p.convolves {
		stages = p.appendWayBack(k, stages, radices)
	} else if !p.packed || !p.givesHalf() {
		last.sink = "put(column, low + m * before, x[m])"
	}

	calls := make([]string, len(stages))
	for i, s := range stages {
		k.Write(fourierStageText, s.name, unsignedText(s.radix), unsignedText(s.before), unsignedText(s.after), s.across, s.source, s.sink, s.work)
		calls[i] = "stage" + s.name + "(first, local);\n"
	}
	k.Write("fn stages(first: u32, local: u32) {\n$0}\nfn place(k: u32) -> u32 { return $1; }\n", strings.Join(calls, "workgroupBarrier();\n"), place)
}

// appendWayBack multiplies the terms where they are, and transforms them again. A transform's matrix is symmetric, so
// the same steps in the opposite order take their input from those places, and give their results in order.
func (p fourierPass) appendWayBack(k *codegen.Kernel, stages []fourierStage, radices []int) []fourierStage {
	middle := &stages[len(stages)-1]
	middle.work += "\nfor (var m = 0u; m < " + unsignedText(middle.radix) + "; m++) { // unroll\n" +
		"x[m] = filtered(column, low + m * before, x[m]);\n}\n" + butterflyCall(middle.radix)
	for i := len(radices) - 2; i >= 0; i-- {
		s := stageOf("Up", radices, i)
		s.work = writeTurns(k, s.name, s.radix, s.radix*s.after, "0u", "n") + butterflyCall(s.radix)
		stages = append(stages, s)
	}
	last := &stages[len(stages)-1]
	last.across, last.sink = "HAS_INNER", "put(column, n + m * after, x[m])"
	if p.done > 1 {
		last.work += writeTurns(k, "Out", last.radix, p.points(), "n * column.done", "after * column.done")
	}
	return stages
}

func butterflyCall(radix int) string { return "butterfly" + strconv.Itoa(radix) + "(&x);" }

// writeButterfly defines a function that transforms radix points.
func writeButterfly(k *codegen.Kernel, radix int) {
	k.Write("fn butterfly$0(x: ptr<function, array<vec2f, $0>>) {\n", strconv.Itoa(radix))
	points := make([]string, radix)
	for m := range points {
		points[m] = k.Let("(*x)[$0]", unsignedText(m))
	}
	for m, term := range writeTransform(k, points) {
		k.Write("(*x)[$0] = $1;\n", unsignedText(m), term)
	}
	k.Write("}\n")
}

// writeTurns defines a function that multiplies point m by exp(-2πi (first + m * step) / period), and returns its call.
func writeTurns(k *codegen.Kernel, name string, radix, period int, first, step string) string {
	k.Write("fn turn$0(x: ptr<function, array<vec2f, $1>>, first: u32, step: u32) {\n", name, unsignedText(radix))
	factors, roots := make([]string, radix), make([]string, radix)
	for m := range radix {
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
		k.Write("(*x)[$0] = times((*x)[$0], $1);\n", unsignedText(m), factors[m])
	}
	k.Write("}\n")
	return "turn" + name + "(&x, " + first + ", " + step + ");"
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
