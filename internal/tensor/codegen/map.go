package codegen

import _ "embed"

var (
	//go:embed map.wgsl
	mapText     string
	mapTemplate = &Template{Name: "map", Text: mapText}
	//go:embed transpose.wgsl
	transposeText     string
	transposeTemplate = &Template{Name: "transpose", Text: transposeText}
)

// maxUnrolledCost is the cost past which copies of a load would only slow the compiler.
const maxUnrolledCost = 32

// IsShort reports whether the kernel's code is short enough to repeat.
func (k *Kernel) IsShort() bool { return k.cost <= maxUnrolledCost }

// Items lists how many elements a thread may take at a time: choices, or only one if the kernel's
// code is long.
func (k *Kernel) Items(choices ...int) []int {
	if !k.IsShort() {
		return []int{1}
	}
	return choices
}

// Map adds the kernel that stores a fused value, element by element.
func (b *Builder) Map(v, out *Value) {
	if run := v.run(lookThrough); min(run.Length, run.Stride) >= 16 {
		batch, rows, columns := v.Size/(run.Length*run.Stride), run.Length, run.Stride
		k := b.NewKernel()
		k.Loader("load", v, Dims{batch, rows, columns})
		if k.cost <= 2*maxUnrolledCost {
			k.transpose(out, Dims{batch, rows, columns})
			return
		}
	}
	if b.Target.IsCPU() {
		b.mapOnCPU(v, out)
		return
	}
	k, dims := b.NewKernel(), Dims{1, 1, v.Size}
	k.Loader("load", v, dims)
	k.Storer("store", v.DType, Into(out), dims)
	k.LaunchMap(v)
}

// LaunchMap adds a run that passes each of v's elements from load to store, by its flat index as k.
func (k *Kernel) LaunchMap(v *Value) {
	k.Alias("Item", v.DType)
	if k.builder.Target.IsCPU() {
		k.launchRows(1, v.Size)
		return
	}
	size, threads, choices := v.Size, k.builder.Target.Threads, k.Items(4, 2, 8, 1)
	k.LaunchBest(Variants{Count: len(choices), Work: size, Shape: []int{size}, Variant: func(i int) Variant {
		return Variant{
			Templates: []*Template{mapTemplate},
			Threads:   threads,
			Groups:    [3]int{CeilDiv(size, threads*choices[i]), 1, 1},
			Defines:   []Parameter{Int("ITEMS", choices[i])},
			Sizes:     []Parameter{Int("count", size)},
		}
	}})
}

func (k *Kernel) transpose(out *Value, dims Dims) {
	batch, rows, columns := dims[0], dims[1], dims[2]
	threads := k.builder.Target.Threads
	k.Alias("Item", out.DType)
	k.Storer("store", out.DType, Into(out), dims)
	k.Launch(Variant{
		Templates: []*Template{transposeTemplate},
		Threads:   threads,
		Groups:    [3]int{CeilDiv(columns, 32), CeilDiv(rows, threads/4), batch},
		Sizes:     []Parameter{Int("rows", rows), Int("columns", columns)},
	})
}

// PartStorer defines a function that takes an element of a part of out by its flat index as k. out is
// rows of outLength elements, and the part is length of those in each row, from offset on.
func (k *Kernel) PartStorer(name string, out *Value, outLength, offset, length int) {
	format := out.DType.Format()
	k.Write("fn $0(i: u32, j: u32, k: u32, value: $1) {\n", name, format.Computed)
	at := "k + " + k.Number(offset)
	if out.Size > outLength {
		at += " + k / " + k.Number(length) + " * " + k.Number(outLength-length)
	}
	k.Write("  $0[$1] = $2(value);\n}\n", k.bindResult(out, false), at, format.Stored)
}
