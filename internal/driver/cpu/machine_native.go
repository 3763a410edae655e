//go:build !js

package cpu

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"example.com/weft/internal/driver"
)

const (
	batchDelay = 500 * time.Microsecond
	onWazero   = true
)

// environment is the module that kernels import from. A module written in Go could not have the memory.
const environment = "\x00asm\x01\x00\x00\x00" +
	"\x01\x06\x01\x60\x01\x7f\x01\x7f" + // (type (func (param i32) (result i32)))
	"\x02\x10\x01\x04host\x07stopped\x00\x00" + // (import "host" "stopped" (func (type 0)))
	"\x05\x06\x01\x01\x01\x80\x80\x04" + // (memory 1 65536)
	"\x07\x14\x02\x06memory\x02\x00\x07stopped\x00\x00" // (export "memory" (memory 0)) (export "stopped" (func 0))

// machine runs kernels on wazero.
type machine struct {
	runtime wazero.Runtime
	memory  api.Memory
	// bytes spans all that the memory may grow to.
	bytes   []byte
	pages   int
	stopped atomic.Bool
	// changing is held to grow the memory, and to close a module, which writes to it too.
	changing sync.Mutex
}

func newMachine() (*machine, error) {
	bytes, err := reserveAddresses(maxPages * pageBytes)
	if err != nil {
		return nil, errors.Join(errors.New("the CPU device could not reserve 4 GiB of addresses"), err)
	}
	ctx := experimental.WithMemoryAllocator(context.Background(), experimental.MemoryAllocatorFunc(
		func(_, _ uint64) experimental.LinearMemory { return reserved(bytes) }))
	config := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesThreads)
	m := &machine{runtime: wazero.NewRuntimeWithConfig(ctx, config), bytes: bytes, pages: 1}
	if err := m.createEnvironment(ctx); err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

func (m *machine) createEnvironment(ctx context.Context) error {
	// Go cannot interrupt a kernel, so this call is also the collector's chance to stop its thread.
	stopped := api.GoFunc(func(_ context.Context, stack []uint64) {
		if stack[0] = 0; m.stopped.Load() {
			stack[0] = 1
		}
	})
	word := []api.ValueType{api.ValueTypeI32}
	host := m.runtime.NewHostModuleBuilder("host").NewFunctionBuilder().WithGoFunction(stopped, word, word).Export("stopped")
	if _, err := host.Instantiate(ctx); err != nil {
		return err
	}
	env, err := m.runtime.InstantiateWithConfig(ctx, []byte(environment), wazero.NewModuleConfig().WithName("env"))
	if err != nil {
		return err
	}
	m.memory = env.Memory()
	return commit(m.bytes[:pageBytes])
}

// reserved is a linear memory outside Go's heap, where its size would put off every collection.
type reserved []byte

// The machine commits and frees the range itself: wazero calls Free, and forgets the allocator, as soon as
// any module that imports the memory is closed.

func (r reserved) Reallocate(size uint64) []byte { return r[:size] }
func (reserved) Free()                           {}

func (m *machine) isShared() bool { return true }

func (m *machine) grow(pages int) bool {
	if pages <= m.pages {
		return true
	}
	if commit(m.bytes[m.pages*pageBytes:pages*pageBytes]) != nil {
		return false
	}
	m.changing.Lock()
	defer m.changing.Unlock()
	_, grown := m.memory.Grow(uint32(pages - m.pages))
	if grown {
		m.pages = pages
	}
	return grown
}

func (m *machine) write(address int, data driver.Memory) error {
	data.CopyTo(m.bytes[address:][:data.Len()])
	return nil
}

func (m *machine) read(address int, to driver.Memory) error {
	copy(to.(driver.Bytes), m.bytes[address:])
	return nil
}

func (m *machine) copy(to, from, size int) { copy(m.bytes[to:][:size], m.bytes[from:]) }
func (m *machine) clear(address, size int) { clear(m.bytes[address:][:size]) }

// stop has the running kernel return soon.
func (m *machine) stop() { m.stopped.Store(true) }

func (m *machine) close() {
	_ = m.runtime.Close(context.Background()) // it has no files or other things that could fail to close
	releaseAddresses(m.bytes)
}

// code is a kernel's module.
type code struct {
	machine  *machine
	compiled wazero.CompiledModule
	instance api.Module
	// callers has one for each thread that has run it.
	callers []*caller
}

// caller is a kernel's function with a stack of its own.
type caller struct {
	run       api.Function
	arguments [4]uint64
}

// load is safe for concurrent use.
func (m *machine) load(wasm []byte) (*code, error) {
	ctx := context.Background()
	compiled, err := m.runtime.CompileModule(ctx, wasm)
	if err != nil {
		return nil, err
	}
	instance, err := m.runtime.InstantiateModule(ctx, compiled, wazero.NewModuleConfig().WithName(""))
	if err != nil {
		return nil, errors.Join(err, compiled.Close(ctx))
	}
	return &code{machine: m, compiled: compiled, instance: instance}, nil
}

func (c *code) release() {
	c.machine.changing.Lock()
	defer c.machine.changing.Unlock()
	_ = c.instance.Close(context.Background()) // as in close
	_ = c.compiled.Close(context.Background())
}

func (c *code) callersFor(threads int) []*caller {
	for len(c.callers) < threads {
		c.callers = append(c.callers, &caller{run: c.instance.ExportedFunction("run")})
	}
	return c.callers[:threads]
}

// runChunk runs the workgroups from first on, as the given thread.
func (m *machine) runChunk(c *caller, w *work, thread, first int) error {
	if m.stopped.Load() {
		return errClosed
	}
	c.arguments = [4]uint64{uint64(w.parameters), uint64(w.scratch + thread*w.scratchSize), uint64(first), uint64(min(w.chunk, w.groups-first))}
	return c.run.CallWithStack(context.Background(), c.arguments[:])
}

func (m *machine) runAlone(c *code, w *work) (err error) {
	only := c.callersFor(1)[0]
	for first := 0; first < w.groups && err == nil; first += w.chunk {
		err = m.runChunk(only, w, 0, first)
	}
	return err
}

// runTogether returns the time of all its threads together.
func (m *machine) runTogether(c *code, shared *work) (time.Duration, error) {
	w := *shared
	var taken, busy atomic.Int64
	var threads sync.WaitGroup
	failures := make([]error, w.threads)
	// This goroutine takes no share: while it ran, Go would keep the last one started from the other cores.
	for thread, own := range c.callersFor(w.threads) {
		threads.Go(func() {
			start := time.Now()
			for failures[thread] == nil {
				first := int(taken.Add(int64(w.chunk))) - w.chunk
				if first >= w.groups {
					break
				}
				failures[thread] = m.runChunk(own, &w, thread, first)
			}
			busy.Add(int64(time.Since(start)))
		})
	}
	threads.Wait()
	return time.Duration(busy.Load()), errors.Join(failures...)
}
