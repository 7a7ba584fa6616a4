#include "capture/preload/pageable.h"

#include "capture/preload/order.h"
#include "capture/preload/session.h"
#include <sys/mman.h>
#include <unistd.h>

/* Beyond so many runs of changed bytes in a watch, the last one covers the rest. */
enum { MOST_CHANGED_RUNS = 4096 };

typedef struct {
    Interval bytes; /* from the first row to the last */
    const void *node;
    uint8_t *last_seen;
    uint32_t item; /* 0 until the copy has a number */
} PageableWatch;

static VEC(PageableWatch) watches;

static uint8_t *pointer_to(uint64_t address) { return (uint8_t *)address; } // NOLINT(performance-no-int-to-ptr)
static uint64_t size_of(Interval bytes) { return bytes.end - bytes.start; }

static Interval span_of(ByteRange range) {
    return interval_at(range.address, (MAX(range.rows, 1) - 1) * range.pitch + range.size);
}

/* The program may have given the memory back. */
static bool is_mapped(Interval bytes) {
    uint64_t start = bytes.start - bytes.start % (uint64_t)getpagesize();
    return msync(pointer_to(start), bytes.end - start, MS_ASYNC) == 0;
}

static void end_watch(size_t index) {
    g_free(watches.at[index].last_seen);
    watches.at[index] = watches.at[--watches.count];
}

void pageable_watch(ByteRange range, const void *node) {
    Interval bytes = span_of(range);
    /* A graph's launch follows its last one, so the new watch outlasts the old. */
    for (size_t i = watches.count; i--;) {
        const PageableWatch *old = &watches.at[i];
        if (old->node == node && old->bytes.start == bytes.start && old->bytes.end == bytes.end) end_watch(i);
    }
    PageableWatch watch = {bytes, node, .last_seen = g_memdup2(pointer_to(bytes.start), size_of(bytes))};
    VEC_PUSH(session()->arena, watches, watch);
}

void pageable_take_as_seen(ByteRange range) {
    VEC_EACH (watch, watches) {
        Interval both = interval_common(watch->bytes, span_of(range));
        if (both.start < both.end)
            memcpy(watch->last_seen + (both.start - watch->bytes.start), pointer_to(both.start), size_of(both));
    }
}

bool pageable_is_watched(ByteRange range) {
    VEC_EACH (watch, watches)
        if (intervals_overlap(watch->bytes, span_of(range))) return true;
    return false;
}

void pageable_note_item(uint32_t item) {
    VEC_EACH (watch, watches)
        if (!watch->item) watch->item = item;
}

static void find_changes(Arena *arena, const PageableWatch *watch, ByteRanges *writes) {
    const uint8_t *now = pointer_to(watch->bytes.start);
    size_t size = size_of(watch->bytes);
    if (memcmp(now, watch->last_seen, size) == 0) return;
    size_t first_run = writes->count;
    for (size_t at = 0; at < size; at++) {
        if (now[at] == watch->last_seen[at]) continue;
        uint64_t address = watch->bytes.start + at;
        size_t runs = writes->count - first_run;
        ByteRange *last = runs ? &VEC_LAST(*writes) : NULL;
        if (last && (runs == MOST_CHANGED_RUNS || last->address + last->size == address))
            last->size = address + 1 - last->address;
        else
            VEC_PUSH(arena, *writes, (ByteRange){.address = address, .size = 1});
    }
    memcpy(watch->last_seen, now, size);
}

void pageable_find_writes(Arena *arena, ByteRanges *writes) {
    for (size_t i = watches.count; i--;) {
        const PageableWatch *watch = &watches.at[i];
        if (watch->item && order_is_done(watch->item)) {
            end_watch(i);
        } else if (is_mapped(watch->bytes)) {
            find_changes(arena, watch, writes);
        } else {
            VEC_PUSH(arena, *writes, (ByteRange){.address = watch->bytes.start, .size = size_of(watch->bytes)});
            end_watch(i);
        }
    }
}
