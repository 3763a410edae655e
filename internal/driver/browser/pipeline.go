//go:build js

package browser

import (
	"strings"
	"syscall/js"

	"example.com/weft/internal/driver"
)

const computeStage = 4

type pipeline struct {
	resource
	groups []groupDescriptor
	// descriptor is kept while the pipeline compiles in the background.
	descriptor js.Value
}

// groupDescriptor is a GPUBindGroupDescriptor that is filled in again for each bind group.
type groupDescriptor struct {
	value js.Value
	// entries has each slot's GPUBindGroupEntry, and ranges its GPUBufferBinding.
	entries, ranges []js.Value
}

func (d *device) CreatePipeline(desc driver.PipelineDescriptor, verdict func(error)) (driver.Pipeline, error) {
	p := &pipeline{}
	var module, compiling js.Value
	scopes, err := d.scoped(func() {
		module = d.value.Call("createShaderModule", dict{"label": desc.Label, "code": desc.Source})
		layouts, constants := make([]any, len(desc.Groups)), object.Call("create", js.Null())
		for i, slots := range desc.Groups {
			layouts[i] = d.addGroup(p, desc.Label, slots)
		}
		for key, value := range desc.Constants {
			constants.Set(key, value)
		}
		descriptor := dict{
			"label":   desc.Label,
			"layout":  d.value.Call("createPipelineLayout", dict{"label": desc.Label, "bindGroupLayouts": layouts}),
			"compute": dict{"module": module, "entryPoint": desc.Entry, "constants": constants},
		}
		if desc.Background {
			p.descriptor = js.ValueOf(descriptor)
			compiling = d.value.Call("createComputePipelineAsync", p.descriptor)
		} else {
			p.value = d.value.Call("createComputePipeline", descriptor)
		}
	}, validation, internal)
	if err != nil {
		return nil, err
	}
	judge := func(err error) {
		if err == nil || d.lost != nil {
			verdict(err)
		} else {
			explain(module, err, verdict)
		}
	}
	if !desc.Background {
		d.report(scopes, nil, judge)
		return p, nil
	}
	settle(compiling, func(result js.Value, ok bool) {
		d.report(scopes, nil, func(err error) {
			p.descriptor = js.Undefined()
			if ok && p.value.IsUndefined() {
				p.value = result
			} else if !ok && err == nil {
				err = errorOf(result)
			}
			judge(err)
		})
	})
	return p, nil
}

// HurryPipeline compiles it a second time, since a promise cannot be waited for.
func (d *device) HurryPipeline(of driver.Pipeline) error {
	p := of.(*pipeline)
	if p.descriptor.IsUndefined() {
		return nil
	}
	// The scopes only keep the console quiet: the verdict says what is wrong.
	_, err := d.scoped(func() { p.value = d.value.Call("createComputePipeline", p.descriptor) }, validation, internal)
	return err
}

// explain replaces err by the compiler's first complaint, which has a position.
func explain(module js.Value, err error, done func(error)) {
	settle(module.Call("getCompilationInfo"), func(info js.Value, ok bool) {
		problem := &driver.ShaderError{Message: err.Error()}
		for i := 0; ok && i < info.Get("messages").Length(); i++ {
			if m := info.Get("messages").Index(i); m.Get("type").String() == "error" {
				problem.Line, problem.Column, problem.Message = m.Get("lineNum").Int(), m.Get("linePos").Int(), m.Get("message").String()
				break
			}
		}
		done(problem)
	})
}

// addGroup returns the layout of the pipeline's next group.
func (d *device) addGroup(p *pipeline, label string, slots []driver.Slot) js.Value {
	var g groupDescriptor
	layoutEntries, entries := make([]any, len(slots)), make([]any, len(slots))
	for i, slot := range slots {
		kind, layout := slotLayout(slot)
		layoutEntries[i] = dict{"binding": slot.Index, "visibility": computeStage, kind: layout}
		g.ranges = append(g.ranges, object.New())
		g.entries = append(g.entries, js.ValueOf(dict{"binding": slot.Index, "resource": g.ranges[i]}))
		entries[i] = g.entries[i]
	}
	layout := d.value.Call("createBindGroupLayout", dict{"label": label, "entries": layoutEntries})
	g.value = js.ValueOf(dict{"layout": layout, "entries": entries})
	p.groups = append(p.groups, g)
	return layout
}

func slotLayout(slot driver.Slot) (kind string, layout dict) {
	switch slot.Kind {
	case driver.UniformSlot, driver.DynamicUniformSlot:
		return "buffer", dict{"type": "uniform", "hasDynamicOffset": slot.Kind == driver.DynamicUniformSlot}
	case driver.ReadSlot:
		return "buffer", dict{"type": "read-only-storage"}
	case driver.ReadWriteSlot:
		return "buffer", dict{"type": "storage"}
	}
	name, args := slot.Handle[0], append(slot.Handle[1:len(slot.Handle):len(slot.Handle)], "", "")
	dimension := name
	for _, prefix := range []string{"texture_", "storage_", "depth_", "multisampled_"} {
		dimension = strings.TrimPrefix(dimension, prefix)
	}
	dimension = strings.ReplaceAll(dimension, "_", "-")
	switch {
	case name == "sampler" && slot.Filtering:
		return "sampler", dict{"type": "filtering"}
	case name == "sampler":
		return "sampler", dict{"type": "non-filtering"}
	case name == "sampler_comparison":
		return "sampler", dict{"type": "comparison"}
	case name == "texture_external":
		return "externalTexture", dict{}
	case strings.HasPrefix(name, "texture_storage_"):
		access := map[string]string{"read": "read-only", "write": "write-only", "read_write": "read-write"}[args[1]]
		return "storageTexture", dict{"format": args[0], "access": access, "viewDimension": dimension}
	}
	sampleType := map[string]string{"f32": "unfilterable-float", "i32": "sint", "u32": "uint", "": "depth"}[args[0]]
	if args[0] == "f32" && slot.Filtering {
		sampleType = "float"
	}
	return "texture", dict{"sampleType": sampleType, "viewDimension": dimension, "multisampled": strings.Contains(name, "multisampled")}
}

func (d *device) CreateBindGroup(of driver.Pipeline, index int, entries []driver.Entry) (_ driver.Resource, err error) {
	defer guard(&err)
	desc := &of.(*pipeline).groups[index]
	foreign, trusted := false, true
	for i, entry := range entries {
		if handle, isHandle := entry.Handle.(js.Value); isHandle {
			if isA(handle, "GPUTexture") {
				handle = handle.Call("createView")
			}
			desc.entries[i].Set("resource", handle)
			foreign = true
			continue
		}
		b := entry.Buffer.(*buffer)
		desc.ranges[i].Set("buffer", b.value)
		desc.ranges[i].Set("size", entry.Size)
		foreign = foreign || b.wrapped || b.exposed
		trusted = trusted && b.trusted
	}
	group := &resource{}
	create := func() { group.value = d.methods.createBindGroup.Invoke(d.value, desc.value) }
	switch {
	case foreign:
		err = d.checked(create)
	case !trusted:
		// The buffer's verdict says what is wrong, and the next submit may be of earlier work.
		_, err = d.scoped(create, validation)
	default:
		create()
	}
	return group, err
}
