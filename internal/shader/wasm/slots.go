package wasm

import "example.com/weft/internal/shader/flat"

// slots gives each value and each local one of the function's WebAssembly locals, and uses those
// again when their lives end: engines take time in proportion to their number at every branch.
//
// Values are numbered by their IDs, and locals after them.
type slots struct {
	values int
	// born is the instruction's place in the function at which each life starts, and dies where it ends.
	born []int
	dies []*int
	// places has each instruction's place, for dies to point at.
	places []int
	// loops are those that are open while lives are measured, from the outermost.
	loops []loopSpan
	place int

	index []int
	types []valueType
	free  [i32 + 1][]int
	// freedAfter lists the slots whose lives end at each place.
	freedAfter [][]int
}

// loopSpan is where a loop starts, and where it will be found to end.
type loopSpan struct {
	start int
	end   *int
}

func newSlots(f *flat.Function) *slots {
	lives := f.Values + f.Locals
	s := &slots{values: f.Values, born: make([]int, lives), dies: make([]*int, lives), index: make([]int, lives), places: make([]int, f.Values)}
	s.measure(f.Body)
	s.freedAfter, s.place = make([][]int, s.place+1), 0
	for i, parameter := range f.Parameters {
		s.index[parameter.ID] = i
		s.types = append(s.types, typeOf(parameter.Kind, parameter.Wide))
	}
	s.assign(f.Body)
	return s
}

func (s *slots) lifeOf(local *flat.Local) int { return s.values + local.ID }

func (s *slots) measure(list []*flat.Value) {
	for _, v := range list {
		s.place++
		here := &s.places[v.ID]
		*here = s.place
		s.born[v.ID], s.dies[v.ID] = s.place, here
		for _, arg := range v.Args {
			s.use(arg.ID, here)
		}
		if v.Op == flat.Declare {
			s.born[s.lifeOf(v.Local)] = s.place
		}
		if v.Local != nil {
			s.use(s.lifeOf(v.Local), here)
		}
		if v.Op == flat.Loop {
			s.loops = append(s.loops, loopSpan{s.place, new(int)})
		}
		s.measure(v.Body)
		s.measure(v.Else)
		if v.Op == flat.Loop {
			s.place++
			*s.loops[len(s.loops)-1].end = s.place
			s.loops = s.loops[:len(s.loops)-1]
		}
	}
}

// use extends a life to here, or to the end of a loop that will come back to here.
func (s *slots) use(life int, here *int) {
	s.dies[life] = here
	for _, loop := range s.loops {
		if loop.start > s.born[life] {
			s.dies[life] = loop.end
			return
		}
	}
}

func (s *slots) assign(list []*flat.Value) {
	for _, v := range list {
		s.advance()
		if v.Op == flat.Declare {
			s.take(s.lifeOf(v.Local), typeOf(v.Local.Kind, v.Local.Wide))
		} else if v.Kind != flat.None {
			s.take(v.ID, typeOf(v.Kind, v.Wide))
		}
		s.assign(v.Body)
		s.assign(v.Else)
		if v.Op == flat.Loop {
			s.advance()
		}
	}
}

func (s *slots) advance() {
	for _, slot := range s.freedAfter[s.place] {
		s.free[s.types[slot]] = append(s.free[s.types[slot]], slot)
	}
	s.place++
}

func (s *slots) take(life int, t valueType) {
	slot := len(s.types)
	if free := s.free[t]; len(free) > 0 {
		slot, s.free[t] = free[len(free)-1], free[:len(free)-1]
	} else {
		s.types = append(s.types, t)
	}
	s.index[life] = slot
	end := *s.dies[life]
	s.freedAfter[end] = append(s.freedAfter[end], slot)
}
