package lower

import "example.com/weft/internal/shader/flat"

// SubgroupSize is the number of invocations that run together.
const SubgroupSize = 4

func (l *lowerer) invocations() int {
	size := l.module.WorkgroupSize
	return size[0] * size[1] * size[2]
}

func (l *lowerer) read(name flat.InputName) *flat.Value {
	// A lone invocation then becomes scalar code.
	if name <= flat.LaneIndex && l.invocations() == 1 {
		return l.Int(0)
	}
	return l.Pure(flat.Value{Op: flat.Input, Kind: flat.Int, Bits: uint32(name)})
}

func (l *lowerer) axes(first flat.InputName) []*flat.Value {
	return []*flat.Value{l.read(first), l.read(first + 1), l.read(first + 2)}
}

func (l *lowerer) workgroupSize() []*flat.Value {
	size := l.module.WorkgroupSize
	return []*flat.Value{l.Int(size[0]), l.Int(size[1]), l.Int(size[2])}
}

// input returns the scalars of a built-in value.
func (l *lowerer) input(name string) []*flat.Value {
	var v *flat.Value
	switch name {
	case "local_invocation_id":
		return l.localID()
	case "global_invocation_id":
		return l.globalID()
	case "workgroup_id":
		return l.axes(flat.GroupID)
	case "num_workgroups":
		return l.axes(flat.GridSize)
	case "local_invocation_index":
		v = l.read(flat.LocalIndex)
	case "workgroup_index":
		v = l.linearIndex(l.axes(flat.GroupID), l.axes(flat.GridSize))
	case "global_invocation_index":
		v = l.linearIndex(l.globalID(), l.zip(flat.Mul, l.axes(flat.GridSize), l.workgroupSize()))
	case "subgroup_invocation_id":
		v = l.read(flat.LaneIndex)
	case "subgroup_size":
		v = l.Int(SubgroupSize)
	case "subgroup_id":
		v = l.Op(flat.DivU, l.read(flat.LocalIndex), l.Int(SubgroupSize))
	case "num_subgroups":
		v = l.Int((l.invocations() + SubgroupSize - 1) / SubgroupSize)
	default:
		l.refuse("the CPU device lacks the built-in value " + name)
	}
	return []*flat.Value{v}
}

func (l *lowerer) localID() []*flat.Value {
	id := make([]*flat.Value, 3)
	rest, count := l.read(flat.LocalIndex), l.invocations()
	for axis, size := range l.module.WorkgroupSize {
		if size == count {
			id[axis], rest = rest, l.Int(0)
		} else {
			id[axis], rest = l.Op(flat.RemU, rest, l.Int(size)), l.Op(flat.DivU, rest, l.Int(size))
		}
		count /= size
	}
	return id
}

func (l *lowerer) globalID() []*flat.Value {
	return l.zip(flat.Add, l.zip(flat.Mul, l.axes(flat.GroupID), l.workgroupSize()), l.localID())
}

func (l *lowerer) linearIndex(id, size []*flat.Value) *flat.Value {
	row := l.Op(flat.Add, id[1], l.Op(flat.Mul, id[2], size[1]))
	return l.Op(flat.Add, id[0], l.Op(flat.Mul, row, size[0]))
}

func (l *lowerer) zip(op flat.Op, left, right []*flat.Value) []*flat.Value {
	return each(len(left), func(i int) *flat.Value { return l.Op(op, left[i], right[i]) })
}

func each(count int, value func(i int) *flat.Value) []*flat.Value {
	values := make([]*flat.Value, count)
	for i := range values {
		values[i] = value(i)
	}
	return values
}
