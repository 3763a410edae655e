#include <stdint.h>
#include <stdlib.h>

void *weft_create_instance(uint32_t backends);
void *weft_request_device(void *adapter, const uint32_t *features, size_t featureCount, uint32_t *lost);
void weft_map_for_reading(void *buffer, size_t size, uint32_t *signal);
void *weft_begin_timed_pass(void *device, void *encoder, void *queries, uint32_t first);
void weft_await_queue(void *queue, uint32_t *signal);
