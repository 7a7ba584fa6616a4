#include "capture/preload/host_function.h"

#include "capture/preload/memory.h"
#include "capture/preload/session.h"
#include "capture/preload/sleepers.h"
#include "capture/preload/threads.h"
#include "capture/preload/veils.h"

static ByteRanges find_changes(Arena *arena) {
    memory_look_at_all();
    ByteRanges found = memory_take_host_writes(), kept = {0};
    VEC_EACH (range, found) VEC_PUSH(arena, kept, *range);
    return kept;
}

ByteRanges host_function_run(Arena *arena, void (*function)(void *), void *data) {
    /* A change does not tell who made it, so no other thread should be writing meanwhile. */
    Sleepers others = await_sleepers(arena);
    ByteRanges earlier = find_changes(arena);
    veils_lift_all();
    function(data);
    ByteRanges own = find_changes(arena);
    if (own.count && has_any_woken(&others))
        session_tell(EVENT_PROBLEM, "memory changed while a host function and another thread ran, and either may have "
                                    "written it");

    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    VEC_EACH (range, own) {
        Allocation *allocation = memory_near(range->address);
        g_hash_table_add(written, allocation);
        if (allocation) allocation->is_being_used = true;
    }
    VEC_EACH (range, earlier) {
        Allocation *allocation = memory_near(range->address);
        /* What came before the function's own writes has to be recorded before them. */
        if (allocation && allocation->last_thread != host_thread() && !g_hash_table_contains(written, allocation))
            memory_put_off_host_write(allocation, *range);
        else
            memory_add_host_write(*range);
    }
    return own;
}
