//go:build !js

package main

import (
	"fmt"
	"slices"
)

// The instructions that have operands, or that start or end a run of those without.
const (
	opUnreachable       = 0x00
	opNop               = 0x01
	opBlock             = 0x02
	opLoop              = 0x03
	opIf                = 0x04
	opElse              = 0x05
	opEnd               = 0x0b
	opBr                = 0x0c
	opBrIf              = 0x0d
	opBrTable           = 0x0e
	opReturn            = 0x0f
	opCall              = 0x10
	opCallIndirect      = 0x11
	opDrop              = 0x1a
	opSelect            = 0x1b
	opLocalGet          = 0x20
	opLocalSet          = 0x21
	opGlobalSet         = 0x24
	opFirstLoad         = 0x28
	opI64Load           = 0x29
	opI64Store          = 0x37
	opLastStore         = 0x3e
	opMemorySize        = 0x3f
	opI32Const          = 0x41
	opI64Const          = 0x42
	opF32Const          = 0x43
	opF64Const          = 0x44
	opFirstNumeric      = 0x45
	opI32Eqz            = 0x45
	opI32Add            = 0x6a
	opI64Add            = 0x7c
	opI32Wrap           = 0xa7
	opI64ExtendUnsigned = 0xad
	opLastNumeric       = 0xc4
	opPrefix            = 0xfc
)

// What may follow opPrefix.
const (
	lastSaturating = 7
	memoryCopy     = 10
	memoryFill     = 11
)

// An instruction has its operands as they are encoded.
type instruction struct {
	op       byte
	operands []byte
}

// with makes an instruction whose operands are numbers without a sign.
func with(op byte, operands ...int) instruction {
	in := instruction{op: op}
	for _, operand := range operands {
		in.operands = append(in.operands, number(operand)...)
	}
	return in
}

// number reads the first operand, as if it had no sign.
func (in instruction) number() int {
	n, _ := cutNumber(in.operands)
	return n
}

func (in instruction) is(op byte, operand int) bool { return in.op == op && in.number() == operand }

// labels reads those of a br_table, with the default one last.
func (in instruction) labels() []int {
	count, rest := cutNumber(in.operands)
	labels := make([]int, count+1)
	for i := range labels {
		labels[i], rest = cutNumber(rest)
	}
	return labels
}

// cutLocals parts a function's body into the declarations of its locals and its code.
func cutLocals(body []byte) (locals, code []byte) {
	groups, code := cutNumber(body)
	for range groups {
		// A count of locals, and their type.
		code = skipNumber(code)[1:]
	}
	return body[:len(body)-len(code)], code
}

// rewrite takes the code of a function's body through the passes.
func rewrite(body []byte, passes ...func([]instruction) []instruction) ([]byte, error) {
	locals, rest := cutLocals(body)
	var code []instruction
	for len(rest) > 0 {
		after, err := skipInstruction(rest)
		if err != nil {
			return nil, err
		}
		code, rest = append(code, instruction{op: rest[0], operands: rest[1 : len(rest)-len(after)]}), after
	}
	for _, pass := range passes {
		code = pass(code)
	}
	body = slices.Clone(locals)
	for _, in := range code {
		body = append(append(body, in.op), in.operands...)
	}
	return body, nil
}

// A call is an instruction in a function's body, from start up to end.
type call struct {
	start, end int
	indirect   bool
	// callee is a function's index, where the imports come first.
	callee int
}

func callsIn(body []byte) (calls []call, err error) {
	_, rest := cutLocals(body)
	for len(rest) > 0 {
		after, err := skipInstruction(rest)
		if err != nil {
			return nil, err
		}
		if op := rest[0]; op == opCall || op == opCallIndirect {
			callee, _ := cutNumber(rest[1:])
			calls = append(calls, call{start: len(body) - len(rest), end: len(body) - len(after), indirect: op == opCallIndirect, callee: callee})
		}
		rest = after
	}
	return calls, nil
}

func skipInstruction(code []byte) (rest []byte, err error) {
	op, rest := code[0], code[1:]
	within := func(first, last byte) bool { return first <= op && op <= last }
	switch {
	case within(opUnreachable, opNop), op == opElse, op == opEnd, op == opReturn, within(opDrop, opSelect), within(opFirstNumeric, opLastNumeric):
		return rest, nil
	case within(opBlock, opIf), within(opBr, opBrIf), op == opCall, within(opLocalGet, opGlobalSet), within(opMemorySize, opI64Const):
		return skipNumber(rest), nil
	case op == opCallIndirect, within(opFirstLoad, opLastStore):
		return skipNumber(skipNumber(rest)), nil
	case op == opF32Const:
		return rest[4:], nil
	case op == opF64Const:
		return rest[8:], nil
	case op == opBrTable:
		labels, rest := cutNumber(rest)
		for range labels + 1 {
			rest = skipNumber(rest)
		}
		return rest, nil
	case op == opPrefix && rest[0] <= lastSaturating:
		return rest[1:], nil
	case op == opPrefix && rest[0] == memoryCopy:
		return rest[3:], nil
	case op == opPrefix && rest[0] == memoryFill:
		return rest[2:], nil
	}
	return nil, fmt.Errorf("the compiler has used an instruction that the bundler does not know: % x", code[:min(2, len(code))])
}
