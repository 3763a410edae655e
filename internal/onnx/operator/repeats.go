package operator

import (
	"slices"

	"example.com/weft/internal/tensor/ir"
)

// Exporters repeat themselves: each layer works out the same shapes and masks again, from constants of its
// own. Such a step is dropped, and its readers take the first one's outputs.

// shareIntegers has equal lists of integers count as one. Floats stay apart, since each can be replaced.
func (r *preparer) shareIntegers() {
	isInput := map[slot]bool{}
	for _, at := range r.named {
		isInput[at] = true
	}
	first := map[string]slot{}
	for _, stored := range r.Tensors {
		v := stored.Value
		if isFloat(v.Type) || !v.isKnown() || v.size() > MaxFolded || isInput[stored.slot] {
			continue
		}
		key := string(v.AppendKey(nil))
		if earlier, isRepeat := first[key]; isRepeat {
			r.rename(stored.slot, earlier)
		} else {
			first[key] = stored.slot
		}
	}
}

func (r *preparer) rename(from, to slot) {
	r.renamed[from] = to
	r.uses[to] += r.uses[from]
}

func (r *preparer) applyRenames(slots []slot) {
	for i, at := range slots {
		if to, isRenamed := r.renamed[at]; isRenamed {
			slots[i] = to
		}
	}
}

// dropIfRepeated reports whether the values of a step are there without it.
func (r *preparer) dropIfRepeated(s *step) bool {
	// The outputs of a graph keep their slots.
	if s.graphs != nil || s.operator.is(random) || slices.ContainsFunc(s.outputs, func(at slot) bool { return r.isOutput[at] }) {
		return false
	}
	sources := s.inputs
	if s.operator.name != "Identity" {
		key := string(s.key())
		earlier := r.distinct[key]
		if earlier == nil {
			r.distinct[key] = s
			return false
		}
		sources = earlier.outputs
	}
	for _, input := range s.inputs {
		r.uses[input]--
	}
	for i, output := range s.outputs {
		if output != omitted {
			r.rename(output, sources[i])
		}
	}
	return true
}

// key is the same for steps that give the same values.
func (s *step) key() ir.Key {
	key := s.appendSettings(nil).Int(len(s.inputs))
	for _, input := range s.inputs {
		key = key.Int(int(input))
	}
	for _, output := range s.outputs {
		key = key.Bool(output == omitted)
	}
	return key
}

// appendSettings adds all that decides what a step does to its inputs, apart from the contents of its subgraphs.
func (s *step) appendSettings(key ir.Key) ir.Key {
	key = key.Text(s.operator.name).Text(s.node.Operator).Int(s.opset).Bool(s.unfolded).Int(len(s.graphs)).Int(len(s.node.Attributes))
	for _, a := range s.node.Attributes {
		key = key.Text(a.Name).Int(int(a.Kind)).Int(int(a.Int)).Float(float64(a.Float)).Text(a.String)
		key = key.Int(len(a.Ints)).Int(len(a.Floats)).Int(len(a.Strings))
		for _, value := range a.Ints {
			key = key.Int(int(value))
		}
		for _, value := range a.Floats {
			key = key.Float(float64(value))
		}
		for _, value := range a.Strings {
			key = key.Text(value)
		}
	}
	return key
}
