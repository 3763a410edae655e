package run

import (
	"encoding/binary"
	"slices"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/schedule"
)

// executable is a plan in the form that the engine runs.
type executable struct {
	compiler *compiler
	// kept are the program's outputs, in order.
	kept []schedule.Kept
	// plan is kept only if the tuner may yet choose other variants for some of its launches.
	plan     *schedule.Plan
	tunables []tunable
	// program is guarded by the tuner's lock, if there are tunables.
	program *program
}

// program is an engine program with its uniforms, which lack only the graph's constants.
type program struct {
	engine.Program
	uniforms []byte
	patches  []codegen.Patch
}

// newExecutable makes temporaries of all that is not kept.
func (c *compiler) newExecutable(plan *schedule.Plan, kept []schedule.Kept, tuner *Tuner) *executable {
	e := &executable{compiler: c, kept: kept, plan: plan, tunables: tuner.tunablesOf(plan)}
	e.program = e.assemble()
	if len(e.tunables) == 0 {
		e.plan = nil
	}
	return e
}

// programFor returns the program with the best variants known. sample, if set, is what it is about to run on.
func (e *executable) programFor(tuner *Tuner, s *sample) *program {
	if len(e.tunables) == 0 {
		return e.program
	}
	return tuner.use(e, s)
}

func (e *executable) assemble() *program {
	plan, p := e.plan, &program{}
	slots, firstTemporary := e.slots(), plan.Inputs+len(e.kept)
	p.Sizes = make([]int, len(plan.Buffers))
	frees := make([][]int, len(plan.Launches))
	for id, buffer := range plan.Buffers {
		p.Sizes[slots[id]] = buffer.Bytes
		if slots[id] >= firstTemporary {
			frees[buffer.LastUse] = append(frees[buffer.LastUse], slots[id])
		}
	}
	tunables := e.tunables
	for i, l := range plan.Launches {
		variant := 0
		if len(tunables) > 0 && tunables[0].launch == l {
			variant, tunables = tunables[0].variant, tunables[1:]
		}
		bound := make([]int, 0, len(l.Reads)+len(l.Writes))
		for _, list := range [...][]*codegen.Buffer{l.Reads, l.Writes} {
			for _, buffer := range list {
				bound = append(bound, slots[buffer.ID])
			}
		}
		p.addLaunch(e.compiler, l, variant, bound)
		p.Steps[len(p.Steps)-1].Frees = frees[i]
	}
	return p
}

// slots numbers the plan's buffers as the engine wants them: inputs, outputs, and then temporaries.
func (e *executable) slots() []int {
	slots, next := make([]int, len(e.plan.Buffers)), e.plan.Inputs
	for id := range slots {
		slots[id] = -1
		if id < e.plan.Inputs {
			slots[id] = id
		}
	}
	for _, kept := range e.kept {
		slots[kept.Buffer] = next
		next++
	}
	for id := range slots {
		if slots[id] < 0 {
			slots[id] = next
			next++
		}
	}
	return slots
}

// maxUniformBytes is the most that a step's uniform may take.
const maxUniformBytes = 4096

// addLaunch adds a step, or several if the grid passes the device's limit.
func (p *program) addLaunch(c *compiler, l *codegen.Launch, variant int, slots []int) {
	if l.Count == 0 {
		p.Steps = append(p.Steps, engine.Step{Slots: slots})
		return
	}
	v, most := l.Variant(variant), c.device.Info().Limits.MaxComputeWorkgroupsPerDimension
	shader := c.shader(l, &v)
	for z := 0; z < v.Groups[2]; z += most {
		for y := 0; y < v.Groups[1]; y += most {
			for x := 0; x < v.Groups[0]; x += most {
				step := engine.Step{
					Shader: shader, Slots: slots, UniformOffset: len(p.uniforms),
					Groups:     [3]int{min(v.Groups[0]-x, most), min(v.Groups[1]-y, most), min(v.Groups[2]-z, most)},
					BoardBytes: l.BoardBytes, Continues: x+y+z > 0,
				}
				p.uniforms, p.patches = l.AppendUniform(p.uniforms, p.patches, &v, [3]int{x, y, z})
				step.UniformSize = len(p.uniforms) - step.UniformOffset
				if step.UniformSize > maxUniformBytes {
					ir.RefuseLimit("a kernel's views have too many axes between them: evaluate one of the tensors first")
				}
				p.Steps = append(p.Steps, step)
			}
		}
	}
}

// work takes the bits of the graph's constants.
func (p *program) work(inputs, outputs []*engine.Buffer, constants []uint32) engine.Work {
	uniforms := p.uniforms
	if len(p.patches) > 0 {
		uniforms = slices.Clone(uniforms)
		for _, patch := range p.patches {
			binary.LittleEndian.PutUint32(uniforms[patch.Offset:], constants[patch.Constant])
		}
	}
	return engine.Work{Program: &p.Program, Inputs: inputs, Outputs: outputs, Uniforms: uniforms}
}

// bytes is about how much of the heap the executable keeps alive.
func (e *executable) bytes() int {
	const stepBytes, launchBytes = 192, 512
	p := e.program
	bytes := stepBytes*cap(p.Steps) + cap(p.uniforms) + 16*cap(p.patches) + 8*len(p.Sizes) + 16*len(e.kept)
	// The shader cache may have dropped these.
	counted := map[*engine.Shader]bool{nil: true}
	for i := range p.Steps {
		if shader := p.Steps[i].Shader; !counted[shader] {
			counted[shader] = true
			bytes += len(shader.Source().Code)
		}
	}
	if e.plan != nil {
		bytes += launchBytes * len(e.plan.Launches)
	}
	return bytes
}
