/* Nothing in PTX declares a ring. A part is the evenly spaced mbarriers that one line initializes with one count. Two
 * parts are a ring if they have as many stages, and those who wait on each arrive on the other. */
#include "analysis/rings.h"

#include "analysis/names.h"
#include "skeleton/inlining.h"
#include <assert.h>
#include <glib.h>

/* How one mbarrier, or one part, is used. */
typedef struct {
    uint64_t address, place;
    uint32_t site;
    int32_t arrivals;
    bool is_ambiguous; /* several lines initialize it */
    Warps waiters, arrivers;
    bool passes_fresh; /* the first wait is for parity 1, as a producer's is */
    bool gets_bytes;
    uint32_t first_wait, first_arrival; /* times, or UINT32_MAX */
} Use;
typedef VEC(Use) Uses;

static int by_address(const void *a, const void *b) {
    return COMPARE(((const Use *)a)->address, ((const Use *)b)->address);
}

static void note_init(Arena *arena, Uses *uses, Map *index, const Skeleton *skeleton, const Op *init) {
    uint32_t *slot = map_slot(arena, index, KEY(init->address));
    const Site *site = &skeleton->sites.at[init->site];
    if (*slot) {
        assert(uses->at);
        Use *known = &uses->at[*slot - 1];
        known->is_ambiguous |= known->site != init->site && known->place != place_hash(site);
        return;
    }
    VEC_PUSH(arena, *uses,
             (Use){init->address, place_hash(site), init->site, init->init.arrivals, .first_wait = UINT32_MAX,
                   .first_arrival = UINT32_MAX});
    *slot = (uint32_t)uses->count;
}

static void note_use(Use *use, const Op *op, Warps warp) {
    if (op->kind == OP_WAIT) {
        use->waiters |= warp;
        if (op->time < use->first_wait) use->passes_fresh = op->wait.parity;
        use->first_wait = MIN(use->first_wait, op->time);
        return;
    }
    use->arrivers |= warp;
    use->gets_bytes |= op->arrival.bytes != 0;
    use->first_arrival = MIN(use->first_arrival, op->time);
}

static Uses uses_in(Arena *arena, const Skeleton *skeleton) {
    Uses uses = {0};
    Map index = {0};
    EACH_OP (op, cta, skeleton)
        if (op->kind == OP_INIT) note_init(arena, &uses, &index, skeleton, op);
    if (!uses.count) return uses;
    EACH_WARP (cta, warp, skeleton)
        VEC_EACH (op, warp->ops) {
            if (op->kind != OP_WAIT && op->kind != OP_ARRIVE && op->kind != OP_SIGNAL) continue;
            uint32_t slot = map_get(&index, KEY(op->address));
            if (slot) note_use(&uses.at[slot - 1], op, LANE_BIT(warp - cta->warps));
        }
    VEC_SORT(uses, by_address);
    return uses;
}

static bool continues(const RingPart *part, const Use *of_part, const Use *next) {
    if (of_part->place != next->place || of_part->arrivals != next->arrivals) return false;
    return part->stages == 1 || next->address == part->address + part->stages * part->stride;
}

/* Returns how each part is used. */
static Uses form_parts(Arena *arena, Rings *rings, const Skeleton *skeleton, Uses uses) {
    Uses of_parts = {0};
    VEC_EACH (use, uses) {
        if (use->is_ambiguous) continue;
        size_t index = of_parts.count;
        while (index && !continues(&rings->parts.at[index - 1], &of_parts.at[index - 1], use)) index--;
        if (!index) {
            VEC_PUSH(arena, rings->parts, (RingPart){use->address, .init = skeleton->sites.at[use->site]});
            VEC_PUSH(arena, of_parts, *use);
            index = of_parts.count;
        }
        RingPart *part = &rings->parts.at[index - 1];
        if (part->stages++ == 1) part->stride = use->address - part->address;
        of_parts.at[index - 1].waiters |= use->waiters;
        of_parts.at[index - 1].arrivers |= use->arrivers;
        *map_slot(arena, &rings->part_of, KEY(use->address)) = (uint32_t)index;
    }
    return of_parts;
}

static const char *own_variable(const Skeleton *skeleton, const RingPart *part) {
    VEC_EACH (region, skeleton->regions)
        if (region->space == SPACE_SHARED && region->address == part->address &&
            region->size == (uint64_t)part->stages * MBARRIER_SIZE)
            return region->name;
    return NULL;
}

static bool serve_each_other(const Use *a, const Use *b) {
    if (a->waiters & b->arrivers) return b->waiters & a->arrivers || !b->waiters;
    /* A short launch may never wait for a stage to be empty. */
    return b->waiters & a->arrivers && !a->waiters;
}

static bool is_the_full_one(const Use *use, const Use *other) {
    if (use->gets_bytes != other->gets_bytes) return use->gets_bytes;
    if (use->passes_fresh != other->passes_fresh) return other->passes_fresh;
    return use->first_arrival < other->first_arrival;
}

/* Of the parts that suit, the next in memory is taken. */
static void form_rings(Arena *arena, Rings *rings, Uses uses) {
    RingPart *parts = rings->parts.at;
    unsigned number = 0;
    for (size_t one = 0; one < uses.count; one++)
        for (size_t other = one + 1; other < uses.count && !parts[one].name; other++) {
            if (parts[other].name || parts[one].stages != parts[other].stages) continue;
            if (!serve_each_other(&uses.at[one], &uses.at[other])) continue;
            RingPart *full = &parts[is_the_full_one(&uses.at[one], &uses.at[other]) ? one : other];
            RingPart *empty = &parts[full == &parts[one] ? other : one];
            full->ring = ++number;
            full->name = arena_printf(arena, "ring %u full", number);
            full->partner = empty;
            empty->ring = number;
            empty->name = arena_printf(arena, "ring %u empty", number);
            empty->partner = full;
        }
}

const Rings *find_rings(Arena *arena, const Skeleton *skeleton) {
    Rings *rings = NEW(arena, Rings);
    Uses uses = form_parts(arena, rings, skeleton, uses_in(arena, skeleton));
    VEC_EACH (part, rings->parts) {
        const char *variable = own_variable(skeleton, part);
        if (variable) part->name = arena_strdup(arena, variable);
    }
    /* Without line info, the stages of an unrolled loop look like so many lines. */
    if (rings->parts.count && rings->parts.at[0].init.source) form_rings(arena, rings, uses);
    return rings;
}

const RingPart *ring_part_at(const Rings *rings, uint64_t address) {
    uint32_t index = map_get(&rings->part_of, KEY(address));
    return index ? &rings->parts.at[index - 1] : NULL;
}

const char *mbarrier_name(Arena *arena, const Rings *rings, const Skeleton *skeleton, uint64_t address,
                          bool with_stage) {
    const RingPart *part = ring_part_at(rings, address);
    if (!part || !part->name) return place_name(arena, skeleton, SPACE_SHARED, address);
    if (part->stages == 1 || !with_stage) return part->name;
    return arena_printf(arena, "%s[%lu]", part->name, (address - part->address) / part->stride);
}
