package simd

import (
	"encoding/binary"

	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/lower"
	"example.com/weft/internal/shader/typed"
	"example.com/weft/internal/shader/wasm"
)

// The start of a thread's scratch space. Lanes that must not write do so to the dump, which saves branches.
const (
	dumpOffset = 0
	// A component's offset is added to the dump's address, and in private memory each of the four has a wide value.
	headerBytes = 4 * wideBytes
)

// maxScratchBytes bounds what a workgroup's invocations hold across barriers.
const maxScratchBytes = 1 << 27

// compiler writes the function that runs one workgroup.
type compiler struct {
	machine
	*division
	Options
	program *lower.Program
	kernel  *Kernel
	module  wasm.Module
	// helpers has the numbers of the functions that have been added to the module.
	helpers map[helperName]int

	// Where these start in the scratch space.
	workgroupAt, privateAt int
	checker                checker

	// groupID is this workgroup's.
	groupID []*flat.Value
	// running is the region that is being translated.
	running *region
	// first is the index of the current gang's first invocation. It is nil outside regions.
	first *flat.Value
	// fuel counts the turns of loops that are left before a Stoppable kernel asks its host.
	fuel *flat.Local

	// By the IDs of the first stage: what values and locals have become, and where a gang keeps them.
	values           []translation
	locals           []*flat.Local
	valueAt, localAt []int
	labels           []*flat.Value
	masks            []*mask
	ceilings         []*flat.Value
	upperBounds      []upperBound
	lastRow          row
}

// Compile returns the module's entry point as WebAssembly. An error is a *typed.Error.
func Compile(module *typed.Module, options Options) (*Kernel, error) {
	program, err := lower.Lower(module, lower.Options{Check: options.Check, Finite: options.Finite})
	if err != nil {
		return nil, err
	}
	kernel := describe(module, program, options)
	c := &compiler{
		machine: newMachine(), division: divide(program.Function, kernel.gangs()), Options: options, program: program, kernel: kernel,
		module:   wasm.Module{Shared: options.Shared && !options.ForWazero, ForWazero: options.ForWazero, Export: "run", Pool: kernel.pool()},
		ceilings: findCeilings(program.Function), helpers: map[helperName]int{},
		values: make([]translation, program.Values), valueAt: make([]int, program.Values), labels: make([]*flat.Value, program.Values),
		locals: make([]*flat.Local, program.Locals), localAt: make([]int, program.Locals),
	}
	if options.Stoppable {
		c.module.Import = "stopped"
	}
	c.add(c.dispatcher(c.add(c.workgroup())))
	kernel.Wasm, err = c.module.Encode()
	if err != nil || kernel.ScratchSize > maxScratchBytes {
		return nil, lower.TooLarge(module)
	}
	// A row of three words is read as four.
	kernel.constants = append(kernel.constants, make([]byte, wideBytes)...)
	kernel.ScratchSize += wideBytes
	return kernel, nil
}

func roundUp(bytes int) int { return (bytes + wideBytes - 1) / wideBytes * wideBytes }

func describe(module *typed.Module, program *lower.Program, options Options) *Kernel {
	size := module.WorkgroupSize
	k := &Kernel{WorkgroupSize: size, Invocations: size[0] * size[1] * size[2], ScratchSize: headerBytes, sites: program.Sites}
	for _, buffer := range program.Buffers {
		variable := buffer.Variable
		binding := Binding{Group: variable.Group, Index: variable.Binding, Writable: variable.Writable, MinimumSize: buffer.Memory.Size}
		if options.Check && variable.Writable {
			binding.ShadowFactor = shadowBytes / buffer.Memory.Granule
		}
		k.Bindings = append(k.Bindings, binding)
	}
	k.addConstants(program.Table)
	return k
}

func (k *Kernel) gangs() int { return (k.Invocations + Lanes - 1) / Lanes }

// constantsOffset is where the constants start in a block of parameters.
func (k *Kernel) constantsOffset() int { return buffersOffset + bufferStride*len(k.Bindings) }

