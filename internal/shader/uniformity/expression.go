package uniformity

import (
	"strings"

	"example.com/weft/internal/shader/stack"
	"example.com/weft/internal/shader/typed"
)

// operand is the node of a value. For a pointer, it also says where that points.
type operand struct {
	node    node
	name    string // of the variable or parameter
	slot    int    // noSlot unless it points into a function's variable
	partial bool   // to less than all of it
}

const noSlot = -1

func (w *walker) value(e typed.Expression) node { return w.operand(e).node }

// operand walks an expression. Its node always depends on the current control.
func (w *walker) operand(e typed.Expression) operand {
	stack.Relieve()
	n := w.control
	switch e := e.(type) {
	case *typed.Name:
		x := w.names[e.Value]
		x.node = w.join(x.node, w.control)
		return x
	case *typed.Address:
		x := operand{node: w.control, name: e.Variable.Name, slot: noSlot}
		if e.Variable.Space == typed.FunctionSpace {
			x.slot = w.slots[e.Variable]
		}
		return x
	case *typed.Index:
		x := w.operand(e.Base)
		x.node, x.partial = w.combine(x.node, w.value(e.Index)), true
		return x
	case *typed.Field:
		x := w.operand(e.Base)
		x.partial = true
		return x
	case *typed.Load:
		n = w.load(w.operand(e.Pointer), e.Pointer.Info().Type)
	case *typed.Swizzle:
		n = w.value(e.Base)
	case *typed.Unary:
		n = w.value(e.Operand)
	case *typed.Convert:
		n = w.value(e.Operand)
	case *typed.Bitcast:
		n = w.value(e.Operand)
	case *typed.Binary:
		n = w.binary(e)
	case *typed.Construct:
		n = w.all(e.Arguments)
	case *typed.Call:
		n = w.call(e)
	case *typed.Builtin:
		n = w.builtin(e)
	}
	return operand{node: n, slot: noSlot}
}

// combine joins two values. Both depend on the current control, so that alone adds nothing.
func (w *walker) combine(a, b node) node {
	switch w.control {
	case a:
		return b
	case b:
		return a
	}
	return w.join(a, b)
}

func (w *walker) all(list []typed.Expression) node {
	n := w.control
	for _, e := range list {
		n = w.combine(n, w.value(e))
	}
	return n
}

func (w *walker) binary(e *typed.Binary) node {
	if e.Operator != "&&" && e.Operator != "||" {
		return w.combine(w.value(e.Left), w.value(e.Right))
	}
	outer := w.control
	w.control = w.condition(e.Left)
	n := w.value(e.Right)
	w.control = outer
	return n
}

func (w *walker) load(pointer operand, t *typed.Type) node {
	switch {
	case pointer.slot != noSlot:
		return w.join(pointer.node, w.values[pointer.slot])
	case t.Space == typed.WorkgroupSpace:
		return w.varying(pointer.name, "other invocations can change; read it with workgroupUniformLoad")
	case t.Space == typed.PrivateSpace:
		return w.varying(pointer.name, "each invocation has its own copy of")
	case t.Writable:
		return w.varying(pointer.name, "other invocations can change, as it is read_write")
	}
	return pointer.node
}

func (w *walker) store(pointer operand, value node) {
	if pointer.slot == noSlot {
		return
	}
	if value = w.combine(value, pointer.node); pointer.partial {
		value = w.join(value, w.values[pointer.slot])
	}
	w.values[pointer.slot] = value
}

func (w *walker) call(e *typed.Call) node {
	// inputs has what each input of the callee is here.
	inputs := []node{entryControl: w.control}
	args := make([]operand, len(e.Arguments))
	for i, argument := range e.Arguments {
		args[i] = w.operand(argument)
	}
	for _, x := range args {
		contents := x.node
		if x.slot != noSlot {
			contents = w.join(x.node, w.values[x.slot])
		}
		inputs = append(inputs, x.node, contents)
	}
	callee := w.summaries[e.Function]
	for _, d := range callee.demands {
		d.node = inputs[d.node]
		w.demands = append(w.demands, d)
	}
	apply := func(d dependencies) node {
		n := w.add(w.control)
		w.vertices[n].varies = d.varies
		for _, input := range d.inputs {
			w.link(n, inputs[input])
		}
		return n
	}
	for i, x := range args {
		if x.slot != noSlot {
			w.store(x, apply(callee.outputs[i]))
		}
	}
	return apply(callee.result)
}

func (w *walker) builtin(e *typed.Builtin) node {
	if strings.HasPrefix(e.Name, "subgroup") || strings.HasPrefix(e.Name, "quad") {
		return w.subgroupBuiltin(e)
	}
	n := w.all(e.Arguments)
	switch {
	case strings.HasPrefix(e.Name, "atomic"):
		return w.varying(e.Name, "gives each invocation its own result")
	case w.scope != workgroup:
	case e.Name == "workgroupUniformLoad":
		w.demands = append(w.demands, demand{node: w.control, call: e}, demand{node: n, call: e, isArgument: true})
	case strings.HasSuffix(e.Name, "Barrier"):
		w.demands = append(w.demands, demand{node: w.control, call: e})
	}
	return n
}

func (w *walker) subgroupBuiltin(e *typed.Builtin) node {
	w.usesSubgroups = true
	last, all := w.control, w.control
	for _, argument := range e.Arguments {
		last = w.value(argument)
		all = w.combine(all, last)
	}
	if w.scope == workgroup {
		return w.varying(e.Name, "differs between subgroups")
	}
	if !e.MayDiverge {
		w.demands = append(w.demands, demand{node: w.control, call: e})
	}
	switch strings.TrimPrefix(e.Name, "subgroup") {
	case "Add", "Mul", "Min", "Max", "And", "Or", "Xor", "All", "Any", "Ballot", "Broadcast", "BroadcastFirst":
		// All of a subgroup gets one result whatever the arguments, but browsers do not count on that.
		return all
	case "ShuffleUp", "ShuffleDown", "ShuffleXor":
		if !e.MayDiverge {
			w.demands = append(w.demands, demand{node: last, call: e, isArgument: true})
		}
	}
	return w.varying(e.Name, "gives each invocation its own result")
}
