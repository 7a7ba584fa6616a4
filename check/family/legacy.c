#include "check/family/legacy.h"

#include "launch/contents.h"

Legacy legacy_new(Arena *arena, const Launch *parent, const Buffers *memory, bool has_conditions) {
    Legacy legacy = {arena, .launch = {.ptx_path = parent->ptx_path,
                                       .ptx_file = parent->ptx_file,
                                       .arch = parent->arch,
                                       .sms = parent->sms,
                                       .carveout = -1}};
    VEC_EACH (given, *memory) {
        Buffer buffer = *given;
        buffer.contents = contents_copy(arena, &given->contents);
        VEC_PUSH(arena, legacy.launch.buffers, buffer);
    }
    VEC_EACH (uncomputed, parent->uncomputed) VEC_PUSH(arena, legacy.launch.uncomputed, *uncomputed);
    if (has_conditions)
        VEC_PUSH(arena, legacy.launch.uncomputed, (Uncomputed){{GLOBAL_START, GLOBAL_END}, parent->kernel});
    return legacy;
}

/* Those that can have values. A buffer of unknown size has none before its address. */
static Interval bytes_of(const Buffer *buffer) {
    if (buffer->address < GLOBAL_START) return (Interval){0};
    return interval_at(buffer->address, buffer->size ? buffer->size : UNSIZED_REACH);
}

void legacy_write(Legacy *legacy, const char *kernel, const Intervals *written, const Stores *stores) {
    Arena *arena = legacy->arena;
    intervals_unite(arena, &legacy->written, written);
    Intervals known = {0};
    VEC_EACH (store, *stores) intervals_add(arena, &known, interval_at(store->offset, store->size));
    intervals_tidy(&known);
    VEC_EACH (bytes, *written)
        if (!intervals_cover(&known, *bytes)) VEC_PUSH(arena, legacy->launch.uncomputed, (Uncomputed){*bytes, kernel});
    VEC_EACH (buffer, legacy->launch.buffers) {
        Interval whole = bytes_of(buffer);
        if (!intervals_touch(written, whole)) continue;
        VEC_EACH (bytes, *written) {
            Interval part = interval_common(whole, *bytes);
            if (part.start < part.end)
                contents_forget(arena, &buffer->contents, part.start - whole.start, part.end - part.start);
        }
        VEC_EACH (store, *stores) {
            Interval part = interval_common(whole, interval_at(store->offset, store->size));
            if (part.start >= part.end) continue;
            contents_set(arena, &buffer->contents, part.start - whole.start, part.end - part.start,
                         store->bytes + (part.start - store->offset));
        }
    }
}

void legacy_add_blocks(Legacy *legacy, const Intervals *blocks) {
    Map present = {0};
    VEC_EACH (buffer, legacy->launch.buffers)
        if (blocks->count) map_add(legacy->arena, &present, KEY(buffer->address));
    VEC_EACH (block, *blocks) {
        if (map_get(&present, KEY(block->start))) continue;
        const char *name = arena_printf(legacy->arena, "the heap block at 0x%lx", block->start);
        VEC_PUSH(legacy->arena, legacy->launch.buffers,
                 (Buffer){name, .address = block->start, .size = block->end - block->start});
    }
}

static int by_offset(const void *a, const void *b) {
    return COMPARE(((const Extent *)a)->offset, ((const Extent *)b)->offset);
}

/* A write first cuts away what its bytes held, so each extent lies wholly within the written bytes or outside them. */
Stores legacy_stores(const Legacy *legacy) {
    Stores stores = {0};
    VEC_EACH (buffer, legacy->launch.buffers)
        VEC_EACH (extent, buffer->contents.extents) {
            Extent store = {buffer->address + extent->offset, extent->size, extent->bytes};
            if (intervals_cover(&legacy->written, interval_at(store.offset, store.size)))
                VEC_PUSH(legacy->arena, stores, store);
        }
    VEC_SORT(stores, by_offset);
    return stores;
}
