package flat

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func opsOf(list []*Value) (ops []Op) {
	for _, v := range list {
		ops = append(ops, v.Op)
	}
	return ops
}

func expect(t *testing.T, name string, list []*Value, want ...Op) {
	t.Helper()
	if got := opsOf(list); !slices.Equal(got, want) {
		t.Fatalf("%s has the operations %v, want %v", name, got, want)
	}
}

// use keeps a value from being pruned.
func (b *Builder) use(v *Value) { b.Emit(Value{Op: Record, Args: []*Value{v}}) }

// numberOf computes an integer expression of the parameters.
func numberOf(v *Value, parameters []uint32) uint32 {
	switch v.Op {
	case Const:
		return v.Bits
	case Parameter:
		return parameters[v.Bits]
	default:
		result, _ := evaluate(v.Op, numberOf(v.Args[0], parameters), numberOf(v.Args[1], parameters))
		return result
	}
}

func TestFoldingKeepsValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	ops := []Op{Add, Add, Sub, Mul, Mul, DivU, RemU, And, Or, Xor, Shl, ShrU, ShrS, MinU, MaxS}
	for range 2000 {
		b, parameters := NewBuilder(), []uint32{random.Uint32(), random.Uint32N(9)}
		values, numbers := []*Value{b.Parameter(Int, false), b.Parameter(Int, false)}, slices.Clone(parameters)
		for _, n := range []uint32{0, 1, 4, 33, 1 << 31, 1<<32 - 1} {
			values, numbers = append(values, b.Const(Int, false, n)), append(numbers, n)
		}
		for range 12 {
			op, left, right := ops[random.IntN(len(ops))], len(values)-1-random.IntN(3), random.IntN(len(values))
			want, _ := evaluate(op, numbers[left], numbers[right])
			v := b.Op(op, values[left], values[right])
			if got := numberOf(v, parameters); got != want {
				t.Fatalf("operation %d of %d and %d became %d, not %d", op, numbers[left], numbers[right], got, want)
			}
			values, numbers = append(values, v), append(numbers, want)
		}
	}
}

func TestConstantsMoveOutwards(t *testing.T) {
	b := NewBuilder()
	x, y := b.Parameter(Int, false), b.Parameter(Int, false)
	offset := b.Op(Mul, b.Op(Add, b.Op(Add, x, b.Int(3)), b.Op(Sub, y, b.Int(1))), b.Int(4))
	if want := b.Op(Add, b.Op(Mul, b.Op(Add, x, y), b.Int(4)), b.Int(8)); offset != want {
		t.Error("(x + 3 + (y - 1)) * 4 is not (x + y) * 4 + 8")
	}
}

func TestAValueIsSharedOnlyWhileItsBranchLasts(t *testing.T) {
	b := NewBuilder()
	x, choice := b.Parameter(Float, false), b.Parameter(Bool, false)
	var inside *Value
	b.If(choice, func() {
		if inside = b.Op(Sqrt, x); b.Op(Sqrt, x) != inside {
			t.Error("it was computed twice in one branch")
		}
	}, nil)
	if b.Op(Sqrt, x) == inside {
		t.Error("it was used after its branch")
	}
}

func TestWhatALoopDoesNotChangeGoesAheadOfIt(t *testing.T) {
	b := NewBuilder()
	x, choice := b.Parameter(Float, false), b.Parameter(Bool, false)
	kept, changed := b.Declare(x), b.Declare(x)
	kept.Tracked, changed.Tracked = true, true
	b.If(choice, func() { b.Set(kept, b.Float(2)) }, nil)
	b.Loop(map[*Local]bool{changed: true}, func(*Value) {
		b.Set(changed, b.Op(FAdd, b.Get(changed), b.Op(Sqrt, b.Get(kept))))
		b.use(b.Get(changed))
	})
	body := b.Finish().Body
	expect(t, "the function", body, Declare, Declare, If, Get, Sqrt, Loop)
	expect(t, "the loop", body[5].Body, Get, FAdd, Set, Record)
}

func TestALoopMustSayWhatItAssigns(t *testing.T) {
	b := NewBuilder()
	local := b.Declare(b.Int(0))
	local.Tracked = true
	defer func() {
		if recover() == nil {
			t.Error("it was let through")
		}
	}()
	b.Loop(nil, func(*Value) { b.Set(local, b.Int(1)) })
}

func TestPruning(t *testing.T) {
	b := NewBuilder()
	x, choice := b.Parameter(Float, false), b.Parameter(Bool, false)
	unread := b.Declare(b.Op(Sqrt, x))
	b.If(choice, func() { b.Set(unread, x) }, nil)
	b.Block(func(end *Value) {
		b.use(b.Op(Floor, x))
		b.Exit(end)
		b.use(b.Op(Ceil, x))
	})
	expect(t, "the function", b.Finish().Body, Floor, Record)
}

func TestOnlyArraysWithFixedIndicesBecomeLocals(t *testing.T) {
	for indexed, want := range map[bool][]Op{false: {Declare, Set, Get, Record}, true: {Clear, Store, Store, Load, Record}} {
		b, memory := NewBuilder(), &Memory{Space: Private, Size: 64, Indexed: indexed}
		b.Clear(memory, memory.Size)
		for _, offset := range []int{0, 16} {
			b.Emit(Value{Op: Store, Access: &Access{Memory: memory, Offset: offset}, Args: []*Value{b.Int(0), b.Float(1)}})
		}
		b.use(b.Emit(Value{Op: Load, Kind: Float, Access: &Access{Memory: memory, Offset: 16}, Args: []*Value{b.Int(0)}}))
		expect(t, "the function", b.Finish().Body, want...)
	}
}

func TestValuesSinkIntoBranchesButNotIntoLoops(t *testing.T) {
	b := NewBuilder()
	x, choice := b.Parameter(Float, false), b.Parameter(Bool, false)
	ofBoth, ofThen, ofLoop := b.Op(FAbs, x), b.Op(Floor, b.Op(Sqrt, x)), b.Op(Ceil, x)
	b.If(choice, func() { b.use(b.Op(FAdd, ofBoth, ofThen)) }, func() {
		b.use(ofBoth)
		b.Loop(nil, func(*Value) { b.use(ofLoop) })
	})
	f := b.Finish()
	Sink(f)
	expect(t, "the function", f.Body, FAbs, If)
	expect(t, "the first branch", f.Body[1].Body, Sqrt, Floor, FAdd, Record)
	expect(t, "the second", f.Body[1].Else, Ceil, Record, Loop)
}
