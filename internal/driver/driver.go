// Package driver is the small interface between the engine and one device. It imports no
// other package of the project.
package driver

import (
	"errors"
	"fmt"
	"time"
)

// Errors that the engine treats apart. Drivers wrap them.
var (
	ErrOutOfMemory = errors.New("the GPU is out of memory")
	ErrLost        = errors.New("the device was lost")
	// ErrRefused marks a fault in something that the caller supplied, such as a closed image.
	ErrRefused = errors.New("the browser refused it")
	// ErrDetached is one such fault.
	ErrDetached = fmt.Errorf("%w: the array was detached or resized", ErrRefused)
)

// ShaderError is a compiler's complaint. Line and Column count from 1, and are 0 if unknown.
type ShaderError struct {
	Line, Column int
	Message      string
	// PastLimit is set if the source may be sound, but is more than the compiler takes.
	PastLimit bool
}

func (e *ShaderError) Error() string { return e.Message }

// Device is one WebGPU device, or one that acts like it. The engine calls it from one goroutine at a time, except for Poll.
//
// A callback is called exactly once, from any goroutine, unless the call that took it returned an
// error or the device is lost. It must not call the driver.
type Device interface {
	Info() Info
	// OnLost sets what to call when the device is lost.
	OnLost(func(error))
	// CreateBuffer returns a buffer that can be used at once. A browser learns only later whether the
	// memory was there, which verdict reports. A buffer with MapWrite starts mapped.
	CreateBuffer(size int, usage Usage, verdict func(error)) (Buffer, error)
	// CreatePipeline reports the result of compiling to verdict.
	CreatePipeline(desc PipelineDescriptor, verdict func(error)) (Pipeline, error)
	// HurryPipeline makes a background pipeline usable at once. Its verdict still follows.
	HurryPipeline(pipeline Pipeline) error
	// CreateBindGroup does not need the pipeline to be usable yet.
	CreateBindGroup(pipeline Pipeline, group int, entries []Entry) (Resource, error)
	// CreateTimestamps returns a query set for count timestamps.
	CreateTimestamps(count int) (Resource, error)
	// TickNanoseconds is the period of a timestamp.
	TickNanoseconds() float64
	// WriteBuffer takes effect ahead of the next Submit. Offset and length are multiples of four.
	WriteBuffer(to Buffer, offset int, data Memory) error
	// Submit runs a batch, and keeps no part of it. done is called when the work has finished and the
	// batch's buffers are mapped. If it reports an error, the work may not have run, and neither may
	// the writes since the last Submit.
	Submit(batch *Batch, done func(error)) error
	// After calls f when delay has passed. It keeps no process alive for a long one.
	After(delay time.Duration, f func())
	// Poll lets callbacks fire, without blocking. It is safe for concurrent use.
	Poll()
	// Close frees the device, unless it was the caller's own.
	Close()
}

// Resource is something that a device made.
type Resource interface {
	// Release frees it. Work that has been submitted is not affected.
	Release()
}

// Pipeline is a compiled kernel with its layout.
type Pipeline = Resource

// Buffer is a range of GPU memory.
type Buffer interface {
	Resource
	// Read fills to from the start of a mapped buffer, and unmaps it.
	Read(to Memory) error
	// Write is the reverse of Read.
	Write(from Memory) error
}

// Usage is a set of WebGPU's buffer usage flags.
type Usage uint32

// The usage flags, with WebGPU's values.
const (
	MapRead Usage = 1 << iota
	MapWrite
	CopyFrom
	CopyTo
	Index
	Vertex
	Uniform
	Storage
	Indirect
	QueryResolve
)

// Info describes an adapter, or the device opened on it.
type Info struct {
	Vendor, Architecture, Description string
	// Backend is "cpu", or "webgpu" in a browser, or natively the graphics API.
	Backend  string
	Features []string
	Limits   Limits
	// Software is set for an adapter that runs on the CPU.
	Software bool
	// CPU is set for Weft's own CPU device, which has no textures and no WebGPU objects. Threads is how
	// many it runs kernels on, and Checks reports whether it looks for their faults.
	CPU     bool
	Threads int
	Checks  bool
	// MappedUploads reports whether mapped staging buffers beat WriteBuffer for bulk data.
	MappedUploads bool
	// PollEvery is the pause between polls in microseconds, or 0 if callbacks fire unaided.
	PollEvery int
	// BatchDelay is how long a batch is left open, for the caller to add more work.
	BatchDelay time.Duration
	// Matrices is set if shaders can multiply f16 matrices on tensor cores.
	Matrices *SubgroupMatrices
}

