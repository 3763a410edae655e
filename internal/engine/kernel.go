package engine

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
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
	program *program
	label   string
	// disposed is guarded by the downstream lock.
	disposed bool
}

// program is an entry point, shared by the kernels that were compiled from the same source.
type program struct {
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

	// These belong to the downstream stage.
	builtBy   *recorder
	pipelines map[variant]*pipeline
	// plain and gridded are the two usual entries of pipelines, which a dispatch finds without hashing.
	plain, gridded *pipeline
}

// Label names the kernel in errors and profiles.
func (k *Kernel) Label() string { return k.label }

// Check refuses a nil or zero kernel.
func (k *Kernel) Check(op string) error {
	if k == nil || k.program == nil {
		return Errorf(Argument, op, "expected a kernel from Compile")
	}
	return nil
}

// Entry describes the entry point. The result is shared: do not change it.
func (k *Kernel) Entry() *wgsl.Entry { return k.program.entry }

// Structs returns the source's structs. The result is shared: do not change it.
func (k *Kernel) Structs() map[string]*wgsl.Type { return k.program.structs }

// Device returns the device that the kernel is on.
func (k *Kernel) Device() *Device { return k.program.device }

// Load reads a kernel, which is then compiled when it is first dispatched.
func (d *Device) Load(source Source) (*Kernel, error) {
	key := source.Entry
	for _, name := range order.Keys(source.Constants) {
		key += fmt.Sprintf("\x00%q=%v", name, source.Constants[name])
	}
	key = fmt.Sprint(len(key), ":", key, source.Code)
	p := d.holdProgram(key, nil)
	if p == nil {
		read, err := d.readProgram(source)
		if err != nil {
			return nil, Typed("compile", err).quoting(source.Code)
		}
		read.key = key
		p = d.holdProgram(key, read)
	}
	return &Kernel{program: p, label: cmp.Or(source.Label, p.entry.Name)}, nil
}

func (k *Kernel) clone() *Kernel {
	return &Kernel{program: k.program.device.holdProgram(k.program.key, k.program), label: k.label}
}

// holdProgram returns the program with this key, which is fresh if there was none.
func (d *Device) holdProgram(key string, fresh *program) *program {
	d.mu.Lock()
	defer d.mu.Unlock()
	p := cmp.Or(d.programs[key], fresh)
	if p != nil {
		d.programs[p.key] = p
		p.holders++
	}
	return p
}

func (d *Device) readProgram(source Source) (*program, error) {
	module, err := wgsl.Parse(source.Code)
	if err != nil {
		return nil, err
	}
	p := &program{device: d, code: source.Code}
	if p.entry, err = module.Entry(source.Entry, source.Constants); err != nil {
		return nil, err
	}
	if p.structs, err = module.Structs(); err != nil {
		return nil, err
	}
	bindings := p.entry.Bindings
	for i, b := range bindings {
		if b.Used {
			p.used = append(p.used, i)
		}
	}
	order.Sort(p.used, func(a, b int) int {
		return cmp.Or(cmp.Compare(bindings[a].Group, bindings[b].Group), cmp.Compare(bindings[a].Index, bindings[b].Index))
	})
	for _, i := range p.used {
		if bindings[i].Group == 0 && bindings[i].Index == p.gridIndex {
			p.gridIndex++
		}
	}
	return p, p.checkLimits(d.Info(), d.connection.Load().host != nil)
}

func (p *program) checkLimits(info *driver.Info, inBrowser bool) error {
	var storage, groups, indices int
	for _, i := range p.used {
		b := &p.entry.Bindings[i]
		groups, indices = max(groups, b.Group+1), max(indices, b.Index+1)
		switch {
		case !inBrowser && b.Type != nil && nestsMatrices(b.Type, map[*wgsl.Type]bool{}):
			return Errorf(Limit, "compile", "'%s' has an array of arrays of matrices, which the native compiler lays out "+
				"wrongly: put the inner array in a struct", b.Name)
		case b.Kind == wgsl.Uniform:
			p.uniforms++
		case b.Type != nil:
			storage++
		case !inBrowser:
			return Errorf(Limit, "compile", "'%s' is a %s, and those can be bound only in a browser", b.Name, b.Kind)
		}
	}
	size, l := p.entry.WorkgroupSize, &info.Limits
	for _, need := range []struct {
		amount, limit int
		name          string
	}{
		{size[0], l.MaxComputeWorkgroupSizeX, "maxComputeWorkgroupSizeX"},
		{size[1], l.MaxComputeWorkgroupSizeY, "maxComputeWorkgroupSizeY"},
		{size[2], l.MaxComputeWorkgroupSizeZ, "maxComputeWorkgroupSizeZ"},
		{size[0] * size[1] * size[2], l.MaxComputeInvocationsPerWorkgroup, "maxComputeInvocationsPerWorkgroup"},
		{p.entry.WorkgroupBytes, l.MaxComputeWorkgroupStorageSize, "maxComputeWorkgroupStorageSize"},
		{storage, l.MaxStorageBuffersPerShaderStage, "maxStorageBuffersPerShaderStage"},
		{p.uniforms, l.MaxUniformBuffersPerShaderStage, "maxUniformBuffersPerShaderStage"},
		{groups, l.MaxBindGroups, "maxBindGroups"},
		{indices, l.MaxBindingsPerBindGroup, "maxBindingsPerBindGroup"},
	} {
		if need.amount > need.limit {
			return Errorf(Limit, "compile", "the kernel needs %d, and this adapter's %s is %d", need.amount, need.name, need.limit)
		}
	}
	return nil
}

func nestsMatrices(t *wgsl.Type, seen map[*wgsl.Type]bool) bool {
	arrays := 0
	for ; t.Kind == wgsl.Array; t = t.Elem {
		arrays++
	}
	if t.Kind != wgsl.Struct || seen[t] {
		return t.Kind == wgsl.Matrix && arrays > 1
	}
	seen[t] = true
	return slices.ContainsFunc(t.Members, func(m wgsl.Member) bool { return nestsMatrices(m.Type, seen) })
}

// hasRoomForGrid reports whether one more uniform can be bound.
func (p *program) hasRoomForGrid() bool {
	return p.uniforms < p.device.Info().Limits.MaxUniformBuffersPerShaderStage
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
		w := r.wait(op, finish)
		// The plain variant is the caller's own text, so its errors are the ones to show.
		plain := r.pipeline(k, variant{}, true)
		gridded := plain
		if !k.Entry().Cooperative && k.program.hasRoomForGrid() && plain.failure == nil {
			gridded = r.pipeline(k, variant{grid: true}, true)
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
	d := k.program.device
	down := &d.runners[Downstream]
	down.mu.Lock()
	was := k.disposed
	k.disposed = true
	down.mu.Unlock()
	if was {
		return
	}
	d.mu.Lock()
	k.program.holders--
	last := k.program.holders == 0
	if last {
		delete(d.programs, k.program.key)
	}
	d.mu.Unlock()
	if last {
		d.later(func() { d.recorder.dropPipelines(k.program) })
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
			fmt.Fprintf(&list, "\n  %s: %s", b.Name, b.Handle[0])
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
