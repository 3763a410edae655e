package simd

import "example.com/weft/internal/shader/flat"

// level says how widely a value, or a choice of path, is the same. A gang is the four invocations that run together.
type level uint8

const (
	wholeGroup level = iota
	eachGang
	eachLane
)

// shape says how a value differs between invocations. Below eachLane, one scalar stands for it.
type shape struct {
	level level
	// stride is what each lane adds to the one before. The scalar is the first lane's.
	stride uint32
	// aligned is set if that scalar is a multiple of four.
	aligned bool
}

var varying = shape{level: eachLane}

func (s shape) isUniform() bool { return s.level < eachLane && s.stride == 0 }

// isRun reports whether the lanes hold 4n, 4n+1, 4n+2 and 4n+3.
func (s shape) isRun() bool { return s.stride == 1 && s.aligned }

func (s shape) join(other shape) shape {
	if s.level == eachLane || other.level == eachLane || s.stride != other.stride {
		return varying
	}
	return shape{max(s.level, other.level), s.stride, s.aligned && other.aligned}
}

// list is the body of a function or a construct, or an else branch.
type list struct {
	owner        *flat.Value
	parent       *list
	depth, loops int
}

func (l *list) contains(inner *list) bool {
	for inner.depth > l.depth {
		inner = inner.parent
	}
	return inner == l
}

// variable is what is known of a local.
type variable struct {
	shape    shape
	assigned bool
	// declared is the list of its Declare, and read the innermost one that holds all its Gets.
	declared, read *list
}

// variance is the shape of every value and local. That of an If, a Block or an Exit has the level at
// which invocations agree on taking it.
type variance struct {
	shapes    []shape
	lists     []*list
	variables []variable
	changed   bool
}

func findVariance(f *flat.Function) *variance {
	a := &variance{shapes: make([]shape, f.Values), lists: make([]*list, f.Values), variables: make([]variable, f.Locals)}
	a.survey(f.Body, &list{})
	// Shapes only widen, so this ends.
	for a.changed = true; a.changed; {
		a.changed = false
		flat.Walk(f.Body, a.update)
	}
	return a
}

func (a *variance) survey(body []*flat.Value, in *list) {
	for _, v := range body {
		a.lists[v.ID] = in
		switch v.Op {
		case flat.Declare:
			a.variables[v.Local.ID].declared = in
		case flat.Get:
			variable := &a.variables[v.Local.ID]
			if variable.read == nil {
				variable.read = in
			}
			for !variable.read.contains(in) {
				variable.read = variable.read.parent
			}
		case flat.If, flat.Block:
			a.survey(v.Body, &list{v, in, in.depth + 1, in.loops})
			a.survey(v.Else, &list{v, in, in.depth + 1, in.loops})
		case flat.Loop:
			a.survey(v.Body, &list{v, in, in.depth + 1, in.loops + 1})
		}
	}
}

func (a *variance) of(v *flat.Value) shape {
	switch {
	case v.Op == flat.Const:
		return shape{aligned: v.Bits%Lanes == 0}
	case v.Op == flat.Input && flat.InputName(v.Bits) <= flat.LaneIndex:
		return shape{eachGang, 1, true}
	default:
		return a.shapes[v.ID]
	}
}

func (a *variance) set(to *shape, s shape) {
	a.changed = a.changed || *to != s
	*to = s
}

func (a *variance) update(v *flat.Value) {
	switch v.Op {
	case flat.Declare, flat.Set:
		variable := &a.variables[v.Local.ID]
		s := a.of(v.Args[0])
		if parted := a.parting(v); parted == eachLane {
			s = varying
		} else {
			s.level = max(s.level, parted)
		}
		if variable.assigned {
			s = s.join(variable.shape)
		}
		variable.assigned = true
		a.set(&variable.shape, s)
		a.shapes[v.ID] = s
	case flat.Exit:
		taken := wholeGroup
		for l := a.lists[v.ID]; l.owner != v.Target; l = l.parent {
			taken = max(taken, a.shapes[l.owner.ID].level)
		}
		a.shapes[v.ID].level = taken
		a.set(&a.shapes[v.Target.ID], shape{level: max(taken, a.shapes[v.Target.ID].level)})
	case flat.Block:
	default:
		a.shapes[v.ID] = a.result(v)
	}
}

// parting is the level at which invocations that skip an assignment may later read the local.
func (a *variance) parting(set *flat.Value) level {
	variable, parted := &a.variables[set.Local.ID], wholeGroup
	for l := a.lists[set.ID]; l != variable.declared; l = l.parent {
		// A loop's counter is the usual case: those that have left the loop never read it again.
		neverReadAfter := l.contains(variable.read) && l.loops == variable.declared.loops
		if !neverReadAfter {
			parted = max(parted, a.shapes[l.owner.ID].level)
		}
	}
	return parted
}

func (a *variance) result(v *flat.Value) shape {
	switch v.Op {
	case flat.Get:
		return a.variables[v.Local.ID].shape
	case flat.Atomic:
		return varying
	case flat.Ballot:
		return shape{level: eachGang}
	case flat.FromLane:
		if a.of(v.Args[1]).isUniform() {
			return shape{level: eachGang}
		}
		return varying
	}
	// A load from one address is uniform too: were another invocation changing it, that would be a race.
	result, stepping := shape{}, false
	for _, arg := range v.Args {
		result.level = max(result.level, a.of(arg).level)
		stepping = stepping || a.of(arg).stride != 0
	}
	switch {
	case result.level == eachLane:
		return varying
	case len(v.Args) == 2 && v.Op.IsArithmetic():
		return a.binary(v, result.level)
	case stepping:
		return varying
	default:
		return result
	}
}

// binary keeps a stride where the operation, done on the first lanes, gives the result's first lane.
func (a *variance) binary(v *flat.Value, at level) shape {
	x, y := a.of(v.Args[0]), a.of(v.Args[1])
	n, isConstant := v.Args[1].Constant()
	switch {
	case v.Op == flat.Add:
		return shape{at, x.stride + y.stride, x.aligned && y.aligned}
	case v.Op == flat.Sub:
		return shape{at, x.stride - y.stride, x.aligned && y.aligned}
	case v.Op == flat.Mul && (isConstant || x.stride == 0 && y.stride == 0):
		return shape{at, x.stride * n, x.aligned || y.aligned}
	case x.stride == 0 && y.stride == 0:
		return shape{level: at}
	case !x.isRun() || y.stride != 0:
		return varying
	case y.aligned && (v.Op == flat.LtU || v.Op == flat.LtS || v.Op == flat.DivU || v.Op == flat.And),
		isConstant && v.Op == flat.ShrU && n%32 >= 2:
		return shape{level: at}
	case y.aligned && (v.Op == flat.RemU || v.Op == flat.Xor || v.Op == flat.Or),
		isConstant && v.Op == flat.And && n%Lanes == Lanes-1:
		return shape{at, 1, true}
	default:
		return varying
	}
}
