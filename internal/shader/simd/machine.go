package simd

import "example.com/weft/internal/shader/flat"

// machine builds one function of the second flat stage.
type machine struct {
	*flat.Builder
	// parameters and scratch are the addresses of those blocks.
	parameters, scratch *flat.Value
}

const (
	wordBytes = 4
	wideBytes = wordBytes * Lanes
)

func newMachine() machine {
	b := flat.NewBuilder()
	return machine{b, b.Parameter(flat.Int, false), b.Parameter(flat.Int, false)}
}

func (m machine) plus(x *flat.Value, n int) *flat.Value {
	return m.Op(flat.Add, x, m.Const(flat.Int, x.Wide, uint32(n)))
}

func (m machine) times(x *flat.Value, n int) *flat.Value {
	return m.Op(flat.Mul, x, m.Const(flat.Int, x.Wide, uint32(n)))
}

func (m machine) splat(x *flat.Value) *flat.Value {
	if x.Op == flat.Const {
		return m.Const(x.Kind, true, x.Bits)
	}
	return m.Pure(flat.Value{Op: flat.Splat, Kind: x.Kind, Wide: true, Args: []*flat.Value{x}})
}

// steps has first in its first lane, and stride more in each next one.
func (m machine) steps(first *flat.Value, stride uint32) *flat.Value {
	if stride == 0 {
		return m.splat(first)
	}
	return m.Op(flat.Add, m.splat(first), m.pack(func(lane int) *flat.Value { return m.Int(lane * int(stride)) }))
}

func (m machine) extract(x *flat.Value, lane int) *flat.Value {
	switch x.Op {
	case flat.Const:
		return m.Const(x.Kind, false, x.Bits)
	case flat.Splat:
		return x.Args[0]
	case flat.Pack:
		return x.Args[lane]
	default:
		return m.Pure(flat.Value{Op: flat.Extract, Kind: x.Kind, Lane: uint8(lane), Args: []*flat.Value{x}})
	}
}

func byLane(value func(lane int) *flat.Value) []*flat.Value {
	return []*flat.Value{value(0), value(1), value(2), value(3)}
}

func (m machine) apart(x *flat.Value) []*flat.Value {
	return byLane(func(lane int) *flat.Value { return m.extract(x, lane) })
}

func (m machine) pack(value func(lane int) *flat.Value) *flat.Value {
	lanes := byLane(value)
	return m.Pure(flat.Value{Op: flat.Pack, Kind: lanes[0].Kind, Wide: true, Args: lanes})
}

// shuffle takes its sources as hexadecimal digits, with the first lane's last. Those from 4 up are y's.
func (m machine) shuffle(x, y *flat.Value, sources uint32) *flat.Value {
	return m.Pure(flat.Value{Op: flat.Shuffle, Kind: x.Kind, Wide: true, Bits: sources, Args: []*flat.Value{x, y}})
}

// test is Any or All of a mask.
func (m machine) test(op flat.Op, mask *flat.Value) *flat.Value {
	if mask.Op == flat.Const {
		return m.extract(mask, 0)
	}
	return m.Pure(flat.Value{Op: op, Kind: flat.Bool, Args: []*flat.Value{mask}})
}

func (m machine) bitmask(mask *flat.Value) *flat.Value {
	if mask.Is(1) {
		return m.Int(1<<Lanes - 1)
	}
	return m.Pure(flat.Value{Op: flat.Bitmask, Kind: flat.Int, Args: []*flat.Value{mask}})
}

// eachActive adds what build does for each lane whose bit is set.
func (m machine) eachActive(bitmask *flat.Value, build func(lane int)) {
	for lane := range Lanes {
		m.If(m.Op(flat.Ne, m.Op(flat.And, bitmask, m.Int(1<<lane)), m.Int(0)), func() { build(lane) }, nil)
	}
}

func reading(kind flat.Kind, wide bool, address *flat.Value, offset int) flat.Value {
	return flat.Value{Op: flat.Read, Kind: kind, Wide: wide, Width: wordBytes, Bits: uint32(offset), Args: []*flat.Value{address}}
}

func (m machine) word(address *flat.Value, offset int) *flat.Value {
	return m.Emit(reading(flat.Int, false, address, offset))
}

func (m machine) parameter(offset int) *flat.Value {
	return m.Pure(reading(flat.Int, false, m.parameters, offset))
}

func (m machine) write(address *flat.Value, offset int, value *flat.Value) {
	m.Emit(flat.Value{Op: flat.Write, Width: wordBytes, Bits: uint32(offset), Args: []*flat.Value{address, value}})
}

// longestUnrolledZero is in bytes. Engines leave their compiled code to fill memory, which takes a while.
const longestUnrolledZero = 512

// zero clears whole wide values.
func (m machine) zero(address *flat.Value, offset, size int) {
	if size > longestUnrolledZero {
		m.Emit(flat.Value{Op: flat.Zero, Args: []*flat.Value{m.plus(address, offset), m.Int(size)}})
		return
	}
	for at := 0; at < size; at += wideBytes {
		m.write(address, offset+at, m.Const(flat.Int, true, 0))
	}
}

// call calls a function of the module, which takes the two addresses ahead of args.
func (m machine) call(function int, result flat.Kind, args ...*flat.Value) *flat.Value {
	args = append([]*flat.Value{m.parameters, m.scratch}, args...)
	return m.Emit(flat.Value{Op: flat.Call, Kind: result, Bits: uint32(function), Args: args})
}
