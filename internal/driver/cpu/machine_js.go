package cpu

import (
	"syscall/js"
	"time"

	"example.com/weft/internal/driver"
)

const (
	// batchDelay is long enough that a loop of small readbacks does not pay for a timer each.
	batchDelay = 4 * time.Millisecond
	onWazero   = false
	// The memory grows by at least this much, since each time its views have to be made again.
	leastGrowth = 256
)

// machine runs kernels on the WebAssembly engine that runs Go itself.
type machine struct {
	// crew is js/cpu/crew.ts, or undefined where there is one thread.
	crew    js.Value
	memory  js.Value
	imports js.Value
	pages   int
	// bytes is all of the memory. tail is the part from tailAddress on, which is kept because most small
	// writes go to one place.
	bytes, tail js.Value
	tailAddress int
}

var webAssembly = js.Global().Get("WebAssembly")

// OpenWith returns a device that shares its work with a crew of other threads, and uses their memory.
func OpenWith(crew js.Value, options Options) driver.Device {
	info := Describe(options)
	info.Threads = crew.Get("threads").Int()
	return newDevice(machineOn(crew.Get("memory"), crew), info, options)
}

func newMachine() (m *machine, err error) {
	defer catch(&err)
	return machineOn(webAssembly.Get("Memory").New(map[string]any{"initial": 1}), js.Undefined()), nil
}

func machineOn(memory, crew js.Value) *machine {
	m := &machine{crew: crew, memory: memory, imports: js.ValueOf(map[string]any{"env": map[string]any{"memory": memory}})}
	m.renewViews()
	return m
}

func (m *machine) renewViews() {
	m.bytes = js.Global().Get("Uint8Array").New(m.memory.Get("buffer"))
	m.tail, m.tailAddress = m.bytes, 0
	m.pages = int(m.bytes.Get("length").Float()) / pageBytes
}

func (m *machine) isShared() bool { return !m.crew.IsUndefined() }

func (m *machine) grow(pages int) bool {
	return pages <= m.pages || m.growBy(max(pages-m.pages, leastGrowth)) == nil || m.growBy(pages-m.pages) == nil
}

func (m *machine) growBy(pages int) (err error) {
	defer catch(&err)
	m.memory.Call("grow", pages)
	m.renewViews()
	return nil
}

func (m *machine) from(address int) js.Value {
	if address != m.tailAddress {
		m.tail, m.tailAddress = m.bytes.Call("subarray", address), address
	}
	return m.tail
}

func (m *machine) write(address int, data driver.Memory) error {
	array, isJS := data.(driver.JSBytes)
	switch {
	case !isJS:
		js.CopyBytesToJS(m.from(address), data.(driver.Bytes))
	case array.LenNow() != array.Size:
		return driver.ErrDetached
	default:
		m.bytes.Call("set", array.Array, address)
	}
	return nil
}

func (m *machine) read(address int, to driver.Memory) error {
	array, isJS := to.(driver.JSBytes)
	switch {
	case !isJS:
		js.CopyBytesToGo(to.(driver.Bytes), m.from(address))
	case array.LenNow() != array.Size:
		return driver.ErrDetached
	default:
		array.Array.Call("set", m.bytes.Call("subarray", address, address+array.Size))
	}
	return nil
}

func (m *machine) copy(to, from, size int) { m.bytes.Call("copyWithin", to, from, from+size) }
func (m *machine) clear(address, size int) { m.bytes.Call("fill", 0, address, address+size) }

// stop has nothing to do: no kernel is running while Go is.
func (m *machine) stop() {}

// close leaves the memory to the garbage collector.
func (m *machine) close() { *m = machine{} }

// code is a kernel's module.
type code struct {
	machine     *machine
	module, run js.Value
	// id is what the crew calls it, or 0 before the crew has needed it.
	id int
}

func (m *machine) load(wasm []byte) (*code, error) {
	bytes := js.Global().Get("Uint8Array").New(len(wasm))
	js.CopyBytesToJS(bytes, wasm)
	module := webAssembly.Get("Module").New(bytes)
	instance := webAssembly.Get("Instance").New(module, m.imports)
	return &code{machine: m, module: module, run: instance.Get("exports").Get("run")}, nil
}

func (c *code) release() {
	if c.id != 0 {
		c.machine.crew.Call("forget", c.id)
	}
}

func (m *machine) runAlone(c *code, w *work) error {
	for first := 0; first < w.groups; first += w.chunk {
		c.run.Invoke(w.parameters, w.scratch, first, min(w.chunk, w.groups-first))
	}
	return nil
}

// runTogether returns the time of all its threads together.
func (m *machine) runTogether(c *code, w *work) (time.Duration, error) {
	if c.id == 0 {
		c.id = m.crew.Call("learn", c.module).Int()
	}
	milliseconds := m.crew.Call("run", c.run, c.id, m.pages, w.parameters, w.scratch, w.scratchSize, w.groups, w.chunk, w.threads)
	return time.Duration(milliseconds.Float() * float64(time.Millisecond)), nil
}
