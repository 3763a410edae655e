package lower

import (
	"slices"

	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/typed"
)

// vectorFunction computes the functions that take or give several components together. For any other name it returns nil.
func (l *lowerer) vectorFunction(name string, args []typedScalars) []*flat.Value {
	x, size := args[0].scalars, len(args[0].scalars)
	switch name {
	case "all":
		return []*flat.Value{l.reduce(flat.And, x)}
	case "any":
		return []*flat.Value{l.reduce(flat.Or, x)}
	case "dot":
		return []*flat.Value{l.dot(args[0].t.Scalar(), x, args[1].scalars)}
	case "length":
		return []*flat.Value{l.norm(x)}
	case "distance":
		return []*flat.Value{l.norm(l.zip(flat.FSub, x, args[1].scalars))}
	case "normalize":
		return each(size, func(i int) *flat.Value { return l.div(x[i], l.norm(x)) })
	case "cross":
		y := args[1].scalars
		return each(size, func(i int) *flat.Value {
			return l.sub(l.mul(x[(i+1)%3], y[(i+2)%3]), l.mul(x[(i+2)%3], y[(i+1)%3]))
		})
	case "faceForward":
		facing := l.below(l.dot(typed.F32, args[1].scalars, args[2].scalars), 0)
		return each(size, func(i int) *flat.Value { return l.pick(facing, x[i], l.Op(flat.FNeg, x[i])) })
	case "reflect":
		normal := args[1].scalars
		twice := l.scale(l.dot(typed.F32, normal, x), 2)
		return each(size, func(i int) *flat.Value { return l.sub(x[i], l.mul(twice, normal[i])) })
	case "refract":
		return l.refract(x, args[1].scalars, args[2].at(0))
	case "transpose":
		columns := args[0].t.Count
		return each(size, func(i int) *flat.Value { return x[i%columns*(size/columns)+i/columns] })
	case "determinant":
		return []*flat.Value{l.determinant(x, args[0].t.Count)}
	case "modf":
		whole := each(size, func(i int) *flat.Value { return l.Op(flat.Trunc, x[i]) })
		return append(l.zip(flat.FSub, x, whole), whole...)
	case "frexp":
		parts := make([]*flat.Value, 2*size)
		for i := range x {
			parts[i], parts[size+i] = l.frexp(x[i])
		}
		return parts
	default:
		return nil
	}
}

func (l *lowerer) norm(x []*flat.Value) *flat.Value {
	if len(x) == 1 {
		return l.Op(flat.FAbs, x[0])
	}
	return l.Op(flat.Sqrt, l.dot(typed.F32, x, x))
}

func (l *lowerer) refract(ray, normal []*flat.Value, ratio *flat.Value) []*flat.Value {
	cosine := l.dot(typed.F32, normal, ray)
	square := l.sub(l.Float(1), l.mul(l.mul(ratio, ratio), l.sub(l.Float(1), l.mul(cosine, cosine))))
	bend := l.add(l.mul(ratio, cosine), l.Op(flat.Sqrt, square))
	return each(len(ray), func(i int) *flat.Value {
		return l.pick(l.below(square, 0), l.Float(0), l.sub(l.mul(ratio, ray[i]), l.mul(bend, normal[i])))
	})
}

// determinant expands along the first column. The builder computes equal minors once.
func (l *lowerer) determinant(m []*flat.Value, side int) *flat.Value {
	if side == 1 {
		return m[0]
	}
	var total *flat.Value
	for row := range side {
		var minor []*flat.Value
		for column := range slices.Chunk(m[side:], side) {
			minor = append(append(minor, column[:row]...), column[row+1:]...)
		}
		switch term := l.mul(m[row], l.determinant(minor, side-1)); {
		case row == 0:
			total = term
		case row%2 == 0:
			total = l.add(total, term)
		default:
			total = l.sub(total, term)
		}
	}
	return total
}
