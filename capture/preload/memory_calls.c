/* The runtime's calls that allocate, register and free, other than in a stream. */
#include "capture/preload/copies.h"
#include "capture/preload/runtime_calls.h"
#include "capture/preload/session.h"

#include "capture/preload/work.h"

enum { PITCH_UNIT = 512 };

static CudaError allocate(void **pointer, size_t size, MemoryKind kind) {
    LOCK_SESSION;
    const Allocation *allocation = size ? memory_allocate(size, kind) : NULL;
    *pointer = allocation ? allocation->bytes : NULL;
    if (allocation) order_add_allocation(host_item(WORK_ALLOCATE), (Edges){0}, allocation);
    return allocation || !size ? CUDA_OK : cuda_fail(CUDA_OUT_OF_MEMORY);
}

EXPORT CudaError cudaMalloc(void **pointer, size_t size) { return allocate(pointer, size, MEMORY_DEVICE); }
EXPORT CudaError cudaMallocManaged(void **pointer, size_t size) { return allocate(pointer, size, MEMORY_MANAGED); }
EXPORT CudaError cudaMallocHost(void **pointer, size_t size) { return allocate(pointer, size, MEMORY_PINNED); }
EXPORT CudaError cudaHostAlloc(void **pointer, size_t size) { return allocate(pointer, size, MEMORY_PINNED); }

EXPORT CudaError cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
    *pitch = (width + PITCH_UNIT - 1) / PITCH_UNIT * PITCH_UNIT;
    size_t size;
    return g_size_checked_mul(&size, *pitch, height) ? cudaMalloc(pointer, size) : cuda_fail(CUDA_OUT_OF_MEMORY);
}

EXPORT CudaError cudaMalloc3D(PitchedPointer *result, Size3 size) {
    *result = (PitchedPointer){.width = size.x, .height = size.y};
    size_t rows;
    if (!g_size_checked_mul(&rows, size.y, size.z)) return cuda_fail(CUDA_OUT_OF_MEMORY);
    return cudaMallocPitch(&result->start, &result->pitch, size.x, rows);
}

/* A free waits for the devices that have the memory mapped, unless it is from a pool [CUDA Runtime API, cudaFree]. */
static void release(Allocation *allocation) {
    if (!allocation->is_pooled) host_wait_for_devices(devices_that_reach(allocation));
    order_add_allocation(host_item(WORK_FREE), (Edges){0}, allocation);
    if (!allocation->is_of_graph) memory_release(allocation);
}

EXPORT CudaError cudaFree(void *pointer) {
    LOCK_SESSION;
    if (!pointer) return CUDA_OK;
    Allocation *allocation = memory_to_free(pointer);
    if (!allocation) return cuda_fail(CUDA_INVALID_VALUE);
    release(allocation);
    return CUDA_OK;
}
EXPORT CudaError cudaFreeHost(void *pointer) { return cudaFree(pointer); }

EXPORT CudaError cudaHostRegister(void *pointer, size_t size) {
    LOCK_SESSION;
    if (!pointer || !size) return cuda_fail(CUDA_INVALID_VALUE);
    const Allocation *allocation = memory_register(pointer, size);
    if (!allocation) return cuda_fail(CUDA_ALREADY_REGISTERED);
    order_add_allocation(host_item(WORK_ALLOCATE), (Edges){0}, allocation);
    return CUDA_OK;
}

EXPORT CudaError cudaHostUnregister(void *pointer) {
    LOCK_SESSION;
    Allocation *allocation = memory_near((uintptr_t)pointer);
    if (!allocation || !allocation->is_registered || allocation->bytes != pointer)
        return cuda_fail(CUDA_NOT_REGISTERED);
    release(allocation);
    return CUDA_OK;
}

EXPORT CudaError cudaHostGetDevicePointer(void **device, void *host) {
    LOCK_SESSION;
    const Allocation *allocation = memory_near((uintptr_t)host);
    if (!allocation || allocation->kind == MEMORY_DEVICE) return cuda_fail(CUDA_INVALID_VALUE);
    if ((uintptr_t)host < GLOBAL_START)
        order_stop("at cudaHostGetDevicePointer, because a launch cannot hold so low an address; link it with -pie");
    *device = host;
    return CUDA_OK;
}

EXPORT CudaError cudaMemGetInfo(size_t *unused, size_t *total) {
    *unused = *total = PRETENDED_MEMORY;
    return CUDA_OK;
}

typedef struct {
    int kind, device;
    void *on_device, *on_host;
} PointerAttributes;

EXPORT CudaError cudaPointerGetAttributes(PointerAttributes *attributes, void *pointer) {
    LOCK_SESSION;
    const Allocation *allocation = memory_near((uintptr_t)pointer);
    *attributes = (PointerAttributes){.kind = MEMORY_PAGEABLE, .on_host = pointer};
    if (allocation) *attributes = (PointerAttributes){(int)allocation->kind, allocation->device, pointer, pointer};
    if (attributes->kind == MEMORY_DEVICE) attributes->on_host = NULL;
    return CUDA_OK;
}

EXPORT CudaError cudaGetSymbolAddress(void **address, const void *symbol) {
    LOCK_SESSION;
    Allocation *variable = modules_symbol(symbol);
    if (!variable) return cuda_fail(CUDA_INVALID_SYMBOL);
    variable->address_taken = true;
    *address = variable->bytes;
    return CUDA_OK;
}

EXPORT CudaError cudaGetSymbolSize(size_t *size, const void *symbol) {
    LOCK_SESSION;
    const Allocation *variable = modules_symbol(symbol);
    if (variable) *size = variable->size;
    return variable ? CUDA_OK : cuda_fail(CUDA_INVALID_SYMBOL);
}
