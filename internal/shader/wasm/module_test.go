package wasm

import (
	"testing"

	"github.com/tetratelabs/wazero"

	"example.com/weft/internal/shader/flat"
)

// memoryModule exports one page as "memory".
const memoryModule = "\x00asm\x01\x00\x00\x00\x05\x03\x01\x00\x01\x07\x0a\x01\x06memory\x02\x00"

// sumOfLanes is a function of an address and n. For each i below n, it adds to the lanes 1, 2, 3 and 4 the
// number -70 or i, whichever is less as unsigned. It returns the last lane, by way of memory.
func sumOfLanes() *flat.Function {
	b := flat.NewBuilder()
	address, n := b.Parameter(flat.Int, false), b.Parameter(flat.Int, false)
	sum := b.Declare(b.Pure(flat.Value{Op: flat.Pack, Kind: flat.Int, Wide: true, Args: []*flat.Value{b.Int(1), b.Int(2), b.Int(3), b.Int(4)}}))
	b.Count(n, 1, func(i *flat.Value) {
		term := b.Pure(flat.Value{Op: flat.Splat, Kind: flat.Int, Wide: true, Args: []*flat.Value{b.Op(flat.MinU, i, b.Int(-70))}})
		next := b.Op(flat.Add, b.Get(sum), term)
		b.Set(sum, b.Op(flat.Select, b.Op(flat.LtU, term, next), next, term))
	})
	b.Emit(flat.Value{Op: flat.Write, Width: 4, Bits: 200, Args: []*flat.Value{address, n}})
	b.Emit(flat.Value{Op: flat.Write, Width: 4, Bits: 204, Args: []*flat.Value{address, b.Get(sum)}})
	b.Return(b.Emit(flat.Value{Op: flat.Read, Kind: flat.Int, Width: 4, Bits: 216, Args: []*flat.Value{address}}))
	return b.Finish()
}

func TestAModuleRuns(t *testing.T) {
	for _, forWazero := range []bool{false, true} {
		ctx := t.Context()
		runtime := wazero.NewRuntime(ctx)
		env, err := runtime.InstantiateWithConfig(ctx, []byte(memoryModule), wazero.NewModuleConfig().WithName("env"))
		if err != nil {
			t.Fatal(err)
		}
		const poolAt = 64
		module := Module{ForWazero: forWazero, Export: "run", Functions: []*flat.Function{sumOfLanes()}, Pool: func(lanes [4]uint32) int {
			for i, lane := range lanes {
				env.Memory().WriteUint32Le(uint32(poolAt+4*i), lane)
			}
			return poolAt
		}}
		encoded, err := module.Encode()
		if err != nil {
			t.Fatal(err)
		}
		instance, err := runtime.Instantiate(ctx, encoded)
		if err != nil {
			t.Fatal(err)
		}
		if results, err := instance.ExportedFunction("run").Call(ctx, 0, 10); err != nil || results[0] != 4+45 {
			t.Errorf("for wazero %t: got %v and %v", forWazero, results, err)
		}
	}
}

func TestSlotsAreReusedButNotWithinALoopThatNeedsThem(t *testing.T) {
	b := flat.NewBuilder()
	x := b.Parameter(flat.Float, false)
	for range 100 {
		x = b.Op(flat.Sqrt, x)
	}
	var later *flat.Value
	b.Count(b.Int(3), 1, func(i *flat.Value) {
		later = b.Op(flat.Floor, b.Op(flat.Ceil, b.Op(flat.FAdd, x, b.Op(flat.FloatOfU, i))))
		b.Emit(flat.Value{Op: flat.Write, Args: []*flat.Value{i, later}})
	})
	s := newSlots(b.Finish())
	if len(s.types) > 8 {
		t.Errorf("%d slots", len(s.types))
	}
	for v := later; v.Op != flat.FAdd; v = v.Args[0] {
		if s.index[v.ID] == s.index[x.ID] {
			t.Error("the loop overwrites a value that its next turn reads")
		}
	}
}
