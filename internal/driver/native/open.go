//go:build cgo

// Package native is the driver over wgpu, through github.com/cogentcore/webgpu.
package native

import (
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/cogentcore/webgpu/wgpu"

	"example.com/weft/internal/driver"
)

// Adapter is one GPU under one graphics API.
type Adapter struct {
	Discrete, Integrated bool
	Info                 driver.Info
	index                int
}

// quieten stops wgpu and the drivers from printing unasked.
var quieten = sync.OnceFunc(func() {
	if os.Getenv("WGPU_LOG_LEVEL") == "" {
		wgpu.SetLogLevel(wgpu.LogLevelOff)
	}
	// Mesa's device selection layer complains on standard error where there is no desktop session.
	if os.Getenv("XDG_RUNTIME_DIR") == "" && os.Getenv("NODEVICE_SELECT") == "" {
		_ = os.Setenv("NODEVICE_SELECT", "1") // at worst the complaint stays
	}
})

// enumerate lists the adapters of a new instance. Each device needs its own: within one, wgpu takes
// a queue's number for its device's, which goes wrong once devices have been closed and others opened.
func enumerate() (adapters []*wgpu.Adapter, release func()) {
	quieten()
	instance := createInstance()
	adapters = instance.EnumerateAdapters(nil)
	return adapters, func() {
		for _, adapter := range adapters {
			adapter.Release()
		}
		instance.Release()
	}
}

// Adapters lists the machine's adapters.
var Adapters = sync.OnceValue(func() (adapters []Adapter) {
	// These are never released, which keeps the drivers loaded.
	handles, _ := enumerate()
	for i, handle := range handles {
		kind := handle.GetInfo().AdapterType
		adapters = append(adapters, Adapter{kind == wgpu.AdapterTypeDiscreteGPU, kind == wgpu.AdapterTypeIntegratedGPU, describe(handle), i})
	}
	return adapters
})

var vendors = map[uint32]string{
	0x1002: "amd", 0x106B: "apple", 0x10DE: "nvidia", 0x13B5: "arm", 0x5143: "qualcomm", 0x8086: "intel", 0x10005: "mesa",
}

// nameOf returns the adapter's name. wgpu 0.19 has it as the description, and a number in its place.
func nameOf(about wgpu.AdapterInfo) string {
	if strings.HasPrefix(about.Name, "0x") {
		return about.DriverDescription
	}
	return about.Name
}

func describe(adapter *wgpu.Adapter) driver.Info {
	about, l := adapter.GetInfo(), adapter.GetLimits().Limits
	// Some uniforms are bound as storage.
	alignment := max(l.MinUniformBufferOffsetAlignment, l.MinStorageBufferOffsetAlignment)
	info := driver.Info{
		Vendor: vendors[about.VendorId], Architecture: about.Architecture, Description: nameOf(about),
		Backend: strings.ToLower(about.BackendType.String()), Software: about.AdapterType == wgpu.AdapterTypeCPU,
		PollEvery: 20, BatchDelay: 500 * time.Microsecond,
		Limits: driver.Limits{
			// Some drivers claim no limit at all.
			MaxBufferSize:                             int(min(l.MaxBufferSize, 1<<40)),
			MaxStorageBufferBindingSize:               int(l.MaxStorageBufferBindingSize),
			MaxUniformBufferBindingSize:               int(l.MaxUniformBufferBindingSize),
			MaxBindGroups:                             int(l.MaxBindGroups),
			MaxBindingsPerBindGroup:                   int(l.MaxBindingsPerBindGroup),
			MaxStorageBuffersPerShaderStage:           int(l.MaxStorageBuffersPerShaderStage),
			MaxUniformBuffersPerShaderStage:           int(l.MaxUniformBuffersPerShaderStage),
			MaxDynamicUniformBuffersPerPipelineLayout: int(l.MaxDynamicUniformBuffersPerPipelineLayout),
			MinUniformBufferOffsetAlignment:           int(alignment),
			MaxComputeWorkgroupStorageSize:            int(l.MaxComputeWorkgroupStorageSize),
			MaxComputeInvocationsPerWorkgroup:         int(l.MaxComputeInvocationsPerWorkgroup),
			MaxComputeWorkgroupSizeX:                  int(l.MaxComputeWorkgroupSizeX),
			MaxComputeWorkgroupSizeY:                  int(l.MaxComputeWorkgroupSizeY),
			MaxComputeWorkgroupSizeZ:                  int(l.MaxComputeWorkgroupSizeZ),
			MaxComputeWorkgroupsPerDimension:          int(l.MaxComputeWorkgroupsPerDimension),
			MaxTextureDimension2D:                     int(l.MaxTextureDimension2D),
		},
	}
	if adapter.HasFeature(wgpu.FeatureNameTimestampQuery) {
		info.Features = []string{"timestamp-query"}
	}
	return info
}

// Open asks for a device with the adapter's own limits.
func (a Adapter) Open() (driver.Device, error) {
	adapters, release := enumerate()
	defer release()
	if a.index >= len(adapters) {
		return nil, errors.New("the adapter is gone")
	}
	var features []wgpu.FeatureName
	if len(a.Info.Features) > 0 {
		features = append(features, wgpu.FeatureNameTimestampQuery)
	}
	handle, lost, err := requestDevice(adapters[a.index], features)
	if err != nil {
		return nil, err
	}
	return &device{handle: handle, queue: handle.GetQueue(), info: a.Info, lost: lost}, nil
}
