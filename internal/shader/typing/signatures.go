package typing

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"example.com/weft/internal/shader/typed"
)

var (
	scalarOrVector = shape{"a scalar or a vector", (*typ).isNumbers}
	scalarOnly     = shape{"one value", (*typ).isScalar}
	anyVector      = shape{"a vector", func(t *typ) bool { return t.Kind == typed.Vector }}
	anyMatrix      = shape{"a matrix", func(t *typ) bool { return t.Kind == typed.Matrix }}
	squareMatrix   = shape{"a square matrix", func(t *typ) bool { return t.Kind == typed.Matrix && t.Count == t.element.Count }}
)

func vectorOf(count int) shape {
	return shape{"a vec" + string(rune('0'+count)), func(t *typ) bool { return t.Kind == typed.Vector && t.Count == count }}
}

var (
	floats   = []*typ{abstractFloat, f32Type, f16Type}
	integers = []*typ{i32Type, u32Type}
	signed   = []*typ{abstractInt, i32Type, abstractFloat, f32Type, f16Type}
	numeric  = []*typ{abstractInt, i32Type, u32Type, abstractFloat, f32Type, f16Type}
)

func sameType(_ *checker, t *typ) *typ     { return t }
func scalarOfType(_ *checker, t *typ) *typ { return t.scalar }

func always(result *typ) func(*checker, *typ) *typ {
	return func(*checker, *typ) *typ { return result }
}

// of returns the commonest signature: count arguments and a result that are all the same scalar or vector.
func of(count int, scalars []*typ, fold func(folding) *constant) *builtin {
	return &builtin{parameters: slices.Repeat([]parameter{generic}, count), scalars: scalars, shape: scalarOrVector, result: sameType, fold: fold}
}

// The methods below each change one part of a signature.

func (b *builtin) then(more ...parameter) *builtin {
	b.parameters = append(b.parameters, more...)
	return b
}

func (b *builtin) on(s shape) *builtin {
	b.shape = s
	return b
}

func (b *builtin) giving(result func(*checker, *typ) *typ) *builtin {
	b.result = result
	return b
}

func (b *builtin) checked(check func(*checker, string, []operand)) *builtin {
	b.check = check
	return b
}

// lackingBuiltins work on textures and buffer views.
var lackingBuiltins = strings.Fields(`textureDimensions textureGather textureGatherCompare textureLoad textureNumLayers
	textureNumLevels textureNumSamples textureSample textureSampleBias textureSampleCompare textureSampleCompareLevel
	textureSampleGrad textureSampleLevel textureSampleBaseClampToEdge textureStore
	bufferView bufferArrayView bufferLength`)

var derivatives = strings.Fields("dpdx dpdxCoarse dpdxFine dpdy dpdyCoarse dpdyFine fwidth fwidthCoarse fwidthFine")

// builtins has every built-in function but bitcast, which takes a template, and those listed above.
var builtins = map[string]*builtin{}

func init() {
	addFloatBuiltins()
	addGeometryBuiltins()
	addIntegerBuiltins()
	addPackingBuiltins()
	addMemoryBuiltins()
	addSubgroupBuiltins()
}

func addFloatBuiltins() {
	for name, function := range map[string]func(float64) float64{
		"acos": math.Acos, "acosh": math.Acosh, "asin": math.Asin, "asinh": math.Asinh, "atan": math.Atan, "atanh": math.Atanh,
		"cos": math.Cos, "cosh": math.Cosh, "sin": math.Sin, "sinh": math.Sinh, "tan": math.Tan, "tanh": math.Tanh,
		"exp": math.Exp, "exp2": math.Exp2, "log": math.Log, "log2": math.Log2, "sqrt": math.Sqrt,
		"ceil": math.Ceil, "floor": math.Floor, "round": math.RoundToEven, "trunc": math.Trunc,
		"degrees":     func(x float64) float64 { return x * (180 / math.Pi) },
		"radians":     func(x float64) float64 { return x * (math.Pi / 180) },
		"fract":       func(x float64) float64 { return x - math.Floor(x) },
		"inverseSqrt": func(x float64) float64 { return 1 / math.Sqrt(x) },
		"saturate":    func(x float64) float64 { return min(max(x, 0), 1) },
	} {
		builtins[name] = of(1, floats, each(func(e evaluator, a []number) number { return e.float(function(a[0].f)) }))
	}
	builtins["atan2"] = of(2, floats, each(func(e evaluator, a []number) number { return e.float(math.Atan2(a[0].f, a[1].f)) }))
	builtins["pow"] = of(2, floats, each(foldPow))
	builtins["step"] = of(2, floats, each(func(_ evaluator, a []number) number { return number{f: float64(truth(a[0].f <= a[1].f).i)} }))
	builtins["fma"] = of(3, floats, each(func(e evaluator, a []number) number { return e.add(e.multiply(a[0], a[1]), a[2]) }))
	builtins["mix"] = of(2, floats, each(foldMix)).then(genericOrScalar)
	builtins["smoothstep"] = of(3, floats, each(foldSmoothstep)).checked((*checker).checkBounds)
	builtins["ldexp"] = of(1, floats, each(foldLdexp)).then(exponents).checked((*checker).checkExponents)
	builtins["frexp"] = of(1, floats, foldFrexp).giving(func(c *checker, t *typ) *typ { return c.resultOf("frexp", t) })
	builtins["modf"] = of(1, floats, foldModf).giving(func(c *checker, t *typ) *typ { return c.resultOf("modf", t) })
	builtins["quantizeToF16"] = of(1, []*typ{f32Type}, each(func(e evaluator, a []number) number { return e.in(f16Type).float(a[0].f) }))

	builtins["abs"] = of(1, numeric, each(foldAbs))
	builtins["sign"] = of(1, signed, each(foldSign))
	builtins["min"] = of(2, numeric, each(func(_ evaluator, a []number) number { return least(a[0], a[1]) }))
	builtins["max"] = of(2, numeric, each(func(_ evaluator, a []number) number { return greatest(a[0], a[1]) }))
	builtins["clamp"] = of(3, numeric, each(func(_ evaluator, a []number) number { return least(greatest(a[0], a[1]), a[2]) })).
		checked((*checker).checkBounds)
	builtins["select"] = of(2, append(slices.Clone(numeric), boolType), each(func(_ evaluator, a []number) number { return a[a[2].i] })).
		then(conditions)
	builtins["all"] = of(1, []*typ{boolType}, reduction("&")).giving(scalarOfType)
	builtins["any"] = of(1, []*typ{boolType}, reduction("|")).giving(scalarOfType)
}

