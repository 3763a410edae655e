package engine

// What the tensor service needs to dispatch a caller's kernel later.

// PrepareDispatch checks a dispatch as the call op, and returns it without making it.
func (s *Stream) PrepareDispatch(op string, k *Kernel, args []Arg, grid Grid) (*Call, error) {
	if k.definition.device != s.device {
		return nil, Errorf(Argument, op, "kernel '%s' is on another device: compile it here too", k.label)
	}
	d := &dispatch{}
	err := d.check(s, k, args, grid)
	if err == nil {
		err = s.peekAlive(&d.call)
	}
	if err != nil {
		return nil, Typed(op, err).during(op)
	}
	call := &Call{}
	call.keepDispatch(d)
	call.eachBuffer(func(b **Buffer) { call.Buffers = append(call.Buffers, *b) })
	return call, nil
}

// Code returns the kernel's source.
func (k *Kernel) Code() string { return k.definition.code }

// Workgroups takes a grid of threads or workgroups that has been checked.
func (k *Kernel) Workgroups(grid Grid) [3]int {
	s, _ := k.shapeOf(grid)
	return s.groups
}
