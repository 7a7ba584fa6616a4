/* The runtime's stream-ordered allocator. A pool only decides where its memory lies. */
#include "capture/preload/runtime_calls.h"
#include "capture/preload/session.h"
#include "capture/preload/sharing.h"
#include "capture/preload/stream_capture.h"

enum { LOCATION_DEVICE = 1 };                           /* cudaMemLocationType */
enum { ALLOCATION_MANAGED = 2 };                        /* cudaMemAllocationType */
enum { FIRST_WIDE_ATTRIBUTE = 4, POOL_ATTRIBUTES = 9 }; /* cudaMemPoolAttr: ints, and then 64-bit numbers */

typedef struct {
    MemoryKind kind;
    int device;
    uint64_t attributes[POOL_ATTRIBUTES];
    int handle_types; /* as which it may be exported */
    bool is_imported;
    uint64_t share_id;
    DeviceSet granted; /* access, by cudaMemPoolSetAccess */
} Pool;

/* The start of cudaMemPoolProps. */
typedef struct {
    int allocation_type, handle_types, location_type, location;
} PoolProperties;

static Pool *default_pools[MOST_DEVICES], *current_pools[MOST_DEVICES];

static Pool *new_pool(MemoryKind kind, int device) {
    Pool *pool = NEW(session()->arena, Pool);
    *pool = (Pool){.kind = kind, .device = device, .attributes = {0, 1, 1, 1}};
    return pool;
}

EXPORT CudaError cudaMemPoolCreate(Pool **pool, const PoolProperties *properties) {
    LOCK_SESSION;
    bool is_on_device = properties->location_type == LOCATION_DEVICE;
    if (is_on_device && !device_exists(properties->location)) return cuda_fail(CUDA_INVALID_DEVICE);
    *pool = is_on_device ? new_pool(MEMORY_DEVICE, properties->location) : new_pool(MEMORY_PINNED, 0);
    if (properties->allocation_type == ALLOCATION_MANAGED) (*pool)->kind = MEMORY_MANAGED;
    (*pool)->handle_types = properties->handle_types;
    return CUDA_OK;
}

EXPORT CudaError cudaDeviceGetDefaultMemPool(Pool **pool, int device) {
    LOCK_SESSION;
    if (!device_exists(device)) return cuda_fail(CUDA_INVALID_DEVICE);
    if (!default_pools[device]) default_pools[device] = new_pool(MEMORY_DEVICE, device);
    *pool = default_pools[device];
    return CUDA_OK;
}

EXPORT CudaError cudaDeviceGetMemPool(Pool **pool, int device) {
    LOCK_SESSION;
    CudaError error = cudaDeviceGetDefaultMemPool(pool, device);
    if (!error && current_pools[device]) *pool = current_pools[device];
    return error;
}

EXPORT CudaError cudaDeviceSetMemPool(int device, Pool *pool) {
    LOCK_SESSION;
    if (!device_exists(device)) return cuda_fail(CUDA_INVALID_DEVICE);
    if (pool && pool->is_imported) return cuda_fail(CUDA_INVALID_VALUE);
    current_pools[device] = pool;
    return CUDA_OK;
}

EXPORT CudaError cudaMemPoolTrimTo(const Pool *pool) { return pool ? CUDA_OK : cuda_fail(CUDA_INVALID_VALUE); }
ALIAS(cudaMemPoolTrimTo, cudaMemPoolDestroy);

/* cudaMemLocation, and cudaMemAccessDesc */
typedef struct {
    int type, device;
} Location;

typedef struct {
    Location location;
    int flags;
} PoolAccess;

enum { NO_ACCESS = 0, READ_AND_WRITE = 3 }; /* cudaMemAccessFlags */

/* It is only remembered: a kernel on any device can reach the memory. */
EXPORT CudaError cudaMemPoolSetAccess(Pool *pool, const PoolAccess *list, size_t count) {
    LOCK_SESSION;
    if (!pool || (count && !list)) return cuda_fail(CUDA_INVALID_VALUE);
    for (const PoolAccess *access = list; access < list + count; access++) {
        if (access->location.type != LOCATION_DEVICE) continue;
        if (!device_exists(access->location.device)) return cuda_fail(CUDA_INVALID_DEVICE);
        pool->granted &= ~only_device(access->location.device);
        if (access->flags != NO_ACCESS) pool->granted |= only_device(access->location.device);
    }
    return CUDA_OK;
}

EXPORT CudaError cudaMemPoolGetAccess(int *flags, const Pool *pool, const Location *location) {
    LOCK_SESSION;
    if (!flags || !pool || !location) return cuda_fail(CUDA_INVALID_VALUE);
    bool has_access = pool->kind != MEMORY_DEVICE;
    if (location->type == LOCATION_DEVICE) {
        if (!device_exists(location->device)) return cuda_fail(CUDA_INVALID_DEVICE);
        bool is_home = pool->kind == MEMORY_DEVICE && location->device == pool->device;
        has_access = is_home || pool->granted & only_device(location->device);
    }
    *flags = has_access ? READ_AND_WRITE : NO_ACCESS;
    return CUDA_OK;
}

static size_t attribute_size(unsigned attribute) {
    return attribute < FIRST_WIDE_ATTRIBUTE ? sizeof(int) : sizeof(uint64_t);
}

EXPORT CudaError cudaMemPoolSetAttribute(Pool *pool, unsigned attribute, const void *value) {
    LOCK_SESSION;
    if (!pool || attribute >= POOL_ATTRIBUTES) return cuda_fail(CUDA_INVALID_VALUE);
    memcpy(&pool->attributes[attribute], value, attribute_size(attribute));
    return CUDA_OK;
}

