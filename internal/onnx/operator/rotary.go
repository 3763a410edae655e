package operator

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

const rotating = "interleaved num_heads rotary_embedding_dim"

// rotation turns pairs of a head's first elements, each by an angle of its own.
type rotation struct {
	// cosines and sines are [batch, length, pairs], where the batch may be 1.
	cosines, sines *ir.Node
	// interleaved pairs neighbours. Otherwise an element of the first half goes with one of the second.
	interleaved bool
}

// of takes [batch, heads, length, width], and gives f32.
func (r rotation) of(x *ir.Node) *ir.Node {
	x = asF32(x)
	pairs, width := r.cosines.Shape[2], x.Shape[3]
	if 2*pairs > width || !ir.SameShape(r.cosines.Shape, r.sines.Shape) {
		ir.Refuse("cosines of shape %v and sines of shape %v cannot turn heads of shape %v", r.cosines.Shape, r.sines.Shape, x.Shape)
	}
	// The two elements of each pair lie along an axis of their own.
	shape, within := ir.Join(x.Shape[:3], []int{2, pairs}), 3
	if r.interleaved {
		shape, within = ir.Join(x.Shape[:3], []int{pairs, 2}), 4
	}
	spread := func(table *ir.Node) *ir.Node {
		return primitive.BroadcastTo(ops.ExpandDims(ops.ExpandDims(asF32(table), 1), within), shape)
	}
	paired := primitive.Reshape(primitive.Part(x, 3, 0, 2*pairs), shape)
	signs := sub(times(asF32(places(2, within, 5)), 2), number(1))
	turned := add(mul(paired, spread(r.cosines)), mul(mul(primitive.Reverse(paired, within), signs), spread(r.sines)))
	turned = primitive.Reshape(turned, ir.Replace(x.Shape, 3, 2*pairs))
	if 2*pairs == width {
		return turned
	}
	return ops.Concat(ir.List(turned, primitive.Part(x, 3, 2*pairs, width-2*pairs)), 3)
}

// angles are rows of two tables. All of a decoder's layers want the same ones, so an evaluation holds the last.
type angles struct {
	cosines, sines *ir.Node
	// from has the value that the positions rest on, and the tables. shape is that of the positions.
	from  [3]*Value
	shape []int
	// derived is set unless that value is the positions themselves.
	derived bool
}

// rotationAt looks positions of [batch, length] up in two inputs. source is the input that they rest on.
func (c *call) rotationAt(positions *ir.Node, source, cosines, sines int, interleaved bool) rotation {
	from := [3]*Value{c.in[source], c.value(cosines), c.value(sines)}
	derived := c.operator.name == microsoft+"GroupQueryAttention" && source != groupPositions
	last := c.lastAngles
	if last.from != from || last.derived != derived || !ir.SameShape(last.shape, positions.Shape) {
		next := angles{ops.Gather(c.ranked(cosines, 2, 2), positions, 0), ops.Gather(c.ranked(sines, 2, 2), positions, 0), from, positions.Shape, derived}
		next.cosines.Hold()
		next.sines.Hold()
		last.release()
		*last = next
	}
	return rotation{last.cosines, last.sines, interleaved}
}

func (a *angles) release() {
	if a.cosines != nil {
		a.cosines.Release()
		a.sines.Release()
	}
	*a = angles{}
}

// positions returns an input as [batch, length], or as [1, length] if it has only the first position of all.
func (c *call) positions(input, batch, length int) *ir.Node {
	given := asI32(c.indices(input))
	if given.Size == 1 {
		return add(shaped(given, 1, 1), primitive.Counting(length))
	}
	c.require(fitsWithin(given.Shape, []int{batch, length}) && len(given.Shape) == 2, input)
	return given
}

func rotaryEmbedding(c *call) {
	const cosines, sines, positions = 1, 2, 3
	x, interleaved := c.headed(0, "num_heads"), c.flag("interleaved")
	var turn rotation
	if c.has(positions) {
		c.checkPlaces(positions, c.ranked(cosines, 2, 2).Shape, 0)
		turn = c.rotationAt(c.positions(positions, x.Shape[0], x.Shape[2]), positions, cosines, sines, interleaved)
	} else {
		turn = rotation{c.ranked(cosines, 3, 3), c.ranked(sines, 3, 3), interleaved}
	}
	c.giveTurned(x, turn)
}

func microsoftRotaryEmbedding(c *call) {
	const positions, cosines, sines = 1, 2, 3
	x, table := c.ranked(0, 3, 4), c.ranked(cosines, 2, 2)
	if heads := c.integer("num_heads", 0); len(x.Shape) == 3 && heads > 0 {
		x = byHeads(x, heads)
	} else if len(x.Shape) == 3 {
		x = byHeads(x, x.Shape[2]/max(2*table.Shape[1], 1))
	}
	c.checkPlaces(positions, table.Shape, 0)
	c.giveTurned(x, c.rotationAt(c.positions(positions, x.Shape[0], x.Shape[2]), positions, cosines, sines, c.flag("interleaved")))
}

// giveTurned gives the result in the shape of the first input. The tables may be wider than the part that turns.
func (c *call) giveTurned(x *ir.Node, turn rotation) {
	width := c.integer("rotary_embedding_dim", 0)
	if width == 0 {
		width = x.Shape[3]
	}
	requireSetting(width > 0 && width%2 == 0 && width/2 <= min(turn.cosines.Shape[2], turn.sines.Shape[2]), "rotary_embedding_dim", width)
	turn.cosines, turn.sines = primitive.Part(turn.cosines, 2, 0, width/2), primitive.Part(turn.sines, 2, 0, width/2)
	if len(c.in[0].Shape) == 3 {
		c.give(joinedHeads(turn.of(x)))
	} else {
		c.give(turn.of(x))
	}
}
