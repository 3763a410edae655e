package simd

import (
	"fmt"

	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/wasm"
)

// translation is what a value of the first stage has become.
type translation struct {
	// value is wide at the level eachLane, and otherwise the first lane's scalar.
	value *flat.Value
	// spread, if set, is a quicker way to have a scalar in all lanes.
	spread *flat.Value
}

// scalar takes a value below the level eachLane.
func (c *compiler) scalar(v *flat.Value) *flat.Value {
	switch v.Op {
	case flat.Const:
		return c.Const(v.Kind, false, v.Bits)
	case flat.BufferSize:
		return c.bufferWord(int(v.Bits), sizeField)
	case flat.BufferPadding:
		return c.bufferWord(int(v.Bits), paddingField)
	case flat.Input:
		return c.input(flat.InputName(v.Bits))
	default:
		return c.values[v.ID].value
	}
}

func (c *compiler) input(name flat.InputName) *flat.Value {
	switch {
	case name == flat.LocalIndex:
		return c.first
	case name == flat.LaneIndex:
		return c.Int(0)
	case name < flat.GridSize:
		return c.groupID[name-flat.GroupID]
	default:
		return c.parameter(gridOffset + wordBytes*int(name-flat.GridSize))
	}
}

func (c *compiler) wide(v *flat.Value) *flat.Value {
	known := c.values[v.ID]
	switch {
	case c.of(v).level == eachLane:
		return known.value
	case known.spread != nil:
		return known.spread
	default:
		return c.steps(c.scalar(v), c.of(v).stride)
	}
}

func (c *compiler) lane(v *flat.Value, lane int) *flat.Value {
	switch s := c.of(v); {
	case s.level == eachLane:
		return c.extract(c.wide(v), lane)
	case s.stride == 0:
		return c.scalar(v)
	default:
		return c.plus(c.scalar(v), lane*int(s.stride))
	}
}

// instruction translates all but control flow.
func (c *compiler) instruction(v *flat.Value) {
	var result *flat.Value
	switch v.Op {
	case flat.Declare, flat.Set:
		c.assign(v)
	case flat.Get:
		result = c.Get(c.locals[v.Local.ID])
	case flat.Load:
		c.values[v.ID] = c.load(v)
		return
	case flat.Store:
		c.store(v)
	case flat.Atomic:
		result = c.atomic(v)
	case flat.Clear:
		base, start := c.locate(v.Access.Memory)
		c.zero(base, start, int(v.Bits))
	case flat.Barrier:
		c.noteBarrier(flat.Space(v.Bits))
	case flat.Ballot:
		result = c.bitmask(c.Op(flat.And, c.active(), c.wide(v.Args[0])))
	case flat.FromLane:
		result = c.fromLane(v.Args[0], v.Args[1])
	case flat.Record:
		c.record(v)
	case flat.Watch:
		c.watch(v)
	default:
		result = c.arithmetic(v)
	}
	c.values[v.ID] = translation{value: result}
}

func (c *compiler) assign(v *flat.Value) {
	var value *flat.Value
	if c.variables[v.Local.ID].shape.level == eachLane {
		value = c.wide(v.Args[0])
	} else {
		value = c.scalar(v.Args[0])
	}
	local := c.locals[v.Local.ID]
	switch {
	// A local that a region carries has been declared ahead of it.
	case local == nil:
		c.locals[v.Local.ID] = c.Declare(value)
	case c.parting(v) > wholeGroup && value.Wide:
		c.Set(local, c.Op(flat.Select, c.active(), value, c.Get(local)))
	default:
		c.Set(local, value)
	}
}

func (c *compiler) arithmetic(v *flat.Value) *flat.Value {
	if !v.Op.IsArithmetic() {
		panic(fmt.Errorf("operation %d is not of the first stage", int(v.Op)))
	}
	from := func(translate func(*flat.Value) *flat.Value) *flat.Value {
		if limit, isConstant := v.Args[len(v.Args)-1].Constant(); v.Op == flat.MinU && isConstant && c.atMost(v.Args[0]) <= uint64(limit) {
			return translate(v.Args[0])
		}
		args := make([]*flat.Value, len(v.Args))
		for i, arg := range v.Args {
			args[i] = translate(arg)
		}
		return c.Op(v.Op, args...)
	}
	if c.of(v).level < eachLane {
		return from(c.scalar)
	}
	last := v.Args[len(v.Args)-1]
	switch isShift, byUniform := v.Op == flat.Shl || v.Op == flat.ShrU || v.Op == flat.ShrS, c.of(last).isUniform(); {
	case isShift && byUniform && !c.isConstant(last):
		return c.Pure(flat.Value{Op: v.Op, Kind: flat.Int, Wide: true, Args: []*flat.Value{c.wide(v.Args[0]), c.scalar(last)}})
	case (v.Op == flat.DivU || v.Op == flat.RemU) && byUniform:
		return c.divide(v.Op, c.wide(v.Args[0]), c.scalar(last))
	case v.Op == flat.LtU && byUniform && c.of(v.Args[0]).level < eachLane:
		// x86 compares only signed lanes in one step, and here moving both sides by 2³¹ is free.
		const half = 1 << 31
		left := c.Op(flat.Add, c.splat(c.scalar(v.Args[0])), c.pack(func(lane int) *flat.Value {
			return c.Int(half + lane*int(c.of(v.Args[0]).stride))
		}))
		return c.Op(flat.LtS, left, c.splat(c.plus(c.scalar(last), half)))
	case isShift && !byUniform, !wasm.HasWideForm(v.Op):
		return c.pack(func(lane int) *flat.Value {
			return from(func(arg *flat.Value) *flat.Value { return c.lane(arg, lane) })
		})
	default:
		return from(c.wide)
	}
}

func (c *compiler) isConstant(v *flat.Value) bool { return c.scalar(v).Op == flat.Const }

// divide multiplies by the divisor's reciprocal. Rounded down, that leaves the quotient right or one short.
func (c *compiler) divide(op flat.Op, x, by *flat.Value) *flat.Value {
	divisor, reciprocal := c.splat(by), c.splat(c.Op(flat.DivU, c.Int(-1), by))
	quotient := c.Pure(flat.Value{Op: flat.MulHigh, Kind: flat.Int, Wide: true, Args: []*flat.Value{x, reciprocal}})
	rest := c.Op(flat.Sub, x, c.Op(flat.Mul, quotient, divisor))
	if op == flat.RemU {
		return c.Op(flat.MinU, rest, c.Op(flat.Sub, rest, divisor))
	}
	shortfall := c.Op(flat.Select, c.Op(flat.LeU, divisor, rest), c.splat(c.Int(1)), c.splat(c.Int(0)))
	return c.Op(flat.Add, quotient, shortfall)
}

func (c *compiler) fromLane(x, lane *flat.Value) *flat.Value {
	if fixed, isFixed := lane.Constant(); isFixed {
		return c.lane(x, int(fixed))
	}
	bytes := c.plus(c.times(c.wide(lane), 0x04040404), 0x03020100)
	moved := c.Pure(flat.Value{Op: flat.Swizzle, Kind: x.Kind, Wide: true, Args: []*flat.Value{c.wide(x), bytes}})
	if c.of(lane).isUniform() {
		return c.extract(moved, 0)
	}
	return moved
}
