package gpu

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"example.com/weft/gpu/wgsl"
	"example.com/weft/internal/engine"
)

// Kernel is a compiled entry point. It is freed by Close, or else some time after it has become garbage.
type Kernel engine.Kernel

func (k *Kernel) engine() *engine.Kernel { return (*engine.Kernel)(k) }

// Label is the name that errors and profiles call the kernel by; by default, its entry point's.
func (k *Kernel) Label() string { return k.engine().Label() }

// Bindings lists the source's resource variables.
func (k *Kernel) Bindings() []wgsl.Binding { return slices.Clone(k.engine().Entry().Bindings) }

// WorkgroupSize is the entry point's @workgroup_size.
func (k *Kernel) WorkgroupSize() [3]int { return k.engine().Entry().WorkgroupSize }

// Types returns the source's structs by name, for [OfType].
func (k *Kernel) Types() map[string]*wgsl.Type { return maps.Clone(k.engine().Structs()) }

// Close frees the kernel after the work that is already queued. Closing it again does nothing.
func (k *Kernel) Close() error {
	if k.engine().Check("close") == nil {
		k.engine().Dispose()
	}
	return nil
}

// CompileOption changes how a kernel is compiled: an [Entry], [Constants] or a [Label].
type CompileOption interface{ applyToSource(*engine.Source) }

// Entry is the option that names the entry point, if the source has several.
type Entry string

// Constants is the option that gives values to overrides, by name or by @id.
type Constants map[string]float64

func (e Entry) applyToSource(s *engine.Source)     { s.Entry = string(e) }
func (c Constants) applyToSource(s *engine.Source) { s.Constants = c }
func (l Label) applyToSource(s *engine.Source)     { s.Label = string(l) }

// Compile compiles WGSL. Kernels from the same source and options share the work.
func (d *Device) Compile(ctx context.Context, code string, options ...CompileOption) (*Kernel, error) {
	s, err := d.streamFor(ctx, "compile")
	if err != nil {
		return nil, err
	}
	source := engine.Source{Code: code}
	for _, option := range options {
		if option != nil {
			option.applyToSource(&source)
		}
	}
	k, err := await(ctx, d, "compile", (*engine.Kernel).Dispose, func(done func(*engine.Kernel, error)) error {
		return s.Compile(source, done)
	})
	if err != nil {
		return nil, err
	}
	k.DisposeWhenDropped()
	return (*Kernel)(k), nil
}

// Args are a dispatch's arguments, by the names of the kernel's bindings. Each is a [*Buffer]. One that
// the kernel only reads may instead be a tensor, or a Go value, which is laid out as by [wgsl.Type.Pack].
// In a browser, a texture view or sampler is its js.Value.
type Args map[string]any

// Grid says how many invocations a dispatch runs.
type Grid struct {
	grid engine.Grid
	// count is on the GPU, if counted is set.
	count   any
	counted bool
}

// Threads runs exactly this many invocations, along one to three axes.
func Threads(size ...int) Grid { return gridOf(engine.Threads, size) }

// Workgroups runs this many workgroups, along one to three axes.
func Workgroups(size ...int) Grid { return gridOf(engine.Workgroups, size) }

// ThreadsFrom runs exactly as many invocations along x as count holds when the work runs, and none if
// that is negative. count is a [*Buffer] or a tensor of one int32 or uint32. The kernel cannot use
// barriers or subgroup operations, which need whole workgroups.
func ThreadsFrom(count any) Grid {
	return Grid{grid: engine.Grid{Kind: engine.Threads}, count: count, counted: true}
}

// WorkgroupsFrom is like [ThreadsFrom], for a count of workgroups and any kernel.
func WorkgroupsFrom(count any) Grid {
	return Grid{grid: engine.Grid{Kind: engine.Workgroups}, count: count, counted: true}
}

// Indirect reads three u32 workgroup counts from counts at an offset in elements, when the work runs.
// A count past the adapter's MaxComputeWorkgroupsPerDimension cannot be refused: its effect is undefined.
func Indirect(counts *Buffer, offset int) Grid {
	return Grid{grid: engine.Grid{Kind: engine.Indirect, Counts: counts.engine(), Offset: offset}}
}

func gridOf(kind engine.GridKind, size []int) Grid {
	if len(size) < 1 || len(size) > 3 {
		return Grid{}
	}
	grid := engine.Grid{Kind: kind, Size: [3]int{1, 1, 1}}
	copy(grid.Size[:], size)
	return Grid{grid: grid}
}

// Dispatch queues a run of the kernel.
func (d *Device) Dispatch(ctx context.Context, k *Kernel, args Args, grid Grid) error {
	return d.enqueue(ctx, "dispatch", func(s *engine.Stream) error {
		kernel := k.engine()
		if err := kernel.Check("dispatch"); err != nil {
			return err
		}
		bindings := kernel.Entry().Bindings
		for name := range args {
			if !slices.ContainsFunc(bindings, func(b wgsl.Binding) bool { return b.Name == name }) {
				return kernel.Misuse("there is no binding '%s'", name)
			}
		}
		list := make([]engine.Arg, len(bindings))
		for i := range bindings {
			var err error
			switch value := args[bindings[i].Name].(type) {
			case nil:
			case *Buffer:
				list[i].Buffer = value.engine()
			default:
				if list[i], err = argOf(ctx, kernel, &bindings[i], value); list[i].Buffer != nil {
					defer list[i].Buffer.Dispose()
				}
			}
			if err != nil {
				return err
			}
		}
		if !grid.counted {
			return s.Dispatch(kernel, list, grid.grid)
		}
		return withBuffer(ctx, "dispatch", grid.count, func(count *engine.Buffer) error {
			return s.Dispatch(kernel, list, engine.Grid{Kind: grid.grid.Kind, Counts: count})
		})
	})
}

// withBuffer calls use with a buffer, or with one that holds a tensor's value.
func withBuffer(ctx context.Context, op string, value any, use func(*engine.Buffer) error) error {
	if b, ok := value.(*Buffer); ok && b != nil {
		return use(b.engine())
	}
	if isNil(value) || engine.ReaderOf(value) == nil {
		return engine.Errorf(ErrArgument, op, "expected a buffer or a tensor")
	}
	b, err := engine.ReaderOf(value).Compute(ctx, op, value)
	if err != nil {
		return err
	}
	defer b.Dispose()
	return use(b)
}

func isNil(value any) bool {
	pointer := reflect.ValueOf(value)
	return pointer.Kind() == reflect.Pointer && pointer.IsNil()
}

// argOf converts an argument that is no buffer. A buffer in the result is the caller's to dispose.
func argOf(ctx context.Context, k *engine.Kernel, b *wgsl.Binding, value any) (arg engine.Arg, err error) {
	if b.Type == nil {
		arg.Handle = handleOf(value)
		if arg.Handle == nil {
			err = k.Misuse("'%s' must be a %s", b.Name, b.Kind)
		}
		return arg, err
	}
	if b.Kind == wgsl.ReadWrite {
		return arg, k.Misuse("'%s' is written, so it must be a buffer", b.Name)
	}
	if isNil(value) {
		return arg, k.Misuse("'%s' is nil", b.Name)
	}
	if lazy := engine.ReaderOf(value); lazy != nil {
		if _, _, isNumber := lazy.Number(value); !isNumber || b.Type.Kind != wgsl.Number {
			arg.Buffer, err = lazy.Compute(ctx, "dispatch", value)
			return arg, err
		}
	}
	return k.PackArg(b, value)
}
