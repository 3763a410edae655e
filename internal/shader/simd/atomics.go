package simd

import "example.com/weft/internal/shader/flat"

// combiners has the operations that an atomic applies to the old value and its argument.
var combiners = [...]flat.Op{
	flat.AtomicAdd: flat.Add, flat.AtomicSub: flat.Sub, flat.AtomicAnd: flat.And, flat.AtomicOr: flat.Or, flat.AtomicXor: flat.Xor,
	flat.AtomicMinU: flat.MinU, flat.AtomicMinS: flat.MinS, flat.AtomicMaxU: flat.MaxU, flat.AtomicMaxS: flat.MaxS,
}

// atomic does one lane after another.
func (c *compiler) atomic(v *flat.Value) *flat.Value {
	addresses, op := c.writeAddresses(c.target(v)), flat.AtomicOp(v.Bits)
	return c.pack(func(lane int) *flat.Value {
		if lane >= c.kernel.Invocations {
			return c.Int(0)
		}
		var args []*flat.Value
		for _, arg := range v.Args[1:] {
			args = append(args, c.lane(arg, lane))
		}
		if c.Shared && v.Access.Memory.Space == flat.Buffer {
			return c.contended(op, addresses[lane], args)
		}
		return c.uncontended(op, addresses[lane], args)
	})
}

// uncontended is for memory that no other thread reaches.
func (m machine) uncontended(op flat.AtomicOp, address *flat.Value, args []*flat.Value) *flat.Value {
	old := m.word(address, 0)
	switch op {
	case flat.AtomicLoad:
	case flat.AtomicExchange:
		m.write(address, 0, args[0])
	case flat.AtomicCompareExchange:
		m.write(address, 0, m.Op(flat.Select, m.Op(flat.Eq, old, args[1]), args[0], old))
	default:
		m.write(address, 0, m.Op(combiners[op], old, args[0]))
	}
	return old
}

func (m machine) contended(op flat.AtomicOp, address *flat.Value, args []*flat.Value) *flat.Value {
	exchange := func(op flat.AtomicOp, args ...*flat.Value) *flat.Value {
		return m.Emit(flat.Value{Op: flat.Exchange, Kind: flat.Int, Bits: uint32(op), Args: append([]*flat.Value{address}, args...)})
	}
	if op == flat.AtomicCompareExchange {
		return exchange(op, args[1], args[0])
	}
	if op == flat.AtomicLoad || op == flat.AtomicAdd || op == flat.AtomicSub || op == flat.AtomicExchange {
		return exchange(op, args...)
	}
	// WebAssembly has no atomic least or greatest. On amd64 the bitwise ones are a loop anyway, and in
	// wazero's loop a reload may overwrite the operand before a second turn.
	seen := m.Declare(exchange(flat.AtomicLoad))
	m.Loop(nil, func(done *flat.Value) {
		old := m.Get(seen)
		wanted := m.Op(combiners[op], old, args[0])
		m.ExitIf(m.Op(flat.Eq, wanted, old), done)
		m.Set(seen, exchange(flat.AtomicCompareExchange, old, wanted))
		m.ExitIf(m.Op(flat.Eq, m.Get(seen), old), done)
	})
	return m.Get(seen)
}
