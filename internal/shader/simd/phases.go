package simd

import "example.com/weft/internal/shader/flat"

// phases sorts a kernel's instructions by the workgroup barriers that they lie between. Two that may
// run with no barrier between them, in any invocations, have the same phase.
type phases struct {
	// joined has, for each phase, one that it has turned out to be the same as, or itself.
	joined []int
	// of has the phase of each access, and of each Block's end.
	of []int
}

func findPhases(f *flat.Function) *phases {
	p := &phases{of: make([]int, f.Values)}
	p.walk(f.Body, p.start())
	return p
}

func (p *phases) start() int {
	p.joined = append(p.joined, len(p.joined))
	return len(p.joined) - 1
}

func (p *phases) root(phase int) int {
	for p.joined[phase] != phase {
		p.joined[phase] = p.joined[p.joined[phase]]
		phase = p.joined[phase]
	}
	return phase
}

func (p *phases) join(a, b int) { p.joined[p.root(a)] = p.root(b) }

// walk takes the phase at a list's start, and returns that at its end. What cannot be reached gets a new one.
func (p *phases) walk(list []*flat.Value, phase int) int {
	for _, v := range list {
		p.of[v.ID] = phase
		switch v.Op {
		case flat.Barrier:
			if flat.Space(v.Bits) == flat.Workgroup {
				phase = p.start()
			}
		case flat.If:
			afterThen := p.walk(v.Body, phase)
			phase = p.walk(v.Else, phase)
			p.join(afterThen, phase)
		case flat.Block:
			p.of[v.ID] = p.start()
			phase = p.walk(v.Body, phase)
			p.join(phase, p.of[v.ID])
		case flat.Loop:
			p.join(p.walk(v.Body, phase), phase)
			phase = p.start()
		case flat.Exit:
			p.join(phase, p.of[v.Target.ID])
			phase = p.start()
		}
	}
	return phase
}

// use is a memory in a phase.
type use struct {
	memory *flat.Memory
	phase  int
}

func (p *phases) useBy(access *flat.Value) use {
	return use{access.Access.Memory, p.root(p.of[access.ID])}
}

// usesBy returns those of the instructions that do an operation.
func (p *phases) usesBy(f *flat.Function, op flat.Op) map[use]bool {
	uses := map[use]bool{}
	flat.Walk(f.Body, func(v *flat.Value) {
		if v.Op == op {
			uses[p.useBy(v)] = true
		}
	})
	return uses
}
