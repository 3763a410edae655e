package linalg

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// SolveTriangular is Solve for one triangle of a, or for that triangle's transpose.
func SolveTriangular(a, b *ir.Node, lower, unitDiagonal, transpose bool) *ir.Node {
	t := squares(a)
	if lower {
		t = ops.Tril(t, 0)
	} else {
		t = ops.Triu(t, 0)
	}
	if unitDiagonal {
		t = primitive.Where.Of(identity(rowsOf(t)), primitive.Int(1), t)
	}
	if transpose {
		t, lower = transposed(t), !lower
	}
	return like(forSides(t, b, triangle{upper: !lower}.solve), a, b)
}

// triangle says which part of a matrix is read. A unit diagonal is taken to be ones.
type triangle struct{ upper, unit bool }

// solve takes matrices that are zero outside the triangle, whose gradient there is therefore of no use.
func (t triangle) solve(a, b *ir.Node) *ir.Node {
	if isSmall(a) && isSmall(b) || b.Size == 0 {
		return solveSmall(smallTriangular, a, b)
	}
	constant := primitive.StopGradient(a)
	singular := primitive.LogicalNot.Of(ops.All(diagonalOf(constant), []int{-1}, false))
	x := t.substitute(constant, nanWhere(asMatrix(singular), primitive.StopGradient(b)))
	return withDerivative(x, func(x *ir.Node, input int, g *ir.Node) *ir.Node {
		return solutionGradient(x, input, triangle{upper: !t.upper}.solve(transposed(x.Inputs[1]), g))
	}, a, b)
}

// substitute solves for constants.
func (t triangle) substitute(a, b *ir.Node) *ir.Node {
	r := &routine{name: "substitute", lower: t.lower, fusion: codegen.Fusion{Before: 16, Inputs: codegen.Repeated, Bindings: 1}}
	if t.upper {
		r.name += " upper"
	}
	if t.unit {
		r.name += " unit"
	}
	return r.one(b.Type, a, b)
}

// substitutionRows is how many rows one dispatch solves. A product then takes them from the others.
const substitutionRows = 128

func (t triangle) lower(b *codegen.Builder, inputs []*codegen.Value, results []*codegen.Result) {
	a, rest, x := inputs[0], inputs[1], results[0].Out
	dims := dimsOf(rest)
	batch, rows, columns := dims[0], dims[1], dims[2]
	if rows > substitutionRows {
		rest = b.NewValue(ir.F32, batch, rows, columns)
		b.Map(inputs[1], rest)
	}
	team := powerOfTwo(rows, 1, substitutionRows)
	for done := 0; done < rows; done += substitutionRows {
		u := update{begin: done, end: min(done+substitutionRows, rows), bottom: rows}
		u.top = u.end
		if t.upper {
			u = update{begin: rows - u.end, end: rows - u.begin, bottom: rows - u.end}
		}
		k := b.NewKernel()
		k.Loader("loadTriangle", a, dimsOf(a))
		k.Loader("loadSide", rest, dims)
		k.Storer("store", ir.F32, codegen.Into(x), dims)
		k.Launch(codegen.Variant{
			Templates: []*codegen.Template{substitutionTemplate, arithmeticTemplate},
			Threads:   substitutionRows,
			Groups:    [3]int{codegen.CeilDiv(batch*codegen.CeilDiv(columns, 4), substitutionRows/team), 1, 1},
			Sizes: []codegen.Parameter{
				codegen.Int("count", batch),
				codegen.Int("columns", columns),
				codegen.Int("begin", u.begin),
				codegen.Int("end", u.end),
				codegen.Int("team", team),
				switchSize("upper", t.upper),
				switchSize("unit", t.unit),
			},
		})
		u.launch(b, rest, a, x)
	}
}
