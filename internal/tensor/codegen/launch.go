package codegen

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"example.com/weft/internal/tensor/ir"
)

// Builder gathers the launches of a plan, and the buffers that they use.
type Builder struct {
	Target   *Target
	Launches []*Launch
	Buffers  []*Buffer
	// Anchor is the value of the launched primitive whose kernels are being written, if any.
	Anchor *Value
	// codes lets like kernels share their text.
	codes map[string]string
	// text is reused by each kernel.
	text []byte
}

// NewValue returns a value with a new buffer, which nothing has written yet.
func (b *Builder) NewValue(dtype ir.DType, shape ...int) *Value {
	v := &Value{Type: ir.TypeOf(dtype, shape)}
	if v.Bytes() > b.Target.MaxBytes {
		ir.RefuseLimit("a tensor of shape %v takes %d bytes, and this adapter's maxStorageBufferBindingSize is %d: split the data",
			shape, v.Bytes(), b.Target.MaxBytes)
	}
	v.Buffer = &Buffer{ID: len(b.Buffers), Bytes: v.Bytes()}
	b.Buffers = append(b.Buffers, v.Buffer)
	return v
}

// Clear sets a value's buffer to zero.
func (b *Builder) Clear(v *Value) {
	b.Launches = append(b.Launches, &Launch{Writes: []*Buffer{v.Buffer}})
}

// NewKernel starts a kernel, which lasts until the next one is started.
func (b *Builder) NewKernel() *Kernel {
	k := &Kernel{builder: b, text: b.text[:0]}
	if b.Anchor != nil {
		k.operations = b.Anchor.AppendOperations(nil)
	}
	return k
}

// Launch is one run of a kernel, or without Variants the clearing of a buffer.
type Launch struct {
	Variants
	// Code is the generated part of the shader.
	Code          string
	Reads, Writes []*Buffer
	// BoardBytes is as [Kernel.Board] was told.
	BoardBytes int
	// Operations names the primitives that the kernel computes.
	Operations []string

	extensions []string
	numbers    []uint32
	constants  []ConstantUse
}

// Bytes is the size of the buffers that the launch binds.
func (l *Launch) Bytes() (bytes int) {
	for _, buffer := range l.Reads {
		bytes += buffer.Bytes
	}
	for _, buffer := range l.Writes {
		bytes += buffer.Bytes
	}
	return bytes
}

// ConstantUse says that one of a kernel's numbers is a constant of the graph.
type ConstantUse struct{ Number, Constant int }

// Variants are the ways to run a kernel. The first is the default.
type Variants struct {
	Count int
	// Unlikely counts those at the end that are not worth timing for this shape.
	Unlikely int
	// QuickStart is set if the first is only there to compile quickly. The second is faster, and gives the same bits.
	QuickStart bool
	// Variant returns one of them. It must keep no [Value] alive.
	Variant func(int) Variant
	// Work is roughly how many elements' worth of memory traffic the launch takes, and Shape has the
	// sizes that the best variant depends on.
	Work  int
	Shape []int
	// Reorders is set if the variants sum in different orders, and so give different bits.
	Reorders bool
}

// Variant is one way to run a kernel.
type Variant struct {
	// The first template also labels the kernel.
	Templates []*Template
	// Threads is the size of a workgroup, which templates have as THREADS.
	Threads int
	Groups  [3]int
	// Defines become constants of the shader, and Sizes members of its uniform, which is called given.
	Defines, Sizes []Parameter
}

// Parameter is a named number for a template.
type Parameter struct {
	name, wgslType string
	bits           uint32
}

// Int is a u32 parameter.
func Int(name string, value int) Parameter { return Parameter{name, "u32", uint32(value)} }

// Float is an f32 parameter. It cannot be a define.
func Float(name string, value float64) Parameter {
	return Parameter{name, "f32", math.Float32bits(float32(value))}
}

// Flag is a bool parameter. It can only be a define.
func Flag(name string, value bool) Parameter {
	if value {
		return Parameter{name, "bool", 1}
	}
	return Parameter{name, "bool", 0}
}

// Launch adds a run of the kernel, which has one variant.
func (k *Kernel) Launch(v Variant) {
	k.LaunchBest(Variants{Count: 1, Variant: func(int) Variant { return v }})
}

// LaunchBest adds a run of the kernel, in whichever variant proves fastest.
func (k *Kernel) LaunchBest(variants Variants) {
	l := &Launch{Variants: variants, BoardBytes: k.boardBytes, Operations: k.operations, numbers: k.numbers, constants: k.constants}
	functions := len(k.text)
	declare := func(b binding, access string) {
		index := strconv.Itoa(1 + len(l.Reads) + len(l.Writes))
		k.Write("@group(0) @binding($0) var<storage, $1> $2: array<$3>;\n", index, access, b.name, b.element)
		if extension := b.dtype.Format().Extension; extension != "" && !slices.Contains(l.extensions, extension) {
			l.extensions = append(l.extensions, extension)
		}
	}
	for _, b := range append(k.reads, k.octetReads...) {
		declare(b, "read")
		l.Reads = append(l.Reads, b.buffer)
	}
	for _, b := range k.writes {
		declare(b, "read_write")
		l.Writes = append(l.Writes, b.buffer)
	}
	if l.BoardBytes > 0 {
		declare(binding{name: "board", dtype: ir.U32, element: "atomic<u32>"}, "read_write")
	}
	l.Code = k.builder.intern(k.text)
	k.text = k.text[:functions]
	k.builder.text = k.text
	k.builder.Launches = append(k.builder.Launches, l)
}

func (b *Builder) intern(text []byte) string {
	code, known := b.codes[string(text)]
	if !known {
		if b.codes == nil {
			b.codes = map[string]string{}
		}
		code = string(text)
		b.codes[code] = code
	}
	return code
}

// The uniform starts with the first workgroup of the dispatch, a zero, and room for the board's stamp. The
// variant's sizes follow, and then, from a multiple of 16 bytes, the kernel's numbers.
const uniformHeaderBytes = 20

func (l *Launch) numberQuads() int { return max(CeilDiv(len(l.numbers), 4), 1) }

// Patch says where in a uniform one of the graph's constants goes.
type Patch struct{ Offset, Constant int }

// AppendUniform adds the uniform of a dispatch that starts at workgroup first, and the places of
// the graph's constants in it.
func (l *Launch) AppendUniform(data []byte, patches []Patch, v *Variant, first [3]int) ([]byte, []Patch) {
	start := len(data)
	numbersAt := start + 16*CeilDiv(uniformHeaderBytes+4*len(v.Sizes), 16)
	data = append(data, make([]byte, numbersAt-start+16*l.numberQuads())...)
	for axis, group := range first {
		binary.LittleEndian.PutUint32(data[start+4*axis:], uint32(group))
	}
	for i, size := range v.Sizes {
		binary.LittleEndian.PutUint32(data[start+uniformHeaderBytes+4*i:], size.bits)
	}
	for i, number := range l.numbers {
		binary.LittleEndian.PutUint32(data[numbersAt+4*i:], number)
	}
	for _, use := range l.constants {
		patches = append(patches, Patch{numbersAt + 4*use.Number, use.Constant})
	}
	return data, patches
}
