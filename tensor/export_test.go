package tensor

import (
	"example.com/weft/gpu"
	"example.com/weft/internal/tensor/run"
)

// RuntimeOf gives tests the tuner and the planner's counter.
func RuntimeOf(d *gpu.Device) *run.Runtime {
	r, _ := runtimeOf(d, "test")
	return r
}
