package primitive

import (
	"strings"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// Fold says how a reduction combines its elements. Sums and products take a type that is its own
// [ir.Format.Summed].
type Fold uint8

// The folds.
const (
	Sum Fold = iota
	Product
	Max    // NaN counts as the greatest value
	ArgMax // the first place of Max
	// These are for statistics.go.
	exponentials
	moments
)

// folding is a fold's WGSL, in which Item is the type of the elements.
type folding struct {
	name string
	// sum is the type that is folded, and combine joins two of those, a and b.
	sum, identity, combine string
	// follow is combine where all of b's elements come after a's, if that is any cheaper.
	follow string
	// lift makes a sum of x, the element at place at, and lower makes a result of a sum s.
	lift, lower string
	// between is the type in which one kernel passes a sum to the next, if it is not that of the elements.
	between *ir.DType
}

// words says how many words a sum takes, and gives WGSL that puts a sum s into a vec4u and takes one from w.
func (f folding) words() (count int, ofSum, toSum string) {
	switch f.sum {
	case "vec4f":
		return 4, "bitcast<vec4u>(s)", "bitcast<vec4f>(w)"
	case "vec2u":
		return 2, "s.xyxy", "w.xy"
	}
	return 1, "vec4u(bitcast<u32>(s))", "bitcast<Sum>(w.x)"
}

var foldings = [...]folding{
	Sum:     {name: "sum", sum: "Item", identity: "Item()", combine: "a + b", lift: "x", lower: "s"},
	Product: {name: "prod", sum: "Item", identity: "Item(1)", combine: "a * b", lift: "x", lower: "s"},
	// Keys order as the elements do, with NaN above all.
	Max: {name: "max", sum: "u32", identity: "0u", combine: "max(a, b)", lift: "KEY", lower: "OF_KEY", between: new(ir.U32)},
	// The identity is left only if all the keys are 0, and then its place is the right one.
	ArgMax: {
		name: "argmax", sum: "vec2u", identity: "vec2u()", combine: "firstGreatest(a, b)", follow: "select(a, b, b.x > a.x)",
		lift: "vec2u(KEY, at)", lower: "i32(s.y)", between: new(ir.KeyAndPlace),
	},
	exponentials: {
		name: "exponentials", sum: "vec4f", identity: "oneExponential(negate(infinity()))", combine: "joinExponentials(a, b)",
		lift: "oneExponential(x)", lower: "s", between: new(ir.Statistics),
	},
	moments: {
		name: "moments", sum: "vec4f", identity: "vec4f()", combine: "joinMoments(a, b)",
		lift: "vec4f(x, select(notANumber(), 0.0, isFinite32(x)), 1.0, 0.0)", lower: "s", between: new(ir.Statistics),
	},
}

func (f Fold) name() string { return foldings[f].name }

// on returns the fold's WGSL for elements of a type.
func (f Fold) on(dtype ir.DType) folding {
	code, item := foldings[f], dtype.Format().Computed
	for _, part := range [...]*string{&code.sum, &code.identity} {
		*part = strings.ReplaceAll(*part, "Item", item)
	}
	key, ofKey := codegen.KeyExpressions(dtype)
	code.lift = strings.ReplaceAll(code.lift, "KEY", key)
	code.lower = strings.ReplaceAll(code.lower, "OF_KEY", strings.ReplaceAll(ofKey, "key", "s"))
	if code.follow == "" {
		code.follow = code.combine
	}
	if code.between == nil {
		code.between = &dtype
	}
	return code
}

// reorders reports whether the fold's bits depend on the order in which it meets elements of a type.
func (f Fold) reorders(dtype ir.DType) bool { return f != Max && f != ArgMax && dtype.IsFloat() }
