//go:build !js && !cgo

package gpu

// findGPUs offers the CPU device in their place, since the GPU driver needs cgo.
func findGPUs(s *settings) ([]adapter, error) { return []adapter{findCPU(s)}, nil }
