/* The runtime's calls that allocate, copy and fill. Streams do not matter: everything happens at once, in order. */
#include "capture/preload/issue.h"
#include "capture/preload/modules.h"
#include "capture/preload/session.h"

/* The blocking and the asynchronous call, each also under its name for per-thread default streams. */
#define STREAM_ALIASES(name)                                                                                           \
    ALIAS(name, name##_ptds);                                                                                          \
    ALIAS(name, name##Async);                                                                                          \
    ALIAS(name, name##Async_ptsz)

static CudaError allocate(void **pointer, size_t size, MemoryKind kind) {
    LOCK_SESSION;
    const Allocation *allocation = size ? memory_allocate(size, kind) : NULL;
    *pointer = allocation ? allocation->bytes : NULL;
    return allocation || !size ? CUDA_OK : cuda_fail(CUDA_OUT_OF_MEMORY);
}

EXPORT CudaError cudaMalloc(void **pointer, size_t size) { return allocate(pointer, size, MEMORY_DEVICE); }
ALIAS(cudaMalloc, cudaMallocAsync);
ALIAS(cudaMalloc, cudaMallocAsync_ptsz);
EXPORT CudaError cudaMallocManaged(void **pointer, size_t size) { return allocate(pointer, size, MEMORY_MANAGED); }
EXPORT CudaError cudaMallocHost(void **pointer, size_t size) { return allocate(pointer, size, MEMORY_PINNED); }
ALIAS(cudaMallocHost, cudaHostAlloc);

EXPORT CudaError cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
    *pitch = (width + 511) / 512 * 512;
    size_t size;
    return g_size_checked_mul(&size, *pitch, height) ? cudaMalloc(pointer, size) : cuda_fail(CUDA_OUT_OF_MEMORY);
}

EXPORT CudaError cudaFree(void *pointer) {
    LOCK_SESSION;
    if (!pointer) return CUDA_OK;
    Allocation *allocation = memory_near((uintptr_t)pointer);
    if (!allocation || allocation->bytes != pointer || allocation->variable) return cuda_fail(CUDA_INVALID_VALUE);
    memory_release(allocation);
    return CUDA_OK;
}
ALIAS(cudaFree, cudaFreeHost);
ALIAS(cudaFree, cudaFreeAsync);
ALIAS(cudaFree, cudaFreeAsync_ptsz);

EXPORT CudaError cudaHostGetDevicePointer(void **device, void *host) {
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
    int kind = allocation ? (int)allocation->kind : 0;
    *attributes = (PointerAttributes){kind, 0, kind ? pointer : NULL, kind == MEMORY_DEVICE ? NULL : pointer};
    return CUDA_OK;
}

EXPORT CudaError cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                              size_t height) {
    LOCK_SESSION;
    for (size_t row = 0; row < height; row++)
        if (!memory_copy((char *)to + row * to_pitch, (const char *)from + row * from_pitch, width))
            return cuda_fail(CUDA_INVALID_VALUE);
    return CUDA_OK;
}
STREAM_ALIASES(cudaMemcpy2D);

EXPORT CudaError cudaMemcpy(void *to, const void *from, size_t size) { return cudaMemcpy2D(to, 0, from, 0, size, 1); }
STREAM_ALIASES(cudaMemcpy);

EXPORT CudaError cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) {
    LOCK_SESSION;
    for (size_t row = 0; row < height; row++)
        if (!memory_fill((char *)to + row * pitch, (uint32_t)value, 1, width)) return cuda_fail(CUDA_INVALID_VALUE);
    return CUDA_OK;
}
STREAM_ALIASES(cudaMemset2D);

EXPORT CudaError cudaMemset(void *to, int value, size_t size) { return cudaMemset2D(to, 0, value, size, 1); }
STREAM_ALIASES(cudaMemset);

EXPORT CudaError cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset) {
    LOCK_SESSION;
    const Allocation *variable = modules_symbol(symbol);
    if (!variable) return cuda_fail(CUDA_INVALID_SYMBOL);
    return offset > variable->size ? cuda_fail(CUDA_INVALID_VALUE) : cudaMemcpy(variable->bytes + offset, from, size);
}
STREAM_ALIASES(cudaMemcpyToSymbol);

EXPORT CudaError cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset) {
    LOCK_SESSION;
    const Allocation *variable = modules_symbol(symbol);
    if (!variable) return cuda_fail(CUDA_INVALID_SYMBOL);
    return offset > variable->size ? cuda_fail(CUDA_INVALID_VALUE) : cudaMemcpy(to, variable->bytes + offset, size);
}
STREAM_ALIASES(cudaMemcpyFromSymbol);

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

static char *row_of(Pitched box, size_t row, size_t slice) {
    return (char *)box.start + row * box.row_pitch + slice * box.slice_pitch;
}

CudaError issue_copy(Copy copy, void *stream, CallForm form) {
    (void)stream, (void)form;
    LOCK_SESSION;
    for (size_t slice = 0; slice < copy.depth; slice++)
        for (size_t row = 0; row < copy.height; row++)
            if (!memory_copy(row_of(copy.to, row, slice), row_of(copy.from, row, slice), copy.width))
                return cuda_fail(CUDA_INVALID_VALUE);
    return CUDA_OK;
}

CudaError issue_fill(Fill fill, void *stream, CallForm form) {
    (void)stream, (void)form;
    LOCK_SESSION;
    for (size_t slice = 0; slice < fill.depth; slice++)
        for (size_t row = 0; row < fill.height; row++)
            if (!memory_fill(row_of(fill.to, row, slice), fill.value, fill.value_size, fill.width))
                return cuda_fail(CUDA_INVALID_VALUE);
    return CUDA_OK;
}
