package engine

import (
	"slices"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/wgsl"
)

// compiler makes the pipelines of kernels and shaders.
type compiler struct {
	link    *link
	stats   *Stats
	batches *batcher
}

// variant says which rewriting of a kernel a dispatch needs.
type variant struct {
	// counted goes with grid, for a count that is on the GPU.
	grid, counted bool
	// excess has a rune for each binding: how many elements longer than its data it is. It is empty
	// if none is.
	excess string
}

// variants are a kernel's pipelines on one driver device.
type variants struct {
	builtBy *compiler
	all     map[variant]*pipeline
	// plain and gridded are the two usual entries of all, which a dispatch finds without hashing.
	plain, gridded *pipeline
}

func (vs *variants) find(v variant) *pipeline {
	switch {
	case v.excess != "" || v.counted:
		return vs.all[v]
	case v.grid:
		return vs.gridded
	}
	return vs.plain
}

func (vs *variants) keep(v variant, p *pipeline) {
	vs.all[v] = p
	vs.plain, vs.gridded = vs.all[variant{}], vs.all[variant{grid: true}]
}

// gridBinding stands for the grid's uniform among a pipeline's bindings.
const gridBinding = -1

// start begins to compile. Errors quote source.
func (c *compiler) start(desc driver.PipelineDescriptor, groups []groupLayout, source string) *pipeline {
	p := &pipeline{id: c.link.newID(), groups: groups, source: source, usable: !desc.Background}
	for i := range groups {
		groups[i].id = c.link.newID()
		desc.Groups = append(desc.Groups, groups[i].slots)
	}
	judge := func(err error) {
		if err != nil {
			p.judge(Typed("compile", err).quoting(source))
		} else {
			p.judge(nil)
		}
	}
	handle, err := c.link.driver.CreatePipeline(desc, c.link.callback(judge))
	if err != nil {
		judge(err)
		return p
	}
	p.handle = handle
	c.link.own(handle)
	return p
}

func (c *compiler) discard(p *pipeline) {
	if p != nil && p.handle != nil {
		c.batches.discard(p.handle)
	}
}

// ofKernel returns a variant of the kernel, and starts compiling it if that has not been done.
func (c *compiler) ofKernel(k *Kernel, v variant, background bool) *pipeline {
	def := k.definition
	if def.variants.builtBy != c {
		def.variants = variants{builtBy: c, all: map[variant]*pipeline{}}
		c.stats.Compiles++
	}
	p := def.variants.find(v)
	if p != nil && !p.worthRetrying() {
		return p
	}
	c.discard(p)
	if code, err := def.rewritten(v); err != nil {
		p = &pipeline{}
		p.judge(Typed("compile", err).quoting(def.code))
	} else {
		desc := driver.PipelineDescriptor{
			Label: k.label, Source: code.Source, Entry: code.Entry, Constants: code.Constants, Background: background,
		}
		p = c.start(desc, def.layout(v.grid, c.link.info.Limits.MaxDynamicUniformBuffersPerPipelineLayout), def.code)
	}
	def.variants.keep(v, p)
	return p
}

// dropKernel frees the pipelines of a definition that no kernel holds.
func (c *compiler) dropKernel(def *definition) {
	if def.variants.builtBy == c {
		for _, p := range def.variants.all {
			c.discard(p)
		}
	}
	def.variants = variants{}
}

func (def *definition) rewritten(v variant) (wgsl.Program, error) {
	change := wgsl.Variant{Grid: v.grid, Counted: v.counted, GridIndex: def.gridIndex, Excess: map[string]int{}}
	for i, excess := range []rune(v.excess) {
		if excess > 0 {
			change.Excess[def.entry.Bindings[i].Name] = int(excess)
		}
	}
	return wgsl.Rewrite(def.entry, change)
}

var slotKinds = [...]driver.SlotKind{
	wgsl.Uniform: driver.UniformSlot, wgsl.Read: driver.ReadSlot, wgsl.ReadWrite: driver.ReadWriteSlot,
	wgsl.Texture: driver.HandleSlot, wgsl.Sampler: driver.HandleSlot,
}

// layout gives as many uniforms a dynamic offset as the device allows, so that they can live in the ring.
func (def *definition) layout(grid bool, dynamic int) (groups []groupLayout) {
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
		add(0, gridBinding, driver.Slot{Index: def.gridIndex})
	}
	for _, i := range def.used {
		b := &def.entry.Bindings[i]
		add(b.Group, i, driver.Slot{Index: b.Index, Kind: slotKinds[b.Kind], Handle: b.Handle, Filtering: wgsl.MayFilter(def.entry, b)})
	}
	return groups
}
