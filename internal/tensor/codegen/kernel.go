package codegen

import (
	"slices"
	"strconv"

	"example.com/weft/internal/tensor/ir"
)

// Kernel writes the generated part of one shader.
type Kernel struct {
	// ArithmeticBound is set if the kernel's time goes on instructions rather than on waiting for memory.
	ArithmeticBound bool

	builder       *Builder
	text          []byte
	numbers       []uint32
	constants     []ConstantUse
	reads, writes []binding
	octetReads    []binding
	boardBytes    int
	// anchor is the value that stands for the argument of the store function being written.
	anchor     *Value
	names      int
	cost       int
	divisions  int
	operations []string
}

type binding struct {
	name   string
	buffer *Buffer
	dtype  ir.DType
	// element is the WGSL type of the array's elements.
	element      string
	quads, pairs bool
}

// Write appends a format in which $0 to $9 stand for args.
func (k *Kernel) Write(format string, args ...string) {
	from := 0
	for i := 0; i < len(format); i++ {
		if format[i] == '$' {
			k.text = append(k.text, format[from:i]...)
			k.text = append(k.text, args[format[i+1]-'0']...)
			from = i + 2
		}
	}
	k.text = append(k.text, format[from:]...)
}

// Let gives an expression a name, and returns that.
func (k *Kernel) Let(format string, args ...string) string {
	name := k.NewName()
	k.Write("  let $0 = ", name)
	k.Write(format, args...)
	k.Write(";\n")
	return name
}

// Var declares a variable with a first value, and returns its name.
func (k *Kernel) Var(value string) string {
	name := k.NewName()
	k.Write("  var $0 = $1;\n", name, value)
	return name
}

// NewName returns a name that the kernel has not used.
func (k *Kernel) NewName() string {
	k.names++
	return "v" + strconv.Itoa(k.names-1)
}

// Number puts a number in the uniform, and returns it as a u32 expression. A negative one wraps.
func (k *Kernel) Number(n int) string {
	at := len(k.numbers)
	k.numbers = append(k.numbers, uint32(n))
	return "given.numbers[" + strconv.Itoa(at/4) + "]." + "xyzw"[at%4:at%4+1]
}

// Literal is Number for a value of any type.
func (k *Kernel) Literal(value float64, dtype ir.DType) string {
	return k.constant(&Constant{Index: Fixed, Bits: new(ir.Constant).Bits(value, dtype)}, dtype)
}

func (k *Kernel) constant(c *Constant, dtype ir.DType) string {
	if c.Index != Fixed {
		k.constants = append(k.constants, ConstantUse{Number: len(k.numbers), Constant: c.Index})
	}
	return k.Let("bitcast<$0>($1)", dtype.Format().Computed, k.Number(int(c.Bits)))
}

// Alias gives the template a name for the type in which values are computed.
func (k *Kernel) Alias(name string, dtype ir.DType) {
	k.Write("alias $0 = $1;\n", name, dtype.Format().Computed)
}

// Element writes the element of v at an index, and returns its name.
func (k *Kernel) Element(v *Value, at *Index) string {
	if v.at != at {
		v.name = k.compute(v, at)
		v.at = at
	}
	return v.name
}

// ElementIf is Element where a condition holds, and otherwise another value. The index must be the
// caller's own, since the names that it gathers end with the branch.
func (k *Kernel) ElementIf(condition string, v *Value, at *Index, otherwise string) string {
	name := k.Var(otherwise)
	k.Write("  if ($0) {\n", condition)
	k.Write("  $0 = $1;\n  }\n", name, k.Element(v, at))
	return name
}

func (k *Kernel) compute(v *Value, at *Index) string {
	switch {
	case v == k.anchor:
		return "value"
	case v.Buffer != nil:
		return k.read(v, at)
	case v.Constant != nil:
		return k.constant(v.Constant, v.DType)
	case v.Alias:
		return k.Element(v.Inputs[0], at)
	}
	op, ok := v.Op.(Fused)
	if !ok {
		panic("codegen: " + v.Op.Name() + " is neither stored nor fused")
	}
	name := op.Emit(k, v, at)
	k.cost += op.Cost(v)
	k.operations = v.AppendOperations(k.operations)
	return name
}

// read writes a load from v's buffer. The first one decides how that is bound.
func (k *Kernel) read(v *Value, at *Index) string {
	quad, place, byQuad := k.quadInRun(at)
	slot := slices.IndexFunc(k.reads, func(b binding) bool { return b.buffer == v.Buffer })
	if slot < 0 {
		slot = len(k.reads)
		k.reads = append(k.reads, bind("in"+strconv.Itoa(slot), v, byQuad && v.Size%4 == 0))
		if _, byPair := pairOf(at); byPair && v.Size%2 == 0 {
			k.reads[slot].toPairs()
		}
	}
	b, computed := k.reads[slot], v.DType.Format().Computed
	switch {
	case b.pairs:
		return k.Let("$0($1)", computed, k.inPair(b, at))
	case !b.quads:
		return k.Let("$0($1[$2])", computed, b.name, k.Flat(at))
	case byQuad:
		return k.Let("$0($1[$2])", computed, k.Let("$0[$1]", b.name, k.sum(quad)), place)
	default:
		return k.Let("$0($1[$2 / 4u][$2 % 4u])", computed, b.name, k.Flat(at))
	}
}

