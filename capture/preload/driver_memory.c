/* The driver's calls that allocate, copy and fill. */
#include "capture/preload/copies.h"
#include "capture/preload/driver.h"

/* CUmemorytype and CUpointer_attribute */
enum { ON_HOST = 1, ON_DEVICE, IN_ARRAY };
enum {
    POINTER_CONTEXT = 1,
    POINTER_MEMORY_TYPE,
    POINTER_ON_DEVICE,
    POINTER_ON_HOST,
    POINTER_BUFFER_ID = 7,
    POINTER_IS_MANAGED,
    POINTER_DEVICE,
    POINTER_RANGE_START = 11,
    POINTER_RANGE_SIZE,
    POINTER_IS_MAPPED,
};
enum { PITCH_ALIGNMENT = 512 };

EXPORT CudaError cuMemAlloc_v2(void **pointer, size_t size) {
    return size ? cudaMalloc(pointer, size) : CUDA_INVALID_VALUE;
}

EXPORT CudaError cuMemAllocPitch_v2(void **pointer, size_t *pitch, size_t width, size_t height) {
    *pitch = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    size_t size;
    return g_size_checked_mul(&size, *pitch, height) ? cuMemAlloc_v2(pointer, size) : CUDA_OUT_OF_MEMORY;
}

EXPORT CudaError cuMemAllocManaged(void **pointer, size_t size) { return cudaMallocManaged(pointer, size); }
EXPORT CudaError cuMemAllocHost_v2(void **pointer, size_t size) { return cudaMallocHost(pointer, size); }
ALIAS(cuMemAllocHost_v2, cuMemHostAlloc);
EXPORT CudaError cuMemFree_v2(void *pointer) { return cudaFree(pointer); }
EXPORT CudaError cuMemFreeHost(void *pointer) { return cudaFreeHost(pointer); }
CALL_ON_STREAM(cuMemAllocAsync, (void **pointer, size_t size, void *stream), cudaMallocAsync(pointer, size, stream))
CALL_ON_STREAM(cuMemFreeAsync, (void *pointer, void *stream), cudaFreeAsync(pointer, stream))

EXPORT CudaError cuMemHostRegister_v2(void *pointer, size_t size) { return cudaHostRegister(pointer, size); }
ALIAS(cuMemHostRegister_v2, cuMemHostRegister);
EXPORT CudaError cuMemHostUnregister(void *pointer) { return cudaHostUnregister(pointer); }
EXPORT CudaError cuMemHostGetDevicePointer_v2(void **device, void *host) {
    return cudaHostGetDevicePointer(device, host);
}

EXPORT CudaError cuMemGetInfo_v2(size_t *unused, size_t *total) {
    *unused = PRETENDED_MEMORY;
    return ANSWER(total, PRETENDED_MEMORY);
}

/* These move pages of managed memory, and change no byte. */
EXPORT CudaError cuMemAdvise(void) { return CUDA_OK; }
ALIAS(cuMemAdvise, cuMemAdvise_v2);
ALIAS(cuMemAdvise, cuMemPrefetchAsync);
ALIAS(cuMemAdvise, cuMemPrefetchAsync_ptsz);
ALIAS(cuMemAdvise, cuMemPrefetchAsync_v2);
ALIAS(cuMemAdvise, cuMemPrefetchAsync_v2_ptsz);

/* NULL for ordinary host memory. */
static const Allocation *allocation_at(const void *pointer) {
    const Allocation *allocation = memory_near((uintptr_t)pointer);
    return allocation && (uintptr_t)pointer - (uintptr_t)allocation->bytes < allocation->size ? allocation : NULL;
}

EXPORT CudaError cuMemGetAddressRange_v2(void **start, size_t *size, const void *pointer) {
    LOCK_SESSION;
    const Allocation *allocation = allocation_at(pointer);
    if (!allocation) return DRIVER_NOT_FOUND;
    if (start) *start = allocation->bytes;
    if (size) *size = allocation->size;
    return CUDA_OK;
}

EXPORT CudaError cuPointerGetAttribute(void *value, int attribute, void *pointer) {
    LOCK_SESSION;
    const Allocation *allocation = allocation_at(pointer);
    if (!allocation) return CUDA_INVALID_VALUE;
    int device = allocation->device;
    switch (attribute) {
    case POINTER_CONTEXT: return ANSWER((Context **)value, primary_context(device));
    case POINTER_MEMORY_TYPE: return ANSWER((int *)value, allocation->kind == MEMORY_PINNED ? ON_HOST : ON_DEVICE);
    case POINTER_ON_DEVICE: return ANSWER((void **)value, pointer);
    case POINTER_ON_HOST:
        return allocation->kind == MEMORY_DEVICE ? CUDA_INVALID_VALUE : ANSWER((void **)value, pointer);
    case POINTER_BUFFER_ID: return ANSWER((uint64_t *)value, (uintptr_t)allocation->bytes);
    case POINTER_IS_MANAGED: return ANSWER((bool *)value, allocation->kind == MEMORY_MANAGED);
    case POINTER_DEVICE: return ANSWER((int *)value, device);
    case POINTER_RANGE_START: return ANSWER((void **)value, allocation->bytes);
    case POINTER_RANGE_SIZE: return ANSWER((size_t *)value, allocation->size);
    case POINTER_IS_MAPPED: return ANSWER((bool *)value, true);
    default: stop_at_missing_call(arena_printf(session()->arena, "cuPointerGetAttribute of attribute %d", attribute));
    }
}

