/* The answers are the least that a GPU could give: work counts as done once it is issued, and no size is rounded up. */
#include "capture/preload/graph_memory.h"

#include "base/map.h"
#include "capture/preload/api.h"
#include "capture/preload/devices.h"
#include "capture/preload/session.h"

/* cudaGraphMemAttributeType */
enum { USED_NOW, USED_AT_MOST, RESERVED_NOW, RESERVED_AT_MOST, ATTRIBUTES };

static struct {
    uint64_t allocated;
    uint64_t attributes[ATTRIBUTES]; /* freed memory stays with the graphs until it is trimmed */
} totals[MOST_DEVICES];

void graph_memory_note(const Allocation *allocation, bool is_allocated) {
    static Map allocated;
    uint32_t *was_allocated = map_slot(session()->arena, &allocated, KEY((uintptr_t)allocation));
    if (*was_allocated == is_allocated) return;
    *was_allocated = is_allocated;
    uint64_t now = totals[allocation->device].allocated += is_allocated ? allocation->size : -allocation->size;
    uint64_t *attributes = totals[allocation->device].attributes;
    for (int attribute = 0; attribute < ATTRIBUTES; attribute++)
        attributes[attribute] = MAX(attributes[attribute], now);
}

EXPORT CudaError cudaDeviceGraphMemTrim(int device) {
    LOCK_SESSION;
    if (!device_exists(device)) return cuda_fail(CUDA_INVALID_DEVICE);
    totals[device].attributes[USED_NOW] = totals[device].attributes[RESERVED_NOW] = totals[device].allocated;
    return CUDA_OK;
}

EXPORT CudaError cudaDeviceGetGraphMemAttribute(int device, unsigned attribute, uint64_t *value) {
    LOCK_SESSION;
    if (!device_exists(device)) return cuda_fail(CUDA_INVALID_DEVICE);
    if (attribute >= ATTRIBUTES || !value) return cuda_fail(CUDA_INVALID_VALUE);
    *value = totals[device].attributes[attribute];
    return CUDA_OK;
}

/* Only the high-water marks can be set, and only to zero. */
EXPORT CudaError cudaDeviceSetGraphMemAttribute(int device, unsigned attribute, const uint64_t *value) {
    LOCK_SESSION;
    if (!device_exists(device)) return cuda_fail(CUDA_INVALID_DEVICE);
    if ((attribute != USED_AT_MOST && attribute != RESERVED_AT_MOST) || !value || *value)
        return cuda_fail(CUDA_INVALID_VALUE);
    totals[device].attributes[attribute] = 0;
    return CUDA_OK;
}
