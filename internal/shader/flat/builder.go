package flat

import (
	"math"

	"example.com/weft/internal/shader/stack"
)

// Builder makes a [Function]. As it goes it folds constants, computes equal values once, moves
// values out of loops that do not change them, and remembers what each local holds.
type Builder struct {
	function Function
	current  *scope
	root     *scope
	// made has pure instructions by the hash of their identity, since Go's maps are far quicker with such keys.
	made map[uint64]*Value
	// spare is room for new values, which would otherwise be most of a compile's allocations.
	spare []Value
	// hasArrays is set once there is private memory.
	hasArrays bool
}

// scope is a list of instructions that is being built.
type scope struct {
	list   []*Value
	parent *scope
	// loop is the body of the innermost loop around or at this list, or nil.
	loop *scope
	// assigned has, for a loop's body, the tracked locals that it may assign to.
	assigned map[*Local]bool
	depth    int
	closed   bool
}

// NewBuilder starts a function.
func NewBuilder() *Builder {
	root := &scope{}
	return &Builder{current: root, root: root, made: map[uint64]*Value{}}
}

// Size is the number of instructions so far.
func (b *Builder) Size() int { return b.function.Values }

// Depth is the number of lists that are open.
func (b *Builder) Depth() int { return b.current.depth }

// Finish returns the function, without the instructions that it does not need.
func (b *Builder) Finish() *Function {
	b.function.Body = b.root.list
	if b.hasArrays {
		b.promote()
	}
	prune(&b.function)
	return &b.function
}

func (b *Builder) place(v Value, in *scope) *Value {
	if len(b.spare) == 0 {
		b.spare = make([]Value, 64)
	}
	placed := &b.spare[0]
	*placed, b.spare = v, b.spare[1:]
	placed.ID, placed.scope = b.function.Values, in
	b.function.Values++
	return placed
}

// Emit adds an instruction here, as it is.
func (b *Builder) Emit(v Value) *Value {
	added := b.place(v, b.current)
	b.current.list = append(b.current.list, added)
	return added
}

// Pure adds an instruction whose result rests on nothing but its arguments, unless it has been made already.
func (b *Builder) Pure(v Value) *Value {
	key, needs := identityOf(&v), b.root
	for _, arg := range v.Args {
		if arg.scope.depth > needs.depth {
			needs = arg.scope
		}
	}
	hash := key.hash()
	if earlier := b.made[hash]; earlier != nil && !earlier.scope.closed && identityOf(earlier) == key {
		return earlier
	}
	if len(v.Args) == 0 {
		b.made[hash] = b.place(v, b.root)
		return b.made[hash]
	}
	// A loop joins its parent's list when it ends, so this goes ahead of it.
	home := b.current
	for home.loop != nil && home.loop.depth > needs.depth {
		home = home.loop.parent
	}
	added := b.place(v, home)
	home.list = append(home.list, added)
	b.made[hash] = added
	return added
}

// Op adds an arithmetic instruction. It is wide if its first argument is.
func (b *Builder) Op(op Op, args ...*Value) *Value {
	if op.commutes() && args[0].Op == Const {
		args = []*Value{args[1], args[0]}
	}
	if simpler := b.fold(op, args); simpler != nil {
		return simpler
	}
	return b.Pure(Value{Op: op, Kind: resultKind(op, args), Wide: args[0].Wide, Args: args})
}

// Const returns a constant. A Bool's bits are 0 or 1.
func (b *Builder) Const(kind Kind, wide bool, bits uint32) *Value {
	return b.Pure(Value{Op: Const, Kind: kind, Wide: wide, Bits: bits})
}

// Int returns a scalar constant, of the low 32 bits of n.
func (b *Builder) Int(n int) *Value { return b.Const(Int, false, uint32(n)) }

// Float returns a scalar constant.
func (b *Builder) Float(f float64) *Value { return b.Const(Float, false, math.Float32bits(float32(f))) }

// Bool returns a scalar constant.
func (b *Builder) Bool(value bool) *Value { return b.Const(Bool, false, bitOf(value)) }

// Not negates a Bool.
func (b *Builder) Not(v *Value) *Value { return b.Op(Xor, v, b.Const(Bool, v.Wide, 1)) }

// Parameter adds a parameter to the function.
func (b *Builder) Parameter(kind Kind, wide bool) *Value {
	v := b.Pure(Value{Op: Parameter, Kind: kind, Wide: wide, Bits: uint32(len(b.function.Parameters))})
	b.function.Parameters = append(b.function.Parameters, v)
	return v
}

// Return leaves the function, with a result or with none.
func (b *Builder) Return(result ...*Value) {
	if len(result) > 0 {
		b.function.Result = result[0]
	}
	b.Emit(Value{Op: Return, Args: result})
}

