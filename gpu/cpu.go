package gpu

import (
	"fmt"
	"os"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/driver/cpu"
	"example.com/weft/internal/engine"
)

// cpuSettings say whether and how to open the CPU device.
type cpuSettings struct {
	// findCPU is nil unless an option allows the CPU device. So a program for the browser that names no
	// such option does not link the compiler.
	findCPU func(*settings) adapter
	onlyCPU bool
	cpu     cpu.Options
	onPrint func(Printed)
}

const maxCPUThreads = 256

// OnCPU opens the CPU device, which compiles WGSL to WebAssembly and needs no GPU. It is the default
// in a program that is built without cgo.
//
// With GOOS=js it adds the compiler to the program, and kernels run on the program's own thread.
func OnCPU() Option {
	return optionFunc(func(s *settings) { s.findCPU, s.onlyCPU = findCPU, true })
}

// OrCPU opens the CPU device if there is no GPU.
func OrCPU() Option { return optionFunc(func(s *settings) { s.findCPU = findCPU }) }

// CPUThreads is the most threads that the CPU device runs kernels on. 0 means runtime.GOMAXPROCS.
func CPUThreads(n int) Option { return optionFunc(func(s *settings) { s.cpu.Threads = n }) }

// CheckOptions say what [Check] does. The zero value has the defaults.
type CheckOptions struct {
	// NonFinite also reports the first NaN or infinity that one of your kernels stores.
	NonFinite bool
	// OnPrint takes the lines that kernels print, which otherwise go to standard error. It must not wait for the device.
	OnPrint func(Printed)
}

// Printed is a line that a kernel printed with a comment, as in // @print("total", total). It has a
// String method, and these fields:
//
//	Kernel     string    // the kernel's label
//	Line       int       // the comment's, counting from 1, or 0 for the note that more lines were left out
//	Invocation [3]uint32 // the global_invocation_id of the one that printed
//	Text       string
type Printed = engine.Printed

// Check opens the CPU device with its checks on. An access out of bounds, a data race or a failed
// assertion is then an [ErrCheck], which marks what its dispatch was to write.
//
// Natively, WEFT_CHECK=1 in the environment gives this option to each Open that chooses no adapter.
func Check(options CheckOptions) Option {
	return optionFunc(func(s *settings) {
		OnCPU().apply(s)
		s.cpu.Check, s.cpu.NonFinite, s.onPrint = true, options.NonFinite, options.OnPrint
		if s.onPrint == nil {
			s.onPrint = func(p Printed) { fmt.Fprintln(os.Stderr, p) }
		}
	})
}

func findCPU(s *settings) adapter {
	options := s.cpu
	return adapter{DeviceID{Type: CPU}, cpu.Describe(options), func() (driver.Device, error) { return openCPU(options) }}
}

func findAdapters(s *settings) ([]adapter, error) {
	if !s.onlyCPU {
		if gpus, err := findGPUs(s); err == nil || s.findCPU == nil {
			return gpus, err
		}
	}
	return []adapter{s.findCPU(s)}, nil
}
