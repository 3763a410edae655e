package lower

import (
	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/typed"
)

// track promises the builder that each loop will say whether it assigns to a variable. That can be
// seen from the loop's own statements, unless the variable has a pointer to it or is global.
func track(p *place) {
	if p.access.Memory == nil && p.variable.Space == typed.FunctionSpace && !p.variable.Borrowed {
		for _, local := range p.choices[0].locals {
			local.Tracked = true
		}
	}
}

// noteAssigned adds the locals that some statements assign to by name.
func (l *lowerer) noteAssigned(assigned map[*flat.Local]bool, list []typed.Statement) {
	for _, s := range list {
		l.spend()
		switch s := s.(type) {
		case *typed.Store:
			if p := l.variables[typed.VariableOf(s.Pointer)]; p != nil && p.access.Memory == nil {
				for _, local := range p.choices[0].locals {
					assigned[local] = true
				}
			}
		case *typed.Block:
			l.noteAssigned(assigned, s.Body)
		case *typed.If:
			l.noteAssigned(assigned, s.Then)
			l.noteAssigned(assigned, s.Else)
		case *typed.Switch:
			for _, c := range s.Cases {
				l.noteAssigned(assigned, c.Body)
			}
		case *typed.Loop:
			l.noteAssigned(assigned, s.Body)
			l.noteAssigned(assigned, s.Continuing)
		}
	}
}