// SubgroupMatrices says that a subgroup of Lanes threads can multiply two matrices of Side × Side at once.
type SubgroupMatrices struct{ Side, Lanes int }

// Limits are the device limits that matter to compute, under WebGPU's names.
type Limits struct {
	MaxBufferSize                             int
	MaxStorageBufferBindingSize               int
	MaxUniformBufferBindingSize               int
	MaxBindGroups                             int
	MaxBindingsPerBindGroup                   int
	MaxStorageBuffersPerShaderStage           int
	MaxUniformBuffersPerShaderStage           int
	MaxDynamicUniformBuffersPerPipelineLayout int
	MinUniformBufferOffsetAlignment           int
	MaxComputeWorkgroupStorageSize            int
	MaxComputeInvocationsPerWorkgroup         int
	MaxComputeWorkgroupSizeX                  int
	MaxComputeWorkgroupSizeY                  int
	MaxComputeWorkgroupSizeZ                  int
	MaxComputeWorkgroupsPerDimension          int
	MaxTextureDimension2D                     int
}

// NamedLimit is a field of [Limits] with its name in JavaScript.
type NamedLimit struct {
	Name  string
	Value *int
}

// Named lists the fields of l.
func Named(l *Limits) []NamedLimit {
	return []NamedLimit{
		{"maxBufferSize", &l.MaxBufferSize},
		{"maxStorageBufferBindingSize", &l.MaxStorageBufferBindingSize},
		{"maxUniformBufferBindingSize", &l.MaxUniformBufferBindingSize},
		{"maxBindGroups", &l.MaxBindGroups},
		{"maxBindingsPerBindGroup", &l.MaxBindingsPerBindGroup},
		{"maxStorageBuffersPerShaderStage", &l.MaxStorageBuffersPerShaderStage},
		{"maxUniformBuffersPerShaderStage", &l.MaxUniformBuffersPerShaderStage},
		{"maxDynamicUniformBuffersPerPipelineLayout", &l.MaxDynamicUniformBuffersPerPipelineLayout},
		{"minUniformBufferOffsetAlignment", &l.MinUniformBufferOffsetAlignment},
		{"maxComputeWorkgroupStorageSize", &l.MaxComputeWorkgroupStorageSize},
		{"maxComputeInvocationsPerWorkgroup", &l.MaxComputeInvocationsPerWorkgroup},
		{"maxComputeWorkgroupSizeX", &l.MaxComputeWorkgroupSizeX},
		{"maxComputeWorkgroupSizeY", &l.MaxComputeWorkgroupSizeY},
		{"maxComputeWorkgroupSizeZ", &l.MaxComputeWorkgroupSizeZ},
		{"maxComputeWorkgroupsPerDimension", &l.MaxComputeWorkgroupsPerDimension},
		{"maxTextureDimension2D", &l.MaxTextureDimension2D},
	}
}

// PipelineDescriptor describes a compute pipeline.
type PipelineDescriptor struct {
	Label, Source, Entry string
	Constants            map[string]float64
	// Groups lists each bind group's slots in order of Index.
	Groups [][]Slot
	// Background compiles without holding up other work; the pipeline is usable after its verdict.
	// Otherwise it is usable at once.
	Background bool
	// Generated is set for a shader of Weft's own, whose loops are known to end, and which uses no result
	// that native APIs leave undefined, such as that of an integer division by zero.
	Generated bool
}

// SlotKind says what a [Slot] takes.
type SlotKind uint8

// The kinds of slot.
const (
	UniformSlot        SlotKind = iota
	DynamicUniformSlot          // its offset is given with each SetBindGroup
	ReadSlot
	ReadWriteSlot
	HandleSlot // a texture or a sampler
)

// Slot is one entry of a bind group layout.
type Slot struct {
	Index int
	Kind  SlotKind
	// Handle is the WGSL type name of a texture or sampler, followed by its template arguments.
	Handle []string
	// Filtering is set for a sampler that may filter, and for a texture that is read through one.
	Filtering bool
}

// Entry fills one slot, with the first Size bytes of Buffer or with Handle.
type Entry struct {
	Index  int
	Buffer Buffer
	Size   int
	// Padding is how many of those bytes lie past the data. Only a device that checks is told.
	Padding int
	Handle  any
}
