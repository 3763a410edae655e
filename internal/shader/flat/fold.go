package flat

import (
	"math"
	"math/bits"
)

func bitOf(value bool) uint32 {
	if value {
		return 1
	}
	return 0
}

// fold returns a simpler value that equals the operation's, or nil. A constant that commutes has been put second.
func (b *Builder) fold(op Op, args []*Value) *Value {
	first, last := args[0], args[len(args)-1]
	if op == Select {
		return b.foldSelect(first, args[1], last)
	}
	if first.Op == Const && last.Op == Const {
		if result, ok := evaluate(op, first.Bits, last.Bits); ok {
			return b.Const(resultKind(op, args), first.Wide, result)
		}
	}
	switch {
	case op == AsFloat && first.Op == AsInt, op == AsInt && first.Op == AsFloat:
		return first.Args[0]
	case len(args) == 2 && last.Op == Const:
		return b.foldWithConstant(op, first, last)
	// Constants move outwards, where they join others, and end as an access's fixed offset.
	case op == Add && addsConstant(first):
		return b.Op(Add, b.Op(Add, first.Args[0], last), first.Args[1])
	case op == Add && addsConstant(last):
		return b.Op(Add, b.Op(Add, first, last.Args[0]), last.Args[1])
	}
	return nil
}

func addsConstant(v *Value) bool { return v.Op == Add && v.Args[1].Op == Const }

func (b *Builder) foldSelect(condition, ifTrue, ifFalse *Value) *Value {
	switch {
	case condition.Is(1), ifTrue == ifFalse:
		return ifTrue
	case condition.Is(0):
		return ifFalse
	case condition.Op == Xor && condition.Args[1].Is(1):
		return b.Op(Select, condition.Args[0], ifFalse, ifTrue)
	}
	return nil
}

func (b *Builder) foldWithConstant(op Op, x, c *Value) *Value {
	constant := func(n uint32) *Value { return b.Const(c.Kind, c.Wide, n) }
	n, allOnes := c.Bits, uint32(math.MaxUint32)
	if c.Kind == Bool {
		allOnes = 1
	}
	isPowerOfTwo := bits.OnesCount32(n) == 1
	switch {
	case n == 0 && (op == Add || op == Or || op == Xor || op == Shl || op == ShrU || op == ShrS),
		n == 1 && op == Mul,
		n == allOnes && op == And,
		n == math.Float32bits(1) && op == FMul:
		return x
	case n == 0 && (op == Mul || op == And), n == allOnes && op == Or:
		return c
	case op == Sub:
		return b.Op(Add, x, constant(-n))
	case op == Shl:
		return b.Op(Mul, x, constant(1<<(n%32)))
	case op == DivU && isPowerOfTwo:
		return b.Op(ShrU, x, constant(uint32(bits.TrailingZeros32(n))))
	case op == RemU && isPowerOfTwo:
		return b.Op(And, x, constant(n-1))
	case op == Mul && addsConstant(x):
		return b.Op(Add, b.Op(Mul, x.Args[0], c), constant(x.Args[1].Bits*n))
	case op == x.Op && (op == Add || op == Mul || op == And || op == Xor) && x.Args[1].Op == Const:
		return b.Op(op, x.Args[0], b.Op(op, x.Args[1], c))
	}
	return nil
}

// evaluate computes the operations that indices and conditions are made of. A unary one has x as y too.
func evaluate(op Op, x, y uint32) (result uint32, ok bool) {
	switch op {
	case Add:
		result = x + y
	case Sub:
		result = x - y
	case Mul:
		result = x * y
	case DivU:
		result = x / max(y, 1)
	case RemU:
		result = x % max(y, 1)
	case And:
		result = x & y
	case Or:
		result = x | y
	case Xor:
		result = x ^ y
	case Shl:
		result = x << (y % 32)
	case ShrU:
		result = x >> (y % 32)
	case ShrS:
		result = uint32(int32(x) >> (y % 32))
	case MinS:
		result = uint32(min(int32(x), int32(y)))
	case MaxS:
		result = uint32(max(int32(x), int32(y)))
	case MinU:
		result = min(x, y)
	case MaxU:
		result = max(x, y)
	case Eq:
		result = bitOf(x == y)
	case Ne:
		result = bitOf(x != y)
	case LtU:
		result = bitOf(x < y)
	case LeU:
		result = bitOf(x <= y)
	case LtS:
		result = bitOf(int32(x) < int32(y))
	case LeS:
		result = bitOf(int32(x) <= int32(y))
	case AsFloat, AsInt:
		result = x
	default:
		return 0, false
	}
	return result, true
}
