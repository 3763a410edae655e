//go:build cgo

#include "direct.h"

// The parts of webgpu.h and wgpu.h, as of the pinned binding, that are used here.
typedef struct {
  const void *next;
  uint32_t type;
} Chain;

typedef struct {
  Chain chain;
  uint32_t backends, flags, dx12Compiler, glesVersion;
  const char *dxilPath, *dxcPath;
} InstanceExtras;

// Supported and required limits share one layout, whose fields need not be named to be passed on.
typedef struct {
  const void *next;
  uint64_t fields[32];
} Limits;

typedef struct {
  const void *next;
  const char *label;
  size_t featureCount;
  const uint32_t *features;
  const Limits *limits;
  const void *defaultQueue[2];
  void (*onLost)(uint32_t reason, const char *message, void *signal);
  void *lostSignal;
  const void *onUncapturedError[3];
} DeviceDescriptor;

typedef struct {
  void *queries;
  uint32_t beginning, end;
} TimestampWrites;

typedef struct {
  const void *next;
  const char *label;
  const TimestampWrites *timestamps;
} PassDescriptor;

typedef void (*Callback)(uint32_t status, void *signal);

void *wgpuCreateInstance(const void *descriptor);
uint32_t wgpuAdapterGetLimits(void *adapter, Limits *limits);
void wgpuAdapterRequestDevice(void *adapter, const DeviceDescriptor *descriptor,
                              void (*done)(uint32_t status, void *device, const char *message, void *out), void *out);
void wgpuDeviceReference(void *device);
void *wgpuCommandEncoderBeginComputePass(void *encoder, const PassDescriptor *descriptor);
void wgpuBufferMapAsync(void *buffer, uint32_t mode, size_t offset, size_t size, Callback done, void *signal);
void wgpuQueueOnSubmittedWorkDone(void *queue, Callback done, void *signal);

enum { InstanceExtrasType = 0x00030006, MapForReading = 1 };

static void raise_signal(uint32_t status, void *signal) { *(uint32_t *)signal = status + 1; }
static void raise_lost(uint32_t reason, const char *message, void *signal) { raise_signal(reason, signal); }
static void keep_device(uint32_t status, void *device, const char *message, void *out) { *(void **)out = device; }

void *weft_create_instance(uint32_t backends) {
  InstanceExtras extras = {.chain = {.type = InstanceExtrasType}, .backends = backends};
  const void *descriptor = &extras;
  return wgpuCreateInstance(&descriptor);
}

void *weft_request_device(void *adapter, const uint32_t *features, size_t featureCount, uint32_t *lost) {
  Limits limits = {0};
  wgpuAdapterGetLimits(adapter, &limits);
  DeviceDescriptor descriptor = {
      .featureCount = featureCount, .features = features, .limits = &limits, .onLost = raise_lost, .lostSignal = lost};
  void *device = NULL;
  wgpuAdapterRequestDevice(adapter, &descriptor, keep_device, &device);
  return device;
}

void weft_map_for_reading(void *buffer, size_t size, uint32_t *signal) {
  wgpuBufferMapAsync(buffer, MapForReading, 0, size, raise_signal, signal);
}

void *weft_begin_timed_pass(void *device, void *encoder, void *queries, uint32_t first) {
  TimestampWrites timestamps = {queries, first, first + 1};
  PassDescriptor descriptor = {.timestamps = &timestamps};
  wgpuDeviceReference(device); // the binding releases it with the pass
  return wgpuCommandEncoderBeginComputePass(encoder, &descriptor);
}

void weft_await_queue(void *queue, uint32_t *signal) { wgpuQueueOnSubmittedWorkDone(queue, raise_signal, signal); }
