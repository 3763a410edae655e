package graph

import (
	"strconv"
	"strings"
	"unsafe"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
)

// launch is one way to run a kernel.
type launch struct {
	// templates names files in kernels/, separated by spaces. The first also labels the kernel.
	templates string
	// constants is WGSL's u32 constants as names and values, such as "ITEMS 4 SOFTMAX 1".
	constants string
	groups    [3]int
	// sizes fills the template's struct Sizes.
	sizes []int
}

// constants formats a launch's constants from their names, separated by spaces, and their values.
func constants(names string, values ...int) string {
	text := make([]byte, 0, 2*len(names))
	for _, value := range values {
		name, rest, _ := strings.Cut(names, " ")
		text = append(strconv.AppendInt(append(append(text, name...), ' '), int64(value), 10), ' ')
		names = rest
	}
	return string(text)
}

// maxKernels bounds the cache of compiled kernels.
const maxKernels = 2048

// key identifies the kernel's source. The code itself says which buffers it reads, but not their types.
func (k *kernel) key(l *launch) []byte {
	key := append(append(append(k.graph.spareKey[:0], l.templates...), l.constants...), k.code...)
	for _, n := range k.inputs {
		key = append(key, byte(n.dtype))
	}
	k.graph.spareKey = key
	return key
}

func (k *kernel) run(l launch) {
	g := k.graph
	key := k.key(&l)
	compiled := g.kernels[string(key)]
	if compiled == nil {
		name := string(key)
		var err error
		compiled, err = g.device.Load(k.source(&l))
		g.must(err)
		g.remember(name, compiled)
	}
	g.spareArgs = k.appendArgs(g.spareArgs[:0], &l)
	g.must(g.stream.Dispatch(compiled, g.spareArgs, engine.Grid{Kind: engine.Workgroups, Size: l.groups}))
}

func (g *Graph) remember(key string, compiled *engine.Kernel) {
	for other, old := range g.kernels {
		if len(g.kernels) < maxKernels {
			break
		}
		old.Dispose()
		delete(g.kernels, other)
	}
	g.kernels[key] = compiled
}

func asBytes(words []uint32) driver.Bytes {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words))
}

func (k *kernel) appendArgs(args []engine.Arg, l *launch) []engine.Arg {
	if k.table != nil {
		args = append(args, engine.Arg{Buffer: k.table.buffer})
	}
	sizes := make([]uint32, len(l.sizes))
	for i, size := range l.sizes {
		sizes[i] = uint32(size)
	}
	numbers := append(k.numbers, 0, 0, 0, 0)[:len(k.numbers)/4*4+4]
	args = append(args, engine.Arg{Value: asBytes(sizes)}, engine.Arg{Value: asBytes(numbers)})
	for _, n := range k.inputs {
		args = append(args, engine.Arg{Buffer: n.buffer})
	}
	for _, n := range k.outputs {
		args = append(args, engine.Arg{Buffer: n.buffer})
	}
	return args
}
