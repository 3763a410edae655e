//go:build cgo

package native

// Five calls go straight to the C library that the binding links, because its wrappers will not do:
//
//   - CreateInstance and RequestDevice pass structs with uninitialised fields, so they fail or abort
//     depending on what the heap held before.
//   - MapAsync and OnSubmittedWorkDone leave C holding a pointer into Go's heap, which the collector
//     frees if the GPU takes long.
//   - BeginComputePass takes no timestamps. Those of an encoder are no substitute: the wgpu 22 of
//     arm64 Linux and Windows needs a further feature for them, which its C interface cannot name.

// #include "direct.h"
import "C"

import (
	"errors"
	"unsafe"

	"github.com/cogentcore/webgpu/wgpu"
)

// The layouts of the binding's objects, whose handles are not exported.
type (
	handle      struct{ own unsafe.Pointer }
	childHandle struct{ device, own unsafe.Pointer }
)

// These fail to compile if the layouts change size.
var (
	_, _, _, _ [unsafe.Sizeof(handle{})]byte = [unsafe.Sizeof(wgpu.Instance{})]byte{},
		[unsafe.Sizeof(wgpu.Adapter{})]byte{}, [unsafe.Sizeof(wgpu.Device{})]byte{}, [unsafe.Sizeof(wgpu.QuerySet{})]byte{}
	_, _, _, _ [unsafe.Sizeof(childHandle{})]byte = [unsafe.Sizeof(wgpu.Buffer{})]byte{}, [unsafe.Sizeof(wgpu.Queue{})]byte{},
		[unsafe.Sizeof(wgpu.CommandEncoder{})]byte{}, [unsafe.Sizeof(wgpu.ComputePassEncoder{})]byte{}
)

// signal is the outcome of an asynchronous call, in C memory: 0 while it is pending, then 1 + wgpu's status.
type signal struct{ word *C.uint32_t }

func newSignal() signal { return signal{(*C.uint32_t)(C.calloc(1, 4))} }

func (s signal) pending() bool   { return *s.word == 0 }
func (s signal) succeeded() bool { return *s.word == 1 }
func (s signal) free()           { C.free(unsafe.Pointer(s.word)) }

func createInstance() *wgpu.Instance {
	const backends = wgpu.InstanceBackendVulkan | wgpu.InstanceBackendMetal | wgpu.InstanceBackendDX12
	return (*wgpu.Instance)(unsafe.Pointer(&handle{C.weft_create_instance(C.uint32_t(backends))}))
}

// requestDevice asks for the adapter's own limits. lost is never freed: wgpu may raise it as the device dies.
func requestDevice(adapter *wgpu.Adapter, features []wgpu.FeatureName) (device *wgpu.Device, lost signal, err error) {
	lost = newSignal()
	features = append(features, 0) // so that the pointer is never nil
	own := C.weft_request_device((*handle)(unsafe.Pointer(adapter)).own,
		(*C.uint32_t)(unsafe.Pointer(&features[0])), C.size_t(len(features)-1), lost.word)
	if own == nil {
		return nil, lost, errors.New("the adapter would not open a device")
	}
	return (*wgpu.Device)(unsafe.Pointer(&handle{own})), lost, nil
}

func mapForReading(buffer *wgpu.Buffer, size int) signal {
	s := newSignal()
	C.weft_map_for_reading((*childHandle)(unsafe.Pointer(buffer)).own, C.size_t(size), s.word)
	return s
}

func awaitQueue(queue *wgpu.Queue) signal {
	s := newSignal()
	C.weft_await_queue((*childHandle)(unsafe.Pointer(queue)).own, s.word)
	return s
}

// beginTimedPass has timestamps first and first+1 enclose the pass.
func beginTimedPass(encoder *wgpu.CommandEncoder, queries *wgpu.QuerySet, first uint32) *wgpu.ComputePassEncoder {
	parent := (*childHandle)(unsafe.Pointer(encoder))
	own := C.weft_begin_timed_pass(parent.device, parent.own, (*handle)(unsafe.Pointer(queries)).own, C.uint32_t(first))
	return (*wgpu.ComputePassEncoder)(unsafe.Pointer(&childHandle{parent.device, own}))
}
