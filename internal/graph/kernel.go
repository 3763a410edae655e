package graph

import (
	"math"
	"slices"
	"strconv"
)

// kernel generates the WGSL that a template calls: functions that load and store fused elements.
// Numbers go to a uniform, never into the text.
type kernel struct {
	graph   *Graph
	code    []byte
	numbers []uint32
	// inputs and outputs are bound in this order, after the template's own table.
	inputs, outputs []bound
	table           *Node
	// anchor is the node that stands for the value given to a store function.
	anchor *Node
	names  int
	// arithmeticBound is set if the kernel's time goes on instructions rather than on waiting for memory.
	arithmeticBound bool
}

// bound is a node whose buffer a kernel binds, as an array of single values or of vec4.
type bound struct {
	*Node
	quads bool
}

// emitted is a node's WGSL at the index where it was last needed.
type emitted struct {
	at   *index
	name string
}

// newKernel starts a kernel, which lasts until the next one is started.
func (g *Graph) newKernel() *kernel {
	k := &g.generating
	*k = kernel{graph: g, code: k.code[:0], numbers: k.numbers[:0], inputs: k.inputs[:0], outputs: k.outputs[:0]}
	return k
}

// write appends a format in which $0 to $9 stand for args.
func (k *kernel) write(format string, args ...string) {
	code, from := k.code, 0
	for i := 0; i < len(format); i++ {
		if format[i] == '$' {
			code = append(append(code, format[from:i]...), args[format[i+1]-'0']...)
			from = i + 2
		}
	}
	k.code = append(code, format[from:]...)
}

// The first names of values and numbers are made once: a small kernel spends much of its time on them.
var valueNames, numberNames, floatNames = func() (values, numbers, floats [256]string) {
	for i := range values {
		values[i], numbers[i] = valueName(i), numberName(i)
		floats[i] = floatName(numbers[i])
	}
	return values, numbers, floats
}()

func floatName(number string) string { return "bitcast<f32>(" + number + ")" }
func valueName(i int) string         { return "v" + strconv.Itoa(i) }
func numberName(i int) string        { return "numbers[" + strconv.Itoa(i/4) + "]." + "xyzw"[i%4:i%4+1] }

func (k *kernel) name() string {
	if k.names++; k.names <= len(valueNames) {
		return valueNames[k.names-1]
	}
	return valueName(k.names - 1)
}

func (k *kernel) let(format string, args ...string) string {
	name := k.name()
	k.code = append(append(append(k.code, "  let "...), name...), " = "...)
	k.write(format, args...)
	k.code = append(k.code, ";\n"...)
	return name
}

func (k *kernel) number(n int) string {
	k.numbers = append(k.numbers, uint32(n))
	if at := len(k.numbers) - 1; at < len(numberNames) {
		return numberNames[at]
	}
	return numberName(len(k.numbers) - 1)
}

func (k *kernel) literal(value float64, dtype DType) string {
	if !dtype.isFloat() {
		return k.let("bitcast<$0>($1)", dtype.register(), k.number(int(value)))
	}
	at := len(k.numbers)
	if name := k.number(floatBits(value)); at >= len(floatNames) {
		return floatName(name)
	}
	return floatNames[at]
}

func floatBits(value float64) int { return int(math.Float32bits(float32(value))) }

// value emits the element of n at x.
func (k *kernel) value(n *Node, x *index) string {
	if n.at != x {
		name := k.evaluate(n, x)
		n.emitted = emitted{x, name}
	}
	return n.name
}

func (k *kernel) evaluate(n *Node, x *index) string {
	switch {
	case n == k.anchor:
		return "value"
	case n.buffer != nil:
		return k.read(n, x)
	}
	switch n.kind {
	case constant:
		return k.literal(n.value, n.dtype)
	case counting:
		return k.let("i32($0)", k.flat(x))
	case reshape:
		return k.value(n.in[0], x)
	case view:
		return k.value(n.in[0], k.throughView(n, x))
	case shear:
		return k.evaluateShear(n, x)
	case take:
		at := k.let("bitcast<u32>($0)", k.value(n.in[1], x))
		inside := k.let("$0 < $1", at, k.number(n.in[0].size))
		from := &index{terms: []term{{1, k.let("select(0u, $0, $1)", at, inside), n.in[0].size}}}
		return k.let("select($0, $1, $2)", k.literal(n.value, n.dtype), k.value(n.in[0], from), inside)
	}
	var operands [4]string
	for i, in := range n.in {
		operands[i] = k.value(in, x)
	}
	result := k.let(n.op.code(n.in[len(n.in)-1].dtype), operands[:]...)
	if n.dtype == F16 {
		return k.let("toHalf($0)", result)
	}
	return result
}

