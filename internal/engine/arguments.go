package engine

import (
	"fmt"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/wgsl"
)

// bindingSize is how many bytes to bind for size bytes of data. It is exact where it can be, or
// arrayLength would lie; but a binding is whole words, and has room for at least one element.
func bindingSize(t *wgsl.Type, size int) int {
	if elem, _ := t.Tail(); elem == nil {
		return roundUp(t.Size, 4)
	}
	return roundUp(max(size, roundUp(t.SizeWith(1), t.Align)), 4)
}

func (d *dispatch) checkArgs() error {
	k := d.kernel
	limits := &k.definition.device.Info().Limits
	var excess []rune
	for i := range k.Entry().Bindings {
		declared, arg := &k.Entry().Bindings[i], &d.args[i]
		size, err := d.checkArg(declared, arg)
		if err != nil {
			return err
		}
		if !declared.Used || declared.Type == nil {
			continue
		}
		bound := bindingSize(declared.Type, size)
		name, limit := "maxStorageBufferBindingSize", limits.MaxStorageBufferBindingSize
		if declared.Kind == wgsl.Uniform {
			name, limit = "maxUniformBufferBindingSize", limits.MaxUniformBufferBindingSize
		}
		if bound > limit {
			return Errorf(Limit, d.op, "'%s' is %d bytes, and this adapter's %s is %d: split the data",
				declared.Name, bound, name, limit)
		}
		if elem, offset := declared.Type.Tail(); bound > size && declared.Measured && elem != nil {
			if extra := (bound-offset)/elem.Stride() - (size-offset+elem.Stride()-1)/elem.Stride(); extra > 0 {
				if excess == nil {
					excess = make([]rune, len(d.args))
				}
				excess[i] = rune(extra)
			}
		}
	}
	if excess != nil {
		d.excess = string(excess)
		if _, err := k.definition.rewritten(variant{excess: d.excess}); err != nil {
			return Typed(d.op, err)
		}
	}
	return d.checkAliasing()
}

// checkArg returns the size of the argument's data.
func (d *dispatch) checkArg(declared *wgsl.Binding, arg *Arg) (int, error) {
	k := d.kernel
	switch {
	case arg.Buffer == nil && arg.Value == nil && arg.Handle == nil:
		if declared.Used {
			return 0, k.Misuse("'%s' is missing", declared.Name)
		}
		return 0, nil
	case declared.Type == nil && arg.Handle == nil:
		return 0, k.Misuse("'%s' must be a %s", declared.Name, declared.Kind)
	case declared.Type == nil:
		return 0, d.checkHandle(declared, arg.Handle)
	case arg.Buffer == nil && (declared.Kind == wgsl.ReadWrite || arg.Value == nil):
		return 0, k.Misuse("'%s' must be a buffer", declared.Name)
	case arg.Buffer == nil:
		d.bytes += arg.Value.Len()
		if problem := sizeProblem(declared.Type, arg.Value.Len()); problem != "" {
			return 0, k.Misuse("'%s' %s", declared.Name, problem)
		}
		return arg.Value.Len(), nil
	}
	b, usage := arg.Buffer, driver.Storage
	if declared.Kind == wgsl.Uniform {
		usage = driver.Uniform
	}
	if err := d.stream.checkBuffer(d.op, b, usage); err != nil {
		return 0, err
	}
	if declared.Kind == wgsl.ReadWrite && (b.frozen || b.spec.Kind == Uniform) {
		return 0, k.Misuse("'%s' is written, so it must be a storage buffer, not a tensor or a uniform buffer", declared.Name)
	}
	if problem := layoutProblem(declared.Type, b); problem != "" {
		return 0, k.Misuse("'%s' %s", declared.Name, problem)
	}
	d.buffers = append(d.buffers, b)
	return b.Size(), nil
}

func (d *dispatch) checkHandle(declared *wgsl.Binding, handle any) error {
	switch standIn, isStandIn := handle.(*HandleStandIn); {
	case !isStandIn:
	case standIn.Kind != declared.Kind:
		return d.kernel.Misuse("'%s' must be a %s", declared.Name, declared.Kind)
	case d.stream.Interceptor() == nil:
		return Errorf(Argument, d.op, "'%s' is a recorded function's argument: use it only there, with the context that "+
			"the function was given", declared.Name)
	}
	return nil
}

func (d *dispatch) checkAliasing() error {
	if len(d.buffers) < 2 {
		return nil
	}
	k := d.kernel
	for _, i := range k.definition.used {
		written := d.args[i].Buffer
		if k.Entry().Bindings[i].Kind != wgsl.ReadWrite {
			continue
		}
		for _, j := range k.definition.used {
			if other := d.args[j].Buffer; i == j || other == nil || !other.sameMemory(written) {
				continue
			}
			if k.Entry().Bindings[j].Kind == wgsl.ReadWrite {
				return k.Misuse("'%s' and '%s' are both written, so they cannot be the same buffer",
					k.Entry().Bindings[i].Name, k.Entry().Bindings[j].Name)
			}
			if err := d.stream.checkBuffer(d.op, written, driver.CopyFrom); err != nil {
				return err
			}
		}
	}
	return nil
}

// layoutProblem says why a buffer cannot be bound as want, or returns "".
func layoutProblem(want *wgsl.Type, b *Buffer) string {
	have, size := b.spec.Type, b.Size()
	elem := want
	for elem.Kind == wgsl.Struct && len(elem.Members) == 1 {
		elem = elem.Members[0].Type
	}
	if elem.Kind == wgsl.Array {
		elem = elem.Elem
	}
	words := want.Scalar == wgsl.U32 || want.Scalar == wgsl.I32
	switch {
	case have.SameLayout(want), have.SameLayout(elem) && have.Stride() == elem.Stride():
	case have.Kind == wgsl.Number && have.Size < 4 && words && !want.Padded:
		size = roundUp(size, 4)
	case have.Scalar != want.Scalar || have.Kind != wgsl.Number && elem.Kind != wgsl.Number:
		if have.Kind == wgsl.Number && elem.Kind == wgsl.Struct {
			return flatProblem(have, elem)
		}
		return fmt.Sprintf("must hold %s, and %s holds %s", elem, b, have)
	case want.Padded:
		// Flat data that happens to fit may have been laid out without the padding.
		return flatProblem(have, elem)
	case have.Padded || have.Size != b.stride:
		return fmt.Sprintf("must hold %s, and the %s of %s has padding", elem, have, b)
	}
	return sizeProblem(want, size)
}

func flatProblem(have, elem *wgsl.Type) string {
	return fmt.Sprintf("is flat %s data, and %s has a stride of %d bytes with padding or other types in it: "+
		"upload it with that type", have, elem, elem.Stride())
}

func sizeProblem(t *wgsl.Type, size int) string {
	if size < t.Size {
		return fmt.Sprintf("is %d bytes, and %s needs %d", size, t, t.Size)
	}
	if elem, offset := t.Tail(); elem != nil && (size-offset)%elem.Stride() != 0 {
		return fmt.Sprintf("is %d bytes, which is no whole number of %s, whose stride is %d bytes", size, elem, elem.Stride())
	}
	return ""
}
