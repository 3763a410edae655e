package tensor_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

type (
	T      = tensor.Tensor
	unary  = func(*T) *T
	binary = func(*T, tensor.Operand) *T
)

var inf, nan = math.Inf(1), math.NaN()

var unaries = map[string]struct {
	got  unary
	want func(float64) float64
}{
	"negative": {(*T).Negative, func(x float64) float64 { return -x }}, "abs": {(*T).Abs, math.Abs},
	"sign":  {(*T).Sign, func(x float64) float64 { return max(min(x*1e300, 1), -1) }},
	"floor": {(*T).Floor, math.Floor}, "ceil": {(*T).Ceil, math.Ceil}, "round": {(*T).Round, math.RoundToEven}, "trunc": {(*T).Trunc, math.Trunc},
	"square": {(*T).Square, func(x float64) float64 { return x * x }}, "reciprocal": {(*T).Reciprocal, func(x float64) float64 { return 1 / x }},
	"sqrt": {(*T).Sqrt, math.Sqrt}, "rsqrt": {(*T).Rsqrt, func(x float64) float64 { return 1 / math.Sqrt(x) }},
	"exp": {(*T).Exp, math.Exp}, "exp2": {(*T).Exp2, math.Exp2}, "expm1": {(*T).Expm1, math.Expm1},
	"log": {(*T).Log, math.Log}, "log2": {(*T).Log2, math.Log2}, "log10": {(*T).Log10, math.Log10}, "log1p": {(*T).Log1p, math.Log1p},
	"sin": {(*T).Sin, math.Sin}, "cos": {(*T).Cos, math.Cos}, "tan": {(*T).Tan, math.Tan},
	"arcsin": {(*T).Arcsin, math.Asin}, "arccos": {(*T).Arccos, math.Acos}, "arctan": {(*T).Arctan, math.Atan},
	"sinh": {(*T).Sinh, math.Sinh}, "cosh": {(*T).Cosh, math.Cosh}, "tanh": {(*T).Tanh, math.Tanh},
	"arcsinh": {(*T).Arcsinh, math.Asinh}, "arccosh": {(*T).Arccosh, math.Acosh}, "arctanh": {(*T).Arctanh, math.Atanh},
	"erf": {(*T).Erf, math.Erf}, "relu": {(*T).Relu, func(x float64) float64 { return max(x, 0) }},
	"sigmoid":    {(*T).Sigmoid, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }},
	"gelu":       {(*T).Gelu, func(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 }},
	"isnan":      {(*T).IsNaN, func(x float64) float64 { return truth(math.IsNaN(x)) }},
	"isinf":      {(*T).IsInf, func(x float64) float64 { return truth(math.IsInf(x, 0)) }},
	"isfinite":   {(*T).IsFinite, func(x float64) float64 { return truth(!math.IsInf(x, 0) && !math.IsNaN(x)) }},
	"logicalNot": {(*T).LogicalNot, func(x float64) float64 { return truth(x == 0) }},
}

func TestUnaryOperations(t *testing.T) {
	r := open(t)
	x := vector(0, 1, -1, 0.5, 2.5, -2.5, 88, -80, 89.3, 100, -200, 1e10, -1e20, 3e30, 1e-20, math.Pi, inf, -inf, nan)
	for _, scale := range []float64{1e-3, 1, 8, 1e5} {
		x = vector(append(x.data, r.random(300).apply(func(v float64) float64 { return v * scale }).data...)...)
	}
	x = x.apply(func(v float64) float64 { return float64(float32(v)) })
	for name, op := range unaries {
		want, floor := x.apply(op.want), 1e-30
		if name == "gelu" {
			floor = 0.1
		}
		r.within(name, op.got(r.of(x)), want, 2e-5, floor)
	}
}

func floorMod(a, b float64) float64 {
	if m := math.Mod(a, b); m == 0 || (m < 0) == (b < 0) || math.IsNaN(m) {
		return m
	}
	return math.Mod(a, b) + b
}

