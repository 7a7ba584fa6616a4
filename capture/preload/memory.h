/* Device memory, played by host memory, with a shadow that says which bytes hold what a GPU's would. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_MEMORY_H
#define WARPSPIN_CAPTURE_PRELOAD_MEMORY_H
#include "extract/ptx/module.h"

typedef enum {
    BYTE_UNKNOWN,
    BYTE_KNOWN,
    BYTE_STALE, /* it was known, and then a kernel that did not run could have overwritten it */
} ByteState;

/* Numbered as cudaMemoryType. The host reads and writes pinned and managed memory directly. */
typedef enum { MEMORY_PINNED = 1, MEMORY_DEVICE, MEMORY_MANAGED } MemoryKind;

typedef struct {
    uint8_t *bytes, *shadow;
    size_t size;
    MemoryKind kind;
    unsigned slot;
    size_t written_start, written_end; /* every byte outside is unknown */
    uint8_t *last_seen;                /* the bytes as of the last look, where the host's own writes are followed */
    const PtxVariable *variable;       /* the module's variable that this is, or NULL */
    bool changed, address_taken;       /* of a variable */
    const char *skipped_kernel;        /* the last one that made bytes stale */
    uint64_t family; /* equal, and not 0, where a skipped kernel may have stored one's address in the other */
    uint64_t mark;
} Allocation;
typedef VEC(Allocation *) Allocations;

/* NULL if there is no room. */
Allocation *memory_allocate(size_t size, MemoryKind kind);
Allocation *memory_allocate_variable(const PtxVariable *variable, MemoryKind kind);
void memory_release(Allocation *allocation);
/* The allocation that the address lies in or near, or NULL. */
Allocation *memory_near(uint64_t address);

/* Both fail if the bytes run out of an allocation. Either side of a copy may be ordinary host memory. */
bool memory_copy(void *to, const void *from, size_t size);
bool memory_fill(void *to, uint32_t value, unsigned value_size, size_t size);
/* Whether the program has seen bytes that only a kernel could have given their value. */
bool memory_results_were_read(void);

/* Appends the allocations that `bytes` seem to point at. */
void memory_find_pointers(Arena *arena, Allocations *found, const uint8_t *bytes, size_t size);
/* `roots`, and all that can be reached from them through pointers, each once. */
Allocations memory_reachable(Arena *arena, Allocations roots);
/* Accounts for a kernel that did not run, and could write the allocations; with NULL, any of them. */
void memory_skip_kernel(const Allocations *reachable, const char *kernel);

#endif
