package uniformity

import (
	"slices"

	"example.com/weft/internal/shader/stack"
	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// walker builds the graph of one function.
type walker struct {
	*analysis
	graph
	function *typed.Function
	demands  []demand
	result   node
	outputs  []output // one for each of the first slots

	names map[*typed.Value]operand
	slots map[*typed.Variable]int

	control node
	// values has, by slot, what each function variable in scope holds. It is nil where nothing can arrive.
	values []node
	// breaks and continues gather the values with which those statements leave.
	breaks, continues *meeting
}

// output is what a pointer parameter's memory holds when the function returns.
type output struct {
	parameter int
	node      node
}

// meeting is a point at which several ways come together, with the values of the first count slots.
type meeting struct {
	count  int
	values []node
}

// exits is the set of ways, other than by its end, in which a statement can be left.
type exits uint8

const (
	byReturn exits = 1 << iota
	byBreak
	byContinue
)

func (a *analysis) walk(f *typed.Function) *walker {
	w := &walker{analysis: a, function: f, names: map[*typed.Value]operand{}, slots: map[*typed.Variable]int{}, values: []node{}}
	w.vertices = make([]vertex, parameterValue(len(f.Parameters)))
	w.result = w.add()
	for i, p := range f.Parameters {
		x := operand{node: parameterValue(i), name: p.Name, slot: noSlot}
		if p.Type.Kind == typed.Pointer && p.Type.Space == typed.FunctionSpace {
			x.slot, w.values = len(w.values), append(w.values, parameterContents(i))
			w.outputs = append(w.outputs, output{i, w.add()})
		}
		if input := slices.IndexFunc(p.Inputs, w.inputVaries); input >= 0 {
			x.node = w.varying(p.Inputs[input], "differs between invocations")
		}
		w.names[p] = x
	}
	if w.statements(f.Body); w.values != nil {
		w.leave()
	}
	return w
}

func (a *analysis) inputVaries(name string) bool {
	switch name {
	case "workgroup_id", "workgroup_index", "num_workgroups", "subgroup_size", "num_subgroups":
		return false
	case "subgroup_id":
		return a.scope == workgroup
	}
	return true
}

func (w *walker) leave() {
	for slot, output := range w.outputs {
		w.link(output.node, w.values[slot])
	}
	w.values = nil
}

// fork returns a copy of the current values.
func (w *walker) fork() []node {
	w.spend()
	return slices.Clone(w.values)
}

func (w *walker) spend() {
	if w.work += len(w.values); w.work > MaxWork {
		syntax.Fail(w.function.Position, syntax.PastLimit, "'%s' has too many variables and branches; split it up", w.function.Name)
	}
}

// arrive ends the current way at a meeting.
func (w *walker) arrive(m *meeting) {
	switch w.spend(); {
	case w.values == nil:
	case m.values == nil:
		m.values = w.values[:min(m.count, len(w.values))]
	default:
		// Ways to a continuing block differ in what they have declared. It may use only what all have.
		m.values = m.values[:min(len(m.values), len(w.values))]
		for slot := range m.values {
			m.values[slot] = w.join(m.values[slot], w.values[slot])
		}
	}
	w.values = nil
}

func (w *walker) newMeeting() *meeting { return &meeting{count: len(w.values)} }

func (w *walker) statements(list []typed.Statement) (left exits) {
	for _, s := range list {
		left |= w.statement(s)
	}
	return left
}

func (w *walker) statement(s typed.Statement) exits {
	stack.Relieve()
	switch s := s.(type) {
	case *typed.Let:
		w.names[s.Value] = w.operand(s.Initial)
	case *typed.Var:
		initial := w.control
		if s.Initial != nil {
			initial = w.value(s.Initial)
		}
		w.slots[s.Variable], w.values = len(w.values), append(w.values, initial)
	case *typed.Store:
		target := w.operand(s.Pointer)
		target.partial = target.partial || s.Operator != ""
		w.store(target, w.value(s.Value))
	case *typed.Evaluate:
		w.value(s.Expression)
	case *typed.Print:
		w.print(s)
	case *typed.Block:
		end := w.newMeeting()
		left := w.statements(s.Body)
		w.arrive(end)
		w.values = end.values
		return left
	case *typed.If:
		return w.branches(s.Condition, w.newMeeting(), [][]typed.Statement{s.Then, s.Else}, 0)
	case *typed.Switch:
		return w.switchStatement(s)
	case *typed.Loop:
		return w.loop(s)
	case *typed.Break:
		w.arrive(w.breaks)
		return byBreak
	case *typed.Continue:
		w.arrive(w.continues)
		return byContinue
	case *typed.Return:
		if s.Value != nil {
			w.link(w.result, w.value(s.Value))
		}
		w.leave()
		return byReturn
	}
	return 0
}

func (w *walker) print(s *typed.Print) {
	if s.Condition != nil {
		w.value(s.Condition)
	}
	for _, part := range s.Parts {
		if part.Value != nil {
			w.value(part.Value)
		}
	}
}

// condition returns the control under which what the condition guards runs.
func (w *walker) condition(e typed.Expression) node {
	n := w.add(w.value(e))
	w.vertices[n].branch = e.Info().Position.Line
	return n
}

// branches walks the arms of an if or a switch, which absorbs some exits.
func (w *walker) branches(condition typed.Expression, end *meeting, arms [][]typed.Statement, absorbed exits) (left exits) {
	outer, inner, after := w.control, w.condition(condition), w.add()
	before := w.values
	for _, arm := range arms {
		w.control, w.values = inner, before
		w.values = w.fork()
		left |= w.statements(arm) &^ absorbed
		w.link(after, w.control)
		w.arrive(end)
	}
	// If no invocation can leave early, all come together again.
	if w.values, w.control = end.values, after; left == 0 {
		w.control = outer
	}
	return left
}

func (w *walker) switchStatement(s *typed.Switch) exits {
	var arms [][]typed.Statement
	for _, clause := range s.Cases {
		arms = append(arms, clause.Body)
	}
	outer := w.breaks
	w.breaks = w.newMeeting()
	left := w.branches(s.Selector, w.breaks, arms, byBreak)
	w.breaks = outer
	return left
}

func (w *walker) loop(s *typed.Loop) exits {
	outer, outerBreaks, outerContinues := w.control, w.breaks, w.continues
	w.breaks, w.continues = w.newMeeting(), &meeting{count: MaxWork}
	// At the top, control and each variable also depend on what they are at the bottom.
	top := w.add(outer)
	w.control = top
	for slot, value := range w.values {
		w.values[slot] = w.add(value)
	}
	atTop := w.fork()

	left := w.statements(s.Body)
	w.arrive(w.continues)
	if w.values = w.continues.values; w.values != nil {
		w.statements(s.Continuing)
		if s.BreakIf != nil {
			w.control = w.condition(s.BreakIf)
			staying := w.fork()
			w.arrive(w.breaks)
			w.values = staying
		}
		w.link(top, w.control)
		for slot, value := range atTop {
			w.link(value, w.values[slot])
		}
	}
	if left &= byReturn; left == 0 {
		w.control = outer
	}
	w.values, w.breaks, w.continues = w.breaks.values, outerBreaks, outerContinues
	return left
}
