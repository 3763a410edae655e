package simd

import (
	"slices"
	"strings"

	"example.com/weft/internal/shader/flat"
)

// zeroWorkgroupMemory leaves out the variables whose zeros nothing would see.
func (c *compiler) zeroWorkgroupMemory() {
	for _, shared := range c.program.Shared {
		isScratch := c.Generated && strings.HasSuffix(shared.Variable.Name, "Scratch")
		if !isScratch && !c.isFilledFirst(shared.Memory) {
			c.zero(c.scratch, c.workgroupAt+shared.Memory.Start, roundUp(shared.Memory.Size))
		}
	}
}

// isFilledFirst reports whether a memory has a word for each invocation, and all store theirs ahead of a
// barrier that comes before any other use.
func (c *compiler) isFilledFirst(memory *flat.Memory) bool {
	isFilled := false
	for _, v := range c.program.Body {
		switch {
		case v.Op == flat.Barrier:
			return isFilled
		case v.Op == flat.Store && v.Access.Memory == memory:
			offset := v.Args[0]
			isFilled = isFilled || memory.Size == wordBytes*c.kernel.Invocations && v.Access.Offset == 0 &&
				offset.Op == flat.Mul && isLocalIndex(offset.Args[0]) && offset.Args[1].Is(wordBytes)
		case uses(v, memory):
			return false
		}
	}
	return false
}

func isLocalIndex(v *flat.Value) bool {
	return v.Op == flat.Input && flat.InputName(v.Bits) == flat.LocalIndex
}

func uses(v *flat.Value, memory *flat.Memory) bool {
	inner := func(v *flat.Value) bool { return uses(v, memory) }
	return v.Access != nil && v.Access.Memory == memory || slices.ContainsFunc(v.Body, inner) || slices.ContainsFunc(v.Else, inner)
}
