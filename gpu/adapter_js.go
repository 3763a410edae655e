package gpu

import (
	"errors"
	"syscall/js"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/driver/browser"
	"example.com/weft/internal/driver/cpu"
	"example.com/weft/internal/engine"
)

type platformSettings struct{ device js.Value }

// OnDevice runs on the page's own GPUDevice, which is never destroyed. It exists only for GOOS=js.
func OnDevice(device js.Value) Option {
	return optionFunc(func(s *settings) { s.device = device })
}

// settle refuses options that cannot go together.
func (s *settings) settle() error {
	if s.onlyCPU && !s.device.IsUndefined() {
		return errors.New("the CPU device cannot run on a GPUDevice: leave out OnDevice")
	}
	return nil
}

func openCPU(options cpu.Options) (driver.Device, error) {
	device, err := cpu.Open(options)
	if err != nil {
		return nil, err
	}
	return browser.WithCanvases(device), nil
}

func findGPUs(s *settings) ([]adapter, error) {
	if !s.device.IsUndefined() {
		return []adapter{{id: DeviceID{Type: Other}, open: func() (driver.Device, error) { return browser.Adopt(s.device, nil) }}}, nil
	}
	found, err := browser.RequestAdapter(s.lowPower)
	if err != nil {
		return nil, err
	}
	a := adapter{DeviceID{Type: Other}, found.Info(), func() (driver.Device, error) { return found.Open(nil) }}
	if a.info.Software {
		a.id.Type = Software
	}
	return []adapter{a}, nil
}

// adopted reports whether the device is the caller's, so that only the caller can replace it.
func (s *platformSettings) adopted(next *platformSettings) bool {
	return !s.device.IsUndefined() && next.device.Equal(s.device)
}

// handleOf returns value if it could be a texture view or a sampler, and otherwise nil.
func handleOf(value any) any {
	if standIn, ok := value.(*engine.HandleStandIn); ok {
		return standIn
	}
	if v, ok := value.(js.Value); ok && v.InstanceOf(js.Global().Get("Object")) {
		return v
	}
	return nil
}
