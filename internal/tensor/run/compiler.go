package run

import (
	"sync"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/schedule"
)

// What the caches may take of Go's heap.
const (
	planCacheBytes   = 8 << 20
	shaderCacheBytes = 4 << 20
)

// compiler caches plans and shaders. It is safe for concurrent use, and needs none of the runtime's lock.
type compiler struct {
	device *engine.Device

	mu sync.Mutex // guards the fields below
	// info is what target and the caches were made for. A recovery may bring another adapter.
	info    *driver.Info
	target  *codegen.Target
	plans   *cache[*executable]
	shaders *cache[*engine.Shader]
	// planned counts the plans that have been made.
	planned int
}

func newCompiler(d *engine.Device) *compiler { return &compiler{device: d} }

// lock also readies the compiler for the device's present adapter.
func (c *compiler) lock() {
	c.mu.Lock()
	info := c.device.Info()
	if c.info == info {
		return
	}
	limits := &info.Limits
	c.info, c.plans, c.shaders = info, newCache[*executable](planCacheBytes), newCache[*engine.Shader](shaderCacheBytes)
	c.target = &codegen.Target{
		Threads:        256,
		WorkgroupBytes: limits.MaxComputeWorkgroupStorageSize,
		StorageBuffers: limits.MaxStorageBuffersPerShaderStage,
		MaxBytes:       min(limits.MaxStorageBufferBindingSize, limits.MaxBufferSize),
		Subgroups:      c.device.Has("subgroups"),
		Software:       info.Software,
	}
	if info.CPU {
		c.target.CPUThreads = info.Threads
	}
	if m := info.Matrices; m != nil {
		c.target.MatrixSide, c.target.Lanes = m.Side, m.Lanes
	}
	if min(limits.MaxComputeInvocationsPerWorkgroup, limits.MaxComputeWorkgroupSizeX) < c.target.Threads {
		c.target.Threads = 128
	}
}

// cached returns nil if no graph with this key has been compiled, or not lately.
func (c *compiler) cached(key ir.Key) *executable {
	c.lock()
	defer c.mu.Unlock()
	return c.plans.get(key)
}

func (c *compiler) plan(outline *schedule.Outline) *schedule.Plan {
	c.lock()
	target := c.target
	c.planned++
	c.mu.Unlock()
	return outline.Plan(target)
}

func (c *compiler) compile(key string, outline *schedule.Outline, tuner *Tuner) *executable {
	plan := c.plan(outline)
	e := c.newExecutable(plan, plan.Kept, tuner)
	c.lock()
	defer c.mu.Unlock()
	c.plans.put(key, e, e.bytes())
	return e
}

// forgetPlans has every graph compiled again.
func (c *compiler) forgetPlans() {
	c.lock()
	defer c.mu.Unlock()
	c.plans = newCache[*executable](planCacheBytes)
}

func (c *compiler) shader(l *codegen.Launch, v *codegen.Variant) *engine.Shader {
	key := l.AppendKey(make(ir.Key, 0, len(l.Code)+64), v)
	c.lock()
	defer c.mu.Unlock()
	shader := c.shaders.get(key)
	if shader == nil {
		code := l.Source(v)
		shader = c.device.NewShader(engine.ShaderSource{Label: v.Label(), Code: code, Reads: len(l.Reads), Writes: len(l.Writes), Board: l.BoardBytes > 0})
		c.shaders.put(string(key), shader, len(code))
	}
	return shader
}

// Planned counts the graphs that have been scheduled, as opposed to found in the cache. It may be
// called outside Do.
func (r *Runtime) Planned() int {
	r.compiler.lock()
	defer r.compiler.mu.Unlock()
	return r.compiler.planned
}
