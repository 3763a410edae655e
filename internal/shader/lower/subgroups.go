package lower

import (
	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/typed"
)

func (l *lowerer) ballot(vote *flat.Value) *flat.Value {
	return l.Emit(flat.Value{Op: flat.Ballot, Kind: flat.Int, Args: []*flat.Value{vote}})
}

func (l *lowerer) fromLane(x, lane *flat.Value) *flat.Value {
	return l.Pure(flat.Value{Op: flat.FromLane, Kind: x.Kind, Args: []*flat.Value{x, l.mask(lane, SubgroupSize-1)}})
}

// subgroupFunction returns nil for a name that it does not know. A subgroup is also a quad.
func (l *lowerer) subgroupFunction(name string, args []typedScalars) []*flat.Value {
	active, lane := l.ballot(l.Bool(true)), l.read(flat.LaneIndex)
	first := l.Op(flat.TrailingZeros, active)
	var source *flat.Value
	switch name {
	case "subgroupElect":
		return []*flat.Value{l.Op(flat.Eq, lane, first)}
	case "subgroupBallot":
		return []*flat.Value{l.ballot(args[0].at(0)), l.Int(0), l.Int(0), l.Int(0)}
	case "subgroupAll":
		return []*flat.Value{l.Op(flat.Eq, l.ballot(args[0].at(0)), active)}
	case "subgroupAny":
		return []*flat.Value{l.Op(flat.Ne, l.ballot(args[0].at(0)), l.Int(0))}
	case "subgroupBroadcastFirst":
		source = first
	case "subgroupBroadcast", "subgroupShuffle", "quadBroadcast":
		source = args[1].at(0)
	case "subgroupShuffleXor":
		source = l.Op(flat.Xor, lane, args[1].at(0))
	case "subgroupShuffleUp":
		source = l.Op(flat.Sub, lane, args[1].at(0))
	case "subgroupShuffleDown":
		source = l.Op(flat.Add, lane, args[1].at(0))
	case "quadSwapX":
		source = l.Op(flat.Xor, lane, l.Int(1))
	case "quadSwapY":
		source = l.Op(flat.Xor, lane, l.Int(2))
	case "quadSwapDiagonal":
		source = l.Op(flat.Xor, lane, l.Int(3))
	default:
		return l.subgroupTotal(name, args[0], active)
	}
	return each(len(args[0].scalars), func(i int) *flat.Value { return l.fromLane(args[0].at(i), source) })
}

// subgroupTotal computes the reductions and the scans.
func (l *lowerer) subgroupTotal(name string, x typedScalars, active *flat.Value) []*flat.Value {
	kind := x.t.Scalar()
	// empty is the total of no lanes. An operation that may take a value twice starts from any lane's.
	var empty *flat.Value
	var op flat.Op
	switch name {
	case "subgroupAdd", "subgroupInclusiveAdd", "subgroupExclusiveAdd":
		op, empty = sum.of(kind), l.convert(l.Bool(false), typed.Bool, kind)
	case "subgroupMul", "subgroupInclusiveMul", "subgroupExclusiveMul":
		op, empty = product.of(kind), l.convert(l.Bool(true), typed.Bool, kind)
	case "subgroupXor":
		op, empty = flat.Xor, l.Int(0)
	case "subgroupAnd":
		op = flat.And
	case "subgroupOr":
		op = flat.Or
	case "subgroupMin":
		op = least.of(kind)
	case "subgroupMax":
		op = greatest.of(kind)
	default:
		return nil
	}
	end := l.Int(SubgroupSize)
	switch name {
	case "subgroupInclusiveAdd", "subgroupInclusiveMul":
		end = l.Op(flat.Add, l.read(flat.LaneIndex), l.Int(1))
	case "subgroupExclusiveAdd", "subgroupExclusiveMul":
		end = l.read(flat.LaneIndex)
	}
	return each(len(x.scalars), func(i int) *flat.Value {
		total := empty
		if total == nil {
			total = l.fromLane(x.at(i), l.Op(flat.TrailingZeros, active))
		}
		for lane := range SubgroupSize {
			counts := l.Op(flat.And, l.Op(flat.Ne, l.mask(active, 1<<lane), l.Int(0)), l.Op(flat.LtU, l.Int(lane), end))
			total = l.pick(counts, l.Op(op, total, l.fromLane(x.at(i), l.Int(lane))), total)
		}
		return total
	})
}
