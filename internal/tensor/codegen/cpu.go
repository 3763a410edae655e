package codegen

import _ "embed"

// On the CPU device, four threads are the lanes of one SIMD vector. Its own templates have workgroups of
// just those, which loop. Their accesses become vector loads and stores where the index is the thread's
// number plus something that all four share, so the templates guard an index with an if, never with min.
// A workgroup variable whose name ends in Scratch does not start as zero there.

// CPULanes is the size of the workgroups of templates for the CPU device.
const CPULanes = 4

// CPUGrain is about how many elements make a workgroup worth starting on the CPU device.
const CPUGrain = 4096

var (
	//go:embed map_cpu.wgsl
	cpuMapText     string
	cpuMapTemplate = &Template{Name: "map on CPU", Text: cpuMapText}
)

// IsCPU reports whether the target is the CPU device.
func (t *Target) IsCPU() bool { return t.CPUThreads > 0 }

// mapOnCPU goes row by row if v's elements would otherwise each need a division, as those of a broadcast do.
func (b *Builder) mapOnCPU(v, out *Value) {
	const shortestRow = 8
	k, dims := b.NewKernel(), Dims{1, 1, v.Size}
	k.Loader("load", v, dims)
	if k.divisions > 0 {
		length := 1
		for axis := len(v.Shape) - 1; axis >= 0 && length < shortestRow; axis-- {
			length *= v.Shape[axis]
		}
		k.Restart()
		dims = Dims{1, v.Size / length, length}
		k.Loader("load", v, dims)
	}
	k.Storer("store", v.DType, Into(out), dims)
	k.launchRows(dims[1], dims[2])
}

func (k *Kernel) launchRows(rows, length int) {
	width := min(length, CPUGrain)
	height := CPUGrain / width
	choices := k.Items(1, 2, 4, 8)
	k.LaunchBest(Variants{Count: len(choices), Work: rows * length, Shape: []int{rows, length}, Variant: func(i int) Variant {
		return Variant{
			Templates: []*Template{cpuMapTemplate},
			Threads:   CPULanes,
			Groups:    [3]int{CeilDiv(length, width), CeilDiv(rows, height), 1},
			Defines:   []Parameter{Int("ITEMS", choices[i])},
			Sizes:     []Parameter{Int("rows", rows), Int("length", length), Int("height", height), Int("width", width)},
		}
	}})
}
