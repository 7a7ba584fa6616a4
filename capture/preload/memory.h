/* Device memory, played by host memory, with a shadow that says which bytes hold what a GPU's would. */
#ifndef WARPSPIN_CAPTURE_PRELOAD_MEMORY_H
#define WARPSPIN_CAPTURE_PRELOAD_MEMORY_H
#include "capture/preload/reuse.h"
#include "launch/launch.h"
#include "launch/workload.h"
#include <glib.h>

typedef enum {
    BYTE_UNKNOWN,
    BYTE_KNOWN,
    BYTE_STALE, /* it was known, and then a kernel that did not run could have overwritten it */
} ByteState;

/* The host's own writes show as changes to memory that starts out full of this. */
enum { UNWRITTEN = 0xa7 };

/* Numbered as cudaMemoryType. The host reads and writes pinned and managed memory directly. */
typedef enum { MEMORY_PAGEABLE, MEMORY_PINNED, MEMORY_DEVICE, MEMORY_MANAGED } MemoryKind;

/* Bytes of an allocation, by offset, that work may still be using. */
typedef struct {
    Interval bytes;
    uint32_t item; /* the last that uses them; 0 until it has a number */
} Watch;

typedef struct {
    uint8_t *bytes, *shadow;
    size_t size;
    MemoryKind kind;
    int device;
    unsigned slot;
    Allocator *allocator; /* NULL if it is registered */
    bool is_registered;   /* the bytes are the program's own */
    bool is_pooled;       /* it came from the stream-ordered allocator */
    bool is_of_graph;     /* a graph's node names it, so it stays for good */
    bool is_freed;        /* in a stream; it stays until its address is needed, so that later uses are seen */
    bool is_object;       /* it describes a texture or a surface, and no kernel can write it */
    bool is_shared;       /* another process can write it, so no byte is ever known */
    uint64_t share_id;    /* once it is exported or imported; see sharing.h */
    unsigned openings;    /* by cudaIpcOpenMemHandle, that are not closed yet */
    void *pool;           /* that it was allocated from, or NULL */
    /* Of a reserved range of addresses: where its last mapping ends, and the sum of the mappings' sizes. */
    size_t mapped_end, mapped_size;
    /* Of memory that the host can write: the last item that used it, and the thread that issued that or made it. */
    uint32_t last_user;
    const void *last_thread;
    ByteRanges put_off; /* the host's writes that the next look at it finds again */
    bool is_being_used;
    size_t written_start, written_end; /* every byte outside is unknown */
    bool has_known_bytes;              /* or may have */
    /* The words in it that may be pointers, while nothing writes it. A search for each launch would be slow. */
    GArray *pointers;
    uint8_t *last_seen; /* the bytes as of the last look, where the host's own writes are followed */
    uint8_t *mirror;    /* the same for one too large to follow, and up to date only within `watches` */
    VEC(Watch) watches;
    const PtxVariable *variable; /* the module's variable that this is, or NULL */
    bool changed, address_taken; /* of a variable */
    const char *skipped_kernel;  /* the last one that made bytes stale */
    const char *last_kernel;     /* that could have written it; set with `family` */
    uint64_t family;          /* equal, and not 0, where a skipped kernel may have stored one's address in the other */
    MulticastMembers members; /* the address of one that is not mapped is 0 */
    uint64_t last_write;      /* memory_write_count after the last work that could write it */
    uint64_t mark;
} Allocation;
typedef VEC(Allocation *) Allocations;

/* NULL if there is no room. */
Allocation *memory_allocate(size_t size, MemoryKind kind);
/* It may get an address that was freed in the same stream; see reuse.h. */
Allocation *memory_allocate_in_stream(size_t size, MemoryKind kind, const void *stream);
/* NULL if some of the bytes belong to an allocation already. */
Allocation *memory_register(void *bytes, size_t size);
Allocation *memory_allocate_variable(const PtxVariable *variable, MemoryKind kind);
/* The allocation that starts at the pointer, if the program may free it; or NULL. */
Allocation *memory_to_free(const void *pointer);
void memory_release(Allocation *allocation);
void memory_release_in_stream(Allocation *allocation, const void *stream);
/* Makes all of its bytes unknown. */
void memory_forget(Allocation *allocation);
/* Likewise, and for good. To read them is like reading a kernel's results. */
void memory_share(Allocation *allocation);
/* Whether an allocation that is not freed has this `share_id`. */
bool memory_has_shared(uint64_t id);
/* The allocation that the address lies in or near, or NULL. */
Allocation *memory_near(uint64_t address);
bool memory_holds(const Allocation *allocation, const void *start, size_t size);

typedef struct {
    bool shows_results;             /* the host gets bytes that only a kernel could have given their value */
    const char *returns_results_of; /* the host hands back such bytes of this kernel; or NULL */
} CopyOutcome;

/* Both fail if the bytes run out of an allocation. Either side of a copy may be ordinary host memory. */
bool memory_copy(void *to, const void *from, size_t size, CopyOutcome *outcome);
bool memory_fill(void *to, uint32_t value, unsigned value_size, size_t size);
/* Likewise, with the unknown results of a library's call. */
bool memory_fill_unknown(void *to, size_t size, const char *call);
/* A clock, and the allocations that work could have written since it showed `count`. */
uint64_t memory_write_count(void);
Allocations memory_written_since(Arena *arena, uint64_t count);
/* Whether the program has seen bytes that only a kernel could have given their value. */
bool memory_results_were_read(void);
/* Whether a kernel could reach memory that the host reads directly. */
bool memory_host_can_see_results(void);

/* The host's direct writes are found by looking for changes: before each use of an allocation, and by these two. */
void memory_look_at_all(void);
/* At those that the calling thread gave to an item from this one on. */
void memory_look_at_used(uint32_t first_item);
/* At the pageable memory that a graph may be using. */
void memory_look_at_pageable(void);
/* Names the item for which memory was used since the last call. */
void memory_note_user(uint32_t item);
/* Those that were found since the last call. The result lasts until the next look. */
ByteRanges memory_take_host_writes(void);
/* Both give back one that was taken: for the next taker, or for the thread that next looks at its allocation. */
void memory_add_host_write(ByteRange range);
void memory_put_off_host_write(Allocation *allocation, ByteRange range);

/* Appends the allocations that `bytes` seem to point at. */
void memory_find_pointers(Arena *arena, Allocations *found, const uint8_t *bytes, size_t size);
/* Appends those that `distance` elements of a usual size lead to from `pointer`, where that is another allocation. */
void memory_find_distant(Arena *arena, Allocations *found, uint64_t pointer, uint64_t distance);
/* `roots`, and all that can be reached from them through pointers, each once. */
Allocations memory_reachable(Arena *arena, Allocations roots);
/* Appends the textures and surfaces whose handles an earlier kernel could have stored in one of `reachable`. */
void memory_find_stored_objects(Arena *arena, Allocations *found, Allocations reachable);
/* Accounts for a kernel that did not run, and could write the allocations; with NULL, any of them. */
void memory_skip_kernel(const Allocations *reachable, const char *kernel);

#endif
