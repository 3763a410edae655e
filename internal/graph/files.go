package graph

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/half"
	"example.com/weft/internal/order"
)

// maxHeaderBytes is far above real headers, and keeps a lying one from being read into memory.
const maxHeaderBytes = 16 << 20

// format is how a file holds numbers.
type format struct {
	safetensors, numpy string
	size               int
	dtype              DType
}

// The first formats are those that each DType is saved in.
var formats = []format{
	{"BOOL", "b1", 1, Bool}, {"U32", "u4", 4, U32}, {"I32", "i4", 4, I32}, {"F16", "f2", 2, F16}, {"F32", "f4", 4, F32},
	{"F64", "f8", 8, F32}, {"BF16", "", 2, F32}, {"I64", "i8", 8, I32}, {"U64", "u8", 8, U32},
	{"I16", "i2", 2, I32}, {"U16", "u2", 2, U32}, {"I8", "i1", 1, I32}, {"U8", "u1", 1, U32},
}

func (g *Graph) formatNamed(name string) *format {
	for i := range formats {
		if f := &formats[i]; name == f.safetensors || name == f.numpy && name != "" {
			return f
		}
	}
	g.Refuse("the file holds %q, and only floats, integers and booleans can be loaded", name[:min(len(name), 40)])
	return nil
}

func (f *format) decode(word uint64) float64 {
	switch unused := 64 - 8*f.size; {
	case f.safetensors == "BF16":
		return float64(math.Float32frombits(uint32(word) << 16))
	case f.dtype == F16:
		return half.ToFloat(uint16(word))
	case f.dtype == F32 && f.size == 4:
		return float64(math.Float32frombits(uint32(word)))
	case f.dtype == F32:
		return math.Float64frombits(word)
	case f.dtype == I32:
		return float64(int64(word) << unused >> unused)
	case f.dtype == Bool:
		return float64(min(word, 1))
	}
	return float64(word)
}

// load makes a tensor of a file's data. What needs converting passes through Go a piece at a time.
func (g *Graph) load(data driver.Memory, f *format, shape []int, bigEndian bool) *Node {
	dtype := f.dtype
	if dtype == F16 && (bigEndian || !g.device.Has("shader-f16")) {
		dtype = F32
	}
	if *f == formats[dtype] && dtype != Bool && !bigEndian {
		return g.FromData(data, dtype, shape)
	}
	const piece = 16 << 10
	n, raw, words := g.blank(dtype, shape...), make([]byte, piece*f.size), make([]uint32, piece)
	g.must(g.stream.Clear(n.buffer))
	for first := 0; first < n.size; first += piece {
		count := min(n.size-first, piece)
		data.Slice(first*f.size, (first+count)*f.size).CopyTo(raw)
		for i := range count {
			var word [8]byte
			if copy(word[:], raw[i*f.size:][:f.size]); bigEndian {
				slices.Reverse(word[:f.size])
			}
			value := f.decode(binary.LittleEndian.Uint64(word[:]))
			if words[i] = uint32(int64(value)); dtype == F32 {
				words[i] = uint32(floatBits(value))
			} else if !dtype.holds(value) {
				g.Refuse("the file holds %v, which does not fit %s", value, dtype)
			}
		}
		g.must(g.stream.Write(n.buffer, first, asBytes(words[:count])))
	}
	return n
}

func (g *Graph) header(file driver.Memory, from, size int) string {
	if size < 0 || size > maxHeaderBytes || from+size > file.Len() {
		g.Refuse("the file is cut off, or is not of this format: it has %d bytes, and its header would need %d", file.Len(), uint64(from+size))
	}
	text := make([]byte, size)
	file.Slice(from, from+size).CopyTo(text)
	return string(text)
}

func littleEndian(text string) int {
	var word [8]byte
	copy(word[:], text)
	return int(binary.LittleEndian.Uint64(word[:]))
}

func (g *Graph) checkLength(name string, f *format, shape []int, have int) {
	if need := g.sizeOf(shape) * f.size; need != have {
		g.Refuse("the file is cut off, or its header is wrong: %s of shape %v needs %d bytes, and has %d", name, shape, need, have)
	}
}

const numpyMagic = "\x93NUMPY"