/* Defines a call, also for per-thread default streams. */
#define SYNCHRONOUS_TRANSFER(name, parameters, issue, work)                                                            \
    EXPORT CudaError name parameters { return issue(work, LEGACY_HANDLE, CALL_SYNCHRONOUS); }                          \
    EXPORT CudaError name##_ptds parameters { return issue(work, PER_THREAD_HANDLE, CALL_SYNCHRONOUS); }
/* The same with its asynchronous form. */
#define UNPACK(...) __VA_ARGS__
#define TRANSFER(name, version, async_version, parameters, issue, work)                                                \
    SYNCHRONOUS_TRANSFER(name##version, parameters, issue, work)                                                       \
    CALL_ON_STREAM(name##Async##async_version, (UNPACK parameters, void *stream), issue(work, stream, CALL_ASYNC))

#define COPY_OF_BYTES(name, version)                                                                                   \
    TRANSFER(name, version, version, (void *to, const void *from, size_t size), issue_copy,                            \
             copy_of_bytes(to, from, size))
COPY_OF_BYTES(cuMemcpy, )
COPY_OF_BYTES(cuMemcpyHtoD, _v2)
COPY_OF_BYTES(cuMemcpyDtoH, _v2)
COPY_OF_BYTES(cuMemcpyDtoD, _v2)

TRANSFER(cuMemcpyHtoA, _v2, _v2, (void *to, size_t x, const void *from, size_t size), issue_copy,
         copy_of_run(in_array(to, x, 0), in_memory(from, 0), size))
TRANSFER(cuMemcpyAtoH, _v2, _v2, (void *to, const void *from, size_t x, size_t size), issue_copy,
         copy_of_run(in_memory(to, 0), in_array(from, x, 0), size))
ALIAS(cuMemcpyHtoA_v2, cuMemcpyDtoA_v2);
ALIAS(cuMemcpyHtoA_v2_ptds, cuMemcpyDtoA_v2_ptds);
ALIAS(cuMemcpyAtoH_v2, cuMemcpyAtoD_v2);
ALIAS(cuMemcpyAtoH_v2_ptds, cuMemcpyAtoD_v2_ptds);
SYNCHRONOUS_TRANSFER(cuMemcpyAtoA_v2, (void *to, size_t to_x, const void *from, size_t from_x, size_t size), issue_copy,
                     copy_of_run(in_array(to, to_x, 0), in_array(from, from_x, 0), size))

static CopyEnd place_of(const DriverCopySide *side) {
    if (side->memory_type == IN_ARRAY)
        return (CopyEnd){.is_array = true, .array = side->array, .corner = {side->x, side->y, side->z}};
    char *base = side->memory_type == ON_HOST ? side->on_host : side->on_device;
    size_t slice_pitch = side->pitch * side->height;
    return (CopyEnd){
        .plain = {base + side->z * slice_pitch + side->y * side->pitch + side->x, side->pitch, slice_pitch}};
}

Copy driver_copy(const DriverCopy *copy) {
    return copy_of_box(place_of(&copy->to), place_of(&copy->from), (Size3){copy->width, copy->height, copy->depth});
}

/* CUDA_MEMCPY2D */
typedef struct {
    size_t x, y;
    int memory_type;
    void *on_host, *on_device, *array;
    size_t pitch;
} FlatSide;

typedef struct {
    FlatSide from, to;
    size_t width, height;
} FlatCopy;

static CopyEnd flat_place_of(const FlatSide *side) {
    return place_of(&(DriverCopySide){.x = side->x,
                                      .y = side->y,
                                      .memory_type = side->memory_type,
                                      .on_host = side->on_host,
                                      .on_device = side->on_device,
                                      .array = side->array,
                                      .pitch = side->pitch});
}

static Copy flat_copy(const FlatCopy *copy) {
    return copy_of_box(flat_place_of(&copy->to), flat_place_of(&copy->from), (Size3){copy->width, copy->height, 1});
}

TRANSFER(cuMemcpy2D, _v2, _v2, (const FlatCopy *copy), issue_copy, flat_copy(copy))
ALIAS(cuMemcpy2D_v2, cuMemcpy2DUnaligned_v2);
ALIAS(cuMemcpy2D_v2_ptds, cuMemcpy2DUnaligned_v2_ptds);
TRANSFER(cuMemcpy3D, _v2, _v2, (const DriverCopy *copy), issue_copy, driver_copy(copy))
TRANSFER(cuMemcpy3DPeer, , , (const DriverCopy *copy), issue_copy, driver_copy(copy))

/* An address tells its device, so the contexts add nothing. */
TRANSFER(cuMemcpyPeer, , ,
         (void *to, G_GNUC_UNUSED const Context *to_context, const void *from,
          G_GNUC_UNUSED const Context *from_context, size_t size),
         issue_copy, copy_of_bytes(to, from, size))

static Fill fill_of(void *to, size_t pitch, uint32_t value, unsigned value_size, size_t count, size_t rows) {
    return (Fill){{.start = to, .row_pitch = pitch}, count * value_size, rows, 1, value, value_size, NULL};
}

#define FILLS(bits)                                                                                                    \
    TRANSFER(cuMemsetD##bits, _v2, , (void *to, uint##bits##_t value, size_t count), issue_fill,                       \
             fill_of(to, 0, value, sizeof value, count, 1))                                                            \
    TRANSFER(cuMemsetD2D##bits, _v2, , (void *to, size_t pitch, uint##bits##_t value, size_t count, size_t rows),      \
             issue_fill, fill_of(to, pitch, value, sizeof value, count, rows))
FILLS(8)
FILLS(16)
FILLS(32)