EXPORT CudaError cudaMemPoolGetAttribute(const Pool *pool, unsigned attribute, void *value) {
    LOCK_SESSION;
    if (!pool || attribute >= POOL_ATTRIBUTES) return cuda_fail(CUDA_INVALID_VALUE);
    memcpy(value, &pool->attributes[attribute], attribute_size(attribute));
    return CUDA_OK;
}

/* With no pool, it takes the current one of the stream's device. */
EXPORT CudaError cudaMallocFromPoolAsync(void **pointer, size_t size, Pool *pool, void *handle) {
    LOCK_SESSION;
    *pointer = NULL;
    Stream *stream;
    CudaError error = stream_for_work(handle, &stream);
    if (!error && !pool) error = cudaDeviceGetMemPool(&pool, stream->device);
    if (error || !pool || !size) return error;
    if (pool->is_imported) return cuda_fail(CUDA_INVALID_VALUE);
    Work work = work_new(NODE_ALLOCATE);
    /* A graph may be launched in any stream. */
    work.allocation =
        stream->capture ? memory_allocate(size, pool->kind) : memory_allocate_in_stream(size, pool->kind, stream);
    if (!work.allocation) return cuda_fail(CUDA_OUT_OF_MEMORY);
    work.allocation->device = pool->device;
    work.allocation->is_pooled = true;
    work.allocation->pool = pool;
    work.allocation->is_of_graph = stream->capture != NULL;
    *pointer = work.allocation->bytes;
    return issue_work(&work, handle, NULL);
}
PER_THREAD(cudaMallocFromPoolAsync, (void **pointer, size_t size, Pool *pool, void *stream),
           (pointer, size, pool, per_thread(stream)))

EXPORT CudaError cudaMallocAsync(void **pointer, size_t size, void *stream) {
    return cudaMallocFromPoolAsync(pointer, size, NULL, stream);
}
PER_THREAD(cudaMallocAsync, (void **pointer, size_t size, void *stream), (pointer, size, per_thread(stream)))

EXPORT CudaError cudaFreeAsync(void *pointer, void *handle) {
    LOCK_SESSION;
    Stream *stream;
    CudaError error = stream_for_work(handle, &stream);
    if (error || !pointer) return error;
    Work work = work_new(NODE_FREE);
    work.allocation = memory_to_free(pointer);
    if (!work.allocation || (stream->capture && !work.allocation->is_of_graph)) return cuda_fail(CUDA_INVALID_VALUE);
    error = issue_work(&work, handle, NULL);
    if (!error && !work.allocation->is_of_graph) memory_release_in_stream(work.allocation, stream);
    return error;
}
PER_THREAD(cudaFreeAsync, (void *pointer, void *stream), (pointer, per_thread(stream)))

/* This shares no memory yet: each allocation is exported by itself. */
EXPORT CudaError cudaMemPoolExportToShareableHandle(int *descriptor, Pool *pool, int type) {
    LOCK_SESSION;
    if (!descriptor || !pool || !(pool->handle_types & type)) return cuda_fail(CUDA_INVALID_VALUE);
    if (pool->kind != MEMORY_DEVICE) stop_at_missing_call("cudaMemPoolExportToShareableHandle for the host's memory");
    SharedHandle handle = {.kind = SHARED_POOL, .device = pool->device, .id = sharing_identify(&pool->share_id)};
    return sharing_write_descriptor(descriptor, type, handle);
}

EXPORT CudaError cudaMemPoolImportFromShareableHandle(Pool **pool, intptr_t descriptor, int type) {
    LOCK_SESSION;
    if (!pool) return cuda_fail(CUDA_INVALID_VALUE);
    SharedHandle handle = sharing_read_descriptor(descriptor, type, SHARED_POOL);
    *pool = new_pool(MEMORY_DEVICE, handle.device);
    (*pool)->is_imported = true;
    (*pool)->share_id = handle.id;
    return CUDA_OK;
}

EXPORT CudaError cudaMemPoolExportPointer(SharedHandle *handle, void *pointer) {
    LOCK_SESSION;
    Allocation *allocation = memory_to_free(pointer);
    Pool *pool = allocation ? allocation->pool : NULL;
    if (!handle || !pool || !pool->handle_types) return cuda_fail(CUDA_INVALID_VALUE);
    if (pool->kind != MEMORY_DEVICE) stop_at_missing_call("cudaMemPoolExportPointer for the host's memory");
    sharing_expose(allocation);
    *handle = (SharedHandle){.kind = SHARED_POOL_POINTER,
                             .device = allocation->device,
                             .id = sharing_identify(&allocation->share_id),
                             .size = allocation->size,
                             .pool = sharing_identify(&pool->share_id)};
    return CUDA_OK;
}

EXPORT CudaError cudaMemPoolImportPointer(void **pointer, const Pool *pool, const SharedHandle *handle) {
    LOCK_SESSION;
    if (!pointer || !pool || !handle || handle->kind != SHARED_POOL_POINTER || handle->pool != pool->share_id)
        return cuda_fail(CUDA_INVALID_VALUE);
    /* Races between two addresses of the same bytes would be missed. */
    if (memory_has_shared(handle->id)) stop_at_missing_call("cudaMemPoolImportPointer of memory that the process has");
    Allocation *allocation = sharing_import(handle);
    if (!allocation) return cuda_fail(CUDA_OUT_OF_MEMORY);
    allocation->is_pooled = true;
    *pointer = allocation->bytes;
    return CUDA_OK;
}
