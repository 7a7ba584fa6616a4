/* The driver's calls that make tensor maps. */
#include "capture/preload/api.h"
#include "capture/preload/session.h"
#include "launch/tensor_map.h"

enum { MAP_ALIGNMENT = 64 };

/* The driver's enumerations are wider than the record's fields, and a wrong value must stay wrong. */
static uint8_t narrow(unsigned value) { return (uint8_t)MIN(value, UINT8_MAX); }

static CudaError refuse(const char *fault) {
    LOCK_SESSION;
    session_tell(EVENT_PROBLEM, "the driver would refuse a tensor map: %s", fault);
    return CUDA_INVALID_VALUE;
}

static CudaError encode(void *into, TensorMap map, const uint64_t *sizes, const uint64_t *strides, const uint32_t *box,
                        const uint32_t *element_strides) {
    if (!into || (uintptr_t)into % MAP_ALIGNMENT) return refuse("the map itself must be aligned to 64 bytes");
    map.magic = TENSOR_MAP_MAGIC;
    for (unsigned axis = 0; axis < map.rank && axis < TENSOR_MAP_RANKS; axis++) {
        if (sizes[axis] == 0 || sizes[axis] > UINT64_C(1) << 32) return refuse("each size must be from 1 to 2^32");
        map.sizes[axis] = (uint32_t)sizes[axis];
        if (box) map.box[axis] = box[axis];
        map.element_strides[axis] = element_strides[axis];
        if (axis) map.strides[axis - 1] = strides[axis - 1];
    }
    const char *fault = tensor_map_fault(&map);
    if (fault) return refuse(fault);
    memcpy(into, &map, sizeof map);
    return CUDA_OK;
}

static TensorMap map_of(unsigned type, unsigned rank, const void *address, unsigned interleave, unsigned swizzle,
                        unsigned fill) {
    return (TensorMap){.address = (uintptr_t)address,
                       .rank = narrow(rank),
                       .type = narrow(type),
                       .interleave = narrow(interleave),
                       .swizzle = narrow(swizzle),
                       .fill = narrow(fill)};
}

EXPORT CudaError cuTensorMapEncodeTiled(void *into, unsigned type, unsigned rank, const void *address,
                                        const uint64_t *sizes, const uint64_t *strides, const uint32_t *box,
                                        const uint32_t *element_strides, unsigned interleave, unsigned swizzle,
                                        unsigned promotion, unsigned fill) {
    (void)promotion;
    return encode(into, map_of(type, rank, address, interleave, swizzle, fill), sizes, strides, box, element_strides);
}

EXPORT CudaError cuTensorMapEncodeIm2col(void *into, unsigned type, unsigned rank, const void *address,
                                         const uint64_t *sizes, const uint64_t *strides, const int *lower_corner,
                                         const int *upper_corner, unsigned channels, unsigned pixels,
                                         const uint32_t *element_strides, unsigned interleave, unsigned swizzle,
                                         unsigned promotion, unsigned fill) {
    (void)promotion;
    TensorMap map = map_of(type, rank, address, interleave, swizzle, fill);
    map.im2col = 1;
    if (!pixels) return refuse("the pixels must be from 1 to 1024");
    map.column.channels = channels;
    map.column.pixels = pixels;
    for (unsigned axis = 0; axis + 2 < MIN(rank, TENSOR_MAP_RANKS); axis++) {
        if (lower_corner[axis] != (int16_t)lower_corner[axis] || upper_corner[axis] != (int16_t)upper_corner[axis])
            return refuse("a corner must fit in 16 bits");
        map.column.lower[axis] = (int16_t)lower_corner[axis];
        map.column.upper[axis] = (int16_t)upper_corner[axis];
    }
    return encode(into, map, sizes, strides, NULL, element_strides);
}

EXPORT CudaError cuTensorMapReplaceAddress(TensorMap *map, const void *address) {
    TensorMap replaced = *map;
    replaced.address = (uintptr_t)address;
    const char *fault = tensor_map_fault(&replaced);
    if (fault) return refuse(fault);
    *map = replaced;
    return CUDA_OK;
}
