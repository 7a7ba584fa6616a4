/* The calls that share memory from cudaMalloc, and events, between processes [CUDA Runtime API, Device Management]. */
#include "capture/preload/driver.h"
#include "capture/preload/sharing.h"
#include "capture/preload/threads.h"

enum { LAZY_PEER_ACCESS = 1 }; /* cudaIpcMemLazyEnablePeerAccess */

/* The memory that is open. */
static Allocations opened;

EXPORT CudaError cudaIpcGetMemHandle(SharedHandle *handle, void *pointer) {
    LOCK_SESSION;
    Allocation *allocation = memory_near((uintptr_t)pointer);
    if (!handle || !allocation || !memory_holds(allocation, pointer, 1)) return cuda_fail(CUDA_INVALID_VALUE);
    if (allocation->bytes != pointer) stop_at_missing_call("cudaIpcGetMemHandle inside an allocation");
    bool is_from_malloc = memory_to_free(pointer) && allocation->kind == MEMORY_DEVICE && !allocation->is_pooled;
    if (!is_from_malloc || allocation->mapped_end) return cuda_fail(CUDA_INVALID_VALUE);
    sharing_expose(allocation);
    *handle = (SharedHandle){.kind = SHARED_BUFFER,
                             .device = allocation->device,
                             .id = sharing_identify(&allocation->share_id),
                             .size = allocation->size};
    return CUDA_OK;
}

/* A handle that is open already gives the same pointer again, and must be closed once more. */
EXPORT CudaError cudaIpcOpenMemHandle(void **pointer, SharedHandle handle, unsigned flags) {
    LOCK_SESSION;
    if (!pointer || flags > LAZY_PEER_ACCESS) return cuda_fail(CUDA_INVALID_VALUE);
    if (handle.kind != SHARED_BUFFER)
        stop_at_missing_call("cudaIpcOpenMemHandle with a handle that no captured process exported");
    if (sharing_is_own(handle.id)) return cuda_fail(DRIVER_INVALID_CONTEXT);
    VEC_EACH (known, opened) {
        if ((*known)->share_id != handle.id) continue;
        if ((*known)->device != host_thread()->device)
            stop_at_missing_call("cudaIpcOpenMemHandle of memory that is open on another device");
        (*known)->openings++;
        return ANSWER(pointer, (*known)->bytes);
    }
    Allocation *allocation = sharing_import(&handle);
    if (!allocation) return cuda_fail(CUDA_OUT_OF_MEMORY);
    allocation->openings = 1;
    VEC_PUSH(session()->arena, opened, allocation);
    return ANSWER(pointer, allocation->bytes);
}

/* Unlike cudaFree, it is not promised to wait for any work. */
EXPORT CudaError cudaIpcCloseMemHandle(void *pointer) {
    LOCK_SESSION;
    for (size_t i = 0; i < opened.count; i++) {
        Allocation *allocation = opened.at[i];
        if (allocation->bytes != pointer) continue;
        if (--allocation->openings) return CUDA_OK;
        opened.at[i] = opened.at[--opened.count];
        order_add_allocation(host_item(WORK_FREE), (Edges){0}, allocation);
        memory_release(allocation);
        return CUDA_OK;
    }
    return cuda_fail(CUDA_INVALID_VALUE);
}

EXPORT CudaError cudaIpcGetEventHandle(SharedHandle *handle, void *event_handle) {
    LOCK_SESSION;
    Event *event = event_find(event_handle);
    if (!handle) return cuda_fail(CUDA_INVALID_VALUE);
    if (!event || !event->is_interprocess) return cuda_fail(CUDA_INVALID_HANDLE);
    *handle = (SharedHandle){.kind = SHARED_EVENT, .id = sharing_identify(&event->share_id)};
    return CUDA_OK;
}

EXPORT CudaError cudaIpcOpenEventHandle(Event **event, SharedHandle handle) {
    LOCK_SESSION;
    if (!event) return cuda_fail(CUDA_INVALID_VALUE);
    if (handle.kind != SHARED_EVENT)
        stop_at_missing_call("cudaIpcOpenEventHandle with a handle that no captured process exported");
    if (sharing_is_own(handle.id)) return cuda_fail(DRIVER_INVALID_CONTEXT);
    *event = event_create();
    **event = (Event){.share_id = handle.id};
    return CUDA_OK;
}
