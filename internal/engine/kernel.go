package engine

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/order"
	"example.com/weft/internal/wgsl"
)

// Source is what a kernel is compiled from.
type Source struct {
	Code      string
	Entry     string
	Constants map[string]float64
	Label     string
}

// Kernel is a caller's hold on a compiled entry point.
type Kernel struct {
	definition *definition
	label      string
	// disposed is guarded by the downstream lock.
	disposed bool
}

// definition is an entry point, shared by the kernels that were compiled from the same source.
type definition struct {
	device  *Device
	key     string
	code    string
	entry   *wgsl.Entry
	structs map[string]*wgsl.Type
	// used indexes the bindings that the entry point reaches, by group and binding number.
	used []int
	// gridIndex is a binding number that group 0 leaves free.
	gridIndex int
	uniforms  int
	// holders is guarded by the device's lock.
	holders int

	// variants belongs to the downstream stage.
	variants variants
}

// Label names the kernel in errors and profiles.
func (k *Kernel) Label() string { return k.label }

// Check refuses a nil or zero kernel.
func (k *Kernel) Check(op string) error {
	if k == nil || k.definition == nil {
		return Errorf(Argument, op, "expected a kernel from Compile")
	}
	return nil
}

// Entry describes the entry point. The result is shared: do not change it.
func (k *Kernel) Entry() *wgsl.Entry { return k.definition.entry }

// Structs returns the source's structs. The result is shared: do not change it.
func (k *Kernel) Structs() map[string]*wgsl.Type { return k.definition.structs }

// Device returns the device that the kernel is on.
func (k *Kernel) Device() *Device { return k.definition.device }

// Load reads a kernel, which is then compiled when it is first dispatched.
func (d *Device) Load(source Source) (*Kernel, error) {
	key := source.Entry
	for _, name := range order.Keys(source.Constants) {
		key += fmt.Sprintf("\x00%q=%v", name, source.Constants[name])
	}
	key = fmt.Sprint(len(key), ":", key, source.Code)
	def := d.holdDefinition(key, nil)
	if def == nil {
		read, err := d.readDefinition(source)
		if err != nil {
			return nil, Typed("compile", err).quoting(source.Code)
		}
		read.key = key
		def = d.holdDefinition(key, read)
	}
	return &Kernel{definition: def, label: cmp.Or(source.Label, def.entry.Name)}, nil
}

// Clone returns another hold on the entry point.
func (k *Kernel) Clone() *Kernel {
	return &Kernel{definition: k.definition.device.holdDefinition(k.definition.key, k.definition), label: k.label}
}

// holdDefinition returns the definition with this key, which is fresh if there was none.
func (d *Device) holdDefinition(key string, fresh *definition) *definition {
	d.mu.Lock()
	defer d.mu.Unlock()
	def := cmp.Or(d.definitions[key], fresh)
	if def != nil {
		d.definitions[def.key] = def
		def.holders++
	}
	return def
}

func (d *Device) readDefinition(source Source) (*definition, error) {
	module, err := wgsl.Parse(source.Code)
	if err != nil {
		return nil, err
	}
	def := &definition{device: d, code: source.Code}
	if def.entry, err = module.Entry(source.Entry, source.Constants); err != nil {
		return nil, err
	}
	if def.structs, err = module.Structs(); err != nil {
		return nil, err
	}
	bindings := def.entry.Bindings
	for i, b := range bindings {
		if b.Used {
			def.used = append(def.used, i)
		}
	}
	order.Sort(def.used, func(a, b int) int {
		return cmp.Or(cmp.Compare(bindings[a].Group, bindings[b].Group), cmp.Compare(bindings[a].Index, bindings[b].Index))
	})
	for _, i := range def.used {
		if bindings[i].Group == 0 && bindings[i].Index == def.gridIndex {
			def.gridIndex++
		}
	}
	return def, def.checkLimits(d.Info(), d.connection.Load().host != nil)
}