var binaries = map[string]struct {
	got  binary
	want func(a, b float64) float64
}{
	"add": {(*T).Add, func(a, b float64) float64 { return a + b }}, "sub": {(*T).Sub, func(a, b float64) float64 { return a - b }},
	"mul": {(*T).Mul, func(a, b float64) float64 { return a * b }}, "div": {(*T).Div, func(a, b float64) float64 { return a / b }},
	"pow": {(*T).Pow, math.Pow}, "mod": {(*T).Mod, floorMod}, "arctan2": {(*T).Arctan2, math.Atan2},
	"floorDivide": {(*T).FloorDivide, func(a, b float64) float64 {
		if b == 0 {
			return a / b
		}
		if math.IsInf(b, 0) && math.Abs(a) < inf {
			return -truth(a*b < 0)
		}
		return math.Round((a - floorMod(a, b)) / b)
	}},
	"maximum": {(*T).Maximum, func(a, b float64) float64 { return max(a, b) }}, "minimum": {(*T).Minimum, func(a, b float64) float64 { return min(a, b) }},
	"equal": {(*T).Equal, func(a, b float64) float64 { return truth(a == b) }}, "notEqual": {(*T).NotEqual, func(a, b float64) float64 { return truth(a != b) }},
	"less": {(*T).Less, func(a, b float64) float64 { return truth(a < b) }}, "lessEqual": {(*T).LessEqual, func(a, b float64) float64 { return truth(a <= b) }},
	"greater": {(*T).Greater, func(a, b float64) float64 { return truth(a > b) }}, "greaterEqual": {(*T).GreaterEqual, func(a, b float64) float64 { return truth(a >= b) }},
	"logicalAnd": {(*T).LogicalAnd, func(a, b float64) float64 { return truth(a != 0 && b != 0) }},
	"logicalOr":  {(*T).LogicalOr, func(a, b float64) float64 { return truth(a != 0 || b != 0) }},
	"logicalXor": {(*T).LogicalXor, func(a, b float64) float64 { return truth((a != 0) != (b != 0)) }},
}

func outer(values array, f func(a, b float64) float64) array {
	n := len(values.data)
	return generate([]int{n, n}, func(at []int) float64 { return f(values.data[at[0]], values.data[at[1]]) })
}

func TestBinaryOperationsBroadcast(t *testing.T) {
	r := open(t)
	values := vector(append(r.random(12).data, 0, 1, -1, 2, -3, 7.5, 41, -1e9, 0x1p100, inf, -inf, nan)...)
	x := r.of(values)
	for name, op := range binaries {
		r.within(name, op.got(x.ExpandDims(1), x), outer(values, op.want), 2e-5, 1e-30)
	}
}

func TestIntegerOperations(t *testing.T) {
	r := open(t)
	signed, unsigned := vector(0, 1, -1, 2, 7, -7, 31, 32, 100, math.MaxInt32, math.MinInt32), vector(0, 1, 2, 7, 32, math.MaxUint32)
	floorDivide := func(a, b int64) int64 {
		return int64(math.Floor(float64(a)/float64(b+int64(truth(b == 0))))) * int64(truth(b != 0))
	}
	for name, op := range map[string]struct {
		got  binary
		want func(a, b int64) int64
	}{
		"add": {(*T).Add, func(a, b int64) int64 { return a + b }}, "sub": {(*T).Sub, func(a, b int64) int64 { return a - b }},
		"mul": {(*T).Mul, func(a, b int64) int64 { return a * b }}, "floorDivide": {(*T).FloorDivide, floorDivide},
		"mod":     {(*T).Mod, func(a, b int64) int64 { return (a - floorDivide(a, b)*b) * int64(truth(b != 0)) }},
		"maximum": {(*T).Maximum, func(a, b int64) int64 { return max(a, b) }}, "less": {(*T).Less, func(a, b int64) int64 { return int64(truth(a < b)) }},
		"and": {(*T).BitwiseAnd, func(a, b int64) int64 { return a & b }}, "or": {(*T).BitwiseOr, func(a, b int64) int64 { return a | b }},
		"xor":  {(*T).BitwiseXor, func(a, b int64) int64 { return a ^ b }},
		"left": {(*T).LeftShift, func(a, b int64) int64 { return a << uint64(b) }}, "right": {(*T).RightShift, func(a, b int64) int64 { return a >> uint64(b) }},
	} {
		s, u := r.signed(signed), r.unsigned(unsigned)
		r.exact("i32 "+name, op.got(s.ExpandDims(1), s), outer(signed, func(a, b float64) float64 { return float64(int32(op.want(int64(a), int64(b)))) }))
		r.exact("u32 "+name, op.got(u.ExpandDims(1), u), outer(unsigned, func(a, b float64) float64 { return float64(uint32(op.want(int64(a), int64(b)))) }))
	}
	small := r.signed(vector(-3, 0, 2))
	r.exact("pow", small.Pow(3), vector(-27, 0, 8))
	r.exact("not", small.BitwiseNot().Negative().Abs().Sign(), vector(1, 1, 1))
	r.exact("true division", small.Div(2), vector(-1.5, 0, 1))
	r.exact("a fraction promotes", small.Add(0.5), vector(-2.5, 0.5, 2.5))
	r.exact("where and clip", small.Less(0).Where(9, small).Clip(1, 5), vector(5, 1, 2))
	r.exact("bool", tensor.From(r.device, []bool{true, false}).BitwiseNot().Add(1), vector(1, 2))
	r.fails(small.Add(r.unsigned(vector(1))).Err(), gpu.ErrArgument, "i32 and u32")
	r.fails(r.unsigned(vector(1)).Add(-1).Err(), gpu.ErrArgument, "cannot hold -1")
	r.fails(r.of(vector(1)).BitwiseAnd(1).Err(), gpu.ErrArgument)
}

