//go:build cgo

package gpu

import (
	"errors"
	"slices"

	"example.com/weft/internal/driver/native"
)

func findGPUs(*settings) (adapters []adapter, err error) {
	counts := map[DeviceType]int{}
	for _, a := range native.Adapters() {
		kind := Other
		switch {
		case a.Info.Software:
			kind = Software
		case a.Discrete:
			kind = Discrete
		case a.Integrated:
			kind = Integrated
		}
		adapters = append(adapters, adapter{DeviceID{kind, counts[kind]}, a.Info, a.Open})
		counts[kind]++
	}
	if len(adapters) == 0 {
		return nil, errors.New("no GPU was found: install a Vulkan, Metal or Direct3D 12 driver, " +
			"or pass gpu.OrCPU() to run on the CPU")
	}
	slices.SortFunc(adapters, func(a, b adapter) int { return a.id.Compare(b.id) })
	return adapters, nil
}
