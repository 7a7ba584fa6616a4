/* Memory and events that several processes have. Each process is captured by itself, so a handle carries only a
 * description, and never any contents. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_SHARING_H
#define WARPSPIN_CAPTURE_PRELOAD_SHARING_H
#include "capture/preload/memory.h"
#include "capture/preload/streams.h"

enum { HANDLE_FILE_DESCRIPTOR = 1 }; /* CUmemAllocationHandleType, cudaMemAllocationHandleType */

/* They are unlikely numbers, so that a handle which capture did not make is told from one that it did. */
typedef enum { SHARED_BUFFER = 0x57535001, SHARED_EVENT, SHARED_POOL, SHARED_POOL_POINTER, SHARED_PHYSICAL } SharedKind;

/* Has the size of each of CUDA's opaque handles, and is also what an exported file descriptor holds. */
typedef struct {
    SharedKind kind;
    int device;
    uint64_t id, size;
    uint64_t pool; /* the id of a pool pointer's pool */
    uint8_t unused[32];
} SharedHandle;
_Static_assert(sizeof(SharedHandle) == 64, "CUDA_IPC_HANDLE_SIZE");

/* Gives `*id`, if it is 0, a value that nothing else has in any process. Returns it. */
uint64_t sharing_identify(uint64_t *id);
bool sharing_is_own(uint64_t id);

/* From now on another process may write the allocation at any time. */
void sharing_expose(Allocation *allocation);
/* An allocation of the exporter's size; NULL if there is no room. */
Allocation *sharing_import(const SharedHandle *handle);

/* Both stop the program at any type but a file descriptor, and the second at a file that capture did not make. */
CudaError sharing_write_descriptor(int *descriptor, int type, SharedHandle handle);
SharedHandle sharing_read_descriptor(intptr_t descriptor, int type, SharedKind kind);

/* Replaces the event's last record. */
void event_set_record(Event *event, Event record);
/* What a wait for the event is sure to follow within this process. */
WorkEdge event_awaited(const Event *event);

#endif
