#include "capture/preload/reuse.h"

#include "base/map.h"
#include "capture/preload/host_site.h"
#include "capture/preload/session.h"
#include "capture/preload/threads.h"

/* A round is some allocations, and the frees that follow them. */
struct Allocator {
    uint32_t round;
    bool has_allocated; /* since its last free */
};

Allocator *reuse_note_allocation(void) {
    static Map numbers; /* by stack: 1 + an index */
    static VEC(Allocator *) allocators;
    Arena *arena = session()->arena;
    uint32_t *number = map_slot(arena, &numbers, KEY(host_stack_digest()));
    if (!*number) {
        VEC_PUSH(arena, allocators, NEW(arena, Allocator));
        *number = (uint32_t)allocators.count;
    }
    Allocator *allocator = allocators.at[*number - 1];
    allocator->has_allocated = true;
    return allocator;
}

Vacancy reuse_note_free(Allocator *allocator, const void *by) {
    if (allocator->has_allocated) allocator->round++;
    allocator->has_allocated = false;
    return (Vacancy){allocator, allocator->round, by};
}

bool reuse_is_allowed(Vacancy vacancy, const Allocator *allocator, const void *stream) {
    if (!vacancy.allocator) return true;
    bool follows_free = vacancy.by == stream || vacancy.by == host_thread();
    /* A loop alternates between two addresses, so that a pointer from its last round still shows as stale. */
    return follows_free && vacancy.allocator == allocator && vacancy.round < allocator->round;
}
