//go:build cgo

package native

import (
	"slices"

	"github.com/cogentcore/webgpu/wgpu"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/shader/dialect"
)

type pipeline struct {
	device  *device
	handle  *wgpu.ComputePipeline
	layouts []*wgpu.BindGroupLayout
}

func (p *pipeline) Release() {
	p.device.mu.Lock()
	defer p.device.mu.Unlock()
	p.handle.Release()
	p.releaseLayouts()
}

func (p *pipeline) releaseLayouts() {
	for _, layout := range p.layouts {
		layout.Release()
	}
}

var bindingTypes = [...]wgpu.BufferBindingType{
	driver.UniformSlot:        wgpu.BufferBindingTypeUniform,
	driver.DynamicUniformSlot: wgpu.BufferBindingTypeUniform,
	driver.ReadSlot:           wgpu.BufferBindingTypeReadOnlyStorage,
	driver.ReadWriteSlot:      wgpu.BufferBindingTypeStorage,
}

// CreatePipeline compiles at once, even in the background. wgpu reports a bad shader only through the
// device's one stack of error scopes, so a compile beside any other call could take that call's error
// or lose its own, and submitting an invalid pipeline aborts the process.
func (d *device) CreatePipeline(desc driver.PipelineDescriptor, verdict func(error)) (driver.Pipeline, error) {
	code, err := translate(desc)
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	p := &pipeline{device: d}
	if err := p.build(code, desc.Groups); err != nil {
		p.releaseLayouts()
		return nil, refusal(classify(err))
	}
	verdict(nil)
	return p, nil
}

func (d *device) HurryPipeline(driver.Pipeline) error { return nil }

func (p *pipeline) build(code *dialect.Program, groups [][]driver.Slot) error {
	device := p.device.handle
	module, err := device.CreateShaderModule(&wgpu.ShaderModuleDescriptor{
		WGSLDescriptor: &wgpu.ShaderModuleWGSLDescriptor{Code: code.Source},
	})
	if err != nil {
		return err
	}
	defer module.Release()
	for group, slots := range groups {
		var entries []wgpu.BindGroupLayoutEntry
		for _, slot := range slots {
			kind := bindingTypes[slot.Kind]
			if slices.Contains(code.InStorage, dialect.Binding{Group: group, Index: slot.Index}) {
				kind = wgpu.BufferBindingTypeReadOnlyStorage
			}
			entries = append(entries, wgpu.BindGroupLayoutEntry{
				Binding: uint32(slot.Index), Visibility: wgpu.ShaderStageCompute,
				Buffer: wgpu.BufferBindingLayout{Type: kind, HasDynamicOffset: slot.Kind == driver.DynamicUniformSlot},
			})
		}
		layout, err := device.CreateBindGroupLayout(&wgpu.BindGroupLayoutDescriptor{Entries: entries})
		if err != nil {
			return err
		}
		p.layouts = append(p.layouts, layout)
	}
	layout, err := device.CreatePipelineLayout(&wgpu.PipelineLayoutDescriptor{BindGroupLayouts: p.layouts})
	if err != nil {
		return err
	}
	defer layout.Release()
	p.handle, err = device.CreateComputePipeline(&wgpu.ComputePipelineDescriptor{
		Layout: layout, Compute: wgpu.ProgrammableStageDescriptor{Module: module, EntryPoint: dialect.Entry},
	})
	return err
}

func (d *device) CreateBindGroup(of driver.Pipeline, index int, entries []driver.Entry) (driver.Resource, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	desc := &wgpu.BindGroupDescriptor{Layout: of.(*pipeline).layouts[index]}
	for _, entry := range entries {
		desc.Entries = append(desc.Entries, wgpu.BindGroupEntry{
			Binding: uint32(entry.Index), Buffer: entry.Buffer.(*buffer).handle, Size: uint64(entry.Size),
		})
	}
	group, err := d.handle.CreateBindGroup(desc)
	if err != nil {
		return nil, classify(err)
	}
	return &resource[*wgpu.BindGroup]{d, group}, nil
}
