package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
)

var (
	//go:embed sliding_cpu.wgsl
	cpuSlidingText     string
	cpuSlidingTemplate = &codegen.Template{Name: "window on CPU", Text: cpuSlidingText}
)

// suitsCPU reports whether sliding_cpu.wgsl serves. In a narrower picture most of its lanes would be idle.
func (l slidingLaunch) suitsCPU(target *codegen.Target) bool {
	return target.IsCPU() && l.direction == toResults && l.across.writes >= codegen.CPULanes-1
}

func (l slidingLaunch) launchOnCPU(k *codegen.Kernel) {
	// Eight sums leave registers for the values.
	channels := codegen.CeilDiv(l.writes, l.blocks)
	rows := min(8/channels, 4)
	if l.down.writes == 1 {
		rows = 1
	}
	height := roundUp(codegen.CeilDiv(codegen.CPUGrain, l.across.writes), rows)
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{cpuSlidingTemplate, stripTemplate},
		Threads:   codegen.CPULanes,
		Groups:    [3]int{codegen.CeilDiv(l.down.writes, height), l.blocks, l.batch * l.groups},
		Defines: []codegen.Parameter{
			codegen.Int("ROWS", rows),
			codegen.Int("CHANNELS", channels),
			codegen.Int("PITCH", 1),
			codegen.Int("STRIDE_ACROSS", l.across.Stride),
		},
		Sizes: []codegen.Parameter{
			codegen.Int("height", height),
			codegen.Int("groups", l.groups),
			codegen.Int("reads", l.reads),
			codegen.Int("writes", l.writes),
		},
	})
}