// Clear starts the life of a private memory, and zeroes so many of its bytes.
func (b *Builder) Clear(memory *Memory, bytes int) {
	b.hasArrays = true
	b.Emit(Value{Op: Clear, Access: &Access{Memory: memory}, Bits: uint32(bytes)})
}

func (b *Builder) newLocal(kind Kind, wide bool) *Local {
	b.function.Locals++
	return &Local{Kind: kind, Wide: wide, ID: b.function.Locals - 1}
}

// Declare makes a local that holds initial.
func (b *Builder) Declare(initial *Value) *Local {
	local := b.newLocal(initial.Kind, initial.Wide)
	local.known, local.knownIn, local.declaredIn = initial, b.current, b.current
	b.Emit(Value{Op: Declare, Local: local, Args: []*Value{initial}})
	return local
}

// Set assigns to a local.
func (b *Builder) Set(local *Local, v *Value) {
	if b.aheadOfLoopsThatKeep(local) != b.current {
		panic("flat: a loop assigns to a tracked local, and did not say so")
	}
	b.Emit(Value{Op: Set, Local: local, Args: []*Value{v}})
	local.known, local.knownIn = v, b.current
}

// Get returns what a local holds.
func (b *Builder) Get(local *Local) *Value {
	home := b.aheadOfLoopsThatKeep(local)
	// A loop that has started since may yet assign to it.
	if local.knownIn.closed || local.knownIn.loop != home.loop {
		local.known, local.knownIn = b.place(Value{Op: Get, Kind: local.Kind, Wide: local.Wide, Local: local}, home), home
		home.list = append(home.list, local.known)
	}
	return local.known
}

// aheadOfLoopsThatKeep returns the outermost list at whose end a local holds what it does here.
func (b *Builder) aheadOfLoopsThatKeep(local *Local) *scope {
	home := b.current
	for local.Tracked && home.loop != nil && home.loop.depth > local.declaredIn.depth && !home.loop.assigned[local] {
		home = home.loop.parent
	}
	return home
}

func (b *Builder) nest(build func()) []*Value {
	stack.Relieve()
	inner := &scope{parent: b.current, loop: b.current.loop, depth: b.current.depth + 1}
	b.current = inner
	if build != nil {
		build()
	}
	b.current, inner.closed = inner.parent, true
	return inner.list
}

// If adds a choice. Either function may be nil.
func (b *Builder) If(condition *Value, then, otherwise func()) {
	if condition.Op == Xor && condition.Args[1].Is(1) {
		condition, then, otherwise = condition.Args[0], otherwise, then
	}
	if condition.Op == Const {
		if condition.Is(0) {
			then = otherwise
		}
		if then != nil {
			then()
		}
		return
	}
	body := b.nest(then)
	other := b.nest(otherwise)
	b.Emit(Value{Op: If, Args: []*Value{condition}, Body: body, Else: other})
}

// IfLikely is [Builder.If] for a condition that is seldom false.
func (b *Builder) IfLikely(condition *Value, then, otherwise func()) {
	b.If(condition, then, otherwise)
	if last := len(b.current.list) - 1; last >= 0 && b.current.list[last].Op == If && b.current.list[last].Args[0] == condition {
		b.current.list[last].Likely = true
	}
}

// Block adds a list that [Builder.Exit] can leave.
func (b *Builder) Block(build func(label *Value)) {
	label := b.place(Value{Op: Block}, b.current)
	label.Body = b.nest(func() { build(label) })
	b.current.list = append(b.current.list, label)
}

// Exit leaves a block.
func (b *Builder) Exit(label *Value) { b.Emit(Value{Op: Exit, Target: label}) }

// ExitIf leaves a block if the condition is true.
func (b *Builder) ExitIf(condition, label *Value) { b.If(condition, func() { b.Exit(label) }, nil) }

// Loop repeats what build adds, until that exits from done. Of the tracked locals that have been declared,
// it may set only those in assigned; the others are read once, ahead of it.
func (b *Builder) Loop(assigned map[*Local]bool, build func(done *Value)) {
	b.Block(func(done *Value) {
		b.Emit(Value{Op: Loop, Body: b.nest(func() {
			b.current.loop, b.current.assigned = b.current, assigned
			build(done)
		})})
	})
}

// Count repeats what build adds, for 0, step, 2 × step and so on below end.
func (b *Builder) Count(end *Value, step int, build func(i *Value)) {
	counter := b.Declare(b.Int(0))
	// With its test at the end, a turn takes one branch rather than two.
	b.If(b.Op(LtU, b.Int(0), end), func() {
		b.Loop(nil, func(done *Value) {
			i := b.Get(counter)
			build(i)
			next := b.Op(Add, i, b.Int(step))
			b.Set(counter, next)
			b.ExitIf(b.Not(b.Op(LtU, next, end)), done)
		})
	}, nil)
}
