//go:build !js

package main

import "slices"

// Go's compiler lays a function out as numbered stretches of code, with a switch at the top that lets
// a goroutine resume at any of them:
//
//	loop
//	  block ... block
//	    local.get 0, br_table    ;; local 0 holds a place, which the table turns into a stretch
//	  end  (stretch 0)  end  (stretch 1)  ...
//	end
//
// It takes every jump through that switch too. That is long, and an engine's optimiser cannot see through it.

// placeLocal is the local that the switch reads.
const placeLocal = 0

// straightenJumps makes each jump to a later stretch a plain branch.
func straightenJumps(code []instruction) []instruction {
	loop := slices.IndexFunc(code, func(in instruction) bool { return in.op == opLoop })
	table := slices.IndexFunc(code, func(in instruction) bool { return in.op == opBrTable })
	if loop < 0 || table < loop || !code[table-1].is(opLocalGet, placeLocal) {
		return code
	}
	stretchOf := code[table].labels()
	// open counts the blocks of the stretches that are still to come, and nested those within the present one.
	stretches := table - loop - 2
	open, nested := stretches, 0
	straight := slices.Clone(code[:table+1])
	for rest := code[table+1:]; len(rest) > 0; rest = rest[1:] {
		in := rest[0]
		switch {
		case in.op == opBlock || in.op == opLoop || in.op == opIf:
			nested++
		case in.op == opEnd && nested > 0:
			nested--
		case in.op == opEnd:
			open--
		case in.op == opI32Const && len(rest) > 2 && rest[1].is(opLocalSet, placeLocal) && rest[2].is(opBr, nested+open):
			if ahead := stretchOf[in.number()] - (stretches - open); ahead >= 0 {
				in, rest = with(opBr, nested+ahead), rest[2:]
			}
		}
		straight = append(straight, in)
	}
	return straight
}
