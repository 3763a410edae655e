package flat

// identity is equal for pure instructions that give the same value.
type identity struct {
	op          Op
	kind        Kind
	lane, width uint8
	wide        bool
	bits        uint32
	args        [4]int32
}

func identityOf(v *Value) identity {
	key := identity{op: v.Op, kind: v.Kind, lane: v.Lane, width: v.Width, wide: v.Wide, bits: v.Bits}
	if v.Access != nil {
		// A load has one argument.
		memory := v.Access.Memory
		key.bits = uint32(v.Access.Offset + v.Access.Component)
		key.args[1], key.args[2], key.args[3] = int32(memory.Space), int32(memory.Index), int32(memory.Start)
	}
	for i, arg := range v.Args {
		key.args[i] = int32(arg.ID) + 1
	}
	return key
}

func (key *identity) hash() uint64 {
	const oddMixer = 0x9e3779b97f4a7c15
	hash := uint64(key.op) | uint64(key.kind)<<8 | uint64(key.lane)<<16 | uint64(key.bits)<<32
	if key.wide {
		hash |= 1 << 24
	}
	for _, arg := range key.args {
		hash = hash*oddMixer + uint64(arg)
	}
	return hash
}