// addConstants returns where the words will be in a block of parameters.
func (k *Kernel) addConstants(words []uint32) int {
	start := len(k.constants)
	for _, word := range words {
		k.constants = binary.LittleEndian.AppendUint32(k.constants, word)
	}
	k.constants = append(k.constants, make([]byte, roundUp(len(k.constants))-len(k.constants))...)
	return k.constantsOffset() + start
}

func (k *Kernel) pool() func([Lanes]uint32) int {
	offsets := map[[Lanes]uint32]int{}
	return func(lanes [Lanes]uint32) int {
		if offsets[lanes] == 0 {
			offsets[lanes] = k.addConstants(lanes[:])
		}
		return offsets[lanes]
	}
}

// reserve returns the offset of new scratch space.
func (c *compiler) reserve(bytes int) int {
	start := c.kernel.ScratchSize
	c.kernel.ScratchSize += roundUp(bytes)
	return start
}

// add returns the function's number in the module.
func (c *compiler) add(f *flat.Function) int {
	flat.Sink(f)
	c.module.Functions = append(c.module.Functions, f)
	if c.module.Import != "" {
		return len(c.module.Functions)
	}
	return len(c.module.Functions) - 1
}

// helperName identifies one of the checker's functions, which many accesses share.
type helperName struct {
	job    string
	memory *flat.Memory
	writes bool
}

func (c *compiler) helper(name helperName, build func(machine)) int {
	number, known := c.helpers[name]
	if !known {
		m := newMachine()
		build(m)
		number = c.add(m.Finish())
		c.helpers[name] = number
	}
	return number
}

// workgroup's function takes the workgroup's ID, and returns whether the dispatch should go on.
func (c *compiler) workgroup() *flat.Function {
	for range 3 {
		c.groupID = append(c.groupID, c.Parameter(flat.Int, false))
	}
	c.workgroupAt = c.reserve(c.program.WorkgroupBytes)
	c.zeroWorkgroupMemory()
	if c.anySpan {
		c.privateAt = c.reserve(c.program.PrivateBytes * c.kernel.gangs())
	} else {
		c.privateAt = c.reserve(c.program.PrivateBytes)
	}
	if c.Check {
		c.startChecking()
	}
	c.fuel = c.Declare(c.Int(turnsBetweenStops))
	c.forWorkgroup(c.program.Body)
	c.Return(c.Bool(true))
	return c.Finish()
}

// dispatcher is the exported function. A workgroup has a function of its own because engines
// change to optimised code only at a call.
func (c *compiler) dispatcher(workgroup int) *flat.Function {
	m := newMachine()
	first, count := m.Parameter(flat.Int, false), m.Parameter(flat.Int, false)
	width, height := m.parameter(gridOffset), m.parameter(gridOffset+wordBytes)
	row := m.Declare(m.Op(flat.DivU, first, m.Op(flat.MaxU, width, m.Int(1))))
	column := m.Declare(m.Op(flat.Sub, first, m.Op(flat.Mul, m.Get(row), width)))
	y := m.Declare(m.Op(flat.RemU, m.Get(row), m.Op(flat.MaxU, height, m.Int(1))))
	z := m.Declare(m.Op(flat.DivU, m.Get(row), m.Op(flat.MaxU, height, m.Int(1))))
	advance := func(local *flat.Local, end *flat.Value, carry func()) {
		next := m.plus(m.Get(local), 1)
		m.Set(local, next)
		m.If(m.Op(flat.Eq, next, end), func() {
			m.Set(local, m.Int(0))
			carry()
		}, nil)
	}
	m.Count(count, 1, func(*flat.Value) {
		goesOn := m.call(workgroup, flat.Bool, m.Get(column), m.Get(y), m.Get(z))
		m.If(goesOn, nil, func() { m.Return() })
		advance(column, width, func() { advance(y, height, func() { m.Set(z, m.plus(m.Get(z), 1)) }) })
	})
	return m.Finish()
}
