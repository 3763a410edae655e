package flat

// Op says what an instruction does.
type Op uint8

// Arithmetic, at both stages. A shift takes its count modulo 32, and a divisor must not be 0.
const (
	Const Op = iota // n
	Add
	Sub
	Mul
	DivU
	RemU
	And // And, Or and Xor take Bools too.
	Or
	Xor
	Shl
	ShrU
	ShrS
	MinU
	MinS
	MaxU
	MaxS
	LeadingZeros
	TrailingZeros
	Ones
	FAdd
	FSub
	FMul
	FDiv
	FMin // The first argument, unless the second is less.
	FMax
	FNeg
	FAbs
	Sqrt
	Floor
	Ceil
	Trunc
	Nearest
	Eq
	Ne
	LtU
	LtS
	LeU
	LeS
	FEq
	FNe
	FLt
	FLe
	FloatOfS
	FloatOfU
	SOfFloat // These two saturate.
	UOfFloat
	AsFloat
	AsInt
	Select // condition, if true, if false

	// Control, at both stages.

	Declare // Starts a Local's life, with a value.
	Set
	Get
	If
	Block
	Loop // Repeats its Body until an Exit leaves a Block around it.
	Exit

	// The first stage's own.

	Input         // The [InputName] n.
	BufferSize    // The bytes that are bound at buffer n.
	BufferPadding // How many of those lie past its data.
	Load          // offset
	Store         // offset, value
	Atomic        // offset, value, and for CompareExchange what is expected; n is the [AtomicOp].
	Clear         // Starts the life of a private memory, and zeroes n bytes of it.
	Barrier       // n is the [Space] whose accesses it orders.
	Ballot        // A bit for each lane that runs this and whose argument is true.
	FromLane      // value, lane
	Record        // Reports its arguments, as the checker's site n.
	Watch         // offset; notes an access at the checker's site n, and reports a race.

	// The second stage's own.

	Parameter // The function's nth.
	Splat
	Extract
	Pack    // four scalars
	Shuffle // Lane i is lane n>>(4*i)&7 of the two arguments.
	Swizzle // value, the byte to take for each byte
	MulHigh // The upper half of an unsigned product of wide values.
	Any
	All
	Bitmask
	Read // address; n is added to it, here and below.
	ReadSplat
	Gather    // four addresses
	Write     // address, value
	WriteLane // address, value
	Exchange  // address, what is expected if anything, value; does [AtomicOp] n at once for all threads.
	Zero      // address, length
	Call      // The module's function n.
	Return
)

// InputName names a built-in value from which all others follow.
type InputName uint32

// The inputs. The last two are each the first of three axes.
const (
	LocalIndex InputName = 0
	LaneIndex  InputName = 1
	GroupID    InputName = 2
	GridSize   InputName = 5
)

// AtomicOp says what an Atomic does. Each gives the old value.
type AtomicOp uint32

// The atomic operations.
const (
	AtomicLoad AtomicOp = iota
	AtomicAdd
	AtomicSub
	AtomicAnd
	AtomicOr
	AtomicXor
	AtomicExchange
	AtomicCompareExchange
	AtomicMinU
	AtomicMinS
	AtomicMaxU
	AtomicMaxS
)

// IsArithmetic reports whether the operation works lane by lane on its arguments alone.
func (op Op) IsArithmetic() bool { return op <= Select }

// HasEffect reports whether an instruction matters even if its result is not used.
func (op Op) HasEffect() bool {
	switch op {
	case Loop, Exit, Store, Atomic, Clear, Barrier, Record, Watch, Write, WriteLane, Exchange, Zero, Call, Return:
		return true
	default:
		return false
	}
}

func (op Op) onlyComputes() bool { return op.IsArithmetic() || op >= Splat && op <= Bitmask }

// Branches reports whether the next instruction may be skipped.
func (op Op) Branches() bool {
	return op == If || op == Block || op == Loop || op == Exit || op == Return
}

func (op Op) commutes() bool {
	switch op {
	case Add, Mul, And, Or, Xor, MinU, MinS, MaxU, MaxS, Eq, Ne:
		return true
	default:
		return false
	}
}

func resultKind(op Op, args []*Value) Kind {
	switch op {
	case Eq, Ne, LtU, LtS, LeU, LeS, FEq, FNe, FLt, FLe:
		return Bool
	case FloatOfS, FloatOfU, AsFloat:
		return Float
	case SOfFloat, UOfFloat, AsInt:
		return Int
	case Select:
		return args[1].Kind
	default:
		return args[0].Kind
	}
}
