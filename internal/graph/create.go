package graph

import (
	"math"
	"slices"
	"time"

	"example.com/weft/gpu/wgsl"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
)

var pairType, _ = wgsl.ParseType("vec2u")

// reserve returns memory that a kernel or a write must fill.
func (g *Graph) reserve(dtype DType, size int, label string) *engine.Buffer {
	spec := engine.Spec{Type: dtype.Scalar().Type(), Length: size, Label: label}
	if dtype == pair {
		spec.Type = pairType
	}
	b, err := g.device.ReserveTensor(g.op, spec)
	g.must(err)
	return b
}

// blank returns a node with unfilled memory, which lasts until the call ends unless it is kept.
func (g *Graph) blank(dtype DType, shape ...int) *Node {
	n := g.node(stored, dtype, shape)
	n.buffer = g.reserve(dtype, n.size, "tensor")
	return g.borrow(n)
}

// FromData makes a tensor of data, which is laid out as the type.
func (g *Graph) FromData(data driver.Memory, dtype DType, shape []int) *Node {
	n := g.blank(dtype, data.Len()/dtype.Scalar().Size())
	shaped := Reshape(n, shape)
	g.must(g.stream.Write(n.buffer, 0, data))
	return shaped
}

// FromBuffer makes a tensor of a buffer's present value. A nil shape is the buffer's own.
func (g *Graph) FromBuffer(b *engine.Buffer, shape []int) *Node {
	snapshot, err := g.stream.Snapshot(g.op, b)
	g.must(err)
	n := g.borrow(&Node{graph: g, kind: stored, buffer: snapshot})
	t := b.Spec().Type
	dtype := slices.Index([]wgsl.Scalar{0, wgsl.U32, wgsl.I32, wgsl.F16, wgsl.F32}, t.Scalar)
	own := []int{b.Size() / t.Scalar.Size()}
	if t.Kind != wgsl.Number {
		own = []int{b.Spec().Length, b.Stride() / t.Scalar.Size()}
	}
	switch {
	case t.Scalar == wgsl.Mixed || t.Padded:
		g.Refuse("%s has padding or mixed types, so it is no tensor", b)
	case t.Size != b.Stride() && t.Kind != wgsl.Vector:
		g.Refuse("%s has padding, so it is no tensor", b)
	case dtype < 0:
		// Packed integers are read as words.
		n.shape, n.size, n.dtype = []int{ceilDiv(b.Size(), 4)}, ceilDiv(b.Size(), 4), U32
		n = unpacked(n, t.Scalar, own[0])
	default:
		flat := g.node(stored, DType(dtype), own)
		n.shape, n.size, n.dtype = flat.shape, flat.size, flat.dtype
		if snapshot.Retype(t.Scalar.Type()); t.Size != b.Stride() {
			n = Slice(n, 1, 0, 3, 1)
		}
	}
	if shape == nil {
		return n
	}
	return Reshape(n, shape)
}

// unpacked widens 8- or 16-bit integers.
func unpacked(words *Node, s wgsl.Scalar, count int) *Node {
	g, bits := words.graph, 8*s.Size()
	at := g.counting(count)
	word := taken(words, Apply("floorDivide", at, at.number(32/bits)))
	if s == wgsl.I8 || s == wgsl.I16 {
		word = Cast(word, I32)
	}
	above := Cast(formula("sub(d, mul(mod(a, b), c))", at, at.number(32/bits), at.number(bits), at.number(32-bits)), word.dtype)
	return formula("rightShift(leftShift(a, b), c)", word, above, at.number(32-bits))
}

// counting numbers the elements of a shape in order.
func (g *Graph) counting(shape ...int) *Node { return g.node(counting, I32, shape) }

// along numbers the elements of a shape by their place along one axis. The other axes have size 1.
func (g *Graph) along(shape []int, axis int) *Node {
	return g.counting(with(slices.Repeat([]int{1}, len(shape)), axis, shape[axis])...)
}

// Arange counts from start up to but not including stop.
func (g *Graph) Arange(start, stop, step float64, dtype DType) *Node {
	count := math.Ceil((stop - start) / step)
	if step == 0 || math.IsNaN(count) || math.IsInf(step, 0) || count > maxSize {
		g.Refuse("there is no range from %v to %v in steps of %v", start, stop, step)
	}
	count = max(count, 0)
	at := g.counting(int(count))
	if dtype.isFloat() {
		return Cast(formula("add(mul(a, b), c)", Cast(at, F32), g.Number(step), g.Number(start)), dtype)
	}
	g.Full(nil, start+max(count-1, 0)*step, dtype) // refuses a last value that does not fit
	return formula("add(a, b)", Cast(formula("mul(a, b)", at, g.Full(nil, step, I32)), dtype), g.Full(nil, start, dtype))
}

// Linspace gives count evenly spaced values from start to stop, both included.
func (g *Graph) Linspace(start, stop float64, count int, dtype DType) *Node {
	last, at := max(count-1, 1), g.counting(count)
	spaced := formula("add(mul(a, b), c)", Cast(at, F32), g.Number((stop-start)/float64(last)), g.Number(start))
	return Cast(formula("where(equal(a, b), c, d)", at, at.number(last), g.Number(stop), spaced), dtype)
}

// Eye has ones on its diagonal.
func (g *Graph) Eye(rows, columns int, dtype DType) *Node {
	return Cast(Apply("equal", g.counting(rows, 1), g.counting(columns)), dtype)
}

// Random gives uniform values from 0 up to 1, or standard normal ones. Each depends only on the seed
// and its own flat index. seed is a number, an integer tensor of one element, or nil for a new one.
func (g *Graph) Random(shape []int, seed *Node, normal bool, dtype DType) *Node {
	if g.recording != nil && (seed == nil || seed.weak) {
		g.Refuse("a recording would repeat the same random values: pass the seed as one of its arguments")
	}
	if !dtype.isFloat() {
		g.Refuse("random values are f32 or f16, not %s", dtype)
	}
	var low, high *Node
	switch {
	case seed == nil:
		g.seeds = max(g.seeds+1, freshSeed())
		low, high = g.Full(nil, float64(uint32(g.seeds)), U32), g.Full(nil, float64(g.seeds>>32), U32)
	case seed.weak && seed.value >= 0 && seed.value <= 1<<53 && seed.value == math.Trunc(seed.value):
		low, high = g.Full(nil, float64(uint32(uint64(seed.value))), U32), g.Full(nil, float64(uint64(seed.value)>>32), U32)
	case !seed.weak && seed.size == 1:
		low, high = Reshape(Cast(seed, U32), nil), g.Full(nil, 0, U32)
	default:
		g.Refuse("the seed must be a whole number, 0 or more, or a tensor of one")
	}
	// Only as many bits as the type has, so that nothing rounds up to 1.
	bits := 24 - 13*flag(dtype == F16 && !normal)
	uniform := func(stream int) *Node {
		word := formula("rightShift(_random(add(add(a, a), b), c, d), e)", Cast(g.counting(shape...), U32), low.number(stream), low, high, low.number(32-bits))
		return Apply("mul", Cast(word, F32), g.Number(1/float64(int(1)<<bits)))
	}
	if !normal {
		return Cast(uniform(0), dtype)
	}
	return Cast(formula("mul(sqrt(mul(log(sub(1, a)), -2)), cos(mul(b, 6.2831853072)))", uniform(0), uniform(1)), dtype)
}

func freshSeed() uint64 { return uint64(time.Now().UnixNano()) }
