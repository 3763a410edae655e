package driver

import "slices"

// Batch is the work of one submit.
type Batch struct {
	Commands []Command
	// Offsets holds the dynamic offsets of every SetBindGroup.
	Offsets []uint32
	// RingData, if there is any, is written to the start of Ring ahead of the commands.
	Ring     Buffer
	RingData Bytes
	// Maps are the buffers to map afterwards.
	Maps []Mapping
	// OnPrint, if set, gets the lines that checked kernels print, before the batch is done.
	OnPrint func(Printed)
}

// Clone returns a batch that shares no slice with b.
func (b *Batch) Clone() *Batch {
	return &Batch{
		Commands: slices.Clone(b.Commands), Offsets: slices.Clone(b.Offsets),
		Ring: b.Ring, RingData: slices.Clone(b.RingData), Maps: slices.Clone(b.Maps), OnPrint: b.OnPrint,
	}
}

// Mapping asks for the first Size bytes of a buffer to be mapped, as its usage allows.
type Mapping struct {
	Buffer Buffer
	Size   int
}

// Op says what a [Command] does.
type Op uint8

// The operations. Consecutive ones up to DispatchIndirect share a compute pass; any other ends it,
// and the next pass starts with nothing set.
const (
	SetPipeline      Op = iota // Resource
	SetBindGroup               // Resource at group Index, with Size offsets from FromOffset
	Dispatch                   // Grid
	DispatchIndirect           // From, FromOffset
	Copy                       // Size bytes of From at FromOffset, to To at ToOffset
	Clear                      // Size bytes of To at ToOffset
	StartTimer                 // timestamps Index and Index+1 of Resource enclose the next pass
	StopTimer                  // the same fields as StartTimer
	ResolveTimers              // Size timestamps of Resource, to To
	CopyFromImage              // the Image in Resource, to To in rows Size bytes apart
	CopyToImage                // the rows of From, Size bytes apart, to the Image in Resource
)

// InPass reports whether the operation belongs to a compute pass.
func (op Op) InPass() bool { return op <= DispatchIndirect }

// Command is one step of a batch.
type Command struct {
	Op                         Op
	Index                      uint32
	Grid                       [3]uint32
	Resource                   Resource
	From, To                   Buffer
	FromOffset, ToOffset, Size int
}

// Host is the part of a browser's device that deals in the page's own objects. Its values are
// js.Values, and it may be called from any goroutine.
type Host interface {
	// Device returns the GPUDevice.
	Device() any
	// Identify returns a number that is the same for the same object, and never 0.
	Identify(object any) uint64
	// ClassOf returns the name of an object's class.
	ClassOf(object any) string
	// Unwrap returns a buffer's GPUBuffer.
	Unwrap(Buffer) any
	// Spare keeps the GPUBuffer from being destroyed by Release.
	Spare(Buffer)
	// Label names a buffer for the browser's inspectors and messages.
	Label(buffer Buffer, label string)
	// Wrap adopts a GPUBuffer, which Release leaves alone.
	Wrap(object any) (buffer Buffer, size int, usage Usage, err error)
	// Describe says what a GPUTexture, an image, a canvas or a video frame is like.
	Describe(object any) (ImageInfo, error)
	// Image returns a GPUTexture itself, or a copy of a picture's pixels. The size is what Describe gave.
	Image(object any, width, height int) (Image, error)
	// Canvas sizes a canvas and returns its current frame.
	Canvas(canvas any, width, height int) (Image, error)
}

// Image is a texture. Releasing it leaves the page's own alone.
type Image Resource

// ImageKind says which of the page's objects an image is.
type ImageKind uint8

// The kinds of image.
const (
	Picture ImageKind = iota
	Canvas
	Texture
)

// ImageInfo describes a texture, or the one that a picture would be copied to.
type ImageInfo struct {
	Kind          ImageKind
	Width, Height int
	// Format is WebGPU's name for it.
	Format string
	// Readable and Writable report whether it can be copied from and to.
	Readable, Writable bool
}
