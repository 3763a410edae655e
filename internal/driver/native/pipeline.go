//go:build !js

package native

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cogentcore/webgpu/wgpu"

	"example.com/weft/internal/driver"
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
	d.mu.Lock()
	defer d.mu.Unlock()
	p := &pipeline{device: d}
	if err := p.build(desc); err != nil {
		p.releaseLayouts()
		return nil, shaderError(classify(err))
	}
	verdict(nil)
	return p, nil
}

func (d *device) HurryPipeline(driver.Pipeline) error { return nil }

func (p *pipeline) build(desc driver.PipelineDescriptor) error {
	device := p.device.handle
	module, err := device.CreateShaderModule(&wgpu.ShaderModuleDescriptor{
		WGSLDescriptor: &wgpu.ShaderModuleWGSLDescriptor{Code: desc.Source},
	})
	if err != nil {
		return err
	}
	defer module.Release()
	for _, slots := range desc.Groups {
		var entries []wgpu.BindGroupLayoutEntry
		for _, slot := range slots {
			entries = append(entries, wgpu.BindGroupLayoutEntry{
				Binding: uint32(slot.Index), Visibility: wgpu.ShaderStageCompute,
				Buffer: wgpu.BufferBindingLayout{Type: bindingTypes[slot.Kind], HasDynamicOffset: slot.Kind == driver.DynamicUniformSlot},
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
		Layout: layout, Compute: wgpu.ProgrammableStageDescriptor{Module: module, EntryPoint: desc.Entry},
	})
	return err
}

var (
	positionPattern = regexp.MustCompile(`┌─ \S*:(\d+):(\d+)`)
	// These match the lines of wgpu's report that only frame it or quote the source.
	framingPattern = regexp.MustCompile(`^(wgpu\.|Caused by|In wgpu|[\d ]*[│┌·]|$)`)
)

func shaderError(err error) error {
	if errors.Is(err, driver.ErrLost) || errors.Is(err, driver.ErrOutOfMemory) {
		return err
	}
	var reasons []string
	for line := range strings.Lines(err.Error()) {
		if line = strings.TrimSpace(line); !framingPattern.MatchString(line) {
			// wgpu repeats the reason for each layer that passes it on.
			if reason := strings.TrimPrefix(line, "Shader '' parsing error: "); !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
		}
	}
	problem := &driver.ShaderError{Message: strings.Join(reasons, "; ")}
	if at := positionPattern.FindStringSubmatch(err.Error()); at != nil {
		problem.Line, _ = strconv.Atoi(at[1])
		problem.Column, _ = strconv.Atoi(at[2])
	}
	return problem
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
