package cpu

import (
	"errors"
	"fmt"
	"slices"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/shader"
	"example.com/weft/internal/shader/simd"
	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

type pipeline struct {
	device *device
	groups [][]driver.Slot

	// compiled is closed when the next four fields have been set.
	compiled chan struct{}
	err      error
	kernel   *simd.Kernel
	code     *code
	// entries has, for each of the kernel's bindings, its place among the entries of its group.
	entries []int

	// pace belongs to the queue.
	pace pace
}

// CreatePipeline always compiles in the background. A dispatch waits for it.
func (d *device) CreatePipeline(desc driver.PipelineDescriptor, verdict func(error)) (driver.Pipeline, error) {
	p := &pipeline{device: d, groups: desc.Groups, compiled: make(chan struct{})}
	compile := func() {
		d.compilers <- struct{}{}
		p.err = p.compile(&desc)
		<-d.compilers
		close(p.compiled)
		verdict(p.err)
	}
	if inline {
		compile()
	} else {
		d.compiling.Go(compile)
	}
	return p, nil
}

func (d *device) HurryPipeline(driver.Pipeline) error { return nil }

func (p *pipeline) compile(desc *driver.PipelineDescriptor) (err error) {
	defer catch(&err)
	d := p.device
	if d.closed.Load() {
		return errClosed
	}
	module, err := shader.Check(desc.Source, shader.Options{Entry: desc.Entry, Constants: desc.Constants, Debug: d.options.Check})
	if err != nil {
		return asShaderError(err)
	}
	if err := p.checkBound(module); err != nil {
		return err
	}
	p.kernel, err = simd.Compile(module, simd.Options{
		Shared: d.machine.isShared(), ForWazero: onWazero, Generated: desc.Generated,
		// A page ends a kernel by ending its worker, but Go cannot end a goroutine.
		Stoppable: onWazero && !desc.Generated,
		// Weft's own kernels use infinities on purpose.
		Check: d.options.Check, Finite: d.options.NonFinite && !desc.Generated,
	})
	if err != nil {
		return asShaderError(err)
	}
	for _, b := range p.kernel.Bindings {
		p.entries = append(p.entries, p.entryOf(b.Group, b.Index))
	}
	p.code, err = d.machine.load(p.kernel.Wasm)
	p.kernel.Wasm = nil
	return err
}

// entryOf returns a binding's place in its group, or -1.
func (p *pipeline) entryOf(group, index int) int {
	if group >= len(p.groups) {
		return -1
	}
	return slices.IndexFunc(p.groups[group], func(slot driver.Slot) bool { return slot.Index == index })
}

// checkBound refuses a buffer that the layout lacks. The engine makes that from the code without its comments.
func (p *pipeline) checkBound(module *typed.Module) error {
	for _, v := range module.Globals {
		if (v.Space == typed.StorageSpace || v.Space == typed.UniformSpace) && p.entryOf(v.Group, v.Binding) < 0 {
			return &driver.ShaderError{Line: v.Position.Line, Column: v.Position.Column, Message: fmt.Sprintf(
				"only a comment uses '%s', so it is not bound: add `_ = &%s;` to the kernel", v.Name, v.Name)}
		}
	}
	return nil
}

func asShaderError(err error) error {
	var fault *typed.Error
	if errors.As(err, &fault) {
		return &driver.ShaderError{Line: fault.Line, Column: fault.Column, Message: fault.Message, PastLimit: fault.Problem == syntax.PastLimit}
	}
	return err
}

// catch, deferred, turns a panic into *err. The engine cannot catch one on a goroutine of the driver's.
func catch(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("the CPU device failed: %v", value)
	}
}

func (p *pipeline) Release() {
	p.device.queue.add(func() {
		if <-p.compiled; p.code != nil {
			p.code.release()
		}
	})
}

// bindGroup has an entry for each slot.
type bindGroup struct{ entries []entry }

type entry struct {
	buffer        *buffer
	size, padding int
	// dynamic is its place among the group's dynamic offsets, or -1.
	dynamic int
}

func (*bindGroup) Release() {}

func (d *device) CreateBindGroup(of driver.Pipeline, index int, entries []driver.Entry) (driver.Resource, error) {
	group, dynamic := &bindGroup{make([]entry, len(entries))}, 0
	for i, slot := range of.(*pipeline).groups[index] {
		group.entries[i] = entry{buffer: entries[i].Buffer.(*buffer), size: entries[i].Size, padding: entries[i].Padding, dynamic: -1}
		if slot.Kind == driver.DynamicUniformSlot {
			group.entries[i].dynamic = dynamic
			dynamic++
		}
	}
	return group, nil
}