func (def *definition) checkLimits(info *driver.Info, inBrowser bool) error {
	var storage, groups, indices int
	for _, i := range def.used {
		b := &def.entry.Bindings[i]
		groups, indices = max(groups, b.Group+1), max(indices, b.Index+1)
		switch {
		case b.Kind == wgsl.Uniform:
			def.uniforms++
		case b.Type != nil:
			storage++
		case info.CPU:
			return Errorf(Limit, "compile", "'%s' is a %s, and the CPU device has no textures: keep the pixels in a buffer", b.Name, b.Kind)
		case !inBrowser:
			return Errorf(Limit, "compile", "'%s' is a %s, and those can be bound only in a browser", b.Name, b.Kind)
		}
	}
	size, l := def.entry.WorkgroupSize, &info.Limits
	for _, need := range []struct {
		amount, limit int
		name          string
	}{
		{size[0], l.MaxComputeWorkgroupSizeX, "maxComputeWorkgroupSizeX"},
		{size[1], l.MaxComputeWorkgroupSizeY, "maxComputeWorkgroupSizeY"},
		{size[2], l.MaxComputeWorkgroupSizeZ, "maxComputeWorkgroupSizeZ"},
		{size[0] * size[1] * size[2], l.MaxComputeInvocationsPerWorkgroup, "maxComputeInvocationsPerWorkgroup"},
		{def.entry.WorkgroupBytes, l.MaxComputeWorkgroupStorageSize, "maxComputeWorkgroupStorageSize"},
		{storage, l.MaxStorageBuffersPerShaderStage, "maxStorageBuffersPerShaderStage"},
		{def.uniforms, l.MaxUniformBuffersPerShaderStage, "maxUniformBuffersPerShaderStage"},
		{groups, l.MaxBindGroups, "maxBindGroups"},
		{indices, l.MaxBindingsPerBindGroup, "maxBindingsPerBindGroup"},
	} {
		if need.amount > need.limit {
			return Errorf(Limit, "compile", "the kernel needs %d, and this adapter's %s is %d", need.amount, need.name, need.limit)
		}
	}
	return nil
}

// hasRoomForGrid reports whether one more uniform can be bound.
func (def *definition) hasRoomForGrid() bool {
	return def.uniforms < def.device.Info().Limits.MaxUniformBuffersPerShaderStage
}

// Compile loads a kernel and compiles it without holding up other work.
func (s *Stream) Compile(source Source, done func(*Kernel, error)) error {
	const op = "compile"
	if err := s.device.Check(op); err != nil {
		return err
	}
	k, err := s.device.Load(source)
	if err != nil {
		return err
	}
	finish := func(err error) {
		if err != nil {
			k.Dispose()
			done(nil, err)
		} else {
			done(k, nil)
		}
	}
	err = s.accept(&call{op: op, stream: s, failed: finish, body: jobFunc(func(r *recorder) {
		w := r.waiters.add(op, finish)
		// The plain variant is the caller's own text, so its errors are the ones to show.
		plain := r.compiler.ofKernel(k, variant{}, true)
		gridded := plain
		if !k.Entry().Cooperative && k.definition.hasRoomForGrid() && plain.failure == nil {
			gridded = r.compiler.ofKernel(k, variant{grid: true}, true)
		}
		plain.whenJudged(func() {
			gridded.whenJudged(func() { w.finish(cmp.Or(plain.failure, gridded.failure)) })
		})
	})})
	if err != nil {
		k.Dispose()
	}
	return err
}

// DisposeWhenDropped disposes the kernel if it is garbage collected.
func (k *Kernel) DisposeWhenDropped() { runtime.SetFinalizer(k, (*Kernel).Dispose) }

// Dispose frees the kernel after the work that is already queued. Later calls do nothing.
func (k *Kernel) Dispose() {
	d := k.definition.device
	down := &d.runners[Downstream]
	down.mu.Lock()
	was := k.disposed
	k.disposed = true
	down.mu.Unlock()
	if was {
		return
	}
	d.mu.Lock()
	k.definition.holders--
	last := k.definition.holders == 0
	if last {
		delete(d.definitions, k.definition.key)
	}
	d.mu.Unlock()
	if last {
		d.later(func() { d.recorder.compiler.dropKernel(k.definition) })
	}
}

// Signature lists what the kernel takes, for error messages.
func (k *Kernel) Signature() string {
	var list strings.Builder
	fmt.Fprintf(&list, "Kernel '%s' takes:", k.label)
	for _, b := range k.Entry().Bindings {
		if b.Type != nil {
			fmt.Fprintf(&list, "\n  %s: %s (%s)", b.Name, b.Type, b.Kind)
		} else {
			fmt.Fprintf(&list, "\n  %s: %s", b.Name, wgsl.TypeName(&b))
		}
		if !b.Used {
			list.WriteString(", unused")
		}
	}
	if len(k.Entry().Bindings) == 0 {
		list.WriteString(" nothing")
	}
	return list.String()
}

// Misuse returns an error about a dispatch's arguments, which ends in the kernel's signature.
func (k *Kernel) Misuse(format string, args ...any) error {
	return Errorf(Argument, "dispatch", "%s. %s", fmt.Sprintf(format, args...), k.Signature())
}