// read emits a load from n's buffer. The first one decides how that is bound.
func (k *kernel) read(n *Node, x *index) string {
	quad, byQuad := quadOf(x)
	slot := slices.IndexFunc(k.inputs, func(b bound) bool { return b.Node == n })
	if slot < 0 {
		slot, k.inputs = len(k.inputs), append(k.inputs, bound{n, byQuad && n.size%4 == 0})
	}
	switch register, name := n.dtype.register(), strconv.Itoa(slot); {
	case !k.inputs[slot].quads:
		return k.let("$0(in$1[$2])", register, name, k.flat(x))
	case byQuad:
		return k.let("$0($1[lane])", register, k.let("in$0[$1]", name, k.sum(quad)))
	default:
		return k.let("$0(in$1[$2 / 4u][$2 % 4u])", register, name, k.flat(x))
	}
}

// evaluateShear reads through a run of shears with one fill, such as a window's two axes, under one condition.
func (k *kernel) evaluateShear(n *Node, x *index) string {
	fill, condition := n.value, ""
	for ; n.lazy(shear) && math.Float64bits(n.value) == math.Float64bits(fill); n = n.in[0] {
		var inside string
		if x, inside = k.throughShear(n, x); inside != "" && condition != "" {
			condition += " && "
		}
		condition += inside
	}
	if condition == "" {
		return k.value(n, x)
	}
	// x is this call's own, so nothing outside the branch can refer to what is emitted for it inside.
	filler, result := k.literal(fill, n.dtype), k.name()
	k.write("  var $0 = $1;\n  if ($2) {\n", result, filler, condition)
	k.write("  $0 = $1;\n  }\n", result, k.value(n, x))
	return result
}

// over is the flat index of (i, j, k) in a shape of three axes.
func over(a, b, c int) *index {
	x := newIndex()
	for _, t := range [...]term{{b * c, "i", a}, {c, "j", b}, {1, "k", c}} {
		if t.bound > 1 || t.name == "k" {
			x.terms = append(x.terms, t)
		}
	}
	return x
}

// loader defines a function that gives n's elements, seen as [a, b, c].
func (k *kernel) loader(name string, n *Node, a, b, c int) {
	k.write("fn $0(i: u32, j: u32, k: u32) -> $1 {\n", name, n.dtype.register())
	k.write("  return $0;\n}\n", k.value(n, over(a, b, c)))
}

// result says where a kernel's values go: through root, in which they stand for anchor, and into out.
type result struct{ out, root, anchor *Node }

// into stores values as they are.
func into(out *Node) result { return result{out, out, out} }

// storer defines a function that takes an element of the anchor, seen as [a, b, c].
func (k *kernel) storer(name string, r result, a, b, c int) {
	k.write("fn $0(i: u32, j: u32, k: u32, value: $1) {\n", name, r.anchor.dtype.register())
	x := over(a, b, c)
	k.anchor = r.anchor
	value := k.value(r.root, x)
	k.write("  out$0[$1] = $2($3);\n}\n", strconv.Itoa(len(k.outputs)), k.flat(x), storedAs(r.out.dtype), value)
	k.anchor, k.outputs = nil, append(k.outputs, bound{Node: r.out})
}

func storedAs(dtype DType) string {
	if dtype == F16 {
		return "f16"
	}
	return dtype.register()
}

func (k *kernel) alias(name string, dtype DType) { k.write("alias $0 = $1;\n", name, dtype.register()) }

// keys defines key, which maps values to u32 in their order or its reverse, and ofKey, which maps back.
func (k *kernel) keys(dtype DType, descending bool) {
	to, from := "x", "key"
	if dtype.isFloat() {
		to, from = "floatKey(x)", "floatOfKey(key)"
	} else if dtype == I32 {
		to, from = "bitcast<u32>(x) ^ 0x80000000u", "bitcast<i32>(key ^ 0x80000000u)"
	}
	k.write("fn key(x: $0) -> u32 { return $1($2); }\nfn ofKey(key: u32) -> $0 { return $3; }\n",
		dtype.register(), "~"[:flag(descending)], to, from)
}
