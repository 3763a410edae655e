package tensor

import (
	"slices"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/transform"
)

// Shared, as an axis of [Vmap], says that all the samples use the whole argument.
const Shared = ops.Absent + 2

// Vmap returns a function that gives what f would give for each sample of its arguments, stacked along a
// new first axis. f runs once, and its work is done for all the samples together.
//
// inAxes has the axis of the samples in each argument, or [Shared]. Without any, all are 0. What f makes from
// its arguments stands for a sample: it cannot be read back, and is closed when f returns.
func Vmap[R Results](f func(...*Tensor) R, inAxes ...int) func(...*Tensor) R {
	inAxes = slices.Clone(inAxes)
	return func(arguments ...*Tensor) R {
		t := &transformation{op: "vmap"}
		defer func() { _ = t.inner.Close() }()
		var mapping *transform.Mapping
		results := t.apply(listing(f), arguments, func(nodes []*ir.Node) (standIns []*ir.Node) {
			mapping, standIns = beginMapping(nodes, inAxes)
			return standIns
		})
		var stacked []*Tensor
		t.step(func(c *call) {
			nodes := c.Adopt(mapping.Finish(c.useAll(results), make([]int, len(results))))
			c.scope = t.outer
			stacked = c.give(nodes...)
		})
		return unlisted[R](t.orFailures(stacked, len(results)))
	}
}

func beginMapping(arguments []*ir.Node, inAxes []int) (*transform.Mapping, []*ir.Node) {
	if len(inAxes) == 0 {
		inAxes = make([]int, len(arguments))
	}
	if len(inAxes) != len(arguments) {
		ir.Refuse("there are %d axes for %d arguments", len(inAxes), len(arguments))
	}
	var mapped []*ir.Node
	var axes []int
	for i, axis := range inAxes {
		if axis != Shared {
			mapped, axes = append(mapped, arguments[i]), append(axes, axis)
		}
	}
	mapping, samples := transform.BeginMapping(mapped, axes)
	for i, axis := range inAxes {
		if axis != Shared {
			arguments[i], samples = samples[0], samples[1:]
		}
	}
	return mapping, arguments
}