// LoadNpy reads a file of NumPy's save.
func (g *Graph) LoadNpy(file driver.Memory) *Node {
	start := g.header(file, 0, 8)
	if start[:6] != numpyMagic || start[6] < 1 || start[6] > 3 {
		g.Refuse("this is not an .npy file of version 1, 2 or 3")
	}
	from := 10 + 2*flag(start[6] > 1)
	size := littleEndian(g.header(file, 8, from-8))
	fields := g.parseHeader(g.header(file, from, size))
	descr, shape := fields.member(g, "descr").text, fields.member(g, "shape").counts(g)
	f, data := g.formatNamed(strings.TrimLeft(descr, "<>|=")), file.Slice(from+size, file.Len())
	g.checkLength("the array", f, shape, data.Len())
	if fields.member(g, "fortran_order").text != "True" {
		return g.load(data, f, shape, descr[0] == '>')
	}
	slices.Reverse(shape)
	return Transpose(g.load(data, f, shape, descr[0] == '>'), nil)
}

// LoadSafetensors reads a safetensors file. It checks the whole header before it allocates anything.
func (g *Graph) LoadSafetensors(file driver.Memory) (names []string, tensors []*Node) {
	size := littleEndian(g.header(file, 0, 8))
	entries, data := g.parseHeader(g.header(file, 8, size)), file.Slice(8+size, file.Len())
	type part struct {
		name           string
		format         *format
		shape, offsets []int
	}
	var parts []part
	seen := map[string]bool{}
	for _, entry := range entries.items {
		if entry.key == "__metadata__" {
			continue
		}
		p := part{entry.key, g.formatNamed(entry.member(g, "dtype").text), entry.member(g, "shape").counts(g), entry.member(g, "data_offsets").counts(g)}
		if len(p.offsets) != 2 || seen[p.name] {
			g.Refuse("the header names '%s' twice, or does not give it two offsets", p.name)
		}
		g.checkLength("'"+p.name+"'", p.format, p.shape, min(p.offsets[1], data.Len())-p.offsets[0])
		parts, seen[p.name] = append(parts, p), true
	}
	// Tensors that overlapped could make a small file take any amount of memory.
	order.Sort(parts, func(a, b part) int { return cmp.Or(a.offsets[0]-b.offsets[0], a.offsets[1]-b.offsets[1]) })
	end := 0
	for _, p := range parts {
		if p.offsets[0] != end || p.offsets[1] > data.Len() {
			g.Refuse("the header is wrong: '%s' does not start where the tensor before it ends, or ends past the file", p.name)
		}
		end = p.offsets[1]
	}
	for _, p := range parts {
		names, tensors = append(names, p.name), append(tensors, g.load(data.Slice(p.offsets[0], p.offsets[1]), p.format, p.shape, false))
	}
	return names, tensors
}

func listOf(sizes []int, after string) (text string) {
	for _, size := range sizes {
		text += strconv.Itoa(size) + after
	}
	return text
}

// FileBytes is the size of n's data in a file.
func FileBytes(n *Node) int { return n.size * formats[n.dtype].size }

// ForFile returns a node whose memory starts with n's data as a file holds it.
func ForFile(n *Node) *Node {
	if n.dtype != Bool {
		return n
	}
	quads := Reshape(Pad(Reshape(Cast(n, I32), []int{-1}), []int{0, -n.size & 3}, 0), []int{ceilDiv(n.size, 4), 4})
	return Reduce("sum", formula("leftShift(a, mul(b, 8))", quads, n.graph.counting(4)), []int{1}, false)
}

// NpyHeader is what comes before n's data in an .npy file.
func NpyHeader(n *Node) []byte {
	f := formats[n.dtype]
	text := "{'descr': '" + "<|"[flag(f.size == 1):][:1] + f.numpy + "', 'fortran_order': False, 'shape': (" + listOf(n.shape, ", ") + "), }"
	text += strings.Repeat(" ", -(len(text)+11)&63) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(numpyMagic+"\x01\x00"), uint16(len(text))), text...)
}

// SafetensorsHeader is what comes before the tensors' data, one after another, in a safetensors file.
func SafetensorsHeader(names []string, tensors []*Node) []byte {
	text, end := []byte("{"), 0
	for i, n := range tensors {
		if names[i] == "__metadata__" {
			n.graph.Refuse("the format reserves the name __metadata__")
		}
		text = append(appendQuoted(append(text, ","[:min(i, 1)]...), names[i]), `:{"dtype":"`+formats[n.dtype].safetensors+
			`","shape":[`+strings.TrimSuffix(listOf(n.shape, ","), ",")+`],"data_offsets":[`+strconv.Itoa(end)+","...)
		end += FileBytes(n)
		text = append(text, strconv.Itoa(end)+"]}"...)
	}
	text = append(text, "}"+strings.Repeat(" ", -(len(text)+1)&7)...)
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)
}
