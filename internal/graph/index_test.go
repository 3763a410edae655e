package graph

import "testing"

func TestReciprocalsAreExact(t *testing.T) {
	const greatest = 1<<15 - 1
	for divisor := uint32(1); divisor <= greatest+1; divisor++ {
		k := kernel{arithmeticBound: true}
		k.quotient("x", greatest, int(divisor))
		factor, shift := k.numbers[0], k.numbers[1]
		// The error grows with x, and would show first just below a multiple.
		for x := divisor - 1; x < greatest+divisor; x += divisor {
			for _, x := range []uint32{min(x, greatest), min(x+1, greatest)} {
				if got := x * factor >> shift; got != x/divisor {
					t.Fatalf("%d / %d gave %d", x, divisor, got)
				}
			}
		}
	}
}
