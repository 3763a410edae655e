package simd

import (
	"slices"

	"example.com/weft/internal/shader/flat"
)

// A construct with a barrier in it spans the workgroup: it runs once, for all gangs. The statements
// between such constructs form regions, and each region is a loop over the gangs.

type region struct {
	statements []*flat.Value
	// imports are the values of other regions that it uses, and that differ between gangs.
	imports []*flat.Value
	// repeats are those that it computes again instead.
	repeats []*flat.Value
	// exports are its own values that are used elsewhere.
	exports []*flat.Value
	// carried are the locals that it shares with other regions, or with its own next turn.
	carried []carry
	// escapes is set if lanes can leave it for the end of a spanning block.
	escapes bool
}

type carry struct {
	local              *flat.Local
	declared, assigned bool
}

// division says where each instruction runs. Its slices are indexed by IDs.
type division struct {
	*variance
	spans []bool
	// regions is nil for an instruction that runs once for the workgroup.
	regions  []*region
	exported []bool
	// escapes is set for a construct that lanes can leave for a block outside it, while others go on.
	escapes []bool
	// anySpan is set if gangs must take turns, and so need memory of their own.
	anySpan bool
}

func divide(f *flat.Function, gangs int) *division {
	d := &division{
		variance: findVariance(f), regions: make([]*region, f.Values),
		spans: make([]bool, f.Values), exported: make([]bool, f.Values), escapes: make([]bool, f.Values),
	}
	// One gang is always in step with itself.
	for again := gangs > 1; again; {
		again = false
		flat.Walk(f.Body, func(v *flat.Value) {
			leavesTogether := v.Op == flat.Exit && d.spans[v.Target.ID] && d.of(v).level == wholeGroup
			if (v.Op == flat.Barrier || leavesTogether) && !d.spans[v.ID] {
				d.span(v)
				again = true
			}
		})
	}
	d.cut(f.Body)
	d.connect(f)
	return d
}

func (d *division) span(v *flat.Value) {
	d.anySpan = true
	for ; v != nil; v = d.lists[v.ID].owner {
		d.spans[v.ID] = true
	}
}

// runsOnce reports whether one run of a statement serves all gangs.
func (d *division) runsOnce(v *flat.Value) bool {
	switch v.Op {
	case flat.Declare, flat.Set:
		return d.variables[v.Local.ID].shape.level == wholeGroup
	case flat.Get, flat.Load:
		return d.of(v).level == wholeGroup
	default:
		return v.Op.IsArithmetic() && d.of(v).level == wholeGroup
	}
}

func (d *division) cut(body []*flat.Value) {
	start := 0
	for i, v := range body {
		if d.spans[v.ID] {
			d.addRegion(body[start:i])
			d.cut(v.Body)
			d.cut(v.Else)
			start = i + 1
		}
	}
	d.addRegion(body[start:])
}

func (d *division) addRegion(statements []*flat.Value) {
	for len(statements) > 0 && d.runsOnce(statements[0]) {
		statements = statements[1:]
	}
	for len(statements) > 0 && d.runsOnce(statements[len(statements)-1]) {
		statements = statements[:len(statements)-1]
	}
	r := &region{statements: statements}
	flat.Walk(statements, func(v *flat.Value) { d.regions[v.ID] = r })
}

// isMasked reports whether an Exit must turn lanes off, where otherwise it just jumps.
func (d *division) isMasked(exit *flat.Value) bool {
	return d.of(exit).level == eachLane || d.spans[exit.Target.ID] && !d.spans[exit.ID]
}

// connect finds what passes between regions.
func (d *division) connect(f *flat.Function) {
	homes, travels := make([]*region, f.Locals), make([]bool, f.Locals)
	importers := make([]*region, f.Values)
	flat.Walk(f.Body, func(v *flat.Value) {
		here := d.regions[v.ID]
		for _, arg := range v.Args {
			from := d.regions[arg.ID]
			if from == nil || from == here {
				continue
			}
			if here != nil && isPlace(arg) {
				if importers[arg.ID] != here {
					importers[arg.ID], here.repeats = here, append(here.repeats, arg)
				}
				continue
			}
			if !d.exported[arg.ID] {
				d.exported[arg.ID], from.exports = true, append(from.exports, arg)
			}
			if here != nil && importers[arg.ID] != here && d.of(arg).level > wholeGroup {
				importers[arg.ID], here.imports = here, append(here.imports, arg)
			}
		}
		switch {
		case v.Op == flat.Declare:
			homes[v.Local.ID], travels[v.Local.ID] = here, here == nil
		case v.Local != nil && homes[v.Local.ID] != here:
			travels[v.Local.ID] = true
		case v.Op == flat.Exit && d.isMasked(v):
			for l := d.lists[v.ID]; l.owner != v.Target; l = l.parent {
				d.escapes[l.owner.ID] = true
			}
			here.escapes = here.escapes || d.spans[v.Target.ID]
		}
	})
	flat.Walk(f.Body, func(v *flat.Value) {
		if r := d.regions[v.ID]; r != nil && v.Local != nil && travels[v.Local.ID] {
			r.carry(v)
		}
	})
}

// isPlace reports whether a value is one step from the invocation's index, and so is quicker to compute than to keep.
func isPlace(v *flat.Value) bool {
	return v.Op.IsArithmetic() && len(v.Args) == 2 && isLocalIndex(v.Args[0]) && v.Args[1].Op == flat.Const
}

// isIdle reports whether the region only computes values that others repeat.
func (r *region) isIdle() bool {
	return len(r.exports) == 0 && !slices.ContainsFunc(r.statements, func(v *flat.Value) bool { return !v.Op.IsArithmetic() })
}

func (r *region) carry(use *flat.Value) {
	i := slices.IndexFunc(r.carried, func(c carry) bool { return c.local == use.Local })
	if i < 0 {
		i, r.carried = len(r.carried), append(r.carried, carry{local: use.Local, declared: use.Op == flat.Declare})
	}
	if use.Op != flat.Get {
		r.carried[i].assigned = true
	}
}

// guard recognises a region such as "if (local < n) { … }", as each step of a reduction is, and
// returns that comparison. Gangs past it have nothing to do. For any other region it returns nil.
func (d *division) guard(r *region) *flat.Value {
	last := r.statements[len(r.statements)-1]
	if last.Op != flat.If || len(last.Else) > 0 || len(r.exports) > 0 {
		return nil
	}
	for _, v := range r.statements[:len(r.statements)-1] {
		if !v.Op.IsArithmetic() && v.Op != flat.Get {
			return nil
		}
	}
	test := last.Args[0]
	if test.Op != flat.LtU && test.Op != flat.LtS && test.Op != flat.Eq {
		return nil
	}
	index, end := test.Args[0], test.Args[1]
	if !isLocalIndex(index) || d.of(end).level > wholeGroup {
		return nil
	}
	// The end is needed ahead of the gangs. If the comparison has moved to an earlier region, only that may have it.
	if home := d.regions[end.ID]; home == r || home != nil && !d.exported[end.ID] {
		return nil
	}
	return test
}
