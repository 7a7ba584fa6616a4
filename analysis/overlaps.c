#include "analysis/overlaps.h"

#include "analysis/footprint.h"
#include <glib.h>
#include <xxhash.h>

enum { MOST_COMPARISONS = 1 << 26 };

typedef struct {
    Arena *arena;
    const Plan *whole;
    const ClusterKinds *kinds;
    OverlapVisitor *visit;
    void *data;
    size_t comparisons;
} Sweep;

typedef VEC(Span) Spans;

typedef VEC(Lanes) LaneSets;

static LaneSets sets_that_synchronize(Arena *arena, const Warp *warp) {
    LaneSets sets = {0};
    VEC_PUSH(arena, sets, warp->lanes);
    VEC_EACH (op, warp->ops)
        for (size_t set = 0, count = sets.count; synchronizes(op) && set < count; set++) {
            Lanes outside = sets.at[set] & ~op->lanes;
            if (!outside || outside == sets.at[set]) continue;
            sets.at[set] &= op->lanes;
            VEC_PUSH(arena, sets, outside);
        }
    return sets;
}

static uint64_t likeness_of(const Sweep *sweep, const GlobalAccess *access, Lanes set) {
    const Plan *whole = sweep->whole;
    const Op *op = access->op;
    uint32_t cta = cta_of_actor(whole, access->actor);
    uint64_t modifiers = op->unit | op->mode << 8 | op->scope << 16 | (uint64_t)op->flags << 32;
    Lanes together = op->flags & IS_COLLECTIVE ? op->lanes : 0;
    /* A fence may name one tensor map. */
    uint64_t address = whole->maps.count ? op->address : 0;
    return XXH3_64bits(KEY(sweep->kinds->kinds[cluster_of_actor(whole, access->actor)],
                           cta % whole->skeleton->cluster_size, whole->actors.at[access->actor].index, access->position,
                           op->site, modifiers, set, together, address));
}

static void add_spans(Sweep *sweep, const GlobalAccess *access, const LaneSets *sets, Spans *spans) {
    const Op *op = access->op;
    const Shape *shape = shape_of(sweep->whole->skeleton, op);
    VEC_EACH (set, *sets) {
        if (!(*set & op->lanes)) continue;
        Span span = {
            .op = op, .cta = cta_of_actor(sweep->whole, access->actor), .likeness = likeness_of(sweep, access, *set)};
        size_t first = spans->count;
        EACH_RUN (run, shape) {
            if (!(run->lanes & op->lanes & *set) || !run->length) continue;
            span.bytes = run_bytes(op->address, run);
            if (spans->count > first && VEC_LAST(*spans).bytes.end == span.bytes.start)
                VEC_LAST(*spans).bytes.end = span.bytes.end;
            else
                VEC_PUSH(sweep->arena, *spans, span);
        }
    }
}

/* A payload needs a release even where it cannot race. */
static bool may_need_order(const Skeleton *skeleton, const Op *a, uint32_t a_cta, const Op *b, uint32_t b_cta) {
    if (a->mode == MODE_READ && b->mode == MODE_READ) return false;
    return (a->flags | b->flags) & IS_PAYLOAD || accesses_may_race(skeleton, a, a_cta, b, b_cta);
}

/* The solver is asked about each such pair on its own. */
static bool is_unique(const Op *op) { return op->flags & (IS_UNCERTAIN | IS_COMPARED); }

static int by_start(const void *a, const void *b) {
    return COMPARE(((const Span *)a)->bytes.start, ((const Span *)b)->bytes.start);
}

/* Meets the earlier spans that reach this one, and drops the rest. It joins them unless two clusters have one like it
 * there: any later span lies outside one of the two. */
static void sweep_over(Sweep *sweep, Spans *active, const Span *span) {
    const Skeleton *skeleton = sweep->whole->skeleton;
    uint32_t size = skeleton->cluster_size;
    size_t kept = 0;
    uint32_t other_cluster = NONE;
    bool is_covered = false;
    VEC_EACH (other, *active) {
        if (++sweep->comparisons > MOST_COMPARISONS) return;
        if (!intervals_overlap(other->bytes, span->bytes)) continue;
        if (other->cta / size != span->cta / size &&
            may_need_order(skeleton, other->op, other->cta, span->op, span->cta))
            sweep->visit(sweep->data, other, span);
        active->at[kept++] = *other;
        if (other->likeness != span->likeness || other->bytes.end < span->bytes.end || is_unique(span->op)) continue;
        if (other->op->access.likeness != span->op->access.likeness) continue;
        uint32_t cluster = other->cta / size;
        is_covered |= cluster == span->cta / size || (other_cluster != NONE && cluster != other_cluster);
        other_cluster = cluster;
    }
    active->count = kept;
    if (!is_covered) VEC_PUSH(sweep->arena, *active, *span);
}

/* Whether some two of these accesses, in different clusters, would have to be ordered if they overlapped. */
static bool is_contended(const Sweep *sweep, const GlobalAccess *first, const GlobalAccess *end) {
    const Plan *whole = sweep->whole;
    bool has_several = false;
    bool has_write = false;
    bool are_all_alike = true;
    const Op *example = first->op;
    for (const GlobalAccess *access = first; access < end; access++) {
        const Op *op = access->op;
        has_several |= cluster_of_actor(whole, access->actor) != cluster_of_actor(whole, first->actor);
        has_write |= op->mode != MODE_READ;
        are_all_alike &= op->site == example->site && op->mode == example->mode && op->flags == example->flags &&
                         op->access.likeness == example->access.likeness;
    }
    if (!has_several || !has_write) return false;
    return !are_all_alike || may_need_order(whole->skeleton, example, 0, example, whole->skeleton->cluster_size);
}

/* Goes through global memory in stretches within which the accesses are linked by overlaps. */
static void sweep_memory(Sweep *sweep) {
    const Plan *whole = sweep->whole;
    LaneSets *sets = NEW_ARRAY(sweep->arena, LaneSets, whole->actors.count);
    const GlobalAccess *accesses = sweep->kinds->accesses.at;
    size_t count = sweep->kinds->accesses.count;
    Spans spans = {0};
    Spans active = {0};
    for (size_t first = 0, end = 0; first < count && sweep->comparisons <= MOST_COMPARISONS; first = end) {
        uint64_t reach = accesses[first].hull.end;
        for (end = first + 1; end < count && accesses[end].hull.start < reach; end++)
            reach = MAX(reach, accesses[end].hull.end);
        if (!is_contended(sweep, accesses + first, accesses + end)) continue;
        spans.count = active.count = 0;
        for (const GlobalAccess *access = accesses + first; access < accesses + end; access++) {
            LaneSets *own = &sets[access->actor];
            if (!own->count) *own = sets_that_synchronize(sweep->arena, whole->actors.at[access->actor].warp);
            add_spans(sweep, access, own, &spans);
        }
        VEC_SORT(spans, by_start);
        VEC_EACH (span, spans) sweep_over(sweep, &active, span);
    }
}

bool sweep_overlaps(const Plan *whole, const ClusterKinds *kinds, OverlapVisitor *visit, void *data) {
    Sweep sweep = {.arena = arena_new(), .whole = whole, .kinds = kinds, .visit = visit, .data = data};
    sweep_memory(&sweep);
    arena_free(sweep.arena);
    return sweep.comparisons <= MOST_COMPARISONS;
}
