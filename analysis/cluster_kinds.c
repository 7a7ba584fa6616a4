#include "analysis/cluster_kinds.h"

#include "analysis/footprint.h"
#include <glib.h>
#include <xxhash.h>

static uint64_t mix(uint64_t hash, uint64_t number) { return XXH3_64bits_withSeed(KEY(number), hash); }

/* The number of a warp within its cluster. */
static uint32_t rank_of_actor(const Plan *plan, uint32_t actor) {
    return actor % (plan->skeleton->cluster_size * plan->skeleton->warps_per_cta);
}

/* Within one cluster it matters only which of its own writes are alike, so they are numbered anew. */
static Op with_own_likeness(Arena *arena, Map *likenesses, Op op) {
    if (op.kind != OP_ACCESS || !op.access.likeness) return op;
    uint32_t *number = map_slot(arena, likenesses, KEY(op.access.likeness));
    if (!*number) *number = (uint32_t)likenesses->count;
    op.access.likeness = *number;
    return op;
}

/* How far a counter had come matters only as far as it shows in the phases. */
static Op without_counts(Op op) {
    if (op.kind != OP_FLAG) return op;
    if (op.mode == MODE_READ)
        op.flag.excess = op.flag.excess != 0;
    else
        op.flag.reach.earlier = op.flag.reach.later = 0;
    return op;
}

static void add_warp(Arena *arena, const Plan *whole, uint32_t actor, Map *likenesses, ClusterKinds *found) {
    const Survey *survey = whole->survey;
    uint32_t cluster = cluster_of_actor(whole, actor);
    uint32_t first_cta = cluster * whole->skeleton->cluster_size;
    uint64_t kind = mix(found->kinds[cluster], rank_of_actor(whole, actor));
    uint64_t self = mix(found->selves[cluster], rank_of_actor(whole, actor));
    uint32_t position = 0;
    VEC_EACH (op, whole->actors.at[actor].warp->ops) {
        if (synchronizes(op)) {
            Op own = without_counts(*op);
            kind = survey_hash_op(survey, &own, first_cta, op->address, kind);
            position++;
            continue;
        }
        if (is_global_access(op)) {
            Interval hull = access_hull(whole->skeleton, op);
            if (op->mode == MODE_READ && !survey_is_written(survey, hull)) continue;
            VEC_PUSH(arena, found->accesses, (GlobalAccess){hull, op, actor, position});
        }
        /* Where a global access lies is added later. */
        Op own = with_own_likeness(arena, likenesses, *op);
        self = survey_hash_op(survey, &own, first_cta, 0, self + position);
    }
    found->kinds[cluster] = kind;
    found->selves[cluster] = self;
}

/* Names an op in the same way in each cluster. */
static uint64_t name_of_op(const Plan *plan, uint32_t actor, const Op *op) {
    return (uint64_t)rank_of_actor(plan, actor) << 32 | (uint64_t)(op - plan->actors.at[actor].warp->ops.at);
}

static void add_flag_phases(const Plan *whole, ClusterKinds *found) {
    VEC_EACH (step, whole->steps) {
        bool is_at_grid_barrier = step->op && step->op->kind == OP_FLAG && step->op->flags & IS_GRID_BARRIER;
        if (step->kind != DO_FLAG && !(is_at_grid_barrier && has_phase(step))) continue;
        g_assert(step->op);
        uint64_t *kind = &found->kinds[cluster_of_actor(whole, step->actor)];
        *kind = XXH3_64bits_withSeed(
            KEY(step->op->site, (uint64_t)step->phase, step->variant, step->flags, step->time != 0), *kind);
    }
}

static int by_first_byte(const void *first, const void *second) {
    const GlobalAccess *a = first;
    const GlobalAccess *b = second;
    if (a->hull.start != b->hull.start) return COMPARE(a->hull.start, b->hull.start);
    if (a->actor != b->actor) return COMPARE(a->actor, b->actor);
    return COMPARE(a->op, b->op);
}

/* A stretch of global memory within which one cluster's accesses are linked by overlaps. */
typedef struct {
    const GlobalAccess *first;
    uint64_t end;
} Patch;

/* Moving a whole patch changes no conflict within its cluster, unless a fence names a tensor map by its address. */
static void add_overlaps(Arena *arena, const Plan *whole, ClusterKinds *found) {
    Patch *patches = NEW_ARRAY(arena, Patch, whole->skeleton->ctas.count);
    VEC_EACH (access, found->accesses) {
        uint32_t cluster = cluster_of_actor(whole, access->actor);
        Patch *patch = &patches[cluster];
        if (!patch->first || access->hull.start >= patch->end) patch->first = access;
        patch->end = MAX(patch->end, access->hull.end);
        uint64_t origin = whole->maps.count ? 0 : patch->first->hull.start;
        found->selves[cluster] +=
            XXH3_64bits(KEY(name_of_op(whole, access->actor, access->op),
                            name_of_op(whole, patch->first->actor, patch->first->op), access->hull.start - origin));
    }
}

ClusterKinds find_cluster_kinds(Arena *arena, const Plan *whole) {
    size_t clusters = whole->skeleton->ctas.count / whole->skeleton->cluster_size;
    ClusterKinds found = {.kinds = NEW_ARRAY(arena, uint64_t, clusters),
                          .selves = NEW_ARRAY(arena, uint64_t, clusters)};
    Map likenesses = {0};
    for (uint32_t actor = 0; actor < whole->actors.count && whole->actors.at[actor].warp; actor++) {
        if (!rank_of_actor(whole, actor)) likenesses = (Map){0};
        add_warp(arena, whole, actor, &likenesses, &found);
    }
    add_flag_phases(whole, &found);
    VEC_SORT(found.accesses, by_first_byte);
    add_overlaps(arena, whole, &found);
    for (size_t cluster = 0; cluster < clusters; cluster++)
        found.selves[cluster] = mix(found.selves[cluster], found.kinds[cluster]);
    return found;
}
