package ops

import (
	"slices"
	"strings"

	"example.com/weft/internal/tensor/ir"
)

// The limits of an einsum.
const (
	maxSpecLength     = 4096
	maxEinsumOperands = 32
	// The axes of an ellipsis have the first labels, counted back from its last, and the letters the rest.
	maxEllipsisAxes = 12
	letters         = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	labelCount      = maxEllipsisAxes + len(letters)
)

// contraction has a label for each axis of an einsum's operands and result, and a size for each label.
type contraction struct {
	inputs [][]int
	output []int
	sizes  [labelCount]int
}

// parseContraction checks a spec against the shapes of its operands.
func parseContraction(spec string, shapes [][]int) *contraction {
	if len(spec) > maxSpecLength || len(shapes) > maxEinsumOperands {
		ir.RefuseLimit("a spec may have %d characters and %d operands: split it", maxSpecLength, maxEinsumOperands)
	}
	left, right, explicit := strings.Cut(spec, "->")
	parts := strings.Split(left, ",")
	if len(parts) != len(shapes) {
		ir.Refuse("%q has subscripts for %d tensors, and there are %d", spec, len(parts), len(shapes))
	}
	c, widest := &contraction{}, 0
	var uses [labelCount]int
	for i, part := range parts {
		before, after, ellipsis := parseSubscripts(part)
		spare := len(shapes[i]) - len(before) - len(after)
		if spare < 0 || spare > 0 && !ellipsis {
			ir.Refuse("%q does not have a letter for each axis of shape %v", part, shapes[i])
		}
		labels := withEllipsis(before, spare, after)
		c.measure(labels, shapes[i], &uses)
		c.inputs, widest = append(c.inputs, labels), max(widest, spare)
	}

	before, after, ellipsis := parseSubscripts(right)
	if explicit && !ellipsis && widest > 0 {
		ir.Refuse("the output of %q needs \"...\" too", spec)
	}
	for label := maxEllipsisAxes; label < labelCount && !explicit; label++ {
		if uses[label] == 1 {
			after = append(after, label)
		}
	}
	c.output = withEllipsis(before, widest, after)
	for _, label := range c.output {
		if uses[label] == 0 {
			ir.Refuse("each letter in the output of %q must be an operand's, and stand there once", spec)
		}
		uses[label] = 0
	}
	return c
}

// parseSubscripts gives the labels before an ellipsis, and those after it. It ignores spaces.
func parseSubscripts(text string) (before, after []int, ellipsis bool) {
	labelsOf := func(part string) (labels []int) {
		for i := range len(part) {
			if letter := strings.IndexByte(letters, part[i]); letter >= 0 {
				labels = append(labels, maxEllipsisAxes+letter)
			} else if part[i] != ' ' {
				ir.Refuse("subscripts are letters and at most one \"...\", not %q", text)
			}
		}
		return labels
	}
	head, tail, ellipsis := strings.Cut(text, "...")
	return labelsOf(head), labelsOf(tail), ellipsis
}

func withEllipsis(before []int, axes int, after []int) []int {
	if axes > maxEllipsisAxes {
		ir.RefuseLimit("\"...\" may stand for %d axes, not %d: give some of them letters", maxEllipsisAxes, axes)
	}
	for label := axes - 1; label >= 0; label-- {
		before = append(before, label)
	}
	return append(before, after...)
}

// measure notes the sizes of an operand's labels, and counts their uses.
func (c *contraction) measure(labels, shape []int, uses *[labelCount]int) {
	for axis, label := range labels {
		size := shape[axis]
		if uses[label] == 0 || c.sizes[label] == 1 {
			c.sizes[label] = size
		}
		if size != shape[slices.Index(labels, label)] {
			ir.Refuse("axes of shape %v that have the same letter must have the same size", shape)
		}
		if size != 1 && size != c.sizes[label] {
			ir.Refuse("axis %d of shape %v does not broadcast with the same axis of an earlier tensor, whose size is %d", axis, shape, c.sizes[label])
		}
		uses[label]++
	}
}