func TestCasts(t *testing.T) {
	r := open(t)
	x := r.of(vector(-1.9, 0, 2.9, 1e20, -inf, nan))
	r.exact("i32", x.Cast(tensor.I32), vector(-1, 0, 2, math.MaxInt32, math.MinInt32, 0))
	r.exact("u32", x.Cast(tensor.U32), vector(0, 0, 2, math.MaxUint32, 0, 0))
	r.exact("bool", x.Cast(tensor.Bool), vector(1, 0, 1, 1, 1, 1))
	halves := r.of(vector(1+0x1p-11, 1+0x1.8p-10, 65519, 65520, 0x1p-14)).Cast(tensor.F16)
	if slices.Contains(r.device.Info().Features, "shader-f16") {
		r.exact("f16", halves, vector(1, 1+0x1p-9, 65504, inf, 0x1p-14))
	} else {
		r.fails(halves.Err(), gpu.ErrLimit, "no f16")
	}
}

func TestCreation(t *testing.T) {
	r := open(t)
	d := r.device
	r.exact("zeros", tensor.Zeros(d, tensor.I32, 2), vector(0, 0))
	r.exact("ones", tensor.Ones(d, tensor.Bool), scalar(1))
	r.exact("full", tensor.Full(d, tensor.F32, -inf, 1), vector(-inf))
	r.exact("arange", tensor.Arange(d, tensor.I32, 5, -2, -3), vector(5, 2, -1))
	r.exact("large arange", tensor.Arange(d, tensor.U32, 4e9, 4e9+2, 1), vector(4e9, 4e9+1))
	r.exact("float arange", tensor.Arange(d, tensor.F32, 0, 1, 0.25), vector(0, 0.25, 0.5, 0.75))
	r.near("linspace", tensor.Linspace(d, tensor.F32, 1, 2, 4), vector(1, 4./3, 5./3, 2))
	r.exact("eye", tensor.Eye(d, tensor.F32, 2, 3), array{[]int{2, 3}, []float64{1, 0, 0, 0, 1, 0}})
	r.fails(tensor.Zeros(d, tensor.F32, 1<<20, 1<<20).Err(), gpu.ErrLimit)
	r.fails(tensor.From(d, []float32{1, 2, 3}, 2, 2).Err(), gpu.ErrArgument, "[3]", "[2 2]")
}

func TestRandom(t *testing.T) {
	r := open(t)
	uniform, normal := r.read(tensor.Uniform(r.device, 0, 100_000)).data, r.read(tensor.Normal(r.device, 7, 100_000)).data
	// Threefry's published answer for a zero key and counter starts with this word.
	if uniform[0] != float64(0x6b200159>>8)/(1<<24) || slices.Max(uniform) >= 1 || slices.Min(uniform) < 0 {
		t.Errorf("uniform values start with %v", uniform[0])
	}
	for name, got := range map[string]float64{
		"mean": stat.Mean(uniform, nil) - 0.5, "variance": 12*stat.Variance(uniform, nil) - 1,
		"normal mean": stat.Mean(normal, nil), "normal variance": stat.Variance(normal, nil) - 1,
		"kurtosis": stat.ExKurtosis(normal, nil) / 4, "correlation": stat.Correlation(normal[1:], normal[:len(normal)-1], nil),
	} {
		if !(math.Abs(got) < 0.015) {
			t.Errorf("%s is off by %v", name, got)
		}
	}
	r.exact("the same seed", tensor.Normal(r.device, 7, 2, 5).Reshape(-1), vector(normal[:10]...))
}

func TestRandomTakesAnySeed(t *testing.T) {
	r := open(t)
	for name, random := range map[string]func(*gpu.Device, tensor.DType, tensor.Operand, ...int) *T{
		"uniform": tensor.RandomUniform, "normal": tensor.RandomNormal,
	} {
		draw := func(seed tensor.Operand) *T { return random(r.device, tensor.F32, seed, 8) }
		seven := r.read(draw(7))
		r.near(name+" from a tensor", draw(r.signed(scalar(7))), seven)
		seen := [][]float64{seven.data}
		for _, seed := range []tensor.Operand{8, float64(7 + 1<<32), nil, nil} {
			values := r.read(draw(seed)).data
			if slices.ContainsFunc(seen, func(earlier []float64) bool { return slices.Equal(earlier, values) }) {
				t.Errorf("%s: seed %v repeats the values of another", name, seed)
			}
			seen = append(seen, values)
		}
		for _, seed := range []tensor.Operand{0.5, -1, nan, r.signed(vector(1, 2))} {
			r.fails(draw(seed).Err(), gpu.ErrArgument, "seed")
		}
		r.fails(random(r.device, tensor.I32, 1, 8).Err(), gpu.ErrArgument, "f32 or f16")
	}
}
