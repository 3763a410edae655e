package schedule_test

import (
	"testing"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/transform"
	"example.com/weft/internal/wgsl"
)

// attentionWithGradients has the most inputs that attention can.
func attentionWithGradients(queries, width int) []*ir.Node {
	tape, p := transform.Begin(ir.List(input(16, queries, width), input(16, 2048, width), input(16, 2048, width)))
	defer tape.End()
	tape.Close(ir.List(ops.Attention(p[0], p[1], p[2], true, input(2048), nil)))
	pass := tape.Pull(ir.List(input(16, queries, width)))
	pass.Run()
	return append(tape.Results(), pass.Finish()...)
}

func TestEveryVariantOfAttentionFitsTheDevice(t *testing.T) {
	for _, limits := range [][2]int{{128, 16 << 10}, {256, 16 << 10}, {256, 32 << 10}, {256, 48 << 10}} {
		target := &codegen.Target{Threads: limits[0], WorkgroupBytes: limits[1], StorageBuffers: 8, MaxBytes: 128 << 20}
		for _, size := range [][2]int{{1, 256}, {40, 96}, {2048, 64}, {2048, 128}} {
			for _, l := range walk(attentionWithGradients(size[0], size[1])...).Outline().Plan(target).Launches {
				for i := range l.Count {
					v := l.Variant(i)
					module, err := wgsl.Parse(l.Source(&v))
					if err != nil {
						t.Fatal(err)
					}
					entry, err := module.Entry("main", nil)
					if err != nil {
						t.Fatal(err)
					}
					if v.Threads > target.Threads || entry.WorkgroupBytes > target.WorkgroupBytes || len(l.Reads)+len(l.Writes) > target.StorageBuffers {
						t.Errorf("%s for %v has %d threads, %d bytes and %d buffers, on a device with %v",
							v.Label(), size, v.Threads, entry.WorkgroupBytes, len(l.Reads)+len(l.Writes), limits)
					}
				}
			}
		}
	}
}