func addGeometryBuiltins() {
	builtins["dot"] = of(2, numeric, func(f folding) *constant { return scalarConstant(f.dot(f.args[0].value, f.args[1].value)) }).
		on(anyVector).giving(scalarOfType)
	builtins["length"] = of(1, floats, func(f folding) *constant { return scalarConstant(f.length(f.args[0].value)) }).giving(scalarOfType)
	builtins["distance"] = of(2, floats, foldDistance).giving(scalarOfType)
	builtins["normalize"] = of(1, floats, foldNormalize).on(anyVector)
	builtins["cross"] = of(2, floats, foldCross).on(vectorOf(3))
	builtins["faceForward"] = of(3, floats, foldFaceForward).on(anyVector)
	builtins["reflect"] = of(2, floats, foldReflect).on(anyVector)
	builtins["refract"] = of(2, floats, foldRefract).on(anyVector).then(itsScalar)
	builtins["determinant"] = of(1, floats, foldDeterminant).on(squareMatrix).giving(scalarOfType)
	builtins["transpose"] = of(1, floats, foldTranspose).on(anyMatrix).
		giving(func(_ *checker, t *typ) *typ { return t.scalar.matrices[t.element.Count][t.Count] })
}

func addIntegerBuiltins() {
	for name, function := range map[string]func(uint32) int{
		"countLeadingZeros": bits.LeadingZeros32, "countTrailingZeros": bits.TrailingZeros32, "countOneBits": bits.OnesCount32,
		"reverseBits":      func(x uint32) int { return int(bits.Reverse32(x)) },
		"firstTrailingBit": func(x uint32) int { return bits.Len32(x&-x) - 1 },
	} {
		builtins[name] = of(1, integers, each(func(e evaluator, a []number) number { return e.integer(int64(function(a[0].bits()))) }))
	}
	builtins["firstLeadingBit"] = of(1, integers, each(foldFirstLeadingBit))
	builtins["extractBits"] = of(1, integers, each(foldExtractBits)).then(unsignedInteger, unsignedInteger).checked((*checker).checkBitRange)
	builtins["insertBits"] = of(2, integers, each(foldInsertBits)).then(unsignedInteger, unsignedInteger).checked((*checker).checkBitRange)
}

func addPackingBuiltins() {
	word := []*typ{u32Type}
	for name, p := range packings {
		builtins["pack"+name] = of(1, []*typ{p.scalar}, p.pack).on(vectorOf(p.count)).giving(always(u32Type))
		if !strings.HasSuffix(name, "Clamp") {
			builtins["unpack"+name] = of(1, word, p.unpack).on(scalarOnly).giving(always(p.scalar.times(p.count)))
		}
	}
	builtins["dot4I8Packed"] = of(2, word, packings["4xI8"].dot).on(scalarOnly).giving(always(i32Type))
	builtins["dot4U8Packed"] = of(2, word, packings["4xU8"].dot).on(scalarOnly)
}

func addMemoryBuiltins() {
	builtins["arrayLength"] = &builtin{special: (*checker).arrayLength}
	builtins["workgroupUniformLoad"] = &builtin{special: (*checker).workgroupUniformLoad}
	builtins["workgroupBarrier"] = &builtin{result: always(nil), hasEffect: true}
	builtins["storageBarrier"] = builtins["workgroupBarrier"]
	builtins["textureBarrier"] = builtins["workgroupBarrier"]
	for name := range strings.FieldsSeq("Load Store Add Sub Max Min And Or Xor Exchange CompareExchangeWeak") {
		builtins["atomic"+name] = &builtin{special: (*checker).atomic, hasEffect: true}
	}
}

func addSubgroupBuiltins() {
	add := func(names string, b *builtin) {
		b.subgroups = true
		for name := range strings.FieldsSeq(names) {
			builtins[name] = b
		}
	}
	add(`subgroupAdd subgroupExclusiveAdd subgroupInclusiveAdd subgroupMul subgroupExclusiveMul subgroupInclusiveMul
		subgroupMin subgroupMax subgroupBroadcastFirst quadSwapX quadSwapY quadSwapDiagonal`, of(1, numeric, nil))
	add("subgroupAnd subgroupOr subgroupXor", of(1, integers, nil))
	add("subgroupAll subgroupAny", of(1, []*typ{boolType}, nil).on(scalarOnly))
	add("subgroupBallot", of(1, []*typ{boolType}, nil).on(scalarOnly).giving(always(u32Type.times(4))))
	add("subgroupElect", &builtin{result: always(boolType)})
	add("subgroupBroadcast subgroupShuffle quadBroadcast", of(1, numeric, nil).then(integerOfAnySign).checked((*checker).checkLane))
	add("subgroupShuffleUp subgroupShuffleDown subgroupShuffleXor", of(1, numeric, nil).then(unsignedInteger).checked((*checker).checkLane))
}
