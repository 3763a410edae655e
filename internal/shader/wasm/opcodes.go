package wasm

import "example.com/weft/internal/shader/flat"

// opcode is an instruction's number, with its prefix, if it has one, in the third byte.
type opcode uint32

const (
	miscellaneous opcode = 0xfc << 16
	vector        opcode = 0xfd << 16
	atomic        opcode = 0xfe << 16
)

const (
	opUnreachable opcode = 0x00
	opBlock       opcode = 0x02
	opLoop        opcode = 0x03
	opIf          opcode = 0x04
	opElse        opcode = 0x05
	opEnd         opcode = 0x0b
	opBranch      opcode = 0x0c
	opBranchIf    opcode = 0x0d
	opReturn      opcode = 0x0f
	opCall        opcode = 0x10
	opDrop        opcode = 0x1a
	opSelect      opcode = 0x1b
	localGet      opcode = 0x20
	localSet      opcode = 0x21
	i32Load       opcode = 0x28
	f32Load       opcode = 0x2a
	i32Load8      opcode = 0x2d
	i32Load16     opcode = 0x2f
	i32Store      opcode = 0x36
	f32Store      opcode = 0x38
	i32Store16    opcode = 0x3b
	i32Const      opcode = 0x41
	f32Const      opcode = 0x43
	i32IsZero     opcode = 0x45

	memoryFill = miscellaneous | 0x0b

	v128Load          = vector
	v128Load32Splat   = vector | 0x09
	v128Store         = vector | 0x0b
	v128Const         = vector | 0x0c
	i8x16Shuffle      = vector | 0x0d
	i32x4Splat        = vector | 0x11
	f32x4Splat        = vector | 0x13
	i32x4ExtractLane  = vector | 0x1b
	i32x4ReplaceLane  = vector | 0x1c
	f32x4ExtractLane  = vector | 0x1f
	f32x4ReplaceLane  = vector | 0x20
	v128AndNot        = vector | 0x4f
	v128BitSelect     = vector | 0x52
	v128Load16Lane    = vector | 0x55
	v128Load32Lane    = vector | 0x56
	v128Store16Lane   = vector | 0x59
	v128Store32Lane   = vector | 0x5a
	v128Load32Zero    = vector | 0x5c
	i32x4Bitmask      = vector | 0xa4
	i64x2MultiplyLow  = vector | 0xde
	i64x2MultiplyHigh = vector | 0xdf

	noResult = 0x40
)

// forms are the instructions for an operation's scalar and wide values. A wide shift's count is a scalar.
type forms struct{ scalar, wide opcode }

var arithmetic = [...]forms{
	flat.Add:           {0x6a, vector | 0xae},
	flat.Sub:           {0x6b, vector | 0xb1},
	flat.Mul:           {0x6c, vector | 0xb5},
	flat.DivU:          {scalar: 0x6e},
	flat.RemU:          {scalar: 0x70},
	flat.And:           {0x71, vector | 0x4e},
	flat.Or:            {0x72, vector | 0x50},
	flat.Xor:           {0x73, vector | 0x51},
	flat.Shl:           {0x74, vector | 0xab},
	flat.ShrS:          {0x75, vector | 0xac},
	flat.ShrU:          {0x76, vector | 0xad},
	flat.MinS:          {wide: vector | 0xb6},
	flat.MinU:          {wide: vector | 0xb7},
	flat.MaxS:          {wide: vector | 0xb8},
	flat.MaxU:          {wide: vector | 0xb9},
	flat.LeadingZeros:  {scalar: 0x67},
	flat.TrailingZeros: {scalar: 0x68},
	flat.Ones:          {scalar: 0x69},
	flat.FAbs:          {0x8b, vector | 0xe0},
	flat.FNeg:          {0x8c, vector | 0xe1},
	flat.Ceil:          {0x8d, vector | 0x67},
	flat.Floor:         {0x8e, vector | 0x68},
	flat.Trunc:         {0x8f, vector | 0x69},
	flat.Nearest:       {0x90, vector | 0x6a},
	flat.Sqrt:          {0x91, vector | 0xe3},
	flat.FAdd:          {0x92, vector | 0xe4},
	flat.FSub:          {0x93, vector | 0xe5},
	flat.FMul:          {0x94, vector | 0xe6},
	flat.FDiv:          {0x95, vector | 0xe7},
	flat.FMin:          {wide: vector | 0xea},
	flat.FMax:          {wide: vector | 0xeb},
	flat.Eq:            {0x46, vector | 0x37},
	flat.Ne:            {0x47, vector | 0x38},
	flat.LtS:           {0x48, vector | 0x39},
	flat.LtU:           {0x49, vector | 0x3a},
	flat.LeS:           {0x4c, vector | 0x3d},
	flat.LeU:           {0x4d, vector | 0x3e},
	flat.FEq:           {0x5b, vector | 0x41},
	flat.FNe:           {0x5c, vector | 0x42},
	flat.FLt:           {0x5d, vector | 0x43},
	flat.FLe:           {0x5f, vector | 0x45},
	flat.FloatOfS:      {0xb2, vector | 0xfa},
	flat.FloatOfU:      {0xb3, vector | 0xfb},
	flat.SOfFloat:      {miscellaneous, vector | 0xf8},
	flat.UOfFloat:      {miscellaneous | 0x01, vector | 0xf9},
	flat.AsInt:         {scalar: 0xbc},
	flat.AsFloat:       {scalar: 0xbe},
	flat.Swizzle:       {wide: vector | 0x0e},
}

// HasWideForm reports whether WebAssembly can do an arithmetic operation on four lanes at once.
func HasWideForm(op flat.Op) bool {
	return op == flat.Select || op == flat.AsInt || op == flat.AsFloat || arithmetic[op].wide != 0
}

var atomics = [...]opcode{
	flat.AtomicLoad:            atomic | 0x10,
	flat.AtomicAdd:             atomic | 0x1e,
	flat.AtomicSub:             atomic | 0x25,
	flat.AtomicExchange:        atomic | 0x41,
	flat.AtomicCompareExchange: atomic | 0x48,
}
