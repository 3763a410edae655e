package ir

import (
	"math"

	"example.com/weft/internal/half"
)

// Constant repeats one number. The number is no part of a graph's key: it reaches the kernels as a
// uniform, so a new one needs no new plan.
type Constant struct {
	NoParameters
	Value float64
	// Argument, if set, is where a replay gets another Value.
	Argument *Argument
	// Word says which part of the number is meant.
	Word Word
	// Unseeded is set on a seed that the caller left out.
	Unseeded bool
}

// Word is a part of a number.
type Word uint8

// The parts. Only a seed is cut in two.
const (
	WholeNumber Word = iota
	LowWordOfSeed
	HighWordOfSeed
)

// Name implements [Primitive].
func (*Constant) Name() string { return "constant" }

// Bits returns value as a kernel computes with it in this type. An integer type cuts off a fraction
// and saturates, as a cast does.
func (c *Constant) Bits(value float64, dtype DType) uint32 {
	switch {
	case c.Word == LowWordOfSeed:
		return uint32(uint64(value))
	case c.Word == HighWordOfSeed:
		return uint32(uint64(value) >> 32)
	case dtype == F16:
		return math.Float32bits(float32(half.ToFloat(half.FromFloat(value))))
	case dtype.IsFloat():
		return math.Float32bits(float32(value))
	case dtype == Bool && value != 0:
		return 1
	case math.IsNaN(value):
		return 0
	}
	f := dtype.Format()
	return uint32(int64(min(max(value, f.Least), f.Greatest)))
}

// Number makes a plain number, which takes its type from the tensor that it meets.
func Number(value float64) *Node { return weak(&Constant{Value: value}) }

func weak(c *Constant) *Node {
	return &Node{Type: Type{DType: F32, Size: 1}, Op: c, Serial: lastSerial.Add(1), Weak: true}
}

// Argument is a number that a recording is given anew at each replay. It notes what the recording
// has relied on, so that a number which would have led elsewhere is not replayed.
type Argument struct {
	// Index counts among the recording's numbers.
	Index           int
	whole, fraction bool
	finite          bool
	least, greatest float64
}

// NewArgument makes a recording's stand-in for a number.
func NewArgument(index int, value float64) *Node {
	return weak(&Constant{Value: value, Argument: &Argument{Index: index, least: math.Inf(-1), greatest: math.Inf(1)}})
}

// Allows reports whether all that was relied on holds for another value.
func (a *Argument) Allows(value float64) bool {
	if a.whole {
		return isWhole(value) && value >= a.least && value <= a.greatest
	}
	return (!a.fraction || !isWhole(value)) && (!a.finite || isFinite(value))
}

func isFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

func isWhole(value float64) bool { return value == math.Trunc(value) && !math.IsInf(value, 0) }

// IsWhole reports whether the number has no fraction. Definitions ask through this and
// [Constant.IsWholeWithin], never by looking at Value, so that a recording learns what they relied on.
func (c *Constant) IsWhole() bool {
	whole := isWhole(c.Value)
	if c.Argument != nil {
		c.Argument.whole, c.Argument.fraction = whole, !whole
	}
	return whole
}

// IsWholeWithin reports whether the number is whole and in a range. The caller refuses it if not.
func (c *Constant) IsWholeWithin(least, greatest float64) bool {
	if !c.IsWhole() || c.Value < least || c.Value > greatest {
		return false
	}
	if a := c.Argument; a != nil {
		a.least, a.greatest = max(a.least, least), min(a.greatest, greatest)
	}
	return true
}

// IsFinite reports whether the number is neither NaN nor infinite. The caller refuses it if not.
func (c *Constant) IsFinite() bool {
	if c.Argument != nil {
		c.Argument.finite = true
	}
	return isFinite(c.Value)
}

// Constant returns n's number, or nil if n is no constant.
func (n *Node) Constant() *Constant {
	c, _ := n.Op.(*Constant)
	return c
}
