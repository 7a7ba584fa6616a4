#include "check/family/merging.h"

#include "launch/contents.h"
#include "skeleton/inlining.h"
#include <glib.h>

static void unite_bytes(Arena *arena, Bytes *bytes, const Bytes *more) {
    intervals_unite(arena, &bytes->read, &more->read);
    intervals_unite(arena, &bytes->written, &more->written);
    intervals_unite(arena, &bytes->flags, &more->flags);
}

/* The one of the footprint's accesses that is like this in all but its bytes. It is added if there is none. */
static Access *access_like(Arena *arena, Footprint *footprint, const Access *other) {
    VEC_EACH (access, footprint->accesses)
        if (access->site.ptx_line == other->site.ptx_line && place_hash(&access->site) == place_hash(&other->site) &&
            access->mode == other->mode && access->is_early == other->is_early)
            return access;
    Access empty = *other;
    empty.possible = empty.witnessed = empty.certain = (Intervals){0};
    empty.somewhere = (Interval){0};
    VEC_PUSH(arena, footprint->accesses, empty);
    return &VEC_LAST(footprint->accesses);
}

/* What a child is sure of is as sure as its launch. */
static void add_footprint(Arena *arena, Footprint *footprint, const Footprint *child, const Brood *brood) {
    unite_bytes(arena, &footprint->all, &child->all);
    unite_bytes(arena, &footprint->early, &child->all);
    VEC_EACH (more, child->accesses) {
        Access early = *more;
        early.is_early = true;
        Access *access = access_like(arena, footprint, &early);
        intervals_unite(arena, &access->possible, &more->possible);
        if (brood->needs_no_data) intervals_unite(arena, &access->certain, &more->certain);
        if (!brood->is_real) continue;
        intervals_unite(arena, &access->witnessed, &more->witnessed);
        if (!access->somewhere.end) access->somewhere = more->somewhere;
    }
}

void effects_add_child(Arena *arena, Effects *effects, const Effects *child, const Brood *brood) {
    add_footprint(arena, effects->footprints.at, child->footprints.at, brood);
    effects->is_complete &= child->is_complete;
    effects->is_called_off |= child->is_called_off;
    effects->knows_written = false;
    if (!effects->spins) effects->spin_site = child->spin_site;
    effects->spins |= child->spins;
    if (!effects->unacquired_maps.count) effects->unacquired_site = child->unacquired_site;
    intervals_unite(arena, &effects->unknown_reads, &child->unknown_reads);
    intervals_unite(arena, &effects->stuck_flags, &child->stuck_flags);
    intervals_unite(arena, &effects->spun_flags, &child->spun_flags);
    intervals_unite(arena, &effects->maps, &child->maps);
    intervals_unite(arena, &effects->unacquired_maps, &child->unacquired_maps);
    intervals_unite(arena, &effects->allocated, &child->allocated);
    intervals_unite(arena, &effects->freed, &child->freed);
}

static void drop_heap(Arena *arena, Intervals *bytes) {
    Interval rest[] = {{0, LAUNCH_HEAP.start}, {LAUNCH_HEAP.end, UINT64_MAX}};
    *bytes = intervals_common(arena, bytes, &(Intervals){rest, LENGTH(rest), LENGTH(rest)});
}

static void drop_heap_of_bytes(Arena *arena, Bytes *bytes) {
    drop_heap(arena, &bytes->read);
    drop_heap(arena, &bytes->written);
    drop_heap(arena, &bytes->flags);
}

static Stores stores_within(Arena *arena, const Stores *stores, const Intervals *kept) {
    Stores within = {0};
    VEC_EACH (store, *stores) {
        Interval whole = interval_at(store->offset, store->size);
        Intervals parts = intervals_common(arena, &(Intervals){&whole, 1, 1}, kept);
        VEC_EACH (part, parts)
            VEC_PUSH(arena, within,
                     (Extent){part->start, part->end - part->start, store->bytes + (part->start - whole.start)});
    }
    return within;
}

/* A stored address of a block would point at nothing in a later launch. */
static Intervals bytes_without_block_addresses(Arena *arena, const Stores *stores) {
    Intervals bytes = {0};
    VEC_EACH (store, *stores) {
        Contents contents = {.extents = {store, 1, 1}};
        uint64_t end = store->offset + store->size;
        for (uint64_t start = store->offset & -sizeof(uint64_t), word; start < end; start += sizeof word)
            if (!contents_read(&contents, start, sizeof word, &word) || !interval_holds(LAUNCH_HEAP, word))
                intervals_add(arena, &bytes, interval_at(start, sizeof word));
    }
    intervals_tidy(&bytes);
    return bytes;
}

void effects_leave_family(Arena *arena, Effects *effects, const EffectsRequest *request) {
    effects->stores = stores_within(arena, &effects->stores, &request->kept);
    if (effects->allocated.count) {
        Intervals plain = bytes_without_block_addresses(arena, &effects->stores);
        effects->stores = stores_within(arena, &effects->stores, &plain);
    }
    if (!request->wants_footprints) effects->footprints.count = 0;
    VEC_EACH (footprint, effects->footprints) {
        drop_heap_of_bytes(arena, &footprint->all);
        drop_heap_of_bytes(arena, &footprint->early);
        VEC_EACH (access, footprint->accesses) {
            drop_heap(arena, &access->possible);
            drop_heap(arena, &access->witnessed);
            drop_heap(arena, &access->certain);
        }
    }
}
