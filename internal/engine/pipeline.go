package engine

import (
	"slices"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/wgsl"
)

// variant says which rewriting of a program a dispatch needs.
type variant struct {
	grid bool
	// excess has a rune for each binding: how many elements longer than its data it is. It is empty
	// if none is.
	excess string
}

// gridBinding stands for the grid's uniform among a pipeline's bindings.
const gridBinding = -1

type pipeline struct {
	handle driver.Pipeline
	id     uint64
	groups []groupLayout

	judged    bool
	failure   *Error
	onVerdict []func()
}

type groupLayout struct {
	slots []driver.Slot
	// bindings gives each slot's index in the entry point's bindings.
	bindings []int
	// last is the bind group of the previous dispatch, which is usually that of the next.
	last      driver.Resource
	lastKey   []uint64
	lastEpoch uint64
}

func (p *pipeline) whenJudged(f func()) {
	if p.judged {
		f()
	} else {
		p.onVerdict = append(p.onVerdict, f)
	}
}

// pipeline returns a variant of the kernel, and starts compiling it if that has not been done.
func (r *recorder) pipeline(k *Kernel, v variant, background bool) *pipeline {
	p := k.program
	if p.builtBy != r {
		p.builtBy, p.pipelines, p.plain, p.gridded = r, map[variant]*pipeline{}, nil, nil
		r.ledger.Compiles++
	}
	usual := &p.plain
	if v.grid {
		usual = &p.gridded
	}
	if v.excess == "" && *usual != nil {
		return *usual
	}
	if built := p.pipelines[v]; built != nil {
		return built
	}
	r.lastID++
	built := &pipeline{id: r.lastID, groups: p.layout(v.grid, r.limits.MaxDynamicUniformBuffersPerPipelineLayout)}
	if p.pipelines[v] = built; v.excess == "" {
		*usual = built
	}
	judge := func(err error) {
		built.judged = true
		if err != nil {
			built.failure = Typed("compile", err).quoting(p.code)
			if built.failure.Code != Compile {
				// The cause may pass, so the next use tries again.
				delete(p.pipelines, v)
				if *usual == built {
					*usual = nil
				}
			}
		}
		for _, f := range built.onVerdict {
			f()
		}
		built.onVerdict = nil
	}
	desc, err := r.describe(k, v, built.groups)
	if err == nil {
		desc.Background = background
		built.handle, err = r.driver.CreatePipeline(desc, r.callback(judge))
	}
	if err != nil {
		judge(err)
	} else {
		r.resources[built.handle] = struct{}{}
	}
	return built
}

func (p *program) rewritten(v variant, lower bool) (wgsl.Program, error) {
	change := wgsl.Variant{Lower: lower, Grid: v.grid, GridIndex: p.gridIndex, Excess: map[string]int{}}
	for i, excess := range []rune(v.excess) {
		if excess > 0 {
			change.Excess[p.entry.Bindings[i].Name] = int(excess)
		}
	}
	return wgsl.Rewrite(p.entry, change)
}

func (r *recorder) describe(k *Kernel, v variant, groups []groupLayout) (driver.PipelineDescriptor, error) {
	program, err := k.program.rewritten(v, !r.connection.info.Overrides)
	desc := driver.PipelineDescriptor{Label: k.label, Source: program.Source, Entry: program.Entry, Constants: program.Constants}
	for _, g := range groups {
		desc.Groups = append(desc.Groups, g.slots)
	}
	return desc, err
}

var slotKinds = [...]driver.SlotKind{
	wgsl.Uniform: driver.UniformSlot, wgsl.Read: driver.ReadSlot, wgsl.ReadWrite: driver.ReadWriteSlot,
	wgsl.Texture: driver.HandleSlot, wgsl.Sampler: driver.HandleSlot,
}

// layout gives as many uniforms a dynamic offset as the device allows, so that they can live in the ring.
func (p *program) layout(grid bool, dynamic int) (groups []groupLayout) {
	add := func(group, binding int, slot driver.Slot) {
		if slot.Kind == driver.UniformSlot && dynamic > 0 {
			slot.Kind = driver.DynamicUniformSlot
			dynamic--
		}
		for len(groups) <= group {
			groups = append(groups, groupLayout{})
		}
		g := &groups[group]
		at, _ := slices.BinarySearchFunc(g.slots, slot.Index, func(s driver.Slot, index int) int { return s.Index - index })
		g.slots, g.bindings = slices.Insert(g.slots, at, slot), slices.Insert(g.bindings, at, binding)
	}
	if grid {
		add(0, gridBinding, driver.Slot{Index: p.gridIndex})
	}
	for _, i := range p.used {
		b := &p.entry.Bindings[i]
		add(b.Group, i, driver.Slot{Index: b.Index, Kind: slotKinds[b.Kind], Handle: b.Handle, Filtered: b.Filtered})
	}
	return groups
}

func (r *recorder) dropPipelines(p *program) {
	if p.builtBy != r || r.ended != nil {
		return
	}
	for _, built := range p.pipelines {
		if built.handle != nil {
			r.garbage = append(r.garbage, built.handle)
		}
	}
	p.builtBy, p.pipelines, p.plain, p.gridded = nil, nil, nil, nil
	r.flushSoon()
}