// Read describes how a kernel reads a buffer.
type Read struct {
	Bytes   int
	ByQuads bool
}

// LargestRead is about the largest buffer that the kernel reads so far.
func (k *Kernel) LargestRead() (largest Read) {
	for _, b := range k.reads {
		if b.buffer.Bytes > largest.Bytes {
			largest = Read{Bytes: b.buffer.Bytes, ByQuads: b.quads}
		}
	}
	return largest
}

// Restart drops all that the kernel has written.
func (k *Kernel) Restart() { *k = *k.builder.NewKernel() }

func bind(name string, v *Value, quads bool) binding {
	b := binding{name: name, buffer: v.Buffer, dtype: v.DType, element: v.DType.Format().Stored, quads: quads}
	if quads {
		b.element = "vec4<" + b.element + ">"
	}
	return b
}

// bindResult returns the name under which a kernel writes v.
func (k *Kernel) bindResult(v *Value, quads bool) string {
	name := "out" + strconv.Itoa(len(k.writes))
	k.writes = append(k.writes, bind(name, v, quads))
	return name
}

// Atomics binds v for the template itself, as an array of atomic integers.
func (k *Kernel) Atomics(name string, v *Value) {
	b := bind(name, v, false)
	b.element = "atomic<" + b.element + ">"
	k.writes = append(k.writes, b)
}

// Board binds the engine's board, of which the template may use some bytes, under given.stamp.
func (k *Kernel) Board(bytes int) { k.boardBytes = bytes }

// CanBindMore reports whether the device allows the kernel another buffer.
func (k *Kernel) CanBindMore() bool {
	return len(k.reads)+len(k.octetReads)+len(k.writes) < k.builder.Target.StorageBuffers
}

// Workspace binds v for the template itself, as an array that it reads and writes.
func (k *Kernel) Workspace(name string, v *Value) { k.writes = append(k.writes, bind(name, v, false)) }

// Dims is a shape of three axes, along which the generated functions take the places i, j and k.
type Dims [3]int

// index is the flat index of (i, j, k).
func (d Dims) index() *Index {
	x := NewIndex()
	if d[0] > 1 {
		x.terms = append(x.terms, Term{d[1] * d[2], "i", d[0]})
	}
	if d[1] > 1 {
		x.terms = append(x.terms, Term{d[2], "j", d[1]})
	}
	x.terms = append(x.terms, Term{1, "k", d[2]})
	return x
}

// Loader defines a function that gives v's elements.
func (k *Kernel) Loader(name string, v *Value, dims Dims) {
	k.Write("fn $0(i: u32, j: u32, k: u32) -> $1 {\n", name, v.DType.Format().Computed)
	k.Write("  return $0;\n}\n", k.Element(v, dims.index()))
}

// Finisher defines a function that gives v's elements, and takes those of an anchor that v reads in place.
func (k *Kernel) Finisher(name string, v, anchor *Value, dims Dims) {
	k.Write("fn $0(i: u32, j: u32, k: u32, value: $1) -> $2 {\n", name, anchor.DType.Format().Computed, v.DType.Format().Computed)
	k.anchor = anchor
	k.Write("  return $0;\n}\n", k.Element(v, dims.index()))
	k.anchor = nil
}

// Storer defines a function that takes an element of the result's anchor. For a nil result it does nothing.
func (k *Kernel) Storer(name string, dtype ir.DType, r *Result, dims Dims) {
	k.Write("fn $0(i: u32, j: u32, k: u32, value: $1) {\n", name, dtype.Format().Computed)
	if r != nil {
		at := dims.index()
		value := k.afterAnchor(r, at)
		k.Write("  $0[$1] = $2;\n", k.bindResult(r.Out, false), k.Flat(at), value)
	}
	k.Write("}\n")
}

// afterAnchor returns what to store.
func (k *Kernel) afterAnchor(r *Result, at *Index) string {
	k.anchor = r.Anchor
	value := k.Element(r.Root, at)
	k.anchor = nil
	return r.Out.DType.Format().Stored + "(" + value + ")"
}

// KeyExpressions returns WGSL that maps a value x to a u32 in the same order, and WGSL that maps a key back.
func KeyExpressions(dtype ir.DType) (key, ofKey string) {
	switch {
	case dtype.IsFloat():
		return "floatKey(x)", "floatOfKey(key)"
	case dtype == ir.I32:
		return "(bitcast<u32>(x) ^ 0x80000000u)", "bitcast<i32>(key ^ 0x80000000u)"
	}
	return "x", "key"
}

// Keys defines key, which maps values to u32 in their order or its reverse, and for the first of
// those ofKey, which maps back.
func (k *Kernel) Keys(dtype ir.DType, descending bool) {
	to, from := KeyExpressions(dtype)
	computed := dtype.Format().Computed
	if descending {
		k.Write("fn key(x: $0) -> u32 { return ~($1); }\n", computed, to)
		return
	}
	k.Write("fn key(x: $0) -> u32 { return $1; }\nfn ofKey(key: u32) -> $0 { return $2; }\n", computed, to, from)
}
